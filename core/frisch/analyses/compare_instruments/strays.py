"""Rows in which two instruments disagree so wildly that a few of them decide the whole comparison."""

from typing import NamedTuple

import numpy as np

from frisch.base.arrays import Array
from frisch.base.notes import Note, Remedy
from frisch.base.wording import count, listing
from frisch.data.dataset import Dataset

_LEAST_ROWS = 12
# In robust deviations from the line.
_FAR = 8
_MOST_SHARE = 0.02
# Strays are worth a word only if they widen the scatter about the line by this factor.
_WIDENING = 1.25
_NORMAL_EIGHTH_DECILE = 1.2816
_EXACT = 1e-9


class _Strays(NamedTuple):
    """Their positions among the rows, the furthest first, and which of the pair has the odder reading in each."""

    widening: float
    rows: Array
    odder: Array


def stray_notes(data: Dataset) -> list[Note]:
    """Of the instrument whose comparison with the first they spoil most."""
    rows = data.observations
    if rows is None or data.row_numbers is None:
        return []
    found = {k: strays for k in range(1, data.n_variables) if (strays := _strays(rows[:, [0, k]]))}
    if not found:
        return []
    k = max(found, key=lambda k: found[k].widening)
    strays = found[k]
    pair = data.names[0], data.names[k]
    worst = int(strays.rows[0])
    place = f"{data.row_label(worst)}, at {rows[worst, 0]:.6g} and {rows[worst, k]:.6g}"
    more = f", and in {len(strays.rows) - 1:,} more" if len(strays.rows) > 1 else ""
    text = (
        f"{listing(pair)} are far apart in {place}{more}. That alone makes the scatter about "
        f"their line {strays.widening:.1f} times as wide."
    )
    column = pair[strays.odder[0]]
    numbers = sorted(data.row_numbers[strays.rows[strays.odder == strays.odder[0]]].tolist())
    reason = f"far from what {pair[1 - strays.odder[0]]} reads"
    step = {"step": "set_aside_cells", "column": column, "rows": numbers, "reason": reason}
    label = f"Set aside {count(len(numbers), 'reading')} of {column}"
    return [Note(text, None if data.raw_table is None else Remedy(label, "add_step", step), code="stray_rows")]


def _strays(pair: Array) -> _Strays | None:
    complete = np.flatnonzero(~np.isnan(pair).any(axis=1))
    if len(complete) < _LEAST_ROWS:
        return None
    centred = pair[complete] - np.median(pair[complete], axis=0)
    spreads = np.median(np.abs(centred), axis=0)
    if not spreads.all():
        return None
    x, y = (centred / spreads).T
    # On these scales the line is near a diagonal. It is refitted to the nine tenths that lie closest to that.
    off = min(np.abs(y - x), np.abs(y + x), key=np.median)
    near = off <= np.quantile(off, 0.9)
    (slope, intercept), *_ = np.linalg.lstsq(np.c_[x[near], np.ones(near.sum())], y[near])
    residuals = y - slope * x - intercept
    # Not the median, since rounded readings often agree exactly.
    scale = np.quantile(np.abs(residuals), 0.8) / _NORMAL_EIGHTH_DECILE
    if scale < _EXACT:
        return None
    far = np.abs(residuals) > _FAR * scale
    if not 0 < far.sum() <= max(2, _MOST_SHARE * len(far)):
        return None
    widening = float(residuals.std() / residuals[~far].std())
    if widening < _WIDENING:
        return None
    order = np.argsort(-np.abs(residuals))[: far.sum()]
    return _Strays(widening, complete[order], (np.abs(y) > np.abs(x))[order].astype(int))
