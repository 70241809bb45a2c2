import json
import re
from dataclasses import replace

import pytest

import hyster_ilp
from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings
from tests.helpers import scene_of

# The red cube hits the blue sphere at step 3, which then hits the green cube at step 6.
PATHS = {
    "r": [-1.3, -1.0, -0.7, *[-0.4] * 7],
    "b": [0, 0, 0, 0, 0.3, 0.6, *[0.9] * 4],
    "g": [1.3] * 7 + [1.6, 1.9, 2.2],
}
LOOKS = {"color": ("red", "blue", "green"), "shape": ("cube", "sphere", "cube"), "material": ("metal",) * 3}
CHAIN = scene_of(PATHS, step=5, fps=25, attributes=LOOKS, space="3d")
RED_BLUE = "the collision between the red metal cube and the blue metal sphere"
BLUE_GREEN = "the collision between the blue metal sphere and the green metal cube"


def test_a_cause_comes_with_its_chain_and_the_rule_for_each_event():
    question = "Which of the following is responsible for the collision between the sphere and the green cube?"
    choices = ["the presence of the red cube", "the red cube's exit"]
    why = hyster_ilp.ask(CHAIN, question, "hyster2", choices=choices, why=True).why
    assert why.chain == ((f"{RED_BLUE} at frame 15", f"{BLUE_GREEN} at frame 30"),)
    assert (why.steps[0].conditions[0].constant, why.steps[0].conditions[0].value) == ("contact", 0.4)
    assert [step.text for step in why.steps[2:]] == [
        "the presence of the red metal cube is a cause: it is in the chain",
        "the exit of the red metal cube is not a cause: no rule detects it",
    ]


def test_an_assumed_event_is_marked_and_shows_what_failed():
    strict = hyster_ilp.load_rules("hyster2").with_constants({"contact": 150_000})
    reply = hyster_ilp.ask(CHAIN, "What color is the object that collides with the red cube?", strict, why=True)
    assert reply.answer == "blue"
    assert f"[assumed] {RED_BLUE} at frame 15" in str(reply.why)
    assert [own.needed for step in reply.why.steps for own in step.conditions if not own.holds] == [160_000]


@pytest.mark.parametrize("given", [True, False])
def test_asking_why_changes_no_answer_and_every_step_bears_it_out(simulation, given):
    settings = hyster_ilp.Settings(answers=AnswerSettings(given_roll_outs=given, runs=3))
    scene, rules = simulation.scenes[0], hyster_ilp.load_rules("refined")
    for question in (own for own in simulation.questions if own.scene == scene.name):
        foresees = question.kind in ("predictive", "counterfactual")
        if given and not foresees:
            continue
        options = {"choices": list(question.choices.values()), "settings": settings}
        reply = hyster_ilp.ask(scene, question.text, rules, why=True, **options)
        assert replace(reply, why=None) == hyster_ilp.ask(scene, question.text, rules, **options)
        assert any(step.status == "simulated" for step in reply.why.steps) == foresees
        assert all(own.holds for step in reply.why.steps if step.status != "assumed" for own in step.conditions)


def test_the_command_prints_a_step_for_each_event_that_is_counted(hyster, simulation, simulated):
    asked = ["ask", simulated / "tracks", "How many collisions happen?", "--scene", simulation.scenes[0].name, "--why"]
    count, _, *lines = hyster(*asked).out.splitlines()
    assert (
        sum(bool(re.match(r"the collision .* at frame \d+  \[\w+\.lp:\d+\]", line)) for line in lines) == int(count) > 0
    )
    assert len(json.loads(hyster(*asked, "--json").out)["why"]["steps"]) == int(count)
