"""Whether data can be analysed, how near to singular they are, and their correlations in the cheapest form."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from frisch.base.arrays import Array, frozen, rounding_level, squared_norms
from frisch.base.errors import InputError
from frisch.base.notes import leaving_out
from frisch.base.wording import count, listing
from frisch.data.dataset import Dataset
from frisch.data.estimates.definiteness import REPAIR, Indefiniteness, find_indefiniteness
from frisch.data.products import CorrelationProducts
from frisch.solvers.likelihood import adaptive_floor, thin_root


def has_few_rows(data: Dataset) -> bool:
    """There are no more rows than variables, so a sample's covariance is singular whatever the truth."""
    return data.n_samples is not None and data.n_samples <= data.n_variables


def is_wide(data: Dataset) -> bool:
    """The covariance is that of no more rows than variables, so the rows are the cheaper thing to work from."""
    return data.estimate.is_of_filled_rows and has_few_rows(data)


def standardized_rows(data: Dataset) -> Array:
    assert data.estimate.filled_rows is not None
    rows: Array = (data.estimate.filled_rows - data.mean) / data.deviations
    return rows


def correlation_times(data: Dataset, weights: Array) -> Array:
    """correlation @ weights, which for wide data or many variables needs no n x n matrix."""
    return CorrelationProducts(data)(weights)


def correlation_or_root(data: Dataset) -> Array:
    """What `fit_factors` takes: the correlation matrix, or its thin root where the data are wide."""
    if not is_wide(data):
        return data.correlation
    return data.cached("thin root", lambda: thin_root(standardized_rows(data)))


def relative_weights(
    data: Dataset, scale: str, given: Array | float = 1.0, *, inverse: bool = False
) -> tuple[Array, float]:
    """Weights, the largest 1, that pose this scale's problem on standardised variables; and the root of their unit."""
    power = -1 if inverse else 1
    roots = np.sqrt(given) * data.deviations ** (0 if scale == "correlation" else power)
    return (roots / roots.max()) ** 2, float(roots.max())


def eigenvalues(data: Dataset) -> Array:
    """Of the correlation matrix, largest first."""
    return data.cached("eigenvalues", lambda: _eigenvalues(data))


def _eigenvalues(data: Dataset) -> Array:
    if not is_wide(data):
        return frozen(np.linalg.eigvalsh(data.correlation)[::-1])
    rows = standardized_rows(data)
    values = np.zeros(data.n_variables)
    values[: len(rows) - 1] = np.linalg.eigvalsh(rows @ rows.conj().T)[:0:-1] / (len(rows) - 1)
    return frozen(values)


def noise_floor(data: Dataset) -> float:
    """The least share of its variance that a fit leaves to any variable's noise."""
    return adaptive_floor(correlation_or_root(data), eigenvalues(data))


@dataclass(frozen=True)
class Health:
    """Whether a matrix is positive definite, singular or indefinite, and why.

    `condition` is that of the correlation matrix. Those `involved` are in the exact relations, or most to blame.
    """

    state: Literal["positive definite", "singular", "indefinite"]
    detail: str
    condition: float = np.inf
    n_relations: int = 0
    involved: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.state.capitalize()}: {self.detail}"


def health(data: Dataset) -> Health:
    return data.cached("health", lambda: _health(data))


def _health(data: Dataset) -> Health:
    if fault := indefiniteness(data):
        return Health("indefinite", fault.detail, involved=fault.involved)
    values = eigenvalues(data)
    nullity = int((values <= rounding_level(values)).sum())
    if not nullity:
        condition = float(values[0] / values[-1])
        return Health("positive definite", f"condition number {condition:.3g}, no exact relation.", condition)
    relations = count(nullity, "exact relation")
    if data.n_samples and has_few_rows(data):
        why = f"{count(data.n_samples, 'row')} for {count(data.n_variables, 'variable')} leave {relations}."
        return Health("singular", why, n_relations=nullity, involved=data.names)
    null_space = np.linalg.eigh(data.correlation)[1][:, :nullity]
    involved = tuple(data.names[i] for i in np.flatnonzero(squared_norms(null_space) > 1e-12))
    return Health("singular", f"{relations} among {listing(involved)}.", n_relations=nullity, involved=involved)


def require_valid(data: Dataset, *, constants_allowed: bool = False) -> None:
    """Refuse what cannot be a covariance."""
    if fault := indefiniteness(data):
        raise InputError(f"The matrix is indefinite, so it is not the covariance of any data: {fault.detail}", REPAIR)
    if not constants_allowed and (constant := [data.names[i] for i in np.flatnonzero(data.variances == 0)]):
        raise InputError(
            f"This analysis needs every variable to vary, and there is no variance in {listing(constant)}.",
            leaving_out(constant),
        )


def indefiniteness(data: Dataset) -> Indefiniteness | None:
    return data.cached("indefiniteness", lambda: find_indefiniteness(data.estimate, data.names))
