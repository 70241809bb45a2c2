"""The command that runs experiments."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hyster_ilp.cli.arguments import Json, Overrides
from hyster_ilp.cli.console import print_json, print_table


def experiment(
    name: Annotated[str, Argument(help="paper, learn, learned_vs_handwritten, data_efficiency, noise, or your own.")],
    overrides: Overrides = None,
    multirun: Annotated[
        bool, Option("--multirun", "-m", help="Run each combination of values such as space=2d,3d.")
    ] = False,
    config_dir: Annotated[Path | None, Option(metavar="DIR", help="A folder of your own config groups.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The folder in which each run gets a new one.")] = Path("runs"),
    as_json: Json = False,
) -> None:
    """Run an experiment, on simulated data until data.root names real data."""
    from hyster_ilp.experiments.running import run_experiment
    from hyster_ilp.experiments.tables import as_shown

    result, folder = run_experiment(name, overrides or [], multirun=multirun, config_dir=config_dir, out=out)
    if as_json:
        print_json({**vars(result), "folder": str(folder)})
        return
    for title, rows in result.tables.items():
        print(f"{title}\n")
        print_table(*as_shown(rows))
        print()
    print(*result.notes, f"Wrote {folder}.", sep="\n")
