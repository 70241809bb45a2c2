"""A quick ray caster with CLEVRER's look: matte and mirroring solids on a gray floor, under three lamps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.domains.clevrer.camera import HEIGHT, RADIUS, WIDTH
from hyster_ilp.domains.clevrer.vision.solids import EYE, Vectors, dot, meet, outline, rays, unit
from hyster_ilp.domains.clevrer.vocabulary import LOOKS
from hyster_ilp.perception.detections import Picture

PAINTS = {  # linear, out of 255
    "gray": (87, 87, 87),
    "red": (173, 35, 35),
    "blue": (42, 75, 215),
    "green": (29, 105, 20),
    "brown": (129, 74, 25),
    "purple": (129, 38, 192),
    "cyan": (41, 208, 208),
    "yellow": (255, 238, 51),
}
_LAMPS = np.array([[0.6, 0.15, 0.8], [0.6, -0.6, 0.5], [-0.45, -0.25, 0.85]])  # key, fill and back
_BULK = {"sphere": 0.2, "cylinder": 0.24, "cube": 0.26}  # shadows and reflections are those of balls
_FLOOR_PIXEL = 2  # the floor is smooth, so one ray serves a square of this side
_FLOOR_RAYS = rays(*(np.arange(_FLOOR_PIXEL / 2, side, _FLOOR_PIXEL, dtype=float) for side in (WIDTH, HEIGHT)))


@dataclass(frozen=True)
class _Solid:
    centre: Vectors
    angle: float
    paint: Vectors
    material: str
    shape: str


class Studio:
    """Lights and finishes. Each is drawn at random, and widely, so that a detector relies on none of them."""

    def __init__(self, random: np.random.Generator) -> None:
        between = random.uniform
        self._random = random
        self._lamps = unit(_single(_LAMPS + between(0.3, 1) * between(-0.4, 0.4, (3, 3))).T).T
        self._power = _single(between([0.2, 0.05, 0.05], [0.5, 0.25, 0.3]))
        self._glint = _single(np.exp(between(1, 4, 3)))
        self._softness = _single(between(0.02, [0.15, 0.2, 0.12]))
        self._light = _single(between(0.2, 0.29) * np.exp(random.normal(0, 0.012, (3, 1))))
        self._waves = _single(random.normal(0, 0.45, (3, 3))), _single(between(0, 7, (3, 1)))
        self._patches = _single(random.normal(0, 0.04, (1, 3)) + random.normal(0, 0.012, (3, 3)))
        self._dusk = between(0, 0.09)
        self._sky, self._wall, self._blur = between(0.01, 0.14), between(0.25, 0.95), between(0.05, 0.3)
        self._sharpness, self._sheen = np.exp(between(4.3, 6.5)).item(), between(0, 0.5) ** 2
        self._bevel, self._dome, self._grain = between(0.018, 0.048), between(0, 0.5) ** 2, between(0, 0.05)
        self._matte, self._velvet, self._wrap = between(0.9, 1.25), between(0, 0.3), between(0, 0.6)
        self._mirror, self._contact, self._overhead = between(0.75, 1.15), between(0.45, 0.9), between(-0.15, 0.12)
        self._paints: dict[str, Vectors] = {
            name: _single(_single(paint)[:, None] / 255 * _single(np.exp(random.normal(0, 0.05, (3, 1)))))
            for name, paint in PAINTS.items()
        }

    def render(self, floor: Floats, angles: Floats, looks: Ints) -> tuple[Picture, NDArray[np.uint8]]:
        """The picture, and for each pixel the number of the object that it shows, from 1."""
        solids = [
            _Solid(_single([*point, RADIUS])[:, None], angle, self._paints[LOOKS[look][0]], *LOOKS[look][1:])
            for point, angle, look in zip(floor.tolist(), angles.tolist(), looks.tolist(), strict=True)
        ]
        coarse = self._floor(EYE - _FLOOR_RAYS * (EYE[2] / _FLOOR_RAYS[2]), solids)
        planes = (Image.fromarray(plane.reshape(HEIGHT // _FLOOR_PIXEL, -1)) for plane in coarse)
        light = np.stack([np.asarray(plane.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR)) for plane in planes])
        owners = np.zeros((HEIGHT, WIDTH), dtype=np.uint8)
        for index in np.argsort(-np.linalg.norm(floor - EYE[:2].T, axis=1)).tolist():
            solid = solids[index]
            least, greatest = (corner[0] for corner in outline(floor[[index]], solid.shape))
            margin = 0.06 * (greatest - least) + 1
            (left, top), (right, bottom) = np.clip([least - margin, greatest + margin], 0, (WIDTH, HEIGHT)).astype(int)
            if left < right and top < bottom:
                near = [other for other in solids if np.linalg.norm(other.centre - solid.centre) < 1.1]
                colour, cover = self._draw(solid, near, left, top, right, bottom)
                light[:, top:bottom, left:right] *= 1 - cover
                light[:, top:bottom, left:right] += colour
                owners[top:bottom, left:right][cover >= 0.5] = index + 1
        shown = np.clip(1.055 * light ** (1 / 2.4) - 0.055, 0, 1) * 255 + 0.5  # sRGB
        return np.ascontiguousarray(shown.astype(np.uint8).transpose(1, 2, 0)), owners

    def _draw(
        self, solid: _Solid, near: list[_Solid], left: int, top: int, right: int, bottom: int
    ) -> tuple[Vectors, Vectors]:
        """The light from a solid, and the share of each pixel that it covers."""
        fine = 2 if max(right - left, bottom - top) < 90 else 1
        direction = rays(*(np.arange(a + 0.5 / fine, b, 1 / fine) for a, b in ((left, right), (top, bottom))))
        met, point, normal = meet(direction, solid.centre, solid.shape, solid.angle, self._bevel)
        shade = self._metal if solid.material == "metal" else self._rubber
        samples = np.zeros((4, len(met)), dtype=np.float32)
        colour = solid.paint * shade(solid, near, point, normal, direction.compress(met, axis=1))
        colour *= 1 + self._grain * self._random.standard_normal(colour.shape[1], dtype=np.float32)
        for plane, values in zip(samples, [*np.clip(colour, 0, 3), 1], strict=True):
            plane[met] = values
        grid = samples.reshape(4, (bottom - top) * fine, -1)
        pixels = np.mean([grid[:, row::fine, column::fine] for row, column in np.ndindex(fine, fine)], axis=0)
        return pixels[:3], pixels[3]

    def _floor(self, point: Vectors, solids: list[_Solid]) -> Vectors:
        point = np.clip(point, -9, 9)
        lit = self._light * np.exp(
            self._patches @ np.sin(self._waves[0] @ point + self._waves[1]) + self._dusk * np.minimum(point[0] + 3, 0)
        )
        for solid in solids:
            away = solid.centre - point
            hidden = np.minimum(RADIUS * _BULK[solid.shape] ** 2 / dot(away, away) ** 1.5, 1)
            lit *= 1 - hidden * (self._contact - 0.4 * solid.paint)
        return np.asarray(lit * (1 - 0.9 * self._power @ (1 - self._unshadowed(point, solids))))

    def _unshadowed(self, point: Vectors, solids: list[_Solid]) -> Vectors:
        """How much of each lamp reaches each point."""
        reaching = np.ones((len(self._lamps), point.shape[1]), dtype=np.float32)
        for solid in solids:
            away = solid.centre - point
            along = np.maximum(self._lamps @ away, 0)
            clearance = np.sqrt(np.abs(dot(away, away) - along**2)) - _BULK[solid.shape]
            reaching *= np.clip(0.5 + clearance / (0.01 + 2 * self._softness[:, None] * along), 0, 1)
        return reaching

    def _rubber(self, solid: _Solid, near: list[_Solid], point: Vectors, normal: Vectors, view: Vectors) -> Vectors:
        facing = np.maximum(self._lamps @ normal + self._wrap, 0) / (1 + self._wrap)
        facing *= self._unshadowed(point, [other for other in near if other is not solid])
        direct = self._power @ facing / float(self._power.sum())
        ambient = (
            0.5 + self._overhead * np.abs(normal[2]) - 0.25 * np.maximum(-normal[2], 0) - 0.1 * np.exp(-12 * point[2])
        )
        return np.asarray(
            self._light * self._matte * (ambient + 0.7 * direct + self._velvet * (1 + dot(normal, view)) ** 2)
        )

    def _metal(self, solid: _Solid, near: list[_Solid], point: Vectors, normal: Vectors, view: Vectors) -> Vectors:
        ripple = np.sin(_single(self._random.normal(0, 25, (3, 3))) @ point)
        normal = unit(normal + self._dome * (point - solid.centre) + 0.3 * self._grain * ripple)
        bounce = view - 2 * dot(view, normal) * normal
        ground = self._floor(point - bounce * (point[2] / np.minimum(bounce[2], -0.02)), near)
        # The floor curves up into a wall behind the scene, and all else above the horizon is dark.
        horizon = self._wall * np.clip(0.15 - bounce[0], 0, 1)
        below = 0.5 + 0.5 * np.tanh((horizon - bounce[2]) / self._blur)
        wall = 1 - 0.5 * np.clip(4 * bounce[2], 0, 1)
        seen = ground * (below * wall) + self._light * self._sky * (1 - below)
        toward = self._lamps @ bounce - 1
        seen += self._glint @ np.exp(np.maximum(self._sharpness * toward, -30)) / 4
        seen += self._sheen * self._power @ np.exp(6 * toward)
        for other in near:
            if other is not solid:
                away = other.centre - point
                clearance = np.sqrt(np.abs(dot(away, away) - np.maximum(dot(away, bounce), 0) ** 2))
                share = np.clip(0.5 + (_BULK[other.shape] - clearance) * 25, 0, 1)
                seen += share * (other.paint * self._light * (0.6 if other.material == "metal" else 0.9) - seen)
        return np.asarray(seen * self._mirror)


def _single(values: ArrayLike) -> Vectors:
    return np.asarray(values, dtype=np.float32)
