"""Tables whose frames or times start again, as they do in each half of a match."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.tracks.keypoints import KEYPOINT
from hyster_ilp.io.tracks.rows import Detections

_PERIOD = re.compile(r"((match_)?period|half|quarter|trial|session)(_?(id|no|number))?")
_LONG_RUN = 10  # samples: so many in a row are no chance
_ZIGZAG = 3  # times as long as the path in the file's order


def by_period(name: str, rows: Detections, moment: Ints | Floats) -> Iterator[tuple[str, Detections]]:
    """The rows as one scene, or as a scene for each period if the periods share frames or times."""
    for column, (values, codes) in rows.texts.items():
        if _PERIOD.fullmatch(column) and codes.all() and _run_together(rows, moment, codes):
            for code, value in enumerate(values[1:], start=1):
                yield f"{name}_{column}_{value}", rows.take(np.flatnonzero(codes == code))
            return
    yield name, rows


def _run_together(rows: Detections, moment: Ints | Floats, period: NDArray[np.int32]) -> bool:
    """Whether some object is in two periods at once. If none is, `half` may only say which half of the pitch."""
    owner = rows.objects.codes.astype(np.int64)
    if parts := rows.texts.get(KEYPOINT):  # each has a row of its own
        owner = owner * len(parts.values) + parts.codes
    order = np.lexsort([period, moment, owner])[np.count_nonzero(owner == 0) if owner.any() else 0 :]
    follows = np.diff(owner[order]) == 0
    switches, at_once = follows & (np.diff(period[order]) != 0), follows & (np.diff(moment[order]) == 0)
    if at_once.any():
        return bool(switches[at_once].all())
    # Times that are measured never quite agree, but the periods' samples then take turns.
    so_far = np.cumsum(switches)
    return bool((so_far[_LONG_RUN:] - so_far[:-_LONG_RUN] == _LONG_RUN).any())


def refuse_restarts(rows: Detections, moment: Ints | Floats) -> None:
    """Where no column says so, sorting by time would shuffle the periods into one track that zigzags between them."""
    named = np.flatnonzero(rows.seen & (rows.objects.codes > 0))
    order = named[np.argsort(rows.objects.codes[named], kind="stable")]
    follows = np.diff(rows.objects.codes[order]) == 0
    back = np.flatnonzero(follows & (np.diff(moment[order]) < 0))
    if not len(back) or len(back) * _LONG_RUN > follows.sum():
        return
    by_time = named[np.lexsort([moment[named], rows.objects.codes[named]])]
    as_filed, as_timed = (
        np.linalg.norm(np.diff(rows.position[path], axis=0), axis=1)[follows].sum() for path in (order, by_time)
    )
    if as_timed > _ZIGZAG * as_filed:
        raise HysterError(
            f"{rows.place(int(order[back[0] + 1]))}: the clock starts again here. If this is another period or "
            "recording, name the column that says which with read.columns.scene=NAME."
        )
