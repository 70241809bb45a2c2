"""An animal's position from its body parts.

It is the mean of all its parts. A mean of only those that are seen would jump whenever one is lost or found, so a lost
part is first carried along with the others, at the offset from them that it had before and after.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, beside
from hyster_ilp.scene.scene import Scene, body_parts

SAME_PLACE = 1e-4  # of the parts' extent: less is rounding
_ENOUGH_TO_TELL = 500  # rows


def part_points(scene: Scene, part: str, rows: Ints) -> Floats:
    """Where the part is in those rows, with a z if the part and the scene have one."""
    return np.column_stack([values[rows] for values in _coordinates(scene, part)])


def _coordinates(scene: Scene, part: str) -> list[Floats]:
    names = (f"{part}_{axis}" for axis in "xyz"[: scene.position.shape[1]])
    return [scene.numbers[name] for name in names if name in scene.numbers]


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
        if len(body := _body(changed, rows)):
            for axis, values in zip(position.T, centre(body, scene.time[rows]), strict=False):
                axis[rows] = values
        else:
            position[rows] = np.nan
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
            if _is_centre_of(body[..., telling], scene.position[rows[telling]], scene.time[rows[telling]]):
                yield rows[posed]


def _body(scene: Scene, rows: Ints) -> Floats:
    """Parts by axes by rows, for the parts that are seen in some of the rows."""
    parts = [_coordinates(scene, part) for part in sorted(body_parts([scene]))]
    axes = min(map(len, parts), default=0)
    body = np.array([[values.take(rows) for values in part[:axes]] for part in parts])
    return body if not parts or (appears := _seen(body).any(axis=1)).all() else body[appears]


def _seen(body: Floats) -> Bools:
    """Parts by rows."""
    return np.asarray(~np.isnan(body).any(axis=1))


def _is_centre_of(body: Floats, position: Floats, time: Ints) -> bool:
    """Whether the position is the plain mean of the parts that are seen, or is as `centre` gives it."""
    slack = SAME_PLACE * (np.nanmax(body, axis=(0, 2)) - np.nanmin(body, axis=(0, 2))).max()

    def fits(expected: Floats) -> bool:
        return np.allclose(position.T[: len(expected)], expected, rtol=1e-12, atol=slack)

    return fits(_mean_where(body, _seen(body))) or fits(centre(body, time))


def centre(body: Floats, time: Ints) -> Floats:
    """One animal's position at rising times: axes by rows, from parts by axes by rows. NaN where no part is seen."""
    seen = _seen(body)
    if seen.all():
        return np.asarray(body.mean(axis=0))
    if not (has_any := seen.any(axis=0)).all():
        position = np.full(body.shape[1:], np.nan)
        if has_any.any():
            position[:, has_any] = centre(body.compress(has_any, axis=2), time[has_any])
        return position
    # The best seen part rides on the path, and each further part on the mean of those before it. So a part that is
    # lost for long stays with the animal, however far the path has drifted.
    carrier, total = _path(body, seen), np.zeros(body.shape[1:])
    for count, part in enumerate(np.argsort(-seen.sum(axis=1), kind="stable"), start=1):
        points, lost = body[part].copy(), np.flatnonzero(~seen[part])
        edges = np.flatnonzero(seen[part] & beside(~seen[part]))  # no other sighting bears on a gap
        for own, carried in zip(points, carrier, strict=True) if len(lost) else ():
            own[lost] = carried[lost] + np.interp(time[lost], time[edges], own[edges] - carried[edges])
        total += points
        carrier = total / count
    return carrier


def _path(body: Floats, seen: Bools) -> Floats:
    """How far the animal has come: the sum of the mean steps of the parts that are seen at both ends of each."""
    shared = seen[:, 1:] & seen[:, :-1]
    steps = _mean_where(np.diff(body), shared)
    steps[np.isnan(steps)] = 0
    path = np.zeros(body.shape[1:])
    np.cumsum(steps, axis=1, out=path[:, 1:])

    # Where two rows share no part, the path is taken up again from where each part was last seen.
    is_break = np.append(False, ~shared.any(axis=0))
    if not is_break.any():
        return path
    stretch, shifts = np.cumsum(is_break), np.zeros((len(path), is_break.sum() + 1))
    last_seen = np.maximum.accumulate(np.where(seen, np.arange(seen.shape[1]), -1), axis=1)
    for row in np.flatnonzero(is_break):
        parts = np.flatnonzero(seen[:, row] & (last_seen[:, row - 1] >= 0))
        then, now = last_seen[parts, row - 1], stretch[row]
        expected = (path[:, then] + shifts[:, stretch[then]]).T + body[parts, :, row] - body[parts, :, then]
        shifts[:, now] = expected.mean(axis=0) - path[:, row] if len(parts) else shifts[:, now - 1]
    return np.asarray(path + shifts.take(stretch, axis=1))


def _mean_where(body: Floats, counted: Bools) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(body.sum(axis=0, where=counted[:, None]) / counted.sum(axis=0))
