"""What a rule derives or reads.

To clingo, every event is an atom of `happens/2`. The engine tells `happens(throw(P),T)` from `happens(catch(P),T)`, so
that one can be finished before the other starts.
"""

from enum import Enum
from typing import NamedTuple

from hyster_ilp.logic.operators import EARNS
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY
from hyster_ilp.logic.terms import Fn, Op, Term, lasting_part


class Kind(Enum):
    HELPER = "helper"  # a predicate that the rules define
    EVENT = "event"
    START = "start"
    END = "end"
    STATE = "state"  # of a fluent, after the events of a step: holdsAt(F,T) is the state at T-1
    INITIALLY = "initially"
    INITIATED = "initiated"
    TERMINATED = "terminated"
    LEFT = "left"  # by one of its objects, which ends an event that is under way
    EARNED = "earned"  # the lines of a scorecard
    OPERATOR = "operator"
    INPUT = "input"  # of an operator
    POSSIBLE = "possible"  # the arguments that another topic may have, at any time
    STEPS = "steps"
    RESTRICTION = "restriction"  # a constraint, which derives nothing

    __hash__ = object.__hash__  # Enum's own is written in Python, and topics are looked up at every step


HAPPENINGS = (Kind.EVENT, Kind.START, Kind.END)
_SUBJECTS = {HAPPENS: Kind.EVENT, HOLDS: Kind.STATE, INITIALLY: Kind.INITIALLY, EARNS: Kind.EARNED}


class Topic(NamedTuple):
    kind: Kind
    name: str
    arity: int  # of the predicate, or of the event, fluent or scorecard

    @property
    def possible(self) -> "Topic":
        return Topic(Kind.POSSIBLE, f"{self.kind.value} {self.name}", self.arity)

    @property
    def keys(self) -> int:
        """The number of its arguments, with the line and the points of a scorecard."""
        return self.arity + 2 * (self.kind == Kind.EARNED)

    def as_a(self, kind: Kind) -> "Topic":
        return self._replace(kind=kind)


IN_SCENE = Topic(Kind.STEPS, "in the scene", 0)
AROUND_SCENE = Topic(Kind.STEPS, "in or near the scene", 0)
MARGIN = 16  # steps either side of a scene that count as near it


class CannotCompile(Exception):
    """The message says what only clingo can do."""


def topic_of(atom: Fn) -> tuple[Topic, tuple[Term, ...]] | None:
    """The topic and its arguments, with any time last. None if a variable stands for the event or fluent."""
    kind = _SUBJECTS.get(atom.signature)
    if kind is None:
        return Topic(Kind.HELPER, *atom.signature), atom.args
    subject, *rest = atom.args
    if isinstance(subject, int):
        subject = Fn(str(subject))
    if not isinstance(subject, Fn):
        return None
    if kind == Kind.EVENT and (part := lasting_part(subject)):
        kind, subject = Kind(subject.name), part
    elif kind == Kind.STATE:
        rest = [Op("-", (rest[0], 1))]
    return Topic(kind, *subject.signature), (*subject.args, *rest)


def kinds_of(atom: Fn) -> tuple[Kind, ...]:
    """Those of the topics that the atom may be about, whatever its subject."""
    kind = _SUBJECTS.get(atom.signature, Kind.HELPER)
    return HAPPENINGS if kind == Kind.EVENT else (kind,)
