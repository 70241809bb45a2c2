"""The scenes that the player holds, and what is left out of them to keep the page small."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hyster_ilp.base.errors import counted
from hyster_ilp.report import traces
from hyster_ilp.report.findings import Findings
from hyster_ilp.report.packing import Pack
from hyster_ilp.report.tracks import packed, packed_size
from hyster_ilp.scene.events import Events
from hyster_ilp.scoring.matching import grouped_by_scene

MOST_BYTES = 11_000_000  # of tracks and detections
MOST_VALUES = 2_500_000  # of conditions, which take one or two bytes each
MOST_EVENTS = 20_000  # in a scene, of each rule set
_BYTES_IN_AN_EVENT, _BYTES_IN_AN_OBJECT, _BYTES_IN_A_SCENE = 28, 16, 500
_LEAST_BYTES, _LEAST_VALUES = 250_000, 50_000  # that a scene may have before it is thinned

SceneData = dict[str, Any]


def scenes_data(
    found: Sequence[Findings], wanted: Sequence[str], explained: Events, events: list[str], left_out: list[str]
) -> dict[str, SceneData]:
    """Those that are wanted come first in the queue for room. The `explained` frames are never thinned away."""
    scenes = {scene.name: scene for scene in found[0].scenes}
    detected, close = [grouped_by_scene(own.events) for own in found], grouped_by_scene(explained)
    share, room = max(MOST_BYTES // len(scenes), _LEAST_BYTES), MOST_BYTES
    chosen: dict[str, SceneData] = {}
    packs: dict[str, Pack] = {}
    for name in dict.fromkeys([*wanted, *scenes]):
        scene, own = scenes[name], [source.get(name, [])[:MOST_EVENTS] for source in detected]
        fixed = _BYTES_IN_AN_EVENT * sum(map(len, own)) + _BYTES_IN_AN_OBJECT * len(scene.objects) + _BYTES_IN_A_SCENE
        stride = packed_size(scene) // max(share - fixed, _LEAST_BYTES) + 1
        if (room := room - packed_size(scene) // stride - fixed) < 0 and chosen:
            break
        kept = np.array([round((one.start - scene.clock.first) / scene.clock.step) for one in close.get(name, [])])
        chosen[name] = packed(scene, stride, kept, packs.setdefault(name, Pack())) | {
            "detected": [[[events.index(one.event), one.objects, one.start, one.end] for one in rows] for rows in own],
            "traces": [],
        }
    if len(chosen) < len(scenes):
        left_out.append(f"The player has {len(chosen):,} of the {len(scenes):,} scenes, those with mistakes first.")
    if strides := [own["stride"] for own in chosen.values() if own["stride"] > 1]:
        left_out.append(
            f"In {counted(len(strides), 'long scene')}, the player has as few as one sample in {max(strides)}."
        )
    if crowded := sum(any(len(source.get(name, [])) > MOST_EVENTS for source in detected) for name in chosen):
        left_out.append(f"In {counted(crowded, 'scene')}, the timeline has only the first {MOST_EVENTS:,} events.")
    _add_traces(found, chosen, packs, close, left_out)
    return {name: chosen[name] | {"pack": packs[name].text()} for name in scenes if name in chosen}


def _add_traces(
    found: Sequence[Findings],
    chosen: Mapping[str, SceneData],
    packs: Mapping[str, Pack],
    explained: Mapping[str, Events],
    left_out: list[str],
) -> None:
    marks = grouped_by_scene([*found[0].labels, *(event for own in found for event in own.events)])
    traced, greatest_stride = len(chosen), 1
    for number, findings in enumerate(found):
        places = {scene.name: place for place, scene in enumerate(findings.scenes)}
        room = MOST_VALUES // len(found)
        share, plans = max(room // len(chosen), _LEAST_VALUES), {}
        for name in chosen:
            if room < 0:
                break
            place = places[name]
            plans[place], size = traces.planned(findings, place, marks.get(name, []), explained.get(name, []), share)
            room -= min(size, share)
        traced = min(traced, len(plans))
        for place, trace, columns in traces.columns(findings, plans):
            scene = findings.scenes[place]
            frames = [scene.clock.frames(columns[0]), *columns[1:]]  # rule sets may count in different steps
            row = [number, trace.event, trace.objects, trace.stride * scene.clock.step, packs[scene.name].add(frames)]
            chosen[scene.name]["traces"].append(row)
            greatest_stride = max(greatest_stride, trace.stride)
    if traced < len(chosen):
        left_out.append(f"The conditions are plotted in {counted(traced, 'scene')}, those with mistakes first.")
    if greatest_stride > 1:
        left_out.append(
            f"Away from the proofs, the conditions are plotted for as few as one step in {greatest_stride}."
        )
