"""Columns that were computed from others, such as a total: the identities that they obey, and which ones they are.

Such a column shares the noise of its terms. In a fit that noise would take up a factor, and so hide a balance.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from frisch.analyses.short_relations.rank import information_criterion, relation_rank
from frisch.analyses.short_relations.relation import Relation, found_relation
from frisch.analyses.short_relations.residuals import LOOSE
from frisch.analyses.short_relations.whitened import EXACT_ROWS, Whitened, rows_worth
from frisch.base.arrays import Array, squared_norms
from frisch.base.steps import OnStep
from frisch.data.dataset import Dataset
from frisch.models.rank.derived import likely_derived, tight_relations
from frisch.models.rank.estimate import drop_columns, estimate_rank
from frisch.solvers.balances.search import shortest_basis

# An identity is taken to leave at least this share of a variance, which is more than the arithmetic's error.
_LEAST_ERROR = 1e-12
# A variable whose squared weight is so many times its sampling variance may be a term of an identity.
_CLEAR = 16
_MAX_SWAPS = 24
_PROBE_ROWS = 20_000
# In BIC, for each sign that a term is the computed one: that it is the last, and that it is alone on its side.
_HINT = 4
# Ways so close in BIC are told apart by the number of terms in their balances.
_CLOSE = 16
_MAX_RIVALS = 2
# Beyond so many variables times identities, each way gets one fit and no search.
_SMALL = 200


class _Way(NamedTuple):
    """The `columns` left out, and the best `rank` for the `rest`."""

    criterion: float
    columns: tuple[int, ...]
    rest: Dataset
    rank: int


def derived_columns(data: Dataset, rank: int | None, on_step: OnStep) -> tuple[int, ...]:
    """One column for each identity, without which the others have independent noise."""
    relations, are_exact = tight_relations(data)
    estimate = estimate_rank(data, on_step)
    n_identities = relations.shape[1]
    # The repair of a matrix makes relations that its variables do not have.
    if not n_identities or data.estimate.is_repaired or (estimate.noise_free and n_identities > 1):
        return ()
    derived = likely_derived(relations)[0]
    if rank is not None and rank >= data.n_variables - n_identities:
        return ()
    found = identities(data, n_identities, False, on_step)
    derived = _best_swapped(data, found, derived, rank, on_step)
    if are_exact or all(_is_only_rounding(data, relation) for relation in found):
        return derived
    # A tight relation that hides no other may as well be a balance among precise meters.
    hides = n_identities + _n_balances(drop_columns(data, derived), on_step) > _n_balances(data, on_step)
    return derived if hides else ()


def identities(data: Dataset, n_identities: int, rounds: bool, on_step: OnStep) -> list[Relation]:
    """The shortest basis of the tightest relations, whose only noise is that of rounding."""
    if not n_identities:
        return []
    values, vectors = np.linalg.eigh(data.correlation)
    error = max(values[n_identities - 1], _LEAST_ERROR)
    sizes = (values[n_identities:] / error).clip(2)[::-1]
    span = vectors[:, n_identities:][:, ::-1]
    fit = Whitened(data, np.full(data.n_variables, error), sizes, span, rows_worth(data, on_step), converged=True)
    chance = squared_norms(span / np.sqrt(sizes)) / fit.freedom
    terms = np.flatnonzero(squared_norms(vectors[:, :n_identities]) > _CLEAR * chance)
    left, lengths, _ = np.linalg.svd(fit.signal[terms], full_matrices=False)
    signal = (left * lengths)[:, : len(terms) - n_identities]
    supports = shortest_basis(signal, np.ones(len(terms) + 1), np.zeros((len(terms), 0)), on_step=on_step)
    found = (found_relation(fit, tuple(terms[list(support)].tolist()), rounds) for support in supports)
    return [replace(relation, kind="identity", p_value=np.nan) for relation in found]


def formulas(relations: list[Relation], derived: tuple[int, ...], data: Dataset) -> Array:
    """For each derived column, a row of its coefficients on the others."""
    terms = np.array([relation.coefficients * data.deviations for relation in relations]).reshape(-1, data.n_variables)
    terms /= np.abs(terms).max(axis=1, keepdims=True)
    solved = -np.linalg.pinv(terms[:, list(derived)]) @ terms
    solved[:, list(derived)] = 0
    return np.asarray(solved * data.deviations[list(derived), None] / data.deviations)


def _best_swapped(
    data: Dataset, relations: list[Relation], derived: tuple[int, ...], rank: int | None, on_step: OnStep
) -> tuple[int, ...]:
    """An identity does not say which of its terms was computed. With the wrong one left out, the rest share noise."""
    is_small = data.n_variables * len(derived) <= _SMALL
    first = drop_columns(data, derived)
    most = relation_rank(first, on_step) if rank is None else rank
    ranks = range(max(most - len(derived), 0), most + 1) if rank is None and is_small else [most]
    n_rows = rows_worth(first, on_step)
    # Rows with gaps would be estimated again for each way.
    matrix = Dataset.of_matrix(data.names, data.correlation, None if n_rows == EXACT_ROWS else round(n_rows))
    hints = [term for relation in relations for term in _hinted(relation)]

    def fitted(columns: tuple[int, ...]) -> _Way:
        rest = drop_columns(matrix, tuple(sorted(columns)))
        value, best = min((information_criterion(rest, each, n_rows, on_step), each) for each in ranks)
        return _Way(value - _HINT * sum(term in columns for term in hints), columns, rest, best)

    def with_terms(way: _Way) -> float:
        fit = Whitened.fitted(way.rest, way.rank, on_step)
        supports = shortest_basis(fit.signal, fit.limits(fit.usual_tolerance), fit.signal[:, :0], on_step=on_step)
        return float(way.criterion + np.log(n_rows) * sum(map(len, supports)))

    best = fitted(derived)
    for place in range(len(derived)):
        now = best.columns
        weights = np.abs(formulas(relations, now, data)[place]) * data.deviations / data.deviations[now[place]]
        terms = sorted(np.flatnonzero(weights > 1e-3).tolist(), key=hints.count, reverse=True)
        swaps = ((*now[:place], term, *now[place + 1 :]) for term in terms[: _MAX_SWAPS // len(derived)])
        best, *rivals = sorted([best, *map(fitted, swaps)], key=lambda way: way.criterion)
        close = [way for way in rivals[:_MAX_RIVALS] if way.criterion < best.criterion + _CLOSE]
        if close and is_small:
            best = min(best, *close, key=with_terms)
    return tuple(sorted(best.columns))


def _is_only_rounding(data: Dataset, relation: Relation) -> bool:
    """Whether the residual is about what comes of rounding each term to the least step between its values."""
    if data.observations is None:
        return False
    values = np.sort(data.observations[:_PROBE_ROWS, relation.support], axis=0)
    rises = np.diff(values, axis=0)
    steps = np.where(rises > 0, rises, np.ptp(np.nan_to_num(values))).min(axis=0)
    rounding = np.hypot.reduce(steps * relation.coefficients[relation.support], initial=0) / np.sqrt(12)
    return bool(relation.residual.spread <= 1.5 * rounding)


def _n_balances(data: Dataset, on_step: OnStep) -> int:
    """How many independent relations are tight enough to be called so."""
    fit = Whitened.fitted(data, relation_rank(data, on_step), on_step)
    null = np.linalg.qr(fit.vectors * np.sqrt(fit.noise)[:, None], "complete")[0][:, fit.rank :]
    return int((np.linalg.eigvalsh(null.T @ data.correlation @ null) <= LOOSE**2).sum())


def _hinted(relation: Relation) -> list[int]:
    sides = np.flatnonzero(relation.coefficients > 0), np.flatnonzero(relation.coefficients < 0)
    return [int(relation.support[-1]), *(int(side[0]) for side in sides if len(side) == 1)]
