"""The numbers that `dynamic_factors` finds."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from frisch.base.arrays import Array
from frisch.models.dynamic.series import Clock
from frisch.results.result import Result


@dataclass(frozen=True, eq=False, kw_only=True)
class Spectra(Result):
    """`rank` common sources, and each series' signal and noise.

    The spectra are bands by series, and one-sided: the area under each is a variance. `frequencies` are the bands'
    centres, in cycles per `time_unit`. `estimate` is the denoised series, in the shape of the observations.
    `evidence` is for each source and the next, as a multiple of what is needed. `band_scores` has the same sources by
    bands, in standard deviations of what noise alone gives. `denoising_bands` is 0 where one static model served best.
    Without `has_time_order`, the rows could as well be separate cases.
    """

    unlisted: ClassVar[tuple[str, ...]] = ("clock", "measured", "clean")

    rank: int
    evidence: Array
    band_scores: Array
    frequencies: Array
    signal_spectra: Array
    noise_spectra: Array
    denoising_bands: int
    has_time_order: bool
    estimate: Array
    clock: Clock
    measured: Array
    clean: Array

    @property
    def sampling_time(self) -> float:
        return self.clock.interval

    @property
    def time_unit(self) -> str:
        return self.clock.unit

    @property
    def noise_shares(self) -> Array:
        """Of each series' variance."""
        return np.asarray(self.noise_spectra.sum(axis=0) / (self.noise_spectra + self.signal_spectra).sum(axis=0))

    @property
    def noise(self) -> Array:
        """Each series' noise variance."""
        return np.asarray(self.noise_shares * self.measured.var(axis=1, ddof=1))
