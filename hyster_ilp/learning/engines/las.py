"""FastLAS and ILASP, which read two dialects of one task format."""

import shutil
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import shipped
from hyster_ilp.learning.engines.external import External
from hyster_ilp.learning.engines.options import flag, given, whole
from hyster_ilp.learning.engines.posing import Deadline
from hyster_ilp.learning.engines.processes import EngineMissing, find_program, printed_by, run_engine
from hyster_ilp.learning.engines.sheet import HEAD, Fact, Predicate, Sheet

_INSTALL_CLINGO = "sudo apt-get install gringo  (a clingo with Lua, which pip's is not)"


@dataclass
class Las(External):
    output, shortlist_conditions = "output.txt", 3
    variable: ClassVar[str]
    install: ClassVar[tuple[str, ...]]
    version_option: ClassVar[str] = "--version"
    penalty: ClassVar[int]  # of one wrong example

    name: str = ""
    max_predicates: int = 3
    bounds: int = 6
    # These engines find the best theory of all, which takes far longer with each example and predicate.
    sample: int = 12
    rounds: int = 10
    complements: bool = False

    @abstractmethod
    def modes(self, predicate: Predicate, sheet: Sheet) -> Iterator[str]: ...

    @abstractmethod
    def limits(self, sheet: Sheet) -> Iterator[str]: ...

    @abstractmethod
    def options(self, sheet: Sheet) -> list[str]: ...

    @property
    def program(self) -> str:
        return find_program(self.title, self.variable, self.install)

    def check(self) -> None:
        _ = self.program

    def version(self) -> str | None:
        try:
            self.check()
            return printed_by(self.title, [self.program, self.version_option]).partition("\n")[0]
        except HysterError:
            return None

    def files(self, sheet: Sheet) -> dict[str, str]:
        return {"task.las": "\n".join(self._task(sheet)) + "\n"}

    def _task(self, sheet: Sheet) -> Iterator[str]:
        yield f"% {self.title} {' '.join(self.options(sheet))} task.las > {self.output}"
        yield "% Then hyster learn, with learner.theory=THIS_FOLDER, turns that theory into a rule file.\n"
        yield shipped("learners", f"las/{self.name}.las").read_text().rstrip()
        yield f"#maxv({sheet.objects + sheet.others})."
        yield f"#modeh({_atom(HEAD, ['var(object)'] * sheet.objects)})."
        yield from self.limits(sheet)
        if sheet.moments[1:]:
            yield " ".join(f"time({moment})." for moment in sheet.moments)
        for _, predicate in sheet.on_offer:
            yield ""
            yield from self.modes(predicate, sheet)
            if predicate.bounds:
                name, places = predicate.name, _places(predicate, sheet, "O{}", "T")
                yield " ".join(f"{name}_bound({bound})." for bound in predicate.bounds)
                yield (
                    f"{_atom(name, [*places, 'B'])} :- {name}_bound(B), {_atom(f'{name}_value', [*places, 'V'])}, "
                    f"V {predicate.comparison} B."
                )
        yield ""
        weights = defaultdict[tuple[bool, tuple[Fact, ...]], float](float)
        for positive, facts, weight in sheet.examples:
            weights[positive, facts] += weight
        head = _atom(HEAD, [f"o{number}" for number in range(sheet.objects)])
        for number, ((positive, facts), weight) in enumerate(weights.items()):
            wanted = f"{{{head}}}, {{}}" if positive else f"{{}}, {{{head}}}"
            context = " ".join(_context(facts, sheet))
            yield f"#pos(e{number}@{max(round(self.penalty * weight), 1)}, {wanted}, {{ {context} }})."

    def run(self, folder: Path, deadline: Deadline) -> str:
        options = (folder / "task.las").read_text().partition(" task.las")[0].split()[2:]
        output = run_engine(self.title, [self.program, *options, "task.las"], folder, deadline).stdout
        if "UNSATISFIABLE" in output:
            raise HysterError(
                f"{self.title} printed UNSATISFIABLE. Every example here may be left uncovered, so the fault is in "
                "its set-up, not in the task. Run hyster doctor."
            )
        return output


def _atom(name: str, arguments: list[str]) -> str:
    return f"{name}({','.join(arguments)})" if arguments else name


def _places(predicate: Predicate, sheet: Sheet, each_object: str, time: str) -> list[str]:
    """Its objects and, if the examples have more than one, its time."""
    return [each_object.format(number) for number in range(predicate.objects)] + [time] * (len(sheet.moments) > 1)


def _mode(predicate: Predicate, sheet: Sheet) -> str:
    bound = [f"const({predicate.name}_bound)"] * bool(predicate.bounds)
    return _atom(predicate.name, _places(predicate, sheet, "var(object)", "const(time)") + bound)


def _context(facts: tuple[Fact, ...], sheet: Sheet) -> Iterator[str]:
    named = {number for fact in facts for number in fact.objects} | set(range(sheet.objects))
    yield from (f"object(o{number})." for number in sorted(named))
    for place, objects, moment, value in facts:
        predicate = sheet.predicates[place]
        arguments = [f"o{number}" for number in objects] + [sheet.moments[moment]] * (len(sheet.moments) > 1)
        name, values = (f"{predicate.name}_value", [str(value)]) if predicate.bounds else (predicate.name, [])
        yield f"{_atom(name, arguments + values)}."


@dataclass
class FastLas(Las):
    """Bounds are constants, since FastLAS 2.1 puts bounds on only one numeric variable in a rule."""

    title, variable, penalty = "FastLAS", "HYSTER_FASTLAS", 10
    install = (
        "download a release from https://github.com/spike-imperial/FastLAS/releases, and put FastLAS on the PATH",
        _INSTALL_CLINGO,
    )

    name: str = "fastlas"
    # Its own options.
    threads: int | None = whole(1)
    timeout: int | None = whole(1)  # seconds for its last stage
    num_var_count: int | None = whole()
    nopl: bool | None = flag()
    force_safety: bool | None = flag()
    delay_generalisation: bool | None = flag()
    categorical_contexts: bool | None = flag()

    def modes(self, predicate: Predicate, sheet: Sheet) -> Iterator[str]:
        yield f"#modeb({_mode(predicate, sheet)})."
        if predicate.bounds:
            one, other = (_atom(predicate.name, [*_places(predicate, sheet, "O{}", "T"), own]) for own in "XY")
            yield f'#bias(":- in_body({one}), in_body({other}), X < Y.").'

    def limits(self, sheet: Sheet) -> Iterator[str]:
        yield f'#bias(":- #count {{ X : condition(X) }} > {self.conditions(sheet.first_order)}.").'
        if sheet.objects + sheet.others:
            yield shipped("learners", "las/fastlas_variables.las").read_text().rstrip()

    def options(self, sheet: Sheet) -> list[str]:
        # Otherwise it first builds every generalisation of its positives, and with variables those are too many.
        options = {"opl": not self.nopl, "threads": 4, "delay_generalisation": sheet.first_order} | dict(given(self))
        flags = {f"--{name.replace('_', '-')}": value for name, value in options.items() if value is not False}
        return [word for name, value in flags.items() for word in ([name] if value is True else [name, str(value)])]

    def check(self) -> None:
        super().check()
        if not shutil.which("clingo"):
            raise EngineMissing(
                "FastLAS runs a program named clingo, and there is none on the PATH.", [_INSTALL_CLINGO]
            )
        if "with Lua" not in printed_by("clingo", ["clingo", "--version"]):
            raise EngineMissing(
                f"FastLAS needs a clingo with Lua, and {shutil.which('clingo')} has none.", [_INSTALL_CLINGO]
            )


@dataclass
class Ilasp(Las):
    title, variable, penalty = "ILASP", "HYSTER_ILASP", 1
    version_option = "-v"  # its --version chooses an algorithm
    install = (
        "download a release from https://github.com/ilaspltd/ILASP-releases/releases, and put ILASP on the PATH",
    )

    name: str = "ilasp"

    def modes(self, predicate: Predicate, sheet: Sheet) -> Iterator[str]:
        recall = self.conditions(True) if sheet.first_order else 1
        yield f"#modeb({recall}, {_mode(predicate, sheet)}, (positive))."
        yield from (f"#constant({predicate.name}_bound, {bound})." for bound in predicate.bounds)

    def limits(self, sheet: Sheet) -> Iterator[str]:
        yield "#max_penalty(1000000)."  # the default of 15 is for tasks with no noise
        yield from (f"#constant(time, {moment})." for moment in sheet.moments if sheet.moments[1:])

    def options(self, sheet: Sheet) -> list[str]:
        conditions = self.conditions(sheet.first_order)
        return ["--version=4", f"-ml={conditions}", f"--max-rule-length={conditions + 1}"]
