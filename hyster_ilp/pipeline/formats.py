"""Finding which format a file has, and which other files go with it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from os.path import splitext
from pathlib import Path

from hyster_ilp.io.binary import binary_kind
from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.hdf5 import HDF5
from hyster_ilp.io.parquet import PARQUET
from hyster_ilp.io.workbook import WORKBOOKS, sheets_of

_NO_COMPANIONS = ".json"  # such a file is read alone, whatever its format
_STORED_TWICE = (*HDF5, *PARQUET, *WORKBOOKS)  # tools write these beside a CSV file of the same name and content


class Formats:
    """The general formats, after any that a domain plugs in. They are imported only once a file needs them."""

    def __init__(self, *plugged_in: Format) -> None:
        self._plugged_in = plugged_in

    def __iter__(self) -> Iterator[Format]:
        yield from self._plugged_in

        from hyster_ilp.pipeline.general_formats import GENERAL

        yield from GENERAL

    @cached_property
    def suffixes(self) -> set[str]:
        return {*WORKBOOKS, *(suffix for known in self for suffix in known.suffixes)}

    @cached_property
    def _alone(self) -> tuple[str, ...]:
        return tuple(self.suffixes.difference(*(known.suffixes for known in self if known.companions)))

    def of(self, file: InputFile, named: bool, labels_first: bool = False) -> Format | None:
        """A file that the user names is tried by its first bytes, or else as a table, if its suffix says nothing."""
        suffix = file.path.suffix.lower()
        if named and (kind := binary_kind(file.path)) and suffix not in (*WORKBOOKS, ".mat"):
            suffix = kind.suffixes[0] if kind.suffixes else ".txt"
        elif named and suffix not in WORKBOOKS and not any(suffix in known.suffixes for known in self):
            suffix = ".txt"
        if suffix in WORKBOOKS:
            is_lock = file.path.name.startswith("~$")  # which Excel keeps beside a workbook that is open
            return None if is_lock else self._of_workbook(file, labels_first)
        return self._first(file, suffix, labels_first)

    def _first(self, file: InputFile, suffix: str, labels_first: bool) -> Format | None:
        formats = sorted(self, key=lambda known: known.has_tracks) if labels_first else self
        return next((known for known in formats if suffix in known.suffixes and known.recognises(file)), None)

    def _of_workbook(self, file: InputFile, labels_first: bool) -> Format | None:
        """Each sheet is tried as a table. Those that hold what is wanted are read, or else the others."""
        tried = [(name, sheet, self._first(sheet, ".csv", labels_first)) for name, sheet in sheets_of(file)]
        found = [(name, sheet, known) for name, sheet, known in tried if known]
        wanted = [own for own in found if (own[2].has_labels if labels_first else own[2].has_tracks)] or found
        if not wanted:
            file.content = tried[0][1].content if tried else ""  # so that a message can say which column it lacks
            return None
        return replace(wanted[0][2], read=partial(_read_sheets, wanted), stream=None)

    def to_read(self, paths: Sequence[str], named: Collection[str]) -> list[str]:
        """The files that each begin a recording. The rest are read with one of these, or hold the same again."""
        if all(path.endswith(_NO_COMPANIONS) for path in paths):
            return list(paths)
        exported = {path[:-4] for path in paths if path.endswith(".csv")}
        spread = [known.recording for known in self if known.recording]
        kept, recordings = [], set()
        for path in paths:
            if path.endswith(_STORED_TWICE) and path not in named and splitext(path)[0] in exported:  # noqa: PTH122
                continue
            recording = next(filter(None, (name_of(path) for name_of in spread)), None)
            if recording is None or recording not in recordings:
                kept.append(path)
                recordings.add(recording)
        return kept

    def possible_companions(self, path: str) -> list[Path]:
        """The files that might be read with this one."""
        if path.endswith(_NO_COMPANIONS) or path.lower().endswith(self._alone):
            return []
        return [other for known in self if known.companions for other in known.companions(Path(path))]


def _read_sheets(sheets: Sequence[tuple[str, InputFile, Format]], file: InputFile) -> Contents:
    """Where there are several, each is called as in `book [day 1].xlsx`, in messages and in its scene's name."""
    whole = Contents()
    for name, sheet, known in sheets:
        path = file.path.with_name(f"{file.path.stem} [{name.replace('/', ' ')}]{file.path.suffix}")
        own = known.read(replace(sheet, path=path) if len(sheets) > 1 else sheet)
        whole = Contents(whole.scenes + own.scenes, whole.labels + own.labels, whole.codings + own.codings)
    return whole
