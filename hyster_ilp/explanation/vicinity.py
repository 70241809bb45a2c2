"""Running the rules for one event as they were written, on the facts around a moment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from operator import itemgetter

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.engine.evaluation import look_up
from hyster_ilp.engine.history import Ground, History
from hyster_ilp.engine.plain import PlainProgram
from hyster_ilp.engine.planning import Assign, Exclude, Plan
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.solver import NotOneAnswerSet
from hyster_ilp.engine.splitting import NOW, split
from hyster_ilp.engine.unfolding import Conjunction, Lookup, Negation, Unfolder
from hyster_ilp.engine.watching import WatchedLogic
from hyster_ilp.explanation.clauses import Clauses
from hyster_ilp.explanation.ground import AnswerSet
from hyster_ilp.explanation.spans import THE_EVENTS_TIME, Span, span_of
from hyster_ilp.logic.completion import completed
from hyster_ilp.logic.ground import atom_of, matched, object_term
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relations import RELATIONAL, as_relation, name_apart, with_centres_apart
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY, INITIATES, Statement, lasting_part
from hyster_ilp.logic.terms import (
    Fn,
    Literal,
    Signature,
    Term,
    Var,
    is_ground,
    plain_text,
    rewrite_arguments,
    variables,
)
from hyster_ilp.logic.vocabulary import SHARED, layout_of
from hyster_ilp.scene.names import as_logic
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import MEASURES
from hyster_ilp.space.geometry import Asked


class Course:
    """A scene on the rules' time step, and what the rules derived in it."""

    def __init__(self, clauses: Clauses, scene: Scene, history: History) -> None:
        self.clauses, self.scene, self.history = clauses, scene, history

    @cached_property
    def facts(self) -> SceneFacts:
        return SceneFacts([self.scene], self.clauses.rules.assumptions, self.clauses.rules.symbols)

    @cached_property
    def whole(self) -> AnswerSet:
        rules = self.clauses.rules
        aggregates = "\n".join(
            rules.resolved(rule).changed(rules.resolve, with_centres_apart).text
            for rule in self.clauses.aggregate_rules
        )
        return AnswerSet(PlainProgram(rules).solve(self.scene, aggregates))

    @cached_property
    def _fluents(self) -> dict[str | None, list[Ground]]:
        by_object: dict[str | None, list[Ground]] = {}
        for fluent in self.history.switches:
            for name in fluent[1:] or [None]:
                by_object.setdefault(name, []).append(fluent)
        return by_object

    def holding(self, objects: Iterable[str], times: range) -> Iterator[str]:
        """The `holdsAt` facts about these objects, or about none."""
        for fluent in {fluent for name in (None, *objects) for fluent in self._fluents.get(name, ())}:
            for first, last in self.history.spans(fluent, self.scene.clock.count):
                if first < times.stop and times.start <= last:
                    yield f"holdsAt({term_of(fluent)},{max(first, times.start)}..{min(last, times[-1])})."

    def origin(self, fluent: Term, time: int) -> Fn | None:
        """Why the fluent holds at this time, by Axioms 1 to 4: `initially(F)` or `happens(E,T)`."""
        if not isinstance(fluent, Fn):
            return None
        spans = self.history.spans(ground_of(fluent), self.scene.clock.count)
        since = next((first - 1 for first, last in spans if first <= time <= last), None)
        if since is None or since < 0:
            return None if since is None else Fn(INITIALLY.name, (fluent,))
        for event in self._initiators(fluent):
            if is_ground(event):
                candidates = [ground_of(event)]
            else:
                candidates = [own for own in self.history.occurrences if matched(event, term_of(own), {}, [])]
            for own in candidates:
                if since in self.history.occurrences.get(own, ()):
                    return Fn(HAPPENS.name, (event if is_ground(event) else term_of(own), since))
        lasts = fluent.signature in self.clauses.rules.lasting
        return Fn(HAPPENS.name, (Fn("start", (fluent,)), since)) if lasts else None

    def actual_relation(self, atom: Fn) -> str:
        """For a ground `holds_in`, the base relation of its family that does hold. Empty if that is not known."""
        asked = as_relation(atom)
        names = list(map(plain_text, asked.objects)) if asked else []
        if not (asked and isinstance(asked.time, int) and set(names) <= set(self.scene.objects)):
            return ""
        tracks = [np.array([self.scene.objects.index(name)]) for name in names]
        bases = [Asked(asked.family, name, asked.centres) for name in asked.family.bases]
        holding = zip(bases, self.facts.related(bases, tracks, np.array([asked.time])), strict=True)
        return next((own.relation for own, holds in holding if holds[0]), "")

    def _initiators(self, fluent: Fn) -> Iterator[Fn]:
        for clause in self.clauses.by_head.get(INITIATES, ()):
            binding: dict[Var, Term] = {}
            event, effect = clause.head.args
            if isinstance(event, Fn) and matched(effect, fluent, binding, []):
                yield atom_of(event, binding)


def ground_of(term: Fn) -> Ground:
    return (term.name, *map(plain_text, term.args))


def term_of(ground: Ground) -> Fn:
    return Fn(ground[0], tuple(map(object_term, ground[1:])))


class Vicinity:
    """The part of a rule set that one event depends on, and how far from the event it looks.

    Measures are those of the whole scene, and so are the fluents. Rules whose reach has no bound run on the whole
    scene, as they do to detect.
    """

    def __init__(self, rules: Program, event: Signature) -> None:
        own = rules_for(rules, event)
        parts = split(own) if split(rules) else None
        looks = [span for found in parts.conditions for span in _looks(found.plan)] if parts else [None]
        self._reach = {span for span in looks if span} if all(span and span.nows in (0, 1) for span in looks) else None
        if self._reach is None:
            return
        statements = completed(own)
        self._logic = WatchedLogic(own, statements)
        self._atoms = [rewrite_arguments(atom, own.resolve) for rule in statements for atom in rule.atoms]
        used = set().union(*(rule.uses for rule in statements))
        self._needs_fluents = HOLDS in used
        self._predicates = sorted(used.difference(SHARED, own.declared, *(rule.defines for rule in statements)))
        unfolder = Unfolder(own)
        self._involves_others = any(
            not set(_objects(conjunction)) <= set(variables(rule.heads[0].args[0]))
            for rule in statements
            if HAPPENS in rule.defines
            for conjunction in unfolder.unfold(rule.conditions)
        )

    def answer_set(self, course: Course, objects: Sequence[str], times: range) -> AnswerSet:
        """It is right about the event for these objects at these times, and about all that it depends on."""
        if self._reach is not None:
            with suppress(NotOneAnswerSet):  # at the window's edge, where facts are missing
                facts = "\n".join(self._facts(course, objects, times, self._reach))
                return AnswerSet(self._logic.solve(facts, course.scene.name))
        return course.whole

    def _facts(self, course: Course, objects: Sequence[str], times: range, reach: set[Span]) -> Iterator[str]:
        scene, near = course.scene, set[int]()
        for nows, low, high in reach:
            near.update(range(max(nows * times.start + low, 0), min(nows * times[-1] + high + 1, scene.clock.count)))
        names = set(scene.objects if self._involves_others else objects)
        tracks = np.array([place for place, name in enumerate(scene.objects) if name in names], dtype=np.int64)
        parts = course.facts.samples.scenes[0]
        forms = dict(form for predicate in self._predicates for form in fact_forms(predicate, self._atoms, parts))
        yield from facts_at(course.facts, forms, tracks, np.array(sorted(near), dtype=np.int64))
        if self._needs_fluents:
            yield from course.holding(names, times)


def facts_at(facts: SceneFacts, forms: Mapping[str, Lookup], tracks: Ints, times: Ints) -> Iterator[str]:
    """What `scene_facts` gives, but only for these objects and times."""
    samples = facts.samples
    seen = tracks[samples.seen[samples.slot(tracks[:, None], times)].any(axis=1)]
    for template, lookup in forms.items():
        when = variables(lookup.time) if lookup.time else []
        axes = [seen if when else tracks] * len(lookup.objects) + [times] * len(when)
        columns = [grid.ravel() for grid in np.meshgrid(*axes, copy=False)]
        if len(columns[0]):
            own, time = columns[: len(lookup.objects)], columns[-1] if when else None
            holds, values = look_up(facts, lookup.predicate, np.zeros_like(columns[0]), own, time, lookup.about)
            codes = [*(facts.object_codes[column] for column in own), *columns[len(own) :], *values]
            named = sorted(
                zip(map(str, [*lookup.objects, *when, *lookup.values]), codes, strict=True), key=itemgetter(0)
            )
            arguments = [map(facts.term, column[holds].tolist()) for _, column in named]
            yield "".join(template % row for row in zip(*arguments, strict=True))


def fact_forms(predicate: Signature, asked: Sequence[Fn], scene: Scene) -> Iterator[tuple[str, Lookup]]:
    """A fact with %s for each variable, and the look-up that fills those in. A variable's name is its place."""
    atoms = [atom for atom in asked if atom.signature == predicate]
    if predicate in RELATIONAL:
        for option in (option for atom in atoms if (own := as_relation(atom)) for option in own.options):
            *objects, time = (Var(str(place)) for place in range(len(option.centres) + 1))
            entities = ",".join("center(%s)" if flag else "%s" for flag in option.centres)
            relation = f"{name_apart(option.family.name, option.centres)}({option.relation},{entities})"
            yield f"{predicate.name}({relation},%s).\n", Lookup(predicate, tuple(objects), time, (), option)
        return
    layout = layout_of(predicate)
    subjects, times, values = (tuple(Var(str(at)) for at, own in enumerate(layout) if own == role) for role in "otv")
    places = [at for at, role in enumerate(layout) if role == "c"]
    for named in [[atom.args[at] for at in places] for atom in atoms] if places else [[]]:
        for chosen in product(
            *(
                map(as_logic, MEASURES[predicate.name].names([scene])) if variables(term) else [str(term)]
                for term in named
            )
        ):
            constants = (part.replace("%", "%%") for part in chosen)
            filled = ",".join(next(constants) if role == "c" else "%s" for role in layout)
            yield f"{predicate.name}({filled}).\n", Lookup(predicate, subjects, next(iter(times), None), values, chosen)


def rules_for(rules: Program, event: Signature) -> Program:
    """The clauses for the event, with the helpers and other events that they use, but no effects."""

    def topics(atoms: Sequence[Fn]) -> set[tuple[bool, Signature]]:
        subjects = [atom.args[0] for atom in atoms if atom.signature == HAPPENS]
        events = {(True, (lasting_part(own) or own).signature) for own in subjects if isinstance(own, Fn)}
        return events | {(False, atom.signature) for atom in atoms if atom.signature != HAPPENS}

    wanted, kept = {(True, event)}, list[Statement]()
    while len(more := [rule for rule in rules.statements if topics(rule.heads) & wanted]) > len(kept):
        kept = more
        wanted = wanted.union(*(topics(rule.atoms) for rule in kept))
    return replace(rules, statements=tuple(kept))


def _looks(plan: Plan, given: dict[Var, Span] | None = None) -> Iterator[Span | None]:
    known = {NOW: THE_EVENTS_TIME} if given is None else dict(given)
    for step in plan.steps:
        if isinstance(step, Assign) and (span := span_of(step.term, known)):
            known[step.variable] = span
        elif isinstance(step, Lookup) and step.time is not None:
            yield span_of(step.time, known)
        elif isinstance(step, Exclude):
            for inner in step.plans:
                yield from _looks(inner, known)


def _objects(conjunction: Conjunction) -> Iterator[Var]:
    for item in conjunction:
        if isinstance(item, Lookup):
            yield from item.objects
        elif isinstance(item, Literal):
            yield from variables(item.atom.args[0])
        elif isinstance(item, Negation):
            for alternative in item.alternatives:
                yield from _objects(alternative)
