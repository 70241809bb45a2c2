"""Telling whether a video is of the kind that the CLEVRER detectors and the camera formula were made for."""

import numpy as np

from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.vision.solids import apparent_radius
from hyster_ilp.perception.detections import Detections, Picture

_LEAST_FLOOR = 0.55  # the share of the picture; objects and their shadows cover the rest
_SIZE_TOLERANCE = 0.07  # of the logarithm of a radius, so about 7%
_MOST_ERROR = 0.05  # of the radius; on CLEVRER it is about 0.01


def shows_the_floor(picture: Picture) -> bool:
    """Most of the picture is smooth, and of a middle gray."""
    red, green, blue = sample = picture[::6, ::6].transpose(2, 0, 1).astype(np.int16, order="C")
    gray = (np.ptp(sample, axis=0) <= 16) & (green >= 80) & (green <= 180)
    smooth = np.abs(np.diff(red + green + blue, axis=1)) <= 24
    return bool((gray[:, 1:] & smooth).mean() >= _LEAST_FLOOR)


def objection(found: Detections) -> str | None:
    """What is unlike CLEVRER in all that the fast detector found, if anything is."""
    floor = CAMERA.to_floor(found.centre)
    inside = CAMERA.sees(floor)
    if not inside.any():
        return None
    radius = found.size[inside, 0] / 2
    if np.median(found.error[inside] / radius) > _MOST_ERROR:
        return "its objects are not CLEVRER's spheres, cubes and cylinders"
    if np.median(np.abs(np.log(radius / apparent_radius(floor[inside])))) > _SIZE_TOLERANCE:
        return "its objects are not the size that CLEVRER's camera would show"
    return None
