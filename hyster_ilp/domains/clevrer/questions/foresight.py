"""Giving worlds the roll-outs that their questions need: fit, simulate, and run the event rules on the result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.dynamics.fitting import Fit, fit, frames_per_step
from hyster_ilp.domains.clevrer.dynamics.roll_outs import Request, roll_out
from hyster_ilp.domains.clevrer.dynamics.view import margins
from hyster_ilp.domains.clevrer.questions.solving import Asked, solve_queries
from hyster_ilp.domains.clevrer.questions.wording import parts
from hyster_ilp.domains.clevrer.questions.world import MOMENTS, RollOut, World
from hyster_ilp.engine.detection import Engine
from hyster_ilp.logic.program import Program
from hyster_ilp.space import Samples

Reach = tuple[int, int, int, int]  # `reaches/4` of influence.lp, with the objects' places in their own scene


def with_roll_outs(asked: Sequence[Asked], rules: Program, engine: Engine, runs: int) -> list[World]:
    """Those that a world has already are kept. A scene is fitted once, and only if it lacks one."""
    worlds = [world for world, _ in asked]
    wanted, reaches = _influence(asked)
    overhang = margins(Samples([world.scene for world in worlds]))
    requests, owners = [], []
    for index, world in enumerate(worlds):
        scene = world.scene
        names = {removed: None if removed is None else scene.objects[removed] for removed in wanted[index]}
        if not (lacking := [removed for removed, name in names.items() if name not in world.roll_outs]):
            continue
        try:
            fitted = fit(scene)
        except HysterError as error:
            worlds[index] = replace(world, unfit=str(error))
            continue
        worlds[index] = replace(world, glimpsed=np.flatnonzero(fitted.glimpsed).tolist())
        table = as_table(reaches[index], fitted, _pace(world))
        for removed in lacking:
            diverges = np.full(len(table), np.inf) if removed is None else table[removed, 0]
            requests.append(Request(scene, fitted, overhang[index], removed, diverges, table))
            owners.append((index, names[removed]))

    results = roll_out(requests, runs)
    histories = engine.histories([course.scene for courses in results for course in courses], rules)
    for (index, name), courses in zip(owners, results, strict=True):
        world = worlds[index]
        own = [
            RollOut(
                course.scene, next(histories), course.runs, (course.diverges / _pace(world)).tolist(), course.touches
            )
            for course in courses
        ]
        worlds[index] = replace(world, roll_outs={**world.roll_outs, name: own})
    return worlds


def _pace(world: World) -> float:
    """The simulator's frames in one of the scene's."""
    return frames_per_step(world.scene) / world.scene.clock.step


def _influence(asked: Sequence[Asked]) -> tuple[dict[int, list[int | None]], dict[int, list[Reach]]]:
    """For each scene, the objects to remove, with None for the future; and how changes spread."""
    firsts = [0, *accumulate(len(world.scene.objects) for world, _ in asked)]
    scene_of = [index for index, (world, _) in enumerate(asked) for _ in world.scene.objects]
    wanted: defaultdict[int, list[int | None]] = defaultdict(list)
    reaches: defaultdict[int, list[Reach]] = defaultdict(list)
    bare = [(replace(world, roll_outs={}), [replace(query, choices=[]) for query in own]) for world, own in asked]
    for predicate, arguments in map(parts, solve_queries(bare, ["influence"])):
        if predicate == "wanted":
            scene, which = arguments  # future, or without(V)
            wanted[scene].append(which.args[0] - firsts[scene] if which.args else None)
        elif predicate == "reaches":
            source, moment, target, then = arguments
            first = firsts[scene_of[source]]
            reaches[scene_of[source]].append((source - first, moment, target - first, then))
    return wanted, reaches


def as_table(reaches: Sequence[Reach], fitted: Fit, pace: float) -> Floats:
    """For a change to an object at a sample, the frame at which it first reaches each other object."""
    objects = len(fitted.radius)
    table = np.full((objects, len(fitted.frames), objects), np.inf)
    for source, moment, target, then in reaches:
        before = table[source, : max(np.searchsorted(fitted.frames, moment * pace / MOMENTS, "right"), 1), target]
        np.minimum(before, then * pace / MOMENTS, out=before)
    return table
