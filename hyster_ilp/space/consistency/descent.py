"""A numeric search for a layout, where z3 is slow: least squares on the margins that have the wrong sign."""

import time
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.space.consistency.puzzles import Constraint, Layout, Puzzle
from hyster_ilp.space.entities import places, shape_of
from hyster_ilp.space.families import SIGNS
from hyster_ilp.space.shapes import Shape

# In units of the scene's size. The bounds keep shapes from shrinking until rounding hides what is wrong.
_CLEAR = 1e-3  # how far from 0 a strict margin is pushed, so that rounding cannot undo it
_SMALLEST, _FARTHEST = 1e-2, 1e3  # bounds on sizes and coordinates, or shapes shrink to points or fly apart
_NUDGE = 1e-7  # the step of the numeric derivative


class _Late(Exception):
    pass


class Descent:
    def __init__(self, puzzle: Puzzle, scenario: Sequence[Constraint]) -> None:
        self._puzzle, self._scenario = puzzle, scenario
        self._given = {
            node: entity.numbers + ((None, None) if node in puzzle.directed else entity.facing)
            for node, entity in puzzle.entities.items()
        }
        self._fixed = {node: entity.shape for node, entity in puzzle.entities.items() if puzzle.is_fixed(node)}
        roles = [
            (role, value)
            for node, own in self._given.items()
            for role, value in zip(_roles(puzzle.entities[node].type, len(own)), own, strict=True)
        ]
        known = {role: [value for own, value in roles if own == role and value is not None] for role in "xyz+"}
        self._scale = max([*known["+"], *(np.ptp(known[axis]) for axis in "xyz" if known[axis])], default=1) or 1
        free = [role for role, value in roles if value is None]
        self._origin = np.array([np.mean(known[role] or [0]) if role in "xyz" else 0 for role in free])
        self._sizes = np.array([role == "+" for role in free])
        self._deadline = 0.0

    def search(self, deadline: float) -> Layout | None:
        from scipy.optimize import least_squares

        self._deadline, random = deadline, np.random.default_rng(0)
        for attempt in count():
            constraints = self._puzzle.constraints if attempt % 2 else self._scenario
            spread = random.choice([0.3, 1, 3])
            start = np.where(
                self._sizes, random.uniform(0.05, 1, len(self._sizes)), random.normal(0, spread, len(self._sizes))
            )
            try:
                found = least_squares(
                    lambda point, own: self._errors(point[:, None], own)[:, 0],
                    start,
                    self._slopes,
                    (np.where(self._sizes, _SMALLEST, -_FARTHEST), _FARTHEST),
                    ftol=1e-4,
                    xtol=1e-15,
                    gtol=1e-15,
                    max_nfev=200,
                    args=(constraints,),
                )
            except _Late:
                break
            numbers = self._numbers(found.x[:, None])
            layout = {
                node: entity.filled([float(np.ravel(own)[0]) for own in numbers[node]])
                for node, entity in self._puzzle.entities.items()
            }
            if found.cost < _CLEAR**2 and self._puzzle.is_met_by(layout):
                return layout
        return None

    def _numbers(self, points: Floats) -> dict[tuple[str, int | None], list[Floats | float]]:
        values = iter(points * self._scale + self._origin[:, None])
        return {node: [next(values) if own is None else own for own in given] for node, given in self._given.items()}

    def _slopes(self, point: Floats, constraints: Sequence[Constraint]) -> Floats:
        errors = self._errors(point[:, None] + _NUDGE * np.eye(len(point), len(point) + 1, 1), constraints)
        return (errors[:, 1:] - errors[:, :1]) / _NUDGE

    def _errors(self, points: Floats, constraints: Sequence[Constraint]) -> Floats:
        """By margin, then by point."""
        if time.monotonic() > self._deadline:
            raise _Late
        shapes = dict(self._fixed)
        for node, numbers in self._numbers(points).items():
            if node not in shapes:
                entity = self._puzzle.entities[node]
                shapes[node] = shape_of(entity.type, numbers[: len(entity.numbers)], numbers[len(entity.numbers) :])
        rows = [row for own in constraints for row in self._misses(own, [shapes[node] for node in own.nodes])]
        return np.array([np.broadcast_to(row, points.shape[1]) for row in rows])

    def _misses(self, constraint: Constraint, shapes: list[Shape]) -> Iterator[Floats | float]:
        """How far each margin is from its sign, in the pattern that the first point is nearest to."""
        fact = constraint.fact
        margins = fact.family.margins(*fact.about(shapes), 0)
        assert margins is not None
        values = [own / (1 if isinstance(own, int) else self._scale) for own in margins.values]
        options = [
            {place: _miss(values[place], sign) for place, sign in pattern}
            for pattern in fact.family.alternatives(fact.mask)
            if all(place < len(values) for place, _ in pattern)
            and all(
                margins.values[place] in SIGNS[sign]
                for place, sign in pattern
                if isinstance(margins.values[place], int)
            )
        ]
        best = min(options, key=lambda own: sum(np.ravel(miss)[0] ** 2 for miss in own.values()))
        return (best.get(place, 0.0) for place in range(len(values)))


def _miss(value: Floats, sign: str) -> Floats:
    allowed = SIGNS[sign]
    clear = 0 if 0 in allowed else _CLEAR
    return np.asarray(value - np.clip(value, -np.inf if -1 in allowed else clear, np.inf if 1 in allowed else -clear))


def _roles(name: str, numbers: int) -> str:
    """For each number: the axis that it is along, + for a size, or v for part of a vector."""
    if name == "polygon":
        return "xy" * (numbers // 2)
    lead = {"vector": "", "segment": "xyxy", "point_3d": "xyz", "cuboid": "xyz", "sphere": "xyz"}.get(name, "xy")
    return (lead + places(name)[len(lead) :].replace("#", "v")).ljust(numbers, "v")
