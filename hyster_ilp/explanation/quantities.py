"""What the numbers in a rule stand for, and their values in the user's units."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hyster_ilp.explanation.clauses import Body, Clauses, Item, positive_atoms, substituted
from hyster_ilp.logic.assumptions import POSITION, Assumptions
from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Signature, Term, Var, subterms, variables
from hyster_ilp.logic.vocabulary import built_in
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import MEASURES

ALWAYS = Fn("always")  # the time of an attribute that does not change
ORDERINGS = ("<", "<=", ">", ">=")
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
# Rules 6 to 9 each bound a quantity of some objects: its name, how many objects, and the comparison.
_PHYSICS = {
    Signature("disp_greater", 4): ("squared speed", 1, ">"),
    Signature("disp_smaller", 4): ("squared speed", 1, "<="),
    Signature("euc_distance", 4): ("squared distance", 2, "<="),
    Signature("velocity_change", 3): ("change in squared speed", 1, ">="),
}
_OF_POSITIONS = {  # the unit, and the power of the positions' scale
    "squared speed": ("length/step", 2),
    "squared distance": ("length", 2),
    "change in squared speed": ("length²/step²", 2),
    **{f"{axis} position": ("length", 1) for axis in "xyz"},
}


def quantity(name: str, time: Term, *subjects: Term) -> Fn:
    """A term that stands for a value, such as the speed of A at T."""
    return Fn(f"#{name}", (time, *subjects))


def quantities_in(*terms: Term) -> list[Fn]:
    return [term for term in subterms(*terms) if isinstance(term, Fn) and term.name[:1] == "#" and term.args]


def is_attribute(atom: Fn, clauses: Clauses) -> bool:
    reserved = atom.signature in built_in()
    defined = atom.signature in clauses.by_head or atom.signature in clauses.rules.declared
    return len(atom.args) in (2, 3) and not (reserved or defined or atom.name in clauses.aggregates)


def values_in(atom: Fn, clauses: Clauses) -> Iterator[tuple[Term, Fn]]:
    """The arguments in which one of the scene's predicates gives a value, each with its quantity."""
    name, args = atom.name, atom.args
    if name in MEASURES and len(args) > 2 and not clauses.is_helper(atom):
        yield args[-1], quantity(name, args[-2], *args[:-2])
    elif atom.signature == (POSITION, 5):
        for axis, value in zip("xyz", args[1:], strict=False):
            yield value, quantity(f"{axis} position", args[4], args[0])
    elif atom.signature == ("displacement", 4):
        yield args[0], quantity("squared speed", args[2], args[1])
    elif is_attribute(atom, clauses):
        yield args[-1], quantity(name, args[1] if args[2:] else ALWAYS, args[0])


def meanings(body: Body, clauses: Clauses) -> dict[Var, Term]:
    """For each variable that has a measured value, a term of quantities that says what it is."""
    found: dict[Var, Term] = {}
    atoms = positive_atoms(body)
    for atom in atoms:
        found |= {value: meaning for value, meaning in values_in(atom, clauses) if isinstance(value, Var)}
    for atom in atoms:
        if clauses.is_helper(atom) and not clauses.is_recursive(atom) and atom.signature not in _PHYSICS:
            options = [meanings(instance, clauses) for instance in clauses.instances(atom)]
            for var in variables(*atom.args):
                if var in options[0]:
                    found.setdefault(var, options[0][var] if len(options) == 1 else quantity(atom.name, ALWAYS))
    equalities = [item for item in body if isinstance(item, Compare) and item.operator == "="]
    for item in equalities * 2:
        for side, term in ((item.left, item.right), (item.right, item.left)):
            if isinstance(side, Var) and side not in found and quantities_in(meaning := substituted(term, found)):
                found[side] = meaning
    return found


def comparison_in(item: Item, found: dict[Var, Term]) -> Compare | None:
    """What the condition says of quantities, with one of them on the left. None if it is not about any."""
    if isinstance(item, Literal):
        if item.negated or item.atom.signature not in _PHYSICS:
            return None
        (name, objects, relation), (bound, *rest) = _PHYSICS[item.atom.signature], item.atom.args
        return Compare(quantity(name, rest[objects], *rest[:objects]), relation, bound)
    left, right = substituted(item.left, found), substituted(item.right, found)
    if left == right or not quantities_in(left, right):
        return None
    return Compare(left, item.operator, right) if quantities_in(left) else Compare(right, MIRRORED[item.operator], left)


def shortfall(value: Any, bound: Any) -> Any:
    """How far a number, or each of an array, is from a bound: from 0.1 to 1.1, whatever the unit."""
    return 0.1 + abs(value - bound) / (abs(value) + abs(bound) + 1)


@dataclass(frozen=True)
class Unit:
    symbol: str = ""
    scale: float = 1  # a rule's integer, for 1 of the unit
    squared: bool = False  # whether rules compare the square

    def real(self, value: Any) -> Any:
        return (np.sign(value) * np.sqrt(np.abs(value)) if self.squared else value) / self.scale

    def text(self, value: int, digits: int = 3) -> str:
        return self.written(self.real(value), digits)

    def written(self, real: float, digits: int = 3) -> str:
        digits = max(digits, len(str(int(abs(real)))))
        number = np.format_float_positional(real, digits, fractional=False, trim="-")
        return f"{number}{' ' * (self.symbol not in ('', '°'))}{self.symbol}"


@dataclass(frozen=True)
class Units:
    """How long a step is and what a length is, from a scene or else from what the rules assume."""

    assumptions: Assumptions
    space: str | None
    frames: float | None  # in a step
    seconds: float | None

    @classmethod
    def of(cls, assumptions: Assumptions, prepared: Scene | None = None) -> "Units":
        stated = {item.key: float(item.value) for item in assumptions if item.key.startswith("step")}
        seconds = stated.get("step_microseconds", 0) / 1e6 or None
        if prepared is None:
            return cls(assumptions, assumptions.space, stated.get("step"), seconds)
        clock = prepared.clock
        return cls(assumptions, prepared.space, clock.step, clock.step / clock.fps if clock.fps else None)

    def duration(self, steps: int) -> str:
        if self.seconds:
            return Unit("s").written(steps * self.seconds)
        length = steps * (self.frames or 1)
        return f"{length:g} {'frame' if self.frames else 'step'}{'s' * (length != 1)}"

    def of_term(self, term: Term) -> Unit:
        """Sums and differences keep a unit. Other arithmetic is shown as the rule's own integers."""
        if isinstance(term, Op):
            units = {self.of_term(arg) for arg in term.args if quantities_in(arg)}
            keeps = term.operator in ("+", "-", "abs") and len(units) == 1
            return shared if keeps and not (shared := units.pop()).squared else Unit()
        name = term.name[1:] if isinstance(term, Fn) else ""
        if name in MEASURES:
            return self._converted(MEASURES[name].unit, self.assumptions.scale(name, self.space))
        if name not in _OF_POSITIONS:
            return Unit()
        (unit, power), scale = _OF_POSITIONS[name], self.assumptions.scale(POSITION, self.space)
        if "²" in unit:
            return self._converted(unit, scale**power)
        return replace(self._converted(unit, scale), squared=power == 2)

    def _converted(self, unit: str, scale: float) -> Unit:
        per, length = ("s", self.seconds) if self.seconds else ("frame", self.frames) if self.frames else ("step", 1)
        scale *= length ** (2 if unit.endswith("/step²") else 1 if unit.endswith("/step") else 0)
        symbol = unit.replace("/step", f"/{per}").replace("length", "px" if self.space == "2d" else "units")
        return Unit({"degrees": "°", "share": ""}.get(symbol, symbol), scale)
