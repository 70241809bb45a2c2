"""An experiment's settings, composed by Hydra from `conf/` and the user's own folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Glob, Override, Transformer
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hyster_ilp.api.overrides import compose, parse
from hyster_ilp.api.settings import Settings, learners
from hyster_ilp.base.errors import HysterError, warn
from hyster_ilp.base.files import shipped
from hyster_ilp.learning.engines.external import External


@dataclass
class DataSettings:
    root: str | None = None  # a folder with CLEVRER's learn/, score/, tune/ and dev/; simulated if there is none
    learn_scenes: int = 500  # the most to learn or tune on
    test_scenes: int = 1000  # the most to score on
    noise: float = 0.0  # added to every position
    # Any tracks and labels, in place of CLEVRER's. Each is a file, a folder or a pattern.
    tracks: str | None = None
    labels: str | None = None  # unless the tracks hold them
    held_out: float = 0.3  # the share of those scenes to score on or, with only one, of its time

    def __post_init__(self) -> None:
        if min(self.learn_scenes, self.test_scenes) < 1 or not 0 <= self.noise <= 0.25:
            raise HysterError(
                "data.learn_scenes and data.test_scenes must be 1 or more, and data.noise from 0 to 0.25."
            )
        if not 0 < self.held_out < 1:
            raise HysterError("data.held_out must be between 0 and 1.")
        if self.labels and not self.tracks:
            raise HysterError("data.labels needs data.tracks, the tracks that they label.")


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
    folder: Path | None  # that hydra.run.dir or hydra.sweep.dir names


def compose_jobs(name: str, overrides: Sequence[str], multirun: bool, config_dir: Path | None) -> list[Job]:
    """All are composed before any runs, so that a mistake in the last does not waste the others."""
    first = [f"experiment={name}"]
    if config_dir:
        if not config_dir.is_dir():
            raise HysterError(f"{config_dir}: no such folder.")
        first.append(f"hydra.searchpath=[{_quoted(f'file://{config_dir.resolve()}')}]")
    if any(override.startswith(("learner=", "learner.")) for override in overrides):
        first.append("experiment.every_learner=false")
    if any(override.startswith("data.tracks=") for override in overrides):
        first.append("rules.sets=[]")  # the shipped ones are CLEVRER's
    named = _folder_override(overrides, multirun)
    overrides = [text for text in overrides if not _key(text).startswith("hydra.")]
    if any(_key(text) == "rules" for text in overrides):
        first = [text for text in first if not text.startswith("rules.")]
    jobs = []
    for own, swept in _sweep(overrides, multirun, config_dir):
        settings, config = compose("run", [*first, *own], RunSettings, {"run_settings": RunSettings}, learners())
        settings.note_inputs()
        folder = Path(_resolved(named, config)) if named else None
        jobs.append(Job(settings, swept, OmegaConf.to_yaml(config, resolve=True), folder))
    return jobs


def _key(text: str) -> str:
    return text.partition("=")[0].lstrip("+~")


def _folder_override(overrides: Sequence[str], multirun: bool) -> str | None:
    """Hydra only composes the config here. Of its own settings, one that would have no effect is refused."""
    wanted, named = "hydra.sweep.dir" if multirun else "hydra.run.dir", None
    for text in overrides:
        if (key := _key(text)) == wanted or (multirun and key == "hydra.run.dir"):
            if not (named := text.partition("=")[2].strip("'\"")):
                raise HysterError(f"{key} must name a folder.")
        elif key == "hydra.job.chdir" and text.partition("=")[2].lower() != "false":
            raise HysterError(
                "hydra.job.chdir can only be false: a run writes all its files in its own folder, wherever it is "
                f"started. Name that folder with {wanted}."
            )
        elif key.startswith("hydra.") and key != "hydra.job.chdir":
            raise HysterError(f"{key} would have no effect. Of Hydra's own settings, this run takes only {wanted}.")
    return named


def _resolved(folder: str, config: DictConfig) -> str:
    """It may refer to settings and to the time, as ${seed} and ${now:%H-%M} do."""
    try:
        return str(OmegaConf.create({**config, "folder": folder}).folder)
    except OmegaConfBaseException:
        raise HysterError(f"The run's folder, {folder}, refers to something that is no setting.") from None


def _sweep(
    overrides: Sequence[str], multirun: bool, config_dir: Path | None
) -> Iterator[tuple[list[str], dict[str, str]]]:
    options: list[list[tuple[str, dict[str, Any]]]] = []
    for text in overrides:
        override = parse(text)
        if not override.is_sweep_override():
            options.append([(text, {})])
        elif not multirun:
            raise HysterError(f"{text} has several values. Add --multirun to run each.")
        else:
            key, values = override.get_key_element(), _values(override, config_dir)
            options.append([(f"{key}={value}", {override.key_or_group: value}) for value in values])
    for choice in product(*options):
        yield [text for text, _ in choice], {key: value for _, swept in choice for key, value in swept.items()}


def _values(override: Override, config_dir: Path | None) -> list[str]:
    pattern, group = override.value(), override.key_or_group
    if isinstance(pattern, Glob):
        folders = [shipped("conf"), *filter(None, [config_dir])]
        values = pattern.filter(sorted({path.stem for folder in folders for path in (folder / group).glob("*.yaml")}))
        if group == "learner":
            values = [name for name in values if name not in learners() or _is_installed(name)]
    elif override.is_discrete_sweep():
        values = list(map(str, override.sweep_iterator(Transformer.str)))
    else:
        raise HysterError(f"{override.input_line} has no end of values. List them, or use range().")
    if not values:
        raise HysterError(f"{override.input_line} leaves nothing to run. A glob picks among a config group's options.")
    return values


def _is_installed(name: str) -> bool:
    learner = learners()[name]()
    if is_missing := isinstance(learner, External) and learner.version() is None:
        warn(f"Left out the learner {name}, which is not installed. See hyster doctor.")
    return not is_missing


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "\\'") + "'"
