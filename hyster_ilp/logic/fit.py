"""Whether tracks are like those that the rules' thresholds were made for: in unit, size and frame rate.

Each scene is judged by itself, so the verdict does not depend on which others are read with it. Only what the rules
depend on is judged: a rule about angles suits any unit, and one about distance alone suits any rate.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError, suggest, warn
from hyster_ilp.logic.assumptions import CONFIRMED, POSITION, Assumptions
from hyster_ilp.logic.program import Program, depended_on
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Compare, Op, subterms, variables
from hyster_ilp.logic.vocabulary import physics
from hyster_ilp.scene.scene import UNITS, Scene
from hyster_ilp.space.families import Family
from hyster_ilp.space.measures import Measure
from hyster_ilp.space.measures.reach import WHOLE_RECORDING, Reach
from hyster_ilp.space.measures.registry import LENGTH
from hyster_ilp.space.sizes import LEEWAY, METRES, SIZES, Sizes

# For learned files that record no sizes. A learned threshold lay among the values that it was learned from, so tracks
# are unlike those if it is several times any length that they could have...
_OUT_OF_RANGE = 3
# ...or if it is a distance that objects cross several times in one step, and a speck in the scene.
_SPECK = 200
_LENGTHS_OF_TIME = ("from", "to", "reach", "least", "gap")  # among the arguments of operators
_CONVERT = "Put the tracks in the rules' unit with clean.magnify=FACTOR, where 1 says that they already are."


class _Threshold(NamedTuple):
    measure: Measure
    is_upper: bool
    value: float  # in the measure's unit
    where: str


def check_fit(rules: Program, scenes: Sequence[Scene], are_whole: bool = True) -> None:
    """Refuse scenes on which the rules would give wrong events without a sign. They have been through `conform`.

    The sizes of scenes that have only begun are not judged.
    """
    assumptions, known = rules.assumptions, rules.assumptions.measures_in(scenes)
    _check_scales(assumptions, known)
    read = {predicate.name for predicate in depended_on(rules.statements, physics())}
    measures = {name: measure for name, measure in known.items() if name in read}
    if _depends_on_rate(rules, measures, read):
        _check_rate(assumptions, scenes)
    if _depends_on_length(rules, measures, read):
        thresholds = list(_thresholds(rules, measures)) if assumptions.fitted_on and not assumptions.typical else []
        for scene in scenes:
            _check_lengths(assumptions, thresholds, scene, are_whole)


def _check_scales(assumptions: Assumptions, measures: Mapping[str, Measure]) -> None:
    for own in assumptions:
        if own.key == "scale" and own.subject not in (known := [POSITION, *measures]):
            raise HysterError(f"{own.where}: there is no measure {own.subject}.{suggest(own.subject, known)}")


def _families(rules: Program) -> list[Family]:
    return [asked.family for asked in rules.relations]


def _depends_on_length(rules: Program, measures: Mapping[str, Measure], read: set[str]) -> bool:
    return (
        POSITION in read
        or any(measure.depends_on_length for measure in measures.values())
        or any(own.tolerance_unit == LENGTH and rules.assumptions.tolerance(own) for own in _families(rules))
    )


def _depends_on_rate(rules: Program, measures: Mapping[str, Measure], read: set[str]) -> bool:
    def looks_around(measure: Measure) -> bool:
        return "/step" in measure.unit or measure.reach not in (Reach(), WHOLE_RECORDING)

    return (
        "displacement" in read
        or any(map(looks_around, measures.values()))
        or any(own.moves and rules.assumptions.tolerance(own) for own in _families(rules))
        or any(_counts_steps(rules.resolved(statement)) for statement in rules.statements)
    )


def _counts_steps(statement: Statement) -> bool:
    """Whether it may have a window, a lag or a least length. Looking one step away for a start or an end is none.

    Times are plain integers, so any other arithmetic is taken to be on times.
    """
    lengths = [term for use in statement.operators for role, term in use.arguments.items() if role in _LENGTHS_OF_TIME]
    arithmetic = (term for term in subterms(*statement.terms) if isinstance(term, Op) and variables(term))
    ranges = (term for term in subterms(*statement.terms) if isinstance(term, Op) and term.operator == "..")
    return (
        any(ranges)
        or any(term not in (-1, 0, 1) for term in lengths)
        or any(term.operator not in ("+", "-") or term.args[-1] != 1 for term in arithmetic)
    )


def _check_rate(assumptions: Assumptions, scenes: Sequence[Scene]) -> None:
    """Rules that were written by hand with a step in frames fall back on that, and so do those that say they may."""
    timed, in_frames, needed = (assumptions.get(key) for key in ("step_microseconds", "step", "needs_rate"))
    if not timed or not (needed.value == "true" if needed else assumptions.fitted_on or not in_frames):
        return
    for scene in scenes:
        if not scene.clock.fps:
            rate = 1e6 * float(in_frames.value if in_frames else 1) / float(timed.value)
            raise HysterError(
                f"{timed.where}: these rules count time as in tracks of {rate:.4g} frames a second, "
                f"but scene {scene.name} has no frame rate. Give its true rate with read.fps=N."
            )


def _check_lengths(assumptions: Assumptions, thresholds: Sequence[_Threshold], scene: Scene, is_whole: bool) -> None:
    if scene.unit == CONFIRMED or (scene.unit in METRES and scene.unit == assumptions.unit):
        return
    stated = assumptions.get("unit") or assumptions.get("space")
    if stated and scene.unit in UNITS and not assumptions.cleaning.homography:
        in_pixels = stated.value in ("px", "2d")
        if in_pixels != (scene.unit == "px"):
            unit = "px" if in_pixels else assumptions.unit or "units on the floor"
            raise HysterError(
                f"{stated.where}: these rules are in {unit}, but scene {scene.name} is in {scene.unit}. {_CONVERT}"
            )
    if not is_whole:
        return
    sizes = Sizes(scene)
    for where, record in assumptions.typical:
        typical = {name: size for name, size in record.items() if name in SIZES}
        if (factor := sizes.factor(typical, record.get("leeway", LEEWAY))) != 1:
            times = float(f"{max(factor, 1 / factor):.2g}")
            how = "larger and faster" if factor > 1 else "smaller and slower"
            raise HysterError(
                f"{where}: scene {scene.name} is at least {times:,g} times {how} than those "
                f"that these rules were made for, so it seems to be in another unit. {_advice(assumptions, scene)}"
            )
    for threshold in thresholds:
        if fault := _out_of_range(threshold, sizes):
            raise HysterError(
                f"{threshold.where}: the learned threshold of {threshold.value:g} for {threshold.measure.name} "
                f"is {fault} in scene {scene.name}, which is {sizes.width:.3g} wide "
                f"and so seems to be in another unit. {_CONVERT}"
            )
    if assumptions.space and not (scene.space or scene.unit or assumptions.typical):
        units = "pixels" if assumptions.space == "2d" else "units on the floor"
        warn(
            f"The rules take coordinates to be {units}, and the tracks do not say. "
            f"Confirm it with space={assumptions.space}."
        )


def _advice(assumptions: Assumptions, scene: Scene) -> str:
    if assumptions.unit in METRES and not scene.unit:
        return f"Name its unit with read.unit, or put it in {assumptions.unit} with clean.magnify=FACTOR."
    if assumptions.space == "3d" and not (scene.space or scene.unit):
        return f"If it is in pixels, use space=2d and rules for that. {_CONVERT}"
    return _CONVERT


def _thresholds(rules: Program, measures: Mapping[str, Measure]) -> Iterator[_Threshold]:
    """The numbers that lengths and speeds are compared with."""
    for statement in map(rules.resolved, rules.statements):
        measured = {
            atom.args[-1]: measures[atom.name] for atom in statement.atoms if atom.args and atom.name in measures
        }
        for test in statement.conditions:
            if not isinstance(test, Compare) or not isinstance(test.right, int):
                continue
            if (measure := measured.get(test.left)) and measure.unit.startswith(LENGTH):
                value = test.right / rules.assumptions.scale(measure.name)
                yield _Threshold(measure, test.operator in ("<", "<="), value, statement.where)


def _out_of_range(threshold: _Threshold, sizes: Sizes) -> str:
    """What is wrong with it, if anything."""
    if threshold.value > _OUT_OF_RANGE * max(sizes.width, sizes.coordinate, sizes.body):
        return "far beyond any value" if sizes.travels else ""
    is_nearness = threshold.is_upper and threshold.measure.unit == LENGTH and threshold.measure.objects == 2
    is_speck = (
        is_nearness and 0 < threshold.value < sizes.width / _SPECK and threshold.value < sizes.speed / _OUT_OF_RANGE
    )
    return "a small part of one step" if is_speck and sizes.travels else ""
