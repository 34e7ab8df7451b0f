"""The common sources, and what can be said of them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from frisch.analyses.dynamic_factors.charts import all_charts
from frisch.analyses.dynamic_factors.spectra import Spectra
from frisch.base.arrays import Array
from frisch.base.wording import count
from frisch.results.charts import Chart
from frisch.results.result import PAPER
from frisch.results.rows import table_of_rows
from frisch.results.tables import Column, Table


@dataclass(frozen=True, eq=False, kw_only=True)
class DynamicFactors(Spectra):
    """Common sources that describe themselves. The numbers are those of Spectra."""

    title: ClassVar[str] = "Dynamic factors"
    references: ClassVar[tuple[str, ...]] = (
        PAPER,
        "Geweke (1977). The dynamic factor analysis of economic time series. In Latent Variables in Socio-Economic "
        "Models. North-Holland.",
        "Johnstone (2001). On the distribution of the largest eigenvalue in principal components analysis. "
        "Annals of Statistics 29, 295-327.",
        "Gavish and Donoho (2017). Optimal shrinkage of singular values. IEEE Transactions on Information Theory 63.",
    )

    @property
    def _is_given(self) -> bool:
        return self.options.get("rank") is not None

    def verdict(self) -> str:
        order = "" if self.has_time_order else "The rows show no order in time, so delays add nothing here. "
        return order + self._on_sources()

    def _on_sources(self) -> str:
        series = f"{len(self.names):,} series"
        if not self.rank and self._is_given:
            return f"With no common source, all of the {series} are noise."
        if not self.rank:
            return f"No common source was found in the {series}, at any frequency."
        share = f"{1 - self.noise_shares.mean():.0%} of a series' variance, on average"
        sources = count(self.rank, "common source")
        if self._is_given:
            return f"With {sources}, the signal is {share}."
        at_least = "at least " if self.evidence[-1] > 1 else ""
        allowance = ", allowing for delays" if self.has_time_order else ""
        return f"The {series} have {at_least}{sources}{allowance}. The signal is {share}."

    def methods(self) -> str:
        if self._is_given:
            number = f"The number of sources, {self.rank}, was given beforehand."
        else:
            number = (
                "Sources were added until the next eigenvalue, pooled over these bands and over wider ones, was "
                f"within the Tracy-Widom law of noise, which gave {self.rank}."
            )
        model = f"a fit in {count(self.denoising_bands, 'band')}" if self.denoising_bands else "a static factor model"
        return (
            f"The spectral density of {len(self.names):,} series of {count(self.measured.shape[1], 'sample')} was "
            f"estimated in {count(len(self.frequencies), 'band')}, after tapering and prewhitening. In each band it "
            "was split by maximum likelihood into a part of low rank and a diagonal noise, with loadings that may "
            f"follow a polynomial in frequency. {number} The series were denoised by the Wiener filter of {model}, "
            "which best predicted each series from the others."
        )

    def tables(self) -> list[Table]:
        variances = self.measured.var(axis=1, ddof=1)
        series = [
            Column("Series", self.names),
            Column("Signal variance", variances - self.noise),
            Column("Noise variance", self.noise),
            Column("Share of noise", self.noise_shares, ".1%"),
        ]
        sources = [
            Column("Source", np.arange(1, self.rank + 2)),
            Column("Evidence", self.evidence, ".3g"),
            Column("Strongest at the frequency", self.frequencies[self.band_scores.argmax(axis=1)], ".3g"),
            Column("Fitted", [True] * self.rank + [False]),
        ]
        return [
            Table("Signal and noise", series),
            Table("Sources", sources, f"Evidence above 1 is more than noise would give. {self._on_frequencies}"),
            self._spectra("Signal spectra", self.signal_spectra),
            self._spectra("Noise spectra", self.noise_spectra),
            table_of_rows("Denoised", self.data, self.names, self.estimate, ".6g", "Each series less its noise."),
        ]

    @property
    def _on_frequencies(self) -> str:
        return f"Frequencies are in cycles per {self.clock.unit or 'time unit'}."

    def _spectra(self, title: str, spectra: Array) -> Table:
        caption = f"The mean density in each band; its area is a variance. {self._on_frequencies}"
        return Table.of_matrix(title, Column("Frequency", self.frequencies), self.names, spectra, caption=caption)

    def charts(self) -> list[Chart]:
        return all_charts(self)
