"""The decomposition that denoising uses unless it is given another."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from frisch.base.arrays import Array, plus_diagonal, squared_norms
from frisch.base.errors import InputError
from frisch.base.notes import Remedy
from frisch.base.steps import OnStep
from frisch.base.wording import count
from frisch.data.dataset import Dataset
from frisch.data.dependence import independent_rows
from frisch.data.model import FactorModel
from frisch.data.validity import correlation_or_root, eigenvalues, has_few_rows, health
from frisch.models.factors.fit_indices import bic, degrees_of_freedom, discrepancy
from frisch.models.factors.fitting import fit_ml
from frisch.models.held_out import can_hold_out, predictive_rank
from frisch.models.rank.estimate import Detected, detect_rank, drop_columns, eigen_threads
from frisch.results.decomposition import FittedDecomposition, principal_loadings
from frisch.solvers.likelihood import loadings_for_noise

Basis = Literal["held_out", "counted", "given_rank", "known_noise", "harmless", "cautious"]
# These three were tuned on simulated rows. A fit must beat the unrestricted covariance by this much in BIC.
_EVIDENCE = 4
# Failing that, it must leave no more than this share of the error if the noise is really in equal shares.
_HARMLESS = 0.55
# Failing that too, the noise is less than the equal share by this many variables' worth.
_CAUTION = 2
_SINGULAR = 1e-12
_FITTED = "A model with {factors} was fitted to the correlation matrix by maximum likelihood."
_METHODS: dict[Basis, str] = {
    "held_out": f"{_FITTED} That number had the best likelihood on held-out rows, in five folds.",
    "counted": _FITTED,
    "given_rank": _FITTED,
    "known_noise": "The noise was taken as known, and the loadings of {factors} were fitted by maximum likelihood.",
    "harmless": f"{_FITTED} The data cannot confirm it, but it also removes noise that is in equal shares.",
    "cautious": (
        "No factor model was clearly better than the unrestricted covariance, so each variable's noise was taken as "
        "the same share of its variance, somewhat less than the smallest eigenvalue of the correlation matrix."
    ),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class DenoisingFit(FittedDecomposition):
    """A fit, and what its noise rests on. The derived columns `left_out` are denoised through those they come from."""

    title: ClassVar[str] = "Maximum-likelihood fit"

    left_out: tuple[int, ...]
    basis: Basis

    @property
    def settled(self) -> bool:
        return self.basis not in ("harmless", "cautious")

    def _model(self) -> FactorModel:
        return replace(super()._model(), derived=self.left_out)

    def methods(self) -> str:
        return _METHODS[self.basis].format(factors=count(self.rank, "factor"))


@dataclass(frozen=True, eq=False)
class _Solution:
    basis: Basis
    loadings: Array
    noise: Array
    objective: float = np.nan
    converged: bool = True


def denoising_fit(data: Dataset, rank: int | None, noise_sd: float | None, on_step: OnStep) -> DenoisingFit:
    """The fit at `rank`, or with the known noise, or else the one that predicts best if that settles the noise."""
    chosen = detect_rank(data, on_step)
    tested = drop_columns(data, chosen.left_out)
    matrix = correlation_or_root(tested)
    most = min(matrix.shape) - 1
    if rank is not None and rank > most:
        raise InputError(
            f"With {count(tested.n_variables, 'variable')} and {count(data.n_samples or 0, 'row')}, "
            f"{count(rank, 'factor')} would leave nothing for noise. The most that can be used is {most}.",
            Remedy("Let the data choose", "set_options", {"rank": None}),
        )
    with eigen_threads(data):
        if noise_sd is not None:
            found = _with_known_noise(tested, rank, noise_sd)
        elif rank is not None:
            found = _at_rank(tested, rank, "given_rank", on_step)
        else:
            found = _chosen(tested, chosen, on_step)
    left_out = list(chosen.left_out)
    if found.basis == "cautious" and left_out and not health(data).n_relations:
        # With no model of the others to go by, a tight relation is no sign that a column was computed from them.
        found = _cautious(data)
        left_out = []
    kept = np.delete(np.arange(data.n_variables), left_out)
    loadings = np.zeros((data.n_variables, found.loadings.shape[1]), matrix.dtype)
    noise = np.zeros(data.n_variables)
    loadings[kept] = found.loadings
    noise[kept] = found.noise
    if left_out:
        # Both sides come from one estimate: with gaps, `matrix` differs a little, and near relations magnify that.
        rows = data.correlation[kept]
        formulas = np.linalg.lstsq(rows[:, kept], rows[:, left_out], rcond=_SINGULAR)[0].conj().T
        loadings[left_out] = formulas @ found.loadings
        noise[left_out] = squared_norms(formulas * np.sqrt(found.noise))
    return DenoisingFit(
        data=data,
        converged=found.converged,
        noise=noise * data.variances,
        rank=loadings.shape[1],
        objective=found.objective,
        gap=np.nan,
        fitted_loadings=principal_loadings(loadings),
        left_out=tuple(left_out),
        basis=found.basis,
    )


def _chosen(data: Dataset, counted: Detected, on_step: OnStep) -> _Solution:
    rank = min(counted.rank, min(correlation_or_root(data).shape) - 1)
    if counted.noise_free:
        return _at_rank(data, rank, "counted", on_step)
    basis: Basis = "held_out" if can_hold_out(data) else "counted"
    found = _at_rank(data, predictive_rank(data, rank, on_step), basis, on_step)
    if _settles_noise(data, found):
        return found
    return replace(found, basis="harmless") if _is_harmless(data, found) else _cautious(data)


def _at_rank(data: Dataset, rank: int, basis: Basis, on_step: OnStep) -> _Solution:
    start = None
    if degrees_of_freedom(data, rank) < 0:
        # Many splits fit exactly, and the one nearest to equal shares does least harm if it is the wrong one.
        start = np.full(data.n_variables, eigenvalues(data)[rank:].mean())
    fit = fit_ml(data, rank, start, on_step=on_step)
    return _Solution(basis, fit.loadings, fit.noise, fit.objective, fit.converged)


def _settles_noise(data: Dataset, found: _Solution) -> bool:
    """Whether the model fits too well for chance. If not, more sources with far less noise are as good an account."""
    misfit = discrepancy(data, found.objective)
    if has_few_rows(data) or np.isinf(misfit):
        return True
    return bic(data, found.loadings.shape[1], misfit, independent_rows(data) or 0) < -_EVIDENCE


def _is_harmless(data: Dataset, found: _Solution) -> bool:
    """Whether it also does well on the rival account: one relation, and the same share of noise in every variable."""
    if degrees_of_freedom(data, found.loadings.shape[1]) < 0:
        return False
    share = eigenvalues(data)[-1]
    removed = np.linalg.inv(data.correlation).diagonal().real * found.noise * (2 * share - found.noise)
    return bool(1 - removed.mean() / share < _HARMLESS)


def _cautious(data: Dataset) -> _Solution:
    """With any relation at all, the least eigenvalue is an average of the noise shares. Less than that is removed."""
    n = data.n_variables
    share = eigenvalues(data)[-1] * max(1 - _CAUTION / n, 1 / 3)
    noise = np.full(n, share)
    return _Solution("cautious", np.linalg.cholesky(plus_diagonal(data.correlation, -noise)), noise)


def _with_known_noise(data: Dataset, rank: int | None, noise_sd: float) -> _Solution:
    noise = (noise_sd / data.deviations).clip(1e-6, 1) ** 2
    loadings, sizes = loadings_for_noise(correlation_or_root(data), noise)
    if rank is None:
        # Noise alone gives eigenvalues up to the edge of Marchenko and Pastur.
        edge = (1 + np.sqrt(data.n_variables / (independent_rows(data) or np.inf))) ** 2
        rank = int((sizes > edge).sum())
    return _Solution("known_noise", loadings[:, :rank], noise)
