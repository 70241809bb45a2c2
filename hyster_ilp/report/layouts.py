"""Drawing entities."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import writing
from hyster_ilp.space.entities import Entity
from hyster_ilp.space.shapes import TIMES, Kind

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]  # Okabe and Ito's
_PICTURES = (".png", ".svg", ".pdf")
_MOST_FRAMES = 6


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in _PICTURES:
        raise HysterError(f"{path}: a picture's name must end in {', '.join(_PICTURES)}.")


def plot_layout(path: Path, layout: Mapping[tuple[str, int | None], Entity], frame: int | None = None) -> None:
    """A panel for the frame, or for each of the first few; and one for times. Solids are seen from above."""
    from matplotlib.figure import Figure

    frames: list[int | None] = [*sorted({own for _, own in layout if own is not None})[:_MOST_FRAMES]] or [None]
    panels = [
        (
            "" if shown is None else f"Frame {shown}",
            {name: own for (name, at), own in layout.items() if at in (None, shown) and own.kind not in TIMES},
        )
        for shown in (frames if frame is None else [frame])
    ]
    panels.append(("Time", {name: own for (name, _), own in layout.items() if own.kind in TIMES}))
    panels = [panel for panel in panels if panel[1]] or panels[:1]
    figure = Figure(figsize=(4.5 * len(panels), 4.5), layout="constrained")
    for axes, (title, entities) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        draw(axes, entities)
        axes.set_title(title)
    figure.savefig(picture := BytesIO(), format=path.suffix[1:].lower(), dpi=120)
    with writing(path) as file:
        file.buffer.write(picture.getvalue())


def draw(axes: "Axes", entities: Mapping[str, Entity]) -> None:
    """A name that ends in ' is the same entity a step before."""
    import numpy as np
    from matplotlib.patches import Circle, Polygon

    order = list(dict.fromkeys(name.rstrip("'") for name in entities))
    shapes = {name: entity.shape for name, entity in entities.items()}
    placed = np.array(
        [shape.centre[:2] for shape in shapes.values() if shape.kind not in TIMES | {Kind.VECTOR}] or [(0, 0)]
    )
    arrow = max(np.ptp(placed, axis=0).max(), *(2 * shape.reach for shape in shapes.values()), 1e-9) / 4
    for name, shape in shapes.items():
        number, faint = order.index(name.rstrip("'")), name.endswith("'")
        colour, strength = COLOURS[number % len(COLOURS)], 0.35 if faint else 1.0
        x, y = (shape.centre[0], -number) if shape.kind in TIMES else np.nan_to_num(shape.centre[:2])
        style: dict[str, Any] = {
            "facecolor": (colour, 0.12 * strength),
            "edgecolor": (colour, strength),
            "linestyle": ":" if faint else "-",
        }
        if shape.kind in (Kind.CIRCLE, Kind.SPHERE):
            axes.add_patch(Circle((x, y), shape.radius, **style))
        elif shape.kind in TIMES:
            axes.plot([x - shape.half[0], x + shape.half[0]], [y, y], "|-", color=colour, linewidth=3)
            axes.set_yticks([])
        elif shape.kind in (Kind.POINT, Kind.VECTOR):
            axes.plot(x, y, "o", color=colour, alpha=strength, markersize=4)
        else:
            axes.add_patch(Polygon(shape.outline.exterior.coords if shape.outline else shape.corners, **style))
        if not np.isnan(shape.heading[0]):
            tip = x + arrow * shape.heading[0], y + arrow * shape.heading[1]
            axes.annotate(
                "", tip, (x, y), arrowprops={"arrowstyle": "->", "color": colour, "alpha": strength, "shrinkA": 0}
            )
            axes.update_datalim([tip])
        if not faint:
            top = y + (
                shape.radius
                if shape.kind in (Kind.CIRCLE, Kind.SPHERE)
                else 0
                if shape.kind in TIMES
                else shape.half[1]
            )
            axes.annotate(
                name, (x, top), (0, 3), textcoords="offset points", ha="center", color=colour, parse_math=False
            )
    if not any(shape.kind in TIMES for shape in shapes.values()):
        axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.18)
    axes.autoscale_view()
