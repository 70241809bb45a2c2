"""Simulated data on disk, and the whole job run on such data."""

from dataclasses import dataclass, replace
from pathlib import Path

from hyster_ilp.api.answering import answer
from hyster_ilp.api.jobs import detect, learn, score_events
from hyster_ilp.api.loading import effects, load_rules, read_layers
from hyster_ilp.api.reporting import report
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.files import new_folder, write_text
from hyster_ilp.domains.clevrer.formats.questions import write_answers, write_questions
from hyster_ilp.domains.clevrer.formats.tracks import write_sim
from hyster_ilp.domains.clevrer.questions.replies import Reply
from hyster_ilp.domains.clevrer.simulator import Simulation, simulate
from hyster_ilp.io.labels.events_csv import write_detections, write_events
from hyster_ilp.learning.induction import Learned
from hyster_ilp.logic.layers import merge
from hyster_ilp.logic.rule_file import parse_rule_file
from hyster_ilp.scene.events import Events
from hyster_ilp.scoring.matching import Score

SCENES = 100  # to learn from, and as many again to test on
_NOISE = 0.002  # floor units, a hundredth of a radius: the rule has to allow for some


@dataclass(frozen=True)
class Demo:
    learned: Learned
    scores: dict[str, Score]  # of the learned and the hand-written collision rule, on unseen scenes
    replies: list[Reply]  # with the learned rule


def write_simulation(folder: Path, simulation: Simulation) -> None:
    """`tracks/sim_N.json`, `events.csv` and `questions.json`."""
    new_folder(folder)
    labels: dict[str, Events] = {}
    for label in simulation.labels:
        labels.setdefault(label.scene, []).append(label)
    for scene in simulation.scenes:
        write_sim(folder / "tracks" / f"sim_{scene.name:0>5}.json", scene, labels.get(scene.name, []))
    write_events(folder / "events.csv", simulation.labels)
    write_questions(folder / "questions.json", simulation.questions)


def demo(out: Path | None = None, settings: Settings | None = None) -> Demo:
    settings = settings or Settings()
    space = settings.space or "3d"
    if out:
        new_folder(out)
    seen, unseen = (simulate(SCENES, seed=seed, noise=_NOISE, space=space) for seed in (0, 1))
    learned = learn(seen.scenes, seen.labels, ["collision"], settings=settings)
    layers = [*read_layers(["hyster2"], space), parse_rule_file(learned.text, "collision.lp")]
    candidates = {
        "learned": merge(layers, effects(settings, layers)),
        "hand-written": load_rules(["hyster2"], settings),
    }
    detected = {name: detect(unseen.scenes, rules, settings) for name, rules in candidates.items()}
    scores = {
        name: score_events(detected[name], unseen.labels, unseen.scenes, rules, settings)["collision"]
        for name, rules in candidates.items()
    }
    # The simulator's own roll-outs would give the answers away.
    unaided = replace(settings, answers=replace(settings.answers, given_roll_outs=False))
    replies = answer(unseen.scenes, unseen.questions, candidates["learned"], unaided)
    if out:
        write_simulation(out / "learn", seen)
        write_simulation(out / "test", unseen)
        write_text(out / "collision.lp", learned.text)
        write_detections(out / "events.csv", [detected["learned"]], has_third=False)
        write_answers(out / "answers.json", [(reply.question, reply.answer) for reply in replies])
        page = report(candidates, lambda _: unseen.scenes, unseen.labels, "Simulated scenes", settings)
        write_text(out / "report.html", page.html)
    return Demo(learned, scores, replies)
