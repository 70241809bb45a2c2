"""How large a scene is in its own coordinates, and putting it in another unit.

Another unit multiplies every size by one factor. Ordinary variation does not: a larger arena leaves speeds as they
were, a short clip leaves speeds and bodies, and a still animal leaves its body and its place. So scenes count as unlike
only if all their sizes say so.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Floats, changes
from hyster_ilp.scene.scene import REGION, Scene, body_parts

METRES = {"km": 1000, "m": 1, "cm": 0.01, "mm": 0.001, "um": 1e-6, "yd": 0.9144, "ft": 0.3048, "in": 0.0254}
SIZES = ("width", "speed", "body", "coordinate")
# Scenes may differ by up to this factor in all their sizes. It is below 10, to tell millimetres from centimetres.
LEEWAY = 7
_BRISK = 0.9  # the quantile of the steps that stands for a scene's speed, since objects often rest
_TRAVEL = 5  # brisk steps that an object must range over to be travelling; jitter alone ranges over about 3
_ENOUGH_SCENES, _ENOUGH_BODIES = 100, 1000  # to take a median from
_LENGTHS = ("width", "height", "depth", "radius")


class Sizes:
    """Each is 0 where the scene has none. They are computed on demand, as the width alone settles most questions."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    @cached_property
    def _corners(self) -> Floats:
        axes = self._scene.position.T
        return np.array([[own.reduce(axis, initial=np.nan) for axis in axes] for own in (np.fmin, np.fmax)])

    @cached_property
    def width(self) -> float:
        """The diagonal of the box around all the tracks."""
        return float(np.fmax(np.linalg.norm(self._corners[1] - self._corners[0]), 0))

    @property
    def coordinate(self) -> float:
        """The coordinate that is furthest from 0."""
        return float(np.fmax(np.abs(self._corners).max(), 0))

    @cached_property
    def speed(self) -> float:
        """The length of a brisk step."""
        scene, order = self._scene, self._scene.track_order()
        follows = ~changes(scene.owner[order])[1:]
        lengths = np.sqrt(sum(np.diff(axis[order]) ** 2 for axis in scene.position.T))[follows]
        steps = lengths / np.maximum(np.diff(scene.time[order])[follows], 1)
        return float(np.quantile(steps[steps > 0], _BRISK)) if (steps > 0).any() else 0

    @cached_property
    def body(self) -> float:
        """The usual diagonal of the box around an object's keypoints, or of the object's own box."""
        numbers, parts = self._scene.numbers, body_parts([self._scene])
        if len(parts) < 2 and not {"width", "height"} <= numbers.keys():
            return 0
        rows = self._scene.track_order()[:: len(self._scene.time) // _ENOUGH_BODIES + 1]
        if len(parts) < 2:
            diagonals = np.hypot(numbers["width"][rows], numbers["height"][rows])
        else:
            points = np.array([[numbers[f"{part}_{axis}"][rows] for axis in "xy"] for part in parts])
            diagonals = np.hypot(*(np.fmax.reduce(points) - np.fmin.reduce(points)))
        return float(np.median(diagonals[diagonals > 0])) if (diagonals > 0).any() else 0

    @cached_property
    def travels(self) -> bool:
        """Whether some object goes anywhere. If none does, the width and the speed are only those of the jitter."""
        if not self.speed:
            return False
        least, greatest = np.full((2, self._scene.position.shape[1], len(self._scene.objects)), np.nan)
        for axis, low, high in zip(self._scene.position.T, least, greatest, strict=True):
            np.fmin.at(low, self._scene.owner, axis)
            np.fmax.at(high, self._scene.owner, axis)
        return bool((np.linalg.norm(greatest - least, axis=0) >= _TRAVEL * self.speed).any())

    def factor(self, typical: Mapping[str, float], leeway: float = 1) -> float:
        """The factor nearest to 1 by which all sizes differ from the typical ones, or 1 if it is within the leeway."""
        if not typical.get("width") or 1 / leeway <= self.width / typical["width"] <= leeway:
            return 1
        ratios = {name: getattr(self, name) / size for name, size in typical.items() if size and getattr(self, name)}
        if self.width > typical["width"]:
            ratios.pop("coordinate", None)  # a far origin says nothing of the unit
            # Still objects that are far apart may be in a larger arena.
            factor = min(ratios.values()) if len(ratios) > 1 else 1
            return factor if factor > leeway else 1
        if "body" in ratios:
            ratios.pop("coordinate", None)
        elif not self.travels:
            return 1
        return factor if (factor := max(ratios.values())) < 1 / leeway else 1


def typical_sizes(scenes: Sequence[Scene]) -> dict[str, float]:
    """The median of each size. `leeway` is there too if these scenes differ among themselves by nearly `LEEWAY`."""
    every = list(map(Sizes, sorted(scenes, key=lambda scene: scene.name)))
    some = every[:: len(every) // _ENOUGH_SCENES + 1]
    telling = [own for own in some if own.travels] or some
    known = {name: [size for own in telling if (size := getattr(own, name))] for name in SIZES}
    typical = {name: float(f"{np.median(sizes):.2g}") for name, sizes in known.items() if sizes}
    factors = [own.factor(typical, LEEWAY / 2) for own in every]
    leeway = float(np.ceil(2 * max((max(factor, 1 / factor) for factor in factors), default=1)))
    return typical | ({"leeway": leeway} if leeway > LEEWAY else {})


def magnified(scene: Scene, factor: float, unit: str) -> Scene:
    """With every length multiplied by the factor, which puts it in this unit."""
    if factor == 1:
        return replace(scene, unit=unit)
    lengths = {*_LENGTHS, *(f"{part}_{axis}" for part in body_parts([scene]) for axis in "xyz")}
    return replace(
        scene,
        unit=unit,
        position=scene.position * factor,
        numbers={
            name: values * factor if name in lengths or name.startswith(REGION) else values
            for name, values in scene.numbers.items()
        },
        outlines=[outline * factor for outline in scene.outlines],
        landmarks={name: tuple(factor * own for own in place) for name, place in scene.landmarks.items()},
    )
