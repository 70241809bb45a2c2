from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api import answering
from hyster_ilp.api.loading import load_rules
from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.questions.accuracy import accuracy_by_kind
from hyster_ilp.domains.clevrer.questions.queries import parse
from hyster_ilp.domains.clevrer.simulator import simulate
from tests.helpers import rules_of, scene_of

# The sphere enters and strikes the cube, which strikes the cylinder, which leaves. The green sphere looks on.
CHAIN = scene_of(
    {
        "0": [None, -2.0, -1.5, -0.95, -0.9, -0.9, -0.9, -0.9, -0.9, -0.9],
        "1": [-0.5, -0.5, -0.5, -0.5, -0.1, 0.3, 0.35, 0.35, 0.35, 0.35],
        "2": [0.75, 0.75, 0.75, 0.75, 0.75, 0.75, 1.1, 1.45, None, None],
        "3": [(0, 2)] * 10,
    },
    step=5,
    space="3d",
    attributes={
        "color": ("gray", "red", "blue", "green"),
        "material": ("metal", "rubber", "metal", "rubber"),
        "shape": ("sphere", "cube", "cylinder", "sphere"),
    },
)


@pytest.fixture(scope="module")
def rules():
    return load_rules(["hyster2"])


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many collisions happen?", "2"),
        ("how many collisions are there", "2"),
        ("Are there collisions after the cylinder exits the scene?", "no"),
        ("How many collisions happen before the cylinder exits the scene?", "2"),
        ("How many collisions happen after the collision between the cube and the gray object?", "1"),
        ("How many objects are there?", "4"),
        ("HOW MANY BALLS ARE MOVING", "1"),
        ("How many stationary objects are there when the video begins?", "3"),
        ("How many stationary objects are there when the video ends?", "3"),
        ("Are there any moving metal objects when the video ends?", "no"),
        ("Are there any stationary spheres?", "yes"),
        ("Is there a matte block", "yes"),
        ("Do any shiny things leave?", "yes"),
        ("What shape is the moving object when the grey ball enters the scene?", "sphere"),
        ("What is the color of the object that is moving when the cylinder exits the scene?", "blue"),
        ("What colour is the first object to collide with the cube?", "gray"),
        ("What material is the second object that collides with the cube?", "metal"),
        ("What shape is the last object to collide with the red object?", "cylinder"),
        ("What color is the object that exits the scene?", "blue"),
        ("What color is the shiny gray ball?", "gray"),
    ],
)
def test_descriptive(rules, question, expected):
    assert answering.ask(CHAIN, question, rules).answer == expected


@pytest.mark.parametrize("negation", ["", "not "])
def test_responsibility_runs_along_the_chain(rules, negation):
    choices = {
        "the gray sphere's entrance": True,
        "the presence of the metal sphere": True,
        "the cube’s colliding with the gray object": True,
        "the presence of the green object": False,
        "the presence of the purple object": False,
        "the collision between the gray object and the cylinder": False,
    }
    reply = answering.ask(
        CHAIN, f"Which of the following is {negation}responsible for the cylinder's exit?", rules, list(choices)
    )
    assert [mark == "correct" for mark in reply.answer.values()] == [
        value != bool(negation) for value in choices.values()
    ]


def test_a_later_event_is_no_cause(rules):
    causes = answering.ask(
        CHAIN, "What is responsible for the collision between the cube and the gray sphere", rules
    ).answer
    assert causes.splitlines() == [
        "the presence of the gray metal sphere",
        "the presence of the red rubber cube",
        "the entry of the gray metal sphere",
    ]


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (
            "How many pyramids are moving?",
            r'at "pyramids" \(column 10\)\.\nAfter "How many" could come: .*collision.*cube',
        ),
        ("What color is the", "at its end"),
        ("", "First could come: are, do, how"),
        ("What color is the first object to collide with the purple cube?", "There is no purple cube"),
        ("How many objects are moving when the cube enters the scene?", "There is no entry of the cube"),
        (
            "What is responsible for the collision between the cube and the green object?",
            "There is no collision between",
        ),
        ("What shape is the object to collide with the sphere?", "more than one sphere"),
        ("What color is the third object to collide with the cube?", "No object"),
        ("What color is the object to collide with the cube?", "Several objects"),
        ("Without the purple cube, what will happen?", "There is no purple cube"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(rules, question, message):
    with pytest.raises(HysterError, match=message):
        answering.ask(CHAIN, question, rules)


def test_an_event_that_no_rule_defines_is_not_counted_as_zero():
    with pytest.raises(HysterError, match="do not define entry"):
        answering.ask(
            CHAIN, "How many objects enter the scene?", rules_of("happens(collision(A,B),T) :- distance(A,B,T,0).")
        )


def test_an_attribute_that_the_tracks_lack_is_not_counted_as_zero(rules):
    with pytest.raises(HysterError, match="one color"):
        answering.ask(replace(CHAIN, attributes={}), "How many red objects are moving?", rules)


def test_in_a_batch_the_other_questions_are_still_answered(rules):
    asked = [("s", "Why?"), ("elsewhere", "How many collisions happen?"), ("s", "How many collisions happen?")]
    questions = [Question(scene, number, text, "descriptive", truth="2") for number, (scene, text) in enumerate(asked)]
    replies = answering.answer([CHAIN], questions, rules)
    assert [bool(reply.problem) for reply in replies] == [True, True, False]
    assert accuracy_by_kind(replies)["descriptive"].per_question == 1 / 3


WORDS = "how many what is the red cube 's are moving when video ends ) ?"


@given(st.lists(st.sampled_from(WORDS.split())) | st.lists(st.text()))
def test_any_text_is_a_query_or_a_clear_error(words):
    with suppress(HysterError):
        assert parse(" ".join(words)).name in ("exists", "count", "which", "among", "not_among")


def test_with_true_events_the_answers_are_the_simulators():
    """The queries mean what the simulator means, apart from any rule for detecting events."""
    made = simulate(25, seed=5, step=1)
    wrong = []
    for scene in made.scenes:
        happenings = [
            f"happens({label.event}({','.join(label.objects)}),{label.start})."
            for label in made.labels
            if label.scene == scene.name
        ]
        never = [f"happens({name}(A),-1) :- object(A)." for name in ("entry", "exit", "move", "stop")]
        rules = rules_of("\n".join([*happenings, *never, "initially(moving(A)) :- speed(A,0,S), S > 2."]))
        asked = [
            item for item in made.questions if item.scene == scene.name and item.kind in ("descriptive", "explanatory")
        ]
        wrong += [reply for reply in answering.answer([scene], asked, rules) if not reply.is_right]
    assert not wrong


def test_all_four_kinds_are_answered_from_simulated_tracks(simulation, rules):
    accuracy = accuracy_by_kind(answering.answer(simulation.scenes, simulation.questions, rules))
    assert len(accuracy) == 4
    assert all(tally.per_question > 0.75 for tally in accuracy.values())
