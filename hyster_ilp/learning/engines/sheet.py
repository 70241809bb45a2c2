"""A task in the words that every external engine gets.

Names are made by us from letters, digits and underscores, and objects are numbered, so nothing from a user's data
reaches an engine as code.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hyster_ilp.learning.hypothesis import OBJECTS, OTHERS, Condition, T, V
from hyster_ilp.logic.terms import Fn, Var, identifier, subterms

HEAD, NOW = "event", "now"
# No predicate of Prolog's, Aleph's or FastLAS's own ends in one of these.
_SUFFIXES = {"": "holds", "either": "holds", "not": "fails", "!=": "differs", "<": "at_most", ">=": "at_least"}
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Predicate:
    """It takes some objects and a time. A numeric one takes a bound too, with which its value is compared."""

    name: str
    objects: int = 0
    bounds: tuple[int, ...] = ()  # those on offer; none if it simply holds or not
    upper: bool = False  # whether the value must be at most the bound, and not at least
    symmetric: bool = False  # in its last two objects
    is_kind: bool = False  # whether it says what an object is at all times, as a class does

    @property
    def comparison(self) -> str:
        return "<=" if self.upper else ">="


class Fact(NamedTuple):
    predicate: int  # its place in the sheet
    objects: tuple[int, ...]  # numbered within the example, with the event's own first
    moment: int
    value: int  # of a numeric predicate


class Example(NamedTuple):
    positive: bool
    facts: tuple[Fact, ...]
    weight: float = 1.0


@dataclass(frozen=True)
class Sheet:
    predicates: Sequence[Predicate]
    examples: Sequence[Example]
    objects: int = 0  # that the event has
    others: int = 0  # the most that a clause may bring in
    moments: Sequence[str] = (NOW,)  # the times that each example has facts about
    first_order: bool = False

    @property
    def positives(self) -> int:
        return sum(example.positive for example in self.examples)

    @property
    def on_offer(self) -> list[tuple[int, Predicate]]:
        """The predicates that some example has a fact of, each with its place."""
        places = {fact.predicate for example in self.examples for fact in example.facts}
        return [(place, self.predicates[place]) for place in sorted(places)]


def predicate_name(condition: Condition, with_objects: bool) -> str:
    """Such as `topology_inside_gaze_holds`, or `speed_a_before_1_at_least` if objects and time are no arguments."""
    arguments = (T, V) if with_objects else (T, V, *OBJECTS, *OTHERS)
    terms = subterms(condition.atom, *([condition.bound] if condition.operator in ("!=", "either") else []))
    words = [term.name if isinstance(term, Fn | Var) else str(term) for term in terms if term not in arguments]
    words[:1] = {"holds_in": [], "-holds_in": ["not"]}.get(words[0], words[:1])
    if condition.steps != (0, 0) or condition.scope == "nobody":
        words.append("nobody" if condition.scope == "nobody" else moment_name(condition))
    stem = re.sub(r"[^a-z0-9]+", "_", " ".join(words).lower()).strip("_")[:_LONGEST_NAME]
    return identifier(f"{stem}_{_SUFFIXES[condition.operator]}", "condition")


def moment_name(condition: Condition) -> str:
    """Such as `before_1`, or `always_before_4_to_now`."""
    first, last = (f"{'before' if step < 0 else 'after'}_{abs(step)}" if step else NOW for step in condition.steps)
    return first if first == last else f"{condition.scope}_{first}_to_{last}"
