"""The fit for denoising and checking rows, given what is known of the noise."""

from functools import cache

import numpy as np

from frisch.analyses.fit_rank import fit_rank
from frisch.analyses.fit_rank.result import FactorFit
from frisch.base.errors import InputError
from frisch.base.steps import OnStep
from frisch.data.dataset import Dataset
from frisch.data.dependence import independent_rows
from frisch.models.factors.fit_indices import bic
from frisch.models.factors.noise_structure import NoiseStructure
from frisch.models.factors.structured_fit import structured_fit
from frisch.models.rank.estimate import detect_rank


def fit_for_rows(data: Dataset, rank: int | None, structure: NoiseStructure, on_step: OnStep) -> FactorFit:
    """The unrotated likelihood fit with these settings, at `rank` or else at the one that suits them."""
    rank = _best_rank(data, structure, on_step) if rank is None else rank
    return fit_rank(data, rank, "ml", None, **structure.options(), on_step=on_step)


def _best_rank(data: Dataset, structure: NoiseStructure, on_step: OnStep) -> int:
    """The local minimum of BIC next to the number of detectable factors, among the models that are identified.

    That number is for free, independent noise. Shared noise can need fewer factors, and known noise can reveal more.
    """
    rows = independent_rows(data, on_step) or 1
    most = min(data.n_variables, data.n_samples or data.n_variables) - 1

    @cache
    def criterion(rank: int) -> float:
        try:
            objective = structured_fit(data, rank, structure, on_step).objective
        except InputError:
            return np.inf
        return bic(data, rank, objective, rows)

    first = min(detect_rank(data, on_step).rank, most)
    rank = first
    while rank < most and criterion(rank + 1) < criterion(rank):
        rank += 1
    while rank > 1 and criterion(rank - 1) <= criterion(rank):
        rank -= 1
    return rank if np.isfinite(criterion(rank)) else first
