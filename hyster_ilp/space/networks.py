"""Networks of qualitative constraints: what follows from them by composition, and whether they can be met."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable

from hyster_ilp.space.calculi import Calculus
from hyster_ilp.space.families import bits

Edge = tuple[int, int]


class OutOfTime(Exception):
    pass


class Network:
    """`labels[i][j]` has the base relations that are still possible between the nodes i and j."""

    def __init__(
        self, calculus: Calculus, nodes: int, possible: Callable[[int, int], int], deadline: float = math.inf
    ) -> None:
        self._calculus, self._deadline = calculus, deadline
        self.labels = [[possible(one, other) for other in range(nodes)] for one in range(nodes)]
        for node, row in enumerate(self.labels) if calculus.table else ():
            row[node] &= calculus.identity
        self._stated: dict[Edge, None] = {}
        self._trail: list[tuple[int, int, int]] = []
        self._blame: Counter[Edge] = Counter()
        self.failed: Edge = (0, 0)  # the edge that was last left with no relation

    def state(self, constraints: Iterable[tuple[int, int, int]]) -> bool:
        """Narrow these edges, and close the network. False if that shows a contradiction."""
        queue: dict[Edge, None] = {}
        for one, other, mask in constraints:
            self._stated[min(one, other), max(one, other)] = None
            if not self._narrow(one, other, mask, queue):
                return False
        return self._close(queue)

    def _narrow(self, one: int, other: int, mask: int, queue: dict[Edge, None]) -> bool:
        old = self.labels[one][other]
        if (new := old & mask) != old:
            edge = (one, other) if one < other else (other, one)
            if not new:
                self.failed = edge
                return False
            self._trail.append((one, other, old))
            self._set(one, other, new)
            queue[edge] = None
        return True

    def _set(self, one: int, other: int, mask: int) -> None:
        self.labels[one][other], self.labels[other][one] = mask, self._calculus.converse(mask)

    def _close(self, queue: dict[Edge, None]) -> bool:
        """Path consistency."""
        labels, compose = self.labels, self._calculus.compose
        while queue and self._calculus.table:
            if time.monotonic() > self._deadline:
                raise OutOfTime
            del queue[edge := next(iter(queue))]
            for one, other in (edge, edge[::-1]):
                step, direct = labels[one][other], labels[one]
                for third, onward in enumerate(labels[other]):
                    allowed = compose(step, onward)
                    if direct[third] & ~allowed and third not in edge and not self._narrow(one, third, allowed, queue):
                        self._blame.update([edge, self.failed, (min(other, third), max(other, third))])
                        return False
        return True

    def solve(self) -> bool:
        """Narrow a closed network until each stated edge has one relation. False if there is no way.

        For RCC-8 and Allen's algebra, path consistency decides such a network.
        """
        choices: list[tuple[int, Edge, int]] = []
        while edge := self._hardest():
            choices.append((len(self._trail), edge, mask := self._loosest(edge)))
            while not self._assume(edge, mask):
                if not choices:
                    return False
                mark, edge, tried = choices.pop()
                while len(self._trail) > mark:
                    self._set(*self._trail.pop())
                mask = ~tried
        return True

    def _assume(self, edge: Edge, mask: int) -> bool:
        queue: dict[Edge, None] = {}
        return self._narrow(*edge, mask, queue) and self._close(queue)

    def _hardest(self) -> Edge | None:
        """The open edge with the fewest relations for the failures that it has had a part in."""
        sizes = ((self.labels[one][other].bit_count(), (one, other)) for one, other in self._stated)
        return min(((size / (1 + self._blame[edge]), edge) for size, edge in sizes if size > 1), default=(0, None))[1]

    def _loosest(self, edge: Edge) -> int:
        table = self._calculus.table
        options = bits(self.labels[edge[0]][edge[1]])
        return 1 << max(options, key=lambda bit: sum(map(int.bit_count, table[bit])) if table else 0)
