"""Newton's step at a ThinPoint. A product with the Hessian takes a dozen of n x m by m x m.

A step (X, e, Y) changes the signal by E X E* + Y F* + F Y* and the noise by e. E is a basis of the signal's range, F
holds the gain's loadings, and Y, which turns the range, is orthogonal to it. The three are held in one flat array.
"""

import numpy as np

from frisch.base.arrays import Array, hermitian_part, squared_norms
from frisch.base.steps import OnStep
from frisch.solvers.wasserstein.newton import (
    NewtonSystem,
    felt_blocks,
    gram_product,
    inverse_of_scaled,
    single,
    unrounded,
)
from frisch.solvers.wasserstein.thin import ThinPoint

# The preconditioner keeps the coupling among at most this many noise variances.
_MAX_COUPLED = 500
# Roughly the share of a change across the edge of the signal's range that turning the range cannot undo.
_FELT_ACROSS = 0.3


class ThinSystem(NewtonSystem):
    """The system in the basis E = `point.loadings @ change`, in which the cone's curvature along X is 1.

    Y is charged `mu` times its squared size relative to the loadings, so that a tiny column turns only so far.
    """

    _tangent_accuracy = 0.2

    def __init__(
        self, point: ThinPoint, weight: float, change: Array, noise_curvature: Array, mu: float, on_step: OnStep
    ) -> None:
        turn, loadings, weights, self._shares = point.gain_factors
        self._on_step = on_step
        self._weight = weight
        self._level = point.level(weight) + weight
        self._n, self._k = loadings.shape
        self._dtype = loadings.dtype
        self._stored = single if point.program.reach > 0.1 else unrounded
        self._turn = turn
        self._change = turn.conj().T @ change
        self._gram = point.coordinates.conj().T @ point.coordinates
        self._drag = mu * squared_norms(np.linalg.inv(point.coordinates))
        sizes = point.map_sizes
        noise_map = point.map_basis * sizes**-0.75
        self._root_sizes = np.sqrt(sizes)[:, None]
        self._kernel = np.sqrt(sizes[:, None] * sizes) / (sizes[:, None] + sizes)
        self._loadings_map = noise_map.conj().T @ loadings
        self._signal_map = self._loadings_map @ self._change
        self._noise_map = self._stored(noise_map)
        self._weights = self._stored(weights)
        self._axes = self._stored(point.axes)
        self._noise = self._stored(point.noise)[:, None]
        self._noise_curvature = noise_curvature

        of_distance, self.cost_gradient = (
            self.packed(hermitian_part(self._change.conj().T @ inside @ self._change), of_noise, 2 * outside)
            for (inside, outside), of_noise in zip(point.signal_gradients(), point.noise_gradients, strict=True)
        )
        self.gradient = of_distance + weight * self.cost_gradient
        self._prepare_signal_and_noise(point, noise_map)
        self._prepare_turning(point)

    def packed(self, signal: Array, noise: Array, turning: Array | float = 0.0) -> Array:
        """In the precision of `turning`, if that is an array."""
        step = np.empty(self._k**2 + self._n * (self._k + 1), getattr(turning, "dtype", self._dtype))
        for part, values in zip(self._parts(step), (signal, noise, turning), strict=True):
            part[...] = values
        return step

    def solve(self, right: Array, accuracy: float, enough: float = np.inf) -> tuple[Array, float]:
        return super().solve(self._stored(right), accuracy, enough)

    def unpacked(self, step: Array) -> tuple[Array, Array]:
        signal, noise, _ = self._parts(step)
        return signal.astype(self._dtype), noise.real.astype(float)

    def turning(self, step: Array, columns: Array) -> Array:
        """The step's change of `point.loadings @ columns`, outside their range."""
        return np.asarray(self._parts(step)[2] @ (self._turn.conj().T @ columns))

    def _parts(self, step: Array) -> tuple[Array, Array, Array]:
        k = self._k
        signal, noise, turning = np.split(step, [k * k, k * k + self._n])
        return signal.reshape(k, k), noise, turning.reshape(self._n, k)

    def _with_cone(self, step: Array, change: Array) -> Array:
        product = change.copy()
        signal, noise, _ = self._parts(product)
        signal += self._parts(step)[0]
        noise += self._noise_curvature * self._parts(step)[1]
        return product

    def _times(self, step: Array) -> Array:
        """The derivative of the gradient, as in `Hessian`, and for Y the gradient's own product with it too."""
        stored = self._stored
        signal, noise, turning = self._parts(step)
        noise = stored(noise.real)
        turning = stored(turning)
        weights = self._weights
        noise_map = self._noise_map
        shares = self._shares
        gram = self._gram
        weight = self._weight

        mapped = noise_map.conj().T @ turning
        across = mapped @ self._loadings_map.conj().T
        map_change = self._signal_map @ signal @ self._signal_map.conj().T + across + across.conj().T
        map_change += (noise_map.conj().T * noise) @ noise_map
        map_change *= self._kernel
        for_signal = self._signal_map.conj().T @ map_change @ self._signal_map
        for_noise = np.vecdot(noise_map, noise_map @ stored(map_change)).real
        for_turning = noise_map @ stored(map_change @ self._loadings_map - self._root_sizes * mapped)

        # With L the weights, N changes by F Z* - Y L*. Z is `moved`, and Z* F is `on_loadings`.
        seen = weights.conj().T @ turning
        within = self._change @ signal @ self._change.conj().T * shares - seen.conj().T
        moved = weights * noise[:, None]
        moved -= turning * stored(shares)
        seen_moved = weights.conj().T @ moved
        moved /= self._noise
        moved -= weights @ stored(seen_moved / shares[:, None] + within)
        on_loadings = seen_moved.conj().T - within.conj().T * (1 - shares)
        pulled = moved @ stored(weight * gram)
        half = self._change.conj().T @ (on_loadings.conj().T @ gram * shares) @ self._change
        for_signal -= weight * (half + half.conj().T)
        for_noise += 2 * np.vecdot(weights, pulled).real
        pulled *= stored(shares)
        for_turning -= pulled
        for_turning += turning * stored(self._level - weight * shares + self._drag)
        for_turning += weights @ stored(weight * gram @ (on_loadings - seen))
        for_turning -= self._axes @ (self._axes.conj().T @ for_turning)
        for_turning *= 2
        return self.packed(hermitian_part(for_signal), for_noise, for_turning)

    def _prepare_signal_and_noise(self, point: ThinPoint, noise_map: Array) -> None:
        """As in DenseSystem, but only the most strongly coupled noise variances are solved for together."""
        squares = np.abs(self._signal_map) ** 2
        shared = squares.T @ self._kernel @ squares
        shrunk = self._shares[:, None] * self._change
        gains = np.vecdot(shrunk.T, (self._gram @ shrunk).T).real
        cost = self._weight * np.outer(gains, (1 - self._shares) @ np.abs(self._change) ** 2)
        own = 1 + cost + cost.T + 1e-12 * shared
        self._signal_inverse = 1 / (shared + own)
        self._undone = shared * self._signal_inverse

        left, sizes, right = np.linalg.svd(self._signal_map)
        rank = int((sizes > 1e-10 * sizes[0]).sum())
        covered, beyond = np.hsplit(noise_map @ left, [rank])
        dual = covered @ (right[:rank] / sizes[:rank, None])
        self._dual_basis = self._stored(dual)
        pairs = felt_blocks(dual, own * self._undone, self._undone)
        pairs += [(beyond * np.sqrt(0.5), beyond), (covered * np.sqrt(_FELT_ACROSS), beyond)]
        coupling = sum(squared_norms(first) * squared_norms(second) for first, second in pairs)
        precisions = (1 / point.noise - squared_norms(point.whitened_rows)).clip(0)
        self._noise_diagonal = coupling + 2 * self._weight * squared_norms(point.gain_rows) * precisions
        self._noise_diagonal += self._noise_curvature
        shares = coupling / self._noise_diagonal
        self._coupled = chosen = np.argsort(-shares)[: min(_MAX_COUPLED, int((shares > 0.2).sum()))]
        schur = -2 * self._weight * gram_product(point.gain_rows[chosen], point.whitened_rows[chosen])
        for first, second in pairs:
            schur += gram_product(first[chosen], second[chosen])
        self._noise_inverse = inverse_of_scaled(schur, self._noise_diagonal[chosen] ** -0.5)

    def _prepare_turning(self, point: ThinPoint) -> None:
        """Each column of Y has one curvature, which is less along the directions where the gradient is low."""
        shares = self._shares
        gains = shares**2 * self._gram.diagonal().real * np.mean(1 / point.noise)
        curvatures = self._level + self._weight * (gains - shares) + self._drag
        level = point.level(self._weight)
        values, vectors = point.outside(self._weight, 0.5)
        softening = level - values.clip(0.01 * level)[:, None] - _FELT_ACROSS * level * (1 - shares)
        self._low_vectors = self._stored(vectors)
        self._turning_inverse = self._stored(0.5 / curvatures)
        self._low_inverse = self._stored(0.5 / (curvatures - softening) - 0.5 / curvatures)

    def _precondition(self, right: Array) -> Array:
        signal, noise, turning = self._parts(right)
        dual = self._dual_basis
        left = (noise - np.vecdot(dual, dual @ self._stored(self._undone * signal))).real
        noise = left / self._noise_diagonal
        noise[self._coupled] = self._noise_inverse @ left[self._coupled]
        signal = self._signal_inverse * signal - self._undone * ((dual.conj().T * self._stored(noise)) @ dual)
        turning = self._stored(turning)
        turned = turning * self._turning_inverse
        if (low := self._low_vectors).size:
            turned += low @ (self._low_inverse * (low.conj().T @ turning))
        return self.packed(hermitian_part(signal), noise, turned)
