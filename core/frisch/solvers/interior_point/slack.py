"""The constraint that the signal is positive semidefinite, in two sets of coordinates.

Both state it as Z(u) = C - G* diag(u) G >= 0, where u is each noise variance as a share of the most that it could be.
`Slack` has G = I, which is fast. `WhitenedSlack` has C = I, which stays accurate however collinear the data are.
"""

from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import Array
from frisch.solvers.lapack import product


def row_products(left: Array, right: Array) -> Array:
    """The real part of diag(left @ right*)."""
    real = left.real.dtype
    sums: Array = np.einsum("ij,ij->i", left.view(real), right.view(real))
    return sums


def diagonal_of(matrix: Array) -> Array:
    """A writable view of a contiguous matrix's diagonal."""
    return matrix.reshape(-1)[:: len(matrix) + 1]


@dataclass(frozen=True, eq=False)
class Slack:
    """The slack matrix Z(u) = C - diag(u).

    Rounding the data can move an eigenvalue of Z by `rounding`, and computing with Z by `precision`.
    """

    constant: Array
    rounding: float
    precision: float

    def blurred(self, slack: Array, sign: int) -> Array:
        """Add or subtract, in place, as much as rounding could in every direction."""
        diagonal_of(slack)[:] += sign * self.rounding
        return slack

    def at(self, shares: Array, out: Array | None = None) -> Array:
        """Z(u)."""
        slack = np.empty_like(self.constant) if out is None else out
        np.copyto(slack, self.constant)
        diagonal_of(slack)[:] = self.constant.diagonal() - shares
        return slack

    def applied(self, shares: Array, columns: Array) -> Array:
        """Z(u) @ columns."""
        image: Array = product(self.constant, columns) - shares[:, None] * columns
        return image

    def removed(self, shares: Array) -> Array:
        """G* diag(u) G. A vector stands for a diagonal matrix."""
        return shares

    def times(self, matrix: Array, removed: Array, out: Array) -> None:
        """Write matrix @ removed."""
        np.multiply(matrix, removed, out=out)

    def rows(self, columns: Array) -> Array:
        """G @ columns."""
        return columns

    def lifted(self, matrix: Array) -> Array:
        """G @ matrix @ G*."""
        return matrix

    def diagonal(self, matrix: Array) -> Array:
        """The diagonal of G @ matrix @ G*."""
        return matrix.diagonal().real.copy()

    def divided(self, inverse: Array, rows: Array, image: Array) -> Array:
        """Y*, from `rows` = (G Y)* = `image` @ lifted(`inverse`)."""
        return rows

    def equal_limit(self) -> float:
        """The largest share that every variable can have at once."""
        return float(np.linalg.eigvalsh(self.constant)[0])


@dataclass(frozen=True, eq=False)
class WhitenedSlack(Slack):
    """The slack matrix Z(u) = I - G* diag(u) G."""

    directions: Array
    """G, with a row of length 1 for each variable."""
    blur: Array
    """Whitening magnifies rounding error, but only in the directions where the data hardly vary."""

    def blurred(self, slack: Array, sign: int) -> Array:
        slack += sign * self.blur
        return slack

    def at(self, shares: Array, out: Array | None = None) -> Array:
        slack: Array = np.subtract(self.constant, self.removed(shares), out=out)
        return slack

    def applied(self, shares: Array, columns: Array) -> Array:
        image: Array = columns - product(self.directions, shares[:, None] * self.rows(columns), adjoint_left=True)
        return image

    def removed(self, shares: Array) -> Array:
        return product(self.directions, self.directions * shares[:, None], adjoint_left=True)

    def times(self, matrix: Array, removed: Array, out: Array) -> None:
        out[:] = product(matrix, removed)

    def rows(self, columns: Array) -> Array:
        return product(self.directions, columns)

    def lifted(self, matrix: Array) -> Array:
        return product(self.rows(matrix), self.directions, adjoint_right=True)

    def diagonal(self, matrix: Array) -> Array:
        return row_products(self.rows(matrix), self.directions)

    def divided(self, inverse: Array, rows: Array, image: Array) -> Array:
        return product(product(image, self.directions), inverse)

    def equal_limit(self) -> float:
        return 1 / float(np.linalg.eigvalsh(self.removed(np.ones(len(self.directions))))[-1])


def entrywise(left: Array, right: Array, out: Array | None = None) -> Array:
    """The real part of left o conj(right): the form of every Newton matrix here."""
    result: Array = np.multiply(left.real, right.real, out=out)
    if left.dtype.kind == "c":
        result += left.imag * right.imag
    return result
