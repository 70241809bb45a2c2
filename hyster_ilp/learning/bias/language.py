"""The atoms that mode declarations allow in a task."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.learning.bias.choices import Choices
from hyster_ilp.learning.bias.completion import completed
from hyster_ilp.learning.bias.defaults import column_measures, default_modes
from hyster_ilp.learning.bias.modes import (
    ANY_ATTRIBUTE,
    EARLIER,
    LATER,
    NAMED,
    NEW_OBJECT,
    OBJECT,
    PART,
    TIME,
    VALUE,
    WINDOW,
    Mode,
    Modes,
)
from hyster_ilp.learning.hypothesis import OTHERS, A, B, Condition, T, V
from hyster_ilp.learning.lookahead import allowance
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.relations import HOLDS_IN, RelationAtom, as_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS
from hyster_ilp.logic.terms import Fn, Op, Signature, Term, Var, rewrite_arguments, subterms, variables
from hyster_ilp.logic.vocabulary import attribute_predicates, scene_layouts
from hyster_ilp.space.measures import Measure

LONGEST_REACH = 100  # steps


@dataclass(frozen=True)
class Language:
    """In an atom, V is a value to compare with a threshold, and K0, K1, ... are constants to choose."""

    modes: tuple[Mode, ...]
    shifts: tuple[int, ...]  # the steps from T that a condition may be about, besides T
    windows: tuple[tuple[int, int], ...]
    others: int  # how many objects a clause may name that its head does not
    measures: Mapping[str, Measure] = field(compare=False)  # the built-in ones, and the background's

    @property
    def leaner(self) -> "Language":
        """With only the modes that bring in other objects."""
        return replace(self, modes=tuple(mode for mode in self.modes if NEW_OBJECT in mode.places))

    def atoms(self, head: tuple[Var, ...], others: int = 0) -> list[Fn]:
        """With no others, the atoms about the head's objects. Otherwise those that name one of the others."""
        extra = OTHERS[:others]
        atoms = (canonical(atom, self.measures) for mode in self.modes for atom in _instances(mode, head, extra))
        return [atom for atom in dict.fromkeys(atoms) if not extra or set(extra) & set(variables(atom))]


def language_of(task: Task, declared: Modes | None) -> Language:
    modes = completed(declared, task) if declared else default_modes(task)
    _check_head(task, modes)
    conditions, shifts, windows = [], set(), []
    for mode in modes.body:
        if ways := _ways_in_time(mode):
            shifts |= {way * step for way in ways for step in range(1, _reach(mode, mode.recall or 1) + 1)}
        elif mode.atom.signature == WINDOW and WINDOW not in task.background.defines:
            windows.append(_window(mode))
        else:
            _check_condition(task, mode)
            conditions.append(mode)
    others = sum((mode.recall or len(OTHERS)) * mode.places.count(NEW_OBJECT) for mode in conditions)
    choices = Choices(task)
    ahead = allowance(task)
    chosen = tuple(own for mode in conditions if _steps_ahead(task, mode) <= ahead.measures for own in choices.of(mode))
    shifts = {shift for shift in shifts if shift <= ahead.window}
    windows = [(first, int(min(last, ahead.window))) for first, last in windows if first < ahead.window]
    language = Language(chosen, tuple(sorted(shifts)), tuple(windows), min(others, len(OTHERS)), task.measures)
    if not language.atoms(task.objects) and not language.atoms(task.objects, language.others):
        raise HysterError(
            f"{modes.body[0].where}: no modeb fits an event with {len(task.objects)} objects. "
            "Write -object for an object that the event does not name, and check that the tracks have what it needs."
        )
    return language


def _steps_ahead(task: Task, mode: Mode) -> float:
    measure = task.measures.get(mode.atom.name)
    return measure.reach.in_steps(task.rate)[1] if measure else 0


def _ways_in_time(mode: Mode) -> list[int]:
    """1 if the mode allows conditions after T, and -1 if before."""
    if mode.atom.signature != ("time", 3):
        return {LATER: [1], EARLIER: [-1]}.get(mode.atom, [])
    relation, *times = mode.atom.args
    ways = {LATER.args: [1], EARLIER.args: [-1]}.get(tuple(times), [1, -1])
    return [-way for way in ways] if relation == Fn("after") else ways


def canonical(atom: Fn, measures: Mapping[str, Measure]) -> Fn:
    """A symmetric measure has its objects in order, and so has a relation whose converse has a name."""
    if asked := as_relation(atom):
        return _in_order(asked).atom
    measure = measures.get(atom.name)
    if measure and measure.symmetric and len(atom.args) == measure.objects + measure.parts + 2:
        if measure.objects == 1:
            return Fn(atom.name, (atom.args[0], *sorted(atom.args[1:3], key=str), *atom.args[3:]))
        if str(atom.args[0]) > str(atom.args[1]):
            return Fn(atom.name, (*atom.args[1::-1], *atom.args[2:-2][::-1], *atom.args[-2:]))
    return atom


def _in_order(asked: RelationAtom) -> RelationAtom:
    family, last = asked.family, asked.objects[-2:]
    if family.converses is None or len(variables(*last)) < 2 or any(asked.centres) or str(last[0]) < str(last[1]):
        return asked
    converse = family.converse(family.masks[str(asked.relation)])
    name = next((name for name, mask in family.masks.items() if mask == converse), None)
    return asked._replace(relation=Fn(name), objects=(*asked.objects[:-2], *last[::-1])) if name else asked


def mirrored(atom: Fn, measures: Mapping[str, Measure]) -> Fn:
    return canonical(
        rewrite_arguments(atom, lambda leaf: {A: B, B: A}.get(leaf, leaf) if isinstance(leaf, Var) else leaf), measures
    )


def mirror_image(condition: Condition, measures: Mapping[str, Measure]) -> Condition:
    return condition if condition.both else replace(condition, atom=mirrored(condition.atom, measures))


def _instances(mode: Mode, head: tuple[Var, ...], others: tuple[Var, ...]) -> Iterator[Fn]:
    wanted = [argument for argument in mode.places if argument in (OBJECT, NEW_OBJECT)]
    for chosen in permutations((*head, *others), len(wanted)):
        if all(name in others for name, argument in zip(chosen, wanted, strict=True) if argument == NEW_OBJECT):
            constants = (Var(f"K{number}") for number in range(len(mode.places)))
            objects = iter(chosen)
            yield Fn(mode.atom.name, tuple(_filled(argument, objects, constants) for argument in mode.atom.args))


def _filled(term: Term, objects: Iterator[Var], constants: Iterator[Var]) -> Term:
    if isinstance(term, Fn):
        return Fn(term.name, tuple(_filled(argument, objects, constants) for argument in term.args))
    if not isinstance(term, Op):
        return term
    if term in (TIME, VALUE):
        return T if term == TIME else V
    return next(constants if term.operator == "#" else objects)


def _reach(mode: Mode, steps: int) -> int:
    if abs(steps) > LONGEST_REACH:
        raise HysterError(f"{mode.where}: a condition can look at most {LONGEST_REACH} steps from T.")
    return steps


def _window(mode: Mode) -> tuple[int, int]:
    first, last = mode.atom.args
    if not (isinstance(first, int) and isinstance(last, int) and first < last):
        raise HysterError(f"{mode.where}: a window runs from an earlier to a later step, as window(-4,0) does.")
    return _reach(mode, first), _reach(mode, last)


def _check_head(task: Task, modes: Modes) -> None:
    declared = {term.name: (term, mode) for mode in modes.heads for term in subterms(mode.atom) if isinstance(term, Fn)}
    if modes.heads and task.name not in declared:
        raise HysterError(
            f"{modes.heads[0].where}: no modeh is for the event {task.name}. Add one, or remove them all."
        )
    if task.name in declared and len((head := declared[task.name])[0].args) != len(task.objects):
        raise HysterError(
            f"{head[1].where}: {task.name} has {len(head[0].args)} objects here, but {len(task.objects)} in the labels."
        )


def _check_condition(task: Task, mode: Mode) -> None:
    layouts, predicate = scene_layouts(task.measures), mode.atom.signature
    known = {
        *layouts,
        HOLDS_IN,
        NAMED.signature,
        ANY_ATTRIBUTE,
        HAPPENS,
        HOLDS,
        *attribute_predicates(task.scenes),
        *(Signature(name, 3) for name in column_measures(task)),
        *task.background.defines,
    }
    if predicate not in known:
        raise HysterError(f"{mode.where}: nothing defines {predicate}.{suggest(str(predicate), map(str, known))}")
    for argument in mode.places:
        if argument.operator != "#" and argument not in (OBJECT, NEW_OBJECT, TIME, VALUE):
            raise HysterError(
                f"{mode.where}: {argument.operator}{argument.args[0]} is none of "
                "+object, -object, +time, -value and #constant."
            )
    if mode.places.count(VALUE) > 1:
        raise HysterError(f"{mode.where}: a condition has at most one -value.")
    expected = {"o": (OBJECT, NEW_OBJECT), "t": (TIME,), "v": (VALUE,), "c": (PART,)}
    for role, given in zip(layouts.get(predicate, ""), mode.atom.args, strict=False):
        if isinstance(given, Op) and given not in expected[role] and (role, given.operator) != ("c", "#"):
            form = ",".join(f"{expected[role][0].operator}{expected[role][0].args[0]}" for role in layouts[predicate])
            raise HysterError(f"{mode.where}: write it as {predicate.name}({form}).")
    is_relation = predicate == HOLDS_IN and HOLDS_IN not in task.background.defines
    if is_relation and VALUE in mode.places:
        raise HysterError(f"{mode.where}: a relation has no -value. Write +object, -object or #object in its place.")
