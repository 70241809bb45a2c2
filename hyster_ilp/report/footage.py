"""Finding each scene's video. The page links to it, since footage is far too large to hold."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from hyster_ilp.base.errors import HysterError, counted, some, warn
from hyster_ilp.base.ledger import note_input

_VIDEOS = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".ogv", ".avi")


def video_links(sources: Sequence[Path], scenes: Sequence[str], page: Path) -> dict[str, str]:
    """By scene, an address that is relative to the page, so that the two can be moved together."""
    files: list[Path] = []
    for source in sources:
        if not source.exists():
            raise HysterError(f"There is no video {source}.")
        own = sorted(source.iterdir()) if source.is_dir() else [source]
        if not (own := [path for path in own if path.suffix.lower() in _VIDEOS]):
            raise HysterError(f"{source} is no video, and has none. A video's name ends in {', '.join(_VIDEOS)}.")
        files += own
    if not files:
        return {}
    found = {scenes[0]: files[0]} if len(scenes) == len(files) == 1 else _paired(scenes, files)
    if not found:
        raise HysterError(f"No video is named after a scene. The scenes are {some(scenes)}.")
    if lacking := [scene for scene in scenes if scene not in found]:
        warn(f"Found no video for {counted(len(lacking), 'scene')}: {some(lacking)}.")
    for path in found.values():
        note_input(path)
    return {scene: _address(path, page) for scene, path in found.items()}


def _paired(scenes: Sequence[str], files: Sequence[Path]) -> dict[str, Path]:
    """By the first of these that fits just one: the same name, one that begins the other, or the same number."""
    found = {}
    for scene in scenes:
        tests = (str.__eq__, _begin_alike, _same_number)
        options = ([path for path in files if test(scene, path.stem)] for test in tests)
        if len(fitting := next(filter(None, options), [])) == 1:
            found[scene] = fitting[0]
    return found


def _begin_alike(one: str, other: str) -> bool:
    """As `trial1` and `trial1DLC_resnet50` do, and `trial1` and `trial12` do not."""
    short, long = sorted((one, other), key=len)
    return long.startswith(short) and not (short[-1:].isdigit() and long[len(short) :][:1].isdigit())


def _same_number(one: str, other: str) -> bool:
    """As `sim_00012` and `video_12` have."""
    first, second = ([int(own) for own in re.findall(r"[0-9]+", name)] for name in (one, other))
    return len(first) == 1 and first == second


def _address(video: Path, page: Path) -> str:
    video, folder = video.absolute(), page.absolute().parent
    if video.drive != folder.drive:
        return video.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(video, folder)).as_posix()))
