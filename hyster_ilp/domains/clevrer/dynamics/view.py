"""The part of the floor in which a scene's objects are seen."""

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.dynamics.physics import Points, as_points
from hyster_ilp.space import Samples, Track

# The far, right, near and left edges of the image begin at these corners.
_CORNERS = as_points(CAMERA.to_floor(np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * CAMERA.size))
_INWARDS = np.exp(1j * np.angle(np.roll(_CORNERS, -1) - _CORNERS)) / 1j
_OVERHANG = np.array([0.85, 0.19, 0.27, 0.19])  # how far past each edge a centre is when a sliver still shows


def depths(points: Points) -> Floats:
    """How far each point is inside each edge of the image, on the floor."""
    return np.asarray(((points[..., None] - _CORNERS) / _INWARDS).real)


def crossing(samples: Samples, track: Ints, time: Ints, inner: Ints | int) -> tuple[Floats, Floats]:
    """Each object's depths, and how much greater they are at its next sample on the `inner` side, 1 or -1."""
    points = np.stack([Track(samples, track, time + step).position()[:2].T for step in (0, inner)])
    in_pixels = np.array([scene.space == "2d" for scene in samples.scenes])[samples.scene_of[track]]
    points[:, in_pixels] = CAMERA.to_floor(points[:, in_pixels])
    here, there = depths(as_points(points))
    return here, there - here


def margins(samples: Samples) -> Floats:
    """For each scene, how far past each edge its tracks go.

    Some tracks begin with an object's first sliver, and others with its centre. Entries and exits tell which.
    """
    tracks = np.flatnonzero(samples.times_seen > 1)
    first, length = samples.shared_span([tracks])
    track, time = np.tile(tracks, 2), np.concatenate([first, first + length - 1])
    scene, inner = samples.scene_of[track], np.repeat([1, -1], len(tracks))
    passes = (time > 0) & (time < samples.steps[scene] - 1)
    depth, gain = crossing(samples, track[passes], time[passes], inner[passes])

    def misfit(margin: Floats) -> Floats:
        seen, unseen = (depth + margin).min(axis=1), (depth - gain + margin).min(axis=1)
        return np.asarray(np.bincount(scene[passes], np.fmax(-seen, 0) + np.fmax(unseen, 0), len(samples.scenes)))

    return np.outer(misfit(_OVERHANG) <= misfit(np.zeros(4)), _OVERHANG)
