"""The code in the README and the docs runs, page by page, on simulated scenes.

A block after a line `<!-- needs: ... -->` cannot run here, and is only parsed. A logic block that begins with
`% NAME.lp` is saved under that name. The walk-throughs also run on a small part of their real data.
"""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest
import typer

from hyster_ilp.api.demo import write_simulation
from hyster_ilp.cli.main import app
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.space import MEASURES

ROOT = Path(__file__).parents[1]
BLOCKS = re.compile(r"^(<!-- needs: [^\n]+ -->\n+)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_simulation(folder, simulate(12, seed=0))
    (folder / "events.csv").rename(folder / "labels.csv")
    shutil.copy(folder / "tracks" / "sim_00000.json", folder / "sim_10013.json")
    return folder


@pytest.fixture
def measures():
    before = dict(MEASURES)
    yield
    MEASURES.clear()
    MEASURES.update(before)


def commands_in(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("hyster ")]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_the_code_on_a_page_runs(page, hyster, examples, tmp_path, measures):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    text, names = page.read_text(encoding="utf-8"), {}
    blocks = BLOCKS.findall(text)
    assert 2 * len(blocks) == len(re.findall("^ *```", text, re.MULTILINE))
    for _, language, code in blocks:
        if language == "prolog" and (name := re.match(r"% (\w+\.[lp]{2})\n", code)):
            (tmp_path / name[1]).write_text(code, encoding="utf-8")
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


@pytest.mark.parametrize(("page", "data", "copy"), [("pose", "rats", some_rats), ("sports", "football", some_football)])
def test_a_walk_through_runs_on_its_real_data(page, data, copy, hyster, clevrer, tmp_path):
    copy(clevrer.parent / data, tmp_path / data)
    blocks = BLOCKS.findall((ROOT / "docs" / f"walk-through-{page}.md").read_text(encoding="utf-8"))
    for _, language, code in blocks:
        if name := re.match(r"% (\w+\.lp)\n", code):
            (tmp_path / name[1]).write_text(code, encoding="utf-8")
        for command in commands_in(code) if language == "sh" else ():
            hyster(*command)
    assert pl.read_csv(tmp_path / "events.csv")["event"].n_unique() >= 2
    assert (tmp_path / "report.html").exists()
