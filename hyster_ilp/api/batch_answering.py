"""Answering questions about any number of files. The questions and the replies are held, but not the tracks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hyster_ilp.api.detecting import long_batch
from hyster_ilp.api.loading import for_questions
from hyster_ilp.api.reading import reader
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import Incomplete
from hyster_ilp.base.ledger import note_input
from hyster_ilp.domains.clevrer.formats.questions import Question, read_questions, write_answers
from hyster_ilp.domains.clevrer.questions.answers import answer_questions, compile_questions, known_as
from hyster_ilp.domains.clevrer.questions.replies import Reply
from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings
from hyster_ilp.engine.detection import Engine
from hyster_ilp.logic.checks import sort_of
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.journal import stamp
from hyster_ilp.pipeline.pieces import Files, Piece
from hyster_ilp.pipeline.sources import Source
from hyster_ilp.pipeline.worker import Job, Parts
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

Asked = dict[str, list[Question]]  # by what they call their scene


def answer_in_files(
    sources: Sequence[Source], questions: Path, rules: Program, out: Path | None, settings: Settings
) -> tuple[list[Reply], Incomplete | None]:
    """The replies, without what only `ask` shows; and an error if some files failed."""
    rules = for_questions(rules, settings)
    note_input(questions)
    files = Files(sources, reader(settings, rules))
    with long_batch(files, settings, out, rules.text(), stamp(questions)) as batch:
        listed, asked = read_questions(questions), defaultdict[str, list[Question]](list)
        for question in listed:
            asked[question.scene].append(question)

        def about(names: Iterable[str]) -> Asked:
            return {name: asked[name] for name in names if name in asked}

        def likely(piece: Piece) -> Asked:
            """A file that has not been read is usually named after its scene."""
            read = [scene.name for file in piece.loaded or () for scene in file.contents.scenes]
            names = read if piece.loaded else [Path(path).stem for path in piece.paths]
            return about(asked if files.expected == 1 else known_as(names))

        answering = partial(_answer, rules, settings.answers, settings.engine)
        batch.run(Job("Answering", answering, partial(sort_of, rules)), likely)
        piece_of = {name: index for index, names in enumerate(batch.names) for name in names}
        wanted = defaultdict[int, list[str]](list)
        for called, name in known_as(list(piece_of)).items():
            wanted[piece_of[name]] += [called] * (called in asked)
        given = ((index, batch.part(index, "given")) for index in wanted)
        batch.run_again({at: about(wanted[at]) for at, own in given if own is not None and {*wanted[at]} - {*own}})

        found: dict[str, Iterator[Any]] = {}
        for index, names in wanted.items():
            rows = batch.part(index, "replies") or {}
            found |= {name: iter(rows[name]) for name in names if name in rows}
        replies = [
            _reply(question, *next(found[question.scene]))
            if question.scene in found
            else compile_questions([question], [], rules)[1][0]
            for question in listed
        ]
        if batch.destination:
            write_answers(batch.destination, [(reply.question, reply.answer) for reply in replies])
        return replies, batch.incompleteness()


def _answer(
    rules: Program, settings: AnswerSettings, engine: Engine, scenes: list[Scene], _: Events, piece: Piece
) -> Parts:
    asked, engine = piece.given, replace(engine, witnesses=piece.witnesses)
    names = known_as([scene.name for scene in scenes])
    questions = [question for name, own in asked.items() if name in names for question in own]
    rows = defaultdict(list)
    for reply in answer_questions(questions, scenes, rules, engine, settings):
        answer = reply.answer if isinstance(reply.answer, str | None) else list(reply.answer.items())
        rows[reply.question.scene].append((reply.kind, answer, reply.problem, reply.assumed))
    return {"given": list(asked), "replies": rows}


def _reply(
    question: Question, kind: str, answer: str | list[tuple[str, str]] | None, problem: str, assumed: list[str]
) -> Reply:
    return Reply(question, kind, dict(answer) if isinstance(answer, list) else answer, problem, tuple(assumed))
