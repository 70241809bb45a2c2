"""Where tracks are in the world: on the floor, and in regions of interest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.scene.geography import to_metres
from hyster_ilp.scene.scene import REGION, Scene, body_parts

_IN_PIXELS = ("width", "height", "radius", "rotation", "outline")


def on_the_floor(scene: Scene, homography: Sequence[float]) -> Scene:
    """A box stands on the middle of its lower edge. Sizes in pixels mean nothing there, and are left out."""
    matrix, numbers = (
        np.reshape(homography, (3, 3)),
        {key: values for key, values in scene.numbers.items() if key not in _IN_PIXELS},
    )
    feet = scene.position[:, :2] + np.outer(np.nan_to_num(scene.numbers.get("height", np.zeros(1))), (0, 0.5))
    floor = project(matrix, feet)
    for part in body_parts([scene]):
        pixels = np.column_stack([numbers[f"{part}_x"], numbers[f"{part}_y"]])
        numbers[f"{part}_x"], numbers[f"{part}_y"] = project(matrix, pixels).T
    if "heading" in numbers:
        ahead = (
            project(matrix, feet + np.column_stack([np.cos(numbers["heading"]), np.sin(numbers["heading"])])) - floor
        )
        numbers["heading"] = np.arctan2(ahead[:, 1], ahead[:, 0])
    landmarks = {name: tuple(project(matrix, np.array(place[:2])).tolist()) for name, place in scene.landmarks.items()}
    return replace(scene, position=floor, numbers=numbers, landmarks=landmarks, space="3d", unit=None)


def with_landmark_distances(scene: Scene) -> Scene:
    """To rules, a landmark is a region of no size."""
    distances = {
        REGION + name: np.linalg.norm(scene.position[:, : len(place)] - place[: scene.position.shape[1]], axis=1)
        for name, place in scene.landmarks.items()
    }
    return replace(scene, numbers={**scene.numbers, **distances})


def with_regions(scene: Scene, regions: Mapping[str, Sequence[float]], homography: Sequence[float] = ()) -> Scene:
    """With a number for each region: how far outside it the centre is. A homography takes it to the floor too."""
    import shapely

    numbers, (x, y) = dict(scene.numbers), scene.position[:, :2].T
    points = shapely.points(x, y)
    for name, outline in regions.items():
        corners = _corners_in_metres(outline, scene.origin) if scene.origin else corners_of(outline)
        polygon = shapely.Polygon(project(np.reshape(homography, (3, 3)), corners) if homography else corners)
        with np.errstate(invalid="ignore"):
            distance = shapely.distance(points, polygon.boundary)
        numbers[REGION + name] = np.where(shapely.contains_xy(polygon, x, y), -distance, distance)
    return replace(scene, numbers=numbers)


def _corners_in_metres(outline: Sequence[float], origin: tuple[float, float]) -> Floats:
    """Corners and centres are in degrees, as the tracks were, but a circle's radius is in metres."""
    if len(outline) == 3:
        return corners_of([*to_metres(np.array([outline[:2]]), origin)[0], outline[2]])
    return to_metres(corners_of(outline), origin)


def corners_of(outline: Sequence[float]) -> Floats:
    """Three numbers are a circle's centre and radius, four are opposite corners of a box, and more are a polygon."""
    if len(outline) == 3:
        angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
        return np.asarray(outline[:2] + outline[2] * np.column_stack([np.cos(angles), np.sin(angles)]))
    corners = np.reshape(outline, (-1, 2)).astype(float)
    return corners if len(outline) > 4 else np.column_stack([corners[[0, 1, 1, 0], 0], corners[[0, 0, 1, 1], 1]])


def region_problem(outline: Sequence[float]) -> str:
    import shapely

    if len(outline) < 3 or (len(outline) > 3 and len(outline) % 2) or not np.isfinite(outline).all():
        return "write it as [x,y,radius], as [x1,y1,x2,y2], or as a polygon's corners"
    is_sound = shapely.Polygon(corners_of(outline)).is_valid and (len(outline) > 3 or outline[2] > 0)
    return "" if is_sound else "it has no area, or its outline crosses itself"


def homography_problem(numbers: Sequence[float]) -> str:
    is_sound = (
        len(numbers) == 9 and np.isfinite(numbers).all() and np.linalg.matrix_rank(np.reshape(numbers, (3, 3))) == 3
    )
    return "" if is_sound else "it must be an invertible matrix of 3 by 3 numbers"


def project(matrix: Floats, points: Floats) -> Floats:
    """Points through a homography."""
    projected = points @ matrix[:, :2].T + matrix[:, 2]
    return projected[..., :2] / projected[..., 2:]
