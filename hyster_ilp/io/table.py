"""Tables of text cells that remember their line numbers, and how cells become names, numbers and times."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import write_text
from hyster_ilp.io.parquet import in_plain_types
from hyster_ilp.io.settings import Columns

if TYPE_CHECKING:
    import polars as pl

LINE = " line"  # no heading has a space in it
NOT_A_NUMBER = ["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"]
_ROWS_IN_A_PIECE = 100_000
# What a spreadsheet would run as a formula, or we would read as a decimal. It is written behind an apostrophe.
_GUARDED = r"'*(?:[=+\-@\t\r]|(?:[0-9]*[.,][0-9]+|[0-9]+[.,]?[0-9]*[eE][-+]?[0-9]+)$)"
_NEEDS_GUARD = re.compile(rf"(?!-[0-9]+\Z){_GUARDED}")
_PER_SECOND = {"s": 1, "ms": 1e3, "msec": 1e3, "milliseconds": 1e3, "us": 1e6, "ns": 1e9}
_CLOCK_TIME = r"^(?:0\sdays\s)?(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)$"  # pandas writes a duration with its days


def heading(cell: str) -> str:
    """`Pos X (px)` is `pos_x_px`. Marks are kept, since some scripts write their vowels with them."""
    letters = unicodedata.normalize("NFC", cell.lower())
    return "_".join("".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in letters).split())


def find_columns(headings: Sequence[str], synonyms: Mapping[str, str], chosen: Columns | None = None) -> dict[str, str]:
    """The heading for each of our names: the one that the user chose, or else the first synonym that is there."""
    found = {
        name: heading(title)
        for name, title in vars(chosen or Columns()).items()
        if title and name in synonyms and heading(title) in headings
    }
    free = {title.replace("_", ""): title for title in reversed(headings) if title not in found.values()}
    for name, others in synonyms.items():
        spellings = [word.replace("_", "") for word in (name, *others.split())]
        if name not in found and (title := next((free.pop(word) for word in spellings if word in free), None)):
            found[name] = title
    return found


def as_text(cells: "pl.Series") -> "pl.Series":
    """Data frames write the id 12 as 12.0, once its column has an empty cell."""
    return cells.str.replace(f"^'({_GUARDED})|^(-?[0-9]+)[.,]0+$", "${1}${2}")


def cell_as_text(cell: str) -> str:
    """The same for one cell."""
    return re.sub(f"^'({_GUARDED})|^(-?[0-9]+)[.,]0+$", r"\1\2", cell)


@lru_cache(maxsize=4096)  # a table repeats a few names
def guarded(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


@dataclass(frozen=True)
class Table:
    path: Path
    cells: "pl.DataFrame"
    decimal_comma: bool

    @property
    def headings(self) -> list[str]:
        return [name for name in self.cells.columns if name != LINE]

    @property
    def lines(self) -> "pl.Series":
        return self.cells[LINE]

    def text(self, column: str) -> "pl.Series":
        return as_text(self.cells[column])

    def optional(self, column: str | None) -> list[str]:
        return self.text(column).to_list() if column else [""] * len(self.cells)

    def names(self, column: str) -> "pl.Series":
        """A column that must be filled in."""
        self.refuse_empty(column)
        return self.text(column)

    def refuse_empty(self, column: str) -> None:
        self.refuse(self.cells[column] == "", f"{column} is empty. Fill it in, or delete the row.")

    def numbers(self, column: str) -> "pl.Series":
        """Null where the cell has no value."""
        import polars as pl

        text = self.cells[column]
        values = text.cast(pl.Float64, strict=False)
        if values.is_finite().all() and values.null_count() == (text == "").sum():
            return values  # every cell is a plain number or empty, as is usual
        if values.null_count():
            text = text.str.replace("\N{MINUS SIGN}", "-", literal=True)
            if self.decimal_comma and text.str.contains(",", literal=True).any():
                self.refuse_cell(
                    text.str.contains(".", literal=True),
                    column,
                    "but the column also has commas. Use one decimal mark and no thousands separator.",
                )
                text = text.str.replace(",", ".", literal=True)
            values = text.cast(pl.Float64, strict=False)
        unread = ~values.is_finite().fill_null(False)
        if unread.any():
            faulty = unread & ~text.str.to_lowercase().is_in(NOT_A_NUMBER)
            self.refuse_cell(faulty, column, "which is not a number. Correct it, or empty the cell.")
        return values.fill_nan(None)

    def frames(self, column: str, advice: str = "Correct it.") -> "pl.Series":
        import polars as pl

        plain = self.cells[column].cast(pl.Int32, strict=False)
        if not plain.null_count():  # as is usual
            return plain.cast(pl.Int64)
        self.refuse_cell(
            self.cells[column].str.contains(r"^[1-9]\d{0,2}[.,]\d{3}$"),
            column,
            f"but frame numbers have no decimals and no thousands separator. {advice}",
        )
        values = self.numbers(column)
        whole = ((values == values.floor()) & (values.abs() < 2**53)).fill_null(False)
        self.refuse_cell(~whole, column, f"which is not a whole frame number. {advice}")
        return values.cast(pl.Int64)

    def seconds(self, column: str) -> "pl.Series":
        """Numbers, `h:mm:ss`, or ISO dates and times. A heading such as `time_ms` gives another unit."""
        import polars as pl

        text = self.cells[column]
        if not text.str.contains(":", literal=True).any():
            numbers = self.numbers(column)
            # As seconds since 1970, anything past 10^11 would be thousands of years away.
            since_1970 = next((unit for unit in (1e9, 1e6, 1e3) if (numbers > 1e8 * unit).mean() == 1), 1)
            return numbers / _PER_SECOND.get(column.rpartition("_")[2], since_1970)
        parts = text.str.extract_groups(_CLOCK_TIME).struct.unnest()
        hours, minutes, seconds = (part.str.replace(",", ".").cast(pl.Float64) for part in parts)
        values = hours.fill_null(0) * 3600 + minutes * 60 + seconds
        iso = text.str.replace("T", " ").str.strip_suffix("Z").str.strip_suffix("+00:00")
        values = values.fill_null(iso.str.to_datetime("%F %T%.f", time_unit="us", strict=False).dt.epoch("us") / 1e6)
        faulty = values.is_null() & (text != "")
        self.refuse_cell(faulty, column, "which is not a time. Write seconds, h:mm:ss or 2024-12-31 23:59:59.")
        return values

    def refuse(self, faulty: "pl.Series", message: str) -> None:
        """Stop at the first faulty row."""
        if faulty.any():
            self.refuse_row(int(faulty.arg_true()[0]), message)

    def refuse_cell(self, faulty: "pl.Series", column: str, complaint: str) -> None:
        if faulty.any():
            self.refuse(faulty, f"{column} is {self.cells[column].filter(faulty)[0][:60]!r}, {complaint}")

    def refuse_row(self, index: int, message: str) -> NoReturn:
        raise HysterError(f"{self.path}:{self.lines[index]}: {message}")


def refuse_twins(place: str, headings: Sequence[str]) -> None:
    seen = set()
    for name in filter(None, headings):
        if name in seen:
            raise HysterError(f"{place}: two columns are named {name}. Rename one.")
        seen.add(name)


def tables_from(path: Path, frame: "pl.DataFrame") -> Iterator[Table]:
    """A data frame in pieces, as though it had been saved. Its rows count from 0."""
    import polars as pl

    headings = {name: heading(name) for name in frame.columns if heading(name)}
    refuse_twins(str(path), list(headings.values()))
    for start in range(0, len(frame) or 1, _ROWS_IN_A_PIECE):
        piece = in_plain_types(frame.slice(start, _ROWS_IN_A_PIECE))
        try:
            cells = piece.select(piece[name].cast(pl.String).alias(new) for name, new in headings.items())
        except pl.exceptions.PolarsError:
            raise HysterError(f"{path}: has a column that holds neither text nor numbers. Drop it.") from None
        cells = cells.select(pl.all().fill_null("").str.strip_chars().str.normalize("NFC"))
        yield Table(path, cells.with_row_index(LINE, offset=start), decimal_comma=False)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(path, as_csv([header, *rows]))


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    writer = csv.writer(text := StringIO(), lineterminator="\n")
    writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()
