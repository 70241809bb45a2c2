"""An experiment's settings, composed by Hydra from `conf/` and the user's own folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Transformer
from omegaconf import OmegaConf

from hyster_ilp.api.overrides import compose, parse
from hyster_ilp.api.settings import Settings, learners
from hyster_ilp.base.errors import HysterError


@dataclass
class DataSettings:
    root: str | None = None  # a folder with CLEVRER's learn/, score/, tune/ and dev/; simulated if there is none
    learn_scenes: int = 500  # the most to learn or tune on
    test_scenes: int = 1000  # the most to score on
    noise: float = 0.0  # added to every position

    def __post_init__(self) -> None:
        if min(self.learn_scenes, self.test_scenes) < 1 or not 0 <= self.noise <= 0.25:
            raise HysterError(
                "data.learn_scenes and data.test_scenes must be 1 or more, and data.noise from 0 to 0.25."
            )


@dataclass
class ExperimentSettings:
    kind: str = "learn"
    event: str = "collision"
    tune: bool = False  # whether hand-written thresholds are tuned first
    same_thresholds: bool = False  # whether hand-written sets take those of the last, so that only rules differ
    every_learner: bool = False  # or only the one that `learner` names
    sizes: list[int] = field(default_factory=list)  # of labelled scenes
    repeats: int = 3  # of each size, on other scenes
    noises: list[float] = field(default_factory=list)
    # For a case study. Files are patterns under data.root.
    tracks: str = ""
    labels: str = ""
    events: list[str] = field(default_factory=list)
    score: str = "frame_f1"
    blocks: int = 0  # of time to leave out in turn; with none, each recording is
    trees: bool = True
    # For the second paper's studies.
    examples: list[str] = field(default_factory=lambda: ["csv", "numeric", "mixed", "qualitative"])


@dataclass
class RuleSettings:
    sets: list[str] = field(default_factory=lambda: ["hyster2"])  # shipped names or files, each scored by itself


@dataclass
class ModeSettings:
    file: str | None = None  # or a shipped name


@dataclass
class RunSettings(Settings):
    data: DataSettings = field(default_factory=DataSettings)
    experiment: ExperimentSettings = field(default_factory=ExperimentSettings)
    rules: RuleSettings = field(default_factory=RuleSettings)
    modes: ModeSettings = field(default_factory=ModeSettings)


@dataclass(frozen=True)
class Job:
    settings: RunSettings
    swept: dict[str, str]  # the values that set it apart in a multirun
    yaml: str


def compose_jobs(name: str, overrides: Sequence[str], multirun: bool, config_dir: Path | None) -> list[Job]:
    """All are composed before any runs, so that a mistake in the last does not waste the others."""
    first = [f"experiment={name}"]
    if config_dir:
        if not config_dir.is_dir():
            raise HysterError(f"{config_dir}: no such folder.")
        first.append(f"hydra.searchpath=[{_quoted(f'file://{config_dir.resolve()}')}]")
    if any(override.startswith(("learner=", "learner.")) for override in overrides):
        first.append("experiment.every_learner=false")
    jobs = []
    for own, swept in _sweep(overrides, multirun):
        settings, config = compose("run", [*first, *own], RunSettings, {"run_settings": RunSettings}, learners())
        settings.note_inputs()
        jobs.append(Job(settings, swept, OmegaConf.to_yaml(config, resolve=True)))
    return jobs


def _sweep(overrides: Sequence[str], multirun: bool) -> Iterator[tuple[list[str], dict[str, str]]]:
    options: list[list[tuple[str, dict[str, Any]]]] = []
    for text in overrides:
        override = parse(text)
        if not override.is_sweep_override():
            options.append([(text, {})])
        elif not multirun:
            raise HysterError(f"{text} has several values. Add --multirun to run each.")
        else:
            key, values = override.get_key_element(), override.sweep_iterator(Transformer.str)
            options.append([(f"{key}={value}", {override.key_or_group: str(value)}) for value in values])
    for choice in product(*options):
        yield [text for text, _ in choice], {key: value for _, swept in choice for key, value in swept.items()}


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "\\'") + "'"
