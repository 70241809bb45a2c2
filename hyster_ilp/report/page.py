"""The report: what goes on the page, and its HTML."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import chain, zip_longest

from hyster_ilp.base.errors import counted
from hyster_ilp.base.files import shipped
from hyster_ilp.io.table import as_csv
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import INITIATES
from hyster_ilp.report import proofs
from hyster_ilp.report.cards import cards, effects
from hyster_ilp.report.causes import FEW_OBJECTS, Cause, causes
from hyster_ilp.report.distributions import MOST_UNLABELLED
from hyster_ilp.report.findings import DISAGREEMENT, Findings, Item
from hyster_ilp.report.origins import origins
from hyster_ilp.report.player import scenes_data
from hyster_ilp.report.stated import cautions, cross_validated
from hyster_ilp.report.totals import totals
from hyster_ilp.report.trials import trials
from hyster_ilp.scene.events import LABELLED
from hyster_ilp.scoring.matching import FALSE_ALARM, MISS

MOST_LISTED = 2000  # mistakes, and as many disagreements


@dataclass(frozen=True)
class Page:
    html: str = field(repr=False)
    left_out: list[str]


def page(found: Sequence[Findings], title: str, videos: Mapping[str, str], tried: Collection[str]) -> Page:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    left_out: list[str] = []
    events = list(dict.fromkeys(event for own in found for event in own.rules.events))
    events.sort(key=lambda event: not any(event in own.scores for own in found))
    blamed = [{event: causes(own, event) for event in own.mistakes} for own in found]
    data = _data(found, events, blamed, left_out) | _labels(found) | {"videos": videos}
    all_cards = [cards(own) for own in found]
    all_trials = [
        trials(own, [chart for event in own.scores for chart in by_event[event].histograms], tried)
        for own, by_event in zip(found, all_cards, strict=True)
    ]
    environment = Environment(
        loader=FileSystemLoader(shipped("report", "web")), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    html = environment.get_template("page.html").render(
        title=title,
        summary=f"{counted(len(found[0].scenes), 'scene')} and "
        f"{counted(sum(label.event in events for label in found[0].labels), 'label')}",
        found=found,
        events=events,
        totals=[totals(own.events, own.scenes, own.rules) for own in found],
        validated=[cross_validated(own.rules) for own in found],
        origins=[
            {event: origins(own.mistakes[event], by_event[event]) for event in by_event}
            for own, by_event in zip(found, blamed, strict=True)
        ],
        cards=all_cards,
        trials=all_trials,
        effects=[effects(own) for own in found],
        cautions=[caution for own in found for caution in cautions(own)],
        left_out=left_out,
        most_cells=MOST_UNLABELLED,
        data=data,
    )
    return Page(html, left_out)


def _data(
    found: Sequence[Findings], events: list[str], blamed: Sequence[Mapping[str, list[Cause]]], left_out: list[str]
) -> dict[str, object]:
    """What the player and the list of mistakes need."""
    cause_of = {
        Item(place, mistake.kind, mistake.event): cause
        for place, own in enumerate(found)
        for event, mistakes in own.mistakes.items()
        for mistake, cause in zip(mistakes, blamed[place][event], strict=True)
    }
    kinds = {"mistakes": _in_turn(cause_of), "disagreements": _in_turn(_disagreements(found))}
    wanted = [item for items in kinds.values() for item in items[:MOST_LISTED]]
    explained = proofs.proofs(found, wanted, left_out)
    frames = [
        item.event._replace(start=own.frame, end=own.frame) for item, why in explained.items() for own in why.reasons
    ]
    scenes = scenes_data(found, [item.event.scene for item in wanted], frames, events, left_out)
    listed = []
    for name, items in kinds.items():
        listed += (own := [item for item in items if item.event.scene in scenes][:MOST_LISTED])
        if len(own) < len(items):
            left_out.append(f"{len(own):,} of the {len(items):,} {name} are listed. The tables count them all.")
    return {
        "sets": [own.name for own in found],
        "events": events,
        "labelled": [event for event in events if any(event in own.scores for own in found)],
        "lasting": [event for event in events if any(event in own.rules.events and own.lasts(event) for own in found)],
        "symmetric": [event for event in events if any(own.rules.is_symmetric(event) for own in found)],
        "causal": [_has_causes(own.rules) for own in found],
        "fewObjects": FEW_OBJECTS,
        "rules": [[[*key, reader.as_data()] for key, reader in own.readers.items()] for own in found],
        "scenes": list(scenes.values()),
        "mistakes": [[*item.as_data(), cause_of.get(item)] for item in listed],
        "explanations": [
            [*item.as_data(), proofs.as_data(why)] for item, why in explained.items() if item.event.scene in scenes
        ],
    }


def _labels(found: Sequence[Findings]) -> dict[str, object]:
    """All of them, since the page writes them out again. Names are spelt for a CSV file here, by the one writer."""
    findings, detected = found[0], [event for own in found for event in own.events]
    labels = list(dict.fromkeys(findings.labels))
    events = (name for event in [*labels, *detected] for name in (event.scene, event.event, *event.objects))
    cells = {name: as_csv([[name]]).removesuffix("\n") for name in {LABELLED, *events}}
    return {
        "labels": [[own.scene, own.event, own.objects, own.start, own.end] for own in labels],
        "cells": sorted(pair for pair in cells.items() if pair[0] != pair[1]),
        "frames": [[scene.name, scene.clock.first, scene.clock.last] for scene in findings.scenes],
        # Edits are kept in the browser under this name, so they outlive a new report on the same labels.
        "labelsName": sha256(ascii([sorted(labels), [scene.name for scene in findings.scenes]]).encode()).hexdigest(),
    }


def _disagreements(found: Sequence[Findings]) -> list[Item]:
    """Between the first rule set and each other one."""
    first = found[0]
    return [
        Item({MISS: 0, FALSE_ALARM: place}[own.kind], DISAGREEMENT, own.event)
        for place, other in enumerate(found[1:], 1)
        for event in first.rules.events
        if event in other.rules.events
        for own in first.differences(other, event)
    ]


def _in_turn(items: Iterable[Item]) -> list[Item]:
    """One of each rule set, event and kind in turn, so that a limit cuts the commonest."""
    groups: dict[object, list[Item]] = {}
    for item in dict.fromkeys(items):
        groups.setdefault((item.rule_set, item.event.event, item.kind), []).append(item)
    return [item for item in chain.from_iterable(zip_longest(*groups.values())) if item]


def _has_causes(rules: Program) -> bool:
    """Whether one object can act on another: the rules give an effect to an instant that has two."""
    acting = {event.signature for rule in rules.statements for event in rule.subjects(INITIATES)}
    return any(event.arity > 1 for event in acting & rules.instants)
