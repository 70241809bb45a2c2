"""Plots."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hyster_ilp.base.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000")


def plot_lines(
    path: Path, lines: Mapping[str, tuple[Sequence[float], Sequence[float]]], x: str, y: str, log_x: bool = False
) -> None:
    with _plot(path, x, y) as axes:
        for (name, (xs, ys)), color, marker in zip(lines.items(), cycle(_COLORS), cycle("os^Dv"), strict=False):
            axes.plot(xs, ys, color=color, marker=marker, label=name)
        if log_x:
            ticks = sorted({value for xs, _ in lines.values() for value in xs})
            axes.set_xscale("log")
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
            axes.minorticks_off()


def plot_points(path: Path, points: Mapping[str, Floats], radius: float, x: str, y: str) -> None:
    """Points in the first quadrant, around a threshold on their distance from the origin."""
    with _plot(path, x, y, size=(5, 5)) as axes:
        for (name, (xs, ys)), color, marker in zip(points.items(), ("#9CCBEA", _COLORS[1]), ".x", strict=False):
            axes.plot(xs, ys, marker, color=color, markersize=3, label=name)
        angles = np.linspace(0, np.pi / 2)
        axes.plot(radius * np.cos(angles), radius * np.sin(angles), color="black", label="threshold")
        axes.set(xlim=(0, 3 * radius or 1), ylim=(0, 3 * radius or 1), aspect="equal")


def plot_histograms(path: Path, samples: Mapping[str, Floats], cuts: Sequence[float], x: str) -> None:
    """On a logarithmic axis. Its first bin also has all smaller values."""
    values = np.concatenate([*samples.values(), cuts])
    least = min((cut for cut in cuts if cut > 0), default=1) / 30
    edges = np.geomspace(least, max(values.max(), 60 * least), 36)
    with _plot(path, x, "Share of colliding objects") as axes:
        for (name, own), color, style in zip(samples.items(), _COLORS, cycle([":", "--", "-", "-."]), strict=False):
            shares = np.histogram(own.clip(least), edges)[0] / max(len(own), 1)
            axes.stairs(shares, edges, color=color, linestyle=style, linewidth=1.5, label=name)
        axes.vlines(cuts, 0, 1, "black", transform=axes.get_xaxis_transform(), label="threshold")
        axes.set_xscale("log")


@contextmanager
def _plot(path: Path, x: str, y: str, size: tuple[float, float] = (6, 3.8)) -> Iterator["Axes"]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, layout="constrained")
    yield (axes := figure.subplots())
    axes.set(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="best", edgecolor="none", framealpha=1)
    figure.savefig(path, dpi=150)
