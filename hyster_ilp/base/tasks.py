"""What travels to a worker and back: the work with what it relies on, and a result with its warnings."""

import os
import pickle
import threading
import traceback
import warnings
from collections.abc import Callable
from contextlib import chdir, nullcontext
from contextvars import Context, ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from hyster_ilp.base import ledger, limits
from hyster_ilp.base.errors import HysterError

Result = TypeVar("Result")

# Each gives a call that brings another process up to date with this one, as with the user's own measures.
CARRIED: list[Callable[[], Callable[[], None]]] = []
in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)
_one_at_a_time = threading.Lock()  # a Dask worker may have several threads, and warnings are caught process-wide
_unpacked: dict[str, Callable[[Any], Any]] = {}  # the latest work, with whatever it has cached


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    value: Result | Exception
    warnings: list[tuple[str, type[Warning]]]

    def result(self) -> Result:
        """As if the work had been done here."""
        for message, category in self.warnings:
            warnings.warn(message, category, stacklevel=2)
        if isinstance(self.value, Exception):
            raise self.value
        return self.value


def outcome_of(work: Callable[..., Result], *arguments: object) -> Outcome[Result]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            value: Result | Exception = work(*arguments)
        except Exception as error:
            value = error
    return Outcome(value, list(dict.fromkeys((str(item.message), item.category) for item in caught or ())))


class Task:
    """Work as a worker runs it. Pickled, it takes along functions that only the user's script defines."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self._work: Callable[[Any], Any] | None = work
        self._limits, self._key, self._packed = limits.in_force.get(), os.urandom(16).hex(), b""
        self._outputs = dict(ledger.in_use.get().outputs)  # which the worker must not take for inputs
        self._folder = Path.cwd()  # which the user's paths start from

    def pack(self) -> None:
        import cloudpickle

        try:
            self._packed = self._packed or cloudpickle.dumps(([carried() for carried in CARRIED], self._work))
        except (pickle.PicklingError, TypeError) as error:
            raise CannotTravel(f"The work cannot be sent to another process ({error}). Set jobs=1.") from None

    def __getstate__(self) -> dict[str, object]:
        self.pack()
        return vars(self) | {"_work": None}

    def __call__(self, piece: object) -> Outcome[Any]:
        with _one_at_a_time, chdir(self._folder) if self._folder.is_dir() else nullcontext():
            return Context().run(outcome_of, self._run, piece)

    def _run(self, piece: object) -> object:
        in_worker.set(True)
        limits.in_force.set(self._limits)
        ledger.in_use.set(ledger.Ledger(outputs=self._outputs))
        try:
            return self._unpack()(piece)
        except Exception as error:
            if not isinstance(error, HysterError):
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
            raise

    def _unpack(self) -> Callable[[Any], Any]:
        if self._key not in _unpacked:
            try:
                preparations, work = pickle.loads(self._packed)
            except ImportError as error:
                raise CannotTravel(f"A worker lacks the module {error.name}. Install it there too.") from None
            for prepare in preparations:
                prepare()
            _unpacked.clear()
            _unpacked[self._key] = work
        return _unpacked[self._key]


class CannotTravel(HysterError):
    pass
