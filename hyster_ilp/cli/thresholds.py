"""The commands that tune rule sets and compare them."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hyster_ilp.base.errors import HysterError, counted, some
from hyster_ilp.base.files import check_output, write_text
from hyster_ilp.cli.arguments import DEFAULT_RULES, Json, Labels, Rules, TracksArgument, split_settings
from hyster_ilp.cli.console import print_json, print_table
from hyster_ilp.io.suffixes import LOGIC, check_suffix

if TYPE_CHECKING:
    from hyster_ilp.api.comparison import Comparison
    from hyster_ilp.domains.clevrer.formats.questions import Question
    from hyster_ilp.scene.events import Events
    from hyster_ilp.scene.scene import Scene
    from hyster_ilp.scoring.bootstrap import Difference

Questions = Annotated[Path | None, Option(metavar="FILE", help="Questions with answers, in CLEVRER's JSON format.")]


def tune(
    tracks: TracksArgument,
    out: Annotated[Path, Option(metavar="FILE", help="The rule file to write. Trials are stored beside it.")],
    rules: Rules = None,
    questions: Questions = None,
    labels: Labels = None,
    as_json: Json = False,
) -> None:
    """Search a rule set's thresholds, for question accuracy or event F1."""
    from hyster_ilp.api import tuning
    from hyster_ilp.api.loading import load_rules
    from hyster_ilp.api.reading import labelled_for, read_tracks

    if questions and labels:
        raise HysterError("Give --questions or --labels, not both: a search has one objective.")
    check_suffix(out, LOGIC)
    sources, settings = split_settings(tracks, outputs=[out])
    storage = Path(settings.tuning.storage or f"{out}.trials")
    if storage.resolve() == out.resolve():
        raise HysterError(f"{out}: is named for both the rules and the trials. Give tuning.storage another file.")
    check_output(storage)
    rule_set = load_rules(rules or DEFAULT_RULES, settings)
    scenes, given = labelled_for([rule_set], read_tracks(sources, settings, rule_set), labels, settings)
    tuned = tuning.tune(
        scenes,
        rule_set,
        questions=_read_questions(questions) if questions else None,
        labels=given,
        storage=storage,
        settings=settings,
    )
    write_text(out, tuned.text)
    changes = {"searched": tuned.searched, "held out": tuned.held_out}
    if as_json:
        scores = {name.replace(" ", "_"): change and asdict(change) for name, change in changes.items()}
        print_json(
            {
                "objective": tuned.objective,
                "before": tuned.start,
                "after": tuned.values,
                **scores,
                "trials": tuned.trials,
                "resumed": tuned.resumed,
                "held_out_but_fitted": tuned.fitted_before,
            }
        )
        return
    print_table(
        ["threshold", "before", "after"], ([name, value, tuned.values[name]] for name, value in tuned.start.items())
    )
    print()
    print_table(
        [tuned.objective, "scenes", "before", "after"],
        ([name, *asdict(change).values()] for name, change in changes.items() if change),
    )
    if not tuned.held_out:
        print("No scene was held out, so the score after tuning flatters the rules.")
    if tuned.fitted_before:
        print(f"The rules had already been fitted on {tuned.fitted_before:,} of the held-out scenes.")
    print(f"\n{counted(tuned.trials, 'trial')}, {tuned.resumed:,} of them from {storage}. Wrote {out}.")


def compare(
    tracks: TracksArgument,
    against: Annotated[
        list[str],
        Option(metavar="RULES", help="A rival rule set. May repeat. Events that it leaves out come from --rules."),
    ],
    rules: Rules = None,
    labels: Labels = None,
    questions: Questions = None,
    as_json: Json = False,
) -> None:
    """Put rule sets side by side, with an interval for each difference."""
    from hyster_ilp.api import comparison
    from hyster_ilp.api.reading import labelled_for, read_tracks

    sources, settings = split_settings(tracks)
    rule_sets = comparison.rivals(rules or DEFAULT_RULES, against, settings)
    by_space = {rule_set.assumptions.space or "3d": rule_set for rule_set in rule_sets.values()}

    @cache
    def read(space: str) -> "tuple[list[Scene], Events]":
        return labelled_for(rule_sets.values(), read_tracks(sources, settings, by_space[space]), labels, settings)

    result = comparison.compare(
        rule_sets,
        lambda rule_set: read(rule_set.assumptions.space or "3d")[0],
        read(next(iter(by_space)))[1],
        _read_questions(questions) if questions else [],
        settings,
    )
    if as_json:
        described = {
            name: {"rules": rule_set.logic(), **rule_set.size._asdict()} for name, rule_set in rule_sets.items()
        }
        rows = [
            asdict(row) | {"differences": {name: item._asdict() for name, item in row.differences.items()}}
            for row in result.rows
        ]
        print_json({"rule_sets": described, "scores": rows, "disagreements": result.disagreements})
    else:
        _print_comparison(result)


def _read_questions(path: Path) -> "list[Question]":
    from hyster_ilp.domains.clevrer.formats.questions import read_questions

    return read_questions(path)


def _print_comparison(result: "Comparison") -> None:
    base, *others = names = list(result.rule_sets)
    for name, rule_set in result.rule_sets.items():
        shown = rule_set.logic(unless_in=None if name == base else result.rule_sets[base])
        print(
            f"==== {name}{'' if name == base else f', where it differs from {base}'}\n\n{shown.strip() or 'Nowhere.'}\n"
        )
    sizes = zip(
        ("clauses", "conditions", "thresholds"), *(rule_set.size for rule_set in result.rule_sets.values()), strict=True
    )
    scores = [
        [
            f"{row.subject} {row.measure}",
            *map(row.values.get, names),
            *(_interval(row.differences.get(name)) for name in others),
        ]
        for row in result.rows
    ]
    print_table(
        ["", *names, *(f"{name} less {base} (95%)" for name in others)],
        [*([*size, *[None] * len(others)] for size in sizes), *scores],
    )
    print()
    for name, scenes in result.disagreements.items():
        worst = some([f"{scene} ({count})" for scene, count in scenes.items()], 8)
        print(
            f"{name} and {base} disagree in {counted(len(scenes), 'scene')}"
            + (f", most in {worst}." if scenes else ".")
        )


def _interval(difference: "Difference | None") -> str | None:
    if difference is None:
        return None
    return f"{difference.value:+.3f}" + (
        "" if difference.low is None else f" [{difference.low:+.3f}, {difference.high:+.3f}]"
    )
