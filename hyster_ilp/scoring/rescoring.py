"""Scoring one program on the same labels with many thresholds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from hyster_ilp.engine.replay import Outcome, Replay, Values
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Fn, plain_text
from hyster_ilp.scoring.matching import Score, Truth, total

_MOST_REMEMBERED = 300_000  # scores of one event in one scene


class Rescorer:
    """An event is scored again only in the scenes where a trial gives it detections that it has not had before."""

    def __init__(self, replay: Replay, rules: Program, truths: Mapping[str, Sequence[Truth]]) -> None:
        """`truths` has, for each event, its labels in each of the replay's scenes."""
        self._replay, self._rules, self._truths = replay, rules, truths
        self._in_scenes: dict[tuple[str, int, int], Score] = {}  # by event, scene and fingerprint
        self._latest: dict[str, tuple[Outcome, Score]] = {}

    def __call__(self, values: Values) -> dict[str, Score]:
        if len(self._in_scenes) > _MOST_REMEMBERED:
            self._in_scenes.clear()
        by_event: dict[str, Outcome] = defaultdict(dict)
        for topic, runs in self._replay.outcome(values).items():
            by_event[self._rules.assumptions.label(plain_text(Fn(topic.name)))][topic] = runs
        for event in self._truths:
            # Runs that a trial did not reach are the very same objects.
            if event not in self._latest or self._latest[event][0] != by_event[event]:
                self._latest[event] = by_event[event], self._score(event, by_event[event])
        return {event: self._latest[event][1] for event in self._truths}

    def _score(self, event: str, outcome: Outcome) -> Score:
        replay = self._replay
        keys = [(event, scene, own) for scene, own in enumerate(replay.fingerprints(outcome))]
        new = [key[1] for key in keys if key not in self._in_scenes]
        for scene, history in replay.histories_in(outcome, new).items():
            detected = history.events(replay.scenes[scene], self._rules)
            self._in_scenes[keys[scene]] = self._truths[event][scene].score(detected)
        return total(map(self._in_scenes.__getitem__, keys))
