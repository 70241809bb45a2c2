"""The predicates that a rule may use without defining them."""

from collections.abc import Iterable, Mapping, Sequence

from hyster_ilp.logic.assumptions import Assumptions
from hyster_ilp.logic.operators import ROLES
from hyster_ilp.logic.relations import RELATIONAL
from hyster_ilp.logic.rule_file import background_file
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY, INITIATES, TERMINATES, Statement
from hyster_ilp.logic.terms import Signature, Term, identifier
from hyster_ilp.scene.scene import FALSE, TRUE, Scene
from hyster_ilp.space import MEASURES, Measure

NUMBER = Signature("number", 1)
EVENT_CALCULUS = {HAPPENS, HOLDS, INITIALLY, INITIATES, TERMINATES, Signature("clipped", 2)}
OPERATORS = set(ROLES)
SHARED = EVENT_CALCULUS | {NUMBER}  # every file adds to these; other predicates are private to their file

# A layout has a letter for each argument: an Object, the Time, a Value, or the Constant for a body part.
_SCENE = {"object": "o", "time": "t", "on_camera": "ot", "position": "ovvvt"}
_ATTRIBUTE = {1: "o", 2: "ov", 3: "otv"}


def physics() -> list[Statement]:
    """The built-in predicates that are written in logic."""
    return [rule for name in ("physics.lp", "time.lp", "objects.lp") for rule in background_file(name).statements]


def thresholds(statement: Statement) -> list[Term]:
    """The first arguments of Rules 6 to 9, which `number/1` has to hold."""
    bounded = {rule.heads[0].signature for rule in physics() if NUMBER in rule.uses}
    return [atom.args[0] for atom in statement.atoms if atom.signature in bounded]


def scene_layouts(measures: Mapping[str, Measure] = MEASURES) -> dict[Signature, str]:
    """The predicates that every scene supplies."""
    layouts = _SCENE | {name: "o" * measure.objects + "c" * measure.parts + "tv" for name, measure in measures.items()}
    return {Signature(name, len(layout)): layout for name, layout in layouts.items()}


def layout_of(predicate: Signature, assumptions: Assumptions | None = None) -> str:
    """For a predicate that the scene supplies: a built-in, a measure of the rules' own, or a column of the tracks."""
    if predicate == NUMBER:  # which is defined in logic, though no file has to
        return ""
    measure = (assumptions.measures if assumptions else MEASURES).get(predicate.name)
    return scene_layouts({measure.name: measure} if measure else {}).get(predicate) or _ATTRIBUTE.get(
        predicate.arity, ""
    )


def built_in() -> set[Signature]:
    return SHARED.union(RELATIONAL, OPERATORS, scene_layouts(), *(rule.defines for rule in physics()))


def attribute_columns(scenes: Iterable[Scene]) -> dict[str, str]:
    """For the name of each attribute predicate, the column of the tracks that it comes from."""
    taken = {own.name for own in built_in() if own not in OPERATORS or own.arity in _ATTRIBUTE} | {"assumes"}
    columns = sorted({column for scene in scenes for column in (*scene.attributes, *scene.states)})
    names = [identifier(column, "given") for column in columns]
    return {f"given_{name}" if name in taken else name: column for name, column in zip(names, columns, strict=True)}


def attribute_predicates(scenes: Sequence[Scene]) -> set[Signature]:
    """An attribute that is only ever true or false is also a predicate of one object."""
    columns = attribute_columns(scenes)
    changing = {column for scene in scenes for column in scene.states}
    flags = (name for name, own in columns.items() if own not in changing and _is_true_or_false(scenes, own))
    return {Signature(name, arity) for name in columns for arity in (2, 3)} | {Signature(name, 1) for name in flags}


def _is_true_or_false(scenes: Sequence[Scene], column: str) -> bool:
    return all(text in ("", TRUE, FALSE) for scene in scenes for text in scene.attributes.get(column, ()))
