"""The numerics of dynamic identification, each against a slower way to the same number."""

import numpy as np
import pytest

from frisch.models.dynamic.experiment import Experiment
from frisch.models.dynamic.transfer import Transfer
from frisch.solvers.dynamic.autoregression import lagged, moments_of, order_costs
from frisch.solvers.dynamic.bridging import bridged
from frisch.solvers.dynamic.likelihood import Assumption, Likelihood
from frisch.solvers.dynamic.polynomials import is_stable, stabilized
from frisch.solvers.dynamic.record import Record
from frisch.solvers.dynamic.starts import instrumental_start
from frisch.solvers.dynamic.structure import Structure
from support.systems import STANDARD, random_system


@pytest.mark.parametrize(
    ("noisy", "load", "free_whitener", "colour"), [(0, 0, 0, 0), (0, 1, 0, 0), (1, 0, 0, 0), (1, 1, 1, 0), (1, 0, 1, 2)]
)
def test_the_gradient_is_that_of_the_likelihood(noisy, load, free_whitener, colour):
    random = np.random.default_rng(0)
    experiment = Experiment.of(random_system(random, 2).record(300, random)[0].T)
    record = Record.of(experiment.inputs, experiment.output, 6)
    structure = Structure(2, (1, 0), (2, 3), 2, colour)
    assumption = Assumption(np.zeros(2), noisy * record.noise_limit, bool(load))
    likelihood = Likelihood(record, structure, assumption, bool(free_whitener))
    start = instrumental_start(likelihood, assumption.between(0.4), 2)
    start[structure.layout.variance.stop :] += 0.1 * random.random(len(start) - structure.layout.variance.stop)
    start[structure.layout.load] = 0.1 * load
    start[structure.layout.input_colour] = random.uniform(-0.4, 0.4, 2 * colour)
    if free_whitener:
        start = np.append(start, record.whitener[likelihood.whitener_entries])
    free = likelihood.low < likelihood.high
    steps = 1e-6 * np.eye(len(start))[free]
    slopes = [(likelihood.at(start + step).value - likelihood.at(start - step).value) / 2e-6 for step in steps]
    np.testing.assert_allclose(likelihood.at(start).score()[0][free], slopes, rtol=1e-5, atol=1e-4)


def test_stability_agrees_with_the_roots():
    random = np.random.default_rng(1)
    for _ in range(200):
        coefficients = 0.7 * random.normal(size=random.integers(1, 6))
        assert is_stable(coefficients) == (np.abs(np.roots([1, *coefficients])).max() < 1)
        assert is_stable(stabilized(coefficients))


def test_every_order_of_autoregression_costs_what_its_own_regression_does():
    random = np.random.default_rng(2)
    lags = lagged(random.normal(size=(2, 200)).cumsum(axis=1), 3, 3).reshape(8, -1)
    forced = random.normal(size=(1, 197))
    costs = order_costs(moments_of(np.vstack([lags, forced])), 2, 197, price=2, forced=1)
    for order, cost in enumerate(costs):
        past = np.vstack([lags[2 : 2 + 2 * order], forced]).T
        residuals = lags[:2].T - past @ np.linalg.lstsq(past, lags[:2].T)[0]
        assert cost == pytest.approx(197 * np.linalg.slogdet(residuals.T @ residuals / 197)[1] + 4 * past.shape[1])


def test_the_errors_of_the_responses_are_their_spread_over_draws_of_the_coefficients():
    random = np.random.default_rng(3)
    root = 1e-4 * random.normal(size=(8, 8))
    model = Transfer(STANDARD.a, np.array([[0, 2, 1], [1, -0.5, 0.2]]), root @ root.T)
    moves = random.normal(size=(1000, 8)) @ root.T
    draws = [Transfer(model.a + np.append(0, move[:2]), model.b + move[2:].reshape(2, 3)) for move in moves]
    frequencies = np.array([0.1, 0.5, 2])
    responses = np.array([draw.response(frequencies) for draw in draws])
    along, across = model.response_errors(frequencies)
    np.testing.assert_allclose(along, np.abs(responses).std(axis=0), rtol=0.1)
    np.testing.assert_allclose(across, (np.angle(responses) * np.abs(responses).mean(axis=0)).std(axis=0), rtol=0.1)
    np.testing.assert_allclose(model.step_errors(9), np.std([draw.step(9) for draw in draws], axis=0), rtol=0.1)


def test_bridging_beats_straight_lines_and_changes_no_known_value():
    random = np.random.default_rng(4)
    whole = STANDARD.record(1000, random)[0].T
    gaps = np.zeros(whole.shape, bool)
    for start in range(20, 980, 40):
        gaps[random.integers(2), start : start + 4] = True
    filled = bridged(np.where(gaps, np.nan, whole))
    assert np.array_equal(filled[~gaps], whole[~gaps])
    time = np.arange(1000)
    for series, ours, missing in zip(whole, filled, gaps, strict=True):
        straight = np.interp(time, time[~missing], series[~missing])
        assert np.std(ours - series) < np.std(straight - series)
