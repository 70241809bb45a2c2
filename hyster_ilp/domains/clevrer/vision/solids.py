"""Rays from CLEVRER's camera, and where they meet its three solids. Vectors are the columns of 3 by n arrays."""

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats
from hyster_ilp.domains.clevrer.camera import AXES, CAMERA, EYE_DISTANCE, FOCAL_LENGTH, HEIGHT, RADIUS, WIDTH

Vectors = NDArray[np.float32]

REACH = {"sphere": RADIUS, "cylinder": RADIUS * 2**0.5, "cube": RADIUS * 3**0.5}  # of the sphere around each
_AXES = AXES.astype(np.float32)
EYE: Vectors = -EYE_DISTANCE * _AXES[0, :, None]
_STEPS = 5  # of Newton's method along a ray


def rays(columns: Floats, rows: Floats) -> Vectors:
    """Through each point of a grid, row by row. The first pixel spans 0 to 1."""
    across, down = np.meshgrid((columns - WIDTH / 2) / FOCAL_LENGTH, (rows - HEIGHT / 2) / FOCAL_LENGTH)
    return unit(_AXES.T @ np.stack([np.ones(across.size), across.ravel(), down.ravel()], dtype=np.float32))


def apparent_radius(floor: Floats) -> Floats:
    """In pixels, of a ball at each point of the floor."""
    return np.asarray(FOCAL_LENGTH * RADIUS / (floor @ CAMERA.homography[2, :2] + CAMERA.homography[2, 2]))


def outline(floor: Floats, shape: str) -> tuple[Floats, Floats]:
    """The least and the greatest pixel coordinates of a solid at each point. A cube counts as of its mean reach."""
    turn = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    tilt = np.linspace(-1.3, 1.3, 9)
    spread, rise = (np.cos(tilt), np.sin(tilt)) if shape == "sphere" else (np.ones(2), np.array([-1, 1]))
    spread = spread * (4 / np.pi if shape == "cube" else 1)
    around = np.stack([np.outer(spread, np.cos(turn)), np.outer(spread, np.sin(turn)), np.outer(1 + rise, turn**0)], -1)
    points = np.pad(floor, [(0, 0), (0, 1)])[:, None] + RADIUS * around.reshape(-1, 3)
    seen = (points - EYE.T) @ _AXES.T
    pixels = FOCAL_LENGTH * seen[..., 1:] / np.maximum(seen[..., :1], 0.1) + (WIDTH / 2, HEIGHT / 2)
    return pixels.min(axis=1), pixels.max(axis=1)


def shows(floor: Floats, shape: str) -> Bools:
    """Whether any part of a solid at each point is in the picture, which is CLEVRER's meaning of being in view."""
    least, greatest = outline(floor, shape)
    return np.asarray(((greatest > 0) & (least < CAMERA.size)).all(axis=1))


def meet(direction: Vectors, centre: Vectors, shape: str, angle: float, bevel: float) -> tuple[Bools, Vectors, Vectors]:
    """Which rays from the eye meet the solid, and the point and the normal where they do."""
    cos, sin = np.cos(angle), np.sin(angle)
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], dtype=np.float32)
    start, direction = turn @ (EYE - centre), turn @ direction
    bevel = RADIUS if shape == "sphere" else bevel
    middle = -(start.T @ direction)[0]
    inside = REACH[shape] ** 2 - (dot(start, start) - middle**2)
    alive = np.flatnonzero(inside > 0)
    heading = direction.take(alive, axis=1)
    point = start + heading * (middle[alive] - np.sqrt(inside[alive]))
    # The distance to a convex solid is convex along a ray, so Newton's method never steps past the surface.
    for _ in range(1 if shape == "sphere" else _STEPS):
        distance, normal = _distance(point, shape, bevel)
        closing = -dot(normal, heading)
        onward = np.flatnonzero(distance < np.maximum(closing * 2 * REACH[shape], 1e-3))
        point = (point + heading * (distance / np.maximum(closing, 0.02))).take(onward, axis=1)
        alive, heading = alive[onward], heading.take(onward, axis=1)
    met = np.zeros(direction.shape[1], dtype=bool)
    met[alive] = True
    return met, turn.T @ point + centre, turn.T @ _distance(point, shape, bevel)[1]


def _distance(point: Vectors, shape: str, bevel: float) -> tuple[Vectors, Vectors]:
    """Each solid is a smaller one, grown by the bevel. A sphere is a grown point."""
    core = RADIUS - bevel
    nearest = np.clip(point, -core, core)
    if shape == "cylinder":
        nearest[:2] = point[:2] * (core / np.maximum(np.sqrt(dot(point[:2], point[:2])), core))
    away = point - nearest
    length = np.sqrt(dot(away, away)) + 1e-9
    return np.asarray(length - bevel), away / length


def dot(first: Vectors, second: Vectors) -> Vectors:
    return np.asarray(np.einsum("ij,ij->j", first, second))


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.sqrt(dot(vectors, vectors)))
