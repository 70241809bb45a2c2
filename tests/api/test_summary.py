"""Time budgets and agreement, against figures worked out by hand."""

import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from hyster_ilp import Event, HysterError, HysterWarning, scene_from_array, summary
from hyster_ilp.base.ledger import own_ledger
from hyster_ilp.cli.main import app

FIGURES = ["count", "total", "share", "mean", "median", "latency"]
# At 10 frames a second, seconds 2 to 12 are coded. `a` grooms for 1-3 s, 6-8 s, 9-9.5 s and 11.5-14 s.
CASE = [
    Event("s", "labelled", "", "", 20, 119),
    *(Event("s", "groom", "a", "", first, last) for first, last in ((10, 29), (60, 79), (90, 94), (115, 139))),
    *(Event("s", "bite", "b", "a", frame, frame) for frame in (5, 45, 100)),
]
RATE = ["read.fps=10"]


def figures(made, event, who):
    return made.budgets.filter(event=event, object=who).select(FIGURES).rows()


def test_bouts_are_cut_at_the_edges_of_what_was_coded():
    made = summary(CASE, settings=RATE)
    # 1, 2, 0.5 and 0.5 seconds are left of them.
    assert figures(made, "groom", "a") == [(4, 4.0, 0.4, 1.0, 0.75, 0.0)]
    assert figures(made, "groom", "b") == [(0, 0.0, 0.0, None, None, None)]
    assert figures(made, "bite", "b") == [(2, None, None, None, None, 2.5)]
    assert made.unit == "seconds"


def test_a_bout_across_bins_shares_its_time_and_counts_where_it_starts():
    made = summary(CASE, bin_seconds=4.5, settings=RATE)
    assert made.budgets.filter(event="bite")["start", "end", "coded"].rows() == [
        (2, 6.5, 4.5),
        (6.5, 11, 4.5),
        (11, 12, 1),
    ]
    assert figures(made, "groom", "a") == [
        (2, 1.5, pytest.approx(1 / 3), 1.5, 1.5, 0.0),
        (1, 2.0, pytest.approx(4 / 9), 0.5, 0.5, 2.5),
        (1, 0.5, 0.5, 0.5, 0.5, 0.5),
    ]


def test_a_bout_across_uncoded_time_is_one_and_overlapping_ones_are_one():
    spans = {"labelled": [(0, 9), (20, 29)], "run": [(5, 22), (21, 24), (25, 26)]}
    made = summary([Event("s", name, "", "", *span) for name, own in spans.items() for span in own])
    assert (made.unit, figures(made, "run", "")) == ("frames", [(2, 12, 0.6, 6, 6, 5)])


@pytest.mark.parametrize("seed", range(20))
def test_bins_add_up_to_a_count_of_frames(seed):
    random = np.random.default_rng(seed)
    frames, events = {name: np.zeros(300, dtype=bool) for name in ("labelled", "run")}, []
    for name, longest in (("labelled", 60), ("run", 25)):
        for first, length in random.integers((0, 1), (200, longest), (6, 2)).tolist():
            frames[name][first : first + length + 1] = True
            events.append(Event("s", name, "", "", first, first + length))
    whole, bins = (summary(events, bin_seconds=own, settings=RATE).budgets for own in (None, random.uniform(0.3, 9)))
    for table in (whole, bins):
        assert table["total"].sum() == pytest.approx((frames["run"] & frames["labelled"]).sum() / 10)
        assert table["coded"].sum() == pytest.approx(frames["labelled"].sum() / 10)
    assert bins["count"].sum() == whole["count"].item()


def test_a_share_needs_the_length_which_tracks_give_with_their_step():
    events = [Event("scene", "run", "0", "", 10, 20)]
    assert figures(summary(events), "run", "0") == [(1, 11, None, 11, 11, 10)]
    scene = scene_from_array(np.ones((20, 2, 2)), frames=np.arange(20) * 5, fps=10)
    assert figures(summary(events, scene), "run", "0") == [(1, 1.5, 0.15, 1.5, 1.5, 1)]
    assert figures(summary(events, scene), "run", "1")[0][:3] == (0, 0, 0)


def test_times_in_seconds_need_no_frame_rate():
    table = pl.DataFrame({"event": ["run", "run"], "start_s": [1.0, 5.25], "end_s": [3.0, 6.25]})
    assert figures(summary(table), "run", "") == [(2, 3, None, 1.5, 1.5, 1)]
    with pytest.raises(HysterError, match=r"read\.fps"):
        summary(table, labels=[Event("table", "run", "", "", 3, 9)])


def test_agreement_for_each_recording():
    labels = [Event(name, *rest) for name in "st" for rest in (("labelled", "", "", 0, 99), ("run", "", "", 10, 29))]
    with pytest.warns(HysterWarning, match="do not mention t"):
        made = summary([Event("s", "run", "a", "", 20, 49), Event("s", "run", "a", "", 150, 160)], labels=labels)
    # Of 100 frames, 70 agree, and 0.3 * 0.2 + 0.7 * 0.8 = 0.62 of them would by chance.
    assert made.agreement.rows() == [
        ("s", "run", 10, 20, 10, pytest.approx(1 / 3), 0.5, 0.4, pytest.approx(0.08 / 0.38)),
        ("t", "run", 0, 0, 20, None, 0, 0, 0),
    ]


def test_the_order_of_a_pair_counts_unless_it_is_symmetric():
    events, labels = [Event("s", "bump", "a", "b", 10, 10)], [Event("s", "bump", "b", "a", 11, 11)]
    assert summary(events, labels=labels, symmetric="bump").agreement["f1"].item() == 1
    with pytest.warns(HysterWarning, match="--symmetric bump"):
        assert summary(events, labels=labels).agreement["f1"].item() == 0


def test_the_command_prints_writes_and_draws(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame([event._replace(event=event.event.replace("bite", "$x^$")) for event in CASE]).write_csv("e.csv")

    def run(arguments):
        with own_ledger():
            return (
                CliRunner().invoke(app, f"summary e.csv {arguments} read.fps=10".split(), catch_exceptions=False).stdout
            )

    shown = run("--labels e.csv --out b.csv --agreement-out a.csv --plot p.svg")
    assert "groom a 4 4.00 40.0% 1.00 0.75 0.00" in " ".join(shown.split())
    assert pl.read_csv("b.csv").filter(event="groom", object="a").select(FIGURES).row(0) == (4, 4, 0.4, 1, 0.75, 0)
    assert pl.read_csv("a.csv")["event"].to_list() == ["$x^$", "groom"]
    assert "groom(a), labels" in (tmp_path / "p.svg").read_text()
    assert len(json.loads(run("--bin 5 --json"))["budgets"]) == 6
    with pytest.raises(HysterError, match="more than 0"):
        run("--bin 0")
