"""The steps that experiments are made of. Each leaves its rules and predictions in the run's folder."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hyster_ilp.api import answering, jobs
from hyster_ilp.api.doctor import doctor
from hyster_ilp.api.loading import effects, load_modes, load_rules
from hyster_ilp.api.settings import learners
from hyster_ilp.api.tuning import tune
from hyster_ilp.base.errors import warn
from hyster_ilp.base.files import write_text
from hyster_ilp.domains.clevrer.formats.questions import Question, write_answers
from hyster_ilp.domains.clevrer.questions.accuracy import Accuracy, accuracy_by_kind
from hyster_ilp.domains.clevrer.vocabulary import FORESEEING
from hyster_ilp.io.labels.events_csv import write_detections
from hyster_ilp.learning.direction import with_direction
from hyster_ilp.learning.learner import Learner
from hyster_ilp.learning.native import Native
from hyster_ilp.learning.reference import boosted_trees
from hyster_ilp.learning.task import make_task
from hyster_ilp.logic.parts import thresholds_of
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Score

from .config import RunSettings
from .data import Split, load_split
from .provenance import fingerprint
from .tables import SECONDS
from .tables import Row as Row


@dataclass
class Result:
    tables: dict[str, list[Row]]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Bench:
    settings: RunSettings
    folder: Path
    data: dict[str, object] = field(default_factory=dict)  # a fingerprint of each part that the run has used
    costs: dict[str, Row] = field(default_factory=dict)  # of each learned rule, its size and its time
    _splits: dict[tuple[str, str | None], Split] = field(default_factory=dict)

    def split(self, name: str) -> Split:
        if (key := (name, self.settings.space)) not in self._splits:
            split = self._splits[key] = load_split(name, self.settings)
            self.record(" ".join(filter(None, key)), split.scenes, split.labels, split.questions)
        return self._splits[key]

    def record(self, name: str, scenes: Sequence[Scene], labels: Events, questions: Sequence[Question] = ()) -> None:
        self.data[name] = fingerprint(scenes, labels, questions)

    def in_space(self, space: str) -> "Bench":
        return replace(self, settings=replace(self.settings, space=space))

    def _path(self, folder: str, name: str, suffix: str) -> Path:
        return self.folder / folder / (re.sub(r"[^\w.-]+", "_", name).strip("_") + suffix)

    def _write_detections(self, name: str, events: Events) -> None:
        write_detections(self._path("predictions", name, ".csv"), [events], any(event.third for event in events))

    def hand_written(self, source: str, name: str) -> Program:
        rules = load_rules([source], self.settings)
        if self.settings.experiment.same_thresholds:
            shared = thresholds_of(load_rules(self.settings.rules.sets[-1:], self.settings))
            rules = rules.with_constants({name: shared[name] for name in shared.keys() & rules.constants.keys()})
        if self.settings.experiment.tune:
            split = self.split("tune")
            storage = Path(named) if (named := self.settings.tuning.storage) else None
            rules = tune(split.scenes, rules, questions=split.questions, settings=self.settings, storage=storage).rules
        write_text(self._path("rules", name, ".lp"), rules.text())
        return rules

    def learners(self) -> Iterator[Learner]:
        if not self.settings.experiment.every_learner:
            yield self.settings.learner
            return
        for finding in doctor():
            if finding.status == "working":
                yield learners()[finding.learner]()
            elif finding.status == "broken":
                warn(f"Left out the learner {finding.learner}: {finding.detail}")

    def learned(self, learner: Learner, split: Split, name: str, over: Sequence[str] = ()) -> Program:
        # Experiments score on other scenes, so cross-validation would only cost time.
        settings = replace(self.settings, learner=replace(learner, folds=0) if isinstance(learner, Native) else learner)
        started = time.perf_counter()
        found = jobs.learn(
            split.scenes, split.labels, [settings.experiment.event], modes=settings.modes.file, settings=settings
        )
        (hypothesis,) = found.hypotheses.values()
        self.costs[name] = {"conditions": hypothesis.size, SECONDS: time.perf_counter() - started}
        write_text(path := self._path("rules", name, ".lp"), found.text)
        return load_rules([*over, path], settings)

    def events(self, rules: Program, split: Split, name: str) -> dict[str, Score]:
        detected = jobs.detect(split.scenes, rules, self.settings)
        self._write_detections(name, detected)
        return jobs.score_events(detected, split.labels, split.scenes, rules, self.settings)

    def answers(self, rules: Program, split: Split, name: str, foreseeing: bool = False) -> dict[str, Accuracy]:
        """Only the types of question of which some could be answered. Those that need roll-outs are `foreseeing`."""
        questions = [question for question in split.questions if foreseeing or question.kind not in FORESEEING]
        if not questions:
            return {}
        replies = answering.answer(split.scenes, questions, rules, self.settings)
        write_answers(self._path("predictions", name, ".json"), [(reply.question, reply.answer) for reply in replies])
        return {kind: tally for kind, tally in accuracy_by_kind(replies).items() if tally.unanswered < tally.questions}

    def trees(self, seen: Split, unseen: Split, name: str) -> Score:
        settings, event = self.settings, self.settings.experiment.event
        learn, test = (
            make_task(
                event,
                split.scenes,
                split.labels,
                RuleFile(""),
                effects(settings),
                settings.tolerance,
                settings.interpolate,
            )
            for split in (seen, unseen)
        )
        problem = with_direction(learn, load_modes(settings.modes.file) if settings.modes.file else None)
        detected = boosted_trees(problem, test.scenes, settings.seed)
        self._write_detections(name, detected)
        return replace(test, symmetric=problem.task.symmetric).score(detected)


def percentage(accuracy: dict[str, Accuracy], kind: str, per_option: bool = False) -> float | None:
    tally = accuracy.get(kind, Accuracy())
    share = tally.per_option if per_option else tally.per_question
    return None if share is None else round(100 * share, 1)
