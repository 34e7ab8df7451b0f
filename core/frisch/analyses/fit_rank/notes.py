"""What the user should know about a factor solution."""

from collections.abc import Iterator

import numpy as np

from frisch.analyses.fit_rank.arrangement import Arrangement
from frisch.base.arrays import squared_norms
from frisch.base.notes import Note, Remedy, leaving_out
from frisch.base.wording import count, listing
from frisch.bootstrap import SET_SAMPLE_SIZE
from frisch.data.dataset import Dataset
from frisch.data.validity import has_few_rows, health
from frisch.data.wandering import wandering
from frisch.models.factors.fit_indices import degrees_of_freedom
from frisch.models.factors.fitting import Fit
from frisch.models.factors.structure import MIN_MARKERS, SALIENT, marker_counts
from frisch.models.rank.derived import likely_derived, tight_relations
from frisch.models.rank.estimate import estimate_rank
from frisch.solvers.rotation import Rotated, Rotation

# Less unexplained variance than this, on the correlation scale, is the solver's tolerance.
EXACT = 1e-6
# With fewer rows than this to a variable, minimum rank misses a tenth of the noise or more.
_ROWS_EACH = 100
_USE_LIKELIHOOD = Remedy("Use maximum likelihood", "set_options", {"method": "ml"})
AS_LATENT = Note(
    "The items are yes-or-no, so the factors are fitted to their tetrachoric correlations: those of normal variables "
    "taken to lie behind the answers.",
    Remedy("Fit the ordinary correlations", "set_options", {"method": "ml"}),
    code="fitted_to_tetrachorics",
)
SUBSTITUTED = Note(
    "With no more rows than variables, minimum rank can find no noise at all. "
    "The factors were fitted by maximum likelihood instead.",
    code="method_substituted",
)


def fit_notes(
    data: Dataset, fit: Fit, rotated: Rotated, rotation: Rotation | None, arrangement: Arrangement, *, automatic: bool
) -> tuple[Note, ...]:
    found = []
    if series := wandering(data):
        found.append(series.note(data, "These factors are of their levels, which correlate by chance."))
    if not fit.converged:
        found.append(
            Note("The fit stopped before it converged. Try fewer factors, or another method.", code="not_converged")
        )
    if not rotated.converged:
        found.append(
            Note(
                "The rotation stopped before it converged. Try fewer factors, or another rotation.",
                code="rotation_not_converged",
            )
        )
    found += _about_rank(data, fit, rotation, arrangement, automatic)
    found += arrangement.notes()
    found += _about_noise(data, fit, automatic)
    if automatic and estimate_rank(data).supposed:
        chosen = estimate_rank(data)
        text = f"The sample size is not given, so the number of factors is that for {chosen.effective_rows:,.0f} rows."
        found.append(Note(text, SET_SAMPLE_SIZE, code="sample_size_supposed"))
    elif (
        fit.method != "min_rank"
        and data.n_samples is None
        and degrees_of_freedom(data, fit.rank, fit.added_parameters) > 0
    ):
        found.append(Note("A test of fit needs the sample size.", SET_SAMPLE_SIZE, code="no_sample_size"))
    return tuple(found)


def _about_rank(
    data: Dataset, fit: Fit, rotation: Rotation | None, arrangement: Arrangement, automatic: bool
) -> Iterator[Note]:
    rank = fit.loadings.shape[1]

    def fewer(by: int) -> Remedy:
        return Remedy(f"Try {count(rank - by, 'factor')}", "set_options", {"rank": rank - by})

    counts = marker_counts(arrangement.pattern)[arrangement.order]
    thin = [arrangement.names[k] for k in np.flatnonzero(counts < MIN_MARKERS)]
    if empty := int((squared_norms(fit.loadings.T) < EXACT).sum()):
        explain = "explains" if empty == 1 else "explain"
        yield Note(
            f"Fewer factors fit just as well: {empty:,} of these {explain} nothing.", fewer(empty), code="empty_factors"
        )
    elif rank and degrees_of_freedom(data, rank, fit.added_parameters) < 0:
        yield Note(
            f"{count(data.n_variables, 'variable')} cannot pin down {count(rank, 'factor')}: the model has more "
            "parameters than the matrix has entries, so other loadings and noise may fit just as well.",
            fewer(1) if rank > 1 else None,
            code="not_identified",
        )
    elif rotation and rank > 1 and 0 < len(thin) < rank:
        which = thin[0] if len(thin) == 1 else f"each of {listing(thin)}"
        yield Note(
            f"Fewer than {MIN_MARKERS} variables have their main loading ({SALIENT} or more) on {which}. "
            "Such a factor is hard to name, and may not recur in another sample.",
            fewer(len(thin)),
            code="few_markers",
        )
    if automatic and not rank:
        remedy = Remedy("Fit 1 factor", "set_options", {"rank": 1})
        yield Note("The How many page finds no factor in these data.", remedy, code="no_major_factor")


def _about_noise(data: Dataset, fit: Fit, automatic: bool) -> Iterator[Note]:
    rows = data.n_samples
    n = data.n_variables
    zero = [data.names[i] for i in np.flatnonzero(fit.at_zero)]
    if not has_few_rows(data) and health(data).n_relations:
        state = health(data)
        involved = set(state.involved)
        zero = [name for name in zero if name not in involved]
        if len(involved) < n or fit.method != "min_rank" or fit.objective > EXACT:
            last = state.involved[-1]
            yield Note(
                f"There {'is' if state.n_relations == 1 else 'are'} {state.detail} Variables in an exact relation can "
                "have no independent noise, which distorts the fit. A total or a copy is best left out.",
                Remedy(f"Leave out {last}", "untick", {"variables": [last]}) if state.n_relations == 1 else None,
                code="exact_relation",
            )
    elif zero and (derived := _nearly_derived(data, automatic)):
        zero = []
        yield Note(
            f"{listing(derived)} can very nearly be computed from the other variables, as a total or a copy can. "
            "Factors are spent on that relation, and its variables are left with no noise (a Heywood case).",
            leaving_out(derived),
            code="heywood_derived_columns",
        )
    if zero:
        where = "zero" if fit.method == "min_rank" else "at its floor near zero"
        yield Note(
            f"The noise variance of {listing(zero)} is {where} (a Heywood case): the fit treats such a variable as "
            "measured without error. That is seldom true. "
            "The usual causes are too many factors, too few rows, or two variables that nearly repeat each other.",
            code="heywood_case",
        )
    if (
        fit.method == "min_rank"
        and fit.noise.any()
        and fit.objective > EXACT
        and rows is not None
        and rows < _ROWS_EACH * n
    ):
        yield Note(
            f"With {count(rows, 'row')} for {count(n, 'variable')}, minimum rank takes sampling error for common "
            "variance, so it understates the noise.",
            _USE_LIKELIHOOD,
            code="noise_understated",
        )


def _nearly_derived(data: Dataset, automatic: bool) -> list[str]:
    """Those that the count of factors left out. With no count, the weightiest in each relation."""
    positions = estimate_rank(data).left_out if automatic else likely_derived(tight_relations(data)[0])[0]
    return [data.names[i] for i in positions]
