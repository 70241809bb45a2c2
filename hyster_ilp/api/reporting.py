"""The report, for scenes that have been read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from hyster_ilp.api.explaining import Detection
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.logic.parts import thresholds_of
from hyster_ilp.logic.program import Program
from hyster_ilp.report.findings import Findings
from hyster_ilp.report.footage import video_links
from hyster_ilp.report.page import Page, page
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.scorer import Scorer


def report(
    rule_sets: Mapping[str, Program],
    scenes_for: Callable[[Program], Sequence[Scene]],
    labels: Events,
    title: str,
    settings: Settings | None = None,
    videos: Sequence[Path] = (),
    out: Path = Path("report.html"),
    tried: Collection[str] = (),
) -> Page:
    """`scenes_for` gives the same scenes each time, in the space that a rule set needs.

    The page links to the `videos` from where it will be, at `out`. `tried` names the only thresholds to try.
    """
    known = {name for rules in rule_sets.values() for name in thresholds_of(rules)}
    for name in sorted(set(tried) - known):
        raise HysterError(f"The rules have no threshold {name} to try.{suggest(name, known)}")
    links = video_links(videos, [scene.name for scene in scenes_for(next(iter(rule_sets.values())))], out)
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
    return page(found, title, links, tried)
