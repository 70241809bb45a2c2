"""Optuna's searches, over an objective whose trials are stored."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import optuna
from optuna.distributions import IntDistribution
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.executor import Executor, Jobs
from hyster_ilp.base.progress import reporting
from hyster_ilp.scene.names import LARGEST
from hyster_ilp.tuning.search import Grid, Values

_ANY_THRESHOLD = IntDistribution(-LARGEST, LARGEST)
_TRIALS_IN_A_PIECE = 5  # sent to a worker at once, and so the most that a killed search loses
_STALE_LOCK = 3  # seconds; a search that was killed may have left one


class Trials:
    """Resuming runs the same search again, and finds the scores of its finished trials already here."""

    def __init__(
        self, objective: Callable[[Values], float], path: Path | None, fingerprint: str, jobs: Jobs = 1
    ) -> None:
        """Only trials that were stored under the same fingerprint of the rules and the data are used."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._objective, self._path = objective, path
        self.executor = Executor(partial(_scores, objective), jobs)  # the caller closes it
        try:
            storage = None
            if path:
                _drop_torn_line(path)
                storage = JournalStorage(JournalFileBackend(str(path), JournalFileOpenLock(str(path), _STALE_LOCK)))
            self._study = optuna.create_study(
                storage=storage, study_name=fingerprint, direction="maximize", load_if_exists=True
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise HysterError(
                f"{path}: cannot be used to store trials ({error}). Name another with tuning.storage=."
            ) from None
        self._scores = {
            frozenset(trial.params.items()): trial.values[0]
            for trial in self._study.get_trials(deepcopy=False)
            if trial.values
        }
        self._seen: set[frozenset[tuple[str, int]]] = set()
        self.resumed = 0

    def __len__(self) -> int:
        return len(self._seen)

    def score(self, values: Values) -> float:
        key = frozenset(values.items())
        if key not in self._scores:
            self._store(values, self._objective(values))
        elif key not in self._seen:
            self.resumed += 1
        self._seen.add(key)
        return float(self._scores[key])

    def _store(self, values: Values, score: float) -> None:
        self._scores[key := frozenset(values.items())] = score
        self._seen.add(key)
        distributions: dict[str, optuna.distributions.BaseDistribution] = dict.fromkeys(values, _ANY_THRESHOLD)
        try:
            self._study.add_trial(optuna.create_trial(params=values, distributions=distributions, value=score))
        except OSError as error:
            raise HysterError(f"{self._path}: cannot be written ({error.strerror}).") from None

    def best_on_grid(self, start: Values, grid: Grid) -> Values:
        """A grid's trials do not depend on each other, so workers can share them."""
        points = [start | dict(zip(grid, point, strict=True)) for point in product(*grid.values())]
        new = [values for values in points if frozenset(values.items()) not in self._scores]
        pieces = [new[first : first + _TRIALS_IN_A_PIECE] for first in range(0, len(new), _TRIALS_IN_A_PIECE)]
        for scores, piece in zip(self.executor.map(pieces, f"Tuning {', '.join(grid)}"), pieces, strict=True):
            for values, score in zip(piece, scores, strict=True):
                self._store(values, score)
        return self._best(points, start, grid)

    def best_by_tpe(self, start: Values, grid: Grid, seed: int, trials: int) -> Values:
        study, tried = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed), direction="maximize"), []
        for _ in reporting(range(trials), f"Tuning {', '.join(grid)}", trials):
            trial = study.ask()
            tried.append(start | {name: own[trial.suggest_int(name, 0, len(own) - 1)] for name, own in grid.items()})
            study.tell(trial, self.score(tried[-1]))
        return self._best(tried, start, grid)

    def _best(self, tried: list[Values], start: Values, grid: Grid) -> Values:
        """Of equally good values, those nearest to the start win."""

        def merit(values: Values) -> tuple[float, float, list[int]]:
            moved = sum(abs(values[name] - start[name]) / (own[-1] - own[0] + 1) for name, own in grid.items())
            return self.score(values), -moved, list(values.values())

        return max(tried, key=merit)


def _scores(objective: Callable[[Values], float], trials: list[Values]) -> list[float]:
    return list(map(objective, trials))


def _drop_torn_line(path: Path) -> None:
    """A search that was killed while writing leaves half a record, onto which the next must not be joined."""
    content = path.read_bytes() if path.exists() else b""
    if content[:1] not in (b"", b"{"):
        raise ValueError("it holds something else")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as stream:
        stream.truncate(content.rfind(b"\n") + 1)
