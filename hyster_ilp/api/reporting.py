"""The report, for scenes that have been read."""

from collections.abc import Callable, Mapping, Sequence

from hyster_ilp.api.explaining import Detection
from hyster_ilp.api.settings import Settings
from hyster_ilp.logic.program import Program
from hyster_ilp.report.page import Findings, Page, page
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.scorer import Scorer


def report(
    rule_sets: Mapping[str, Program],
    scenes_for: Callable[[Program], Sequence[Scene]],
    labels: Events,
    title: str,
    settings: Settings | None = None,
) -> Page:
    """`scenes_for` gives the same scenes each time, in the space that a rule set needs."""
    found = []
    for name, rules in rule_sets.items():
        scenes = scenes_for(rules)
        detection = Detection(scenes, rules, settings)
        scorer = Scorer(rules, labels, detection.scenes, (settings or Settings()).tolerance) if labels else None
        scores = scorer.score(detection.events, name if len(rule_sets) > 1 else "") if scorer else {}
        spelt, matchings = (scorer.labels, scorer.matchings) if scorer else (labels, {})
        found.append(
            Findings(
                name,
                detection.explainer,
                detection.scenes,
                detection.events,
                spelt,
                scores,
                matchings,
                detection.tolerance,
            )
        )
    return page(found, title)
