"""A record of inputs and output in the frequency domain, with the model of its inputs' spectrum."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from frisch.base.arrays import Array
from frisch.solvers.dynamic.autoregression import lagged, moments_of, whiten

MAX_DELAY = 200
# A correlation of so many standard errors is no accident, even among MAX_DELAY of them.
_CLEAR = 4.5
_BANDS = 8


@dataclass(frozen=True, eq=False)
class Record:
    """Standardised series, and the transforms (FFT / √N) of their last N = `n_rows` samples.

    Each lag of the inputs is transformed separately, so that no numerator adds to the transients at the ends.
    """

    inputs: Array  # (input, time)
    output: Array
    n_rows: int
    whitener: Array  # D
    z: Array  # (power, bin)
    U: Array  # (lag, input, bin)
    Y: Array
    ramp: Array

    @classmethod
    def of(cls, inputs: Array, output: Array, max_lag: int, whitener: Array | None = None) -> "Record":
        """The first rows serve only as lags. With no `whitener`, one is fitted."""
        m, length = inputs.shape
        if whitener is None:
            skip = max(max_lag, _max_input_order(m, length))
            whitener = whiten(inputs, _max_input_order(m, length), skip)[0]
        else:
            skip = max_lag
        max_lag = max(max_lag, whitener.shape[1] // m - 1)
        n_rows = length - skip
        # The bins at 0 and at the Nyquist frequency are real, and are left out.
        bins = slice(1, (n_rows + 1) // 2)

        def transform(series: Array) -> Array:
            return np.ascontiguousarray(np.fft.rfft(series, norm="ortho")[..., bins])

        z = np.ones((max_lag + 1, bins.stop - 1), complex)
        z[1:] = np.exp(-2j * np.pi * np.arange(1, bins.stop) / n_rows)
        U = np.stack([transform(inputs[:, skip - lag : length - lag]) for lag in range(max_lag + 1)])
        ramp = transform(np.arange(n_rows) / n_rows)
        return cls(inputs, output, n_rows, whitener, z.cumprod(axis=0), U, transform(output[skip:]), ramp)

    @property
    def n_inputs(self) -> int:
        return len(self.inputs)

    @property
    def n_bins(self) -> int:
        return len(self.Y)

    @property
    def input_order(self) -> int:
        return int(self.whitener.shape[1]) // self.n_inputs - 1

    def lagged_inputs(self, max_lag: int) -> Array:
        """(lag, input, time), over the rows that are transformed."""
        return lagged(self.inputs, max_lag, len(self.output) - self.n_rows)

    @cached_property
    def moments(self) -> Array:
        """Of the inputs and the lags that the whitener has."""
        return moments_of(self.lagged_inputs(self.input_order))

    @cached_property
    def spectrum(self) -> "InputSpectrum":
        return InputSpectrum.of(self, self.whitener)

    @cached_property
    def precision(self) -> Array:
        """P_jj, inputs by bins."""
        return np.asarray(np.einsum("jjk->jk", self.spectrum.P).real)

    @cached_property
    def noise_limit(self) -> Array:
        """The dynamic form of Frisch's bound, λ_j ≤ 1 / mean(P_jj): over all bins, and more loosely in each band."""
        precision = self.precision
        bands = [band.mean(axis=1) for band in np.array_split(precision, _BANDS, axis=1)]
        slack = 1 + _BANDS / np.sqrt(self.n_rows)
        return np.asarray(np.minimum(1 / precision.mean(axis=1), slack / np.max(bands, axis=0)))

    def thinned(self, stride: int) -> "Record":
        """Every so many bins: a smaller sample from the same likelihood, which still draws on every row."""
        kept = {name: getattr(self, name)[..., ::stride].copy() for name in ("z", "U", "Y", "ramp")}
        return replace(self, **kept)

    def in_time(self, transforms: Array) -> Array:
        """The series, of `n_rows` samples, that have these transforms."""
        return np.fft.irfft(np.insert(transforms, 0, 0, axis=-1), self.n_rows, norm="ortho")


@dataclass(frozen=True, eq=False)
class InputSpectrum:
    """What a whitening filter makes of the measured inputs at each bin."""

    D: Array  # (innovation, input, bin)
    E: Array  # the innovations, D U
    P: Array  # the inverse of the inputs' spectrum, Dᴴ D
    Q: Array  # P U

    @classmethod
    def of(cls, record: Record, whitener: Array) -> "InputSpectrum":
        m = record.n_inputs
        lags = slice(record.input_order + 1)
        D = whitener.reshape(m, -1, m).transpose(0, 2, 1) @ record.z[lags]
        E = whitener @ record.U[lags].reshape(-1, record.n_bins)
        return cls(D, E, np.einsum("ijk,ilk->jlk", D.conj(), D), np.einsum("ijk,ik->jk", D.conj(), E))


def likely_delays(inputs: Array, output: Array, usual_lag: int) -> tuple[int | None, ...]:
    """A first guess for each input: the first lag at which its news clearly correlates with the output's, if any."""
    m, length = inputs.shape
    skip = _max_input_order(1, length)
    whitener, innovations, _ = whiten(inputs, _max_input_order(m, length), skip)
    news = whitener[:, :m].T @ innovations
    response = whiten(output[None], min(skip, 4), skip)[1][0]
    n_rows = len(response)
    lags = range(min(max(n_rows // 5, usual_lag), MAX_DELAY) + 1)
    products = np.abs([news[:, : n_rows - lag] @ response[lag:] for lag in lags])
    scores = products * np.sqrt(n_rows) / np.linalg.norm(news, axis=1) / np.linalg.norm(response)
    delays = []
    for score in scores.T:
        clear = np.flatnonzero(score > max(_CLEAR, score.max() / 4))
        delays.append(int(clear[0]) if len(clear) else None)
    return tuple(delays)


def _max_input_order(m: int, length: int) -> int:
    return max(1, min(30, int(np.sqrt(length) / m)))
