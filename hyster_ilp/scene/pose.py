"""An animal's position from its body parts.

It is the mean of all its parts. A mean of only those that are seen would jump whenever one is lost or found, so a lost
part is first carried along with the others, at the offset from them that it had before and after.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.scene.scene import Scene, body_parts

SAME_PLACE = 1e-4  # of the parts' extent: less is rounding
_ENOUGH_TO_TELL = 500  # rows


def part_points(scene: Scene, part: str, rows: Ints) -> Floats:
    """Where the part is in those rows, with a z if the part and the scene have one."""
    axes = [axis for axis in "xyz"[: scene.position.shape[1]] if f"{part}_{axis}" in scene.numbers]
    return np.column_stack([scene.numbers[f"{part}_{axis}"][rows] for axis in axes])


def part_columns(part: str) -> list[str]:
    return [f"{part}_{suffix}" for suffix in ("x", "y", "z", "confidence")]


def hidden(scene: Scene, lost: Mapping[str, Bools]) -> dict[str, Floats]:
    """The scene's numbers, with no coordinates for each part in the rows in which it is lost."""
    blanked = {
        name: np.where(rows, np.nan, scene.numbers[name])
        for part, rows in lost.items()
        for name in (f"{part}_x", f"{part}_y", f"{part}_z")
        if name in scene.numbers and rows.any()
    }
    return {**scene.numbers, **blanked}


def with_parts(scene: Scene, numbers: Mapping[str, Floats]) -> Scene:
    """The scene with other numbers. An object whose position came from its parts gets it from the new ones.

    Such an object is not seen while none of its parts is. A position from elsewhere, such as a box, stays.
    """
    changed, position = replace(scene, numbers=numbers), scene.position.copy()
    for rows in posed_rows(scene):
        body = _body(changed, rows)
        position[rows, : body.shape[-1] or None] = centre(body, scene.time[rows]) if len(body) else np.nan
    lost = np.isnan(position[:, 0]) & ~np.isnan(scene.position[:, 0])
    changed = replace(changed, position=position)
    return changed.rows(~lost) if lost.any() else changed


def posed_rows(scene: Scene) -> Iterator[Ints]:
    """For each object whose position comes from its parts, the rows in which it has any, in the order of time."""
    for rows in scene.rows_by_object():
        if len(body := _body(scene, rows)):
            seen = _seen(body)
            posed, whole = seen.any(axis=0), np.flatnonzero(seen.all(axis=0))
            # Where every part is seen any way of taking the centre agrees, and some such rows are enough to tell.
            telling = whole[:: len(whole) // _ENOUGH_TO_TELL + 1] if len(whole) else posed
            if _is_centre_of(body[:, telling], scene.position[rows[telling]], scene.time[rows[telling]]):
                yield rows[posed]


def _body(scene: Scene, rows: Ints) -> Floats:
    """Parts by rows by axes, for the parts that are seen in some of the rows."""
    parts = [part_points(scene, part, rows) for part in sorted(body_parts([scene]))]
    axes = min((points.shape[1] for points in parts), default=0)
    return np.array([points[:, :axes] for points in parts if _seen(points[:, :axes]).any()])


def _seen(body: Floats) -> Bools:
    """Taking the axes one by one is many times faster than reducing over so few."""
    return np.asarray(~reduce(np.logical_or, map(np.isnan, np.moveaxis(body, -1, 0))))


def _is_centre_of(body: Floats, position: Floats, time: Ints) -> bool:
    """Whether the position is the plain mean of the parts that are seen, or is as `centre` gives it."""
    seen = _seen(body)
    slack = SAME_PLACE * max(np.nanmax(axis) - np.nanmin(axis) for axis in np.moveaxis(body, -1, 0))

    def fits(expected: Floats) -> bool:
        return np.allclose(position[:, : body.shape[2]], expected, rtol=1e-12, atol=slack)

    return fits(_mean_where(body, seen)) or fits(centre(body, time))


def centre(body: Floats, time: Ints) -> Floats:
    """One animal's position at each of its rising times, from parts by rows by axes. NaN where no part is seen."""
    seen = _seen(body)
    if seen.all():
        return np.asarray(body.mean(axis=0))
    position, rows = np.full(body.shape[1:], np.nan), np.flatnonzero(seen.any(axis=0))
    body, seen, time = body.take(rows, axis=1), seen.take(rows, axis=1), time[rows]
    # The best seen part rides on the path, and each further part on the mean of those before it. So a part that is
    # lost for long stays with the animal, however far the path has drifted.
    carrier, total = _path(body, seen), np.zeros(body.shape[1:])
    for count, part in enumerate(np.argsort(-seen.sum(axis=1), kind="stable"), start=1):
        points, known, lost = body[part].copy(), np.flatnonzero(seen[part]), np.flatnonzero(~seen[part])
        for own, carried in zip(points.T, carrier.T, strict=True) if len(lost) else ():
            own[lost] = carried[lost] + np.interp(time[lost], time[known], (own - carried)[known])
        total += points
        carrier = total / count
    position[rows] = carrier
    return position


def _path(body: Floats, seen: Bools) -> Floats:
    """How far the animal has come: the sum of the mean steps of the parts that are seen at both ends of each."""
    shared = seen[:, 1:] & seen[:, :-1]
    steps = _mean_where(np.diff(body, axis=1), shared)
    steps[np.isnan(steps)] = 0
    path = np.cumsum(np.pad(steps, ((1, 0), (0, 0))), axis=0)

    # Where two rows share no part, the path is taken up again from where each part was last seen.
    is_break = np.pad(~shared.any(axis=0), (1, 0))
    stretch, shifts = np.cumsum(is_break), np.zeros((is_break.sum() + 1, body.shape[2]))
    last_seen = np.maximum.accumulate(np.where(seen, np.arange(seen.shape[1]), -1), axis=1)
    for row in np.flatnonzero(is_break):
        parts = np.flatnonzero(seen[:, row] & (last_seen[:, row - 1] >= 0))
        then = last_seen[parts, row - 1]
        expected = path[then] + shifts[stretch[then]] + body[parts, row] - body[parts, then]
        shifts[stretch[row]] = expected.mean(axis=0) - path[row] if len(parts) else shifts[stretch[row] - 1]
    return np.asarray(path + shifts[stretch])


def _mean_where(points: Floats, counted: Bools) -> Floats:
    sums = [np.where(counted, axis, 0).sum(axis=0) for axis in np.moveaxis(points, -1, 0)]
    with np.errstate(invalid="ignore"):
        return np.column_stack(sums / counted.sum(axis=0))
