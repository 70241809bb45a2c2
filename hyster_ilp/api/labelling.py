"""Reading labels with the product's formats and the user's settings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hyster_ilp.api.formats import FORMATS
from hyster_ilp.api.settings import Settings
from hyster_ilp.pipeline.labels import Labelled, LabelReader
from hyster_ilp.pipeline.sources import Source
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

if TYPE_CHECKING:
    import polars as pl


def label_reader(settings: Settings | None = None) -> LabelReader:
    return LabelReader(FORMATS, (settings or Settings()).read)


def read_labels(sources: Sequence[Source], scenes: Sequence[Scene], settings: Settings | None = None) -> Events:
    """Files and folders of labels, on the scenes that they are for. Track files that hold labels count too."""
    return label_reader(settings).in_files(sources, scenes)[1]


def labels_from_table(table: "pl.DataFrame", scenes: Sequence[Scene], settings: Settings | None = None) -> Events:
    """A data frame with the columns of a labels CSV."""
    return label_reader(settings).in_table(table, scenes)[1]


def labels_in_files(
    sources: Sequence[Source], scenes: Sequence[Scene], events: Sequence[str], settings: Settings
) -> Labelled:
    scenes, labels = label_reader(settings).in_files(sources, scenes, events)
    return scenes, labels


def need_tracks(sources: Sequence[Source], settings: Settings) -> bool:
    return label_reader(settings).need_tracks(sources)
