"""The calls of a trace as Arrow tables, and from there as data frames, Parquet files and Dask partitions."""

import ctypes
import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ._native import Column, Error, Handle, Options, Slice
from ._non_utf8_paths import as_column, escape_name, unescape_name
from ._output_permissions import Permissions

# The C library fills a batch of this many rows while Python copies the previous batch.
_ROWS_AT_ONCE = 1 << 16
_ROWS_IN_GROUP = 1 << 19
_THREADS = min(8, len(os.sched_getaffinity(0)))
_NULLABLE = ("result", "offset", "bytes", "peer")


def _copy(piece: Slice) -> pa.Buffer:
    buffer = pa.allocate_buffer(piece.size)
    if piece.size:
        ctypes.memmove(buffer.address, piece.data, piece.size)
    return buffer


def _array(rows: int, column: Column) -> pa.Array:
    buffers = [_copy(column.present) if column.present.size else None, _copy(column.values)]
    if column.type == b"string":
        return pa.Array.from_buffers(pa.large_string(), rows, [*buffers, _copy(column.text)])
    if column.type != b"words":
        return pa.Array.from_buffers(pa.type_for_alias(column.type.decode()), rows, buffers)
    words = escape_name(_copy(column.words).to_pybytes().decode(errors="surrogateescape")).split("\0")[:-1]
    indices = pa.Array.from_buffers(pa.int32(), rows, buffers)
    return pa.DictionaryArray.from_arrays(indices, pa.array(words, pa.string()), safe=False)


def _pieces(handle: Handle, options: Options, most: int) -> Iterator[pa.Table]:
    for rows, columns in handle.read_events(options, most):
        yield pa.table({column.name.decode(): _array(rows, column) for column in columns})


def empty_table(handle: Handle, options: Options) -> pa.Table:
    """Returns a table with every column and no rows. Raises an error if the options are invalid."""
    return next(_pieces(handle, [*options, ("partition", "0 -1")], 1))


def all_columns(handle: Handle) -> list[str]:
    known: list[str] = empty_table(handle, []).column_names
    return known


def choose_columns(handle: Handle, columns: Sequence[str] | None, is_process_tree: bool) -> list[str]:
    known = all_columns(handle)
    usual = [each for each in known if is_process_tree or each != "program"]
    chosen = usual if columns is None else [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))
    if not chosen or not set(chosen) <= set(known):
        raise Error(f"columns must be some of {', '.join(known)}; not {chosen}")
    return chosen


def tables(handle: Handle, options: Options, columns: list[str], rows: int | None) -> Iterator[pa.Table]:
    """Yields at least one table. Each but the last has `rows` rows, and None asks for a single table."""
    held: list[pa.Table] = []
    count, has_yielded = 0, False
    for piece in _pieces(handle, [*options, ("columns", ",".join(columns))], min(rows or _ROWS_AT_ONCE, _ROWS_AT_ONCE)):
        held.append(piece.select(columns))
        count += piece.num_rows
        if rows is not None and count >= rows:
            table = pa.concat_tables(held)
            held, count, has_yielded = [table.slice(rows)], count - rows, True
            yield table.slice(0, rows)
    if count > 0 or not has_yielded:
        yield pa.concat_tables(held)


def whole_table(handle: Handle, options: Options, columns: list[str], ranks: int, calls: int) -> pa.Table:
    """Decodes all the events, with a range of ranks for each thread."""
    count = max(1, min(ranks, 2 * _THREADS, calls // _ROWS_AT_ONCE))
    runs = [f"{ranks * i // count} {ranks * (i + 1) // count - 1}" for i in range(count)]
    with ThreadPoolExecutor(_THREADS) as pool:
        parts = pool.map(lambda run: next(tables(handle, [*options, ("partition", run)], columns, None)), runs)
        return pa.concat_tables(list(parts))


def _missing(array: pa.Array) -> Any:
    """Returns which values are missing. Arrow's own conversion unpacks one bit at a time."""
    if not array.null_count:
        return np.zeros(len(array), bool)
    absent = np.unpackbits(~np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return absent[array.offset : array.offset + len(array)].view(bool)


def _values(array: pa.Array, dtype: type) -> Any:
    return np.frombuffer(array.buffers()[1], dtype)[array.offset : array.offset + len(array)]


def _categorical(column: pa.ChunkedArray) -> Any:
    """Converts a dictionary column. Arrow's own conversion is slow if values are missing."""
    chunks = column.unify_dictionaries().chunks
    words = chunks[0].dictionary
    codes = np.empty(len(column), np.int8 if len(words) < 127 else np.int16 if len(words) < 32767 else np.int32)
    start = 0
    for chunk in chunks:
        part: Any = codes[start : (start := start + len(chunk))]
        part[:] = _values(chunk.indices, np.int32) if len(words) else -1
        if chunk.null_count and len(words):
            part |= -_missing(chunk.indices).view(np.int8)
    has_escapes = pc.any(pc.match_substring(words, "\\u")).as_py()
    names = as_column([unescape_name(word) for word in words.to_pylist()]) if has_escapes else words.to_pandas()
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype=getattr(names, "dtype", None)), validate=False)


def _for_pandas(name: str, column: pa.ChunkedArray) -> Any:
    if pa.types.is_dictionary(column.type):
        return _categorical(column)
    if pa.types.is_large_string(column.type):
        return pd.arrays.ArrowStringArray(column)
    if column.type == pa.bool_():
        return column.to_numpy() if pc.any(column).as_py() else np.zeros(len(column), bool)
    whole = column.combine_chunks()
    if name in _NULLABLE:
        return pd.arrays.IntegerArray(_values(whole, np.int64), _missing(whole))
    # Nothing else shares this memory, so the array can be writable without a copy.
    return _values(whole, whole.type.to_pandas_dtype())


def to_frame(table: pa.Table, first_row: int = 0) -> pd.DataFrame:
    index = pd.RangeIndex(first_row, first_row + table.num_rows)
    with ThreadPoolExecutor(_THREADS) as pool:
        arrays = (pool.map if table.num_rows > _ROWS_AT_ONCE else map)(_for_pandas, table.column_names, table.columns)
        return pd.DataFrame(dict(zip(table.column_names, arrays, strict=True)), index, copy=False)


def partitions(handle: Handle, options: Options, calls: int) -> list[str]:
    return [f"{first} {last}" for first, last in handle.ask("partitions", [*options, ("calls", str(calls))])]


def write_parquet(
    handle: Handle, options: Options, columns: list[str], calls: int, directory: Path, estimated: bool, trace: Path
) -> None:
    """Writes a file for each partition. The files appear in the directory only once all are complete."""
    import pyarrow.parquet as pq

    if directory.exists() and any(directory.iterdir()):
        raise FileExistsError(f"{directory} is not empty")
    # With its own metadata in the file, pandas reads an integer column with missing values back as integers.
    empty = empty_table(handle, options).select(columns)
    description = pa.Schema.from_pandas(to_frame(empty), preserve_index=False).metadata
    schema = empty.schema.with_metadata({**description, b"PANDAS_ATTRS": json.dumps({"estimated": estimated})})
    repeating = [name for name in columns if name not in ("offset", "start")]
    permissions = Permissions([trace])
    permissions.make_directory(directory)
    with permissions.staging(directory) as work:
        for run in partitions(handle, options, calls):
            name = "ranks-{:08}-{:08}.parquet".format(*map(int, run.split()))
            with pq.ParquetWriter(work / name, schema, compression="zstd", use_dictionary=repeating) as writer:
                for table in tables(handle, [*options, ("partition", run)], columns, _ROWS_IN_GROUP):
                    writer.write_table(table.unify_dictionaries())


class PartitionReader:
    """Decodes one partition on a Dask worker. It carries the compressed trace, so workers do not need the file."""

    def __init__(self, content: bytes, options: Options, columns: list[str]) -> None:
        self.content, self.options, self.columns = content, options, columns

    def __call__(self, run: str, columns: list[str] | None = None) -> pd.DataFrame:
        chosen = self.columns if columns is None else columns
        table = next(tables(Handle(self.content), [*self.options, ("partition", run)], chosen or ["rank"], None))
        # Only the layers and the calls have the same categories in every partition.
        for index, field in enumerate(table.schema):
            if pa.types.is_dictionary(field.type) and field.name not in ("layer", "call"):
                table = table.set_column(index, field.name, table[index].cast(pa.large_string()))
        return to_frame(table)[chosen]
