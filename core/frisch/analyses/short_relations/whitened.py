"""The fit behind the relations, and what it says of any combination of the variables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from frisch.base.arrays import Array, rescaled
from frisch.base.steps import OnStep
from frisch.data.dataset import Dataset
from frisch.data.dependence import independent_rows
from frisch.data.model import FactorModel
from frisch.data.validity import correlation_times, noise_floor
from frisch.models.factors.fitting import fit_ml
from frisch.models.rank.estimate import estimate_rank
from frisch.solvers.balances.imposed import fit_imposed

# An exact matrix is treated as a sample of so many rows, whose errors are those of the fit's own tolerance.
EXACT_ROWS = 1e10
# A noise variance that the data do not determine still lies between 0 and a ceiling. This is its standard deviation
# as a share of that, about as for a draw from either end.
_UNDETERMINED = 0.4
# The search tries many sets of variables, and one true relation that it wrongly rejects costs many terms.
_SEARCH_LEVEL = 1e-4
_SAMPLE_TOLERANCE = 0.1
_EXACT_TOLERANCE = 1e-4
# Less than this share of the largest term is the arithmetic's error.
_CANCELLED = 1e-6


@dataclass(frozen=True, eq=False)
class Whitened:
    """A factor model in units of each variable's noise, as `solvers.balances` describes it.

    `noise` is on the correlation scale. `n_rows` is what the rows are worth for a covariance. The `derived` columns
    are no part of the fit, and their `vectors` are 0. Each has a row of `formulas` that gives it from the others.
    """

    data: Dataset
    noise: Array
    eigenvalues: Array
    vectors: Array
    n_rows: float
    converged: bool
    derived: tuple[int, ...] = ()
    formulas: Array = field(default_factory=lambda: np.zeros((0, 1)))

    @classmethod
    def fitted(cls, data: Dataset, rank: int, on_step: OnStep) -> "Whitened":
        fit = fit_ml(data, rank, on_step=on_step)
        used = int((fit.eigenvalues[:rank] > 1 + 1e-6).sum())
        n_rows = rows_worth(data, on_step)
        return cls(data, fit.noise, fit.eigenvalues[:used], fit.vectors[:, :used], n_rows, fit.converged)

    def among(self, data: Dataset, derived: tuple[int, ...], formulas: Array) -> "Whitened":
        """The same fit, of data that have these columns as well."""
        kept = np.delete(np.arange(data.n_variables), derived)
        noise = np.zeros(data.n_variables)
        vectors = np.zeros((data.n_variables, self.rank))
        noise[kept] = self.noise
        noise[list(derived)] = (formulas * data.deviations / data.deviations[list(derived), None]) ** 2 @ noise
        vectors[kept] = self.vectors
        return replace(self, data=data, noise=noise, vectors=vectors, derived=derived, formulas=formulas)

    def substituted(self, coefficients: Array) -> Array:
        """The same combination, with each derived column written out. Nothing is left of an identity."""
        if not coefficients[list(self.derived)].any():
            return coefficients
        written = coefficients + coefficients[list(self.derived)] @ self.formulas
        written[list(self.derived)] = 0
        terms = np.array([written, coefficients]) * self.data.deviations
        terms /= np.abs(terms[1]).max()
        left, whole = (each @ correlation_times(self.data, each) for each in terms)
        # The residual of a rounded total is mostly the rounding, which no other column has.
        kept: Array = np.where((np.abs(terms[0]) > _CANCELLED) & (left > whole / 4), written, 0)
        return kept

    def imposing(self, relations: Array, on_step: OnStep) -> "Whitened":
        """The model fitted again, with a signal that obeys these columns of coefficients."""
        data = self.data
        rank = min(self.rank, data.n_variables - relations.shape[1])
        floor = noise_floor(data)
        fit = fit_imposed(data.correlation, rank, relations * data.deviations[:, None], self.noise, floor, on_step)
        used = fit.eigenvalues > 1 + 1e-6
        return Whitened(data, fit.noise, fit.eigenvalues[used], fit.vectors[:, used], self.n_rows, fit.converged)

    @property
    def rank(self) -> int:
        return len(self.eigenvalues)

    @property
    def is_exact(self) -> bool:
        return self.n_rows == EXACT_ROWS

    @property
    def freedom(self) -> float:
        return max(self.n_rows - 1 - self.rank, 1)

    @cached_property
    def units(self) -> Array:
        """The standard deviation of each variable's noise, in its own units."""
        return np.asarray(np.sqrt(self.noise) * self.data.deviations)

    @cached_property
    def signal(self) -> Array:
        return np.asarray(self.vectors * (self.eigenvalues - 1) / np.sqrt(self.eigenvalues))

    def model(self, mean: Array) -> FactorModel:
        data = self.data
        loadings = self.vectors * np.sqrt(self.eigenvalues - 1) * self.units[:, None]
        if self.derived:
            loadings[list(self.derived)] = self.formulas @ loadings
        return FactorModel(
            names=data.names,
            mean=mean,
            loadings=loadings,
            noise=self.units**2,
            scale=data.deviations,
            derived=self.derived,
        )

    @property
    def usual_tolerance(self) -> float:
        return _EXACT_TOLERANCE if self.is_exact else _SAMPLE_TOLERANCE

    def limits(self, tolerance: float) -> Array:
        """The most leak that a relation of 0, 1, 2 ... variables may have."""
        from scipy.special import chdtri

        freedom = np.maximum(self.rank + 1 - np.arange(self.rank + 2), 1)
        return np.asarray(np.maximum(chdtri(freedom, _SEARCH_LEVEL) / self.freedom, tolerance))

    def leak(self, coefficients: Array) -> float:
        """The variance of the combination's signal over that of its noise."""
        white = _unit(coefficients * self.units)
        return float(np.square(white @ self.signal).sum())

    def p_value(self, coefficients: Array, n_fitted: int) -> float:
        """Of the hypothesis that the combination has no signal, or NaN if as many were fitted as could ensure that."""
        from scipy.special import chdtrc

        if n_fitted >= self.rank:
            return np.nan
        white = _unit(coefficients * self.units)
        scores = np.linalg.lstsq(self._leak_error_root(white), white @ self.signal)[0]
        return float(chdtrc(self.rank - n_fitted, scores @ scores))

    def error_root(self, coefficients: Array, free: Sequence[int]) -> Array:
        """R, with R R' the covariance of the `free` coefficients while the other one is held fixed."""
        white = coefficients * self.units
        left, sizes, right = np.linalg.svd(self.signal[list(free)], full_matrices=False)
        root = (left / sizes.clip(1e-9)) @ right @ self._leak_error_root(_unit(white))
        return np.asarray(root * (np.hypot.reduce(white, initial=0) / self.units[list(free)])[:, None])

    def _leak_error_root(self, white: Array) -> Array:
        """The same for G'a, of a true unit relation a: sampling error, and what errors in the noise variances add."""
        used = np.flatnonzero(white)
        slopes = (self.vectors[used] / np.sqrt(self.eigenvalues)).T * white[used]
        from_noise = slopes @ np.asarray(np.linalg.qr(self._noise_error_root[used].T, "r")).T
        return np.hstack([np.eye(self.rank) / np.sqrt(self.freedom), from_noise])

    @cached_property
    def _noise_error_root(self) -> Array:
        """The same for the relative errors of the noise variances.

        Two meters that are only ever seen in one sum can trade their noise freely, and their coefficients move with it.
        """
        null = np.eye(len(self.noise)) - self.vectors @ self.vectors.T
        ceilings = 1 / (null.diagonal().clip(0) + self.vectors**2 @ (1 / self.eigenvalues))
        priors = _UNDETERMINED * ceilings
        information, directions = np.linalg.eigh(rescaled(null**2, priors) * self.freedom / 2)
        return np.asarray(priors[:, None] * directions / np.sqrt(1 + information.clip(0)))


def rows_worth(data: Dataset, on_step: OnStep) -> float:
    return independent_rows(data, on_step) or min(estimate_rank(data, on_step).effective_rows, EXACT_ROWS)


def _unit(vector: Array) -> Array:
    return np.asarray(vector / np.hypot.reduce(vector, initial=0))
