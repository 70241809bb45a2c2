"""Rolling a fitted scene forward, as it is or without an object.

An object keeps its observed path until the change reaches it, and is simulated from then on. Each roll-out is run many
times over the fit's uncertainty, and runs in which the same pairs touch become one scene.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.dynamics.fitting import MOST_OBJECTS, Fit, frames_per_step
from hyster_ilp.domains.clevrer.dynamics.physics import FRAME, Bodies, Points, advance, as_coordinates
from hyster_ilp.domains.clevrer.dynamics.view import depths
from hyster_ilp.scene.scene import Scene

HORIZON = 50  # frames past the last sample: CLEVRER simulates two seconds more than it shows
_UNSEEN = 2  # a blow this many frames before the last sample leaves no trace in the tracks
_RESTING = 0.1  # a speed below which an object's position is known better
_CELLS_AT_ONCE = 2_000_000  # runs × frames × objects


@dataclass(frozen=True)
class Spread:
    """How far off a fit is, for tracks that only resemble our physics. `benchmarks.dynamics constants` fits it."""

    swell: float = 0.03  # added to each radius. The rest are the scales of random errors.
    position: float = 0.045
    resting_position: float = 0.015
    heading: float = 0.013  # radians, and the same share of the speed
    velocity: float = 0.03
    radius: float = 0.015  # of a cube
    skew: float = 0.15  # radians, for a cube
    restitution: float = 0.15
    guess: float = 0.3  # as `heading`, for an object that was only glimpsed


SPREAD = Spread()


@dataclass(frozen=True)
class Request:
    scene: Scene
    fit: Fit
    margin: Floats  # of the view
    removed: int | None
    diverges: Floats  # for each object, the frame at which the change reaches it through the observed collisions
    # By object, state and object: the same for a further change to the first, made just after the state.
    # Both are infinite for an object that is never reached.
    reaches: Floats


@dataclass(frozen=True)
class Course:
    """One way in which a roll-out goes."""

    scene: Scene
    runs: int  # how many went this way
    diverges: Floats  # for each object, the frame from which it is simulated
    touches: list[tuple[int, int]]  # the simulated blows that are in view


def roll_out(requests: Sequence[Request], runs: int, spread: Spread = SPREAD) -> list[list[Course]]:
    """The courses of each request. They do not depend on the other requests."""

    def shape(place: int) -> tuple[int, list[int], int]:
        fit = requests[place].fit
        return len(fit.radius), fit.frames.tolist(), _first_state(requests[place])

    courses: dict[int, list[Course]] = {}
    for (objects, frames, start), group in groupby(sorted(range(len(requests)), key=shape), shape):
        alike, size = list(group), _CELLS_AT_ONCE // (runs * (frames[-1] + HORIZON) * objects) + 1
        for places in (alike[first : first + size] for first in range(0, len(alike), size)):
            batch = _Batch([requests[place] for place in places], runs, spread)
            batch.run(start)
            courses |= {place: list(batch.courses(index)) for index, place in enumerate(places)}
    return [courses[place] for place in range(len(requests))]


def _first_state(request: Request) -> int:
    """The future needs only a run-up from the last few states."""
    return max(len(request.fit.frames) - 4, 0) if request.removed is None and np.isinf(request.diverges).all() else 0


def _draws(runs: int, objects: int) -> Floats:
    """By quantity, run and object. The first run is the fit itself, and the others come in opposite pairs."""
    half = np.random.default_rng(0).standard_t(4, (runs // 2, 9, MOST_OBJECTS))[..., :objects]
    paired = np.stack([half, -half], axis=1).reshape(-1, 9, objects)
    return np.concatenate([np.zeros((1, 9, objects)), paired])[:runs].transpose(1, 0, 2)


class _Batch:
    """Requests with the same frames and number of objects. Each has `runs` worlds in a row."""

    def __init__(self, requests: Sequence[Request], runs: int, spread: Spread) -> None:
        self._requests, self._runs, self._frames = requests, runs, requests[0].fit.frames
        self._owner = np.repeat(np.arange(len(requests)), runs)
        self._states = np.array([[request.fit.position, request.fit.velocity] for request in requests])
        self._reaches = np.stack([request.reaches for request in requests])
        self._margin = np.stack([request.margin for request in requests])[self._owner]
        worlds, objects = len(self._owner), len(requests[0].fit.radius)

        def fitted(name: str) -> Floats:
            return np.array([getattr(request.fit, name) for request in requests], dtype=float)[self._owner]

        draws = np.tile(_draws(runs, objects), (1, len(requests), 1))
        scatter, loose, noise = draws[:3] + 1j * draws[3:6], fitted("looseness")[:, None], fitted("noise")[:, None]
        self._shifts = [
            scatter[0] * (loose * own + noise * FRAME) for own in (spread.position, spread.resting_position)
        ]
        self._turn = np.exp(scatter[1] * np.maximum(loose * spread.heading, fitted("glimpsed") * spread.guess))
        self._nudge = scatter[2] * (loose * spread.velocity + noise / 3)
        self._bodies = Bodies(
            np.zeros((worlds, objects), dtype=complex),
            np.zeros((worlds, objects), dtype=complex),
            fitted("radius") + loose * (spread.swell + draws[6] * fitted("angular") * spread.radius),
            fitted("friction"),
            np.full((worlds, objects), np.inf),
            np.clip(draws[7] * loose * fitted("angular") * spread.skew, -np.pi / 4, np.pi / 4),
            fitted("restitution") + draws[8, :, 0] * loose[:, 0] * spread.restitution,
            fitted("liveliness"),
        )
        removed = np.array([-1 if request.removed is None else request.removed for request in requests])[self._owner]
        self._absent = removed[:, None] == np.arange(objects)
        self._diverges = np.stack([request.diverges for request in requests])[self._owner]
        self._diverges[self._absent] = -1
        self._guided_until = np.full((worlds, objects), -1)
        self._touches = np.zeros((worlds, objects, objects), dtype=bool)
        self._path = np.full((self._frames[-1] + HORIZON + 1, worlds, objects), np.nan, dtype=np.complex64)

    def run(self, start: int) -> None:
        frames = self._frames.tolist()
        stops = [*frames, *range(frames[-1] + 5, len(self._path), 5)]
        for state in range(start, len(stops) - 1):
            begin, length = stops[state], stops[state + 1] - stops[state]
            if state < len(frames):
                self._guide(state, length)
            for frame, blows in enumerate(advance(self._bodies, begin, length), start=begin + 1):
                self._path[frame] = self._bodies.position
                if len(blows):
                    self._note(blows, frame, min(state, len(frames) - 1))

    def _guide(self, state: int, length: int) -> None:
        """Put on its observed path each object that enters now, or that the change will not reach for a while."""
        bodies, frame = self._bodies, self._frames[state]
        position, velocity = self._states[self._owner, :, state].transpose(1, 0, 2)
        under_way = np.isfinite(bodies.launch)
        guided = np.where(under_way, self._diverges > frame + length / 2, np.isfinite(velocity))
        guided &= np.isfinite(position) & ~self._absent
        rests = np.abs(velocity) < _RESTING
        position = position + np.where(rests, self._shifts[1], self._shifts[0])
        # Just after a blow, the velocity is the simulated one, corrected by how far the simulation has missed.
        steered = bodies.velocity + (position - bodies.position) / (length * FRAME)
        velocity = np.where(np.isnan(velocity), steered, velocity * self._turn + self._nudge * ~rests)
        bodies.position[guided], bodies.velocity[guided] = position[guided], velocity[guided]
        bodies.launch[guided], self._guided_until[guided] = 0, frame

    def _note(self, blows: Ints, frame: int, state: int) -> None:
        """A blow from an object that has diverged passes the change on. Any other is the tracks' business."""
        world, a, b = blows.T
        changed = np.minimum(self._diverges[world, a], self._diverges[world, b]) <= frame
        for body in (a[changed], b[changed]):
            onwards = self._reaches[self._owner[world[changed]], body, state]
            np.minimum.at(self._diverges, world[changed], np.maximum(onwards, frame))
            np.minimum.at(self._diverges, (world[changed], body), frame)
        shown = _shown(self._bodies.position[world[:, None], blows[:, 1:]], self._margin[world, None]).all(axis=1)
        self._touches[*blows[shown & (changed | (frame > self._frames[-1] - _UNSEEN))].T] = True

    def courses(self, index: int) -> Iterator[Course]:
        alike: dict[bytes, list[int]] = {}
        for world in range(index * self._runs, (index + 1) * self._runs):
            alike.setdefault(self._touches[world].tobytes(), []).append(world)
        for world, *others in alike.values():
            touches = [(a, b) for a, b in np.argwhere(self._touches[world]).tolist()]
            diverges = np.minimum(self._diverges[world], self._frames[-1])
            yield Course(self._scene(self._requests[index].scene, world), 1 + len(others), diverges, touches)

    def _scene(self, scene: Scene, world: int) -> Scene:
        """The observed rows for as long as they hold, and then the simulated ones."""
        per_step, until = frames_per_step(scene), self._guided_until[world]
        frames = np.rint(np.arange(int((len(self._path) - 1) / per_step) + 1) * per_step).astype(np.int64)
        last = np.where(np.isfinite(self._diverges[world]) & (until >= 0), until, self._frames[-1])
        kept = np.flatnonzero((frames[scene.time] <= last[scene.owner]) & ~self._absent[world, scene.owner])
        path = self._path[frames, world].astype(complex)
        time, owner = np.nonzero((frames[:, None] > last) & (until >= 0) & _shown(path, self._margin[world]))

        # A simulated row is a copy of one of its object's observed rows, moved.
        some_row = np.zeros(len(scene.objects), dtype=np.int64)
        some_row[scene.owner] = np.arange(len(scene.owner))
        rows, floor = np.concatenate([kept, some_row[owner]]), as_coordinates(path[time, owner])
        position = scene.position[rows]
        position[len(kept) :, :2] = CAMERA.to_pixels(floor) if scene.space == "2d" else floor
        return replace(
            scene.rows(rows),
            clock=replace(scene.clock, count=len(frames)),
            time=np.concatenate([scene.time[kept], time]),
            position=position,
            variants={},
        )


def _shown(points: Points, margin: Floats) -> Bools:
    return np.asarray((depths(points) + margin >= 0).all(axis=-1))
