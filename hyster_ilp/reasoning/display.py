"""A rule set in a notebook."""

from html import escape

from hyster_ilp.reasoning.clauses import Clauses
from hyster_ilp.reasoning.quantities import Units
from hyster_ilp.reasoning.rule_set import RuleSet
from hyster_ilp.reasoning.sentences import sentences


def rules_as_html(rules: RuleSet) -> str:
    found = sentences(Clauses(rules), Units.of(rules.assumptions))
    items = "".join(f"<li>{escape(sentence.text)}</li>" for sentence in found if sentence.event)
    return f"<ul>{items}</ul><pre>{escape(rules.logic())}</pre>"
