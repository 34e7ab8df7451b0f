"""Parquet files, and Arrow's own, which are also called Feather."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from arro3.core import DataType, dictionary_dictionary
from arro3.io import read_ipc, read_parquet

from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.io.cells.grid import Stack, Vocabulary, without_words
from frisch.io.cells.reading import Declared, Reading, Sheet
from frisch.io.cells.typed import date_cells, note_nested, text_cells, typed_sheet

_CHUNK_CELLS = 200_000
_NO_DATE = np.iinfo(np.int64).min


def arrow_file(path: Path, reading: Reading, is_parquet: bool) -> Sheet:
    batches = read_parquet(path) if is_parquet else read_ipc(path)
    schema = batches.schema
    nested = [j for j, kind in enumerate(schema.types) if DataType.is_nested(kind)]
    note_nested([schema.names[j] for j in nested], reading)
    # pandas says which columns were its index, and which categories have an order.
    about = json.loads(schema.metadata.get(b"pandas", b"{}"))
    index = [name for name in about.get("index_columns", ()) if isinstance(name, str)]
    ordered = {entry["field_name"] for entry in about.get("columns", ()) if (entry["metadata"] or {}).get("ordered")}
    kept = sorted(set(range(len(schema))) - set(nested), key=lambda j: (schema.names[j] not in index, j))
    names = [schema.names[j] for j in kept]
    roles = [_role(schema.types[j]) for j in kept]
    reading.require_narrow(roles.count(""))
    first = next(batches, None)
    if first is None or not kept:
        raise InputError(f"{path.name} is empty.")
    declared = []
    for j, name, role in zip(kept, names, roles, strict=True):
        has_order = name in ordered and role == "text"
        order: Any = dictionary_dictionary(first.column(j)).to_pylist() if has_order else ()
        declared.append(Declared("identifier" if name in index and role != "date" else role, order=order))
    vocabulary = Vocabulary(reading.options["decimal"])
    stack = Stack(vocabulary, vocabulary.heading("" if name.startswith("__index_level") else name for name in names))
    for chunk in _chunks(chain([first], batches), _CHUNK_CELLS // len(kept) + 1):
        reading.step("Reading")
        columns = chunk.columns
        stack.add(np.column_stack([_cells(columns[j], role, vocabulary) for j, role in zip(kept, roles, strict=True)]))
    return typed_sheet(stack.values, vocabulary, declared)


def _chunks(batches: Iterator[Any], size: int) -> Iterator[Any]:
    for batch in batches:
        for start in range(0, batch.num_rows, size):
            yield batch.slice(start, min(size, batch.num_rows - start))


def _role(kind: Any) -> str:
    if DataType.is_dictionary(kind):
        return _role(kind.value_type)
    if DataType.is_numeric(kind) or DataType.is_boolean(kind) or DataType.is_null(kind):
        return ""
    return "date" if DataType.is_date(kind) or DataType.is_timestamp(kind) else "text"


def _cells(column: Any, role: str, vocabulary: Vocabulary) -> Array:
    if role == "text":
        return text_cells(column.to_pylist(), vocabulary)
    if role == "date":
        seconds = column.cast(DataType.timestamp("s")).cast(DataType.int64()).to_pylist()
        dates = np.array([_NO_DATE if second is None else second for second in seconds], np.int64)
        return date_cells(dates.view("datetime64[s]"), vocabulary)
    numbers = column.cast(DataType.float64())
    return without_words(np.array(numbers.to_pylist() if numbers.null_count else numbers.to_numpy(), float))
