"""Metrica Sports' tracking CSV: rows of teams and of shirts, then a name over each pair of columns.

Each team has a file of its own, and both have the ball. They are read as one scene.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.sheet import Sheet, find_sheet, top_rows
from hyster_ilp.io.table import Table
from hyster_ilp.io.tracks.tracks_csv import scenes_in_tables

_MOMENT = ["period", "frame", "time_s"]
_OF_A_TEAM = re.compile(r"(.*)_(Home|Away)_Team(\.csv)")


def _sheet(file: InputFile) -> Sheet | None:
    def fits(headings: list[str]) -> bool:
        return headings[:3] == _MOMENT and any(headings[3:4]) and not any(headings[4::2])

    return find_sheet(file, fits) if file.mentions("period") else None


def _recording(path: str) -> str | None:
    found = path.endswith("_Team.csv") and _OF_A_TEAM.fullmatch(path)
    return found[1] if found and _sheet(InputFile(Path(path))) else None


def _other_team(path: Path) -> list[Path]:
    if not (found := _OF_A_TEAM.fullmatch(path.name)):
        return []
    return [path.with_name(f"{found[1]}_{'Away' if found[2] == 'Home' else 'Home'}_Team{found[3]}")]


def _tables(file: InputFile, sheet: Sheet, done: set[str]) -> Iterator[Table]:
    """A table with a row for each player and frame. Those who are `done` are left out, and the others join them."""
    import polars as pl

    columns = {name: index for index, name in enumerate(sheet.headings) if name and index >= len(_MOMENT)}
    above = (row.cells for row in top_rows(file.head, sheet.line - 2) if row.separator == sheet.separator)
    named = (cells for cells in above if re.search(r"[^\W\d]", "".join(cells[len(_MOMENT) :])))
    teams = dict(enumerate(next(named, ())))
    pairs = [f"{name}_{axis}" for name in sheet.headings[len(_MOMENT) :: 2] if name for axis in "xy"]
    wanted = [name for name in columns if name not in done]
    done.update(columns)
    for table in replace(sheet, headings=[*_MOMENT, *pairs]).pieces(pairs):
        each = (
            table.cells.select(
                table.lines,
                *_MOMENT,
                object=pl.lit(name),
                x=f"{name}_x",
                y=f"{name}_y",
                team=pl.lit(teams.get(columns[name], "").lower()),
            )
            for name in wanted
        )
        if wanted:
            yield replace(table, cells=pl.concat(each))


def _read(file: InputFile) -> Contents:
    others = [replace(file, path=path) for path in _other_team(file.path) if path.is_file()]
    sheets = [(own, sheet) for own in (file, *others) if (sheet := _sheet(own))]

    def tables() -> Iterator[Table]:
        done: set[str] = set()
        for own, sheet in sheets:
            yield from _tables(own, sheet, done)

    name = _OF_A_TEAM.sub(r"\1", file.path.name) if len(sheets) > 1 else file.path.stem
    return Contents(list(scenes_in_tables(file, tables, name)), companions=[own.path for own, _ in sheets[1:]])


FORMAT = Format("Metrica", TABLES, _sheet, _read, companions=_other_team, recording=_recording)
