"""Running a plan in NumPy, on a table with a column for each variable and a row for each binding."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints, changes, ranges
from hyster_ilp.base.errors import HysterError, warn
from hyster_ilp.base.limits import Budget
from hyster_ilp.engine.codes import is_number
from hyster_ilp.engine.joins.aggregates import aggregated
from hyster_ilp.engine.joins.conditions import FIRST, LAST, Lookup
from hyster_ilp.engine.joins.database import Database
from hyster_ilp.engine.joins.steps import Aggregate, Assign, Exclude, Identify, Join, Match, Parts, Plan, Step
from hyster_ilp.engine.runs import NEVER, numbered
from hyster_ilp.engine.topics import IN_SCENE, CannotCompile
from hyster_ilp.logic.arithmetic import calculate, fits, is_defined, overflow, undefined
from hyster_ilp.logic.terms import COMPARE, Compare, Fn, Op, Parameter, Term, Var, is_interval

Table = dict[Var, Ints]  # a variable for an object holds tracks; any other holds codes
SCENE, ROW = Var("#scene"), Var("#row")  # every table has a scene column; a row column is carried along
_ROWS_AT_ONCE = 32_768  # small enough to stay in the processor's cache
_LONGEST_INTERVAL = 1_000_000


def evaluate(plan: Plan, table: Table, database: Database, where: str) -> Iterator[Table]:
    """The rows that satisfy the plan, a piece at a time."""
    for start in range(0, len(table[SCENE]), _ROWS_AT_ONCE):
        piece = {name: column[start : start + _ROWS_AT_ONCE] for name, column in table.items()}
        yield from _Evaluation(plan, database, where, Budget()).run(0, piece)


def all_scenes(database: Database) -> Table:
    """The table that a rule starts from."""
    return {SCENE: np.arange(len(database.facts.samples.steps))}


def codes_of(variable: Var, table: Table, plan: Plan, database: Database) -> Ints:
    return database.facts.object_codes[table[variable]] if variable in plan.objects else table[variable]


def joined(pieces: Iterable[Table], names: Iterable[Var]) -> Table:
    found, nothing = list(pieces), np.empty(0, dtype=np.int64)
    return {name: np.concatenate([nothing, *(piece[name] for piece in found)]) for name in names}


def number_of(term: Term, database: Database, where: str) -> int:
    """For a term with no variables."""
    return int(_Evaluation(Plan((), (), frozenset()), database, where, Budget()).value(term, all_scenes(database), []))


@dataclass(frozen=True)
class _Evaluation:
    plan: Plan
    database: Database
    where: str
    budget: Budget
    has_times: bool = False  # whether the rows have been through a step that chooses their times

    def run(self, first: int, table: Table) -> Iterator[Table]:
        for index in range(first, len(self.plan.steps)):
            step, keep = self.plan.steps[index], self.plan.keep[index + 1] | {SCENE, ROW}
            holds: list[Bools] = []
            if _copies_rows(step, keep) or self._several(step):
                # A long recording takes long, and is no explosion. So the limits are on each piece of its times.
                chooses_times = not self.has_times and isinstance(step, Match) and step.stored.topic == IN_SCENE
                for piece in self._copies(step, table, keep):
                    self.budget.check(self.where)
                    rest = replace(self, budget=Budget(), has_times=True) if chooses_times else self
                    yield from rest.run(index + 1, piece) if len(piece[SCENE]) else ()
                return
            table = self._apply(step, table, holds)
            table = _rows_where({name: column for name, column in table.items() if name in keep}, holds)
            if not len(table[SCENE]):
                return
            if self.plan.leaves_duplicates[index]:  # copies of a row are next to each other
                table = _rows_where(table, [changes(*table.values())])
        yield table

    # ---- Steps that keep or drop each row

    def _apply(self, step: Step, table: Table, holds: list[Bools]) -> Table:
        """The table with any new columns. The conditions that rows have to meet are added to `holds`."""
        match step:
            case Compare(left, _, Op("..", ends)):
                value, bounds = self._column(left, table, holds), self._numbers(ends, table, holds)
                holds.append((bounds[0] <= value) & (value <= bounds[1]))
            case Compare(left, relation, right):
                sides = self._column(left, table, holds), self.value(right, table, holds)
                if relation not in ("=", "!="):
                    sides = self.database.facts.codes.in_order(sides[0]), self.database.facts.codes.in_order(sides[1])
                holds.append(COMPARE[relation](*sides))
            case Assign(variable, term):
                return table | {variable: self._column(term, table, holds)}
            case Identify(variable, term):
                name = table[variable] if term is None else self.value(term, table, holds)
                return table | {variable: self._tracks(table[SCENE], name, holds)}
            case Lookup():
                return table | self._looked_up(step, table, holds)
            case Match():
                runs = self.database[step.stored.topic]
                keys, places, low, high = self._searched(step, table, holds)
                index = (runs if step.lows or step.highs else runs.timeless).index(places, self.database.window)
                holds.append(index.overlapping(keys, low, high)[1] > 0)
            case Exclude(plans, needs):
                questions, question_of = _distinct(table, needs, any(plan.scans for plan in plans))
                fails = np.ones(len(questions[SCENE]), dtype=bool)
                for plan in plans:
                    for satisfied in self._within(plan).run(0, questions):
                        fails[satisfied[ROW]] = False
                holds.append(fails[question_of])
            case Aggregate():
                return table | {step.result: self._aggregated(step, table)}
        return table

    def _within(self, plan: Plan) -> "_Evaluation":
        return replace(self, plan=plan, has_times=True)

    def _looked_up(self, step: Lookup, table: Table, holds: list[Bools]) -> Table:
        times = None if step.time is None else self._column(step.time, table, holds)
        tracks, parts = [table[name] for name in step.objects], [self.value(own, table, holds) for own in step.parts]
        if step.relation and times is not None:
            holds += self.database.facts.related([step.relation], tracks, times)
            return {}
        found, values = self.database.facts.look_up(step.predicate, table[SCENE], tracks, times, parts)
        holds.append(found)
        return dict(zip(step.values, values, strict=True))

    def _aggregated(self, step: Aggregate, table: Table) -> Ints:
        questions, question_of = _distinct(table, step.needs, any(plan.scans for _, plan in step.plans))
        tuples = [
            [piece[ROW], *(codes_of(term, piece, plan, self.database) for term in terms)]
            for terms, plan in step.plans
            for piece in self._within(plan).run(0, questions)
        ]
        results = aggregated(step.function, tuples, len(questions[SCENE]), self.database.facts.codes)
        if step.function.startswith("#sum"):
            self._refuse_overflow(results)
        return results[question_of]

    def _searched(
        self, step: Match, table: Table, holds: list[Bools]
    ) -> tuple[list[Ints], list[int], Ints | int, Ints | int]:
        """The keys that are known, their places, and the earliest and latest time."""
        known = [(place, key) for place, key in enumerate(step.stored.keys, start=1) if step.is_bound[place - 1]]
        keys = [table[SCENE], *(self._column(key, table, holds) for _, key in known)]
        low: Ints | int = -NEVER
        high: Ints | int = NEVER
        for bound, is_strict in step.lows:
            low = np.maximum(low, self._column(bound, table, holds) + is_strict)
        for bound, is_strict in step.highs:
            high = np.minimum(high, self._column(bound, table, holds) - is_strict)
        return keys, [0, *(place for place, _ in known)], low, high

    # ---- Steps that copy rows

    def _several(self, step: Step) -> tuple[Ints, Ints] | None:
        return self.database.facts.several(step.predicate) if isinstance(step, Lookup) and step.time is None else None

    def _copies(self, step: Step, table: Table, keep: frozenset[Var]) -> Iterator[Table]:
        if isinstance(step, Match):
            yield from self._matches(step, table, keep)
            return
        if isinstance(step, Lookup) and (several := self._several(step)):
            (codes, counts), tracks = several, table[step.objects[0]]
            for source, places in _in_pieces((np.cumsum(counts) - counts).take(tracks), counts.take(tracks), []):
                piece = {name: column.take(source) for name, column in table.items() if name in keep}
                yield piece | {step.values[0]: codes.take(places)}
            return
        assert isinstance(step, Join | Parts | Assign)
        facts, scene, holds, choices = self.database.facts, table[SCENE], list[Bools](), None
        if isinstance(step, Parts):
            choices = facts.part_codes(step.measure)
            starts, lengths = np.zeros_like(scene), np.full(len(scene), len(choices))
        elif isinstance(step, Assign):
            assert isinstance(step.term, Op)
            starts, high = (np.broadcast_to(own, scene.shape) for own in self._numbers(step.term.args, table, holds))
            lengths = np.maximum(high - starts + 1, 0)
            if lengths.max() > _LONGEST_INTERVAL:
                raise HysterError(f"{self.where}: an interval has more than {_LONGEST_INTERVAL:,} values.")
        elif step.time is None:
            starts, lengths = facts.samples.first_track[scene], facts.samples.track_count[scene]
        else:
            choices, starts, lengths = facts.samples.in_view(scene, self._column(step.time, table, holds))
        for source, values in _in_pieces(starts, lengths, holds):
            piece = {name: column.take(source) for name, column in table.items() if name in keep}
            values = values if choices is None else choices.take(values)
            yield (
                piece | {step.variable: values}
                if isinstance(step, Join)
                else self._bound(piece, {step.variable: values})
            )

    def _matches(self, step: Match, table: Table, keep: frozenset[Var]) -> Iterator[Table]:
        stored, holds = step.stored, list[Bools]()
        time = stored.time if step.binds_time and stored.time in keep else None
        keys, places, low, high = self._searched(step, table, holds)
        runs = self.database[stored.topic]
        if not (time or stored.whole_runs or step.lows or step.highs):
            runs = runs.timeless
        index = runs.index(places, NEVER if stored.whole_runs else self.database.window)
        low, high = np.broadcast_to(low, keys[0].shape), np.broadcast_to(high, keys[0].shape)
        for row, found in _in_pieces(*index.overlapping(keys, low, high), holds):
            first, last = np.maximum(index.first[found], low[row]), np.minimum(index.last[found], high[row])
            run = index.source[found]
            new = {key: runs.keys[place][run] for place, key in enumerate(stored.keys, 1) if place not in places}
            new |= {FIRST: first, LAST: last} if stored.whole_runs else {}
            # What is the same at all the times of a run is settled once for the run.
            holds = [first <= last]
            matched = {name: column.take(row) for name, column in table.items() if name in keep}
            matched |= self._as_columns(matched[SCENE], {name: new[name] for name in new if name in keep}, holds)
            if stored.whole_runs or not time:
                yield _rows_where(matched, holds)
                continue
            for chosen, times in _in_pieces(first, last - first + 1, holds):
                yield self._bound({name: column.take(chosen) for name, column in matched.items()}, {time: times})

    def _bound(self, table: Table, codes: Table) -> Table:
        """With new columns."""
        holds: list[Bools] = []
        return _rows_where(table | self._as_columns(table[SCENE], codes, holds), holds)

    def _as_columns(self, scene: Ints, codes: Table, holds: list[Bools]) -> Table:
        """Those for objects become tracks."""
        objects = self.plan.objects
        return {name: self._tracks(scene, own, holds) if name in objects else own for name, own in codes.items()}

    def _tracks(self, scene: Ints, name: Ints, holds: list[Bools]) -> Ints:
        tracks = self.database.facts.tracks_named(scene, name)
        holds.append(tracks >= 0)
        return tracks

    # ---- Terms

    def _column(self, term: Term, table: Table, defined: list[Bools]) -> Ints:
        value = self.value(term, table, defined)
        return value if value.ndim else value.repeat(len(table[SCENE]))

    def value(self, term: Term, table: Table, defined: list[Bools]) -> Ints:
        """Its code for each row, or one for all. The rows where it has none are marked in `defined`."""
        if isinstance(term, Var):
            return codes_of(term, table, self.plan, self.database)
        if isinstance(term, Parameter):
            return np.asarray(self.database.parameters[term.name])
        if isinstance(term, int | Fn):
            return np.asarray(self.database.facts.codes.code(term))
        operands = self._numbers(term.args, table, defined, negated=(term.operator, len(term.args)) == ("-", 1))
        if term.operator == "**":
            result = calculate("**", operands[0], int(operands[1]))
        else:
            if not np.all(is_valid := is_defined(term.operator, *operands)):
                operands[1] = self._only_where(is_valid, operands[1], table, defined)
            result = calculate(term.operator, *operands)
        return self._refuse_overflow(np.asarray(result))

    def _numbers(self, terms: Sequence[Term], table: Table, defined: list[Bools], negated: bool = False) -> list[Ints]:
        operands = [self.value(term, table, defined) for term in terms]
        for place, (term, operand) in enumerate(zip(terms, operands, strict=True)):
            if isinstance(term, Var | Fn) and not (fits(operand.max()) and fits(operand.min())):
                if negated:
                    raise CannotCompile(f"{self.where} puts a minus before a name")
                operands[place] = self._only_where(is_number(operand), operand, table, defined)
        return operands

    def _only_where(self, is_valid: Bools, operand: Ints, table: Table, defined: list[Bools]) -> Ints:
        warn(undefined(self.where))
        defined.append(np.broadcast_to(is_valid, table[SCENE].shape))
        return np.where(is_valid, operand, 1)

    def _refuse_overflow(self, result: Ints) -> Ints:
        if not (fits(result.max()) and fits(result.min())):
            raise overflow(self.where)
        return result


def _copies_rows(step: Step, keep: frozenset[Var]) -> bool:
    if not isinstance(step, Match):
        return isinstance(step, Join | Parts) or (isinstance(step, Assign) and is_interval(step.term))
    free = {key for key, is_bound in zip(step.stored.keys, step.is_bound, strict=True) if not is_bound}
    return step.stored.whole_runs or not free.isdisjoint(keep) or (step.binds_time and step.stored.time in keep)


def _rows_where(table: Table, conditions: Sequence[Bools]) -> Table:
    if not conditions or (holds := reduce(np.logical_and, conditions)).all():
        return table
    (rows,) = holds.nonzero()
    return {name: column.take(rows) for name, column in table.items()}


def _in_pieces(starts: Ints, lengths: Ints, holds: Sequence[Bools] = ()) -> Iterator[tuple[Ints, Ints]]:
    """What `ranges` gives for the rows that hold, a piece at a time."""
    for condition in holds:
        lengths = lengths * condition
    ends = lengths.cumsum()
    if 0 < ends[-1] <= _ROWS_AT_ONCE:
        yield ranges(starts, lengths)
        return
    for done in range(0, int(ends[-1]), _ROWS_AT_ONCE):
        rows = slice(np.searchsorted(ends, done, side="right"), np.searchsorted(ends, done + _ROWS_AT_ONCE) + 1)
        skipped = np.maximum(done - (ends[rows] - lengths[rows]), 0)
        left_over = np.maximum(ends[rows] - (done + _ROWS_AT_ONCE), 0)
        source, values = ranges(starts[rows] + skipped, lengths[rows] - skipped - left_over)
        source += rows.start
        yield source, values


def _distinct(table: Table, needs: Sequence[Var], is_dear: bool) -> tuple[Table, Ints]:
    """The questions that the rows put to an inner plan, and which is each row's. Repeats are usually adjacent."""
    columns = {name: table[name] for name in (SCENE, *needs)}
    if is_dear:
        _, rows, question_of = np.unique(numbered(list(columns.values())), return_index=True, return_inverse=True)
    else:
        is_new = changes(*columns.values())
        rows, question_of = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    return {name: column.take(rows) for name, column in columns.items()} | {ROW: np.arange(len(rows))}, question_of
