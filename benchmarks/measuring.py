"""Timing whole commands."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HYSTER = [sys.executable, "-m", "hyster_ilp"]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the peak of the largest process
    output: str
    processor_seconds: float  # which other work on the machine disturbs less

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def run(*command: object, one_core: bool = True) -> Run:
    core = {min(os.sched_getaffinity(0))}
    started = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=(lambda: os.sched_setaffinity(0, core)) if one_core else None,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(map(str, command))}")
    return Run(time.perf_counter() - started, usage.ru_maxrss / 1024, output, usage.ru_utime + usage.ru_stime)


def clevrer() -> Path:
    if "HYSTER_DATA" not in os.environ:
        raise SystemExit("Set HYSTER_DATA to the folder that holds clevrer/.")
    return Path(os.environ["HYSTER_DATA"]) / "clevrer"
