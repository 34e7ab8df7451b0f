"""Which of the detectable factors are major, at a broad and at a narrow level.

Where a factor model holds, the factors end and noise begins, and the test has found the place. Real data seldom end so:
a trail of ever smaller factors follows, and more rows uncover more of it. No one rule finds where the trail starts, but
they err in different ways, so the count is then the median of five.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf

import numpy as np

from frisch.base.arrays import Array
from frisch.base.steps import OnStep
from frisch.data.dataset import Dataset
from frisch.data.validity import eigenvalues
from frisch.models.rank.criteria import (
    MARKERS,
    bai_ng,
    has_doublet,
    is_cliff,
    marked_factors,
    reliable_factors,
    scree_elbow,
    velicer_map,
)
from frisch.models.rank.fits import Fits
from frisch.models.rank.horn import parallel_analysis
from frisch.models.rank.sequential_test import SMALL_SIZE, Detection, detect_factors
from frisch.solvers.likelihood import whitened_spectrum

# The least variance, on the correlation scale, of a last factor that is not taken for the end of a trail.
SOLID_SIZE = 0.4
# A smaller factor ends the factors too if it is this many times stronger than both the next one and the threshold.
_CLEAR_GAP = 2.0
_EXACT_GAP = 100.0
# A factor is needed if the model without it has this many times as much noise.
_NOISE_DROP = 2.0
_LEVEL = 0.05
# Among more variables than this, small clusters are a matter of course, and only factors that pervade them are major.
LARGE_PANEL = 100


@dataclass(frozen=True, eq=False)
class FactorCount(Detection):
    """The detectable factors, and how many of them are major. `major` is either `broad` or `narrow`.

    `votes` has each rule's count by its name, and is empty where the factors end plainly.
    """

    major: int
    broad: int
    narrow: int
    votes: Mapping[str, int] = field(default_factory=dict)


def count_detectable(data: Dataset, matrix: Array, n_samples: float, on_step: OnStep) -> FactorCount:
    """As `count_factors`, but with all the factors taken for major, which spares rotating them."""
    return all_major(detect_factors(Fits(matrix, n_samples, eigenvalues(data)), on_step))


def all_major(found: Detection) -> FactorCount:
    return FactorCount(**vars(found), major=found.detectable, broad=found.detectable, narrow=found.detectable)


def count_factors(data: Dataset, matrix: Array, n_samples: float, on_step: OnStep) -> FactorCount:
    """Count the factors in `matrix`: the correlations of `data` or their thin root, perhaps with the rows weighted.

    An infinite `n_samples` takes it as exact.
    """
    fits = Fits(matrix, n_samples, eigenvalues(data))
    found = detect_factors(fits, on_step)
    most = found.detectable
    if most < 2:
        return all_major(found)
    elbow = scree_elbow(eigenvalues(data), most)
    needed = _needed(fits, found, on_step)
    end = _plain_end(fits, found, needed, on_step)
    # A small sample cuts a trail short. It shows as faint factors after a drop on which Horn and the scree agree.
    is_cut_short = 1 < elbow <= end - 2 and _is_faint(found, end) and elbow == _horn(data, n_samples, on_step)
    if end and not is_cut_short:
        # Among factors that are all real, only a general one makes a level of its own.
        broad = 1 if elbow == 1 and needed < 2 else end
        return FactorCount(**vars(found), major=end, broad=broad, narrow=end)
    votes = {"elbow": elbow, "horn": _horn(data, n_samples, on_step), "map": velicer_map(data, most, on_step)}

    def allowed(count: int) -> int:
        return int(np.clip(count, max(needed, 1), most))

    if fits.n_variables > LARGE_PANEL and n_samples < inf:
        median = allowed(sorted(votes.values())[1])
        votes["bai_ng"] = bai_ng(data, n_samples)
        broad = allowed(votes["bai_ng"])
        return FactorCount(**vars(found), major=broad, broad=broad, narrow=max(broad, median), votes=votes)
    votes["markers"] = marked_factors(fits, most, on_step)
    votes["reliable"] = reliable_factors(fits, most, on_step)
    _, _, median, higher, _ = sorted(map(allowed, votes.values()))
    broad, narrow = (elbow, median) if needed <= elbow < median else (median, higher)
    major = broad if broad == elbow and median < most and is_cliff(eigenvalues(data), elbow) else median
    return FactorCount(**vars(found), major=major, broad=broad, narrow=narrow, votes=votes)


def _is_faint(found: Detection, rank: int) -> bool:
    return bool(found.strengths[rank - 1] < _CLEAR_GAP * found.thresholds[rank - 1])


def _horn(data: Dataset, n_samples: float, on_step: OnStep) -> int:
    if n_samples == inf:
        return int((eigenvalues(data) > 1).sum())
    return parallel_analysis(data, n_samples, 0, on_step).components


def _needed(fits: Fits, found: Detection, on_step: OnStep) -> int:
    """The last factor that halves the noise, as the sources of precise measurements do, or 0."""
    if found.complete:
        fits.at(found.detectable, on_step)
    noise = {rank: fit.noise.sum() for rank, fit in fits.made.items()}
    halving = [rank for rank in noise if noise.get(rank - 1, 0) >= _NOISE_DROP * noise[rank]]
    return max(halving, default=0) if fits.n_samples < inf else 0


def _plain_end(fits: Fits, found: Detection, needed: int, on_step: OnStep) -> int:
    """The number of factors if they end with no trail, or else 0."""
    if not found.complete:
        return 0
    last = found.detectable
    is_exact = fits.n_samples == inf
    if not is_exact and _ends_in_noise(fits, found, on_step):
        return last
    gap = _EXACT_GAP if is_exact else _CLEAR_GAP
    # One time in twenty the test finds a factor too many.
    for rank in (last, last - 1):
        if rank == len(found.strengths) or fits.freedom(rank) < (1 if is_exact else rank):
            continue
        if rank < needed or found.strengths[rank - 1] < gap * max(found.strengths[rank], found.thresholds[rank]):
            continue
        # Unless the variables are precise, a trail can stop short too: when it runs out of them, or of alike pairs.
        if is_exact or needed > 1 or (MARKERS * rank <= fits.n_variables and not has_doublet(fits, rank, on_step)):
            return rank
    return 0


def _ends_in_noise(fits: Fits, found: Detection, on_step: OnStep) -> bool:
    """The last factor is sizeable, and the whitened eigenvalues after it pass John's test of being equal."""
    from scipy.special import chdtrc

    rank = found.detectable
    fit = fits.at(rank, on_step)
    least_size = SOLID_SIZE if _is_faint(found, rank) else SMALL_SIZE
    if fits.freedom(rank) < rank or np.linalg.svd(fit.loadings, compute_uv=False)[-1] ** 2 < least_size:
        return False
    rest = whitened_spectrum(fits.matrix, fit)[0][rank:]
    size = fits.n_variables - rank
    spread = size * (rest**2).sum() / rest.sum() ** 2 - 1
    statistic = (fits.n_samples - 1 - rank) * size * spread / (1 if fits.is_complex else 2)
    return bool(chdtrc(fits.freedom(rank), statistic) > _LEVEL)
