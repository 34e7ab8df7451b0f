"""What a fit says of the series themselves: the noise in each, and a model that has not seen the last of them."""

import numpy as np

from frisch.base.arrays import Array
from frisch.models.dynamic.experiment import transfer_of
from frisch.models.dynamic.transfer import Transfer
from frisch.solvers.dynamic.likelihood import Likelihood
from frisch.solvers.dynamic.record import Record
from frisch.solvers.dynamic.scoring import Check, Fit
from frisch.solvers.dynamic.search import refit
from frisch.solvers.dynamic.starts import best_point, carried_start, regress

TRAINING_SHARE = 0.7


def expected_noise(fit: Fit) -> Array:
    """The mean of the noise given all the data: the inputs' and then the output's, by time.

    ê = Λ P U - (Λ - Λ P Λ) Gᴴ r / s
    v̂ = Φ r / s
    """
    structure = fit.structure
    # The first rows have no past, so they are given a mirror image of one, and the transient of that is taken out.
    transients = structure.order + structure.noise_order + structure.last_lag
    before = max(transients, fit.record.input_order, structure.colour_order)
    series = np.vstack([fit.record.inputs, fit.record.output])
    padded = np.pad(series, ((0, 0), (before, 0)), mode="reflect", reflect_type="odd")
    record = Record.of(padded[:-1], padded[-1], before, fit.point.whitener)
    likelihood = Likelihood(record, structure, fit.assumption)
    point = best_point(likelihood, carried_start(likelihood, fit))
    ends = np.vstack([record.z[:transients] * (point.over_A * point.over_F), record.ramp])
    surprise = (point.r - regress(point.r, ends, ends / point.s) @ ends) / point.s

    noise = np.zeros((len(series), record.n_bins), complex)
    noise[-1] = point.Phi * surprise
    if likelihood.noisy:
        noise[:-1] = point.lam * (point.spectrum.Q - point.leaks * point.unknown * surprise)
    return record.in_time(noise)


def trained_on_earlier_rows(fit: Fit, check: Check) -> tuple[Transfer, int]:
    """The same structure fitted again with the last rows held out, and the first of those."""
    whole = fit.record
    cut = round(TRAINING_SHARE * len(whole.output))
    training = Record.of(whole.inputs[:, :cut], whole.output[:cut], len(whole.z) - 1, whole.whitener)
    return transfer_of(refit(fit, training, fit.structure, fit.assumption, check), with_covariance=False), cut
