"""CLEVRER's question files, and its submission format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.json_file import expecting, read_json, write_json

Id = int | str
Answer = str | Mapping[Id, str]  # a word or a count; or "correct" or "wrong" for each choice


@dataclass(frozen=True)
class Question:
    scene: str
    id: Id
    text: str
    kind: str = ""  # descriptive, explanatory, predictive or counterfactual, where the file says
    choices: Mapping[Id, str] = field(default_factory=dict)
    truth: Answer | None = None  # used only for scoring


def read_questions(path: Path) -> list[Question]:
    content = read_json(path)
    with expecting(path, "a list of CLEVRER questions"):
        questions = [
            _question(_scene(video["scene_index"]), item)
            for video in ([content] if isinstance(content, dict) else content)
            for item in video["questions"]
        ]
        seen: set[tuple[str, Id]] = set()
        for question in questions:
            if (question.scene, question.id) in seen:
                raise ValueError(f"scene {question.scene} has question {question.id} twice")
            seen.add((question.scene, question.id))
    if not questions:
        raise HysterError(f"{path}: holds no questions.")
    return questions


def _scene(index: object) -> str:
    return str(int(index) if isinstance(index, float) else index).strip()


def _question(scene: str, item: dict[str, Any]) -> Question:
    listed = item.get("choices") or []
    choices = {choice["choice_id"]: choice["choice"].strip() for choice in listed}
    if len(choices) < len(listed):
        raise ValueError(f"question {item['question_id']} of scene {scene} has one choice_id twice")
    truth: Answer | None = _word(item.get("answer"))
    if listed:
        marks = {choice["choice_id"]: mark for choice in listed if (mark := _word(choice.get("answer")))}
        truth = marks if len(marks) == len(choices) else None
    kind = _word(item.get("question_type")) or ""
    return Question(scene, item["question_id"], item["question"].strip(), kind, choices, truth)


def _word(value: object) -> str | None:
    return None if value is None else str(value).strip().lower() or None


def write_questions(path: Path, questions: Sequence[Question]) -> None:
    def entry(question: Question) -> dict[str, Any]:
        fields: dict[str, Any] = _entry(question, question.truth) | {
            "question": question.text,
            "question_type": question.kind,
        }
        for choice in fields.get("choices", []):
            choice["choice"] = question.choices[choice["choice_id"]]
        return fields

    write_json(path, _by_scene((question.scene, entry(question)) for question in questions))


def write_answers(path: Path, answers: Iterable[tuple[Question, Answer | None]]) -> None:
    """Write a submission. A question with no answer gets empty strings, which no scorer takes as right."""
    write_json(path, _by_scene((question.scene, _entry(question, answer)) for question, answer in answers))


def _entry(question: Question, answer: Answer | None) -> dict[str, Any]:
    if not question.choices:
        return {"question_id": question.id, "answer": answer or ""}
    marks = answer if isinstance(answer, Mapping) else {}
    choices = [{"choice_id": choice, "answer": marks.get(choice, "")} for choice in question.choices]
    return {"question_id": question.id, "choices": choices}


def _by_scene(entries: Iterable[tuple[str, dict[str, Any]]]) -> list[dict[str, Any]]:
    scenes: dict[str, list[dict[str, Any]]] = {}
    for scene, entry in entries:
        scenes.setdefault(scene, []).append(entry)
    return [
        {"scene_index": int(scene) if scene.isdecimal() else scene, "questions": questions}
        for scene, questions in scenes.items()
    ]
