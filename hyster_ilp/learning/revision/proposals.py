"""The edits that are worth trying on an event's rules. The table of conditions picks them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.engine.joins.evaluation import ROW, SCENE
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.topics import CannotCompile
from hyster_ilp.learning.decoding.decoders import WHOLE_SCENE, Decoding
from hyster_ilp.learning.hypothesis import T
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.revision import edits
from hyster_ilp.learning.revision.edits import Edit
from hyster_ilp.learning.search.coverage import Candidates
from hyster_ilp.learning.search.objective import Objective, middle_of_best
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.search.theory import Test
from hyster_ilp.learning.writing.conditions import ConditionWriter
from hyster_ilp.learning.writing.events import rules_for
from hyster_ilp.learning.writing.names import Names, names_in
from hyster_ilp.logic.bodies import Item, changed, terms_in
from hyster_ilp.logic.program import Program, depended_on, in_use
from hyster_ilp.logic.statements import HAPPENS, HOLDS, Statement
from hyster_ilp.logic.terms import Compare, Fn, Literal, Term, Var, lasting_part, substituted, variables

_CONDITIONS_TO_TRY = 4  # for each clause, since each costs a run of the rules
_FACTORS = (1 / 4, 1 / 2, 2 / 3, 0.8, 1.25, 1.5, 2, 4)  # for a threshold; a later edit can move it again
_SMALL = 10  # below this a number is likely a count, and its neighbours are tried too
_LARGEST_TO_SCALE = 2**29  # four times this is past clingo's integers
_NOW = Var("#now")


class Proposer:
    def __init__(self, problem: Problem, settings: SearchSettings) -> None:
        self._problem, self._task, self._settings = problem, problem.task, settings
        self._objective = problem.objective(settings)

    def edits(self, rules: Program) -> Iterator[Edit]:
        clauses = [rule for rule in rules.statements if self._task.name in _events_of(rule)]
        yield from _other_thresholds(rules, clauses)
        model = Model(rules, self._problem.extensions.facts)
        holding = {clause: self._cells(model, clause) for clause in clauses if isinstance(clause.head, Fn)}
        for clause, cells in holding.items():
            yield from map(self._with_scales, self._stricter(rules, clause, cells))
            yield from edits.with_one_condition_less(rules, clause)
            if len(clauses) > 1:
                yield edits.without_clause(rules, clause)
        if holding and not self._task.lasting:
            yield from map(self._with_scales, self._further_clause(rules, np.concatenate(list(holding.values()))))

    def _with_scales(self, edit: Edit) -> Edit:
        """A new condition may bring in a measure whose scale the rules did not state."""
        assumptions = edit.rules.assumptions.overridden(self._task.assumptions_for(edit.rules.statements))
        return edit._replace(rules=replace(edit.rules, assumptions=assumptions))

    def _cells(self, model: Model, clause: Statement) -> Ints:
        """Where the clause holds, whatever its guards against repeats say; everywhere, if arrays cannot tell."""
        examples, (event, moment) = self._problem.examples, clause.heads[0].args
        objects, everywhere = variables(event), np.arange(len(examples))
        if len(objects) != len(examples.tracks):
            return everywhere
        body = [*(item for item in clause.body if not _is_guard(item)), Compare(_NOW, "=", moment)]
        rows = {SCENE: examples.scene, _NOW: examples.time - self._task.lead, ROW: everywhere}
        found = np.zeros(len(examples), dtype=bool)
        try:
            for tracks in [examples.tracks, examples.tracks[::-1]] if self._task.symmetric else [examples.tracks]:
                table = rows | dict(zip(objects, tracks, strict=True))
                for piece in model.where(body, table, (), objects, clause.where):
                    found[piece[ROW]] = True
        except CannotCompile:
            return everywhere
        return np.flatnonzero(found)

    def _stricter(self, rules: Program, clause: Statement, cells: Ints) -> Iterator[Edit]:
        task, columns = self._task, self._problem.tables[0].columns
        (event,), moment = clause.subjects(HAPPENS), clause.heads[0].args[1]
        objects = variables(event)
        momentary = [index for index, column in enumerate(columns) if column.condition.is_momentary]
        # The table says where an event is under way, which is no guide to where it ends.
        if not momentary or len(objects) != len(task.objects) or (task.lasting and event.name == "end"):
            return
        meanings: dict[Var, Term] = {**dict(zip(task.objects, objects, strict=True)), T: moment}
        for column, level in _best_tests(self._objective, cells, np.array(momentary)):
            condition, writer = columns[column].at(level), ConditionWriter(task, _free_names(rules))
            shift = condition.steps[0] + task.lead
            items = _in_the_words_of(clause, writer.items([replace(condition, steps=(shift, shift))]), meanings)
            yield edits.with_condition(edits.with_statements(rules, writer.helpers, writer.constants), clause, items)

    def _further_clause(self, rules: Program, covered: Ints) -> Iterator[Edit]:
        """One for the labels near which no clause holds."""
        problem, examples = self._problem, self._problem.examples
        remaining = examples.without_labels(examples.label[covered])
        if not remaining.reachable:
            return
        remaining, limits = replace(remaining, labels=remaining.reachable), replace(self._settings, max_clauses=1)
        objective = Objective(remaining, problem.tables, self._objective.decoder, limits)
        if (theory := problem.parts.search(objective)).clauses:
            hypothesis = objective.hypothesis(theory)
            added = rules_for(self._task, hypothesis, _free_names(rules))
            revised = edits.with_statements(rules, added.statements, added.constants)
            yield Edit(f"{self._task.name} has a further clause", revised, math.sqrt(1 + hypothesis.size))


def _events_of(rule: Statement) -> list[str]:
    return [(lasting_part(event) or event).name for event in rule.subjects(HAPPENS)]


def _is_guard(item: Item) -> bool:
    return isinstance(item, Literal) and item.negated and item.atom.signature in (HOLDS, HAPPENS)


def _best_tests(objective: Objective, cells: Ints, columns: Ints) -> list[Test]:
    """The best to add to a clause that is not in the table, but holds at these cells. Its decoding is not known."""
    candidates = Candidates(0, columns, cells, objective.tables[0].levels[columns].take(cells, axis=1))
    errors = np.min([objective.errors_with(candidates, Decoding(reach)) for reach in (0, 1, WHOLE_SCENE)], axis=0)
    best = np.argsort(errors.min(axis=1) + objective.prices(candidates), kind="stable")[:_CONDITIONS_TO_TRY]
    return [Test(int(columns[index]), middle_of_best(errors[index])) for index in best]


def _other_thresholds(rules: Program, clauses: list[Statement]) -> Iterator[Edit]:
    helpers = [rule for rule in rules.statements if HAPPENS not in rule.defines]
    needed = depended_on(clauses, helpers)
    relevant = [*clauses, *(rule for rule in helpers if rule.defines & needed)]
    for name, constant in in_use(rules.constants, relevant).items():
        if isinstance(value := constant.value, int) and abs(value) < _LARGEST_TO_SCALE:
            scaled = {int(float(f"{value * factor:.2g}")) for factor in _FACTORS}
            adjacent = {value - 1, value + 1} if abs(value) < _SMALL else set()
            yield from (edits.with_threshold(rules, name, other) for other in sorted((scaled | adjacent) - {value}))


def _free_names(rules: Program) -> Names:
    return Names([*rules.constants, *names_in(rules.statements)])


def _in_the_words_of(clause: Statement, items: Sequence[Item], meanings: dict[Var, Term]) -> list[Item]:
    """With the clause's terms for the objects and the time, and any other variable kept apart from the clause's."""
    names = Names((name.name for name in variables(*clause.terms)), separator="")
    local = [name for name in variables(*terms_in(*items)) if name not in meanings]
    binding = meanings | {name: Var(names.new(name.name)) for name in local}
    return [changed(item, lambda term: substituted(term, binding)) for item in items]
