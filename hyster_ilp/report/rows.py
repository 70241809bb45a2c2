"""An event's conditions as the page lists them, each with its words and its unit."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import cast

from hyster_ilp.explanation.clauses import Item
from hyster_ilp.explanation.margins import Threshold
from hyster_ilp.explanation.quantities import POINTS, Unit, quantities_in
from hyster_ilp.explanation.thresholds import Check, Way
from hyster_ilp.explanation.wording.conditions import Words
from hyster_ilp.explanation.wording.naming import RELATION_WORDS, listed
from hyster_ilp.logic.terms import Fn, Literal, Term
from hyster_ilp.report.links import Link, link_of
from hyster_ilp.space.measures.defined import DefinedMeasure
from hyster_ilp.space.measures.primitives import Angle, Bearing, Column, Lost, Measured, State, Swing

_MOST_ROWS = 32  # of thresholds in one clause
_MEANINGS = {  # of the quantities that are no measures
    POINTS: ("score", "The points of the scorecard's lines that hold, added up, and averaged over its window."),
    "squared speed": ("speed", "How far the object moves from one step to the next."),
    "squared distance": ("distance", "How far apart the objects' centres are."),
    "change in squared speed": ("change in squared speed", "By how much the square of the speed changes in one step."),
    **{f"{axis} position": (f"{axis} position", f"The {axis} coordinate of the object's centre.") for axis in "xyz"},
}
_PRIMITIVES: dict[type, tuple[str, str]] = {
    Angle: ("angle", "The angle at the middle one of three points, or between two lines."),
    Swing: ("swing", "How far the line through two points turns from one step to the next."),
    Bearing: ("bearing", "The angle between a point's direction of travel and the line from it to another point."),
    Column: ("column", "A number that the tracks' file has, such as the tracker's confidence in a point."),
    State: ("state", "1 where an attribute of the tracks has this value, and 0 where it has another."),
    Lost: ("lost", "1 where the tracker has no position for the point, even if one was filled in, and otherwise 0."),
}


@dataclass(frozen=True)
class Row:
    source: Threshold | Check
    subject: str  # a threshold's quantity, or all that a check says
    bound: str = ""  # as in "under 3 px"
    unit: Unit = field(default_factory=Unit)
    worth: str = ""  # as in "earns 3 points", for a line of a scorecard
    definitions: dict[str, str] = field(default_factory=dict)
    link: Link | None = None

    @property
    def is_score(self) -> bool:
        """Where a scorecard's score has no value, no line is earned."""
        return isinstance(self.source, Threshold) and self.unit.symbol == "points"

    @property
    def text(self) -> str:
        return f"{self.subject}: {self.bound}" if self.bound else self.subject

    def as_data(self) -> dict[str, object]:
        if isinstance(own := self.source, Check):
            return {"subject": self.subject}
        return {
            "subject": self.subject,
            "bound": self.bound,
            "unit": self.unit.symbol,
            "cut": float(self.unit.real(own.value)),
            "lacking": "has no points" if self.is_score else "has no value",
            "worth": self.worth,
            "meaning": " ".join(self.definitions.values()),
            "link": self.link,
        }


def place_of(way: Way, number: int) -> str:
    """Rules that are in no file have no line to cite."""
    return place.name if (place := PurePath(way.where)).suffix else f"clause {number + 1}"


def rows_of_way(way: Way, words: Words) -> list[Row]:
    """A scorecard's lines come last. A threshold that comes again under a negation is left out."""
    everywhere = way.margin.thresholds
    least_depth = {own.key: own.depth for own in sorted(everywhere, key=lambda own: -own.depth)}
    measured = [threshold_row(way, own, words) for own in everywhere if own.depth == least_depth[own.key]]
    rows = {(row.text, row.worth): row for row in [*measured[:_MOST_ROWS], *_checks(way, words)]}
    return sorted(rows.values(), key=lambda row: bool(row.worth))


def threshold_row(way: Way, threshold: Threshold, words: Words) -> Row:
    words = replace(words, quantifier=threshold.which).around(way.clause, threshold.context)
    quantity = threshold.meaning.left
    unit = words.units.of_term(quantity)
    return Row(
        threshold,
        "to end, " * (threshold.ends and not way.ends) + words.quantity(quantity).removeprefix("the "),
        RELATION_WORDS[threshold.relation] + unit.text(threshold.value),
        unit,
        "" if threshold.worth is None else words.earning(threshold.worth),
        dict(_definitions(quantity, words)),
        link_of(quantity, way, words.clauses),
    )


def argument_names(way: Way, words: Words) -> list[str]:
    """What the rule calls the event's objects."""
    return [words.term(own) for own in cast(Fn, way.clause.event).args]


def _checks(way: Way, words: Words) -> Iterator[Row]:
    words = words.around(way.clause, ())

    def is_repeat(item: Item) -> bool:
        return isinstance(item, Literal) and item.negated and words.clauses.repeats(item.atom, way.clause.body)

    for check in way.checks:
        if operation := check.operation:
            yield Row(check, "a bout is under way" if operation.name == "bout" else words.peak(operation))
        elif all(map(is_repeat, check.body)):
            atom = cast(Literal, check.body[0]).atom
            when = words.when(atom.args[-1]) if atom.args and not words.clauses.operation(atom) else ""
            yield Row(check, f"{atom.name} does not hold{when}" if when else "it is no repeat of a nearby moment")
        elif text := listed(words.conditions(check.body)):
            yield Row(check, text)


def _definitions(quantity: Term, words: Words) -> Iterator[tuple[str, str]]:
    """Of the measures that a quantity is made of. One that the rules define is spelled out where it is used."""
    for name in (own.name[1:] for own in quantities_in(quantity)):
        measure = words.clauses.measures.get(name)
        if isinstance(measure, DefinedMeasure):
            for part in measure.expression.walk():
                if isinstance(part, Measured):
                    yield part.measure.name.replace("_", " "), part.measure.meaning
                elif type(part) in _PRIMITIVES:
                    yield _PRIMITIVES[type(part)]
        elif measure:
            yield name.replace("_", " "), measure.meaning
        elif name in _MEANINGS:
            yield _MEANINGS[name]
