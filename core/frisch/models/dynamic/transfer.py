"""Transfer functions with one denominator, their responses, and the uncertainty of those."""

from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import Array, ReadOnly


def _filtered(b: Array, a: Array, series: Array) -> Array:
    # Importing scipy.signal takes longer than starting all the rest, and the list of commands loads this module.
    from scipy.signal import lfilter

    return np.asarray(lfilter(b, a, series))


@dataclass(frozen=True, eq=False)
class Transfer(ReadOnly):
    """G_j = B_j / A. `a` runs from its leading 1, and `b` is inputs by lags, from lag 0.

    `covariance` is that of a[1:] followed by b, row by row. Frequencies are in radians a sample.
    """

    a: Array
    b: Array
    covariance: Array | None = None

    @property
    def poles(self) -> Array:
        return np.roots(self.a).astype(complex)

    def zeros(self, j: int) -> Array:
        """Those of one input, apart from its delay."""
        return np.roots(np.trim_zeros(self.b[j])).astype(complex)

    @property
    def static_gain(self) -> Array:
        return np.asarray(self.b.sum(axis=1) / self.a.sum())

    def response(self, frequencies: Array) -> Array:
        """G, inputs by frequencies."""
        z = self._powers(frequencies)
        return np.asarray(self.b @ z[: self.b.shape[1]] / (self.a @ z[: len(self.a)]))

    def phase(self, frequencies: Array) -> Array:
        """In degrees, with no jumps along rising frequencies. The delay is taken out first, as it can turn fast."""
        delay = np.outer((self.b != 0).argmax(axis=1), frequencies)
        undelayed = self.response(frequencies) * np.exp(1j * delay)
        return np.asarray(np.degrees(np.unwrap(np.angle(undelayed)) - delay))

    def simulate(self, inputs: Array) -> Array:
        """The output, from rest. `inputs` is inputs by time."""
        return np.asarray(sum(_filtered(b, self.a, series) for b, series in zip(self.b, inputs, strict=True)))

    def step(self, length: int) -> Array:
        """The response to a unit step in each input: inputs by time."""
        return np.array([_filtered(b, self.a, np.ones(length)) for b in self.b])

    def response_errors(self, frequencies: Array) -> tuple[Array, Array]:
        """The standard errors of G along itself and across: of the gain, and of the phase times the gain."""
        z = self._powers(frequencies)
        G = self.response(frequencies)
        turned = np.exp(-1j * np.angle(G)) / (self.a @ z[: len(self.a)])
        by_a = -z[1 : len(self.a)] * (G * turned)[:, None]
        by_b = z[: self.b.shape[1]] * turned[:, None]
        return self._errors(by_a.real, by_b.real), self._errors(by_a.imag, by_b.imag)

    def step_errors(self, length: int) -> Array:
        through_A = _filtered(np.ones(1), self.a, np.vstack([self.step(length), np.ones(length)]))
        most = max(len(self.a), self.b.shape[1])
        padded = np.pad(through_A, ((0, 0), (most, 0)))
        delayed = np.stack([padded[:, most - lag : most - lag + length] for lag in range(most)], axis=1)
        by_b = np.repeat(delayed[-1:, : self.b.shape[1]], len(self.b), axis=0)
        return self._errors(-delayed[:-1, 1 : len(self.a)], by_b)

    def _errors(self, by_a: Array, by_b: Array) -> Array:
        """By the delta method, from the derivatives of each input's curve: (input, coefficient, point)."""
        assert self.covariance is not None
        n = len(self.a) - 1
        width = self.b.shape[1]
        variances = []
        for j, derivatives in enumerate(np.concatenate([by_a, by_b], axis=1)):
            own = np.r_[:n, n + j * width : n + (j + 1) * width]
            variances.append((self.covariance[np.ix_(own, own)] @ derivatives * derivatives).sum(axis=0))
        errors: Array = np.sqrt(np.maximum(variances, 0))
        return errors

    def _powers(self, frequencies: Array) -> Array:
        lags = np.arange(max(len(self.a), self.b.shape[1]))
        return np.asarray(np.exp(-1j * np.outer(lags, frequencies)))
