"""Each learner that is installed, on collisions in real scenes: F1 on score/, size, time and memory."""

import json
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import HYSTER, clevrer, run

# For each engine its defaults, and the fastest settings that we found to keep its F1.
SETTINGS = {
    "native": {"default": [], "fastest": ["learner.folds=0", "learner.max_clauses=1", "learner.beam=1"]},
    "aleph": {"default": [], "fastest": ["learner.max_positives=500", "learner.bounds=6", "learner.minpos=0.2"]},
    "fastlas": {"default": [], "fastest": ["learner.bounds=4"]},
    "ilasp": {"default": []},
}


def learn(files: list[Path], out: Path, *options: str) -> str:
    learned = run(*HYSTER, "learn", *files, "--event", "collision", "--out", out, "--json", *options, one_core=False)
    rule = json.loads(learned.output)["events"]["collision"]
    scored = json.loads(run(*HYSTER, "detect", clevrer() / "score", "--rules", out, "--json").output)
    return (
        f"F1 {scored['events']['collision']['f1']:.3f}; {rule['clauses']} clauses, {rule['conditions']} conditions; "
        f"search {rule['search_seconds']:.3f} s; command {learned}"
    )


def adapter(files: list[Path], engine: str) -> None:
    """What writing the task and reading the result cost, once the examples that every learner needs are built."""
    # Imported only now: a command's peak memory starts from that of the process that runs it.
    from hyster_ilp.api.loading import effects
    from hyster_ilp.api.reading import read_tracks
    from hyster_ilp.api.settings import Settings, learners
    from hyster_ilp.learning.direction import with_direction
    from hyster_ilp.learning.engines import thinning
    from hyster_ilp.learning.search.settings import SearchSettings
    from hyster_ilp.learning.task import make_task
    from hyster_ilp.logic.rule_file import RuleFile

    tracks = read_tracks(files)
    problem = with_direction(
        make_task("collision", tracks.scenes, tracks.labels, RuleFile(""), effects(Settings()), 5, False), None
    )
    assert problem.tables

    started = time.perf_counter()
    thinning.thin(problem.objective(SearchSettings(max_conditions=4)), 0, learners()[engine]())
    thinned = time.perf_counter()
    own = learners()[engine]().induce(problem).search_seconds
    rest = max(time.perf_counter() - thinned - own - (thinned - started), 0)  # `induce` thins again
    print(f"{engine}: engine {own:.2f} s; thinning {thinned - started:.2f} s; writing and reading {rest:.2f} s")


def main(out: Path) -> None:
    present = [
        item["learner"] for item in json.loads(run(*HYSTER, "doctor", "--json").output) if item["status"] == "working"
    ]
    files = sorted((clevrer() / "learn").iterdir())
    for size in (20, 100, 500):
        for engine in present:
            print(f"{size} scenes, {engine}:", learn(files[:size], out, "--learner", engine), flush=True)
    for engine in present:
        shortlist = ["learner.shortlist=true"] * (engine != "native")
        for name, options in SETTINGS[engine].items():
            print(
                f"500 scenes, three measures, {engine}, {name}:",
                learn(files[:500], out, "--learner", engine, "--modes", "collision", *options, *shortlist),
                flush=True,
            )
    for size in (300, 3000):
        print(f"{size} scenes, native:", learn(files[:size], out), flush=True)
    for engine in present[1:]:
        adapter(files[:500], engine)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as scratch:
        main(Path(scratch, "rule.lp"))
