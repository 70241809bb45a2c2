"""An experiment's settings, composed by Hydra from `conf/` and the user's own folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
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

    def with_absolute_inputs(self) -> "RunSettings":
        """So that what a run reads is still found once it works in its own folder, which starts empty."""
        data, learner = self.data, self.learner
        return replace(
            self,
            data=replace(data, root=_absolute(data.root), tracks=_absolute(data.tracks), labels=_absolute(data.labels)),
            rules=RuleSettings([_absolute_if_file(source) for source in self.rules.sets]),
            modes=ModeSettings(_absolute_if_file(self.modes.file)),
            clean=replace(self.clean, homography=_absolute_if_file(self.clean.homography)),
            learner=replace(learner, theory=_absolute(learner.theory)) if isinstance(learner, External) else learner,
        )


def _absolute(name: str | None) -> str | None:
    return name and str(Path(name).absolute())


def _absolute_if_file(value: Any) -> Any:
    """The name of something shipped, or numbers in place of a file of them, stay as they are."""
    return _absolute(value) if isinstance(value, str) and Path(value).is_file() else value


@dataclass(frozen=True)
class Job:
    settings: RunSettings
    swept: dict[str, str]  # the values that set it apart in a multirun
    yaml: str
    folder: Path | None  # that hydra.run.dir or hydra.sweep.dir names
    works_in_folder: bool  # hydra.job.chdir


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
    named, chdir = _hydra_overrides(overrides, multirun)
    overrides = [text for text in overrides if not _key(text).startswith("hydra.")]
    if any(_key(text) == "rules" for text in overrides):
        first = [text for text in first if not text.startswith("rules.")]
    jobs = []
    for own, swept in _sweep(overrides, multirun, config_dir):
        settings, config = compose("run", [*first, *own], RunSettings, {"run_settings": RunSettings}, learners())
        settings.note_inputs()
        folder = Path(_resolved(named, config)) if named else None
        settings = settings.with_absolute_inputs() if chdir else settings
        jobs.append(Job(settings, swept, OmegaConf.to_yaml(config, resolve=True), folder, chdir))
    return jobs


def _key(text: str) -> str:
    return text.partition("=")[0].lstrip("+~")


def _hydra_overrides(overrides: Sequence[str], multirun: bool) -> tuple[str | None, bool]:
    """The run's folder, and whether to work in it. Hydra's other settings would have no effect, and are refused."""
    wanted, named, chdir = "hydra.sweep.dir" if multirun else "hydra.run.dir", None, False
    for text in overrides:
        if (key := _key(text)) == wanted or (multirun and key == "hydra.run.dir"):
            if not (named := text.partition("=")[2].strip("'\"")):
                raise HysterError(f"{key} must name a folder.")
        elif key == "hydra.job.chdir":
            if not isinstance(value := parse(text).value(), bool):
                raise HysterError(f"{key} must be true or false.")
            chdir = value
        elif key.startswith("hydra."):
            raise HysterError(
                f"{key} would have no effect. Of Hydra's own settings, this run takes {wanted} and hydra.job.chdir."
            )
    return named, chdir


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
