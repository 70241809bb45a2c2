import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyster_ilp.api import answering
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.formats.tracks import write_sim
from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings
from hyster_ilp.domains.clevrer.simulator import simulate
from tests.domains.clevrer.scenes import drawn, rolled

OFF, CHOICES = (Settings(answers=AnswerSettings(**options)) for options in ({"abduction": False}, {"choices": True}))
RULES = load_rules(["refined"])
ACROSS = [(-2, -1.5 + 0.3 * time) for time in range(11)]


def passing(*gaps):
    """Gray rolls past the others, one after another, this far from each."""
    return drawn(ACROSS, *([(-2 - gap, 1.2 * place - 0.6)] * 11 for place, gap in enumerate(gaps)))


def creeping(*speeds):
    return drawn(*([(place - 3, speed * time) for time in range(8)] for place, speed in enumerate(speeds)))


@pytest.mark.parametrize(
    ("scene", "question", "expected", "assumption"),
    [
        (passing(0.7, 0.5), "What color is the object to collide with the gray ball?", "blue", "near frame 35"),
        (passing(0.5, 0.7), "What color is the object to collide with the gray ball?", "red", "near frame 15"),
        (passing(0.5, 0.5), "What color is the first object to collide with the gray ball?", "red", "near frame 15"),
        (passing(0.42, 0.3), "What color is the object to collide with the gray ball?", "blue", "false detection"),
        (creeping(0, 0.012), "What color is the moving object?", "red", "red rubber sphere counts as moving"),
        (creeping(0.03, 0.2), "What color is the stationary object when the video ends?", "gray", "as stationary"),
        (drawn([(-2, 1.2 + 0.2 * time) for time in range(9)]), "What color is the object that exits?", "gray", "exit"),
        (
            drawn([0.0] * 6, [None, None, -2.0, None, None, None]),
            "How many objects collide with the sphere?",
            "0",
            "red rubber sphere, which is barely seen",
        ),
        (drawn([0.0] * 6, [None] * 6), "How many objects collide with the red ball?", "0", "never seen"),
    ],
)
def test_the_cheapest_repair_is_assumed_and_stated(scene, question, expected, assumption):
    reply = answering.ask(scene, question, RULES)
    assert reply.answer == expected
    assert [assumption in text for text in reply.assumed] == [True]
    with pytest.raises(HysterError):
        answering.ask(scene, question, RULES, settings=OFF)


@pytest.mark.parametrize(
    ("scene", "question"),
    [
        (passing(1.5), "What color is the object to collide with the gray ball?"),
        (creeping(0, 0), "What color is the moving object?"),
        (creeping(0.2, 0.2), "What color is the moving object?"),
        (creeping(0.05), "What color is the object that exits?"),
        (creeping(0.05, 0.2), "What color is the moving object?"),
    ],
)
def test_what_was_no_near_miss_is_not_assumed(scene, question):
    with pytest.raises(HysterError, match="the question"):
        answering.ask(scene, question, RULES)


@pytest.mark.parametrize("speed", [1.0, 1.5, 2.0, 2.5, 3.0])
def test_a_clear_collision_is_not_discarded_to_make_a_question_unique(speed):
    """Gray strikes red, which goes on to strike blue."""
    scene = rolled((-2 - 1.5j, speed * 1j), (-2 - 0.6j, 0), (-2 + 0.6j, 0), frames=81)
    assert answering.ask(scene, "How many collisions happen?", RULES).answer == "2"
    with pytest.raises(HysterError, match="different answers: the gray rubber sphere, the blue rubber sphere"):
        answering.ask(scene, "What color is the object that collides with the red ball?", RULES)


def test_one_questions_repair_is_not_seen_by_another():
    texts = [
        "What is responsible for the collision between the gray ball and the red ball?",
        "How many collisions happen?",
    ]
    repaired, plain = answering.answer([passing(0.5)], [Question("s", *item) for item in enumerate(texts)], RULES)
    assert repaired.assumed
    assert (plain.answer, plain.assumed) == ("0", ())


def test_a_trackers_jump_is_no_support_for_a_collision():
    """Gray strikes red, and stops. Later the tracks of red and blue, which lie near each other, both jump apart."""
    gray = [(-2, min(-1.3 + 0.3 * time, -0.4)) for time in range(14)]
    red = [(-2, min(max(0.3 * (time - 3), 0), 0.9) - 0.08 * (time > 10)) for time in range(14)]
    blue = [(-2, 1.45 + 0.08 * (time > 10)) for time in range(14)]
    scene = drawn(gray, red, blue)
    assert answering.ask(scene, "How many collisions happen?", RULES).answer == "2"
    reply = answering.ask(scene, "What color is the object that collides with the red ball?", RULES)
    assert reply.answer == "gray"
    assert ["false detection" in text for text in reply.assumed] == [True]


def test_the_events_in_choices_are_assumed_only_on_request():
    question = "What is responsible for the collision between the gray ball and the blue ball?"
    choices = ["the collision between the gray ball and the red ball"]
    plain, drawing = (answering.ask(passing(0.5, 0.3), question, RULES, choices, how) for how in (None, CHOICES))
    assert (plain.answer, plain.assumed) == ({0: "wrong"}, ())
    assert drawing.answer == {0: "correct"}
    assert drawing.assumed


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_abduction_changes_only_what_had_no_answer_and_says_so(seed):
    made = simulate(4, seed=seed, noise=0.03)
    asked = [question for question in made.questions if question.kind != "predictive"]
    for plain, repaired in zip(*(answering.answer(made.scenes, asked, RULES, how) for how in (OFF, None)), strict=True):
        assert not plain.assumed
        assert repaired == plain or (plain.problem and (repaired.assumed or repaired.problem))


def test_the_commands_say_what_they_assumed(hyster, tmp_path):
    write_sim(tmp_path / "sim_1.json", passing(0.5), [])
    ask = ("ask", "sim_1.json", "What color is the object to collide with the gray ball?", "--rules", "refined")
    assert hyster(*ask).out.startswith("red\nAssumed: the collision between the gray rubber sphere and the red")
    assert len(json.loads(hyster(*ask, "--json").out)["assumed"]) == 1
    assert "No object" in hyster(*ask, "answers.abduction=false", fails=True).err
