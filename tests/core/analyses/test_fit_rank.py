"""Golden values are from R 4.2 (factanal, varimax, promax) and psych 2.2.9 (fa with oblimin)."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import frisch
from frisch import Dataset, InputError, fit_rank
from frisch.export.plain import as_json
from frisch.io.reader import read_text
from frisch.results.live import LiveStep
from frisch.solvers.rotation import rotate
from support.factor_models import scales
from support.notes import note_of

SHOWN = [0, 4, 9, 13]
R_LOADINGS = {
    "varimax": [
        [0.16027, 0.68934, 0.18690, 0.16041],
        [0.73883, 0.18506, 0.21313, 0.14986],
        [0.16744, -0.11827, 0.83102, 0.16640],
        [0.19733, 0.04964, 0.08156, 0.55315],
    ],
    "promax": [
        [-0.08884, 0.83231, -0.04302, -0.02038],
        [0.78542, -0.01727, 0.11000, -0.04184],
        [0.05834, -0.32396, 0.96633, 0.02966],
        [0.09978, -0.15944, -0.05822, 0.65291],
    ],
    "oblimin": [
        [0.05598, 0.68655, 0.02593, 0.06935],
        [0.77099, 0.00687, 0.11179, -0.02014],
        [0.07149, -0.16495, 0.86658, 0.04388],
        [0.12595, -0.11227, -0.00010, 0.57106],
    ],
}


@pytest.fixture(scope="module")
def harman():
    return frisch.example("harman24")


@pytest.fixture(scope="module")
def questionnaire():
    rows = scales(np.random.default_rng(0), 9, 3, 600, correlation=0.4) * np.arange(1, 10) + 5
    return Dataset.from_observations(rows, row_names=[f"p{k}" for k in range(600)])


def table(result, title):
    (found,) = [table for table in result.tables() if table.title == title]
    return {column.label: column.values for column in found.columns}


@pytest.mark.parametrize(("rank", "least", "weyl"), [(1, 9.8751, 5.8895), (2, 7.9795, 4.2179), (3, 6.5267, 3.0098)])
def test_minimum_rank_reference_values(harman, rank, least, weyl):
    fit = fit_rank(harman, rank, "min_rank")
    assert fit.converged
    assert (fit.unexplained, fit.weyl_bound) == pytest.approx((least, weyl), abs=5e-5)
    assert 0.89 * least < fit.lower_bound < least
    values = np.linalg.eigvalsh(harman.covariance - np.diag(fit.noise))
    assert values[0] > -1e-9
    assert values[:-rank].sum() == pytest.approx(fit.unexplained)
    assert (fit.common_variances - fit.communalities).sum() == pytest.approx(fit.unexplained)


@pytest.mark.parametrize("seed", range(8))
def test_no_admissible_noise_beats_the_fit_or_its_bound(seed):
    data, rank = frisch.simulate(4, 2, 30, seed=seed, complex_valued=seed % 2 == 1), 1
    fit = fit_rank(data, rank, "min_rank")
    directions = np.random.default_rng(seed).exponential(size=(4000, 4)) ** 2
    roots = np.sqrt(directions)
    reach = np.linalg.eigvalsh(np.linalg.inv(data.correlation) * roots[:, :, None] * roots[:, None, :])[:, -1]
    signals = data.correlation - (directions / reach[:, None])[:, :, None] * np.eye(4)
    best = np.linalg.eigvalsh(signals)[:, :-rank].sum(axis=1).min()
    assert fit.lower_bound <= fit.unexplained <= best + 1e-8
    attained = np.linalg.eigvalsh(data.correlation - np.diag(fit.standardized_noise))
    assert attained[0] > -1e-9
    assert attained[:-rank].sum() == pytest.approx(fit.unexplained, abs=1e-6)


@pytest.mark.parametrize("method", ["min_rank", "ml"])
@pytest.mark.parametrize(("n", "rank", "complex_valued"), [(9, 3, False), (8, 3, True), (40, 30, False)])
def test_an_exact_model_is_recovered(method, n, rank, complex_valued):
    truth = frisch.simulate(n, rank, 2, complex_valued=complex_valued).truth
    signal = truth.loadings @ truth.loadings.conj().T
    fit = fit_rank(signal + np.diag(truth.noise), rank, method)
    assert_allclose(fit.noise, truth.noise, rtol=1e-4)
    assert_allclose(fit.signal, signal, atol=1e-3)
    assert fit.rmsr < 1e-6


def test_maximum_likelihood_matches_r(harman):
    fit = fit_rank(harman, 4, "ml", "oblimin")
    assert_allclose(fit.standardized_noise[:4], [0.4385, 0.7801, 0.6435, 0.6512], atol=5e-5)
    test = fit.test
    assert (fit.chi_square, fit.degrees_of_freedom, test.bic) == pytest.approx((226.6838, 186, -698.9886), abs=1e-4)
    found = fit.p_value, test.rmsea, test.rmsea_low, test.rmsea_high, test.tli, fit.rmsr
    assert_allclose(found, [0.02239559, 0.03821770, 0.01581964, 0.05562055, 0.9512899, 0.04118151], atol=1e-7)
    assert test.cfi == pytest.approx(1 - (226.6838 - 186) / (1545.862 - 276), abs=1e-6)
    assert_allclose(fit.factor_correlations[0], [1, 0.40448, 0.29210, 0.41470], atol=5e-5)
    assert_allclose(fit.factor_variances, [4.00449, 2.73612, 2.41330, 2.31230], atol=2e-4)
    assert_allclose(fit.determinacies**2, [0.917116, 0.810880, 0.857469, 0.770168], atol=5e-5)
    assert_allclose(fit.score_coefficients[0], [-0.00657, 0.29105, -0.00620, 0.00231], atol=2e-5)


@pytest.mark.parametrize("rotation", R_LOADINGS)
def test_rotations_match_r(harman, rotation):
    fit = fit_rank(harman, 4, "ml", rotation)
    assert_allclose(fit.pattern[SHOWN], R_LOADINGS[rotation], atol=5e-5)
    sums = {"varimax": [3.647, 2.872, 2.657, 2.290], "promax": [3.512, 3.168, 2.456, 2.183]}
    if rotation in sums:
        assert_allclose((fit.pattern**2).sum(axis=0), sums[rotation], atol=5e-4)


@pytest.mark.parametrize("method", ["min_rank", "ml"])
@pytest.mark.parametrize("rotation", ["varimax", "promax", "oblimin"])
def test_a_rotation_changes_no_fit_and_scores_follow_it(questionnaire, method, rotation):
    plain, fit = fit_rank(questionnaire, 3, method), fit_rank(questionnaire, 3, method, rotation)
    assert_allclose(fit.loadings @ fit.loadings.T, plain.signal, atol=1e-9)
    assert_allclose(fit.pattern @ fit.factor_correlations @ fit.pattern.T, plain.standardized_signal, atol=1e-9)
    assert_allclose(fit.gain, plain.gain, atol=1e-9)
    rows = (questionnaire.observations - questionnaire.mean) / questionnaire.deviations
    assert_allclose(rows.T @ fit.scores / 599, fit.structure, atol=1e-6)
    assert (np.diff(fit.factor_variances) <= 0).all()
    assert (fit.pattern.sum(axis=0) > 0).all()


@pytest.mark.parametrize("rotation", ["varimax", "promax", "oblimin"])
def test_a_rotation_leaves_a_stationary_start(rotation):
    principal_axes = np.kron([[0.6, 0.35], [0.6, -0.35]], np.ones((3, 1)))
    rotated = rotate(principal_axes, rotation)
    assert rotated.converged
    assert np.abs(rotated.pattern).min(axis=1).max() < (0.18 if rotation == "varimax" else 0.01)


def test_order_and_units_of_the_variables_change_nothing(questionnaire):
    order, units = np.random.default_rng(0).permutation(9), np.logspace(-150, 150, 9)
    other = Dataset.from_observations(questionnaire.observations[:, order] * units)
    for method in ("min_rank", "ml"):
        fit, again = (fit_rank(data, 3, method, "oblimin") for data in (questionnaire, other))
        assert_allclose(again.pattern, fit.pattern[order], atol=1e-4)


def test_tables_are_sorted_and_scores_carry_identifiers(questionnaire):
    fit = fit_rank(questionnaire, method="min_rank", hide_below=0.3)
    assert (fit.options["rank"], fit.options["rotation"]) == (3, "oblimin")
    loadings = table(fit, "Loadings")
    groups = [{(int(name[1:]) - 1) % 3 for name in loadings["Variable"][k : k + 3]} for k in (0, 3, 6)]
    assert [len(group) for group in groups] == [1, 1, 1]
    assert np.isfinite(loadings["Factor 1"]).tolist() == [True] * 3 + [False] * 6
    assert (np.diff(loadings["Factor 1"][:3]) < 0).all()
    numbers, identifiers, *_ = table(fit, "Scores").values()
    assert list(numbers[:2]) == [1, 2] and list(identifiers[:2]) == ["p0", "p1"]
    assert {"Common variance", "Explained by the factors"} <= set(table(fit, "Communalities"))
    assert json.loads(as_json(fit))["lower_bound"] == fit.lower_bound


@pytest.mark.parametrize("method", ["min_rank", "ml"])
def test_zero_noise_is_named(method):
    data = Dataset.from_covariance([[2, 2, 2], [2, 5, 1], [2, 1, 5]], names=["a", "b", "c"])
    fit = fit_rank(data, 1, method)
    assert fit.zero_noise == ("a",)
    assert "variance of a is" in note_of(fit, "heywood_case").text


def test_too_many_factors_are_pointed_out(questionnaire):
    assert note_of(fit_rank(questionnaire, 4, "ml", "oblimin"), "few_markers").remedy.arguments["rank"] < 4
    assert note_of(fit_rank(questionnaire, 6, "ml"), "not_identified")
    with pytest.raises(InputError, match="more factors"):
        fit_rank(questionnaire, 10)


def test_a_total_among_the_variables_is_named(questionnaire):
    rows = questionnaire.observations
    fit = fit_rank(Dataset.from_observations(np.column_stack([rows, rows[:, :3].sum(axis=1)])), 3)
    assert note_of(fit, "exact_relation").remedy.arguments == {"variables": ["x10"]}


@pytest.mark.parametrize("complex_valued", [False, True])
def test_fewer_rows_than_variables_under_default_options(complex_valued):
    data = frisch.simulate(300, 3, 80, complex_valued=complex_valued)
    fit = fit_rank(data)
    assert (fit.rank, fit.method) == (3, "ml")
    assert "covariance" not in vars(data)
    assert np.mean(fit.noise / data.truth.noise) == pytest.approx(1, abs=0.08)
    residuals = fit.residuals[~np.eye(300, dtype=bool)]
    assert fit.rmsr == pytest.approx(np.sqrt(np.mean(np.abs(residuals) ** 2)))
    signal = data.truth.signal_rows - data.truth.signal_rows.mean(axis=0)
    estimate = fit.scores @ fit.pattern.T * data.deviations
    assert np.linalg.norm(estimate - signal) < 0.4 * np.linalg.norm(signal)


def test_complex_data_are_not_rotated_and_their_test_is_calibrated():
    samples = [frisch.simulate(8, 2, 150, complex_valued=True, seed=seed) for seed in range(60)]
    fits = [fit_rank(data, 2, "ml", "automatic") for data in samples]
    assert np.mean([fit.chi_square / fit.degrees_of_freedom for fit in fits]) == pytest.approx(1, abs=0.1)
    with pytest.raises(InputError, match="complex") as refusal:
        fit_rank(samples[0], 2, rotation="varimax")
    assert refusal.value.remedy.arguments == {"rotation": None}


@pytest.mark.parametrize(("analysis", "options"), [(fit_rank, {"rotation": "oblimin"}), (frisch.equations, {})])
def test_the_best_fit_so_far_is_shown_as_such(analysis, options):
    steps = []
    result = analysis(frisch.example("harman24"), rank=4, method="min_rank", on_step=steps.append, **options)
    first = next(step for step in steps if isinstance(step, LiveStep) and step.verdict())
    assert "so far" in first.verdict()
    assert "so far" not in result.verdict()
    assert [chart.key for chart in first.charts()] == [chart.key for chart in result.charts()]
    assert [each.title for each in first.tables()] == [each.title for each in result.tables()]


@pytest.mark.parametrize(("method", "rotation"), [("ml", "oblimin"), ("ml", "promax"), ("min_rank", "varimax")])
def test_intervals_follow_their_factors(questionnaire, method, rotation):
    steps = []
    fit = fit_rank(questionnaire, 3, method, rotation, bootstrap=40, on_step=steps.append)
    low, high = fit.intervals.pattern
    assert ((low < fit.pattern) & (fit.pattern < high)).all()
    assert 0.1 < np.median(high - low) < 0.25
    assert len(table(fit, "Intervals")["Estimate"]) == 27 + 3 * (rotation != "varimax")
    if method == "min_rank":
        assert fit.intervals.noise is None and fit.intervals.standardized_noise is None
        return
    assert ((fit.intervals.noise[0] <= fit.noise) & (fit.noise <= fit.intervals.noise[1])).all()
    assert steps[-1].charts()[0].key in [chart.key for chart in fit.charts()]


@pytest.mark.parametrize("method", ["min_rank", "ml"])
def test_unrelated_variables_get_no_factor(method):
    assert_allclose(frisch.fit_rank(np.diag([1.0, 2, 3, 4]), 2, method).noise, [1, 2, 3, 4])


def test_a_pairwise_matrix_gets_a_scaled_test():
    rows = frisch.simulate(10, 2, 300).observations.copy()
    rows[np.random.default_rng(0).random(rows.shape) < 0.1] = np.nan
    text = "\n".join(",".join(map(str, row)) for row in rows)
    complete, pairwise = (read_text(text, missing=missing) for missing in ("complete", "pairwise"))
    assert "RMSEA" in frisch.fit_rank(complete, 2, "ml").verdict()
    fit = frisch.fit_rank(pairwise, 2, "ml")
    assert fit.test.scaled and fit.test.bic is None and fit.p_value > 0.01
    assert note_of(frisch.choose_rank(pairwise, curve="never"), "count_unreliable")


def test_a_true_model_is_called_poor_only_where_the_test_rejects_it():
    fits = [frisch.fit_rank(frisch.simulate(6, 1, 30, seed=seed), 1) for seed in range(10)]
    by_chance = [fit for fit in fits if fit.test.rmsea > 0.08 and fit.p_value >= 0.05]
    assert by_chance
    assert all("too small to grade the fit" in fit.verdict() for fit in by_chance)


def test_a_true_model_is_not_rejected_for_want_of_rows():
    few, many = (frisch.fit_rank(frisch.simulate(150, 3, n_rows), 3, "ml") for n_rows in (200, 1500))
    assert few.test is None and "rejected" not in few.verdict()
    assert "RMSEA" in many.verdict() and not many.notes


def test_minor_factors_are_not_called_none():
    assert frisch.fit_rank(frisch.simulate(6, 3, 2000, seed=11)).rank > 0
    assert note_of(frisch.fit_rank(frisch.simulate(6, 0, 2000)), "no_major_factor").remedy.arguments == {"rank": 1}


def test_the_measures_of_fit_wait_to_be_read_unless_the_progress_is_followed(monkeypatch):
    rows = frisch.simulate(60, 3, 2000).observations
    waiting = frisch.fit_rank(frisch.Dataset.from_observations(rows), 3, "ml")
    followed = frisch.fit_rank(frisch.Dataset.from_observations(rows), 3, "ml", on_step=lambda step: None)
    with monkeypatch.context() as patch:
        patch.setattr("frisch.analyses.fit_rank.assessment.exact_fit_test", lambda *_: 1 / 0)
        expected = followed.test, followed.objective, followed.rmsr, followed.notes, followed.verdict()
        with pytest.raises(ZeroDivisionError):
            waiting.verdict()
    assert waiting.test is not None
    assert (waiting.test, waiting.objective, waiting.rmsr, waiting.notes, waiting.verdict()) == expected
