"""The limit that a good row's distance passes only as often as was asked for."""

from dataclasses import dataclass, replace

import numpy as np

from frisch.base.arrays import Array

# A log distance so many interquartile ranges above the upper quartile is of a bad row, and does not set the limit.
_FENCE = 4
# Where so many rows are expected above the limit, their own quantile is surer than any formula for its tail.
_ENOUGH_ABOVE = 20
_ENOUGH_FOR_DECILE = 50
_LEAST_FREEDOM = 3
_LEAST_RATE = 1e-100


@dataclass(frozen=True)
class Limit:
    """Good rows' distances go as `scale` times a chi-square on `freedom` degrees, and pass `value` at this `rate`."""

    value: float
    rate: float
    scale: float
    freedom: float

    @classmethod
    def of(cls, distances: Array, rate: float) -> "Limit":
        """By the mean and variance of these distances (Box, 1954)."""
        lower, upper = np.quantile(distances, [0.25, 0.75])
        if upper > lower > 0:
            distances = distances[distances <= upper * (upper / lower) ** _FENCE]
        mean = max(float(distances.mean()), 1e-12)
        scale = max(float(distances.var(ddof=1)) / (2 * mean), 1e-6 * mean)
        value = float(scale * _upper_point(mean / scale, rate))
        if len(distances) * rate >= _ENOUGH_ABOVE:
            value = float(np.quantile(distances, 1 - rate, method="higher")) * (1 + 1e-9)
        return cls(value, rate, scale, mean / scale)

    @classmethod
    def of_series(cls, distances: Array, rate: float) -> "Limit":
        """For distances in time, which may be worth only a few independent ones. Student's t allows for that."""
        from scipy.special import ndtr, stdtrit

        roots = np.cbrt(distances)
        roots -= roots.mean()
        persistence = np.clip(roots[1:] @ roots[:-1] / max(roots @ roots, 1e-300), 0, 1)
        freedom = max(len(roots) * (1 - persistence) / (1 + persistence) - 1, _LEAST_FREEDOM)
        stricter = max(float(ndtr(stdtrit(freedom, rate) * np.sqrt(1 + 1 / freedom))), _LEAST_RATE)
        return replace(cls.of(distances, min(stricter, rate)), rate=rate)

    @classmethod
    def of_most(cls, distances: Array, rate: float) -> "Limit":
        """From the median and the ninth decile, for rows of which up to a tenth are the bad ones being looked for.

        The cube root of a chi-square is nearly normal (Wilson and Hilferty, 1931).
        """
        from scipy.special import ndtri

        median, decile = np.cbrt(np.quantile(distances, [0.5, 0.9]))
        if decile <= median or len(distances) < _ENOUGH_FOR_DECILE:
            return cls.of(distances, rate)
        value = float(median + (decile - median) * ndtri(1 - rate) / ndtri(0.9)) ** 3
        return replace(cls.of(distances, rate), value=value)

    @property
    def typical(self) -> float:
        return self.scale * self.freedom

    def comparable(self, distances: Array, counts: Array, n_variables: int) -> Array:
        """The distances of rows with only `counts` values, enlarged so that the one limit serves them too."""
        if counts.min() == n_variables:
            return distances
        points = _upper_point(self.freedom * np.arange(n_variables + 1).clip(1) / n_variables, self.rate)
        return np.asarray(distances * (points[-1] / points)[counts])


def _upper_point(freedom: float | Array, rate: float) -> Array:
    from scipy.special import chdtri

    return np.asarray(chdtri(freedom, rate))
