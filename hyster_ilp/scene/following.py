"""Which points of a scene that is still arriving are trusted, and where that puts an animal.

As in `pose`, an animal's position is the mean of all its parts, and a lost part is carried along with the others. Here
it keeps the offset that it last had, since the one that it will have next is not known.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats
from hyster_ilp.scene.cleaning import NO_CONFIDENCE
from hyster_ilp.scene.pose import SAME_PLACE, hidden, part_points
from hyster_ilp.scene.scene import Scene, body_parts


class Follower:
    def __init__(self, confidence: float) -> None:
        self._least = confidence
        self._confident_since: dict[str, int] = {}  # by column: when it first had a real confidence
        self._is_posed: dict[str, bool] = {}  # by object: whether its position is the mean of its parts
        self._bodies: dict[str, Floats] = {}  # by object: where each part was last seen or carried to

    def trusted(self, piece: Scene) -> Scene:
        """Without the doubtful points. The piece's rows are in the order of time."""
        if self._least and (doubtful := self._is_doubtful(piece, "confidence")).any():
            piece = piece.rows(~doubtful)
        if not (parts := body_parts([piece])) or not len(piece.time):
            return piece
        given = _bodies(piece)
        piece = replace(
            piece, numbers=hidden(piece, {own: self._is_doubtful(piece, f"{own}_confidence") for own in parts})
        )
        position, axes = piece.position.copy(), given.shape[2]
        for row, (owner, body) in enumerate(zip(piece.owner.tolist(), _bodies(piece), strict=True)):
            name = piece.objects[owner]
            if name not in self._is_posed:
                self._judge(name, given[row], position[row, :axes])
            if self._is_posed.get(name) and not np.isnan(given[row]).all():
                position[row, :axes] = self._centre(name, body)
        piece = replace(piece, position=position)
        return piece.rows(~np.isnan(position[:, 0]))

    def recentred(self, scene: Scene) -> Scene:
        """Where bridging has brought back all of an animal's parts, it is at their mean again."""
        if not scene.filled:
            return scene
        means, position = _bodies(scene).mean(axis=1), scene.position.copy()
        is_posed = np.array([self._is_posed.get(name, False) for name in scene.objects])[scene.owner]
        rows = is_posed & ~np.isnan(means[:, 0])
        position[rows, : means.shape[1]] = means[rows]
        return replace(scene, position=position)

    def keep_only(self, names: Collection[str]) -> None:
        self._is_posed = {name: own for name, own in self._is_posed.items() if name in names}
        self._bodies = {name: own for name, own in self._bodies.items() if name in names}

    def _is_doubtful(self, piece: Scene, column: str) -> Bools:
        if (confidence := piece.numbers.get(column)) is None:
            return np.zeros(len(piece.time), dtype=bool)
        if (
            column not in self._confident_since
            and (real := ~np.isnan(confidence) & (confidence != NO_CONFIDENCE)).any()
        ):
            self._confident_since[column] = int(piece.time[real][0])
        return np.asarray((confidence < self._least) & (piece.time >= self._confident_since.get(column, np.inf)))

    def _judge(self, name: str, body: Floats, position: Floats) -> None:
        """A row with parts missing can show that the position comes from the parts, but not that it does not."""
        if len(seen := body[~np.isnan(body[:, 0])]):
            fits = np.allclose(seen.mean(axis=0), position, rtol=1e-12, atol=SAME_PLACE * np.ptp(seen, axis=0).max())
            if fits or len(seen) == len(body):
                self._is_posed[name] = fits

    def _centre(self, name: str, body: Floats) -> Floats:
        lost = np.isnan(body[:, 0])
        if lost.all():
            return np.asarray(body[0])
        if lost.any() and name in self._bodies:
            moves = body - self._bodies[name]
            if len(moves := moves[~np.isnan(moves[:, 0])]):
                body = np.where(lost[:, None], self._bodies[name] + moves.mean(axis=0), body)
        self._bodies[name] = body
        return np.asarray(body[~np.isnan(body[:, 0])].mean(axis=0))


def _bodies(scene: Scene) -> Floats:
    """Rows by parts by axes."""
    parts = [part_points(scene, part, np.arange(len(scene.time))) for part in sorted(body_parts([scene]))]
    axes = min(points.shape[1] for points in parts)
    return np.stack([points[:, :axes] for points in parts], axis=1)
