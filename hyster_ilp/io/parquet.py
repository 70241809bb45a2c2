"""A Parquet file as the text of a CSV file, so that every format of table can be read from either."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.ledger import note_input
from hyster_ilp.io.binary import refuse_large

if TYPE_CHECKING:
    import polars as pl

PARQUET = (".parquet", ".pq")
_PANDAS_INDEX = "__index_level_0__"  # a CSV file has it first, with no heading
_CELL = 12  # characters, roughly


def parquet_blocks(path: Path, size: int) -> Iterator[str]:
    """The header and the rows, about `size` characters at a time."""
    import polars as pl

    note_input(path)
    try:
        table = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        schema, count = table.collect_schema(), table.select(pl.len()).collect().item()
        refuse_large(path, f"its {count:,} rows", count * len(schema) * 8)
        flat = sorted((name for name, kind in schema.items() if _is_flat(kind)), key=lambda name: name != _PANDAS_INDEX)
        rows = max(size // (_CELL * len(flat) or 1), 1)
        for start in range(0, count or 1, rows):
            piece = in_plain_types(table.slice(start, rows).collect()[flat])
            block = piece.write_csv(include_header=not start, datetime_format="%F %T%.f")
            yield block if start else block.removeprefix(_PANDAS_INDEX)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise HysterError(f"{path}: cannot be read as Parquet. Is it cut short? Copy or export it again.") from None


def _is_flat(kind: "pl.DataType") -> bool:
    import polars as pl

    return not kind.is_nested() and kind != pl.Binary


def in_plain_types(frame: "pl.DataFrame") -> "pl.DataFrame":
    """With durations as seconds, and with floats of one width, whose text then gives their exact values."""
    import polars as pl

    return frame.with_columns(pl.col(pl.Duration).dt.total_nanoseconds() / 1e9, pl.col(pl.Float32).cast(pl.Float64))
