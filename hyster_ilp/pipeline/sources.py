"""The files that the user names, what their scenes are called, and what is said of them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

from hyster_ilp.base.errors import HysterError, counted, some, warn
from hyster_ilp.base.files import exists
from hyster_ilp.base.ledger import as_output, note_input
from hyster_ilp.io.format import Notes
from hyster_ilp.io.labels.events_csv import is_detections

Source = str | PathLike[str]
_DIGITS = re.compile(r"\d+")
_RESULT_SUFFIXES = (".lp", ".html", ".trials")  # opening every file of a large folder once more would be slow
_HEAD_BYTES = 65_536
_RESULT = re.compile(
    rb"""
    ^%\ (Learned\ by\ the|Thresholds\ tuned\ for|Time\ T\ is\ frame)\   # rules, or a program for clingo
    | ^assumes\(fitted_on,                                            # revised rules
    | \A\{"op_code":                                                  # stored trials
    | \A\s*<!doctype\ html>.{,500}default-src\ 'none';\ script-src\ 'unsafe-inline'  # a report
    | \A\[\{"scene_index":[^,]+,"questions":\[\{"question_id":[^,]+,"(answer"|choices":\[\{"choice_id":[^,]+,"answer")
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
A_TABLE = Path("table")  # what messages call a data frame


def files_in(sources: Iterable[Source]) -> Iterator[Path]:
    """In the order of their numbers, and each only once. All are inputs, which no output may replace.

    But a folder may hold what an earlier run wrote. That is passed over, so that the run can be repeated.
    """
    seen = set()
    for name in sources:
        if not os.fspath(name):  # as from a variable that is not set; it must not mean the current folder
            raise HysterError("The name of a file or folder is empty.")
        source = Path(name)
        if not exists(source):
            raise HysterError(f"{source}: no such file or folder.")
        root = source.resolve()
        for inner in sorted(_visible(source), key=_by_number) if source.is_dir() else [""]:
            if (key := f"{root}{os.sep}{inner}".rstrip(os.sep)) not in seen:
                seen.add(key)
                path = source / inner
                may_be_a_result = inner.endswith(_RESULT_SUFFIXES) or (inner and as_output(path))
                if not (may_be_a_result and _is_a_result(path)):
                    note_input(path)
                    yield path


def _is_a_result(path: Path) -> bool:
    """Whether it is something that only we write, and that holds neither tracks nor anyone's labels."""
    with suppress(OSError), path.open("rb") as stream:  # whoever reads it will say what is wrong
        return is_detections(path) or _RESULT.search(stream.read(_HEAD_BYTES)) is not None
    return False


def _visible(folder: Source, within: str = "") -> Iterator[str]:
    """The paths of its files, starting from it. Links to folders are not followed."""
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    except PermissionError:  # such as lost+found
        warn(f"{os.fspath(folder)}: was skipped, since it may not be read.")
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _visible(entry.path, f"{within}{entry.name}{os.sep}")
        elif entry.is_file():
            yield within + entry.name


def _by_number(name: str) -> str:
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name)


def distinct_names(found: Sequence[tuple[Source, str]]) -> list[str]:
    """A name for each file's scene. Scenes that are named after files of one name take their folders' names."""
    names = [name for _, name in found]
    counts = Counter(names)
    sharing = defaultdict(list)
    for index, (path, name) in enumerate(found):
        if counts[name] > 1 and name == Path(path).stem:
            sharing[name].append(index)
    for indices in sharing.values():
        for index, folder in zip(indices, _folders([Path(found[index][0]) for index in indices]), strict=True):
            names[index] = folder or names[index]
    counts = Counter(names)
    names = [
        name if counts[name] == 1 or name == old else f"{name}/{old}"
        for name, (_, old) in zip(names, found, strict=True)
    ]
    origins: dict[str, int] = {}
    for index, name in enumerate(names):
        if (first := origins.setdefault(name, index)) != index:
            raise HysterError(f"{found[index][0]}: scene {name} is also in {found[first][0]}. Rename or leave out one.")
    return names


def _folders(paths: list[Path]) -> list[str]:
    """The fewest folders that tell the files apart: `a/gt/gt.txt` and `b/gt/gt.txt` are `a` and `b`."""
    folders = [path.resolve().parent.parts[::-1] for path in paths]
    depths = range(max(map(len, folders)))
    nearest = next((depth for depth in depths if len({parts[depth : depth + 1] for parts in folders}) > 1), 0)
    for depth in depths[nearest:]:
        names = ["/".join(reversed(parts[nearest : depth + 1])) for parts in folders]
        if len(set(names)) == len(names):
            return names
    return [""] * len(paths)


def report(noted: Iterable[tuple[Path, Notes]]) -> None:
    totals: Notes = Counter()
    files = defaultdict(list)
    for path, notes in noted:
        for key, count in (+notes).items() if notes else ():
            totals[key] += count
            files[key].append(path)
    for (noun, remark), count in totals.items():
        ending = "" if remark.endswith("?") else "."
        warn(f"{listed(files[noun, remark], 2)}: {counted(count, noun)} {remark}{ending}")


def listed(paths: list[Path], most: int = 10) -> str:
    names = Counter(path.name for path in paths)
    return some([path.name if names[path.name] == 1 else str(path) for path in dict.fromkeys(paths)], most)
