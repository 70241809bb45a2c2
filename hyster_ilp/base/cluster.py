"""Workers on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from hyster_ilp.base.errors import HysterError, WorkersDied
from hyster_ilp.base.tasks import Outcome, Task

PATIENCE = 20  # seconds to wait for the scheduler, and then for a worker
_RECOUNTED_EVERY = 64  # pieces


class DaskWorkers:
    """Dask itself runs a piece again if its worker dies."""

    def __init__(self, task: Task, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise HysterError('executor=dask needs Dask: pip install "hyster-ilp[dask]"') from None
        task.pack()  # here, since Dask would wrap a refusal in errors of its own
        self._address, self._submitted, self.size = address, 0, 1
        with self._errors():
            self._client = Client(address, timeout=PATIENCE, set_as_default=False)
        try:
            with self._errors():
                self._client.wait_for_workers(1, timeout=PATIENCE)
                # As a task's result it is sent once to each worker, and can be made again if they all die.
                self._task = self._client.submit(_Parcel(task), pure=False)
        except BaseException:
            self.close()
            raise

    def submit(self, piece: object) -> Any:
        with self._errors():
            if self._submitted % _RECOUNTED_EVERY == 0:  # a cluster may grow
                self.size = max(len(self._client.nthreads()), 1)
            self._submitted += 1
            return self._client.submit(_run, self._task, _Parcel(piece), pure=False, priority=-self._submitted)

    def result(self, future: Any) -> Outcome[Any]:
        from distributed import wait

        with self._errors(), self._client.as_current():
            while not future.done():
                try:
                    wait(future, timeout=PATIENCE)
                except TimeoutError:
                    self._client.wait_for_workers(1, timeout=PATIENCE)
            outcome: Outcome[Any] = future.result()
        return outcome

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        from distributed import KilledWorker

        where = f"The Dask scheduler at {self._address}"
        try:
            yield
        except KilledWorker:
            raise WorkersDied from None
        except TimeoutError:
            raise HysterError(f"{where} has had no workers for {PATIENCE} s. Start some with dask worker.") from None
        except (OSError, ValueError, CancelledError, RuntimeError) as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise HysterError(f"{where} cannot be used: {cause}") from None


class _Parcel:
    """Dask looks inside lists, tuples and dataclasses for tasks, slowly. It leaves this alone."""

    def __init__(self, content: object) -> None:
        self._content = content

    def __call__(self) -> Any:
        return self._content


def _run(task: Task, piece: _Parcel) -> Outcome[Any]:
    return task(piece())
