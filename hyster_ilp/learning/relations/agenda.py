"""Learning several events: their order, and for each whether a relational rule or the table's learner has it.

Events of fewer objects come first, then the common ones, and then those that happen earlier. Each may build on those
before it. One that fits poorly is tried again at the end, if a later event tells much about it.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from statistics import fmean
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError, warn
from hyster_ilp.learning.choice import FEW_LABELS, OUT_OF_TIME, NoRule, beats_guessing
from hyster_ilp.learning.direction import ORDER_CAN_BE_TOLD
from hyster_ilp.learning.hypothesis import Hypothesis, Option
from hyster_ilp.learning.native import Native
from hyster_ilp.learning.relations.forms import Cases
from hyster_ilp.learning.relations.gates import tells_much
from hyster_ilp.learning.relations.happenings import Source, sources_of
from hyster_ilp.learning.relations.invention import with_sub_events
from hyster_ilp.learning.relations.kinds import KINDS, Allowed
from hyster_ilp.learning.relations.rules import Rule
from hyster_ilp.learning.relations.vocabulary import Vocabulary
from hyster_ilp.learning.relations.widening import EXACT, Widening, f1, is_better, merit
from hyster_ilp.learning.relations.world import World
from hyster_ilp.learning.search.settings import LEAST_TIME
from hyster_ilp.learning.task import Task, with_fewer_scenes
from hyster_ilp.logic.statements import HAPPENS
from hyster_ilp.logic.terms import identifier, lasting_part
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import region_names
from hyster_ilp.scoring.matching import Score
from hyster_ilp.space import Samples

Solved = tuple[Task, Hypothesis]
_GOOD, _POOR, _FAIR = 0.9, 0.7, 0.5  # F1
_NEEDS_NO_CARD, _WORTH_A_CARD = 0.8, 0.05  # held-out F1: of clauses for an instant, and what a card must add to it
_CLEARLY_BETTER = 0.03  # in held-out F1
_FAR_FEWER_ERRORS = 0.5  # of those of a rule with no relations. A wide language always fits a little better, by luck
_FEWER_ERRORS = 0.8  # which is enough for a rule that is shorter too
_FEWEST_LABELS = 2 * FEW_LABELS  # with fewer, something in so wide a language fits by chance
_FAR_COMMONER = 1.5  # times as many labels. An event is rarer than those that it is made of
_SCENES_IN_A_TRIAL, _LABELS_IN_A_TRIAL = 30, 80  # at least
_LABELS_FOR_EACH_TEST = 50  # with so many, a rule cannot owe its fit to luck
_SHORT = 2  # tests
_CARRIES_OVER, _WHOLLY = 0.85, 0.98  # of the fitted F1, that must be left when it is cross-validated
_CUT_SHORT = "Cross-validation was cut short by the time limit. Raise learner.time_limit."


class Helpers(NamedTuple):
    by_table: Callable[[Task, Native], Solved]  # the learner for what needs no relations
    detect: Callable[[Sequence[Solved]], Events]  # the events of these rules and of the whole background


class Agenda:
    def __init__(self, tasks: Sequence[Task], allowed: Allowed, learner: Native, helpers: Helpers) -> None:
        """Lasting events keep the order that they are given in. The time limit runs from now, for them all."""
        self._tasks, self._allowed, self._learner, self._helpers = _in_order(tasks), allowed, learner, helpers
        self._deadline = time.monotonic() + learner.time_limit
        self._solved: dict[str, Solved] = {}
        self._sources: dict[str, list[Source]] = {}  # by the events' names in logic, like the rest

    def solve(self) -> dict[str, Solved]:
        """It goes on past an event with no rule, so that one message can name them all."""
        refusals: dict[str, NoRule] = {}
        for number, task in enumerate(self._tasks):
            # Each event has an equal share of the time that is left.
            deadline = time.monotonic() + (self._deadline - time.monotonic()) / (len(self._tasks) - number)
            yields_to = tuple(event for event in task.yields_to if event not in refusals)
            try:
                self._solved[task.name] = self._learn(replace(task, yields_to=yields_to), deadline)
            except NoRule as refusal:
                refusals[task.event] = refusal
        # It is too late to find a rule for an event that others should have yielded to.
        while not any(task.excludes for task in self._tasks if task.event in refusals) and self._improve():
            pass
        solved = {task.event: (task, found) for task, found in self._solved.values()}
        if reasons := [str(refusal) for event, refusal in refusals.items() if event not in solved]:
            advice = f"Rules were found for {', '.join(solved)}. Learn those alone to have them written."
            raise NoRule("\n".join([*reasons, advice] if solved else reasons))
        return solved

    def _learn(self, task: Task, deadline: float) -> Solved:
        if self._learner.form == "start_end":
            return self._as_start_and_end(task, deadline)
        try:
            solved = self._with_or_without_relations(task, deadline)
        except NoRule:
            if card := self._card_for_instant(task, None, deadline):
                return card
            raise
        return self._card_for_instant(*solved, deadline) or solved

    def _card_for_instant(self, task: Task, rival: Hypothesis | None, deadline: float) -> Solved | None:
        """A card over all measures is slow to search for, so it is tried only if nothing else fits well."""
        if task.lasting or len(task.objects) > 2 or self._learner.form != "auto" or self._allowed.modes:
            return None
        if not self._may_be_relational(task) or time.monotonic() > deadline:
            return None
        if rival and (rival.form == "scorecard" or _held_out(rival) >= _NEEDS_NO_CARD):
            return None
        widening = Widening(self._vocabulary, self._sources_for(task), self._learner, "scorecard", deadline)
        if not (rule := widening.best_as_posed(task) if rival else widening.best(task)):
            return None
        found = self._checked(rule, deadline)
        if not _is_credible(rule, found) or (rival and _held_out(found) < _held_out(rival) + _WORTH_A_CARD):
            return None
        return self._taken(rule, found)

    def _with_or_without_relations(self, task: Task, deadline: float) -> Solved:
        half_time = (time.monotonic() + deadline) / 2  # the search for relations leaves the rest for the table's
        if not self._may_be_relational(task) or self._trial_shows_none(task, half_time):
            return self._by_table(task, deadline)
        widening = self._widening(task, half_time)
        rule, checked = self._search(task, widening), cache(partial(self._checked, deadline=deadline))
        if rule and "place" in rule.kinds and _needs_no_rival(rule, widening) and not _carries_over(checked(rule)):
            placeless = self._search(task, widening.without("place"))
            rule = placeless if placeless and _held_out(checked(placeless)) >= _held_out(checked(rule)) else rule
        if rule and _needs_no_rival(rule, widening) and (widening.is_crowded or _carries_over(checked(rule))):
            return self._taken(rule, checked(rule))
        # A scorecard is no rival to several cases that lose next to nothing when they are cross-validated.
        if rule and task.lasting and rule.clauses > 2 and f1(rule) >= _GOOD and _holds_up(checked(rule)):
            return self._taken(rule, checked(rule))
        # An instant that others may be built on is best kept where it is exactly, and the table allows a tolerance.
        if rule and self._tasks[1:] and not task.lasting and f1(rule) >= EXACT and rule.size <= _SHORT:
            return self._taken(rule, checked(rule))
        try:
            rival = self._by_table(task, deadline)
        except NoRule as refusal:
            if rule and (f1(rule) >= _FAIR or rule.form == "scorecard") and _is_credible(rule, checked(rule)):
                return self._taken(rule, checked(rule))
            raise NoRule(f"{refusal}\n{self._what_was_searched(task, rule)}") from None
        if (
            rule
            and _outdoes(rule, _fitted(rival[1]), rival[1].size)
            and (_cannot_be_luck(rule) or _held_out(checked(rule)) >= _held_out(rival[1]))
        ):
            return self._taken(rule, checked(rule))
        # A card fits more numbers, which flatters it. So a rule may also beat one on held-out labels alone.
        if rule and rival[1].card and rival[1].cross_validated and rule.size <= 2 * rival[1].size:
            needed = _held_out(rival[1]) + _CLEARLY_BETTER
            if f1(rule) >= needed and _held_out(checked(rule)) >= needed:
                return self._taken(rule, checked(rule))
        return rival

    def _as_start_and_end(self, task: Task, deadline: float) -> Solved:
        if not task.lasting:
            raise HysterError(f"learner.form=start_end is for events that last, and {task.event} is an instant.")
        rule = self._widening(task, deadline).best(task)
        if rule is None or not _beats_guessing(rule, rule.fitted):
            raise NoRule(f"No start and end fit the labels for {task.event}. Try learner.form=auto.")
        return self._taken(rule, self._checked(rule, deadline))

    def _improve(self) -> bool:
        """Whether some event got a better rule from those that were learned after it."""
        for task in filter(self._may_be_relational, self._tasks):
            names = [*self._solved]
            later = set(names[names.index(task.name) + 1 :] if task.name in names else names) - self._tried[task.name]
            fitted = _fitted(self._solved[task.name][1]) if task.name in names else 0
            later &= set(self._independent_of(task))
            if fitted >= EXACT or not later or time.monotonic() > self._deadline:
                continue
            self._tried[task.name] |= later
            if tells_much(task, self._vocabulary, [own for name in sorted(later) for own in self._source(name)]):
                rule = self._widening(task, self._deadline).best(task)
                if rule and f1(rule) >= _FAIR and _is_far_better(f1(rule), fitted):
                    self._solved[task.name] = self._taken(rule, self._checked(rule, self._deadline))
                    self._sources.pop(task.name, None)
                    return True
        return False

    @cached_property
    def _tried(self) -> dict[str, set[str]]:
        """For each event, the later ones with which it has been tried again."""
        return {task.name: set() for task in self._tasks}

    def _may_be_relational(self, task: Task) -> bool:
        """A state of a whole scene of one or two animals is about no relation among them."""
        if task.lasting and self._learner.form == "scorecard":  # the table's learner makes the cards for bouts
            return False
        is_of_whole_scene = task.lasting and not task.objects and max(len(own.objects) for own in task.scenes) < 3
        has_labels = len(task.positives) >= _FEWEST_LABELS or self._has_links
        return bool(self._allowed.kinds) and has_labels and not task.lead and not is_of_whole_scene

    @cached_property
    def _has_links(self) -> bool:
        """Only a relational rule can follow them, however few the labels are."""
        return any(scene.attributes for scene in self._tasks[0].scenes) and bool(self._vocabulary.links)

    def _trial_shows_none(self, task: Task, deadline: float) -> bool:
        """Where there are many scenes, a few are enough to show that a rule without relations does as well."""
        stride = min(len(task.scenes) // _SCENES_IN_A_TRIAL, len(task.positives) // _LABELS_IN_A_TRIAL)
        if stride < 2 or (self._learner.form == "scorecard" and not task.lasting):  # the table has no such card
            return False
        if not (few := with_fewer_scenes(task, stride)).positives:
            return False
        vocabulary = Vocabulary(few, World(Samples(few.scenes)), self._allowed)
        trial = Widening(vocabulary, [], replace(self._learner, beam=1), self._learner.form, deadline)
        rule = trial.best(few)
        if rule is None or f1(rule) < _POOR or _needs_no_rival(rule, trial):
            return False
        if trial.plain and _is_far_better(f1(rule), f1(trial.plain)):
            return False
        sources = self._sources_for(task)
        return not sources or not tells_much(task, self._vocabulary, sources)

    def _by_table(self, task: Task, deadline: float) -> Solved:
        limit = max(deadline - time.monotonic(), LEAST_TIME)
        return self._helpers.by_table(task, replace(self._learner, time_limit=min(limit, self._learner.time_limit)))

    # ---- Relational rules

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._tasks[0], World(Samples(self._tasks[0].scenes)), self._allowed)

    def _widening(self, task: Task, deadline: float) -> Widening:
        return Widening(self._vocabulary, self._sources_for(task), self._learner, self._learner.form, deadline)

    def _sources_for(self, task: Task) -> list[Source]:
        uses_events = self._allowed.kinds & {"events", "next_last"}
        names = [*self._given, *self._independent_of(task)] if uses_events else []
        return [own for name in names for own in self._source(name)]

    def _search(self, task: Task, widening: Widening) -> Rule | None:
        if widening.is_slow_with_no_gate(task):  # invented events can give it one, so they come first
            invented = None if widening.event_gate(task) else with_sub_events(task, widening)
            if f1(invented) >= ORDER_CAN_BE_TOLD and merit(invented) >= _FAIR:  # directed, and not by luck
                return invented
            rule = widening.best(task)
            return invented if is_better(invented, rule) else rule
        rule = widening.best(task)
        # A pair from a crowd is seldom picked out at one moment. Elsewhere, inventing is a last resort.
        if f1(rule) < (_GOOD if widening.is_crowded else _POOR) and is_better(
            invented := with_sub_events(task, widening), rule
        ):
            return invented
        return rule

    def _checked(self, rule: Rule, deadline: float) -> Hypothesis:
        folds = self._learner.folds
        remarks = [OUT_OF_TIME] if rule.was_cut_short else []
        checked = rule.held_out(folds, deadline) if folds and not remarks else None
        if folds and checked is None:
            remarks.append(_CUT_SHORT)
        if invented := " and ".join(own.task.name for own in rule.invented):
            remarks.append(f"It rests on the invented events {invented}.")
        if checked and rule.events_used:
            remarks.append("The cross-validation takes the rules for the events that it rests on as they are.")
        options = (Option(rule.form, rule.size, rule.fitted, checked, is_chosen=True),)
        return Hypothesis((), remarks=tuple(remarks), cross_validated=checked, options=options, relational=rule)

    def _taken(self, rule: Rule, found: Hypothesis) -> Solved:
        if self._learner.folds and found.cross_validated is None:
            warn(f"The rule for {rule.task.event} has no held-out score. {_CUT_SHORT}")
        return rule.task, found

    def _what_was_searched(self, task: Task, rule: Rule | None) -> str:
        vocabulary, absent = self._vocabulary, {}
        if not vocabulary.named and not region_names(task.scenes):
            absent["named"] = "no one object or landmark is in most scenes under one name"
        if not self._given and not self._solved:
            absent["events"] = "learn them in the same command, or give them with --background"
        if not vocabulary.has_places:
            absent["place"] = "there are too few scenes"
        absent |= dict.fromkeys(KINDS.keys() - self._allowed.kinds, "the modes do not allow it")
        searched = ", ".join(KINDS[kind] for kind in KINDS if kind not in absent)
        left_out = "; ".join(f"{KINDS[kind]} ({absent[kind]})" for kind in KINDS if kind in absent)
        best = f"the best has {rule.fitted}" if rule else "none helps"
        return f"Relations were searched too ({searched}), and {best}." + f" Left out: {left_out}." * bool(left_out)

    # ---- The events to build on

    @cached_property
    def _given(self) -> dict[str, bool]:
        """The background's events, and whether each lasts."""
        events = (own for rule in self._tasks[0].background.statements for own in rule.subjects(HAPPENS))
        return {(lasting_part(own) or own).name: lasting_part(own) is not None for own in events}

    def _rests_on(self, name: str) -> set[str]:
        if name not in self._solved:
            return set()
        task, found = self._solved[name]
        used = {identifier(event, "event") for event in task.yields_to}
        used |= found.relational.events_used if found.relational else set()
        return used.union(*map(self._rests_on, used))

    def _independent_of(self, task: Task) -> list[str]:
        return [name for name in self._solved if name != task.name and task.name not in self._rests_on(name)]

    def _source(self, name: str) -> list[Source]:
        """As its rule detects it, and not as it is labelled: that is all that a rule which uses it will have."""
        if name not in self._sources:
            task, found = self._solved.get(name, (None, None))
            if task and found and isinstance(found.relational, Rule) and not task.lasting:
                events = found.relational.instants()
            else:
                needed = [self._solved[own] for own in self._solved if own == name or own in self._rests_on(name)]
                label = task.event if task else self._tasks[0].assumptions.label(name)
                events = [own for own in self._helpers.detect(needed) if own.event == label]
            lasts = task.lasting if task else self._given[name]
            self._sources[name] = list(sources_of(self._vocabulary.world, name, events, lasts))
        return self._sources[name]


def _in_order(tasks: Sequence[Task]) -> list[Task]:
    def how_late(task: Task) -> float:
        clocks = {scene.name: scene.clock for scene in task.scenes}
        spans = ((own.start, clocks[own.scene].first, clocks[own.scene].last) for own in task.positives)
        return fmean((start - first) / max(last - first, 1) for start, first, last in spans)

    def how_rare(task: Task) -> int:
        return sum(len(own.positives) > _FAR_COMMONER * len(task.positives) for own in tasks)

    instants = [own for own in tasks if not own.lasting]
    instants.sort(key=lambda own: (len(own.objects), how_rare(own), how_late(own)))
    return [*instants, *(own for own in tasks if own.lasting)]


def _fitted(found: Hypothesis) -> float:
    return found.chosen.fitted.f1


def _held_out(found: Hypothesis) -> float:
    """The fitted F1 stands in where nothing was held out."""
    return found.cross_validated.f1 if found.cross_validated else _fitted(found)


def _carries_over(found: Hypothesis, share: float = _CARRIES_OVER) -> bool:
    return _held_out(found) >= share * _fitted(found)


def _holds_up(found: Hypothesis) -> bool:
    return found.cross_validated is not None and _carries_over(found, _WHOLLY)


def _is_far_better(ours: float, theirs: float) -> bool:
    return theirs < EXACT and 1 - ours <= _FAR_FEWER_ERRORS * (1 - theirs)


def _outdoes(rule: Rule, fitted: float, size: int) -> bool:
    """Another rule's F1 and size."""
    is_neater = rule.size < size and f1(rule) >= _GOOD and 1 - f1(rule) <= _FEWER_ERRORS * (1 - fitted)
    return _is_far_better(f1(rule), fitted) or (is_neater and fitted < EXACT)


def _cannot_be_luck(rule: Rule) -> bool:
    """With so many labels for each test, a low held-out score means only that a fold's search missed the rule.

    That does not go for a rule that was fitted to a sample of the unlabelled times, which may be far fewer.
    """
    has_many_labels = len(rule.task.positives) >= _LABELS_FOR_EACH_TEST * rule.size
    return has_many_labels and "place" not in rule.kinds and not rule.target.is_sampled


def _beats_guessing(rule: Rule, score: Score) -> bool:
    return beats_guessing(score, rule.target.positive.sum() / rule.target.examples.weight.sum())


def _is_credible(rule: Rule, found: Hypothesis) -> bool:
    """Whether it is worth writing. Clauses from so wide a language are mostly luck unless they fit fairly well."""
    if rule.form == "scorecard" and found.cross_validated:
        return _beats_guessing(rule, found.cross_validated)
    return _beats_guessing(rule, rule.fitted) and min(f1(rule), _held_out(found)) >= _FAIR


def _needs_no_rival(rule: Rule, widening: Widening) -> bool:
    """Whether it owes its fit to what the table's learner cannot say, or cannot search in good time."""
    if widening.is_crowded:
        return f1(rule) >= _FAIR
    if f1(rule) < _GOOD or not rule.kinds:
        return False
    if rule is (plain := widening.plain) and "lags" in rule.kinds and (f1(rule) >= EXACT or len(rule.task.objects) > 2):
        return True
    if rule is plain:
        is_exception = isinstance(rule.shape, Cases) and bool(frozenset.intersection(*rule.shape.clauses))
        # Many cases that only nearly fit may be imitating something else, such as a peak.
        return (is_exception and rule.clauses > 1) or (rule.clauses > 2 and f1(rule) >= EXACT)
    return plain is None or _outdoes(rule, f1(plain), plain.size)
