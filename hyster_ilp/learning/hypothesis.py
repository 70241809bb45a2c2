"""What a learner returns: clauses of conditions with a way to keep an event from repeating, or a scorecard."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from hyster_ilp.learning.writing.names import Names
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.logic.terms import Fn, Var
from hyster_ilp.scoring.matching import Score
from hyster_ilp.space.measures import Expression

A, B, T = Var("A"), Var("B"), Var("T")
OBJECTS = (A, B, Var("X"))  # the event's own
OTHERS = (Var("C"), Var("D"), Var("E"))
V = Var("V")
Scope = Literal["sometime", "always", "nobody"]


@dataclass(frozen=True)
class Condition:
    """An atom at the time T. With a comparison for an operator, its value V is compared with the bound.

    With `either`, the bound is a tuple, and V is one of its terms.

    A, B and X are the event's objects. C, D and E are others, all different and in view.
    """

    atom: Fn
    operator: Literal["", "not", ">=", "<", "!=", "either"] = ""
    bound: int | Fn = 0
    steps: tuple[int, int] = (0, 0)  # the first and last step from T that it is about
    # It holds at some of those steps, or at all of them, or (at T) for no object in C's place.
    scope: Scope = "sometime"
    both: bool = False  # whether it stands for itself and its mirror image. Only a table has these

    @property
    def is_momentary(self) -> bool:
        return self.steps[0] == self.steps[1] and self.scope != "nobody"


Clause = tuple[Condition, ...]


@dataclass(frozen=True)
class Repeats:
    """Which of the times where the clauses hold are events.

    `every` one; the `first`, unless they held in the `reach` steps before; only the first of all (`once`); or the
    `best` by `rank` within `reach` steps either way.
    """

    kind: Literal["every", "first", "once", "best"] = "every"
    reach: int = 0
    rank: Condition | None = None  # with >= the greatest value is best, and with < the least


class Line(NamedTuple):
    """Of a scorecard: the points that are earned while a measure is on one side of a bound."""

    measure: Expression
    operator: Literal[">=", "<"]
    bound: float  # in the measure's own unit
    points: int
    largest: float  # the size of the furthest value that the measure was seen to take, which its scale must allow


class Bouts(NamedTuple):
    """How a scorecard's averaged points become bouts."""

    start: float  # one starts when the points reach this
    stay: float  # and ends when they fall below this
    least: int = 1  # steps
    gap: int = 0

    @property
    def is_one_cut(self) -> bool:
        return self.start == self.stay and self.least <= 1 and not self.gap


@dataclass(frozen=True)
class Scorecard:
    lines: tuple[Line, ...]
    window: tuple[int, int]  # the first and last step from T over which the points are averaged
    bouts: Bouts


class Option(NamedTuple):
    """A form and size that the learner considered."""

    form: str
    size: int
    fitted: Score
    cross_validated: Score | None
    is_chosen: bool


class Relational(Protocol):
    """A rule that relations/ has found. It writes itself."""

    @property
    def form(self) -> str: ...

    @property
    def size(self) -> int: ...

    @property
    def clauses(self) -> int: ...

    @property
    def events_used(self) -> set[str]: ...

    def rules(self, names: Names) -> RuleFile: ...


@dataclass(frozen=True)
class Hypothesis:
    clauses: tuple[Clause, ...]
    repeats: Repeats = Repeats()
    remarks: tuple[str, ...] = ()  # on how it was found
    cross_validated: Score | None = None
    search_seconds: float = field(default=0.0, compare=False)  # the engine's own time
    card: Scorecard | None = None  # in place of clauses
    options: tuple[Option, ...] = ()
    relational: Relational | None = None  # in place of both

    @property
    def form(self) -> str:
        return self.relational.form if self.relational else "scorecard" if self.card else "clauses"

    @property
    def chosen(self) -> Option:
        """Of the native learner's options."""
        return next(own for own in self.options if own.is_chosen)

    @property
    def clause_count(self) -> int:
        return self.relational.clauses if self.relational else len(self.clauses)

    @property
    def size(self) -> int:
        if self.relational:
            return self.relational.size
        return len(self.card.lines) if self.card else sum(map(len, self.clauses))
