"""Videos as tracks."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from urllib.parse import quote

import numpy as np

from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import warn
from hyster_ilp.base.executor import Jobs, run_all
from hyster_ilp.base.files import new_folder
from hyster_ilp.base.tasks import in_worker
from hyster_ilp.domains.clevrer.camera import CAMERA, FPS
from hyster_ilp.domains.clevrer.formats.tracks import scene_name
from hyster_ilp.domains.clevrer.vocabulary import described
from hyster_ilp.perception.extra import require_vision
from hyster_ilp.perception.labels import relabelled
from hyster_ilp.pipeline.sources import distinct_names
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

VIDEOS = (".avi", ".mkv", ".mov", ".mp4", ".webm")


def read_video(path: Path, settings: Settings) -> Scene:
    require_vision()

    import torch

    from hyster_ilp.perception.video import open_video

    if in_worker.get() and settings.jobs:  # or each of the pool's processes would use every core
        torch.set_num_threads(min(torch.get_num_threads(), max((os.cpu_count() or 1) // settings.jobs, 1)))
    video, name = open_video(path), scene_name(path.stem)
    if video.timeline.taken is not None:
        warn(
            f"{path}: its frames are unevenly timed, so they are counted as if there were {video.fps:g} in each second."
        )
    if settings.perception.is_pretrained:
        from hyster_ilp.perception.footage import track_footage

        scene = track_footage(video, name, settings.perception)
    else:
        from hyster_ilp.domains.clevrer.vision.parser import parse_video

        scene = parse_video(video, name, settings.perception, settings.space or "3d")
    return video.timeline.evened(scene)


def perceive(paths: Sequence[Path], settings: Settings | None = None) -> list[Scene]:
    """A scene for each video, named after its file."""
    settings = settings or Settings()
    names = scene_names(paths)
    scenes = run_all(partial(read_video, settings=settings), paths, "Perceiving", workers_for(paths, settings))
    return [replace(scene, name=name) for name, scene in zip(names, scenes, strict=True)]


def has_videos(paths: Sequence[Path]) -> bool:
    return any(path.name.lower().endswith(VIDEOS) for path in paths)


def workers_for(paths: Sequence[Path], settings: Settings) -> Jobs:
    """A network uses every core by itself, so videos get more processes only if the user asks."""
    return settings.workers or (1 if has_videos(paths) else None)


def scene_names(paths: Sequence[Path]) -> list[str]:
    return distinct_names([(path, scene_name(path.stem)) for path in paths])


def on_perceived_objects(labels: Events, scenes: Sequence[Scene], references: Sequence[Scene]) -> Events:
    """`references` are the tracks that came with the labels, if any did."""
    by_name, known = ({scene.name: scene for scene in group} for group in (scenes, references))
    return [
        label
        for name, own in groupby(labels, attrgetter("scene"))
        for label in relabelled(list(own), by_name[name], known.get(name), described)
    ]


def write_overlay(out: Path, video: Path, scene: Scene, events: Events, settings: Settings | None = None) -> None:
    """An MP4 of the video, with the scene's tracks and its events drawn on it."""
    require_vision()

    from hyster_ilp.perception import overlay

    own = [event for event in events if event.scene == scene.name]
    if (settings or Settings()).perception.is_pretrained:
        overlay.write_overlay(out, video, scene, own)
    else:
        pixels = CAMERA.to_pixels(scene.position) if scene.space == "3d" else scene.position
        overlay.write_overlay(out, video, replace(scene, position=pixels), own, columns=CAMERA.size[0])


def render(scenes: Sequence[Scene], out: Path, settings: Settings | None = None) -> list[Path]:
    """A video of each CLEVRER-like scene, in a new folder. Its file is named so that it is read as that scene."""
    require_vision()

    from hyster_ilp.domains.clevrer.vision.filming import check_filmable

    settings = settings or Settings()
    for scene in scenes:
        check_filmable(scene)
    new_folder(out)
    return list(run_all(partial(_render, out, settings.seed), scenes, "Rendering", settings.workers))


def file_name(scene: str) -> str:
    """Of a scene's video. Whatever the scene is called, it names one file and no folder."""
    return f"video_{scene}.mp4" if scene.isdecimal() else f"{quote(scene, safe=' ')}.mp4"


def _render(out: Path, seed: int, scene: Scene) -> Path:
    from hyster_ilp.domains.clevrer.vision.filming import film
    from hyster_ilp.perception.video import write_video

    path = out / file_name(scene.name)
    pictures = film(scene, np.random.default_rng([seed, *scene.name.encode()]))
    write_video(path, pictures, CAMERA.size, scene.clock.fps or FPS)
    return path
