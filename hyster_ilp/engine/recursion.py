"""Compiling a stratum that depends on itself into the gates of a `Feedback` stage."""

from collections.abc import Callable, Mapping, Sequence

from hyster_ilp.engine.joins.conditions import Conjunction, topics_in
from hyster_ilp.engine.joins.unfolding import Unfolder
from hyster_ilp.engine.stages.derived import Derived
from hyster_ilp.engine.stages.feedback import Feedback
from hyster_ilp.engine.stages.gates import gate_of
from hyster_ilp.engine.stages.operators import Operation
from hyster_ilp.engine.stages.rules import Rule, blaming
from hyster_ilp.engine.stages.stage import Stage
from hyster_ilp.engine.strata import Strata, Stratum, reachable
from hyster_ilp.engine.topics import CannotCompile, Kind, Topic
from hyster_ilp.logic.statements import Statement


def helpers_to_keep(stratum: Stratum, strata: Strata) -> set[Topic]:
    """Those that would not unfold into plain guards. Each becomes a signal, with its last argument for a time."""
    helpers = {topic for topic in stratum.topics if topic.kind == Kind.HELPER}
    calls = {topic: set[Topic]() for topic in helpers}
    for statement in stratum.statements:
        for topic in helpers.intersection(Topic(Kind.HELPER, *own) for own in statement.defines):
            calls[topic] |= strata.reads(statement) & helpers
    negated = set().union(*map(strata.negates, stratum.statements))
    return {topic for topic in helpers if topic in negated or topic in reachable(topic, calls)}


def feedback_of(
    stratum: Stratum,
    rules: Sequence[tuple[Statement, Rule]],
    culprit: Statement,
    unfolder: Unfolder,
    stages: Mapping[Topic, Stage],
    arguments: Callable[[Topic], int],
) -> Feedback:
    """`rules` leaves out the helpers that are unfolded. `culprit` is blamed if no order within a step can be found."""
    signals = {topic for topic in stratum.topics if topic.kind != Kind.HELPER}
    signals |= {rule.topic for _, rule in rules if rule.topic.kind == Kind.HELPER}
    windows: dict[Topic, Operation] = {}
    gates, waiting = [], list(rules)
    while waiting:
        statement, rule = waiting.pop(0)
        with blaming(statement):
            if rule.topic.kind in (Kind.INITIALLY, Kind.EARNED) or not rule.arguments:
                raise CannotCompile("it depends on itself, and not through an earlier time")
            names, ways = unfolder.unfold(rule.body, rule.arguments, rule.where)
            for topic, window in _windows(ways, stratum, stages).items():
                if topic not in windows:  # its condition joins the stratum
                    windows[topic], (condition,) = window, window.reads
                    signals |= {topic, condition}
                    source = stages[condition]
                    assert isinstance(source, Derived)
                    waiting += [(statement, own) for own in source.rules]
            gates += [gate_of(rule.topic, names, way, signals, rule.where) for way in ways]
    with blaming(culprit):
        return Feedback({topic: arguments(topic) for topic in sorted(signals, key=str)}, gates, windows)


def depends_on(topic: Topic, stratum: Stratum, stages: Mapping[Topic, Stage]) -> bool:
    """Whether it is the stratum's own, or is an operator on what is."""
    if topic.kind not in (Kind.OPERATOR, Kind.INPUT):
        return topic in stratum.topics
    return any(depends_on(read, stratum, stages) for read in stages[topic].reads)


def _windows(ways: Sequence[Conjunction], stratum: Stratum, stages: Mapping[Topic, Stage]) -> dict[Topic, Operation]:
    """The operators whose conditions are the stratum's own."""
    found = {}
    for topic in sorted(topics_in(*(condition for way in ways for condition in way)), key=str):
        if isinstance(stage := stages.get(topic), Operation) and depends_on(topic, stratum, stages):
            if stage.name != "sometime" or stage.is_in_the_future:
                raise CannotCompile(f"it depends on itself through {stage.name}, and not through a window of the past")
            found[topic] = stage
    return found
