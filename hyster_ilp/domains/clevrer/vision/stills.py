"""Single frames with every object marked: what the networks learn from, and are scored on."""

from dataclasses import dataclass
from functools import partial
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.base.executor import run_all
from hyster_ilp.domains.clevrer.camera import CAMERA, HEIGHT, WIDTH
from hyster_ilp.domains.clevrer.vision.rendering import Studio
from hyster_ilp.domains.clevrer.vision.solids import apparent_radius
from hyster_ilp.domains.clevrer.vocabulary import LOOKS
from hyster_ilp.perception.detections import Picture

_LEAST_PIXELS = 12  # an object that shows less is not marked
_APART = {"sphere": 0.2, "cylinder": 0.2, "cube": 0.25}


@dataclass(frozen=True)
class Still:
    """The images stay compressed, so that thousands fit in memory."""

    jpeg: bytes
    png: bytes  # for each pixel, the number of the object that it shows, from 1
    looks: Ints
    floor: Floats

    @property
    def picture(self) -> Picture:
        return np.array(Image.open(BytesIO(self.jpeg)))

    @property
    def owners(self) -> NDArray[np.uint8]:
        return np.array(Image.open(BytesIO(self.png)))

    @property
    def masks(self) -> Bools:
        return np.asarray(self.owners == np.arange(1, len(self.looks) + 1)[:, None, None])


def marked(picture: Picture, owners: NDArray[np.uint8], looks: Ints, floor: Floats, quality: int = 95) -> Still:
    shown = np.bincount(owners.ravel(), minlength=len(looks) + 1)[1:] >= _LEAST_PIXELS
    numbers = np.append(0, np.cumsum(shown) * shown).astype(np.uint8)
    jpeg, png = _compressed(picture, "jpeg", quality=quality), _compressed(numbers[owners], "png", compress_level=1)
    return Still(jpeg, png, looks[shown], floor[shown])


def _compressed(pixels: NDArray[np.uint8], kind: str, **options: int) -> bytes:
    stream = BytesIO()
    Image.fromarray(pixels).save(stream, kind, **options)
    return stream.getvalue()


def rendered_stills(numbers: range, seed: int, objects: int, jobs: int = 1) -> list[Still]:
    """A still depends only on its number, the seed and the most objects that it may hold."""
    return list(run_all(partial(_rendered, seed, objects), numbers, "Rendering", jobs))


def _rendered(seed: int, objects: int, number: int) -> Still:
    random = np.random.default_rng([seed, number])
    looks = random.integers(len(LOOKS), size=random.integers((objects + 1) // 2, objects + 1))
    floor = _arranged(looks, random)
    picture, owners = Studio(random).render(floor, random.uniform(0, np.pi / 2, len(looks)), looks)
    return marked(picture, owners, looks, floor, int(random.integers(70, 99)))


def _arranged(looks: Ints, random: np.random.Generator) -> Floats:
    """Anywhere in view or at its edge. Many are put beside another, since contact is what matters most."""
    radii = np.array([_APART[LOOKS[look][2]] for look in looks])
    floor = np.zeros((0, 2))
    while (placed := len(floor)) < len(looks):
        if placed and random.random() < 0.45:
            other, turn = random.integers(placed), random.uniform(0, 2 * np.pi)
            distance = radii[other] + radii[placed] + random.exponential(0.2)
            point = floor[other] + distance * np.array([np.cos(turn), np.sin(turn)])
        else:
            point = CAMERA.to_floor(
                np.array([random.uniform(-30, WIDTH + 30), random.random() ** 1.4 * (HEIGHT + 55) - 12])
            )
        pixel, margin = CAMERA.to_pixels(point), 1.5 * apparent_radius(point)
        is_near_view = (pixel > -margin).all() and (pixel < np.add(CAMERA.size, margin)).all()
        if is_near_view and (np.linalg.norm(floor - point, axis=1) >= radii[:placed] + radii[placed]).all():
            floor = np.vstack([floor, point])
    return floor
