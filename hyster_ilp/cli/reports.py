"""The command that writes a report."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Option

from hyster_ilp.base.errors import some
from hyster_ilp.base.files import write_text
from hyster_ilp.cli.arguments import DEFAULT_RULES, Json, Labels, Rules, TracksArgument, split_settings
from hyster_ilp.cli.console import print_json
from hyster_ilp.io.suffixes import PAGE, check_suffix


def report(
    tracks: TracksArgument,
    rules: Rules = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="RULES", help="Rules to show beside those. Events that they leave out come from --rules."),
    ] = None,
    labels: Labels = None,
    out: Annotated[Path, Option(metavar="FILE", help="The HTML file to write.")] = Path("report.html"),
    video: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Footage to play under the tracks: a file, or a folder with one for each scene."),
    ] = None,
    tried: Annotated[
        list[str] | None, Option("--try", metavar="CONST", help="Try other values of only these thresholds.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write one page with the rules, their scores, a player, and each mistake explained."""
    from hyster_ilp.api import reporting
    from hyster_ilp.api.comparison import rivals
    from hyster_ilp.api.reading import labelled_for, read_tracks
    from hyster_ilp.scene.events import Events
    from hyster_ilp.scene.scene import Scene

    check_suffix(out, PAGE)
    sources, settings = split_settings(tracks, outputs=[out])
    rule_sets = rivals(rules or DEFAULT_RULES, against or [], settings)

    @cache
    def read(space: str | None) -> tuple[list[Scene], Events]:
        found = read_tracks(
            sources, settings, next(own for own in rule_sets.values() if own.assumptions.space == space)
        )
        return labelled_for(rule_sets.values(), found, labels, settings)

    given = read(next(iter(rule_sets.values())).assumptions.space)[1]
    title = some([Path(source).resolve().name for source in sources], 2)
    page = reporting.report(
        rule_sets, lambda own: read(own.assumptions.space)[0], given, title, settings, video or [], out, tried or []
    )
    write_text(out, page.html)
    size = len(page.html.encode())
    if as_json:
        print_json({"out": str(out), "bytes": size, "left_out": page.left_out})
    else:
        print("\n".join([f"Wrote {out} ({size / 1e6:.1f} MB). Open it in a browser.", *page.left_out]))


COMMANDS: tuple[Callable[..., None], ...] = (report,)
