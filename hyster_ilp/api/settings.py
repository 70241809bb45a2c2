"""The settings that all commands share, and Hydra's overrides of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from hyster_ilp.api.cleaning import CleaningSettings
from hyster_ilp.api.schema import check_value, types_in
from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.executor import Cluster, Jobs
from hyster_ilp.base.ledger import note_input
from hyster_ilp.base.limits import Limits
from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.joins.database import WINDOW
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.learning.learner import Learner
from hyster_ilp.learning.native import Native
from hyster_ilp.perception.settings import PerceptionSettings
from hyster_ilp.scene.scene import SPACES
from hyster_ilp.tuning.search import TuningSettings

Group = TypeVar("Group", bound=Any)
BACKGROUNDS = ("auto", "clevrer", "none")
EXECUTORS = ("local", "dask")
MOST_JOBS = 256
_PLAIN: dict[str, tuple[type, Callable[[str], object]]] = {
    # values that can be read in only one way, and the types of the settings that take them as they are
    r"true|false": (bool, lambda text: text == "true"),
    r"0|[1-9][0-9]{0,8}": (int, int),
    r"(0|[1-9][0-9]{0,8})(\.[0-9]+)?": (float, float),
}


@dataclass
class Settings:
    space: str | None = None  # by default, what the rules assume, or else 3d
    background: str = "auto"
    tolerance: float = 5.0  # frames between an instant and its label
    interpolate: bool = False
    jobs: int | None = None  # by default, small jobs stay in this process and larger ones take a few more
    executor: str = "local"
    scheduler: str | None = None  # Dask's address
    limits: Limits = field(default_factory=Limits)
    window: int = WINDOW
    fast: bool = True
    seed: int = 0
    tuning: TuningSettings = field(default_factory=TuningSettings)
    read: ReadingSettings = field(default_factory=ReadingSettings)
    clean: CleaningSettings = field(default_factory=CleaningSettings)
    answers: AnswerSettings = field(default_factory=AnswerSettings)
    perception: PerceptionSettings = field(default_factory=PerceptionSettings)
    learner: Any = field(default_factory=Native)

    def __post_init__(self) -> None:
        for name, kind in types_in(self).items():
            if isinstance(kind, type) and is_dataclass(kind) and not isinstance(getattr(self, name), kind):
                raise HysterError(f'{name} must be a {kind.__name__}. Overrides are simpler: ["{name}.KEY=VALUE"].')
        check_value("", self, type(self))
        for name, value, known in (
            ("space", self.space or "3d", SPACES),
            ("background", self.background, BACKGROUNDS),
            ("executor", self.executor, EXECUTORS),
        ):
            if value not in known:
                raise HysterError(f"There is no {name} {value}.{suggest(value, known)}")
        jobs = 1 if self.jobs is None else self.jobs
        if not (self.tolerance >= 0 and self.seed >= 0 and jobs >= 1 and 1 <= self.window <= 10_000):
            raise HysterError("tolerance and seed must be 0 or more, jobs 1 or more, and window from 1 to 10,000.")
        if jobs > MOST_JOBS:
            raise HysterError(f"jobs must be at most {MOST_JOBS}. For more, use executor=dask.")
        if (self.executor == "dask") != bool(self.scheduler):
            raise HysterError("A cluster takes both settings, as in executor=dask scheduler=tcp://127.0.0.1:8786.")
        if not hasattr(self.learner, "induce"):
            raise HysterError(f"learner must be one of {', '.join(learners())}.")

    @property
    def files(self) -> list[Path]:
        """Those that the settings name."""
        names = (self.clean.homography, *self.perception.files)
        return [Path(name) for name in names if isinstance(name, str | PathLike)]

    def note_inputs(self) -> None:
        """The settings' files are inputs, even of a job that has no use for them."""
        for path in self.files:
            note_input(path)

    @property
    def workers(self) -> Jobs:
        return Cluster(self.scheduler) if self.scheduler else self.jobs

    @property
    def engine(self) -> Engine:
        return Engine(self.interpolate, self.workers, self.window, self.fast, self.limits)


def learners() -> dict[str, Callable[..., Learner]]:
    from hyster_ilp.learning.engines.aleph import Aleph
    from hyster_ilp.learning.engines.las import FastLas, Ilasp

    return {"native": Native, "aleph": Aleph, "fastlas": FastLas, "ilasp": Ilasp}


def is_override(argument: str) -> bool:
    return re.match(r"[+~]{0,2}[A-Za-z_][\w.@]*=|~[\w.]+$", argument) is not None


def load_settings(overrides: Sequence[str] = ()) -> Settings:
    """Hydra takes longer to start than many commands take to run, so plain numbers and switches are set without it."""
    try:
        return _with_plain_values(Settings(), [text.partition("=")[::2] for text in overrides])
    except (LookupError, HysterError):
        return composed_settings(overrides)


def _with_plain_values(settings: Group, given: Sequence[tuple[str, str]]) -> Group:
    """This raises `LookupError` for a key or a value that is not plain."""
    types, changes = types_in(settings), {}
    for key, text in given:
        name, is_nested, _ = key.partition(".")
        if not is_nested:
            changes[name] = text if key == "space" and text in SPACES else _plain_value(text, types[name])
        elif name in types and is_dataclass(group := getattr(settings, name)):
            inner = [(own.partition(".")[2], value) for own, value in given if own.startswith(f"{name}.")]
            changes[name] = _with_plain_values(group, inner)
        else:
            raise LookupError(key)
    return replace(settings, **changes) if changes else settings


def _plain_value(text: str, kind: Any) -> Any:
    for form, (wanted, read) in _PLAIN.items():
        if kind in (wanted, wanted | None) and re.fullmatch(form, text):
            return read(text)
    raise LookupError(text)


def composed_settings(overrides: Sequence[str]) -> Settings:
    from hyster_ilp.api.overrides import compose

    others = any(text.startswith(("learner=", "config=")) for text in overrides)
    settings, _ = compose(
        "config", overrides, Settings, {"settings": Settings}, learners() if others else {"native": Native}
    )
    settings.note_inputs()
    return settings
