"""The explanations that the page holds in full."""

from collections.abc import Sequence
from itertools import chain, islice

from hyster_ilp.base.progress import reporting
from hyster_ilp.explanation.explanations import Explanation
from hyster_ilp.report.findings import DETECTION, Findings, Item
from hyster_ilp.scoring.matching import FALSE_ALARM, MISS

MOST_EXPLAINED = 200
_MOST_CONDITIONS = 1000  # in all the proofs together, whose cost they decide. It is a scorecard that has so many


def proofs(found: Sequence[Findings], listed: Sequence[Item], left_out: list[str]) -> dict[Item, Explanation]:
    """Of the mistakes first, and then of the other detections, scene by scene."""
    order = {scene.name: place for place, scene in enumerate(found[0].scenes)}
    mistakes = [item for item in listed if item.kind in (MISS, FALSE_ALARM)]
    alarms = {(item.rule_set, item.event) for item in mistakes if item.kind == FALSE_ALARM}
    others = [
        Item(place, DETECTION, event)
        for place, own in enumerate(found)
        for event in own.events
        if (place, event) not in alarms
    ]
    others.sort(key=lambda item: (order[item.event.scene], item.event.start))
    longest = max((len(rows) for own in found for reader in own.readers.values() for rows in reader.rows), default=1)
    most = min(MOST_EXPLAINED, _MOST_CONDITIONS // max(longest, 1))
    chosen = list(islice(chain(mistakes, others), most))
    chosen.sort(key=lambda item: (item.rule_set, order[item.event.scene], item.event))
    for own in found:
        own.explainer.answer_from(own.model)
    if len(chosen) < len(mistakes) + len(others):
        left_out.append(
            f"{min(len(mistakes), most):,} mistakes and {max(len(chosen) - len(mistakes), 0):,} other "
            "detections come with a proof. For the rest, the page gives the values of the conditions, and the command."
        )
    return {item: _explained(found[item.rule_set], item) for item in reporting(chosen, "Explaining", len(chosen))}


def as_data(explanation: Explanation) -> list[object]:
    return [
        [reason.heading, reason.frame, reason.where, [[own.holds, own.text] for own in reason.conditions]]
        for reason in explanation.reasons
    ]


def _explained(findings: Findings, item: Item) -> Explanation:
    event, lasts = item.event, findings.lasts(item.event.event)
    if item.kind == DETECTION or (item.kind == FALSE_ALARM and not lasts):
        return findings.explainer.why(event)
    middle = (event.start + event.end) // 2
    return findings.explainer.at(event._replace(start=middle, end=middle), 0 if lasts else findings.tolerance)
