"""Questions of the forms that tune/ lacks, written from the collision labels of real scenes."""

from dataclasses import replace
from itertools import combinations
from random import Random

import numpy as np

from hyster_ilp.domains.clevrer.camera import FRAMES
from hyster_ilp.domains.clevrer.dynamics.roll_outs import HORIZON
from hyster_ilp.domains.clevrer.episodes import Episode, Happening, Run
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.question_writer import write_questions_about
from hyster_ilp.domains.clevrer.vocabulary import look_of, name_of
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

CUTS = (55, 75)  # frames; after a later one, the labels do not cover the horizon


def collisions_by_scene(scenes: list[Scene], labels: Events) -> dict[str, list[Happening]]:
    places = {scene.name: scene.objects.index for scene in scenes}
    found = {name: [] for name in places}
    for label in labels:
        if label.event == "collision" and label.scene in places:
            pair = tuple(sorted(map(places[label.scene], label.objects)))
            found[label.scene].append(Happening("collision", pair, label.start))
    return found


def about_collisions(scenes: list[Scene], labels: Events) -> list[Question]:
    """Descriptive and explanatory questions whose answers the labels settle."""
    collisions, questions = collisions_by_scene(scenes, labels), []
    for scene in scenes:
        in_view = np.zeros((FRAMES, len(scene.objects)), dtype=bool)
        for index in np.unique(scene.owner):
            frames = scene.clock.frames(scene.time[scene.owner == index])
            in_view[max(frames.min() - 4, 0) : frames.max() + 5, index] = True
        run = Run(np.zeros((*in_view.shape, 2)), in_view, collisions[scene.name])
        episode = Episode([tuple(look_of(scene, index)) for index in range(len(scene.objects))], run, [])
        questions += [
            question
            for question in write_questions_about(episode, scene.name, Random(scene.name))
            if question.kind == "explanatory" or question.text.endswith("happen?") or "collide with" in question.text
        ]
    return questions


def cut_short(scenes: list[Scene], labels: Events) -> tuple[list[Scene], list[Question]]:
    """Scenes that end early, each with a choice between a collision still to come and one that never happens."""
    collisions, shortened, questions = collisions_by_scene(scenes, labels), [], []
    for scene, cut in ((scene, cut) for scene in scenes for cut in CUTS):
        steps, hits = int(cut // scene.clock.step) + 1, collisions[scene.name]
        shown, random = scene.time < steps, Random(f"{scene.name} {cut}")
        pairs = list(combinations(np.unique(scene.owner[shown]).tolist(), 2))
        coming = [hit.objects for hit in hits if cut + 2 < hit.frame <= cut + HORIZON and hit.objects in pairs]
        never = [pair for pair in pairs if pair not in {hit.objects for hit in hits}]
        if coming and never:
            rows = {column: getattr(scene, column)[shown] for column in ("owner", "time", "position")}
            short = replace(scene, name=f"{scene.name} to {cut}", clock=replace(scene.clock, count=steps), **rows)
            offered = [random.choice(coming), random.choice(never)]
            choices = {
                n: f"The {name_of(scene, a)} and the {name_of(scene, b)} collide" for n, (a, b) in enumerate(offered)
            }
            shortened.append(short)
            truth = {0: "correct", 1: "wrong"}
            questions.append(Question(short.name, 0, "What will happen next?", "predictive", choices, truth))
    return shortened, questions
