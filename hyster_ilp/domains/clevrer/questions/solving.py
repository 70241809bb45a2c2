"""Running queries on worlds in clingo, and reading the replies from its answer set."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from hyster_ilp.base.limits import PastLimit
from hyster_ilp.domains.clevrer.formats.questions import Answer
from hyster_ilp.domains.clevrer.questions import wording
from hyster_ilp.domains.clevrer.questions.queries import Query
from hyster_ilp.domains.clevrer.questions.replies import Grounds, Reply
from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings
from hyster_ilp.domains.clevrer.questions.world import RollOut, World, world_facts
from hyster_ilp.domains.clevrer.vocabulary import FORESEEING, name_of
from hyster_ilp.engine.guard import solve_guarded
from hyster_ilp.engine.solver import shown_terms
from hyster_ilp.logic.parsing import order_key
from hyster_ilp.logic.rule_file import background_text
from hyster_ilp.logic.terms import Fn, Term, plain_text, subterms

Explain = Callable[[Reply, Sequence[Fn], World], Grounds]  # given what grounds.lp shows
_MOST_OBJECTS, _MOST_ROWS = 24, 5000  # in a scene that is repaired
_REPAIRS_IN_A_CALL = 16  # questions: starting clingo is shared, and the search stays small
_FEW_EVENTS = 100  # in a scene. Causal chains among more can explode, so clingo then runs under the limits


Asked = tuple[World, Sequence[Query]]


def solve_queries(asked: Sequence[Asked], logic: Iterable[str], facts: Iterable[str] = ()) -> list[Term]:
    """What is shown by `questions.lp` and `causality.lp`, with more of the logic in `background/clevrer/`.

    Facts are written with no full stop.
    """
    names = ["causality", *(f"clevrer/{name}" for name in ("questions", *logic))]
    program = "\n".join(background_text(f"{name}.lp") for name in names)
    facts = [*world_facts([world for world, _ in asked]), *facts]
    for scene, (_, queries) in enumerate(asked):
        for query in queries:
            facts.append(f"query({query.place},{scene},{query.term})")
            facts += [f"choice({query.place},{index},{choice})" for index, choice in enumerate(query.choices)]
    courses = [RollOut(world.scene, world.history) for world, _ in asked]
    courses += [own for world, _ in asked for own in chain.from_iterable(world.roll_outs.values())]
    busiest = max(courses, key=lambda own: sum(map(len, own.history.occurrences.values())))
    events = Counter(event[0] for event, times in busiest.history.occurrences.items() for _ in times)
    if events.total() <= _FEW_EVENTS:
        return shown_terms(program, facts=facts)

    report = solve_guarded("\n".join([program, *(f"{fact}." for fact in facts)]))
    event, count = events.most_common(1)[0]
    if report.limit:
        raise PastLimit(
            f"The rules for {event} fire {count:,} times in scene {busiest.scene.name}, and reasoning about so many "
            f"events passed limits.{report.limit}.\nMake them fire once for each event, or raise the limit."
        )
    return report.terms(busiest.scene.name)


def replies_to(asked: Sequence[Asked], settings: AnswerSettings, explain: Explain | None = None) -> dict[int, Reply]:
    """By the questions' places. One that takes for granted what was not detected is put again, with repairs."""
    options = [f"option({name})" for name in ("abduction", "choices") if getattr(settings, name)]
    found = _Found(asked, solve_queries(asked, _logic_for(asked, explain), options), explain)
    replies = {query.place: found.reply(scene, query) for scene, (_, own) in enumerate(asked) for query in own}
    wanting = [
        (world if query.kind in FORESEEING else replace(world, roll_outs={}), [query])
        for world, own in (asked if settings.abduction else ())
        for query in own
        if found.wants_repair(query)
        and len(world.scene.objects) <= _MOST_OBJECTS
        and len(world.scene.time) <= _MOST_ROWS
    ]
    for start in range(0, len(wanting), _REPAIRS_IN_A_CALL):
        replies |= _repaired(wanting[start : start + _REPAIRS_IN_A_CALL], options, explain)
    return replies


def _logic_for(asked: Sequence[Asked], explain: Explain | None) -> list[str]:
    foresees = any(query.kind in FORESEEING for _, own in asked for query in own)
    return ["roll_outs"] * foresees + ["grounds"] * bool(explain)


def _repaired(asked: Sequence[Asked], options: Sequence[str], explain: Explain | None) -> Iterator[tuple[int, Reply]]:
    from hyster_ilp.domains.clevrer.questions.near_misses import near_miss_facts

    about_motion = [
        scene
        for scene, (_, (query,)) in enumerate(asked)
        if any(isinstance(term, Fn) and term.name == "objects" for term in subterms(query.term))
    ]
    facts = [*options, *near_miss_facts([world for world, _ in asked], about_motion)]
    found = _Found(asked, solve_queries(asked, ["abduction", *_logic_for(asked, explain)], facts), explain)
    return ((query.place, found.reply(scene, query)) for scene, (_, (query,)) in enumerate(asked))


class _Found:
    """An answer set in which each atom is a key and a value. A key is a question, a choice of one, or a scene."""

    def __init__(self, asked: Sequence[Asked], atoms: Sequence[Term], explain: Explain | None) -> None:
        self._explain = explain
        self._worlds = [world for world, _ in asked]
        self._values: defaultdict[tuple[str | Term, ...], list[Any]] = defaultdict(list)
        for atom in atoms:
            name, (key, value) = wording.parts(atom)
            self._values[name, *(key.args if isinstance(key, Fn) else [key])].append(value)

    @cached_property
    def _names(self) -> list[str]:
        return [name_of(world.scene, index) for world in self._worlds for index in range(len(world.scene.objects))]

    def _of(self, *key: str | int) -> list[Any]:
        values = self._values.get(key, [])
        return sorted(values, key=lambda value: order_key(str(value))) if values[1:] else values

    def wants_repair(self, query: Query) -> bool:
        return bool(self._of("unmet", query.place)) or any(
            problem.name != "no_roll_out" for problem in self._of("problem", query.place)
        )

    def reply(self, scene: int, query: Query) -> Reply:
        place, question, world = query.place, query.question, self._worlds[scene]
        if problems := self._of("problem", place):
            fitting = [self._names[number] for number in self._of("fitting", place)]
            return Reply(question, query.kind, problem=wording.explain_problem(problems, world.unfit, fitting))
        start = world.scene.clock.first
        assumed = [
            *(wording.repair(repair, self._names, start) for repair in self._of("assumed", scene)),
            *(wording.expectation(event, self._names) for event in self._of("expected", place)),
            *(wording.guess(self._names[number]) for number in self._of("guesses", place)),
        ]
        since = sorted(item.args[::-1] for item in self._of("simulates", place))
        simulated = {self._names[number]: start + frame for frame, number in since}
        reply = Reply(question, query.kind, self._answer(query), "", tuple(assumed), simulated, self._chances(query))
        return replace(reply, why=self._explain(reply, self._of("grounds", place), world)) if self._explain else reply

    def _answer(self, query: Query) -> Answer:
        if query.choices:
            numbered = enumerate(query.question.choices)
            return {choice: self._of("answer", query.place, index)[0].name for index, choice in numbered}
        results = self._of("answer", query.place)
        return plain_text(results[0]) if query.kind == "descriptive" else wording.listed(results, self._names)

    def _chances(self, query: Query) -> dict[str, float]:
        events = (item.args for item in self._of("odds", query.place))
        percents = {wording.the(event, self._names): percent for event, percent in events}
        for index, text in enumerate(query.question.choices.values()):
            for percent in self._of("odds", query.place, index):
                percents[text] = percent
        return {text: percent / 100 for text, percent in percents.items()}
