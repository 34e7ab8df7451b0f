from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import frisch
from frisch import Dataset, InputError
from frisch.analyses.dynamics.charts import Searching
from frisch.io.reader import read_text
from support.systems import FREQUENCIES, STANDARD, as_data, random_system

KNOWN = {"order": 2, "delay": 1, "noise_order": 0}


@cache
def standard():
    return frisch.dynamics(frisch.example("second_order"))


def standard_rows():
    return frisch.example("second_order").observations.copy()


def codes(result):
    return [note.code for note in result.notes]


def test_the_golden_values():
    result = standard()
    assert (result.finding, result.order, result.delays, result.converged) == ("identified", 2, (1,), True)
    np.testing.assert_allclose(result.a, [1, -1.5039, 0.7033], atol=2e-4)
    np.testing.assert_allclose(result.b, [[0, 1.9216, 1.0266]], atol=1e-3)
    np.testing.assert_allclose([*result.input_noise, result.output_noise], [1.0015, 4.0025], atol=2e-3)
    errors = [*result.system.term_errors(), *result.input_noise_error]
    np.testing.assert_allclose(errors, [0.0139, 0.0119, 0.1150, 0.1471, 0.0695], atol=2e-4)
    output_error = frisch.dynamics(result.data, **KNOWN, noisy_input=False)
    np.testing.assert_allclose(
        [*output_error.a, *output_error.b[0]], [1, -1.5074, 0.7026, 0, 1.8111, 0.7958], atol=1e-3
    )


def test_the_studies_bound_has_its_golden_values():
    deviations = np.sqrt(STANDARD.bound()[0].diagonal()[:6] / 1000)
    np.testing.assert_allclose(deviations, [0.0142, 0.0122, 0.1088, 0.1405, 0.0681, 0.2521], atol=1e-4)


def test_the_gas_furnace_has_box_and_jenkins_model():
    result = frisch.dynamics(frisch.example("gas_furnace"))
    assert (result.finding, result.delays) == ("not detected", (3,))
    np.testing.assert_allclose(result.a, [1, -0.57], atol=0.05)
    np.testing.assert_allclose(result.b[0, 3:], [-0.53, -0.37, -0.51], atol=0.05)


def test_a_long_record_of_two_inputs_with_a_long_delay():
    random = np.random.default_rng(0)
    b = np.zeros((2, 32))
    b[0, 1:3] = 2, 1
    b[1, 30:] = -1, -1.5
    system = replace(random_system(random, 2), a=STANDARD.a, b=b).with_noise_levels([10, 10, 20])
    result = frisch.dynamics(as_data(system.record(5000, random)[0]))
    assert result.delays == (1, 30)
    assert system.error(result) < 0.05
    np.testing.assert_allclose(result.input_noise, system.noise[:2], rtol=0.25)
    pulse = np.zeros((50, 2))
    pulse[0] = 1, 2
    np.testing.assert_allclose(
        signal.dlsim(result.to_scipy(), pulse)[1][:, 0],
        replace(system, a=result.a, b=result.b).output(pulse.T),
        atol=1e-9,
    )


def test_denoising_brings_both_series_nearer_to_the_truth_to_their_very_ends():
    left = []
    for seed in range(10):
        rows, clean = STANDARD.record(400, np.random.default_rng(seed))
        estimate = frisch.dynamics(as_data(rows), **KNOWN, noisy_input=True).estimate
        left.append((estimate - clean) ** 2 / STANDARD.noise)
    assert (np.mean(left, axis=(0, 1)) < [0.3, 0.5]).all()
    assert (np.array(left)[:, [0, 1, 2, -3, -2, -1]].mean(axis=(0, 1)) < 1.2).all()


def test_the_bands_hold_the_true_gain():
    gain, low, high = standard().gain(FREQUENCIES)
    assert ((low <= np.abs(STANDARD.response)) & (np.abs(STANDARD.response) <= high)).all()
    assert np.median((high - low) / gain) < 1


def test_an_exact_input_is_not_called_noisy():
    rows, _ = replace(STANDARD, noise=np.array([0, 4.0])).record(1000, np.random.default_rng(0))
    result = frisch.dynamics(as_data(rows))
    assert (result.finding, result.input_noise[0]) == ("not detected", 0)
    assert np.array_equal(result.estimate[:, 0], rows[:, 0])


def test_noise_in_a_white_input_is_ambiguous_until_the_user_says():
    white = replace(STANDARD, source_zeros=np.ones((1, 1)), source_poles=np.ones((1, 1)), noise=np.array([0.3, 1]))
    data = as_data(white.record(2000, np.random.default_rng(0))[0])
    result = frisch.dynamics(data)
    assert (result.finding, result.input_noise[0]) == ("ambiguous", 0)
    assert white.error(result) > 0.15
    assert white.error(frisch.dynamics(data, **result.notes[0].remedy.arguments)) < 0.1
    given = frisch.dynamics(data, input_noise=0.3)
    assert (given.finding, given.input_noise[0]) == ("assumed", pytest.approx(0.3))
    assert white.error(given) < 0.05


def test_feedback_is_not_taken_for_noise():
    random = np.random.default_rng(0)
    reference, disturbance = random.normal(size=(2, 2000))
    u = np.zeros(2000)
    y = np.zeros(2000)
    for t in range(1, 2000):
        y[t] = 0.8 * y[t - 1] + 0.5 * u[t - 1] + disturbance[t]
        u[t] = reference[t] - 0.6 * y[t - 1]
    result = frisch.dynamics(Dataset.from_observations({"u": u, "y": y}))
    assert result.finding == "feedback"
    np.testing.assert_allclose([*result.a, *result.b[0]], [1, -0.8, 0, 0.5], atol=0.05)


def test_data_with_no_noise_are_fitted_exactly():
    result = frisch.dynamics(as_data(STANDARD.record(300, np.random.default_rng(0))[1]))
    assert result.noise_free and not result.notes
    assert STANDARD.error(result) < 1e-6
    assert result.held_out_fit > 99.99


@pytest.mark.parametrize("seed", [14, 15])
def test_doubt_about_cycles_longer_than_the_record_raises_no_alarm(seed):
    """With these seeds a larger model spends a pole near 1 on the drift, and is unsure only of the slowest cycles."""
    shocks = 0.02 + [[0.28], [0.22]] * np.random.default_rng(seed).normal(size=(2, 150))
    u = signal.lfilter([1, -0.45], [1, -1], shocks[0])
    y = signal.lfilter([0, 0, 0, 4.7], [1, -0.72], u) + signal.lfilter([1, -0.5], [1, -1], shocks[1])
    result = frisch.dynamics(as_data(np.c_[u, y]))
    # The note would claim an error of over 20%.
    true_gain = np.abs(signal.freqz([4.7], [1, -0.72], FREQUENCIES)[1])
    assert result.gain(FREQUENCIES).value[0] == pytest.approx(true_gain, rel=0.2)
    assert "barely_excited" not in codes(result)


def test_one_sine_wave_is_too_little_to_go_on_and_three_are_enough():
    waves = np.sin(np.outer([0.1, 0.37, 0.9], np.arange(600)))
    noise = 0.1 * np.random.default_rng(0).normal(size=600)
    one, three = (
        frisch.dynamics(as_data(np.c_[u, signal.lfilter([0, 0, 0, 0.2], [1, -0.9], u) + noise]))
        for u in (waves[0], waves.sum(axis=0))
    )
    assert codes(one) == ["barely_excited"]
    assert (three.order, three.delays, three.static_gain[0]) == (1, (3,), pytest.approx(2, rel=0.1))


def test_unrelated_series_show_no_response():
    result = frisch.dynamics(as_data(np.random.default_rng(0).normal(size=(500, 2))))
    assert codes(result) == ["no_response"]


def test_units_offsets_trends_and_the_columns_order_change_nothing():
    u, y = standard_rows().T
    time = np.arange(len(u))
    data = Dataset.from_observations({"y": 1e6 * (y + 500 - 0.1 * time), "u": 1e-3 * (u + 7 + 0.01 * time)})
    result = frisch.dynamics(data, "y")
    np.testing.assert_allclose(result.b, 1e9 * standard().b, rtol=1e-6)
    removed = (data.observations - result.estimate)[:, ::-1] / [1e-3, 1e6]
    np.testing.assert_allclose(removed, standard_rows() - standard().estimate, atol=1e-5)


def test_simulate_and_scipy_give_the_same_output():
    result = standard()
    u, y = standard_rows().T
    expected = y.mean() + signal.dlsim(result.to_scipy(), u - u.mean())[1][:, 0]
    for inputs in (u, u[:, None], result.data, pd.DataFrame({"other": y, "u": u})):
        np.testing.assert_allclose(result.simulate(inputs), expected, atol=1e-9)
    with pytest.raises(InputError, match="a number for u"):
        result.simulate(standard_rows())


def test_the_locus_passes_by_the_true_noises_and_model():
    rows, _ = STANDARD.record(20000, np.random.default_rng(0))
    result = frisch.dynamics(as_data(rows), **KNOWN, noisy_input=True)
    input_noise, output_noise, model = result.frisch_locus.at(0, result.locus_share(1.0))
    np.testing.assert_allclose([input_noise, output_noise] * result.system.scales**2, STANDARD.noise, rtol=0.05)
    assert STANDARD.error(replace(model, b=result.system.with_model(model).b)) < 0.05


def stamped(times, rows=None):
    u, y = (standard_rows() if rows is None else rows)[: len(times)].T
    return read_text(pd.DataFrame({"time": times, "u": u, "y": y}).to_csv(index=False))


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (np.arange(300) / 50, (0.02, "")),
        (np.round(np.arange(300) / 3, 2), (1 / 3, "")),
        (pd.date_range("2020-01-01", periods=300, freq="5min"), (300, "s")),
        (pd.date_range("2020-01-01", periods=300, freq="D"), (86400, "s")),
        (pd.date_range("2020-01-01", periods=300, freq="B"), (1, "weekday")),
        (pd.date_range("1990-01-01", periods=300, freq="ME"), (1, "month")),
        (pd.date_range("1940-01-01", periods=300, freq="QS"), (3, "month")),
    ],
    ids=lambda value: str(value) if isinstance(value, tuple) else "",
)
def test_the_time_column_gives_the_order_and_the_sampling_time(times, expected):
    plain = frisch.dynamics(as_data(standard_rows()[:300]), **KNOWN)
    result = frisch.dynamics(stamped(times[::-1], standard_rows()[:300][::-1]), **KNOWN)
    assert (result.to_scipy().dt, result.time_unit) == (pytest.approx(expected[0], rel=1e-3), expected[1])
    assert result.inputs == ("u",)
    np.testing.assert_allclose(result.estimate[::-1], plain.estimate, atol=1e-6)


def test_short_gaps_are_bridged_however_they_are_written():
    rows = standard_rows()
    lost = [100, 101, 102, 500, 777]
    kept = np.delete(np.arange(len(rows)), lost)
    absent = frisch.dynamics(stamped(kept, rows[kept]), **KNOWN)
    rows[lost] = np.nan
    blank = frisch.dynamics(as_data(rows), **KNOWN)
    assert codes(absent) == codes(blank) == ["gaps_bridged"]
    np.testing.assert_allclose(absent.b, blank.b, atol=1e-6)
    np.testing.assert_allclose(blank.b, standard().b, atol=0.05)


def with_cells(rows, column, value):
    changed = standard_rows()
    changed[rows, column] = value
    return as_data(changed)


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda: frisch.example("harman8"), {}, "only a matrix"),
        (lambda: as_data(standard_rows()[:25]), {}, "Too few rows"),
        (lambda: with_cells(slice(None), 0, 3.0), {}, "no variance in u"),
        (lambda: with_cells(slice(None), 0, np.arange(1000)), {"inputs": ["u"]}, "no change over time in u"),
        (lambda: with_cells(slice(200, 260), 1, np.nan), {}, "y has a gap of 60 samples, between row 200 and row 261"),
        (lambda: with_cells(slice(1, None, 2), 0, np.nan), {}, "u has gaps at 499"),
        (lambda: stamped(np.random.default_rng(0).uniform(0.2, 2, 300).cumsum()), {}, "sampling is uneven"),
        (lambda: stamped(np.arange(300) // 2), {}, "time is the same in row 1 and row 2.*give the sampling time"),
        (lambda: as_data(standard_rows()[:, [0, 0, 1]]), {}, "u1 and u2 are tied"),
        (lambda: as_data(np.c_[np.arange(1000) % 2 + 1, standard_rows()]).weighted("u1"), {}, "rows are weighted"),
        (lambda: frisch.example("wine"), {}, "at most 8 inputs"),
        (lambda: standard().data, {"inputs": []}, "needs an input"),
        (lambda: standard().data, {"delay": 1.5}, "whole number"),
        (lambda: standard().data, {"delay": [1, 2]}, "2 numbers for 1 input"),
        (lambda: standard().data, {"delay": 900}, "Too few rows"),
        (lambda: standard().data, {"input_noise": "much"}, "must be a number"),
        (lambda: standard().data, {"input_noise": 3.5}, "cannot hold white noise"),
    ],
)
def test_what_cannot_be_done_is_named(make, options, message):
    with pytest.raises(InputError, match=message):
        frisch.dynamics(make(), **options)


def test_the_search_is_shown_as_it_goes_and_can_be_stopped_at_any_stage():
    steps = []
    frisch.dynamics(standard().data, on_step=steps.append)
    live = [step for step in steps if isinstance(step, Searching)]
    assert live[-1].system.structure == standard().system.structure
    assert live[0].verdict() and live[0].charts()
    for stage in {step.stage for step in steps} - {"Preparing the table"}:

        def stop(step, stage=stage):
            if step.stage == stage:
                raise frisch.Cancelled

        with pytest.raises(frisch.Cancelled):
            frisch.dynamics(standard().data, on_step=stop)


def test_coloured_noise_in_the_input_is_identified_and_removed():
    random = np.random.default_rng(2)
    rows, clean = STANDARD.record(2000, random)
    noise = signal.lfilter([0.36 * clean[:, 0].std()], [1, -0.8], random.normal(size=2000))
    rows[:, 0] = clean[:, 0] + noise
    result = frisch.dynamics(as_data(rows))
    assert result.finding == "identified"
    assert result.input_noise[0] == pytest.approx(noise.var(), rel=0.25)
    np.testing.assert_allclose(result.input_noise_denominators, [[1, -0.8, 0]], atol=0.15)
    assert STANDARD.error(result) < STANDARD.error(frisch.dynamics(as_data(rows), noisy_input=True)) / 2
    assert np.var(result.estimate[:, 0] - clean[:, 0]) < noise.var() / 4
    _, low, high = result.gain(FREQUENCIES)
    assert np.mean((low <= np.abs(STANDARD.response)) & (np.abs(STANDARD.response) <= high)) > 0.9
    assert result.charts() and result.tables()


def test_noise_that_barely_beats_a_disturbance_is_only_probable():
    results = [frisch.dynamics(as_data(STANDARD.record(400, np.random.default_rng(seed))[0])) for seed in range(8)]
    assert {"identified", "probable"} <= {result.finding for result in results}
    for result in results:
        if result.finding == "probable":
            assert 0 < result.evidence.over_disturbance < result.evidence.needed
            assert result.input_noise[0] > 0
            assert "input_noise_probable" in codes(result)
