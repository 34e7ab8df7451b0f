import numpy as np
import pytest

import frisch
from frisch.data.products import CorrelationProducts
from frisch.data.validity import correlation_or_root, noise_floor
from frisch.models.factors.fitting import fit_ml
from frisch.solvers.likelihood import fit_factors
from frisch.solvers.separated_factors import fit_separated


def separated(data, rank):
    return fit_separated(CorrelationProducts(data), rank, np.ones(data.n_variables), 1e-8)


def newton(data, rank):
    return fit_factors(correlation_or_root(data), rank, least_noise=noise_floor(data))


def assert_same(found, expected):
    assert found.converged
    assert found.objective == pytest.approx(expected.objective, abs=1e-8)
    assert found.noise == pytest.approx(expected.noise, rel=1e-7)
    assert np.abs(found.loadings - expected.loadings).max() < 1e-7
    assert np.array_equal(found.at_floor, expected.at_floor)


@pytest.mark.parametrize("complex_valued", [False, True])
@pytest.mark.parametrize(("n", "n_rows"), [(80, 400), (600, 50)])
def test_it_ends_where_newtons_method_does(n, n_rows, complex_valued):
    data = frisch.simulate(n, 4, n_rows, complex_valued=complex_valued)
    found = separated(data, 4)
    assert_same(found, newton(data, 4))
    fitted = found.loadings @ found.loadings.conj().T + np.diag(found.noise)
    assert np.abs((fitted.diagonal() - 1) / found.noise).max() < 1.01e-8
    # The likelihood equation of the loadings, from the matrix itself.
    assert np.abs(data.correlation @ np.linalg.solve(fitted, found.loadings) - found.loadings).max() < 1e-8


@pytest.mark.parametrize("complex_valued", [False, True])
@pytest.mark.parametrize("offset", [0, 50, 1e9])
@pytest.mark.parametrize("shape", [(30, 70), (1010, 1000)])
def test_products_from_the_rows_are_those_of_the_matrix(shape, offset, complex_valued):
    random = np.random.default_rng(0)
    rows = random.standard_normal(shape) + offset
    if complex_valued:
        rows = rows + 1j * random.standard_normal(shape)
    data = frisch.Dataset.from_observations(rows * 10.0 ** random.uniform(-60, 60, shape[1]), screen=False)
    weights = random.standard_normal((shape[1], 3))
    times = CorrelationProducts(data)
    expected = data.correlation @ weights
    assert np.abs(times(weights) - expected).max() < 1e-11
    assert np.abs(times(weights[:, 0]) - expected[:, 0]).max() < 1e-11
    assert np.abs(times(weights.astype(np.float32)) - expected).max() < 1e-4


def heywood(rows):
    rows[:, 1] = rows[:, 0] + 1e-3 * np.random.default_rng(0).standard_normal(len(rows))
    return rows


def copied(rows):
    rows[:, 1] = rows[:, 0]
    return rows


@pytest.mark.parametrize(
    ("spoil", "rank"),
    [(np.array, 6), (heywood, 4), (copied, 4), (lambda rows: rows[:6], 3), (lambda rows: rows[:, :3] @ rows[:3], 3)],
    ids=["too many factors", "near copy", "copy", "six rows", "no noise"],
)
def test_hard_cases_get_the_answer_of_newtons_method(spoil, rank):
    rows = frisch.simulate(60, 3, 300).observations.copy()
    data = frisch.Dataset.from_observations(spoil(rows), screen=False)
    assert_same(fit_ml(data, rank), newton(data, rank))


def test_rival_factors_are_not_chosen_by_chance():
    for seed in range(30):
        random = np.random.default_rng(seed)
        loadings = (random.integers(5, size=(80, 1)) == np.arange(5)) * random.uniform(1, 3, (80, 1))
        rows = random.standard_normal((500, 5)) @ loadings.T + 2 * random.standard_normal((500, 80))
        data = frisch.Dataset.from_observations(rows, screen=False)
        rank = int(random.integers(1, 5))
        assert_same(fit_ml(data, rank), newton(data, rank))
