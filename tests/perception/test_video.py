from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.base.errors import HysterError
from hyster_ilp.perception.timeline import Timeline
from hyster_ilp.scene.scene import Clock, Scene

PHONE = np.concatenate([np.arange(10) / 30, 1 / 3 + np.arange(20) / 24])  # it slows down in poor light


def written(path, pictures, seconds, *, rate=None, display=None):
    """Opened again. `display` is an angle against the clock, and whether the picture is then mirrored."""
    import av

    from hyster_ilp.perception.video import open_video

    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate or 30, options={"qp": "1"})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.time_base = time_base = Fraction(1, rate or 90_000)
        if display:
            stream.set_display_rotation(display[0], hflip=display[1])
        for picture, second in zip(pictures, seconds, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = round(second / time_base), time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return open_video(Path(path))


def numbered(count):
    return [np.full((16, 32, 3), 8 * number, dtype=np.uint8) for number in range(count)]


def numbers(pictures):
    return [round(picture.mean() / 8) for picture in pictures]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_video_is_shown_as_a_player_shows_it(vision, tmp_path, turns, mirrored):
    stored = np.zeros((32, 48, 3), dtype=np.uint8)
    stored[:16, :16] = 255
    shown = np.rot90(stored, turns)[:, :: -1 if mirrored else 1]
    video = written(tmp_path / "v.mp4", [stored] * 2, [0, 1 / 30], display=(90 * turns, mirrored))
    assert video.size == shown.shape[1::-1]
    assert np.array_equal(next(video.frames()) > 128, shown > 128)
    assert next(video.frames(size=(12, 20))).shape == (20, 12, 3)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_uneven_frames_are_played_at_their_usual_rate(vision, tmp_path, suffix):
    video = written(tmp_path / f"v.{suffix}", numbered(30), PHONE)
    shown = numbers(video.frames())
    assert video.fps == pytest.approx(24, abs=0.05)
    assert len(shown) == video.expected_frames == 28
    assert np.abs(PHONE[shown] - np.arange(28) / 24).max() < 0.51 / 30
    assert numbers(video.frames(step=5)) == shown[::5]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_dropped_frame_keeps_its_place_and_an_even_video_is_left_alone(vision, tmp_path, suffix):
    ticks = np.delete(np.arange(24), [10, 11])
    video = written(tmp_path / f"v.{suffix}", numbered(22), ticks / 30, rate=30)
    shown = numbers(video.frames())
    assert (video.fps, len(shown), shown[:9], shown[-9:]) == (30, 24, list(range(9)), list(range(13, 22)))
    even = written(tmp_path / f"even.{suffix}", numbered(22), np.arange(22) / 30, rate=30)
    assert (even.fps, even.timeline.taken, numbers(even.frames())) == (30, None, list(range(22)))


def test_a_video_that_is_nearly_all_pause_is_refused(vision, tmp_path):
    with pytest.raises(HysterError, match="4 frames are spread over 600 s"):
        written(tmp_path / "v.mp4", numbered(4), [0, 1 / 30, 2 / 30, 600])


def test_a_phones_files(vision, clevrer):
    from hyster_ilp.perception.video import Orientation, open_video

    folder = clevrer.with_name("cases") / "phone-video"
    phone = open_video(folder / "phone.mp4")
    assert (phone.fps, len(list(phone.frames()))) == (24, 108)
    assert open_video(folder / "mirror.mp4").orientation == Orientation(column_step=-1)


def test_rates_that_are_steady_but_not_as_stated():
    frames = np.arange(3000)
    assert Timeline.of(np.round(frames / 29.97, 3), 29.97).fps == 29.97
    slow = Timeline.of(frames / 29.9, 30)
    assert (slow.fps, slow.taken) == (pytest.approx(29.9), None)
    assert Timeline.of(frames / 50, 25).fps == 25  # a time for each field
    assert Timeline.of(np.zeros(1), None).fps == 25
    assert Timeline.of(np.delete(frames[:-1], 1499) / 30, 30).first_ticks()[-1] == 2999  # a frame dropped halfway


@given(st.lists(st.sampled_from([1 / 60, 1 / 30, 1 / 24, 0.2]), min_size=5, max_size=40), st.integers(1, 3))
def test_a_steady_speed_stays_steady(gaps, step):
    seconds = np.cumsum([0, *gaps])
    timeline = Timeline.of(seconds, 120)
    shown = np.arange(len(seconds))
    if timeline.taken is not None:
        shown = np.repeat(shown, np.diff(timeline.first_ticks()))
    seen = seconds[shown[::step]]
    time = np.arange(len(seen))
    scene = Scene("s", ("a",), Clock(0, step, len(time), timeline.fps), 0 * time, time, np.column_stack([seen, -seen]))
    error = np.abs(timeline.evened(scene).position[:, 0] - time * step / timeline.fps)
    is_inside = time * step / timeline.fps <= seen[-1]
    assert error[is_inside].max() < (0.25 / timeline.fps if timeline.taken is None else 1e-9)
