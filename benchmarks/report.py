"""The size and cost of a report, and of explanations, beside `detect`: python -m benchmarks.report

It takes CLEVRER, unless it is given arguments for both commands, such as tracks, --labels and --rules.
"""

import resource
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measuring import HYSTER, clevrer, run

SCENES, ROUNDS = 1000, 3


def cpu_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(*HYSTER, *arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(title: str, arguments: list[object], page: Path, why_not: str = "") -> None:
    commands: dict[str, list[object]] = {"detect": ["detect"], "report": ["report", "--out", page]}
    commands |= {"why not": ["detect", "--why-not", why_not]} if why_not else {}
    rounds = [{name: cpu_seconds(*command, *arguments) for name, command in commands.items()} for _ in range(ROUNDS)]
    print(f"{title}: the report has {page.stat().st_size / 1e6:.1f} MB")
    for name in commands:
        seconds, ratio = median(own[name] for own in rounds), median(own[name] / own["detect"] for own in rounds)
        print(f"  {name}: {seconds:.2f} s of CPU, {ratio:.1f} times detect")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tracks, page = Path(scratch, "tracks"), Path(scratch, "report.html")
        if sys.argv[1:]:
            compare(sys.argv[1], [*sys.argv[1:]], page)
            return
        tracks.mkdir()
        for path in sorted((clevrer() / "learn").glob("*.json"))[:SCENES]:
            shutil.copy(path, tracks)
        for rules in ("hyster2", "refined", "learned"):
            compare(f"{rules}, {SCENES:,} scenes", [tracks, "--rules", rules], page, "collision")


if __name__ == "__main__":
    main()
