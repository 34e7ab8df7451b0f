"""Rotation criteria. Each maps a pattern L to the value that is minimised and its gradient with respect to L."""

from collections.abc import Callable

import numpy as np

from frisch.base.arrays import Array, squared_norms

Criterion = Callable[[Array], tuple[float, Array]]
PROMAX_POWER = 4
GEOMIN_DELTA = 0.01


def varimax(pattern: Array) -> tuple[float, Array]:
    """Kaiser (1958): minus the sum over the factors of the variance of their squared loadings."""
    squares = pattern * pattern
    n = len(pattern)
    centred = squares - squares.sum(axis=0) / n
    return -float(np.vdot(centred, centred)) / n, pattern * centred * (-4 / n)


def quartimin(pattern: Array) -> tuple[float, Array]:
    """Carroll (1953): the sum of L_ij^2 L_ik^2 over variables i and factors j != k, divided by 4 n."""
    squares = pattern * pattern
    gradient = pattern * (squares.sum(axis=1, keepdims=True) - squares) / len(pattern)
    return float(np.vdot(pattern, gradient)) / 4, gradient


def geomin(pattern: Array) -> tuple[float, Array]:
    """Yates (1987), in Browne's (2001) form: the mean over variables of the geometric mean of L_ij^2 + delta."""
    squares = pattern * pattern + GEOMIN_DELTA
    means = np.exp(np.log(squares).mean(axis=1, keepdims=True))
    return float(means.mean()), pattern / squares * means * (2 / pattern.size)


def target_distance(pattern: Array, target: Array) -> tuple[float, Array]:
    """Browne (1972): the squared distance from the entries of the target that are not NaN, divided by n."""
    misses = np.where(np.isnan(target), 0, pattern - target)
    return float(np.vdot(misses, misses)) / len(pattern), misses * (2 / len(pattern))


def promax(loadings: Array, directions: Array) -> Array:
    """Hendrickson and White: the least-squares map of the varimax loadings onto a power of themselves."""
    simple = loadings @ directions
    target = np.sign(simple) * np.abs(simple) ** PROMAX_POWER
    mapping = np.linalg.lstsq(loadings, target / np.abs(target).max(axis=0))[0]
    inverse = np.linalg.inv(mapping)
    oblique: Array = inverse.T / np.sqrt(squared_norms(inverse))
    return oblique
