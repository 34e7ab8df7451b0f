"""Array types and the few operations on them that every part needs."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
EPS = float(np.finfo(float).eps)


def frozen(array: Array) -> Array:
    """A read-only view."""
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class ReadOnly:
    """A base for frozen dataclasses whose arrays must not change either."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            if isinstance(value := getattr(self, entry.name), np.ndarray):
                object.__setattr__(self, entry.name, frozen(value))


def hermitian_part(matrix: Array) -> Array:
    half = matrix / 2
    return half + half.conj().T


def rescaled(matrix: Array, factors: Array) -> Array:
    """diag(factors) @ matrix @ diag(factors)."""
    scaled: Array = matrix * factors[:, None]
    scaled *= factors
    return scaled


def minus_diagonal(matrix: Array, diagonal: Array | float) -> Array:
    difference = matrix.copy()
    difference.flat[:: len(difference) + 1] -= diagonal
    return difference


def squared_norms(rows: Array) -> Array:
    """The squared length of each row."""
    norms: Array = np.einsum("ij,ij->i", rows, rows.conj()).real
    return norms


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
