"""Format 2: the whole table with its Preparation, or a matrix. docs/projects.md describes it."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from frisch.base.arrays import Array
from frisch.base.options import parameters
from frisch.data.conversion import checked_names, sample_size
from frisch.data.dataset import Dataset
from frisch.data.estimates.given import Given
from frisch.data.estimates.kinds import KINDS
from frisch.data.preparation import Preparation
from frisch.data.provenance import Origin
from frisch.data.steps.registry import STEPS
from frisch.data.table import NO_WORD, RawTable, TableColumn
from frisch.io.project.archive import ArchiveReader, ArchiveWriter, Damage
from frisch.io.project.records import entry, note_from, read_matrix, read_truth, unticked_in
from frisch.project import Selection

# For each member of the archive, what writes it, given the writer and the member's name.
Members = dict[str, Callable[[ArchiveWriter, str], None]]
_SET_ASIDE = "set_aside/"


class NewerFeature(Exception):
    """The file prepares its data in a way that this version does not know. To pass over that would change them."""


def selection_record(selection: Selection, members: Members, folder: str = "") -> dict[str, Any]:
    """The selection as JSON. What goes in members of its own is added to `members`."""
    data = selection.data
    matrix = None
    if data.given is not None:
        members[f"{folder}matrix.npy"] = partial(ArchiveWriter.array, array=data.given.covariance)
        matrix = {"kind": data.given.kind.name, "n_samples": data.given.n_samples}
    for name, array in vars(data.truth).items() if data.truth else ():
        if array is not None:
            members[f"{folder}truth/{name}.npy"] = partial(ArchiveWriter.array, array=array)
    return {
        "preparation": data.preparation.plain(),
        "unticked": sorted(selection.unticked.intersection([*data.names, *_raw_names(data)])),
        "columns": data.raw_table and _column_records(data.raw_table, members, folder),
        "matrix": matrix,
        "notes": [asdict(note) for note in data.remarks],
        "origin": data.origin and asdict(data.origin),
        "set_aside": selection.set_aside and selection_record(selection.set_aside, members, folder + _SET_ASIDE),
    }


def _column_records(table: RawTable, members: Members, folder: str) -> list[dict[str, Any]]:
    members[f"{folder}table.npy"] = partial(
        ArchiveWriter.rows,
        shape=(table.n_rows, len(table.columns)),
        dtype=np.result_type(*{column.block.dtype for column in table.columns}),
        take=partial(table.numbers, table.names),
    )
    records: list[dict[str, Any]] = []
    for j, column in enumerate(table.columns):
        if column.word_numbers is not None:
            numbers, words = _own_words(column.word_numbers, column)
            members[f"{folder}text/{j}.npy"] = partial(ArchiveWriter.array, array=numbers)
            members[f"{folder}text/{j}.jsonl"] = partial(ArchiveWriter.texts, texts=words)
        labels = [[float(value), label] for value, label in column.value_labels.items()]
        records.append({"name": column.name, "role": column.role, "label": column.label, "value_labels": labels})
        if column.transform_code:
            records[-1]["transform_code"] = column.transform_code
    return records


def _own_words(word_numbers: Array, column: TableColumn) -> tuple[Array, list[str]]:
    """The columns of a file share one list of words. Each is saved with only its own."""
    has_word = word_numbers != NO_WORD
    used, places = np.unique(word_numbers[has_word], return_inverse=True)
    numbers = np.full(len(word_numbers), NO_WORD, np.int32)
    numbers[has_word] = places
    return numbers, [column.words[number] for number in used.tolist()]


def read_selection(record: dict[str, Any], reader: ArchiveReader, folder: str = "") -> Selection:
    preparation = _preparation(entry(record, "preparation", dict))
    names = preparation.variables
    columns = entry(record, "columns", list | None)
    table = _table(columns, reader, folder) if columns else None
    given = _given(entry(record, "matrix", dict | None), reader, folder, names)
    if table is None and given is None:
        raise Damage("it holds neither a matrix nor a table")
    data = Dataset(
        preparation=preparation,
        raw_table=table,
        given=given,
        remarks=tuple(map(note_from, entry(record, "notes", list))),
        truth=read_truth(reader, f"{folder}truth/", len(names), table.n_rows if table else None),
        origin=_origin(entry(record, "origin", dict | None)),
    )
    if data.table is not None and not all(name in data.table for name in names):
        raise Damage("it has a variable that is no column of its table")
    earlier = entry(record, "set_aside", dict | None)
    set_aside = read_selection(earlier, reader, _SET_ASIDE) if earlier and not folder else None
    return Selection(data, unticked_in(record, (*names, *_raw_names(data))), set_aside)


def _raw_names(data: Dataset) -> tuple[str, ...]:
    """A column that a step has removed may be unticked, and comes back so when the step is taken out."""
    return data.raw_table.names if data.raw_table else ()


def _preparation(record: dict[str, Any]) -> Preparation:
    """A setting that the file lacks has its default, so a new one must start out as changing nothing."""
    _require_known(Preparation, {key: value for key, value in record.items() if key not in ("variables", "steps")})
    for step in entry(record, "steps", list):
        name = entry(step, "step", str)
        if name not in STEPS:
            raise NewerFeature(f"the step {name[:40]!r}")
        _require_known(STEPS[name].function, {key: value for key, value in step.items() if key != "step"})
    return Preparation.of(record)


def _require_known(function: Callable[..., Any], options: dict[str, Any]) -> None:
    declared = parameters(function)
    for name, value in options.items():
        is_new_choice = name in declared and declared[name].values and value not in (*declared[name].values, None)
        if name not in declared or is_new_choice:
            raise NewerFeature(f"the setting {name[:40]} = {str(value)[:40]}")


def _given(record: dict[str, Any] | None, reader: ArchiveReader, folder: str, names: tuple[str, ...]) -> Given | None:
    if record is None:
        return None
    kind = entry(record, "kind", str)
    if kind not in KINDS:
        raise NewerFeature(f"a matrix of the kind {kind[:40]!r}")
    n_samples = sample_size(entry(record, "n_samples", int | None))
    return Given(read_matrix(reader, f"{folder}matrix.npy", names), n_samples, KINDS[kind])


def _table(records: list[Any], reader: ArchiveReader, folder: str) -> RawTable:
    names = checked_names((entry(record, "name", str) for record in records), len(records))
    block = reader.array(f"{folder}table.npy", None, len(names), finite=False)
    if not len(block):
        raise Damage("its table has no rows")
    columns = []
    for j, (name, record) in enumerate(zip(names, records, strict=True)):
        numbers, words = _words(reader, f"{folder}text/{j}", len(block))
        role = entry(record, "role", str)
        label = entry(record, "label", str)
        code = entry(record, "transform_code", int) if "transform_code" in record else 0
        columns.append(TableColumn(name, block, j, role, numbers, words, label, _value_labels(record), code))
    return RawTable(tuple(columns))


def _words(reader: ArchiveReader, stem: str, n_rows: int) -> tuple[Array | None, tuple[str, ...]]:
    if f"{stem}.npy" not in reader:
        return None, ()
    numbers = reader.array(f"{stem}.npy", n_rows, whole=True)
    words = reader.texts(f"{stem}.jsonl")
    if numbers.min() < NO_WORD or numbers.max() >= len(words):
        raise Damage("a column's text does not match its rows")
    return numbers, words


def _value_labels(record: Any) -> dict[float, str]:
    labels = {}
    for pair in entry(record, "value_labels", list):
        match pair:
            case [int() | float() as value, str() as label]:
                labels[float(value)] = label
            case _:
                raise Damage("a value's label is garbled")
    return labels


def _origin(record: dict[str, Any] | None) -> Origin | None:
    """These names are written into scripts as code, so they must be names and nothing more."""
    if record is None:
        return None
    origin = Origin(entry(record, "function", str), entry(record, "arguments", dict))
    if not origin.is_plain:
        raise Damage("its record of where the data came from holds an unknown call")
    match entry(record, "stamp", list | None):
        case [int() as changed, int() as size]:
            return Origin(origin.function, origin.arguments, (changed, size))
    return origin
