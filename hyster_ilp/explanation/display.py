"""A rule set in a notebook."""

from html import escape

from hyster_ilp.explanation.clauses import Clauses
from hyster_ilp.explanation.quantities import Units
from hyster_ilp.explanation.sentences import sentences
from hyster_ilp.logic.program import Program


def rules_as_html(rules: Program) -> str:
    found = sentences(Clauses(rules), Units.of(rules.assumptions))
    items = "".join(f"<li>{escape(sentence.text)}</li>" for sentence in found if sentence.event)
    return f"<ul>{items}</ul><pre>{escape(rules.logic())}</pre>"
