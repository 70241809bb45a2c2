"""Aleph, in SWI-Prolog through pyswip."""

import math
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import shipped
from hyster_ilp.learning.engines.external import External
from hyster_ilp.learning.engines.processes import EngineMissing, run_engine
from hyster_ilp.learning.engines.sheet import HEAD, Sheet
from hyster_ilp.logic.terms import Fn

_INSTALL_PROLOG = "sudo apt-get install swi-prolog-nox  (on macOS: brew install swi-prolog)"
_INSTALL_ALEPH = 'swipl -g "pack_install(aleph,[interactive(false)])" -t halt  (or name Aleph\'s file in HYSTER_ALEPH)'


@dataclass
class Aleph(External):
    title = "Aleph"

    name: str = "aleph"
    # Aleph's own defaults fit noise. These two are shares of the number of positives.
    noise: float = 0.3  # the negatives that a clause may cover
    minpos: float = 0.1  # the positives that it must
    minacc: float = 0.6
    nodes: int = 5000
    search: str = "heuristic"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.search not in ("bf", "df", "heuristic"):
            raise HysterError("learner.search must be bf, df or heuristic.")

    def check(self) -> None:
        if not shutil.which("swipl"):
            raise EngineMissing(
                "Aleph needs SWI-Prolog, and swipl is not on the PATH.", [_INSTALL_PROLOG, _INSTALL_ALEPH]
            )
        if (named := os.environ.get("HYSTER_ALEPH")) and not Path(named).is_file():
            raise EngineMissing(f"HYSTER_ALEPH is {named}, which is not a file.", [_INSTALL_ALEPH])

    def files(self, sheet: Sheet) -> dict[str, str]:
        numbered = list(enumerate(sheet.examples))
        return {
            "task.b": "\n".join(self._background(sheet)) + "\n",
            "task.f": "".join(f"{HEAD}(e{number}).\n" for number, example in numbered if example.positive),
            "task.n": "".join(f"{HEAD}(e{number}).\n" for number, example in numbered if not example.positive),
            "run.pl": shipped("learners", "aleph/run.pl").read_text(),
        }

    def _background(self, sheet: Sheet) -> Iterator[str]:
        positives = sum(example.positive for example in sheet.examples)
        settings = {
            "clauselength": self.max_conditions + 1,
            "noise": math.ceil(self.noise * positives),
            "minpos": max(math.ceil(self.minpos * positives), 2),
            "minacc": self.minacc,
            "nodes": self.nodes,
            "search": self.search,
            "evalfn": "user",
            "explore": "true",  # or it stops at the first clause that covers every positive, however loose
            "verbosity": 0,
        }
        yield from (f":- set({name},{value})." for name, value in settings.items())
        # Aleph has no weights, and a symmetric event gives it each negative in both orders.
        weight = min((example.weight for example in sheet.examples if not example.positive), default=1)
        yield f"cost(_,[Positives,Negatives,Length|_],Cost) :- Cost is {weight} * Negatives + Length - Positives."
        yield f":- modeh(1,{HEAD}(+example))."
        for predicate in sheet.predicates:
            name = predicate.name
            if predicate.bounds:
                yield f":- modeb(*,{name}(+example,#bound)).\n:- determination({HEAD}/1,{name}/2)."
                yield f":- dynamic {name}_value/2."
                yield from (f"{name}_bound({bound})." for bound in predicate.bounds.values())
                yield f"{name}(E,B) :- {name}_bound(B), {name}_value(E,V), V {'=<' if predicate.upper else '>='} B."
            else:
                yield f":- modeb(1,{name}(+example)).\n:- determination({HEAD}/1,{name}/1).\n:- dynamic {name}/1."
        yield "% A second bound on one value says nothing new."
        yield "prune((_ :- Body)) :- comma_list(Body,Goals), append(_,[A|Rest],Goals), member(B,Rest),"
        yield "    functor(A,Name,_), functor(B,Name,_)."
        facts = [
            Fn(fact.name, (Fn(f"e{number}"), *fact.args))
            for number, example in enumerate(sheet.examples)
            for fact in sheet.facts(example)
        ]
        yield from (f"{fact}." for fact in sorted(facts, key=lambda fact: fact.name))

    def run(self, folder: Path) -> str:
        named = os.environ.get("HYSTER_ALEPH")
        child = Path(__file__).with_name("aleph_child.py")
        command = [sys.executable, "-P", str(child), *([str(Path(named).absolute())] if named else [])]
        finished = run_engine(self.title, command, folder, self.time_limit)
        if "aleph_pack_missing" in finished.stdout:
            raise EngineMissing(
                "SWI-Prolog does not have the pack aleph, and HYSTER_ALEPH is not set.", [_INSTALL_ALEPH]
            )
        if not (folder / "theory.lp").exists():  # Aleph reports its errors, and then exits as if all were well
            said = (finished.stdout + finished.stderr).strip().rpartition("\n")[2]
            raise HysterError(f"Aleph stopped before it had a theory: {said[:300] or 'it printed nothing.'}")
        return (folder / "theory.lp").read_text()
