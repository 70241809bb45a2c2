"""The edits that are worth trying on an event's rules."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.engine.evaluation import ROW, SCENE, evaluate
from hyster_ilp.engine.planning import plan
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.unfolding import DoesNotSplit, Unfolder
from hyster_ilp.learning.decoding.decoders import WHOLE_SCENE, Decoding
from hyster_ilp.learning.hypothesis import T
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.revision import edits
from hyster_ilp.learning.revision.edits import Edit
from hyster_ilp.learning.search.coverage import Candidates
from hyster_ilp.learning.search.objective import Objective, middle_of_best
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.search.theory import Test
from hyster_ilp.learning.writing import Names, write_condition, write_hypothesis
from hyster_ilp.logic.program import Program, depended_on, in_use
from hyster_ilp.logic.statements import HAPPENS, Statement, lasting_part
from hyster_ilp.logic.terms import Compare, Literal, Var, variables

_CONDITIONS_TO_TRY = 4  # for each clause
_FACTORS = (1 / 4, 1 / 2, 0.8, 1.25, 2, 4)
_LARGEST_TO_SCALE = 2**29
_NOW = Var("#now")


@dataclass(frozen=True)
class Proposer:
    problem: Problem
    settings: SearchSettings

    def edits(self, rules: Program) -> Iterator[tuple[Edit, float]]:
        """Each edit with its size."""
        own = [
            rule
            for rule in rules.statements
            if any((lasting_part(event) or event).name == self.problem.task.name for event in rule.subjects(HAPPENS))
        ]
        yield from ((edit, 1) for edit in _other_thresholds(rules, own))
        clauses = {clause: self._cells(rules, clause) for clause in own if clause.normal}
        for clause, cells in clauses.items():
            yield from ((edit, 1) for edit in self._stricter(rules, clause, cells))
            yield from ((edit, 1) for edit in edits.with_one_condition_less(rules, clause))
            if len(own) > 1:
                yield edits.without_clause(rules, clause), 1
        if clauses and not self.problem.task.lasting:
            yield from self._further_clause(rules, np.concatenate(list(clauses.values())))

    def _cells(self, rules: Program, clause: Statement) -> Ints:
        """Where the clause's conditions hold, whatever its guards say; everywhere, if NumPy cannot tell."""
        examples, task, (event, moment) = self.problem.examples, self.problem.task, clause.heads[0].args
        objects, facts = variables(event), SceneFacts(task.scenes, rules.assumptions, rules.symbols)
        everywhere, found = np.arange(len(examples)), np.zeros(len(examples), dtype=bool)
        if len(objects) != len(examples.tracks):
            return everywhere
        rows = {SCENE: examples.scene, _NOW: examples.time - task.lead, ROW: everywhere}
        try:
            for conjunction in Unfolder(rules).unfold([*clause.body, Compare(_NOW, "=", moment)]):
                conditions = tuple(item for item in conjunction if not isinstance(item, Literal))
                steps = plan(conditions, [_NOW, *objects], objects)
                for tracks in [examples.tracks, examples.tracks[::-1]][: 1 + task.symmetric]:
                    for piece in evaluate(steps, rows | dict(zip(objects, tracks, strict=True)), facts, clause.where):
                        found[piece[ROW]] = True
        except DoesNotSplit:
            return everywhere
        return np.flatnonzero(found)

    def _stricter(self, rules: Program, clause: Statement, cells: Ints) -> Iterator[Edit]:
        problem, task, columns = self.problem, self.problem.task, self.problem.tables[0].columns
        (event,), moment = clause.subjects(HAPPENS), clause.heads[0].args[1]
        objects = variables(event)
        momentary = [index for index, column in enumerate(columns) if column.condition.is_momentary]
        # The table says where an event is under way, which is no guide to where it ends.
        if not momentary or len(objects) != len(task.objects) or (task.lasting and event.name == "end"):
            return
        own = {**dict(zip(map(str, task.objects), map(str, objects), strict=True)), str(T): str(moment)}
        taken = {variable.name for variable in variables(*clause.terms)}
        for column, level in _best_tests(problem.objective(self.settings), cells, np.array(momentary)):
            condition = columns[column].at(level)
            shift = condition.steps[0] + task.lead
            literals, constant = write_condition(task, replace(condition, steps=(shift, shift)), _free_names(rules))
            yield edits.with_condition(rules, clause, _in_the_clauses_words(literals, own, taken), constant)

    def _further_clause(self, rules: Program, covered: Ints) -> Iterator[tuple[Edit, float]]:
        """One for the labels near which no clause's conditions hold."""
        examples, task = self.problem.examples, self.problem.task
        remaining = examples.without_labels(examples.label[covered])
        if not remaining.reachable:
            return
        problem, limits = self.problem, replace(self.settings, max_clauses=1)
        decoder = problem.parts.decoder(task, problem.tables[0])
        objective = Objective(replace(remaining, labels=remaining.reachable), problem.tables, decoder, limits)
        if (theory := problem.parts.search(objective)).clauses:
            hypothesis = objective.hypothesis(theory)
            revised = edits.with_logic(rules, write_hypothesis(task, hypothesis, _free_names(rules)))
            yield Edit(f"{task.name} has a further clause", revised), math.sqrt(1 + hypothesis.size)


def _best_tests(objective: Objective, cells: Ints, columns: Ints) -> list[Test]:
    """The best to add to a clause that is not in the table, but holds at these cells. Its decoding is not known."""
    candidates = Candidates(0, columns, cells, objective.tables[0].levels[columns].take(cells, axis=1))
    errors = np.min([objective.errors_with(candidates, Decoding(reach)) for reach in (0, 1, WHOLE_SCENE)], axis=0)
    best = np.argsort(errors.min(axis=1) + objective.prices(candidates), kind="stable")[:_CONDITIONS_TO_TRY]
    return [Test(int(columns[index]), middle_of_best(errors[index])) for index in best]


def _other_thresholds(rules: Program, clauses: list[Statement]) -> Iterator[Edit]:
    helpers = [rule for rule in rules.statements if HAPPENS not in rule.defines]
    needed = depended_on(clauses, helpers)
    for name, constant in in_use(
        rules.constants, [*clauses, *(rule for rule in helpers if rule.defines & needed)]
    ).items():
        if isinstance(value := constant.value, int) and abs(value) < _LARGEST_TO_SCALE:
            scaled = {int(float(f"{value * factor:.2g}")) for factor in _FACTORS}
            adjacent = {value - 1, value + 1} if abs(value) < 10 else set()
            yield from (edits.with_threshold(rules, name, other) for other in sorted((scaled | adjacent) - {value}))


def _free_names(rules: Program) -> Names:
    return Names([*rules.constants, *re.findall(r"\w+", " ".join(rule.text for rule in rules.statements))])


def _in_the_clauses_words(literals: str, own: dict[str, str], taken: set[str]) -> str:
    """With the clause's names for A, B and T, and any other variable kept apart from the clause's."""
    names, renamed = Names(taken), dict(own)

    def rename(word: re.Match[str]) -> str:
        if word[0][0] != '"' and word[0] not in renamed:
            renamed[word[0]] = names.new(word[0])
        return renamed.get(word[0], word[0])

    return re.sub(r'"(?:\\.|[^"\\])*"|\b[A-Z]\w*', rename, literals)
