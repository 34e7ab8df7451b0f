"""A factor analysis in words: its verdict, its methods and its measures of fit."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from frisch.analyses.fit_rank.notes import EXACT
from frisch.analyses.fit_rank.solution import FactorSolution
from frisch.base.wording import count
from frisch.bootstrap import resampling_words
from frisch.models.factors.fit_indices import degrees_of_freedom, why_no_test
from frisch.results.tables import PValue, Table
from frisch.solvers.rotation import ROTATIONS

_METHOD_NAMES = {
    "ml": "maximum likelihood",
    "uls": "unweighted least squares",
    "min_rank": "minimum-rank factor analysis",
}
SCORE_NAMES = {"regression": "Thurstone's regression scores", "bartlett": "Bartlett's scores"}
_FAIR = 0.08
_GRADES = ((0.05, "close"), (_FAIR, "fair"), (0.1, "mediocre"), (np.inf, "poor"))


def verdict_of(fit: FactorSolution) -> str:
    if not fit.rank:
        return f"With no factors, the correlations are left unexplained. Their typical size is {fit.rmsr:.3f}."
    explained = float(fit.communalities.sum())
    factors = count(fit.rank, "factor")
    explain = "explains" if fit.rank == 1 else "explain"
    opening = f"{factors} {explain} {explained / fit.data.n_variables:.1%} of the variance"
    if fit.data.n_samples:
        opening += f" in this sample of {fit.data.n_samples:,}"
    if not fit.converged:
        return f"{opening}, but the search did not converge, so a better solution may lie nearby."
    if fit.unexplained is not None and fit.lower_bound is not None:
        if fit.unexplained <= EXACT:
            return f"{opening}. The fit is exact: no common variance is left over."
        proved = np.floor(fit.lower_bound * 1000) / 1000
        limit = f"; for this matrix, it is proved that no fit with {factors} leaves less than {proved:.3f}"
        ending = limit if proved else ""
        style = ".3f" if fit.unexplained >= 0.01 else ".2g"
        return (
            f"{opening}, and {explained / (explained + fit.unexplained):.1%} of the common variance. The common "
            f"variance left over, {fit.unexplained:{style}}, is the least found"
            f"{ending}."
        )
    test = fit.test
    left = f"The correlations that are left have a typical size of {fit.rmsr:.3f}"
    if not test:
        return f"{opening}. {left}."
    is_rejected = test.p_value < 0.05
    if test.rmsea is not None:
        grade = next(word for top, word in _GRADES if test.rmsea <= top)
        left = f"The fit is {grade} by the usual rule of thumb (RMSEA {test.rmsea:.3f})"
        if test.rmsea > _FAIR and not is_rejected:
            left = f"The sample is too small to grade the fit (RMSEA {test.rmsea:.3f}, which chance could give)"
    outcome = "rejected" if is_rejected else "not rejected"
    p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    return (
        f"{opening}. {left}; an exact fit is {outcome} ({'scaled ' if test.scaled else ''}χ² = {test.chi_square:,.1f} "
        f"on {count(fit.degrees_of_freedom, 'degree')} of freedom, {p_value})."
    )


def methods_of(fit: FactorSolution) -> str:
    matrix = fit.data.estimate.kind.describe("correlation")
    method = _METHOD_NAMES[fit.method]
    sentences = [f"A model with {count(fit.rank, 'common factor')} was fitted to the {matrix} matrix by {method}."]
    if fit.noise_structure:
        sentences.append(fit.noise_structure.methods())
    if fit.method == "min_rank":
        sentences.append(
            "The unexplained common variance was minimised by alternating weighted minimum-trace problems, and bounded "
            "from below by Weyl's inequality and by a dual solution of the minimum-trace problem."
        )
    if fit.test and fit.test.scaled:
        sentences.append(
            "The test of fit is scaled and shifted to have the mean and variance of a chi-square, given the sampling "
            "error of these correlations (Asparouhov and Muthén, 2010)."
        )
    elif fit.test:
        sentences.append("The likelihood-ratio test has Bartlett's correction, and assumes independent normal rows.")
    if fit.rank > 1 and (rotation := fit.options["rotation"]):
        how = ROTATIONS[rotation].wording
        sentences.append(f"The factors were rotated by {how}.")
    if fit.rank and (fit.options["factor_signs"] or fit.options["factor_order"]):
        sentences.append("The signs and order of the factors, which the fit leaves open, were chosen for presentation.")
    if fit.rank and fit.data.observations is not None:
        sentences.append(f"Factor scores are {SCORE_NAMES[fit.options['score_method']]}.")
    if fit.groups:
        sentences.append(
            "The model was fitted again in each group, rotated from the solution for all rows, and compared by "
            "Tucker's congruence."
        )
    if fit.intervals:
        for_noise = "" if fit.intervals.noise is None else ", and percentiles shifted for bias for noise variances"
        sentences.append(
            f"95% intervals come from {resampling_words(fit.data, fit.intervals.draws)}, each refitted and matched to "
            f"the solution: percentiles for loadings{for_noise}."
        )
    return " ".join(sentences)


def fit_table(fit: FactorSolution) -> Table:
    caption = "Variances are on the correlation scale, where each variable's is 1."
    if fit.test and fit.test.scaled:
        caption = (
            "The test is scaled for the sampling error of these correlations. Indices that do not hold are omitted."
        )
    elif fit.test:
        caption = "The test and the indices assume independent normal rows."
    elif fit.method != "min_rank":
        added = degrees_of_freedom(fit.data, fit.rank) - fit.degrees_of_freedom
        reason = (
            why_no_test(fit.data, fit.rank, fit.method == "uls", added=added)
            or "its sampling error could not be estimated"
        )
        caption = f"There is no test of fit, since {reason}."
    return Table.of_facts("Fit", list(_facts(fit)), ".4f", caption)


def _facts(fit: FactorSolution) -> Iterator[tuple[str, Any]]:
    explained = float(fit.communalities.sum())
    yield "Factors", fit.rank
    yield "Share of the variance explained", explained / len(fit.names)
    if fit.unexplained is not None:
        common = explained + fit.unexplained
        yield "Common variance", common
        yield "Share of the common variance explained", explained / common if common else None
        yield "Unexplained common variance, least found", fit.unexplained
        yield "Unexplained common variance, proved lower bound", fit.lower_bound
    yield "Root mean square residual (RMSR)", fit.rmsr
    yield "Degrees of freedom", fit.degrees_of_freedom
    if test := fit.test:
        yield "Chi-square, scaled" if test.scaled else "Chi-square, with Bartlett's correction", test.chi_square
        if fit.noise_structure and fit.data.effective_n and not test.scaled and not fit.data.is_complex:
            yield "Chi-square, uncorrected, as in lavaan", (fit.data.effective_n - 1) * fit.objective
        yield "p-value of an exact fit", PValue(test.p_value)
        indices = {
            "Root mean square error of approximation (RMSEA)": test.rmsea,
            "RMSEA, 90% low": test.rmsea_low,
            "RMSEA, 90% high": test.rmsea_high,
            "Tucker-Lewis index (TLI)": test.tli,
            "Comparative fit index (CFI)": test.cfi,
            "Bayesian information criterion (BIC)": test.bic,
        }
        yield from ((label, value) for label, value in indices.items() if value is not None)
