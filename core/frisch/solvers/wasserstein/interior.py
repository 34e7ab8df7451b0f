"""Primal-dual interior point for the Wasserstein program. It needs no warm start.

From a ThinPoint it keeps only the columns of the signal that may be needed, and turns their range as it goes.
"""

from collections.abc import Iterator

import numpy as np

from frisch.base.arrays import Array, hermitian_part, squared_norms
from frisch.base.limits import require_memory
from frisch.base.steps import OnStep
from frisch.solvers.wasserstein.newton import NEWTON_STEP, DenseSystem, NewtonSystem, Weight
from frisch.solvers.wasserstein.program import Iterate, Point, RobustProgram, noise_floor
from frisch.solvers.wasserstein.thin import ThinPoint
from frisch.solvers.wasserstein.thin_newton import ThinSystem

# How many arrays the size of a ThinPoint's loadings are held at the peak.
_THIN_ARRAYS = 45
# Its columns stop at about this multiple of the covariance's rank, which keeps the cost linear in n.
_MAX_GROWTH = 5


def cold_start(program: RobustProgram) -> tuple[Point, float, float]:
    """A point well inside the cone, a weight, and a barrier parameter."""
    reach = max(program.reach, 0.05)
    share = min(reach, 0.3)
    root = program.root
    noise = share / 2 * program.variances
    loadings = np.linalg.cholesky((1 - share) * root @ root.conj().T + np.diag(noise))
    weight = min(reach / (program.lam + 0.5), program.largest_weight / 2)
    return Point(program, loadings, noise), weight, 0.1 * share**2 * program.trace / len(noise)


def thin_start(program: RobustProgram) -> tuple[Point, float, float]:
    """The same with only the data's own columns, shrunk, and as much noise as a typical solution has."""
    root = program.root
    require_memory(len(root), _THIN_ARRAYS, root.itemsize, root.shape[1])
    kept = max(1 - program.reach, 0.05)
    noise = min(kept, program.reach**2) * root.shape[1] / len(root)
    weight = program.reach / kept / (program.lam + 0.5)
    return ThinPoint(program, kept * root, np.full(len(root), noise)), weight, noise


def interior_newton(point: Point, start_weight: float, mu: float, on_step: OnStep) -> Iterator[Iterate]:
    """A primal-dual interior point with Nesterov-Todd scaling, and a line search on the barrier function.

    The dual variables are kept as their products with the primal ones, F* Y F and d y, which are mu on the central
    path. Each nearly optimal iterate is followed by its rounding to the boundary, and mu falls until that is optimal.
    One rounding comes early, as a start for a faster method.
    """
    program = point.program
    n = len(point.noise)
    weight = Weight(start_weight)
    floor = noise_floor(program)
    emphasis = _emphasis(point)
    signal_products = emphasis * mu * np.eye(point.loadings.shape[1])
    noise_products = np.full(n, mu)
    size = np.inf
    progress = 0.0
    closeness = 1.0
    round_below = 1e-2
    while True:
        iterate = Iterate(point, weight.value, point.lower_bound(weight.value), on_boundary=False)
        yield iterate
        if isinstance(point, ThinPoint):
            point, signal_products = _resized(point, signal_products, weight.value, emphasis * mu)
        k = len(signal_products)
        terms = n + emphasis * k
        products, vectors = np.linalg.eigh(signal_products)
        roots = np.sqrt(products)
        loadings = point.loadings @ vectors
        scaling = loadings / np.sqrt(roots)
        shared, own = point.metric(weight.value)
        measured = shared.conj().T @ scaling
        activity, turn = np.linalg.eigh(measured.conj().T @ measured + (scaling.conj().T * own) @ scaling)
        noise_curvature = noise_products / point.noise**2
        slackness = 0.0 if program.eps is None else (point.distance - program.eps) / weight.value / point.scale
        error = abs(iterate.gap + slackness) + abs(slackness) / 100
        if error < round_below:
            # A direction belongs to the solution where the objective's curvature outweighs the barrier's.
            kept = turn[:, activity > 1]
            signal = scaling @ kept @ np.linalg.cholesky((kept.conj().T * roots) @ kept)
            is_noisy = (squared_norms(shared) + own) ** 2 > noise_curvature
            noise = np.where(is_noisy, point.noise, np.minimum(point.noise, floor))
            rounded = type(point)(program, signal, noise)
            yield Iterate(rounded, weight.value, iterate.bound)
            round_below = 10 * program.tolerance
            if error < round_below:
                closeness = max(closeness / 3, 1e-3)
                weight.margin = max(0.0, rounded.distance - point.distance)

        least_mu = closeness * min(0.1 * program.tolerance * point.scale * weight.value, 1e-3 * point.extent) / terms
        mean_product = (products.sum() + noise_products.sum()) / terms
        if size < 20 * n * mu or progress == 1:
            mu = max(least_mu, min(mu, mean_product * max((1 - progress) ** 2, 0.05)))
        if progress < 0.1 and np.isfinite(size):
            # The point is jammed against the boundary, and a larger mu frees it.
            mu = max(mu, min(size / (20 * n), 3 * mu))
        if _is_far(point, weight.value):
            mu = max(mu, min(mean_product, 0.01 * point.extent / n))

        change = vectors / np.sqrt(roots) @ turn
        system, gradient = _system(point, weight.value, change, noise_curvature, float(products.mean()), on_step)
        right = mu * system.packed(emphasis * (turn.conj().T / roots) @ turn, 1 / point.noise) - gradient
        move, size = system.solve(right, 0.01 if mu < 2 * least_mu else 0.1, 0.1 * mu)
        step = weight.steer(system, point, gradient, move, size)[0]
        turning = system.turning(step, vectors) if isinstance(system, ThinSystem) else 0.0
        signal_step, noise_step = system.unpacked(step)
        del system, gradient, right, move, step
        point.forget()

        signal_step = hermitian_part(turn @ signal_step @ turn.conj().T) / np.sqrt(np.outer(roots, roots))
        noise_step = noise_step / point.noise
        signal_dual = np.diag(emphasis * mu / products - 1) - signal_step
        noise_dual = mu / noise_products - 1 - noise_step
        length = _longest(signal_step, noise_step)
        dual_length = _longest(signal_dual, noise_dual)
        highest = point.lagrangian(weight.value) + point.rounding(weight.value) + 0.01 * mu
        for _ in range(20):
            on_step(NEWTON_STEP)
            factor = np.linalg.cholesky(np.eye(k) + length * signal_step)
            growth = 1 + length * noise_step
            trial = type(point)(program, (loadings + length * turning) @ factor, point.noise * growth)
            barrier = 2 * emphasis * np.log(factor.diagonal().real).sum() + np.log(growth).sum()
            if trial.lagrangian(weight.value) - mu * barrier <= highest:
                break
            length /= 2
        else:
            return
        point = trial
        progress = min(length, dual_length)
        factor = roots[:, None] * factor
        signal_products = factor.conj().T @ (np.eye(k) + dual_length * signal_dual) @ factor
        noise_products = noise_products * (1 + dual_length * noise_dual) * growth


def _emphasis(point: Point) -> float:
    """The weight of the signal's barrier, beside that of each noise variance.

    With few columns the noise's n barriers would jam the signal against its boundary. But near lam = 1 the signal is
    almost free, and columns that are held up so far would disturb the gain.
    """
    n, k = point.loadings.shape
    return 1.0 if k == n else 1 + (n / k - 1) * (1 - 1 / point.program.lam) ** 3


def _system(
    point: Point, weight: float, change: Array, noise_curvature: Array, mu: float, on_step: OnStep
) -> tuple[NewtonSystem, Array]:
    """Newton's system in the basis `point.loadings @ change`, and the Lagrangian's gradient there."""
    if isinstance(point, ThinPoint):
        thin = ThinSystem(point, weight, change, noise_curvature, mu, on_step)
        return thin, thin.gradient
    basis = point.loadings @ change
    cone_curvature = np.vstack([np.ones(basis.shape), noise_curvature])
    dense = DenseSystem(point, weight, basis, np.linalg.inv(basis).conj().T, cone_curvature, on_step)
    return dense, dense.in_basis(point.gradient(weight))


def _resized(point: ThinPoint, products: Array, weight: float, mu: float) -> tuple[ThinPoint, Array]:
    """The point with the columns that it lacks, or else without its idle ones; and its products with the dual."""
    k = len(products)
    root = point.program.root
    missing = point.missing_columns(weight, mu)
    if missing.size and k + missing.shape[1] <= _MAX_GROWTH * (root.shape[1] + 8):
        require_memory(len(root), _THIN_ARRAYS, root.itemsize, k + missing.shape[1])
        grown = mu * np.eye(k + missing.shape[1], dtype=products.dtype)
        grown[:k, :k] = products
        point.forget()
        return ThinPoint(point.program, np.hstack([point.loadings, missing]), point.noise), grown
    kept = point.needed_columns(weight, mu)
    if kept.shape[1] > 0.9 * k or _is_far(point, weight):
        return point, products
    point.forget()
    return ThinPoint(point.program, point.loadings @ kept, point.noise), kept.conj().T @ products @ kept


def _is_far(point: Point, weight: float) -> bool:
    """Whether the weight has so far to go that it is too soon to come close to the boundary."""
    program = point.program
    if program.eps is not None:
        return abs(point.distance / program.eps - 1) > 0.5
    assert program.penalty is not None
    return abs(weight * program.penalty - 1) > 0.25


def _longest(signal_step: Array, noise_step: Array) -> float:
    """The share of a relative step that stops short of the boundary."""
    return float(min(1.0, 0.95 / max(-np.linalg.eigvalsh(signal_step)[0], -noise_step.min(), 1e-9)))
