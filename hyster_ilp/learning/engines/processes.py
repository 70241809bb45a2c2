"""Running an engine so that nothing of it is left behind."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.engines.posing import Deadline

_SECONDS_TO_START = 60.0


class EngineMissing(HysterError):
    """The message ends with how to install it."""

    def __init__(self, problem: str, remedy: Sequence[str]) -> None:
        super().__init__(f"{problem}\nTo install it: {'; '.join(remedy)}")
        self.problem, self.remedy = problem, remedy


def find_program(name: str, variable: str, remedy: Sequence[str]) -> str:
    """The program that the environment variable names, or else the one on the PATH."""
    named = os.environ.get(variable)
    if found := shutil.which(named or name):
        return str(Path(found).absolute())
    problem = (
        f"{variable} is {named}, which is not a program."
        if named
        else f"{name} is not on the PATH, and {variable} is not set."
    )
    raise EngineMissing(problem, remedy)


def printed_by(engine: str, command: Sequence[str]) -> str:
    """For a command that only starts the engine, as to ask for its version."""
    with TemporaryDirectory(prefix="hyster-") as folder:
        return run_engine(engine, command, Path(folder), Deadline(engine, _SECONDS_TO_START)).stdout.strip()


def run_engine(
    engine: str, command: Sequence[str], folder: Path, deadline: Deadline
) -> subprocess.CompletedProcess[str]:
    """The engine gets a process group of its own, since it may start further programs."""
    seconds = deadline.left()
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise HysterError(f"{engine} could not be started: {command[0]}: {error.strerror}.") from None
    with process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            raise deadline.missed() from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if process.returncode:
        how = f"signal {-process.returncode}" if process.returncode < 0 else f"exit status {process.returncode}"
        said = (errors.strip() or output.strip() or "It printed nothing.").splitlines()[-1]
        raise HysterError(f"{engine} crashed, with {how}: {said[:300]}\nRun again with --keep DIR to see its task.")
    return subprocess.CompletedProcess(command, 0, output, errors)
