"""Tests of a fit against the other things that could explain its data."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from frisch.base.arrays import Array, ReadOnly, squared
from frisch.solvers.dynamic.autoregression import moments_of, order_costs
from frisch.solvers.dynamic.likelihood import Assumption, Likelihood
from frisch.solvers.dynamic.polynomials import monic, stabilized
from frisch.solvers.dynamic.record import Record
from frisch.solvers.dynamic.scoring import Check, Fit
from frisch.solvers.dynamic.search import Search, race
from frisch.solvers.dynamic.starts import best_point, carried_start, instrumental_start
from frisch.solvers.dynamic.structure import Space, Structure

CHECKED_LAGS = 12
_FEEDBACK_LAGS = 8
_COLOUR_ORDER = 2
# The first coefficient of H: white, slow and fast noise.
_COLOUR_STARTS = (0.0, -0.7, 0.7)


@dataclass(frozen=True, eq=False)
class ResidualChecks(ReadOnly):
    """Correlations of the whitened residual, at lags from 0, and the p-values of tests that they are all 0.

    `with_inputs` is inputs by lags, and is taken with each input's earlier innovations.
    """

    with_itself: Array
    with_inputs: Array
    standard_error: float
    p_white: float
    p_inputs: float


def residual_checks(fit: Fit) -> ResidualChecks:
    point = fit.point
    record = fit.record
    # The lags checked reach past the model's own.
    reach = max(CHECKED_LAGS, fit.structure.last_lag + 4)
    z = record.z[: min(reach, record.n_rows // 4) + 1]
    # The phase of F / C makes the whitening causal. Without it, feedback would show up as a misfit.
    causal = point.over_F * monic(stabilized(fit.parameters[fit.structure.layout.c]), record.z)
    residual = point.r / np.sqrt(point.s) * np.exp(-1j * np.angle(causal))
    power = squared(residual) + np.finfo(float).tiny
    with_itself = z.real @ power / power.sum()
    products = residual.conj() * point.spectrum.E
    covariances = (products @ z.T).real
    # Each is divided by its own spread, which holds even if the residual is not white.
    statistic = np.sum(2 * covariances**2 / (power * squared(point.spectrum.E)).sum(axis=1, keepdims=True))
    sizes = np.sqrt(power.sum() * squared(point.spectrum.E).sum(axis=1, keepdims=True))
    freedom = max(len(z) - 1 - 2 * fit.structure.noise_order, 1)
    return ResidualChecks(
        with_itself=with_itself,
        with_inputs=covariances / sizes,
        standard_error=record.n_rows**-0.5,
        p_white=float(chdtrc(freedom, record.n_rows * np.sum(with_itself[1:] ** 2))),
        p_inputs=float(chdtrc(covariances.size, statistic)),
    )


def feedback_gain(exact: Fit) -> float:
    """The BIC gained by letting the inputs depend on the past residuals of a Box-Jenkins fit.

    The output itself would not do in their place: it stands in for long lags of the inputs.
    """
    record = exact.record
    m = record.n_inputs
    residual = record.in_time(exact.point.r)
    residual /= residual.std() + np.finfo(float).tiny
    inputs = record.lagged_inputs(min(record.input_order + 2, len(record.output) - record.n_rows))
    own = len(inputs) * m
    most = min(_FEEDBACK_LAGS, record.n_rows // 10)
    past = [np.roll(residual, lag) for lag in range(1, most + 1)]
    moments = moments_of(np.vstack([inputs.reshape(own, -1), *past]))
    price = np.log(record.n_rows)
    costs = [order_costs(moments[: own + q, : own + q], m, record.n_rows, price, q).min() for q in range(most + 1)]
    return float(costs[0] - min(costs[1:]))


def inputs_are_white(record: Record) -> bool:
    """By BIC. The noise in a white input has the same effect as a disturbance that enters with it."""
    costs = order_costs(record.moments, record.n_inputs, record.n_rows, np.log(record.n_rows))
    return int(costs.argmin()) == 0


def fit_disturbance(noisy: Fit, exact: Fit, space: Space, check: Check) -> Fit:
    """The best fit of exact inputs with a load disturbance, which has as many parameters as white noise in them.

    Its structure is searched for, as theirs were, from the poles and lags of both fits.
    """
    record = noisy.record
    assumption = Assumption.exact(record, load=True)
    own = replace(noisy.structure, colour_order=0)
    rivals = []
    for structure in dict.fromkeys([own, replace(exact.structure, noise_order=own.noise_order)]):
        likelihood = Likelihood(record, structure, assumption)
        at = structure.layout
        without = instrumental_start(likelihood, np.zeros(record.n_inputs), rounds=4)
        shared = without.copy()
        shared[at.load] = 0.3 * record.noise_limit
        shared[at.variance] /= 2
        swapped = carried_start(likelihood, noisy)
        swapped[at.load] = noisy.input_noise
        rivals.append(race((best_point(likelihood, start) for start in (shared, without, swapped)), check))
    return Search(space, assumption, check).run(record, [], min(rivals, key=lambda fit: fit.bic))


def fit_coloured(white: Fit, space: Space, seeds: list[Structure], check: Check) -> Fit | None:
    """The best fit with autoregressive noise in the inputs, if the record can support one."""
    record = white.record
    structure = replace(white.structure, colour_order=_COLOUR_ORDER)
    if not space.holds(structure):
        return None
    assumption = Assumption.coloured(record)
    likelihood = Likelihood(record, structure, assumption)
    at = structure.layout
    starts = np.tile(carried_start(likelihood, white), (len(_COLOUR_STARTS), 1))
    starts[:, at.input_colour][:, ::_COLOUR_ORDER] = np.array(_COLOUR_STARTS)[:, None]
    starts[:, at.input_noise] = np.maximum(white.input_noise, assumption.between(0.3))
    near = race((best_point(likelihood, start) for start in starts), check)
    coloured_seeds = (replace(seed, colour_order=_COLOUR_ORDER) for seed in seeds)
    return Search(space, assumption, check).run(record, list(filter(space.holds, coloured_seeds)), near)
