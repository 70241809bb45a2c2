"""How each command's processor time grows with ten times the frames, the objects in all, or the kinds of event.

`benchmarks.commands` does the same for scenes. Here there are four recordings of objects that wander, a few in view at
a time, and the labels are what known rules detect in them. The last row is `tune` on a crowd that is all in view.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import HYSTER, run

SCENES = 4
CROWD, CROWD_FRAMES = 200, 250


class Size(NamedTuple):
    frames: int  # in each scene
    objects: int = 10  # in each scene, in all
    events: int = 2
    in_view: int = 5


def write_tracks(path: Path, size: Size) -> None:
    """Each of `in_view` places is held by one object after another. The field gives each about 25 square units."""
    random, width = np.random.default_rng(2718), 5 * size.in_view**0.5
    frame, place = np.indices((size.frames, size.in_view))
    name = place + size.in_view * (frame * (size.objects // size.in_view) // size.frames)
    with path.open("w") as table:
        table.write("scene,frame,object,x,y,fps\n")
        for scene in range(SCENES):
            heading = np.cumsum(random.normal(0, 0.1, frame.shape), axis=0) + random.uniform(0, 7, size.in_view)
            speed = 0.05 + 0.04 * np.sin(np.cumsum(random.uniform(0, 0.1, frame.shape), axis=0))
            x, y = (
                np.abs(
                    (np.cumsum(speed * along, axis=0) + random.uniform(0, width, size.in_view)) % (2 * width) - width
                )
                for along in (np.cos(heading), np.sin(heading))
            )
            rows = np.column_stack([column.ravel() for column in (frame, name, x, y)])
            np.savetxt(table, rows, f"s{scene},%d,o%d,%.3f,%.3f,25")


def rules_for(events: int, error: float = 1) -> str:
    """Bouts of nearness and instants of speeding up, in turn. Their thresholds are `error` times the true ones."""
    lines = []
    for kind in range(events):
        name, limit = f"e{kind}", f"limit{kind}"
        if kind % 2:
            lines += [
                f"#const {limit} = {round(error * (80 - 2 * kind))}.",
                f"happens({name}(A),T) :- speed(A,T,S), S >= {limit}, speed(A,T-1,R), R < {limit}.",
            ]
        else:
            lines += [
                f"#const {limit} = {round(error * (1000 + 50 * kind))}.",
                f"assumes(symmetric({name}),true).",
                f"{name}_on(A,B,T) :- distance(A,B,T,D), D < {limit}, A < B.",
                f"happens(start({name}(A,B)),T) :- {name}_on(A,B,T), not {name}_on(A,B,T-1).",
                f"happens(end({name}(A,B)),T) :- {name}_on(A,B,T-1), time(T), not {name}_on(A,B,T).",
            ]
    return "\n".join(lines) + "\n"


def commands(folder: Path, size: Size) -> Iterator[tuple[str, list[object]]]:
    """This writes the inputs. The first command writes the labels."""
    folder.mkdir()
    tracks, labels, true, wrong = (folder / name for name in ("tracks.csv", "labels.csv", "true.lp", "wrong.lp"))
    write_tracks(tracks, size)
    true.write_text(rules_for(size.events))
    wrong.write_text(rules_for(size.events, error=0.9))
    labelled = [tracks, "--labels", labels]
    yield "detect", ["detect", tracks, "--rules", true, "--out", labels]
    yield "tune", ["tune", *labelled, "--rules", wrong, "--out", folder / "tuned.lp"]
    yield "detect --labels", ["detect", *labelled, "--rules", wrong]
    yield "detect --why-not", ["detect", tracks, "--rules", true, "--why-not", "e1"]
    yield "detect --live", ["detect", tracks, "--rules", true, "--live"]
    yield "convert", ["convert", *labelled, "--out", folder / "again.csv", "--labels-out", folder / "labels_again.csv"]
    yield "summary", ["summary", labels, "read.fps=25"]
    yield "facts", ["facts", tracks, "--rules", true, "--scene", "s0"]
    yield "compare", ["compare", *labelled, "--rules", true, "--against", wrong]
    yield "report", ["report", *labelled, "--rules", wrong, "--out", folder / "report.html"]
    events = [part for kind in range(size.events) for part in ("--event", f"e{kind}")]
    yield "learn", ["learn", *labelled, *events, "--out", folder / "learned.lp"]


def timed(folder: Path, size: Size, only: list[str]) -> dict[str, float]:
    chosen = ((name, own) for name, own in commands(folder, size) if name in ("detect", *only) or not only)
    return {name: run(*HYSTER, *command).processor_seconds for name, command in chosen}


def main(folder: Path, frames: int, only: list[str]) -> None:
    small = Size(frames)
    larger = {
        "frames": small._replace(frames=10 * frames),
        "frames and objects": small._replace(frames=10 * frames, objects=10 * small.objects),
        "events": small._replace(events=10 * small.events),
    }
    base = timed(folder / "small", small, only)
    grown = [timed(folder / name, size, only) for name, size in larger.items()]
    print(f"| Command | {frames:,} frames, s | " + " | ".join(f"Ten times the {name}" for name in larger) + " |")
    print("| --- " * (2 + len(larger)) + "|")
    for name, seconds in base.items():
        print(f"| `{name}` | {seconds:.2f} | " + " | ".join(f"{own[name] / seconds:.1f}×" for own in grown) + " |")
    if "tune" in only or not only:
        crowd = timed(folder / "crowd", Size(CROWD_FRAMES, CROWD, events=1, in_view=CROWD), ["tune"])
        print(f"{CROWD} objects in view, one threshold: tune {crowd['tune']:.1f} s, detect {crowd['detect']:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commands", nargs="*")
    parser.add_argument("--frames", type=int, default=3000, help="in each scene of the small input")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.frames, arguments.commands)
