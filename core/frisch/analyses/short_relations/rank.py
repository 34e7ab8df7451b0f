"""The rank at which all that is left is noise, which is what a relation needs.

The number of factors worth naming is too low for this. A network with many pipes and few nodes has nearly as many
factors as meters, all of one size, and a test that adds them one at a time stops long before the last.
"""

from math import inf

import numpy as np

from frisch.base.steps import OnStep, Step, repeating
from frisch.data.dataset import Dataset
from frisch.data.validity import eigenvalues, has_few_rows
from frisch.models.factors.fit_indices import bic
from frisch.models.factors.fitting import fit_ml
from frisch.models.rank.estimate import estimate_rank

_CLIFFS = 2
# A fall by less than this ratio from one eigenvalue to the next is no cliff.
_MIN_CLIFF = 1.5
_TOLERANCE = 1e-3


def relation_rank(data: Dataset, on_step: OnStep) -> int:
    """The rank with the least Bayesian information criterion, sought from the counts of factors and from cliffs."""
    return data.cached("relation rank", lambda: _search(data, on_step))


def information_criterion(data: Dataset, rank: int, n_rows: float, on_step: OnStep) -> float:
    """BIC, but for a constant that is the same for any variables which span the same space."""
    fit = fit_ml(data, rank, None, _TOLERANCE, repeating(Step(stage="Counting the relations"), on_step))
    misfit = fit.objective - np.log(eigenvalues(data).clip(1e-12)).sum()
    return bic(data, rank, misfit, n_rows)


def _search(data: Dataset, on_step: OnStep) -> int:
    estimate = estimate_rank(data, on_step)
    n_rows = estimate.effective_rows
    n = data.n_variables
    if n_rows == inf or estimate.noise_free or has_few_rows(data):
        return estimate.count.detectable
    criteria: dict[int, float] = {}

    def criterion(rank: int) -> float:
        if not 0 <= rank < n:
            return inf
        if rank not in criteria:
            criteria[rank] = information_criterion(data, rank, n_rows, on_step)
        return criteria[rank]

    values = eigenvalues(data).clip(1e-12)
    falls = values[:-1] / values[1:]
    cliffs = [int(k) + 1 for k in np.argsort(-falls)[:_CLIFFS] if falls[k] > _MIN_CLIFF]
    best = min(sorted({estimate.count.major, estimate.count.detectable, *cliffs}), key=criterion)
    stride = 1
    while True:
        nearby = min(best, best - stride, best + stride, key=criterion)
        if nearby == best and stride == 1:
            return best
        stride = 1 if nearby == best else 2 * stride
        best = nearby
