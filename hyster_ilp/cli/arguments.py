"""Arguments that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import exists
from hyster_ilp.base.ledger import check_outputs

if TYPE_CHECKING:
    from hyster_ilp.api.settings import Settings

DEFAULT_RULES = ["refined"]

TracksArgument = Annotated[
    list[str], Argument(metavar="TRACKS... [KEY=VALUE]...", help="Files or folders of tracks, then any settings.")
]
Overrides = Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Settings.")]
Rules = Annotated[
    list[str] | None,
    Option(
        "--rules",
        metavar="RULES",
        help="A shipped rule set or a file; refined by default. Later ones are layered on top.",
    ),
]
Labels = Annotated[
    list[Path] | None,
    Option("--labels", metavar="PATH", help="A file or folder of labels, in place of any in the tracks."),
]
SceneName = Annotated[str | None, Option("--scene", metavar="NAME", help="Which scene, if the tracks have several.")]
EventForm = Annotated[
    str | None,
    Option(
        "--format",
        metavar="FORM",
        help="How to write events: events, a row for each; columns, one for each behaviour; or boris, as .xlsx.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print the summary as JSON.")]


def split_settings(
    arguments: Sequence[str], *more: str, outputs: Sequence[Path | None] = (), holding: str = "tracks"
) -> tuple[list[str], "Settings"]:
    """The arguments that are not settings, of which there must be one, and the settings.

    This is where a command begins, so it announces its `outputs` here, before anything is read.
    """
    from hyster_ilp.api.settings import is_override, load_settings
    from hyster_ilp.base.limits import in_force

    check_outputs(*outputs)
    overrides = [argument for argument in arguments if is_override(argument) and not exists(argument)]
    others = [argument for argument in arguments if argument not in overrides]
    if not others:
        raise HysterError(f"Name a file or folder of {holding}.")
    settings = load_settings([*more, *overrides])
    in_force.set(settings.limits)  # for the rest of the command
    return others, settings
