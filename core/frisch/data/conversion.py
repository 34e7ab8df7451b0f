"""From what a caller passes, such as lists, arrays and pandas tables, to checked arrays, names and RawTables."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Number, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from frisch.base.arrays import Array, frozen, hermitian_part, largest_entry
from frisch.base.errors import InputError
from frisch.base.wording import count, listing
from frisch.data.table import NO_WORD, RawTable, TableColumn

MAX_VARIABLES = 10_000
# The asymmetry, on the correlation scale, that arithmetic in single precision can leave.
ASYMMETRY_TOLERANCE = 1e-6


def sample_size(n_samples: object) -> int | None:
    if n_samples is None:
        return None
    if not isinstance(n_samples, Real) or not float(n_samples).is_integer() or float(n_samples) < 2:
        raise InputError(f"The sample size must be a whole number, 2 or more, not {n_samples!r}.")
    return int(float(n_samples))


def require_few_enough(n_variables: int) -> None:
    if n_variables > MAX_VARIABLES:
        raise InputError(f"There are {n_variables:,} variables, and Frisch takes at most {MAX_VARIABLES:,}.")


def checked_numbers(values: ArrayLike, what: str) -> Array:
    """A private copy in double precision."""
    try:
        array = np.asarray(values)
        if array.ndim == 2:
            require_few_enough(array.shape[1])
        array = array.astype(float if array.dtype.kind in "biuf" else complex, order="C")
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(f"The {what} must hold only numbers, in rows of equal length.") from None
    if not array.size:
        raise InputError(f"The {what} is empty.")
    if array.ndim != 2:
        raise InputError(f"The {what} must have rows and columns, but it has {count(array.ndim, 'dimension')}.")
    if isinstance(values, np.ma.MaskedArray):
        array[np.ma.getmaskarray(values)] = np.nan
    return array.real.copy() if np.iscomplexobj(array) and not array.imag.any() else array


def checked_names(names: Iterable[object] | None, n: int) -> tuple[str, ...]:
    if names is None:
        return tuple([f"x{i}" for i in range(1, n + 1)])
    labels = tuple(map(str, names))
    if len(labels) != n:
        raise InputError(f"There are {count(len(labels), 'name')} for {count(n, 'variable')}.")
    if "" in (bare := list(map(str.strip, labels))):
        raise InputError(f"Variable {bare.index('') + 1} has an empty name.")
    if len(set(labels)) < n:
        repeated = [name for name, times in Counter(labels).items() if times > 1]
        raise InputError(f"More than one variable is named {listing(repeated)}. Each needs a name of its own.")
    return labels


def symmetrized(matrix: Array, names: Sequence[str]) -> Array:
    if np.array_equal(matrix, matrix.conj().T):
        return matrix
    mean = hermitian_part(matrix)
    sizes = np.sqrt(np.abs(matrix.diagonal()))
    excess = np.abs(matrix - mean) - ASYMMETRY_TOLERANCE / 2 * np.outer(sizes, sizes)
    i, j = largest_entry(excess)
    if max(excess[i, j], excess[j, i]) <= 0:
        return mean
    if i == j:
        raise InputError(f"The variance of {names[i]} is {matrix[i, i]:.10g}, but a variance is a real number.")
    kind = "Hermitian (conjugate symmetric)" if np.iscomplexobj(matrix) else "symmetric"
    raise InputError(
        f"The matrix is not {kind}: row {names[i]}, column {names[j]} holds {matrix[i, j]:.10g}, "
        f"but row {names[j]}, column {names[i]} holds {matrix[j, i]:.10g}."
    )


def is_frame(value: object) -> bool:
    """Whether it is a pandas table, found without importing pandas."""
    return all(hasattr(value, part) for part in ("columns", "index", "iloc"))


def is_labelled_matrix(frame: Any) -> bool:
    """Whether a pandas table is square, with the same labels both ways."""
    return len(frame.index) == len(frame.columns) and list(map(str, frame.index)) == list(map(str, frame.columns))


def table_from(rows: Any, names: Iterable[object] | None = None) -> RawTable:
    """A private copy of an array, a pandas table, or a mapping from names to columns."""
    if is_frame(rows):
        return _table_from_frame(rows, names)
    if isinstance(rows, Mapping) and rows:
        labels = checked_names(rows if names is None else names, len(rows))
        columns = [_column_of_cells(name, cells) for name, cells in zip(labels, rows.values(), strict=True)]
        if len({len(column.block) for column in columns}) > 1:
            raise InputError("The columns must be of equal length.")
        return RawTable(tuple(columns))
    numbers = checked_numbers(rows, "table of observations")
    given = getattr(rows, "columns", None) if names is None else names
    return RawTable.of_numbers(checked_names(given, numbers.shape[1]), numbers)


def declared_orders(rows: Any, table: RawTable) -> dict[str, list[str]]:
    """The categories of each ordered column of words in a pandas table, under its name in the RawTable made of it."""
    if not is_frame(rows):
        return {}
    columns = zip(table.columns[-rows.shape[1] :], rows.dtypes, strict=True)
    return {
        column.name: list(map(str, dtype.categories))
        for column, dtype in columns
        if column.role == "text" and getattr(dtype, "ordered", False)
    }


def with_row_names(table: RawTable, row_names: Iterable[object], name: str = "Name") -> RawTable:
    """The table with a first column of identifiers."""
    texts = tuple(map(str, row_names))
    if len(texts) != table.n_rows:
        raise InputError(f"There are {count(len(texts), 'row name')} for {count(table.n_rows, 'row')}.")
    while name in table:
        name += "_"
    return RawTable((TableColumn.of_texts(name, texts, "identifier"), *table.columns))


def _table_from_frame(frame: Any, names: Iterable[object] | None) -> RawTable:
    if frame.empty:
        raise InputError("The table of observations is empty.")
    labels = checked_names(frame.columns if names is None else names, frame.shape[1])
    kinds = [dtype.kind for dtype in frame.dtypes]
    numeric = [j for j, kind in enumerate(kinds) if kind in "biufc"]
    require_few_enough(len(numeric))
    numbers = frame.iloc[:, numeric].to_numpy(complex if "c" in kinds else float, na_value=np.nan)
    block = frozen(np.array(numbers, order="C"))
    columns = {j: TableColumn(labels[j], block, position) for position, j in enumerate(numeric)}
    for j in set(range(len(labels))) - columns.keys():
        series = frame.iloc[:, j]
        if kinds[j] == "M":
            columns[j] = TableColumn.of_texts(labels[j], series.astype(str).fillna("").tolist(), "date")
        else:
            columns[j] = _column_of_cells(labels[j], series.astype(object).where(series.notna(), None).tolist())
    table = RawTable(tuple(columns[j] for j in range(len(labels))))
    only_counts = frame.index.dtype.kind == "i" and np.array_equal(frame.index, np.arange(len(frame)))
    if only_counts:
        return table
    return with_row_names(table, frame.index.to_flat_index().astype(str), str(frame.index.name or "Index"))


def _column_of_cells(name: str, given: Any) -> TableColumn:
    """A column of numbers, text and None. It counts as text unless most of what it holds is numbers."""
    cells = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    values: list[Any] = [cell if isinstance(cell, Number | np.bool_) else np.nan for cell in cells]
    block = frozen(checked_numbers([[value] for value in values], f"column {name}"))
    words = [None if cell is None or isinstance(cell, Number | np.bool_) else str(cell) for cell in cells]
    distinct = {word: number for number, word in enumerate(dict.fromkeys(word for word in words if word is not None))}
    if not distinct:
        return TableColumn(name, block)
    word_numbers = np.array([NO_WORD if word is None else distinct[word] for word in words], np.int32)
    mostly_text = np.count_nonzero(word_numbers != NO_WORD) > np.count_nonzero(~np.isnan(block))
    return TableColumn(name, block, 0, "text" if mostly_text else "number", word_numbers, list(distinct))
