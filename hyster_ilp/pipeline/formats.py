"""The formats, in the order in which they are tried. A new one is a module with a `FORMAT`, listed here."""

from pathlib import Path

from hyster_ilp.domains.clevrer.formats import proposals as clevrer_proposals
from hyster_ilp.domains.clevrer.formats import tracks as clevrer_tracks
from hyster_ilp.io.format import Format, InputFile
from hyster_ilp.io.labels import boris, events_csv, groups
from hyster_ilp.io.tracks import caviar, coco_video, cvat, deeplabcut, lund, mot, pedestrians, tracks_csv

FORMATS = tuple(
    module.FORMAT
    for module in (
        clevrer_tracks,
        clevrer_proposals,
        coco_video,
        caviar,
        cvat,
        lund,
        groups,
        deeplabcut,
        boris,
        tracks_csv,
        events_csv,
        pedestrians,
        mot,
    )
)
SUFFIXES = {suffix for known in FORMATS for suffix in known.suffixes}
_ALONE = tuple(SUFFIXES.difference(*(known.suffixes for known in FORMATS if known.companions)))


def possible_companions(path: str) -> list[Path]:
    """The files that might be read with this one, judging by its name."""
    if path.lower().endswith(_ALONE):
        return []
    return [other for known in FORMATS if known.companions for other in known.companions(Path(path))]


def format_of(file: InputFile, named: bool, labels_first: bool = False) -> Format | None:
    """A file that the user names is tried as a table if its suffix says nothing."""
    suffix = file.path.suffix.lower()
    if named and suffix not in SUFFIXES:
        suffix = ".txt"
    formats = sorted(FORMATS, key=lambda known: known.has_tracks) if labels_first else FORMATS
    return next((known for known in formats if suffix in known.suffixes and known.recognises(file)), None)
