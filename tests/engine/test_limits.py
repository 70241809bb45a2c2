import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.base.limits import Limits, PastLimit
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.solver import shown_terms
from hyster_ilp.scene.names import LARGEST
from tests.helpers import rules_of, scene_of

SCENE = scene_of({"a": [0, 1, 2], "b": [60, 60, 60]})
HARMLESS = "happens(seen(A),T) :- on_camera(A,T).\n"
JOIN = "happens(e(A),T) :- on_camera(A,T), X = 1..9000, Y = 1..9000, Z = 1..9000, X/Y/Z < 0."
ENDLESS = "n(0). n(X+1) :- n(X).\nhappens(e,0) :- n(5)."


@pytest.mark.parametrize(("text", "fast"), [(JOIN, True), (JOIN, False), (ENDLESS, True)])
def test_a_rule_that_explodes_is_stopped_in_time_and_named(text, fast):
    with pytest.raises(PastLimit, match=r"^layer1\.lp:2: .* after 0\.3 seconds"):
        Engine(fast=fast, limits=Limits(seconds=0.3)).detect([SCENE], rules_of(f"{HARMLESS}{text}\n{HARMLESS}"))
    assert Engine(fast=False).detect([SCENE], rules_of(HARMLESS))


@pytest.mark.parametrize("text", ["p(1..9000,1..9000). happens(e,0) :- p(X,X).", ENDLESS])
def test_a_rule_that_fills_memory_is_stopped_and_named(text):
    with pytest.raises(PastLimit, match=r"^layer1\.lp:2: .* after 20 megabytes"):
        Engine(fast=False, limits=Limits(megabytes=20)).detect([SCENE], rules_of(HARMLESS + text))
    assert all(child.memory_info().rss < 200e6 for child in psutil.Process().children())


def test_a_search_that_does_not_end_is_stopped():
    pigeons = "{ in(P,1..13) } = 1 :- P = 1..14. :- in(P,H), in(Q,H), P < Q."
    with pytest.raises(PastLimit, match="before it found an answer set for scene s"):
        Engine(limits=Limits(seconds=0.3)).detect([SCENE], rules_of(HARMLESS + pigeons))


@pytest.mark.parametrize(
    "body",
    [
        "distance(A,B,T,D), D*D < 0",
        "distance(A,B,T,D), S = D*100000, S > 5",
        "distance(A,B,T,D), D**3 > 0",
        "distance(A,B,T,D), D + 2147483000 < 0",
        "time(T), N = #count { A : on_camera(A,T) }, N * 2000000000 > 0",
        "time(T), S = #sum { 2000000000,A : on_camera(A,T) }, S > 0",
        "time(T), 70000 * 70000 < T",
    ],
)
def test_overflow_on_the_plain_path_is_refused_with_its_line(body):
    with pytest.raises(HysterError, match=r"^layer1\.lp:2: a result is past clingo's largest integer"):
        Engine(fast=False).detect([SCENE], rules_of(f"{HARMLESS}happens(e,T) :- {body}."))


@settings(max_examples=40)
@given(
    st.integers(-50_000, 50_000), st.sampled_from(["+", "-", "*", "**"]), st.integers(-3, 3) | st.integers(1, 50_000)
)
def test_checked_arithmetic_is_clingos_own_unless_it_overflows(left, operator, right):
    if (operator, left) == ("**", 0):
        left = 1
    exact = (
        0
        if operator == "**" and right < 0
        else eval(f"({left}){operator}({min(right, 40 + right % 2) if operator == '**' else right})")
    )
    facts = f"l({left}). r({right})."
    (stock,) = shown_terms(f"{facts} #show. #show X{operator}Y : l(X), r(Y).")
    rules = rules_of(f"{facts} happens(e(Z),0) :- l(X), r(Y), Z = X{operator}Y.")
    if -LARGEST - 1 <= exact <= LARGEST:
        assert [event.object for event in Engine(fast=False).detect([SCENE], rules)] == [str(stock)]
    else:
        with pytest.raises(HysterError, match="largest integer"):
            Engine(fast=False).detect([SCENE], rules)


def test_a_term_that_clingo_solves_for_still_binds_its_variable():
    rules = rules_of("n(4). n(N-1) :- n(N), N > 4. happens(e,T) :- n(2*T).")
    assert Engine().fallbacks(rules)
    assert [event.start for event in Engine().detect([SCENE], rules)] == [2]


def test_arithmetic_on_a_name_is_reported():
    rules = rules_of("happens(e(A),T) :- on_camera(A,T), A*T > 0.")
    with pytest.warns(HysterWarning, match=r"layer1\.lp:1: an operation is undefined"):
        assert not Engine(fast=False).detect([SCENE], rules)


def test_questions_about_a_flood_of_events_are_stopped(hyster, simulated, tmp_path):
    (tmp_path / "r.lp").write_text("happens(collision(A,B),T) :- on_camera(A,T), on_camera(B,T), A < B.")
    command = ["answer", simulated / "tracks", "--questions", simulated / "questions.json", "limits.seconds=0.3"]
    assert "The rules for collision fire" in hyster(*command, "--rules", "refined", "--rules", "r.lp", fails=True).err
