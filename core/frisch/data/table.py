"""The user's table as it was read: every column and row, with its gaps, text and labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, overload

import numpy as np

from frisch.base.arrays import Array, as_index, frozen, row_blocks
from frisch.base.errors import InputError
from frisch.base.wording import listing

NO_WORD = -1
# The role of numbers that are only codes for names.
CATEGORIES = "categories"
WEIGHT_ROLES = {"frequency": "frequency weights", "sampling": "sampling weights"}
# So many rows are looked at to see whether a column tells the rows apart.
_SAMPLE_ROWS = 1000


@dataclass(frozen=True, eq=False)
class TableColumn:
    """One column. Its numbers are `block[:, position]`, so that the columns of a file share one array.

    A cell that holds text is NaN there, and its entry in `word_numbers` is the text's place in `words`. `role` is
    "number", or why the column is probably no variable: "identifier", "date", "text", "constant" and so on.
    `transform_code` is the file's own code for how to make a series stationary, as in FRED-MD, or 0.
    `changes` lists the cells that steps have set aside or corrected, and `scale_range` bounds the possible answers.
    """

    name: str
    block: Array
    position: int = 0
    role: str = "number"
    word_numbers: Array | None = None
    words: Sequence[str] = ()
    label: str = ""
    value_labels: Mapping[float, str] = field(default_factory=dict)
    transform_code: int = 0
    changes: tuple["CellChange", ...] = ()
    scale_range: tuple[float, float] | None = None

    @classmethod
    def of_texts(cls, name: str, texts: Sequence[str], role: str = "text") -> "TableColumn":
        no_numbers = np.broadcast_to(np.nan, (len(texts), 1))
        return cls(name, no_numbers, role=role, word_numbers=np.arange(len(texts), dtype=np.int32), words=texts)

    @classmethod
    def of_block(cls, names: Sequence[str], block: Array) -> tuple["TableColumn", ...]:
        """A plain column for each name. They are copies of one, since a frozen `__init__` takes four times as long."""
        labels: dict[float, str] = {}
        columns = tuple([object.__new__(cls) for _ in names])
        for position, column in enumerate(columns):
            vars(column).update(name=names[position], block=block, position=position, value_labels=labels)
        return columns

    @property
    def numbers(self) -> Array:
        return frozen(self.block[:, self.position])

    @property
    def can_be_variable(self) -> bool:
        if self.role in ("text", "empty", *WEIGHT_ROLES.values()):
            return False
        return self.role in ("number", "score", "mostly blank") or not np.isnan(self.numbers[:_SAMPLE_ROWS]).all()

    @property
    def is_categorical(self) -> bool:
        """Whether its values are only names, even if they are written as numbers."""
        return self.role in ("text", "identifier", CATEGORIES) or bool(np.isnan(self.numbers).all())

    @property
    def tells_rows_apart(self) -> bool:
        sample = range(min(len(self.block), _SAMPLE_ROWS))
        return len(set(map(self.cell, sample))) > 0.9 * len(sample)

    @property
    def recurs(self) -> bool:
        """Whether the first cell comes again, as a person's number does in a panel that is sorted by wave."""
        codes = self.numbers if self.word_numbers is None or self.word_numbers[0] == NO_WORD else self.word_numbers
        return bool((codes[1:] == codes[0]).any())

    def with_numbers(self, numbers: Array) -> "TableColumn":
        return replace(self, block=frozen(numbers[:, None]), position=0)

    def transformed(self, numbers: Array) -> "TableColumn":
        """The column in other units, to which its labels, range and code no longer apply."""
        return replace(self.with_numbers(numbers), value_labels={}, scale_range=None, transform_code=0)

    def cell(self, row: int) -> Any:
        """The cell's text or number, or None for a gap. A whole number comes as an int, as identifiers must."""
        if self.word_numbers is not None and self.word_numbers[row] != NO_WORD:
            return self.words[self.word_numbers[row]]
        number = self.block.item(row, self.position)
        if number != number:
            return None
        if number.imag:
            return number
        return int(number.real) if number.real.is_integer() and abs(number.real) < 2**63 else number.real

    def text(self, row: int) -> str:
        cell = self.cell(row)
        if cell is None:
            return ""
        return str(cell) if isinstance(cell, str | int) else f"{cell:.15g}"


@dataclass(frozen=True, eq=False)
class CellChange:
    """What one step did to some cells of a column. `rows` are sorted positions, and `before` is the column it found."""

    rows: Array
    before: TableColumn
    reason: str
    step: Mapping[str, Any]


class ColumnCells(Sequence[Any]):
    """A column's cells as a sequence, each made only when it is asked for."""

    def __init__(self, column: TableColumn, rows: range | None = None) -> None:
        self._column = column
        self._rows = range(len(column.block)) if rows is None else rows

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Any: ...

    @overload
    def __getitem__(self, index: slice) -> "ColumnCells": ...

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return ColumnCells(self._column, self._rows[index])
        return self._column.cell(self._rows[index])

    def __iter__(self) -> Iterator[Any]:
        return map(self._column.cell, self._rows)


@dataclass(frozen=True, eq=False)
class RawTable:
    """Columns of equal length, each with a name of its own. Row i is the file's row of data i + 1.

    A filter removes no row: it clears the row's entry in the mask `included`, which is None while all are in.
    `leverage` is each row's part of the degrees of freedom that controls have used.
    """

    columns: tuple[TableColumn, ...]
    included: Array | None = None
    leverage: Array | None = None

    @classmethod
    def of_numbers(cls, names: Sequence[str], numbers: Array) -> "RawTable":
        block = frozen(numbers)
        table = cls(TableColumn.of_block(names, block))
        # Known already, and slow to gather again from thousands of columns.
        vars(table).update(names=tuple(names), _all_runs=[(block, slice(0, len(names)))])
        return table

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].block)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def identifier(self) -> TableColumn | None:
        """The first column of identifiers, or else the first of text or dates that tells most rows apart."""
        for column in self.columns:
            if column.role == "identifier":
                return column
        return next((each for each in self.columns if each.role in ("text", "date") and each.tells_rows_apart), None)

    @cached_property
    def explanatory_names(self) -> tuple[str, ...]:
        """The columns that could be controls or mark clusters: all but those that only name the rows."""
        return tuple(
            column.name
            for column in self.columns
            if not (column.role in ("identifier", "text") and column.tells_rows_apart and not column.recurs)
        )

    @cached_property
    def mask(self) -> Array:
        """Whether each row is included."""
        return frozen(np.ones(self.n_rows, bool)) if self.included is None else self.included

    @cached_property
    def weights(self) -> TableColumn | None:
        roles = set(WEIGHT_ROLES.values())
        return next((column for column in self.columns if column.role in roles), None)

    @property
    def has_frequencies(self) -> bool:
        return self.weights is not None and self.weights.role == WEIGHT_ROLES["frequency"]

    def row_weights(self) -> Array:
        """Each row's weight, which is 1 if there are none. It is 0 for a gap, and for a row that is left out."""
        if self.weights is None:
            return self.mask.astype(float)
        numbers = np.where(self.mask & ~np.isnan(self.weights.numbers), self.weights.numbers.real, 0.0)
        faults = {"a weight must be finite, and 0 or more": (numbers < 0) | np.isinf(numbers)}
        if self.has_frequencies:
            faults["a frequency is a whole number. These may be sampling weights"] = numbers != np.rint(numbers)
        for reason, wrong in faults.items():
            if wrong.any():
                row = int(np.argmax(wrong))
                raise InputError(f"{self.weights.name} is {numbers[row]:g} in {self.row_label(row)}, and {reason}.")
        return numbers

    def measured(self, names: Sequence[str] | None) -> list[TableColumn]:
        """These columns, which must hold numbers, less the weights. Without names, all that look like variables."""
        if names is None:
            return [column for column in self.columns if column.role == "number"]
        columns = [self[name] for name in dict.fromkeys(map(str, names))]
        if unfit := [column.name for column in columns if column.role == "text"]:
            raise InputError(f"That is for variables, and not for text, as in {listing(unfit)}.")
        return [column for column in columns if column is not self.weights]

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> TableColumn:
        if name not in self._by_name:
            raise InputError(f"There is no column {name!r}. The columns are {listing(self.names, 12)}.")
        return self._by_name[name]

    def named(self, names: Sequence[str]) -> Sequence[TableColumn]:
        """These columns. All of them in order, which is the usual case, need no looking up."""
        return self.columns if tuple(names) == self.names else [self[name] for name in names]

    def with_columns(self, *columns: TableColumn) -> "RawTable":
        """Each takes the place of the column of its name, or else goes at the end."""
        merged = self._by_name | {column.name: column for column in columns}
        return replace(self, columns=tuple(merged.values()))

    def with_new_columns(self, *columns: TableColumn) -> "RawTable":
        """These go at the end, and none may take the place of another."""
        names = Counter([*self.names, *(column.name for column in columns)])
        if taken := [name for name, times in names.items() if times > 1]:
            raise InputError(f"There is already a column named {taken[0]}. Rename it first.")
        return self.with_columns(*columns)

    def row_label(self, row: int) -> str:
        """'row 7', or 'row 7 (Ohio)' where there are identifiers."""
        name = self.identifier.text(row) if self.identifier else ""
        return f"row {row + 1} ({name})" if name and name != str(row + 1) else f"row {row + 1}"

    def numbers(self, names: Sequence[str], rows: Array | slice = slice(None)) -> Array:
        """These columns side by side, with NaN for gaps and text. Neighbouring columns are not copied."""
        runs = self._all_runs if tuple(names) == self.names else self._runs(names)
        if len(runs) == 1 and isinstance(runs[0][1], slice) and isinstance(rows, slice):
            block, positions = runs[0]
            return frozen(block[rows, positions])
        wanted = np.arange(self.n_rows)[rows]
        gathered = np.empty((len(wanted), len(names)), np.result_type(*{block.dtype for block, _ in runs}))
        for part in row_blocks(len(wanted), len(names), 2**18):
            index = as_index(wanted[part])
            pieces = [_piece(block, index, positions) for block, positions in runs]
            np.concatenate(pieces, axis=1, out=gathered[part])
        return frozen(gathered)

    def _runs(self, names: Sequence[str]) -> list[tuple[Array, Array | slice]]:
        """For each run of columns that share a block, that block and their positions in it."""
        runs = []
        for _, group in groupby(self.named(names), lambda column: id(column.block)):
            columns = list(group)
            runs.append((columns[0].block, as_index([column.position for column in columns])))
        return runs

    @cached_property
    def _all_runs(self) -> list[tuple[Array, Array | slice]]:
        return self._runs(self.names)

    @cached_property
    def _by_name(self) -> dict[str, TableColumn]:
        return {column.name: column for column in self.columns}


def _piece(block: Array, rows: Array | slice, columns: Array | slice) -> Array:
    piece: Array = block[rows, columns] if isinstance(columns, slice) else block[rows].take(columns, axis=1)
    return piece
