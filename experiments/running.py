"""Running experiments, each in a new folder."""

import json
from collections.abc import Callable, Sequence
from contextlib import chdir, nullcontext
from datetime import datetime
from itertools import count
from pathlib import Path

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.files import new_folder, write_text
from hyster_ilp.base.progress import reporting

from . import cases, spatial, studies
from .bench import Bench, Result
from .config import compose_jobs
from .paper import paper
from .provenance import versions
from .tables import OVER_SEEDS, SECONDS, over_seeds, write_tables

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
    """The result and its folder. A multirun's tables have the rows of all its runs, and their summary over seeds."""
    jobs = compose_jobs(name, overrides, multirun, config_dir)
    for kind in (job.settings.experiment.kind for job in jobs):
        if kind not in KINDS:
            raise HysterError(f"There is no experiment.kind {kind}.{suggest(kind, KINDS)}")
    root, whole = jobs[0].folder or _new_run(out / name), Result({})
    if jobs[0].folder:
        new_folder(root)
    for number, job in enumerate(reporting(jobs, f"Running {name}", len(jobs))):
        bench = Bench(job.settings, (root / str(number) if multirun else root).absolute())
        write_text(bench.folder / "config.yaml", job.yaml)
        _write_json(bench.folder / "versions.json", versions())
        with chdir(bench.folder) if job.works_in_folder else nullcontext():
            result = KINDS[job.settings.experiment.kind](bench)
        _write_json(bench.folder / "data.json", bench.data)
        if multirun:
            _write_results(bench.folder, result)
        for title, rows in result.tables.items():
            whole.tables.setdefault(title, []).extend({**job.swept, **row} for row in rows)
        whole.notes += [note for note in result.notes if note not in whole.notes]
    if len({job.swept.get("seed") for job in jobs}) > 1:
        whole.tables |= {title + OVER_SEEDS: over_seeds(rows) for title, rows in whole.tables.items()}
        whole.notes.append("Over seeds, each figure is a mean, with half the width of its 95% interval by Student's t.")
    _write_results(root, whole)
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


def _write_results(folder: Path, result: Result) -> None:
    """Times go only into the tables' own files, so that a rerun gives the same metrics."""
    write_tables(folder / "tables", result.tables)
    timeless = {
        title: [{key: value for key, value in row.items() if not key.startswith(SECONDS)} for row in rows]
        for title, rows in result.tables.items()
    }
    _write_json(folder / "metrics.json", {"tables": timeless, "notes": result.notes})


def _write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=2) + "\n")
