"""Words for operators and aggregates, which have conditions inside them."""

import re
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import cast

from hyster_ilp.explanation.clauses import PEAKS, WINDOWS, Body, Operation
from hyster_ilp.explanation.quantities import (
    quantity_of,
)
from hyster_ilp.explanation.spans import THE_EVENTS_TIME
from hyster_ilp.explanation.wording.naming import Naming, listed
from hyster_ilp.logic.bodies import Aggregate, terms_in
from hyster_ilp.logic.terms import (
    Fn,
    Literal,
    Op,
    Term,
    Var,
    lasting_part,
    substituted,
    variables,
)

_AGGREGATES = {"#count": "the number of", "#min": "the least of", "#max": "the greatest of"}  # any other is a sum
_THEN = Var("#then")  # a time at which an operator looks


def deciding_step(window: Operation, negated: bool) -> str:
    """Which of a window's steps has the last word."""
    if window.name == "for_share":
        return f"at the edge of its best {window.number('share') / 10:g}%"
    return "at its best" if (window.name == "sometime") != negated else "at its worst"


class OperatorWords(Naming, ABC):
    @abstractmethod
    def conditions(self, body: Body) -> list[str]: ...

    @abstractmethod
    def quantity(self, term: Term, timed: bool = True) -> str: ...

    def _operator(self, operation: Operation, true: bool) -> str:
        name, no, when = operation.name, "" if true else "not ", self.when(operation.time)
        if name in WINDOWS:
            return self._throughout(operation, true)
        if name in PEAKS:
            both = listed([self._then(operation, "condition"), self.peak(operation)])
            return both if true else f"it is not so that ({both})"
        if name == "during":
            return f"{self.event(operation.arguments['fluent'])} is {no}under way{when}"
        if name == "bout":
            return f"{'a' if true else 'no'} bout is under way{when} that lasts {self.bout(operation)}"
        event, found = operation.arguments["event"], operation.arguments["result"]
        kind = (
            self.event(Fn(part.name if (part := lasting_part(event)) else event.name)) if isinstance(event, Fn) else ""
        )
        kind = f"{event.name} of {kind}" if isinstance(event, Fn) and part else kind
        is_unused = isinstance(found, Var) and (found.anonymous or (found not in self.spans and self._uses(found) < 2))
        at = "" if is_unused else self.when(found)
        which = "next {} after" if name == "next_event" else "last {} before"
        return f"the {which.format(kind)} {self._time(operation.time)} is {no}{self.event(event)}{at}"

    def _uses(self, variable: Var) -> int:
        """In how many of the conditions around."""
        return sum(variable in variables(*terms_in(item)) for item in self.context)

    def _then(self, operation: Operation, role: str) -> str:
        """One of its conditions, with the time left unsaid."""
        part = operation.part(role, _THEN)
        if self._is_the_first(part):
            return f"{self.called} holds"
        texts = replace(self, spans={**self.spans, _THEN: THE_EVENTS_TIME}).conditions((Literal(part),))
        inner = self.clauses.operation(part)
        is_plain = len(texts) == 1 and not texts[0].startswith("either ") and not (inner and inner.name != "during")
        return texts[0] if is_plain else f"({listed(texts)})" if texts else "there is a sample"

    def _throughout(self, operation: Operation, true: bool) -> str:
        condition, name = self._then(operation, "condition"), operation.name
        if not operation.offsets[1:]:
            return f"{'' if true else 'it is not so that '}{condition}{self._step(operation)}"
        if name == "for_share":
            how = f"for {'at least' if true else 'less than'} {operation.number('share') / 10:g}% of the time"
        elif name == "sometime":
            how = "at some time" if true else "at no time"
        else:
            how, condition = "all the time", condition if true else f"it is not so that {condition}"
        return f"{condition} {how} {self.window(operation)}"

    def peak(self, operation: Operation) -> str:
        measured = self.quantity(quantity_of(operation.part("quantity", operation.time), self.clauses))
        extreme = "greatest" if operation.name == "peak" else "least"
        return f"{measured} is the {extreme} of such moments {self.window(operation)}"

    def bout(self, operation: Operation) -> str:
        """What follows the word `lasts`."""
        start, ending = self._then(operation, "condition"), self._ending(operation)
        is_one_condition = operation.arguments["ending"] == Fn("no", (operation.arguments["condition"],))
        least, gap = operation.number("least"), operation.number("gap")
        tidying = [f"over gaps of up to {self.units.duration(gap)}"] * (gap > 0)
        tidying += [f"for at least {self.units.duration(least)}"] * (least > 1)
        extent = f"while {start}" if is_one_condition else f"from when {start} until {ending}"
        return extent + f" ({listed(tidying)})" * bool(tidying)

    def _ending(self, bout: Operation) -> str:
        match bout.arguments["ending"], bout.arguments["condition"]:
            case Fn("no", (Fn("at_least", (Fn("points", _) as points, int(cut))),)), Fn("at_least", (same, _)) if (
                same == points
            ):
                return f"it falls under {cut / 1000:.3g}"  # points count in thousandths
        return self._then(bout, "ending")

    def _averaged(self, operation: Operation) -> str:
        window, reach = self.window(operation), operation.offsets.stop - 1
        is_centred = window == f"within {self.units.duration(reach)}"
        return f" averaged over {self.units.duration(2 * reach)}" if is_centred else f" averaged {window}"

    def _step(self, operation: Operation) -> str:
        """For a window of one step."""
        offset = operation.offsets.start
        return self.when(Op("+", (operation.time, offset)) if offset else operation.time)

    def _aggregate(self, total: Aggregate) -> str:
        kinds = []
        for element in total.elements:
            body = cast(Body, element.condition)
            inner, terms = self.inside(body), element.terms[: None if total.function == "#count" else 1]
            what = ",".join(inner.quantity(substituted(term, inner.values)) for term in terms)
            conditions = listed(self.conditions(body))
            kinds.append(what + f" for which {conditions}" * bool(conditions))
        if total.function in ("#min", "#max") and len(kinds) == 1 and re.fullmatch(r"the score of \S+", kinds[0]):
            return f"the {'highest' if total.function == '#max' else 'lowest'} score of anyone"
        return f"{_AGGREGATES.get(total.function, 'the sum of')} ({'; and '.join(kinds)})"
