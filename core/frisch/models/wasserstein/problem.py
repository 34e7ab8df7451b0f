"""The robust decomposition of a data set: the Wasserstein ball around its covariance, on a chosen scale."""

from functools import cached_property

import numpy as np

from frisch.base.arrays import Array, leading_loadings, minus_diagonal, rounding_level, squared_norms
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.steps import OnStep, ignore_step, repeating
from frisch.bootstrap import SET_SAMPLE_SIZE, resamples
from frisch.data.dataset import Dataset
from frisch.data.validity import correlation_or_root, eigenvalues, is_wide
from frisch.estimator import estimators
from frisch.models.convex import require_memory_if_wide, zero_noise_solution
from frisch.models.rank.estimate import estimate_rank
from frisch.solvers.wasserstein import (
    ROBUST_TOLERANCE,
    RobustSolution,
    RobustSolverStep,
    WassersteinBall,
    least_penalty,
    thin_transport,
)

STANDARDISE = Remedy("Standardise the variables", "set_options", {"scale": "correlation"})
MIN_EPS = 1e-12
MAX_EPS = 100
MAX_LAM = 1e9
# The gap asked of each solution in a sweep, which is after ranks and not digits.
SWEEP_TOLERANCE = 1e-5
_MAX_VARIANCE_RATIO = 1e14
_MIN_PENALTY = 1e-100


class RobustProblem:
    """The robust program of one data set. On the scale solved, variable i has standard deviation `units[i]` <= 1."""

    def __init__(self, data: Dataset, scale: str) -> None:
        self.data = data
        self.scale = scale
        self.units = data.deviations / data.deviations.max() if scale == "covariance" else np.ones(data.n_variables)
        if self.units.min() < _MAX_VARIANCE_RATIO**-0.5:
            large = data.names[int(self.units.argmax())]
            small = data.names[int(self.units.argmin())]
            raise InputError(
                f"The variance of {large} is over {_MAX_VARIANCE_RATIO:.0e} times that of {small}, which is too "
                "uneven for a distance between covariances in the data's own units.",
                STANDARDISE,
            )

    @cached_property
    def root(self) -> Array:
        """G of full column rank, with G G* the matrix. Its rank is settled on the correlation scale."""
        if is_wide(self.data):
            vectors, sizes, _ = np.linalg.svd(correlation_or_root(self.data), full_matrices=False)
            kept = np.flatnonzero(sizes**2 > rounding_level(sizes**2) * len(vectors) / len(sizes))
            return np.asarray(self.units[:, None] * vectors[:, kept] * sizes[kept])
        values, vectors = np.linalg.eigh(self.data.correlation)
        kept = np.flatnonzero(values > rounding_level(values))[::-1]
        root: Array = self.units[:, None] * vectors[:, kept] * np.sqrt(values[kept])
        return root

    @cached_property
    def ball(self) -> WassersteinBall:
        return WassersteinBall(self.root)

    def solve(
        self,
        lam: float,
        eps: float | None,
        penalty: float | None = None,
        *,
        start: RobustSolution | None = None,
        engine: str = "native",
        tolerance: float = ROBUST_TOLERANCE,
        on_step: OnStep = ignore_step,
    ) -> RobustSolution:
        """The solution for an allowed error or a penalty. `on_step` gets a RobustSolverStep at each iterate."""
        _require_solvable(lam, eps, penalty)
        if eps == 0:
            return self._exact(lam, engine, on_step)
        if engine == "native":
            return self.ball.solve(lam, eps, penalty, start=start, tolerance=tolerance, on_step=on_step)
        from frisch.solvers.reference.robust_program import robust_program

        require_memory_if_wide(self.data, 60)
        return robust_program(self.root, lam, eps, penalty)

    @cached_property
    def n_samples(self) -> int | None:
        """The data's sample size, or the one that `choose_rank` supposes for a matrix that looks like a sample's."""
        if self.data.effective_n is None and (chosen := estimate_rank(self.data)).supposed:
            return int(chosen.effective_rows)
        return self.data.effective_n

    @cached_property
    def sampling_error(self) -> float | None:
        """The typical squared distance of a Gaussian sample's covariance from its population's, over the trace.

        It depends only on the population's eigenvalues. Those of the sample are more spread out, so they are first
        drawn toward their mean until their variance is unbiased.
        """
        data = self.data
        n = self.data.n_variables
        if self.n_samples is None:
            return None
        values = np.zeros(n)
        if self.scale == "correlation":
            values += eigenvalues(data).clip(0)
        else:
            values[: self.root.shape[1]] = np.linalg.svd(self.root, compute_uv=False) ** 2
        values /= values.mean()
        kept = np.sqrt(max(0.0, 1 - n / (self.n_samples - 1) / max(values.var(), 1e-12)))
        values = kept * values + (1 - kept)
        if 2 * self.n_samples < n:
            return _wide_sampling_error(values, self.n_samples - 1, data.is_complex)
        white = Dataset.of_matrix(data.names, np.eye(n, dtype=self.root.dtype), self.n_samples)
        distances = []
        for sample in resamples(white, int(np.clip(3000 / n**2, 1, 100))):
            product = np.linalg.eigvalsh(sample.covariance * np.outer(values, values))
            distances.append(1 + (values @ sample.variances - 2 * np.sqrt(product.clip(0)).sum()) / n)
        return max(float(np.mean(distances)), MIN_EPS)

    def notes(self) -> tuple[Note, ...]:
        notes = []
        shares = self.units**2 / (self.units**2).sum()
        if len(shares) > 2 and shares.max() >= 0.9:
            owner = self.data.names[int(shares.argmax())]
            share = shares.max()
            text = f"In the data's own units {owner} holds {share:.1%} of the variance, so the others hardly count."
            notes.append(Note(text, STANDARDISE, code="dominant_variance"))
        if self.n_samples != self.data.effective_n:
            text = f"This looks like a sample of unknown size, so the sampling error supposes {self.n_samples} rows."
            notes.append(Note(text, SET_SAMPLE_SIZE, code="supposed_sample_size"))
        return tuple(notes)

    def _exact(self, lam: float, engine: str, on_step: OnStep) -> RobustSolution:
        """The solution at eps = 0, which is the min-max estimator's."""
        variances = self.units**2
        if engine == "native" and zero_noise_solution(self.data):
            return RobustSolution(self.root, np.zeros_like(variances), 0.0, lam, 0.0, True, lam)
        require_memory_if_wide(self.data, 60)
        waiting = RobustSolverStep(signal_variances=variances, noise=np.zeros_like(variances))
        problem = estimators(self.data, self.scale)
        exact = problem.solve(lam, repeating(waiting, on_step), engine=engine)
        signal = minus_diagonal(self.data.correlation, exact.noise)
        loadings = leading_loadings(signal, exact.rank or 0) * self.units[:, None]
        loss = (exact.noise * (1 - problem.precisions * exact.noise)) @ variances
        value = float(lam * squared_norms(loadings).sum() - loss) / float(variances.sum())
        return RobustSolution(loadings, exact.noise * variances, 0.0, value, exact.gap, exact.converged, lam)


def _wide_sampling_error(values: Array, freedom: int, is_complex: bool) -> float:
    """The same from the rows of each draw, for a population with these eigenvalues, whose mean is 1."""
    n = len(values)
    random = np.random.default_rng(0)
    distances = []
    for _ in range(int(np.clip(10_000 / (n * freedom), 1, 100))):
        rows: Array = random.standard_normal((freedom, n))
        if is_complex:
            rows = (rows + 1j * random.standard_normal((freedom, n))) / np.sqrt(2)
        root = (rows * np.sqrt(values / freedom)).T
        distances.append(thin_transport(root, root[:, :0], np.sqrt(values), 1e-3)[0] / n)
    return float(np.mean(distances))


def _require_solvable(lam: float, eps: float | None, penalty: float | None) -> None:
    if eps is not None and 0 < eps < MIN_EPS:
        raise InputError(
            f"An allowed error (eps) of {eps:g} is lost in rounding. Give 0, or {MIN_EPS:g} or more.",
        )
    if penalty is None:
        return
    least = least_penalty(lam)
    if penalty <= least:
        raise InputError(
            f"With lam = {lam:g} the penalty on the distance must be above {least:g}. "
            + ("Otherwise the signal and the noise grow without limit." if least else "At 0 the data play no part.")
        )
    if penalty < _MIN_PENALTY:
        raise InputError(f"A penalty of {penalty:g} is too small to compute with. Give {_MIN_PENALTY:g} or more.")
    most = (1 + lam) / MIN_EPS**0.5
    if penalty > most:
        raise InputError(
            f"A penalty above {most:g} leaves a distance that is lost in rounding. Allow an error (eps) of 0 instead.",
            Remedy("Take the matrix as exact", "set_options", {"eps": 0.0, "penalty": None}),
        )
