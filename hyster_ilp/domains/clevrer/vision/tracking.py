"""From each frame's detections to CLEVRER's objects on its floor, each known by its look."""

from math import ceil

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, changes
from hyster_ilp.domains.clevrer.camera import CAMERA, FPS
from hyster_ilp.domains.clevrer.vision.solids import shows
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTE_SIZES, ATTRIBUTES, LOOKS
from hyster_ilp.perception.smoothing import extended, smoothed
from hyster_ilp.perception.tracking import LEAST_SECONDS, Sightings, numbered_names, rows_by_owner
from hyster_ilp.scene.linking import link
from hyster_ilp.scene.scene import Clock, Scene

_LEAST_SEEN = 0.4  # of the time for which its path is in the picture
_STEADY_SECONDS = 0.4  # over which a velocity is taken, since a sliver's last positions are poor
_FASTEST = 2.4  # floor units a second
_SLACK = 0.3  # floor units; two centres are never closer than 0.4
_PLAUSIBLE = 0.02  # of a look, against the likeliest one
_BEND, _CREEP = 0.002, 0.05  # floor units, at CLEVRER's frame rate


def floor_tracks(name: str, seen: Sightings, clock: Clock, patience: float) -> Scene:
    """CLEVRER's objects on its floor. Each is in view for as long as any part of it is in the picture."""
    seconds = clock.step / (clock.fps or FPS)
    wait = round(patience / seconds)
    floor = CAMERA.to_floor(seen.found.centre)
    # Even a sliver shows its colour, while its shape and material may flicker.
    colours = seen.found.belief.reshape(len(floor), ATTRIBUTE_SIZES[0], len(LOOKS) // ATTRIBUTE_SIZES[0])
    colour = colours.sum(axis=2).argmax(axis=1)
    pieces = link(seen.time, floor, kinds=colour, reach=_SLACK + _FASTEST * seconds, patience=min(wait, 5))
    objects = sorted(_objects(seen, floor, rows_by_owner(pieces), seconds), key=lambda item: (item[1][0], item[0]))

    nudged = (CAMERA.to_floor(seen.found.centre + step) for step in ((0, 1), (1, 0)))
    errors = np.hypot(*(moved - floor for moved in nudged)) * seen.found.error[:, None]
    owner, time, position = [np.zeros(0, dtype=np.int64)], [np.zeros(0, dtype=np.int64)], [np.zeros((0, 2))]
    looks: list[tuple[str, str, str]] = []
    for look, rows in objects:
        times, path = _path(seen.time[rows], floor[rows], errors[rows], LOOKS[look][2], clock.count, wait, seconds)
        # An object does not come from nowhere in the middle of the picture, but a reflection of one does.
        if len(rows) >= _LEAST_SEEN * CAMERA.sees(path).sum():
            owner.append(np.full(len(times), len(looks)))
            time.append(times)
            position.append(path)
            looks.append(LOOKS[look])
    attributes = {key: tuple(look[column] for look in looks) for column, key in enumerate(ATTRIBUTES)}
    names = numbered_names(["_".join(look) for look in looks], always=False)
    return Scene(
        name, names, clock, np.concatenate(owner), np.concatenate(time), np.concatenate(position), "3d", {}, attributes
    )


def _objects(seen: Sightings, floor: Floats, pieces: list[Ints], seconds: float) -> list[tuple[int, Ints]]:
    """Each object's look and rows. The clearest pieces of track found objects, and the others join them if they can."""
    clarity = seen.found.confidence / np.maximum(seen.found.error / seen.found.size.mean(axis=1), 0.01) ** 2
    looks: list[int] = []
    row_at: list[Ints] = []  # for each object and time, or -1
    for rows in sorted(pieces, key=lambda rows: -clarity[rows].sum()):
        times, vote = seen.time[rows], clarity[rows] @ seen.found.belief[rows]
        is_solid = len(rows) >= min(LEAST_SECONDS / seconds, seen.samples) and (
            CAMERA.sees(floor[rows]).any() or vote.max() > 0.6 * vote.sum()
        )
        for index in np.argsort(-vote[looks]).tolist():
            free = row_at[index][times] < 0
            share = vote[looks[index]] / vote.max()
            if share >= _PLAUSIBLE and free.mean() > 0.5:
                nearby = row_at[index][max(times[0] - round(1 / seconds), 0) : times[-1] + round(1 / seconds) + 1]
                nearby, ends = nearby[nearby >= 0], rows[[0, -1], None]
                leeway = _SLACK + _FASTEST * seconds * np.abs(seen.time[ends] - seen.time[nearby])
                follows = np.linalg.norm(floor[ends] - floor[nearby], axis=-1) <= 1.5 * leeway
                # In CLEVRER a look is an identity, so an object that comes back is known again.
                if follows.all() and (len(nearby) or (share == 1 and is_solid)):
                    row_at[index][times[free]] = rows[free]
                    break
        else:
            if is_solid and not _is_a_double(times, floor[rows], row_at, floor):
                looks.append(int(vote.argmax()))
                row_at.append(np.full(seen.samples, -1))
                row_at[-1][times] = rows
    return [(look, rows[rows >= 0]) for look, rows in zip(looks, row_at, strict=True)]


def _is_a_double(times: Ints, points: Floats, row_at: list[Ints], floor: Floats) -> bool:
    """Whether a piece of track is mostly where a known object already is."""
    taken = np.zeros(len(times), dtype=bool)
    for rows in row_at:
        taken |= (rows[times] >= 0) & (np.linalg.norm(floor[rows[times]] - points, axis=1) < _SLACK)
    return bool(taken.mean() > 0.5)


def _path(
    time: Ints, floor: Floats, errors: Floats, shape: str, samples: int, wait: int, seconds: float
) -> tuple[Ints, Floats]:
    """Through short absences, and on from each end until the object has left the picture."""
    frames = seconds * FPS
    times, paths, free = [], [], 0
    stretches = np.split(np.arange(len(time)), np.flatnonzero(np.diff(time) > wait + 1) + 1)
    for rows, limit in zip(stretches, [*(time[rows[0]] for rows in stretches[1:]), samples], strict=True):
        start, stop = max(time[rows[0]] - wait, free), min(time[rows[-1]] + wait + 1, limit)
        own = time[rows] - start
        axes = [
            smoothed(own, floor[rows, axis], errors[rows, axis], _BEND * frames**2, _CREEP * frames) for axis in (0, 1)
        ]
        path = extended(np.column_stack(axes), own[0], stop - start - own[-1] - 1, ceil(_STEADY_SECONDS / seconds))
        shown = np.isin(np.arange(len(path)), own)
        shown[~shown] = shows(path[~shown], shape)
        run = np.cumsum(changes(shown.astype(np.int64)))
        kept = np.flatnonzero(np.isin(run, run[own]))
        times.append(start + kept)
        paths.append(path[kept].round(4))
        free = times[-1][-1] + 1
    return np.concatenate(times), np.concatenate(paths)
