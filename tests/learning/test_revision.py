import json

import pytest

from hyster_ilp.api import jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.settings import Settings
from hyster_ilp.domains.clevrer.simulator import simulate
from tests.helpers import rules_of
from tests.learning.planting import labels_from, wandering

FAST = "#const fast = 150.\n% Kept.\nhappens(e(X),Now) :- speed(X,Now,Speed), Speed >= fast{}. % Also kept.\n"
RED = FAST.format(", color(X,red)")


@pytest.mark.parametrize(
    ("start", "truth", "edit"),
    [
        (FAST.format(""), RED, "also needs color(X,red)"),
        (RED, FAST.format(""), "no longer needs color(X,red)"),
        (FAST.format(", x(X,Now,Where), Where > 700"), FAST.format(""), "no longer needs"),
        (RED.replace("150", "300"), RED, "fast is 150, not 300"),
        (RED, RED + "happens(e(A),T) :- speed(A,T,S), S < 60.", "a further clause"),
        (RED + "happens(e(A),T) :- speed(A,T,S), S < 60.", RED, "is gone"),
    ],
)
def test_one_fault_takes_one_edit(start, truth, edit):
    scenes = wandering(0)
    revision = jobs.revise(scenes, labels_from(truth, scenes), ["e"], rules_of(start), settings=Settings(tolerance=0))
    (made,) = revision.edits
    assert edit in made
    assert revision.before["e"].f1 < 0.97 < revision.after["e"].f1
    assert jobs.detect(scenes, rules_of(revision.text)) == jobs.detect(scenes, revision.rules)


def test_a_new_condition_keeps_the_comments_and_is_shown():
    scenes = wandering(0)
    revision = jobs.revise(
        scenes, labels_from(RED, scenes), ["e"], rules_of(FAST.format("")), settings=Settings(tolerance=0)
    )
    assert "% Kept." in revision.text
    assert "Speed >= fast, color(X,red).  % Also kept." in revision.difference


def test_rules_that_are_right_are_left_alone():
    assert not jobs.revise(wandering(0), labels_from(RED, wandering(0)), ["e"], rules_of(RED)).edits


def test_noise_leads_from_hyster0_to_what_rules_18_and_19_do(hyster):
    hyster("simulate", "--out", "noisy", "--scenes", 60, "--noise", 0.008)
    learn = ["learn", "noisy/tracks", "--labels", "noisy/events.csv", "--start-from"]
    entry = json.loads(
        hyster(*learn, "hyster0", "--event", "entry", "--modes", "passage", "--out", "entry.lp", "--json").out
    )
    assert entry["edits"] == ["entry(V) also needs on_camera(V,T1+2)"]
    hyster(*learn, "entry.lp", "--event", "move", "--modes", "motion", "--out", "revised.lp")

    unseen = simulate(60, seed=1, noise=0.008)
    revised, papers = (
        jobs.score_events(jobs.detect(unseen.scenes, rules), unseen.labels, unseen.scenes, rules)
        for rules in (load_rules(["revised.lp"]), load_rules(["hyster2"]))
    )
    assert all(revised[event].f1 >= papers[event].f1 for event in ("entry", "move"))


def test_only_an_event_that_the_rules_define_can_be_revised(hyster, simulated, tmp_path):
    (tmp_path / "rule.lp").write_text("happens(collide(A,B),T) :- distance(A,B,T,0).")
    outcome = hyster("learn", simulated / "tracks", "--event", "collision", "--start-from", "rule.lp", fails=True)
    assert "do not define collision" in outcome.err
