"""Longitude and latitude as metres east and north of an origin."""

import numpy as np

from hyster_ilp.base.arrays import Floats

_EQUATORIAL_RADIUS = 6_378_137.0  # metres, in WGS 84
_ECCENTRICITY_SQUARED = 6.694_379_990_14e-3


def origin_of(degrees: Floats) -> tuple[float, float]:
    """The middle of some longitudes and latitudes, to a tenth of a degree. They may lie across the date line."""
    normals = _normals(degrees)
    x, y, z = normals.min(axis=0) + normals.max(axis=0)
    longitude, latitude = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).round(1).tolist()
    return longitude, latitude


def to_metres(degrees: Floats, origin: tuple[float, float]) -> Floats:
    """A stereographic projection. It keeps angles, and stretches lengths by under 1% within 1,000 km of the origin."""
    longitude, latitude = origin
    up, east, north = _normals(np.array([origin, (longitude + 90, 0), (longitude, latitude + 90)]))
    normals = _normals(degrees)
    offset = _on_the_ellipsoid(normals) - _on_the_ellipsoid(up[None])
    return np.asarray(offset @ np.column_stack([east, north]) * (2 / (1 + normals @ up))[:, None])


def _normals(degrees: Floats) -> Floats:
    """Which way is up at each place."""
    longitude, latitude = np.radians(degrees).T
    return np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )


def _on_the_ellipsoid(normals: Floats) -> Floats:
    radius = _EQUATORIAL_RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * normals[:, 2:] ** 2)
    return np.asarray(radius * normals * (1, 1, 1 - _ECCENTRICITY_SQUARED))
