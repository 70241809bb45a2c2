"""First-order tasks. Aleph runs for real. So does FastLAS where it is installed; elsewhere its output is replayed."""

import os
import re
import subprocess
from dataclasses import replace

import pytest

from hyster_ilp.api import jobs
from hyster_ilp.api.settings import Settings, load_settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.engines.aleph import Aleph
from hyster_ilp.learning.engines.las import FastLas
from hyster_ilp.learning.native import Native
from hyster_ilp.learning.problem import Problem
from hyster_ilp.scene.events import Event
from tests.learning.first_order_tasks import COLOR, first_order_task
from tests.learning.planting import labels_from, wandering
from tests.learning.test_engines import RECORDED, aleph, fastlas, stand_in  # noqa: F401
from tests.space.strategies import scene_from

# ruff: noqa: F811  # the fixtures are imported
REPLAYED = ["attention", "symmetry", "chain"]
RED_AND_FAST = "happens(e(A),T) :- color(A,red), speed(A,T,S), S >= 100."
MODES = COLOR + ":- modeb(1, speed(+object,+time,-value)).\n"


@pytest.fixture
def unaided(monkeypatch):
    """Every native search starts from an objective."""
    monkeypatch.setattr(Problem, "objective", lambda *_: pytest.fail("the native search ran"))


@pytest.fixture
def learn(tmp_path):
    def learn(learner, modes=MODES, planted=RED_AND_FAST):
        (tmp_path / "modes.pl").write_text(modes)
        scenes, settings = wandering(0, 6), Settings(tolerance=0, learner=learner)
        return jobs.learn(scenes, labels_from(planted, scenes), ["e"], modes=tmp_path / "modes.pl", settings=settings)

    return learn


@pytest.fixture
def read_back(learn, tmp_path):
    def read_back(theory, *arguments):
        (tmp_path / "theory.pl").write_text(theory)
        return learn(Aleph(theory=str(tmp_path / "theory.pl")), *arguments)

    return read_back


@pytest.mark.parametrize("name", REPLAYED)
def test_aleph_alone_learns_a_relational_rule(aleph, unaided, name, tmp_path):
    task = first_order_task(name, tmp_path)
    learned = task.learn(aleph)
    assert task.f1(learned.rules) >= 0.95, learned.logic
    assert "first-order, with no shortlist" in learned.text


@pytest.mark.not_installable
@pytest.mark.parametrize("name", REPLAYED)
def test_fastlas_alone_learns_a_relational_rule(fastlas, unaided, name, tmp_path):
    task = first_order_task(name, tmp_path)
    assert task.f1(task.learn(fastlas).rules) >= 0.95


@pytest.mark.parametrize("name", REPLAYED)
def test_recorded_output_of_fastlas(stand_in, unaided, name, tmp_path):
    stand_in("FastLAS", f"cat '{RECORDED / name}.out'")
    task = first_order_task(name, tmp_path)
    assert task.f1(task.learn(FastLas()).rules) >= 0.95


def test_the_native_learner_takes_the_printed_modes_too(tmp_path):
    task = first_order_task("attention", tmp_path)
    assert task.f1(task.learn(Native(folds=0)).rules) >= 0.95


def test_facts_alone_get_a_first_order_task_with_what_they_entail(aleph, unaided):
    """No fact says that a is in c."""
    facts = ["topology(ntpp,a,b). topology(ntpp,b,c).", "topology(po,a,b). topology(po,b,c). topology(dc,a,c)."]
    scenes = [replace(scene_from(facts[number % 2]), name=str(number)) for number in range(12)]
    labels = [Event(scene.name, "labelled", "", "", 0, 0) for scene in scenes]
    labels += [Event(scene.name, "deep", *pair, 0, 0) for scene in scenes[::2] for pair in ("ab", "bc", "ac")]
    learned = jobs.learn(scenes, labels, ["deep"], settings=Settings(learner=aleph))
    assert "happens(deep(A,B),T) :- holds_in(topology(ntpp,A,B),T)." in learned.text


def test_a_kept_task_is_edited_run_by_hand_and_read_back(aleph, learn, tmp_path):
    assert learn(Aleph(keep=str(tmp_path / "kept"))).scores["e"].f1 > 0.97
    task = tmp_path / "kept" / "e" / "task.b"
    task.write_text(
        re.sub(r":- (modeb|determination).*speed.*", "", task.read_text()) + ":- set(noise,500).\n:- set(minacc,0.1).\n"
    )
    goal = f"run('{os.environ.get('HYSTER_ALEPH', 'pack')}')"
    subprocess.run(["swipl", "-g", goal, "-t", "halt", "run.pl"], cwd=task.parent, check=True, capture_output=True)
    logic = learn(Aleph(theory=str(tmp_path / "kept"))).logic
    assert ("color(A,red)" in logic, "speed(A" in logic) == (True, False)


def test_a_theory_means_in_the_rule_file_what_it_meant_in_the_task(read_back):
    modes = MODES + ":- modeb(1,distance(+object,-object,+time,-value)). :- modeb(1,next_time(-time,+time))."
    planted = """happens(e(A),T) :- on_camera(A,T), on_camera(C,T), distance(A,C,T-1,D), D <= 600, color(C,K), K != red,
        speed(A,T,S), S >= 50."""
    theory = """event(A,Now,Before) :-
        distance_at_most(A,C,Before,600), color_red_differs(C,Now), speed_at_least(A,Now,50)."""
    assert read_back(theory, modes, planted).scores["e"].f1 == 1


@pytest.mark.parametrize(
    ("theory", "message"),
    [
        ("event(A,T) :- teleports(A,T).", "no predicate teleports, so it cannot be run"),
        ("event(A,T) :- color_red_hold(A,T).", "Did you mean color_red_holds"),
        ("event(A,T) :- speed_at_least(A,T,Any).", "does not fit the mode"),
        ("event(A,T) :- color_red_holds(A,T). mine(A) :- color_red_holds(A,T).", "Its head must be"),
        ("event(A,T) :- \\+ color_red_holds(A,T).", "What can be negated"),
        ("\n:- shell('touch ran').", "not a rule over its task's predicates, at line 2"),
    ],
)
def test_a_theory_that_cannot_be_run_is_refused(read_back, theory, message):
    with pytest.raises(HysterError, match=message):
        read_back(theory)


def test_settings_reach_aleph_and_the_command_line_wins(aleph, learn, tmp_path):
    learner = load_settings(["learner=aleph", "learner.evalfn=laplace", "learner.noise=0", "learner.nodes=300"]).learner
    modes = MODES + ":- set(nodes,10).\n:- set(minacc,0.75).\n:- set(minpos,3).\n:- determination(e/1,speed/3).\n"
    assert learn(replace(learner, keep=str(tmp_path / "kept")), modes).scores["e"].f1 > 0.9
    settings = dict(re.findall(r"^:- set\((\w+),(.*)\)\.", (tmp_path / "kept/e/task.b").read_text(), re.MULTILINE))
    wanted = {"evalfn": "laplace", "noise": "0", "nodes": "300", "minacc": "0.750000", "minpos": "3"}
    assert wanted.items() <= settings.items()


@pytest.mark.parametrize("learner", [Aleph(), FastLas(), Native()], ids=lambda own: own.name)
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (":- set(nosie,0).", "modes.pl:3: nosie is no setting .* Did you mean noise"),
        (":- set(evalfn,halt).", "modes.pl:3: evalfn must be coverage, "),
        (":- set(recordfile,out).", "modes.pl:3: recordfile is no setting"),
        (":- set(evalfn,shell(ls)).", "modes.pl:3: syntax error"),
        (":- modeb(1,sped(+object,+time,-value)).", "modes.pl:3: nothing defines sped/3. Did you mean speed/3"),
    ],
)
def test_a_mistake_in_a_mode_file_is_named(learn, learner, line, message, tmp_path):
    with pytest.raises(HysterError, match=message):
        learn(learner if learner.name == "native" else replace(learner, keep=str(tmp_path / "kept")), MODES + line)


@pytest.mark.parametrize(
    ("override", "message"),
    [("evalfun=laplace", "Did you mean evalfn"), ("evalfn='a). halt. %'", "must be coverage"), ("minacc=2", "0 to 1")],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(HysterError, match=message):
        load_settings(["learner=aleph", f"learner.{override}"])


@pytest.mark.parametrize("shortlist", [False, True])
def test_cross_validation_and_the_header(aleph, learn, shortlist):
    learned = learn(Aleph(folds=2, shortlist=shortlist, rounds=1))
    assert learned.hypotheses["e"].cross_validated.f1 > 0.8
    assert ("thinned to a shortlist" in learned.text) == shortlist
    given, of = (
        int(own.replace(",", "")) for own in re.search(r"([\d,]+) of ([\d,]+) negatives", learned.text).groups()
    )
    assert 0 < given <= of


@pytest.mark.parametrize("shortlist", [False, True])
def test_the_time_limit_covers_preparing_the_task(stand_in, learn, shortlist):
    stand_in("FastLAS", "true")
    with pytest.raises(HysterError, match="still being prepared"):
        learn(FastLas(time_limit=1e-6, shortlist=shortlist))


def test_names_from_the_data_stay_data(aleph, stand_in, tmp_path):
    value = 'O\'Brien "Ré"). halt. :- %'
    scenes = [
        replace(own, attributes={"color": tuple(value if one == "red" else one for one in own.attributes["color"])})
        for own in wandering(0, 6)
    ]
    labels, modes = labels_from(RED_AND_FAST, wandering(0, 6)), tmp_path / "modes.pl"
    modes.write_text(MODES)
    stand_in("FastLAS", "echo 'event(V0) :- color_o_brien_r_halt_holds(V0), speed_at_least(V0,100), object(V0).'")
    for learner in (Aleph(keep=str(tmp_path / "a"), rounds=1), FastLas(keep=str(tmp_path / "f"))):
        learned = jobs.learn(scenes, labels, ["e"], modes=modes, settings=Settings(tolerance=0, learner=learner))
        assert learned.scores["e"].f1 > 0.95
        assert "halt. :-" in learned.text
    assert not any("Brien" in path.read_text() for path in tmp_path.glob("[af]/e/*"))
