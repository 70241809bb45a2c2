"""Rule sets side by side."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
from hyster_ilp.scene.events import LABELLED, Event, Events, is_lasting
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
    """Run each rule set, and set the others beside the first.

    Parameters
    ----------
    rule_sets
        By name. The first is the base.
    scenes_for
        Gives the same scenes each time, in the space that a rule set needs.
    labels, questions
        What the rule sets are scored on. Either may be empty.
    settings
        `tolerance` is for matching events, and `seed` for the intervals.

    Returns
    -------
    Comparison
        The scores, their differences with intervals, and the scenes where the rule sets disagree.
    """
    outcomes = {
        name: _run(name, rules, scenes_for(rules), labels, questions, settings) for name, rules in rule_sets.items()
    }
    (_, base), *others = outcomes.items()
    rows = [
        *_event_rows({name: own.scores for name, own in outcomes.items()}, settings.seed),
        *_question_rows({name: own.replies for name, own in outcomes.items()}, settings.seed),
    ]
    return Comparison(rule_sets, rows, {name: _disagreements(base, own, settings.tolerance) for name, own in others})


class _Outcome(NamedTuple):
    rules: Program
    scenes: Sequence[Scene]
    detected: Events
    scores: dict[str, dict[str, Score]]  # by event, and then by scene
    replies: Sequence[Reply]


def _run(
    name: str,
    rules: Program,
    scenes: Sequence[Scene],
    labels: Events,
    questions: Sequence[Question],
    settings: Settings,
) -> _Outcome:
    prepared = settings.engine.prepare(scenes, rules)
    detected = events_of(prepared, settings.engine.histories(prepared, rules), rules)
    scores = Scorer(rules, labels, prepared, settings.tolerance).by_scene(detected, name) if labels else {}
    if questions and not scores:
        warn_if_fitted(rules, [scene.name for scene in scenes], name)
    replies = answering.answer(scenes, questions, rules, settings) if questions else []
    return _Outcome(rules, scenes, detected, scores, replies)


def _disagreements(base: _Outcome, rival: _Outcome, tolerance: float) -> dict[str, int]:
    """By scene, the most first: the answers that differ, and the rival's mistakes if the base's events were labels."""
    pairs = zip(base.replies, rival.replies, strict=True)
    counts = Counter(one.question.scene for one, other in pairs if one.answer != other.answer)
    coded = [Event(scene.name, LABELLED, "", "", scene.clock.first, scene.clock.last) for scene in rival.scenes]
    for event in set(base.rules.events) & set(rival.rules.events):
        symmetric = base.rules.is_symmetric(event) or rival.rules.is_symmetric(event)
        lasting = is_lasting(own for own in (*base.detected, *rival.detected) if own.event == event)
        matching = Matching(event, tolerance, symmetric, lasting)
        scores = matching.by_scene(rival.detected, [*base.detected, *coded], rival.scenes)
        counts += Counter({scene: score.false_alarms + score.misses for scene, score in scores.items()})
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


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
