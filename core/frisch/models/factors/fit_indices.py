"""How well a factor model fits: the test that holds for the estimate, and the indices made from it."""

from dataclasses import dataclass, replace

import numpy as np

from frisch.base.arrays import Array, rounding_level, squared_norms
from frisch.base.steps import OnStep, ignore_step
from frisch.data.dataset import Dataset
from frisch.data.dependence import independent_rows
from frisch.data.doubts import why_unreliable
from frisch.data.estimates.kinds import FACTORED
from frisch.data.row_checks import row_checks
from frisch.data.validity import eigenvalues, has_few_rows, health
from frisch.models.factors.scaled_test import MAX_VARIABLES, Moments, null_moments
from frisch.models.rank.classical import bartlett_multiplier, corrected_rows, model_freedom, sphericity
from frisch.solvers.noise_pattern import Information

# A test is taken to hold if its statistic is biased by no more than so many of its standard deviations.
_TOLERATED_BIAS = 0.5


@dataclass(frozen=True)
class FitTest:
    """A test of exact fit, and those indices that hold for it. RMSEA's interval is at 90%.

    A `scaled` statistic has been given the mean and variance of a chi-square. Otherwise it is the likelihood ratio with
    Bartlett's correction.
    """

    chi_square: float
    p_value: float
    scaled: bool = False
    rmsea: float | None = None
    rmsea_low: float | None = None
    rmsea_high: float | None = None
    tli: float | None = None
    cfi: float | None = None
    bic: float | None = None


def degrees_of_freedom(data: Dataset, rank: int, added: int = 0) -> int:
    """`added` counts the noise's parameters beyond a variance for each variable."""
    return model_freedom(data.n_variables, rank, data.is_complex) - added


def discrepancy(data: Dataset, objective: float) -> float:
    """The maximum-likelihood fit function, which is 0 for an exact fit and infinite for a singular covariance."""
    values = eigenvalues(data)
    if values[-1] <= rounding_level(values):
        return np.inf
    return max(objective - float(np.log(values).sum()) - data.n_variables, 0.0)


def bic(data: Dataset, rank: int, misfit: float, rows: float) -> float:
    """The Bayesian information criterion of a fit to so many independent `rows`, less that of the saturated model.

    `misfit` is the discrepancy. To compare ranks the solver's objective will do, since it differs by a constant.
    """
    parts = 2 if data.is_complex else 1
    return float(parts * rows * misfit - degrees_of_freedom(data, rank) * np.log(rows))


def why_no_test(
    data: Dataset, rank: int, least_squares: bool = False, on_step: OnStep = ignore_step, added: int = 0
) -> str:
    """Why no test of fit holds, as a clause, or '' if one does.

    Bartlett's correction leaves a bias of about (n / T)^2 / 12 to each degree of freedom.
    """
    estimate = data.estimate
    rows = independent_rows(data, on_step)
    freedom = degrees_of_freedom(data, rank, added)
    if rows is None:
        return "the sample size is not given"
    if freedom <= 0:
        return "the model leaves no degrees of freedom"
    bias_in_deviations = 0 if least_squares else (data.n_variables / rows) ** 2 / 12 * np.sqrt(freedom / 2)
    if has_few_rows(data) or rows <= data.n_variables or bias_in_deviations > _TOLERATED_BIAS:
        return "there are too few independent rows for so many variables"
    if not least_squares and (estimate.kind.latent or estimate.is_repaired):
        return "the likelihood does not hold for correlations that were estimated pair by pair"
    if not least_squares and health(data).n_relations:
        return "some variables are in an exact relation"
    if estimate.kind == FACTORED:
        return estimate.kind.caveat
    if data.n_variables > MAX_VARIABLES and (least_squares or why_unreliable(data, on_step)):
        return f"it would need scaling, which is done for up to {MAX_VARIABLES} variables"
    return why_unreliable(data, on_step, resampled=True)


def exact_fit_test(
    data: Dataset,
    loadings: Array,
    noise: Array,
    misfit: float,
    least_squares: bool = False,
    on_step: OnStep = ignore_step,
    structured: Information | None = None,
) -> FitTest | None:
    """The test that holds for this estimate, if any does. `misfit` is the discrepancy that the fit minimised."""
    rank = loadings.shape[1]
    added = structured.pattern.added_parameters if structured else 0
    if why_no_test(data, rank, least_squares, on_step, added):
        return None
    freedom = degrees_of_freedom(data, rank, added)
    if least_squares:
        moments = null_moments(data, loadings, np.ones(len(noise)), on_step)
        return moments and _scaled_test(misfit, moments, freedom)
    must_scale = bool(why_unreliable(data, on_step))
    checks = row_checks(data, on_step)
    if not must_scale and not (checks and checks.heavy_tails and data.n_variables <= MAX_VARIABLES):
        return likelihood_test(data, rank, misfit, added)
    moments = null_moments(data, loadings, structured or noise**-0.5, on_step)
    rows = independent_rows(data)
    if moments is None or rows is None:
        return None
    parts = 2 if data.is_complex else 1
    if not must_scale and parts * rows * moments.total - freedom < _TOLERATED_BIAS * np.sqrt(2 * freedom):
        return likelihood_test(data, rank, misfit, added)
    bartlett = corrected_rows(rows, data.n_variables, rank, data.is_complex) / (parts * rows)
    return _with_indices(data, bartlett * misfit, moments, freedom, on_step)


def _scaled_test(misfit: float, moments: Moments, freedom: int) -> FitTest:
    """Scaled and shifted, as by Asparouhov and Muthen (2010)."""
    from scipy.special import chdtrc

    statistic = max(float(freedom + (misfit - moments.total) * np.sqrt(freedom / moments.squares)), 0.0)
    return FitTest(statistic, float(chdtrc(freedom, statistic)), scaled=True)


def _with_indices(data: Dataset, misfit: float, moments: Moments, freedom: int, on_step: OnStep) -> FitTest:
    """The indices estimate what the usual ones do in the population (Savalei, 2018), so their rules of thumb stand."""
    n = data.n_variables
    test = _scaled_test(misfit, moments, freedom)
    low, high = _rmsea_limits(test.chi_square, freedom, np.sqrt(freedom / moments.squares))
    excess = misfit - moments.total
    unrelated = data.cached("baseline moments", lambda: null_moments(data, np.zeros((n, 0)), np.ones(n), on_step))
    baseline_excess = -float(np.log(eigenvalues(data)).sum()) - (unrelated.total if unrelated else 0)
    tli = 1 - excess / freedom * degrees_of_freedom(data, 0) / baseline_excess if baseline_excess > 0 else np.nan
    cfi = 1 - max(excess, 0) / max(excess, baseline_excess, 1e-300)
    rmsea = float(np.sqrt(max(excess, 0) / freedom))
    return replace(test, rmsea=rmsea, rmsea_low=low, rmsea_high=high, tli=tli, cfi=cfi)


def _rmsea_limits(statistic: float, freedom: int, multiplier: float) -> tuple[float, float]:
    """At 90%. The noncentrality is `multiplier` times the population's discrepancy."""
    from scipy.special import chndtr, chndtrinc

    def limit(below: float) -> float:
        if statistic > 1e7:
            excess = statistic - freedom
            shift = excess - np.sign(below - 0.5) * 1.644854 * np.sqrt(2 * (freedom + 2 * max(excess, 0)))
        else:
            shift = chndtrinc(statistic, freedom, below) if chndtr(statistic, freedom, 0) > below else 0
        return float(np.sqrt(max(shift, 0) / (freedom * multiplier)))

    return limit(0.95), limit(0.05)


def likelihood_test(data: Dataset, rank: int, fit_discrepancy: float, added: int = 0) -> FitTest | None:
    """For independent normal rows. None with no sample size, no degrees of freedom, or a singular covariance."""
    from scipy.special import chdtrc

    freedom = degrees_of_freedom(data, rank, added)
    if data.effective_n is None or has_few_rows(data) or freedom <= 0 or not np.isfinite(fit_discrepancy):
        return None
    statistic = bartlett_multiplier(data, rank) * fit_discrepancy
    rows = data.effective_n
    baseline = sphericity(data)
    excess = statistic - freedom
    baseline_excess = baseline.chi_square - baseline.degrees_of_freedom
    parts = 2 if data.is_complex else 1
    low, high = _rmsea_limits(statistic, freedom, parts * (rows - 1))
    log_determinant = float(np.log(eigenvalues(data)).sum())
    # Tucker and Lewis compare chi-square per degree of freedom, with both models on the fitted one's multiplier.
    baseline_ratio = -bartlett_multiplier(data, rank) * log_determinant / baseline.degrees_of_freedom
    return FitTest(
        chi_square=statistic,
        p_value=float(chdtrc(freedom, statistic)),
        rmsea=float(np.sqrt(max(statistic / (freedom * rows) - 1 / (rows - 1), 0) / parts)),
        rmsea_low=low,
        rmsea_high=high,
        tli=(baseline_ratio - statistic / freedom) / (baseline_ratio - 1) if baseline_ratio > 1 else np.nan,
        cfi=1 - max(excess, 0) / max(excess, baseline_excess, 1e-300),
        bic=statistic - freedom * float(np.log(rows)),
    )


def rmsr(matrix: Array, loadings: Array) -> float:
    """The root mean square of the correlations that the factors leave. `matrix` may be a thin root."""
    n, columns = matrix.shape
    if columns == n:
        residuals = matrix - loadings @ loadings.conj().T
        np.fill_diagonal(residuals, 0)
        total = float(squared_norms(residuals).sum())
    else:
        sizes = [
            np.linalg.norm(a.conj().T @ b) ** 2 for a, b in ((matrix, matrix), (matrix, loadings), (loadings,) * 2)
        ]
        total = float(sizes[0] - 2 * sizes[1] + sizes[2] - ((1 - squared_norms(loadings)) ** 2).sum())
    return float(np.sqrt(max(total, 0) / max(n * (n - 1), 1)))
