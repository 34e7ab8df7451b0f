"""Two ways to step to the solution: a fast one on the cone's boundary, and a sure one through its inside."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from frisch.arrays import Array, hermitian_part
from frisch.solvers.wasserstein.newton import NewtonSystem, Weight
from frisch.solvers.wasserstein.program import Point, Program

Tick = Callable[[], None]


@dataclass(frozen=True, eq=False)
class Iterate:
    """`bound` is a lower bound on the least value. A point that is not `on_boundary` has full rank, as yet."""

    point: Point
    weight: float
    bound: float
    on_boundary: bool = True

    @property
    def gap(self) -> float:
        return self.point.gap(self.bound)

    @property
    def is_optimal(self) -> bool:
        return self.point.is_feasible and self.gap < self.point.program.tolerance


def noise_floor(program: Program) -> Array:
    """Noise variances this small stand for 0. They keep C invertible, and move the value by far less than the gap."""
    reach = min(1.0, program.reach)
    return 1e-3 * reach * min(reach, program.tolerance) * program.variances


def projected_newton(point: Point, start_weight: float, tick: Tick) -> Iterator[Iterate]:
    """Semismooth Newton steps on H = positive part of (H - gradient), in the point's metric; and likewise on d.

    Each iterate has an exact rank, and gains a column wherever the gradient is negative. From a nearby solution two to
    five steps are enough. The steps end if one fails to descend, as they can where C is nearly singular.
    """
    program, weight, floor = point.program, Weight(start_weight), noise_floor(point.program)
    while True:
        yield (iterate := Iterate(point, weight.value, point.lower_bound(weight.value)))
        gradient, metric = point.gradient(weight.value), point.metric(weight.value)
        factor = np.linalg.cholesky(metric)
        inverse = np.linalg.inv(factor)
        scaled = factor.conj().T @ point.loadings
        levels, vectors = np.linalg.eigh(scaled @ scaled.conj().T - inverse @ gradient[:-1] @ inverse.conj().T)
        basis, scaled = inverse.conj().T @ vectors, vectors.conj().T @ scaled
        loss_curvature = -2 * weight.value * point.cost_gradient[-1].real * np.abs(point.precision.diagonal())
        lengths = np.ones(gradient.shape)
        lengths[-1] = 1 / (metric.diagonal().real ** 2 + loss_curvature)

        position = np.vstack([scaled @ scaled.conj().T, point.noise - floor])
        descended = np.vstack([np.diag(levels), position[-1] - lengths[-1] * gradient[-1]])
        above, below = levels.clip(0), (-levels).clip(0)
        stiffness = np.full(gradient.shape, np.inf)
        np.divide(below[:, None] + below, above[:, None] + above, stiffness[:-1], where=above[:, None] + above > 0)
        stiffness[-1, descended[-1].real > 0] = 0
        system = NewtonSystem(point, weight.value, basis, factor @ vectors, stiffness, tick)

        free = np.isfinite(stiffness)
        residual = np.vstack([np.diag(above), descended[-1].real.clip(0)]) - position
        forced = np.where(free, 0, residual)
        right = residual * np.where(free, 1 / lengths + stiffness, 0) - system.hessian_times(forced)
        gap = max(abs(iterate.gap), program.tolerance)
        step, size = system.solve(right, min(0.1, max(0.3 * np.sqrt(gap), 0.1 * program.tolerance / gap)))
        step = weight.steer(system, (position - descended) / lengths, step + forced, size)

        descended = descended - (weight.value - system.weight) * lengths * system.cost_gradient
        onward = step - lengths * system.hessian_times(step)
        highest = point.lagrangian(weight.value) + point.rounding(weight.value)
        for share in (1, 0.5, 0.2):
            tick()
            trial = descended + share * onward
            levels, vectors = np.linalg.eigh(trial[:-1])
            loadings = basis @ (vectors[:, levels > 0] * np.sqrt(levels[levels > 0]))
            point = Point(program, loadings, trial[-1].real.clip(0) + floor)
            if point.lagrangian(weight.value) <= highest:
                break
        else:
            return


def cold_start(program: Program) -> tuple[Point, float, float]:
    """A point well inside the cone, a weight, and a barrier parameter."""
    reach = max(program.reach, 0.05)
    share, root = min(reach, 0.3), program.root
    noise = share / 2 * program.variances
    loadings = np.linalg.cholesky((1 - share) * root @ root.conj().T + np.diag(noise))
    weight = min(reach / (program.lam + 0.5), program.largest_weight / 2)
    return Point(program, loadings, noise), weight, 0.1 * share**2 * program.trace / len(noise)


def interior_newton(program: Program, tick: Tick) -> Iterator[Iterate]:
    """A primal-dual interior point with Nesterov-Todd scaling, and a line search on the barrier function.

    The dual variables are kept as their products with the primal ones, F* Y F and d y, which are mu on the central
    path. Each nearly optimal iterate is followed by its rounding to the boundary, and mu falls until that is optimal.
    """
    point, start_weight, mu = cold_start(program)
    n, weight, floor = len(point.noise), Weight(start_weight), noise_floor(program)
    signal_products, noise_products = mu * np.eye(n), np.full(n, mu)
    size, progress, closeness = np.inf, 0.0, 1.0
    while True:
        yield (iterate := Iterate(point, weight.value, point.lower_bound(weight.value), on_boundary=False))
        products, vectors = np.linalg.eigh(signal_products)
        roots, loadings = np.sqrt(products), point.loadings @ vectors
        scaling, metric = loadings / np.sqrt(roots), point.metric(weight.value)
        activity, turn = np.linalg.eigh(scaling.conj().T @ metric @ scaling)
        noise_stiffness = noise_products / point.noise**2
        slackness = 0.0 if program.eps is None else (point.distance - program.eps) / weight.value / point.scale
        if abs(iterate.gap + slackness) + abs(slackness) / 100 < 10 * program.tolerance:
            # A direction belongs to the solution where the objective's curvature outweighs the barrier's.
            kept = turn[:, activity > 1]
            signal = scaling @ kept @ np.linalg.cholesky((kept.conj().T * roots) @ kept)
            noise = np.where(metric.diagonal().real ** 2 > noise_stiffness, point.noise, np.minimum(point.noise, floor))
            rounded = Point(program, signal, noise)
            yield Iterate(rounded, weight.value, iterate.bound)
            closeness = max(closeness / 3, 1e-3)
            weight.margin = max(0.0, rounded.distance - point.distance)

        least_mu = closeness * min(0.1 * program.tolerance * point.scale * weight.value, 1e-3 * point.extent) / (2 * n)
        mean_product = (products.sum() + noise_products.sum()) / (2 * n)
        if size < 20 * n * mu or progress == 1:
            mu = max(least_mu, min(mu, mean_product * max((1 - progress) ** 2, 0.05)))
        if _is_far(point, weight.value):
            mu = max(mu, min(mean_product, 0.01 * point.extent / n))

        basis = scaling @ turn
        stiffness = np.vstack([np.ones((n, n)), noise_stiffness])
        system = NewtonSystem(point, weight.value, basis, np.linalg.inv(basis).conj().T, stiffness, tick)
        gradient = system.in_basis(point.gradient(weight.value))
        right = mu * np.vstack([(turn.conj().T / roots) @ turn, 1 / point.noise]) - gradient
        step, size = system.solve(right, 0.01 if mu < 2 * least_mu else 0.1, 0.1 * mu)
        step = weight.steer(system, gradient, step, size)

        signal_step = hermitian_part(turn @ step[:-1] @ turn.conj().T) / np.sqrt(np.outer(roots, roots))
        noise_step = step[-1].real / point.noise
        signal_dual, noise_dual = np.diag(mu / products - 1) - signal_step, mu / noise_products - 1 - noise_step
        length, dual_length = _longest(signal_step, noise_step), _longest(signal_dual, noise_dual)
        highest = point.lagrangian(weight.value) + point.rounding(weight.value) + 0.01 * mu
        for _ in range(20):
            tick()
            factor, growth = np.linalg.cholesky(np.eye(n) + length * signal_step), 1 + length * noise_step
            trial = Point(program, loadings @ factor, point.noise * growth)
            barrier = np.log(factor.diagonal().real ** 2 * growth).sum()
            if trial.lagrangian(weight.value) - mu * barrier <= highest:
                break
            length /= 2
        else:
            return
        point, progress, factor = trial, min(length, dual_length), roots[:, None] * factor
        signal_products = factor.conj().T @ (np.eye(n) + dual_length * signal_dual) @ factor
        noise_products = noise_products * (1 + dual_length * noise_dual) * growth


def _is_far(point: Point, weight: float) -> bool:
    """The weight has a long way to go, so it is too soon to come close to the boundary."""
    program = point.program
    if program.eps is not None:
        return abs(point.distance / program.eps - 1) > 0.5
    assert program.penalty is not None
    return abs(weight * program.penalty - 1) > 0.25


def _longest(signal_step: Array, noise_step: Array) -> float:
    """The share of a relative step that stops short of the boundary."""
    return float(min(1.0, 0.95 / max(-np.linalg.eigvalsh(signal_step)[0], -noise_step.min(), 1e-9)))
