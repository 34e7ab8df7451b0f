"""Whether an estimate could be the covariance of any data."""

from typing import NamedTuple

import numpy as np

from frisch.base.arrays import NEGATIVE_TOLERANCE, Array, largest_entry, plus_diagonal, rounding_level
from frisch.base.errors import InputError
from frisch.base.limits import eigen_threads_for
from frisch.base.notes import Remedy
from frisch.base.wording import listing
from frisch.data.estimates.base import Estimate

REPAIR = Remedy("Find the nearest valid matrix", "repair")


class Indefiniteness(NamedTuple):
    """What is wrong, as the end of a sentence, and the variables most to blame."""

    detail: str
    involved: tuple[str, ...]


def require_in_range(estimate: Estimate, names: tuple[str, ...]) -> None:
    if unusable := [names[i] for i in np.flatnonzero(_out_of_range(estimate))]:
        raise InputError(f"The values of {listing(unusable)} are too large or too small to square. Change their unit.")


def find_indefiniteness(estimate: Estimate, names: tuple[str, ...]) -> Indefiniteness | None:
    """None for a valid matrix, which costs one Cholesky factorisation at most."""
    variances = estimate.variances
    require_in_range(estimate, names)
    if estimate.is_of_filled_rows:
        return None
    if negative := tuple(names[i] for i in np.flatnonzero(variances < 0)):
        return Indefiniteness(f"the variance of {listing(negative)} is negative.", negative)
    if idle := tuple(names[i] for i in np.flatnonzero(variances == 0) if estimate.covariance[i].any()):
        return Indefiniteness(f"{listing(idle)} cannot covary with a variance of 0.", idle)
    with np.errstate(over="ignore", invalid="ignore"):
        correlation = estimate.correlation
    if _has_cholesky_factor(correlation):
        return None
    i, j = largest_entry(np.abs(correlation))
    largest = abs(correlation[i, j])
    if largest > 1 + 1e-6:
        detail = f"the correlation of {names[i]} with {names[j]} would be {largest:.6g} in size, which is above 1."
        return Indefiniteness(detail, (names[i], names[j]))
    values, vectors = np.linalg.eigh(correlation)
    if values[0] >= -rounding_level(values):
        return None
    blame = np.abs(vectors[:, values < 0]) ** 2 @ -values[values < 0]
    blamed = tuple(names[i] for i in np.argsort(-blame, kind="stable")[:3] if blame[i] > blame.max() / 5)
    detail = f"its least eigenvalue, as a correlation matrix, is {values[0]:.3g}. Most to blame: {listing(blamed)}."
    return Indefiniteness(detail, blamed)


def _has_cholesky_factor(correlation: Array) -> bool:
    try:
        # A woken NumPy thread spins for 0.1 s afterwards, on the core that the solver's own BLAS is about to need.
        with eigen_threads_for(len(correlation)):
            factor = np.linalg.cholesky(plus_diagonal(correlation, NEGATIVE_TOLERANCE))
    except np.linalg.LinAlgError:
        return False
    return bool(np.isfinite(factor.diagonal()).all())


def _out_of_range(estimate: Estimate) -> Array:
    """The variables whose variance overflows or underflows."""
    sizes = np.abs(estimate.variances)
    lost: Array = ~np.isfinite(sizes) | ((sizes > 0) & (sizes < np.finfo(float).tiny))
    if estimate.is_sample:
        assert estimate.rows is not None
        for i in np.flatnonzero(sizes == 0):
            lost[i] = (estimate.rows[:, i] != estimate.rows[0, i]).any()
    return lost
