"""Tables that have a line for each of the file's rows."""

from collections.abc import Sequence

import numpy as np

from frisch.base.arrays import Array
from frisch.data.dataset import Dataset
from frisch.data.table import ColumnCells, RawTable, TableColumn
from frisch.data.time import time_names
from frisch.results.tables import Column, Table


def row_columns(data: Dataset) -> list[Column]:
    """The rows' numbers among the file's rows of data, and their identifiers and times if there are any."""
    table = data.table
    if table is None:
        assert data.row_numbers is not None
        return [Column("Row", data.row_numbers)]
    names = (Column(column.name, ColumnCells(column), ".15g") for column in naming_columns(table, data.names))
    return [Column("Row", np.arange(1, table.n_rows + 1)), *names]


def naming_columns(table: RawTable, variables: Sequence[str]) -> list[TableColumn]:
    """The identifier, and the columns that hold the time, unless they are among the variables."""
    times = [table[name] for name in time_names(table) if name not in variables]
    return list(dict.fromkeys(filter(None, [table.identifier, *times])))


def for_every_row(data: Dataset, values: Array) -> Array:
    """From values for the rows of `observations` to values for the file's rows, with NaN in those not in use."""
    table = data.table
    if table is None or table.n_rows == len(values):
        return values
    spread = np.full((table.n_rows, *values.shape[1:]), np.nan, np.result_type(values, float))
    spread[data.estimation().used] = values
    return spread


def table_of_rows(title: str, data: Dataset, labels: Sequence[str], values: Array, style: str, caption: str) -> Table:
    """`values` has a row for each row of `observations`. The table joins back to the file, line by line."""
    spread = for_every_row(data, values)
    if len(spread) > len(values):
        caption += " Rows that are not in use are blank."
    columns = (Column(label, spread[:, j], style) for j, label in enumerate(labels))
    return Table(title, [*row_columns(data), *columns], caption, lists_rows=True)
