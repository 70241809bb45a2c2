"""The modes to use when none are given: what the labels' arity, the data and the background support."""

from collections.abc import Iterator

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
    place,
)
from hyster_ilp.learning.bias.relevance import relevant
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.relations import HOLDS_IN, as_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS, Statement, lasting_part
from hyster_ilp.logic.terms import Fn, Op, Signature, Var, variables
from hyster_ilp.logic.vocabulary import (
    EVENT_CALCULUS,
    attribute_predicates,
    physics,
    scene_layouts,
)
from hyster_ilp.space.measures import numeric_columns

_COORDINATES = ("x", "y")  # a rule about where things are rarely carries over to another recording
_OF_THE_TRACKER = ("width", "height", "radius", "heading", "rotation", "confidence")  # other measures say these better
_MOST_CHOICES = 64  # of body parts, for one measure
Roles = dict[Signature, list[Op]]


def default_modes(task: Task) -> Modes:
    arity = len(task.objects)
    columns = {name for scene in task.scenes for name in scene.numbers}
    atoms = [
        Fn(name, (*[OBJECT] * measure.objects, *[PART] * measure.parts, TIME, VALUE))
        for name, measure in task.measures.items()
        # Whole-recording measures pick out recordings and not bouts. Scorecards take them where they cross-validate.
        if name not in _COORDINATES and not (measure.steady if task.lasting else measure.slow)
        if not measure.needs or any(column.endswith(measure.needs) for column in columns)
        if not measure.parts or len(measure.names(task.scenes)) ** measure.parts <= _MOST_CHOICES
    ]
    atoms += _relation_atoms(task, columns)
    atoms.append(Fn(ANY_ATTRIBUTE.name, (OBJECT, place("#", "value"))))
    numbers = {name: own for name, own in column_measures(task).items() if not own.endswith(_OF_THE_TRACKER)}
    atoms += [Fn(name, (OBJECT, TIME, VALUE)) for name in relevant(task, numbers)]
    if arity < 2:
        atoms.append(Fn("distance", (OBJECT if arity else NEW_OBJECT, NEW_OBJECT, TIME, VALUE)))
    if arity == 1:
        atoms += [Fn("on_camera", (OBJECT, TIME)), NAMED]
    atoms += [*_background_atoms(task), LATER, EARLIER]
    if task.lasting:
        atoms += [Fn(WINDOW.name, (-reach, reach)) for reach in (2, 8)]
    return Modes([], [Mode(atom) for atom in dict.fromkeys(atoms)])


def column_measures(task: Task) -> dict[str, str]:
    """For the name of each measure that reads a numeric column of the user's, that column."""
    names = [name for name in task.assumptions.measures_in(task.scenes) if name not in task.measures]
    return dict(zip(names, numeric_columns(task.scenes), strict=True))


def _relation_atoms(task: Task, columns: set[str]) -> Iterator[Fn]:
    """What the measures do not already say better: how outlines lie, where things face, and whatever facts give."""
    families = {(name, len(centres)) for scene in task.scenes for name, centres in scene.known}
    families |= {("topology", 2)} if columns & {"width", "radius", "outline"} else set()
    families |= {("facing", 2), ("direction", 2)} if "heading" in columns else set()
    for name, entities in sorted(families):
        yield Fn(HOLDS_IN.name, (Fn(name, (place("#", "relation"), *[OBJECT] * entities)), TIME))
        if name == "topology":  # such as with the gaze, or a doorway
            yield Fn(HOLDS_IN.name, (Fn(name, (place("#", "relation"), place("#", "object"), OBJECT)), TIME))


def _background_atoms(task: Task) -> Iterator[Fn]:
    rules = [rule for rule in task.background.statements if len(rule.heads) == 1]
    for predicate, roles in _roles(task, rules).items():
        is_own = predicate in task.background.defines - EVENT_CALCULUS
        if is_own and roles.count(TIME) <= 1 and roles.count(VALUE) <= 1:
            yield Fn(predicate.name, tuple(roles))
    for event in (event for rule in rules for event in rule.subjects(HAPPENS)):
        subject = lasting_part(event) or event
        predicate = HAPPENS if subject is event else HOLDS
        if subject.name != task.name:
            yield Fn(predicate.name, (Fn(subject.name, (OBJECT,) * len(subject.args)), TIME))


def _roles(task: Task, rules: list[Statement]) -> Roles:
    """What each argument of a predicate is, read off the predicates that its clause passes the argument to."""
    letters = {"o": OBJECT, "t": TIME, "v": VALUE, "c": place("#", "constant")}
    layouts = scene_layouts(task.measures)
    known = {predicate: [letters[role] for role in layout] for predicate, layout in layouts.items()}
    known |= {predicate: [OBJECT, TIME] for predicate in (HAPPENS, HOLDS)}
    for predicate in attribute_predicates(task.scenes):
        known[predicate] = [OBJECT, *[TIME] * (predicate.arity - 2), place("#", predicate.name)]
    while new := {
        rule.heads[0].signature: roles
        for rule in (*physics(), *rules)
        if rule.heads[0].signature not in known and {OBJECT, TIME} & set(roles := _head_roles(rule, known))
    }:
        known |= new
    return known


def _head_roles(rule: Statement, known: Roles) -> list[Op]:
    found: dict[Var, Op] = {}
    for atom in rule.atoms:
        places = zip(atom.args, known.get(atom.signature, []), strict=False)
        if asked := as_relation(atom):
            places = zip(
                (*asked.objects, asked.time, asked.relation),
                (*[OBJECT] * len(asked.objects), TIME, place("#", "constant")),
                strict=True,
            )
        for argument, role in places:
            for variable in variables(argument):
                found.setdefault(variable, role)
    return [
        found.get(named[0], VALUE) if (named := variables(argument)) else place("#", "constant")
        for argument in rule.heads[0].args
    ]
