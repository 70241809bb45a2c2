"""Figures 2 and 3 of the HySTER paper: the thresholds of Rule 17 against labelled collisions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.engine.joins.evaluation import Table
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.explanation.clauses import Clauses
from hyster_ilp.explanation.quantities import Units, quantities_in
from hyster_ilp.explanation.thresholds import NOW, Thresholds
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Signature
from hyster_ilp.report.distributions import Moments
from hyster_ilp.report.figures import plot_histograms, plot_points
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Matching
from hyster_ilp.space import Track

_STEPS = {-2: "2 steps before", -1: "1 step before", 0: "at the collision", 1: "1 step after"}


def plot_rule_17(folder: Path, rules: Program, prepared: Sequence[Scene], labels: Events) -> list[Path]:
    """The files that were written: none, if the collision rule is not of that form or there are no labels for it."""
    clauses, facts = Clauses(rules, prepared), SceneFacts(prepared, rules.assumptions, rules.symbols)
    model, units = Model(clauses.program, facts), Units.of(clauses, prepared[0])
    nearest_sample = Matching("collision", prepared[0].clock.step / 2, rules.is_symmetric("collision"))
    thresholds = Thresholds(clauses, Signature("collision", 2), labels, prepared)
    moments = Moments(thresholds, model, labels, nearest_sample)
    for way in thresholds.ways:
        near, jolts = (
            [own for own in way.margin.thresholds if quantities_in(own.meaning.left)[0].name == f"#{name}"]
            for name in ("squared distance", "change in squared speed")
        )
        if near and jolts and len((hits := moments.labelled(way))[NOW]):
            break
    else:
        return []

    def offsets(cells: Table) -> Floats:
        one, other = (Track(facts.samples, cells[own], cells[NOW]).position() for own in thresholds.arguments)
        return np.asarray(np.abs(one - other)[:2])

    length, change = (units.of_term(own[0].meaning.left) for own in (near, jolts))
    paths = [folder / "figure_2.png", folder / "figure_3.png"]
    points = {"not colliding": offsets(moments.unlabelled(way)), "colliding": offsets(hits)}
    axes = [f"Distance along {axis}, {length.symbol}" for axis in "xy"]
    plot_points(paths[0], points, length.real(near[0].value), *axes)
    changes = {
        name: np.concatenate([thresholds.values(way, own, hits | {NOW: hits[NOW] + step}, model) for own in jolts])
        for step, name in _STEPS.items()
    }
    plot_histograms(
        paths[1],
        {name: change.real(values[~np.isnan(values)]) for name, values in changes.items()},
        [change.real(own.value) for own in jolts],
        f"Change in squared speed, {change.symbol}",
    )
    return paths
