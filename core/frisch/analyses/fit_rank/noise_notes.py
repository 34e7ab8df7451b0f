"""Notes on noise that seems to be shared, and on settings of the noise that the data dispute."""

from collections.abc import Iterator, Sequence

from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.notes import Note
from frisch.base.steps import OnStep
from frisch.base.wording import count, listing
from frisch.data.dataset import Dataset
from frisch.models.factors.fit_indices import FitTest, likelihood_test
from frisch.models.factors.fitting import Fit, fit
from frisch.models.factors.score_tests import LEVEL, SuggestedPair, disputed_variance, suggested_pairs
from frisch.models.factors.structure import MIN_MARKERS, marker_counts
from frisch.models.rank.estimate import estimate_rank

# Trying another number of factors costs one fit, or two if it looks promising.
_MAX_REFITTED_VARIABLES = 100


def noise_notes(
    data: Dataset,
    found: Fit,
    test: FitTest | None,
    pairs: Sequence[SuggestedPair],
    pattern: Array | None,
    automatic: bool,
    on_step: OnStep,
) -> Iterator[Note]:
    """`pattern` is the rotated one, if any. With an `automatic` rank, the How many page's minor factors are at hand."""
    if test is None or found.method != "ml":
        return
    if disputed := disputed_variance(data, found, test):
        yield _disputed(found, *disputed)
    can_compare = test.bic is not None and data.n_variables <= _MAX_REFITTED_VARIABLES
    has_thin_factor = pattern is not None and found.rank > 1 and marker_counts(pattern).min() < MIN_MARKERS
    if can_compare and has_thin_factor and (note := _needless_factor(data, found, on_step)):
        yield note
    elif _is_clear(pairs):
        has_minor_factor = can_compare and automatic and estimate_rank(data).count.detectable > found.rank
        larger = _fitted(data, found, found.rank + 1, on_step) if has_minor_factor else None
        yield _suggestion(found, pairs, larger is not None and _does_as_well(data, found, pairs[0], larger, on_step))


def _is_clear(pairs: Sequence[SuggestedPair]) -> bool:
    return bool(pairs) and pairs[0].p_value < LEVEL


def _disputed(found: Fit, name: str, wants_more: bool) -> Note:
    setting = "its known variance" if name in found.structure.known else "in the rest of its equal group"
    return Note(
        f"The data ask for {'more' if wants_more else 'less'} noise in {name} than {setting}, by more than chance. "
        "Either that setting or the number of factors is wrong.",
        found.structure.freeing([name]).remedy(f"Estimate the noise of {name}"),
        code="noise_setting_disputed",
    )


def _suggestion(found: Fit, pairs: Sequence[SuggestedPair], spares_factor: bool) -> Note:
    best = pairs[0]
    text = (
        f"{listing(best.names)} are related in a way that the factors do not explain, as when two items are worded "
        f"alike. Letting them share noise would lower χ² by about {best.chi_square:,.0f}."
    )
    if spares_factor:
        text += " That fits as well as adding a minor factor, and makes it needless."
    elif len(pairs) > 1:
        text += " Other such pairs are under Suggested pairs; if they form a cluster, a factor is missing."
    remedy = found.structure.sharing(best.names).remedy("Let them share noise", rank=found.rank)
    return Note(text, remedy, code="factor_needless" if spares_factor else "shared_noise_suggested")


def _needless_factor(data: Dataset, found: Fit, on_step: OnStep) -> Note | None:
    smaller = _fitted(data, found, found.rank - 1, on_step)
    if smaller is None:
        return None
    pairs = suggested_pairs(data, smaller, _test(data, smaller))
    if not _is_clear(pairs) or not _does_as_well(data, smaller, pairs[0], found, on_step):
        return None
    factors = count(smaller.rank, "factor")
    return Note(
        f"One factor is needless if {listing(pairs[0].names)} share noise, as when two items are worded alike: "
        f"the model with {factors} then fits as well, by BIC.",
        found.structure.sharing(pairs[0].names).remedy(f"Share it, with {factors}", rank=smaller.rank),
        code="factor_needless",
    )


def _does_as_well(data: Dataset, smaller: Fit, pair: SuggestedPair, larger: Fit, on_step: OnStep) -> bool:
    """Whether the fit with a factor fewer has the lower BIC once this pair shares noise."""
    target = _bic(data, larger)
    # A score test can fall well short of the true gain, but seldom by half.
    if _bic(data, smaller) - 2 * pair.chi_square > target:
        return False
    try:
        shared = fit(data, smaller.rank, "ml", on_step, smaller.structure.sharing(pair.names))
    except InputError:
        return False
    return shared.converged and not shared.at_zero.any() and _bic(data, shared) <= target


def _fitted(data: Dataset, like: Fit, rank: int, on_step: OnStep) -> Fit | None:
    try:
        return fit(data, rank, "ml", on_step, like.structure)
    except InputError:
        return None


def _test(data: Dataset, found: Fit) -> FitTest | None:
    return likelihood_test(data, found.rank, found.discrepancy(data), found.added_parameters)


def _bic(data: Dataset, found: Fit) -> float:
    """A model with no degrees of freedom has no test, and counts as the saturated one."""
    test = _test(data, found)
    return test.bic if test and test.bic else 0.0
