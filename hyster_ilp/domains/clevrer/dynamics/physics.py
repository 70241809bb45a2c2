"""Discs that slide, slow down and bounce on CLEVRER's floor. Many worlds are stepped at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats, Ints

Points = NDArray[np.complex128]  # or velocities

FRAME = 0.0279  # in the annotations' unit of time, in which speeds are given
DRAG, SQUARE_DRAG = 0.001, 0.0011  # the speed v falls each frame by DRAG * v + SQUARE_DRAG * v**2
RESTITUTION = 0.4  # the share of the closing speed with which two simulated objects part
RADII = {"sphere": 0.2, "cylinder": 0.205, "cube": 0.235}  # a cube is a disc of its mean reach
FRICTION = {"sphere": 0.0, "cylinder": 0.0081, "cube": 0.0081}  # further loss of speed in a frame
_MOST_RESTITUTION = 0.9  # however lively a scene is, no blow adds energy
_SUBSTEPS = 2  # in a frame, so that fast objects do not sink far into each other


@dataclass(frozen=True)
class Bodies:
    """Arrays by world and body. All bodies have the same mass."""

    position: Points
    velocity: Points
    radius: Floats
    friction: Floats
    launch: Floats  # the frame from which a body moves and can be hit; infinite if it is not there
    skew: Floats | float = 0.0  # radians by which a blow misses the line of centres, as on the face of a cube
    # By world. The restitution of a blow is `restitution + liveliness * closing speed`.
    restitution: Floats | float = RESTITUTION
    liveliness: Floats | float = 0.0


@dataclass(frozen=True)
class Motion:
    position: Floats  # by world, frame, body and axis
    speed: Floats
    active: Bools
    collisions: Ints  # rows of world, frame and two bodies, in the order in which they happen


def as_points(coordinates: Floats) -> Points:
    return np.asarray(coordinates[..., 0] + 1j * coordinates[..., 1])


def as_coordinates(points: Points) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def loss_of_speed(speed: Floats, friction: Floats | float) -> Floats:
    """In one frame."""
    return DRAG * speed + SQUARE_DRAG * speed**2 + friction


def coasted(velocity: Points, friction: Floats, frames: float | Ints) -> Points:
    """The velocity some frames later, or earlier, if nothing is in the way."""
    speed = np.abs(velocity)
    halfway = speed - loss_of_speed(speed, friction) * frames / 2
    later = np.maximum(speed - loss_of_speed(halfway, friction) * frames, 0)
    return np.asarray(velocity * (later / np.maximum(speed, 1e-12)))


def roll(bodies: Bodies, frames: int) -> Motion:
    bodies = replace(bodies, position=bodies.position.copy(), velocity=bodies.velocity.copy())
    active = bodies.launch[:, None] <= np.arange(frames)[:, None]
    positions, speeds, collisions = [], [], []
    for frame in range(frames):
        positions.append(bodies.position.copy())
        speeds.append(np.abs(bodies.velocity))
        collisions += [np.insert(blows, 1, frame + 1, axis=1) for blows in advance(bodies, frame, 1)]
    path = as_coordinates(np.stack(positions, axis=1))
    return Motion(path, np.stack(speeds, axis=1) * active, active, np.concatenate(collisions))


def advance(bodies: Bodies, start: int, frames: int) -> Iterator[Ints]:
    """Move the bodies that are launched by `start`, in place. Yields each frame's blows: a world and two bodies."""
    position, velocity, active = bodies.position, bodies.velocity, bodies.launch <= start
    near = _within_range(bodies, active, frames)
    one, other = (near[:, 0] * position.shape[1] + near[:, column] for column in (1, 2))
    reach = bodies.radius.take(one) + bodies.radius.take(other)
    for _ in range(frames):
        speed = np.abs(velocity)
        velocity *= np.maximum(1 - loss_of_speed(speed, bodies.friction) * active / np.maximum(speed, 1e-12), 0)
        blows = [near[:0]]
        for _ in range(_SUBSTEPS):
            position += velocity * (active * (FRAME / _SUBSTEPS))
            touching = near[np.abs(position.take(other) - position.take(one)) < reach]
            while len(touching):  # a world's blows come one after another
                first = np.diff(touching[:, 0], prepend=-1) > 0
                blows.append(_bounce(bodies, touching[first]))
                touching = touching[~first]
        yield np.concatenate(blows)


def _within_range(bodies: Bodies, active: Bools, frames: int) -> Ints:
    """Rows of a world and two bodies that could meet. No pair closes faster than all the world's energy allows."""
    first, second = np.triu_indices(active.shape[1], k=1)
    fastest = np.sqrt(2 * (np.abs(bodies.velocity * active) ** 2).sum(axis=1, keepdims=True))
    distance = np.abs(bodies.position[:, second] - bodies.position[:, first])
    gap = distance - bodies.radius[:, first] - bodies.radius[:, second]
    world, pair = np.nonzero(active[:, first] & active[:, second] & (gap < fastest * frames * FRAME))
    return np.column_stack([world, first[pair], second[pair]])


def _bounce(bodies: Bodies, touching: Ints) -> Ints:
    """Those of the pairs that were closing, and now are not."""
    world, a, b = touching.T
    skew = np.broadcast_to(bodies.skew, bodies.radius.shape)
    angle = np.angle(bodies.position[world, b] - bodies.position[world, a]) + skew[world, a] + skew[world, b]
    normal = np.exp(1j * angle)
    closing = np.maximum(((bodies.velocity[world, a] - bodies.velocity[world, b]) / normal).real, 0)
    base, gain = (np.take(value, world, mode="clip") for value in (bodies.restitution, bodies.liveliness))
    blow = (1 + np.clip(base + gain * closing, 0, _MOST_RESTITUTION)) / 2 * closing * normal
    bodies.velocity[world, a] -= blow
    bodies.velocity[world, b] += blow
    return np.asarray(touching[closing > 0])
