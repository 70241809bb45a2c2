"""The commands that need no data."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hyster_ilp.base.errors import counted
from hyster_ilp.base.files import new_folder
from hyster_ilp.cli.arguments import Json, Overrides
from hyster_ilp.cli.console import print_json, print_table
from hyster_ilp.cli.events import fields_of
from hyster_ilp.cli.questions import answer_lines, print_accuracy


def demo(
    overrides: Overrides = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder for the data, the rule and the results.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Learn a rule on simulated scenes, compare it with the paper's, and answer questions."""
    from hyster_ilp.api import demo as api
    from hyster_ilp.api.settings import load_settings
    from hyster_ilp.domains.clevrer.questions.accuracy import accuracy_by_kind

    result = api.demo(out, load_settings(overrides or []))
    if as_json:
        scores = {name: fields_of(score) for name, score in result.scores.items()}
        accuracy = {kind: tally.per_question for kind, tally in accuracy_by_kind(result.replies).items()}
        print_json({"rules": result.learned.text, "collision": scores, "accuracy": accuracy})
        return
    print(f"1. A collision rule, learned from {api.SCENES} simulated scenes\n\n{result.learned.logic}")
    print(f"2. Beside the paper's Rule 17, on {api.SCENES} unseen scenes\n")
    rows = ([name, score.precision, score.recall, score.f1] for name, score in result.scores.items())
    print_table(["rule", "precision", "recall", "F1"], rows)
    print("\n3. Questions about those scenes, answered by clingo with the learned rule\n")
    for reply in {reply.kind: reply for reply in reversed(result.replies)}.values():
        verdict = "right" if reply.is_right else "wrong"
        print(f"Scene {reply.question.scene}: {reply.question.text} (answered {verdict})")
        print("".join(f"    {line}\n" for line in answer_lines(reply)))
    print_accuracy(result.replies)
    print(f"\nWrote {out}. Open report.html there." if out else "\nWith --out DIR, it also writes a report to look at.")


def simulate(
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for tracks/, events.csv and questions.json.")],
    overrides: Overrides = None,
    scenes: Annotated[int, Option(metavar="N", help="How many.")] = 100,
    seed: Annotated[
        int | None, Option(metavar="N", help="The same seed gives the same scenes. By default, the setting seed.")
    ] = None,
    noise: Annotated[
        float, Option(metavar="X", help="Detection noise in floor units; an object's radius is 0.2.")
    ] = 0.0,
    step: Annotated[int, Option(metavar="N", help="Frames between samples.")] = 5,
    as_json: Json = False,
) -> None:
    """Make CLEVRER-like scenes, with their true events, roll-outs and questions."""
    from hyster_ilp.api.demo import write_simulation
    from hyster_ilp.api.settings import load_settings
    from hyster_ilp.domains.clevrer import simulator

    settings = load_settings(overrides or [])
    new_folder(out)
    made = simulator.simulate(scenes, seed=settings.seed if seed is None else seed, noise=noise, step=step)
    write_simulation(out, made)
    counts = {"scene": len(made.scenes), "event": len(made.labels), "question": len(made.questions)}
    if as_json:
        print_json({f"{noun}s": count for noun, count in counts.items()})
    else:
        print(f"Wrote {', '.join(counted(count, noun) for noun, count in counts.items())} to {out}.")
