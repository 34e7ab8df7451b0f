"""Maximum likelihood from every value of rows with gaps."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from frisch.base.arrays import Array, frozen, hermitian_part, matrix_power, rescaled, squared_norms
from frisch.base.limits import require_memory, threads_for
from frisch.base.steps import OnStep, ignore_step
from frisch.data.estimates.base import Estimate, Sampler
from frisch.data.estimates.blocks import Blocks
from frisch.data.estimates.coverage import MIN_PAIR, equivalent_rows, mean_pair_count, pair_counts
from frisch.data.estimates.kinds import DRAWN, FACTORED, LIKELIHOOD
from frisch.data.estimates.sample import Sample, require_two_rows
from frisch.solvers.gaps.factored import FactoredRows
from frisch.solvers.gaps.unrestricted import MAX_STEPS, GappedRows, Moments

# Without more complete rows than variables, a free covariance needs so many rows for each variable in a typical pair.
_ROWS_PER_VARIABLE = 2
# Even then the likelihood may rise all the way to a singular matrix, which EM approaches ever more slowly.
_MAX_TRIAL_STEPS = 100
# A resample is refitted from the estimate, until it moves by less than this share of its sampling error.
_DRAW_TOLERANCE = 0.2
_MAX_DRAW_STEPS = 8
_MAX_DRAWN_ROWS = 4_000


class Standardized:
    """The `varying` columns of some rows, less their `centres` and over their `units`."""

    def __init__(self, rows: Array) -> None:
        require_two_rows(len(rows))
        self.original = frozen(rows)
        self.present = ~np.isnan(rows)
        counts = np.count_nonzero(self.present, axis=0)
        # Measured from a value of its own, a constant column is exactly 0.
        first = rows[self.present.argmax(axis=0), np.arange(rows.shape[1])]
        with np.errstate(all="ignore"):
            values = np.where(self.present, rows, first)
            values -= first
            sizes = np.abs(values).max(axis=0)
            self.varying = np.flatnonzero(sizes)
            values /= np.where(sizes > 0, sizes, 1)
            shifts = values.sum(axis=0) / counts
            spreads = np.sqrt(squared_norms(values.T) / counts - np.abs(shifts) ** 2)
            values -= shifts
            values /= spreads
        values[~self.present] = np.nan
        self.centres = first + shifts * sizes
        self.units = (spreads * sizes)[self.varying]
        self.rows = values if sizes.all() else values[:, self.varying]

    def embedded(self, matrix: Array) -> Array:
        """A covariance of the varying columns, as one of all the columns in their own units."""
        whole = np.zeros((len(self.centres),) * 2, matrix.dtype)
        with np.errstate(all="ignore"):
            whole[np.ix_(self.varying, self.varying)] = hermitian_part(rescaled(matrix, self.units))
        return whole

    def restored(self, rows: Array) -> Array:
        """Rows of the varying columns, as rows of all the columns in their own units."""
        whole: Array = np.tile(self.centres, (len(rows), 1))
        whole[:, self.varying] += rows * self.units
        return whole


class GapEstimate(Estimate):
    """The covariance is the maximum-likelihood one times T / (T - 1). `n_samples` counts the rows.

    `efficiency` is what a row that has a pair of variables says of their residual covariance, against a complete row.
    """

    rows: Array
    resamples_rows = True
    efficiency = 1.0
    converged: bool

    def __init__(self, table: Standardized, worth: float) -> None:
        self._table = table
        self._worth = worth
        self.rows = table.original
        self.n_samples = len(self.rows)

    @property
    def effective_n(self) -> int:
        return max(round(self._worth), 2)

    @property
    def least_n(self) -> int:
        return min(self.effective_n, int(np.count_nonzero(self._table.present, axis=0).min()))

    @cached_property
    def mean(self) -> Array:
        return frozen(self._table.restored(self._moments[0][None])[0])

    @cached_property
    def covariance(self) -> Array:
        return frozen(self._table.embedded(self._moments[1] * len(self.rows) / (len(self.rows) - 1)))

    @cached_property
    def filled_rows(self) -> Array:
        drawn = self._table.restored(self._drawn(np.random.default_rng(0)))
        np.copyto(drawn, self.rows, where=self._table.present)
        return frozen(drawn)

    def sampler(self, population: Array, random: np.random.Generator, blocks: Blocks) -> Sampler:
        """Each resample is estimated afresh, and then transformed as would give the data the population's matrix."""
        n_rows, n = self.rows.shape
        size = min(blocks.size(n_rows), max(_MAX_DRAWN_ROWS, 20 * n) * n_rows // self.effective_n)
        share = np.sqrt(size / blocks.size(n_rows))
        transform = np.diag(1 / self.deviations)
        if population is not self.correlation:
            transform = matrix_power(population, 0.5) @ matrix_power(self.correlation, -0.5) @ transform

        def draw() -> Array:
            counts = np.bincount(blocks.draw(n_rows, size, random), minlength=n_rows)
            covariance = self._table.embedded(self._refitted(counts) * size / (size - 1) * n_rows / (n_rows - 1))
            return hermitian_part(share * transform @ covariance @ transform.conj().T + (1 - share) * population)

        return draw

    def reweighted(self, weights: Array) -> Array:
        """The maximum-likelihood covariance for a resample, in which the rows have these weights."""
        return self._table.embedded(self._refitted(weights))

    @property
    @abstractmethod
    def _moments(self) -> tuple[Array, Array]:
        """The standardised mean and covariance."""

    @abstractmethod
    def _drawn(self, random: np.random.Generator) -> Array:
        """The standardised rows, with each gap drawn from its distribution."""

    @abstractmethod
    def _refitted(self, counts: Array) -> Array:
        """The standardised covariance, with each row taken so many times."""


class Unrestricted(GapEstimate):
    """No structure is assumed."""

    kind = LIKELIHOOD

    def __init__(self, table: Standardized, pairs: Array, gapped: GappedRows, fit: Moments) -> None:
        self.efficiency = gapped.precision_kept(fit) ** 2
        super().__init__(table, equivalent_rows(pairs) * self.efficiency)
        self._gapped = gapped
        self._fit = fit
        self.converged = fit.converged

    @property
    def _moments(self) -> tuple[Array, Array]:
        return self._fit.mean, self._fit.covariance

    def _drawn(self, random: np.random.Generator) -> Array:
        return self._gapped.filled(self._fit, random)

    def _refitted(self, counts: Array) -> Array:
        gapped = self._gapped
        tolerance = _DRAW_TOLERANCE / np.sqrt(counts.sum())
        if counts.sum() < len(counts):
            gapped = GappedRows(self._table.rows[counts > 0])
            counts = counts[counts > 0]
        return gapped.fit(counts, start=self._fit, tolerance=tolerance, max_steps=_MAX_DRAW_STEPS).covariance


class Factored(GapEstimate):
    """What the covariance is expected to have been, if the gaps follow a model of `rank` factors.

    With no more rows than variables it is the covariance of `filled_rows`, so that nothing n x n is needed.
    """

    def __init__(self, table: Standardized, row_weights: Array | None, on_step: OnStep) -> None:
        super().__init__(table, mean_pair_count(table.present))
        self._factored = FactoredRows(table.rows, row_weights)
        self._model = self._factored.choose(on_step)
        self.rank = self._model.rank
        self.converged = self._model.converged
        self.is_of_filled_rows = row_weights is None and len(self.rows) <= self.rows.shape[1]
        self.kind = DRAWN if self.is_of_filled_rows else FACTORED

    @cached_property
    def mean(self) -> Array:
        return self._sample.mean if self.is_of_filled_rows else super().mean

    @cached_property
    def covariance(self) -> Array:
        return self._sample.covariance if self.is_of_filled_rows else super().covariance

    @cached_property
    def variances(self) -> Array:
        return self._sample.variances if self.is_of_filled_rows else super().variances

    @cached_property
    def _sample(self) -> Sample:
        return Sample(self.filled_rows)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        require_memory(self.rows.shape[1], 4, self.rows.itemsize)
        return self._factored.expected_moments(self._model)

    def _drawn(self, random: np.random.Generator) -> Array:
        return self._factored.filled(self._model, random)

    def _refitted(self, counts: Array) -> Array:
        factored = FactoredRows(self._table.rows[counts > 0], counts[counts > 0])
        return factored.expected_moments(factored.fit(self._model, max_steps=_MAX_DRAW_STEPS))[1]


def estimate_with_gaps(rows: Array, on_step: OnStep = ignore_step, row_weights: Array | None = None) -> GapEstimate:
    """The unrestricted estimate where the rows determine one, and otherwise that through a factor model.

    Every column must have a value. `effective_n` allows for the gaps alone, and not for any `row_weights`.
    """
    table = Standardized(rows)
    with threads_for(min(rows.shape)):
        return _unrestricted(table, row_weights, on_step) or Factored(table, row_weights, on_step)


def _unrestricted(table: Standardized, row_weights: Array | None, on_step: OnStep) -> Unrestricted | None:
    n_rows, n = table.rows.shape
    if not 0 < n < n_rows - 1:
        return None
    require_memory(n, 60, table.rows.itemsize)
    present = table.present[:, table.varying]
    pairs = pair_counts(present)
    surely_exists = np.count_nonzero(present.all(axis=1)) > n
    enough = min(pairs.mean(), pairs.diagonal().min()) >= _ROWS_PER_VARIABLE * n and pairs.min() >= MIN_PAIR
    if not (surely_exists or enough):
        return None
    gapped = GappedRows(table.rows)
    fit = gapped.fit(row_weights, max_steps=MAX_STEPS if surely_exists else _MAX_TRIAL_STEPS, on_step=on_step)
    if surely_exists or (fit.converged and _relations_are_seen(fit.relations, present)):
        return Unrestricted(table, pairs, gapped, fit)
    return None


def _relations_are_seen(relations: Array, present: Array) -> bool:
    """Whether each exact relation holds in more rows than it has terms. Any fewer rows satisfy some relation."""
    projector = np.abs(relations @ relations.conj().T) > 1e-5
    return all(present[:, terms].all(axis=1).sum() > terms.sum() for terms in projector if terms.any())
