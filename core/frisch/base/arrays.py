"""Array types and the few operations on them that every part needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
EPS = float(np.finfo(float).eps)
# A correlation matrix whose least eigenvalue is above minus this is singular, not indefinite.
NEGATIVE_TOLERANCE = 1e-10


def frozen(array: Array) -> Array:
    """The array if it is read-only, and otherwise a read-only view."""
    if not array.flags.writeable:
        return array
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class ReadOnly:
    """A base for frozen dataclasses whose arrays must not change either."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                object.__setattr__(self, name, frozen(value))


def as_index(chosen: Array | slice | Sequence[int]) -> Array | slice:
    """A mask or positions as a slice where they are one run, since a slice copies nothing."""
    if isinstance(chosen, slice):
        return chosen
    array = np.asarray(chosen)
    positions = np.flatnonzero(array) if array.dtype == bool else array.astype(int)
    if len(positions) and (np.diff(positions) == 1).all():
        return slice(positions[0], positions[-1] + 1)
    return positions


def row_blocks(n_rows: int, n_columns: int, numbers: int = 2**16) -> Iterator[slice]:
    """Runs of rows that hold about so many numbers each, so that a long table is never copied whole."""
    size = max(numbers // max(n_columns, 1), 1)
    return (slice(start, start + size) for start in range(0, n_rows, size))


def column_counts(mask: Array) -> Array:
    """How many entries of each column are true. Sums of 255 rows fit in bytes, which add several times faster."""
    whole = len(mask) - len(mask) % 255
    counts: Array = np.count_nonzero(mask[whole:], axis=0)
    if whole and mask.size:
        bands = mask[:whole].view(np.uint8).reshape(255, -1, mask.shape[1])
        counts += bands.sum(axis=0, dtype=np.uint8).sum(axis=0, dtype=int)
    return counts


def has_gaps(rows: Array) -> bool:
    """Whether any entry is NaN. The sum shows that none is, without a second table in memory."""
    with np.errstate(all="ignore"):
        return bool(np.isnan(np.einsum("ij->", rows)) and np.isnan(rows).any())


def hermitian_part(matrix: Array) -> Array:
    half = matrix / 2
    part: Array = half + half.conj().T
    return part


def rescaled(matrix: Array, factors: Array) -> Array:
    """diag(factors) @ matrix @ diag(factors)."""
    scaled: Array = matrix * factors[:, None]
    scaled *= factors
    return scaled


def minus_diagonal(matrix: Array, diagonal: Array | float) -> Array:
    difference = matrix.copy()
    difference.flat[:: len(difference) + 1] -= diagonal
    return difference


def squared(values: Array) -> Array:
    """|values|², with no square root."""
    squares: Array = (values * values.conj()).real
    return squares


def inner(first: Array, second: Array) -> float:
    """The real inner product of two arrays of one shape."""
    return float(np.vdot(first, second).real)


def squared_norms(rows: Array) -> Array:
    """The squared length of each row."""
    norms: Array = np.einsum("ij,ij->i", rows, rows.conj()).real
    return norms


def rounding_level(values: Array) -> float:
    """The size below which an eigenvalue among these cannot be told from zero."""
    return 4 * len(values) * EPS * float(np.abs(values).max())


def plus_diagonal(matrix: Array, diagonal: Array | float) -> Array:
    return minus_diagonal(matrix, -diagonal)


def leading_loadings(signal: Array, rank: int) -> Array:
    """The `rank` largest principal axes of a Hermitian matrix, each scaled by the root of its eigenvalue."""
    return principal_axes(*np.linalg.eigh(signal), rank)


def principal_axes(values: Array, vectors: Array, rank: int) -> Array:
    """The same from eigenpairs at hand, smallest first."""
    loadings: Array = vectors[:, ::-1][:, :rank] * np.sqrt(values[::-1][:rank].clip(0))
    return np.asarray(loadings * column_signs(loadings))


def matrix_power(matrix: Array, exponent: float) -> Array:
    """A power of a positive semidefinite matrix. Eigenvalues that are only rounding error count as zero."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > rounding_level(values)
    power: Array = (vectors[:, kept] * values[kept] ** exponent) @ vectors[:, kept].conj().T
    return power


def largest_entry(sizes: Array) -> tuple[int, int]:
    """The row and column of a symmetric matrix's largest entry, the lesser first."""
    first, second = sorted(divmod(int(np.argmax(sizes)), len(sizes)))
    return first, second


def column_signs(columns: Array) -> Array:
    """The signs that give each column a positive sum, or its first large entry a positive value where the sum is 0.

    Multiplying by them makes factors come out the same on every machine. Complex columns get phases.
    """
    if not columns.size:
        return np.ones(columns.shape[1])
    sizes = np.abs(columns)
    largest = sizes.max(axis=0)
    first_large = columns[np.argmax(sizes > largest / 2, axis=0), np.arange(columns.shape[1])]
    sums = columns.sum(axis=0)
    anchors = np.where(np.abs(sums) > 1e-6 * largest, sums, first_large)
    return np.where(anchors == 0, 1, np.sign(anchors).conj())


def project_out_row(rows: Array, pivot: int) -> Array:
    """Each row less its part along the row `pivot`: one step of pivoted Gram-Schmidt."""
    direction = rows[pivot] / np.linalg.norm(rows[pivot])
    return np.asarray(rows - np.outer(rows @ direction.conj(), direction))
