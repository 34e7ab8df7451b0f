"""The balances that the user states: reading them, testing them, and making them fit to impose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from frisch.analyses.short_relations.relation import found_relation
from frisch.analyses.short_relations.residuals import behaviour
from frisch.analyses.short_relations.whitened import Whitened
from frisch.base.arrays import Array
from frisch.base.balance_text import parse_balance
from frisch.base.errors import InputError
from frisch.base.notes import Remedy
from frisch.data.dataset import Dataset
from frisch.models.sampling_errors import Z_95

LEVEL = 0.01
# The mean of a rounded total is off by less than this share of its deviation.
_ROUNDING = 1e-2
Outcome = Literal["holds", "nearly holds", "has an offset", "drifts", "fails"]


@dataclass(frozen=True, eq=False)
class Stated:
    """A balance as typed, with a coefficient for each variable."""

    text: str
    coefficients: Array
    constant: float


@dataclass(frozen=True)
class BalanceTest:
    """How a stated balance fares in the data.

    `leak` is the variance of the signal in its residual over that of the noise, and `p_value` tests that it is 0.
    `offset` is the residual's mean, with a 95% `offset_margin`; they are None for a matrix. Where the balance fails but
    its variables obey another, that one is `instead`.
    """

    text: str
    outcome: Outcome
    leak: float
    p_value: float
    spread: float
    offset: float | None
    offset_margin: float | None
    instead: str | None


def read_balances(data: Dataset, texts: Sequence[str]) -> list[Stated]:
    stated = []
    for text in filter(None, map(str.strip, texts)):
        balance = parse_balance(text, data.names)
        coefficients = np.array([balance.terms.get(name, 0.0) for name in data.names])
        with np.errstate(over="ignore"):
            size = np.abs(coefficients * data.deviations).max()
        if not 1e-200 < size < 1e200:
            raise InputError(f"The coefficients of the balance {text!r} are too large or too small to work with.")
        stated.append(Stated(text, coefficients, balance.constant))
    return stated


def tested(fit: Whitened, balance: Stated, limits: Array, tolerance: float) -> BalanceTest:
    """A set of k variables holds a relation if its leak is within `limits[k]`."""
    from scipy.special import ndtri

    coefficients = balance.coefficients
    measured = fit.substituted(coefficients)
    leak = fit.leak(measured) if measured.any() else 0.0
    p_value = fit.p_value(measured, 0) if measured.any() else np.nan
    outcome: Outcome = "nearly holds" if p_value < LEVEL else "holds"
    residual = behaviour(fit.data, coefficients)
    offset = margin = instead = None
    if fit.data.observations is not None:
        offset = float(coefficients @ fit.data.mean - balance.constant)
        margin = Z_95 * residual.mean_error
        if abs(offset) > -ndtri(LEVEL / 2) * residual.mean_error:
            outcome = "has an offset"
    if residual.drifts:
        outcome = "drifts"
    if p_value < LEVEL and leak > tolerance:
        outcome = "fails"
        support = tuple(np.flatnonzero(measured).tolist())
        if len(support) <= fit.rank + 1:
            best = found_relation(fit, support, rounds=True)
            instead = best.text() if fit.leak(best.estimates) <= limits[len(support)] else None
    return BalanceTest(balance.text, outcome, leak, p_value, residual.spread, offset, margin, instead)


def independent(fit: Whitened, balances: Sequence[Stated]) -> list[Stated]:
    """Without those that follow from the ones before them, or from the identities."""
    data = fit.data
    kept: list[Stated] = []
    columns = np.zeros((data.n_variables, 0))
    constants = np.zeros(0)
    for balance in balances:
        measured = fit.substituted(balance.coefficients)
        if not measured.any():
            continue
        constant = balance.constant + (measured - balance.coefficients) @ data.mean
        terms = measured * data.deviations
        size = np.abs(terms).max()
        weights = np.linalg.lstsq(columns, terms / size)[0]
        if np.abs(terms / size - columns @ weights).max() > 1e-9:
            kept.append(balance)
            columns = np.column_stack([columns, terms / size])
            constants = np.append(constants, constant / size)
        elif not np.isclose(weights @ constants, constant / size, atol=_ROUNDING if fit.derived else 1e-8):
            raise InputError(
                f"The balance {balance.text!r} contradicts those before it, so they cannot all be imposed.",
                Remedy("Only test them", "set_options", {"impose": False}),
            )
    return kept


def balanced_mean(fit: Whitened, imposed: Sequence[Stated]) -> Array:
    """The nearest means that obey the balances. The noisier a variable, the more of the adjustment it takes."""
    mean = fit.data.mean
    if not imposed or fit.data.observations is None:
        return mean
    white = np.array([fit.substituted(balance.coefficients) * fit.units for balance in imposed])
    offsets = np.array([balance.coefficients @ mean - balance.constant for balance in imposed])
    sizes = np.abs(white).max(axis=1)
    shift = fit.units * np.linalg.lstsq(white / sizes[:, None], offsets / sizes)[0]
    if fit.derived:
        shift[list(fit.derived)] = fit.formulas @ shift
    return np.asarray(mean - shift)
