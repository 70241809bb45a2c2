from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyster_ilp.api import answering, jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.questions import foresight
from hyster_ilp.domains.clevrer.questions.accuracy import accuracy_by_kind
from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings
from hyster_ilp.domains.clevrer.simulator import simulate, with_noise
from hyster_ilp.domains.clevrer.vocabulary import FORESEEING, name_of
from tests.domains.clevrer.scenes import drawn, rolled
from tests.helpers import random_scene

UNAIDED = Settings(answers=AnswerSettings(given_roll_outs=False))
# Gray glances off red, which goes on to strike blue. Green waits on gray's first course, and brown out of the way.
STARTS = [(-2 - 2j, 2j), (-2.25 - 0.5j, 0), (-3 + 0.4j, 0), (-2 + 1.5j, 0), (0.5, 0)]


@pytest.fixture(scope="module")
def rules():
    return load_rules(["refined"])


def collisions(reply):
    lines = [line.split() for line in reply.answer.splitlines() if "collision" in line]
    return [(words[4], words[-3]) for words in lines]


@pytest.mark.parametrize("step", [1, 5])
@pytest.mark.parametrize(
    ("removed", "expected"),
    [
        ("gray", []),
        ("red", [("gray", "green")]),
        ("blue", [("gray", "red")]),
        ("brown", [("gray", "red"), ("red", "blue")]),
    ],
)
def test_what_if(rules, step, removed, expected):
    scene = rolled(*STARTS, frames=76, step=step)
    assert collisions(answering.ask(scene, f"What if the {removed} ball is removed?", rules)) == expected


def test_only_what_the_removal_reaches_is_simulated(rules):
    simulated = answering.ask(rolled(*STARTS, frames=76), "Without the red ball, what happens?", rules).simulated
    assert [name.split()[0] for name in simulated] == ["gray", "blue", "green", "brown"]
    assert simulated["gray rubber sphere"] == pytest.approx(23, abs=2)
    assert simulated["brown rubber sphere"] == 75


@pytest.mark.parametrize("space", ["3d", "2d"])
def test_what_happens_next(space):
    scene = replace(rolled(*STARTS, frames=36), space=space)
    scene = replace(scene, position=CAMERA.to_pixels(scene.position)) if space == "2d" else scene
    reply = answering.ask(scene, "What happens next?", load_rules(["refined"], Settings(space=space)))
    assert collisions(reply) == [("red", "blue")]
    assert set(reply.chances.values()) == {1}


def test_the_event_rules_judge_the_roll_out(rules):
    never = rules.with_constants({"contact": -1, "close": -1})
    assert collisions(answering.ask(rolled(*STARTS, frames=36), "What happens next?", never)) == []


def test_a_sensitive_outcome_has_a_chance_in_between(rules):
    scene = with_noise(rolled((-2 - 2.5j, 2j), (-2.4 + 0.8j, 0), frames=41), 0.003, np.random.default_rng(0))
    (chance,) = answering.ask(
        scene, "What will happen next?", rules, ["The red ball and the gray ball collide"]
    ).chances.values()
    assert 0.15 < chance < 0.85


def test_an_object_seen_once_is_flagged(rules):
    scene = drawn([(-1, 0)] * 8, [None] * 7 + [(-1, 2.9)])
    (assumption,) = answering.ask(scene, "What will happen next?", rules).assumed
    assert assumption.startswith("a velocity for the red rubber sphere")


def test_a_scene_that_cannot_be_fitted_still_has_its_other_answers(rules):
    scene = drawn([0.0, 0.1, 0.2])
    texts = ["What will happen next?", "How many spheres are moving?"]
    replies = answering.answer([scene], [Question("s", place, text) for place, text in enumerate(texts)], rules)
    assert [reply.answer for reply in replies] == [None, "1"]
    assert "too few samples" in replies[0].problem


def test_roll_outs_in_the_file_are_used_unless_turned_off(rules):
    scene = replace(rolled(*STARTS, frames=76), variants={"without 4": drawn([-3.0] * 16, [None] * 16)})
    filed, own = (
        answering.ask(scene, "Without the brown ball, what happens?", rules, (), how) for how in (None, UNAIDED)
    )
    assert (filed.answer, filed.simulated) == ("nothing", {})
    assert len(collisions(own)) == 2


def test_counterfactuals_agree_with_the_simulators_rerun(rules):
    made = simulate(150, seed=7)
    asked = [question for question in made.questions if question.kind == "counterfactual"]
    assert accuracy_by_kind(answering.answer(made.scenes, asked, rules, UNAIDED))["counterfactual"].per_option >= 0.98


@pytest.mark.parametrize("noise", [0, 0.005])
def test_removing_an_object_that_touches_nothing_changes_no_other_event(rules, noise):
    scenes = simulate(40, seed=8, noise=noise).scenes
    futures = answering.answer(
        scenes, [Question(scene.name, 0, "What happens next?") for scene in scenes], rules, UNAIDED
    )
    checked = 0
    for scene, future in zip(scenes, futures, strict=True):
        names = {item: name_of(scene, index) for index, item in enumerate(scene.objects)}
        seen = [event for event in jobs.detect([scene], rules) if event.event == "collision"]
        expected = {event: chance for event, chance in future.chances.items() if "collision" in event}
        expected |= {f"the collision between the {names[hit.object]} and the {names[hit.other]}": 1 for hit in seen}
        for name in (name for name in names.values() if name not in " ".join(expected)):
            chances = answering.ask(scene, f"Without the {name}, what happens?", rules, (), UNAIDED).chances
            assert {event: chance for event, chance in chances.items() if "collision" in event} == expected
            checked += 1
    assert checked >= 5


def test_an_answer_depends_on_nothing_but_the_tracks_and_its_own_text(rules):
    made = simulate(6, seed=9, noise=0.02)
    together = answering.answer(made.scenes, made.questions, rules, UNAIDED)
    assert any(reply.assumed for reply in together)
    bare = [replace(scene, variants={}) for scene in made.scenes]
    for reply in together:
        (alone,) = answering.answer(bare, [replace(reply.question, truth=None, kind="")], rules)
        assert replace(alone, question=reply.question) == reply


def test_a_scene_is_fitted_once_and_only_when_a_question_needs_it(simulation, rules):
    needy = {scene.name for scene in simulation.scenes[:3]}
    asked = [item for item in simulation.questions if item.scene in needy or item.kind not in FORESEEING]
    with mock.patch.object(foresight, "fit", wraps=foresight.fit) as fit:
        answering.answer(simulation.scenes, asked, rules, UNAIDED)
    assert sorted(call.args[0].name for call in fit.call_args_list) == sorted(needy)


@pytest.mark.parametrize("options", [{"runs": 0}, {"runs": 10**6}, {"choices": True, "abduction": False}])
def test_settings_that_make_no_sense_are_refused(options):
    with pytest.raises(HysterError, match="answers"):
        AnswerSettings(**options)


ANY_TRACKS = [
    "What happens next?",
    "What if the gray object is removed?",
    "What color is the last object to collide with the gray object?",
    "What color is the moving object when the gray object exits?",
    "What is responsible for the gray object's entrance?",
]


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.integers(1, 4),
    st.integers(1, 16),
    st.sampled_from([0.1, 1, 3, 1e4]),
    st.sampled_from([(5, None), (1, 25), (1, 30), (2, 10)]),
)
def test_any_tracks_get_an_answer_or_a_reason(rules, seed, objects, steps, scale, timing):
    scene, looks = random_scene(seed, "s", objects, steps), drawn(*[[0.0]] * objects).attributes
    clock = replace(scene.clock, first=7, step=timing[0], fps=timing[1])
    scene = replace(scene, clock=clock, position=scene.position * min(scale, 10) - scale, space="3d", attributes=looks)
    for reply in answering.answer([scene], [Question("s", *item) for item in enumerate(ANY_TRACKS)], rules):
        assert bool(reply.answer) != bool(reply.problem)
