"""How well objects were found: by their look and their place."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.vision.solids import apparent_radius
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTES, LOOKS
from hyster_ilp.perception.detections import Detections
from hyster_ilp.scene.scene import Scene


@dataclass
class Tally:
    """An object is found when all three attributes are right, and the centre is on the object in the picture."""

    missed: int = 0
    false: int = 0
    errors: list[float] = field(default_factory=list)  # on the floor, of each object that was found

    @property
    def f1(self) -> float:
        return 2 * len(self.errors) / max(2 * len(self.errors) + self.missed + self.false, 1)

    @property
    def median_error(self) -> float | None:
        return float(np.median(self.errors)) if self.errors else None

    def add(
        self, floor: Floats, looks: Ints, true_floor: Floats, true_looks: Ints, counts: Bools | None = None
    ) -> None:
        """One frame. An object that does not count is not missed, and what is detected near it is not false."""
        from scipy.optimize import linear_sum_assignment

        counts = np.ones(len(true_looks), dtype=bool) if counts is None else counts
        apart = np.linalg.norm(CAMERA.to_pixels(floor)[:, None] - CAMERA.to_pixels(true_floor), axis=-1)
        radii = apart / apparent_radius(true_floor)
        fits = (radii <= 1) & (looks[:, None] == true_looks) & counts
        found, true = linear_sum_assignment(np.where(fits, radii, 100))
        found, true = found[fits[found, true]], true[fits[found, true]]
        self.errors += np.linalg.norm(floor[found] - true_floor[true], axis=1).tolist()
        self.missed += int(counts.sum()) - len(true)
        self.false += int(np.delete(~((radii <= 2) & ~counts).any(axis=1), found).sum())

    def add_detections(self, found: Detections, true_floor: Floats, true_looks: Ints) -> None:
        """One frame alone. A sliver does not show its look, so only objects with their centre in view count."""
        sure = found.confidence >= 0.5
        floor, looks = CAMERA.to_floor(found.centre[sure]), found.belief[sure].argmax(axis=1)
        self.add(floor, looks, true_floor, true_looks, CAMERA.sees(true_floor))


def score_tracks(pairs: Iterable[tuple[Scene, Scene]]) -> Tally:
    """Perceived scenes against true ones, on the floor, in every frame that both have."""
    tally = Tally()
    for scenes in pairs:
        columns = [(scene.clock.frames(scene.time), scene.position, looks_of(scene)[scene.owner]) for scene in scenes]
        (frames, floor, looks), (true_frames, true_floor, true_looks) = columns
        sampled, true_sampled = (scene.clock.frames(np.arange(scene.clock.count)) for scene in scenes)
        for frame in np.intersect1d(sampled, true_sampled):
            now, true_now = frames == frame, true_frames == frame
            tally.add(floor[now], looks[now], true_floor[true_now], true_looks[true_now])
    return tally


def looks_of(scene: Scene) -> Ints:
    return np.array([LOOKS.index(look) for look in zip(*(scene.attributes[key] for key in ATTRIBUTES), strict=True)])
