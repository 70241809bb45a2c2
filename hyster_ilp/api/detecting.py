"""The scenes and labels on which existing rules are run."""

from collections.abc import Collection, Sequence

from hyster_ilp.api.labelling import label_reader
from hyster_ilp.api.reading import Tracks
from hyster_ilp.api.settings import Settings
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.labels import Labelled
from hyster_ilp.pipeline.sources import Source


def labelled_for(
    rule_sets: Collection[Program], tracks: Tracks, labels: Sequence[Source] | None, settings: Settings
) -> Labelled:
    return label_reader(settings).for_rules(rule_sets, tracks.scenes, tracks.labels, labels)
