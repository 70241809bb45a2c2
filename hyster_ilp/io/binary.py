"""Telling binary files by their first bytes, and the limit on what one may declare that it holds."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import MAX_BYTES

_AS_CSV = "Export its table as CSV."
_SIGNATURE_BYTES = 128


class Binary(NamedTuple):
    signature: bytes  # a regular expression
    name: str
    advice: str
    suffixes: tuple[str, ...] = ()  # of the formats that are of this kind, with the usual one first


_KINDS = (
    Binary(rb"\x89HDF\r\n", "an HDF5 file", "Those of SLEAP, DeepLabCut and NWB are read.", (".h5",)),
    Binary(rb"PAR1\x15", "a Parquet file", _AS_CSV, (".parquet",)),
    Binary(rb"PK\x03\x04.*opendocument", "an OpenDocument file", "Save it as CSV or .xlsx."),
    Binary(rb"PK\x03\x04.*\.npy", "a NumPy archive", "Load it in Python, and pass it to scene_from_array."),
    Binary(rb"PK\x03\x04.*\.pkl", "a PyTorch file", "Name a file of tracks or labels."),
    Binary(rb"PK\x03\x04", "a zip archive", "Unpack it. If it is a workbook, end its name in .xlsx.", (".xlsx",)),
    Binary(rb"\xd0\xcf\x11\xe0", "an old Office file", "Save it as CSV or .xlsx."),
    Binary(rb"\x80[\x02-\x05]", "a Python pickle", f"It is never opened, since it can run code. {_AS_CSV}"),
    Binary(rb"\x93NUMPY", "a NumPy array", "Load it in Python, and pass it to scene_from_array."),
    Binary(rb"MATLAB \d\.\d MAT-file", "a MATLAB file", f"Only the Lund gaze files are read. {_AS_CSV}", (".mat",)),
    Binary(rb"ARROW1\0|FEA1\0", "an Arrow or Feather file", "Save it as Parquet or CSV."),
    Binary(rb"CDF[\x01\x02\x05]", "a netCDF file", "Open it with xarray, and pass it to read_scenes."),
    Binary(rb"SQLite format 3\0", "an SQLite database", _AS_CSV),
    Binary(rb"\x1f\x8b", "a gzip archive", "Unpack it."),
    Binary(rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a", "a compressed archive", "Unpack it."),
    Binary(rb"%PDF-\d", "a PDF document", _AS_CSV),
    Binary(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*", "a picture", "Name a file of tracks or labels."),
    Binary(rb"\0\0..ftyp|RIFF....AVI |\x1a\x45\xdf\xa3", "a video", "Track it with hyster perceive."),
)
_SIGNATURES = re.compile(b"|".join(b"(%s)" % kind.signature for kind in _KINDS), re.DOTALL)


def binary_kind(path: Path) -> Binary | None:
    """None for text, and for a pipe, which can be read only once."""
    with suppress(OSError, ValueError):  # whoever reads it will say what is wrong
        if path.is_file():
            with path.open("rb") as stream:
                found = _SIGNATURES.match(stream.read(_SIGNATURE_BYTES))
            return _KINDS[found.lastindex - 1] if found and found.lastindex else None
    return None


def refuse_binary(path: Path) -> None:
    if kind := binary_kind(path):
        raise HysterError(f"{path}: is {kind.name}, and in no format that is read here. {kind.advice}")


def refuse_large(path: Path, what: str, size: int) -> None:
    """A small file can declare an array of any size, so the bytes are counted before memory is asked for."""
    if size > MAX_BYTES:
        raise HysterError(
            f"{path}: {what} would take {size / 1e9:,.0f} GB, and the most that is read is {MAX_BYTES // 10**9} GB. "
            "Split the recording."
        )
