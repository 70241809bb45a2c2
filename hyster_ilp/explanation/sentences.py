"""Whole rules in plain words, in the user's units."""

from dataclasses import dataclass, replace

from hyster_ilp.explanation.clauses import Body, Clause, Clauses, positive_atoms
from hyster_ilp.explanation.quantities import (
    Units,
)
from hyster_ilp.explanation.spans import THE_EVENTS_TIME, Span, spread
from hyster_ilp.explanation.wording.conditions import Words
from hyster_ilp.explanation.wording.idioms import joined
from hyster_ilp.explanation.wording.naming import listed
from hyster_ilp.logic.operators import EARNS
from hyster_ilp.logic.statements import HAPPENS, INITIALLY, INITIATES, TERMINATES
from hyster_ilp.logic.terms import (
    Fn,
    Literal,
    Var,
)


@dataclass(frozen=True)
class Sentence:
    event: str  # its name in labels and output; empty for a rule about a fluent
    text: str
    where: str


def sentences(clauses: Clauses, units: Units) -> list[Sentence]:
    """One for each rule about an event, a fluent or a scorecard. Helpers are spelled out where they are used."""
    words, label = Words(clauses, units), clauses.rules.assumptions.label
    found = []
    for clause in clauses.stated:
        events = [clause.event.name] if clause.event else clauses.events_scored_by(clause)
        for text in filter(
            None, _of_a_line(words, clause) if clause.head.signature == EARNS else [_sentence(words, clause)]
        ):
            found += [Sentence(event, text, clause.where) for event in list(map(label, events)) or [""]]
    return found


def _of_a_line(words: Words, line: Clause) -> list[str]:
    """A helper that every line of a scorecard needs is said once, before the first."""
    clauses = words.clauses
    lines = [own for own in clauses.stated if own.head.signature == EARNS and own.head.args[0] == line.head.args[0]]
    helpers = (Literal(atom) for atom in positive_atoms(line.body) if clauses.is_definition(atom))
    shared = tuple(item for item in helpers if all(item in own.body[:-1] for own in lines))
    if not shared or not lines[1:]:
        return [_sentence(words, line)]
    opening = f"{words.event(line.head.args[0])} earns points only when"
    rest = _sentence(words, replace(line, body=tuple(item for item in line.body if item not in shared)))
    return [_sentence(words, replace(line, body=shared), opening), rest] if line is lines[0] else [rest]


def _sentence(words: Words, clause: Clause, opening: str = "") -> str:
    head, body, spans = clause.head, clause.body, dict[Var, Span]()
    if head.signature == HAPPENS:
        event, time = head.args
        spread(words.resolved(time), THE_EVENTS_TIME, spans)
        opening = f"{words.happening(event, 'happens', 'starts', 'ends')}{words.when(time) * (not spans)} when"
        if clause.event and (lasting := words.clauses.lasts_while(clause.event.signature)):
            if isinstance(event, Fn) and event.name == "end":
                return ""
            opening, body = f"{words.event(clause.event)} lasts while", lasting.body
    elif head.signature == EARNS:
        card, _, points, time = head.args
        spread(words.resolved(time), THE_EVENTS_TIME, spans)
        opening = opening or f"{words.event(card)} {words.earning(points)} when"
    elif head.signature == INITIALLY:
        opening = f"{words.event(head.args[0])} holds from the start if"
    elif head.signature in (INITIATES, TERMINATES):
        effect = "true" if head.signature == INITIATES else "false"
        opening = f"{words.event(head.args[0])} makes {words.event(head.args[1])} {effect} if"
    else:
        return ""
    pair = frozenset(subject.args if isinstance(subject := clause.event or head.args[0], Fn) else ())
    words = replace(words, spans=spans, context=(Literal(head),), pair=pair)
    if opening.endswith(" lasts while") and (bout := _as_bout(words, body)):
        return f"{opening.removesuffix(' while')} {bout}."
    if not (conditions := joined(words.conditions(body))):
        return opening.rpartition(" ")[0] + (" at every step." if spans else ".")
    return f"{opening} {listed(conditions)}."


def _as_bout(words: Words, body: Body) -> str:
    """Where an event lasts while one helper holds, and that is a bout, the words for it. Otherwise nothing."""
    (helper,) = positive_atoms(body)
    definitions = list(words.clauses.instances(helper))
    for item in definitions[0] if len(definitions) == 1 else ():
        operation = words.clauses.operation(item.atom) if isinstance(item, Literal) and not item.negated else None
        if operation and operation.name == "bout" and not words.when(operation.time):
            rest = joined(words.conditions(tuple(own for own in definitions[0] if own is not item)))
            return words.inside(definitions[0]).bout(operation) + f", as long as {listed(rest)}" * bool(rest)
    return ""
