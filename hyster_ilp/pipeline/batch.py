"""A job on all the scenes of a source. They stream through a piece at a time, and an interrupted job resumes."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from hyster_ilp.base.errors import HysterError, Incomplete, WorkersDied, counted, some, warn
from hyster_ilp.base.executor import Executor, Jobs
from hyster_ilp.base.ledger import check_outputs
from hyster_ilp.io.format import Contents
from hyster_ilp.io.labels.events_csv import is_detections
from hyster_ilp.pipeline.journal import digest
from hyster_ilp.pipeline.pieces import Files, Piece, SceneSource
from hyster_ilp.pipeline.reading import Loaded
from hyster_ilp.pipeline.results import Results, ResultsOnDisk
from hyster_ilp.pipeline.sources import distinct_names, listed, report
from hyster_ilp.pipeline.worker import ACCOUNT, Account, Job, Parts, Worker
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

_FAILURES_SHOWN = 10


@dataclass(frozen=True)
class Tracks:
    scenes: list[Scene]
    labels: Events  # those that the track files hold
    skipped: Sequence[Path] = ()  # the files that hold no tracks


def read_all(files: Files, jobs: Jobs) -> Tracks:
    """The job that does nothing but read."""
    with Batch(files, jobs) as batch:
        batch.run(Job("Reading", _as_read, uses_names=False))
        pieces = ((batch.part(index, "read"), names) for index, names in enumerate(batch.names) if names)
        read = [Loaded("", contents).renamed(iter(names)).contents for contents, names in pieces]
        scenes = [scene for contents in read for scene in contents.scenes]
        return Tracks(scenes, [label for contents in read for label in contents.labels], batch.skipped)


def _as_read(scenes: list[Scene], labels: Events, _: Piece) -> Parts:
    return {"read": Contents(scenes, labels)}


class Batch:
    """Use it in a `with` block: `run` a job, read its `parts`, and write them to `destination`."""

    def __init__(self, source: SceneSource, jobs: Jobs, out: Path | None = None, depends_on: object = None) -> None:
        """`depends_on` is all that results depend on besides their own files.

        If it is given, the job is a long one: results wait on disk, it goes on past a file that fails, and with `out`
        it can be resumed. Otherwise results are held as they are, and the first failure is raised.
        """
        self._source, self._jobs, self._depends_on, self.out = source, jobs, depends_on, out
        self._is_to_a_file = bool(out and (out.is_file() or not out.exists()))  # and not to a pipe
        check_outputs(out, *(self._beside_out if self._is_to_a_file else ()))
        self._keys: list[str] = []  # of each piece's latest results
        self._paths: list[tuple[str, ...]] = []  # of each piece
        self._amendments: dict[int, dict[str, Any]] = defaultdict(dict)  # to the fields of pieces
        self._done = 0  # pieces
        self.names: list[list[str]] = []  # of each piece's scenes
        self.failures: dict[str, str] = {}
        self.skipped: list[Path] = []

    @property
    def _beside_out(self) -> tuple[Path, Path]:
        """Where results with something missing go, and where finished work is kept."""
        assert self.out
        return self.out.with_name(f"{self.out.name}.partial"), self.out.with_name(f".{self.out.name}.resume")

    def __enter__(self) -> Self:
        self._results = Results()
        if self._depends_on is not None:
            path = self._beside_out[1] if self._is_to_a_file and self._source.expected > 1 else None
            self._results = ResultsOnDisk(path, self._source, self._depends_on)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        is_whole = not (kind or self.failures)
        self._results.close(is_whole)
        if is_whole and self._is_to_a_file:
            self._beside_out[0].unlink(missing_ok=True)
        if kind is KeyboardInterrupt and self._results.can_resume and self._done:
            warn("Stopped, with the finished work kept. Run the same command again to resume.")

    @property
    def destination(self) -> Path | None:
        """Results with something missing do not get the name that the user asked for."""
        if not self.failures:
            return self.out
        return self._beside_out[0] if self._is_to_a_file else None

    def run(self, job: Job, given: Callable[[Piece], Any] = lambda _: None) -> None:
        """`given` says what the job needs for a piece in particular."""
        self._given = given
        self._worker = Worker(job, self._source.opener(), self._results.encode, self._depends_on is not None)
        self._run(None)
        names = iter(distinct_names([scene for account in self._accounts() for scene in account.scenes]))
        witnesses, origins = self._witnesses()
        # A piece is run again if its scenes share names with others, or lack something that others have.
        for index, account in enumerate(self._accounts()):
            self.names.append(list(islice(names, len(account.scenes))))
            if job.uses_names and account.names != self.names[index]:
                self._amend(index, self.names[index], names=self.names[index])
            if account.unfit and witnesses:
                self._amend(index, origins, witnesses=witnesses)
        self._run(set(self._amendments))
        self._report()

    def run_again(self, given: Mapping[int, Any]) -> None:
        """For the pieces that turned out to need something else."""
        if given:
            for index, needed in given.items():
                self._amend(index, needed, given=needed)
            self._run(given.keys())
            self._report()

    def part(self, index: int, name: str) -> Any:
        """Of a piece's results. None if it had no scenes, or is a portion of a file that failed later on."""
        is_lost = len(self._paths[index]) == 1 and self._paths[index][0] in self.failures
        return None if is_lost else self._results.get(self._keys[index], name)

    def parts(self, name: str) -> Iterator[Any]:
        return (part for index in range(len(self._keys)) if (part := self.part(index, name)) is not None)

    def incompleteness(self) -> Incomplete | None:
        """The error to end with, once the results have been written and shown."""
        if not self.failures:
            return None
        lines = list(self.failures.values())[:_FAILURES_SHOWN]
        said = f"{len(self.failures):,} of {counted(_files_among(self._paths), 'file')} failed"
        if self.destination:
            said += f", so {self.out} was not written. The results for the rest are in {self.destination}"
        again = "run the command again to resume" if self._results.can_resume else "run the command again"
        return Incomplete("\n".join([*lines, f"{said}. Mend or remove what failed, and {again}."]), self.failures)

    def _pieces(self) -> Iterator[tuple[int, Piece]]:
        for index, piece in enumerate(self._source.pieces(self._results.finished)):
            if index == len(self._keys):
                self._keys.append(self._results.key(piece))
                self._paths.append(tuple(piece.paths))
            yield index, replace(piece, **{"given": self._given(piece)} | self._amendments.get(index, {}))

    def _amend(self, index: int, cause: object, **fields: Any) -> None:
        """The piece's results will be stored under a new key, which depends on the `cause`."""
        self._amendments[index] |= fields
        self._keys[index] = digest(self._keys[index], list(fields), cause)

    def _witnesses(self) -> tuple[list[Scene], list[str]]:
        """If the rules do not fit some piece: a scene of each sort, and the keys of the pieces that they came from."""
        holders: dict[str | None, int] = {}  # a piece for each sort; None is for one that the rules fit by itself
        failed: set[str] = set()
        for index, account in enumerate(self._accounts()):
            failed.update(account.failures)
            fits = not account.unfit and any(path not in failed for path, _ in account.scenes)
            for sort in [None] if fits else account.sorts:
                holders.setdefault(sort, index)
        chosen, sort_of = set(holders.values()), self._worker.job.sort_of
        if len(holders) < 2 or len(self._keys) == 1 or not sort_of:  # then no piece has anything to learn from others
            return [], []
        files = (file for index, piece in self._pieces() if index in chosen for file in self._worker.open(piece))
        by_sort = {sort_of(scene): scene for file in files if file.path not in failed for scene in file.contents.scenes}
        return list(by_sort.values()), [self._keys[index] for index in sorted(chosen)]

    def _run(self, chosen: Collection[int] | None) -> None:
        """Those of the chosen pieces, or of all, that have no results. One in which a file failed is tried afresh."""
        if chosen is not None and not chosen:
            return
        under_way: deque[tuple[int, Piece]] = deque()
        reused = []

        def wanted() -> Iterator[Piece]:
            for index, piece in self._pieces():
                if chosen is None or index in chosen:
                    account = self._results.get(self._keys[index], ACCOUNT)
                    if account and not account["failures"]:
                        reused.append(self._paths[index])
                    else:
                        under_way.append((index, piece))
                        yield piece

        expected = self._source.expected if chosen is None else len(chosen)
        with Executor(self._worker, self._jobs, self._source.feeds) as executor:
            try:
                for parts in executor.map(wanted(), self._worker.job.what, expected):
                    index, piece = under_way.popleft()
                    self._results.put(self._keys[index], piece, parts)
                    self._done += len(parts) > 1
            except WorkersDied as error:
                raise HysterError(f"{some(under_way[0][1].paths, 2)}: {error}") from None
        if reused:
            self._done += len(reused)
            warn(f"Resumed: {counted(_files_among(reused), 'file')} had been done, or begun, by an earlier run.")

    def _accounts(self) -> Iterator[Account]:
        return (Account(**self._results.get(key, ACCOUNT)) for key in self._keys)

    def _report(self) -> None:
        trackless, companions, columns, warnings = list[Path](), set[Path](), set[str](), dict[str, None]()
        notes, with_scenes = [], set[str]()
        for account in self._accounts():
            if account.unfit:
                raise HysterError(account.unfit)
            notes += [(Path(path), Counter({(noun, remark): count})) for path, noun, remark, count in account.notes]
            trackless += map(Path, account.trackless)
            companions.update(Path(path).resolve() for path in account.companions)
            columns.update(account.columns)
            warnings |= dict.fromkeys(account.warnings)
            with_scenes.update(path for path, _ in account.scenes)
            self.failures |= account.failures
        if self.failures and with_scenes <= self.failures.keys():
            raise HysterError(next(iter(self.failures.values())))
        self._source.check(columns, bool(with_scenes))
        report(notes)
        self.skipped = [path for path in trackless if path.resolve() not in companions and not is_detections(path)]
        if self.skipped:
            warn(f"Skipped {counted(len(self.skipped), 'file')} with no tracks: {listed(self.skipped)}.")
        for message in warnings:
            warn(message)


def _files_among(pieces: list[tuple[str, ...]]) -> int:
    return sum(map(len, set(pieces)))  # the portions of a file have the same path
