"""Tables that stack several units, such as countries or firms, each observed at the same times."""

from typing import NamedTuple

import numpy as np

from frisch.base.errors import InputError
from frisch.data.table import CATEGORIES, NO_WORD, RawTable, TableColumn
from frisch.data.time import find_times
from frisch.data.values import value_codes

_MIN_TIMES = 3
_MAX_TRIED = 5
_GLANCE = 100
# Units may come and go, but most are there at most times.
_LEAST_FILLED = 0.5
# Fewer whole numbers than this may be the doses of an experiment.
_MIN_NUMBERED_UNITS = 8


class Panel(NamedTuple):
    """`unit` and `time` name columns."""

    unit: str
    time: list[str]
    n_units: int
    n_times: int


def find_panel(table: RawTable) -> Panel | None:
    """None unless some column of names or codes has each of its values at most once at each time."""
    named = [column for column in table.columns if column.role in ("text", "identifier", CATEGORIES)]
    candidates = [*named[:_MAX_TRIED], *filter(_may_number_units, table.columns[:_MAX_TRIED])]
    if not candidates:
        return None
    try:
        names, times = find_times(table)
    except InputError:
        return None
    if times is None or np.isnan(times).any():
        return None
    distinct, periods = np.unique(times, return_inverse=True)
    if len(distinct) < _MIN_TIMES or 2 * len(distinct) > len(times):
        return None
    for column in candidates:
        units, values = value_codes(column)
        if column.role == "number" and len(values) < _MIN_NUMBERED_UNITS:
            continue
        is_filled = len(times) >= _LEAST_FILLED * len(values) * len(distinct) and (units != NO_WORD).all()
        if is_filled and len(np.unique(units * len(distinct) + periods)) == len(times):
            return Panel(column.name, names, len(values), len(distinct))
    return None


def _may_number_units(column: TableColumn) -> bool:
    return column.role == "number" and all(number.is_integer() for number in column.numbers[:_GLANCE].real.tolist())
