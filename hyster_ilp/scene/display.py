"""Objects' paths as a small picture, for notebooks."""

from collections.abc import Mapping
from html import escape

import numpy as np

from hyster_ilp.base.arrays import Floats

MOST_PATHS = 24
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_SIZE = 240  # pixels
_MOST_POINTS = 300  # of one path


def paths_as_svg(paths: Mapping[str, Floats]) -> str:
    """Each object's points in the order of time, with y pointing down."""
    paths = {name: seen for name, path in paths.items() if len(seen := path[~np.isnan(path[:, 0])])}
    if not paths:
        return ""
    points = np.concatenate(list(paths.values()))
    corner, extent = points.min(axis=0), np.ptp(points, axis=0)
    zoom = _SIZE / (extent.max() or 1)
    marks = []
    for index, (name, path) in enumerate(paths.items()):
        drawn = ((path[:: len(path) // _MOST_POINTS + 1] - corner) * zoom).round(1)
        (x, y), color = drawn[-1], _COLORS[index % len(_COLORS)]
        marks.append(
            f'<polyline fill="none" stroke="{color}" points="{" ".join(map(str, drawn.ravel()))}"/>'
            f'<circle cx="{x}" cy="{y}" r="4" fill="{color}"/><text x="{x + 7}" y="{y}">{escape(name)}</text>'
        )
    width, height = (extent * zoom + np.array([100, 30])).round()
    frame = f'viewBox="-10 -15 {width} {height}" width="{width}" font-size="12" fill="currentColor"'
    return f"<svg {frame}>{''.join(marks)}</svg>"
