"""What happens to one piece, wherever it runs: its files are read, and a job is run on their scenes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.base.limits import PastLimit
from hyster_ilp.base.tasks import outcome_of
from hyster_ilp.engine.detection import DoNotFit
from hyster_ilp.pipeline import pieces
from hyster_ilp.pipeline.pieces import Piece
from hyster_ilp.pipeline.reading import Loaded, naming
from hyster_ilp.pipeline.sources import distinct_names
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

Parts = dict[str, Any]  # a piece's results, by name
ACCOUNT = "account"  # the part that every piece has


@dataclass(frozen=True)
class Job:
    """What to do with the scenes of each piece."""

    what: str  # for the progress bar
    run: Callable[[list[Scene], Events, Piece], Parts]  # of the scenes, and the labels that came with them
    # Rules are refused if they name what no scene of the job has, and a piece has only some of the scenes. So one that
    # is refused is tried again with a witness of each sort. This gives all that the check can see of a scene.
    sort_of: Callable[[Scene], str] | None = None
    uses_names: bool = True  # or else its results stand even if the scenes turn out to need other names


@dataclass
class Account:
    """What happened in a piece. Files are given by their paths."""

    scenes: list[tuple[str, str]] = field(default_factory=list)  # each one's file, and its name there
    names: list[str] = field(default_factory=list)  # those under which they were run
    trackless: list[str] = field(default_factory=list)
    companions: list[str] = field(default_factory=list)
    notes: list[tuple[str, str, str, int]] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    unfit: str = ""  # why the rules do not fit these scenes, though they may fit the batch
    sorts: list[str] = field(default_factory=list)  # of its scenes, if the rules do not fit them
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Worker:
    job: Job
    open: Callable[[Piece], Sequence[Loaded]]
    encode: Callable[[Any], Any]  # into the form in which results are kept
    keeps_going: bool  # past a file that fails

    def __call__(self, piece: Piece) -> Parts:
        account = Account()
        if self.keeps_going:  # warnings are kept with the results, so that a job that resumes gives them too
            outcome = outcome_of(self._run, piece, account)
            account.warnings = [message for message, category in outcome.warnings if category is HysterWarning]
            others = [warning for warning in outcome.warnings if warning[1] is not HysterWarning]
            parts = replace(outcome, warnings=others).result()
        else:
            parts = self._run(piece, account)
        return {name: self.encode(part) for name, part in (parts | {ACCOUNT: vars(account)}).items()}

    def _run(self, piece: Piece, account: Account) -> Parts:
        files = self._read(piece, account)
        account.scenes = [(file.path, scene.name) for file in files for scene in file.contents.scenes]
        account.names = list(piece.names or distinct_names(account.scenes))
        names = iter(account.names)
        files = [file.renamed(names) for file in files]

        def run(*chosen: Loaded) -> Parts:
            scenes = [scene for file in chosen for scene in file.contents.scenes]
            labels = [label for file in chosen for label in file.contents.labels]
            return self.job.run(scenes, labels, piece) if scenes else {}

        try:
            return _without_faulty(run, files, account) if self.keeps_going else run(*files)
        except DoNotFit as error:
            assert self.job.sort_of
            account.unfit = str(error)
            account.sorts = sorted({self.job.sort_of(scene) for file in files for scene in file.contents.scenes})
            return {}

    def _read(self, piece: Piece, account: Account) -> list[Loaded]:
        """The files that hold tracks."""
        files = self.open(piece)
        account.failures = {file.path: file.failure for file in files if file.failure}
        if account.failures and not self.keeps_going:
            raise HysterError(next(iter(account.failures.values())))
        account.notes = [(file.path, *key, count) for file in files for key, count in file.notes.items() if count]
        account.companions = [str(path) for file in files for path in file.contents.companions]
        account.columns = sorted({name for file in files for name in file.columns})
        if not piece.portion:
            account.trackless = [file.path for file in files if not (file.failure or file.contents.scenes)]
        return [file for file in files if file.contents.scenes]


def _without_faulty(run: Callable[..., Parts], files: list[Loaded], account: Account) -> Parts:
    """If the files cannot be run together, each is tried alone to find those that are to blame."""
    try:
        return run(*files)
    except (PastLimit, DoNotFit):
        raise
    except HysterError as error:
        faults = {files[0].path: error} if len(files) == 1 else _faults_alone(run, files)
    if len(faults) == len(files) >= pieces.FILES_IN_A_PIECE / 2 and len(set(map(str, faults.values()))) == 1:
        raise faults.popitem()[1]  # it is the rules or the settings, and the other pieces would say the same
    account.failures |= {path: naming(path, fault) for path, fault in faults.items()}
    return run(*(file for file in files if file.path not in faults))


def _faults_alone(run: Callable[..., Parts], files: list[Loaded]) -> dict[str, HysterError]:
    faults = {}
    for file in files:
        try:
            run(file)
        except PastLimit:
            raise
        except DoNotFit:  # another file may have what this one lacks
            continue
        except HysterError as error:
            faults[file.path] = error
    return faults
