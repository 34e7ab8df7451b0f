"""The common sources behind many series, whose effects may be delayed: the Frisch scheme on the spectral density."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from frisch.analyses.dynamic_factors.notes import notes_on
from frisch.analyses.dynamic_factors.result import DynamicFactors
from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.limits import eigen_threads_for
from frisch.base.notes import Remedy
from frisch.base.options import Option
from frisch.base.steps import OnStep, Step, ignore_step, repeating
from frisch.base.wording import count
from frisch.data.dataset import Dataset, Variable
from frisch.models.dynamic.delays import has_time_order
from frisch.models.dynamic.periodogram import Periodogram, standardized
from frisch.models.dynamic.series import SamplingTime, even_series, time_names
from frisch.models.dynamic.sources import LEAST_ROWS, LEAST_SERIES, Sources, find_sources, most_sources
from frisch.models.dynamic.wiener import BandedModel, StaticModel, best_model, expected_noise
from frisch.models.rank.estimate import chosen_rank
from frisch.results.analysis import analysis

Rank = Annotated[int | None, Option("Sources", "How many common sources to fit.", minimum=0)]
Shown = Annotated[
    Variable | None,
    Option("Plot the series", "Whose spectrum and record are drawn.", unset="the first", kind="variable", view=True),
]


def _series_used(data: Dataset, arguments: dict[str, Any]) -> Dataset:
    """Every variable but the time."""
    times = time_names(data)
    names = [name for name in data.names if name not in times]
    if len(names) < LEAST_SERIES:
        raise InputError(
            f"Common sources can be told from noise only among {LEAST_SERIES} series or more, not {len(names)}."
        )
    if arguments["shown"] is not None:
        arguments["shown"] = data.names[data.index(arguments["shown"])]
    return data.select(names)


def _static_models(data: Dataset, centred: Array, sources: Sources, on_step: OnStep) -> list[StaticModel]:
    """With a factor for each source, and with `choose_rank`'s factors, which may hold each source at several delays."""
    ranks = {sources.rank}
    if sources.rank and not sources.has_more:
        ranks.add(max(chosen_rank(data, on_step), sources.rank))
    return [StaticModel.of(centred, rank, on_step) for rank in sorted(ranks)]


@analysis(matrices=12, uses=_series_used)
def dynamic_factors(
    data: Dataset,
    rank: Rank = None,
    *,
    sampling_time: SamplingTime = None,
    shown: Shown = None,
    on_step: OnStep = ignore_step,
) -> DynamicFactors:
    """Count the common sources behind many series, allowing for delays, and part each series into signal and noise."""
    on_step(Step(stage="Reading the series"))
    series = even_series(data, LEAST_ROWS, sampling_time)
    centred, scales = standardized(series.values, data.names)
    with eigen_threads_for(data.n_variables):
        periodogram = Periodogram.of(centred, on_step)
        if rank is not None and rank > (most := most_sources(periodogram)):
            raise InputError(
                f"{data.n_variables:,} series of {centred.shape[1]:,} samples can carry at most "
                f"{count(most, 'source')}, not {rank:,}.",
                Remedy("Choose the number automatically", "set_options", {"rank": None}),
            )
        sources = find_sources(periodogram, on_step, at_least=rank or 0, at_most=rank)
        banded = [BandedModel(periodogram, fits) for fits in sources.widths]
        static = _static_models(data, centred, sources, repeating(Step(stage="Fitting without delays"), on_step))
        model = best_model([*static, *banded], periodogram, on_step) if sources.rank else static[0]
        clean = series.values - expected_noise(model, centred, on_step) * scales[:, None]
    signal, noise = banded[0].spectra()
    # One-sided, so that the area under a spectrum is a variance.
    units = 2 * series.clock.interval * scales**2
    result = DynamicFactors(
        data=data,
        converged=model.converged and banded[0].converged,
        rank=sources.rank,
        evidence=sources.evidence,
        band_scores=sources.scores,
        frequencies=(np.arange(len(noise)) + 0.5) / (2 * len(noise) * series.clock.interval),
        signal_spectra=signal * units,
        noise_spectra=noise * units,
        denoising_bands=len(model.fits) if isinstance(model, BandedModel) else 0,
        has_time_order=isinstance(model, BandedModel) or has_time_order(data, centred.T, on_step),
        estimate=series.by_row(clean),
        clock=series.clock,
        measured=series.values,
        clean=clean,
    )
    return replace(result, notes=(*notes_on(result, rank is not None, most_sources(periodogram)), *series.notes))
