"""Newton's step for the Lagrangian, by conjugate gradients that never form the Hessian, and the weight's step."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from frisch.base.arrays import Array, hermitian_part, inner
from frisch.base.steps import OnStep, Step
from frisch.solvers.wasserstein.program import Point

NEWTON_STEP = Step(stage="Solving")
_MAX_PRODUCTS = 100
_MAX_LOG_CHANGE = float(np.log(3))


def single(array: Array) -> Array:
    return array.astype(np.complex64 if np.iscomplexobj(array) else np.float32, copy=False)


def unrounded(array: Array) -> Array:
    return array


class Hessian:
    """The Lagrangian's second derivative, where a step X changes H by `basis` X `basis`*. A product takes ten of n x n.

    With N = D inv(C) and K = I - N, the cost's curvature is 2 tr(E inv(C) E*) for E = K dD - N dH. The distance's is
    the sum of |B* dC B|^2 / (m_i m_j (m_i + m_j)), with B and m from `transport`. Single precision halves the time.
    """

    def __init__(self, point: Point, weight: float, basis: Array, *, is_single: bool = False) -> None:
        stored = single if is_single else unrounded
        sizes = point.map_sizes
        basis = stored(basis)
        precision = stored(point.precision)
        gain = stored(point.gain)
        noise_gain = stored(point.noise_gain) @ basis
        self._kernel = stored(np.sqrt(sizes[:, None] * sizes) / (sizes[:, None] + sizes))
        self._noise_map = stored(point.map_basis * sizes**-0.75)
        self._signal_map = self._noise_map.conj().T @ basis
        self._mixed_gains = weight * (noise_gain.conj().T @ gain)
        self._signal_gains = weight * (noise_gain.conj().T @ noise_gain)
        self._mixed_precision = basis.conj().T @ precision
        self._signal_precision = self._mixed_precision @ basis
        self.noise_block: Array = 2 * weight * ((gain.conj().T @ gain) * precision.conj()).real
        """The cost's part alone."""

    def times(self, step: Array) -> Array:
        signal_map = self._signal_map
        noise_map = self._noise_map
        mixed = self._mixed_gains
        rounded = step.astype(signal_map.dtype, copy=False)
        signal = rounded[:-1]
        noise = rounded[-1].real
        map_change = signal_map @ signal @ signal_map.conj().T + (noise_map.conj().T * noise) @ noise_map
        map_change *= self._kernel
        half = signal_map.conj().T @ (map_change / 2) @ signal_map
        half += self._signal_gains @ signal @ self._signal_precision
        half -= (mixed * noise) @ self._mixed_precision.conj().T
        product = np.empty_like(step)
        np.add(half, half.conj().T, out=product[:-1])
        undone = np.vecdot(mixed.T, (signal @ self._mixed_precision).T)
        product[-1] = (np.vecdot(noise_map, noise_map @ map_change) - 2 * undone).real + self.noise_block @ noise
        return product

    def diagonals(self) -> tuple[Array, Array]:
        """Roughly the distance's and the cost's curvature along each entry of X."""
        squares = np.abs(self._signal_map) ** 2
        cost = np.outer(self._signal_gains.diagonal().real, self._signal_precision.diagonal().real.clip(0))
        return (squares.T @ self._kernel @ squares).astype(float), (cost + cost.T).astype(float)


class NewtonSystem(ABC):
    """Newton's equation (Hessian + cone curvature) step = right side, for steps that are held in one array."""

    cost_gradient: Array
    _on_step: OnStep
    _tangent_accuracy = 0.05

    @abstractmethod
    def packed(self, signal: Array, noise: Array) -> Array: ...

    @abstractmethod
    def unpacked(self, step: Array) -> tuple[Array, Array]:
        """The change of the signal within its range, and that of the noise."""

    @abstractmethod
    def _with_cone(self, step: Array, change: Array) -> Array:
        """The Hessian's product `change`, plus the cone's curvature times the step."""

    @abstractmethod
    def _times(self, step: Array) -> Array: ...

    @abstractmethod
    def _precondition(self, right: Array) -> Array: ...

    @cached_property
    def tangent(self) -> tuple[Array, float]:
        """How the solution moves as the weight grows by 1."""
        return self.solve(-self.cost_gradient, self._tangent_accuracy)

    def solve(self, right: Array, accuracy: float, enough: float = np.inf) -> tuple[Array, float]:
        """The step with its product by the Hessian, stacked, and its squared size in the system's norm.

        They are found to a relative `accuracy`, and until the squared error is below `enough`.
        """
        move = np.zeros((2, *right.shape), right.dtype)
        size = 0.0
        direction = self._precondition(right)
        residual = inner(right, direction)
        goal = min(accuracy**2 * residual, enough)
        for _ in range(_MAX_PRODUCTS):
            if residual <= goal:
                break
            self._on_step(NEWTON_STEP)
            change = self._times(direction)
            product = self._with_cone(direction, change)
            curvature = inner(direction, product)
            if not curvature > 0:
                break
            length = residual / curvature
            move[0] += length * direction
            move[1] += length * change
            size += length * residual
            right = right - length * product
            preconditioned = self._precondition(right)
            previous = residual
            residual = inner(right, preconditioned)
            direction = preconditioned + residual / previous * direction
        return move, size


def felt_blocks(dual_basis: Array, felt: Array, undone: Array) -> list[tuple[Array, Array]]:
    """Pairs (A, B) whose (A A*) o conj(B B*) add up to about the curvature that is left to a change of noise.

    The exact Schur complement costs n^4. Taking each block of `felt` as an outer product makes that n^3.
    """
    stiff = undone.diagonal() < 0.5
    pairs = []
    for rows, columns, copies in ((stiff, stiff, 1), (stiff, ~stiff, 2), (~stiff, ~stiff, 1)):
        block = felt[rows][:, columns]
        total = block.sum()
        if total > 0:
            first = dual_basis[:, rows] * np.sqrt(copies * block.sum(axis=1))
            pairs.append((first, dual_basis[:, columns] * np.sqrt(block.sum(axis=0) / total)))
    return pairs


def gram_product(first: Array, second: Array) -> Array:
    """(A A*) o conj(B B*), entry by entry."""
    product: Array = ((first @ first.conj().T) * (second @ second.conj().T).conj()).real
    return product


def inverse_of_scaled(matrix: Array, scales: Array) -> Array:
    """The inverse of the matrix with 1 / scales^2 put on its diagonal. A scale of 0 leaves its row out."""
    outer = np.outer(scales, scales)
    scaled = matrix * outer
    np.fill_diagonal(scaled, 1 + 1e-12)
    return np.asarray(np.linalg.inv(scaled) * outer)


class DenseSystem(NewtonSystem):
    """The system for any change of the signal, in an n x n basis with inverse adjoint `dual_basis`.

    `cone_curvature` is given entry by entry; an infinite entry is held fixed. The preconditioner keeps the Hessian's
    diagonal in this basis, and the coupling through which a change of noise can be undone by the signal. That coupling
    is what makes the system ill conditioned, so a solve takes only a few products.
    """

    def __init__(
        self,
        point: Point,
        weight: float,
        basis: Array,
        dual_basis: Array,
        cone_curvature: Array,
        on_step: OnStep,
        *,
        is_single: bool = False,
    ) -> None:
        self._basis = basis
        self._dual_basis = dual_basis
        self._on_step = on_step
        self._free = np.isfinite(cone_curvature)
        self._cone_curvature = np.where(self._free, cone_curvature, 0.0)
        self.hessian = Hessian(point, weight, basis, is_single=is_single)
        self.cost_gradient = self.in_basis(point.cost_gradient)
        self._prepare_preconditioner()

    def in_basis(self, gradient: Array) -> Array:
        return np.vstack([hermitian_part(self._basis.conj().T @ gradient[:-1] @ self._basis), gradient[-1]])

    def packed(self, signal: Array, noise: Array) -> Array:
        return np.vstack([signal, noise])

    def unpacked(self, step: Array) -> tuple[Array, Array]:
        return step[:-1], step[-1].real

    def _with_cone(self, step: Array, change: Array) -> Array:
        return np.asarray(change + self._cone_curvature * step)

    def _times(self, step: Array) -> Array:
        return self.hessian.times(step)

    def _prepare_preconditioner(self) -> None:
        free = self._free
        (shared, own) = self.hessian.diagonals()
        own += self._cone_curvature[:-1] + 1e-12 * shared + 1e-100
        self._signal_inverse = free[:-1] / (shared + own)
        self._undone = shared * self._signal_inverse
        felt = shared * np.where(free[:-1], own / (shared + own), 1.0)
        schur = self.hessian.noise_block.astype(float)
        for first, second in felt_blocks(self._dual_basis, felt, self._undone):
            schur += gram_product(first, second)
        scales = free[-1] / np.sqrt(np.abs(schur.diagonal()) + self._cone_curvature[-1] + 1e-100)
        self._noise_inverse = inverse_of_scaled(schur, scales)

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
        self._log_limit = _MAX_LOG_CHANGE
        self._last_change = 0.0

    def steer(self, system: NewtonSystem, point: Point, gradient: Array, move: Array, size: float) -> Array:
        """Change the weight, once Newton's step is small beside the distance, and return the move that goes with it."""
        program = point.program
        if program.penalty is not None and self.value == 1 / program.penalty:
            return move
        tangent, tangent_size = system.tangent
        # The part of the step that a change of weight can cancel does not count: the cost may be nearly linear there.
        if size - inner(system.cost_gradient, move[0]) ** 2 / max(tangent_size, 1e-100) > 0.3 * point.extent:
            return move
        if program.eps is None:
            assert program.penalty is not None
            wanted = 1 / program.penalty
        else:
            # The unsquared distance is close to linear in the weight.
            inside = self.margin + 0.05 * program.tolerance * point.scale * self.value
            goal = np.sqrt(program.eps - min(inside, 1e-2 * program.eps))
            now = np.sqrt(point.distance)
            outward = gradient - self.value * system.cost_gradient
            slope = max(inner(outward, tangent[0]), self.value * tangent_size / 2, 1e-100)
            wanted = self.value + (2 * now * (goal - now) - inner(outward, move[0])) / slope
        before = self.value
        self._move_toward(wanted, program.largest_weight if program.penalty is None else np.inf)
        step: Array = move + (self.value - before) * tangent
        return step

    def _move_toward(self, wanted: float, largest: float) -> None:
        """The limit on a change halves at each overshoot, as in a bisection."""
        change = wanted / self.value - 1
        if change * self._last_change < 0 and abs(change) > 0.05:
            self._log_limit = max(min(self._log_limit, abs(np.log1p(self._last_change)) / 2), 0.02)
        elif change * self._last_change > 0:
            self._log_limit = min(1.25 * self._log_limit, _MAX_LOG_CHANGE)
        factor = float(np.exp(self._log_limit))
        moved = float(min(max(wanted, self.value / factor), self.value * factor, (self.value + largest) / 2))
        self._last_change = moved / self.value - 1
        self.value = moved
