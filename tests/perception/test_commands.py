import json
import pickle
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from hyster_ilp.api import jobs
from hyster_ilp.api.demo import write_simulation
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.perceiving import perceive
from hyster_ilp.api.reading import read_labels, read_tracks
from hyster_ilp.cli.arguments import DEFAULT_RULES
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.domains.clevrer.vision.rendering import Studio
from hyster_ilp.domains.clevrer.vision.scoring import score_tracks


@pytest.fixture
def frames(filmed):
    from hyster_ilp.perception.video import open_video

    return list(islice(open_video(filmed[1][0]).frames(), 60, 68))


def video(pictures, name="clip.mp4"):
    from hyster_ilp.perception.video import write_video

    write_video(Path(name), map(np.ascontiguousarray, pictures), pictures[0].shape[1::-1], 25)
    return name


def refusal(hyster, *arguments):
    message = hyster("perceive", *arguments, "--out", "tracks.csv", fails=True).err
    assert not Path("tracks.csv").exists()
    assert len(message.splitlines()) <= 2
    return message


def test_a_question_about_a_real_clip(hyster, clips):
    assert hyster("ask", clips / "video_10000.mp4", "How many collisions happen?").out == "2\n"


def test_real_clips_are_perceived_as_annotated(clips, clevrer):
    numbers = ("00000", "01000")
    annotations = [clevrer / "annotations" / f"annotation_{number}.json" for number in numbers]
    scenes = perceive([clips / f"video_{number}.mp4" for number in numbers])
    tally = score_tracks(zip(scenes, read_tracks(annotations).scenes, strict=True))
    assert tally.f1 >= 0.97
    assert tally.median_error <= 0.05
    rules = load_rules(DEFAULT_RULES)
    assert (
        jobs.score_events(jobs.detect(scenes, rules), read_labels(annotations, scenes), scenes, rules)["collision"].f1
        >= 0.9
    )


def test_a_rule_is_learned_from_videos_and_answers_about_another(hyster, filmed):
    simulation, videos = filmed
    write_simulation(Path("truth"), simulation)
    *seen, unseen = sorted(Path("truth/tracks").iterdir())
    learning = [*videos[:2], *(f"--labels={path}" for path in seen), "--event=collision", "--out=rule.lp", "--json"]
    assert json.loads(hyster("learn", *learning, "perception.step=5").out)["events"]["collision"]["f1"] >= 0.8
    asking = ["How many collisions happen?", *(f"--rules={rules}" for rules in (*DEFAULT_RULES, "rule.lp"))]
    assert hyster("ask", videos[2], *asking).out == hyster("ask", unseen, *asking).out != "0\n"


def test_the_default_rules_score_as_well_on_every_frame_as_on_every_fifth():
    rules, scores = load_rules(DEFAULT_RULES), []
    for step in (1, 5):
        made = simulate(30, seed=5, step=step)
        scores.append(
            jobs.score_events(jobs.detect(made.scenes, rules), made.labels, made.scenes, rules)["collision"].f1
        )
    assert scores[0] == pytest.approx(scores[1], abs=0.01)


def test_tracks_and_an_overlay_are_written(hyster, frames):
    from hyster_ilp.perception.video import open_video

    summary = json.loads(hyster("perceive", video(frames), "--out", "t.csv", "--overlay", "o.mp4", "--json").out)
    (scene,), (direct,) = read_tracks(["t.csv"]).scenes, read_tracks(["clip.mp4"]).scenes
    assert set(scene.objects) == set(summary["scenes"]["clip"]["objects"]) == set(direct.objects)
    assert (scene.clock, scene.space) == (direct.clock, "3d")
    assert np.allclose(np.sort(scene.position, axis=0), np.sort(direct.position, axis=0))
    drawn = np.array(list(open_video(Path("o.mp4")).frames()))
    assert drawn.shape == (8, 640, 960, 3)
    assert (drawn > 230).all(axis=-1).sum() > 8 * 100  # the first object's name, in white
    assert "is an input" in refusal(hyster, "clip.mp4", "--overlay", "clip.mp4")
    assert "is an input" in refusal(hyster, ".", "--overlay", ".")


def test_a_missing_extra_gives_the_install_command(hyster, monkeypatch):
    monkeypatch.setattr("hyster_ilp.perception.extra.find_spec", lambda name: None)
    Path("clip.mp4").write_bytes(b"")
    assert 'pip install ".[vision]"' in refusal(hyster, "clip.mp4")
    assert 'pip install ".[vision]"' in hyster("train", "fast", "--out", "run", fails=True).err


@pytest.mark.parametrize("content", [b"", b"frame,x,y\n", b"ffconcat version 1.0\nfile clip.mp4\n"])
def test_a_file_that_is_not_a_video(hyster, frames, content):
    video(frames)
    Path("other.mp4").write_bytes(content)
    assert "other.mp4: is not a video" in refusal(hyster, "other.mp4")


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("end.mp4", "libx264", {}),
        ("start.mp4", "libx264", {"movflags": "faststart"}),
        ("clip.mkv", "libx264", {}),
        ("clip.avi", "mpeg4", {}),
        ("clip.webm", "libvpx", {}),
    ],
)
def test_a_video_is_read_whole_or_refused(hyster, frames, name, codec, options):
    import av

    with av.open(name, "w", options=options) as container:
        stream = container.add_stream(codec, 25, width=480, height=320, bit_rate=10**6)
        for picture in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    assert read_tracks([name]).scenes[0].clock.count == 8
    whole = Path(name).read_bytes()
    for share in (0.2, 0.6, 0.85):
        Path(name).write_bytes(whole[: int(share * len(whole))])
        assert "cut short" in refusal(hyster, name)


def test_a_video_with_no_objects(hyster, vision):
    floor, _ = Studio(np.random.default_rng(0)).render(np.zeros((0, 2)), np.zeros(0), np.zeros(0, int))
    assert "no objects were found" in refusal(hyster, video([floor] * 4))


def test_another_resolution_is_scaled_and_another_shape_refused(hyster, frames):
    (usual,) = read_tracks([video(frames)]).scenes
    doubled = [picture.repeat(2, axis=0).repeat(2, axis=1) for picture in frames]
    assert "960×640, and was scaled" in hyster("perceive", video(doubled, "large.mp4"), "--out", "large.csv").err
    tally = score_tracks([(read_tracks(["large.csv"]).scenes[0], usual)])
    assert tally.f1 == 1
    assert tally.median_error < 0.01
    square = video([picture[:, :320] for picture in frames], "square.mp4")
    assert "is 320×320, which is not the shape" in refusal(hyster, square)


def test_other_footage_is_flagged(hyster, frames):
    grass = [(picture * (0.5, 1, 0.4)).astype(np.uint8) for picture in frames]
    assert "not made for this footage: it does not show" in refusal(hyster, video(grass))
    assert "not made for this footage" in refusal(hyster, video([picture[::-1] for picture in frames]))
    zoomed = [picture[:160, 120:360].repeat(2, axis=0).repeat(2, axis=1) for picture in frames]
    assert "not made for this footage: its objects are not" in refusal(hyster, video(zoomed))
    assert "likely to be wrong" in hyster("perceive", "clip.mp4", "--out", "t.csv", "perception.any_footage=true").err


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_wrong_weights_are_refused_and_never_run(hyster, frames):
    from hyster_ilp.domains.clevrer.vision.parser import SHIPPED_WEIGHTS
    from hyster_ilp.perception.weights import read_tensors, write_tensors

    clip, (tensors, _) = video(frames), read_tensors(SHIPPED_WEIGHTS)
    assert SHIPPED_WEIGHTS.stat().st_size <= 10_000_000
    write_tensors(Path("short.safetensors"), tensors | {"head.bias": tensors["head.bias"][:5]}, {})
    assert "head.bias is 5, not 18" in refusal(hyster, clip, "perception.weights=short.safetensors")
    other = refusal(hyster, clip, f"perception.weights={SHIPPED_WEIGHTS}", "perception.detector=mask_rcnn")
    assert "not weights for the mask_rcnn network" in other
    assert "no such file" in refusal(hyster, clip, "perception.weights=absent.safetensors")
    Path("pickled.safetensors").write_bytes(pickle.dumps(Trap()))
    assert "not a whole safetensors file" in refusal(hyster, clip, "perception.weights=pickled.safetensors")
    assert not Path("sprung").exists()
