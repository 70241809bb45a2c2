"""The operators over time, as rules write them. `background/operators.lp` defines what they mean.

An operator is about *conditions*. A condition is a term: a predicate without its time, such as `close(A,B)`, or one of
`below(distance(A,B),N)`, `at_least(speed(A),N)`, `has(pose(A),sit)` and `no(Condition)`.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from hyster_ilp.logic.bodies import Aggregate, Body, Element, walk
from hyster_ilp.logic.terms import (
    Compare,
    Fn,
    Literal,
    Op,
    Signature,
    Term,
    Var,
    lasting_part,
    substituted,
    subterms,
    variables,
)

# The role of each argument. A `quantity` is a measure without its time and value, and a `card` names a scorecard.
ROLES = {
    Signature(name, len(roles.split())): tuple(roles.split())
    for name, roles in {
        "sometime": "condition from to time",
        "always": "condition from to time",
        "for_share": "condition share from to time",
        "next_event": "event time result",
        "last_event": "event time result",
        "peak": "quantity condition reach time",
        "trough": "quantity condition reach time",
        "bout": "condition ending least gap time",
        "points": "card from to time result",
        "during": "fluent time",
    }.items()
}
NUMBERS = ("from", "to", "share", "reach", "least", "gap")  # the roles that take a number
BOUNDS = {"below": "<", "at_most": "<=", "at_least": ">=", "above": ">"}
EARNS = Signature("earns", 4)  # earns(Card,Line,Points,T): the lines of a scorecard
TIME, VALUE = Var("_Time"), Var("_Value")  # in the bodies that conditions stand for
LINE = Var("_Line")
_IN_SCENE = Literal(Fn("time", (TIME,)))


@dataclass(frozen=True)
class Input:
    """What an operator works on: the times at which the body holds, for each value of the use's variables."""

    role: str  # the predicate of operators.lp that it defines
    values: tuple[Var, ...]  # which come with each time
    body: Body


@dataclass(frozen=True)
class Use:
    """One atom of an operator."""

    atom: Fn

    @property
    def name(self) -> str:
        return self.atom.name

    @cached_property
    def arguments(self) -> dict[str, Term]:
        return dict(zip(ROLES[self.atom.signature], self.atom.args, strict=True))

    @cached_property
    def subject(self) -> Fn:
        """The atom without its time and result. It has a variable of its own for each of the `keys`."""
        own = tuple(term for role, term in self.arguments.items() if role not in ("time", "result"))
        if isinstance(event := self.arguments.get("event"), Fn):
            return Fn(self.name, (_of_any_objects(event),))
        names: dict[Var, Term] = {var: Var(f"_Any{n}") for n, var in enumerate(variables(*own)) if var.anonymous}
        return Fn(self.name, tuple(substituted(term, names) for term in own))

    @property
    def keys(self) -> list[Term]:
        """What the atom has in the places of the subject's variables."""
        if isinstance(event := self.arguments.get("event"), Fn):
            return list((lasting_part(event) or event).args)
        return [*variables(*(term for role, term in self.arguments.items() if role not in ("time", "result")))]

    @cached_property
    def inputs(self) -> list[Input]:
        given = dict(zip(ROLES[self.atom.signature], self.subject.args, strict=False))
        if "card" in given:
            earning = Literal(Fn(EARNS.name, (given["card"], LINE, VALUE, TIME)))
            return [Input("_earned", (LINE, VALUE), (earning, _IN_SCENE))]
        if "event" in given:
            return [Input("_happened", (), (Literal(Fn("happens", (given["event"], TIME))), _IN_SCENE))]
        if "fluent" in given:
            return [Input("_holds", (), (Literal(Fn("holdsAt", (given["fluent"], Op("+", (TIME, 1))))),))]
        holding = (*body_of(given["condition"], TIME), _IN_SCENE)
        if "quantity" in given:
            return [Input("_measured", (VALUE,), (*holding, *_with(given["quantity"], TIME, VALUE)))]
        if "ending" not in given:
            return [Input("_holds", (), holding)]
        leaving = [(Literal(Fn("_leaves", (name, TIME))),) for name in named_in(given["condition"])]
        endings = [(*body_of(given["ending"], TIME), _IN_SCENE), *leaving]
        return [Input("_holds", (), holding), *(Input("_ends", (), body) for body in endings)]

    @property
    def atoms(self) -> list[Fn]:
        """Those that its conditions stand for."""
        parts = walk(item for own in self.inputs for item in own.body)
        return [part.atom for part in parts if isinstance(part, Literal)]

    def with_predicates(self, rename: Callable[[Signature], str]) -> Fn:
        """The atom, with new names for the predicates of its conditions."""
        return _with_predicates(self.atom, ROLES[self.atom.signature], rename)


def use_of(atom: Fn) -> Use | None:
    return Use(atom) if atom.signature in ROLES else None


def uses_in(atoms: Iterable[Fn]) -> list[Use]:
    """With those that are the conditions of others."""
    outer = [use for atom in atoms if (use := use_of(atom))]
    return [*outer, *(inner for use in outer for inner in uses_in(use.atoms))]


def body_of(condition: Term, time: Term, value: Var = Var("_Compared")) -> Body:  # noqa: B008
    """The literals which say that the condition holds at this time."""
    match condition:
        case Fn(name, (quantity, bound)) if name in BOUNDS and _is_compound(quantity):
            return (*_with(quantity, time, value), Compare(value, BOUNDS[name], bound))
        case Fn("has", (attribute, wanted)) if _is_compound(attribute):
            return _with(attribute, time, wanted)
        case Fn("no", (Fn() as opposite,)):
            # Nothing is known of an object that is not in view, so there neither a condition nor its opposite holds.
            in_view = tuple(
                Literal(Fn("on_camera", (name, time)))
                if isinstance(name, Var)
                else Literal(Fn("_out_of_view", (name, time)), negated=True)
                for name in named_in(opposite)
            )
            match body_of(opposite, time, value):
                case (Literal(atom),):
                    return (*in_view, Literal(atom, negated=True))
                case several:
                    return (*in_view, Aggregate("#count", (Element((1,), several),), (("=", 0),)))
        case Op("-", (Fn(name, arguments),)):  # classical negation, as in -holds_in(R)
            return _with(Fn(f"-{name}", arguments), time)
    return _with(condition, time)


def core_of(condition: Term) -> Term:
    """The predicate that a condition is about, without any `no`, bound or value."""
    match condition:
        case Fn(name, (inner, _)) if (name in BOUNDS or name == "has") and _is_compound(inner):
            return inner
        case Fn("no", (Fn() as inner,)) | Op("-", (Fn() as inner,)):
            return core_of(inner)
    return condition


def named_in(condition: Term) -> list[Term]:
    """The variables and names that may be objects."""
    core = core_of(condition)
    if not isinstance(core, Fn):
        return []
    if not (roles := _roles_of(core)):
        return list(dict.fromkeys(_leaves(*core.args)))
    about = (term for role, term in zip(roles, core.args, strict=False) if role not in NUMBERS)
    return list(dict.fromkeys(name for term in about for name in named_in(term)))


def _roles_of(condition: Fn) -> tuple[str, ...]:
    """If it is itself an operator, without its time and any result."""
    found = (roles for (name, _), roles in ROLES.items() if name == condition.name)
    return next((roles for roles in found if roles.index("time") == len(condition.args)), ())


def thresholds_in(condition: Term) -> list[Term]:
    found = subterms(condition)
    return [
        term.args[1]
        for term in found
        if isinstance(term, Fn) and term.name in BOUNDS and len(term.args) == 2 and _is_compound(term.args[0])
    ]


def _of_any_objects(event: Fn) -> Fn:
    if part := lasting_part(event):
        return Fn(event.name, (_of_any_objects(part),))
    return Fn(event.name, tuple(Var(f"_Any{place}") for place in range(len(event.args))))


def _leaves(*terms: Term) -> Iterator[Term]:
    for term in terms:
        if isinstance(term, Fn) and _is_compound(term) and not (len(term.args) == 1 and isinstance(term.args[0], int)):
            yield from _leaves(*term.args)
        elif isinstance(term, Var | Fn):
            yield term


def _is_compound(term: Term) -> bool:
    return isinstance(term, Fn) and bool(term.args)


def _with(predicate: Term, *more: Term) -> Body:
    """Nothing, if the term could not be a predicate. `checks.py` refuses that."""
    return (Literal(Fn(predicate.name, (*predicate.args, *more))),) if isinstance(predicate, Fn) else ()


def _with_predicates(atom: Fn, roles: tuple[str, ...], rename: Callable[[Signature], str]) -> Fn:
    missing = {"condition": 1, "ending": 1, "quantity": 2}
    pairs = zip(roles, atom.args, strict=False)
    return Fn(atom.name, tuple(_renamed(own, rename, missing[role]) if role in missing else own for role, own in pairs))


def _renamed(condition: Term, rename: Callable[[Signature], str], missing: int) -> Term:
    """`missing` is the number of the predicate's arguments that the term leaves out."""
    if not isinstance(condition, Fn):
        return condition
    if missing == 1 and core_of(condition) != condition:
        inner = _renamed(condition.args[0], rename, 1 if condition.name == "no" else 2)
        return Fn(condition.name, (inner, *condition.args[1:]))
    name = rename(Signature(condition.name, len(condition.args) + missing))
    if name == condition.name and (roles := _roles_of(condition)):
        return _with_predicates(condition, roles, rename)
    return Fn(name, condition.args)
