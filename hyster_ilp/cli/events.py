"""The commands about rules and events."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hyster_ilp.base.errors import HysterError, counted
from hyster_ilp.base.files import check_output, write_text
from hyster_ilp.cli.arguments import DEFAULT_RULES, Json, Labels, Rules, SceneName, TracksArgument, split_settings
from hyster_ilp.cli.console import print_json, print_table

if TYPE_CHECKING:
    from hyster_ilp.learning.revision import Revision
    from hyster_ilp.scoring.matching import Score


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
    from hyster_ilp.api import jobs
    from hyster_ilp.api.loading import load_rules, read_layers
    from hyster_ilp.api.reading import files_in, read_labels, read_tracks

    sources, settings = split_settings(tracks, *[f"learner={learner}"] * (learner not in (None, "native")))
    if keep:
        if not hasattr(settings.learner, "keep"):
            raise HysterError("--keep is for the external engines. The native learner writes no task.")
        settings.learner.keep = str(keep)
    if start_from and background:
        raise HysterError("--start-from takes no --background: the rules that it revises already hold theirs.")
    start = load_rules(start_from, settings) if start_from else None
    read = read_tracks(sources, settings, start)
    if out:
        included = [
            path
            for file in read_layers([*(background or []), *(start_from or [])], settings.space)
            for path in file.paths
        ]
        check_output(out, [*read.paths, *files_in(labels or []), *included, Path(modes or "")])
    given = read_labels(labels, read.scenes) if labels else read.labels
    if start:
        _show_revision(jobs.revise(read.scenes, given, event, start, modes=modes, settings=settings), out, as_json)
        return
    learned = jobs.learn(read.scenes, given, event, modes=modes, background=background or [], settings=settings)
    if out:
        write_text(out, learned.text)
    if as_json:
        events = {
            name: fields_of(learned.scores[name])
            | {
                "clauses": len(found.clauses),
                "conditions": found.size,
                "cross_validated": found.cross_validated and fields_of(found.cross_validated),
                "search_seconds": found.search_seconds,
            }
            for name, found in learned.hypotheses.items()
        }
        print_json({"rules": learned.text, "events": events})
    else:
        print(f"{learned.logic}\nWrote {out}." if out else learned.text)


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


def detect(
    tracks: TracksArgument,
    rules: Rules = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="The CSV file of events to write.")] = None,
    labels: Labels = None,
    as_json: Json = False,
) -> None:
    """Detect events, and score them where there are labels."""
    from hyster_ilp.api import jobs
    from hyster_ilp.api.loading import load_rules
    from hyster_ilp.api.reading import files_in, read_labels, read_tracks
    from hyster_ilp.formats.events_csv import write_events

    sources, settings = split_settings(tracks)
    rule_set = load_rules(rules or DEFAULT_RULES, settings)
    read = read_tracks(sources, settings, rule_set)
    if out:
        check_output(out, [*read.paths, *files_in(labels or []), *rule_set.paths])
    given = read_labels(labels, read.scenes) if labels else read.labels
    events = jobs.detect(read.scenes, rule_set, settings)
    scores = jobs.score_events(events, given, read.scenes, rule_set, settings) if given else {}
    if out:
        write_events(out, events)
    counts = dict.fromkeys(rule_set.events, 0) | Counter(event.event for event in events)
    summary = {
        name: {"count": count, **(fields_of(scores[name]) if name in scores else {})} for name, count in counts.items()
    }
    if as_json:
        print_json({"scenes": len(read.scenes), "events": summary})
        return
    columns = ["count", *(["precision", "recall", "f1"] if scores else [])]
    print_table(["event", *columns], ([name, *map(fields.get, columns)] for name, fields in summary.items()))
    print(
        f"\n{counted(len(events), 'event')} in {counted(len(read.scenes), 'scene')}."
        + (f" Wrote {out}." if out else "")
    )


def facts(
    tracks: TracksArgument,
    rules: Rules = None,
    scene: SceneName = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A file to write it to.")] = None,
) -> None:
    """Print one scene and the rules as a program for stock clingo."""
    from hyster_ilp.api import jobs
    from hyster_ilp.api.loading import load_rules
    from hyster_ilp.api.reading import read_tracks

    sources, settings = split_settings(tracks)
    rule_set = load_rules(rules or DEFAULT_RULES, settings)
    read = read_tracks(sources, settings, rule_set)
    program = jobs.facts(jobs.one_scene(read.scenes, scene), rule_set, settings)
    if out:
        check_output(out, [*read.paths, *rule_set.paths])
        write_text(out, program)
    else:
        print(program, end="")


def fields_of(score: "Score") -> dict[str, float]:
    return {"precision": score.precision, "recall": score.recall, "f1": score.f1, **score._asdict()}
