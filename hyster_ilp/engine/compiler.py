"""Choosing and building a stage for each stratum. Only those are built that something asks for."""

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import permutations

from hyster_ilp.engine.joins.planning import plan
from hyster_ilp.engine.joins.steps import Plan
from hyster_ilp.engine.joins.unfolding import Unfolder
from hyster_ilp.engine.recursion import depends_on, feedback_of, helpers_to_keep
from hyster_ilp.engine.stages.clause import Clause, planned
from hyster_ilp.engine.stages.derived import Derived, Inertia
from hyster_ilp.engine.stages.operators import Operation
from hyster_ilp.engine.stages.rules import Blamed, Fallback, Rule, blaming, closing_rule, input_rules, rule_of
from hyster_ilp.engine.stages.solved import Solved
from hyster_ilp.engine.stages.stage import Stage
from hyster_ilp.engine.strata import Strata, Stratum
from hyster_ilp.engine.topics import CannotCompile, Kind, Topic
from hyster_ilp.logic.operators import Use
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Signature, Var, substituted, variables
from hyster_ilp.logic.vocabulary import NUMBER, physics

_LEAVES = Topic(Kind.HELPER, "_leaves", 2)  # every lasting event asks for it, so it is stored
_NUMBERS = Topic(Kind.HELPER, *NUMBER)
_MOST_CLAUSES_UNFOLDED = 4  # a helper with more, such as a list of facts, is stored


def compiled(rules: Program, fast: bool = True) -> "Compiled":
    """Without `fast`, all of it goes to clingo."""
    program = Compiled(rules, Strata(rules), fast)
    # A stratum with several answer sets may rely on a later one to rule out all but one. Those are solved together.
    undecided = [stratum.first_topic for stratum in program.undecided]
    linked = [(upper, lower) for upper, lower in permutations(undecided, 2) if lower in program.strata.below(upper)]
    return Compiled(rules, Strata(rules, linked), fast) if linked else program


class Compiled:
    def __init__(self, rules: Program, strata: Strata, fast: bool) -> None:
        self.rules, self.strata = rules, strata
        self.unfolder = Unfolder(rules, self)
        self.stages: dict[Topic, Stage] = {}
        self.queries: dict[Hashable, list[Plan]] = {}
        self.fallbacks: list[Fallback] = []
        self.undecided: dict[Stratum, list[str]] = {}  # those that may have no answer set or several, and where
        self._is_unfolded: dict[Topic, bool] = {}
        self._timed_helpers = {_LEAVES}
        self._physics: dict[Signature, list[Statement]] = {}
        for rule in physics():
            self._physics.setdefault(rule.heads[0].signature, []).append(rule)
        self._whole: Solved | None = None
        if strata.obstacle or not fast:
            self._whole = Solved(rules, None, set(strata.topics), set(), partial(_suspects, rules))
        if strata.obstacle and fast:
            self.fallbacks.append(Blamed(*strata.obstacle).fallback)
        # What a history is made of, and what has to be solved even if nothing reads it.
        roots = {topic for topic in strata.topics if topic.kind in (Kind.EVENT, Kind.STATE)}
        roots |= {own.first_topic for own in strata.all if any(rule.restricts for rule in own.statements)}
        self.roots = sorted(roots, key=str) or [Topic(Kind.RESTRICTION, "", 0)]
        self.needed_for(self.roots)

    def needed_for(self, topics: Sequence[Topic]) -> list[Stage]:
        """The stages of these topics, and of all that they read."""
        found: dict[Topic, Stage] = {}
        waiting = list(topics)
        while waiting:
            if (topic := waiting.pop()) not in found and topic.kind not in (Kind.POSSIBLE, Kind.STEPS):
                found[topic] = self.stage(topic)
                waiting += sorted(found[topic].reads, key=str)
        return list(dict.fromkeys(found.values()))

    def stage(self, topic: Topic) -> Stage:
        if topic not in self.stages:
            if topic == _LEAVES:
                self.stages[topic] = self._derived(topic, list(map(rule_of, self._physics[_signature(topic)])))
            elif self._whole:
                return self._whole
            elif topic not in self.strata.by_topic:  # an event or a fluent that no rule derives
                self.stages[topic] = self._derived(topic, [])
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
        return topic in self._timed_helpers if topic.kind == Kind.HELPER else topic.kind != Kind.INITIALLY

    def operator(self, use: Use, where: str) -> Topic:
        """Uses that differ only in the names of their variables share a topic."""
        keys = variables(use.subject)
        name = str(substituted(use.subject, {key: Var(f"V{place}") for place, key in enumerate(keys)}))
        topic = Topic(Kind.OPERATOR, name, len(keys) + ("result" in use.arguments))
        if topic not in self.stages:
            inputs = {
                own.role: Topic(Kind.INPUT, f"{own.role} {name}", len(keys) + len(own.values)) for own in use.inputs
            }
            for role, source in inputs.items():
                self.stages[source] = self._derived(source, list(input_rules(use, role, inputs, where)))
            self.stages[topic] = Operation(use, inputs, where)
        return topic

    def _unfolds(self, topic: Topic) -> bool:
        """A helper is put in its callers' place, so that it is computed only for the rows that they ask about."""
        if topic not in self._is_unfolded:
            stratum = self.strata.by_topic[topic]
            if self._whole:
                return topic == _NUMBERS and not any(rule.body for rule in stratum.statements)
            if stratum.is_recursive:
                self._build(stratum, topic)
            else:
                self._is_unfolded[topic] = self._is_cheap_for_a_row(topic, stratum.statements)
        return self._is_unfolded[topic]

    def _is_cheap_for_a_row(self, topic: Topic, statements: Sequence[Statement]) -> bool:
        if len(statements) > _MOST_CLAUSES_UNFOLDED and topic != _NUMBERS:
            return False
        try:
            unfolded = [
                self.unfolder.unfold(rule.body, rule.arguments, rule.where) for rule in map(rule_of, statements)
            ]
            return not any(plan(way, names, ()).scans for names, ways in unfolded for way in ways)
        except CannotCompile:
            return False

    # ---- Stages

    def _build(self, stratum: Stratum, topic: Topic) -> None:
        if not stratum.topics.isdisjoint(self.stages):
            # A helper that was unfolded into its recursive stratum, and is now asked for by itself.
            own = [rule for rule in stratum.statements if _signature(topic) in rule.defines]
            stratum = Stratum({topic}, own, set().union(*map(self.strata.reads, own)))
        try:
            if stratum.is_recursive:
                self._build_feedback(stratum)
            else:
                self.stages[topic] = self._without_recursion(stratum, topic)
        except Blamed as blamed:
            self._give_to_clingo(stratum, blamed.fallback)
        if topic not in self.stages:
            self._build(stratum, topic)

    def _without_recursion(self, stratum: Stratum, topic: Topic) -> Stage:
        clauses: dict[Kind, list[Clause]] = {kind: [] for kind in Kind}
        for statement in stratum.statements:
            with blaming(statement):
                rule = self._rule(statement, in_feedback=False)
                clauses[rule.topic.kind] += self._planned([rule])
        if topic.kind == Kind.STATE:
            return Inertia(topic, clauses[Kind.INITIATED], clauses[Kind.TERMINATED], clauses[Kind.LEFT])
        return Derived(clauses[topic.kind], self._arguments(topic))

    def _build_feedback(self, stratum: Stratum) -> None:
        kept = helpers_to_keep(stratum, self.strata)
        self._is_unfolded.update({topic: topic not in kept for topic in stratum.topics if topic.kind == Kind.HELPER})
        self._timed_helpers |= {topic for topic in kept if topic.arity}
        rules = []
        for statement in stratum.statements:
            with blaming(statement):
                rule = self._rule(statement, in_feedback=True)
            rules += [(statement, rule)] * (not self._is_unfolded.get(rule.topic))
        culprit = next(iter(self._negating(stratum)), stratum.statements[0])
        stage = feedback_of(stratum, rules, culprit, self.unfolder, self.stages, self._arguments)
        self.stages.update(dict.fromkeys(stage.topics, stage))

    def _give_to_clingo(self, stratum: Stratum, fallback: Fallback) -> None:
        self.fallbacks.append(fallback)
        # Operators that were planned during the attempt may have unfolded this stratum's helpers.
        operators = [topic for topic in self.stages if topic.kind in (Kind.OPERATOR, Kind.INPUT)]
        for topic in [own for own in operators if depends_on(own, stratum, self.stages)]:
            del self.stages[topic]
        doubtful = [*(rule for rule in stratum.statements if rule.restricts), *self._negating(stratum)]
        suspects = list(dict.fromkeys(rule.where for rule in doubtful))
        if suspects:
            self.undecided[stratum] = suspects
        numbers = self.strata.by_topic.get(_NUMBERS)
        statements = [*(numbers.statements if numbers and numbers is not stratum else []), *stratum.statements]
        solved = Solved(self.rules, statements, stratum.topics, stratum.reads, (suspects or [fallback.where]).copy)
        self.stages.update(dict.fromkeys(stratum.topics, solved))
        self._is_unfolded.update(dict.fromkeys(stratum.topics, False))
        self._timed_helpers -= stratum.topics

    def _negating(self, stratum: Stratum) -> list[Statement]:
        """Those that make its recursion go through negation."""
        return [rule for rule in stratum.statements if self.strata.negates(rule) & stratum.topics]

    def _rule(self, statement: Statement, in_feedback: bool) -> Rule:
        return closing_rule(statement, in_feedback) if statement in self.strata.unread_closings else rule_of(statement)

    def _derived(self, topic: Topic, rules: Sequence[Rule]) -> Derived:
        return Derived(self._planned(rules), self._arguments(topic), rules)

    def _planned(self, rules: Sequence[Rule]) -> list[Clause]:
        clauses = []
        for rule in rules:
            names, ways = self.unfolder.unfold(rule.body, rule.arguments, rule.where)
            keys, time = (names[:-1], names[-1]) if self.is_timed(rule.topic) else (names, None)
            clauses += [planned(way, keys, time, rule.where) for way in ways]
        return clauses

    def _arguments(self, topic: Topic) -> int:
        """How many its results have, without the time."""
        return topic.keys - (topic in self._timed_helpers)


def _signature(helper: Topic) -> Signature:
    return Signature(helper.name, helper.arity)


def _suspects(rules: Program) -> list[str]:
    """The rules that may leave the whole program with no answer set, or with several."""
    program = compiled(rules)
    places = [where for found in program.undecided.values() for where in found]
    return places or [fallback.where for fallback in program.fallbacks]
