import numpy as np
import pytest

import frisch
from frisch import Dataset
from frisch.data.estimates.tails import tail_weights
from frisch.editing.remedies import apply_remedy
from frisch.project import Selection
from support.notes import note_of

LOADINGS = np.linspace(0.5, 0.85, 6)
TRUTH = np.outer(LOADINGS, LOADINGS) + np.diag(1 - LOADINGS**2)


def drawn(n_rows, freedom=None, gaps=0.0, seed=0):
    random = np.random.default_rng(seed)
    rows = random.multivariate_normal(np.zeros(6), TRUTH, n_rows)
    if freedom:
        rows /= np.sqrt(random.chisquare(freedom, (n_rows, 1)) / freedom)
    rows[random.random(rows.shape) < gaps] = np.nan
    return Dataset.from_observations(rows + 10, screen=False)


def robust(data):
    return data.prepared(correlation="robust")


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_it_agrees_with_the_ordinary_estimate_on_normal_rows(gaps):
    data = drawn(5000, gaps=gaps)
    assert np.allclose(robust(data).covariance, data.covariance, atol=0.04)
    assert np.allclose(robust(data).mean, data.mean, atol=0.02)
    assert np.array_equal(robust(data).observations, data.observations, equal_nan=True)


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_it_recovers_the_correlations_of_rows_that_have_no_variance(gaps):
    samples = [drawn(500, 2, gaps, seed) for seed in range(5)]
    ordinary = np.mean([np.abs(data.correlation - TRUTH).max() for data in samples])
    # Three standard errors of one correlation from 500 normal rows.
    assert np.mean([np.abs(robust(data).correlation - TRUTH).max() for data in samples]) < 0.13 < ordinary


def test_heavy_tails_bring_an_offer_of_it():
    data = drawn(400, 3)
    offer = note_of(frisch.choose_rank(data, curve="never"), "outlying_rows").remedy
    mended = apply_remedy(Selection(data), offer).selected
    assert frisch.choose_rank(mended, curve="never").rank == 1
    assert "robust" in frisch.fit_rank(mended, 1).methods()


@pytest.mark.parametrize("shape", [(2, 1), (2, 3), (10, 40), (50, 3)])
@pytest.mark.parametrize("complex_valued", [False, True])
def test_awkward_rows_give_a_finite_matrix(shape, complex_valued):
    rows = frisch.simulate(shape[1] + 1, 1, shape[0], complex_valued=complex_valued).observations[:, 1:]
    data = robust(Dataset.from_observations(np.column_stack([rows, rows[:, 0], np.full(len(rows), 0.1)])))
    assert np.isfinite(data.covariance).all()
    assert data.variances[-1] == 0 < data.variances[0]


def test_it_is_refused_pairwise():
    with pytest.raises(frisch.InputError, match="pairwise"):
        robust(drawn(50, gaps=0.1)).prepared(missing="pairwise").estimation()


def test_a_row_of_absurd_size_keeps_a_weight_above_zero():
    rows = frisch.simulate(3, 1, 80).observations[:, :1].copy()
    rows[3] = 1e150
    weights = tail_weights(rows, rows.std(axis=0, ddof=1), lambda step: None)
    assert 0 < weights[3] < 1e-6
    assert np.isfinite(weights).all()
