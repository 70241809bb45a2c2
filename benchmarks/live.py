"""Live detection on football: the time for a frame, the memory over a long stream, and the events beside batch.

    python -m benchmarks.live RULES [FRAMES]

The stream is the plays of `football/score.csv` with 23 objects, laid end to end as one scene, over and over.
"""

import os
import resource
import sys
import time
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path
from unittest.mock import patch

import hyster_ilp as hyster
from hyster_ilp.api.settings import Settings
from hyster_ilp.api.streaming import CsvStream

HEADER = b"frame,object,x,y,team,fps\n"
PLAYS = 40
FRAMES_IN_A_PIECE = 250  # about what one read of a pipe gives, when the writer is ahead
SINGLE_FRAMES = 1500


def plays() -> list[list[str]]:
    """For each frame, its rows without the frame's number. A second with nobody in view follows each play."""
    frames: dict[tuple[str, int], list[str]] = {}
    with (Path(os.environ["HYSTER_DATA"]) / "football" / "score.csv").open() as table:
        scenes = set()
        for line in islice(table, 1, None):
            scene, frame, rest = line.split(",", 2)
            scenes.add(scene)
            if len(scenes) > PLAYS:
                break
            frames.setdefault((scene, int(frame)), []).append(rest)
    keys = sorted(frames)
    return [
        rows
        for key, following in zip(keys, [*keys[1:], ("", 0)], strict=True)
        for rows in [frames[key], *[[]] * 10 * (key[0] != following[0])]
    ]


def pieces(frames: list[list[str]], size: int) -> Iterator[bytes]:
    numbered = zip(count(), cycle(frames))
    while True:
        yield "".join(f"{number},{row}" for number, rows in islice(numbered, size) for row in rows).encode()


def streamed(rules: hyster.RuleSet, frames: list[list[str]], size: int, total: int) -> list[hyster.Event]:
    """It prints the processor time and the peak memory ten times, if the stream is long."""
    stream, events, seconds = CsvStream("stdin", "s", rules, Settings(), print), [], 0.0
    stream.add(HEADER)
    for number, data in enumerate(islice(pieces(frames, size), total // size), start=1):
        started = time.process_time()
        news = stream.add(data)
        seconds += time.process_time() - started
        events += news.events if total == SINGLE_FRAMES else []
        if number == total // size or (total > SINGLE_FRAMES and number % (total // size // 10) == 0):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            each = 1000 * seconds / number / size
            print(f"{number * size:,} frames, {size} at a time: {each:.2f} ms each, {peak:.0f} MB")
    print(stream.stream.delays)
    return sorted([*events, *stream.close().events])


def main(path: str, total: int) -> None:
    rules, frames = hyster.load_rules(path), plays()
    if total:
        streamed(rules, frames, FRAMES_IN_A_PIECE, total)
    live = streamed(rules, frames, 1, SINGLE_FRAMES)
    print("Run at every frame, as rules with short delays are:")
    with patch("hyster_ilp.pipeline.live._ADDED_SHARE", 0):
        assert streamed(rules, frames, 1, SINGLE_FRAMES) == live

    import polars as pl

    table = pl.read_csv(HEADER + next(pieces(frames, SINGLE_FRAMES))).with_columns(scene=pl.lit("s"))
    print(
        f"{len(live)} events; the same as in batch: {live == sorted(hyster.detect(hyster.read_scenes(table), rules))}"
    )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
