"""The edits that are worth trying on a scorecard. The search for scorecards picks them, starting from its lines."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.engine.joins.evaluation import ROW, SCENE
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.topics import CannotCompile
from hyster_ilp.learning.hypothesis import Bouts, Scorecard
from hyster_ilp.learning.measures.bins import bounds_for, levels_of
from hyster_ilp.learning.measures.calibration import Calibration
from hyster_ilp.learning.measures.sharing import Tables
from hyster_ilp.learning.measures.table import Column, Table
from hyster_ilp.learning.measures.vocabulary import is_steady
from hyster_ilp.learning.revision import edits
from hyster_ilp.learning.revision.edits import Edit
from hyster_ilp.learning.scorecards.bouts import Timeline
from hyster_ilp.learning.scorecards.form import lines_of
from hyster_ilp.learning.scorecards.search import MOST_POINTS, Fit, Search, Test
from hyster_ilp.learning.task import Task
from hyster_ilp.learning.writing.conditions import ConditionWriter
from hyster_ilp.learning.writing.names import Names, names_in
from hyster_ilp.learning.writing.scorecards import THOUSANDTHS, ScorecardWriter
from hyster_ilp.logic.bodies import Item
from hyster_ilp.logic.ground import value_of
from hyster_ilp.logic.operators import EARNS, Use, thresholds_in, uses_in
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Compare, Fn, Term, Var, rewrite, variables
from hyster_ilp.space.measures import A, build

_CUT_FACTORS = (0.5, 0.8, 0.9, 1.1, 1.25, 2)
_SHARES_OF_A_LINE = (0, 0.5, 1)  # of its points: how far the cuts move when a line comes or goes
_THRESHOLDS_TO_TRY = 2  # since each costs a run of the rules
_NO_EXPRESSION = build.lost(A)  # stands in a column that a rule gives, which is never written out


def lines_in(rules: Program, event: str) -> list[Statement]:
    """The `earns` rules of the scorecard that is named after the event."""
    earning = (rule for rule in rules.statements if isinstance(rule.head, Fn) and rule.head.signature == EARNS)
    return [rule for rule in earning if isinstance(card := rule.heads[0].args[0], Fn) and card.name == event]


class CardProposer:
    def __init__(self, task: Task) -> None:
        self._task = task

    @cached_property
    def _table(self) -> Table:
        return Tables([self._task]).of(self._task)

    def edits(self, rules: Program) -> Iterator[Edit]:
        uses = [(rule, use) for rule in rules.statements for use in uses_in(rule.atoms) if self._is_own(use)]
        cuts = {
            term.name: value
            for rule, use in uses
            for term in _cuts_in(rule, use)
            if isinstance(term, Fn) and term.name in rules.constants and isinstance(value := _value(term, rules), int)
        }
        for factor in _CUT_FACTORS if cuts else ():
            moved = {name: round(value * factor) for name, value in cuts.items()}
            yield Edit(
                ", and ".join(f"{name} is {moved[name]}, not {cuts[name]}" for name in cuts),
                rules.with_constants(moved),
            )
        window = [_value(use.arguments[end], rules) for _, use in uses[:1] for end in ("from", "to")]
        if not (steps := [own for own in window if isinstance(own, int)])[1:] or steps[0] > 0 or steps[1] < 0:
            return
        for edit, points in self._of_lines(rules, *steps):
            for shift in dict.fromkeys(round(share * points * THOUSANDTHS) for share in _SHARES_OF_A_LINE):
                moved = {name: max(value + shift, 1) for name, value in cuts.items()}
                said = "".join(f", and {name} is {value}" for name, value in moved.items() if shift)
                yield Edit(edit.description + said, edit.rules.with_constants(moved))

    def _is_own(self, use: Use) -> bool:
        return isinstance(card := use.arguments.get("card"), Fn) and card.name == self._task.name

    def _of_lines(self, rules: Program, first: int, last: int) -> Iterator[tuple[Edit, int]]:
        """Each edit, with the points that it adds to the card."""
        grid, task = self._table.grid, self._task
        model = Model(rules, SceneFacts(task.scenes, rules.assumptions, rules.symbols))
        timeline = Timeline(grid, task, np.zeros(len(grid.sample), dtype=bool))
        search = timeline.search((first, last))
        lines: dict[Test[Column], tuple[Statement, int]] = {}
        for line in lines_in(rules, task.name):
            if isinstance(points := _value(line.heads[0].args[2], rules), int):
                holds = ~np.isnan(self._values(model, line, line.body))
                lines[Test(_column(holds.astype(float), np.array([0.5])), 0, points > 0)] = line, points
        fit = search.fit(list(lines))
        weakest = [fit.tests[int(fit.importance.argmin())]] if fit.tests[1:] else []
        for test, (line, points) in lines.items():
            if len(lines) > 1 and (test not in fit.tests or test in weakest):
                yield edits.without_clause(rules, line), -points
        moves = [own for test, (line, _) in lines.items() for own in self._moved(model, rules, search, fit, test, line)]
        yield from ((edit, 0) for _, edit in sorted(moves, key=lambda move: move[0])[:_THRESHOLDS_TO_TRY])
        search.offer(
            [own for own in self._table.first_columns(self._table.vocabulary.first_themes) if not is_steady(own.base)]
        )
        if (longer := search.with_best_test(fit)) is not fit:
            given = sum(abs(lines[test][1]) for test in longer.tests[:-1] if test in lines) or MOST_POINTS
            points = round(given * longer.weights[-1] / (longer.weights[:-1].sum() or longer.weights[-1]))
            yield self._with_line(rules, longer, points := min(max(points, 1), MOST_POINTS)), points

    def _moved(
        self,
        model: Model,
        rules: Program,
        search: Search[Column],
        fit: Fit[Column],
        test: Test[Column],
        line: Statement,
    ) -> Iterator[tuple[float, Edit]]:
        """The best value for each of the line's named thresholds, with the loss that it leaves."""
        labelled = self._table.grid.labelled[self._task.event]
        rest = search.without(fit, fit.tests.index(test)) if test in fit.tests else fit
        for item in line.body:
            match item:
                case Compare(Var() as value, relation, Fn(name, ())) if name in rules.constants and relation[0] in "<>":
                    values = self._values(model, line, [own for own in line.body if own is not item], value)
                    if not len(bounds := bounds_for([values, values[labelled]])):
                        continue
                    search.offer([_column(values, bounds)])
                    better = search.with_best_test(rest)
                    if better.loss < min(fit.loss, rest.loss) and better.tests[-1].at_least == (
                        (">" in relation) == test.at_least
                    ):
                        yield better.loss, edits.with_threshold(rules, name, round(bounds[better.tests[-1].bound]))

    def _values(self, model: Model, line: Statement, body: Sequence[Item], value: Var | None = None) -> Floats:
        """For each row, the variable's value where the body holds, or 1. Elsewhere it is NaN."""
        grid, (card, _, _, time) = self._table.grid, line.heads[0].args
        objects, values = variables(card), np.full(len(grid.sample), np.nan)
        tracks = [own[grid.sample] for own in grid.cells.tracks.values()]
        if not isinstance(time, Var) or len(objects) != len(tracks):
            return values
        rows = {SCENE: grid.scene, time: grid.time, ROW: np.arange(len(values))}
        with suppress(CannotCompile):
            for order in [tracks, tracks[::-1]] if self._task.symmetric else [tracks]:
                table = rows | dict(zip(objects, order, strict=True))
                for piece in model.where(body, table, [value] if value else [], objects, line.where):
                    values[piece[ROW]] = piece[value] if value else 1
        return values

    def _with_line(self, rules: Program, fit: Fit[Column], points: int) -> Edit:
        """With the last test of the fit."""
        (line,) = lines_of(fit.tests[-1:], [points], Calibration(self._table.grid, self._task.event))
        names = Names([*rules.constants, *names_in(rules.statements), *rules.assumptions.measures])
        conditions = ConditionWriter(self._task, names)
        writer = ScorecardWriter(self._task, Scorecard((line,), (0, 0), Bouts(0, 0)), conditions, names)
        numbers = [_value(own.heads[0].args[1], rules) for own in lines_in(rules, self._task.name)]
        rule = writer.earning(0, 1 + max((own for own in numbers if isinstance(own, int)), default=0), points)
        longer = edits.with_statements(rules, [rule], conditions.constants)
        return Edit(
            f"{self._task.name} earns {points} more where {line.measure} {line.operator} {line.bound:g}",
            replace(longer, assumptions=rules.assumptions.overridden(writer.assumptions)),
        )


def _column(values: Floats, bounds: Floats) -> Column:
    return Column(bounds, levels_of(values, bounds), _NO_EXPRESSION, _NO_EXPRESSION, _NO_EXPRESSION)


def _value(term: Term, rules: Program) -> object:
    def defined(leaf: Term) -> Term:
        return rules.constants[leaf.name].value if isinstance(leaf, Fn) and leaf.name in rules.constants else leaf

    return value_of(rewrite(term, defined), {})


def _cuts_in(rule: Statement, use: Use) -> list[Term]:
    """What a rule compares these points with."""
    compared = [item.right for item in rule.body if isinstance(item, Compare) and item.left == use.arguments["result"]]
    return [*compared, *(term for atom in rule.atoms for term in thresholds_in(atom))]
