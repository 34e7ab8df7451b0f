"""A point of the Wasserstein program whose covariance has a rank m far below n. Nothing n x n is formed.

With k columns in F, the Lagrangian's gradient in the signal is a multiple of I plus a term of rank at most 2 k + m. So
its eigenvalues, and with them the dual bound, come from a matrix of that size. N is D inv(C), and T the optimal map.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from frisch.base.arrays import Array, plus_diagonal, squared_norms
from frisch.solvers.wasserstein.program import Point, RobustProgram, thin_transport

# As shares of the gradient's size: a direction joins the signal's range below the first, and leaves above the second.
_JOINS_BELOW = 0.02
_LEAVES_ABOVE = 0.08


class Gain(NamedTuple):
    """H inv(C) = F L*, for the `loadings` F that `turn` makes of the point's own, and N F = F diag(`shares`)."""

    turn: Array
    loadings: Array
    weights: Array
    shares: Array


class ThinPoint(Point):
    """A point whose signal has few, independent columns."""

    def __init__(self, program: RobustProgram, loadings: Array, noise: Array) -> None:
        super().__init__(program, loadings, noise)
        self._spectra: dict[float, tuple[Array, Array, Array]] = {}

    def _transport(self, accuracy: float) -> tuple[float, Array, Array]:
        return thin_transport(self.program.root, self.loadings, self.deviations, accuracy)

    @staticmethod
    def _orthonormal(columns: Array) -> Array:
        """Cholesky's QR is several times as fast as Householder's here. Nearly dependent columns take it twice."""
        try:
            for _ in range(2):
                gram = columns.conj().T @ columns
                inverse = np.linalg.inv(np.linalg.cholesky(gram))
                columns = columns @ inverse.conj().T
                if (squared_norms(inverse.T) * gram.diagonal().real).max(initial=0) < 100:
                    break
        except np.linalg.LinAlgError:
            return Point._orthonormal(columns)
        return columns

    @cached_property
    def whitened_rows(self) -> Array:
        """R with inv(C) = inv(D) - R R*."""
        rows: Array = self._rows / self.deviations[:, None]
        return rows

    @cached_property
    def gain_factors(self) -> Gain:
        turn, sizes, right = np.linalg.svd(self._last_rows)
        weights = self.whitened_rows @ (right.conj().T * sizes)
        return Gain(turn, self.loadings @ turn, weights, np.maximum(sizes, 1e-15) ** 2)

    @cached_property
    def axes(self) -> Array:
        """An orthonormal basis of the signal's range."""
        return self._orthonormal(self.gain_factors.loadings)

    @cached_property
    def coordinates(self) -> Array:
        """Those of the gain's loadings on the axes."""
        coordinates: Array = self.axes.conj().T @ self.gain_factors.loadings
        return coordinates

    @cached_property
    def gain_rows(self) -> Array:
        """The gain is `axes` times the adjoint of these."""
        rows: Array = self.gain_factors.weights @ self.coordinates.conj().T
        return rows

    @cached_property
    def noise_gradients(self) -> tuple[Array, Array]:
        """Those of the distance and of the cost."""
        return 1 - squared_norms(self.map_basis / np.sqrt(self.map_sizes)), -squared_norms(self.gain_rows)

    @cached_property
    def _pulls(self) -> tuple[Array, Array, Array]:
        """[M1, M2] with T = M1 M1* and N* N = I - P + M2 M2*, where P projects on the axes.

        It is given as its coordinates on the axes, its part outside them, and that part's Gram matrix.
        """
        pulls = np.hstack([self.map_basis / np.sqrt(self.map_sizes), self.gain_rows - self.axes])
        inside = self.axes.conj().T @ pulls
        pulls -= self.axes @ inside
        return inside, pulls, pulls.conj().T @ pulls

    def signal_gradients(self) -> list[tuple[Array, Array]]:
        """For the gradient G of the distance, and of the cost: F* G F, and G F off the axes. F is the gain's."""
        inside, outside, _ = self._pulls
        m = len(self.map_sizes)
        along = inside.conj().T @ self.coordinates
        gram = self.coordinates.conj().T @ self.coordinates
        return [
            (level * gram - along[part].conj().T @ along[part], outside[:, part] @ -along[part])
            for level, part in ((1, slice(m)), (self.program.lam, slice(m, None)))
        ]

    def metric(self, weight: float) -> tuple[Array, Array]:
        """Tiny variances add nothing here, since they would make a column that the barrier holds up look real."""
        shared, own = super().metric(weight)
        fitted = squared_norms(self.loadings) + self.noise
        return shared, own * np.sqrt(fitted / np.maximum(fitted, fitted.mean()))

    def level(self, weight: float) -> float:
        """The gradient's eigenvalue in every direction that neither the data nor the gain touch."""
        return 1 + weight * (self.program.lam - 1)

    def outside(self, weight: float, below: float) -> tuple[Array, Array]:
        """The eigenpairs of the gradient, taken outside the signal's range, up to this share of the `level`."""
        scales, squares, vectors = self._spectrum(weight)
        values = self.level(weight) - squares
        low = values < below * self.level(weight)
        return values[low], self._pulls[1] @ (scales[:, None] * vectors[:, low] / np.sqrt(squares[low]))

    def missing_columns(self, weight: float, mu: float) -> Array:
        """Columns along which the signal may want to grow, of the size that a barrier `mu` gives them."""
        values, vectors = self.outside(weight, _JOINS_BELOW)
        columns: Array = vectors * np.sqrt(mu / np.maximum(np.abs(values), 0.05 * self.level(weight)))
        return columns

    def needed_columns(self, weight: float, mu: float) -> Array:
        """Orthonormal combinations of the columns, without those that only the barrier keeps from 0."""
        left, sizes, right = np.linalg.svd(self.coordinates @ self.gain_factors.turn.conj().T)
        of_map, of_gain = np.hsplit(left.conj().T @ self._pulls[0], [len(self.map_sizes)])
        level = self.level(weight)
        slopes = level - squared_norms(of_map) - weight * (squared_norms(of_gain) - 1).clip(0)
        idle = (slopes > _LEAVES_ABOVE * (level + weight)) & (sizes**2 * slopes < 10 * mu)
        idle[0] = False
        return np.asarray(right[~idle].conj().T)

    def _spectrum(self, weight: float) -> tuple[Array, Array, Array]:
        """The scales of the pulls at this weight, and the eigenpairs of their Gram matrix outside the axes."""
        if weight not in self._spectra:
            scales = np.r_[np.ones(len(self.map_sizes)), np.full(self.axes.shape[1], np.sqrt(weight))]
            squares, vectors = np.linalg.eigh(self._pulls[2] * np.outer(scales, scales))
            self._spectra[weight] = scales, squares.clip(0), vectors
        return self._spectra[weight]

    def _charge(self, weight: float, radius: float) -> float:
        scales, squares, vectors = self._spectrum(weight)
        pulls = np.vstack([self._pulls[0] * scales, np.sqrt(squares)[:, None] * vectors.conj().T])
        levels = self.level(weight) + weight * (np.arange(len(pulls)) < self.axes.shape[1])
        least = np.linalg.eigvalsh(plus_diagonal(-(pulls @ pulls.conj().T), levels))[0]
        of_distance, of_cost = self.noise_gradients
        infeasibility = max(0.0, -least, -self.level(weight), -(of_distance + weight * of_cost).min())
        return float(infeasibility * (np.sqrt(self.program.trace) + np.sqrt(radius)) ** 2)
