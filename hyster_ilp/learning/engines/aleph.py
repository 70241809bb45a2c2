"""Aleph, in SWI-Prolog through pyswip."""

import hashlib
import math
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import read_bytes, shipped
from hyster_ilp.learning.bias.modes import Setting
from hyster_ilp.learning.engines.aleph_settings import AlephSettings
from hyster_ilp.learning.engines.external import External
from hyster_ilp.learning.engines.options import check_option, given, options_of
from hyster_ilp.learning.engines.posing import Deadline
from hyster_ilp.learning.engines.processes import EngineMissing, printed_by, run_engine
from hyster_ilp.learning.engines.sheet import HEAD, Predicate, Sheet
from hyster_ilp.learning.search.settings import require_positive

_INSTALL_PROLOG = "sudo apt-get install swi-prolog-nox  (on macOS: brew install swi-prolog)"
_INSTALL_ALEPH = 'swipl -g "pack_install(aleph,[interactive(false)])" -t halt  (or name Aleph\'s file in HYSTER_ALEPH)'
_FIND_PACK = "absolute_file_name(library(aleph),File,[file_type(prolog),access(read)]),write(File)"

# Aleph's own defaults fit noise.
_DEFAULTS: dict[str, Any] = {
    "noise": 0.3,
    "minpos": 0.1,
    "minacc": 0.6,
    "nodes": 5000,
    "search": "heuristic",
    "evalfn": "user",
    "explore": True,  # or it stops at the first clause that covers every positive, however loose
    "verbosity": 0,
}
_FOR_FIRST_ORDER = {"minpos": 0.05, "i": 1}
_WITHOUT_A_BOTTOM_CLAUSE = {"construct_bottom": False, "refine": "user", "search": "bf", "nodes": 50_000}
_RANDOMISED = ("rls", "scs")  # searches that draw from the bottom clause
_FEWEST = {"noise": 0, "minpos": 2}  # where they are given as shares: one positive alone is memorised


@dataclass
class Aleph(External, AlephSettings):
    title, output, shortlist_conditions = "Aleph", "theory.lp", 4

    name: str = "aleph"
    beam: int = 5  # clauses of each length that are refined, in a first-order task

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "beam")

    def with_settings(self, settings: Sequence[Setting]) -> Self:
        """The command line wins over the mode file."""
        for name, value, where in settings:
            check_option(options_of(self), name, value, f"{where}: ")
        from_file: dict[str, Any] = {name: value for name, value, _ in settings}
        return replace(self, **from_file | dict(given(self)))

    def check(self) -> None:
        if not shutil.which("swipl"):
            raise EngineMissing(
                "Aleph needs SWI-Prolog, and swipl is not on the PATH.", [_INSTALL_PROLOG, _INSTALL_ALEPH]
            )
        if (named := os.environ.get("HYSTER_ALEPH")) and not Path(named).is_file():
            raise EngineMissing(f"HYSTER_ALEPH is {named}, which is not a file.", [_INSTALL_ALEPH])

    def version(self) -> str | None:
        """Copies of Aleph differ under one number, so its file's hash stands for it."""
        try:
            self.check()
            file = os.environ.get("HYSTER_ALEPH") or printed_by("swipl", ["swipl", "-g", _FIND_PACK, "-t", "halt"])
            digest = hashlib.sha256(read_bytes(Path(file))).hexdigest()
            return f"{Path(file).name} with SHA-256 {digest}, on {printed_by('swipl', ['swipl', '--version'])}"
        except HysterError:
            return None

    def files(self, sheet: Sheet) -> dict[str, str]:
        heads = {True: "", False: ""}
        for number, example in enumerate(sheet.examples):
            times = [_time(sheet, number, moment) for moment in range(len(sheet.moments))]
            heads[example.positive] += f"{HEAD}({','.join([*_objects(number, range(sheet.objects)), *times])}).\n"
        return {
            "task.b": "\n".join([*self._settings(sheet), *_modes(sheet), *_facts(sheet), ""]),
            "task.f": heads[True],
            "task.n": heads[False],
            "run.pl": shipped("learners", "aleph/run.pl").read_text(),
        }

    def _settings(self, sheet: Sheet) -> Iterator[str]:
        settings, own = _DEFAULTS | {"clauselength": self.conditions(sheet.first_order) + 1}, dict(given(self))
        if sheet.first_order:
            settings |= _FOR_FIRST_ORDER | {"newvars": sheet.others}
            if not (self.construct_bottom or self.refine or self.search in _RANDOMISED):
                settings |= _WITHOUT_A_BOTTOM_CLAUSE
        for name, value in (settings | own).items():
            if name in _FEWEST:
                value = max(math.ceil(value * sheet.positives), _FEWEST[name]) if 0 < value < 1 else int(value)
            elif options_of(self)[name].kind is float:
                value = f"{value:.6f}"
            yield f":- set({name},{str(value).lower()})."
        yield f"beam({self.beam})."
        yield f"worth(P,N,Worth) :- Worth is {_worth(sheet)}.\n"
        yield shipped("learners", "aleph/search.pl").read_text()

    def run(self, folder: Path, deadline: Deadline) -> str:
        named = os.environ.get("HYSTER_ALEPH")
        child = Path(__file__).with_name("aleph_child.py")
        command = [sys.executable, "-P", str(child), *([str(Path(named).absolute())] if named else [])]
        finished = run_engine(self.title, command, folder, deadline)
        if "aleph_pack_missing" in finished.stdout:
            raise EngineMissing(
                "SWI-Prolog does not have the pack aleph, and HYSTER_ALEPH is not set.", [_INSTALL_ALEPH]
            )
        if not (folder / "theory.lp").exists():  # Aleph reports its errors, and then exits as if all were well
            said = (finished.stdout + finished.stderr).strip().rpartition("\n")[2]
            raise HysterError(f"Aleph stopped before it had a theory: {said[:300] or 'it printed nothing.'}")
        return (folder / "theory.lp").read_text()


def _worth(sheet: Sheet) -> str:
    """Of a clause that covers P positives and N negatives. It is P where N is 0."""
    if sheet.first_order:  # FOIL's information gain, by which a broad clause can be a good start
        prior = sheet.positives / (len(sheet.examples) + 1)
        return f"P * (1 + log(max(P,1) / max(P + N,1)) / {-math.log(prior):.6f})"
    # Aleph has no weights, and a symmetric event gives it each negative in both orders.
    return f"P - {min((example.weight for example in sheet.examples if not example.positive), default=1):.6f} * N"


def _objects(example: int, objects: Sequence[int]) -> list[str]:
    return [f"e{example}_o{number}" for number in objects]


def _time(sheet: Sheet, example: int, moment: int) -> str:
    return f"e{example}_{sheet.moments[moment]}"


def _modes(sheet: Sheet) -> Iterator[str]:
    """Where a clause may name other objects, any condition may be the one that brings them in."""
    head = ["+object"] * sheet.objects + ["+time"] * len(sheet.moments)
    yield f"% The event's times are: {', '.join(sheet.moments)}."
    yield f":- modeh(1,{HEAD}({','.join(head)}))."
    for _, predicate in sheet.on_offer:
        places = ["-object" if sheet.others else "+object"] * predicate.objects + ["+time"]
        places += ["#bound"] * bool(predicate.bounds)
        yield f"\n:- modeb(*,{predicate.name}({','.join(places)}))."
        yield f":- determination({HEAD}/{len(head)},{predicate.name}/{len(places)})."
        yield from _definition(predicate, brings_in=sheet.others > 0)


def _definition(predicate: Predicate, brings_in: bool) -> Iterator[str]:
    name, objects = predicate.name, [f"O{number}" for number in range(predicate.objects)]
    body = [f"{name}_fact({','.join(['T', *objects, *['V'] * bool(predicate.bounds)])})"]
    if brings_in and objects:
        body = [f"term_variables([{','.join(objects)}],New)", *body, "all_new(New)"]
    if predicate.is_kind:
        yield f"kind_of_object({name})."
    if predicate.symmetric:
        yield f"symmetric_pair({name},{predicate.objects - 2})."
    if predicate.bounds:
        yield f"bounds({name},{list(predicate.bounds)})."
        body += [f"on_offer({name},B)", f"V {'=<' if predicate.upper else '>='} B"]
    yield f"{name}({','.join([*objects, 'T', *['B'] * bool(predicate.bounds)])}) :- {', '.join(body)}."


def _facts(sheet: Sheet) -> Iterator[str]:
    """Prolog wants each predicate's together."""
    lines: list[list[str]] = [[] for _ in sheet.predicates]
    for number, example in enumerate(sheet.examples):
        yield from (f"own_object({name})." for name in _objects(number, range(sheet.objects)))
        for place, objects, moment, value in example.facts:
            predicate = sheet.predicates[place]
            arguments = [
                _time(sheet, number, moment),
                *_objects(number, objects),
                *[str(value)] * bool(predicate.bounds),
            ]
            lines[place].append(f"{predicate.name}_fact({','.join(arguments)}).")
    yield from (line for own in lines for line in own)
