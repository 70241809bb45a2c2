"""Finding the table in a text file as people save it, and reading it a piece at a time."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import HEADER_WITHIN, InputFile
from hyster_ilp.io.table import LINE, Table, heading, refuse_twins

_SEPARATORS = ",;\t|"
_SPACES = " "  # any run of blanks
_PIECE = 4_000_000  # characters
_TOTAL = re.compile(r"((grand )?totals?|sum|average):?", re.IGNORECASE)  # as a spreadsheet adds
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)


class Row(NamedTuple):
    """One way to split a line."""

    number: int
    start: int  # where the line is in the text
    end: int
    separator: str
    cells: list[str]

    @property
    def headings(self) -> list[str]:
        return list(map(heading, self.cells))


def top_rows(text: str, within: int | None = HEADER_WITHIN) -> Iterator[Row]:
    """The first lines that are not empty, split by each separator that they have."""
    for number, line in enumerate(islice(re.finditer(r"^.*$", text, re.MULTILINE), within), start=1):
        content = line[0][: csv.field_size_limit()].replace("\0", "")
        splits = {
            separator: next(csv.reader([content], delimiter=separator, skipinitialspace=True))
            for separator in _SEPARATORS
            if separator in content.strip()
        }
        for separator, cells in (splits or {_SPACES: content.split()}).items():
            if any(cell.strip() for cell in cells):
                yield Row(number, line.start(), line.end() + 1, separator, [cell.strip() for cell in cells])


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


@dataclass(frozen=True)
class Sheet:
    file: InputFile
    headings: Sequence[str]  # empty for a column that has none
    separator: str
    start: int  # where its rows begin in the text
    line: int  # and on which line

    @classmethod
    def under(cls, file: InputFile, header: Row, headings: Sequence[str] | None = None) -> "Sheet":
        return cls(file, headings or header.headings, header.separator, header.end, header.number + 1)

    def whole(self) -> Table:
        return self._table(self.file.text[self.start :], self.line)

    def pieces(self, needed: Sequence[str] = ()) -> Iterator[Table]:
        """At least one table. Cells as text take many times the memory of their values, so no long file is held so.

        A last row that stops before one of the `needed` columns is refused.
        """
        held: list[str] = []  # a quoted cell may hold line ends, and so run on into the next block
        skipped, line, quotes = 0, self.line, 0
        for block in self.file.blocks(_PIECE):
            held.append(block[max(self.start - skipped, 0) :])
            skipped += len(block)
            if '"' in held[-1]:  # which is far quicker to find out than how many
                quotes += held[-1].count('"')
            if held[-1].endswith("\n") and not quotes % 2:
                text, held = "".join(held), []
                yield self._table(text, line)
                line += text.count("\n")
        if (text := "".join(held)) or line == self.line:
            self._refuse_short_end(text, line, needed)
            yield self._table(text, line)

    def _table(self, text: str, line: int) -> Table:
        import polars as pl

        path = self.file.path
        named = {name: index for index, name in reversed(list(enumerate(self.headings))) if name}
        # One more column than the header has catches the cells that would otherwise be dropped.
        columns = [name if named.get(name) == index else f" {index}" for index, name in enumerate([*self.headings, ""])]
        separator = self.separator
        if separator == _SPACES:
            text, separator = "\n".join("\t".join(row.split()) for row in text.split("\n")), "\t"
        try:
            cells = pl.read_csv(
                f"{separator * len(columns)}\n{text}".replace("\0", "").encode(),  # the first row sets the width
                has_header=False,
                separator=separator,
                schema=dict.fromkeys(columns, pl.String),
                truncate_ragged_lines=True,
                extra_columns="ignore",
                empty_string_is_null=False,
            )[1:]
        except pl.exceptions.PolarsError:
            odd = next((index for index, row in enumerate(text.split("\n")) if row.count('"') % 2), 0)
            raise HysterError(
                f"{path}:{line + odd}: cannot be read as CSV. Look for a quotation mark that is not closed."
            ) from None
        if any(column.has_nulls() for column in cells):
            cells = cells.fill_null("")
        lines = pl.int_range(line, line + len(cells), dtype=pl.UInt32)
        if '"' in text:
            breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
            lines += breaks.cum_sum() - breaks
            cells = cells.with_columns(pl.all().str.replace(r'^\s+"(.*)"\s*$', "${1}"))
        has_blanks = not text.isascii() or " " in text or "\t" in text or '"' in text
        cells = cells.select(lines.alias(LINE), pl.all().str.strip_chars() if has_blanks else pl.all())
        if (cells[columns[0]] == "").any():
            cells = cells.filter(pl.any_horizontal(pl.col(columns) != ""))
        if len(cells) > 2 and _TOTAL.fullmatch(last := cells[-1, 1]) and (cells[:, 1] == last).sum() == 1:
            self.file.note(1, "row", f"called {last} under the table, which was left out")
            cells = cells[:-1]
        Table(path, cells, False).refuse(
            cells[columns[-1]] != "",
            f"has more cells than the {len(self.headings)} above it. Quote any cell with {separator!r} in it.",
        )
        # A data frame that is indexed by one of its columns writes it twice, as trackpy's does.
        for name, column in zip(self.headings, columns, strict=False):
            if name and name != column and not (len(cells) and cells[name].equals(cells[column])):
                refuse_twins(f"{path}:{self.line - 1}", [name, name])
        return Table(path, cells.select(LINE, *sorted(named, key=named.__getitem__)), decimal_comma=separator != ",")

    def refuse_cut_short(self, needed: Sequence[str]) -> None:
        self._refuse_short_end(self.file.text[self.start :], self.line, needed)

    def _refuse_short_end(self, text: str, line: int, needed: Sequence[str]) -> None:
        last = text[text.rfind("\n") + 1 :].strip(" ")
        cells = last.split(None if self.separator == _SPACES else self.separator)
        if last.strip() and len(cells) <= max(map(self.headings.index, needed), default=0):
            line += text.count("\n")
            raise HysterError(f"{self.file.path}:{line}: the last row stops early. Is the file cut short?")


def find_sheet(
    file: InputFile, fits: Callable[[list[str]], object], within: int | None = HEADER_WITHIN
) -> Sheet | None:
    """The line that has the right headings also shows which separator is in use."""
    in_words = None  # which may be only a title
    for row in top_rows(file.head if within else file.text, within):
        if fits(row.headings):
            if row.separator != _SPACES:
                return Sheet.under(file, row)
            in_words = Sheet.under(file, row)
    return in_words


def nearest_header(file: InputFile, count: Callable[[list[str]], int]) -> Row | None:
    """The line that has most of what a header needs."""
    rows = list(top_rows(file.head))
    rows = [row for row in rows if row.separator != _SPACES] or rows
    return max(rows, key=lambda row: (count(row.headings), -row.number, len(row.cells)), default=None)


def first_numbers(file: InputFile) -> Row | None:
    """The first row of a table of numbers that has no header, though it may have a title."""
    above: list[Row] = []
    for row in top_rows(file.head):
        cells = row.cells[: max(index for index, cell in enumerate(row.cells) if cell) + 1]
        if len(cells) >= 4 and is_number(cells[0]) and sum(map(is_number, cells)) > len(cells) / 2:
            headers = [line for line in above if line.number < row.number and line.separator == row.separator]
            if any(len(list(filter(None, line.cells))) in (len(cells) - 1, len(cells)) for line in headers):
                return None
            return row._replace(cells=[cell.replace(",", ".").replace("\N{MINUS SIGN}", "-") for cell in cells])
        above.append(row)
    return None


def sheet_from(file: InputFile, first: Row, headings: Sequence[str]) -> Sheet:
    """A table with no header, from its first row on."""
    return Sheet(file, headings, first.separator, first.start, first.number)
