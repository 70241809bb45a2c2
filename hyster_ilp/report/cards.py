"""Each event's rules: as sentences, as logic, and as a chart for each threshold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hyster_ilp.engine.topics import HAPPENINGS, topic_of
from hyster_ilp.explanation.explanations import signatures_of
from hyster_ilp.explanation.sentences import sentences
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import HOLDS, Statement
from hyster_ilp.logic.terms import Fn, Signature
from hyster_ilp.report.distributions import Moments
from hyster_ilp.report.findings import Findings
from hyster_ilp.report.histograms import Histogram, histogram


@dataclass(frozen=True)
class Card:
    sentences: list[str]
    logic: str
    histograms: list[Histogram]
    definitions: dict[str, str]
    counts_frames: bool


def cards(findings: Findings) -> dict[str, Card]:
    rules, said = findings.rules, sentences(findings.words.clauses, findings.words.units)
    found = {}
    for event in rules.events:
        charts = sorted(_histograms(findings, event), key=lambda chart: bool(chart.row.worth))
        found[event] = Card(
            [own.text for own in said if own.event == event],
            "\n".join(_rules_for(rules, signature).logic() for signature in signatures_of(rules, event)),
            charts,
            dict(sorted(pair for chart in charts for pair in chart.row.definitions.items())),
            bool(findings.matching(event).lasting),
        )
    return found


def effects(findings: Findings) -> list[str]:
    """The rules about fluents, if any rule asks about one."""
    matter = any(HOLDS in rule.uses for rule in findings.rules.statements)
    return [own.text for own in sentences(findings.words.clauses, findings.words.units) if matter and not own.event]


def _histograms(findings: Findings, event: str) -> Iterator[Histogram]:
    """Where the event has no labels, its detections take their place."""
    score = findings.scores.get(event)
    marks = findings.events_as_labels if score is None else findings.labels
    for signature in signatures_of(findings.rules, event):
        thresholds = findings.readers[event, signature.arity].thresholds
        for own in Moments(thresholds, findings.model, marks, findings.matching(event)).distributions():
            yield histogram(own, findings.words, score and score.hits + score.misses)


def _rules_for(rules: Program, event: Signature) -> Program:
    """The clauses for the event, with the helpers and other events that they use, but no effects."""

    def topics(atoms: Sequence[Fn]) -> set[object]:
        return {(found[0].kind in HAPPENINGS, found[0][1:]) for found in map(topic_of, atoms) if found}

    wanted, kept = set[object]([(True, event)]), list[Statement]()
    while len(more := [rule for rule in rules.statements if topics(rule.heads) & wanted]) > len(kept):
        kept = more
        wanted = wanted.union(*(topics(rule.atoms) for rule in kept))
    return replace(rules, statements=tuple(kept))
