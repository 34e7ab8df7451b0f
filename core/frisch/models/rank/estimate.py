"""The number of factors in a Dataset: the sequential test, allowing for what is known to mislead it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from frisch.base.arrays import Array, frozen, squared_norms
from frisch.base.limits import eigen_threads_for
from frisch.base.steps import OnStep, ignore_step
from frisch.data.dataset import Dataset
from frisch.data.estimates.tails import tail_weights, weighted_matrix, weighting_efficiency
from frisch.data.row_checks import RowChecks, row_checks
from frisch.data.validity import correlation_or_root, health, is_wide
from frisch.data.wandering import Wandering, differences, wandering
from frisch.models.rank.derived import likely_derived, tight_relations
from frisch.models.rank.levels import FactorCount, all_major, count_detectable, count_factors
from frisch.models.rank.ordinal import shrunk_polychorics
from frisch.models.rank.prewhitening import ar1_coefficient, prewhiten
from frisch.models.rank.sequential_test import Detection

_MIN_ROWS = 8
# A smaller matrix with no sample size is more likely a textbook's than a sample's.
_MIN_SUPPOSED_VARIABLES = 6
_SUPPOSED_ROWS = 100

Counting = Callable[[Dataset, Array, float, OnStep], FactorCount]


@dataclass(frozen=True, eq=False)
class RankEstimate:
    """The estimated number of factors, and the allowances that were made in counting them.

    `left_out` are the positions of derived columns. `noise_free` data have no more dimensions than factors.
    `checks` is None where there are no rows, or too few to check. `row_weights` is None where all rows count alike.
    `effective_rows` is the sample size that the test used, and is infinite for a matrix taken as exact.
    `wandering` series are counted from their differences, and ordinal items may be counted on shrunk `polychorics`.
    `ar1_coefficient` is the multiple of each row that was taken from the next.
    `supposed` pairs sample sizes with their major factors, for what looks like a sample but has no size. `count` is
    then that of the first and smallest, since too large a size takes sampling error for factors.
    """

    count: FactorCount
    effective_rows: float
    checks: RowChecks | None = None
    row_weights: Array | None = None
    left_out: tuple[int, ...] = ()
    noise_free: bool = False
    wandering: Wandering | None = None
    polychorics: Dataset | None = None
    ar1_coefficient: float = 0.0
    supposed: tuple[tuple[int, int], ...] = ()


class Detected(NamedTuple):
    """The number of detectable factors. The rest is as in `RankEstimate`."""

    rank: int
    left_out: tuple[int, ...]
    noise_free: bool


def estimate_rank(data: Dataset, on_step: OnStep = ignore_step) -> RankEstimate:
    """Count the factors, once for each Dataset."""
    return _kept_estimate(data, [count_factors], on_step)


def detect_rank(data: Dataset, on_step: OnStep = ignore_step) -> Detected:
    """The part of `estimate_rank` that prediction needs, which is quicker to find."""
    found = _kept_estimate(data, [count_detectable, count_factors], on_step)
    return Detected(found.count.detectable, found.left_out, found.noise_free)


def _kept_estimate(data: Dataset, countings: list[Counting], on_step: OnStep) -> RankEstimate:
    """An estimate already made with any of these countings, or else a new one with the first."""
    made: dict[Counting, RankEstimate] = data.cached("rank estimates", dict)
    counting = next((each for each in countings if each in made), countings[0])
    if counting not in made:
        with eigen_threads(data):
            made[counting] = _estimate(data, counting, on_step)
    return made[counting]


def chosen_rank(data: Dataset, on_step: OnStep = ignore_step) -> int:
    """The number of major factors, as the How many page gives it. The data must be valid, with no constant column."""
    return estimate_rank(data, on_step).count.major


def eigen_threads(data: Dataset) -> AbstractContextManager[None]:
    """Limit the BLAS threads to what an eigendecomposition of these data can use."""
    size = data.n_samples if is_wide(data) else None
    return eigen_threads_for(size or data.n_variables)


def drop_columns(data: Dataset, left_out: tuple[int, ...]) -> Dataset:
    return data.subset(sorted(set(range(data.n_variables)) - set(left_out)))


def tested_data(data: Dataset, chosen: RankEstimate) -> Dataset:
    """What the count is about: the data, or their differences, without any derived columns."""
    return drop_columns(differences(data, chosen.wandering) if chosen.wandering else data, chosen.left_out)


def _estimate(data: Dataset, counting: Counting, on_step: OnStep) -> RankEstimate:
    if found := wandering(data, on_step):
        changes = differences(data, found)
        changes.estimation(on_step)
        return replace(_choose(changes, counting, on_step), wandering=found)
    # The repair of a polychoric matrix makes relations that the items do not have.
    if data.estimate.is_repaired and data.estimate.kind.latent and data.observations is not None:
        return _count(data, counting, on_step)
    return _choose(data, counting, on_step)


def _choose(data: Dataset, counting: Counting, on_step: OnStep) -> RankEstimate:
    n = data.n_variables
    span = data.n_variables - health(data).n_relations
    if data.n_samples is not None and span < data.n_samples - 1 < n:
        # Repeated rows, or covariates regressed out, take away some dimensions. Only an absence of noise takes most.
        rows = data.observations
        distinct = data.n_samples if rows is None else len({row.tobytes() for row in rows})
        if 3 * span < 2 * (distinct - 1):
            return _noise_free(data, span)
        return RankEstimate(counting(data, correlation_or_root(data), span + 1, on_step), span + 1)
    relations, exact = tight_relations(data)
    if not relations.shape[1]:
        return _count(data, counting, on_step)
    all_involved = exact and bool((squared_norms(relations) > 1e-12).all())
    if all_involved and (n - span) ** 2 > n + span:
        return _noise_free(data, span)
    ways = []
    for way in likely_derived(relations):
        ways.append(replace(_count(drop_columns(data, way), counting, on_step), left_out=way))
        # A search that was cut short cannot be compared with another.
        if not ways[-1].count.complete:
            break
    best = min(ways, key=lambda way: (way.count.detectable, way.left_out))
    if best.count.testable and best.count.detectable:
        return best
    # No factor model accounts for the other variables, so the relation is the finding and not a nuisance.
    if all_involved:
        return _noise_free(data, span)
    return best if exact else _count(data, counting, on_step)


def _noise_free(data: Dataset, rank: int) -> RankEstimate:
    untested = frozen(np.empty(0))
    count = all_major(Detection(rank, untested, untested, untested, testable=True, complete=True, converged=True))
    return RankEstimate(count, data.n_samples or inf, noise_free=True)


def _count(data: Dataset, counting: Counting, on_step: OnStep) -> RankEstimate:
    rows = data.estimate.filled_rows
    checks = row_checks(data, on_step)
    if shrunk := shrunk_polychorics(data, on_step):
        effective_rows = _independent_rows(data, checks)
        count = counting(shrunk, shrunk.correlation, effective_rows, on_step)
        return RankEstimate(count, effective_rows, checks, polychorics=shrunk)
    if rows is not None and checks:
        return _count_long(data, rows, checks, counting, on_step)
    if rows is not None and len(rows) >= _MIN_ROWS:
        return _count_short(data, rows, counting, on_step)
    return _count_matrix(data, on_step)


def _independent_rows(data: Dataset, checks: RowChecks | None) -> float:
    """What the rows are worth, by Bartlett's formula for the correlations of first-order autoregressions."""
    assert data.effective_n is not None
    if not checks or not checks.persistent:
        return data.effective_n
    shrinkage = (1 - checks.autocorrelation**2) / (1 + checks.autocorrelation**2)
    return max(shrinkage * data.effective_n, min(data.effective_n, _MIN_ROWS))


def _count_matrix(data: Dataset, on_step: OnStep) -> RankEstimate:
    def counted(n_samples: float) -> FactorCount:
        return count_factors(data, correlation_or_root(data), n_samples, on_step)

    n_samples = data.effective_n or inf
    count = counted(n_samples)
    # A sample's matrix is fitted exactly only by a trail of small factors, so many that they would fit anything.
    looks_sampled = count.detectable > count.major and not (count.testable and count.complete)
    if data.n_samples or data.n_variables < _MIN_SUPPOSED_VARIABLES or not looks_sampled:
        return RankEstimate(count, n_samples)
    fewest = _SUPPOSED_ROWS * ceil(2 * data.n_variables / _SUPPOSED_ROWS)
    counts = {rows: counted(rows) for rows in (fewest, 3 * fewest, 10 * fewest)}
    return RankEstimate(counts[fewest], fewest, supposed=tuple((rows, found.major) for rows, found in counts.items()))


def _count_long(data: Dataset, rows: Array, checks: RowChecks, counting: Counting, on_step: OnStep) -> RankEstimate:
    matrix = data.correlation
    effective_rows = _independent_rows(data, checks)
    row_weights = None
    # A rare answer is no outlier, so a questionnaire's rows are not weighted.
    if checks.heavy_tails and 2 * len(checks.discrete) < data.n_variables:
        row_weights = frozen(tail_weights(rows, data.deviations, on_step))
        matrix = weighted_matrix(rows, data.deviations, row_weights)
        effective_rows *= weighting_efficiency(data.n_variables)
    return RankEstimate(counting(data, matrix, effective_rows, on_step), effective_rows, checks, row_weights)


def _count_short(data: Dataset, rows: Array, counting: Counting, on_step: OnStep) -> RankEstimate:
    """The count for few rows. They are always weighted, since their tails cannot be checked."""
    row_weights = tail_weights(rows, data.deviations, on_step)
    if coefficient := ar1_coefficient(rows, data.deviations, row_weights):
        rows = prewhiten(rows, coefficient)
        row_weights = tail_weights(rows, data.deviations, on_step)
    count = counting(data, weighted_matrix(rows, data.deviations, row_weights), len(rows), on_step)
    if coefficient:
        # Prewhitening drops the first row.
        row_weights = np.append(1.0, row_weights)
    return RankEstimate(count, len(rows), row_weights=frozen(row_weights), ar1_coefficient=coefficient)
