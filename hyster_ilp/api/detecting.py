"""Putting the pipeline together for `detect`, and for the other jobs that stream through files."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hyster_ilp.api.converting import write_in_form
from hyster_ilp.api.reading import label_reader, labelled_for, one_scene, read_tracks, reader, workers_on
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.limits import Limits
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.batch import Batch
from hyster_ilp.pipeline.detection import Findings, NeedsAllTracks, detect
from hyster_ilp.pipeline.journal import stamp
from hyster_ilp.pipeline.pieces import Files, InMemory
from hyster_ilp.pipeline.sources import Source
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene


def detect_in_files(
    sources: Sequence[Source],
    rules: Program,
    settings: Settings,
    *,
    labels: Sequence[Source] = (),
    out: Path | None = None,
    form: str = "events",
    scene: str | None = None,
    to_explain: bool = False,
) -> Findings:
    """The files stream through, unless explaining, the `form`, a `scene` or the labels need all the tracks."""
    labeller = label_reader(settings)

    def labelling(outlines: list[Scene], own: Events) -> Events:
        return labeller.for_rules([rules], outlines, own, labels)[1]

    if not (to_explain or form != "events" or scene is not None or (labels and labeller.need_tracks(labels))):
        files = Files(sources, reader(settings, rules))
        with suppress(NeedsAllTracks), long_batch(files, settings, out, rules.text(), bool(labels)) as batch:
            return detect(batch, rules, settings.engine, settings.tolerance, labelling, bool(labels))
    scenes, given = labelled_for([rules], read_tracks(sources, settings, rules), labels, settings)
    if scene is not None:
        scenes, given = [one_scene(scenes, scene)], [label for label in given if label.scene == scene]
    findings = detect_in_scenes(scenes, rules, settings, given, out if form == "events" else None)
    if out and findings.run and form != "events":
        lasting = {name: total.frames is not None for name, total in findings.totals.items()}
        write_in_form(out, form, findings.run.events, scenes, lasting)
    return findings


def detect_in_scenes(
    scenes: list[Scene], rules: Program, settings: Settings, labels: Events | None = None, out: Path | None = None
) -> Findings:
    with Batch(InMemory(scenes, labels or []), 1, out) as batch:
        return detect(batch, rules, settings.engine, settings.tolerance, lambda _, own: own, False)


def long_batch(files: Files, settings: Settings, out: Path | None, *depends_on: object) -> Batch:
    """Its results are reused if these things and the settings are the same. The workers and limits may differ."""
    relevant = replace(settings, jobs=None, executor="local", scheduler=None, limits=Limits())
    return Batch(files, workers_on(files, settings), out, (*depends_on, relevant, list(map(stamp, settings.files))))
