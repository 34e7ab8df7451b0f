"""The maximum-likelihood fit of R = F F* + diag(d), real or complex, by Newton's method on the log noise.

With x = log d, and theta_j, v_j the eigenpairs of the whitened matrix A = R / sqrt(d d'), the best F for this d leaves

    f(x) = sum_i x_i + trace A + sum_{j <= rank, theta_j > 1} (log theta_j - theta_j + 1)

to minimise. Only the leading eigenpairs matter, so R may be singular, or given by a thin root with R = G G*.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import EPS, Array, column_signs, squared_norms
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.solvers.whitened_pairs import MIN_KRYLOV_SIZE, Pairs, all_pairs, enough_pairs

# The floor of R's factanal, as a share of each variance.
MIN_NOISE = 0.005
LEAST_FLOOR = 1e-10
MAX_STEPS = 200
# With more rounding error than this in f, the small eigenpairs give its derivatives.
_COARSE = 1e-7
FITTING = Step(stage="Fitting the factors by maximum likelihood")


@dataclass(frozen=True, eq=False)
class LikelihoodFit:
    """A maximum-likelihood factor model of a correlation matrix.

    `loadings` is n x rank, with F* inv(D) F diagonal; a factor that explains nothing has a column of zeros.

    `objective` is log det C + trace(inv(C) R) for the fitted C: less log det R + n, it is the usual discrepancy.
    `eigenvalues` and `vectors` are those of the whitened matrix, largest first. Without `has_whole_spectrum`, only the
    first `rank` are accurate. `at_floor` marks the Heywood cases.
    """

    noise: Array
    loadings: Array
    objective: float
    eigenvalues: Array
    vectors: Array
    at_floor: Array
    steps: int
    converged: bool
    has_whole_spectrum: bool


def thin_root(centred_rows: Array, row_weights: Array | None = None) -> Array:
    """G of size n x (T - 1), with G G* the covariance of T centred rows. A reflection removes the redundant row.

    Weighted rows are centred on their weighted mean, and already multiplied by the roots of `row_weights`.
    """
    n_rows = len(centred_rows)
    roots = np.ones(n_rows) if row_weights is None else np.sqrt(row_weights)
    reflected = centred_rows[0] / (-(roots[0] + np.linalg.norm(roots)) / roots[1:, None])
    reflected += centred_rows[1:]
    return np.ascontiguousarray(reflected.T / np.sqrt(n_rows - 1))


def adaptive_floor(matrix: Array, eigenvalues: Array) -> float:
    """A floor for the noise (`least_noise`) that is lower for very precise data, from the matrix's eigenvalues."""
    least = eigenvalues[: matrix.shape[1]].min() * matrix.shape[1] / len(matrix)
    return float(np.clip(least / 20, LEAST_FLOOR, MIN_NOISE))


def fit_factors(
    matrix: Array,
    rank: int,
    *,
    start: Array | None = None,
    least_noise: float | Array = MIN_NOISE,
    tolerance: float = 1e-8,
    max_steps: int | None = None,
    on_step: OnStep = ignore_step,
) -> LikelihoodFit:
    """Fit `rank` factors to a correlation matrix, or to G G* if `matrix` is a G with fewer columns than rows.

    `start` is a guess at the noise. The fit is a local optimum, with no fitted variance further from the data's than
    `tolerance` times its noise, except at the floor.
    """
    n = len(matrix)
    variances = squared_norms(matrix) if matrix.shape[1] < n else matrix.diagonal().real
    floor = np.log(least_noise * variances)
    ceiling = np.log(variances)
    guess = first_guess(matrix, rank, variances) if start is None else start
    point = _Point(matrix, variances, rank, np.log(guess.clip(least_noise * variances, variances)), None, tolerance)
    max_steps = max_steps or MAX_STEPS
    for steps in range(max_steps + 1):
        free = (point.x > floor) | (point.gradient < 0)
        error = float(np.abs(point.gradient[free]).max(initial=0))
        converged = error <= max(tolerance, point.rounding)
        if converged or steps == max_steps:
            break
        on_step(FITTING)
        forcing = min(0.1, max(error, tolerance / error / 10))
        direction = _newton_direction(point, free, forcing)
        for length in 0.4 ** np.arange(20):
            x = point.moved(length * direction).clip(floor, ceiling)
            trial = _Point(matrix, variances, rank, x, point.pairs, tolerance)
            if trial.value <= point.value + 1e-4 * min(0, point.gradient @ (x - point.x)) + point.rounding:
                break
        else:
            break
        point = trial
    noise = np.exp(point.x)
    k = point.n_factors
    loadings = np.zeros((n, rank), matrix.dtype)
    loadings[:, :k] = point.leading * np.sqrt(point.theta[:k] - 1) * np.sqrt(noise)[:, None]
    loadings *= column_signs(loadings)
    return LikelihoodFit(
        noise=noise,
        loadings=loadings,
        objective=point.value,
        eigenvalues=point.theta,
        vectors=point.pairs.vectors(),
        at_floor=point.x <= floor,
        steps=steps,
        converged=converged,
        has_whole_spectrum=not point.pairs.rest,
    )


def whitened_spectrum(matrix: Array, fit: LikelihoodFit) -> tuple[Array, Array]:
    """All the eigenvalues of the whitened matrix that are not zero, largest first, and their vectors."""
    if fit.has_whole_spectrum:
        return fit.eigenvalues, fit.vectors
    pairs = all_pairs(matrix, fit.noise**-0.5)
    return pairs.theta, pairs.vectors()


def loadings_for_noise(matrix: Array, noise: Array) -> tuple[Array, Array]:
    """The best loadings for a known noise, and the whitened eigenvalue of each column, largest first."""
    pairs = all_pairs(matrix, noise**-0.5)
    return pairs.vectors() * np.sqrt((pairs.theta - 1).clip(0)) * np.sqrt(noise)[:, None], pairs.theta


def first_guess(matrix: Array, rank: int, variances: Array) -> Array:
    """Joreskog's start where an inverse is to be had cheaply. Otherwise the first step is principal components."""
    n = len(matrix)
    # A factor behind one variable alone would fit unrelated variables too, and flatter them.
    if rank and matrix.shape[1] == n < min(MIN_KRYLOV_SIZE, int(np.count_nonzero(matrix))):
        with suppress(np.linalg.LinAlgError):
            precisions = np.linalg.inv(matrix).diagonal().real
            if 0 < precisions.min() <= precisions.max() < 1e11:
                return np.asarray((1 - rank / n / 2) / precisions)
    return variances


class _Point:
    """f and its derivatives at x. The eigenvalues of A that are not in `theta` are taken to equal `pairs.rest`."""

    def __init__(
        self, matrix: Array, variances: Array, rank: int, x: Array, near: Pairs | None, tolerance: float
    ) -> None:
        self.x = x
        self.pairs = enough_pairs(matrix, np.exp(-x / 2), rank, near, tolerance)
        self.theta = self.pairs.theta
        k = self.n_factors = int((self.theta[:rank] > 1).sum())
        top = self.theta[:k]
        self.leading = np.ascontiguousarray(self.pairs.vectors(k))
        self.squares = np.abs(self.leading) ** 2
        self.leverage = self.squares.sum(axis=1)
        self.whitened_variances = variances * np.exp(-x)
        trace = float(self.whitened_variances.sum())
        self.value = float(x.sum() + trace + (np.log(top) - top + 1).sum())
        self.gradient = 1 - self.whitened_variances + self.squares @ (top - 1)
        self.rounding = 32 * EPS * trace
        self.by_small_pairs = self.rounding > _COARSE and len(self.theta) == len(x)
        if self.by_small_pairs:
            self.gradient = np.abs(self.pairs.vectors()[:, k:]) ** 2 @ (1 - self.theta[k:])

    def hessian(self) -> Callable[[Array], Array]:
        """u'Hu = sum_i A_ii u_i^2 - sum_{j <= k} sum_l c_jl |v_j* diag(u) v_l|^2, applied in O(n k len(theta))."""
        k = self.n_factors
        if self.by_small_pairs:
            return self._hessian_by_small_pairs()
        top = self.theta[:k]
        column = self.theta[:, None]
        c = (top + column) / 2
        c[k:] *= 2 * (top - 1) / np.maximum(top - column[k:], 1e-6)
        c_rest = top + 1 if self.pairs.rest else top - 1
        c -= c_rest
        diagonal = self.whitened_variances - self.squares @ c_rest
        conjugate = self.leading.conj()

        def product(u: Array) -> Array:
            coupled = self.pairs.combine(c * self.pairs.coordinates(u[:, None] * self.leading))
            return np.asarray(diagonal * u - np.einsum("ij,ij->i", coupled, conjugate).real)

        return product

    def _hessian_by_small_pairs(self) -> Callable[[Array], Array]:
        """The same as a sum over j > k. Where A_ii is huge, the other form loses the curvature in a difference."""
        k = self.n_factors
        small = self.theta[k:]
        column = self.theta[:, None]
        c = (small + column) / 2
        c[:k] *= 2 * (1 - small) / np.maximum(column[:k] - small, 1e-6)
        trailing = self.pairs.vectors()[:, k:]

        def product(u: Array) -> Array:
            coupled = self.pairs.combine(c * self.pairs.coordinates(u[:, None] * trailing))
            return np.asarray(np.einsum("ij,ij->i", coupled, trailing.conj()).real)

        return product

    def moved(self, step: Array) -> Array:
        """x + step to first order, along the curve on which f is nearest to a parabola.

        That is a straight line in d for a variable on its way to the floor, and in 1/d for the others.
        """
        sign = np.where(self.leverage > 0.6, 1, -1)
        return np.asarray(self.x + sign * np.log1p(np.maximum(sign * step, -0.95)))


def _newton_direction(point: _Point, free: Array, forcing: float) -> Array:
    """Conjugate gradients on the free variables, cut short where the curvature is not positive."""
    hessian = point.hessian()
    slack = 1 - point.leverage
    preconditioner = free / np.maximum(slack * np.maximum(slack, slack - point.gradient), 1e-12)
    residual = -point.gradient
    search = preconditioner * residual
    size = first_size = residual @ search
    direction = np.zeros_like(residual)
    for _ in range(min(2 * len(residual), 60)):
        curved = hessian(search)
        curvature = search @ curved
        if curvature <= 0:
            return np.asarray(direction + search * (0.5 / np.abs(search).max()))
        direction += size / curvature * search
        residual = residual - size / curvature * curved
        scaled = preconditioner * residual
        previous = size
        size = residual @ scaled
        if size <= forcing**2 * first_size:
            break
        search = scaled + size / previous * search
    largest = np.abs(direction).max()
    return direction if largest < 50 or point.gradient.max() > 0.9 else np.asarray(direction * (50 / largest))
