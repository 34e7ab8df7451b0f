"""Proposition 17: rows of signal and rows of noise that add up to the data, and have just the split's covariances.

The estimate of the signal varies too little: its covariance falls short of the signal's by the uncertainty R = L L*.
Adding L V makes that up, for any orthonormal rows V that are orthogonal to the data's and to the constant.
"""

from dataclasses import replace

import numpy as np

from frisch.arrays import Array, rescaled
from frisch.dataset import Dataset
from frisch.decomposition import Decomposition
from frisch.health import health, is_wide, standardized_rows

_SAME = 1e-7


def adds_up(data: Dataset, decomposition: Decomposition) -> bool:
    """Signal and noise add up to the covariance of these very rows."""
    own = data if data.matrix is None else replace(data, matrix=None)
    # A product with one vector tells, and needs nothing n x n.
    probe = np.random.default_rng(0).standard_normal(data.n_variables)
    if is_wide(own):
        rows = standardized_rows(own)
        actual = rows.T @ (rows.conj() @ probe) / (len(rows) - 1)
    else:
        actual = own.correlation @ probe
    loadings, noise = decomposition.loadings / own.deviations[:, None], decomposition.noise / own.variances
    modelled = loadings @ (loadings.conj().T @ probe) + noise * probe
    return bool(np.linalg.norm(actual - modelled) <= _SAME * np.linalg.norm(actual))


def missing_part(data: Dataset, decomposition: Decomposition) -> Array:
    """L, in the data's units, with as few columns as it can have."""
    if not decomposition.noise.any():
        return np.zeros((data.n_variables, 0))
    # Scaled by the noise, R has eigenvalues from 0 to 1 however small the noise is.
    scales = np.sqrt(np.where(decomposition.noise > 0, decomposition.noise, data.variances))
    values, vectors = np.linalg.eigh(rescaled(decomposition.uncertainty, 1 / scales))
    most = decomposition.rank + int((decomposition.noise > 0).sum()) - _span(data)
    first = max(len(values) - most, int((values <= 0).sum()))
    return np.asarray(vectors[:, first:] * np.sqrt(values[first:]) * scales[:, None])


def rows_needed(data: Dataset, missing: Array) -> int:
    return _span(data) + len(missing.T) + 1


def free_rows(data: Dataset, missing: Array, seed: int) -> Array:
    """One choice of L V, as rows to add to the estimate of the signal."""
    rows = standardized_rows(data)
    free = np.random.default_rng(seed).standard_normal((len(rows), missing.shape[1]))
    if not missing.size:
        return np.zeros_like(rows)
    values, vectors = np.linalg.eigh(data.correlation.conj())
    spanning = slice(data.n_variables - _span(data), None)
    basis = rows @ (vectors[:, spanning] / np.sqrt(values[spanning] * (len(rows) - 1)))
    # The second pass removes what rounding left of the first.
    for _ in range(2):
        free = free - free.mean(axis=0)
        free = np.linalg.qr(free - basis @ (basis.conj().T @ free))[0]
    return np.asarray(np.sqrt(len(rows) - 1) * free @ missing.T)


def _span(data: Dataset) -> int:
    return data.n_variables - health(data).n_relations
