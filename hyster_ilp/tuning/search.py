"""Which thresholds are searched together, over which values, and in what order."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.scene.names import LARGEST

Values = dict[str, int]
Grid = Mapping[str, Sequence[int]]

_TOGETHER = 3  # thresholds in one default grid
_POINTS = {1: 15, 2: 7, 3: 5}  # for each threshold, by how many there are in the grid
_WIDEST = 2.4  # log-odds of the quantile, either way
_NARROWEST = 0.25  # the width at which neighbouring values no longer differ in effect
_NARROWING = 2.5  # a new grid is a little wider than one cell of the last, so that no value falls between them
_RAREST = 0.002  # a threshold beyond all that was measured is searched from this quantile
_TPE_POINTS = 101  # for each threshold: fine enough that TPE sees a line


class Searcher(Protocol):
    """What a schedule needs of `study.Trials`, which is not imported here since Optuna is slow to load."""

    def score(self, values: Values) -> float: ...
    def best_on_grid(self, start: Values, grid: Grid) -> Values: ...
    def best_by_tpe(self, start: Values, grid: Grid, seed: int, trials: int) -> Values: ...


@dataclass
class TuningSettings:
    sampler: str = "grid"  # or tpe
    ranges: dict[str, Any] = field(default_factory=dict)  # for a constant, [values] or {low, high, step}
    only: list[str] = field(default_factory=list)  # by default those in `ranges`, or else all
    holdout: float = 0.25  # the share of the scenes that the search does not see
    rounds: int = 6  # the most times that a default grid is moved or narrowed
    max_trials: int = 5000  # in one grid
    tpe_trials: int = 200  # for each group of thresholds
    storage: str | None = None  # by default beside the output

    def __post_init__(self) -> None:
        if self.sampler not in ("grid", "tpe"):
            raise HysterError(f"There is no sampler {self.sampler}.{suggest(self.sampler, ['grid', 'tpe'])}")
        if not (0 <= self.holdout < 1 and min(self.rounds, self.max_trials, self.tpe_trials) >= 1):
            raise HysterError("tuning.holdout must be from 0 to under 1, and rounds and trials 1 or more.")


@dataclass(frozen=True)
class Schedule:
    groups: list[list[str]]  # thresholds that interact
    given: dict[str, Sequence[int]]
    settings: TuningSettings
    seed: int

    def run(self, trials: Searcher, start: Values, bounded_by: Callable[[str], Ints]) -> Values:
        values = start
        for group in self.groups:
            measured = {name: np.sort(bounded_by(name)) for name in group if name not in self.given}
            if self.settings.sampler == "tpe":
                grid = {
                    name: self.given.get(name) or around(values[name], measured[name], 2 * _WIDEST, _TPE_POINTS)
                    for name in group
                }
                found = trials.best_by_tpe(values, grid, self.seed, self.settings.tpe_trials)
                values = found if self.given or trials.score(found) > trials.score(values) else values
            else:
                values = self._narrow(trials, values, group, measured)
        return values

    def _narrow(self, trials: Searcher, values: Values, group: list[str], measured: dict[str, Ints]) -> Values:
        """Each grid is centred on the best so far. It shrinks, unless that lay on the edge of the last one."""
        widths = dict.fromkeys(measured, _WIDEST)
        for _ in range(self.settings.rounds):
            for block in _blocks(group, self.given):
                points = _POINTS[min(len(block), _TOGETHER)]
                grid: Grid = {
                    name: self.given.get(name) or around(values[name], measured[name], widths[name], points)
                    for name in block
                }
                before, values = values, trials.best_on_grid(values, grid)
                for name in widths.keys() & block:
                    if values[name] == before[name] or grid[name][0] < values[name] < grid[name][-1]:
                        widths[name] /= _NARROWING
            if max(widths.values(), default=0) < _NARROWEST:
                break
        return values


def schedule(groups: Sequence[Sequence[str]], settings: TuningSettings, seed: int) -> Schedule:
    """Refuses, before any work, what cannot be searched."""
    known = [name for group in groups for name in group]
    if not known:
        raise HysterError("These rules have nothing to tune. Write a threshold as #const name = 620, and use the name.")
    for name in (*settings.ranges, *settings.only):
        if name not in known:
            raise HysterError(f"The rules have no threshold {name}.{suggest(name, known)}")
    given = {name: _listed(name, spec) for name, spec in settings.ranges.items()}
    wanted = {*settings.only, *given} or set(known)
    chosen = [own for group in groups if (own := [name for name in group if name in wanted])]
    for group in chosen:
        size = math.prod(len(given[name]) for name in group if name in given)
        if settings.sampler == "grid" and size > settings.max_trials:
            raise HysterError(
                f"The grid over {', '.join(name for name in group if name in given)} has {size:,} points, and the "
                f"limit is {settings.max_trials:,}. Use fewer values, or tuning=tpe, or raise tuning.max_trials."
            )
    return Schedule(chosen, given, settings, seed)


def around(value: int, measured: Ints, width: float, points: int) -> list[int]:
    """Quantiles of the sorted measure, evenly spaced in log-odds about the value's own; or else multiples of it."""
    offsets = np.linspace(-width, width, points)
    if len(measured) and measured[0] < measured[-1]:
        rank = (np.searchsorted(measured, value) + np.searchsorted(measured, value, side="right")) / 2
        share = np.clip(rank / len(measured), _RAREST, 1 - _RAREST)
        shares = 1 / (1 + (1 - share) / share * np.exp(-offsets))
        candidates = measured[(shares * (len(measured) - 1)).round().astype(int)].astype(float)
    else:
        candidates = value * np.exp(offsets / 2) + np.sign(offsets) * (abs(value) < 3)
    digits = 3 if width > _NARROWEST * 4 else 4
    rounded = [int(float(f"{round(candidate):.{digits}g}")) for candidate in candidates]
    if not (len(measured) and not measured[0] <= value <= measured[-1]):
        rounded[points // 2] = value
    return sorted({value, *(candidate for candidate in rounded if abs(candidate) <= LARGEST)})


def _blocks(group: list[str], given: dict[str, Sequence[int]]) -> Iterator[list[str]]:
    """Thresholds with given ranges make one grid. The others are taken a few at a time."""
    free = [name for name in group if name not in given]
    if len(free) < len(group):
        yield [name for name in group if name in given]
    yield from (free[start : start + _TOGETHER] for start in range(0, len(free), _TOGETHER))


def _listed(name: str, spec: Any) -> Sequence[int]:
    values: Sequence[int]
    match spec:
        case {"low": int(low), "high": int(high), **rest} if rest.keys() <= {"step"}:
            step = rest.get("step", max((high - low) // 10, 1))
            values = range(low, high + 1, step) if isinstance(step, int) and step > 0 else []
        case [*listed] if all(isinstance(value, int) for value in listed):
            values = sorted(set(listed))
        case _:
            raise HysterError(f"The range of {name} must be whole numbers: [1,2,3] or {{low:1,high:9,step:2}}.")
    if not values:
        raise HysterError(f"The range of {name} is empty.")
    if max(-values[0], values[-1]) > LARGEST:
        raise HysterError(f"The range of {name} goes past clingo's largest integer, {LARGEST}.")
    return values
