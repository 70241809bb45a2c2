"""The code in the README and the docs runs, page by page, on simulated scenes, and their links lead somewhere.

A block after a line `<!-- needs: ... -->` cannot run here, and is only parsed. A logic block that begins with
`% NAME.lp` is saved under that name. The walk-throughs run whole, from an empty folder.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import typer

from benchmarks.walk_throughs import BLOCKS, save_named_logic
from examples import drill, mice
from hyster_ilp.api.demo import write_simulation
from hyster_ilp.api.doctor import doctor
from hyster_ilp.cli.main import app
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.space import MEASURES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WALK_THROUGHS = {page.stem.removeprefix("walk-through-"): page for page in ROOT.glob("docs/walk-through-*.md")}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_simulation(folder, simulate(12, seed=0))
    (folder / "events.csv").rename(folder / "labels.csv")
    shutil.copy(folder / "tracks" / "sim_00000.json", folder / "sim_10013.json")
    mice.main(folder / "mice")
    drill.main(folder / "drill")
    return folder


@pytest.fixture
def measures():
    before = dict(MEASURES)
    yield
    MEASURES.clear()
    MEASURES.update(before)


def commands_in(code, program="hyster"):
    lines = code.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(f"{program} ")]


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    blocks = BLOCKS.findall(text)
    assert 2 * len(blocks) == len(re.findall("^ *```", text, re.MULTILINE))
    return [(mark == "needs", language, code) for mark, _, language, code in blocks]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page not in WALK_THROUGHS.values()], ids=lambda page: page.name
)
def test_the_code_on_a_page_runs(page, hyster, examples, tmp_path, measures):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    blocks, names = blocks_of(page), {}
    for _, _, code in blocks:
        save_named_logic(code)
    for needs, language, code in blocks:
        if language == "python":
            compiled = compile(code, page.name, "exec")
            if not needs:
                exec(compiled, names)
        for name, *arguments in commands_in(code) if language == "sh" else ():
            if needs:
                typer.main.get_command(app).commands[name].make_context(name, arguments)
            else:
                hyster(name, *arguments)


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", BLOCKS.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CONTRIBUTING.md"]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


@pytest.mark.parametrize("name", sorted(WALK_THROUGHS))
def test_a_walk_through_runs_and_its_rules_work(name, hyster, tmp_path):
    blocks = blocks_of(WALK_THROUGHS[name])
    if any(needs for needs, _, _ in blocks) and not any(
        engine.learner == "aleph" and engine.status == "working" for engine in doctor()
    ):
        pytest.skip("needs Aleph")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    printed = ""
    for _, language, code in blocks:
        save_named_logic(code)
        if language == "sh":
            printed += "".join(hyster(*command).out for command in commands_in(code))
            for arguments in commands_in(code, "python"):
                subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        elif language == "csv":
            assert any(table.read_text().startswith(code) for table in tmp_path.glob("*/*.csv"))
    assert min(map(float, re.findall(r"([\d.]+) cross-validated", printed))) >= 0.7
    assert (tmp_path / "report.html").exists()


def some_rats(source, folder):
    for part in ("learn", "score"):
        (folder / part).mkdir(parents=True)
        files = sorted((source / part).iterdir())[: 3 if part == "learn" else 1]
        for file in files:
            shutil.copy(file, folder / part)
        labels = pl.read_csv(source / f"{part}_labels.csv")
        labels.filter(pl.col("scene").is_in([file.stem for file in files])).write_csv(folder / f"{part}_labels.csv")


def some_football(source, folder):
    folder.mkdir()
    for part in ("learn", "score"):
        plays = pl.read_csv(source / f"{part}.csv")["scene"].unique().sort()[: 40 if part == "learn" else 8].to_list()
        for name in (f"{part}.csv", f"{part}_labels.csv"):
            pl.read_csv(source / name).filter(pl.col("scene").is_in(plays)).write_csv(folder / name)


@pytest.mark.parametrize(
    ("name", "data", "copy", "renamed"),
    [
        ("pose", "rats", some_rats, {"mice": "rats", "chase": "social", "sniff": "nonsocial"}),
        ("sports", "football", some_football, {"drill": "football", "kick": "throw", "receive": "catch"}),
    ],
)
def test_a_walk_through_also_runs_on_real_data(name, data, copy, renamed, hyster, clevrer, tmp_path):
    copy(clevrer.parent / data, tmp_path / data)
    for _, language, code in blocks_of(WALK_THROUGHS[name]):
        # With no lookahead, a learned rule may need the whole recording, so it is not run live.
        for simulated, real in {
            **renamed,
            "/new": "/score",
            "--scene play17 --why": "",
            "--live": "",
            "learner.form=clauses": "",
        }.items():
            code = code.replace(simulated, real)
        save_named_logic(code)
        for command in commands_in(code) if language == "sh" else ():
            hyster(*command)
    assert pl.read_csv(tmp_path / "events.csv")["event"].n_unique() >= 2
    assert (tmp_path / "report.html").exists()
