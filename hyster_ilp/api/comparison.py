"""Rule sets side by side."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hyster_ilp.api import answering
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.arrays import Floats
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.questions.replies import Reply
from hyster_ilp.domains.clevrer.vocabulary import KINDS
from hyster_ilp.engine.detection import events_of
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.sources import Source
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.bootstrap import Difference, paired_difference
from hyster_ilp.scoring.matching import Matching, Score
from hyster_ilp.scoring.scorer import Scorer, warn_if_fitted

Statistic = Callable[[Floats], Floats]
_OF_EVENTS: dict[str, Statistic] = {  # of hits, false alarms and misses
    "precision": lambda counts: counts[0] / np.maximum(counts[0] + counts[1], 1),
    "recall": lambda counts: counts[0] / np.maximum(counts[0] + counts[2], 1),
    "F1": lambda counts: 2 * counts[0] / np.maximum(2 * counts[0] + counts[1] + counts[2], 1),
}


@dataclass(frozen=True)
class Row:
    """One score for each rule set, and for each but the first its difference from the first."""

    subject: str  # an event, or a type of question
    measure: str
    values: dict[str, float]
    differences: dict[str, Difference]


@dataclass(frozen=True)
class Comparison:
    rule_sets: Mapping[str, Program]
    rows: list[Row]
    # For each rule set but the first, the scenes where it differs from the first, with how many events and answers do.
    disagreements: dict[str, dict[str, int]]


def rivals(base: Sequence[Source], against: Sequence[Source], settings: Settings) -> dict[str, Program]:
    """The events that a rival leaves out come from the base."""
    rule_sets = {" + ".join(map(str, base)): (first := load_rules(base, settings))}
    for source in against:
        alone = load_rules([source], settings)
        name = f"{source} (again)" if str(source) in rule_sets else str(source)
        rule_sets[name] = alone if set(first.events) <= set(alone.events) else load_rules([*base, source], settings)
    return rule_sets


def compare(
    rule_sets: Mapping[str, Program],
    scenes_for: Callable[[Program], Sequence[Scene]],
    labels: Events,
    questions: Sequence[Question],
    settings: Settings,
) -> Comparison:
    """`scenes_for` gives the same scenes each time, in the space that a rule set needs."""
    detected, scores, replies = {}, {}, {}
    for name, rules in rule_sets.items():
        scenes = scenes_for(rules)
        prepared = settings.engine.prepare(scenes, rules)
        detected[name] = events_of(prepared, settings.engine.histories(prepared, rules), rules)
        scorer = Scorer(rules, labels, prepared, settings.tolerance) if labels else None
        scores[name] = scorer.by_scene(detected[name], name) if scorer else {}
        if questions and not scores[name]:
            warn_if_fitted(rules, [scene.name for scene in scenes], name)
        replies[name] = answering.answer(scenes, questions, rules, settings) if questions else []

    (base, base_rules), *others = rule_sets.items()
    disagreements = {}
    for name, rules in others:
        scenes = scenes_for(rules)
        counts = Counter(
            one.question.scene
            for one, other in zip(replies[base], replies[name], strict=True)
            if one.answer != other.answer
        )
        for event in set(base_rules.events) & set(rules.events):
            symmetric = base_rules.is_symmetric(event) or rules.is_symmetric(event)
            reference = [
                *detected[base],
                *(Event(scene.name, LABELLED, "", "", scene.clock.first, scene.clock.last) for scene in scenes),
            ]
            lasting = any(own.end > own.start for own in (*detected[base], *detected[name]) if own.event == event)
            unmatched = Matching(event, settings.tolerance, symmetric, lasting).by_scene(
                detected[name], reference, scenes
            )
            counts += Counter({scene: score.false_alarms + score.misses for scene, score in unmatched.items()})
        disagreements[name] = dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
    return Comparison(
        rule_sets, [*_event_rows(scores, settings.seed), *_question_rows(replies, settings.seed)], disagreements
    )


def _event_rows(scores: Mapping[str, Mapping[str, Mapping[str, Score]]], seed: int) -> Iterator[Row]:
    for event in dict.fromkeys(event for own in scores.values() for event in own):
        counts = {
            name: np.array(list(own[event].values()), dtype=float) for name, own in scores.items() if event in own
        }
        for measure, statistic in _OF_EVENTS.items():
            yield _row(event, measure, counts, next(iter(scores)), statistic, seed)


def _question_rows(replies: Mapping[str, Sequence[Reply]], seed: int) -> Iterator[Row]:
    for kind in KINDS:
        counts = {}
        for name, own in replies.items():
            scored = [reply for reply in own if reply.kind == kind and reply.question.truth is not None]
            asked, right = (
                Counter(reply.question.scene for reply in scored if reply.is_right or not only_right)
                for only_right in (False, True)
            )
            counts[name] = np.array([(right[scene], total) for scene, total in asked.items()], dtype=float)
        if all(map(len, counts.values())):
            yield _row(kind, "accuracy", counts, next(iter(replies)), lambda sums: sums[0] / sums[1], seed)


def _row(subject: str, measure: str, counts: Mapping[str, Floats], base: str, statistic: Statistic, seed: int) -> Row:
    return Row(
        subject,
        measure,
        {name: float(statistic(own.sum(axis=0))) for name, own in counts.items()},
        {
            name: paired_difference(counts[base], own, statistic, seed)
            for name, own in counts.items()
            if base in counts and name != base
        },
    )
