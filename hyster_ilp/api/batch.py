"""A job on many files. They stream through a piece at a time, and an interrupted job resumes."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import orjson

from hyster_ilp.api.formats import FORMATS
from hyster_ilp.api.perceiving import VIDEOS, workers_for
from hyster_ilp.api.pieces import ACCOUNT, FILES_IN_A_PIECE, Account, Job, Piece, Reader, Worker, encoded
from hyster_ilp.api.reading import check_left_out, no_tracks, tracks_in, warn_of_skipped
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, Incomplete, WorkersDied, counted, some, warn
from hyster_ilp.base.executor import run_all
from hyster_ilp.base.files import check_output, exists, note_input, shipped
from hyster_ilp.base.journal import Journal, digest, stamp
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.sources import Source, distinct_names, files_in, report

_BYTES_IN_A_PIECE = 8_000_000
_FAILURES_SHOWN = 10
_LENGTH = "length"  # of the stored piece that begins with a file


class Batch:
    """Use it in a `with` block: `run` it, and write the results to `destination`."""

    def __init__(
        self,
        what: str,
        sources: Sequence[Source],
        rules: Program | None,
        settings: Settings,
        out: Path | None,
        others: Sequence[Path] = (),
        paths: Sequence[Path] | None = None,
    ) -> None:
        """`others` are the other files that the job reads. `paths` are the sources' files, if not all are meant."""
        self._what, self._sources, self._rules, self._settings, self.out = what, sources, rules, settings, out
        if out:
            for path in (out, _partial(out), _resume(out)) if out.is_file() or not exists(out) else [out]:
                check_output(path)
        files = list(files_in(sources) if paths is None else paths)
        weights = [Path(name) for name in (settings.perception.weights, settings.perception.mapper) if name]
        self._others = [*others, *weights, *(rules.paths if rules else ())]
        self._jobs, self._paths = workers_for(files, settings), list(map(str, files))
        for path in chain(self._others, *map(FORMATS.possible_companions, self._paths)):
            note_input(path)
        self._is_long = len(_cut(self._paths[: FILES_IN_A_PIECE + 1])) > 1
        self._is_stored = bool(out and self._is_long and (out.is_file() or not out.exists()))
        self._pieces: list[Piece] = []
        self._keys: list[str] = []
        self._finished = 0  # files
        self.names: list[list[str]] = []  # of each piece's scenes
        self.failures: dict[str, str] = {}

    def __enter__(self) -> Self:
        self._journal = Journal(_resume(self.out) if self.out and self._is_stored else None)
        self._had_records = bool(self._journal)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        is_whole = not (kind or self.failures)
        self._journal.close(keep=not is_whole and (self._had_records or self._finished > 0))
        if is_whole and self.out and self.out.is_file():
            _partial(self.out).unlink(missing_ok=True)
        if kind is KeyboardInterrupt and self._is_stored and self._finished:
            warn(f"Stopped with {counted(self._finished, 'file')} done. Run the same command again to resume.")

    @property
    def destination(self) -> Path | None:
        """Results with something missing do not get the name that the user asked for."""
        if not (self.out and self.failures):
            return self.out
        return _partial(self.out) if self.out.is_file() or not self.out.exists() else None

    def run(
        self, job: Job, given: Callable[[Sequence[str] | None], Any] = lambda _: None, read: Reader = tracks_in
    ) -> None:
        """`given` says what a piece needs besides its files, from their paths; or from None, if it has them all."""
        self._worker = Worker(job, self._rules, self._settings, {str(Path(own)) for own in self._sources}, read)
        self._plan(given)
        self._run(range(len(self._pieces)))
        found, used, witnesses = list[tuple[str, str]](), [], dict[str, str]()
        for account in self._accounts():
            found += account.scenes
            used.append((account.names, account.unfit))
            witnesses = account.witnesses | witnesses
        names = iter(distinct_names(found))
        self.names = [list(islice(names, len(own))) for own, _ in used]

        # A piece is run again if its scenes share names with others, or lack something that others have.
        others = sorted(set(witnesses.values())) if len(witnesses) > 1 and len(used) > 1 else []
        self._again(
            {
                index: replace(self._pieces[index], names=self.names[index], witnesses=others if unfit else ())
                for index, (own, unfit) in enumerate(used)
                if own != self.names[index] or (unfit and others)
            }
        )
        self._report()

    def run_again(self, given: Mapping[int, Any]) -> None:
        """For the pieces that turned out to need something else."""
        if given:
            self._again({index: replace(self._pieces[index], given=own) for index, own in given.items()})
            self._report()

    def part(self, index: int, name: str) -> Any:
        """Of a piece's results. None if it had no scenes."""
        content = self._journal.get(self._keys[index], name)
        return content and orjson.loads(content)

    def parts(self, name: str) -> Iterator[Any]:
        return (part for index in range(len(self._keys)) if (part := self.part(index, name)) is not None)

    def incompleteness(self) -> Incomplete | None:
        """The error to end with, once the results have been written and shown."""
        if not self.failures:
            return None
        lines = list(self.failures.values())[:_FAILURES_SHOWN]
        said = f"{len(self.failures):,} of {counted(len(self._paths), 'file')} failed"
        if self.destination:
            said += f", so {self.out} was not written. The results for the rest are in {self.destination}"
        again = "run the command again to resume" if self._is_stored else "run the command again"
        return Incomplete("\n".join([*lines, f"{said}. Mend or remove what failed, and {again}."]), self.failures)

    def _plan(self, given: Callable[[Sequence[str] | None], Any]) -> None:
        """Pieces that are stored keep their bounds, so that adding or removing a file leaves the others valid."""
        fingerprint = self._fingerprint() if self._is_stored else ""
        groups: list[list[str]] = []
        start = pending = 0
        while self._had_records and start < len(self._paths):
            length = int(self._journal.get(digest(fingerprint, self._paths[start]), _LENGTH) or 0)
            own = self._paths[start : start + length]
            if own and self._journal.get(self._key(fingerprint, own), ACCOUNT):
                groups += [*_cut(self._paths[pending:start]), own]
                pending = start + len(own)
            start = max(start + 1, pending)
        groups += _cut(self._paths[pending:])
        self._pieces = [Piece(own, given(own if len(groups) > 1 else None)) for own in groups]
        self._keys = [self._key(fingerprint, own) for own in groups]
        self._starts = [digest(fingerprint, own[0]) for own in groups]

    def _fingerprint(self) -> str:
        """All that a result depends on, besides its own files. The number of workers is not among that."""
        settings = replace(self._settings, jobs=None, executor="local", scheduler=None, limits=Settings().limits)
        folders = (Path(__file__).parents[1], shipped("background"))
        code = [f"{own}/{name}" for top in folders for own, _, names in os.walk(top) for name in names]
        stamps = [*(stamp(path) for path in sorted(code) if "__pycache__" not in path), *map(stamp, self._others)]
        return digest(self._what, str(Path.cwd()), self._rules and self._rules.text(), settings, stamps)

    def _key(self, fingerprint: str, paths: Sequence[str]) -> str:
        if not self._is_stored:
            return paths[0]
        named = [path in self._worker.named for path in paths]
        companions = [other for path in paths for other in FORMATS.possible_companions(path)]
        return digest(fingerprint, named, list(map(stamp, paths)), list(map(stamp, companions)))

    def _again(self, pieces: Mapping[int, Piece]) -> None:
        for index, piece in pieces.items():
            self._pieces[index] = piece
            self._keys[index] = digest(self._keys[index], piece, list(map(stamp, piece.witnesses)))
        self._run(list(pieces))

    def _run(self, indices: Sequence[int]) -> None:
        """A piece in which a file failed is tried afresh, since the cause may have gone."""
        accounts = ((index, self.part(index, ACCOUNT)) for index in indices)
        wanted = [index for index, account in accounts if not account or account["failures"]]
        if reused := sum(len(self._pieces[index].paths) for index in set(indices).difference(wanted)):
            warn(f"Resumed: {counted(reused, 'file')} had been done by an earlier run.")
            self._finished += reused
        results = run_all(self._worker, [self._pieces[index] for index in wanted], self._what, self._jobs)
        with closing(results):
            for index in wanted:
                paths = self._pieces[index].paths
                try:
                    parts = next(results)
                except WorkersDied as error:
                    raise HysterError(f"{some(paths, 2)}: {error}") from None
                self._journal.put({self._keys[index]: parts, self._starts[index]: {_LENGTH: encoded(len(paths))}})
                self._finished += len(paths) * (len(parts) > 1)
            next(results, None)  # so that the progress is complete

    def _accounts(self) -> Iterator[Account]:
        return (Account(**fields) for fields in self.parts(ACCOUNT))

    def _report(self) -> None:
        skipped, companions, columns, warnings = list[Path](), list[Path](), set[str](), dict[str, None]()
        notes, working = [], 0
        for account in self._accounts():
            if account.unfit:
                raise HysterError(account.unfit)
            notes += [(Path(path), Counter({(noun, remark): count})) for path, noun, remark, count in account.notes]
            skipped += map(Path, account.skipped)
            companions += map(Path, account.companions)
            columns.update(account.columns)
            warnings |= dict.fromkeys(account.warnings)
            working += sum(path not in account.failures for path, _ in account.scenes)
            self.failures |= account.failures
        if not working:
            raise HysterError(next(iter(self.failures.values()))) if self.failures else no_tracks(self._sources)
        check_left_out(columns, self._settings)
        report(notes)
        warn_of_skipped(skipped, companions)
        for message in warnings:
            warn(message)


def _cut(paths: Sequence[str]) -> list[list[str]]:
    """A video is a piece by itself."""
    groups: list[list[str]] = []
    room = 0
    for path in paths:
        size = _BYTES_IN_A_PIECE + 1 if path.lower().endswith(VIDEOS) else os.path.getsize(path)  # noqa: PTH202
        if not groups or size > room or len(groups[-1]) == FILES_IN_A_PIECE:
            groups.append([])
            room = _BYTES_IN_A_PIECE
        groups[-1].append(path)
        room -= size
    return groups


def _partial(out: Path) -> Path:
    return out.with_name(f"{out.name}.partial")


def _resume(out: Path) -> Path:
    return out.with_name(f".{out.name}.resume")
