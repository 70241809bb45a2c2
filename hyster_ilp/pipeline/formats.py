"""The formats, in the order in which they are tried. A new one is a module with a `FORMAT`, listed here."""

from collections.abc import Iterator
from pathlib import Path

from hyster_ilp.io.format import Format, InputFile
from hyster_ilp.io.labels import boris, events_csv, groups
from hyster_ilp.io.tracks import caviar, coco_video, cvat, deeplabcut, lund, mot, pedestrians, tracks_csv

_GENERAL = (coco_video, caviar, cvat, lund, groups, deeplabcut, boris, tracks_csv, events_csv, pedestrians, mot)


class Formats:
    """The general formats, after any that a domain plugs in."""

    def __init__(self, *plugged_in: Format) -> None:
        self._all = (*plugged_in, *(module.FORMAT for module in _GENERAL))
        self.suffixes = {suffix for known in self for suffix in known.suffixes}
        self._alone = tuple(self.suffixes.difference(*(known.suffixes for known in self if known.companions)))

    def __iter__(self) -> Iterator[Format]:
        return iter(self._all)

    def of(self, file: InputFile, named: bool, labels_first: bool = False) -> Format | None:
        """A file that the user names is tried as a table if its suffix says nothing."""
        suffix = file.path.suffix.lower()
        if named and suffix not in self.suffixes:
            suffix = ".txt"
        formats = sorted(self, key=lambda known: known.has_tracks) if labels_first else self
        return next((known for known in formats if suffix in known.suffixes and known.recognises(file)), None)

    def possible_companions(self, path: str) -> list[Path]:
        """The files that might be read with this one, judging by its name."""
        if path.lower().endswith(self._alone):
            return []
        return [other for known in self if known.companions for other in known.companions(Path(path))]
