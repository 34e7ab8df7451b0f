"""The regressions of `coefficient_bounds`: their variables, their errors and their signs."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from linearmodels.iv import IV2SLS
from numpy.testing import assert_allclose
from scipy.stats import binom

import frisch
from frisch import Dataset, InputError, coefficient_bounds
from frisch.editing import edits
from frisch.project import Project, Selection
from support.notes import note_of
from support.regression_rows import TRUTH, draws, regression_rows

TERMS = ["skill", "years", "city"]


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    skill, years, error, *noise = random.standard_normal((6, 240))
    city = 1.0 * (random.random(240) < 0.3)
    years = 12 + years + skill
    columns = {"pay": 2 + skill + 0.5 * years + city + error * (1 + city), "skill": 100 + 15 * (skill + noise[0] / 2)}
    columns |= {"years": years, "city": city, "retest": skill + noise[1], "third": skill + noise[2]}
    columns |= {"firm": random.integers(30, size=240), "w": random.integers(1, 5, 240)}
    return pd.DataFrame(columns | {"region": random.choice(["north", "south", "west"], 240)})


def fit(data, **options):
    return coefficient_bounds(data, "pay", **({"regressors": TERMS} | options))


def assert_agrees(ours, params, errors):
    assert_allclose([ours.intercept, *ours.coefficients], params, rtol=1e-8)
    assert_allclose([ours.intercept_error, *ours.standard_errors], errors, rtol=1e-8)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("errors", ["classical", "robust", "jackknife", "serial", "firm"])
def test_least_squares_agrees_with_statsmodels(frame, errors, weighted):
    data = Dataset.from_observations(frame)
    result = fit(data.weighted("w", kind="sampling") if weighted else data, errors=errors)
    kind, settings = {
        "classical": ("nonrobust", None),
        "robust": ("HC1", None),
        "jackknife": ("HC3", None),
        "serial": ("HAC", {"maxlags": result.lags, "use_correction": True}),
        "firm": ("cluster", {"groups": frame.firm}),
    }[errors]
    model = sm.WLS(frame.pay, sm.add_constant(frame[TERMS]), frame.w if weighted else 1.0)
    theirs = model.fit(cov_type=kind, cov_kwds=settings, use_t=True)
    ours = result.least_squares
    assert_agrees(ours, theirs.params, theirs.bse)
    assert_allclose(ours.r_squared, theirs.rsquared)
    if errors != "serial":
        assert_allclose([ours.intercept_p_value, *ours.p_values], theirs.pvalues, rtol=1e-6)
        assert_allclose(np.c_[ours.lower, ours.upper], theirs.conf_int()[1:])


@pytest.mark.parametrize("instruments", [["retest"], ["retest", "third"]])
@pytest.mark.parametrize("errors", ["classical", "robust", "serial", "firm"])
def test_an_instrument_agrees_with_linearmodels(frame, errors, instruments):
    result = fit(frame, instruments={"skill": instruments}, errors=errors)
    settings = {
        "classical": {"cov_type": "unadjusted"},
        "robust": {"cov_type": "robust"},
        "serial": {"cov_type": "kernel", "bandwidth": result.lags},
        "firm": {"cov_type": "clustered", "clusters": frame.firm},
    }[errors]
    model = IV2SLS(frame.pay, sm.add_constant(frame[TERMS[1:]]), frame.skill, frame[instruments])
    theirs = model.fit(debiased=True, **settings)
    assert_agrees(result.corrected, theirs.params[["const", *TERMS]], theirs.std_errors[["const", *TERMS]])
    first = sm.OLS(frame.skill, sm.add_constant(frame[TERMS[1:] + instruments])).fit()
    assert_allclose(result.first_stage_f, first.f_test([f"{name} = 0" for name in instruments]).fvalue)


@pytest.mark.parametrize("errors", ["classical", "robust", "jackknife", "firm"])
def test_frequencies_are_repeated_rows(frame, errors):
    options = {"errors": errors, "reliabilities": {"skill": 0.8}}
    counted = fit(Dataset.from_observations(frame).weighted("w"), **options).corrected
    repeated = fit(frame.loc[frame.index.repeat(frame.w)].reset_index(drop=True), **options).corrected
    assert_agrees(
        counted, [repeated.intercept, *repeated.coefficients], [repeated.intercept_error, *repeated.standard_errors]
    )


def test_controls_are_exact_and_text_becomes_dummies(frame):
    result = fit(frame, regressors=["skill"], controls=["years", "region"], reliability=0.8, errors="classical")
    design = sm.add_constant(pd.get_dummies(frame[["skill", "years", "region"]], drop_first=True, dtype=float))
    theirs = sm.OLS(frame.pay, design).fit()
    assert_agrees(result.least_squares, theirs.params, theirs.bse)
    assert_allclose(result.reliabilities, [0.8, 1, 1, 1])


def test_a_variable_that_is_not_chosen_does_not_matter(frame):
    spoilt = frame.assign(third=np.where(frame.index % 2, np.nan, frame.third), copy=frame.years, flat=1.0)
    data = Dataset.from_observations(spoilt, missing="complete")
    assert np.array_equal(fit(data).least_squares.standard_errors, fit(frame).least_squares.standard_errors)


def test_a_noise_given_three_ways_gives_the_closed_form(frame):
    covariance = frame[["pay", *TERMS]].cov().to_numpy()
    noise = 0.2 * covariance[1, 1]
    expected = np.linalg.solve(covariance[1:, 1:] - np.diag([noise, 0, 0]), covariance[1:, 0])
    for option, value in {"reliabilities": 0.8, "caps": noise, "noise_deviations": noise**0.5}.items():
        assert_allclose(fit(frame, **{option: {"skill": value}}).corrected.coefficients, expected)


def test_dummies_start_as_exact(frame):
    assert_allclose(fit(frame, reliability=0.9).reliabilities, [0.9, 0.9, 1])
    assert_allclose(fit(frame, reliability=0.9, reliabilities={"city": 0.95}).reliabilities, [0.9, 0.9, 0.95])
    assert_allclose(fit(frame, reliability=0.9, reliabilities={"city": None}).reliabilities, 0.9)


def test_every_estimate_respects_what_is_exact(frame):
    result = fit(frame, exact=["years"])
    noisy = frame[["pay", "skill"]]
    residuals = sm.OLS(noisy / noisy.std(), sm.add_constant(frame[["years", "city"]])).fit().resid
    relation = np.linalg.svd(residuals, full_matrices=False)[2][-1] / noisy.std().to_numpy()
    assert_allclose(result.total_least_squares.coefficients[0], -relation[1] / relation[0])
    assert np.isnan(result.elementary[2:]).all() and np.isfinite(result.elementary[:2]).all()
    every = fit(frame, exact=TERMS)
    assert_allclose(every.total_least_squares.coefficients, every.least_squares.coefficients)


def test_the_limits_errors_are_those_of_the_forward_and_reverse_regressions(frame):
    result = fit(frame, regressors=["years"], errors="robust")
    forward, reverse = (
        sm.OLS(frame[y], sm.add_constant(frame[x])).fit(cov_type="HC1", use_t=True).conf_int().loc[x]
        for y, x in (("pay", "years"), ("years", "pay"))
    )
    assert_allclose(result.intervals.lower, forward[0])
    assert_allclose(result.intervals.upper, 1 / reverse.mean() + (reverse[1] - reverse.mean()) / reverse.mean() ** 2)


@pytest.mark.parametrize("n_rows", [30, 1000])
def test_a_coefficient_of_zero_is_seldom_given_a_sign(n_rows):
    random = np.random.default_rng(n_rows)
    rows = (random.standard_normal((n_rows, 3)) @ [[1, 0, 0], [1, 1, 0], [0, 0, 1]] for _ in range(100))
    results = [coefficient_bounds(Dataset.from_observations(each), reliability=0.9) for each in rows]
    assert sum(result.settled_signs[1] != 0 for result in results) <= binom.ppf(0.99, 100, 0.05)
    assert sum(result.settled_signs[0] == 1 for result in results) >= 90


@pytest.mark.parametrize("kind", ["autocorrelated", "ordinal", "heavy-tailed", "uneven spread"])
def test_default_intervals_cover(kind):
    random = np.random.default_rng(1)
    options = {"regressors": ["x1", "x2"], "reliabilities": [0.8, 1]}
    fits = [coefficient_bounds(regression_rows(random, kind, 400), **options).corrected for _ in range(60)]
    covered = np.sum([(each.lower <= TRUTH) & (each.upper >= TRUTH) for each in fits if each.lower is not None], axis=0)
    assert (covered >= binom.ppf(0.01, 60, 0.9)).all()


def test_a_dummy_for_one_row_gets_no_less_than_the_classical_error(frame):
    for data in (frame, frame.assign(years=frame.years.where(frame.index > 0))):
        rare = data.assign(once=1.0 * (frame.index == 7))
        found, classical = (fit(rare, regressors=[*TERMS, "once"], errors=kind) for kind in (None, "classical"))
        assert found.errors == "jackknife"
        assert (found.least_squares.standard_errors >= classical.least_squares.standard_errors).all()


def test_a_renamed_instrument_control_or_cluster_is_followed(frame):
    options = {"regressors": TERMS[:1], "instruments": {"skill": "retest"}, "controls": ["years"], "errors": "firm"}
    project = Project(Selection(Dataset.from_observations(frame)), {"coefficient_bounds": options})
    before = project.run("coefficient_bounds").corrected
    for name in ("retest", "years", "firm"):
        project = project.with_selection(edits.rename_variable(project.selection, name, name.upper()))
    assert_allclose(project.run("coefficient_bounds").corrected.standard_errors, before.standard_errors)


def test_a_trend_is_in_time_and_a_sorted_table_is_not(frame):
    drifting = draws(np.random.default_rng(0), "autocorrelated", 300, 1)[:, 0]
    assert coefficient_bounds(pd.DataFrame({"y": drifting, "year": np.arange(300.0)})).errors == "serial"
    for column in ("pay", "years"):
        assert fit(frame.sort_values(column)).errors == fit(frame).errors


def test_gaps_cost_little_precision_and_allow_clusters(frame):
    gapped = frame.assign(years=frame.years.where(frame.index % 20 > 0))
    for errors in (None, "firm"):
        whole, found = (fit(data, errors=errors or kind) for data, kind in ((frame, "robust"), (gapped, None)))
        # A jackknife of 30 groups or more finds an error to within 13%, so this is three standard deviations.
        assert_allclose(found.least_squares.standard_errors, whole.least_squares.standard_errors, rtol=0.4)


def test_a_weak_instrument_gives_no_estimate(frame):
    result = fit(frame, instruments={"skill": "w"})
    assert result.corrected is None and note_of(result, "weak_instruments")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"errors": "sturdy"}, "or a column's name"),
        ({"instruments": ["retest"]}, "which regressor"),
        ({"instruments": {"skill": "pay"}}, "cannot be an instrument"),
        ({"instruments": {"skill": "skill"}}, "cannot be an instrument"),
        ({"instruments": {"skill": "retest", "years": "retest"}}, "different instruments"),
        ({"instruments": {"skill": "retest"}, "exact": ["skill"]}, "needs no instrument"),
        ({"regressors": []}, "no regressor"),
        ({"controls": ["nobody"]}, "no variable 'nobody'"),
        ({"noise_deviations": {"skill": -1}}, "standard deviation of skill"),
    ],
)
def test_bad_choices_are_named(frame, options, message):
    with pytest.raises(InputError, match=message):
        fit(frame, **options)


def test_a_matrix_has_only_classical_errors():
    with pytest.raises(InputError, match="need the rows"):
        coefficient_bounds(frisch.example("harman8"), errors="robust")


def test_an_omitted_cause_is_not_called_noise():
    parents, ability, own, error = np.random.default_rng(1).standard_normal((4, 2000))
    school = parents + ability + own
    rows = {"pay": school + ability + error, "school": school, "parents": parents}
    result = coefficient_bounds(pd.DataFrame(rows), "pay", regressors=["school"], instruments={"school": "parents"})
    assert result.corrected.coefficients[0] < result.lower[0]
    assert result.beyond_noise[0]
    assert "Correcting for noise" not in result.verdict()


def test_a_second_measurement_corrects_for_noise(frame):
    assert not fit(frame, instruments={"skill": "retest"}).beyond_noise.any()


def test_controls_state_no_noise(frame):
    result = coefficient_bounds(frame, "pay", regressors=["skill"], controls=["years"])
    assert "With no limit stated" in result.verdict()


def test_the_summary_counts_the_rows_with_no_gap(frame):
    summary = fit(frame.assign(pay=frame.pay.mask(frame.index < 100))).tables()[0]
    cells = dict(zip(summary.columns[0].values, summary.columns[1].values, strict=True))
    assert (cells["Rows"], cells["Rows with no gap"]) == ("240", "140")


def test_regressors_tied_but_for_rounding_are_named(frame):
    tied = frame[["pay", *TERMS]].assign(total=(frame["skill"] / 15 + frame["years"]).round(2))
    note = note_of(coefficient_bounds(tied), "collinear_regressors")
    assert note.remedy.arguments == {"regressors": TERMS}
    assert not coefficient_bounds(tied, **note.remedy.arguments).notes


def test_a_control_that_numbers_the_firms_counts_as_dummies(frame, tmp_path):
    frame[["pay", "skill", "firm"]].rename(columns={"firm": "firm_id"}).to_csv(tmp_path / "pay.csv", index=False)
    result = coefficient_bounds(frisch.read(tmp_path / "pay.csv"), controls=["firm_id"])
    expected = sm.OLS.from_formula("pay ~ skill + C(firm)", frame).fit().params["skill"]
    assert result.least_squares.coefficients[0] == pytest.approx(expected)
