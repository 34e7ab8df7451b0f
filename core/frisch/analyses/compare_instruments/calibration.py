"""Each instrument's slope, intercept and noise against the first, as functions of the covariance and the means."""

from collections.abc import Callable

import numpy as np

from frisch.base.arrays import Array, rescaled
from frisch.base.steps import OnStep
from frisch.data.dataset import Dataset
from frisch.models.factors.fitting import fit_ml
from frisch.models.sampling_errors import Gradient, Sampling

Statistic = Callable[[Array, Array], Array]
"""Of a covariance and the means, in the data's units. Given stacks of both, it returns a stack."""

# 95% of normal differences lie within so many standard deviations.
AGREEMENT = 1.96
_STEP = 1e-6
# The differences are taken in stacks that fit the processor's cache.
_ENTRIES_AT_ONCE = 2**15
_MIN_AT_ONCE = 16


def deming(ratio: float) -> Statistic:
    """Rows of slopes, intercepts and noises, where the second's noise variance is `ratio` times the first's."""

    def statistic(covariance: Array, mean: Array) -> Array:
        unit = covariance[..., 0, 0]
        cross = covariance[..., 1, 0] / unit
        second = covariance[..., 1, 1] / unit
        gap = second - ratio
        root = np.hypot(gap, 2 * np.sqrt(ratio) * cross)
        # The two forms are equal, and each keeps its digits where the other loses them.
        slope = np.where(gap > 0, gap + root, 2 * ratio * cross) / np.where(gap > 0, 2 * cross, root - gap)
        noise = unit * (2 * (second - cross**2) / (second + ratio + root))
        slopes = np.stack([np.ones_like(slope), slope], axis=-1)
        return _calibration(slopes, mean, np.stack([noise, ratio * noise], axis=-1))

    return statistic


def ratio_for(data: Dataset, x: float, y: float) -> float | None:
    """The ratio whose Deming line passes through this point, or None if there is none."""
    if data.n_variables != 2:
        return None
    first, cross, second = data.covariance[np.triu_indices(2)]
    with np.errstate(all="ignore"):
        slope = (y - data.mean[1]) / (x - data.mean[0])
        ratio = (second - slope * cross) / (first - cross / slope)
    return float(ratio) if slope * cross > 0 and 0 < ratio < np.inf else None


def fan(covariance: Array, mean: Array) -> Array:
    """The slope of the second on the first, and that of the first on the second."""
    return np.asarray(covariance[..., 0, 1:] / _variances(covariance))


def differences(covariance: Array, mean: Array) -> Array:
    """The mean of each other instrument less the first, and the lower and upper limits of agreement."""
    bias = mean[..., 1:] - mean[..., :1]
    variances = _variances(covariance)
    spread = np.sqrt((variances[..., 1:] + variances[..., :1] - 2 * covariance[..., 0, 1:]).clip(0))
    return np.stack([bias, bias - AGREEMENT * spread, bias + AGREEMENT * spread], axis=-2)


class OneFactor:
    """Three or more instruments that share one signal. For three it is triple collocation, where that is admissible.

    Near the data, the fit follows the covariance linearly, and that gives its errors.
    """

    def __init__(self, data: Dataset, on_step: OnStep) -> None:
        self._data = data
        self.converged = True
        loadings = _triple(data.correlation)
        if loadings is None:
            fit = fit_ml(data, 1, tolerance=1e-10, on_step=on_step)
            self.converged = fit.converged
            loadings = fit.loadings[:, 0]
            self.noise = np.where(fit.at_floor, 0, fit.noise)
            weighting = fit.noise
        else:
            self.noise = weighting = 1 - loadings**2
        self.loadings = loadings
        n = len(loadings)
        unit = np.eye(n)
        by_loading = unit[:, :, None] * loadings + unit[:, None, :] * loadings[:, None]
        changes = np.concatenate([by_loading, unit[:, :, None] * unit])
        whitening = np.linalg.inv(np.linalg.cholesky(np.outer(loadings, loadings) + np.diag(weighting + 1e-10)))
        inverse = np.linalg.pinv((whitening @ changes @ whitening.T).reshape(2 * n, -1).T)
        self._response = whitening.T @ inverse.reshape(2 * n, n, n) @ whitening

    def calibration(self, covariance: Array, mean: Array) -> Array:
        loadings, noise = self._near(covariance)
        scaled = loadings * self._data.deviations
        return _calibration(scaled / scaled[..., :1], mean, noise * self._data.variances)

    def residuals(self, covariance: Array, mean: Array) -> Array:
        """The correlation that the fit leaves between each pair."""
        loadings = self._near(covariance)[0]
        deviations = self._data.deviations
        firsts, seconds = np.triu_indices(len(deviations), 1)
        correlations = covariance[..., firsts, seconds] / deviations[firsts] / deviations[seconds]
        return np.asarray(correlations - loadings[..., firsts] * loadings[..., seconds])

    def _near(self, covariance: Array) -> list[Array]:
        change = rescaled(covariance - self._data.covariance, 1 / self._data.deviations)
        moves = np.tensordot(change, self._response, ([-2, -1], [1, 2]))
        return np.split(np.r_[self.loadings, self.noise] + moves, 2, axis=-1)


def errors_of(statistic: Statistic, data: Dataset, sampling: Sampling) -> Array:
    """The standard error of each of the statistic's entries, in one list."""
    gradient, units = gradient_of(statistic, data)
    return np.asarray(sampling.errors(gradient) * units)


def gradient_of(statistic: Statistic, data: Dataset) -> tuple[Gradient, Array]:
    """By central differences in each standardised covariance and mean, in units whose squares cannot overflow."""
    n = data.n_variables
    unit = np.eye(n)
    firsts, seconds = np.triu_indices(n)
    left, right = (np.hstack([unit[:, positions], 0 * unit]) for positions in (firsts, seconds))
    means = np.hstack([np.zeros((n, len(firsts))), unit])

    def slopes(terms: slice) -> Array:
        entries = (left.T[terms] * data.deviations)[:, :, None] * (_STEP * right.T[terms] * data.deviations)[:, None, :]
        matrices = np.maximum(entries, entries.swapaxes(1, 2))
        shifts = _STEP * means.T[terms] * data.deviations
        above = statistic(data.covariance + matrices, data.mean + shifts)
        below = statistic(data.covariance - matrices, data.mean - shifts)
        return np.asarray((above - below).reshape(len(shifts), -1) / (2 * _STEP))

    at_once = max(_ENTRIES_AT_ONCE // n**2, _MIN_AT_ONCE)
    mixing = np.vstack([slopes(slice(start, start + at_once)) for start in range(0, means.shape[1], at_once)])
    units = np.abs(mixing).max(axis=0).clip(np.finfo(float).tiny)
    return Gradient(left, right, mean=means, mixing=mixing / units), units


def _variances(covariance: Array) -> Array:
    return covariance.diagonal(axis1=-2, axis2=-1)


def _calibration(slopes: Array, mean: Array, noise: Array) -> Array:
    return np.stack([slopes, mean - slopes * mean[..., :1], noise], axis=-2)


def _triple(correlation: Array) -> Array | None:
    """The standardised loadings of three instruments, if they leave no noise negative."""
    if len(correlation) != 3:
        return None
    opposite = correlation[[1, 0, 0], [2, 2, 1]]
    if opposite.prod() <= 0:
        return None
    loadings: Array = np.sqrt(opposite.prod()) / opposite
    return loadings if np.abs(loadings).max() <= 1 else None
