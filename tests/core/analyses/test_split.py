import json

import numpy as np
import pytest

import frisch
from frisch import Dataset, InputError
from frisch.export.plain import as_json
from support.notes import note_of


def assert_useful_band(result, signal, loadings, noise, n_rows):
    """A 95% band covers at least 90%, and is at most half as wide again as one that knows the true model.

    That one has the true posterior variance, plus the error of regressing each variable on known factors.
    """
    assert (np.abs(result.estimate - signal) <= result.margin).mean() >= 0.9
    rank = loadings.shape[1]
    posterior = np.linalg.inv(np.eye(rank) + loadings.conj().T / noise @ loadings)
    variances = (loadings @ posterior @ loadings.conj().T).diagonal().real + noise * (rank + 1) / n_rows
    multiple = np.sqrt(np.log(20)) if np.iscomplexobj(signal) else 1.96
    assert np.mean(result.margin / (multiple * np.sqrt(variances))) < 1.5


@pytest.mark.parametrize(
    ("n", "rank", "n_rows", "complex_valued"), [(50, 10, 100, False), (500, 10, 100, False), (48, 3, 24, True)]
)
def test_most_of_the_error_is_removed_and_the_band_covers(n, rank, n_rows, complex_valued):
    data = frisch.simulate(n, rank, n_rows, complex_valued=complex_valued)
    result, truth = frisch.split(data), data.truth.signal_rows
    error = np.abs(result.estimate - truth)
    assert result.rank == rank
    assert (error**2).sum() < 0.35 * (np.abs(data.observations - truth) ** 2).sum()
    assert_useful_band(result, truth, data.truth.loadings, data.truth.noise, n_rows)


@pytest.mark.parametrize(("n", "sources"), [(4, 2), (4, 3), (8, 5), (8, 6)])
def test_a_crowded_array_keeps_its_sources_and_gets_an_honest_band(n, sources):
    """So near Ledermann's number, the likelihood says little of how the noise is shared."""
    random, figures = np.random.default_rng(0), []
    steering = np.exp(1j * np.pi * np.outer(np.linspace(-0.8, 0.7, sources), np.arange(n)))
    for _ in range(8):
        waves, noise = (random.normal(size=(500, width, 2)) @ [1, 1j] for width in (sources, n))
        signal = 3 * waves @ steering
        result = frisch.split(Dataset.from_observations(signal + noise))
        assert result.rank >= sources
        error, promised = np.abs(result.estimate - signal), 1 - result.remaining_error.sum() / result.errors.noise.sum()
        figures.append([(error <= result.margin).mean(), 1 - (error**2).sum() / (np.abs(noise) ** 2).sum(), promised])
    covered, removed, promised = np.mean(figures, axis=0)
    assert covered > 0.9
    assert not result.settled if (n - sources) ** 2 < n else promised < removed + 0.1


def test_a_rank_is_refused_where_it_would_be_ignored():
    with pytest.raises(InputError, match="its own number"):
        frisch.split(frisch.example("swiss"), source="min_trace", rank=2)


def test_the_default_is_the_maximum_likelihood_fit():
    data = frisch.simulate(20, 3, 500)
    gain = frisch.fit_rank(data, rank=3, method="ml").gain
    result = frisch.split(data)
    assert result.estimate == pytest.approx(data.mean + (data.observations - data.mean) @ gain.T, abs=1e-5)
    assert result.signal_rows is None and result.noise_rows is None
    assert note_of(result, "no_exact_split")


@pytest.mark.parametrize("complex_valued", [False, True])
@pytest.mark.parametrize("source", ["min_trace", "min_max", "min_rank"])
def test_the_exact_split_has_the_decompositions_covariances(source, complex_valued):
    data = frisch.simulate(5, 2, 30, complex_valued=complex_valued)
    result = frisch.split(data, source=source)
    decomposition, joint = result.decomposition, np.cov(result.signal_rows.T, result.noise_rows.T)
    assert result.signal_rows + result.noise_rows == pytest.approx(data.observations)
    assert joint[:5, :5] == pytest.approx(decomposition.signal, abs=1e-6)
    assert joint[5:, 5:] == pytest.approx(np.diag(decomposition.noise), abs=1e-6)
    assert joint[:5, 5:] == pytest.approx(0, abs=1e-6)
    assert result.estimate == pytest.approx(data.mean + (data.observations - data.mean) @ decomposition.gain.T)


@pytest.mark.parametrize(("n_rows", "exists"), [(7, False), (8, True)])
def test_the_exact_split_needs_n_plus_k_plus_1_rows(n_rows, exists):
    """Six variables of one factor: 8 rows will do, where the paper's form asks for 12."""
    rows = np.random.default_rng(0).standard_normal((n_rows, 6))
    white = np.linalg.qr(rows - rows.mean(axis=0))[0] * np.sqrt(n_rows - 1)
    data = Dataset.from_observations(white @ np.linalg.cholesky(np.eye(6) + 1).T)
    result = frisch.split(data, frisch.min_trace(data))
    if exists:
        assert np.cov(result.signal_rows.T) == pytest.approx(np.ones((6, 6)), abs=1e-7)
    else:
        assert result.signal_rows is None
        assert "need 8 rows" in note_of(result, "too_few_rows_for_exact_split").text


def test_a_singular_covariance_has_an_exact_split():
    rows = frisch.simulate(6, 1, 40).observations
    data = Dataset.from_observations(np.column_stack([rows, rows[:, :2].sum(axis=1)]))
    result = frisch.split(data, source="min_trace")
    assert np.cov(result.noise_rows.T) == pytest.approx(np.diag(result.noise), abs=1e-6)


@pytest.mark.parametrize("size", [1e-4, 1e-5, 1e-6, 1e-8])
def test_the_split_of_nearly_singular_data_is_exact_too(size):
    rows = frisch.simulate(7, 2, 60, complex_valued=True).observations.copy()
    rows[:, 0] = rows[:, 1] + size * rows[:, 0]
    result = frisch.split(Dataset.from_observations(rows), source="min_max")
    joint = np.cov(result.signal_rows.T, result.noise_rows.T)
    assert joint[:7, :7] == pytest.approx(result.decomposition.signal, abs=1e-7)
    assert joint[7:] == pytest.approx(np.hstack([np.zeros((7, 7)), np.diag(result.noise)]), abs=1e-7)


def test_a_decomposition_of_other_rows_denoises_these():
    data = frisch.simulate(20, 3, 1000)
    first, second = (Dataset.from_observations(half) for half in np.split(data.observations, 2))
    result = frisch.split(second, frisch.fit_rank(first, rank=3, method="ml"))
    assert_useful_band(result, data.truth.signal_rows[500:], data.truth.loadings, data.truth.noise, 500)
    assert result.signal_rows is None


@pytest.mark.parametrize("complex_valued", [False, True])
def test_a_minimum_rank_fit_with_zero_noises_still_removes_error(complex_valued):
    data = frisch.simulate(24, 4, 40, complex_valued=complex_valued)
    fit = frisch.fit_rank(data, 4, "min_rank")
    result = frisch.split(data, fit)
    assert fit.zero_noise and result.optimistic
    assert result.true_error_removed > 0.6
    assert result.estimate == pytest.approx(data.mean + (data.observations - data.mean) @ fit.gain.T)
    assert fit.uncertainty + np.cov(result.estimate.T) == pytest.approx(fit.signal, abs=1e-8)


def test_the_rows_own_covariance_as_a_bare_matrix_gives_the_same_result():
    data = frisch.example("swiss")
    bare, whole = (frisch.split(data, frisch.min_rank(given)) for given in (data.covariance, data))
    # A variable with no noise has a margin that is the root of a rounding error.
    assert bare.margin == pytest.approx(whole.margin, rel=1e-6, abs=1e-6)
    assert list(map(str, bare.notes)) == list(map(str, whole.notes))


def test_the_rank_reaches_the_factors_fit():
    assert frisch.split(frisch.example("wine"), source="fit_rank", rank=2).rank == 2


def test_a_total_is_denoised_as_the_total_of_its_parts():
    rows = frisch.simulate(15, 2, 300).observations
    estimate = frisch.split(Dataset.from_observations(np.column_stack([rows, rows.sum(axis=1)]))).estimate
    assert estimate[:, :15] == pytest.approx(frisch.split(Dataset.from_observations(rows)).estimate, abs=1e-6)
    assert estimate[:, 15] == pytest.approx(estimate[:, :15].sum(axis=1))


@pytest.mark.parametrize("size", [1e-2, 1e-4])
def test_very_precise_data_get_a_band_to_match(size):
    data = frisch.simulate(30, 3, 200)
    truth = data.truth.signal_rows
    result = frisch.split(Dataset.from_observations(truth + size * (data.observations - truth)))
    assert_useful_band(result, truth, data.truth.loadings, size**2 * data.truth.noise, 200)


def test_units_change_nothing():
    rows, units = frisch.simulate(10, 2, 300).observations, np.logspace(-150, 150, 10)
    plain, scaled = (frisch.split(Dataset.from_observations(table)) for table in (rows, rows * units))
    assert scaled.estimate / units == pytest.approx(plain.estimate, abs=1e-6)
    assert scaled.margin / units == pytest.approx(plain.margin, abs=1e-6)


def test_the_table_carries_the_rows_names():
    data = frisch.example("swiss")
    result = frisch.split(data)
    numbers, names, *columns = result.tables()[0].columns
    assert list(numbers.values) == list(range(1, 48))
    assert tuple(names.values) == data.row_names
    assert np.column_stack([column.values for column in columns]) == pytest.approx(result.estimate)


@pytest.mark.parametrize("source", ["ml", "fit_rank", "min_trace", "min_rank", "min_max", "robust"])
@pytest.mark.parametrize("size", [(1, 0, 9), (2, 1, 50), (6, 0, 40), (6, 1, 2), (9, 2, 5)])
def test_awkward_input_gives_a_whole_result_or_a_message(size, source):
    try:
        result = frisch.split(frisch.simulate(*size), source=source)
    except InputError:
        assert source != "ml"
        return
    assert np.isfinite(result.estimate).all() and np.isfinite(result.margin).all()
    assert all([result.verdict(), result.methods(), result.tables(), result.charts()])
    assert np.array(json.loads(as_json(result))["estimate"]) == pytest.approx(result.estimate)


def test_no_noise_is_left_alone_and_no_factor_gives_the_mean():
    data = frisch.simulate(12, 3, 50)
    clean = data.truth.signal_rows
    assert frisch.split(Dataset.from_observations(clean)).estimate == pytest.approx(clean, abs=1e-6)
    assert frisch.split(data, rank=0).estimate == pytest.approx(np.tile(data.mean, (50, 1)))


def test_what_cannot_be_used_is_refused_by_name():
    data = frisch.example("wine")
    for call, message in [
        (lambda: frisch.split(frisch.example("harman8")), "needs the rows"),
        (lambda: frisch.split(data, rank=13), "most that can be used is 12"),
        (lambda: frisch.split(data, frisch.min_trace(data.correlation)), "not standardised"),
        (lambda: frisch.split(data, np.eye(13)), "not ndarray"),
        (lambda: frisch.split(data, frisch.min_trace(frisch.example("swiss"))), "decomposition is of"),
        (lambda: frisch.split(data, source="min_trace", source_options={"lam": 1}), "has the options problem"),
        (lambda: frisch.split(data, source="min_trace", source_options={"problem": "shapiro"}), "negative"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize("how", ["log", "log_difference", "standardize"])
def test_new_rows_are_prepared_as_monitor_prepares_them(how):
    raw = frisch.example("wine")
    prepared = raw.with_step("transform", how=how)
    fit = frisch.fit_rank(prepared, 2, covariance=False)
    whole = frisch.split(prepared, fit)
    new = raw.to_frame().iloc[:20]
    result = frisch.split(new, fit)
    n_rows = 19 if how == "log_difference" else 20
    np.testing.assert_allclose(result.estimate, whole.estimate[:n_rows], atol=1e-10)
    np.testing.assert_array_equal(result.data.row_numbers, prepared.row_numbers[:n_rows])
    np.testing.assert_allclose(frisch.split(raw, fit).estimate, whole.estimate, atol=1e-10)
    np.testing.assert_allclose(frisch.monitor(prepared, new).values[-n_rows:], result.data.observations)

    ready = prepared.to_frame().iloc[:n_rows]
    np.testing.assert_allclose(frisch.split(Dataset.from_observations(ready.to_numpy()), fit).estimate, result.estimate)
    for twice in (lambda: frisch.split(ready, fit), lambda: frisch.monitor(prepared, ready)):
        with pytest.raises(InputError, match="already"):
            twice()


def test_new_rows_that_cannot_be_prepared_are_refused():
    raw = frisch.example("wine")
    fit = frisch.fit_rank(raw.with_step("transform", how="log"), 2, covariance=False)
    new = raw.to_frame().iloc[:20]
    with pytest.raises(InputError, match="no ash"):
        frisch.split(new.drop(columns="ash"), fit)
    with pytest.raises(InputError, match="ash"):
        frisch.split(new.assign(ash=-new["ash"]), fit)
    assert np.isfinite(frisch.split(new.iloc[:1].assign(ash=np.nan), fit).estimate).all()


def test_a_total_keeps_its_noise_beside_gaps_and_another_near_relation():
    random = np.random.default_rng(0)
    steps = random.normal(size=(300, 2)) @ random.normal(size=(2, 30)) + random.normal(size=(300, 30))
    walks = (steps + 30 * (np.arange(30) < 5)).cumsum(axis=0)
    rows = np.column_stack([walks, walks[:, 0] + walks[:, 1], (walks[:, 2] + walks[:, 3]).round()])
    rows[:80, 2] = np.nan
    rows[:40, 6] = np.nan
    result = frisch.split(Dataset.from_observations(rows), rank=2)
    assert result.decomposition.left_out and result.decomposition.standardized_noise.max() <= 1
