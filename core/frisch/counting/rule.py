"""The number of factors in a Dataset: the sequential test, after mending what is known to mislead it."""

from dataclasses import dataclass, replace
from math import inf

from frisch.arrays import Array, squared_norms
from frisch.counting.derived import likely_derived, tight_relations
from frisch.counting.rows import RowChecks, check_rows, is_long, tail_weights, weighted_matrix
from frisch.counting.sequence import FactorCount, count_factors
from frisch.dataset import Dataset
from frisch.health import eigenvalues, once_per_dataset, rounding_level
from frisch.results import OnStep, ignore_step
from frisch.solvers.likelihood import adaptive_floor, correlation_or_root

_FEWEST_TO_WEIGHT = 8


@dataclass(frozen=True, eq=False)
class Choice:
    """`left_out` are the positions of derived columns. `noise_free` data have no more dimensions than factors.

    `checks` is None where there are no rows, or too few to check. `weights` is None where all rows count alike.
    `effective_rows` is the sample size that the test used, and is infinite for a matrix taken as exact.
    """

    count: FactorCount
    effective_rows: float
    checks: RowChecks | None = None
    weights: Array | None = None
    left_out: tuple[int, ...] = ()
    noise_free: bool = False


@once_per_dataset
def _known(data: Dataset) -> list[Choice]:
    """A place for the choice, which is made outside the cache so that it can be cancelled."""
    return []


def choice(data: Dataset, on_step: OnStep = ignore_step) -> Choice:
    known = _known(data)
    if not known:
        known.append(_choose(data, on_step))
    return known[0]


def chosen_rank(data: Dataset, on_step: OnStep = ignore_step) -> int:
    """The number of major factors, as the Overview gives it. The data must be valid, with no constant column."""
    return choice(data, on_step).count.major


def without(data: Dataset, left_out: tuple[int, ...]) -> Dataset:
    return data.select(sorted(set(range(data.n_variables)) - set(left_out)))


def _choose(data: Dataset, on_step: OnStep) -> Choice:
    n, values = data.n_variables, eigenvalues(data)
    span = int((values > rounding_level(values)).sum())
    relations, exact = tight_relations(data)
    if data.n_samples is not None and data.n_samples <= n and 2 * span < data.n_samples:
        return _noise_free(data, span)
    if not relations.shape[1]:
        return _count(data, on_step)
    all_involved = exact and bool((squared_norms(relations) > 1e-12).all())
    if all_involved and (n - span) ** 2 > n + span:
        return _noise_free(data, span)
    ways = [replace(_count(without(data, way), on_step), left_out=way) for way in sorted(likely_derived(relations))]
    best = min(ways, key=lambda way: way.count.detectable)
    if best.count.testable and best.count.detectable:
        return best
    # No factor model accounts for the other variables, so the relation is the finding and not a nuisance.
    if all_involved:
        return _noise_free(data, span)
    return best if exact else _count(data, on_step)


def _noise_free(data: Dataset, rank: int) -> Choice:
    sizes = eigenvalues(data)[:rank]
    count = FactorCount(rank, rank, sizes[:0], sizes[:0], sizes[:0], testable=True, complete=True, converged=True)
    return Choice(count, data.n_samples or inf, noise_free=True)


def _count(data: Dataset, on_step: OnStep) -> Choice:
    rows, n = data.observations, data.n_variables
    matrix, effective_rows, checks, weights = correlation_or_root(data), float(data.n_samples or inf), None, None
    if rows is not None and data.matrix is None:
        if is_long(rows):
            checks = check_rows(rows, data.mean, data.deviations, data.correlation, on_step)
        if checks and checks.serial:
            effective_rows *= (1 - checks.autocorrelation**2) / (1 + checks.autocorrelation**2)
            effective_rows = max(effective_rows, min(len(rows), _FEWEST_TO_WEIGHT))
        # Among few rows the tails cannot be checked, and the least difference in scale passes for a factor.
        if checks.heavy_tails and not checks.discrete if checks else len(rows) >= _FEWEST_TO_WEIGHT:
            weights = tail_weights(rows, data.deviations, on_step)
            matrix = weighted_matrix(rows, data.deviations, weights)
            effective_rows *= (n + 3) / (n + 5) if checks else 1
    count = count_factors(matrix, effective_rows, adaptive_floor(matrix, eigenvalues(data)), on_step)
    return Choice(count, effective_rows, checks, weights)
