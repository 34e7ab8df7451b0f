"""Semismooth Newton for the Wasserstein program: fast from a warm start, on the boundary of the cone.

The solution is a fixed point of x = positive part of (x - length * gradient), for x = (H, d). Newton's method is
applied to the argument Z of that positive part. Each iterate has an exact rank, and gains a factor wherever the
gradient is negative.
"""

from collections.abc import Iterator

import numpy as np

from frisch.base.arrays import Array, plus_diagonal
from frisch.base.steps import OnStep
from frisch.solvers.wasserstein.newton import NEWTON_STEP, DenseSystem, Weight
from frisch.solvers.wasserstein.program import Iterate, Point, noise_floor

# From a gap this small, the last step's system is close enough to be used once more.
_REUSE_BELOW = 7e-4
# A gap this large shows a step that has flattened a real direction, from which recovery is slow.
_LOST_ABOVE = 1e4


class _Frame:
    """Coordinates in which the point's metric is the identity and Z is diagonal, with Newton's system in them."""

    def __init__(self, point: Point, weight: float, on_step: OnStep) -> None:
        self._program = point.program
        self._floor = noise_floor(point.program)
        gradient = point.gradient(weight)
        shared, own = point.metric(weight)
        metric = plus_diagonal(shared @ shared.conj().T, own)
        factor = np.linalg.cholesky(metric)
        inverse = np.linalg.inv(factor)
        scaled = factor.conj().T @ point.loadings
        levels, vectors = np.linalg.eigh(scaled @ scaled.conj().T - inverse @ gradient[:-1] @ inverse.conj().T)
        self._basis = inverse.conj().T @ vectors
        scaled = vectors.conj().T @ scaled
        precisions = np.abs(point.precision.diagonal())
        self.lengths = np.ones(gradient.shape)
        self.lengths[-1] /= metric.diagonal().real ** 2 - 2 * weight * point.cost_gradient[-1].real * precisions
        self.position = np.vstack([scaled @ scaled.conj().T, point.noise - self._floor])
        noise_levels = self.position[-1].real - self.lengths[-1] * gradient[-1].real
        self.levels = np.vstack([np.diag(levels), noise_levels])

        above = levels.clip(0)
        below = (-levels).clip(0)
        self._cone_curvature = cone_curvature = np.full(gradient.shape, np.inf)
        np.divide(below[:, None] + below, above[:, None] + above, cone_curvature[:-1], where=above[:, None] + above > 0)
        cone_curvature[-1, noise_levels > 0] = 0
        coarse = point.program.reach > 1e-2 and precisions.max() < 1e4
        self.system = DenseSystem(
            point, weight, self._basis, factor @ vectors, cone_curvature, on_step, is_single=coarse
        )

    def first_move(self, accuracy: float) -> tuple[Array, float]:
        """Entries that Z puts on the boundary go there, and the rest solve Newton's equation."""
        free = np.isfinite(self._cone_curvature)
        residual = self.levels.clip(0) - self.position
        forced = np.where(free, 0, residual)
        change = self.system.hessian.times(forced)
        move, size = self.system.solve(
            residual * np.where(free, 1 / self.lengths + self._cone_curvature, 0) - change, accuracy
        )
        return move + np.stack([forced, change]), size

    def project(self, levels: Array) -> tuple[Point, Array]:
        """The positive part, as a point and in these coordinates."""
        sizes, vectors = np.linalg.eigh(levels[:-1])
        loadings = vectors[:, sizes > 0] * np.sqrt(sizes[sizes > 0])
        noise = levels[-1].real.clip(0)
        point = Point(self._program, self._basis @ loadings, noise + self._floor)
        return point, np.vstack([loadings @ loadings.conj().T, noise])


def projected_newton(point: Point, start_weight: float, on_step: OnStep) -> Iterator[Iterate]:
    """The iterates of semismooth Newton. From a nearby solution two to four steps are enough.

    The steps end if one fails to descend, as they can where the fitted matrix is nearly singular.
    """
    weight = Weight(start_weight)
    tolerance = point.program.tolerance
    last: tuple[_Frame, Array, Array] | None = None
    while True:
        iterate = Iterate(point, weight.value, point.lower_bound(weight.value))
        yield iterate
        if iterate.gap > _LOST_ABOVE:
            return
        # Newton's own error is about the square of the gap.
        gap = max(abs(iterate.gap), tolerance)
        accuracy = min(0.05, max(0.1 * gap, 0.1 * tolerance / gap))
        reused = last if gap < _REUSE_BELOW else None
        if reused:
            frame, position, levels = reused
            gradient = frame.system.in_basis(point.gradient(iterate.weight))
            move, size = frame.system.solve((position - levels) / frame.lengths - gradient, accuracy)
        else:
            frame = _Frame(point, iterate.weight, on_step)
            position = frame.position
            gradient = (frame.position - frame.levels) / frame.lengths
            move, size = frame.first_move(accuracy)
        step, change = weight.steer(frame.system, point, gradient, move, size)
        descended = position - frame.lengths * (gradient + (weight.value - iterate.weight) * frame.system.cost_gradient)
        highest = point.lagrangian(weight.value) + point.rounding(weight.value)
        for share in (1, 0.5, 0.2):
            on_step(NEWTON_STEP)
            levels = descended + share * (step - frame.lengths * change)
            point, position = frame.project(levels)
            if point.lagrangian(weight.value) <= highest:
                break
        else:
            if not reused:
                return
            point = iterate.point
        last = None if reused or share < 1 else (frame, position, levels)
