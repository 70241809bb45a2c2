"""The first-order task: the engine gets all that the modes allow, and the native search plays no part.

An engine cannot take every cell as an example, nor every number as a bound. So it learns in rounds, as in Quinlan's
windowing: each theory is run on all the cells, its mistakes join the examples, and finer bounds are offered around
those that it chose.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, permutations

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes
from hyster_ilp.base.errors import HysterError, counted
from hyster_ilp.engine.joins.evaluation import SCENE, Table
from hyster_ilp.learning.decoding.counting import unsuppressed
from hyster_ilp.learning.decoding.decoders import decoder_for
from hyster_ilp.learning.engines.posing import Ask, Deadline, Fit, OutOfTime, Sampling, score_of
from hyster_ilp.learning.engines.predicates import FAILS, Meaning, Vocabulary, rows_of
from hyster_ilp.learning.engines.sheet import Example, Fact, Predicate, Sheet, moment_name
from hyster_ilp.learning.engines.theories import NoTheory, Rule
from hyster_ilp.learning.hypothesis import OTHERS, Clause, Condition, Hypothesis, Repeats, T
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.table.binning import Column
from hyster_ilp.learning.table.examples import build_examples
from hyster_ilp.learning.table.extensions import MISSING, is_measure
from hyster_ilp.learning.table.features import Features
from hyster_ilp.logic.terms import Fn

_MOST_FACTS = 3_000_000  # Prolog loads about 100,000 a second
_CELLS_AT_ONCE = 20_000
_FEWEST_ADDED = 10  # mistakes of each kind in a round, where there are so many
_NEAR = 3  # steps past those that could hit a label, within which a cell is a near miss
_FINER = (1 / 3, 2 / 3)  # of the values between a chosen bound and the next on offer
_BETTER = 0.002  # of F1, for a round to count as progress
_FRUITLESS = 2  # rounds in a row with no progress, after which there are no more
_BIT = 0.001  # of F1: what each bit must gain that it takes to say how repeats are suppressed


class FirstOrder:
    """A *case* is a cell, or a cell of a symmetric event with its objects exchanged. Those are numbered after all."""

    def __init__(self, problem: Problem, settings: Sampling, bounds: int, deadline: Deadline) -> None:
        self._task, self._settings, self._bounds, self._deadline = problem.task, settings, bounds, deadline
        self._vocabulary = Vocabulary(problem.task, problem.language)
        self.examples = build_examples(problem.task, self._vocabulary.samples)
        self._orders = 1 + problem.task.symmetric

    def fit(self, ask: Ask, among: Bools) -> Fit:
        random = np.random.default_rng(0)
        labelled = self._one_for_each_label(among)
        positives = random.permutation(labelled)[: self._settings.sample]
        negatives = self._first_negatives(positives, among, random)
        meanings = self._vocabulary.meanings(self._rows(np.append(positives, negatives)))
        meanings = [own for own in meanings if self._settings.complements or not own.is_complement]
        if not meanings:
            raise HysterError(f"No condition that the modes allow has a value where {self._task.event} is labelled.")
        grid = _Grid(self._strengths_at(meanings, positives), self._bounds)
        share, best, best_f1, fruitless, rounds = len(positives) / len(labelled), None, -1.0, 0, 0
        while rounds < self._settings.rounds and fruitless < _FRUITLESS:
            try:
                sheet = self._sheet(meanings, grid, positives, negatives)
                rules = ask(sheet)
            except (OutOfTime, NoTheory) as error:
                if best is None:
                    raise
                if isinstance(error, OutOfTime):
                    best = _with_remark(best, "The time limit ended the rounds: this is the best theory so far.")
                break
            rounds += 1
            fired = self._fired(rules, meanings)
            repeats, events = self._decoded(rules, meanings, np.unique(fired % len(among)), among)
            score = score_of(self.examples, events, among)
            fruitless = 0 if score.f1 > best_f1 + _BETTER else fruitless + 1
            if score.f1 > best_f1:
                remarks = self._remarks(sheet, rounds, len(labelled), among)
                clauses = tuple(self._clause(rule, meanings) for rule in rules)
                best, best_f1 = Fit(Hypothesis(clauses, repeats, remarks), events, sheet), score.f1
            alarms = np.setdiff1d(fired[self._is_negative(among)[fired % len(among)]], negatives)
            misses = labelled[~np.isin(self.examples.label[labelled], self.examples.label[events])]
            misses = np.setdiff1d(misses, positives)
            if score.f1 == 1 or not (grid.refine(rules, meanings) or len(alarms) or len(misses)):
                break
            negatives = np.append(negatives, self._some(alarms, share, random))
            positives = np.append(positives, self._some(misses, share, random))
        assert best is not None
        return best

    def _remarks(self, sheet: Sheet, rounds: int, labels: int, among: Bools) -> tuple[str, ...]:
        negatives = len(sheet.examples) - sheet.positives
        return (
            f"The task was first-order, with no shortlist. In round {rounds} the engine had {sheet.positives:,} of "
            f"{counted(labels, 'positive')}",
            f"and {negatives:,} of {counted(int(self._is_negative(among).sum()) * self._orders, 'negative')}.",
        )

    # ---- Choosing examples

    def _is_negative(self, among: Bools) -> Bools:
        return among & (self.examples.label < 0) & (self.examples.weight > 0)

    def _one_for_each_label(self, among: Bools) -> Ints:
        """The middle one of the cells that would hit it."""
        cells = np.flatnonzero(among & (self.examples.label >= 0))
        cells = cells[np.argsort(self.examples.label[cells], kind="stable")]
        first = np.flatnonzero(changes(self.examples.label[cells]))
        return np.asarray(cells[first + np.diff(first, append=len(cells)) // 2])

    def _first_negatives(self, positives: Ints, among: Bools, random: np.random.Generator) -> Ints:
        """The positives' objects at nearby times, other objects at the positives' times, and any."""
        examples, allowed = self.examples, self._is_negative(among)
        moment = examples.scene * (examples.time.max() + 1) + examples.time
        labelled = np.isin(examples.label, examples.label[positives])
        near = np.convolve(labelled, np.ones(2 * _NEAR + 1))[_NEAR:-_NEAR] > 0
        chosen = np.empty(0, dtype=np.int64)
        for number, pool in enumerate((near, np.isin(moment, moment[positives]), allowed), start=1):
            wanted = max(2 * self._settings.sample * number // 3, number) - len(chosen)
            cells = np.setdiff1d(np.flatnonzero(pool & allowed), chosen)
            chosen = np.append(chosen, random.permutation(cells)[:wanted])
        return chosen + len(examples) * random.integers(self._orders, size=len(chosen))

    def _some(self, mistakes: Ints, share: float, random: np.random.Generator) -> Ints:
        """They are sampled as the positives were, so that they weigh with the engine as they do in all the cells."""
        return random.permutation(mistakes)[
            : min(max(round(share * len(mistakes)), _FEWEST_ADDED), self._settings.sample)
        ]

    def _rows(self, cases: Ints) -> Table:
        exchanged, cells = np.divmod(cases, len(self.examples))
        tracks = [own[cells] for own in self.examples.tracks]
        tracks = [np.where(exchanged, other, own) for own, other in zip(tracks, tracks[::-1], strict=True)]
        return rows_of(self.examples.scene[cells], self.examples.time[cells], tracks)

    # ---- Writing them down

    def _measured(self, meanings: Sequence[Meaning], cases: Ints) -> Iterator[tuple[Meaning, Ints, Ints, Floats]]:
        """Each meaning, with each row's example and objects, and its strengths by moment and row."""
        vocabulary, cells, size = self._vocabulary, self._rows(cases), 0
        for objects, group in groupby(meanings, key=lambda meaning: meaning.objects):
            alike, (source, rows) = list(group), vocabulary.tuples(cells, objects)
            if (size := size + len(source) * len(alike) * len(vocabulary.moments)) > 10 * _MOST_FACTS:
                raise _too_large()
            numbers = self._numbered(cells, source, list(rows.values())[2:])
            strengths = np.stack([vocabulary.strengths(alike, rows, moment) for moment in vocabulary.moments], axis=1)
            self._deadline.left()
            for meaning, own in zip(alike, strengths, strict=True):
                yield meaning, source, numbers, own if meaning.is_timed else own[:1]

    def _numbered(self, cells: Table, source: Ints, objects: Sequence[Ints]) -> Ints:
        """Within each example: the event's own objects, and then the others in view."""
        own = [cells[name] for name in self._task.objects]
        cell, track = self._vocabulary.in_view(cells[SCENE], cells[T], own)
        places = np.arange(len(cell)) - np.searchsorted(cell, cell) + len(own)
        numbers = dict(zip(zip(cell.tolist(), track.tolist(), strict=True), places.tolist(), strict=True))
        numbers |= {key: place for place, tracks in enumerate(own) for key in enumerate(tracks.tolist())}
        columns = [[numbers[key] for key in zip(source.tolist(), tracks.tolist(), strict=True)] for tracks in objects]
        return np.array(columns, dtype=np.int64).reshape(len(objects), len(source)).T

    def _strengths_at(self, meanings: Sequence[Meaning], positives: Ints) -> dict[str, Floats]:
        numeric = [meaning for meaning in meanings if meaning.sign]
        return {meaning.name: np.sort(own[own > FAILS]) for meaning, *_, own in self._measured(numeric, positives)}

    def _sheet(self, meanings: Sequence[Meaning], grid: "_Grid", positives: Ints, negatives: Ints) -> Sheet:
        facts: list[list[Fact]] = [[] for _ in range(len(positives) + len(negatives))]
        predicates, said, size = [], set(), 0
        for meaning, source, objects, strengths in self._measured(meanings, np.append(positives, negatives)):
            offered = grid.offered.get(meaning.name, [1])
            levels = np.searchsorted(offered, strengths, side="right")
            ways = [levels[:, order].tobytes() for order in _reorderings(source, objects)]
            # What says nothing, or nothing new, of these examples would only slow the search.
            is_idle = not levels[:, source < len(positives)].any() or (meaning.objects, ways[0]) in said
            symmetric = meaning.objects > 1 and ways[0] == ways[1]
            bounds = tuple(sorted(int(meaning.sign * bound) for bound in offered or [0])) if meaning.sign else ()
            is_kind = meaning.objects == 1 and not meaning.is_timed and not meaning.condition.operator
            predicates.append(Predicate(meaning.name, meaning.objects, bounds, meaning.sign < 0, symmetric, is_kind))
            if is_idle:
                continue
            said |= {(meaning.objects, way) for way in ways}
            moment, row = np.nonzero(levels)
            if (size := size + len(row)) > _MOST_FACTS:
                raise _too_large()
            values = (meaning.sign * np.take(offered, levels[moment, row] - 1)).astype(np.int64)
            columns = (source[row].tolist(), objects[row].tolist(), moment.tolist(), values.tolist())
            for example, named, when, value in zip(*columns, strict=True):
                facts[example].append(Fact(len(predicates) - 1, tuple(named), when, value))
        vocabulary = self._vocabulary
        examples = [Example(number < len(positives), tuple(own)) for number, own in enumerate(facts)]
        moments = [moment_name(Condition(Fn(""), steps=steps, scope=scope)) for steps, scope in vocabulary.moments]
        return Sheet(predicates, examples, vocabulary.own, vocabulary.others, moments, first_order=True)

    # ---- Running a theory

    def _clause(self, rule: Rule, meanings: Sequence[Meaning]) -> Clause:
        by_name, names = {meaning.name: meaning for meaning in meanings}, (*self._task.objects, *OTHERS)
        moments = self._vocabulary.moments
        stated = (
            by_name[use.predicate].stated([names[own] for own in use.objects], moments[use.moment], use.bound)
            for use in rule
        )
        return tuple(dict.fromkeys(stated))

    def _fired(self, rules: Sequence[Rule], meanings: Sequence[Meaning]) -> Ints:
        """The cases that some rule covers."""
        by_name, every = {meaning.name: meaning for meaning in meanings}, np.arange(len(self.examples) * self._orders)
        pieces = np.array_split(every, len(every) // _CELLS_AT_ONCE + 1)
        return np.unique(np.concatenate([self._covered(rule, by_name, piece) for rule in rules for piece in pieces]))

    def _covered(self, rule: Rule, meanings: dict[str, Meaning], cases: Ints) -> Ints:
        """Conditions that bring in fewest objects are tested first."""
        scene, time, *own = self._rows(cases).values()
        named, left = dict(enumerate(own)), list(rule)
        while left:
            left.remove(use := min(left, key=lambda use: len(set(use.objects) - set(named))))
            for place in set(use.objects) - set(named):
                rows, track = self._vocabulary.in_view(scene, time, list(named.values()))
                named = {key: column[rows] for key, column in named.items()} | {place: track}
                cases, scene, time = cases[rows], scene[rows], time[rows]
            meaning = meanings[use.predicate]
            moment = self._vocabulary.moments[use.moment * meaning.is_timed]
            table = rows_of(scene, time, [named[place] for place in use.objects])
            (strength,) = self._vocabulary.strengths([meaning], table, moment)
            kept = strength >= (1 if use.bound is None else meaning.sign * use.bound)
            named = {key: column[kept] for key, column in named.items()}
            cases, scene, time = cases[kept], scene[kept], time[kept]
        return cases

    def _decoded(
        self, rules: Sequence[Rule], meanings: Sequence[Meaning], fired: Ints, among: Bools
    ) -> tuple[Repeats, Ints]:
        """The best way to suppress repeats, and the events that it leaves. A rule's own measures may rank them."""
        used, objects = {use.predicate for rule in rules for use in rule}, self._task.objects
        columns = []
        for meaning in (own for own in meanings if own.name in used and own.objects == len(objects) > 0):
            if is_measure(meaning.condition.atom, self._task.measures):
                (strength,) = self._vocabulary.strengths([meaning], self._rows(fired), self._vocabulary.moments[0])
                values = np.full(len(self.examples), MISSING, dtype=np.int32)
                values[fired] = np.where(strength > FAILS, meaning.sign * strength, MISSING)
                columns.append(Column(meaning.condition, [], values))
        decoder = decoder_for(self._task, Features(columns, np.empty((len(columns), 0), dtype=np.uint8)))
        events = {own: unsuppressed(self.examples, fired, decoder.suppression(own)) for own in decoder.options(True)}
        gains = {
            own: score_of(self.examples, cells, among).f1 - _BIT * price.bits - price.share_of_labels
            for own, cells in events.items()
            for price in [decoder.price(own)]
        }
        best = max(gains, key=gains.__getitem__)
        return decoder.repeats(best), events[best]


class _Grid:
    """The bounds on offer for each numeric predicate, as strengths in order. They are values of the positives."""

    def __init__(self, strengths: dict[str, Floats], bounds: int) -> None:
        self._strengths = strengths
        # A bound on the event's own objects lets most positives through. One that picks out another object does not.
        shares = np.linspace(0, 1, bounds, endpoint=False) ** 1.25
        self._coarse = {name: _quantiles(own, shares) for name, own in strengths.items()}
        self.offered = dict(self._coarse)

    def refine(self, rules: Sequence[Rule], meanings: Sequence[Meaning]) -> bool:
        """Offer finer bounds around those that the rules use, in place of the last such. It tells if any is new."""
        signs, finer = {meaning.name: meaning.sign for meaning in meanings}, defaultdict[str, list[float]](list)
        for name, bound in {(use.predicate, use.bound) for rule in rules for use in rule if use.bound is not None}:
            offered, values, chosen = self.offered[name], self._strengths[name], signs[name] * bound
            low = max((own for own in offered if own < chosen), default=-np.inf)
            high = min((own for own in offered if own > chosen), default=np.inf)
            for start, stop in ((low, chosen), (chosen, high)):
                finer[name] += _quantiles(values[(values > start) & (values < stop)], np.array(_FINER))
            finer[name].append(chosen)
        before = self.offered
        self.offered = {name: sorted({*own, *finer[name]}) for name, own in self._coarse.items()}
        return any(set(own) - set(before[name]) for name, own in self.offered.items())


def _quantiles(values: Floats, shares: Floats) -> list[float]:
    return sorted(set(np.quantile(values, shares, method="lower").tolist())) if len(values) else []


def _reorderings(source: Ints, objects: Ints) -> Iterator[Ints]:
    """For each order of a predicate's objects, the rows sorted by it. The second has the last two exchanged."""
    for order in permutations(range(objects.shape[1])):
        yield np.lexsort([*objects.T[list(order[::-1])], source])


def _with_remark(fit: Fit, remark: str) -> Fit:
    return fit._replace(hypothesis=replace(fit.hypothesis, remarks=(*fit.hypothesis.remarks, remark)))


def _too_large() -> HysterError:
    return HysterError(
        f"The first-order task would have over {_MOST_FACTS:,} facts. "
        "Give fewer modes, lower learner.sample, or set learner.shortlist=true."
    )
