"""The likelihood of the output given the measured inputs, with its gradient and its Fisher information.

Given U, the inputs' noise has the mean Λ P U and the covariance Λ - Λ P Λ. So at each bin the residual

    r = Y - G (U - Λ P U) - I / (A F) - slope · ramp

has the variance

    s = max(0, G (Λ - Λ P Λ) Gᴴ) + Σ μ_j |G_j|² + Φ,

and the negative log likelihood is Σ (log s + |r|² / s). At λ = μ = 0 this is the Box-Jenkins model.

Coloured noise in an input is λ_j times a shape: 1 / |H_j|², scaled so that it leaves the mean of P_jj as it is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from frisch.base.arrays import Array, squared
from frisch.solvers.dynamic.polynomials import is_stable, monic
from frisch.solvers.dynamic.record import InputSpectrum, Record
from frisch.solvers.dynamic.structure import Structure

# The least σ², for an output of variance 1. Data with no noise end here.
LEAST_VARIANCE = 1e-10
_MOST_LOAD = 100.0


@dataclass(frozen=True, eq=False)
class Assumption:
    """The least and the most noise variance in each input, and whether a load disturbance is allowed."""

    least: Array
    most: Array
    load: bool = False

    @classmethod
    def exact(cls, record: Record, load: bool = False) -> "Assumption":
        return cls(np.zeros(record.n_inputs), np.zeros(record.n_inputs), load)

    @classmethod
    def noisy(cls, record: Record) -> "Assumption":
        return cls(np.zeros(record.n_inputs), record.noise_limit)

    @classmethod
    def coloured(cls, record: Record) -> "Assumption":
        """For noise that need not be white, of which only the bound over all bins holds."""
        return cls(np.zeros(record.n_inputs), 1 / record.precision.mean(axis=1))

    def between(self, share: float) -> Array:
        return np.asarray(self.least + share * (self.most - self.least))


class Likelihood:
    """That of one structure on one record, with the limits on its parameters."""

    def __init__(self, record: Record, structure: Structure, assumption: Assumption, free_whitener: bool = False):
        self.record = record
        self.structure = structure
        self.assumption = assumption
        self.free_whitener = free_whitener
        self.noisy = bool(assumption.most.any())
        # A row for each coefficient in b.
        self.U = record.U[structure.lags, structure.inputs]
        self.z = record.z[structure.lags]
        self.belongs = structure.inputs == np.arange(record.n_inputs)[:, None]

        at = structure.layout
        size = at.whitener.start + (len(self.whitener_entries[0]) if free_whitener else 0)
        self.low = np.full(size, -np.inf)
        self.high = np.full(size, np.inf)
        self.low[at.input_noise] = assumption.least
        self.high[at.input_noise] = assumption.most
        self.low[at.load] = 0
        self.high[at.load] = _MOST_LOAD if assumption.load else 0
        self.low[at.variance] = LEAST_VARIANCE

    @cached_property
    def whitener_entries(self) -> tuple[Array, ...]:
        """The rows and columns of D's parameters: all but the upper triangle of D_0."""
        m, width = self.record.whitener.shape
        return np.nonzero((np.arange(width) >= m) | np.tri(m, width, dtype=bool))

    def at(self, parameters: Array) -> "Point | None":
        """The likelihood at the nearest parameters within the limits, or None if the model is unstable."""
        parameters = np.minimum(np.maximum(parameters, self.low), self.high)
        at = self.structure.layout
        if not (is_stable(parameters[at.a]) and is_stable(parameters[at.f])):
            return None
        if not all(map(is_stable, parameters[at.input_colour].reshape(self.record.n_inputs, -1))):
            return None
        whitener = self.record.whitener
        if self.free_whitener:
            whitener = whitener.copy()
            whitener[self.whitener_entries] = parameters[at.whitener]
            if whitener.diagonal().min() <= 0:
                return None
        return Point(self, parameters, whitener)


class Point:
    """The terms of the likelihood at one vector of parameters. `value` is the negative log likelihood."""

    def __init__(self, likelihood: Likelihood, parameters: Array, whitener: Array) -> None:
        self.likelihood = likelihood
        self.parameters = parameters
        self.whitener = whitener
        record = likelihood.record
        at = likelihood.structure.layout
        z = record.z
        b = parameters[at.b]
        ends = parameters[at.ends]
        self.spectrum = InputSpectrum.of(record, whitener) if likelihood.free_whitener else record.spectrum

        self.over_A = 1 / monic(parameters[at.a], z)
        self.over_F = 1 / monic(parameters[at.f], z) if likelihood.structure.noise_order else z[0]
        self.C = monic(parameters[at.c], z)
        self.colour = squared(self.C * self.over_F)
        self.Phi = parameters[at.variance] * self.colour
        self.s = self.Phi
        # The lags of U - Λ P U, which is the best guess at the clean inputs from the measured ones alone.
        self.cleaned = likelihood.U
        if likelihood.noisy or likelihood.assumption.load:
            self.G = (likelihood.belongs * b) @ likelihood.z * self.over_A
        if likelihood.noisy:
            self._add_input_noise()
        if likelihood.assumption.load:
            self.s = self.s + parameters[at.load] @ squared(self.G)

        self.transient = ends @ z[: len(ends)] * self.over_F
        self.response = (b @ self.cleaned + self.transient) * self.over_A
        self.r = record.Y - self.response - parameters[at.slope] * record.ramp
        self.surprise = squared(self.r) / self.s
        self.value = float((np.log(self.s) + self.surprise).sum())
        if likelihood.free_whitener:
            self.value += _input_cost(record, whitener) - _input_cost(record, record.whitener)

    def _add_input_noise(self) -> None:
        likelihood = self.likelihood
        record = likelihood.record
        at = likelihood.structure.layout
        self.shape: Array = np.ones((record.n_inputs, 1))
        if likelihood.structure.colour_order:
            self.H = np.array(
                [monic(h, record.z) for h in self.parameters[at.input_colour].reshape(record.n_inputs, -1)]
            )
            self.shape = 1 / squared(self.H)
            self.shape /= np.average(self.shape, axis=1, weights=record.precision, keepdims=True)
        lam = self.lam = self.parameters[at.input_noise, None] * self.shape
        self.cleaned = likelihood.U - likelihood.z * (lam * self.spectrum.Q)[likelihood.structure.inputs]
        self.G_lam = self.G * lam
        self.P_lam_G = (self.spectrum.P * self.G_lam.conj()).sum(axis=1)
        # (1 - P Λ) Gᴴ, so that G Λ times it is the part of s that leaks through from the inputs' noise.
        self.unknown = self.G.conj() - self.P_lam_G
        leak = (self.G_lam * self.unknown).real.sum(axis=0)
        # Were a negative leak allowed, one bin could drive s to 0 and the likelihood to infinity.
        self.leaks = leak >= 0
        self.s = self.s + leak * self.leaks

    def score(self) -> tuple[Array, Array]:
        """The gradient of `value`, and the Fisher information Σ (2 Re(r' conj r') / s + s' s' / s²)."""
        weight = np.sqrt(2 / self.s)
        # Viewed as real, the product of two complex rows is the real part of their inner product.
        mean = self._mean_derivatives(weight).view(float)
        variance = self._variance_derivatives()
        variance /= self.s
        if self.likelihood.free_whitener:
            self._add_whitener_derivatives(mean.view(complex), variance, weight)
        gradient = variance @ (1 - self.surprise) - mean @ (self.r * weight).view(float)
        information = mean @ mean.T + variance @ variance.T
        if self.likelihood.free_whitener:
            self._add_input_score(gradient, information)
        return gradient, information

    def _mean_derivatives(self, weight: Array) -> Array:
        """Of Y - r, times the weight. A row for each parameter."""
        record = self.likelihood.record
        structure = self.likelihood.structure
        at = structure.layout
        n = structure.order
        k = structure.noise_order
        z = record.z
        through_A = self.over_A * weight
        through_AF = through_A * self.over_F
        rows = np.zeros((len(self.parameters), record.n_bins), complex)
        rows[at.a] = z[1 : n + 1] * (-self.response * through_A)
        rows[at.b] = self.cleaned * through_A
        rows[at.ends] = z[: n + k] * through_AF
        rows[at.slope] = record.ramp * weight
        if k:
            rows[at.f] = z[1 : k + 1] * (-self.transient * through_AF)
        if self.likelihood.noisy:
            self._set_input_noise_rows(rows, self.G * self.spectrum.Q * -weight)
        return rows

    def _variance_derivatives(self) -> Array:
        """Of s. A row for each parameter."""
        likelihood = self.likelihood
        structure = likelihood.structure
        at = structure.layout
        z = likelihood.record.z
        rows = np.zeros((len(self.parameters), len(self.s)))
        rows[at.variance] = self.colour
        if k := structure.noise_order:
            rows[at.c] = (z[1 : k + 1] * (2 * self.Phi / self.C)).real
            rows[at.f] = (z[1 : k + 1] * (-2 * self.Phi * self.over_F)).real
        if not (likelihood.noisy or likelihood.assumption.load):
            return rows
        # A change dG changes s by Re(dG · by_G).
        by_G: Array | float = 0.0
        if likelihood.noisy:
            self._set_input_noise_rows(rows, (self.G * (self.unknown - self.P_lam_G)).real * self.leaks)
            by_G = self.unknown * (2 * self.lam * self.leaks)
        if likelihood.assumption.load:
            rows[at.load] = squared(self.G)
            by_G = by_G + 2 * self.parameters[at.load, None] * self.G.conj()
        by_B = by_G * self.over_A
        rows[at.a] = (z[1 : structure.order + 1] * -(by_B * self.G).sum(axis=0)).real
        rows[at.b] = (likelihood.z * by_B[structure.inputs]).real
        return rows

    def _set_input_noise_rows(self, rows: Array, by_lam: Array) -> None:
        """From the derivatives by each input's noise at each bin."""
        record = self.likelihood.record
        structure = self.likelihood.structure
        rows[structure.layout.input_noise] = by_lam * self.shape
        if q := structure.colour_order:
            of_logarithm = -2 * (record.z[1 : q + 1] / self.H[:, None]).real
            weights = (self.shape * record.precision)[:, None]
            of_logarithm -= (of_logarithm * weights).sum(axis=2, keepdims=True) / weights.sum(axis=2, keepdims=True)
            rows[structure.layout.input_colour] = ((by_lam * self.lam)[:, None] * of_logarithm).reshape(
                -1, record.n_bins
            )

    def _add_whitener_derivatives(self, mean: Array, variance: Array, weight: Array) -> None:
        """D enters through G Λ P U = hᴴ E and G Λ P Λ Gᴴ = hᴴ h, where h = D Λ Gᴴ."""
        record = self.likelihood.record
        at = self.likelihood.structure.layout
        row, column = self.likelihood.whitener_entries
        lag, j = np.divmod(column, record.n_inputs)
        h = (self.spectrum.D * self.G_lam.conj()).sum(axis=1)
        conj_dh = record.z[lag].conj() * self.G_lam[j]
        mean[at.whitener] = (conj_dh * self.spectrum.E[row] + h.conj()[row] * record.U[lag, j]) * -weight
        variance[at.whitener] = (conj_dh * h[row]).real * (-2 * self.leaks / self.s)

    def _add_input_score(self, gradient: Array, information: Array) -> None:
        """The gradient and Hessian of `_input_cost`."""
        record = self.likelihood.record
        part = self.likelihood.structure.layout.whitener
        row, column = self.likelihood.whitener_entries
        of_logarithm = (row == column) / self.whitener.diagonal()[row]
        gradient[part] += record.n_rows * ((self.whitener @ record.moments)[row, column] - of_logarithm)
        same_row = row[:, None] == row
        curvature = record.moments[column][:, column] * same_row + np.diag(of_logarithm**2)
        information[part, part] += record.n_rows * curvature


def _input_cost(record: Record, whitener: Array) -> float:
    """The negative log likelihood of the measured inputs."""
    energy = np.sum(whitener @ record.moments * whitener)
    return float(record.n_rows * (energy / 2 - np.log(whitener.diagonal()).sum()))
