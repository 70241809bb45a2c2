"""The expressions that combine a few values: of two operands, or of one operand at other times."""

from dataclasses import dataclass, replace

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.space.measures.cells import Cells
from hyster_ilp.space.measures.expression import Expression, Malformed, Names
from hyster_ilp.space.measures.reach import Duration, Reach, steps
from hyster_ilp.space.measures.rolling import Rolling

# For each name, what computes it and what says it.
COMBINATIONS = {
    "difference": (np.subtract, "the excess of {} over {}"),
    "lesser": (np.minimum, "the lesser of {} and {}"),
    "greater": (np.maximum, "the greater of {} and {}"),
}


@dataclass(frozen=True)
class Combined(Expression):
    """It has a value where both operands have one."""

    how: str  # one of COMBINATIONS
    left: Expression
    right: Expression

    def __post_init__(self) -> None:
        if self.left.unit and self.right.unit and self.left.unit != self.right.unit:
            raise Malformed(f"{self.how} is of two values in one unit, not in {self.left.unit} and {self.right.unit}")

    def __str__(self) -> str:
        return f"{self.how}({self.left},{self.right})"

    def phrase(self, names: Names) -> str:
        match self.how, self.left, self.right:
            case "difference", Rolling("mean", own, Duration(0), Duration() as length), earlier:
                if earlier == Rolling("mean", own, replace(length, amount=-length.amount), replace(length, amount=0)):
                    return f"the rise from the past {length} to the next in {own.phrase(names)}"
        return COMBINATIONS[self.how][1].format(self.left.phrase(names), self.right.phrase(names))

    @property
    def unit(self) -> str:
        return self.left.unit or self.right.unit

    def canonical(self) -> Expression:
        operands = [self.left.canonical(), self.right.canonical()]
        return Combined(self.how, *(operands if self.how == "difference" else sorted(operands, key=str)))

    def compute(self, cells: Cells) -> Floats:
        return np.asarray(COMBINATIONS[self.how][0](self.left.compute(cells), self.right.compute(cells)))


@dataclass(frozen=True)
class Absolute(Expression):
    operand: Expression

    def __str__(self) -> str:
        return f"absolute({self.operand})"

    def phrase(self, names: Names) -> str:
        return f"the size of {self.operand.phrase(names)}"

    def canonical(self) -> Expression:
        operand = self.operand.canonical()
        if isinstance(operand, Combined) and operand.how == "difference":
            operand = min(operand, replace(operand, left=operand.right, right=operand.left), key=str)
        return Absolute(operand)

    def compute(self, cells: Cells) -> Floats:
        return np.abs(self.operand.compute(cells))


@dataclass(frozen=True)
class Change(Expression):
    """The value at T+1 less that at T."""

    operand: Expression

    def __str__(self) -> str:
        return f"change({self.operand})"

    def phrase(self, names: Names) -> str:
        return f"the rate of change of {self.operand.phrase(names)}"

    @property
    def unit(self) -> str:
        return f"{self.operand.unit}/step".replace("/step/step", "/step²").replace("/step²/step", "/step³")

    @property
    def reach(self) -> Reach:
        return self.operand.reach.widened(steps(1))

    def compute(self, cells: Cells) -> Floats:
        return self.operand.compute(cells.at(cells.time + 1)) - self.operand.compute(cells)


@dataclass(frozen=True)
class Shifted(Expression):
    """The value at an offset from T, which is below 0 for the past."""

    operand: Expression
    offset: Duration

    def __str__(self) -> str:
        return f"at({self.operand}, {self.offset})"

    def phrase(self, names: Names) -> str:
        distance = replace(self.offset, amount=abs(self.offset.amount))
        return (
            f"the value {distance} {'earlier' if self.offset.amount < 0 else 'later'} of {self.operand.phrase(names)}"
        )

    @property
    def reach(self) -> Reach:
        return self.operand.reach.widened(self.offset)

    def compute(self, cells: Cells) -> Floats:
        offsets = cells.in_steps(self.offset, self).take(cells.scene)
        return np.where(cells.in_scene, self.operand.compute(cells.at(cells.time + offsets)), np.nan)
