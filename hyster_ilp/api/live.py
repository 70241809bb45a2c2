"""Detecting events as the tracks arrive."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from hyster_ilp.api.inputs import Options, WrongArgument, as_settings, checked
from hyster_ilp.api.library import Rules, as_rules
from hyster_ilp.api.streaming import stream_for
from hyster_ilp.base.errors import HysterError, warn
from hyster_ilp.engine.live.announcer import News
from hyster_ilp.io.stream.rows import RowReader
from hyster_ilp.io.table import heading
from hyster_ilp.pipeline.live import Delays


class LiveDetector:
    """Detect events in one scene, a frame at a time.

    Parameters
    ----------
    rules : RuleSet, path, str or list
        A rule set, a rule file, a shipped name, or a list of layers. Rules that need the whole recording are refused.
    name : str
        The scene's name.
    fps : float, optional
        Frames a second.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["space=2d"]``.
    """

    def __init__(
        self, rules: Rules, *, name: str = "scene", fps: float | None = None, settings: Options = None
    ) -> None:
        options = as_settings(settings)
        if fps is not None:
            options = replace(options, read=replace(options.read, fps=float(checked("fps", fps, Real, "a number"))))
        self._settings = options
        self._stream = stream_for(as_rules(rules, options), options, checked("name", name, str, "text"), _warn_of)
        self._columns: list[str] = []
        self._rows: RowReader | None = None
        self._before_anyone: list[int] = []  # frames that came before any object said what the columns are
        self._is_closed = False

    @property
    def delays(self) -> Delays | None:
        """How long each event takes to be settled. It is None until the first frames have shown their step."""
        return self._stream.delays

    def add(self, frame: int, objects: Any) -> News:
        """Take the next frame.

        Parameters
        ----------
        frame : int
            Its number. Numbers that are passed over are a gap, in which nothing is seen.
        objects : dict or array
            For each object in view, by name: its ``(x, y)`` or ``(x, y, z)``, or a dictionary with the columns of a
            tracks CSV, such as ``{"x": 3.1, "y": 7.0, "team": "home"}``. The first frame says which columns there
            are. An array has a row for each object, and those are numbered from 0. NaN stands for "not seen".

        Returns
        -------
        News
            ``events`` are those that are now settled, and ``started`` the starts of events that last.
        """
        if self._is_closed:
            raise HysterError("This detector has been closed. Make a new one for the next scene.")
        frame = int(checked("frame", frame, Integral, "a whole number"))
        rows = {str(name): _as_columns(value) for name, value in _by_name(objects).items()}
        if not self._rows:
            if not rows:
                self._before_anyone.append(frame)
                return News()
            self._columns = list(dict.fromkeys(column for row in rows.values() for column in row))
            self._rows = RowReader("objects", ["frame", "object", *self._columns], self._settings.read)
        if unknown := {column for row in rows.values() for column in row}.difference(self._columns):
            raise WrongArgument(f"objects has {min(unknown)}, which the first frame lacked. Give it there as None.")
        empty, self._before_anyone = [*self._before_anyone, *[frame] * (not rows)], []
        lines = [(own, [str(own), "", *[""] * len(self._columns)]) for own in empty]
        lines += [
            (frame, [str(frame), name, *(row.get(own, "") for own in self._columns)]) for name, row in rows.items()
        ]
        with self._settings.limits.applied():
            return self._stream.add(self._rows, lines, ends_frame=True)

    def close(self) -> News:
        """End the scene.

        Returns
        -------
        News
            All that was still unsettled. An event that is under way ends at the last frame.
        """
        self._is_closed = True
        with self._settings.limits.applied():
            return self._stream.close()


def _warn_of(frame: int, reason: str) -> None:
    warn(f"Skipped a row of frame {frame}: {reason}.")


def _by_name(objects: Any) -> Mapping[object, object]:
    if isinstance(objects, Mapping):
        return objects
    return dict(enumerate(checked("objects", objects, np.ndarray | list | tuple, "a dictionary or an array")))


def _as_columns(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        if not isinstance(value, np.ndarray | list | tuple) or np.ndim(value) != 1 or len(value) not in (2, 3):
            raise WrongArgument("each of objects must be (x, y), (x, y, z) or a dictionary of columns", value)
        value = dict(zip("xyz", value, strict=False))
    return {_heading(name): "" if own is None or own != own else str(own) for name, own in value.items()}


_heading = lru_cache(maxsize=1024)(lambda name: heading(str(name)))
