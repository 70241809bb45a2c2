"""The kinds of relation, and which of them mode declarations allow."""

from dataclasses import replace
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.learning.bias.modes import Modes
from hyster_ilp.logic.terms import Signature

KINDS = {
    "named": "measures to a named object",
    "nearest": "who is nearest",
    "count": "counts of others",
    "comparison": "comparisons",
    "third": "a further object",
    "lags": "other times",
    "next_last": "the next and the last event",
    "events": "other events",
    "start_end": "a start and an end of their own",
    "cases": "cases and exceptions",
    "place": "places",
}
_ASKED, _RULED_OUT = Signature("kind", 1), Signature("no_kind", 1)


class Allowed(NamedTuple):
    kinds: frozenset[str]
    modes: Modes | None  # the rest of the declarations, if there are any


def allowed_by(modes: Modes | None) -> Allowed:
    """A file allows only the kinds that it asks for, unless all that it does is to rule some out."""
    if modes is None:
        return Allowed(frozenset(KINDS), None)
    listed: dict[Signature, set[str]] = {_ASKED: set(), _RULED_OUT: set()}
    for mode in (mode for mode in modes.body if mode.atom.signature in listed):
        if (kind := str(mode.atom.args[0])) not in KINDS:
            raise HysterError(f"{mode.where}: there is no kind {kind}.{suggest(kind, KINDS)}")
        listed[mode.atom.signature].add(kind)
    rest = [mode for mode in modes.body if mode.atom.signature not in listed]
    asked = listed[_ASKED] if rest or listed[_ASKED] else set(KINDS)
    return Allowed(frozenset(asked - listed[_RULED_OUT]), replace(modes, body=rest) if rest else None)
