"""Ordering a program by what depends on what. A stratum is a topic, or several that depend on each other."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hyster_ilp.engine.topics import Kind, Topic, kinds_of, topic_of
from hyster_ilp.logic.bodies import Aggregate, walk
from hyster_ilp.logic.completion import closings, numbers
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY, INITIATES, TERMINATES, Statement
from hyster_ilp.logic.terms import Fn, Literal, Var
from hyster_ilp.logic.vocabulary import EVENT_CALCULUS

EFFECTS = (INITIATES, TERMINATES)
_ANY_TIME = Var("?time")


@dataclass(eq=False)
class Stratum:
    topics: set[Topic]
    statements: list[Statement] = field(default_factory=list)
    reads: set[Topic] = field(default_factory=set)  # of other strata
    is_recursive: bool = False

    @property
    def first_topic(self) -> Topic:
        """One that can stand for them all."""
        return min(self.topics, key=str)


class Strata:
    def __init__(self, rules: Program, together: Iterable[tuple[Topic, Topic]] = ()) -> None:
        """Each pair in `together` is put in one stratum, with whatever lies between them."""
        self._has_durations = bool(rules.lasting)
        stated = [*numbers(rules), *rules.statements]
        # Why the program cannot be divided, if it cannot.
        self.obstacle = next(((own, reason) for own in stated if (reason := self._obstacle(own))), None)
        heads = {own: self._heads(own, place) for place, own in enumerate(stated)}
        self.topics = set().union(*heads.values())
        self.topics |= {own.as_a(Kind.STATE) for own in self.topics if own.kind in (Kind.INITIALLY, Kind.START)}
        self.topics |= {Topic(Kind.END, *event) for event in rules.lasting}
        reads = {own: self.reads(own) for own in stated}

        # That an event ends when an object leaves depends on the event's own state. Unless a rule reads the end, only
        # that state can tell, and so the end need not wait for it.
        read = set().union(*reads.values())
        self.unread_closings = [own for own in closings(rules) if self._heads(own, 0).isdisjoint(read)]
        for own in [*closings(rules), *_durations(rules)]:
            heads[own], reads[own] = self._heads(own, 0), self.reads(own)
            if own in self.unread_closings:
                heads[own], reads[own] = {topic.as_a(Kind.STATE) for topic in heads[own]}, set()
        self.topics.update(*heads.values())

        self._needs: dict[Topic, set[Topic]] = {topic: set() for topic in self.topics}
        for own, topics in heads.items():
            for topic in topics:
                self._needs[topic] |= reads[own] | (topics - {topic})
        for topic in self.topics:
            if topic.kind == Kind.INITIALLY:
                self._needs[topic.as_a(Kind.STATE)].add(topic)
        for one, other in together:
            self._needs[one].add(other)
            self._needs[other].add(one)
        self.all = list(self._strata(heads))
        self.by_topic = {topic: stratum for stratum in self.all for topic in stratum.topics}

    def below(self, topic: Topic) -> set[Topic]:
        """All that it depends on, directly or not."""
        return reachable(topic, self._needs)

    def _strata(self, heads: Mapping[Statement, set[Topic]]) -> Iterator[Stratum]:
        below = {topic: self.below(topic) for topic in self.topics}
        left = set(self.topics)
        for topic in sorted(self.topics, key=lambda own: (own.name, own.arity, own.kind.value)):
            if topic in left:
                topics = {topic} | {other for other in below[topic] if topic in below[other]}
                left -= topics
                statements = [own for own, defined in heads.items() if not defined.isdisjoint(topics)]
                reads = set().union(*(self._needs[own] for own in topics)) - topics
                yield Stratum(topics, statements, reads, topic in below[topic])

    def _obstacle(self, statement: Statement) -> str:
        for atom in statement.atoms:
            if atom.signature in EVENT_CALCULUS - {HAPPENS, HOLDS, INITIALLY}:
                return f"it reads {atom.signature}, which is a part of the Event Calculus"
        for head in statement.heads:
            if head.signature in EVENT_CALCULUS - {HAPPENS, INITIALLY, *EFFECTS}:
                return f"it defines {head.signature}, which is a part of the Event Calculus"
            if any(map(self._is_about_anything, _as_atoms(head))):
                return "a variable stands for an event or a fluent in its head"
        return ""

    def _is_about_anything(self, atom: Fn) -> bool:
        found = topic_of(atom)
        is_open_bound = found and found[0] in (Topic(Kind.EVENT, "start", 1), Topic(Kind.EVENT, "end", 1))
        return found is None or bool(is_open_bound and self._has_durations)

    def _heads(self, statement: Statement, place: int) -> set[Topic]:
        found = (topic_of(_as_atoms(head)[-1]) for head in statement.heads)
        return {own[0] for own in found if own} or {Topic(Kind.RESTRICTION, str(place), 0)}

    def reads(self, statement: Statement) -> set[Topic]:
        causes = [_as_atoms(head)[0] for head in statement.heads if head.signature in EFFECTS]
        opposites = [Fn(head.name[1:], head.args) for head in statement.heads if head.name.startswith("-")]
        return self._topics_of([*statement.atoms, *causes, *opposites])

    def _topics_of(self, atoms: Iterable[Fn]) -> set[Topic]:
        found: set[Topic] = set()
        for atom in atoms:
            if self._is_about_anything(atom):
                found |= {topic for topic in self.topics if topic.kind in kinds_of(atom)}
            elif (own := topic_of(atom)) and own[0] in self.topics:
                found.add(own[0])
        return found

    def negates(self, statement: Statement) -> set[Topic]:
        """What it reads under `not`, in an aggregate or through an operator, where more facts can derive less."""
        inner = walk(item for item in statement.body if isinstance(item, Aggregate))
        atoms = [part.atom for part in inner if isinstance(part, Literal)]
        atoms += [item.atom for item in statement.conditions if isinstance(item, Literal) and item.negated]
        atoms += [atom for use in statement.operators for atom in use.atoms]
        return self._topics_of(atoms)


def reachable(start: Topic, needs: Mapping[Topic, set[Topic]]) -> set[Topic]:
    found: set[Topic] = set()
    waiting = [start]
    while waiting:
        new = needs.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found


def _as_atoms(head: Fn) -> Sequence[Fn]:
    """An effect stands for its event and its fluent."""
    if head.signature not in EFFECTS:
        return [head]
    return [Fn(HAPPENS.name, (head.args[0], _ANY_TIME)), Fn(HOLDS.name, (head.args[1], _ANY_TIME))]


def _durations(rules: Program) -> Iterator[Statement]:
    """`durations.lp`, for each event that lasts."""
    for event in sorted(rules.lasting):
        fluent = Fn(event.name, tuple(Var(f"A{place}") for place in range(event.arity)))
        for effect, bound in ((INITIATES, Fn("start", (fluent,))), (TERMINATES, Fn("end", (fluent,)))):
            happening = Literal(Fn(HAPPENS.name, (bound, _ANY_TIME)))
            yield Statement(Fn(effect.name, (bound, fluent)), (happening,), f"the duration of {event}")
