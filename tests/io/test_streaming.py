"""A large table gives the same scenes in pieces as a small one does whole, and is never held as text."""

import numpy as np
import pytest

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io import format as formats
from hyster_ilp.io import sheet
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.tracks import row_store, tracks_csv
from tests.io.test_convert import content

HEADER = "scene,frame,object,x,y,late_words,late_fractions,late_change,constant\n"


def rows():
    for scene in range(12):
        for at in range(8):
            last = scene == 11 and at == 7
            late = "odd,0.5,2.5" if last else f"{at / 4},{at},1.5"
            yield f"{scene},{at},Zoë,{at},1,{late},{scene / 4}\n"


@pytest.fixture
def shrink(monkeypatch):
    def limits():
        monkeypatch.setattr(formats, "_LARGE", 10)
        monkeypatch.setattr(sheet, "_PIECE", 200)
        monkeypatch.setattr(row_store, "_IN_MEMORY", 100)
        monkeypatch.setattr(tracks_csv, "_ROWS_AT_ONCE", 20)

    return limits


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_stream_gives_the_scenes_of_the_whole(save, shrink, shuffled, encoding):
    whole = tracks_csv.FORMAT.read(InputFile(save("whole.csv", HEADER + "".join(rows())))).scenes
    assert (set(whole[0].numbers), set(whole[0].states)) == ({"late_fractions", "late_change"}, {"late_words"})
    lines = np.random.default_rng(0).permutation(list(rows())) if shuffled else rows()
    file = InputFile(save("large.csv", (HEADER + "".join(lines)).replace("\n", "\r\n"), encoding))
    shrink()
    batches = [contents.scenes for contents in tracks_csv.FORMAT.stream(file)]
    assert list(map(len, batches)) == [3] * 4
    assert [(own.name, content(own)) for batch in batches for own in batch] == [
        (own.name, content(own)) for own in whole
    ]
    assert "text" not in vars(file)


@pytest.mark.parametrize(("end", "message"), [("3,9,a,no,1\n", "x is 'no'"), ("3,9,a", "the last row stops early")])
def test_a_late_fault_has_its_line(save, shrink, end, message):
    shrink()
    with pytest.raises(HysterError, match=f":98: {message}"):
        next(tracks_csv.FORMAT.stream(InputFile(save("a.csv", HEADER + "".join(rows()) + end))))


def test_roll_outs_count_towards_the_size_of_a_batch(save, shrink):
    lines = (f"{scene},{kind},{at},a,1,1\n" for scene in "uv" for kind in ("", "future") for at in range(12))
    file = InputFile(save("a.csv", "scene,roll_out,frame,object,x,y\n" + "".join(lines)))
    shrink()
    assert [len(contents.scenes) for contents in tracks_csv.FORMAT.stream(file)] == [1, 1]
