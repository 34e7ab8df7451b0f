import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binom

import frisch
from frisch import Dataset, InputError, compare_instruments
from support.notes import note_of
from support.regression_rows import INTERCEPTS, NOISE, SLOPES, instrument_rows


@pytest.fixture(scope="module")
def pressure():
    return frisch.example("pressure")


@pytest.mark.parametrize("ratio", [0.01, 1, 7])
@pytest.mark.parametrize("sign", [1, -1])
def test_demings_line_is_the_last_singular_vector(pressure, ratio, sign):
    rows = pressure.observations[:, [0, 2]] * [1, sign]
    result = compare_instruments(Dataset.from_observations(rows), ratio)
    _, sizes, vectors = np.linalg.svd((rows - rows.mean(axis=0)) / [1, ratio**0.5], full_matrices=False)
    slope = -vectors[1, 0] / vectors[1, 1] * ratio**0.5
    assert_allclose(result.slopes, [1, slope])
    assert_allclose(result.intercepts, [0, rows[:, 1].mean() - slope * rows[:, 0].mean()])
    assert_allclose(result.noise, sizes[1] ** 2 / (len(rows) - 1) * np.array([1, ratio]))
    lines = np.polyfit(*rows.T, 1)[0], 1 / np.polyfit(*rows.T[::-1], 1)[0]
    assert_allclose(result.slope_limits, sorted(lines))


def test_triple_collocation_equals_its_closed_form(pressure):
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = np.cov(pressure.observations.T)
    result = compare_instruments(pressure)
    assert_allclose(result.noise, [xx - xy * xz / yz, yy - xy * yz / xz, zz - xz * yz / xy])
    assert_allclose(result.slopes, [1, yz / xz, yz / xy])
    assert_allclose(result.intercepts, pressure.mean - result.slopes * pressure.mean[0])


def test_a_slope_of_three_has_the_errors_of_an_instrumented_regression(pressure):
    for errors in ("classical", "robust"):
        staged = frisch.coefficient_bounds(pressure, "S", instruments={"J": "R"}, errors=errors).corrected
        found = compare_instruments(pressure, errors=errors).intervals
        assert_allclose(found.slopes[2], [staged.lower[0], staged.upper[0]], rtol=1e-5)


def test_limits_of_agreement_are_bland_and_altmans(pressure):
    result = compare_instruments(pressure, instruments=["J", "S"], against="S", errors="classical")
    assert_allclose(result.agreement, [[-16.29, -54.7, 22.1]], atol=0.05)
    assert_allclose(result.intervals.agreement[0], [[-20.5, -12.1], [-61.9, -47.5], [14.9, 29.3]], atol=0.2)


def test_many_instruments_recover_an_exact_model():
    result = compare_instruments(np.outer(SLOPES, SLOPES) + np.diag(NOISE))
    assert_allclose([result.slopes, result.noise], [SLOPES, NOISE], rtol=1e-6)
    assert result.intervals is None and result.charts() and result.tables()


@pytest.mark.parametrize("kind", ["autocorrelated", "ordinal", "heavy-tailed"])
@pytest.mark.parametrize("n", [2, 4])
def test_intervals_cover(kind, n):
    random = np.random.default_rng(n)
    truth = np.array([SLOPES, INTERCEPTS, NOISE])[:, :n]
    covered = 0
    for _ in range(40):
        found = compare_instruments(instrument_rows(random, kind, 400, n)).intervals
        ends = np.array([found.slopes, found.intercepts, found.noise])
        covered += (ends[..., 0] <= truth) & (truth <= ends[..., 1])
    assert covered.min() >= binom.ppf(0.002, 40, 0.9)


def test_shared_noise_is_found_among_five():
    random = np.random.default_rng(0)
    rows = random.standard_normal((500, 1)) + 0.5 * random.standard_normal((500, 5))
    assert not compare_instruments(Dataset.from_observations(rows)).notes
    rows[:, [1, 4]] += 0.5 * random.standard_normal((500, 1))
    remedy = note_of(compare_instruments(Dataset.from_observations(rows)), "shared_noise").remedy
    assert remedy.arguments["instruments"] == ["x1", "x2", "x3", "x4"]


def test_a_wandering_quantity_keeps_its_intervals_and_unrelated_walks_do_not():
    steps = np.random.default_rng(0).standard_normal((500, 3))
    walks = steps.cumsum(axis=0)
    together = walks[:, :1] + np.random.default_rng(1).standard_normal((500, 3))
    assert compare_instruments(Dataset.from_observations(together)).intervals
    assert compare_instruments(Dataset.from_observations(walks[:, :2])).intervals is None


def test_a_negative_noise_is_held_at_zero():
    result = compare_instruments([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]])
    assert result.noise[0] == 0 and note_of(result, "heywood_case")
    assert_allclose(result.noise[1:], 0.36, atol=0.01)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([[1.0]], {}, "at least 2"),
        (np.eye(2), {}, "nothing in common"),
        (np.eye(4), {}, "nothing in common"),
        (np.eye(31) + 1, {}, "at most 30"),
        ([[2, 1j], [-1j, 2]], {}, "real data"),
        (np.eye(2) + 1, {"ratio": 0}, "Noise ratio"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(InputError, match=message):
        compare_instruments(data, **options)


@pytest.mark.parametrize(("columns", "doubted"), [("ad", "d"), ("abcd", "d"), ("dab", "a and b"), ("abc", None)])
def test_the_verdict_doubts_an_instrument_of_something_else(columns, doubted):
    truth, *noise = np.random.default_rng(3).standard_normal((5, 200))
    readings = {"a": truth + noise[0], "b": truth + noise[1], "c": truth + noise[2], "d": noise[3]}
    verdict = compare_instruments(Dataset.from_observations({name: readings[name] for name in columns})).verdict()
    assert verdict.count("do not show") == (doubted is not None)
    assert doubted is None or f"same thing as {doubted}." in verdict


def weighings(seed=0, n_rows=150):
    random = np.random.default_rng(seed)
    return (random.normal(70, 13, (n_rows, 1)) + 1.5 * random.normal(size=(n_rows, 2))).round()


@pytest.mark.parametrize("column", [0, 1])
def test_a_stray_row_is_named_and_its_remedy_restores_the_limits(column):
    rows = weighings()
    clean = compare_instruments(Dataset.from_observations(rows))
    rows[11, column] = 135
    rows[3, 0] = np.nan
    data = Dataset.from_observations(rows, ["scale", "said"])
    spoiled = compare_instruments(data)
    remedy = note_of(spoiled, "stray_rows").remedy
    assert (remedy.arguments["column"], remedy.arguments["rows"]) == (data.names[column], [12])
    assert spoiled.agreement[0, 2] > 2 * clean.agreement[0, 2]
    assert_allclose(compare_instruments(data.prepared(steps=[remedy.arguments])).agreement, clean.agreement, atol=0.1)


@pytest.mark.parametrize("n_rows", [15, 100])
def test_sound_readings_have_no_stray_row(n_rows):
    results = (compare_instruments(Dataset.from_observations(weighings(seed, n_rows))) for seed in range(30))
    assert not any(note.code == "stray_rows" for result in results for note in result.notes)


def test_with_the_ratio_unknown_either_instrument_may_have_no_noise():
    assert not compare_instruments(Dataset.from_observations(weighings())).intervals.noise[:, 0].any()
