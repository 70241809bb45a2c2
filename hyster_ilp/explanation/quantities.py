"""What the numbers in a rule stand for, and their values in the user's units."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, NamedTuple, cast

import numpy as np

from hyster_ilp.explanation.clauses import ORDERINGS, Body, Clauses, Item, positive_atoms
from hyster_ilp.logic.assumptions import POSITION, Assumptions
from hyster_ilp.logic.bodies import Aggregate
from hyster_ilp.logic.terms import MIRRORED, Compare, Fn, Literal, Op, Term, Var, substituted, subterms, variables
from hyster_ilp.logic.vocabulary import NUMBER
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import Measure

FAILS = 1.2  # the margin of a condition that no threshold decides: more than any `shortfall`
UNTIMED = Fn("untimed")  # the time of an attribute that does not change
# Quantities about a stand-in, which is their first subject. An aggregate's second is what it adds up or chooses among.
AGGREGATE, POINTS = "value of an aggregate", "points of a scorecard"
_PAPER_QUANTITIES = {  # what to call that which each of Rules 6 to 9 bounds
    "disp_greater": "squared speed",
    "disp_smaller": "squared speed",
    "euc_distance": "squared distance",
    "velocity_change": "change in squared speed",
}
_OF_POSITIONS = {  # the unit, and the power of the positions' scale
    "squared speed": ("length/step", 2),
    "squared distance": ("length", 2),
    "change in squared speed": ("length²/step²", 2),
    **{f"{axis} position": ("length", 1) for axis in "xyz"},
}
_POWERS = {"²": 2, "³": 3, "⁴": 4}


def quantity(name: str, time: Term, *subjects: Term) -> Fn:
    """A term that stands for a value, such as the speed of A at T."""
    return Fn(f"#{name}", (time, *subjects))


def quantities_in(*terms: Term) -> list[Fn]:
    return [term for term in subterms(*terms) if isinstance(term, Fn) and term.name[:1] == "#" and term.args]


class PaperRule(NamedTuple):
    """A call of one of Rules 6 to 9, as `physics.lp` defines it."""

    measuring: Body  # the conditions that give the variables of `value`
    value: Term
    meaning: Compare


def paper_rule(atom: Fn, clauses: Clauses) -> PaperRule | None:
    if atom.name not in _PAPER_QUANTITIES or atom.signature not in clauses.built_in:
        return None
    (body,), threshold, time = clauses.instances(atom), atom.args[0], clauses.time_places(atom)[0]
    (test,) = (item for item in body if isinstance(item, Compare) and item.operator in ORDERINGS)
    value, relation = (test.left, test.operator) if test.right == threshold else (test.right, MIRRORED[test.operator])
    measuring = tuple(item for item in body if item not in (test, Literal(Fn(NUMBER.name, (threshold,)))))
    measured = quantity(_PAPER_QUANTITIES[atom.name], atom.args[time], *atom.args[1:time])
    return PaperRule(measuring, value, Compare(measured, relation, threshold))


def values_in(atom: Fn, clauses: Clauses) -> Iterator[tuple[Term, Fn]]:
    """The arguments in which a predicate of the scene, or a stand-in, gives a value, each with its quantity."""
    name, args = atom.name, atom.args
    measure = clauses.measures.get(name)
    if measure and len(args) == measure.objects + measure.parts + 2 and not clauses.is_helper(atom):
        yield args[-1], quantity(name, args[-2], *args[:-2])
    elif atom.signature == (POSITION, 5):
        for axis, value in zip("xyz", args[1:], strict=False):
            yield value, quantity(f"{axis} position", args[4], args[0])
    elif atom.signature == ("displacement", 4):
        yield args[0], quantity("squared speed", args[2], args[1])
    elif clauses.is_attribute(atom):
        yield args[-1], quantity(name, args[1] if args[2:] else UNTIMED, args[0])
    elif (operation := clauses.operation(atom)) and operation.name == "points":
        yield args[-1], quantity(POINTS, operation.time, Fn(name, (*args[:-1], 0)))
    elif isinstance(total := clauses.aggregate(atom), Aggregate) and not total.bounds:
        elements = [own for own in total.elements if own.terms and total.function != "#count"]
        kinds = [substituted(own.terms[0], meanings(cast(Body, own.condition), clauses)) for own in elements]
        yield args[-1], quantity(AGGREGATE, UNTIMED, Fn(name, (*args[:-1], 0)), *kinds[:1])


def quantity_of(atom: Fn, clauses: Clauses) -> Term:
    """What the last argument stands for, in an atom that ends with a time and a value."""
    value = Var("#value")
    found = meanings((Literal(Fn(atom.name, (*atom.args[:-1], value))),), clauses)
    return found.get(value) or quantity(atom.name, atom.args[-2], *atom.args[:-2])


def meanings(body: Body, clauses: Clauses) -> dict[Var, Term]:
    """For each variable that has a measured value, a term of quantities that says what it is."""
    found: dict[Var, Term] = {}
    atoms = positive_atoms(body)
    for atom in atoms:
        found |= {value: meaning for value, meaning in values_in(atom, clauses) if isinstance(value, Var)}
    for atom in atoms:
        if clauses.is_helper(atom) and not clauses.is_recursive(atom) and atom.signature not in clauses.built_in:
            options = [meanings(instance, clauses) for instance in clauses.instances(atom)]
            for var in variables(*atom.args):
                if var in options[0]:
                    found.setdefault(var, options[0][var] if len(options) == 1 else quantity(atom.name, UNTIMED))
    equalities = [item for item in body if isinstance(item, Compare) and item.operator == "="]
    found_otherwise = variables(*atoms)
    for item in equalities * 2:
        for side, term in ((item.left, item.right), (item.right, item.left)):
            is_new = side not in found and side not in found_otherwise
            if isinstance(side, Var) and is_new and quantities_in(meaning := substituted(term, found)):
                found[side] = meaning
    return found


def comparison_in(item: Item, found: Mapping[Var, Term], clauses: Clauses) -> Compare | None:
    """What the condition says of quantities, with one of them on the left. None if it is not about any."""
    if isinstance(item, Literal):
        rule = None if item.negated else paper_rule(item.atom, clauses)
        return rule.meaning if rule else None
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

    def integer(self, real: float) -> int:
        """The rule's own number that is nearest to this one."""
        scaled = real * self.scale
        return round(scaled * abs(scaled) if self.squared else scaled)

    def text(self, value: int, digits: int = 3) -> str:
        return self.written(self.real(value), digits)

    def rounded(self, value: int, up: bool, digits: int = 3) -> str:
        """As `text`, but rounded one way, so that a threshold which is enough is still enough as it is written."""
        real = Decimal(f"{self.real(value):.12g}")
        place = Decimal(1).scaleb(min(real.adjusted() - digits + 1, 0))
        return self.written(float(real.quantize(place, ROUND_CEILING if up else ROUND_FLOOR)), digits)

    def written(self, real: float, digits: int = 3) -> str:
        digits = max(digits, len(str(int(abs(real)))))
        number = np.format_float_positional(real, digits, fractional=False, trim="-")
        if (number, self.symbol) == ("1", "points"):
            return "1 point"
        return f"{number}{' ' * (self.symbol[:1] not in ('', '°', '/'))}{self.symbol}"


@dataclass(frozen=True)
class Units:
    """How long a step is and what a length is, from a scene or else from what the rules assume."""

    assumptions: Assumptions
    space: str | None
    frames: float | None  # in a step
    seconds: float | None
    length: str
    measures: Mapping[str, Measure] = field(compare=False)

    @classmethod
    def of(cls, clauses: Clauses, prepared: Scene | None = None) -> "Units":
        assumptions = clauses.rules.assumptions
        if prepared is None:
            stated = {item.key: float(item.value) for item in assumptions if item.key.startswith("step")}
            space, frames, unit = assumptions.space, stated.get("step"), assumptions.unit
            seconds = stated.get("step_microseconds", 0) / 1e6 or None
        else:
            space, frames, unit = prepared.space, prepared.clock.step, prepared.unit or assumptions.unit
            seconds = frames / prepared.clock.fps if prepared.clock.fps else None
        return cls(assumptions, space, frames, seconds, unit or ("px" if space == "2d" else "units"), clauses.measures)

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
        if name == POINTS:
            return Unit("points", 1000)
        if name == AGGREGATE:
            return next(map(self.of_term, cast(Fn, term).args[2:]), Unit())
        if name in self.measures:
            return self._converted(self.measures[name].unit, self.assumptions.scale(name, self.space))
        if name not in _OF_POSITIONS:
            return Unit()
        (unit, power), scale = _OF_POSITIONS[name], self.assumptions.scale(POSITION, self.space)
        if "²" in unit:
            return self._converted(unit, scale**power)
        return replace(self._converted(unit, scale), squared=power == 2)

    def _converted(self, unit: str, scale: float) -> Unit:
        per, length = ("s", self.seconds) if self.seconds else ("frame", self.frames) if self.frames else ("step", 1)
        if "/step" in unit:
            scale *= length ** (unit.count("/step") - 1 + _POWERS.get(unit[-1], 1))
        symbol = unit.replace("length", self.length).replace("/step", f"/{per}").replace("degrees", "°")
        return Unit("" if symbol == "share" else symbol, scale)
