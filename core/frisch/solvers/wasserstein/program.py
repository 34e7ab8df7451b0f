"""The robust decomposition's program: its value, gradients and dual bound at any point.

With S = G G* the covariance, H = F F* the signal, D = diag(d) the noise and C = H + D,

    minimise  cost = lam tr H - tr(H - H inv(C) H)   over H >= 0, d >= 0,
    subject to  distance = tr(C + S - 2 (G* C G)^(1/2)) <= eps,   or with  penalty * distance  added.

Both forms minimise the Lagrangian `distance + weight * cost`: the penalised one at weight = 1 / penalty, the
constrained one at the weight where the distance is eps.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from frisch.base.arrays import Array, squared_norms

# A gap is relative to the cost, or to this share of the trace where the cost is smaller.
_MIN_COST = 1e-3


def least_penalty(lam: float) -> float:
    """The penalised program is bounded exactly when its penalty is above this."""
    return max(0.0, 1 - lam) ** 2 / 4


def transport(root: Array, factor: Array, accuracy: float) -> tuple[float, Array, Array]:
    """The squared Wasserstein distance of A A* from G G*, and (B, m) such that T = B diag(1/m) B* is the optimal map.

    G is `root` and A is `factor`. m holds the singular values of G* A, and B is G times its left singular vectors.
    The distance is formed as a sum of squares, so a small one keeps its digits. `accuracy` is the error allowed in T.
    """
    cross = root.conj().T @ factor
    squares, left = np.linalg.eigh(cross @ cross.conj().T)
    if squares[0] * accuracy > 1e-16 * squares[-1]:
        sizes = np.sqrt(squares)
        right = left.conj().T @ cross / sizes[:, None]
    else:
        left, sizes, right = np.linalg.svd(cross, full_matrices=False)
    basis = root @ left
    moved = factor - basis @ right
    return float(np.vdot(moved, moved).real), basis, np.maximum(sizes, 1e-60)


def thin_transport(root: Array, loadings: Array, deviations: Array, accuracy: float) -> tuple[float, Array, Array]:
    """As `transport`, for A = [loadings, diag(deviations)], which is not formed. The distance is a difference."""
    of_signal = root.conj().T @ loadings
    of_noise = root * deviations[:, None]
    noise_gram = of_noise.conj().T @ of_noise
    squares, left = np.linalg.eigh(of_signal @ of_signal.conj().T + noise_gram)
    if squares[0] * accuracy > 1e-16 * squares[-1]:
        sizes = np.sqrt(squares)
    else:
        triangle = np.asarray(np.linalg.qr(np.vstack([of_signal.conj().T, of_noise]), mode="r"))
        left, sizes, _ = np.linalg.svd(triangle.conj().T)
        sizes = np.maximum(sizes, 1e-60)
    basis = root @ left
    trace = np.vdot(root, root).real + np.vdot(loadings, loadings).real + deviations @ deviations
    return max(float(trace - 2 * sizes.sum()), 0.0), basis, sizes


@dataclass(frozen=True, eq=False)
class RobustProgram:
    """The data and settings of one solve. Exactly one of `eps` and `penalty` is given. `root` has full column rank."""

    root: Array
    lam: float
    eps: float | None
    penalty: float | None
    tolerance: float

    @cached_property
    def variances(self) -> Array:
        return squared_norms(self.root)

    @cached_property
    def trace(self) -> float:
        return float(self.variances.sum())

    @property
    def largest_weight(self) -> float:
        return 1 / least_penalty(self.lam) if self.lam < 1 else np.inf

    @cached_property
    def reach(self) -> float:
        """Roughly the Wasserstein distance at the solution, on the scale where the trace is 1."""
        if self.eps is not None:
            return float(np.sqrt(self.eps / self.trace))
        assert self.penalty is not None
        return min(1.0, (self.lam + 0.5) / self.penalty)


class Point:
    """A signal F F* and a positive noise d.

    A gradient or a step is one (n + 1) x n array: the part for H, and below it a row for d.
    """

    def __init__(self, program: RobustProgram, loadings: Array, noise: Array) -> None:
        self.program = program
        self.loadings = loadings
        self.noise = noise
        self.deviations = np.sqrt(noise)
        accuracy = 1e-2 * program.tolerance * min(1.0, program.reach)
        self.distance, self.map_basis, self.map_sizes = self._transport(accuracy)
        # With these rows Q of a QR factor, H - H inv(C) H = sqrt(D) Q Q* sqrt(D), however small the noise.
        stacked = np.vstack([loadings / self.deviations[:, None], np.eye(loadings.shape[1])])
        self._rows, self._last_rows = np.split(self._orthonormal(stacked), [len(noise)])
        self.cost = program.lam * float(np.vdot(loadings, loadings).real) - float(noise @ squared_norms(self._rows))

    @staticmethod
    def _orthonormal(columns: Array) -> Array:
        return np.asarray(np.linalg.qr(columns)[0])

    def _transport(self, accuracy: float) -> tuple[float, Array, Array]:
        return transport(self.program.root, np.hstack([self.loadings, np.diag(self.deviations)]), accuracy)

    @cached_property
    def _whitened_gain(self) -> Array:
        product: Array = self._rows @ self._rows.conj().T
        return product

    @cached_property
    def gain(self) -> Array:
        """H inv(C)."""
        gain: Array = self._whitened_gain * (self.deviations[:, None] / self.deviations)
        return gain

    @cached_property
    def noise_gain(self) -> Array:
        """D inv(C)."""
        return np.eye(len(self.noise)) - self.gain

    @cached_property
    def precision(self) -> Array:
        """inv(C)."""
        precision: Array = (np.eye(len(self.noise)) - self._whitened_gain) / np.outer(self.deviations, self.deviations)
        return precision

    @cached_property
    def distance_gradient(self) -> Array:
        scaled = self.map_basis / np.sqrt(self.map_sizes)
        gradient = np.eye(len(scaled)) - scaled @ scaled.conj().T
        return np.vstack([gradient, gradient.diagonal().real])

    @cached_property
    def cost_gradient(self) -> Array:
        for_signal = self.program.lam * np.eye(len(self.noise)) - self.noise_gain.conj().T @ self.noise_gain
        return np.vstack([for_signal, -squared_norms(self.gain.T)])

    def forget(self) -> None:
        """Free what was computed on demand. A caller may keep the point as its best so far."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                del vars(self)[name]

    def gradient(self, weight: float) -> Array:
        gradient: Array = self.distance_gradient + weight * self.cost_gradient
        return gradient

    def lagrangian(self, weight: float) -> float:
        return self.distance + weight * self.cost

    def rounding(self, weight: float) -> float:
        """The error to allow in comparing two Lagrangians near this point."""
        size = self.program.trace + self.distance
        return 1e-14 * float(np.sqrt(self.distance * size) + weight * (1 + self.program.lam) * size)

    @property
    def value(self) -> float:
        """The objective, which is minimised."""
        return self.cost + (self.program.penalty or 0.0) * self.distance

    @property
    def is_feasible(self) -> bool:
        return self.program.eps is None or self.distance <= self.program.eps

    @property
    def extent(self) -> float:
        """The distance, here or at the solution, beside which a step counts as small."""
        return max(self.distance, self.program.eps or 0.0)

    @property
    def scale(self) -> float:
        """The size of the objective, to which a gap is relative."""
        return max(abs(self.value), _MIN_COST * self.program.trace * max(1.0, self.program.lam / 10))

    def gap(self, bound: float) -> float:
        return (self.value - bound) / self.scale

    def lower_bound(self, weight: float) -> float:
        """A bound on the least value, by weak duality. It holds at any point and any weight.

        Cost and distance lie above their tangents here. The Lagrangian's tangent is a constant plus the gradient's
        product with (H, d), which is at least 0 for a gradient in the cone. What the gradient lacks of that is charged
        against the largest that any C within the distance can be.
        """
        program = self.program
        if program.penalty is None:
            assert program.eps is not None
            radius = allowance = program.eps
        else:
            weight = 1 / program.penalty
            allowance = 0.0
            radius = self._largest_distance(weight)
        return float(program.trace - self.map_sizes.sum() - allowance - self._charge(weight, radius)) / weight

    def _charge(self, weight: float, radius: float) -> float:
        """How far below 0 the gradient's product can be, with any (H, d) within this squared distance."""
        program = self.program
        sizes = np.sqrt(program.variances + radius)
        gradient = self.gradient(weight)
        least = np.linalg.eigvalsh(gradient[:-1] * np.outer(sizes, sizes))[0]
        infeasibility = max(0.0, -least, -(gradient[-1].real * sizes**2).min())
        largest = (np.sqrt((program.variances / sizes**2).sum()) + np.sqrt(radius) / sizes.min()) ** 2
        return float(infeasibility * largest)

    def _largest_distance(self, weight: float) -> float:
        """The largest distance of a point whose Lagrangian is this low, since cost >= -least_penalty * tr C."""
        share = weight * least_penalty(self.program.lam)
        trace = self.program.trace
        spread = share * trace + (1 - share) * self.lagrangian(weight)
        return float(((share * np.sqrt(trace) + np.sqrt(max(spread, 0.0))) / (1 - share)) ** 2)

    def metric(self, weight: float) -> tuple[Array, Array]:
        """(A, a) such that, with M = A A* + diag(a), tr(M X M X) is about the largest curvature along a signal X."""
        fitted = squared_norms(self.loadings) + self.noise
        return self.map_basis * (2**-0.25 * self.map_sizes**-0.75), np.sqrt((weight + 1e-2) / fitted)


@dataclass(frozen=True, eq=False)
class Iterate:
    """A point and the weight at which it was found.

    `bound` is a lower bound on the least value. A point that is not `on_boundary` has full rank, as yet.
    """

    point: Point
    weight: float
    bound: float
    on_boundary: bool = True

    @property
    def gap(self) -> float:
        return self.point.gap(self.bound)

    @property
    def error(self) -> float:
        """The gap, or the share by which the distance is over eps if that is more."""
        eps = self.point.program.eps
        return max(self.gap, 0.0, self.point.distance / eps - 1 if eps else 0.0)

    @property
    def is_optimal(self) -> bool:
        return self.point.is_feasible and self.gap < self.point.program.tolerance


def noise_floor(program: RobustProgram) -> Array:
    """The noise variances that stand for 0. They keep C invertible, and move the value by far less than the gap."""
    reach = min(1.0, program.reach)
    return 1e-3 * reach * min(reach, program.tolerance) * program.variances
