"""The command that gives time budgets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hyster_ilp.base.errors import HysterError
from hyster_ilp.cli.arguments import Json, split_settings
from hyster_ilp.cli.console import percent, print_json, print_table
from hyster_ilp.io.suffixes import CSV, check_suffix

if TYPE_CHECKING:
    import polars as pl

_ROWS_SHOWN = 200  # of a table that is also written to a file


def summary(
    events: Annotated[
        list[str],
        Argument(metavar="EVENTS... [KEY=VALUE]...", help="Files or folders of events or labels, then any settings."),
    ],
    tracks: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Their tracks, for each recording's length and frame rate.")
    ] = None,
    labels: Annotated[list[Path] | None, Option(metavar="PATH", help="Labels to measure the agreement with.")] = None,
    bin_seconds: Annotated[
        float | None, Option("--bin", metavar="SECONDS", help="The length of each time bin.")
    ] = None,
    symmetric: Annotated[
        list[str] | None, Option(metavar="EVENT", help="An event whose objects the labels may have in either order.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="The CSV file of time budgets to write.")] = None,
    agreement_out: Annotated[Path | None, Option(metavar="FILE", help="The CSV file of agreement to write.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="The ethogram to draw: PNG, SVG or PDF.")] = None,
    as_json: Json = False,
) -> None:
    """Give each event's count, time, bout length and latency."""
    from hyster_ilp.api import summarising
    from hyster_ilp.api.reading import read_tracks
    from hyster_ilp.io.table import write_table
    from hyster_ilp.report.layouts import check_picture

    if agreement_out and not labels:
        raise HysterError("--agreement-out needs labels to agree with. Give --labels PATH too.")
    for path in (out, agreement_out):
        check_suffix(path, CSV)
    if plot:
        check_picture(plot)
    sources, settings = split_settings(events, outputs=[out, agreement_out, plot], holding="events")
    scenes = read_tracks(tracks, settings).scenes if tracks else None
    made = summarising.summary(
        sources, scenes, labels or None, bin_seconds=bin_seconds, symmetric=symmetric or (), settings=settings
    )
    if plot:
        made.plot(plot)
    for path, table in ((out, made.budgets), (agreement_out, made.agreement)):
        if path:
            write_table(path, table.columns, table.iter_rows())
    if as_json:
        print_json({"unit": made.unit, "budgets": made.budgets.to_dicts(), "agreement": made.agreement.to_dicts()})
        return
    _show(made.budgets.drop("unit", "coded", *() if bin_seconds else ("start", "end")), bool(out))
    print(f"\nTimes are in {made.unit}." + " For seconds, give read.fps." * (made.unit == "frames"))
    if made.budgets["coded"].null_count():
        print("For shares, give --tracks: the events do not say how long each recording is.")
    if labels:
        print()
        _show(made.agreement, bool(agreement_out))
    if written := [str(path) for path in (out, agreement_out, plot) if path]:
        print(f"Wrote {' and '.join(written)}.")


def _show(table: "pl.DataFrame", is_written: bool) -> None:
    """Without the columns that are empty throughout."""
    columns = [name for name in table.columns if any(cell not in (None, "") for cell in table[name])]
    shown = table.head(_ROWS_SHOWN) if is_written else table
    print_table(columns, ([_cell(name, row[name]) for name in columns] for row in shown.iter_rows(named=True)))
    if len(shown) < len(table):
        print(f"and {len(table) - len(shown):,} more rows")


def _cell(column: str, value: object) -> object:
    if not isinstance(value, float) or column in ("precision", "recall", "f1", "kappa"):
        return value
    return percent(value) if column == "share" else f"{value:.2f}"
