"""Our own roll-outs, and abduction. The first argument names a study, and any others are its own."""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.generated_questions import about_collisions, collisions_by_scene, cut_short
from benchmarks.measuring import HYSTER, clevrer, run
from hyster_ilp.api import answering
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.api.settings import Settings
from hyster_ilp.domains.clevrer.dynamics.physics import as_points
from hyster_ilp.domains.clevrer.episodes import Happening
from hyster_ilp.domains.clevrer.formats.questions import Question, read_questions
from hyster_ilp.domains.clevrer.questions import foresight
from hyster_ilp.domains.clevrer.questions.accuracy import accuracy_by_kind
from hyster_ilp.domains.clevrer.questions.answers import Stage, compile_questions
from hyster_ilp.domains.clevrer.questions.replies import Reply
from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.engine.history import History
from hyster_ilp.scene.scene import Scene

RULES = "refined"
_APART, _TOUCHING, _FRAMES = 0.55, 0.45, 10


def answers(scenes: list[Scene], questions: list[Question], rules: str = RULES, **options: object) -> list[Reply]:
    settings = Settings(answers=AnswerSettings(given_roll_outs=False, **options))
    return answering.answer(scenes, questions, load_rules([rules]), settings)


def show(name: str, replies: Iterable[Reply]) -> None:
    """Per question, with per option in brackets."""
    figures = [
        f"{kind} {100 * tally.per_question:.1f}" + (f" ({100 * tally.per_option:.1f})" if tally.options else "")
        for kind, tally in accuracy_by_kind(replies).items()
    ]
    print(f"{name:<32}", *figures, sep="  ", flush=True)


def each_part(scenes: list[Scene], questions: list[Question]) -> None:
    show("defaults", answers(scenes, questions))
    show("hyster2", answers(scenes, questions, "hyster2"))
    for options in ({"abduction": False}, {"runs": 1}, {"choices": True}):
        show(
            " ".join(f"answers.{key}={value}" for key, value in options.items()), answers(scenes, questions, **options)
        )


def accuracy(split: str = "dev") -> None:
    scenes, questions = read_tracks([clevrer() / split / "tracks"]).scenes, read_questions(_questions_of(split))
    each_part(scenes, questions)
    table = foresight.as_table
    with mock.patch.object(foresight, "as_table", lambda *arguments: np.zeros_like(table(*arguments))):
        show("simulating every object", answers(scenes, [item for item in questions if item.kind == "counterfactual"]))


def generated(size: str = "1000") -> None:
    tracks = read_tracks(sorted((clevrer() / "learn").iterdir())[: int(size)])
    shortened, predictive = cut_short(tracks.scenes, tracks.labels)
    each_part([*tracks.scenes, *shortened], [*about_collisions(tracks.scenes, tracks.labels), *predictive])


def simulated(size: str = "500") -> None:
    for noise in (0, 0.01):
        made = simulate(int(size), seed=100, noise=noise)
        for rules in (RULES, "hyster2"):
            show(f"{rules}, noise {noise}", answers(made.scenes, made.questions, rules))


def errors() -> None:
    """Each wrong answer on tune/ is put again, with the labelled collisions in place of the detected ones."""
    tracks, questions = read_tracks([clevrer() / "tune" / "tracks"]), read_questions(_questions_of("tune"))
    rules, settings = load_rules([RULES]), Settings()
    wrong = [reply.question for reply in answers(tracks.scenes, questions) if not reply.is_right]
    stage = Stage(compile_questions(wrong, tracks.scenes, rules)[0], rules, settings.engine, settings.answers)
    labelled = collisions_by_scene(tracks.scenes, tracks.labels)
    detected = list(settings.engine.histories(stage.scenes, rules))
    corrected = [_with(labelled[scene.name], scene, own) for scene, own in zip(stage.scenes, detected, strict=True)]
    replies, causes = stage.replies(range(len(corrected)), corrected), Counter()
    for scene, history, queries in zip(stage.scenes, detected, stage.queries, strict=True):
        for query in queries:
            if len(set(scene.owner)) < len(scene.objects) or _contradicts(scene, history, labelled[scene.name]):
                cause = "tracks"
            elif replies[query.place].is_right:
                cause = "events: collisions"
            elif query.kind == "counterfactual":
                cause = "dynamics"
            else:
                cause = "other events, or meaning"
                print(f"{scene.name}: {query.question.text} {query.question.truth}; not {replies[query.place].answer}")
            causes[cause, query.kind] += 1
    print(*(f"{number:3}  {cause}: {kind}" for (cause, kind), number in sorted(causes.items())), sep="\n")


def _with(collisions: list[Happening], scene: Scene, history: History) -> History:
    others = {event: times for event, times in history.occurrences.items() if event[0] != "collision"}
    for hit in collisions:
        others["collision", *(scene.objects[index] for index in hit.objects)] = [round(hit.frame / scene.clock.step)]
    return replace(history, occurrences=others)


def _contradicts(scene: Scene, history: History, collisions: list[Happening]) -> bool:
    """Whether a labelled pair is well apart at the time, or a detected one touches and has no label."""
    position = np.full((scene.clock.count, len(scene.objects)), np.nan, dtype=complex)
    position[scene.time, scene.owner] = as_points(scene.position)
    frames = scene.clock.frames(np.arange(scene.clock.count))

    def distance(pair: tuple[int, ...], frame: int) -> float:
        gaps = np.abs(position[:, pair[0]] - position[:, pair[1]])[np.abs(frames - frame) <= _FRAMES]
        return np.nan_to_num(gaps, nan=np.inf).min()

    unlabelled = [
        (pair, scene.clock.frame(times[0]))
        for (event, *names), times in history.occurrences.items()
        if event == "collision"
        and (pair := tuple(sorted(map(scene.objects.index, names)))) not in {hit.objects for hit in collisions}
    ]
    return any(distance(hit.objects, hit.frame) > _APART for hit in collisions) or any(
        distance(*hit) < _TOUCHING for hit in unlabelled
    )


def cost() -> None:
    """Whole commands on dev/, on one core: the best of three."""
    videos, tracks = json.loads(_questions_of("dev").read_text()), clevrer() / "dev" / "tracks"
    for video in videos:
        video["questions"] = [item for item in video["questions"] if item["question_type"][0] in "de"]
    one = min(tracks.iterdir())
    with tempfile.TemporaryDirectory() as folder:
        (fewer := Path(folder) / "questions.json").write_text(json.dumps(videos))
        commands = {
            "descriptive and explanatory": [
                *HYSTER,
                "answer",
                tracks,
                "--rules",
                RULES,
                "--questions",
                fewer,
                "--json",
            ],
            "all four types": [
                *HYSTER,
                "answer",
                tracks,
                "--rules",
                RULES,
                "--questions",
                _questions_of("dev"),
                "--json",
            ],
            "importing NumPy and clingo": [sys.executable, "-c", "import numpy, clingo"],
            "ask, descriptive": [*HYSTER, "ask", one, "How many collisions happen?", "--rules", RULES],
            "ask, predictive": [*HYSTER, "ask", one, "What will happen next?", "--rules", RULES],
        }
        rounds = [[run(*command) for command in commands.values()] for _ in range(3)]
    best = [min(runs, key=lambda result: result.seconds) for runs in zip(*rounds, strict=True)]
    for name, result, base in zip(commands, best, (0, 0, 2, 2, 2), strict=True):
        print(f"{name:<32}{result}, {result.seconds / best[base].seconds:.1f}×")


def constants() -> None:
    from benchmarks.dynamics_constants import print_constants

    tracks = read_tracks([clevrer() / "learn"])
    print_constants(tracks.scenes, tracks.labels)


def _questions_of(split: str) -> Path:
    return clevrer() / split / "questions.json"


if __name__ == "__main__":
    studies = {study.__name__: study for study in (accuracy, generated, simulated, errors, cost, constants)}
    if not sys.argv[1:] or sys.argv[1] not in studies:
        raise SystemExit(f"Name one of: {', '.join(studies)}.")
    studies[sys.argv[1]](*sys.argv[2:])
