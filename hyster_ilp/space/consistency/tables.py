"""The cheapest test: each family's composition table, on its own facts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from hyster_ilp.space.calculi import calculus
from hyster_ilp.space.consistency.puzzles import Constraint, Node, Puzzle
from hyster_ilp.space.facts import Fact, possible_between
from hyster_ilp.space.families import UNKNOWN, Family
from hyster_ilp.space.networks import Network
from hyster_ilp.space.shapes import TIMES, Kind

Corner = tuple[Node, bool]  # a node of the network: an entity, or its centre


class Tables:
    def __init__(self, puzzle: Puzzle, deadline: float) -> None:
        self._puzzle, self._deadline = puzzle, deadline
        self.implied: list[Constraint] = []  # between any two entities, whether or not a fact relates them
        self.scenario: list[Constraint] = []  # the puzzle's own, narrowed to one way that the tables allow
        by_family: dict[Family, list[Constraint]] = {}
        for constraint in puzzle.constraints:
            by_family.setdefault(constraint.fact.family, []).append(constraint)
        self.allow = all(self._solve(family, own) for family, own in by_family.items())

    @property
    def decide(self) -> bool:
        """Whether whatever the tables allow really exists: RCC-8 of any regions, or times, with no numbers."""
        puzzle = self._puzzle
        if any(number is not None for entity in puzzle.entities.values() for number in entity.numbers):
            return False
        kinds = {entity.kind for entity in puzzle.entities.values()}
        plain = not any(any(fact.centres) or fact.consecutive for fact, _ in puzzle.constraints)
        is_topology = {fact.family.name for fact, _ in puzzle.constraints} == {"topology"}
        return plain and (kinds <= TIMES or (is_topology and kinds <= {Kind.REGION, Kind.POINT}))

    def _solve(self, family: Family, constraints: list[Constraint]) -> bool:
        if family.arity != 2 or family.moves or (own := calculus(family)).table is None:
            self.scenario += constraints
            return True
        edges = [(*zip(nodes, family.marked(fact.centres), strict=True),) for fact, nodes in constraints]
        number = {corner: place for place, corner in enumerate(dict.fromkeys(end for edge in edges for end in edge))}
        corners = list(number)
        kinds = [Kind.POINT if centre else self._puzzle.entities[node].kind for node, centre in corners]

        def possible(one: int, other: int) -> int:
            return possible_between(family, (kinds[one], kinds[other]))

        network = Network(own, len(corners), possible, self._deadline)
        pairs = [(number[one], number[other]) for one, other in edges]
        stated = [(*pair, fact.mask) for pair, (fact, _) in zip(pairs, constraints, strict=True)]
        if not network.state([*self._measured(family, corners), *stated]):
            return False
        for (one, first), (other, second) in combinations(enumerate(corners), 2) if family.name == "topology" else ():
            if (mask := network.labels[one][other]) != possible(one, other):
                fact = Fact(family, mask, (first[0][0], second[0][0]), (first[1], second[1]))
                self.implied.append(Constraint(fact, (first[0], second[0])))
        if not network.solve():
            return False
        for (one, other), (fact, nodes) in zip(pairs, constraints, strict=True):
            self.scenario.append(Constraint(replace(fact, mask=network.labels[one][other]), nodes))
        return True

    def _measured(self, family: Family, corners: list[Corner]) -> Iterator[tuple[int, int, int]]:
        shapes = {
            place: shape.as_centre if centre else shape
            for place, (node, centre) in enumerate(corners)
            if self._puzzle.is_fixed(node) and (shape := self._puzzle.entities[node].shape)
        }
        for one, other in combinations(shapes, 2):
            if (code := family.classify([shapes[one], shapes[other]]).item()) != UNKNOWN:
                yield one, other, 1 << code
