"""What a file that we write may be called. Its suffix must not promise a format that it does not have."""

from collections.abc import Sequence
from pathlib import Path

from hyster_ilp.base.errors import HysterError

CSV = (".csv", ".txt")
LOGIC = (".lp", ".pl", ".asp", ".txt")
JSON = (".json", ".txt")
PAGE = (".html", ".htm")
EVENT_FORMS = {"events": CSV, "columns": CSV, "boris": (".xlsx",)}


def check_suffix(path: Path | None, suffixes: Sequence[str], advice: str = "") -> None:
    """A name with no suffix, such as a device's, promises nothing."""
    if path and any(map(str.isalpha, path.suffix)) and path.suffix.lower() not in suffixes:
        raise HysterError(f"{path}: {path.suffix} files are not written here. End the name in {suffixes[0]}.{advice}")


def event_form(path: Path | None, form: str | None) -> str:
    """The form in which to write events to the file: the one that is asked for, or else the one that its name shows."""
    if form and form not in EVENT_FORMS:
        raise HysterError(f"--format must be one of {', '.join(EVENT_FORMS)}.")
    if form and not path:
        raise HysterError("--format says how to write the events. Name a file for them too.")
    advice = "" if form else " For the spreadsheet that BORIS imports, end it in .xlsx and add --format boris."
    check_suffix(path, EVENT_FORMS[form or "events"], advice)
    return form or "events"
