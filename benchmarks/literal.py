"""Run the paper's literal program under stock clingo, one solver call for each scene.

For events it shares only the file readers with hyster, so the tests use it as an oracle too. The paper does not print
its logic for questions, so answers come from hyster's, in one more call for each scene.
"""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import clingo
import numpy as np

from hyster_ilp.domains.clevrer.formats.tracks import read_clevrer_tracks
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.history import History
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.labels.events_csv import write_events
from hyster_ilp.io.tracks.tracks_csv import read_tracks_csv
from hyster_ilp.scene.events import Event
from hyster_ilp.scene.scene import Scene

AS_PRINTED = Path(__file__).with_suffix(".lp").read_text()
# The same rules, but with Rule 5 typed so that clingo looks the second position up.
WITH_T_PLUS_1 = AS_PRINTED.replace(
    "displacement(D,V1,T1,T2) :- position(V1,X1,Y1,Z1,T1), position(V1,X2,Y2,Z2,T2),",
    "displacement(D,V1,T1,T1+1) :- position(V1,X1,Y1,Z1,T1), position(V1,X2,Y2,Z2,T1+1),",
).replace("(Z1-Z2)**2, next_time(T1,T2).", "(Z1-Z2)**2.")
SWITCHES = """#show switches(F,T-1) : holdsAt(F,T), not holdsAt(F,T-1).
#show switches(F,T) : holdsAt(F,T), not holdsAt(F,T+1), time(T)."""


def solved(scene: Scene, thresholds: Mapping[str, int], program: str) -> Iterator[tuple[str, clingo.Symbol, int]]:
    origin = np.floor(scene.position.min(axis=0, initial=1e9))
    points = np.rint((scene.position - origin) * 1000).astype(int).tolist()
    facts = [f"time(0..{scene.clock.count - 1}). object(0..{len(scene.objects) - 1})."]
    for owner, time, (x, y) in zip(scene.owner.tolist(), scene.time.tolist(), points, strict=True):
        facts.append(f"on_camera({owner},{time}). position({owner},{x},{y},0,{time}).")
    control = clingo.Control(["--warn=none", *(f"--const={name}={value}" for name, value in thresholds.items())])
    control.add(program + "\n".join(facts))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        for atom in next(iter(models)).symbols(shown=True):
            yield atom.name, atom.arguments[0], atom.arguments[1].number


def literal_events(scene: Scene, thresholds: Mapping[str, int], program: str = AS_PRINTED) -> set[Event]:
    events = set()
    for _, event, time in solved(scene, thresholds, program):
        first, other, *_ = *(scene.objects[index.number] for index in sorted(event.arguments)), ""
        events.add(Event(scene.name, event.name, first, other, scene.clock.frame(time), scene.clock.frame(time)))
    return events


@dataclass(frozen=True)
class Literal(Engine):
    thresholds: Mapping[str, int] = field(default_factory=dict)
    program: str = AS_PRINTED

    def histories(self, prepared: Sequence[Scene], rules: object) -> Iterator[History]:
        for scene in prepared:
            history = History()
            for kind, term, time in solved(scene, self.thresholds, self.program + SWITCHES):
                ground = term.name, *(scene.objects[index.number] for index in term.arguments)
                (history.occurrences if kind == "happens" else history.switches).setdefault(ground, []).append(time)
            yield history


def answer(scenes: Sequence[Scene], engine: Literal, rules: Path, questions: Path, out: Path) -> None:
    from hyster_ilp.api.loading import load_rules
    from hyster_ilp.domains.clevrer.formats.questions import read_questions, write_answers
    from hyster_ilp.domains.clevrer.questions.answers import answer_questions
    from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings

    by_name, rule_set = {scene.name: scene for scene in scenes}, load_rules([rules])
    replies = [
        reply
        for name, own in groupby(read_questions(questions), lambda question: question.scene)
        for reply in answer_questions(list(own), [by_name[name]], rule_set, engine, AnswerSettings(abduction=False))
    ]
    write_answers(out, [(reply.question, reply.answer) for reply in replies])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("thresholds", nargs="+", metavar="NAME=VALUE")
    parser.add_argument("--t-plus-1", action="store_true")
    parser.add_argument("--answer", nargs=2, type=Path, metavar=("RULES", "QUESTIONS"))
    arguments = parser.parse_args()
    values = {name: int(value) for name, value in (pair.split("=") for pair in arguments.thresholds)}
    logic = WITH_T_PLUS_1 if arguments.t_plus_1 else AS_PRINTED
    if arguments.tracks.is_dir():
        scenes = [read_clevrer_tracks(path, "3d")[0] for path in sorted(arguments.tracks.iterdir())]
    else:
        scenes = read_tracks_csv(InputFile(arguments.tracks)).scenes
    if arguments.answer:
        answer(scenes, Literal(thresholds=values, program=logic), *arguments.answer, arguments.out)
    else:
        write_events(arguments.out, [event for scene in scenes for event in literal_events(scene, values, logic)])
