"""Writing a hypothesis as logic that a person can read and edit."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, count

from hyster_ilp.learning.bias.language import mirror_image, mirrored
from hyster_ilp.learning.hypothesis import OBJECTS, OTHERS, A, B, Clause, Condition, Hypothesis, Repeats, T, V
from hyster_ilp.learning.table.extensions import is_measure
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.terms import Fn, Var, identifier, rewrite_arguments, variables

_WIDTH = 100
_LOWER_BOUNDS, _UPPER_BOUNDS = (">=", ">"), ("<", "<=")


class Names:
    """Hands out names that are not yet in use."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def new(self, wanted: str) -> str:
        candidates = (f"{wanted}_{number}" if number > 1 else wanted for number in count(1))
        name = next(candidate for candidate in candidates if candidate not in self._taken)
        self._taken.add(name)
        return name


def write_hypothesis(task: Task, hypothesis: Hypothesis, names: Names) -> str:
    return _Writer(task, names).text(hypothesis)


def write_condition(task: Task, condition: Condition, names: Names) -> tuple[str, str]:
    """A condition on one moment as literals, and the line that defines its threshold."""
    return _Writer(task, names).alone(condition)


class _Writer:
    def __init__(self, task: Task, names: Names) -> None:
        self._task, self._names = task, names
        self._when = "T-1" if task.lead else "T"
        self._event = f"happens({task.head},{self._when})"
        self._constants: list[str] = []
        self._helpers: list[str] = []
        # What is asked of both objects alike has one threshold and one helper.
        self._thresholds: dict[Condition, str] = {}
        self._over_time: dict[Condition, str] = {}

    def text(self, hypothesis: Hypothesis) -> str:
        task, repeats = self._task, hypothesis.repeats
        bodies = [self._body(clause) for clause in hypothesis.clauses]
        if task.lasting:
            rules = self._lasting(hypothesis.clauses, bodies)
        elif repeats.kind in ("every", "once") and task.both_orders:
            name, rules = self._holding(hypothesis.clauses, bodies, f"{task.name}_sign")
            rules += self._direct([[self._at(name)]], once=repeats.kind == "once")
        elif repeats.kind in ("every", "once"):
            rules = self._direct(bodies, once=repeats.kind == "once")
        else:
            rules = self._suppressed(hypothesis.clauses, bodies, repeats)
        width = max((len(line.partition("%")[0]) for line in self._constants), default=0)
        constants = [
            f"{code:<{width}}{mark}{comment}".rstrip()
            for code, mark, comment in (line.partition("%") for line in self._constants)
        ]
        return "\n\n".join("\n".join(part) for part in (constants, rules, self._helpers) if part) + "\n"

    def alone(self, condition: Condition) -> tuple[str, str]:
        return self._momentary(condition, condition.steps[0], {}), "\n".join(self._constants)

    # ---- From the times where the clauses hold to events

    def _direct(self, bodies: list[list[str]], once: bool) -> list[str]:
        task = self._task
        if not once:
            return [_rule(self._event, body) for body in bodies]
        fluent = Fn(self._names.new(f"had_{task.name}"), task.objects)
        domain = [f"object({name})" for name in task.objects]
        return [
            *(_rule(self._event, [*body, f"not holdsAt({fluent},{self._when})"]) for body in bodies),
            "",
            "% It happens only once"
            + ("", " to each object", " to each pair", " to each triple")[len(task.objects)]
            + ".",
            *(
                _rule(f"initiates({task.head},{each})", domain)
                for each in [fluent, mirrored(fluent)][: 1 + task.symmetric]
            ),
        ]

    def _holding(self, clauses: Sequence[Clause], bodies: list[list[str]], wanted: str) -> tuple[str, list[str]]:
        """A predicate for the times where some clause holds, and its rules."""
        name = self._names.new(wanted)
        if not self._task.symmetric or all(map(_is_symmetric, clauses)):
            return name, [_rule(self._at(name), body) for body in bodies]
        order = [] if self._task.both_orders else ["A < B"]
        one_way = self._names.new(f"{wanted}_one_way")
        return name, [
            *(_rule(self._at(one_way), body) for body in bodies),
            _rule(self._at(name), [f"{one_way}(A,B,T)", *order]),
            _rule(self._at(name), [f"{one_way}(B,A,T)", *order]),
        ]

    def _lasting(self, clauses: Sequence[Clause], bodies: list[list[str]]) -> list[str]:
        head = self._task.head
        name, rules = self._holding(clauses, bodies, f"in_{head.name}")
        return [
            *rules,
            "",
            _rule(f"happens(start({head}),T)", [self._at(name), f"not {self._at(name, 'T-1')}"]),
            _rule(f"happens(end({head}),T)", [self._at(name, "T-1"), "time(T)", f"not {self._at(name)}"]),
        ]

    def _suppressed(self, clauses: Sequence[Clause], bodies: list[list[str]], repeats: Repeats) -> list[str]:
        head = self._task.head
        name, rules = self._holding(clauses, bodies, f"{head.name}_sign")
        event, now = self._event, self._at(name)
        if repeats.rank is None and repeats.reach == 1:
            return [
                *rules,
                "",
                "% It happens at the first of a run of signs.",
                _rule(event, [now, f"not {self._at(name, 'T-1')}"]),
            ]
        gap = f"K = 1..{self._constant(f'{head.name}_gap', repeats.reach, 'steps')}"
        if repeats.rank is None:
            recent = self._names.new(f"{head.name}_lately")
            return [
                *rules,
                "",
                "% It happens at a sign, unless there was one just before.",
                _rule(event, [now, f"not {self._at(recent)}"]),
                _rule(self._at(recent, "T+K"), [now, gap]),
            ]
        beaten, atom = self._at(self._names.new(f"{head.name}_beaten")), repeats.rank.atom
        extreme, better = ("greatest", ">") if repeats.rank.operator in _LOWER_BOUNDS else ("least", "<")
        return [
            *rules,
            "",
            f"% Of signs that are close in time, it happens at the one with the {extreme} {atom.name}.",
            _rule(event, [now, f"not {beaten}"]),
            *(
                _rule(
                    beaten,
                    [
                        now,
                        gap,
                        self._at(name, then),
                        _atom(atom, "T", "Own"),
                        _atom(atom, then, "Rival"),
                        f"Rival {wins} Own",
                    ],
                )
                for then, wins in (("T-K", f"{better}="), ("T+K", better))
            ),
        ]

    def _at(self, name: str, time: str = "T") -> str:
        return f"{name}({','.join([*map(str, self._task.objects), time])})"

    # ---- Conditions

    def _body(self, clause: Clause) -> list[str]:
        stated = [condition for condition in clause if condition.scope != "nobody"]
        others = [name for name in OTHERS if name in variables(*(condition.atom for condition in stated))]
        ordered = self._task.matching.symmetric and _is_symmetric(clause)
        values: dict[tuple[Fn, int], str] = {}
        literals = [self._literal(condition, values) for condition in clause]
        now = [condition for condition in stated if condition.steps == (0, 0)]
        return [*_in_view([*self._task.objects, *others], now, ordered), *literals, *["A < B"] * ordered]

    def _literal(self, condition: Condition, values: dict[tuple[Fn, int], str]) -> str:
        if condition.is_momentary:
            return self._momentary(condition, condition.steps[0], values)
        if condition not in self._over_time:
            twin = self._over_time.get(mirror_image(condition)) if self._task.symmetric else None
            exchanged = twin and re.sub(r"\b[AB]\b", lambda name: "B" if name[0] == "A" else "A", twin)
            self._over_time[condition] = exchanged or self._with_helpers(condition)
        return self._over_time[condition]

    def _with_helpers(self, condition: Condition) -> str:
        first, last = condition.steps
        objects, topic = list(self._task.objects), _topic(condition)
        now = replace(condition, steps=(0, 0), scope="sometime")
        if condition.scope == "nobody":
            name = self._names.new(f"other_with_{topic}")
            body = [*_in_view([*objects, OTHERS[0]], [now]), self._momentary(now, 0, {})]
            self._helpers.append(_rule(self._at(name), body))
            return f"not {self._at(name)}"

        own = [name for name in (*objects, *OTHERS) if name in variables(condition.atom)]
        holds = Fn(self._names.new(f"has_{topic}"), (*own, T))
        domain = [*(f"object({name})" for name in own), "time(T)"] if condition.operator == "not" else []
        self._helpers.append(_rule(str(holds), [*domain, self._momentary(now, 0, {})]))
        steps = f"K = {first}..{last}"
        if condition.scope == "sometime":
            around = Fn(self._names.new(f"{topic}_sometime"), holds.args)
            self._helpers.append(_rule(_atom(around, "T-K"), [str(holds), steps]))
            return str(around)
        lapse = Fn(self._names.new(f"{topic}_lapses"), holds.args)
        in_view = [f"on_camera({name},T)" for name in own] or ["time(T)"]
        self._helpers.append(_rule(str(lapse), [*in_view, steps, f"not {_atom(holds, 'T+K')}"]))
        return f"not {lapse}"

    def _momentary(self, condition: Condition, shift: int, values: dict[tuple[Fn, int], str]) -> str:
        atom, time = condition.atom, f"T{shift:+}" if shift else "T"
        if condition.operator == "":
            return _atom(atom, time)
        if condition.operator == "not":
            return f"time({time}), " * bool(shift) + f"not {_atom(atom, time)}"
        bound = condition.bound if condition.operator == "!=" else self._threshold(condition, time)
        # A measure has one value, so two bounds on it can share a variable.
        if is_measure(atom) and (atom, shift) in values:
            return f"{values[atom, shift]} {condition.operator} {bound}"
        words = [word for word in atom.name.split("_") if word]
        initials = "".join(word[0] for word in words).upper() if words[1:] else atom.name.strip("_").capitalize()
        reserved = {"T", "K", *map(str, (*OBJECTS, *OTHERS)), *values.values()}
        value = next(
            name for number in count(1) if (name := f"{initials}{number if number > 1 else ''}") not in reserved
        )
        values[atom if is_measure(atom) else Fn(value), shift] = value
        return f"{_atom(atom, time, value)}, {value} {condition.operator} {bound}"

    def _threshold(self, condition: Condition, time: str) -> str:
        atom, comment, twin = condition.atom, "", mirror_image(condition)
        if self._task.symmetric and twin != condition and twin in self._thresholds:
            return self._thresholds[twin]
        if is_measure(atom) and isinstance(condition.bound, int):
            objects = ",".join(map(str, atom.args[:-2]))
            real = condition.bound / self._task.assumptions.scale(atom.name, None)
            comment = f"{atom.name}({objects}) {condition.operator} {real:g}" + f" at {time}" * (time != "T")
        side = "min" if condition.operator in _LOWER_BOUNDS else "max"
        self._thresholds[condition] = self._constant(f"{side}_{atom.name}", condition.bound, comment)
        return self._thresholds[condition]

    def _constant(self, wanted: str, value: int | Fn, comment: str) -> str:
        name = self._names.new(wanted)
        self._constants.append(f"#const {name} = {value}." + (f"  % {comment}" if comment else ""))
        return name


def _is_symmetric(clause: Clause) -> bool:
    return set(map(mirror_image, clause)) == set(clause)


def _in_view(objects: Sequence[Var], now: Sequence[Condition], ordered: bool = False) -> list[str]:
    """That the objects are in view and distinct, where the conditions do not already say so."""
    seen = [
        item.atom
        for item in now
        if item.operator != "not" and (is_measure(item.atom) or item.atom.name == "on_camera" or as_relation(item.atom))
    ]
    together = [set(variables(atom)) for atom in seen] + [{A, B}] * ordered
    literals = [f"on_camera({name},T)" for name in objects if name not in variables(*seen)]
    literals += [
        f"{one} != {other}"
        for one, other in combinations(objects, 2)
        if not any({one, other} <= names for names in together)
    ]
    return literals if objects else ["on_camera(_,T)"]


def _topic(condition: Condition) -> str:
    prefixes = {
        "not": "no_",
        "!=": "other_",
        **dict.fromkeys(_LOWER_BOUNDS, "high_"),
        **dict.fromkeys(_UPPER_BOUNDS, "low_"),
    }
    if asked := as_relation(condition.atom):
        return "no_" * asked.negated + identifier(f"{asked.family.name}_{asked.relation}", "relation")
    subject = condition.atom.args[0] if condition.atom.name in ("holdsAt", "happens") else condition.atom
    return prefixes.get(condition.operator, "") + (subject.name if isinstance(subject, Fn) else condition.atom.name)


def _atom(atom: Fn, time: str, value: str = "V") -> str:
    names = {T: Var(time), V: Var(value)}
    return str(rewrite_arguments(atom, lambda leaf: names.get(leaf, leaf) if isinstance(leaf, Var) else leaf))


def _rule(head: str, body: Sequence[str]) -> str:
    line = f"{head} :- {', '.join(body)}." if body else f"{head}."
    return line if len(line) <= _WIDTH else f"{head} :-\n    " + ",\n    ".join(body) + "."
