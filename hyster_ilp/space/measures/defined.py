"""Measures that an expression defines: a rule file's own, and the user's numeric columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError, suggest, warn
from hyster_ilp.scene.scene import REGION, Scene, body_parts
from hyster_ilp.space.measures.cells import Cells
from hyster_ilp.space.measures.expression import ONE, OTHER, VARIABLES, A, Expression, Malformed
from hyster_ilp.space.measures.others import COUNT, Count, OverOthers
from hyster_ilp.space.measures.primitives import NAME, Altitude, Column, Measured, Primitive, State, have_altitude
from hyster_ilp.space.measures.reach import require_rate
from hyster_ilp.space.measures.registry import ANGLE, LENGTH, USUAL_SCALE, Measure
from hyster_ilp.space.track import Track

# The furthest that windows and offsets may look from T, each way and all told.
FURTHEST_STEPS, FURTHEST_SECONDS = 10_000, 600
_MOST_OVER_OTHERS = 2  # inside each other; each multiplies the work by the number of objects
_NOT_THE_USERS = ("outline", "time")  # numbers that readers keep for their own ends


@dataclass(frozen=True)
class DefinedMeasure(Measure):
    expression: Expression = field(kw_only=True)
    where: str = field(default="", compare=False)

    def phrase(self, objects: Sequence[str], parts: Sequence[str] = ()) -> str:
        return self.expression.phrase(dict(zip(VARIABLES, objects, strict=False)))

    @property
    def depends_on_length(self) -> bool:
        counted = [own.operand for own in self.expression.walk() if isinstance(own, Count)]
        return any(own.unit.startswith(LENGTH) for own in (self.expression, *counted))

    def check(self, scenes: Sequence[Scene], are_whole: bool = True) -> None:
        """Every scene needs a rate. A name need only be in one of them, as a ball may be in no frame of a clip."""
        subject = f"{self.where}: {self.name}" if self.where else self.name
        if self.reach.in_seconds:
            require_rate(scenes, subject)

        def require(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
            if missing := sorted(set(names) - (known := {"", *known})):
                advice = suggest(missing[0], known - {""})
                raise HysterError(f"{subject} needs the {kind} {missing[0]}, which no scene has.{advice}")

        primitives = [own for own in self.expression.walk() if isinstance(own, Primitive)]
        points = [point for primitive in primitives for point in primitive.points]
        objects = (name for scene in scenes for name in scene.objects)
        require("object", (point.owner for point in points if point.is_named and are_whole), objects)
        require("keypoint", (point.keypoint for point in points), body_parts(scenes))
        for keypoint in sorted({point.keypoint for point in points} - {""}):
            for name in (scene.name for scene in scenes if f"{keypoint}_x" not in scene.numbers):
                warn(f"Scene {name} has no keypoint {keypoint}, so the rules' conditions on it never hold there.")
        for primitive in primitives:
            if isinstance(primitive, Column):
                require("numeric column", [primitive.name], (name for scene in scenes for name in scene.numbers))
            elif isinstance(primitive, Altitude) and not have_altitude(scenes):
                raise HysterError(f"{subject} needs an altitude, and some of the tracks have no z.")
            elif isinstance(primitive, State):
                columns = (name for scene in scenes for name in (NAME, *scene.attributes, *scene.states))
                require("attribute", [primitive.attribute], columns)
            elif isinstance(primitive, Measured) and primitive.parts:
                require("keypoint or region", primitive.parts, primitive.measure.names(scenes))


@dataclass(frozen=True)
class _OfTracks:
    """An expression as a function of tracks. Unlike a closure, it can be compared and sent to another process."""

    expression: Expression

    def __call__(self, *tracks: Track) -> Floats:
        bound = {variable: own.track for variable, own in zip(self.expression.variables, tracks, strict=False)}
        return self.expression.values(Cells(tracks[0].samples, tracks[0].scene, tracks[0].time, bound))


def define(name: str, expression: Expression, where: str = "") -> DefinedMeasure:
    """The measure that an expression gives, of as many objects as it has variables. It raises `Malformed`."""
    variables, reach = expression.variables, expression.reach
    if OTHER.owner in variables:
        raise Malformed("Other has a meaning only inside least(...), greatest(...) or count(...) with no window")
    if ONE.owner in variables:
        raise Malformed("One has a meaning only beside Other, inside least(...) or greatest(...) with no window")
    if variables == ("B",):
        raise Malformed("a measure of one object calls it A")
    if max(reach.back, reach.ahead) > FURTHEST_STEPS or max(reach.seconds_back, reach.seconds_ahead) > FURTHEST_SECONDS:
        raise Malformed(f"a measure may look at most {FURTHEST_STEPS:,} steps or {FURTHEST_SECONDS} s back or ahead")
    if _depth_over_others(expression) > _MOST_OVER_OTHERS:
        raise Malformed(f"at most {_MOST_OVER_OTHERS} operators over other objects may be inside each other")
    phrase = expression.phrase({})
    is_whole_number = expression.unit == COUNT and isinstance(expression, OverOthers)
    return DefinedMeasure(
        name,
        _OfTracks(expression),
        len(variables),
        expression.unit,
        meaning=f"{phrase[0].upper()}{phrase[1:]}.",
        scale=1 if is_whole_number or expression.unit == ANGLE else USUAL_SCALE,
        reach=reach,
        symmetric=expression.symmetric,
        expression=expression,
        where=where,
    )


def _depth_over_others(expression: Expression) -> int:
    return isinstance(expression, OverOthers) + max(map(_depth_over_others, expression.operands), default=0)


def column_measure(column: str, name: str = "") -> Measure:
    """The measure `name(A,T,V)` that reads a numeric column of the tracks. By default it has the column's name."""
    return define(name or column, Column((A,), column))


def numeric_columns(scenes: Sequence[Scene]) -> list[str]:
    """The columns that are measures as they stand. Keypoints and regions have measures of their own."""
    skipped = {*_NOT_THE_USERS, *(f"{part}_{axis}" for part in body_parts(scenes) for axis in "xyz")}
    return sorted(
        name for name in {name for own in scenes for name in own.numbers} - skipped if not name.startswith(REGION)
    )
