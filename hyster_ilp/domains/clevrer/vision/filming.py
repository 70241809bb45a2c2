"""Videos of CLEVRER-like tracks."""

from collections.abc import Iterator

import numpy as np

from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.vision.rendering import Studio
from hyster_ilp.domains.clevrer.vision.scoring import looks_of
from hyster_ilp.domains.clevrer.vision.solids import shows
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTES, LOOKS
from hyster_ilp.perception.detections import Picture
from hyster_ilp.scene.resampling import resample
from hyster_ilp.scene.scene import Scene

_APPROACH = 40  # frames for which an object is drawn before its centre comes into view, and after it leaves


def check_filmable(scene: Scene) -> None:
    looks = zip(*(scene.attributes.get(key, ("",) * len(scene.objects)) for key in ATTRIBUTES), strict=True)
    if scene.space == "2d" or not all(look in LOOKS for look in looks):
        raise HysterError(
            f"Scene {scene.name} cannot be drawn: it needs positions on the floor, and CLEVRER's color, material and "
            "shape for every object."
        )


def film(scene: Scene, random: np.random.Generator) -> Iterator[Picture]:
    """A picture for each frame. Objects slide in and out of view on straight lines."""
    scene, studio = resample(scene, 1), Studio(random)
    looks, angles = looks_of(scene), random.uniform(0, np.pi / 2, len(scene.objects))
    floor = np.full((scene.clock.count, len(looks), 2), np.nan)
    floor[scene.time, scene.owner] = scene.position[:, :2]
    for index, look in enumerate(looks):
        for path in (floor[:, index], floor[::-1, index]):
            if len(seen := np.flatnonzero(~np.isnan(path[:, 0]))) > 1:
                onward = path[seen[-1]] + np.outer(np.arange(1, _APPROACH), path[seen[-1]] - path[seen[-2]])
                path[seen[-1] + 1 : seen[-1] + _APPROACH] = onward[: len(path) - seen[-1] - 1]
        floor[~shows(floor[:, index], LOOKS[look][2]), index] = np.nan
    for points in floor:
        there = ~np.isnan(points[:, 0])
        yield studio.render(points[there], angles[there], looks[there])[0]
