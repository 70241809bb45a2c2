"""The report: what goes on the page, what is left out to keep it small, and the HTML."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice, zip_longest

from hyster_ilp.base.errors import counted
from hyster_ilp.base.files import shipped
from hyster_ilp.base.progress import reporting
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.topics import HAPPENINGS, topic_of
from hyster_ilp.explanation.explanations import Explainer, Explanation, signatures_of
from hyster_ilp.explanation.quantities import Units
from hyster_ilp.explanation.sentences import sentences
from hyster_ilp.explanation.wording.conditions import Words
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import HOLDS, Statement
from hyster_ilp.logic.terms import Fn, Signature
from hyster_ilp.report.distributions import MOST_CELLS, Moments
from hyster_ilp.report.histograms import Histogram, histogram
from hyster_ilp.report.totals import totals
from hyster_ilp.report.tracks import packed, packed_size
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import FALSE_ALARM, Matching, Mistake, Score

MOST_EXPLAINED = 200
MOST_LISTED = 2000  # mistakes
MOST_BYTES = 6_000_000  # of tracks and events in the player
MOST_EVENTS = 20_000  # in a scene, of each rule set and of the labels
_BYTES_IN_AN_EVENT = 28
_LEAST_BYTES_FOR_A_SCENE = 500_000  # below which it keeps all its samples
DETECTION = "detection"


@dataclass(frozen=True, eq=False)
class Findings:
    """What one rule set made of the scenes, which are on its time step."""

    name: str
    explainer: Explainer
    scenes: Sequence[Scene]
    events: Events
    labels: Events
    scores: Mapping[str, Score]
    matchings: Mapping[str, Matching]  # for the events that have scores
    tolerance: float

    @property
    def rules(self) -> Program:
        return self.explainer.rules

    @cached_property
    def mistakes(self) -> dict[str, list[Mistake]]:
        """By event, the longest first."""
        found = {event: own.mistakes(self.events, self.labels, self.scenes) for event, own in self.matchings.items()}
        return {event: sorted(own, key=lambda mistake: -mistake.samples) for event, own in found.items()}

    def explain(self, kind: str, event: Event) -> Explanation:
        lasts = not self.rules.lasting.isdisjoint(signatures_of(self.rules, event.event))
        if kind == DETECTION or (kind == FALSE_ALARM and not lasts):
            return self.explainer.why(event)
        middle = (event.start + event.end) // 2
        return self.explainer.at(event._replace(start=middle, end=middle), 0 if lasts else self.tolerance)

    def histograms(self, event: str) -> Iterator[Histogram]:
        """Where the event has no labels, its detections take their place."""
        whole = [Event(scene.name, LABELLED, "", "", scene.clock.first, scene.clock.last) for scene in self.scenes]
        marks = self.labels if event in self.scores else [*whole, *self.events]
        model, clauses = self._coded_model if event in self.scores else self._model, self.explainer.clauses
        for signature in signatures_of(self.rules, event):
            unscored = Matching(event, self.tolerance, self.rules.is_symmetric(event), signature in self.rules.lasting)
            for own in Moments(clauses, signature, model, marks, self.matchings.get(event, unscored)).distributions():
                yield histogram(own, Words(clauses, self.units))

    @cached_property
    def units(self) -> Units:
        """A scene's own, if all scenes agree."""
        own = {Units.of(self.explainer.clauses, scene) for scene in self.scenes}
        return own.pop() if len(own) == 1 else Units.of(self.explainer.clauses)

    @cached_property
    def _model(self) -> Model:
        return self.explainer.model(self.scenes)

    @cached_property
    def _coded_model(self) -> Model:
        names = {label.scene for label in self.labels}
        coded = [scene for scene in self.scenes if scene.name in names]
        return self._model if len(coded) == len(self.scenes) else self.explainer.model(coded)


@dataclass(frozen=True)
class Page:
    html: str = field(repr=False)
    left_out: list[str]


Item = tuple[int, str, Event]  # a rule set, a kind of mistake or DETECTION, and what it is about


def page(found: Sequence[Findings], title: str) -> Page:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    first, left_out = found[0], list[str]()
    events = list(dict.fromkeys(event for own in found for event in own.rules.events))
    events.sort(key=lambda event: not any(event in own.scores for own in found))
    wrong = _in_turn(
        [(place, kind, mistake.event) for mistake in own if mistake.kind == kind]
        for place, findings in enumerate(found)
        for own in findings.mistakes.values()
        for kind in dict.fromkeys(mistake.kind for mistake in own)
    )
    scenes = _scenes(found, [event.scene for _, _, event in wrong[:MOST_LISTED]], events, left_out)
    listed = [item for item in wrong if item[2].scene in scenes][:MOST_LISTED]
    if len(listed) < len(wrong):
        left_out.append(f"{len(listed):,} of the {len(wrong):,} mistakes are listed. The scores count them all.")
    explained = _explained(found, listed, list(scenes), left_out)
    data = {
        "sets": [own.name for own in found],
        "events": events,
        "labelled": [event for event in events if any(event in own.scores for own in found)],
        "scenes": list(scenes.values()),
        "mistakes": [[place, kind, *_row(event)] for place, kind, event in listed],
        "explanations": [[place, kind, *_row(event), reasons] for (place, kind, event), reasons in explained.items()],
    }
    environment = Environment(
        loader=FileSystemLoader(shipped("report")), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    html = environment.get_template("page.html").render(
        title=title,
        summary=f"{counted(len(first.scenes), 'scene')} and "
        f"{counted(sum(label.event in events for label in first.labels), 'label')}",
        found=found,
        events=events,
        totals=[totals(own.events, own.scenes, own.rules) for own in found],
        cards={event: [_card(own, event) for own in found] for event in events},
        effects=[_effects(own) for own in found],
        cautions=list(_cautions(found)),
        left_out=left_out,
        most_cells=MOST_CELLS,
        data=data,
    )
    return Page(html, left_out)


def _row(event: Event) -> list[object]:
    """As the page's `itemOf` reads it."""
    return [event.scene, event.event, event.objects, event.start, event.end]


def _in_turn(lists: Iterator[list[Item]]) -> list[Item]:
    """One from each in turn, so that a limit cuts the longest."""
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item]


def _scenes(
    found: Sequence[Findings], wanted: list[str], events: list[str], left_out: list[str]
) -> dict[str, dict[str, object]]:
    """Those that are wanted come first in the queue for room."""
    by_name = {scene.name: scene for scene in found[0].scenes}
    sources = [[label for label in found[0].labels if label.event in events], *(own.events for own in found)]
    rows: dict[str, list[Events]] = {name: [[] for _ in sources] for name in by_name}
    for place, source in enumerate(sources):
        for event in source:
            rows[event.scene][place].append(event)
    share, room = max(MOST_BYTES // len(by_name), _LEAST_BYTES_FOR_A_SCENE), MOST_BYTES
    chosen: dict[str, dict[str, object]] = {}
    strides, crowded = [], 0
    for name in dict.fromkeys([*wanted, *by_name]):
        scene, own = by_name[name], [source[:MOST_EVENTS] for source in rows[name]]
        event_bytes = _BYTES_IN_AN_EVENT * sum(map(len, own)) + 16 * len(scene.objects) + 300
        stride = packed_size(scene) // max(share - event_bytes, _LEAST_BYTES_FOR_A_SCENE) + 1
        if (room := room - packed_size(scene) // stride - event_bytes) < 0 and chosen:
            break
        timelines = [[[events.index(event.event), *_row(event)[2:]] for event in source] for source in own]
        chosen[name] = packed(scene, stride) | {"timelines": timelines}
        strides.append(stride)
        crowded += own != rows[name]
    if len(chosen) < len(by_name):
        left_out.append(f"The player has {len(chosen):,} of the {len(by_name):,} scenes, those with mistakes first.")
    if thinned := sum(stride > 1 for stride in strides):
        left_out.append(f"In {counted(thinned, 'long scene')}, the player has as few as one sample in {max(strides)}.")
    if crowded:
        left_out.append(f"In {counted(crowded, 'scene')}, the timeline has only the first {MOST_EVENTS:,} events.")
    return {name: chosen[name] for name in by_name if name in chosen}


def _explained(
    found: Sequence[Findings], listed: list[Item], scenes: list[str], left_out: list[str]
) -> dict[Item, object]:
    """The mistakes first, and then the other detections, scene by scene."""
    order = {name: place for place, name in enumerate(scenes)}
    alarms = {(place, event) for place, kind, event in listed if kind == FALSE_ALARM}
    others = [
        (place, DETECTION, event)
        for place, own in enumerate(found)
        for event in own.events
        if event.scene in order and (place, event) not in alarms
    ]
    others.sort(key=lambda item: (order[item[2].scene], item[2].start))
    chosen = sorted(
        islice(chain(listed, others), MOST_EXPLAINED), key=lambda item: (item[0], order[item[2].scene], item[2])
    )
    for place, own in enumerate(found):
        names = {event.scene for whose, _, event in chosen if whose == place}
        own.explainer.focus_on([scene for scene in own.scenes if scene.name in names])
    if len(chosen) < len(listed) + len(others):
        left_out.append(
            f"{min(len(listed), MOST_EXPLAINED):,} mistakes and {max(len(chosen) - len(listed), 0):,} other detections "
            "come with an explanation. For the rest, the page gives the command that prints it."
        )
    return {
        (place, kind, event): [
            [reason.heading, reason.frame, reason.where, [[own.holds, own.text] for own in reason.conditions]]
            for reason in found[place].explain(kind, event).reasons
        ]
        for place, kind, event in reporting(chosen, "Explaining", len(chosen))
    }


def _card(findings: Findings, event: str) -> dict[str, object] | None:
    rules = findings.rules
    if event not in rules.events:
        return None
    return {
        "sentences": [own.text for own in sentences(findings.explainer.clauses, findings.units) if own.event == event],
        "logic": "\n".join(_rules_for(rules, signature).logic() for signature in signatures_of(rules, event)),
        "histograms": list(findings.histograms(event)),
    }


def _rules_for(rules: Program, event: Signature) -> Program:
    """The clauses for the event, with the helpers and other events that they use, but no effects."""

    def topics(atoms: Sequence[Fn]) -> set[object]:
        return {(found[0].kind in HAPPENINGS, found[0][1:]) for found in map(topic_of, atoms) if found}

    wanted, kept = set[object]([(True, event)]), list[Statement]()
    while len(more := [rule for rule in rules.statements if topics(rule.heads) & wanted]) > len(kept):
        kept = more
        wanted = wanted.union(*(topics(rule.atoms) for rule in kept))
    return replace(rules, statements=tuple(kept))


def _effects(findings: Findings) -> list[str]:
    matter = any(HOLDS in rule.uses for rule in findings.rules.statements)
    return [own.text for own in sentences(findings.explainer.clauses, findings.units) if matter and not own.event]


def _cautions(found: Sequence[Findings]) -> Iterator[str]:
    for own in found:
        if own.scores and (seen := own.rules.assumptions.fitted_on.intersection(scene.name for scene in own.scenes)):
            yield (
                f"{own.name} was learned or tuned on {len(seen):,} of these scenes, going by their names, "
                "so its scores here flatter it."
            )
