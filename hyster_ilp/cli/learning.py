"""The command that learns rules."""

import time
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hyster_ilp.base.errors import HysterError, counted
from hyster_ilp.base.files import write_text
from hyster_ilp.cli.arguments import Json, Labels, TracksArgument, split_settings
from hyster_ilp.cli.console import print_json, print_table
from hyster_ilp.cli.events import fields_of
from hyster_ilp.io.suffixes import LOGIC, check_suffix

if TYPE_CHECKING:
    from hyster_ilp.learning import hypothesis
    from hyster_ilp.learning.revision.reviser import Revision


def learn(
    tracks: TracksArgument,
    event: Annotated[list[str], Option(metavar="NAME", help="The event to learn. May repeat.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="The rule file to write.")] = None,
    labels: Labels = None,
    learner: Annotated[
        str | None, Option(metavar="NAME", help="native (the default), aleph, fastlas or ilasp.")
    ] = None,
    modes: Annotated[
        str | None, Option(metavar="NAME_OR_FILE", help="Shipped mode declarations, or a file of them.")
    ] = None,
    background: Annotated[list[str] | None, Option(metavar="FILE", help="Your own predicates, in clingo.")] = None,
    start_from: Annotated[
        list[str] | None, Option(metavar="RULES", help="Rules to revise with the fewest edits, in layers.")
    ] = None,
    keep: Annotated[
        Path | None, Option(metavar="DIR", help="A folder in which to leave an external engine's task.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Induce rules from labelled tracks."""
    started = time.monotonic()
    from hyster_ilp.api import jobs
    from hyster_ilp.api.loading import load_rules
    from hyster_ilp.api.reading import read_tracks, with_labels

    check_suffix(out, LOGIC)
    sources, settings = split_settings(
        tracks, *[f"learner={learner}"] * (learner not in (None, "native")), outputs=[out]
    )
    if keep:
        if not hasattr(settings.learner, "keep"):
            raise HysterError("--keep is for the external engines. The native learner writes no task.")
        settings.learner.keep = str(keep)
    if start_from and background:
        raise HysterError("--start-from takes no --background: the rules that it revises already hold theirs.")
    start = load_rules(start_from, settings) if start_from else None
    read = read_tracks(sources, settings, start)
    scenes, given = with_labels(read, labels, event, settings)
    if start:
        _show_revision(jobs.revise(scenes, given, event, start, modes=modes, settings=settings), out, as_json)
        return
    learned = jobs.learn(
        scenes, given, event, modes=modes, background=background or [], settings=settings, started=started
    )
    if out:
        write_text(out, learned.text)
    if as_json:
        events = {
            name: fields_of(learned.scores[name])
            | {
                "clauses": found.clause_count,
                "conditions": found.size,
                "cross_validated": found.cross_validated and fields_of(found.cross_validated),
                "form": found.form,
                "options": [_fields_of_option(option) for option in found.options],
                "search_seconds": found.search_seconds,
            }
            for name, found in learned.hypotheses.items()
        }
        print_json({"rules": learned.text, "events": events})
    else:
        from hyster_ilp.learning.summary import summary

        # With no --out, what is printed may be redirected, and so must be a rule file.
        said = summary(learned)
        print(f"{said}{learned.logic}\nWrote {out}." if out else indent(said, "% ") + learned.text)


def _fields_of_option(option: "hypothesis.Option") -> dict[str, object]:
    checked = option.cross_validated
    return {
        "form": option.form,
        "conditions": option.size,
        "f1": option.fitted.f1,
        "cross_validated_f1": checked and checked.f1,
        "chosen": option.is_chosen,
    }


def _show_revision(revision: "Revision", out: Path | None, as_json: bool) -> None:
    if out:
        write_text(out, revision.text)
    if as_json:
        events = {
            name: fields_of(score) | {"before": fields_of(revision.before[name])}
            for name, score in revision.after.items()
        }
        print_json({"rules": revision.text, "edits": revision.edits, "events": events})
        return
    print(f"{revision.difference}\n" if revision.edits else "No edit is worth making.\n")
    print_table(
        ["event", "F1 before", "F1 after"],
        ([name, revision.before[name].f1, score.f1] for name, score in revision.after.items()),
    )
    print(f"\n{counted(len(revision.edits), 'edit')}." + (f" Wrote {out}." if out else ""))
