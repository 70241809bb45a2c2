"""Choosing and building a stage for each stratum. Only those are built that something asks for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import permutations
from typing import NamedTuple

from hyster_ilp.engine.joins.conditions import Conjunction, Stored, topics_in
from hyster_ilp.engine.joins.planning import plan
from hyster_ilp.engine.joins.unfolding import Unfolder
from hyster_ilp.engine.stages.clause import Clause, planned
from hyster_ilp.engine.stages.derived import Derived, Inertia
from hyster_ilp.engine.stages.feedback import Feedback
from hyster_ilp.engine.stages.gates import gate_of
from hyster_ilp.engine.stages.operators import Operation
from hyster_ilp.engine.stages.rules import Rule, closing_rule, rule_of
from hyster_ilp.engine.stages.solved import Solved
from hyster_ilp.engine.stages.stage import Stage
from hyster_ilp.engine.strata import Strata, Stratum, reachable
from hyster_ilp.engine.topics import CannotCompile, Kind, Topic
from hyster_ilp.logic.bodies import Aggregate, walk
from hyster_ilp.logic.operators import TIME, Use
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Fn, Literal, Signature, Var, substituted, variables
from hyster_ilp.logic.vocabulary import NUMBER, physics

_LEAVES = Topic(Kind.HELPER, "_leaves", 2)  # every lasting event asks for it, so it is found once
_MOST_CLAUSES_UNFOLDED = 4  # a helper with more, such as a list of facts, is stored


class Fallback(NamedTuple):
    """A rule that sends its stratum to clingo."""

    where: str
    rule: str
    reason: str


class _Blamed(Exception):
    def __init__(self, statement: Statement, reason: str) -> None:
        self.fallback = Fallback(statement.where, statement.text, reason)


def compiled(rules: Program, fast: bool = True) -> "Compiled":
    """Without `fast`, all of it goes to clingo."""
    program = Compiled(rules, Strata(rules), fast)
    # A stratum with several answer sets may rely on a later one to rule out all but one. Those are solved together.
    below = {stratum: program.strata.below(next(iter(stratum.topics))) for stratum in program.undecided}
    linked = [
        (min(one.topics, key=str), min(other.topics, key=str))
        for one, other in permutations(below, 2)
        if other.topics & below[one]
    ]
    return Compiled(rules, Strata(rules, linked), fast) if linked else program


class Compiled:
    def __init__(self, rules: Program, strata: Strata, fast: bool) -> None:
        self.rules, self.strata = rules, strata
        self.unfolder = Unfolder(rules, self)
        self.stages: dict[Topic, Stage] = {}
        self.fallbacks: list[Fallback] = []
        self.undecided: dict[Stratum, list[str]] = {}  # those that may have no answer set or several, and where
        self._is_unfolded: dict[Topic, bool] = {}
        self._timed_helpers = {_LEAVES}
        self._physics: dict[Signature, list[Statement]] = {}
        for rule in physics():
            self._physics.setdefault(rule.heads[0].signature, []).append(rule)
        self.whole: Solved | None = None
        if strata.obstacle or not fast:
            self.whole = Solved(rules, None, set(strata.topics), set(), partial(_suspects, rules))
            self.fallbacks += [_Blamed(*strata.obstacle).fallback] if strata.obstacle and fast else []
        # What a history is made of, and what has to be solved even if nothing reads it.
        roots = [topic for topic in strata.topics if topic.kind in (Kind.EVENT, Kind.STATE)]
        roots += [min(own.topics, key=str) for own in strata.all if any(rule.restricts for rule in own.statements)]
        self.roots = sorted(set(roots), key=str) or [Topic(Kind.RESTRICTION, "", 0)]
        seen: set[Topic] = set()
        waiting = list(self.roots)
        while waiting:
            new = self.stage(waiting.pop()).reads - seen
            seen |= new
            waiting += sorted((topic for topic in new if topic.kind not in (Kind.POSSIBLE, Kind.STEPS)), key=str)

    def stage(self, topic: Topic) -> Stage:
        if topic not in self.stages:
            if topic == _LEAVES:
                rules = [rule_of(rule) for rule in self._physics[Signature(topic.name, topic.arity)]]
                self.stages[topic] = Derived(self._clauses(rules), 1)
            elif self.whole:
                return self.whole
            elif topic not in self.strata.by_topic:  # an event or a fluent that no rule derives
                self.stages[topic] = Derived([], self._arguments(topic))
            else:
                self._build(self.strata.by_topic[topic], topic)
        return self.stages[topic]

    # ---- What the unfolder asks

    def clauses(self, predicate: Signature) -> Sequence[Statement] | None:
        topic = Topic(Kind.HELPER, *predicate)
        if topic in self.strata.topics:
            own = self.strata.by_topic[topic].statements
            return [rule for rule in own if predicate in rule.defines] if self._unfolds(topic) else None
        if predicate in self.rules.declared or predicate == NUMBER:
            return []
        return None if topic == _LEAVES else self._physics.get(predicate)

    def is_stored(self, predicate: Signature) -> bool:
        topic = Topic(Kind.HELPER, *predicate)
        return topic in self.strata.topics or topic == _LEAVES

    def is_timed(self, topic: Topic) -> bool:
        if topic.kind != Kind.HELPER:
            return topic.kind != Kind.INITIALLY
        return topic in self._timed_helpers

    def operator(self, use: Use, where: str) -> Topic:
        keys = variables(use.subject)
        name = str(substituted(use.subject, {key: Var(f"V{place}") for place, key in enumerate(keys)}))
        topic = Topic(Kind.OPERATOR, name, len(keys) + ("result" in use.arguments))
        if topic not in self.stages:
            inputs = {
                own.role: Topic(Kind.INPUT, f"{own.role} {name}", len(keys) + len(own.values)) for own in use.inputs
            }
            for role, source in inputs.items():
                rules = list(_input_rules(use, role, inputs, where))
                self.stages[source] = _Input(self._clauses(rules), source.arity, rules)
            self.stages[topic] = Operation(use, inputs, where)
        return topic

    def _unfolds(self, topic: Topic) -> bool:
        """A helper is put in its callers' place, so that it is computed only for the rows that they ask about."""
        if topic not in self._is_unfolded:
            stratum = self.strata.by_topic[topic]
            if self.whole:
                return topic.name == NUMBER.name and all(not rule.body for rule in stratum.statements)
            if stratum.is_recursive or len(stratum.topics) > 1:
                self._build(stratum, topic)
            else:
                self._is_unfolded[topic] = self._is_cheap_for_a_row(topic, stratum.statements)
        return self._is_unfolded[topic]

    def _is_cheap_for_a_row(self, topic: Topic, statements: Sequence[Statement]) -> bool:
        if len(statements) > _MOST_CLAUSES_UNFOLDED and topic.name != NUMBER.name:
            return False
        try:
            for statement in statements:
                names, ways = self._unfolded(rule_of(statement))
                if any(plan(way, names, ()).scans for way in ways):
                    return False
        except CannotCompile:
            return False
        return True

    # ---- Stages

    def _build(self, stratum: Stratum, topic: Topic) -> None:
        is_new = stratum.topics.isdisjoint(self.stages)
        try:
            if stratum.is_recursive and is_new:
                self._build_feedback(stratum)
            if topic not in self.stages:
                self.stages[topic] = self._without_recursion(stratum, topic)
        except _Blamed as blamed:
            self.fallbacks += [blamed.fallback] * (blamed.fallback not in self.fallbacks)
            if not is_new:  # a helper that was unfolded into a recursive stratum, and is now asked for by itself
                own = [rule for rule in stratum.statements if Signature(topic.name, topic.arity) in rule.defines]
                stratum = Stratum({topic}, own, set().union(*map(self.strata.reads, own)) - {topic})
            self._give_to_clingo(stratum, blamed.fallback)

    def _give_to_clingo(self, stratum: Stratum, fallback: Fallback) -> None:
        places = [rule.where for rule in stratum.statements if rule.restricts]
        places += [rule.where for rule in stratum.statements if self._negated_in([rule]) & stratum.topics]
        suspects = list(dict.fromkeys(places or [fallback.where]))
        if places:
            self.undecided[stratum] = suspects
        numbers = self.strata.by_topic.get(Topic(Kind.HELPER, *NUMBER))
        extra = numbers.statements if numbers and numbers is not stratum else []
        solved = Solved(self.rules, [*extra, *stratum.statements], stratum.topics, stratum.reads, suspects.copy)
        self.stages.update(dict.fromkeys(stratum.topics, solved))
        self._is_unfolded.update(dict.fromkeys(stratum.topics, False))
        self._timed_helpers -= stratum.topics

    def _without_recursion(self, stratum: Stratum, topic: Topic) -> Stage:
        clauses: dict[Kind, list[Clause]] = {kind: [] for kind in Kind}
        for statement in stratum.statements:
            with _blaming(statement):
                rule = self._rule(statement, in_feedback=False)
                if rule.topic == topic or topic.kind == Kind.STATE:
                    clauses[rule.topic.kind] += self._clauses([rule])
        if topic.kind == Kind.STATE:
            return Inertia(topic, clauses[Kind.INITIATED], clauses[Kind.TERMINATED], clauses[Kind.LEFT])
        return Derived(clauses[topic.kind], self._arguments(topic))

    def _build_feedback(self, stratum: Stratum) -> None:
        helpers = {topic for topic in stratum.topics if topic.kind == Kind.HELPER}
        calls = {topic: set[Topic]() for topic in helpers}
        for statement in stratum.statements:
            for topic in helpers.intersection(Topic(Kind.HELPER, *own) for own in statement.defines):
                calls[topic] |= self.strata.reads(statement) & helpers
        # A helper that cannot be unfolded into plain guards becomes a signal, with its last argument for a time.
        signals = {topic for topic in helpers if topic in reachable(topic, calls)}
        signals |= helpers & self._negated_in(stratum.statements)
        self._is_unfolded.update({topic: topic not in signals for topic in helpers})
        self._timed_helpers |= {topic for topic in signals if topic.arity}
        own = (stratum.topics - helpers) | signals
        windows: dict[Topic, Operation] = {}
        before = set(self.stages)
        try:
            waiting = []
            for statement in stratum.statements:
                with _blaming(statement):
                    waiting.append((statement, self._rule(statement, in_feedback=True)))
            gates = []
            for statement, rule in waiting:  # which grows, by the conditions of windows
                if rule.topic in helpers - signals:
                    continue
                with _blaming(statement):
                    if not self.is_timed(rule.topic) or rule.topic.kind == Kind.EARNED:
                        raise CannotCompile("it depends on itself, and not through an earlier time")
                    names, ways = self._unfolded(rule)
                    for topic, window in self._windows_on(stratum, ways).items():
                        if windows.setdefault(topic, window) and topic not in own:
                            own |= {topic, *window.reads}
                            sources = (self.stages[source] for source in window.reads)
                            waiting += [
                                (statement, one) for it in sources if isinstance(it, _Input) for one in it.rules
                            ]
                    gates += [gate_of(rule.topic, names, way, own, rule.where) for way in ways]
            negating = (rule for rule in stratum.statements if self._negated_in([rule]) & stratum.topics)
            with _blaming(next(negating, stratum.statements[0])):
                stage = Feedback({topic: self._arguments(topic) for topic in sorted(own, key=str)}, gates, windows)
        except _Blamed:
            # Operators that were planned on the way may have unfolded this stratum's helpers.
            operators = [own for own in self.stages.keys() - before if own.kind in (Kind.OPERATOR, Kind.INPUT)]
            for topic in [own for own in operators if self._depends_on(own, stratum)]:
                del self.stages[topic]
            raise
        self.stages.update(dict.fromkeys(own, stage))

    def _windows_on(self, stratum: Stratum, ways: Sequence[Conjunction]) -> dict[Topic, Operation]:
        """The operators whose conditions are the stratum's own."""
        found = {}
        for topic in topics_in(*(condition for way in ways for condition in way)):
            if isinstance(stage := self.stages.get(topic), Operation) and self._depends_on(topic, stratum):
                if stage.name != "sometime" or stage.is_in_the_future:
                    raise CannotCompile(
                        f"it depends on itself through {stage.name}, and not through a window of the past"
                    )
                found[topic] = stage
        return found

    def _depends_on(self, topic: Topic, stratum: Stratum) -> bool:
        if topic.kind not in (Kind.OPERATOR, Kind.INPUT):
            return topic in stratum.topics
        return any(self._depends_on(read, stratum) for read in self.stages[topic].reads if read != topic)

    def _negated_in(self, statements: Sequence[Statement]) -> set[Topic]:
        """What they read under `not` or in an aggregate."""
        found: set[Topic] = set()
        for statement in statements:
            inner = (part for item in statement.body if isinstance(item, Aggregate) for part in walk([item]))
            negated = [item for item in statement.conditions if isinstance(item, Literal) and item.negated]
            negated += [part for part in inner if isinstance(part, Literal)]
            negated += [Literal(atom) for use in statement.operators for atom in use.atoms]
            found |= self.strata.reads(Statement(Fn("_"), tuple(negated)))
        return found

    def _rule(self, statement: Statement, in_feedback: bool) -> Rule:
        return closing_rule(statement, in_feedback) if statement in self.strata.unread_closings else rule_of(statement)

    def _clauses(self, rules: Sequence[Rule]) -> list[Clause]:
        clauses = []
        for rule in rules:
            names, ways = self._unfolded(rule)
            keys, time = (names[:-1], names[-1]) if self.is_timed(rule.topic) else (names, None)
            clauses += [planned(way, keys, time, rule.where) for way in ways]
        return clauses

    def _unfolded(self, rule: Rule) -> tuple[list[Var], list[Conjunction]]:
        return self.unfolder.unfold(rule.body, rule.arguments, rule.where)

    def _arguments(self, topic: Topic) -> int:
        """How many its results have, without the time."""
        if topic.kind == Kind.HELPER:
            return topic.arity - self.is_timed(topic)
        return topic.arity + 2 * (topic.kind == Kind.EARNED)


class _Input(Derived):
    def __init__(self, clauses: Sequence[Clause], arguments: int, rules: Sequence[Rule]) -> None:
        super().__init__(clauses, arguments)
        self.rules = rules


def _input_rules(use: Use, role: str, inputs: dict[str, Topic], where: str) -> Iterator[Rule]:
    keys = tuple(variables(use.subject))
    for given in (given for given in use.inputs if given.role == role):
        started = (Stored(inputs["_holds"], keys, Var("?")),) if role == "_ends" else ()
        yield Rule(inputs[role], (*keys, *given.values, TIME), (*started, *given.body), where)


@contextmanager
def _blaming(statement: Statement) -> Iterator[None]:
    try:
        yield
    except CannotCompile as reason:
        raise _Blamed(statement, str(reason)) from None


def _suspects(rules: Program) -> list[str]:
    """The rules that may leave the whole program with no answer set, or with several."""
    program = compiled(rules)
    places = [where for found in program.undecided.values() for where in found]
    return places or [fallback.where for fallback in program.fallbacks]
