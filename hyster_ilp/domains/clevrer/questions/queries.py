"""From the words of a question to the query that `questions.lp` answers."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.util import cache_from_source
from pathlib import Path

from lark import Lark, Token, Transformer, UnexpectedToken, v_args
from lark.parsers.lalr_interactive_parser import InteractiveParser

from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.vocabulary import SPELLING
from hyster_ilp.logic.terms import Fn, Term

_WORD = re.compile(r"['’]s\b|[^\W_]+|[^\s?.,!\"“”]")
_EVER, _ONLY, _ANY = Fn("ever"), Fn("only"), Fn("any")
Action = Callable[[Fn, Fn], Fn]  # the set of the things that do it, at a time


def _term(name: str, *args: Term) -> Fn:
    return Fn(name, args)


_constant = cache(Fn)  # of a word of the grammar


@v_args(inline=True)
class _Compiler(Transformer[Token, Fn]):
    def _word(self, word: Token) -> Fn:
        return _constant(word.value)

    color = material = shape = attribute = state = passage = place = edge = relation = negation = _word

    def same(self, term: Fn | None) -> Fn | None:
        return term

    def thing(self, color: Fn | None, material: Fn | None, shape: Fn) -> Fn:
        return _term("thing", color or _ANY, material or _ANY, _ANY if shape.name == "object" else shape)

    def thing_material_first(self, material: Fn, color: Fn, shape: Fn) -> Fn:
        return self.thing(color, material, shape)

    def presence(self, thing: Fn) -> Fn:
        return _term("presence", thing)

    def passage_of(self, thing: Fn, passage: Fn) -> Fn:
        return _term("entry" if passage.name == "enter" else "exit", thing)

    def collision(self, one: Fn, other: Fn) -> Fn:
        return _term("collision", one, other)

    def ever(self) -> Fn:
        return _EVER

    def relative(self, relation: Fn, event: Fn) -> Fn:
        return _term(relation.name, event)

    def at(self, event: Fn) -> Fn:
        return _term("at", event)

    def passing(self, passage: Fn) -> Action:
        return lambda thing, when: _term("those", passage, thing, when)

    def colliding(self, other: Fn) -> Action:
        return lambda thing, when: _term("partners", thing, other, when)

    def in_state(self, state: Fn, thing: Fn, when: Fn) -> Fn:
        return _term("objects", state, thing, when)

    def thing_in_state(self, thing: Fn, state: Fn, when: Fn) -> Fn:
        return self.in_state(state, thing, when)

    def in_view(self, thing: Fn, when: Fn) -> Fn:
        return self.in_state(Fn("present"), thing, when)

    def acting(self, thing: Fn, action: Action, when: Fn) -> Fn:
        return action(thing, when)

    def collisions(self, when: Fn) -> Fn:
        return _term("collisions", when)

    def only_in_state(self, state: Fn, thing: Fn, when: Fn) -> tuple[Fn, Fn]:
        return _ONLY, self.in_state(state, thing, when)

    def only_thing_in_state(self, thing: Fn, state: Fn, when: Fn) -> tuple[Fn, Fn]:
        return _ONLY, self.in_state(state, thing, when)

    def only_in_view(self, thing: Fn, when: Fn) -> tuple[Fn, Fn]:
        return _ONLY, self.in_view(thing, when)

    def placed(self, place: Fn | None, thing: Fn, action: Action, when: Fn) -> tuple[Fn, Fn]:
        return place or _ONLY, action(thing, when)

    def exists(self, members: Fn) -> Fn:
        return _term("exists", members)

    def any_acts(self, thing: Fn, action: Action, when: Fn) -> Fn:
        return self.exists(action(thing, when))

    def count(self, members: Fn) -> Fn:
        return _term("count", members)

    def which(self, attribute: Fn, chosen: tuple[Fn, Fn]) -> Fn:
        return _term("which", attribute, *chosen)

    def _among(self, negation: Fn | None, members: Fn) -> Fn:
        return _term("not_among" if negation else "among", members)

    def responsible(self, negation: Fn | None, event: Fn) -> Fn:
        return self._among(negation, _term("causes", event))

    def affirmed(self) -> None:
        return None

    def next(self, negation: Fn | None) -> Fn:
        return self._among(negation, Fn("next"))

    def what_if(self, negation: Fn | None, removed: Fn) -> Fn:
        return self._among(negation, _term("without", removed))

    def what_if_only(self, removed: Fn) -> Fn:
        return self.what_if(None, removed)

    def if_what(self, removed: Fn, negation: Fn | None) -> Fn:
        return self.what_if(negation, removed)


@cache
def _parser() -> tuple[Lark, dict[str, str]]:
    """The parser, and the name of each word's terminal."""
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    # Its tables take longer to build than a question takes to answer, so they are kept beside this file's bytecode.
    kept = False if sys.dont_write_bytecode else f"{cache_from_source(__file__)}.lark"
    parser = Lark(
        grammar, start=["question", "choice"], parser="lalr", lexer="basic", transformer=_Compiler(), cache=kept
    )
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


@lru_cache(maxsize=8192)
def parse(text: str, start: str = "question") -> Fn:
    """The query for a question, or with `start="choice"` the description in a choice."""
    words = list(_WORD.finditer(text))
    state, taken = _feed(words, start)
    if taken == len(words):
        with suppress(UnexpectedToken):
            query: Fn = state.feed_token(Token("$END", ""))
            return query

    # Start again, since the step that failed has already reduced past some of the options.
    accepted = _feed(words[:taken], start)[0].accepts()
    options = sorted(word for word, name in _parser()[1].items() if name in accepted)
    options += [f"the end of the {start}"] * ("$END" in accepted)
    place = f'at "{words[taken][0]}" (column {words[taken].start() + 1})' if taken < len(words) else "at its end"
    after = f'After "{" ".join(text[: words[taken - 1].end()].split())}"' if taken else "First"
    raise HysterError(f"The {start} leaves the grammar {place}.\n{after} could come: {some(options, 30)}.")


def _feed(words: list[re.Match[str]], start: str) -> tuple[InteractiveParser, int]:
    """The parser, and how many of the words it took."""
    state = _parser()[0].parse_interactive("", start=start)
    feed = state.parser_state.feed_token
    for taken, match in enumerate(words):
        try:
            feed(_token(match[0]))
        except UnexpectedToken:
            return state, taken
    return state, len(words)


@lru_cache(maxsize=1024)
def _token(written: str) -> Token:
    word = written.lower().replace("’", "'")
    word = SPELLING.get(word, word)
    return Token(_parser()[1].get(word, "UNKNOWN"), word)


def kind_of(query: Fn) -> str:
    members = query.args[0]
    kinds = {"causes": "explanatory", "next": "predictive", "without": "counterfactual"}
    return kinds.get(members.name, "descriptive") if isinstance(members, Fn) else "descriptive"


@dataclass(frozen=True)
class Query:
    """A question and its choices, parsed."""

    place: int  # among the questions
    question: Question
    term: Fn
    choices: list[Fn]

    @cached_property
    def kind(self) -> str:
        return kind_of(self.term)
