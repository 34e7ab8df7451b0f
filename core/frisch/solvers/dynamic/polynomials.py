"""Monic polynomials 1 + c[0] z + c[1] z² + ..., each held as the coefficients after its leading 1."""

import numpy as np

from frisch.base.arrays import Array


def monic(coefficients: Array, powers: Array) -> Array:
    """The values at each bin. Row l of `powers` is z to the power l."""
    values: Array = powers[0] + coefficients @ powers[1 : len(coefficients) + 1]
    return values


def is_stable(coefficients: Array) -> bool:
    """Whether every pole lies inside the unit circle, by the Schur-Cohn recursion."""
    remaining = coefficients.tolist()
    while remaining:
        reflection = remaining.pop()
        if not abs(reflection) < 1:
            return False
        pairs = zip(remaining, reversed(remaining), strict=True)
        remaining = [(own - reflection * mirrored) / (1 - reflection**2) for own, mirrored in pairs]
    return True


def stabilized(coefficients: Array) -> Array:
    """The polynomial with any pole on or outside the unit circle mirrored to just inside it."""
    if is_stable(coefficients):
        return coefficients
    poles = np.roots(np.append(1, coefficients))
    outside = np.abs(poles) > 0.999
    poles[outside] = 0.99 / poles[outside].conj()
    return np.asarray(np.poly(poles).real[1:])
