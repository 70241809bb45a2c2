"""The report, for scenes that have been read."""

from collections.abc import Callable, Mapping, Sequence

from hyster_ilp.api.explaining import Detection
from hyster_ilp.api.jobs import score_events
from hyster_ilp.api.settings import Settings
from hyster_ilp.logic.program import Program
from hyster_ilp.report.page import Findings, Page, page
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene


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
        scores = score_events(detection.events, labels, scenes, rules, settings) if labels else {}
        found.append(
            Findings(name, detection.explainer, detection.scenes, detection.events, labels, scores, detection.tolerance)
        )
    return page(found, title)
