"""The scores that `detect` would give with other values of a threshold. The engine runs each one."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.progress import reporting
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.replay import Replay
from hyster_ilp.logic.parts import thresholds_of
from hyster_ilp.report.findings import Findings
from hyster_ilp.report.histograms import Histogram
from hyster_ilp.scoring.matching import Score
from hyster_ilp.scoring.rescoring import Rescorer

# A trial's cost grows with the samples and the thresholds. So much work is a few seconds; on more data than
# that, the fewest trials take about twice as long as `detect`.
_WORK, _FEWEST_TRIALS = 150_000_000, 24
_FEWEST_EACH, _MOST_EACH = 4, 16  # other values of one threshold


class Trial(NamedTuple):
    value: int
    scores: dict[str, Score]  # of every event that has labels, since one event may rest on another


def trials(findings: Findings, charts: Sequence[Histogram], wanted: Collection[str]) -> dict[str, list[Trial]]:
    """By constant, in order of value, with the rules' own among them. A scorecard's cut comes before its lines."""
    constants = thresholds_of(findings.rules)
    named = {own.constant: own for own in reversed(charts) if own.constant in (wanted or constants)}
    if not (named := {name: own for name, own in reversed(named.items()) if name in constants}):
        return {}
    work = sum(len(scene.time) for scene in findings.scenes) * len(constants)
    left = len(named) * _MOST_EACH if wanted else max(_WORK // max(work, 1), _FEWEST_TRIALS)
    changes = []
    for are_lines in (False, True):
        group = [own for own in named.values() if bool(own.row.worth) == are_lines]
        each = min(max(left // max(len(group), 1), _FEWEST_EACH), _MOST_EACH)
        for chart in group[: left // each]:
            changes += [(chart.constant, value) for value in chart.candidates(each // 2)]
            left -= each

    coded = {label.scene for label in findings.labels}
    scenes = [scene for scene in findings.scenes if scene.name in coded]
    truths = {event: list(own.truths(findings.labels, scenes).values()) for event, own in findings.matchings.items()}
    rescorer = Rescorer(Replay(scenes, findings.rules, Engine()), findings.rules, truths)
    found = {name: [Trial(constants[name], dict(findings.scores))] for name, _ in changes}
    for name, value in reporting(changes, "Trying thresholds", len(changes)):
        with suppress(HysterError):  # `detect` would refuse this value too
            found[name].append(Trial(value, rescorer(constants | {name: value})))
    return {name: sorted(own, key=lambda trial: trial.value) for name, own in found.items() if own[1:]}
