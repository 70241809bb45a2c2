"""Opening HDF5 files that may be damaged, and reading no more from them than is safe."""

import pickletools
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.ledger import note_input
from hyster_ilp.io.binary import binary_kind, refuse_large
from hyster_ilp.io.format import InputFile, NoTracks

HDF5 = (".h5", ".hdf5", ".hdf", ".slp", ".nwb")
Node = Any  # a group or a dataset of h5py's
_DAMAGE = (OSError, RuntimeError, SystemError, LookupError, TypeError, ValueError, AttributeError, OverflowError)
_PLAIN_VALUES = ("UNICODE", "STRING", "INT", "INT1", "INT2", "UNICODE8", "LONG", "FLOAT", "NONE")  # opcodes' endings


@contextmanager
def opened(file: InputFile, layout: str = "an HDF5 file") -> Iterator[Node]:
    """The file's root. A missing array, or one of the wrong shape or type, is reported as a fault in the file."""
    import h5py

    note_input(file.path)
    try:
        with h5py.File(file.path, "r") as root:
            _refuse_outside_links(file, root)
            yield root
    except _DAMAGE as error:
        if "truncated" in str(error):
            raise HysterError(f"{file.path}: is an HDF5 file that is cut short. Copy or export it again.") from None
        if isinstance(error, BlockingIOError):
            raise HysterError(f"{file.path}: is being written by another program. Close it there.") from None
        if isinstance(error, PermissionError):
            raise HysterError(f"{file.path}: cannot be read (Permission denied).") from None
        raise HysterError(f"{file.path}: cannot be read as {layout}. Is it damaged? Copy or export it again.") from None


def has(file: InputFile, *names: str) -> bool:
    """Whether it is an HDF5 file with all these at its root."""
    if not is_hdf5(file):
        return False
    with opened(file) as root:
        return all(name in root for name in names)


def is_hdf5(file: InputFile) -> bool:
    kind = binary_kind(file.path)
    return bool(kind and HDF5[0] in kind.suffixes)


def _refuse_outside_links(file: InputFile, root: Node) -> None:
    """Following one would open whatever file it names."""
    import h5py

    if name := root.visititems_links(lambda name, link: name if isinstance(link, h5py.ExternalLink) else None):
        raise NoTracks(f"{file.path}: {name} links to another file, which is not followed. Export it as one file.")


def check_arrays(file: InputFile, *datasets: Node) -> None:
    """Refuse arrays that are too large together, or whose values lie in other files."""
    for dataset in datasets:
        if dataset.is_virtual or dataset.external:
            raise HysterError(f"{file.path}: {dataset.name} is kept in another file. Export it as one file.")
    # Numbers become 8 bytes each, however they are stored.
    size = sum(prod(dataset.shape or ()) * max(dataset.dtype.itemsize, 8) for dataset in datasets)
    refuse_large(file.path, "its arrays", size)


def values(file: InputFile, dataset: Node) -> Any:
    check_arrays(file, dataset)
    return dataset[()]


def text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def texts(file: InputFile, dataset: Node) -> list[str]:
    return list(map(text, np.ravel(values(file, dataset))))


def tuples_in_pickle(content: bytes) -> list[tuple[Any, ...]]:
    """The tuples in a pickled list of them, which is how pandas stores the names of columns.

    Unpickling could run code. So the opcodes are only listed, and any but those of plain values are refused.
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in pickletools.genops(content):
        name = opcode.name
        if name == "MARK":
            marks.append(len(stack))
        elif name.endswith(_PLAIN_VALUES):
            stack.append(argument)
        elif name.startswith("TUPLE"):
            start = marks.pop() if name == "TUPLE" else len(stack) - int(name[-1])
            stack[start:] = [tuple(stack[start:])]
        elif name in ("LIST", "EMPTY_LIST"):
            stack.append(None)  # its items stay on the stack, in order
        elif name.endswith("PUT") or name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        elif name not in ("PROTO", "FRAME", "APPEND", "APPENDS", "STOP"):
            raise ValueError(f"the pickle has the opcode {name}")
    return [item for item in stack if isinstance(item, tuple)]
