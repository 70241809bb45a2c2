"""The steps of a plan. Each takes a table of bindings, and adds columns, drops rows or copies them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from hyster_ilp.engine.joins.conditions import Lookup, Stored
from hyster_ilp.engine.topics import IN_SCENE, Topic
from hyster_ilp.logic.terms import Compare, Parameter, Term, Var, is_interval, subterms, variables


@dataclass(frozen=True)
class Assign:
    variable: Var
    term: Term  # an interval gives a row for each of its values


@dataclass(frozen=True)
class Identify:
    """Bind the variable to the object that has this name, and drop the rows whose scene has none."""

    variable: Var
    term: Term | None  # None where the variable itself was given, as a name


@dataclass(frozen=True)
class Join:
    """Give each row a copy for each object in view at `time`, or for each of the scene's objects."""

    variable: Var
    time: Term | None


@dataclass(frozen=True)
class Parts:
    """Give each row a copy for each body part or region that the measure can take."""

    variable: Var
    measure: str


@dataclass(frozen=True)
class Match:
    """Give each row a copy for each stored result that agrees with it, or keep it once if nothing more is needed."""

    stored: Stored
    is_bound: tuple[bool, ...]  # for each key
    lows: tuple[tuple[Term, bool], ...]  # bounds on the time, and whether each is strict
    highs: tuple[tuple[Term, bool], ...]
    binds_time: bool


@dataclass(frozen=True)
class Exclude:
    plans: "tuple[Plan, ...]"
    needs: tuple[Var, ...]


@dataclass(frozen=True)
class Aggregate:
    function: str
    plans: "tuple[tuple[tuple[Var, ...], Plan], ...]"  # each with the tuple that it gives
    needs: tuple[Var, ...]
    result: Var


Step = Compare | Assign | Identify | Lookup | Join | Parts | Match | Exclude | Aggregate


@dataclass(frozen=True, eq=False)
class Plan:
    steps: tuple[Step, ...]
    keep: tuple[frozenset[Var], ...]  # before each step and at the end, the variables that are still needed
    objects: frozenset[Var]  # the variables whose columns hold tracks. The others hold codes

    @cached_property
    def leaves_duplicates(self) -> list[bool]:
        """For each step, whether it drops what told the copies of a row apart."""
        copied: set[Var] = set()
        flags = []
        for step, before, after in zip(self.steps, self.keep, self.keep[1:], strict=False):
            if isinstance(step, Join | Parts) or (isinstance(step, Assign) and is_interval(step.term)):
                copied.add(step.variable)
            elif isinstance(step, Match) and step.stored.topic != IN_SCENE:
                copied.update(
                    key for key, is_bound in zip(step.stored.keys, step.is_bound, strict=True) if not is_bound
                )
            flags.append(not copied <= after and not isinstance(step, Assign | Join) and not before <= after)
        return flags

    @cached_property
    def scans(self) -> bool:
        """Whether it goes through all of a scene's times, for each row that it is given."""
        matches = (step for step in all_steps(*self.steps) if isinstance(step, Match) and step.stored.topic == IN_SCENE)
        return any(not (step.lows and step.highs) for step in matches)

    @cached_property
    def parameters(self) -> list[str]:
        return list(parameters_of(*self.steps))

    @cached_property
    def topics(self) -> list[Topic]:
        return list(topics_of(*self.steps))

    @cached_property
    def cannot_do_without(self) -> list[Topic]:
        """If one of these has no results, the plan has none."""
        return [step.stored.topic for step in self.steps if isinstance(step, Match)]

    def cut(self, varies: Callable[[Step], bool]) -> "tuple[Plan, Plan]":
        """The steps before the first that varies, whose result can be kept, and the rest."""
        place = next((index for index, step in enumerate(self.steps) if varies(step)), len(self.steps))
        return (
            Plan(self.steps[:place], self.keep[: place + 1], self.objects),
            Plan(self.steps[place:], self.keep[place:], self.objects),
        )


def all_steps(*steps: Step) -> Iterator[Step]:
    """With those of their own plans."""
    for step in steps:
        yield step
        if isinstance(step, Exclude):
            yield from all_steps(*(inner for plan in step.plans for inner in plan.steps))
        elif isinstance(step, Aggregate):
            yield from all_steps(*(inner for _, plan in step.plans for inner in plan.steps))


def reads(step: Step) -> Sequence[Var]:
    return variables(*_terms(step))


def parameters_of(*steps: Step) -> set[str]:
    terms = subterms(*(term for step in all_steps(*steps) for term in _terms(step)))
    return {term.name for term in terms if isinstance(term, Parameter)}


def topics_of(*steps: Step) -> set[Topic]:
    return {step.stored.topic for step in all_steps(*steps) if isinstance(step, Match)}


def _terms(step: Step) -> Sequence[Term]:
    match step:
        case Compare():
            return [step.left, step.right]
        case Assign() | Identify():
            return [step.variable if step.term is None else step.term]
        case Lookup():
            return [*step.objects, *step.parts, *([] if step.time is None else [step.time])]
        case Join():
            return [] if step.time is None else [step.time]
        case Parts():
            return []
        case Match():
            keys = (key for key, is_bound in zip(step.stored.keys, step.is_bound, strict=True) if is_bound)
            return [*keys, *(bound for bound, _ in (*step.lows, *step.highs))]
        case _:
            return step.needs
