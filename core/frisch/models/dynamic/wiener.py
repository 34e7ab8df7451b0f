"""The signal and noise spectra of many series, and the Wiener filter that parts them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.fft import next_fast_len

from frisch.base.arrays import Array, squared_norms
from frisch.base.steps import OnStep, Step
from frisch.models.dynamic.band_fit import LEAST_NOISE, BandFit
from frisch.models.dynamic.periodogram import Periodogram, offsets_in
from frisch.solvers.likelihood import fit_factors

# Generalised cross-validation has 2. Where bands gain little, the simpler model denoises better.
_CAUTION = 3
_PADDING = 64
# Only so many samples, half from each end, are consulted for the padding.
_NEAR_THE_ENDS = 4096
_PADDING_STEPS = 40
_PADDING_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Density:
    """A spectral density N (I + L L*) N at each of some frequencies, with N the roots of the `noise`.

    `noise` is frequencies by series. `directions` G is frequencies by series by rank, with inv(I + L L*) = I - G G*.
    """

    noise: Array
    directions: Array

    @classmethod
    def of(cls, noise: Array, loadings: Array) -> "Density":
        gram = np.eye(loadings.shape[2]) + loadings.conj().mT @ loadings
        return cls(noise, loadings @ np.linalg.inv(np.linalg.cholesky(gram)).conj().mT)

    def solve(self, transforms: Array) -> Array:
        """The inverse density times `transforms`, which are frequencies by series."""
        deviations = np.sqrt(self.noise)
        white = transforms / deviations
        scores = np.einsum("fik,fi->fk", self.directions, white.conj()).conj()
        return np.asarray((white - np.einsum("fik,fk->fi", self.directions, scores)) / deviations)

    @property
    def precisions(self) -> Array:
        """The diagonal of the inverse density."""
        return np.asarray((1 - (np.abs(self.directions) ** 2).sum(axis=2)) / self.noise)


@dataclass(frozen=True, eq=False)
class StaticModel:
    """The same real loadings and noise at every frequency. `loadings` are in units of each noise's deviation."""

    noise: Array
    loadings: Array
    converged: bool

    @classmethod
    def of(cls, centred: Array, rank: int, on_step: OnStep) -> "StaticModel":
        n, length = centred.shape
        matrix = centred / np.sqrt(length) if length < n else centred @ centred.T / length
        fit = fit_factors(matrix, rank, least_noise=LEAST_NOISE, on_step=on_step)
        return cls(fit.noise, fit.loadings / np.sqrt(fit.noise)[:, None], fit.converged)

    @property
    def coefficients(self) -> float:
        """For each series, counted in complex numbers."""
        return float(self.loadings.shape[1] + 1) / 2

    def density(self, frequencies: Array) -> Density:
        one = Density.of(self.noise[None], self.loadings[None])
        return Density(*(np.broadcast_to(a, (len(frequencies), *a.shape[1:])) for a in (one.noise, one.directions)))


@dataclass(frozen=True, eq=False)
class BandedModel:
    """A factor model for each band."""

    periodogram: Periodogram
    fits: Sequence[BandFit]

    @property
    def converged(self) -> bool:
        return all(fit.converged for fit in self.fits)

    @property
    def coefficients(self) -> float:
        return sum(fit.rank * (len(fit.turning) + 1) + 1 for fit in self.fits) / self.periodogram.efficiency

    @property
    def noise(self) -> Array:
        """Bands by series, in the periodogram's units, allowing for the bins that the loadings use up."""
        return np.array([fit.noise * fit.size / (fit.size - fit.rank) for fit in self.fits])

    def spectra(self) -> tuple[Array, Array]:
        """The signal's and the noise's mean density, as bands by series. They add up to the periodogram's mean."""
        totals = []
        shares = []
        for fit, noise in zip(self.fits, self.noise, strict=True):
            band = fit.band
            power = np.abs(band.values) ** 2
            gains = self.periodogram.gains(band.low + (band.offsets + 1) / 2 * (band.high - band.low))
            totals.append((power / gains**2).mean(axis=1))
            shares.append(noise / power.mean(axis=1))
        noise = np.minimum(shares, 1) * totals if self.fits[0].rank else np.array(totals)
        return totals - noise, noise

    def density(self, frequencies: Array) -> Density:
        places = np.minimum((2 * len(self.fits) * frequencies).astype(int), len(self.fits) - 1)
        loadings = np.empty((len(frequencies), len(self.fits[0].noise), self.fits[0].rank), complex)
        for place, fit in enumerate(self.fits):
            inside = places == place
            offsets = offsets_in(frequencies[inside], fit.band.low, fit.band.high)
            loadings[inside] = fit.vectors_at(offsets) * np.sqrt(_signal_to_noise(fit))
        return Density.of(self.noise[places] / self.periodogram.gains(frequencies).T ** 2, loadings)


def _signal_to_noise(fit: BandFit) -> Array:
    """Of each source, shrunk for the error in its direction (Gavish and Donoho, 2017). A source too faint gets 0."""
    ratio = (len(fit.noise) - fit.rank) * (len(fit.turning) + 1) / fit.band.size
    values = np.maximum(fit.eigenvalues[: fit.rank], (1 + np.sqrt(ratio)) ** 2)
    gains = np.sqrt(np.maximum((values - ratio - 1) ** 2 - 4 * ratio, 0)) / values
    return np.asarray(gains / (1 - gains))


def best_model(
    models: Sequence[StaticModel | BandedModel], periodogram: Periodogram, on_step: OnStep
) -> StaticModel | BandedModel:
    """The one that best predicts each series from the others."""
    errors = []
    for model in models:
        on_step(Step(stage="Choosing the width of the bands"))
        errors.append(_prediction_error(model, periodogram))
    return models[int(np.argmin(errors))]


def _prediction_error(model: StaticModel | BandedModel, periodogram: Periodogram) -> float:
    """The log of the mean error in each series given the others, by generalised cross-validation."""
    density = model.density(periodogram.frequencies)
    gains = periodogram.gains(periodogram.frequencies)
    errors = density.solve((periodogram.values / gains).T) / density.precisions
    used = min(model.coefficients / len(periodogram.frequencies), 0.99)
    return float(np.log(squared_norms(errors.T).mean()) - _CAUTION * np.log1p(-used))


def expected_noise(model: StaticModel | BandedModel, centred: Array, on_step: OnStep) -> Array:
    """The noise's mean given all the series, as series by time.

    The transform joins the record's end to its start. So a stretch is put between them, with its most likely values.
    """
    length = centred.shape[1]
    total = next_fast_len(length + _PADDING, real=True)
    stretch = total - length
    kept = min(next_fast_len(_NEAR_THE_ENDS + stretch, real=True), total) - stretch
    ends = np.hstack([centred[:, : kept // 2], centred[:, kept // 2 - kept :]])
    padding = _likeliest_padding(model, ends, stretch, on_step)
    density = model.density(np.fft.rfftfreq(total))
    return _filtered(density, centred, padding, density.noise)[:, :length]


def _likeliest_padding(model: StaticModel | BandedModel, record: Array, stretch: int, on_step: OnStep) -> Array:
    """By conjugate gradients, from a straight line between the record's end and its start."""
    length = record.shape[1]
    density = model.density(np.fft.rfftfreq(length + stretch))
    padding = np.linspace(record[:, -1], record[:, 0], stretch, axis=1)
    scales = 1 / density.precisions.mean(axis=0)[:, None]
    residual = -_filtered(density, record, padding)[:, length:]
    search = scales * residual
    size = first_size = np.vdot(residual, search)
    for _ in range(_PADDING_STEPS):
        on_step(Step(stage="Denoising"))
        if size <= _PADDING_TOLERANCE * first_size:
            break
        curved = _filtered(density, np.zeros_like(record), search)[:, length:]
        step = size / np.vdot(search, curved)
        padding = padding + step * search
        residual = residual - step * curved
        previous = size
        size = np.vdot(residual, scales * residual)
        search = scales * residual + size / previous * search
    return padding


def _filtered(density: Density, record: Array, padding: Array, scale: Array | float = 1.0) -> Array:
    joined = np.hstack([record, padding])
    return np.fft.irfft((scale * density.solve(np.fft.rfft(joined).T)).T, joined.shape[1])
