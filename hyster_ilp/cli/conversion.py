"""The command that converts files."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hyster_ilp.base.errors import counted, some
from hyster_ilp.cli.arguments import EventForm, Json, Labels, TracksArgument, split_settings
from hyster_ilp.cli.console import print_json, print_table

if TYPE_CHECKING:
    from hyster_ilp.api.converting import Summary

_SCENES_SHOWN = 30


def convert(
    tracks: TracksArgument,
    out: Annotated[Path | None, Option(metavar="FILE", help="The CSV file of tracks to write.")] = None,
    labels: Labels = None,
    labels_out: Annotated[Path | None, Option(metavar="FILE", help="The file of labels to write.")] = None,
    event: Annotated[
        list[str] | None, Option(metavar="NAME", help="An attribute, or a value of one, to turn into labels.")
    ] = None,
    form: EventForm = None,
    as_json: Json = False,
) -> None:
    """Say what tracks and labels hold, and write them as our CSV files."""
    from hyster_ilp.api import converting

    sources, settings = split_settings(tracks)
    summary = converting.convert(
        sources, out, labels=labels or (), events=event or (), labels_out=labels_out, form=form, settings=settings
    )
    if as_json:
        print_json(asdict(summary))
        return
    _show(summary)
    if written := [str(path) for path in (out, labels_out) if path]:
        print(f"Wrote {' and '.join(written)}.")


def _show(summary: "Summary") -> None:
    scenes = summary.scenes
    print_table(
        ["scene", "objects", "rows", "frames", "step", "fps", "gaps", "units", "labels"],
        (
            [
                scene.name,
                scene.objects,
                scene.rows,
                f"{scene.first}-{scene.last}",
                f"{scene.step:g}",
                f"{scene.fps:g}" if scene.fps else "?",
                scene.gaps,
                scene.units,
                scene.labels,
            ]
            for scene in scenes[:_SCENES_SHOWN]
        ),
    )
    if len(scenes) > _SCENES_SHOWN:
        print(f"and {len(scenes) - _SCENES_SHOWN:,} more, which --json lists")
    if summary.labels:
        print()
        print_table(["event", "labels"], summary.labels.items())
    print()
    for kind, names in (("Numbers", summary.numbers), ("Attributes", summary.attributes)):
        if names:
            print(f"{kind}: {some(names, 12)}.")
    totals = {
        "scene": len(scenes),
        "object": sum(scene.objects for scene in scenes),
        "row": sum(scene.rows for scene in scenes),
        "gap": sum(scene.gaps for scene in scenes),
        "label": sum(summary.labels.values()),
    }
    print(f"Read {', '.join(counted(count, noun) for noun, count in totals.items())}.")


COMMANDS: tuple[Callable[..., None], ...] = (convert,)
