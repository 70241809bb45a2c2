"""The commands that run rules."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hyster_ilp.base.errors import counted
from hyster_ilp.base.files import check_output, write_text
from hyster_ilp.cli.arguments import DEFAULT_RULES, Json, Labels, Rules, SceneName, TracksArgument, split_settings
from hyster_ilp.cli.console import print_json, print_table

if TYPE_CHECKING:
    from hyster_ilp.scoring.matching import Score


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
