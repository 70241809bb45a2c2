"""Reading labels in any format, for scenes that have been read."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.base.errors import HysterError, counted, some, warn
from hyster_ilp.io.binary import refuse_binary
from hyster_ilp.io.format import TABLES, Coding, Contents, InputFile, Notes
from hyster_ilp.io.labels import behaviour_columns, events_csv
from hyster_ilp.io.labels.attribute_labels import attributes_as_labels
from hyster_ilp.io.labels.periods import paired_by_period, refuse_restarts
from hyster_ilp.io.labels.placing import placed
from hyster_ilp.io.labels.playlists import by_video
from hyster_ilp.io.labels.roles import warn_of_unread_objects
from hyster_ilp.io.pairing import SceneNames, paired
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.adjusting import other_names, renamed_objects
from hyster_ilp.io.workbook import WORKBOOKS
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.vocabulary import attribute_columns
from hyster_ilp.perception.labels import Described, relabelled
from hyster_ilp.pipeline.formats import Formats
from hyster_ilp.pipeline.sources import A_TABLE, Source, files_in, listed, report
from hyster_ilp.scene.events import Events, with_one_spelling
from hyster_ilp.scene.scene import Scene

if TYPE_CHECKING:
    import polars as pl

Labelled = tuple[list[Scene], Events]  # a scene with no frame rate has taken the one that its labels state


@dataclass(frozen=True)
class LabelReader:
    formats: Formats
    settings: ReadingSettings
    described: Described

    def for_events(
        self, events: Sequence[str], scenes: list[Scene], own: Events, sources: Sequence[Source] | None
    ) -> Labelled:
        """The scenes and labels to learn the events from, or to score them on.

        The labels are those in `sources`, or else the tracks' `own`. An event with no labels takes them from the
        attribute that has its name, or has it as a value. Such an attribute is always left out of the scenes.
        """
        scenes, labels = self.in_files(sources, scenes, events) if sources else (scenes, self.renamed(own))
        scenes, labels = attributes_as_labels(scenes, with_one_spelling(labels, events), events)
        return scenes, list(dict.fromkeys(labels))

    def for_rules(
        self, rule_sets: Collection[Program], scenes: list[Scene], own: Events, sources: Sequence[Source] | None
    ) -> Labelled:
        """As for the rules' events. But an attribute gives no labels if that is ambiguous, or the rules read it."""
        events = [name for rules in rule_sets for name in rules.events]
        used = {predicate.name for rules in rule_sets for rule in rules.statements for predicate in rule.uses}
        needed = used & attribute_columns(scenes).keys()
        with suppress(HysterError):  # any error that is not about attributes comes again below
            kept, labels = self.for_events(events, scenes, own, sources)
            if needed <= attribute_columns(kept).keys():
                return kept, labels
        scenes, labels = self.in_files(sources, scenes) if sources else (scenes, self.renamed(own))
        return scenes, list(dict.fromkeys(with_one_spelling(labels, events)))

    def in_files(self, sources: Sequence[Source], scenes: Sequence[Scene], events: Sequence[str] = ()) -> Labelled:
        """Files and folders of labels. Track files that hold labels count too, and `events` may name attributes."""
        found, noted = {}, []
        for file, contents in self._contents(sources, scenes):
            found[file.path] = contents
            noted.append((file.path, file.notes if contents.codings else Counter()))
        references, embedded = self._in_tracks(found, scenes, events)
        codings = [self._with_other_names(coding) for contents in found.values() for coding in contents.codings]
        scenes, labels = self._on_scenes(codings, scenes, references)
        skipped = [path for path, contents in found.items() if not (contents.codings or contents.scenes)]
        detections = list(filter(events_csv.is_detections, skipped))
        if not (labels or embedded):
            advice = " If an attribute is the label, name it with --event." if references else ""
            if detections:
                advice = f" {detections[0]} holds detections, which count as labels only if that file is named."
            for path in skipped if not advice else ():
                self._refuse_near_miss(InputFile(path, self.settings))
            raise HysterError(f"{some(list(map(str, sources)))}: holds no labels.{advice}")
        report(noted)
        if detections:
            warn(f"Passed over the detections in {listed(detections)}. To take them as labels, name the file.")
        if others := sorted(set(skipped) - set(detections)):
            warn(f"Skipped {counted(len(others), 'file')} with no labels: {listed(others)}.")
        by_name = {scene.name: scene for scene in scenes}
        for name, own in groupby(embedded, attrgetter("scene")):
            labels += relabelled(list(own), by_name[name], references.get(name), self.described)
        return scenes, self.renamed(labels)

    def in_table(self, table: "pl.DataFrame", scenes: Sequence[Scene]) -> Labelled:
        """A data frame with the columns of a labels CSV."""
        scenes, labels = self._on_scenes(self.codings_in_table(table), scenes, {})
        return scenes, self.renamed(labels)

    def codings_in_table(self, table: "pl.DataFrame") -> list[Coding]:
        file = InputFile(A_TABLE, self.settings)
        codings = behaviour_columns.codings_in_frame(file, table) or events_csv.codings_in_frame(file, table)
        report([(file.path, file.notes)])
        return list(map(self._with_other_names, codings))

    def codings_in_files(self, sources: Sequence[Source]) -> list[Coding]:
        """For a job that has no tracks."""
        read = list(self._contents(sources, []))
        if not (codings := [coding for _, contents in read for coding in contents.codings]):
            advice = "Name a file of events; and any tracks that hold labels after --tracks as well."
            if any(events_csv.is_detections(file.path) for file, _ in read):
                advice = "Detections count only if their file is named, and has some."
            raise HysterError(f"{some(list(map(str, sources)))}: holds no events. {advice}")
        report((file.path, file.notes) for file, contents in read if contents.codings)
        if skipped := [file.path for file, contents in read if not contents.codings]:
            warn(f"Skipped {counted(len(skipped), 'file')} with no labels: {listed(skipped)}.")
        return list(map(self._with_other_names, codings))

    def need_tracks(self, sources: Sequence[Source]) -> bool:
        """Labels that are in frames need only the names, objects and clocks of their scenes. Others need the rows."""
        return any(
            contents.scenes
            or any(
                own.seconds or own.period or any(one.start is None for one in own.labels) for own in contents.codings
            )
            for _, contents in self._contents(sources, [])
        )

    def _contents(self, sources: Sequence[Source], scenes: Sequence[Scene]) -> Iterator[tuple[InputFile, Contents]]:
        named = {Path(source).resolve() for source in sources}
        for path in map(Path, self.formats.to_read(list(map(str, files_in(sources))), list(map(str, sources)))):
            file = InputFile(path, self.settings, (scenes and scenes[0].space) or "3d")
            yield file, self._read(file, path.resolve() in named, scenes)

    def _read(self, file: InputFile, named: bool, scenes: Sequence[Scene]) -> Contents:
        if not named and events_csv.is_detections(file.path):
            return Contents()
        try:
            known = self.formats.of(file, named, labels_first=True)
        except HysterError:  # not even its format can be told
            if named or self._may_be_for_a_scene(file.path, scenes):
                raise
            return Contents()
        if known and known.has_labels:
            return known.read(file)
        suffix = file.path.suffix.lower()
        if not known and (suffix in TABLES or (named and (suffix in WORKBOOKS or suffix not in self.formats.suffixes))):
            events_csv.refuse_header(file, named)
        if named and not known:
            refuse_binary(file.path)
        if named:
            raise HysterError(f"{file.path}: holds {'tracks, and ' if known else ''}no labels.")
        return Contents()

    def _may_be_for_a_scene(self, path: Path, scenes: Sequence[Scene]) -> bool:
        return bool(SceneNames([scene.name for scene in scenes], self.settings).surest(path.stem)[1])

    def _refuse_near_miss(self, file: InputFile) -> None:
        """Where a folder has no labels at all, a table that lacks one of their columns was surely meant as them."""
        if file.path.suffix.lower() in TABLES and not self.formats.of(file, False):
            events_csv.refuse_header(file, named=False, alone=True)

    def _in_tracks(
        self, found: Mapping[Path, Contents], scenes: Sequence[Scene], events: Sequence[str]
    ) -> tuple[dict[str, Scene], Events]:
        """The tracks that were given as labels, and the labels in them, under the names of the scenes they are for."""
        held = [(path, scene) for path, contents in found.items() for scene in contents.scenes]
        codings = [Coding(path, () if scene.name == path.stem else (scene.name,), []) for path, scene in held]
        references, labels = [], []
        names = paired(codings, [scene.name for scene in scenes], self.settings)
        for name, (path, scene) in zip(names, held, strict=True):
            if name:
                references.append(replace(scene, name=name))
                labels += [label._replace(scene=name) for label in found[path].labels if label.scene == scene.name]
        labelled = {label.event for label in labels}
        labels = attributes_as_labels(references, labels, [name for name in events if name not in labelled])[1]
        return {scene.name: scene for scene in references}, labels

    def _on_scenes(self, codings: list[Coding], scenes: Sequence[Scene], references: Mapping[str, Scene]) -> Labelled:
        by_name = {scene.name: scene for scene in scenes}
        if any(coding.playlists for coding in codings):
            names = SceneNames(list(by_name), self.settings)
            codings = [piece for coding in codings for piece in by_video(coding, by_name, names)]
        pairs = []
        for coding, name in zip(codings, paired_by_period(codings, list(by_name), self.settings), strict=True):
            if name is not None:
                scene = by_name[name]
                if not scene.clock.fps and (fps := self.settings.fps or coding.fps):
                    by_name[name] = scene = replace(scene, clock=replace(scene.clock, fps=fps))
                pairs.append(
                    (
                        replace(coding, labels=relabelled(coding.labels, scene, references.get(name), self.described)),
                        scene,
                    )
                )
        noted: dict[Path, Notes] = defaultdict(Counter)
        results = [(coding, scene, placed(coding, scene, noted[coding.path])) for coding, scene in pairs]
        refuse_restarts(results)
        report(noted.items())
        warn_of_unread_objects(pairs)
        return list(by_name.values()), [label for _, _, labels in results for label in labels]

    def _with_other_names(self, coding: Coding) -> Coding:
        if not (names := other_names(self.settings)):
            return coding
        labels = [label._replace(**renamed_objects(label, names)) for label in coding.labels]
        return replace(coding, labels=labels)

    def renamed(self, labels: Events) -> Events:
        """With the events called as `read.events` says."""
        new = {heading(old): name for old, _, name in (pair.rpartition(":") for pair in self.settings.events)}
        names = {old: new[heading(old)] for old in {label.event for label in labels} if heading(old) in new}
        return [label._replace(event=names[label.event]) if label.event in names else label for label in labels]
