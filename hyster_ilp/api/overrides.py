"""The one way from KEY=VALUE overrides and `config=` files to a dataclass of settings. Hydra does the parsing."""

import re
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_origin

import hydra
import yaml
from hydra.conf import HydraConf
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.core.singleton import Singleton
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hyster_ilp.api.schema import check_value, no_setting, shortened, types_in, wrong_value
from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.files import read_text, shipped

Kind = TypeVar("Kind")
_FROM_FILE = "config="
_DEEPEST = 8  # levels in a file of settings; YAML's anchors can nest without end
_SHARED = ("Plugins", "SourcesRegistry")  # the singletons that hold nothing of an app
_hydra_is_ours = threading.Lock()


class _Given(NamedTuple):
    text: str
    where: str = ""  # how a message about it begins, if it is from a file


def compose(
    name: str, overrides: Sequence[str], kind: type[Kind], schemas: Mapping[str, type], learners: Mapping[str, Any] = {}
) -> tuple[Kind, DictConfig]:
    """The config `name` of `conf/` with the overrides: as a `kind`, and as Hydra has it.

    `schemas` are the dataclasses that the YAML files name in their defaults, and `learners` those of that group.
    Overrides win over `config=` files, wherever they stand.
    """
    files = [text.removeprefix(_FROM_FILE) for text in overrides if text.startswith(_FROM_FILE)]
    given = [item for file in files for item in _in_file(file, kind)]
    given += [_Given(text) for text in overrides if not text.startswith(_FROM_FILE)]
    parsed = [_parsed(item) for item in given]
    chosen = [str(override.value()) for override in parsed if override.key_or_group == "learner"]
    learner = learners.get(chosen[-1]) if chosen else None
    try:
        with _private_hydra(schemas, learners):
            config = hydra.compose(name, [_as_addition(override, kind) for override in parsed])
        values = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        learner = OmegaConf.get_type(config, "learner") if learners and "learner" in config else None
    except MissingConfigException as error:
        group, _, option = (error.missing_cfg_file or "").rpartition("/")
        options = [own for own in error.options or () if not own.endswith("_settings")]
        raise HysterError(f"There is no {group or 'config'} {shortened(option)}.{suggest(option, options)}") from None
    except Exception as error:  # Hydra lets through errors of many kinds, and words them for its own developers
        for item, override in zip(given, parsed, strict=True):
            with _blaming(item):
                _check_override(override, kind, learner or learners.get("native"))
        raise _unusable(error, given) from None
    assert isinstance(values, dict)
    check_value("", values, kind)
    if is_dataclass(learner):
        check_value("learner", values["learner"], learner)
    settings = OmegaConf.to_object(config)
    assert isinstance(settings, kind)
    return settings, config


def parse(text: str) -> Override:
    """One override, which may have several values."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return OverridesParser.create().parse_override(text)
    except (HydraException, ValueError, RecursionError):
        if "=" not in text:
            raise HysterError(f"{shortened(text)} is no setting. Write one as KEY=VALUE.") from None
        key = shortened(text.partition("=")[0])
        raise HysterError(
            f"{shortened(text)} cannot be read as a setting. Close each bracket, and put text that has more than "
            f"plain letters and digits in quotes, as in \"{key}='TEXT'\"."
        ) from None


def _parsed(item: _Given) -> Override:
    with _blaming(item):
        override = parse(item.text)
        if override.is_sweep_override():
            raise HysterError(f"{shortened(item.text)} has several values. Give one, or a list in square brackets.")
        key, value = override.key_or_group, override.value()
        if key in _groups() and (override.is_add() or override.is_force_add() or override.package):
            raise HysterError(f"{shortened(item.text)}: write it as {key}=NAME.")
        if override.is_delete() and key in ("learner", "tuning"):
            raise HysterError(f"{key} cannot be taken away. Leave it out to have the default.")
        if key in _groups() and not override.is_delete() and not re.fullmatch(r"[\w-]{1,100}|{.*}", str(value or "")):
            named = "null" if value is None else shortened(item.text.partition("=")[2]) or "with no name"
            raise HysterError(f"There is no {key} {named}.{suggest(named, _groups()[key])}")
    return override


@cache
def _groups() -> dict[str, list[str]]:
    """The config groups, with their options."""
    folders = (path for path in shipped("conf").iterdir() if path.is_dir())
    return {folder.name: [path.stem for path in folder.glob("*.yaml")] for folder in folders}


@contextmanager
def _blaming(item: _Given) -> Iterator[None]:
    try:
        yield
    except HysterError as error:
        raise HysterError(f"{item.where}{error}") from None


@contextmanager
def _private_hydra(schemas: Mapping[str, type], learners: Mapping[str, Any]) -> Iterator[None]:
    """Hydra keeps its state in singletons. Those of the user's own Hydra app are put aside, and then put back."""
    with _hydra_is_ours:
        Plugins.instance()  # finding them is slow, and they belong to nobody
        theirs = Singleton._instances
        Singleton._instances = {kind: one for kind, one in theirs.items() if kind.__name__ in _SHARED}
        try:
            store = ConfigStore.instance()
            # Hydra's usual defaults set up logging, launchers and help, which take longer than the rest to compose.
            store.store("config", HydraConf(defaults=[], launcher={}, sweeper={}), group="hydra", provider="hydra")
            store.store("_dummy_empty_config_", {})
            for name, kind in schemas.items():
                schema = OmegaConf.structured(kind)
                if learners:
                    schema.learner = None  # so that any learner's settings can take its place
                store.store(name, schema)
            for name, learner in learners.items():
                store.store(f"{name}_settings", learner, group="learner")
            with hydra.initialize_config_module("hyster_ilp.conf", version_base="1.3"):
                yield
        finally:
            Singleton._instances = theirs


def _type_at(key: str, kind: Any, learner: Any = None) -> tuple[Any, bool]:
    """A setting's type, and whether it is an entry of a dictionary, whose names the user chooses."""
    names = key.split(".")
    for depth, name in enumerate(names, start=1):
        if get_origin(kind) is dict or kind is Any:
            return Any, kind is not Any
        if name not in (known := types_in(kind) if is_dataclass(kind) else {}):
            raise no_setting(".".join(names[:depth]), known)
        kind = learner if name == "learner" and learner else known[name]
    return kind, False


def _as_addition(override: Override, kind: type) -> str:
    """Hydra wants `++` before a new entry of a dictionary, such as a region. Users need not know."""
    text = str(override.input_line)
    try:
        is_entry = _type_at(override.key_or_group, kind)[1]
    except HysterError:  # it may be a config group
        return text
    return f"++{text.lstrip('+')}" if is_entry and not override.is_delete() else text


def _check_override(override: Override, kind: type, learner: Any) -> None:
    key, value = override.key_or_group, override.value()
    if key.startswith("hydra."):
        return
    if key in _groups() and not isinstance(value, dict):
        return
    wanted, is_entry = _type_at(key, kind, learner)
    if override.is_delete():
        raise HysterError(f"{key} cannot be taken away. Leave it out to have the default.")
    if override.is_add() and not is_entry:
        raise HysterError(f"{key} is a setting already. Leave out the + before it.")
    if isinstance(value, str) and "${" in value:
        raise HysterError(f"{key}: {shortened(value)} refers to no setting. Write \\${{ for those characters.")
    if value == "???":
        raise wrong_value(key, value, wanted)
    if is_dataclass(wanted) and isinstance(value, dict):
        check_value(key, value, wanted)
        return
    parent, _, name = key.rpartition(".")
    owner = _type_at(parent, kind, learner)[0] if parent else kind
    try:
        if is_dataclass(owner):
            OmegaConf.merge(OmegaConf.structured(owner), {name: value})  # it converts, as from "3" to 3
    except (OmegaConfBaseException, TypeError, ValueError, OverflowError):
        raise wrong_value(key, value, wanted) from None


def _unusable(error: Exception, given: Sequence[_Given]) -> HysterError:
    """No one override is wrong by itself, so the fault is in how they combine, or in the user's own config group."""
    cause = error.__cause__ or error
    if key := getattr(cause, "full_key", None):
        return HysterError(f"{key}: there is no such setting, or it cannot have that value. See docs/settings.md.")
    if isinstance(cause, yaml.YAMLError):
        return _not_yaml(getattr(getattr(cause, "problem_mark", None), "name", "A config file"), cause)
    return HysterError(
        f"These settings cannot be used together: {shortened(' '.join(item.text for item in given))}. "
        "See docs/settings.md."
    )


def _in_file(name: str, kind: type) -> Iterator[_Given]:
    """A YAML file of settings."""
    if not name:
        raise HysterError("config= must name a YAML file of settings.")
    try:
        content = yaml.safe_load(read_text(Path(name)))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise _not_yaml(name, error) from None
    if not isinstance(content, dict | None):
        raise HysterError(f"{name}: write each setting on a line, as in tolerance: 3")

    def flat(key: str, value: object) -> Iterator[str]:
        if isinstance(value, dict) and key.count(".") < _DEEPEST:
            yield from (line for part, inner in value.items() for line in flat(f"{key}{part}.", inner))
        elif not re.fullmatch(r"[+~]*[A-Za-z_][\w.-]*", key, re.ASCII):
            raise HysterError(f"{shortened(key[:-1])} cannot name a setting. Use plain letters, digits and _.")
        elif value is not None or not _is_section(key[:-1], kind):  # an empty section sets nothing
            yield f"{key[:-1]}={_written(value)}"

    with _blaming(_Given("", where := f"{name}: ")):
        return iter([_Given(text, where) for text in flat("", content or {})])


def _is_section(key: str, kind: type) -> bool:
    wanted = _type_at(key, kind)[0]
    return is_dataclass(wanted) or get_origin(wanted) is dict or key == "learner"


def _written(value: object, depth: int = 0) -> str:
    """In the grammar of overrides."""
    if depth > _DEEPEST:
        raise HysterError("its settings are nested too deeply.")
    if isinstance(value, list):
        return f"[{','.join(_written(item, depth + 1) for item in value)}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_written(item, depth + 1)}" for key, item in value.items()) + "}"
    if value is None or isinstance(value, int | float):
        return "null" if value is None else str(value)
    return QuotedString(str(value), Quote.single).with_quotes()


def _not_yaml(name: str, error: BaseException) -> HysterError:
    line = f":{mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
    return HysterError(f"{name}{line}: not YAML that can be read. Check its indentation, brackets and quotes.")
