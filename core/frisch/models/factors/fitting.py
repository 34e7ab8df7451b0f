"""Fitting a factor model at a given rank, by maximum likelihood, least squares or minimum rank."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from frisch.base.arrays import Array, ReadOnly, minus_diagonal
from frisch.base.errors import InputError
from frisch.base.limits import require_memory
from frisch.base.notes import Remedy
from frisch.base.steps import OnStep, ignore_step
from frisch.base.wording import count
from frisch.data.dataset import Dataset
from frisch.data.products import CorrelationProducts
from frisch.data.validity import correlation_or_root, is_wide, noise_floor
from frisch.models.factors.fit_indices import discrepancy
from frisch.models.factors.minimum_rank import UnexplainedBounds, UnexplainedFit, descend, least_unexplained
from frisch.models.factors.noise_structure import NO_STRUCTURE, NoiseStructure
from frisch.models.factors.structured_fit import structured_fit, structured_refit
from frisch.results.live import finishing
from frisch.solvers.least_squares import LeastSquaresFit, fit_least_squares
from frisch.solvers.likelihood import MIN_NOISE, LikelihoodFit, first_guess, fit_factors
from frisch.solvers.noise_pattern import Information
from frisch.solvers.separated_factors import fit_separated, may_be_separated
from frisch.solvers.whitened_pairs import MIN_KRYLOV_SIZE

Method = Literal["min_rank", "ml", "uls"]
_LEAST_SQUARES_MATRICES = 9
_MIN_RANK_MATRICES = 56
# A minimum-rank noise variance below this share of the largest is zero but for the solver's tolerance.
_ZERO = 1e-6
_RESAMPLE_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False)
class Fit(ReadOnly):
    """An unrotated factor solution, on the correlation scale.

    `objective` is what the method's solver minimises, and `at_zero` marks the Heywood cases.
    `restart` is where the same method should start on similar data. With a `structure`, that is the whole noise
    covariance, which has `added_parameters` beyond the usual n.
    """

    method: Method
    noise: Array
    loadings: Array
    objective: float
    at_zero: Array
    converged: bool
    restart: Array
    bounds: UnexplainedBounds | None = None
    structure: NoiseStructure = NO_STRUCTURE
    added_parameters: int = 0

    @property
    def rank(self) -> int:
        return int(self.loadings.shape[1])

    @property
    def shared(self) -> Array | None:
        """The covariances of the noise, with 0 on the diagonal, if any is shared."""
        return minus_diagonal(self.restart, self.noise) if self.structure.shared else None

    def discrepancy(self, data: Dataset) -> float:
        """The objective, measured from that of an exact fit."""
        return discrepancy(data, self.objective) if self.method == "ml" else self.objective

    def information(self, data: Dataset) -> Information:
        noise = self.restart if self.structure else np.diag(self.noise)
        return Information(data.correlation, self.loadings, noise, self.structure.pattern(data))


def fit(
    data: Dataset, rank: int, method: Method, on_step: OnStep = ignore_step, structure: NoiseStructure = NO_STRUCTURE
) -> Fit:
    if structure:
        return _structured(data, rank, method, structure, on_step)
    if method == "uls":
        least_squares = fit_uls(data, rank, on_step=on_step)
        noise = least_squares.noise
        return Fit(
            method,
            noise,
            least_squares.loadings,
            least_squares.objective,
            least_squares.at_floor,
            least_squares.converged,
            noise,
        )
    likely = fit_ml(data, rank, on_step=on_step)
    if method == "ml":
        return Fit(
            method, likely.noise, likely.loadings, likely.objective, likely.at_floor, likely.converged, likely.noise
        )
    require_memory(data.n_variables, _MIN_RANK_MATRICES, data.correlation.itemsize)
    return _min_rank_fit(least_unexplained(data.correlation, rank, likely.noise, finishing(_min_rank_fit, on_step)))


def _structured(data: Dataset, rank: int, method: Method, structure: NoiseStructure, on_step: OnStep) -> Fit:
    if method != "ml":
        raise InputError(
            "Known, equal and shared noise need the method of maximum likelihood.",
            Remedy("Use maximum likelihood", "set_options", {"method": "ml"}),
        )
    found = structured_fit(data, rank, structure, on_step)
    return Fit(
        method=method,
        noise=found.noise.diagonal().real.copy(),
        loadings=found.loadings,
        objective=found.objective,
        at_zero=found.at_floor,
        converged=found.converged,
        restart=found.noise,
        structure=structure,
        added_parameters=structure.pattern(data).added_parameters,
    )


def _min_rank_fit(ending: tuple[UnexplainedFit, UnexplainedBounds]) -> Fit:
    found, bounds = ending
    at_zero = found.noise <= _ZERO * found.noise.max()
    noise = np.where(at_zero, 0, found.noise)
    return Fit("min_rank", noise, found.loadings, found.unexplained, at_zero, found.converged, found.slopes, bounds)


def refit(sample: Dataset, like: Fit, on_step: OnStep = ignore_step) -> tuple[Array, Array]:
    """The noise and loadings of a resample, from the fit to the data. Any shared covariances follow the variances."""
    rank = like.rank
    if like.structure:
        again = structured_refit(sample, rank, like.structure, like.restart, _RESAMPLE_TOLERANCE, on_step)
        return np.append(again.noise.diagonal(), again.noise[like.structure.places(sample)]).real, again.loadings
    if like.method == "ml":
        likely = fit_ml(sample, rank, like.restart, _RESAMPLE_TOLERANCE, on_step)
        return likely.noise, likely.loadings
    if like.method == "uls":
        least_squares = fit_uls(sample, rank, like.restart, _RESAMPLE_TOLERANCE, on_step)
        return least_squares.noise, least_squares.loadings
    found = descend(sample.correlation, rank, like.restart, _RESAMPLE_TOLERANCE, on_step)
    return found.noise, found.loadings


def fit_uls(
    data: Dataset, rank: int, start: Array | None = None, tolerance: float = 1e-9, on_step: OnStep = ignore_step
) -> LeastSquaresFit:
    """The least-squares fit to the correlations as they were estimated, before any repair."""
    require_memory(data.n_variables, _LEAST_SQUARES_MATRICES, 16 if data.is_complex else 8)
    floor = noise_floor(data)
    matrix = data.estimate.unrepaired
    return fit_least_squares(matrix, rank, start=start, least_noise=floor, tolerance=tolerance, on_step=on_step)


def fit_ml(
    data: Dataset, rank: int, start: Array | None = None, tolerance: float = 1e-8, on_step: OnStep = ignore_step
) -> LikelihoodFit:
    """The maximum-likelihood fit, with a floor on the noise that is lower for very precise data."""
    if may_be_separated(data.n_variables, rank):
        start = _first_noise(data, rank) if start is None else start
        found = fit_separated(CorrelationProducts(data), rank, start, tolerance, on_step)
        # The floor takes the whole spectrum to find, and is never above MIN_NOISE.
        if found and (found.noise.min() > MIN_NOISE or found.noise.min() > noise_floor(data)):
            return found
    matrix = correlation_or_root(data)
    return fit_factors(matrix, rank, start=start, least_noise=noise_floor(data), tolerance=tolerance, on_step=on_step)


def _first_noise(data: Dataset, rank: int) -> Array:
    """Where `fit_factors` would start, without forming a matrix that is too large for it to invert."""
    ones = np.ones(data.n_variables)
    return ones if is_wide(data) or data.n_variables >= MIN_KRYLOV_SIZE else first_guess(data.correlation, rank, ones)


def require_room(data: Dataset, rank: int) -> None:
    """Refuse more factors than the variables or the rows can show."""
    automatic = Remedy("Choose the number automatically", "set_options", {"rank": None})
    if rank > data.n_variables:
        raise InputError(f"There cannot be more factors ({rank:,}) than variables ({data.n_variables:,}).", automatic)
    if data.n_samples is not None and rank >= data.n_samples:
        raise InputError(
            f"{count(data.n_samples, 'row')} can show at most {count(data.n_samples - 1, 'factor')}, not {rank:,}.",
            automatic,
        )
