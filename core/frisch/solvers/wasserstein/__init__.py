"""The decomposition of least cost within a Wasserstein distance of a covariance. `program` states the problem."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from frisch.base.arrays import Array, squared_norms
from frisch.base.limits import require_memory
from frisch.base.steps import OnStep, Relay, Step, ignore_step
from frisch.solvers.wasserstein.interior import cold_start, interior_newton, thin_start
from frisch.solvers.wasserstein.program import (
    Iterate,
    Point,
    RobustProgram,
    least_penalty,
    noise_floor,
    thin_transport,
    transport,
)
from frisch.solvers.wasserstein.projected import projected_newton

__all__ = [
    "RobustSolution",
    "RobustSolverStep",
    "WassersteinBall",
    "fourth_corner",
    "least_penalty",
    "thin_transport",
    "transport",
]

ROBUST_TOLERANCE = 1e-6
# The methods that hold n x n matrices take warm starts, so they are the faster unless the rank is well below n.
_THIN_FROM = 100
_THIN_RATIO = 4
# Up to this size they also take over where the thin method has not closed the gap.
_MAX_SECOND_TRY = 500
# How many n x n arrays they hold at their peak.
_DENSE_ARRAYS = 60


@dataclass(frozen=True, eq=False)
class RobustSolution:
    """A robust decomposition, with its duality gap.

    The signal is `loadings` times its adjoint. `distance` and `value`, which is minimised, are divided by the trace.

    The least value is proved to be within `gap` of `value`, relatively. `weight` is 1 over the distance's multiplier.
    """

    loadings: Array
    noise: Array
    distance: float
    value: float
    gap: float
    converged: bool
    lam: float
    weight: float = np.inf
    gaps: tuple[float, ...] = ()

    @property
    def rank(self) -> int:
        return int(self.loadings.shape[1])

    @property
    def is_a_start(self) -> bool:
        return self.converged and bool(np.isfinite(self.weight))


def fourth_corner(opposite: RobustSolution, same_lam: RobustSolution, same_eps: RobustSolution) -> RobustSolution:
    """A start for the last corner of a rectangle of settings: the one that makes the four solutions a parallelogram."""
    corners = (same_lam, same_eps, opposite)
    if not all(corner.is_a_start for corner in corners):
        return same_eps
    axes, coordinates = np.linalg.qr(np.hstack([corner.loadings for corner in corners]))
    signs = np.repeat([1, 1, -1], [corner.rank for corner in corners])
    sizes, vectors = np.linalg.eigh((coordinates * signs) @ coordinates.conj().T)
    kept = (sizes > 0) & (np.arange(len(sizes))[::-1] < same_lam.rank + same_eps.rank - opposite.rank)
    noise = np.maximum(same_lam.noise + same_eps.noise - opposite.noise, np.minimum(same_lam.noise, same_eps.noise) / 2)
    weight = same_lam.weight * same_eps.weight / opposite.weight
    return replace(same_lam, loadings=axes @ vectors[:, kept] * np.sqrt(sizes[kept]), noise=noise, weight=weight)


@dataclass(frozen=True, eq=False, kw_only=True)
class RobustSolverStep(Step):
    """The variances of the latest iterate, and the gap of each so far."""

    stage: str = "Solving"
    signal_variances: Array
    noise: Array
    gaps: tuple[float, ...] = ()


class WassersteinBall:
    """The Wasserstein ball around G G*, for a `root` G of full column rank. Distances are squared, over the trace."""

    def __init__(self, root: Array) -> None:
        largest = np.abs(root).max()
        self._unit = float(largest * np.sqrt(squared_norms(root / largest).mean()))
        self._root = root / self._unit
        self._n = len(root)
        self.is_thin = self._n >= max(_THIN_FROM, _THIN_RATIO * root.shape[1])
        self._deviations = np.sqrt(squared_norms(self._root))
        self._diagonal_low = 0.0
        self._diagonal_high = np.inf
        self._diagonal_steps = 0

    def distance_to_diagonal(self, on_step: OnStep = ignore_step) -> float:
        """The distance to the nearest diagonal matrix. From there on, no factor is needed."""
        self._approach_diagonal(0.0, np.inf, on_step, 1e-4)
        return self._diagonal_high

    def solve(
        self,
        lam: float,
        eps: float | None = None,
        penalty: float | None = None,
        *,
        start: RobustSolution | None = None,
        tolerance: float = ROBUST_TOLERANCE,
        on_step: OnStep = ignore_step,
    ) -> RobustSolution:
        """Give either eps > 0, or a penalty above `least_penalty(lam)`. `start` solves a nearby problem."""
        if shrunk := self.shrunk(lam, eps, penalty):
            return shrunk
        if eps is not None and lam >= 1:
            self._approach_diagonal(eps, eps, on_step)
            if self._diagonal_high <= eps:
                # The cost is never negative, so no signal at all is optimal.
                self._approach_diagonal(0.0, np.inf, on_step)
                noise = (self._deviations * self._unit) ** 2
                return RobustSolution(self._root[:, :0], noise, self._diagonal_high, 0.0, 0.0, True, lam)
        program = RobustProgram(self._root, lam, None if eps is None else eps * self._n, penalty, tolerance)
        gaps: list[float] = []
        variances = squared_norms(self._root) * self._unit**2
        relay = Relay(on_step, RobustSolverStep(signal_variances=variances, noise=np.zeros(self._n)))
        best: Iterate | None = None
        for iterate in self._iterates(program, start, relay.repeat):
            gaps.append(abs(iterate.gap))
            signal = squared_norms(iterate.point.loadings) * self._unit**2
            relay(
                RobustSolverStep(signal_variances=signal, noise=iterate.point.noise * self._unit**2, gaps=tuple(gaps))
            )
            if best is None or _ranking(iterate) < _ranking(best):
                best = iterate
            if iterate.is_optimal and iterate.on_boundary:
                break
        assert best is not None
        point = best.point
        converged = best.is_optimal and best.on_boundary
        noise = np.where(point.noise > noise_floor(program), point.noise, 0.0) * self._unit**2
        return RobustSolution(
            loadings=point.loadings * self._unit,
            noise=noise,
            distance=point.distance / self._n,
            value=point.value / self._n,
            gap=best.error,
            converged=converged,
            lam=lam,
            weight=best.weight,
            gaps=tuple(gaps),
        )

    def shrunk(self, lam: float, eps: float | None, penalty: float | None = None) -> RobustSolution | None:
        """The signal c^2 S with no noise, if that is optimal, as it often is with few rows.

        With P the projection on the range of S, the optimal map is P / c, and the multiplier is lam c / (1 - c). The
        gain P + a (I - P) completes a dual point with no gap, provided that no variable's noise would pay.
        """
        if eps is None:
            assert penalty is not None
            moved = lam / (lam + penalty)
        else:
            moved = float(np.sqrt(eps))
        kept = 1 - moved
        if lam == 0 or kept <= 0 or self._root.shape[1] == self._n:
            return None
        weight = moved / (lam * kept)
        beyond = max(0.0, 1 - np.sqrt(lam / moved))
        leverage = self._largest_leverage
        if 1 - leverage / kept < weight * (leverage + beyond**2 * (1 - leverage)) + 1e-6:
            return None
        distance = moved**2 if eps is None else eps
        value = lam * kept**2 + (penalty or 0.0) * distance
        loadings = self._root * (kept * self._unit)
        return RobustSolution(loadings, np.zeros(self._n), distance, value, 0.0, True, lam, weight)

    @cached_property
    def _largest_leverage(self) -> float:
        """The largest diagonal entry of the projection on the range of S."""
        return float(squared_norms(np.linalg.qr(self._root)[0]).max())

    def _iterates(self, program: RobustProgram, start: RobustSolution | None, on_step: OnStep) -> Iterator[Iterate]:
        """Semismooth Newton from a warm start, then the interior point, with semismooth Newton from its roundings.

        Below lam = 1 the signal can have any rank up to n, so the thin method does not apply.
        """
        if self.is_thin and program.lam >= 1:
            yield from _at_most(100, interior_newton(*thin_start(program), on_step))
            if self._n > _MAX_SECOND_TRY:
                return
        require_memory(self._n, _DENSE_ARRAYS, self._root.itemsize)
        if start is not None and start.is_a_start:
            noise = np.maximum(start.noise / self._unit**2, noise_floor(program))
            weight = min(start.weight * (start.lam + 0.1) / (program.lam + 0.1), 0.9 * program.largest_weight)
            point = Point(program, start.loadings / self._unit, noise)
            yield from _at_most(15, projected_newton(point, weight, on_step))
        finishes = 0
        for iterate in _at_most(200, interior_newton(*cold_start(program), on_step)):
            yield iterate
            finishes += iterate.on_boundary
            if iterate.on_boundary and finishes in (1, 2, 5):
                yield from _at_most(6, projected_newton(iterate.point, iterate.weight, on_step))

    def _approach_diagonal(self, below: float, above: float, on_step: OnStep, accuracy: float = 1e-9) -> None:
        """Step toward the nearest diagonal matrix, until its distance is known to be at most `below` or over `above`.

        Each step takes the diagonal of the optimal map T times the deviations. T over its largest diagonal entry is
        feasible for the dual, which gives the lower end.
        """
        while (
            self._diagonal_high > below
            and self._diagonal_low <= above
            and self._diagonal_high - self._diagonal_low > accuracy
            and self._diagonal_steps < 500
        ):
            noise = (self._deviations * self._unit) ** 2
            on_step(RobustSolverStep(signal_variances=np.zeros(self._n), noise=noise))
            if self._diagonal_steps:
                self._deviations = np.maximum(self._deviations * self._stretch, 1e-60)
            distance, basis, sizes = thin_transport(self._root, self._root[:, :0], self._deviations, 1e-11)
            self._stretch: Array = squared_norms(basis / np.sqrt(sizes))
            self._diagonal_low = float(1 - self._stretch.max() * sizes.sum() / self._n)
            self._diagonal_high = distance / self._n
            self._diagonal_steps += 1


def _at_most(steps: int, iterates: Iterator[Iterate]) -> Iterator[Iterate]:
    """A matrix that rounding has made singular also ends the steps."""
    with suppress(np.linalg.LinAlgError):
        yield from islice(iterates, steps)


def _ranking(iterate: Iterate) -> tuple[bool, float]:
    """A sort key for iterates, best first. One with a settled rank is worth more than a slightly smaller gap."""
    return not (iterate.is_optimal and iterate.on_boundary), max(iterate.error, 0 if iterate.on_boundary else 1e-3)
