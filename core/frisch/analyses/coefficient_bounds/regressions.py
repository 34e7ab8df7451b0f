"""The regressions that each assume one noise. Matrices are of correlations: the response, regressors, instruments."""

from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import Array, ReadOnly, minus_diagonal
from frisch.solvers import lapack


@dataclass(frozen=True, eq=False)
class Regression(ReadOnly):
    """A fitted regression, in the data's own units. `intercept` is None where the means are unknown.

    `lower` and `upper` are 95% limits. They, the errors and the two-sided `p_values` are None where none would hold.
    """

    coefficients: Array
    intercept: float | None
    standard_errors: Array | None = None
    r_squared: float | None = None
    intercept_error: float | None = None
    p_values: Array | None = None
    intercept_p_value: float | None = None
    lower: Array | None = None
    upper: Array | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    """Standardised coefficients. Coefficient k moves with the signal's covariance S by left_k' dS relation."""

    coefficients: Array
    left: Array

    @property
    def relation(self) -> Array:
        return np.concatenate([[1], -self.coefficients, np.zeros(len(self.left) - len(self.coefficients) - 1)])


def least_squares(precision: Array, n_variables: int) -> Solution:
    """From the inverse for the response and the regressors."""
    coefficients = -precision[0, 1:] / precision[0, 0]
    left = np.zeros((n_variables, len(coefficients)))
    left[1 : len(precision)] = precision[1:, 1:] + np.outer(precision[0, 1:], coefficients)
    return Solution(coefficients, left)


def corrected(correlation: Array, noise: Array, instrumented: Array) -> Solution | None:
    """The regression for this noise on each variable, or None if the data cannot hold so much.

    The regressors that are `instrumented` are replaced by what the other regressors and the instruments predict of
    them, which is two-stage least squares.
    """
    signal = minus_diagonal(correlation, noise)
    regressors = slice(1, len(instrumented) + 1)
    weights = np.eye(len(signal))[:, regressors]
    try:
        np.linalg.cholesky(signal[: regressors.stop, : regressors.stop])
        if instrumented.any():
            weights[:, instrumented] = first_stage(signal, instrumented)
        moments = weights.T @ signal if instrumented.any() else signal[regressors]
        inverse = np.linalg.inv(moments[:, regressors])
    except np.linalg.LinAlgError:
        return None
    return Solution(inverse @ moments[:, 0], weights @ inverse.T)


def first_stage(correlation: Array, instrumented: Array) -> Array:
    """A column for each instrumented regressor: its coefficients on the other regressors and the instruments."""
    targets = 1 + np.flatnonzero(instrumented)
    sources = np.delete(np.arange(len(correlation)), np.r_[0, targets])
    weights = np.zeros((len(correlation), len(targets)))
    weights[sources] = np.linalg.solve(correlation[np.ix_(sources, sources)], correlation[np.ix_(sources, targets)])
    return weights


def instrument_strength(correlation: Array, instrumented: Array) -> float:
    """The least ratio of what the instruments explain of the instrumented to what they leave (Cragg and Donald)."""
    from scipy.linalg import eigvalsh

    targets = 1 + np.flatnonzero(instrumented)
    with_instruments = np.delete(np.arange(len(correlation)), np.r_[0, targets])
    without = with_instruments[with_instruments <= len(instrumented)]

    def precision(given: Array) -> Array:
        both = np.r_[targets, given]
        return np.linalg.inv(correlation[np.ix_(both, both)])[: len(targets), : len(targets)]

    return float(eigvalsh(precision(with_instruments), precision(without))[0] - 1)


def total_least_squares(precision: Array, noisy: Array) -> Array:
    """The regression with the same share of noise in every `noisy` variable. NaN where that leaves it undetermined."""
    n = int(noisy.sum())
    values, vectors = lapack.greatest_pairs(precision[np.ix_(noisy, noisy)], min(n, 2))
    is_tied = n > 1 and values[1] <= values[0] * (1 + 1e-9)
    coefficients: Array = _solved(vectors[:, -1:].T @ precision[noisy])[0] * (np.nan if is_tied else 1)
    return coefficients


def elementary(precision: Array, noisy: Array) -> Array:
    """Row j puts all the noise on variable j. NaN where that one is not `noisy`, or the response drops out."""
    return np.where(noisy[:, None], _solved(precision), np.nan)


def _solved(relations: Array) -> Array:
    leading = relations[:, :1]
    present = np.abs(leading) > 1e-12 * np.abs(relations).max(axis=1, keepdims=True)
    coefficients: Array = -relations[:, 1:] / np.where(present, leading, np.nan)
    return coefficients
