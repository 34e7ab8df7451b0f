"""Newton's step for the Lagrangian, by conjugate gradients that never form the Hessian, and the weight's step."""

from collections.abc import Callable

import numpy as np

from frisch.arrays import Array, hermitian_part, squared_norms
from frisch.solvers.wasserstein.program import Point

_MOST_PRODUCTS = 100
_LARGEST_FACTOR = np.log(3)


def inner(first: Array, second: Array) -> float:
    return float(np.vdot(first, second).real)


class NewtonSystem:
    """(Hessian + stiffness) step = right-hand side, where a step X changes H by `basis` X `basis`*.

    `stiffness` is the cone's curvature, entry by entry; an infinite entry is held fixed. `dual_basis` is the inverse
    adjoint of `basis`. A product with the Hessian takes a dozen n x n products. The preconditioner keeps the Hessian's
    diagonal in this basis, and the coupling through which a change of noise can be undone by the signal. That coupling
    is what makes the system ill conditioned, so a solve takes only a few products.
    """

    def __init__(
        self, point: Point, weight: float, basis: Array, dual_basis: Array, stiffness: Array, tick: Callable[[], None]
    ) -> None:
        self.point, self.weight, self._basis, self._dual_basis, self._tick = point, weight, basis, dual_basis, tick
        self._free = np.isfinite(stiffness)
        self._stiffness = np.where(self._free, stiffness, 0.0)
        sizes = point.map_sizes
        self._kernel = 1 / (sizes[:, None] * sizes * (sizes[:, None] + sizes))
        self._mapped = point.map_basis.conj().T @ basis
        self._gained = point.noise_gain @ basis
        self._whitened = basis.conj().T @ point.precision
        self.cost_gradient = self.in_basis(point.cost_gradient)
        self._prepare_preconditioner()

    def in_basis(self, gradient: Array) -> Array:
        return np.vstack([hermitian_part(self._basis.conj().T @ gradient[:-1] @ self._basis), gradient[-1]])

    def hessian_times(self, step: Array) -> Array:
        point, mapped, map_basis = self.point, self._mapped, self.point.map_basis
        signal, noise = step[:-1], step[-1].real
        map_change = (mapped @ signal @ mapped.conj().T + (map_basis.conj().T * noise) @ map_basis) * self._kernel
        gain_change = (point.gain * noise) @ point.precision - self._gained @ signal @ self._whitened
        gain_change *= self.weight
        half = mapped.conj().T @ (map_change / 2) @ mapped - self._gained.conj().T @ gain_change @ self._basis
        product = np.empty_like(step)
        np.add(half, half.conj().T, out=product[:-1])
        product[-1] = np.vecdot(map_basis, map_basis @ map_change).real
        product[-1] += 2 * np.vecdot(point.gain, gain_change, axis=0).real
        return product

    def solve(self, right: Array, accuracy: float, enough: float = np.inf) -> tuple[Array, float]:
        """The step and its squared size in the system's norm, to a relative `accuracy` and an absolute `enough`."""
        step, size = np.zeros_like(right), 0.0
        direction = self._precondition(right)
        residual = inner(right, direction)
        goal = min(accuracy**2 * residual, enough)
        for _ in range(_MOST_PRODUCTS):
            if residual <= goal:
                break
            self._tick()
            product = self.hessian_times(direction) + self._stiffness * direction
            if not (curvature := inner(direction, product)) > 0:
                break
            length = residual / curvature
            step += length * direction
            size += length * residual
            right = right - length * product
            preconditioned = self._precondition(right)
            previous, residual = residual, inner(right, preconditioned)
            direction = preconditioned + residual / previous * direction
        return step, size

    def _prepare_preconditioner(self) -> None:
        point, free = self.point, self._free
        squares = np.abs(self._mapped) ** 2
        shared = squares.T @ self._kernel @ squares
        inverse_sizes = np.einsum("ij,ji->i", self._whitened, self._basis).real.clip(0)
        own = self.weight * np.outer(squared_norms(self._gained.T), inverse_sizes)
        own = own + own.T + self._stiffness[:-1] + 1e-12 * shared + 1e-100
        self._signal_inverse = free[:-1] / (shared + own)
        self._undone = shared * self._signal_inverse
        felt = shared * np.where(free[:-1], own / (shared + own), 1.0)

        def gram(columns: Array, weights: Array) -> Array:
            product: Array = (columns * weights) @ columns.conj().T
            return product

        # The exact Schur complement costs n^4. Taking each block of `felt` as an outer product makes that n^3.
        schur = 2 * self.weight * ((point.gain.conj().T @ point.gain) * point.precision.conj()).real
        stiff = self._undone.diagonal() < 0.5
        for rows, columns, copies in ((stiff, stiff, 1), (stiff, ~stiff, 2), (~stiff, ~stiff, 1)):
            block = felt[rows][:, columns]
            if (total := block.sum()) > 0:
                first = gram(self._dual_basis[:, rows], copies * block.sum(axis=1))
                schur += (first * gram(self._dual_basis[:, columns], block.sum(axis=0) / total).conj()).real
        scales = free[-1] / np.sqrt(np.abs(schur.diagonal()) + self._stiffness[-1] + 1e-100)
        outer = np.outer(scales, scales)
        schur *= outer
        np.fill_diagonal(schur, 1 + 1e-12)
        self._noise_inverse = np.linalg.inv(schur) * outer

    def _precondition(self, right: Array) -> Array:
        dual = self._dual_basis
        noise = self._noise_inverse @ (right[-1] - np.vecdot(dual, dual @ (self._undone * right[:-1]))).real
        step = np.empty_like(right)
        step[:-1] = self._signal_inverse * right[:-1] - self._undone * ((dual.conj().T * noise) @ dual)
        step[-1] = noise
        return step


class Weight:
    """The weight of the cost, steered to where the distance is eps, or to 1 / penalty.

    `margin` is how far inside eps to aim, beyond the little that ensures a feasible end.
    """

    def __init__(self, value: float) -> None:
        self.value = value
        self.margin = 0.0
        self._log_limit = _LARGEST_FACTOR
        self._last_change = 0.0

    def steer(self, system: NewtonSystem, gradient: Array, step: Array, size: float) -> Array:
        """Change the weight, once Newton's step is small beside the distance, and return the step that goes with it."""
        point, program = system.point, system.point.program
        if size > 0.3 * point.extent or (program.penalty is not None and self.value == 1 / program.penalty):
            return step
        push = self.value * system.cost_gradient
        tangent, tangent_size = system.solve(-push, 0.05)
        if program.eps is None:
            assert program.penalty is not None
            wanted = 1 / program.penalty
        else:
            # The unsquared distance is close to linear in the weight.
            inside = self.margin + 0.05 * program.tolerance * point.scale * self.value
            goal, now = np.sqrt(program.eps - min(inside, 1e-2 * program.eps)), np.sqrt(point.distance)
            slope = max(inner(gradient - push, tangent), tangent_size / 2, 1e-100)
            wanted = self.value * (1 + (2 * now * (goal - now) - inner(gradient - push, step)) / slope)
        change = self._move_toward(wanted, program.largest_weight if program.penalty is None else np.inf)
        return step + change * tangent

    def _move_toward(self, wanted: float, largest: float) -> float:
        """Returns the relative change. Its limit halves at each overshoot, as in a bisection."""
        change = wanted / self.value - 1
        if change * self._last_change < 0 and abs(change) > 0.05:
            self._log_limit = max(min(self._log_limit, abs(np.log1p(self._last_change)) / 2), 0.02)
        elif change * self._last_change > 0:
            self._log_limit = min(1.5 * self._log_limit, _LARGEST_FACTOR)
        factor = float(np.exp(self._log_limit))
        moved = float(min(max(wanted, self.value / factor), self.value * factor, (self.value + largest) / 2))
        self._last_change, self.value = moved / self.value - 1, moved
        return self._last_change
