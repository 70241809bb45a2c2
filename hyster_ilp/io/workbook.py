"""The sheets of an Excel workbook, each as a text file of its own. Formulas and macros are never run."""

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from io import StringIO

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.ledger import note_input
from hyster_ilp.io.binary import refuse_large
from hyster_ilp.io.format import InputFile

WORKBOOKS = (".xlsx", ".xlsm")
_CELL_BYTES = 32  # what the library takes for each cell of a sheet's rectangle, filled or not
_ROW_OR_CELL = re.compile(rb"<(?:\w+:)?(row|c)\b([^<>]*)>")
_PLACE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,9})(\d{1,15})""")


def sheets_of(file: InputFile) -> Iterator[tuple[str, InputFile]]:
    """Each sheet's name, and its cells as CSV, with a line for each row."""
    from python_calamine import CalamineError, CalamineWorkbook

    note_input(file.path)
    try:
        _check_size(file)
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            for name in book.sheet_names:
                rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                csv.writer(text := StringIO(), lineterminator="\n").writerows(map(_as_text, row) for row in rows)
                yield name, replace(file, content=text.getvalue())
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        raise HysterError(f"{file.path}: cannot be read as an Excel workbook. Is it cut short?") from None


def _check_size(file: InputFile) -> None:
    with zipfile.ZipFile(file.path) as archive:
        refuse_large(file.path, "unpacked, it", sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if name.endswith(".xml"):
                width, height = _extent(archive.read(name))
                refuse_large(file.path, f"a sheet of {width:,} by {height:,} cells", width * height * _CELL_BYTES)


def _extent(sheet: bytes) -> tuple[int, int]:
    """The columns and rows that its cells reach. Each may say where it is, or else follows the one before."""
    width = height = column = row = 0
    for tag, attributes in _ROW_OR_CELL.findall(sheet):
        place = _PLACE.search(attributes)
        letters, number = place.groups() if place else (b"", b"")
        row = int(number) if number else row + (tag == b"row")
        column = 0 if tag == b"row" else _column_number(letters) if letters else column + 1
        if tag == b"c" and not attributes.endswith(b"/"):  # or else it is only formatted
            width, height = max(width, column), max(height, row)
    return width, height


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _as_text(cell: object) -> str:
    """Excel holds every number as a float."""
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("\n", " ")
