"""Which readings of a flagged row are at fault. There may be several: one broken sensor often feeds a few columns."""

from typing import NamedTuple

import numpy as np

from frisch.analyses.monitor.limits import Limit
from frisch.base.arrays import Array
from frisch.models.surprise import Surprise

# In standard errors, the least that a cell must be out for it to be blamed.
BLAMED = 3
_MOST_FAULTS = 6


class Faults(NamedTuple):
    """For each row, the position of its suspect, how much too high that reads, and which cells are not believed."""

    suspects: Array
    errors: Array
    cells: Array


def find_faults(rows: Array, statistic: Array, surprise: Surprise, limit: Limit) -> Faults:
    errors, standardized = surprise.errors(rows)
    sizes = np.nan_to_num(np.abs(standardized), nan=-1)
    flagged = np.flatnonzero(statistic > limit.value)
    cells = np.zeros(rows.shape, bool)
    cells[flagged, sizes[flagged].argmax(axis=1)] = True
    # The worst cell's part of the distance is its squared error, up to rounding.
    unexplained = flagged[statistic[flagged] - (1 - 1e-9) * sizes[flagged].max(axis=1) ** 2 > limit.value]
    if len(unexplained):
        found = _with_the_next_worst(rows[unexplained], cells[unexplained], surprise, limit)
        errors[unexplained], standardized = errors_without(rows[unexplained], found, surprise)
        sizes[unexplained] = np.where(found, np.abs(standardized), -1)
        # A sound reading may have looked the worst only because of the faulty ones.
        cells[unexplained] = sizes[unexplained] >= sizes[unexplained].max(axis=1, keepdims=True).clip(max=BLAMED)
    worst = np.arange(len(rows)), sizes.argmax(axis=1)
    return Faults(worst[1], np.where(np.isinf(rows[worst]), rows[worst], errors[worst]), cells)


def errors_without(rows: Array, faulty: Array, surprise: Surprise) -> tuple[Array, Array]:
    """As `Surprise.errors`, but each cell is judged without the other faulty ones, whose errors would spread to it."""
    sound = np.where(faulty, np.nan, rows)
    found = surprise.errors(sound)
    cells = np.nonzero(faulty)
    restored = np.arange(len(cells[0])), cells[1]
    one_each = sound[cells[0]]
    one_each[restored] = rows[cells]
    for errors, alone in zip(found, surprise.errors(one_each), strict=True):
        errors[cells] = alone[restored]
    return found


def _with_the_next_worst(rows: Array, cells: Array, surprise: Surprise, limit: Limit) -> Array:
    """Add cells until the rest of each row would pass. Most of a row is always kept, since it is the only witness."""
    failing = np.arange(len(rows))
    for n_faults in range(2, _MOST_FAULTS + 1):
        rest = np.where(cells[failing], np.nan, rows[failing])
        distances, counts = surprise.distances(rest)
        fails = (limit.comparable(distances, counts, rows.shape[1]) > limit.value) & (counts > 2 * n_faults)
        sizes = np.nan_to_num(np.abs(surprise.errors(rest[fails])[1]))
        stands_out = sizes.max(axis=1) >= BLAMED
        failing = failing[fails][stands_out]
        if not len(failing):
            break
        cells[failing, sizes[stands_out].argmax(axis=1)] = True
    return cells
