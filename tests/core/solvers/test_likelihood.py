import numpy as np
import pytest

import frisch
from frisch.data.validity import correlation_or_root
from frisch.solvers import likelihood
from frisch.solvers.likelihood import fit_factors

# The criterion of R's factanal on Harman74.cor, for 1 to 8 factors. From 6 on, some noise is at the floor.
FACTANAL = [4.631275, 3.139989, 2.219709, 1.710821, 1.417095, 1.199373, 1.01648, 0.8157589]


def fitted_matrix(fit):
    return fit.loadings @ fit.loadings.conj().T + np.diag(fit.noise)


@pytest.mark.parametrize("rank", range(1, 9))
def test_discrepancy_matches_factanal(rank):
    correlation = frisch.example("harman24").correlation
    fit = fit_factors(correlation, rank)
    assert fit.converged
    assert fit.objective - np.linalg.slogdet(correlation)[1] - 24 == pytest.approx(FACTANAL[rank - 1], abs=1e-6)
    assert fit.at_floor.any() == (rank >= 6)


def test_uniquenesses_match_factanal():
    fit = fit_factors(frisch.example("harman24").correlation, 4)
    assert fit.noise[:4] == pytest.approx([0.4385, 0.7801, 0.6435, 0.6512], abs=5e-5)


@pytest.mark.parametrize("complex_valued", [False, True])
@pytest.mark.parametrize("n", [9, 300])
def test_an_exact_model_is_recovered(n, complex_valued):
    truth = frisch.simulate(n, 3, 2, complex_valued=complex_valued).truth
    data = frisch.Dataset.from_covariance(fitted_matrix(truth))
    fit = fit_factors(data.correlation, 3)
    assert fit.converged
    assert fit.noise * data.variances == pytest.approx(truth.noise, rel=1e-6)
    assert np.abs(fitted_matrix(fit) - data.correlation).max() < 1e-7


@pytest.mark.parametrize("complex_valued", [False, True])
def test_the_thin_root_gives_the_fit_of_the_whole_matrix(complex_valued):
    data = frisch.simulate(40, 3, 20, complex_valued=complex_valued)
    root = correlation_or_root(data)
    assert root.shape == (40, 19)
    thin, whole = fit_factors(root, 3), fit_factors(data.correlation, 3)
    assert np.abs(fitted_matrix(thin) - fitted_matrix(whole)).max() < 1e-7
    fitted = fitted_matrix(thin)
    assert thin.objective == pytest.approx(
        np.linalg.slogdet(fitted)[1] + np.trace(np.linalg.solve(fitted, data.correlation)).real
    )


def test_any_rank_converges_to_a_stationary_point():
    for seed in range(60):
        random = np.random.default_rng(seed)
        n = random.integers(1, 16)
        data = frisch.simulate(n, random.integers(n), random.integers(3, 99), seed=seed, complex_valued=seed % 3 == 0)
        fit = fit_factors(correlation_or_root(data), random.integers(n + 1))
        assert fit.converged
        assert fitted_matrix(fit).diagonal()[~fit.at_floor] == pytest.approx(1, abs=1e-7)


def test_a_warm_start_saves_steps_and_running_out_of_steps_is_reported(monkeypatch):
    correlation = frisch.example("harman24").correlation
    assert fit_factors(correlation, 4, start=fit_factors(correlation, 4).noise).steps == 0
    monkeypatch.setattr(likelihood, "MAX_STEPS", 1)
    assert not fit_factors(correlation, 4).converged


@pytest.mark.parametrize("seed", range(3))
def test_trending_series_with_exact_totals_converge_to_a_stationary_point(seed):
    random = np.random.default_rng(seed)
    levels = (random.standard_normal((400, 50)) + 1).cumsum(axis=0).cumsum(axis=0)
    levels[:, 25:] = random.standard_normal((400, 25)).cumsum(axis=0)
    matrix = np.corrcoef(np.column_stack([levels, levels[:, 20:24] + levels[:, 24:28]]).T)
    fit = fit_factors(matrix, 24, least_noise=1e-10)
    assert fit.converged
    assert fit.steps < 100
    fitted = (fit.loadings**2).sum(axis=1) + fit.noise
    assert (np.abs(fitted - 1) / fit.noise)[~fit.at_floor].max() < 5e-3
