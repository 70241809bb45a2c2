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
_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)["'][^>]*[^/]>""")  # a cell or a row that is not empty


def sheets_of(file: InputFile) -> Iterator[tuple[str, InputFile]]:
    """Each sheet's name, and its cells as CSV, with a line for each row."""
    from python_calamine import CalamineError, CalamineWorkbook

    note_input(file.path)
    try:
        _check_size(file)
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            for name in book.sheet_names:
                rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                csv.writer(text := StringIO(), lineterminator="\n").writerows(map(_as_text, row) for row in rows)
                yield name, replace(file, content=text.getvalue())
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        raise HysterError(f"{file.path}: cannot be read as an Excel workbook. Is it cut short?") from None


def _check_size(file: InputFile) -> None:
    with zipfile.ZipFile(file.path) as archive:
        refuse_large(file.path, "unpacked, it", sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if "worksheets/" in name and (cells := _CELL.findall(archive.read(name))):
                letters = max((column.upper() for column, _ in cells), key=lambda column: (len(column), column))
                width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
                height = max(int(row) for _, row in cells)
                refuse_large(
                    file.path, f"a sheet that reaches {letters.decode()}{height}", width * height * _CELL_BYTES
                )


def _as_text(cell: object) -> str:
    """Excel holds every number as a float."""
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("\n", " ")
