"""An event's thresholds, and its margins at many *cells*. A cell is a time in a scene, with objects for the event."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, count
from math import inf
from typing import cast

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.engine.joins.evaluation import SCENE, Table
from hyster_ilp.engine.model import Model
from hyster_ilp.explanation.clauses import (
    ORDERINGS,
    PEAKS,
    WINDOWS,
    Body,
    Clause,
    Clauses,
    Item,
    Operation,
    named_variables,
    positive_atoms,
)
from hyster_ilp.explanation.margins import (
    All,
    Aside,
    Confirmed,
    Either,
    Margin,
    Not,
    Question,
    Search,
    Threshold,
    Window,
    rows_of,
)
from hyster_ilp.explanation.quantities import comparison_in, meanings, paper_rule
from hyster_ilp.explanation.wording.operators import deciding_step
from hyster_ilp.logic.bodies import terms_in
from hyster_ilp.logic.ground import object_term, value_of
from hyster_ilp.logic.terms import (
    OPPOSITE,
    Compare,
    Fn,
    Literal,
    Op,
    Signature,
    Term,
    Var,
    is_ground,
    plain_text,
    variables,
)
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

NOW, _SEEN = Var("#now"), Var("#seen")


@dataclass(frozen=True, eq=False)
class Check:
    """Some of a rule's conditions that have no threshold."""

    body: Body
    margin: Margin
    is_timeless: bool  # as `A < B` is, which says what objects the rule is about
    operation: Operation | None = None  # if it is a peak or a bout, which is more than its thresholds


@dataclass(frozen=True, eq=False)
class Way:
    """One rule by which the event can happen, start or end."""

    clause: Clause
    ends: bool
    lead: int  # steps from the event to the time at which its objects are in view
    columns: Mapping[Var, Var]  # for each of the rule's variables that a cell gives, the cell's column
    margin: Margin
    where: str
    checks: tuple[Check, ...]


class Thresholds:
    def __init__(self, clauses: Clauses, event: Signature, known: Events, scenes: Sequence[Scene]) -> None:
        """The events that are `known` show which of its arguments are not objects, as a team is not."""
        self._clauses = clauses
        self.arguments = [Var(f"#argument{place}") for place in range(event.arity)]
        stated = [clause for clause in clauses.stated if clause.event and clause.event.signature == event]
        name, objects = clauses.rules.assumptions.label(event.name), {own for scene in scenes for own in scene.objects}
        examples = [own.objects for own in known if own.event == name and len(own.objects) == event.arity]
        self._names: dict[Var, list[str]] = {}  # the values of each argument that is not any object in view
        for place, argument in enumerate(self.arguments):
            written = {clauses.rules.resolve(cast(Fn, clause.event).args[place]) for clause in stated}
            if all(map(is_ground, written)):
                self._names[argument] = sorted(map(plain_text, written))
            elif not (seen := {own[place] for own in examples}) <= objects:
                self._names[argument] = sorted(seen)
        self._objects = [argument for argument in self.arguments if argument not in self._names]
        lasting = clauses.lasts_while(event)
        self.ways = [self._way(own, own.body, own.where) for own in ([lasting] if lasting else stated)]

    @cached_property
    def branches(self) -> list[Way]:
        """The ways, with one for each clause of the helper that they begin with, as a learned rule's do."""
        found = []
        for way in self.ways:
            first, *rest = way.clause.body or [None]
            atom = first.atom if isinstance(first, Literal) and not first.negated else None
            if atom and self._clauses.is_definition(atom) and atom.signature not in self._clauses.built_in:
                clauses = self._clauses.by_head[atom.signature]
                places = [own.where for own in clauses] if clauses[1:] or not rest else [way.where]
                options = zip(self._clauses.instances(atom), places, strict=True)
                found += [self._way(way.clause, cast(Body, (*body, *rest)), where) for body, where in options]
            else:
                found.append(way)
        return found

    # ---- Cells

    def cells(self, model: Model, scene: Ints, time: Ints, lead: int) -> Iterator[Table]:
        """Those at these times, for each choice of the event's objects among those in view."""
        body = [Literal(Fn("on_camera", (name, _SEEN))) for name in self._objects]
        apart = [Compare(one, "!=", other) for one, other in combinations(self._objects, 2)]
        table = {SCENE: scene, NOW: time, _SEEN: time + lead}
        for cells in model.where([*body, *apart], table, [NOW, *self._objects], self._objects):
            for argument, names in self._names.items():
                codes = [self.coded(model, argument, 0, name) for name in names]
                rows = np.arange(len(cells[SCENE]))
                cells = rows_of(cells, rows.repeat(len(codes))) | {argument: np.tile(codes, len(rows))}
            yield cells

    def cells_at(self, model: Model, scene: Ints, time: Ints) -> Floats:
        """At most how many there are at each of these times."""
        in_view = model.facts.samples.in_view(scene, time)[2].astype(float)
        return np.asarray(in_view ** len(self._objects) * np.prod([len(own) for own in self._names.values()]))

    def coded(self, model: Model, argument: Var, scene: int, name: str) -> int:
        """What a cell of this scene has for the name. For an object that the scene lacks, that is -1."""
        if argument in self._names:
            return model.facts.codes.code(cast(int | Fn, object_term(name)))
        samples = model.facts.samples
        objects = samples.scenes[scene].objects
        return int(samples.first_track[scene] + objects.index(name)) if name in objects else -1

    def names(self, model: Model, cells: Table, row: int) -> list[str]:
        facts, values = model.facts, ((own, int(cells[own][row])) for own in self.arguments)
        return [
            plain_text(facts.codes.term(value)) if own in self._names else facts.samples.names[value]
            for own, value in values
        ]

    # ---- Margins

    def margins(
        self, way: Way, cells: Table, model: Model, limit: float = inf, only_thresholds: bool = False
    ) -> Floats:
        return self._ask(way, cells, Question(model, frozenset(), None, only_thresholds, limit))

    def holds(self, way: Way, check: Check, cells: Table, model: Model) -> Bools:
        return self.margins(replace(way, margin=check.margin), cells, model) <= 0

    def is_about(self, way: Way, cells: Table, model: Model) -> Bools:
        """Whether the rule allows each cell's objects at all."""
        allowed = [self.holds(way, check, cells, model) for check in way.checks if check.is_timeless]
        return np.asarray(np.all([np.ones(len(cells[SCENE]), dtype=bool), *allowed], axis=0))

    def values(self, way: Way, threshold: Threshold, cells: Table, model: Model) -> Floats:
        """For each cell, the value that decides. NaN where there is none."""
        values = self._ask(way, cells, Question(model, frozenset(), threshold))
        return 0 - values if ">" in threshold.relation else values

    def _ask(self, way: Way, cells: Table, question: Question) -> Floats:
        table = {SCENE: cells[SCENE]} | {name: cells[column] for name, column in way.columns.items()}
        objects = frozenset(name for name, column in way.columns.items() if column in self._objects)
        return way.margin.of(table, replace(question, objects=objects))

    def _way(self, clause: Clause, body: Body, where: str) -> Way:
        (subject, time), columns, equalities = clause.head.args, dict[Var, Var](), list[Item]()
        for term, column in zip((*cast(Fn, clause.event).args, time), (*self.arguments, NOW), strict=True):
            if isinstance(term, Var) and term not in columns:
                columns[term] = column
            else:
                columns[column] = column
                equalities.append(Compare(column, "=", term))
        ends = subject != clause.event and cast(Fn, subject).name == "end"
        solved = tuple(var for var in named_variables(*equalities) if var not in columns)
        groups = _Reader(self._clauses, frozenset([*columns, *solved]), ends, context=clause.body).groups(body)
        lead = value_of(self._clauses.rules.resolve(time), dict.fromkeys(variables(time), 0))
        lead = -lead if variables(time) and isinstance(lead, int) else 0

        def at_cells(margin: Margin) -> Margin:
            return Search((margin,), tuple(equalities), solved) if equalities else margin

        checks = tuple(
            replace(check, margin=at_cells(check.margin))
            for group, margin in groups.items()
            for check in self._checks(group, margin, time)
        )
        return Way(clause, ends, lead, columns, at_cells(All(tuple(groups.values()))), where, checks)

    def _checks(self, group: Body, margin: Margin, time: Term) -> Iterator[Check]:
        """What a group of conditions needs besides its thresholds."""
        if not margin.thresholds:
            yield Check(group, margin, set(variables(time)).isdisjoint(named_variables(*group)))
            return
        # Where these fail, as when an object is not the nearest, the thresholds beside them have no value.
        search = margin.parts[0] if isinstance(margin, All) else margin
        if isinstance(search, Search) and (plain := tuple(item for item in search.body if item in group)):
            yield Check(plain, Search((), plain, ()), False)
        for atom in positive_atoms(group):
            if (operation := self._clauses.operation(atom)) and operation.name in (*PEAKS, "bout"):
                yield Check((Literal(atom),), Search((), (Literal(atom),), ()), False, operation)


@dataclass(frozen=True)
class _Reader:
    """Turns conditions into margins. Those with no threshold in them are left to the engine."""

    clauses: Clauses
    known: frozenset[Var]  # the variables that have values already
    ends: bool
    depth: int = 0  # of negations
    which: str = "at its best"
    context: Body = ()
    worth: Term | None = None
    serial: Iterator[int] = field(default_factory=count)

    def body(self, body: Body) -> Margin:
        return All(tuple(self.groups(body).values()))

    def groups(self, body: Body) -> dict[Body, Margin]:
        """Those with thresholds come first."""
        spelt = tuple(self._spelt_out(body))
        reader = replace(self, context=(*self.context, *body, *spelt))
        groups = [(group, reader._group(group)) for group in _groups(spelt, self.known)]
        return dict(sorted(groups, key=lambda pair: not pair[1].thresholds))

    def _spelt_out(self, body: Body) -> Iterator[Item]:
        """With the one body of a helper in its place, since that may give values to the other conditions."""
        for item in body:
            is_open = isinstance(item, Literal) and not item.negated and self._has_bodies(item.atom)
            options = list(self.clauses.instances(cast(Literal, item).atom)) if is_open else []
            yield from self._spelt_out(options[0]) if len(options) == 1 else [item]

    def _has_bodies(self, atom: Fn) -> bool:
        return self.clauses.is_definition(atom) and atom.signature not in self.clauses.built_in

    def _group(self, group: Body) -> Margin:
        """Conditions that share variables. The plain ones give those their values, and the others are then reckoned."""
        measured = [item for item in group if self._is_measured(item)]
        plain = [item for item in group if item not in measured]
        giving = (item for item in plain if (item.operator == "=" if isinstance(item, Compare) else not item.negated))
        given = self.known.union(named_variables(*giving))
        for atom in positive_atoms(tuple(measured)):  # one that alone gives a variable to the rest has to hold
            rest = named_variables(*(item for item in group if item != Literal(atom)))
            if new := set(variables(atom)).intersection(rest) - given:
                plain, given = [*plain, Literal(atom)], given | new
        reader, parts = replace(self, known=given), list[Margin]()
        for item in measured:
            columns, part = reader._measured(item)
            plain, parts = [*plain, *columns], [*parts, part]
            given = given.union(cast(Var, own.left) for own in columns)
        beside: list[Margin] = []  # a scorecard's lines have values even where the card has none
        for atom in positive_atoms(group):
            if lines := reader._scorecard(atom):
                (beside if self.known.issuperset(variables(*atom.args[:-1])) else parts).append(lines)
        needed = [*named_variables(*group), *named_variables(*plain)] if parts else []
        wanted = tuple(var for var in dict.fromkeys(needed) if var in given - self.known)
        margin = Search((All(tuple(parts)),) if parts else (), tuple(plain), wanted) if plain else All(tuple(parts))
        return All((margin, *beside)) if beside else margin

    def _is_measured(self, item: Item) -> bool:
        if isinstance(item, Compare):
            return self._bound(item) is not None
        is_repeat = item.negated and self.clauses.repeats(item.atom, self.context)
        return not is_repeat and bool(self._measured(item)[1].thresholds)

    def _bound(self, item: Item) -> tuple[Compare, int] | None:
        """What it says of a quantity and the threshold's value, if it has one."""
        meaning = comparison_in(item, meanings(self.context, self.clauses), self.clauses)
        value = value_of(self.clauses.rules.resolve(meaning.right), {}) if meaning else None
        return (meaning, value) if meaning and meaning.operator in ORDERINGS and isinstance(value, int) else None

    def _measured(self, item: Item) -> tuple[list[Compare], Margin]:
        """Its margin, and the columns that that needs."""
        column = Var(f"#column{next(self.serial)}")
        if isinstance(item, Compare):
            meaning, value = cast(tuple[Compare, int], self._bound(item))
            quantity = item.left if item.right == meaning.right else item.right
            return [Compare(column, "=", quantity)], self._threshold(meaning, value, column)
        if item.negated:
            which = "at its worst" if self.depth % 2 == 0 else self.which
            columns, part = replace(self, depth=self.depth + 1, which=which)._measured(Literal(item.atom))
            return columns, Not((part,))
        if (rule := paper_rule(item.atom, self.clauses)) and (bound := self._bound(item)):
            body = (*rule.measuring, Compare(column, "=", rule.value))
            return [], Search((self._threshold(*bound, column),), body, (column,))
        operation = self.clauses.operation(item.atom)
        if operation and operation.name in WINDOWS:
            return [Compare(column, "=", operation.time)], self._window(operation, column)
        if operation and "condition" in operation.parts:
            parts = [self.body((Literal(operation.part("condition", operation.time)),))]
            if "ending" in operation.parts:
                ending = replace(self, ends=True).body((Literal(operation.part("ending", operation.time)),))
                parts.append(Aside((ending,)))
            return [], Confirmed((Search((), (item,), ()), All(tuple(parts))))
        options = self.clauses.instances(item.atom) if self._has_bodies(item.atom) else ()
        return [], Either(tuple(map(self.body, options)))

    def _threshold(self, meaning: Compare, value: int, column: Var) -> Threshold:
        relation = OPPOSITE[meaning.operator] if self.depth % 2 else meaning.operator
        return Threshold(
            (), meaning, value, column, relation, self.depth, self.context, self.which, self.ends, self.worth
        )

    def _window(self, operation: Operation, time: Var) -> Margin:
        step, offsets = Var(f"Step#{next(self.serial)}"), operation.offsets
        ends = tuple(Op("+", (operation.time, offset)) for offset in (offsets.start, offsets.stop - 1))
        inner = replace(self, known=self.known | {step}, context=(*self.context, Compare(step, "=", Op("..", ends))))
        condition = operation.part("condition", step)
        part = replace(inner, which=deciding_step(operation, bool(self.depth % 2))).body((Literal(condition),))
        keys = tuple(var for var in variables(condition) if var != step)
        return Window((part,), keys, time, step, offsets, operation.steps_needed)

    def _scorecard(self, atom: Fn) -> Margin | None:
        if not ((operation := self.clauses.operation(atom)) and "card" in operation.parts):
            return None
        lines = self.clauses.scorecard(operation.part("card", operation.time))
        return Aside(tuple(replace(self, worth=line.args[2]).body(body) for line, body in lines))


def _groups(items: Body, known: frozenset[Var]) -> list[Body]:
    """The conditions, in groups that have no variables in common but the known ones."""
    groups: list[Body] = []
    for item in dict.fromkeys(items):
        own = set(variables(*terms_in(item))) - known
        linked = [group for group in groups if own.intersection(variables(*terms_in(*group)))]
        groups = [group for group in groups if group not in linked] + [(*(one for it in linked for one in it), item)]
    return groups
