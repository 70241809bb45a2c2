"""`detect --live`, and the same from Python."""

import gc
import json
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hyster_ilp
from hyster_ilp.api.settings import Settings
from hyster_ilp.api.streaming import CsvStream
from hyster_ilp.base.errors import HysterError, HysterWarning
from tests.helpers import rules_of

RULES = """
happens(start(near(A,B)),T) :- distance(A,B,T,D), D < 1500, A < B.
happens(end(near(A,B)),T) :- distance(A,B,T,D), D >= 1500, A < B.
happens(dash(A),T) :- speed(A,T,S), S > 1500.
"""
HEADER = "frame,object,x,y\n"
XS = [5, 4, 1, 1, 2, 2, 1, 1]  # a's. b stays at 0
ROWS = [f"{frame},{name},{x},0\n" for frame, own in enumerate(XS) for name, x in (("a", own), ("b", 0))]
EVENTS = [("dash", "a", "", 1, 1), ("near", "a", "b", 2, 3), ("near", "a", "b", 6, 7)]


def streamed(chunks, rules=RULES, **options):
    skipped, events = {}, []
    stream = CsvStream("stdin", "s", rules_of(rules), Settings(**options), skipped.__setitem__)
    for chunk in chunks:
        events += stream.add(chunk if isinstance(chunk, bytes) else chunk.encode()).events
    return sorted(event[1:] for event in [*events, *stream.close().events]), skipped


@settings(max_examples=15)
@given(st.sets(st.integers(1, 150)))
def test_the_bytes_may_be_cut_anywhere(cuts):
    data = ("\ufeff" + HEADER + "".join(ROWS)).replace("\n", "\r\n").replace(",a,", ',"ä",').strip().encode()
    edges = [0, *sorted(cuts), len(data)]
    events, skipped = streamed(data[start:stop] for start, stop in pairwise(edges))
    assert ({event[0] for event in events}, [event[3:] for event in events]) == (
        {"dash", "near"},
        [e[3:] for e in EVENTS],
    )
    assert not skipped


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("1,a,9,9", "is late"),
        ("3,a,9,9", "already has a row"),
        ("3,c,left,0", "x is 'left'"),
        ("3,c,inf,0", "x is 'inf'"),
        ("3,c,1e300,0", "x is '1e300'"),
        ("3,c,1e12,0", "so far from the other positions"),
        ("3,c,1,", "only one of x and y"),
        ("3,c", "has 2 cells"),
        ("3,c,1,1,1", "has 5 cells"),
        ("3.5,c,1,1", "not a whole frame number"),
        (",c,1,1", "not a whole frame number"),
        ("3,-1,1,1", "names no object"),
        ('3,"c,1,1', "quotation mark"),
        ("99999,c,1,1", "far ahead"),
        ("frame,object,x,y", "x is 'x'"),
    ],
)
def test_a_bad_row_is_reported_and_skipped(row, reason):
    events, skipped = streamed([HEADER, *ROWS[:7], row + "\n", *ROWS[7:]])
    assert events == EVENTS
    assert list(skipped) == [9]
    assert reason in skipped[9]


@pytest.mark.parametrize("gap", [1, 5000])
def test_a_gap_is_a_gap(gap):
    rows = [f"{frame},{name},{x},0\n" for frame in (0, 1, 2 + gap, 3 + gap) for name, x in (("a", 1), ("b", 0))]
    assert streamed([HEADER, *rows]) == ([("near", "a", "b", 0, 1), ("near", "a", "b", 2 + gap, 3 + gap)], {})


@pytest.mark.parametrize("frame", [0, 1, 4])
@pytest.mark.parametrize(
    ("body", "far"),
    [("speed(A,T,S), S > 1500", "-3e6"), ("disp_greater(2000000,A,T,T+1)", "100"), ("x(A,T,X), X > 1500", "8e15")],
)
def test_one_huge_coordinate_is_as_if_it_had_not_come(body, far, frame):
    rules, rows = f"happens(dash(A),T) :- {body}.", [HEADER, *ROWS[::2]]
    expected, _ = streamed([*rows[: frame + 1], f"{frame},a,,\n", *rows[frame + 2 :]], rules)
    rows[frame + 1] = f"{frame},a,{far},0\n"
    for chunks in (rows, ["".join(rows)]):
        events, skipped = streamed(chunks, rules)
        assert (events, list(skipped)) == (expected, [frame + 2])


def test_what_stays_far_off_is_believed():
    rows = [f"{frame},{name},{x + 2 * frame},0\n" for frame in range(9) for name, x in (("a", 0), ("b", 10**7))]
    events, skipped = streamed([HEADER, *rows], "happens(dash(A),T) :- speed(A,T,S), S > 1500.")
    assert (len(skipped), [event[3] for event in events if event[1] == "b"]) == (5, [5, 6, 7])


def test_scenes_may_follow_each_other_or_run_side_by_side():
    in_turn = [f"{scene},{row}" for scene in "uv" for row in ROWS]
    side_by_side = [f"{scene},{row}" for row in ROWS for scene in "uv"]
    for rows in (in_turn, side_by_side):
        assert streamed([f"scene,{HEADER}", *rows]) == (sorted(EVENTS * 2), {})


def test_a_measurement_that_began_as_whole_numbers_is_not_misread():
    rules, rows = (
        "happens(e(A),T) :- pulse(A,T,P), P > 1200.",
        ["frame,object,x,y,pulse\n0,a,0,0,1\n1,a,0,0,1\n2,a,0,0,1\n"],
    )
    with pytest.raises(HysterError, match=r"assumes\(scale\(pulse\),1000\)"):
        streamed([*rows, "3,a,0,0,1.5\n"], rules)
    assert streamed([*rows, "3,a,0,0,1.5\n"], f"{rules} assumes(scale(pulse),1000).")[0] == [("e", "a", "", 3, 3)]


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no header"), ("frame,object,x\n", "has no column y"), ("0,a,1,1\n", "before any header")],
)
def test_a_stream_with_no_usable_header_is_refused(text, message):
    with pytest.raises(HysterError, match=message):
        streamed([text])


def test_the_file_is_what_detect_writes(hyster, simulated, tmp_path):
    hyster("convert", simulated / "tracks", "--out", "all.csv")
    header, *rows = (tmp_path / "all.csv").read_text().splitlines()
    scenes = list(dict.fromkeys(row.split(",")[0] for row in rows))[:4]
    cells, frame = [row.split(",") for row in rows], header.split(",").index("frame")
    rows = [",".join(own) for own in sorted(cells, key=lambda own: (own[0], int(own[frame]))) if own[0] in scenes]
    (tmp_path / "tracks.csv").write_text("\n".join([header, *rows]))
    hyster("detect", "tracks.csv", "--out", "batch.csv")
    shown = hyster("detect", "tracks.csv", "--live", "--out", "live.csv", "--json")
    batch, live = ((tmp_path / name).read_bytes().splitlines(keepends=True) for name in ("batch.csv", "live.csv"))
    assert sorted(live) == sorted(batch)
    assert len([json.loads(line) for line in shown.out.splitlines()]) == len(batch) - 1 > 10
    assert "Delay: collision, at most" in shown.err


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
@pytest.mark.parametrize("ending", ["close", "interrupt"])
def test_events_come_while_the_pipe_is_open_and_the_last_is_ended(tmp_path, ending):
    (tmp_path / "r.lp").write_text(RULES)
    command = [sys.executable, "-m", "hyster_ilp", "detect", "-", "--live", "--rules", "r.lp", "--out", "e.csv"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
    ) as process:
        print(HEADER, *ROWS, sep="", end="", file=process.stdin, flush=True)
        early = [process.stdout.readline().strip() for _ in range(5)]
        assert early[1:] == ["stdin,dash,a,,1,1", "stdin,near,a,b,2,", "stdin,near,a,b,2,3", "stdin,near,a,b,6,"]
        process.stdin.close() if ending == "close" else process.send_signal(signal.SIGINT)
        assert process.stdout.read() == "stdin,near,a,b,6,7\n"
        assert process.stderr.read().splitlines()[-1] == "3 events."
    assert process.returncode == (0 if ending == "close" else 130)
    assert len((tmp_path / "e.csv").read_text().splitlines()) == 4


def test_python_takes_a_frame_at_a_time():
    detector = hyster_ilp.LiveDetector(rules_of(RULES), fps=10)
    news = [detector.add(frame, {"a": (x, 0), "b": {"x": 0, "y": 0}}) for frame, x in enumerate(XS)]
    assert [frame for frame, own in enumerate(news) if own.started] == [2, 6]
    assert {frame: own.events[0][1:] for frame, own in enumerate(news) if own.events} == {2: EVENTS[0], 4: EVENTS[1]}
    assert str(detector.delays) == "Delay: dash, at most 1 step (0.1 s); near, none."
    with pytest.warns(HysterWarning, match="frame 3 is late"):
        assert not detector.add(3, {"a": (0, 0)})
    assert [event[1:] for event in detector.close().events] == EVENTS[2:]
    with pytest.raises(HysterError, match="closed"):
        detector.add(9, {})


def bytes_gained_as_objects_come_and_go():
    rules = rules_of(RULES + "assumes(bridge,2). happens(again(A),T) :- happens(dash(A),T), last_event(dash(A),T,_).")
    stream = CsvStream("stdin", "s", rules, Settings(), print)

    def feed(blocks):
        for block in blocks:
            frames = range(100 * block, 100 * block + 100)
            rows = (
                f"{frame},{frame // 50 + own},{frame // 10 % 2 * 2 * own},0\n" for frame in frames for own in range(2)
            )
            assert stream.add("".join(rows).encode()).events
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    stream.add(HEADER.encode())
    feed(range(12))
    tracemalloc.start()
    before, after = feed(range(12, 26)), feed(range(26, 50))
    return after - before


def test_memory_stays_flat_as_objects_come_and_go():
    # In a process of its own, so that what other tests left behind is not in the count.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        gained = fresh.submit(bytes_gained_as_objects_come_and_go).result()
    assert gained < 50_000  # those 4,800 rows alone would take 150,000 bytes
