"""Weights that make heavy-tailed rows behave like normal ones."""

from collections.abc import Iterator

import numpy as np

from frisch.base.arrays import Array, plus_diagonal, rescaled, squared_norms
from frisch.base.steps import OnStep, Step
from frisch.solvers.likelihood import thin_root

# A row that is given less weight than this is reported as an outlier.
NOTABLE_WEIGHT = 0.25
_BLOCK_NUMBERS = 2**19
_QUANTILES = 1001
# The degrees of freedom of the multivariate t whose maximum-likelihood weights tame heavy tails.
_TAIL_FREEDOM = 3
_MAX_REWEIGHTINGS = 8
# A weight that underflowed to 0 would make its row's distance NaN.
_LEAST_WEIGHT = 1e-100


def is_long(rows: Array) -> bool:
    """There are enough rows for each variable that distances from the mean say something about the tails."""
    return bool(len(rows) >= 1.25 * rows.shape[1] + 5)


def tail_weights(rows: Array, deviations: Array, on_step: OnStep) -> Array:
    """Weights, with a median of 1, that stop far-out rows from passing for factors.

    They are those of a multivariate t fit, from each row's distance to the others. As n grows they become Tyler's.
    """
    n_rows, n = rows.shape
    row_weights = np.ones(n_rows)
    for _ in range(_MAX_REWEIGHTINGS):
        on_step(Step(stage="Weighting the rows"))
        leverages = row_weights * _distances(rows, deviations, row_weights)
        distances = leverages / np.maximum(1 - row_weights / row_weights.sum() - leverages, 1e-12) / row_weights
        previous = row_weights
        row_weights = _t_weights(distances, n)
        if np.abs(np.log(row_weights / previous)).max() < 0.1 / np.sqrt(n):
            break
    return row_weights


def weighting_efficiency(n: int) -> float:
    """The share of the rows that an unweighted normal sample would need to be as precise."""
    return (n + _TAIL_FREEDOM) / (n + _TAIL_FREEDOM + 2)


def normal_shrinkage(n: int, is_complex: bool) -> float:
    """The share of their variance that normal rows keep once they are weighted."""
    from scipy.special import gammaincinv

    distances = gammaincinv(n if is_complex else n / 2, (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    row_weights = _t_weights(distances, n)
    return float(row_weights @ distances / distances.sum())


def _t_weights(distances: Array, n: int) -> Array:
    typical = max(np.median(distances), _LEAST_WEIGHT * distances.max())
    row_weights = 1 / (_TAIL_FREEDOM / n + distances / typical)
    return np.asarray(row_weights / np.median(row_weights))


def weighted_matrix(rows: Array, deviations: Array, row_weights: Array) -> Array:
    """The correlation matrix of the weighted rows, or its thin root where they are no more than the variables."""
    if len(rows) > rows.shape[1]:
        scatter = _scatter(rows, deviations, row_weights)[1]
        return rescaled(scatter, scatter.diagonal().real ** -0.5)
    root = thin_root(_weighted_rows(rows, deviations, row_weights), row_weights)
    return np.ascontiguousarray(root / np.sqrt(squared_norms(root))[:, None])


def _distances(rows: Array, deviations: Array, row_weights: Array) -> Array:
    """Each row's leverage over its weight. Unless the rows are long, a ridge keeps the leverages away from 1."""
    n_rows, n = rows.shape
    if n_rows > n:
        mean, scatter = _scatter(rows, deviations, row_weights)
        if not is_long(rows):
            scatter = plus_diagonal(scatter, _ridge(scatter))
        return np.concatenate([squared_norms(white) for white in whitened(rows, mean, deviations, scatter)])
    weighted = _weighted_rows(rows, deviations, row_weights)
    gram = weighted @ weighted.conj().T
    ridge = _ridge(gram)
    return np.asarray((1 - ridge * np.linalg.inv(plus_diagonal(gram, ridge)).diagonal().real) / row_weights)


def _ridge(products: Array) -> float:
    values = np.linalg.eigvalsh(products)
    return float(max(np.median(values) / 4, 1e-9 * values[-1]))


def _weighted_rows(rows: Array, deviations: Array, row_weights: Array) -> Array:
    return np.asarray((rows - row_weights @ rows / row_weights.sum()) / deviations * np.sqrt(row_weights)[:, None])


def _scatter(rows: Array, deviations: Array, row_weights: Array) -> tuple[Array, Array]:
    """The weighted mean, and the weighted sums of products about it of the standardised rows."""
    mean = row_weights @ rows / row_weights.sum()
    blocks = ((rows[part] - mean) / deviations * np.sqrt(row_weights[part])[:, None] for part in _parts(rows))
    return mean, np.asarray(sum(block.T @ block.conj() for block in blocks))


def whitened(rows: Array, mean: Array, deviations: Array, scatter: Array) -> Iterator[Array]:
    """Some rows at a time, under the symmetric whitening, which keeps each column close to its own variable."""
    values, vectors = np.linalg.eigh(scatter)
    inverse_root = (vectors / np.sqrt(values.clip(1e-15 * values[-1]))) @ vectors.conj().T
    whitener = inverse_root.T / deviations[:, None]
    return ((rows[part] - mean) @ whitener for part in _parts(rows))


def _parts(rows: Array) -> Iterator[slice]:
    size = max(_BLOCK_NUMBERS // rows.shape[1], 256)
    return (slice(start, start + size) for start in range(0, len(rows), size))
