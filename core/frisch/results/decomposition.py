"""A covariance split into signal and independent noise, and all that follows from the split."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from frisch.base.arrays import (
    Array,
    column_signs,
    frozen,
    hermitian_part,
    leading_loadings,
    minus_diagonal,
    rescaled,
    squared_norms,
)
from frisch.data.model import FactorModel
from frisch.data.validity import is_wide
from frisch.results import decomposition_charts as splits
from frisch.results.charts import Chart
from frisch.results.result import Result
from frisch.results.tables import Column, Table


@dataclass(frozen=True, eq=False, kw_only=True)
class Decomposition(Result, ABC):
    """A result that splits the covariance into signal and noise.

    Everything is in the data's own units unless it is called standardized. Matrices are formed on first use.
    """

    is_exact: ClassVar[bool] = False
    unlisted: ClassVar[tuple[str, ...]] = (
        "score_weights",
        "signal_eigenvalues",
        "standardized_noise",
        "standardized_signal",
    )

    noise: Array
    rank: int
    objective: float
    gap: float

    @property
    @abstractmethod
    def standardized_loadings(self) -> Array:
        """n x rank, uncorrelated factors."""

    @property
    @abstractmethod
    def standardized_signal(self) -> Array: ...

    @property
    @abstractmethod
    def signal_variances(self) -> Array: ...

    @property
    @abstractmethod
    def signal_eigenvalues(self) -> Array:
        """The `rank` nonzero eigenvalues of the standardised signal, largest first."""

    @cached_property
    def model(self) -> FactorModel:
        """The fitted model, which scores and denoises any rows."""
        return self._model()

    def _model(self) -> FactorModel:
        data = self.data
        return FactorModel(
            names=data.names, mean=data.mean, loadings=self.loadings, noise=self.noise, scale=data.deviations
        )

    @property
    def score_weights(self) -> Array:
        return self.model.score_weights

    @property
    def standardized_noise(self) -> Array:
        return frozen(self.noise / self.data.deviations / self.data.deviations)

    @cached_property
    def signal(self) -> Array:
        return frozen(hermitian_part(rescaled(self.standardized_signal, self.data.deviations)))

    @cached_property
    def loadings(self) -> Array:
        return frozen(self.standardized_loadings * self.data.deviations[:, None])

    @cached_property
    def relations(self) -> Array:
        """n x (n - rank), with `signal @ relations = 0`. Orthonormal on the correlation scale."""
        basis = np.linalg.qr(self.standardized_loadings, mode="complete")[0][:, self.rank :]
        return frozen(basis * column_signs(basis) / self.data.deviations[:, None])

    @cached_property
    def gain(self) -> Array:
        """The expected signal of a centred observation x is `gain @ x`."""
        return frozen(self.loadings @ self.score_weights)

    @cached_property
    def uncertainty(self) -> Array:
        """The covariance of that estimate's error, if the decomposition is the true one."""
        return frozen(hermitian_part(self.gain * self.noise))

    def tables(self) -> Sequence[Table]:
        variables = Column("Variable", self.names)
        factors = [f"Factor {k + 1}" for k in range(self.rank)]
        caption = "Standardised, on uncorrelated factors."
        loadings = Table.of_loadings("Loadings", variables, factors, self.standardized_loadings, caption)
        shares = splits.variance_table(self.data, self.signal_variances, self.noise)
        return [shares, loadings] if self.rank else [shares]

    def charts(self) -> Sequence[Chart]:
        return [
            splits.shares_chart(self.data, self.signal_variances, self.noise),
            splits.eigenvalue_chart(self.data, self.signal_eigenvalues, self.rank),
            *self._matrix_charts(),
        ]

    def _matrix_charts(self) -> list[Chart]:
        return splits.matrix_charts(self.data, self.standardized_signal, self.standardized_noise, self.is_exact)


@dataclass(frozen=True, eq=False, kw_only=True)
class ExactDecomposition(Decomposition):
    """Signal and noise add up to the data's covariance, so the noise and the rank settle the rest."""

    is_exact: ClassVar[bool] = True

    @cached_property
    def standardized_signal(self) -> Array:
        return frozen(minus_diagonal(self.data.correlation, self.standardized_noise))

    @cached_property
    def signal(self) -> Array:
        return frozen(minus_diagonal(self.data.covariance, self.noise))

    @property
    def signal_variances(self) -> Array:
        return frozen(self.data.variances - self.noise)

    @cached_property
    def standardized_loadings(self) -> Array:
        return frozen(leading_loadings(self.standardized_signal, self.rank))

    @property
    def signal_eigenvalues(self) -> Array:
        return frozen(squared_norms(self.standardized_loadings.T))

    def _model(self) -> FactorModel:
        return replace(super()._model(), correlation=self.data.correlation)


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedDecomposition(Decomposition):
    """Signal and noise add up to a matrix near the data's covariance. Nothing n x n is formed until it is asked for."""

    unlisted: ClassVar[tuple[str, ...]] = (*Decomposition.unlisted, "fitted_loadings", "shared", "noise_covariance")

    fitted_loadings: Array = field(repr=False)
    """Standardised, n x rank, on uncorrelated factors."""
    shared: Array | None = field(default=None, repr=False)
    """The standardised covariances of the noise, with 0 on the diagonal, where any noise is shared."""

    def _model(self) -> FactorModel:
        shared = None if self.shared is None else rescaled(self.shared, self.data.deviations)
        return replace(super()._model(), shared=shared)

    @property
    def noise_covariance(self) -> Array:
        return self.model.noise_covariance

    @cached_property
    def uncertainty(self) -> Array:
        if self.shared is None:
            return super().uncertainty
        return frozen(hermitian_part(self.gain @ self.noise_covariance))

    @property
    def standardized_loadings(self) -> Array:
        return self.fitted_loadings

    @cached_property
    def standardized_signal(self) -> Array:
        return frozen(self.fitted_loadings @ self.fitted_loadings.conj().T)

    @property
    def signal_variances(self) -> Array:
        return frozen(squared_norms(self.loadings))

    @cached_property
    def signal_eigenvalues(self) -> Array:
        return frozen(np.linalg.svd(self.fitted_loadings, compute_uv=False) ** 2)

    def _matrix_charts(self) -> list[Chart]:
        every = -(-self.data.n_variables // splits.MAX_WIDE_CELLS) if is_wide(self.data) else 1
        if every == 1:
            return super()._matrix_charts()
        loadings = self.fitted_loadings[::every]
        part = self.data.subset(range(0, self.data.n_variables, every))
        charts = splits.matrix_charts(part, loadings @ loadings.conj().T, self.standardized_noise[::every], exact=False)
        return [replace(chart, caption=f"One variable in {every}.") for chart in charts]


def principal_loadings(loadings: Array) -> Array:
    """The same signal on its principal axes: largest factor first, with fixed signs."""
    left, sizes, _ = np.linalg.svd(loadings, full_matrices=False)
    principal: Array = left * sizes * column_signs(left)
    return principal
