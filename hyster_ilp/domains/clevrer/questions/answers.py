"""Answering questions: detect the events, roll out what is asked about, then let clingo run each query."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.executor import Jobs, run_all
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.formats.tracks import scene_name
from hyster_ilp.domains.clevrer.questions.queries import Query, kind_of, parse
from hyster_ilp.domains.clevrer.questions.replies import Reply
from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings
from hyster_ilp.domains.clevrer.questions.solving import Asked, Explain, replies_to
from hyster_ilp.domains.clevrer.questions.world import MOST_FRAMES, RollOut, World
from hyster_ilp.domains.clevrer.variants import FUTURE, without
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTES, FORESEEING
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.history import History
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Fn, subterms
from hyster_ilp.scene.scene import Scene

_SCENES_IN_A_CALL = 100  # they share one start of clingo
_EVENTS_BEHIND = {  # for a word in a query, the events that the rules must define
    "objects": {"entry", "exit"},
    "moving": {"move", "stop"},
    "stationary": {"move", "stop"},
    "enter": {"entry"},
    "entry": {"entry"},
    "exit": {"exit"},
    **{word: {"collision"} for word in ("collision", "collisions", "partners", "causes", "next", "without")},
}


def answer_questions(
    questions: Sequence[Question],
    scenes: Sequence[Scene],
    rules: Program,
    engine: Engine,
    settings: AnswerSettings,
    explain: Explain | None = None,
) -> list[Reply]:
    """A reply to each question. One that cannot be answered says why, and does not stop the others."""
    queries, replies = compile_questions(questions, scenes, rules)
    if queries:
        stage = Stage(queries, rules, engine, settings, explain)
        replies |= stage.replies(range(len(queries)), list(engine.histories(stage.scenes, rules)), engine.jobs)
    return [replies[place] for place in range(len(questions))]


def compile_questions(
    questions: Sequence[Question], scenes: Sequence[Scene], rules: Program
) -> tuple[dict[Scene, list[Query]], dict[int, Reply]]:
    """The queries about each scene, and by their place the replies to the questions that have none."""
    named = {scene.name: scene for scene in scenes}
    by_name = {called: named[name] for called, name in known_as(list(named)).items()}
    defined = {event.name for event in rules.instants}
    lacking = {word: events - defined for word, events in _EVENTS_BEHIND.items() if events - defined}
    queries: defaultdict[Scene, list[Query]] = defaultdict(list)
    refused = {}
    for place, question in enumerate(questions):
        kind = question.kind
        try:
            term = parse(question.text)
            kind = kind_of(term)
            query = Query(place, question, term, [parse(text, "choice") for text in question.choices.values()])
            if (scene := by_name.get(question.scene)) is None:
                raise HysterError("There are no tracks for its scene.")
            _check(query, scene, lacking)
            queries[scene].append(query)
        except HysterError as error:
            refused[place] = Reply(question, kind, problem=str(error))
    return dict(queries), refused


def known_as(names: Sequence[str]) -> dict[str, str]:
    """The scene for each name that a question may use: its own, or the number in it."""
    return {scene_name(name): name for name in names} | {name: name for name in names}


def _has_word(terms: Sequence[Fn], word: str) -> bool:
    return any(isinstance(term, Fn) and term.name == word for term in subterms(*terms))


def _check(query: Query, scene: Scene, lacking: Mapping[str, set[str]]) -> None:
    """`lacking` has, for a word, the events behind it that the rules do not define."""
    terms = (query.term, *query.choices)
    undefined = {event for word, events in lacking.items() if _has_word(terms, word) for event in events}
    if undefined:
        raise HysterError(f"The rules do not define {' or '.join(sorted(undefined))}. Put --rules refined before them.")
    for index, key in enumerate(ATTRIBUTES):
        things = (term.args for term in subterms(*terms) if isinstance(term, Fn) and term.name == "thing")
        if key not in scene.attributes and (_has_word(terms, key) or any(str(own[index]) != "any" for own in things)):
            raise HysterError(f"The tracks do not give each object one {key}.")
    if scene.clock.last - scene.clock.first > MOST_FRAMES:
        raise HysterError(f"Questions take scenes of up to {MOST_FRAMES:,} frames. Check its frame numbers.")
    if query.term.name == "not_among" and not query.choices:
        raise HysterError('A question with "not" needs choices.')
    if query.choices and kind_of(query.term) == "descriptive":
        raise HysterError("A descriptive question takes no choices.")


class Stage:
    """The scenes that are asked about, then those of their given roll-outs that a question may need."""

    def __init__(
        self,
        queries: dict[Scene, list[Query]],
        rules: Program,
        engine: Engine,
        settings: AnswerSettings,
        explain: Explain | None = None,
    ) -> None:
        self.queries = list(queries.values())
        wanted = [given_roll_outs(scene, own) if settings.given_roll_outs else {} for scene, own in queries.items()]
        self.scenes = engine.prepare([*queries, *(other for others in wanted for other in others.values())], rules)
        places = count(len(queries))
        self.roll_outs = [{removed: next(places) for removed in others} for others in wanted]
        self._answer = partial(_answer, rules, replace(engine, jobs=1), settings, explain)

    def replies(self, indices: Sequence[int], histories: Sequence[History], jobs: Jobs = 1) -> dict[int, Reply]:
        """To the questions about some of the scenes, given the histories of all."""
        asked = [self._asked(index, histories) for index in indices]
        calls = [asked[start : start + _SCENES_IN_A_CALL] for start in range(0, len(asked), _SCENES_IN_A_CALL)]
        answered = run_all(self._answer, calls, "Answering", jobs)
        return {place: reply for replies in answered for place, reply in replies.items()}

    def _asked(self, index: int, histories: Sequence[History]) -> Asked:
        given = {
            removed: [RollOut(self.scenes[place], histories[place])] for removed, place in self.roll_outs[index].items()
        }
        return World(self.scenes[index], histories[index], given), self.queries[index]


def given_roll_outs(scene: Scene, queries: Sequence[Query]) -> dict[str | None, Scene]:
    """Those that the queries may need: by the object that is removed, or None for the future."""
    kinds = {query.kind for query in queries}
    wanted: dict[str | None, str] = {None: FUTURE} if "predictive" in kinds else {}
    if "counterfactual" in kinds:
        wanted |= {name: without(name) for name in scene.objects}
    return {removed: scene.variants[key] for removed, key in wanted.items() if key in scene.variants}


def may_simulate(query: Query, given: Container[str | None], scene: Scene) -> bool:
    needed: Sequence[str | None] = [None] if query.kind == "predictive" else scene.objects
    return query.kind in FORESEEING and not all(name in given for name in needed)


def _answer(
    rules: Program, engine: Engine, settings: AnswerSettings, explain: Explain | None, asked: list[Asked]
) -> dict[int, Reply]:
    simulating = {
        index: (world, own)
        for index, (world, queries) in enumerate(asked)
        if (own := [query for query in queries if may_simulate(query, world.roll_outs, world.scene)])
    }
    if simulating:
        from hyster_ilp.domains.clevrer.questions.foresight import with_roll_outs

        worlds = dict(
            zip(simulating, with_roll_outs([*simulating.values()], rules, engine, settings.runs), strict=True)
        )
        asked = [(worlds.get(index, world), queries) for index, (world, queries) in enumerate(asked)]
    return replies_to(asked, settings, explain)
