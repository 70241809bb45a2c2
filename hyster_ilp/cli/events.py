"""The commands that run rules."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hyster_ilp.base.errors import HysterError, counted
from hyster_ilp.base.files import write_text
from hyster_ilp.cli.arguments import (
    DEFAULT_RULES,
    EventForm,
    Json,
    Labels,
    Rules,
    SceneName,
    TracksArgument,
    split_settings,
)
from hyster_ilp.cli.console import incompleteness, print_json, print_table
from hyster_ilp.io.suffixes import LOGIC, check_suffix, event_form

if TYPE_CHECKING:
    from hyster_ilp.explanation.explanations import Explanation
    from hyster_ilp.pipeline.detection import Findings
    from hyster_ilp.scoring.matching import Score


def detect(
    tracks: TracksArgument,
    rules: Rules = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="The file of events to write.")] = None,
    form: EventForm = None,
    labels: Labels = None,
    scene: Annotated[str | None, Option(metavar="NAME", help="Only this scene.")] = None,
    why: Annotated[bool, Option("--why", help="Show the rule and the values behind each event.")] = False,
    why_not: Annotated[
        str | None, Option(metavar="EVENT", help='Show the nearest miss of an event: collision, or "collision(2,3)".')
    ] = None,
    frame: Annotated[int | None, Option(metavar="NUMBER", help="Where --why-not should look.")] = None,
    live: Annotated[
        bool, Option("--live", help="Read a tracks CSV as it arrives, from - or a pipe, and write each event at once.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Detect events, and score them where there are labels."""
    from hyster_ilp.api.loading import load_rules

    if frame is not None and not why_not:
        raise HysterError("--frame says where --why-not should look. Give --why-not EVENT too.")
    form = event_form(out, form)
    sources, settings = split_settings(tracks, outputs=[out])
    rule_set = load_rules(rules or DEFAULT_RULES, settings)
    if live:
        from hyster_ilp.cli.live import detect_live

        if labels or scene or why or why_not or form != event_form(None, None):
            raise HysterError(
                "--live writes CSV or --json. It takes no --labels, --scene, --why, --why-not or --format."
            )
        detect_live(sources, rule_set, settings, out, as_json)
        return

    from hyster_ilp.api.detecting import detect_in_files

    findings = detect_in_files(
        sources,
        rule_set,
        settings,
        labels=labels or (),
        out=out,
        form=form,
        scene=scene,
        to_explain=why or bool(why_not),
    )
    proofs = miss = None
    if why or why_not:
        from hyster_ilp.api.explaining import Detection, event_and_objects

        detection = Detection((), rule_set, settings, findings.run)
        proofs = detection.proofs() if why else None
        miss = detection.why_not(*event_and_objects(why_not, rule_set), frame) if why_not else None
    summary = {
        name: vars(total) | (fields_of(findings.scores[name]) if name in findings.scores else {})
        for name, total in findings.totals.items()
    }
    if as_json:
        fallbacks = [fallback._asdict() for fallback in settings.engine.fallbacks(rule_set)]
        print_json(
            {"scenes": findings.scenes, "events": summary, "sent_to_clingo": fallbacks}
            | ({} if proofs is None else {"why": [proof.as_data() for proof in proofs]})
            | ({"why_not": miss.as_data()} if miss else {})
            | incompleteness(findings.incomplete)
        )
    else:
        _print_explanations(proofs or (), named=findings.scenes > 1)
        _print_summary(summary, findings, out)
        if not rules:
            print(f"These are CLEVRER's rules, {DEFAULT_RULES[0]}. For tracks of anything else, give --rules.")
        if miss:
            where = f", in scene {miss.event.scene}" * (findings.scenes > 1)
            print(f"\n{'It was detected' if miss.detected else 'The nearest miss'}{where}:\n{miss}")
    if findings.incomplete:
        raise findings.incomplete


def _print_summary(summary: dict[str, dict[str, Any]], findings: "Findings", out: Path | None) -> None:
    columns = [
        name
        for name in ("count", "frames", "seconds", "precision", "recall", "f1")
        if any(fields.get(name) is not None for fields in summary.values())
    ]
    print_table(["event", *columns], ([name, *map(fields.get, columns)] for name, fields in summary.items()))
    count = sum(total.count for total in findings.totals.values())
    wrote = f" Wrote {out}." if out and not findings.incomplete else ""
    print(f"\n{counted(count, 'event')} in {counted(findings.scenes, 'scene')}.{wrote}")


def _print_explanations(explanations: "Iterable[Explanation]", named: bool) -> None:
    for scene, own in groupby(explanations, lambda explanation: explanation.event.scene):
        if named:
            print(f"---- Scene {scene}\n")
        for explanation in own:
            print(f"{explanation}\n")


def facts(
    tracks: TracksArgument,
    rules: Rules = None,
    scene: SceneName = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A file to write it to.")] = None,
) -> None:
    """Print one scene and the rules as a program for stock clingo."""
    from hyster_ilp.api import jobs
    from hyster_ilp.api.loading import load_rules
    from hyster_ilp.api.reading import one_scene, read_tracks

    check_suffix(out, LOGIC)
    sources, settings = split_settings(tracks, outputs=[out])
    rule_set = load_rules(rules or DEFAULT_RULES, settings)
    read = read_tracks(sources, settings, rule_set)
    program = jobs.facts(one_scene(read.scenes, scene), rule_set, settings)
    if out:
        write_text(out, program)
    else:
        print(program, end="")


def fields_of(score: "Score") -> dict[str, float]:
    return {"precision": score.precision, "recall": score.recall, "f1": score.f1, **score._asdict()}
