"""A piece of a batch: a few files that one worker reads and runs a job on. Only its results come back, as JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson

from hyster_ilp.api.reading import as_asked, columns_of, renamed
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.base.limits import PastLimit
from hyster_ilp.base.tasks import outcome_of
from hyster_ilp.engine.detection import DoNotFit, Engine
from hyster_ilp.io.format import Contents, InputFile
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relation_checks import Cast
from hyster_ilp.pipeline.sources import distinct_names
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

Parts = dict[str, Any]  # results by name, each of which JSON can hold
Job = Callable[[list[Scene], Events, Engine, Any], Parts]  # of scenes, their own labels, and what the piece is given
Reader = Callable[[InputFile, Settings, bool], Contents]
ACCOUNT = "account"
FILES_IN_A_PIECE = 50


@dataclass(frozen=True)
class Piece:
    paths: Sequence[str]
    given: Any = None
    names: Sequence[str] | None = None  # of its scenes, where other pieces have a say in them
    witnesses: Sequence[str] = ()  # files with the attributes and shapes that the batch has


@dataclass
class Account:
    """What happened in a piece. Files are given by their paths."""

    scenes: list[tuple[str, str]] = field(default_factory=list)  # each one's file, and its name there
    names: list[str] = field(default_factory=list)  # those under which they were run
    skipped: list[str] = field(default_factory=list)
    companions: list[str] = field(default_factory=list)
    notes: list[tuple[str, str, str, int]] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    witnesses: dict[str, str] = field(default_factory=dict)  # for each sort of scene, a file that has one
    failures: dict[str, str] = field(default_factory=dict)
    unfit: str = ""  # why the rules do not fit these scenes, though they may fit the batch
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Worker:
    job: Job
    rules: Program | None
    settings: Settings
    named: set[str]  # the files that the user named, which must hold tracks
    read: Reader

    def __call__(self, piece: Piece) -> dict[str, bytes]:
        account = Account()
        outcome = outcome_of(self._run, piece, account)
        account.warnings = [message for message, category in outcome.warnings if category is HysterWarning]
        parts = replace(outcome, warnings=[own for own in outcome.warnings if own[1] is not HysterWarning]).result()
        return {name: encoded(part) for name, part in (parts | {ACCOUNT: account}).items()}

    def _run(self, piece: Piece, account: Account) -> Parts:
        found = {path: contents for path in piece.paths if (contents := self._read(path, account))}
        account.columns = sorted(columns_of(scene for contents in found.values() for scene in contents.scenes))
        account.scenes = [(path, scene.name) for path, contents in found.items() for scene in contents.scenes]
        account.names = list(piece.names or distinct_names(account.scenes))
        names = iter(account.names)
        found = {path: renamed(contents, names) for path, contents in found.items()}
        witnesses = [contents for path in piece.witnesses if (contents := self._read(path, Account()))]
        engine = replace(self.settings.engine, witnesses=self._scenes(witnesses))

        def run(*files: Contents) -> Parts:
            labels = [label for contents in files for label in contents.labels]
            return self.job(self._scenes(files), labels, engine, piece.given) if files else {}

        try:
            return self._without_faulty(run, found, account)
        except DoNotFit as error:
            account.unfit = str(error)
            return {}

    def _scenes(self, files: Sequence[Contents]) -> list[Scene]:
        return as_asked([scene for contents in files for scene in contents.scenes], self.settings)

    def _read(self, path: str, account: Account) -> Contents | None:
        space = self.settings.space or (self.rules and self.rules.assumptions.space) or "3d"
        file = InputFile(Path(path), self.settings.read, space)
        try:
            contents = self.read(file, self.settings, path in self.named)
            for scene in contents.scenes:
                account.witnesses.setdefault(self._sort_of(scene), path)
        except HysterError as error:
            account.failures[path] = _naming(path, error)
            return None
        account.notes += [(path, *key, count) for key, count in file.notes.items() if count]
        account.companions += map(str, contents.companions)
        if not contents.scenes:
            account.skipped.append(path)
        return contents if contents.scenes else None

    def _sort_of(self, scene: Scene) -> str:
        """All that the check of the rules looks at."""
        kinds = Cast([scene]).kinds if self._mentioned is not None else {}
        shapes = {(name * (name in (self._mentioned or ())), kind) for name, own in kinds.items() for kind in own}
        return str([*map(sorted, (scene.attributes, scene.states, scene.numbers)), sorted(scene.known), sorted(shapes)])

    @cached_property
    def _mentioned(self) -> set[str] | None:
        """The objects that relations are asked of. None if the rules have no relations."""
        relations = self.rules.relations if self.rules else []
        return {str(own) for asked in relations for own in asked.objects} if relations else None

    @staticmethod
    def _without_faulty(run: Callable[..., Parts], found: dict[str, Contents], account: Account) -> Parts:
        """If the files cannot be run together, each is tried alone to find those that are to blame."""
        faults: dict[str, HysterError] = {}
        for paths in [list(found), *([path] for path in found if len(found) > 1)]:
            try:
                parts = run(*(found[path] for path in paths))
                if len(paths) == len(found):
                    return parts
            except PastLimit:
                raise
            except DoNotFit:
                if len(paths) == len(found):
                    raise
            except HysterError as error:
                faults |= dict.fromkeys(paths if len(paths) == 1 else (), error)
        if len(faults) == FILES_IN_A_PIECE and len(set(map(str, faults.values()))) == 1:
            raise faults.popitem()[1]  # it is the rules or the settings, and the other pieces would say the same
        account.failures |= {path: _naming(path, error) for path, error in faults.items()}
        account.witnesses = {sort: path for sort, path in account.witnesses.items() if path not in faults}
        return run(*(contents for path, contents in found.items() if path not in faults))


def _naming(path: str, error: HysterError) -> str:
    return str(error) if Path(path).name in str(error) else f"{path}: {error}"


def encoded(part: object) -> bytes:
    return orjson.dumps(part, list, orjson.OPT_SERIALIZE_NUMPY)  # `list` is for named tuples
