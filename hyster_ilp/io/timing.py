"""Relating frames to seconds."""

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, changes
from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.scene import Clock, Scene

_JITTER = 0.05  # of a step: no more than this, and samples count as evenly spaced
_A_DATE = 1e8  # seconds: a later time counts from 1970, not from the start of the recording
_NTSC = 1000 / 1001
_RESTART = 10  # times the usual interval: a clock that goes back by more has started again


def frame_rate(frame: Ints, seconds: Floats) -> float | None:
    """The usual rate that the times fit, or else their mean rate."""
    frame, seconds = max(_stretches(frame, seconds), key=lambda stretch: len(stretch[0]))
    if not (len(frame) and np.ptp(seconds) and np.ptp(frame)):
        return None
    measured = float(np.ptp(frame) / np.ptp(seconds))
    for usual in (round(measured), round(measured / _NTSC) * _NTSC, 1 / (round(1 / measured) or 1)):
        if usual and abs(np.ptp(frame) / usual - np.ptp(seconds)) <= 2 * _tolerance(seconds, 1 / usual):
            return float(usual)
    return measured


def _stretches(frame: Ints, seconds: Floats) -> list[tuple[Ints, Floats]]:
    """Each frame and its time, split where the clock starts again, as it may at half time."""
    known = np.flatnonzero(~np.isnan(seconds))
    order = known[np.argsort(frame[known], kind="stable")]
    frame, seconds = frame[order], seconds[order]
    if len(firsts := np.flatnonzero(changes(frame))):
        frame, seconds = frame[firsts], np.minimum.reduceat(seconds, firsts)
    intervals = np.diff(seconds)
    usual = np.median(intervals[intervals != 0]) if intervals.any() else 0  # below 0 if the clock counts down
    restarts = np.flatnonzero(intervals * usual < -_RESTART * usual**2) + 1
    return list(zip(np.split(frame, restarts), np.split(seconds, restarts), strict=True))


def is_regular(clock: Clock, frame: Ints, seconds: Floats) -> bool:
    """Whether the clock alone gives the times."""
    if not clock.fps:
        return bool(np.isnan(seconds).all())
    error = np.abs((frame - clock.zero) / clock.fps - seconds)
    return not (error > _tolerance(seconds, clock.step / clock.fps)).any()


def _tolerance(seconds: Floats, step: float) -> float:
    """Times are often rounded to two or three decimals, which is no jitter."""
    some = seconds[~np.isnan(seconds)][:1000]
    rounding = next((unit for unit in (0.01, 0.001) if np.allclose(some / unit, np.rint(some / unit), 0, 1e-4)), 0)
    return max(_JITTER * step, min(0.51 * rounding, step / 4))


def number_samples(seconds: Floats, owner: Ints | None) -> Ints:
    """Frames for samples that have only a time, at the objects' typical interval. No two of one object's share one."""
    moments, moment = np.unique(seconds, return_inverse=True)
    gaps = np.diff(moments)
    if not len(gaps):
        return np.zeros(len(seconds), dtype=np.int64)
    if (
        not (moments % 1).any()
        and np.abs(moments).max() < _A_DATE
        and np.median(gaps) == np.gcd.reduce(gaps.astype(int))
    ):
        return seconds.astype(np.int64)  # a "time" that counts frames stays as it is
    order = np.lexsort([seconds, np.zeros_like(moment) if owner is None else owner])
    intervals = np.diff(seconds[order])
    in_a_track = intervals > 0 if owner is None else (intervals > 0) & (np.diff(owner[order]) == 0)
    usual = intervals[in_a_track] if in_a_track.any() else gaps
    median = np.quantile(usual, 0.5, method="lower")
    step = float(usual[np.abs(usual - median) < median / 2].mean())
    if np.quantile(gaps, 0.1) > step / 3:  # the objects are sampled together, so each moment is a frame
        steps = np.concatenate([[0], np.cumsum(np.maximum(np.rint(gaps / step), 1))])
        step = np.ptp(moments) / steps[-1]
        frames = steps[moment]
    else:
        while not np.diff((frames := np.rint((seconds - moments[0]) / step))[order])[in_a_track].all():
            step /= 2
    first = 0 if abs(moments[0]) > _A_DATE else np.rint(moments[0] / step)
    return np.asarray(np.clip(first + frames, -(2.0**61), 2.0**61), dtype=np.int64)


def seconds_at(scene: Scene, frames: Ints, fps: float) -> Floats:
    """The time into the recording of each frame, by the tracks' own times where they have them."""
    even = (frames - scene.clock.zero) / fps
    if "time" not in scene.numbers:
        return even
    (frame, seconds), *restarts = _stretches(scene.clock.frames(scene.time), scene.numbers["time"])
    if restarts or not len(frame):
        return even
    seconds = seconds - seconds.min() * (seconds.min() > _A_DATE)
    return np.asarray(even + np.interp(frames, frame, seconds - (frame - scene.clock.zero) / fps))


def frames_at(scene: Scene, seconds: Floats, fps: float) -> Ints:
    """The nearest frames, by the tracks' own times where they have them."""
    seconds = np.clip(seconds, -(2.0**53), 2.0**53)
    frames = seconds * fps + scene.clock.zero
    if "time" in scene.numbers and not np.isnan(scene.numbers["time"]).all():
        if (start := np.nanmin(scene.numbers["time"])) > _A_DATE > seconds.max():
            seconds = seconds + start
        estimates, misses = [], []
        for frame, times in _stretches(scene.clock.frames(scene.time), scene.numbers["time"]):
            moments, rows = np.unique(times, return_index=True)
            beyond = seconds - np.clip(seconds, moments[0], moments[-1])
            estimates.append(np.interp(seconds, moments, frame[rows]) + beyond * fps)
            misses.append(np.abs(beyond))
        if (twice := (np.array(misses) == 0).sum(axis=0) > 1).any():
            raise HysterError(
                f"The clock of scene {scene.name} starts again, so it shows {seconds[twice][0]:g} seconds more than "
                "once.\nGive the labels in frames, or make each period a scene with read.columns.scene=COLUMN."
            )
        frames = np.take_along_axis(np.array(estimates), np.argmin(misses, axis=0)[None], axis=0)[0]
    return np.floor(np.clip(frames, -(2.0**53), 2.0**53) + 0.5).astype(np.int64)
