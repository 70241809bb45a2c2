"""The command that checks spatial facts."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hyster_ilp.base.errors import HysterError, warn
from hyster_ilp.base.files import check_output
from hyster_ilp.cli.arguments import Json
from hyster_ilp.cli.console import print_json


def check(
    file: Annotated[Path, Argument(metavar="FILE", help="A file of spatial facts.")],
    plot: Annotated[Path | None, Option(metavar="FILE", help="A picture to draw the geometry in.")] = None,
    between: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="List the relations that these two can still have.")
    ] = None,
    relation: Annotated[
        str | None, Option(metavar="NAME", help="The family for --between: topology or time by default.")
    ] = None,
    frame: Annotated[int | None, Option(help="The frame for --between and --plot.")] = None,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="After this, the answer is unknown.")] = 30,
    as_json: Json = False,
) -> None:
    """Say whether spatial facts can all hold."""
    from hyster_ilp.api import facts
    from hyster_ilp.report.layouts import check_picture, plot_layout

    if relation and not between:
        raise HysterError("--relation goes with --between A B.")
    if plot:
        check_output(plot)
        check_picture(plot)
    verdict = facts.check(file, time_limit)
    asks = between and verdict.status != "inconsistent"
    options = facts.still_possible(file, between, relation, frame, time_limit) if between and asks else {}
    possible, undecided = ([name for name in options if options[name] == own] for own in ("consistent", "unknown"))
    if plot and verdict.layout:
        plot_layout(plot, verdict.layout, frame)
    elif plot:
        cause = "Give the entities types" if verdict.status == "consistent" else f"The answer is {verdict.status}"
        warn(f"Nothing was drawn. {cause}.")
    if as_json:
        conflict = [{"fact": text, "where": where} for text, where in verdict.conflict]
        result = {"status": verdict.status, "witness": verdict.witness, "conflict": conflict}
        print_json(result | ({"possible": possible, "undecided": undecided} if between else {}))
        return
    print(verdict.status)
    if between and asks:
        print(f"Possible between {' and '.join(between)}: {', '.join(possible) or 'none for certain'}")
        print(f"Not decided: {', '.join(undecided)}\n" * bool(undecided), end="")
    elif verdict.status == "unknown":
        print("No geometry was found, and no proof that there is none. A longer --time-limit may help.")
    else:
        for line in [*verdict.witness, *(f"{text}  % {where}" for text, where in verdict.conflict)]:
            print(line)
