"""A stratum that depends on its own past: an object moves only if it is not yet moving, and then it is.

Arrays settle all that does not depend on the stratum. What is left is a network with a signal for each event and fluent
that is possible, and one for each instance of a rule.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np

from hyster_ilp.base.arrays import Ints, changes, ranges
from hyster_ilp.engine.joins.database import Database
from hyster_ilp.engine.runs import NEVER, Runs, merged, union
from hyster_ilp.engine.stages.gates import Gate
from hyster_ilp.engine.stages.operators import Operation
from hyster_ilp.engine.stages.signals import Network, NeverSettles
from hyster_ilp.engine.stages.stage import Stage
from hyster_ilp.engine.topics import MARGIN, CannotCompile, Kind, Topic
from hyster_ilp.logic.terms import Var

_VETO = -(2**24)  # outweighs any number of reasons to be on
_OVERRIDE = 2**52  # outweighs any number of vetoes
_HORIZON = 100_000  # steps past the end, by when any rule that ends has ended
_MOST_ROUNDS = 200  # of finding what is possible. Rules that count up could go on for ever


class Feedback(Stage):
    def __init__(self, topics: Mapping[Topic, int], gates: Sequence[Gate], windows: Mapping[Topic, Operation]) -> None:
        """`topics` has the number of arguments of each, without the time. `windows` are those that are `sometime`."""
        self.topics, self.gates, self.windows = topics, gates, windows
        self.clauses = [gate.clause for gate in gates]
        self._states = [topic for topic in topics if topic.kind == Kind.STATE]
        self._order = self._ordered()

    def _ordered(self) -> list[Topic | Gate]:
        """Each after those that it depends on within a step."""
        sorter = TopologicalSorter[Topic | Gate](dict.fromkeys(self.topics, ()))
        for gate in self.gates:
            sorter.add(_target(gate), gate)
            sorter.add(gate, *(guard.topic for guard in gate.guards if not guard.delay))
        for topic, window in self.windows.items():
            sorter.add(topic, *(() if window.is_in_the_past else window.reads))
        try:
            return list(sorter.static_order())
        except CycleError:
            raise CannotCompile("it depends on itself within one step") from None

    @property
    def reads(self) -> set[Topic]:
        return super().reads | {state.as_a(Kind.INITIALLY) for state in self._states}

    @property
    def parameters(self) -> set[str]:
        return super().parameters.union(*(window.parameters for window in self.windows.values()))

    @cached_property
    def memory(self) -> int:
        """How many steps back it looks at its own results. No window may depend on a constant being tuned."""
        delays = (guard.delay for gate in self.gates for guard in gate.guards)
        return max([1, *delays, *(-window.fixed_numbers["from"] for window in self.windows.values())])

    def run(self, database: Database, topic: Topic) -> dict[Topic, Runs]:
        memory = self.memory if database.span else 1
        past = {own: database.past(own, arguments, memory) for own, arguments in self.topics.items()}
        opened = self._instances(database, past)
        possible = {own: database[own.possible] for own in self.topics}
        inputs = [*(opened[gate] for gate in self.gates), *(past[own] for own in self._states)]
        settings = [window.numbers(database) for window in self.windows.values()]

        def follow(scenes: Ints | None) -> dict[Topic, Runs]:
            def chosen(runs: Runs) -> Runs:
                return runs if scenes is None else runs.rows(np.isin(runs.scene, scenes))

            wiring = _Wiring(database, {own: chosen(keys) for own, keys in possible.items()}, past, memory)
            return self._followed(wiring, {gate: chosen(runs) for gate, runs in opened.items()})

        return database.by_scene((self, str(settings)), inputs, follow)

    def _instances(self, database: Database, past: Mapping[Topic, Runs]) -> dict[Gate, Runs]:
        """The runs of each gate's clause. On the way, this finds what would be possible if every guard held."""
        database.results.update({topic.possible: runs.timeless for topic, runs in past.items()})
        for topic, window in self.windows.items():  # its signals are those of its condition
            (source,) = window.reads
            database.results[topic.possible] = database[source.possible]
        opened: dict[Gate, Runs] = {}
        # Those come first that do not wait for any other, and those last that make nothing possible.
        waiting = sorted(self.gates, key=lambda gate: (gate.head.kind == Kind.TERMINATED, gate.clause.time is None))
        for _ in range(_MOST_ROUNDS * (len(self.gates) + 1)):
            if not waiting:
                return opened
            gate = waiting.pop(0)
            opened[gate] = runs = gate.clause.runs(database)
            if gate.head.kind == Kind.TERMINATED:
                continue
            target, keys = _target(gate), _columns(gate, gate.head_keys, runs.timeless)
            found = merged(keys, np.zeros_like(keys[0]), np.zeros_like(keys[0]))
            known = union([database[target.possible], found], self.topics[target])
            if len(known) > len(database[target.possible]):
                windows = (topic for topic, window in self.windows.items() if target in window.reads)
                grown = {topic.possible for topic in (target, *windows)}
                database.results.update(dict.fromkeys(grown, known))
                waiting += [
                    own for own in self.gates if grown.intersection(own.clause.plan.topics) and own not in waiting
                ]
        raise CannotCompile("its events have ever more arguments")

    def _followed(self, wiring: "_Wiring", opened: Mapping[Gate, Runs]) -> dict[Topic, Runs]:
        for part in self._order:
            if isinstance(part, Gate):
                wiring.add_gate(part, opened[part])
            else:
                wiring.add_topic(part)
        for gate in self.gates:
            wiring.connect(gate, opened[gate].timeless)
        for topic, window in self.windows.items():
            wiring.connect_window(topic, window)
        results = wiring.follow()
        if any(gate.is_limited_to_margin for gate in self.gates):
            for runs in results.values():
                if (runs.first < -MARGIN).any() or (runs.last >= wiring.steps[runs.scene] + MARGIN).any():
                    raise CannotCompile("its events happen far outside the scene")
        return results


class _Wiring:
    """One network, for the keys that are possible."""

    def __init__(
        self, database: Database, possible: Mapping[Topic, Runs], past: Mapping[Topic, Runs], memory: int
    ) -> None:
        self._database, self._possible, self._network = database, possible, Network()
        self._past, self._memory = past, memory
        self.steps = database.facts.samples.steps
        self._signals: dict[Topic | Gate, Ints] = {}

    def add_topic(self, topic: Topic) -> None:
        keys, network = self._possible[topic], self._network
        only_in_scene = topic.kind in (Kind.STATE, Kind.OPERATOR)
        self._signals[topic] = signals = network.add(len(keys), _VETO * only_in_scene)
        if only_in_scene:
            network.push(signals, 0, -_VETO)
            network.push(signals, self.steps[keys.scene], _VETO)
        if span := self._database.span:
            for time, weight in ((span[0] - self._memory, _VETO), (span[0], -_VETO), (span[1], _VETO)):
                network.push(signals, time, weight)
        if topic.kind == Kind.STATE:
            network.wire(signals, signals, 1, rise=1, fall=1)  # inertia
        if len(past := self._past[topic]):
            rows, known = self._matching(topic, dict(enumerate(past.keys)))
            network.push(known, past.first[rows], _OVERRIDE)
            network.push(known, past.last[rows] + 1, -_OVERRIDE)

    def add_gate(self, gate: Gate, runs: Runs) -> None:
        """Its level is over 0 only with all that it needs, and with nothing that it forbids."""
        if _is_a_plain_effect(gate):
            return
        needed = sum(not guard.negated for guard in gate.guards) + (1 if gate.clause.time else len(gate.in_scene))
        self._signals[gate] = signals = self._network.add(len(runs.timeless), 1 - needed)
        spans: list[tuple[Ints, Ints | int, Ints]] = [
            (signals, -offset, self.steps[runs.timeless.scene] - offset) for offset in gate.in_scene
        ]
        if gate.clause.time:
            spans = [(signals[np.cumsum(changes(*runs.keys)) - 1], runs.first, runs.last + 1)]
        for own, start, stop in spans:
            self._network.push(own, start, 1)
            self._network.push(own, stop, -1)

    def connect(self, gate: Gate, instances: Runs) -> None:
        def matching(topic: Topic, keys: Sequence[Var]) -> tuple[Ints, Ints]:
            known = {place: key for place, key in enumerate(keys, start=1) if key in gate.clause.keys}
            columns = _columns(gate, list(known.values()), instances)
            return self._matching(topic, dict(zip([0, *known], columns, strict=True)))

        if _is_a_plain_effect(gate):
            rows, causes = matching(gate.guards[0].topic, gate.guards[0].keys)
            signals = np.full(len(instances), -1)
            signals[rows] = causes
        else:
            signals = self._signals[gate]
            for guard in gate.guards:
                rows, sources = matching(guard.topic, guard.keys)
                self._network.wire(sources, signals[rows], -1 if guard.negated else 1, guard.delay, guard.delay)
        rows, targets = matching(_target(gate), gate.head_keys)
        exists, weight = signals[rows] >= 0, _VETO if gate.head.kind == Kind.TERMINATED else 1
        self._network.wire(signals[rows][exists], targets[exists], weight, rise=0, fall=0)

    def connect_window(self, topic: Topic, window: Operation) -> None:
        numbers, (source,) = window.numbers(self._database), window.reads
        if numbers["to"] > 0:
            raise CannotCompile("it depends on itself at a later time")
        if numbers["from"] <= numbers["to"]:
            self._network.wire(self._signals[source], self._signals[topic], 1, -numbers["to"], -numbers["from"])

    def _matching(self, topic: Topic, keys: Mapping[int, Ints]) -> tuple[Ints, Ints]:
        """Each pair of a row of these keys, which are given by their places, and a signal that has them."""
        index = self._possible[topic].index(list(keys))
        rows, found = ranges(*index.overlapping(list(keys.values()), -NEVER, NEVER))
        return rows, self._signals[topic][index.source[found]]

    def follow(self) -> dict[Topic, Runs]:
        try:
            signal, first, last = self._network.run(int(self.steps.max()) + _HORIZON)
        except NeverSettles:
            raise CannotCompile("its events never end") from None
        results = {}
        for topic, keys in self._possible.items():
            lowest = self._signals[topic][0] if len(keys) else 0
            own = slice(*np.searchsorted(signal, [lowest, lowest + len(keys)]))
            results[topic] = Runs(tuple(key[signal[own] - lowest] for key in keys.keys), first[own], last[own])
        return results


def _target(gate: Gate) -> Topic:
    return gate.head.as_a(Kind.STATE) if gate.head.kind in (Kind.INITIATED, Kind.TERMINATED) else gate.head


def _is_a_plain_effect(gate: Gate) -> bool:
    """Whether an event can be wired straight to the fluent, which saves most of the signals."""
    is_immediate = len(gate.guards) == 1 and not gate.guards[0].delay and not any(gate.in_scene)
    return gate.head != _target(gate) and gate.clause.time is None and is_immediate


def _columns(gate: Gate, names: Sequence[Var], runs: Runs) -> list[Ints]:
    """The scene, and these of the gate's keys."""
    return [runs.scene, *(runs.keys[1 + gate.clause.keys.index(name)] for name in names)]
