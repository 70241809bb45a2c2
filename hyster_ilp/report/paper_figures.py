"""Figures 2 and 3 of the HySTER paper: the thresholds of Rule 17 against labelled collisions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.engine.evaluation import Table
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.splitting import NOW
from hyster_ilp.explanation.quantities import Units, quantities_in
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Signature
from hyster_ilp.report.distributions import Moments
from hyster_ilp.report.figures import plot_histograms, plot_points
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import Track

_STEPS = {-2: "2 steps before", -1: "1 step before", 0: "at the collision", 1: "1 step after"}


def plot_rule_17(folder: Path, rules: Program, prepared: Sequence[Scene], labels: Events) -> list[Path]:
    """The files that were written: none, if the collision rule is not of that form or there are no labels for it."""
    facts, units = SceneFacts(prepared, rules.assumptions, rules.symbols), Units.of(rules.assumptions, prepared[0])
    moments = Moments(rules, Signature("collision", 2), facts, labels, tolerance=0)
    for way in moments.gauges.ways:
        near, jolts = (
            [own for own in way.gauges if quantities_in(own.threshold.meaning.left)[0].name == f"#{name}"]
            for name in ("squared distance", "change in squared speed")
        )
        if near and jolts and len((hits := moments.labelled(way))[NOW]):
            break
    else:
        return []

    def offsets(cells: Table) -> Floats:
        one, other = (Track(facts.samples, tracks, cells[NOW]).position() for tracks in moments.gauges.tracks(cells))
        return np.asarray(np.abs(one - other)[:2])

    length, change = (units.of_term(gauges[0].threshold.meaning.left) for gauges in (near, jolts))
    paths = [folder / "figure_2.png", folder / "figure_3.png"]
    points = {"not colliding": offsets(moments.unlabelled(way)), "colliding": offsets(hits)}
    axes = [f"Distance along {axis}, {length.symbol}" for axis in "xy"]
    plot_points(paths[0], points, length.real(near[0].threshold.value), *axes)
    changes = {
        name: np.concatenate([moments.gauges.values(own, hits | {NOW: hits[NOW] + step}, facts) for own in jolts])
        for step, name in _STEPS.items()
    }
    plot_histograms(
        paths[1],
        {name: change.real(values[~np.isnan(values)]) for name, values in changes.items()},
        [change.real(own.threshold.value) for own in jolts],
        f"Change in squared speed, {change.symbol}",
    )
    return paths
