"""Tables whose frames or times start again, as they do in each half of a match."""

import re
from collections.abc import Iterator

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.tracks.rows import Detections

_PERIOD = re.compile(r"((match_)?period|half|quarter|trial|session)(_?(id|no|number))?")
_LONG_RUN = 10  # samples in order: rows that are shuffled have shorter runs
_ZIGZAG = 3  # times as long as the path in the file's order


def by_period(name: str, rows: Detections, moment: Ints | Floats) -> Iterator[tuple[str, Detections]]:
    """The rows as one scene, or as a scene for each period if the periods' frames or times overlap."""
    for column, (values, codes) in rows.texts.items():
        if _PERIOD.fullmatch(column) and codes.all() and len(values) > 2:
            periods = [np.flatnonzero(codes == code) for code in range(1, len(values))]
            spans = np.array(sorted((moment[own].min(), moment[own].max()) for own in periods))
            if (spans[1:, 0] <= spans[:-1, 1]).any() and _share_an_object(rows, periods):
                for value, own in zip(values[1:], periods, strict=True):
                    yield f"{name}_{column}_{value}", rows.take(own)
                return
    yield name, rows


def _share_an_object(rows: Detections, periods: list[Ints]) -> bool:
    """If not, the column may only say which half of the pitch a player belongs to."""
    objects = np.concatenate([np.unique(rows.objects.codes[own]) for own in periods])
    return len(np.unique(objects)) < len(objects)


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
        np.linalg.norm(np.diff(rows.position[own], axis=0), axis=1)[follows].sum() for own in (order, by_time)
    )
    if as_timed > _ZIGZAG * as_filed:
        raise HysterError(
            f"{rows.place(int(order[back[0] + 1]))}: the clock starts again here. If this is another period or "
            "recording, name the column that says which with read.columns.scene=NAME."
        )
