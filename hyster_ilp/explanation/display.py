"""A rule set as sentences, and in a notebook."""

from html import escape

from hyster_ilp.explanation.clauses import Clauses
from hyster_ilp.explanation.quantities import Units
from hyster_ilp.explanation.sentences import sentences
from hyster_ilp.logic.program import Program


def described(rules: Program) -> list[str]:
    """A sentence for each rule about an event, in the units that the rules assume."""
    clauses = Clauses(rules)
    found = (sentence for sentence in sentences(clauses, Units.of(clauses)) if sentence.event)
    return [text for text, _ in dict.fromkeys((sentence.text, sentence.where) for sentence in found)]


def _as_html(rules: Program) -> str:
    items = "".join(f"<li>{escape(text)}</li>" for text in described(rules))
    return f"<ul>{items}</ul><pre>{escape(rules.logic())}</pre>"


Program.html_writer = _as_html
