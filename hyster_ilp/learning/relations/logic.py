"""What a quantity needs to write itself: new variables, constants, measures and helper rules."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from hyster_ilp.learning.hypothesis import OBJECTS, OTHERS, T
from hyster_ilp.learning.writing.conditions import WHERE
from hyster_ilp.learning.writing.names import Names
from hyster_ilp.logic.assumptions import Assumption
from hyster_ilp.logic.bodies import Item
from hyster_ilp.logic.rule_file import Constant, RuleFile
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Fn, Literal, Term, Var, identifier
from hyster_ilp.space.measures import Expression, define


class Section:
    """The part of a rule file that is for one event. What is asked for twice is stated once."""

    def __init__(self, names: Names) -> None:
        self.file, self._names = RuleFile(WHERE), names

    def name(self, wanted: str) -> str:
        return self._names.new(identifier(wanted, "learned"))

    def once(self, key: Hashable, wanted: str, state: Callable[[str], object]) -> str:
        return self._names.once((self, key), identifier(wanted, "learned"), state)

    def constant(self, wanted: str, value: int, comment: str = "") -> Fn:
        def state(name: str) -> None:
            self.file.constants[name] = Constant(value, WHERE, comment)

        return Fn(self.once((wanted, value), wanted, state))

    def measure(self, wanted: str, expression: Expression, scale: float) -> str:
        def state(name: str) -> None:
            self.file.assumptions.append(Assumption("measure", name, str(expression)))
            if scale != define(name, expression).scale:
                self.file.assumptions.append(Assumption("scale", name, scale))

        # Events that are learned together share their measures.
        return self._names.once((str(expression), scale), identifier(wanted, "measure"), state)

    def rule(self, head: Fn, *body: Item, comment: str = "") -> None:
        statement = Statement(head, tuple(dict.fromkeys(body)), WHERE)
        self.file.statements.append(statement.commented(comment) if comment else statement)

    def body(self) -> "Body":
        return Body(self)


class Body:
    """Hands out the variables of one rule."""

    def __init__(self, section: Section) -> None:
        self.section = section
        self._names = Names(map(str, (T, *OBJECTS, *OTHERS)), separator="")
        self._values: dict[Fn, Var] = {}

    def variable(self, about: str) -> Var:
        """`Speed` for speed, and `DTB` for distance_to_ball."""
        words = [word for word in about.split("_") if word[:1].isalpha()] or ["value"]
        return Var(self._names.new("".join(word[0] for word in words).upper() if words[1:] else words[0].capitalize()))

    def anything(self) -> Var:
        return Var(self._names.new("?anything"))

    def value(self, predicate: str, arguments: Sequence[Term]) -> tuple[Literal, Var]:
        """A literal whose last argument is its one value. Two bounds on that share a variable."""
        if (atom := Fn(predicate, tuple(arguments))) not in self._values:
            self._values[atom] = self.variable(predicate)
        return Literal(replace(atom, args=(*atom.args, self._values[atom]))), self._values[atom]
