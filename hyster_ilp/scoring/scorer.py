"""Scoring a rule set's events against labels, and saying what would make the scores mislead."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from hyster_ilp.base.errors import HysterError, counted, some, suggest, warn
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import identifier
from hyster_ilp.scene.events import Events, is_near_spelling, with_one_spelling
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Matching, Score, Truth, grouped_by_scene, total

SAMPLE_TOLERANCE = 0.5  # steps: a label is never further than this from the nearest sample
_MOSTLY_REVERSED = 0.25  # the share of the labels that only their order loses, past which it is no ordinary mistake


class Scorer:
    """A score for each event that the rules define and the labels name.

    The terms are fixed once, from all the labels, so scores add up over any part of the scenes. Of the scenes only
    the names, objects and clocks are used, and the clocks are those on the rules' step.
    """

    def __init__(self, rules: Program, labels: Events, scenes: Sequence[Scene], tolerance: float) -> None:
        self.labels = spelt_as(rules.events, labels)
        self.scenes = labelled_scenes(scenes, self.labels)
        self.tolerance = tolerance_for(self.scenes, tolerance)
        named = {label.event for label in self.labels}
        self.matchings = {
            event: Matching(event, self.tolerance, rules.is_symmetric(event)).settled(self.labels)
            for event in rules.events
            if event in named
        }
        self._rules, self._by_scene = rules, grouped_by_scene(self.labels)

    def truths(self, scene: str) -> dict[str, Truth]:
        """By event, for a caller that scores one scene many times."""
        return {event: Truth(matching, self._by_scene[scene]) for event, matching in self.matchings.items()}

    def score(self, detected: Events, rules_name: str = "") -> dict[str, Score]:
        """By event, with a warning if the scores flatter the rules or wrong them."""
        return self.score_in_chunks([detected], rules_name)

    def score_in_chunks(self, chunks: Iterable[Events], rules_name: str = "") -> dict[str, Score]:
        """As `score`, holding one chunk of detections at a time. No scene may be in two."""
        return {event: total(own.values()) for event, own in self._scores(chunks, rules_name).items()}

    def by_scene(self, detected: Events, rules_name: str = "") -> dict[str, dict[str, Score]]:
        """As `score`, by event and then by scene."""
        return self._scores([detected], rules_name)

    def warn_of_order(self, detected: Events) -> None:
        """For a caller that adds up its own scores."""
        self._counted([detected])

    def _scores(self, chunks: Iterable[Events], rules_name: str) -> dict[str, dict[str, Score]]:
        if self.matchings:
            warn_if_fitted(self._rules, [scene.name for scene in self.scenes], rules_name)
        return self._counted(chunks)

    def _counted(self, chunks: Iterable[Events]) -> dict[str, dict[str, Score]]:
        scores = {event: dict.fromkeys((scene.name for scene in self.scenes), Score()) for event in self.matchings}
        lost_to_order = dict.fromkeys(self.matchings, 0)
        for scene, found in self._each_scene(chunks):
            for event, truth in self.truths(scene).items():
                scores[event][scene] = score = truth.score(found)
                if score.misses and any(own.other and own.event == event for own in found):
                    lost_to_order[event] += self._hits_in_any_order(event, scene, found) - score.hits
        for event, lost in lost_to_order.items():
            _warn_of_order(self.matchings[event], total(scores[event].values()), lost)
        return scores

    def _each_scene(self, chunks: Iterable[Events]) -> Iterator[tuple[str, Events]]:
        """Every labelled scene with its detections, of which there may be none."""
        waiting = dict.fromkeys(self._by_scene)
        for chunk in chunks:
            for scene, found in grouped_by_scene(chunk).items():
                if scene in self._by_scene:
                    del waiting[scene]
                    yield scene, found
        yield from ((scene, []) for scene in waiting)

    def _hits_in_any_order(self, event: str, scene: str, found: Events) -> int:
        """If a detection of a directed event could be turned round, or one of a symmetric event counted both ways."""
        matching = self.matchings[event]
        if matching.symmetric:
            found = [*found, *(own._replace(object=own.other, other=own.object) for own in found if own.other)]
        return Truth(replace(matching, symmetric=not matching.symmetric), self._by_scene[scene]).score(found).hits


def _warn_of_order(matching: Matching, score: Score, lost: int) -> None:
    if lost <= _MOSTLY_REVERSED * (score.hits + score.misses):
        return
    if matching.symmetric:
        warn(
            f"The labels give {matching.event} in both orders at once, and the rules, which call it symmetric, find "
            "each pair once. Label each pair once, or take assumes(symmetric(...),true) out of the rules."
        )
    else:
        unordered = Score(score.hits + lost, max(score.false_alarms - lost, 0), score.misses - lost)
        warn(
            f"The labels name the objects of {matching.event} in another order than the rules do. In either order, "
            f"F1 would be {unordered.f1:.3f}. If order does not matter, add "
            f"assumes(symmetric({identifier(matching.event, 'event')}),true) to the rules."
        )


def warn_if_fitted(rules: Program, scenes: Collection[str], rules_name: str = "") -> None:
    """`scenes` are the names of those that are scored."""
    if seen := rules.assumptions.fitted_on.intersection(scenes):
        warn(
            f"{rules_name or 'This rule set'} was learned or tuned on {len(seen):,} of these "
            f"{counted(len(scenes), 'scene')}, going by their names, so its scores here flatter it."
        )


def spelt_as(events: Collection[str], labels: Events) -> Events:
    """The labels with one spelling for each event. Refuses labels that only just miss one of these events."""
    labels = with_one_spelling(labels, events)
    named = {label.event for label in labels}
    for event in (event for event in events if event not in named):
        if near := sorted(name for name in named.difference(events) if is_near_spelling(name, event)):
            raise HysterError(
                f"The labels have the event {near[0]}, and none for {event}. Did you mean {near[0]}? If they are one, "
                f"add 'read.events=[{near[0]}:{event}]'. If not, give {near[0]} another name in that way."
            )
    return labels


def tolerance_for(scenes: Iterable[Scene], tolerance: float) -> float:
    """In frames. Where samples are far apart it is widened, so that every label has one in reach."""
    return max(tolerance, SAMPLE_TOLERANCE * max(scene.clock.step for scene in scenes))


def labelled_scenes(scenes: Sequence[Scene], labels: Events) -> list[Scene]:
    """The scenes that the labels mention. A label that fits no track is an error."""
    if not labels:
        raise HysterError("These tracks come with no labels. Name a file of them with --labels.")
    objects = {scene.name: set(scene.objects) for scene in scenes}
    for label in labels:
        if label.scene not in objects:
            raise HysterError(
                f"A label is for scene {label.scene}, which has no tracks.{suggest(label.scene, objects)}"
            )
        for name in label.objects:
            if name not in objects[label.scene]:
                raise HysterError(
                    f"The {label.event} at frame {label.start} of scene {label.scene} names the object {name}, "
                    f"which has no track there.{suggest(name, objects[label.scene])}"
                )
    mentioned = {label.scene for label in labels}
    if left_out := [scene.name for scene in scenes if scene.name not in mentioned]:
        warn(f"Left out {counted(len(left_out), 'scene')} that the labels never mention: {some(left_out)}.")
    return [scene for scene in scenes if scene.name in mentioned]
