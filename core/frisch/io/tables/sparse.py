"""Columns that are mostly blank, such as a question that few were asked."""

import numpy as np

from frisch.base.arrays import column_counts, row_blocks
from frisch.data.table import RawTable

MOSTLY_BLANK = "mostly blank"
_FEWEST_LEFT = 3


def mostly_blank(table: RawTable, names: list[str]) -> set[str]:
    """Those with under half the values of a typical column. Where gaps are planned, a typical column has few too."""
    if len(names) <= _FEWEST_LEFT:
        return set()
    counts = np.full(len(names), table.n_rows)
    for rows in row_blocks(table.n_rows, len(names), 2**21):
        counts -= column_counts(np.isnan(table.numbers(names, rows)))
    sparse = {names[j] for j in np.flatnonzero(2 * counts < np.median(counts))}
    return sparse if len(names) - len(sparse) >= _FEWEST_LEFT else set()
