"""The `hyster` command. Each subcommand imports what it needs, so that `--help` is quick."""

import atexit
import errno
import gc
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import copy_context
from typing import NoReturn

import typer

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.ledger import own_ledger
from hyster_ilp.base.processes import collect_seldom
from hyster_ilp.cli import (
    checking,
    conversion,
    doctor,
    events,
    experiments,
    learning,
    perception,
    questions,
    reports,
    simulation,
    summary,
    thresholds,
)
from hyster_ilp.cli.console import complain, for_a_person

COMMANDS: tuple[Callable[..., None], ...] = (
    simulation.demo,
    learning.learn,
    events.detect,
    summary.summary,
    questions.answer,
    questions.ask,
    thresholds.tune,
    thresholds.compare,
    experiments.experiment,
    *reports.COMMANDS,
    *perception.COMMANDS,
    *conversion.COMMANDS,
    checking.check,
    events.facts,
    simulation.simulate,
    doctor.doctor,
)


def _app_of(commands: Iterable[Callable[..., None]]) -> typer.Typer:
    app = typer.Typer(
        help="Learn readable logic rules for events from tracked objects, and run them in clingo.",
        epilog="Commands take trailing settings, such as space=2d or jobs=2.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)  # or a lone command would not be a subcommand
    for command in commands:
        app.command()(command)
    return app


app = _app_of(COMMANDS)


def main() -> None:
    collect_seldom()
    atexit.register(gc.freeze)  # or Python would look through everything once more on its way out
    for name in ("SIGTERM", "SIGHUP"):  # stop as on Ctrl-C, so that engines and partial files are cleared away
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        with for_a_person(), own_ledger():
            try:
                # Typer works through the arguments of every command that it has, which takes a while.
                named = [command for command in COMMANDS if [command.__name__] == sys.argv[1:2]]
                copy_context().run(_app_of(named) if named else app, prog_name="hyster")
            finally:
                sys.stdout.flush()
    except HysterError as error:
        _fail(str(error))
    except MemoryError:
        _fail("Memory ran out. Split the largest file, or use fewer jobs.")
    except OSError as error:  # such as a full disk under standard output
        with suppress(OSError):
            sys.stdout.close()  # or Python would try to flush it again
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        if error.errno == errno.ENAMETOOLONG:
            _fail(f"{str(error.filename)[:60]}...: is too long to be the name of a file.")
        _fail(f"{error.filename or 'Output'}: {error.strerror or error}.")


def _fail(message: str) -> NoReturn:
    complain(f"error: {message}")
    sys.exit(1)
