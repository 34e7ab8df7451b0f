"""Whether delays inflate a static count of factors: a source that reaches the series at two times counts as two."""

import numpy as np

from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.steps import OnStep, staged
from frisch.data.dataset import Dataset
from frisch.data.dependence import dependence
from frisch.models.dynamic.periodogram import Periodogram, standardized
from frisch.models.dynamic.series import even_series, time_names
from frisch.models.dynamic.sources import LEAST_ROWS, LEAST_SERIES, find_sources

_MAX_SERIES = 200
_MAX_VALUES = 2_000_000
_PROBE_ROWS = 2_000
_LAGS = 10
# In standard errors.
_PLAIN_LEAD = 5


def fewer_sources(data: Dataset, factors: int, on_step: OnStep) -> int | None:
    """The count of `dynamic_factors`, if some series lead others and it is below `factors`. Large data are skipped."""
    rows = data.estimate.filled_rows
    if rows is None or factors < 2 or data.is_complex or len(rows) < LEAST_ROWS:
        return None
    if data.n_variables > _MAX_SERIES or rows.size > _MAX_VALUES or not _has_leads(rows[:_PROBE_ROWS]):
        return None
    times = time_names(data)
    names = [name for name in data.names if name not in times]
    if len(names) < LEAST_SERIES:
        return None
    on_step = staged("Looking for delays", on_step)
    try:
        centred, _ = standardized(even_series(data.select(names), LEAST_ROWS).values, names)
    except InputError:
        return None
    sources = find_sources(Periodogram.of(centred, on_step), on_step, at_most=factors - 1)
    return sources.rank if sources.rank and not sources.has_more else None


def has_time_order(data: Dataset, rows: Array, on_step: OnStep) -> bool:
    """Whether rows resemble their neighbours by more than a sort explains, or some series leads another."""
    probe = rows[:_PROBE_ROWS, :: -(-rows.shape[1] // _MAX_SERIES)]
    return dependence(data, on_step).is_serial or _has_leads(probe)


def _has_leads(rows: Array) -> bool:
    """Some series correlates more with another's past than with its future. Trends and sorting do not cause that."""
    centred = rows - rows.mean(axis=0)
    scores = centred / np.maximum(centred.std(axis=0), np.finfo(float).tiny)
    persistence = (scores[1:] * scores[:-1]).mean()
    changes = scores[1:] - persistence * scores[:-1]
    changes /= np.maximum(changes.std(axis=0), np.finfo(float).tiny)
    for lag in range(1, _LAGS + 1):
        products = changes[lag:].T @ changes[:-lag]
        if np.abs(products - products.T).max() > _PLAIN_LEAD * np.sqrt(2 * len(changes)):
            return True
    return False
