"""What users stored with a released version keeps giving the events that it gave then."""

import csv
import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("HYSTER_DATA", "")).resolve()
RULE_FILES = sorted(DATA.glob("released/*/*.lp")) if "HYSTER_DATA" in os.environ else []
# Every other rule file was run on the tracks.csv beside it.
OTHER_TRACKS = {"mice.lp": [DATA / "mice", "read.fps=30"], "moving.lp": [DATA / "caviar"]}


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("rules", RULE_FILES or [None], ids=lambda path: path and f"{path.parent.name}/{path.name}")
def test_a_released_rule_file_gives_its_stored_events(rules, hyster, tmp_path):
    if rules is None:
        pytest.skip("needs real data: set HYSTER_DATA to the folder that holds released/")
    tracks = OTHER_TRACKS.get(rules.name, [rules.with_name("tracks.csv")])
    hyster("detect", *tracks, "--rules", rules, "--out", "events.csv")
    assert rows(tmp_path / "events.csv") == rows(rules.with_suffix(".events.csv"))
