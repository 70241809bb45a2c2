"""A scene in a notebook."""

from html import escape

import numpy as np

from hyster_ilp.base.errors import counted, some
from hyster_ilp.scene.scene import Scene

_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_SIZE, _MOST_OBJECTS, _MOST_POINTS = 240, 24, 300


def scene_as_html(scene: Scene) -> str:
    """A line about it, and its objects' paths."""
    clock, rate = scene.clock, f" at {scene.clock.fps:g} a second" if scene.clock.fps else ""
    columns = some([*scene.attributes, *scene.states, *scene.numbers], 8)
    summary = f"{counted(len(scene.objects), 'object')}, frames {clock.first} to {clock.last}{rate}"
    return f"<p><b>{escape(scene.name)}</b>: {summary}{escape(f'; with {columns}') * bool(columns)}</p>{_paths(scene)}"


def _paths(scene: Scene) -> str:
    points = scene.position[:, :2] * [1, -1 if scene.space == "3d" else 1]
    if not (seen := ~np.isnan(points[:, 0])).any():
        return ""
    points = points - points[seen].min(axis=0)
    points *= _SIZE / (points[seen].max() or 1)
    marks = []
    for place, name in enumerate(scene.objects[:_MOST_OBJECTS]):
        if len(rows := np.flatnonzero(seen & (scene.owner == place))):
            path = points[rows[np.argsort(scene.time[rows])]][:: len(rows) // _MOST_POINTS + 1].round(1)
            (x, y), color = path[-1], _COLORS[place % len(_COLORS)]
            marks.append(
                f'<polyline fill="none" stroke="{color}" points="{" ".join(map(str, path.ravel()))}"/>'
                f'<circle cx="{x}" cy="{y}" r="4" fill="{color}"/><text x="{x + 7}" y="{y}">{escape(name)}</text>'
            )
    width, height = (points[seen].max(axis=0) + np.array([100, 30])).round()
    frame = f'viewBox="-10 -15 {width} {height}" width="{width}" font-size="12" fill="currentColor"'
    return f"<svg {frame}>{''.join(marks)}</svg>"
