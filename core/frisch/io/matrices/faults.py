"""Cells that were meant for a matrix and make none: how to know them, and what to say."""

import numpy as np

from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.wording import count
from frisch.io.cells.grid import BLANK, MARK, TEXT
from frisch.io.cells.reading import shortened
from frisch.io.matrices.triangles import (
    AS_OBSERVATIONS,
    MIN_MIRRORED_SHARE,
    WITHOUT_DIAGONAL,
    Square,
    could_be_covariance,
    mirrored_share,
    patterns,
)

# Cells are taken for a triangle if more than this share of rows are one shorter than the row before,
_MIN_NARROWING_SHARE = 0.7
# or if one side of the diagonal is fuller than the other by this share of its cells.
_MIN_TRIANGLE_CONTRAST = 0.6


def resembles_matrix(square: Square) -> bool:
    """Whether the cells are more likely a matrix with a fault than observations."""
    numbers = square.numbers
    n = min(numbers.shape)
    if square.names_agree or (numbers.shape == (2, 2) and (square.cells.kinds == MARK).any()):
        return True
    if n < 3 or max(numbers.shape) > n + 2:
        return False
    corner = np.where(numbers, square.cells.values, 0)[:n, :n]
    below = np.tri(n, k=-1, dtype=bool)
    filled = (numbers | (square.cells.kinds == TEXT))[:n, :n]
    emptier, fuller = sorted([filled[below].mean(), filled.T[below].mean()])
    whole_numbers = np.isfinite(corner).all() and not (corner.real % 1).any()
    unit_diagonal = (corner.diagonal() == 1).sum() >= max(n - 1, 3) and not whole_numbers
    narrowing = (np.diff(numbers.sum(axis=1)) == -1).mean() > _MIN_NARROWING_SHARE
    mirrored = mirrored_share(corner) > MIN_MIRRORED_SHARE and (not whole_numbers or could_be_covariance(corner))
    return bool(fuller > emptier + _MIN_TRIANGLE_CONTRAST or narrowing or unit_diagonal or mirrored)


def _count_mismatch(pattern: Array, counts: Array) -> float:
    """How far the rows' counts of numbers are from a shape's. An extra one weighs double: more are lost than added."""
    lacking = pattern.sum(axis=1) - counts
    return float(np.maximum(lacking, -2 * lacking).sum())


def fault(square: Square) -> InputError:
    """Why the cells are no matrix."""
    cells = square.cells
    numbers = square.numbers
    n = cells.height
    names = square.names

    def where(i: int, j: int) -> str:
        named = f" (row {names[i]}, column {names[j]})" if max(i, j) < len(names) else ""
        return cells.place(i, j) + named

    reliabilities = square.bracketed & np.eye(n, cells.width, dtype=bool)
    words = np.argwhere((cells.kinds == TEXT) & ~reliabilities)
    if len(words):
        i, j = words[0].tolist()
        return InputError(f"'{shortened(cells.text(i, j))}' in {where(i, j)} is not a number.", AS_OBSERVATIONS)
    width = len(square.heads) if square.heads and n in (cells.width, len(square.heads)) else cells.width
    counts = numbers.sum(axis=1)
    if n > 10 * width or (width != n and (numbers.all() or square.heads)):
        return InputError(
            f"The matrix is not square: it has {count(n, 'row')} and {count(width, 'column')}.", AS_OBSERVATIONS
        )
    if cells.width == n and (cells.kinds != BLANK).all():
        tightest = min((pattern for pattern in patterns(n).values() if pattern[numbers].all()), key=np.count_nonzero)
        marks = np.argwhere(tightest & (cells.kinds == MARK))
        if len(marks):
            i, j = marks[0].tolist()
            return InputError(f"The matrix has '{cells.text(i, j)}' for a number in {where(i, j)}.", AS_OBSERVATIONS)
    shape, pattern = min(patterns(n).items(), key=lambda entry: _count_mismatch(entry[1], counts))
    wrong = np.flatnonzero(pattern.sum(axis=1) != counts)
    if not len(wrong):
        if shape in WITHOUT_DIAGONAL:
            return InputError("The diagonal is empty, and the other numbers are not all correlations.", AS_OBSERVATIONS)
        return InputError("The numbers of the matrix do not stand in line with their columns.", AS_OBSERVATIONS)
    i = int(wrong[0])
    if cells.width == n and not cells.packed:
        gaps = np.flatnonzero(pattern[i] & ~numbers[i])
        if len(gaps):
            return InputError(f"The matrix has no number in {where(i, int(gaps[0]))}.", AS_OBSERVATIONS)
    return InputError(
        f"The matrix has {count(int(counts[i]), 'number')} on {cells.row_place(i)}, where "
        f"{'a square' if shape in ('full', 'hollow') else 'a triangle'} of {count(n, 'row')} needs {pattern[i].sum()}.",
        AS_OBSERVATIONS,
    )
