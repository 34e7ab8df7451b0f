"""Correlations among ordinal and continuous columns: polychoric, polyserial or Pearson's, as each pair needs."""

import numpy as np
from scipy.special import ndtri

from frisch.base.arrays import Array
from frisch.base.steps import OnStep
from frisch.solvers.polychoric import LARGEST_ANGLE, latent_correlations


def mixed_correlations(rows: Array, is_ordinal: Array, on_step: OnStep, weights: Array | None = None) -> Array:
    """The polyserial ones are the moment estimates of Olsson, Drasgow and Dorans (1982). The rows may have gaps."""
    if is_ordinal.all():
        return latent_correlations(rows, on_step, weights)
    values = rows.copy()
    fidelities = np.ones(rows.shape[1])
    for i in np.flatnonzero(is_ordinal):
        seen = ~np.isnan(rows[:, i])
        values[seen, i] = np.unique(rows[seen, i], return_inverse=True)[1]
        fidelities[i] = fidelity(np.bincount(values[seen, i].astype(int), None if weights is None else weights[seen]))
    ordinary = _pearson(values, np.ones(len(rows)) if weights is None else weights)
    largest = np.where(is_ordinal[:, None] | is_ordinal, np.sin(LARGEST_ANGLE), 1)
    correlation: Array = (ordinary / np.outer(fidelities, fidelities)).clip(-largest, largest)
    correlation[np.ix_(is_ordinal, is_ordinal)] = latent_correlations(rows[:, is_ordinal], on_step, weights)
    np.fill_diagonal(correlation, 1)
    return correlation


def fidelity(counts: Array) -> float:
    """The correlation of an item's category numbers with the normal variable behind them, from their counts."""
    if len(counts) < 2:
        return 1.0
    shares = counts / counts.sum()
    numbers = np.arange(len(shares))
    densities = np.exp(-(ndtri(shares.cumsum()[:-1].clip(0, 1)) ** 2) / 2) / np.sqrt(2 * np.pi)
    return float(densities.sum() / np.sqrt(shares @ (numbers - shares @ numbers) ** 2))


def _pearson(rows: Array, weights: Array) -> Array:
    """Each pair from the rows that have both values, or 0 if either is constant in those."""
    present = ~np.isnan(rows)
    values = np.nan_to_num(rows - np.nansum(rows, axis=0) / present.sum(axis=0).clip(1))
    values /= np.abs(values).max(axis=0).clip(np.finfo(float).tiny)
    weighted = present * weights[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        totals = present.T @ weighted
        means = values.T @ weighted / totals
        variances = (values**2).T @ weighted / totals - means**2
        covariances = values.T @ (values * weighted) / totals - means * means.T
        correlation = covariances / np.sqrt(variances * variances.T)
    known: Array = np.where(np.isfinite(correlation), correlation, 0)
    return known
