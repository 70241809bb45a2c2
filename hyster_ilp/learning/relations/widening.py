"""Finding one event's rule: ever wider languages are searched, for as long as the fit is poor."""

import time
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from hyster_ilp.base.arrays import Bools
from hyster_ilp.learning.direction import AS_GOOD, ORDER_CAN_BE_TOLD, is_in_name_order, settled_order
from hyster_ilp.learning.relations.cards import CardSearch
from hyster_ilp.learning.relations.clauses import ClauseSearch
from hyster_ilp.learning.relations.coverage import Coverage, order_of
from hyster_ilp.learning.relations.forms import Cases, StartAndEnd
from hyster_ilp.learning.relations.gates import event_gate, named_gate, tells_order
from hyster_ilp.learning.relations.happenings import Source
from hyster_ilp.learning.relations.rules import Rule, Search
from hyster_ilp.learning.relations.targets import MOST_CELLS, Target, target_for
from hyster_ilp.learning.relations.vocabulary import Vocabulary, is_the_same_in_either_order
from hyster_ilp.learning.relations.world import Condition, Test
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.task import Task

EXACT = 0.99  # F1, past which there is nothing to look for
_NEARLY_EXACT, _TELLING = 0.93, 0.6  # likewise
_SPARES_A_SLOW_SEARCH = 0.8  # likewise, of a rule behind a gate
_CROWD = 10  # objects in view, past which only those that pass a gate are looked at
_FEWER_ERRORS = 0.8  # a rule from a wider language is taken only if it leaves at most this share of them
_WORTH_A_TEST, _LABELS_FOR_A_TEST = 0.002, 0.7  # what a test must gain: in F1, and in labels, of which some are wrong


class Widening:
    def __init__(
        self, vocabulary: Vocabulary, sources: Sequence[Source], settings: SearchSettings, form: str, deadline: float
    ) -> None:
        self.vocabulary, self.sources, self._form, self._deadline = vocabulary, sources, form, deadline
        self._settings = settings if "cases" in vocabulary.kinds else replace(settings, max_clauses=1)
        self.plain: Rule | None = None  # the best rule with no relations
        self.is_crowded = False  # whether a gate picked the candidates from a crowd

    def over(self, sources: Sequence[Source]) -> "Widening":
        """The same, with further events to build on."""
        return Widening(self.vocabulary, [*self.sources, *sources], self._settings, self._form, self._deadline)

    def without(self, kind: str) -> "Widening":
        vocabulary = copy(self.vocabulary)
        vocabulary.kinds -= {kind}
        return Widening(vocabulary, self.sources, self._settings, self._form, self._deadline)

    @property
    def _has_a_crowd(self) -> bool:
        return self.vocabulary.world.samples.most_in_view > _CROWD

    def event_gate(self, task: Task) -> Test | None:
        """For an event that lasts, only in a crowd. Among a few objects it would cost more time than it saves."""
        return event_gate(task, self.vocabulary, self.sources) if self._has_a_crowd or not task.lasting else None

    def is_slow_with_no_gate(self, task: Task) -> bool:
        """Whether it lasts, and could be about any pair of a crowd."""
        return task.lasting and len(task.objects) > 1 and self._has_a_crowd

    def best(self, task: Task) -> Rule | None:
        """With the order of a pair settled as direction.py does it."""
        if (order := settled_order(task)) is not None:
            return self.best_as_posed(replace(task, symmetric=order.symmetric and not order.both_orders))
        directed, either = (replace(task, symmetric=own) for own in (False, True))
        gates = self.event_gate(directed), named_gate(directed, self.vocabulary)
        if any(gate and tells_order(directed, self.vocabulary, gate) for gate in gates):
            return self.best_as_posed(directed)
        needed = AS_GOOD if is_in_name_order(task) else ORDER_CAN_BE_TOLD
        first = self.best_as_posed(either if is_in_name_order(task) else directed)
        if first and (f1(first) >= _TELLING if first.task.symmetric else merit(first) >= ORDER_CAN_BE_TOLD):
            return first
        second = self.best_as_posed(directed if is_in_name_order(task) else either)
        one_way, both = (second, first) if is_in_name_order(task) else (first, second)
        return both if both and merit(one_way) < needed * merit(both) else one_way

    def best_as_posed(self, task: Task) -> Rule | None:
        best = None
        for rule in self._attempts(task):
            best = rule if is_better(rule, best) else best
            if best and time.monotonic() > self._deadline:
                return replace(best, was_cut_short=True)
            # Several cases about other times can mimic a start and an end, which come at a later stage.
            if best and f1(best) >= EXACT and not (task.lasting and {"cases", "lags"} <= best.kinds):
                break
        return best

    def _attempts(self, task: Task) -> Iterator[Rule | None]:
        vocabulary = self.vocabulary
        if self._form == "start_end":
            yield from self._clauses(task, None)
            return
        near_named = named_gate(task, vocabulary)
        is_crowded = near_named is not None and self._has_a_crowd
        self.is_crowded |= is_crowded
        if with_event := self.event_gate(task):
            for rule in self._clauses(task, with_event):
                yield rule
                if self.is_slow_with_no_gate(task) and f1(rule) >= _SPARES_A_SLOW_SEARCH:
                    self.is_crowded = True
                    yield self._one_clause(task)  # in case the gate only goes along with what defines the event
                    return
                # What such a rule gets wrong is mostly what the other events' rules do.
                if (
                    rule
                    and f1(rule) >= (_TELLING if is_crowded else _NEARLY_EXACT)
                    and rule.fitted.precision >= _NEARLY_EXACT
                ):
                    return
        if not is_crowded:
            yield from self._clauses(task, None)
        # With no gate a card is slow to search for, and so has to be asked for. What lasts has cards of its own.
        wants_card = self._form != "clauses" if near_named else self._form == "scorecard" and not task.lasting
        card = self._card(task, near_named) if wants_card else None
        yield card
        # In a crowd the wide language is slow to search, and a card has already picked out what matters in it.
        if is_crowded and card and f1(card) >= _TELLING:
            yield self._from_card(card) if f1(card) >= _NEARLY_EXACT and self._form != "scorecard" else None
        elif is_crowded and (len(task.objects) < 2 or self._form == "clauses"):
            yield from self._clauses(task, near_named)

    def _coverage(self, task: Task, gate: Test | None) -> Coverage | None:
        world = self.vocabulary.world
        most = MOST_CELLS * _CROWD // max(world.samples.most_in_view, _CROWD)  # each may ask about all the others
        return Coverage(world, target) if (target := target_for(task, world, gate, most)) else None

    def _one_clause(self, task: Task) -> Rule | None:
        """A quick search with no gate, for an event that lasts."""
        if not (coverage := self._coverage(task, None)):
            return None
        conditions = self.vocabulary.wide(coverage.target.head, ())
        return _found(coverage, partial(self._narrowed()._cases, coverage, conditions, [False]))

    def _narrowed(self) -> "Widening":
        """The same, with a search for one clause from one start."""
        settings = replace(self._settings, max_clauses=1, beam=1)
        return Widening(self.vocabulary, self.sources, settings, self._form, self._deadline)

    def _clauses(self, task: Task, gate: Test | None) -> Iterator[Rule | None]:
        if (self._form == "scorecard" and gate is None) or not (coverage := self._coverage(task, gate)):
            return
        vocabulary, target, found = self.vocabulary, coverage.target, partial(_found, coverage)
        if self._form == "start_end":
            yield found(partial(self._start_and_end, coverage, vocabulary.wide(target.head, self.sources)))
            return
        decodings = [False] if task.lasting else [True, False]
        if gate is None:
            plain = found(partial(self._cases, coverage, vocabulary.plain(target.head), decodings))
            self.plain = plain if is_better(plain, self.plain) else self.plain
            yield plain
        elif self.sources:
            yield found(
                partial(self._cases, coverage, vocabulary.of_events_alone(target.head, self.sources), decodings)
            )
        wide = vocabulary.wide(target.head, self.sources)
        yield found(partial(self._cases, coverage, wide, decodings))
        if task.lasting and gate is None and "start_end" in vocabulary.kinds:
            yield found(partial(self._start_and_end, coverage, wide))
        if linked := vocabulary.with_other(target.head, self.sources):
            # A further object multiplies the rows by the crowd, and whatever is measured among others does so again.
            searcher = self._narrowed() if self._has_a_crowd else self
            yield found(partial(searcher._cases, coverage, [*wide, *linked], decodings))

    def _from_card(self, card: Rule) -> Rule | None:
        """Clauses over the card's own conditions."""
        lines = sorted(card.shape.tests, key=order_of)
        sides = dict.fromkeys(test.condition._replace(is_high=is_high) for test in lines for is_high in (True, False))
        return _found(card.coverage, partial(self._cases, card.coverage, list(sides), [True, False]))

    def _cases(
        self, coverage: Coverage, conditions: Sequence[Condition], decodings: Sequence[bool], target: Target
    ) -> Cases | None:
        neighbours = self.vocabulary.neighbours
        theory = ClauseSearch(target, coverage, conditions, neighbours, self._settings, self._deadline, decodings).run()
        return Cases(theory.clauses, theory.at_onsets) if theory.clauses else None

    def _start_and_end(self, coverage: Coverage, conditions: Sequence[Condition], target: Target) -> StartAndEnd | None:
        """A start must not hold outside a bout, nor an end inside one. Anywhere else, they do no harm."""
        inside, outside = target.positive, target.weight > 0

        def edge(positive: Bools, weight: np.ndarray) -> Cases | None:
            own = replace(target, positive=positive, weight=weight, counts_runs=True)
            cases = self._cases(coverage, conditions, [True], own) if own.positive.any() else None
            return cases and Cases(cases.clauses)

        # A bout that is under way when its objects come into view must start there. That gives the first value.
        start = edge(inside & (np.roll(outside, 1) | ~target.follows), target.weight)
        end = start and edge(outside & np.roll(inside, 1) & target.follows, inside.astype(float))
        return StartAndEnd(start, end) if start and end else None

    def _card(self, task: Task, gate: Test | None) -> Rule | None:
        world = self.vocabulary.world
        if not (target := target_for(task, world, gate)):
            return None
        conditions = self.vocabulary.for_card(target.head, self.sources, is_near_named=gate is not None)
        if task.symmetric:
            conditions = list(filter(is_the_same_in_either_order, conditions))
        cards = CardSearch(world, target, conditions, self._settings)
        return _found(Coverage(world, target), partial(cards.run, deadline=self._deadline))


def _found(coverage: Coverage, search: Search) -> Rule | None:
    return Rule(shape, coverage, search) if (shape := search(coverage.target)) else None


def f1(rule: Rule | None) -> float:
    return rule.fitted.f1 if rule else 0


def merit(rule: Rule | None) -> float:
    """Its F1, less what so many tests could gain by luck."""
    if rule is None:
        return -np.inf
    return f1(rule) - rule.size * max(_WORTH_A_TEST, _LABELS_FOR_A_TEST / len(rule.task.positives))


def is_better(rule: Rule | None, rival: Rule | None) -> bool:
    """A longer rule must earn its length."""
    if rule is None or rival is None:
        return rule is not None
    is_wider = bool(rule.kinds - rival.kinds) and rule.size >= rival.size and rule.form == rival.form
    return 1 - merit(rule) < (1 - merit(rival)) * (_FEWER_ERRORS if is_wider else 1)
