"""A fitted factor model, apart from the rows that it was fitted to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from frisch.base.arrays import (
    Array,
    ReadOnly,
    frozen,
    has_gaps,
    hermitian_part,
    matrix_power,
    plus_diagonal,
    rescaled,
    rounding_level,
    row_blocks,
    squared_norms,
)
from frisch.base.errors import InputError
from frisch.base.wording import count, listing
from frisch.data.conversion import checked_numbers, is_frame, table_from
from frisch.data.dataset import Dataset

# In a row with gaps, a variable without noise is given this share of it, so that one formula serves every row.
_MIN_NOISE = 1e-10
# A combination of factors of which a row explains less than this share is not settled by it.
_NO_EVIDENCE = 1e-8

ScoreMethod = Literal["regression", "bartlett"]


@dataclass(frozen=True, eq=False, kw_only=True)
class FactorModel(ReadOnly):
    """x = mean + loadings @ factors + error, with uncorrelated factors of variance 1, and errors of variance `noise`.

    It scores and denoises any rows: an array with the variables in order, a table or Dataset matched by name, or one
    row. NaN is a gap, which counts as infinite noise.

    Attributes
    ----------
    scale : the standard deviations of the training data
    shared : the covariances of the errors, with 0 on the diagonal, where any noise is shared
    rotation : turns the factors into the rotated ones that `scores` gives
    correlation : the training data's, where the factors are regressed on that and not on the model's own
    derived : the positions of variables that were computed from the others, and so add no evidence
    """

    names: tuple[str, ...]
    mean: Array
    loadings: Array
    noise: Array
    scale: Array = field(repr=False)
    shared: Array | None = field(default=None, repr=False)
    rotation: Array | None = field(default=None, repr=False)
    correlation: Array | None = field(default=None, repr=False)
    derived: tuple[int, ...] = field(default=(), repr=False)

    @property
    def rank(self) -> int:
        return int(self.loadings.shape[1])

    @property
    def noise_covariance(self) -> Array:
        return frozen(np.diag(self.noise) if self.shared is None else plus_diagonal(self.shared, self.noise))

    @cached_property
    def covariance(self) -> Array:
        off_noise = hermitian_part(self.loadings @ self.loadings.conj().T)
        if self.shared is not None:
            off_noise = off_noise + self.shared
        return frozen(plus_diagonal(off_noise, self.noise))

    @cached_property
    def precision(self) -> Array:
        """The inverse of the covariance, or a generalised inverse if that is singular."""
        standardized = matrix_power(rescaled(self.covariance, 1 / self.scale), -1)
        return frozen(hermitian_part(rescaled(standardized, 1 / self.scale)))

    @cached_property
    def score_weights(self) -> Array:
        """rank x n: the expected factors of a complete row x are `score_weights @ (x - mean)`."""
        loadings = self._standardized_loadings
        if self.correlation is not None:
            values, vectors = np.linalg.eigh(self.correlation)
            kept = values > rounding_level(values)
            weights = (loadings.conj().T @ vectors[:, kept] / values[kept]) @ vectors[:, kept].conj().T
        else:
            kept = np.delete(np.arange(len(self.names)), self.derived)
            weights = np.zeros(loadings.shape[::-1], loadings.dtype)
            weights[:, kept] = regression_weights(loadings[kept], self._standardized_noise[kept])
        return frozen(weights[: self.rank] / self.scale)

    def with_independent_noise(self) -> "FactorModel":
        """The same covariance, with any shared noise as further factors, and with no noise variance of exactly 0."""
        if self.shared is None and self.noise.all():
            return self
        loadings = self._standardized_loadings * self.scale[:, None]
        noise = self._standardized_noise.clip(_MIN_NOISE) * self.scale * self.scale
        return FactorModel(names=self.names, mean=self.mean, loadings=loadings, noise=noise, scale=self.scale)

    def scores(self, rows: Any, method: ScoreMethod = "regression") -> Array:
        """Scores on the factors, as rotated: a row for each row.

        Regression scores have the least error, and shrink towards 0. Bartlett's are unbiased, and NaN for a row that
        has too few values to settle every factor.
        """
        if method not in get_args(ScoreMethod):
            raise InputError(f'The method of scoring must be "regression" or "bartlett", not {method!r}.')
        factors = self.factors(rows) if method == "regression" else self._unbiased_factors(rows)
        return factors if self.rotation is None else factors @ self.rotation

    def denoise(self, rows: Any) -> Array:
        """The expected signal, in the order of `names`. It is given for the gaps too."""
        signal: Array = self.factors(rows) @ self.loadings.T
        return signal + self.mean

    def factors(self, rows: Any) -> Array:
        """The expected values of the unrotated factors."""
        numbers, is_single = self._matched(rows)
        weights = self.score_weights.T
        factors = np.empty((len(numbers), self.rank), np.result_type(numbers, weights))
        for part in row_blocks(len(numbers), len(self.names), 2**18):
            factors[part] = (numbers[part] - self.mean) @ weights
        for positions, means, _ in self._incomplete_posteriors(numbers):
            factors[positions] = means[:, : self.rank]
        return factors[0] if is_single else factors

    def _unbiased_factors(self, rows: Any) -> Array:
        """Bartlett's estimate is the expected factors with their shrinkage undone, which differs with the gaps."""
        numbers, is_single = self._matched(rows)
        shrinkage = self.score_weights @ self.loadings
        factors: Array = self.factors(numbers) @ np.linalg.pinv(shrinkage, _NO_EVIDENCE).T
        settled = np.linalg.matrix_rank(shrinkage, _NO_EVIDENCE) if self.rank else 0
        for positions, means, covariances in self._incomplete_posteriors(numbers) if self.rank else ():
            shrinkages = np.eye(self.rank) - covariances[:, : self.rank, : self.rank]
            factors[positions] = (np.linalg.pinv(shrinkages, _NO_EVIDENCE) @ means[:, : self.rank, None])[:, :, 0]
            factors[positions[np.linalg.matrix_rank(shrinkages, _NO_EVIDENCE) < settled]] = np.nan
        return factors[0] if is_single else factors

    def gap_variances(self, rows: Array) -> Array:
        """How much the gaps in each row add to the variance of each denoised value's error, standardised."""
        loadings = self._standardized_loadings
        complete = np.linalg.inv(plus_diagonal(self._weighted_loadings.conj().T @ loadings, 1.0))
        added = np.zeros(rows.shape)
        of_signal = loadings * (np.arange(loadings.shape[1]) < self.rank)
        for positions, _, covariances in self._incomplete_posteriors(rows):
            added[positions] = ((of_signal @ (covariances - complete)) * of_signal.conj()).sum(axis=2).real.clip(0)
        return added

    @cached_property
    def _standardized_loadings(self) -> Array:
        """Those of the factors, and then of the sources of shared noise. What is left is independent."""
        return np.hstack([self.loadings / self.scale[:, None], self._noise_sources])

    @property
    def _standardized_noise(self) -> Array:
        return np.asarray(self.noise / self.scale / self.scale - squared_norms(self._noise_sources))

    @cached_property
    def _noise_sources(self) -> Array:
        """Standardised loadings G with the noise covariance G G* plus a diagonal that is not negative."""
        if self.shared is None or not self.shared.any():
            return np.zeros((len(self.names), 0))
        linked = np.flatnonzero(self.shared.any(axis=0))
        deviations = np.sqrt(self.noise[linked])
        values, vectors = np.linalg.eigh(rescaled(self.shared[np.ix_(linked, linked)], 1 / deviations))
        sources = np.zeros((len(self.names), len(linked)), vectors.dtype)
        sources[linked] = (deviations / self.scale[linked])[:, None] * vectors * np.sqrt(values - values[0])
        return sources

    @cached_property
    def _weighted_loadings(self) -> Array:
        """The standardised loadings, each over its variable's error variance."""
        loadings = self._standardized_loadings
        # What such a model leaves unexplained is error too.
        errors = self._standardized_noise if self.correlation is None else 1 - squared_norms(loadings)
        weighted: Array = loadings / errors.clip(_MIN_NOISE)[:, None]
        weighted[list(self.derived)] = 0
        return weighted

    def _incomplete_posteriors(self, rows: Array) -> Iterator[tuple[Array, Array, Array]]:
        """The positions of some rows with gaps, and the mean and covariance of the factors in each."""
        if not has_gaps(rows):
            return
        incomplete = np.flatnonzero(np.isnan(rows).any(axis=1))
        weighted = self._weighted_loadings.conj()
        for part in row_blocks(len(incomplete), weighted.size, 2**20):
            standardized = (rows[incomplete[part]] - self.mean) / self.scale
            present = ~np.isnan(standardized)
            information = (weighted.T * present[:, None, :]) @ self._standardized_loadings
            information += np.eye(weighted.shape[1])
            evidence = np.where(present, standardized, 0) @ weighted
            means = np.linalg.solve(information, evidence[:, :, None])[:, :, 0]
            yield incomplete[part], means, np.linalg.inv(information)

    def _matched(self, rows: Any) -> tuple[Array, bool]:
        """The rows as an array in the order of `names`, and whether just one row was given."""
        if isinstance(rows, Dataset):
            if rows.raw_table is None and rows.observations is None:
                raise InputError("A model is applied to rows of observations, and these data are only a matrix.")
            rows = rows.select(self.names).for_model().observations
        if hasattr(rows, "to_dict") and not is_frame(rows):
            rows = rows.to_dict()
        if isinstance(rows, Mapping) or is_frame(rows):
            is_single = isinstance(rows, Mapping) and all(np.ndim(cells) == 0 for cells in rows.values())
            numbers = self._by_name(rows)
        else:
            is_single = np.ndim(rows) == 1 if isinstance(rows, np.ndarray) else np.ndim(next(iter(rows), ())) == 0
            is_ready = type(rows) is np.ndarray and rows.ndim == 2 and rows.dtype in (float, complex)
            numbers = rows if is_ready else checked_numbers([rows] if is_single else rows, "table of rows")
        if numbers.shape[1] != len(self.names):
            raise InputError(
                f"The model has {count(len(self.names), 'variable')}, and the rows have {numbers.shape[1]:,}."
            )
        if np.isinf(numbers).any():
            row, column = np.argwhere(np.isinf(numbers))[0]
            raise InputError(f"{self.names[column]} is infinite in row {row + 1}.")
        return numbers, is_single

    def _by_name(self, rows: Any) -> Array:
        table = table_from(rows)
        if absent := [name for name in self.names if name not in table]:
            raise InputError(
                f"The rows have no {listing(absent)}. A column of NaN may stand for what was not measured."
            )
        if wordy := [name for name in self.names if table[name].word_numbers is not None]:
            raise InputError(f"There is text among the numbers of {listing(wordy)}.")
        return table.numbers(self.names)


def regression_weights(loadings: Array, noise: Array) -> Array:
    """F* inv(F F* + diag(noise)) for standardised loadings F, in O(n rank^2), where some noise may be 0.

    Variables without noise fix the factors in the directions that they load on. The rest estimate the others.
    """
    exact = noise <= 1e-12
    left, sizes, right = np.linalg.svd(loadings[exact])
    known = int((sizes > 1e-7).sum())
    fixed = (right[:known].conj().T / sizes[:known]) @ left[:, :known].conj().T
    free = right[known:].conj().T
    deviations = np.sqrt(noise[~exact])
    left, sizes, right = np.linalg.svd(loadings[~exact] @ free / deviations[:, None], full_matrices=False)
    estimated = free @ (right.conj().T * (sizes / (1 + sizes**2))) @ left.conj().T / deviations
    weights = np.empty(loadings.shape[::-1], loadings.dtype)
    weights[:, ~exact] = estimated
    weights[:, exact] = fixed - estimated @ loadings[~exact] @ fixed
    return weights
