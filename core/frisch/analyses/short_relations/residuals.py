"""What a combination of the variables does over the rows: its spread, the error of its mean, and any drift."""

from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import Array
from frisch.data.dataset import Dataset
from frisch.data.validity import correlation_times

# A relation whose residual varies more than this share of what its terms do is a tendency, and no balance.
LOOSE = 0.5
_STRETCHES = 12
_MIN_STRETCH = 5
_LEVEL = 0.001
# A residual drifts if the means of its stretches hold more than this share of its variance.
_DRIFT = 0.3


@dataclass(frozen=True)
class Behaviour:
    """`spread` is the standard deviation, and `looseness` is that over what it would be if the terms were unrelated."""

    spread: float
    looseness: float
    mean_error: float
    drifts: bool


def residual(data: Dataset, coefficients: Array, constant: float) -> Array:
    assert data.observations is not None
    used = np.flatnonzero(coefficients)
    return np.asarray(data.observations[:, used] @ coefficients[used] - constant)


def behaviour(data: Dataset, coefficients: Array) -> Behaviour:
    """A balance cancels the slow swings of its flows, so its mean's error comes from its own rows, by batch means."""
    terms = coefficients * data.deviations
    size = float(np.hypot.reduce(terms, initial=0))
    looseness = float(np.sqrt(max(terms / size @ correlation_times(data, terms / size), 0)))
    spread = size * looseness
    if data.observations is None:
        return Behaviour(spread, looseness, 0.0, drifts=False)
    # Rounding leaves this much of an exact balance, and so does the tolerance of the means of rows with gaps.
    least = float(1e-12 * np.abs(coefficients * data.mean).sum() + 1e-8 * size)
    values = residual(data, coefficients, float(coefficients @ data.mean)) / size
    values = values[~np.isnan(values)]
    share = _slow_share(values) if looseness > 1e-7 else 0.0
    n_rows = min(data.effective_n or 1, max(len(values), 1))
    error = spread * np.sqrt(max(1 / n_rows, share / (_STRETCHES - 1)))
    return Behaviour(spread, looseness, float(max(error, least)), share > _DRIFT)


def _slow_share(values: Array) -> float:
    """The share of the variance that lies between stretches of rows, or 0 if chance would explain it."""
    from scipy.special import betaincc

    length = len(values) // _STRETCHES
    stretches = values[len(values) - length * _STRETCHES :].reshape(_STRETCHES, length)
    if length < _MIN_STRETCH or not stretches.var():
        return 0.0
    share = float(min(stretches.mean(axis=1).var() / stretches.var(), 1))
    return share if betaincc((_STRETCHES - 1) / 2, (stretches.size - _STRETCHES) / 2, share) < _LEVEL else 0.0
