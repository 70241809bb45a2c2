"""Running experiments, each in a new folder."""

import json
import platform
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from importlib.metadata import requires, version
from itertools import count
from pathlib import Path

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.files import write_text
from hyster_ilp.base.progress import reporting

from . import cases, spatial, studies
from .bench import Bench, Result
from .config import compose_jobs
from .paper import paper

KINDS: dict[str, Callable[[Bench], Result]] = {
    kind.__name__: kind
    for kind in (
        paper,
        studies.learn,
        studies.learned_vs_handwritten,
        studies.data_efficiency,
        studies.noise,
        spatial.symmetry,
        spatial.attention,
        cases.case_study,
    )
}


def run_experiment(
    name: str,
    overrides: Sequence[str] = (),
    *,
    multirun: bool = False,
    config_dir: Path | None = None,
    out: Path = Path("runs"),
) -> tuple[Result, Path]:
    """The result and its folder. A multirun's tables have the rows of all its runs."""
    jobs = compose_jobs(name, overrides, multirun, config_dir)
    for kind in (job.settings.experiment.kind for job in jobs):
        if kind not in KINDS:
            raise HysterError(f"There is no experiment.kind {kind}.{suggest(kind, KINDS)}")
    root, whole = _new_run(out / name), Result({})
    for number, job in enumerate(reporting(jobs, f"Running {name}", len(jobs))):
        folder = root / str(number) if multirun else root
        write_text(folder / "config.yaml", job.yaml)
        write_text(folder / "versions.json", json.dumps(_versions(), indent=2) + "\n")
        result = KINDS[job.settings.experiment.kind](Bench(job.settings, folder))
        _write_metrics(folder, result)
        for title, rows in result.tables.items():
            whole.tables.setdefault(title, []).extend({**job.swept, **row} for row in rows)
        whole.notes += [note for note in result.notes if note not in whole.notes]
    _write_metrics(root, whole)
    return whole, root


def _new_run(parent: Path) -> Path:
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    for attempt in count(1):
        folder = parent / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            parent.mkdir(parents=True, exist_ok=True)
            if not folder.exists():
                folder.mkdir()
                break
        except OSError as error:
            raise HysterError(f"{folder}: cannot be made ({error.strerror}).") from None
    return folder


def _versions() -> dict[str, str]:
    needed = [
        re.split(r"[^\w-]", requirement)[0]
        for requirement in requires("hyster-ilp") or []
        if "extra" not in requirement
    ]
    return {"python": platform.python_version()} | {name: version(name) for name in ("hyster-ilp", *needed)}


def _write_metrics(folder: Path, result: Result) -> None:
    write_text(folder / "metrics.json", json.dumps(vars(result), indent=2) + "\n")
