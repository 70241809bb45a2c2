"""Tables of results: their summary over seeds, and the files that a paper takes."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev

from hyster_ilp.base.files import write_text
from hyster_ilp.io.table import write_table

Cell = str | int | float | None
Row = dict[str, Cell]

SECONDS = "seconds"  # the one column that a rerun does not repeat
OVER_SEEDS = " over seeds"  # ends the title of a summary
_MARGIN = " ±"  # ends the heading of the half-width of a mean's interval
_CONFIDENCE = 0.95
_NAMING = ("scenes",)  # columns of numbers that say which row it is, as those of text do
_IN_LATEX = {own: f"\\{own}" for own in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # or it would be an argument of the line break before it
    "*": "{*}",
    "\n": " ",
}


def headings(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def over_seeds(rows: Sequence[Row]) -> list[Row]:
    """One row for those that differ only in their seed, with each number's mean and Student's interval for it."""
    columns = [key for key in headings(rows) if key != "seed"]
    naming = [key for key in columns if key in _NAMING or any(isinstance(row.get(key), str) for row in rows)]
    groups: dict[tuple[Cell, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row.get(key) for key in naming), []).append(row)
    summary = []
    for names, group in groups.items():
        summed: Row = dict(zip(naming, names, strict=True)) | {"seeds": len(group)}
        for key in (key for key in columns if key not in naming):
            values = [value for row in group if isinstance(value := row.get(key), int | float)]
            summed |= {key: fmean(values) if values else None, key + _MARGIN: _margin(values)}
        summary.append(summed)
    return summary


def _margin(values: Sequence[float]) -> float | None:
    from scipy.special import stdtrit

    if len(values) < 2:
        return None
    return float(stdtrit(len(values) - 1, (1 + _CONFIDENCE) / 2)) * stdev(values) / math.sqrt(len(values))


def as_shown(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    """Headings and cells as text, with each margin beside its mean, and as many decimals throughout a column."""
    columns = [key for key in headings(rows) if not key.endswith(_MARGIN)]
    are_shares = {
        key: key not in (SECONDS, "conditions")
        and all(abs(value) <= 1 for row in rows if isinstance(value := row.get(key), float))
        for key in columns
    }

    def shown(row: Row, key: str) -> str:
        numbers = [value for value in (row.get(key), row.get(key + _MARGIN)) if value is not None]
        decimals = 3 if are_shares[key] else 1
        return " ± ".join(f"{value:.{decimals}f}" if isinstance(value, float) else str(value) for value in numbers)

    return columns, [[shown(row, key) for key in columns] for row in rows]


def write_tables(folder: Path, tables: Mapping[str, Sequence[Row]]) -> None:
    """Each as CSV, with all its digits, and as a LaTeX tabular that needs the package booktabs."""
    for title, rows in tables.items():
        name, columns = re.sub(r"[^\w-]+", "_", title).strip("_") or "table", headings(rows)
        write_table(folder / f"{name}.csv", columns, ([row.get(key) for key in columns] for row in rows))
        write_text(folder / f"{name}.tex", _as_latex(rows))


def _as_latex(rows: Sequence[Row]) -> str:
    columns, cells = as_shown(rows)
    alignment = "".join("l" if any(isinstance(row.get(key), str) for row in rows) else "r" for key in columns)
    first, *rest = (" & ".join(map(_escaped, line)) + r" \\" for line in (columns, *cells))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", first, r"\midrule", *rest, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _escaped(text: str) -> str:
    return "".join(_IN_LATEX.get(character, character) for character in text).replace("±", r"$\pm$")
