"""Rules count in equal steps, while phones and screen recorders take frames at uneven times. This relates the two."""

from dataclasses import dataclass, replace

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.scene.scene import Scene

USUAL_FPS = 25  # for a video that states no rate
_SLACK = 0.25  # of a frame: the jitter that is let pass. One dropped frame puts some other off by about a half
_ROUNDING = 0.0011  # seconds: Matroska and FLV keep times in whole milliseconds


@dataclass(frozen=True, eq=False)
class Timeline:
    """A video's frames, played at one rate. Each *tick* of that rate shows the frame that is nearest to it."""

    fps: float
    taken: Floats | None = None  # when each frame was taken, in ticks; None where every frame has a tick of its own

    @staticmethod
    def of(seconds: Floats, stated_fps: float | None) -> "Timeline":
        """From the times of the frames. Where they are uneven, the rate is that of most of them."""
        stated_fps = stated_fps or USUAL_FPS
        seconds = np.sort(seconds)
        gaps = np.diff(seconds)
        if not (gaps > 0).any():
            return Timeline(stated_fps)
        seconds, mean_fps = seconds - seconds[0], len(gaps) / float(gaps.sum())
        # An interlaced video may have a time for each half of a frame.
        for fps, per_frame in ((stated_fps, 1), (stated_fps, 2), (mean_fps, 1)):
            if np.abs(seconds * fps - np.arange(len(seconds)) / per_frame).max() < _SLACK / per_frame:
                return Timeline(fps)
        middle = np.quantile(gaps[gaps > 0], 0.5, method="lower")
        usual = float(gaps[(gaps > 0) & (np.abs(gaps - middle) <= _ROUNDING)].mean())
        fps = stated_fps if np.isclose(usual * stated_fps, 1, atol=0.01) else float(f"{1 / usual:.4g}")
        return Timeline(fps, seconds * fps)

    def first_ticks(self) -> Ints:
        """The first tick that shows each frame, and then the number of ticks. A frame may have several, or none."""
        assert self.taken is not None
        halfway = (self.taken[:-1] + self.taken[1:]) / 2
        return np.concatenate([[0], np.floor(halfway) + 1, [round(self.taken[-1]) + 1]]).astype(np.int64)

    def evened(self, scene: Scene) -> Scene:
        """Moves each position from when its frame was taken to its tick, so that a steady speed stays steady."""
        if self.taken is None:
            return scene
        ticks = scene.clock.frames(scene.time)
        shown = np.searchsorted(self.first_ticks(), ticks, side="right") - 1
        taken, position = self.taken[np.minimum(shown, len(self.taken) - 1)], scene.position.copy()
        for rows in scene.rows_by_object():
            for axis in position.T:
                axis[rows] = np.interp(ticks[rows], taken[rows], axis[rows])
        return replace(scene, position=position)
