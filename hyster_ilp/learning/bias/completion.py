"""What the second paper's printed modes leave to their dots: where the entities of a relation come from."""

from dataclasses import replace

from hyster_ilp.learning.bias.choices import Choices
from hyster_ilp.learning.bias.modes import ANY_ATTRIBUTE, NEW_OBJECT, OBJECT, TIME, Mode, Modes, place
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.terms import Fn

_BROUGHT_IN = 2  # objects. A third entity of a relation can still be a named one


def completed(modes: Modes, task: Task) -> Modes:
    """Where a relation takes more objects than the event has and no mode brings one in, modes that do are added.

    As in the paper's rules, its entities may then be any in view, of some class, and its first one a named object
    such as the gaze. One that is only numbered, as person(1) is, is left to its class.
    """
    arity = len(task.objects)
    wider = [mode for mode in modes.body if as_relation(mode.atom) and mode.places.count(OBJECT) > arity]
    if not wider or any(NEW_OBJECT in mode.places for mode in modes.body):
        return modes
    where, lacking = wider[0].where, max(mode.places.count(OBJECT) for mode in wider) - arity
    named = [
        replace(mode, atom=asked._replace(objects=(name, *asked.objects[1:])).atom)
        for mode in wider
        if (asked := as_relation(mode.atom)) and asked.objects[0] == OBJECT
        for name in Choices(task).named
        if not str(name).endswith(")")
    ]
    in_view = Mode(Fn("on_camera", (NEW_OBJECT, TIME)), min(lacking, _BROUGHT_IN), where)
    classes = Mode(Fn(ANY_ATTRIBUTE.name, (OBJECT, place("#", "value"))), None, where)
    return replace(modes, body=[*modes.body, *named, in_view, classes])
