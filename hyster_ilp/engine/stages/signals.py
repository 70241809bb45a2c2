"""A network of signals that switch each other on and off, followed from one change to the next.

A signal is on while its level is over 0. A wire adds its weight to one signal's level while another is on, after a
delay. So the work grows with the number of changes, and not with the length of the recording.
"""

from heapq import heappop, heappush

import numpy as np

from hyster_ilp.base.arrays import Ints

_Effects = tuple[list[int], list[int]]  # for each wire: how many moments later it changes a level, and by how much


class NeverSettles(Exception):
    """Some signal stays on, or goes on switching, for ever."""


class Network:
    """Signals are numbered as they are added. A wire with no delay must lead to one that was added later."""

    def __init__(self) -> None:
        self._levels: list[int] = []
        self._wires: list[list[Ints]] = []
        self._pushes: list[list[Ints]] = []

    def add(self, count: int, level: int = 0) -> Ints:
        """New signals, which start at a level of 0 or less."""
        self._levels += [level] * count
        return np.arange(len(self._levels) - count, len(self._levels))

    def wire(self, source: Ints, target: Ints, weight: int, rise: int, fall: int) -> None:
        """The weight arrives `rise` steps after the source switches on, and leaves `fall` after it switches off."""
        self._wires.append(list(np.broadcast_arrays(source, target, weight, rise, fall)))

    def push(self, signal: Ints, time: Ints | int, weight: int) -> None:
        """Add to the levels of signals, from these times on."""
        self._pushes.append(list(np.broadcast_arrays(signal, time, weight)))

    def run(self, horizon: int) -> tuple[Ints, Ints, Ints]:
        """Each stretch in which a signal is on: the signal, its first time and its last."""
        # One number, the moment, orders the changes by time, and within a step by signal. So a signal has had all its
        # changes of a step before it is looked at.
        size, levels, changes = len(self._levels), list(self._levels), self._first_changes()
        waiting = list(changes)  # sorted, and so already a heap
        first_wire, on_rise, on_fall = self._effects()
        switches, too_late = [], horizon * size
        while waiting:
            moment = heappop(waiting)
            signal = moment % size
            before = levels[signal]
            levels[signal] = after = before + changes.pop(moment)
            if (before > 0) == (after > 0):
                continue
            if moment > too_late:
                raise NeverSettles
            switches.append(moment)
            delays, weights = on_rise if after > 0 else on_fall
            for wire in range(first_wire[signal], first_wire[signal + 1]):
                later, change = moment + delays[wire], weights[wire]
                if later in changes:
                    changes[later] += change
                else:
                    changes[later] = change
                    heappush(waiting, later)
        if max(levels, default=0) > 0:
            raise NeverSettles
        times, signals = np.divmod(np.array(switches, dtype=np.int64), max(size, 1))
        order = np.argsort(signals, kind="stable")
        return signals[order[::2]], times[order[::2]], times[order[1::2]] - 1

    def _first_changes(self) -> dict[int, int]:
        signal, time, weight = _columns(self._pushes, 3)
        moments, which = np.unique(time * len(self._levels) + signal, return_inverse=True)
        weights = np.zeros(len(moments), dtype=np.int64)
        np.add.at(weights, which, weight)
        return dict(zip(moments.tolist(), weights.tolist(), strict=True))

    def _effects(self) -> tuple[list[int], _Effects, _Effects]:
        """With the wires in the order of their sources: each signal's first, and what they do as it rises and falls."""
        columns = _columns(self._wires, 5)
        order = np.argsort(columns[0], kind="stable")
        source, target, weight, rise, fall = (column[order] for column in columns)
        on_rise, on_fall = (
            ((delay * len(self._levels) + target - source).tolist(), change.tolist())
            for delay, change in ((rise, weight), (fall, -weight))
        )
        return source.searchsorted(np.arange(len(self._levels) + 1)).tolist(), on_rise, on_fall


def _columns(parts: list[list[Ints]], count: int) -> list[Ints]:
    return [np.concatenate([np.empty(0, dtype=np.int64), *(part[place] for part in parts)]) for place in range(count)]
