from dataclasses import replace

import numpy as np
import pytest

from hyster_ilp.api import jobs
from hyster_ilp.api.doctor import doctor
from hyster_ilp.api.settings import Settings, learners
from hyster_ilp.experiments.film import attention_shot, symmetry_shot
from hyster_ilp.experiments.spatial import as_files
from hyster_ilp.learning.hypothesis import Condition
from hyster_ilp.learning.table.binning import Column
from hyster_ilp.learning.table.entailment import Entailment
from hyster_ilp.logic.parsing import parse
from hyster_ilp.scene.events import Event
from tests.helpers import rules_of
from tests.space.strategies import scene_from

QUICK = Settings(tolerance=0, learner=learners()["native"](folds=0))
PEOPLE = "class(A,person), class(B,person)"
STUDIES = {
    "symmetric": (
        symmetry_shot,
        "symmetry",
        150,
        f"""happens(symmetric,T) :- holds_in(distance(equidistant,center_axis,center(A),center(B)),T), {PEOPLE}.
            happens(symmetric,T) :- holds_in(size(same,A,B),T), {PEOPLE}.""",
    ),
    "att_switch": (
        attention_shot,
        "attention",
        20,
        f"""happens(att_switch,T) :- holds_in(topology(inside,gaze,A),S), holds_in(topology(inside,gaze,B),T),
            time(consecutive,S,T), A != B, {PEOPLE}.""",
    ),
}


@pytest.mark.parametrize(
    ("event", "form"),
    [
        ("symmetric", "csv"),
        ("symmetric", "mixed"),
        ("symmetric", "qualitative"),
        ("att_switch", "csv"),
        ("att_switch", "mixed"),
    ],
)
def test_native_and_aleph_learn_the_papers_rules(event, form, tmp_path):
    generate, modes, count, papers = STUDIES[event]
    random = np.random.default_rng(5)
    seen, (scenes, labels) = (
        as_files(tmp_path / name, [generate(random) for _ in range(count)], form, random) for name in ("seen", "unseen")
    )
    for name in ("native", "aleph"):
        if name == "aleph" and not any(own.learner == name and own.status == "working" for own in doctor()):
            pytest.skip("needs Aleph")
        settings = Settings(tolerance=0, learner=learners()[name]())
        rules = jobs.learn(*seen, [event], modes=modes, settings=settings).rules
        detected = jobs.detect(scenes, rules)
        assert detected == jobs.detect(scenes, rules_of(papers)), rules.logic()
        assert jobs.score_events(detected, labels, scenes, rules, settings)[event].f1 >= 0.95


def test_the_shipped_modes_need_no_attribute(tmp_path):
    random = np.random.default_rng(1)
    scenes, labels = as_files(tmp_path, [attention_shot(random) for _ in range(10)], "numeric", random)
    bare = [replace(scene, attributes={}) for scene in scenes]
    assert "topology(inside,gaze," in jobs.learn(bare, labels, ["att_switch"], modes="attention", settings=QUICK).text


def test_an_example_is_covered_by_what_its_facts_entail():
    chains = ["topology(ntpp,a,b). topology(ntpp,b,c).", "topology(ntpp,a,c). topology(po,b,c)."]
    others = ["topology(ntpp,a,b). topology(po,b,c).", "topology(tpp,a,b). topology(tpp,b,c).", "topology(dc,a,c)."]
    scenes = [replace(scene_from(text), name=str(number)) for number, text in enumerate((chains + others) * 6)]
    labels = [Event(str(number), "labelled", "", "", 0, 0) for number in range(30)]
    for number in (own for own in range(30) if own % 5 < 2):
        labels += [Event(str(number), "deep", *pair, 0, 0) for pair in (("ac", "ab", "bc"), ("ac",))[number % 5]]
    labels += [Event(str(number), "deep", "a", "b", 0, 0) for number in range(2, 30, 5)]
    learned = jobs.learn(scenes, labels, ["deep"])
    assert "happens(deep(A,B),T) :- holds_in(topology(ntpp,A,B),T)." in learned.text
    assert learned.scores["deep"].f1 == 1


def test_the_search_skips_what_a_clause_settles():
    atoms = ["ntpp,A,B", "ntpp,B,C", "pp,A,B", "dc,A,B", "ntpp,A,C", "ec,A,C", "po,A,D"]
    heads = ([*parse(f"holds_in(topology({own}),T) :- p(A,B,C,D,T).", "")][-1].meaning[0].heads[0] for own in atoms)
    entailment = Entailment([Column(Condition(head), [0]) for head in heads])
    assert [atoms[column] for column in entailment.worth_trying([0])] == ["ntpp,B,C", "ntpp,A,C", "ec,A,C", "po,A,D"]
    assert [atoms[column] for column in entailment.worth_trying([0, 1])] == ["po,A,D"]
