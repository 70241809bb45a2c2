"""Questions about an episode. Their answers come from the simulator's truth, and from no rule."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from random import Random

import numpy as np

from hyster_ilp.domains.clevrer.camera import LAST_FRAME
from hyster_ilp.domains.clevrer.episodes import ROLL_OUT_FRAMES, Episode, Happening, Run
from hyster_ilp.domains.clevrer.formats.questions import Id, Question
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTES

Draft = tuple[str, str | dict[str, bool]]  # the text; the answer, or whether each choice is correct
_PLACES = {"first": 0, "second": 1, "last": -1}
_VERBS = {"entry": "enter", "exit": "exit"}


def write_questions_about(episode: Episode, scene: str, random: Random) -> list[Question]:
    writer = _Writer(episode, random)
    drafts = {
        "descriptive": [*writer.about_motion(), *writer.about_passages(), *writer.about_collisions()],
        "explanatory": writer.explanatory(),
        "predictive": writer.predictive(),
        "counterfactual": writer.counterfactual() if episode.without else [],
    }
    questions: list[Question] = []
    for kind, some in drafts.items():
        for text, answer in some:
            if isinstance(answer, str):
                questions.append(Question(scene, len(questions), text, kind, truth=answer))
            else:
                choices: dict[Id, str] = dict(enumerate(answer))
                marks = {number: "correct" if answer[choice] else "wrong" for number, choice in choices.items()}
                questions.append(Question(scene, len(questions), text, kind, choices, marks))
    return questions


class _Writer:
    def __init__(self, episode: Episode, random: Random) -> None:
        self._episode, self._run, self._random = episode, episode.actual, random
        self._objects = range(len(episode.looks))
        self._events = [item for item in self._run.happenings(LAST_FRAME) if item.event not in ("move", "stop")]

    def _of(self, *events: str) -> list[Happening]:
        return [item for item in self._events if item.event in events]

    def _descriptions(self, index: int) -> Iterator[tuple[str, set[int]]]:
        """Each way to describe an object, with all the objects that it fits."""
        looks = self._episode.looks
        for kept in product((True, False), repeat=3):
            words = [word for word, keep in zip(looks[index], kept, strict=True) if keep]
            yield (
                " ".join(words + ["object"] * (not kept[2])),
                {other for other in self._objects if set(words) <= set(looks[other])},
            )

    def _the(self, index: int) -> str:
        return "the " + self._random.choice([text for text, fits in self._descriptions(index) if len(fits) == 1])

    def _group(self) -> tuple[str, set[int]]:
        descriptions = self._descriptions(self._random.choice(self._objects))
        text, fits = self._random.choice([item for item in descriptions if item[0].count(" ") < 2])
        return f"{text}s", fits

    def _attribute(self, which: str, index: int) -> Draft:
        key = self._random.randrange(len(ATTRIBUTES))
        form = self._random.choice(["What {} is the {}?", "What is the {} of the {}?"])
        return form.format(ATTRIBUTES[key], which), self._episode.looks[index][key]

    def _passage(self, item: Happening) -> str:
        return f"{self._the(item.objects[0])} {_VERBS[item.event]}s the scene"

    def about_motion(self) -> Iterator[Draft]:
        times = [("", slice(LAST_FRAME + 1)), (" when the video begins", slice(1))]
        times.append((" when the video ends", slice(LAST_FRAME, LAST_FRAME + 1)))
        times += [(f" when {self._passage(item)}", slice(item.frame + 1, item.frame + 2)) for item in self._of("entry")]
        for when, frames in self._random.sample(times, 3):
            seen, state = self._run.in_view[frames], self._random.choice(["moving", "stationary"])
            moves = set(np.nonzero(seen & self._run.moving()[frames])[1].tolist())
            members = {
                index for index in self._objects if seen[:, index].any() and (index in moves) == (state == "moving")
            }
            group, fits = self._group()
            yield self._random.choice(
                [
                    (f"Are there any {state} {group}{when}?", _yes(members & fits)),
                    (f"How many {group} are {state}{when}?", str(len(members & fits))),
                    (f"How many {state} {group} are there{when}?", str(len(members & fits))),
                ]
            )
            if len(members) == 1:
                yield self._attribute(f"{state} object{when}", *members)

    def _stretch(self) -> tuple[str, list[Happening]]:
        """The whole video, or what comes before or after an entry or exit."""
        options = [("", self._events)]
        for place, item in enumerate(self._events):
            if item.event in _VERBS and [other.frame for other in self._events].count(item.frame) == 1:
                options += [(f" before {self._passage(item)}", self._events[:place])]
                options += [(f" after {self._passage(item)}", self._events[place + 1 :])]
        return self._random.choice(options)

    def about_passages(self) -> Iterator[Draft]:
        for event, verb in _VERBS.items():
            (when, events), (group, fits) = self._stretch(), self._group()
            members = {item.objects[0] for item in events if item.event == event} & fits
            yield self._random.choice(
                [
                    (f"How many {group} {verb} the scene{when}?", str(len(members))),
                    (f"Are there any {group} that {verb} the scene{when}?", _yes(members)),
                ]
            )
            yield from self._placed(f"that {verb}s the scene", [item.objects[0] for item in self._of(event)])

    def about_collisions(self) -> Iterator[Draft]:
        when, events = self._stretch()
        yield f"How many collisions happen{when}?", str(sum(item.event == "collision" for item in events))
        index = self._random.choice(self._objects)
        partners = [sum(item.objects) - index for item in self._of("collision") if index in item.objects]
        yield from self._placed(f"to collide with {self._the(index)}", partners)

    def _placed(self, doing: str, in_order: Sequence[int]) -> Iterator[Draft]:
        if len(in_order) == 1:
            yield self._attribute(f"object {doing}", in_order[0])
        elif in_order:
            place = self._random.choice(list(_PLACES))
            yield self._attribute(f"{place} object {doing}", in_order[_PLACES[place]])

    def _noun(self, item: Happening) -> str:
        names = [self._the(index) for index in item.objects]
        forms = {
            "collision": ["the collision between {} and {}", "{}'s colliding with {}"],
            "entry": ["{}'s entrance", "{}'s entering the scene"],
            "exit": ["{}'s exit", "{}'s exiting the scene"],
        }
        return self._random.choice(forms[item.event]).format(*names)

    def _clause(self, pair: tuple[int, ...]) -> str:
        form = self._random.choice(["{} collides with {}", "{} and {} collide"])
        return form.format(*map(self._the, pair)).capitalize()

    def _choices(self, options: dict[str, bool], negated: bool) -> dict[str, bool]:
        """Up to four, with both kinds where there are both."""
        shuffled = self._random.sample(list(options), len(options))
        chosen = {text for value in (True, False) for text in [item for item in shuffled if options[item] == value][:2]}
        return {text: options[text] != negated for text in shuffled if text in chosen}

    def explanatory(self) -> Iterator[Draft]:
        for target in self._of("collision", "exit")[-2:]:
            involved, causes = set(target.objects), set()
            for item in reversed(self._events[: self._events.index(target)]):
                if involved & set(item.objects):
                    involved |= set(item.objects)
                    causes.add(item)
            options = {self._noun(item): item in causes for item in self._of("collision", "entry") if item != target}
            others = [index for index in self._objects if index not in target.objects]
            options |= {f"the presence of {self._the(index)}": index in involved for index in others}
            negated = self._random.random() < 0.5
            text = f"Which of the following is {'not ' * negated}responsible for {self._noun(target)}?"
            yield text, self._choices(options, negated)

    def _outcomes(self, run: Run, removed: int | None = None) -> dict[tuple[int, ...], bool]:
        """Whether each pair collides, for the pairs where that is plain to see before the roll-out ends."""
        shown = {item.objects for item in run.happenings(ROLL_OUT_FRAMES - 12) if item.event == "collision"}
        unclear = {item.objects for item in run.collisions} - shown
        return {
            pair: pair in shown
            for pair in combinations(self._objects, 2)
            if removed not in pair and pair not in unclear
        }

    def predictive(self) -> Iterator[Draft]:
        past = {item.objects for item in self._of("collision")}
        outcomes = {pair: value for pair, value in self._outcomes(self._run).items() if pair not in past}
        sides = [[pair for pair in outcomes if outcomes[pair] == value] for value in (True, False)]
        if all(sides):
            pairs = self._random.sample([self._random.choice(side) for side in sides], 2)
            text = self._random.choice(["What will happen next?", "Which event will happen next?"])
            yield text, {self._clause(pair): outcomes[pair] for pair in pairs}

    def counterfactual(self) -> Iterator[Draft]:
        for removed in self._random.sample(self._objects, 2):
            outcomes, negated = (self._outcomes(self._episode.without[removed], removed), self._random.random() < 0.5)
            subject = self._random.choice(["what", "which event", "which of the following"])
            what = f"{subject} will {'not ' * negated}happen"
            removal = self._random.choice(["if {} is removed", "without {}"]).format(self._the(removed))
            text = self._random.choice([f"{what} {removal}?", f"{removal}, {what}?"]).capitalize()
            if outcomes:
                yield (text, self._choices({self._clause(pair): value for pair, value in outcomes.items()}, negated))


def _yes(members: set[int]) -> str:
    return "yes" if members else "no"
