"""Instruments that measure the same thing: the noise, scale and offset of each, with no reference standard."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from frisch.analyses.compare_instruments import calibration
from frisch.analyses.compare_instruments.calibration import OneFactor, Statistic, errors_of, gradient_of
from frisch.analyses.compare_instruments.result import InstrumentComparison, InstrumentIntervals
from frisch.analyses.compare_instruments.strays import stray_notes
from frisch.base.arrays import Array, frozen
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.options import Option
from frisch.base.steps import OnStep, ignore_step
from frisch.base.wording import listing
from frisch.data.dataset import Dataset, Variable
from frisch.data.wandering import wandering
from frisch.models.error_choice import Errors, choose_sampling
from frisch.models.sampling_errors import Sampling
from frisch.results.analysis import analysis

MAX_INSTRUMENTS = 30
# The chance that a note blames two instruments for sharing noise, when none do.
_FALSE_BLAME = 0.01
_LEAST_LOADING = 1e-4
_MAX_DECADES = 50

Ratio = Annotated[
    float | None,
    Option(
        "Noise ratio",
        "For two instruments, the second's noise variance over the first's. Left unknown, the line is drawn for "
        "equal noise, and the intervals hold for any ratio.",
        minimum=1e-100,
        maximum=1e100,
        unset="unknown",
        in_form=False,
    ),
]
Instruments = Annotated[
    Sequence[Variable] | None,
    Option("Instruments", "The variables that measure the same thing.", unset="all", kind="variables"),
]
Against = Annotated[
    Variable | None,
    Option(
        "Against",
        "The instrument that sets the scale. It need not be the best.",
        unset="the first",
        kind="variable",
    ),
]


def _variables_used(data: Dataset, arguments: dict[str, Any]) -> Dataset:
    """The instrument that sets the scale comes first. Their units matter, so polychoric correlations will not do."""
    chosen = arguments["instruments"]
    if chosen is None:
        chosen = [name for name in data.names if name != arguments["errors"]]
    first = [] if arguments["against"] is None else [arguments["against"]]
    names = list(dict.fromkeys(data.names[data.index(variable)] for variable in (*first, *chosen)))
    if len(names) < 2:
        raise InputError("Choose at least 2 instruments to compare.")
    if len(names) > MAX_INSTRUMENTS:
        raise InputError(
            f"Choose at most {MAX_INSTRUMENTS} variables that measure the same thing. There are {len(names):,} now.",
            Remedy(f"Compare {listing(names[:3])}", "set_options", {"instruments": names[:3]}),
        )
    arguments |= {"instruments": names, "against": names[0]}
    data = data.select(names)
    return data.prepared(correlation="pearson") if data.preparation.correlation == "polychoric" else data


@analysis(matrices=8, uses=_variables_used)
def compare_instruments(
    data: Dataset,
    ratio: Ratio = None,
    *,
    instruments: Instruments = None,
    against: Against = None,
    errors: Errors = None,
    on_step: OnStep = ignore_step,
) -> InstrumentComparison:
    """Find each instrument's noise, slope and intercept: by Deming's line for two, and by one factor for more."""
    if data.is_complex:
        raise InputError("Instruments are compared on real data, and these are complex.")
    if np.ptp(np.log10(data.deviations)) > _MAX_DECADES:
        raise InputError("The instruments' units differ so much that a slope would overflow. Change them.")
    model = OneFactor(data, on_step) if data.n_variables > 2 else None
    _require_signal(data, model.loadings[0] * np.abs(model.loadings[1:]).max() if model else data.correlation[0, 1])
    statistic = model.calibration if model else calibration.deming(ratio or 1.0)
    slopes, intercepts, noise = frozen(statistic(data.covariance, data.mean))
    has_rows = data.observations is not None
    result = InstrumentComparison(
        data=data,
        converged=model.converged if model else True,
        slopes=slopes,
        intercepts=intercepts if has_rows else np.full_like(slopes, np.nan),
        noise=noise.clip(0),
        ratio=None if model else ratio,
        slope_limits=None if model else _fan_of(*calibration.fan(data.covariance, data.mean)),
        agreement=frozen(calibration.differences(data.covariance, data.mean).T) if has_rows else None,
    )
    sampling = _sampling(result, errors, statistic, on_step)
    notes = [*stray_notes(data), *_notes(result, ratio)]
    if not isinstance(sampling, Sampling):
        return replace(result, notes=(*filter(None, [sampling]), *notes))
    if model and data.n_variables > 3:
        notes[:0] = _misfit_notes(data, model, sampling)
    intervals = _intervals(result, statistic, sampling)
    return replace(result, intervals=intervals, errors=sampling.kind, error_words=sampling.words, notes=tuple(notes))


def _require_signal(data: Dataset, shared: float) -> None:
    if abs(shared) < _LEAST_LOADING:
        raise InputError(
            f"{data.names[0]} has nothing in common with {listing(data.names[1:], 4)}, so they do not measure the "
            "same thing. Choose other instruments."
        )


def _sampling(
    result: InstrumentComparison, errors: str | None, statistic: Statistic, on_step: OnStep
) -> Sampling | Note | None:
    """The quantity that is measured may wander, so long as the instruments stay together."""
    data = result.data
    rows = data.observations
    if errors is None and rows is not None and wandering(data, on_step):
        first_and_departures = rows - rows[:, :1] * np.r_[0, result.slopes[1:]]
        if not wandering(Dataset.from_observations(first_and_departures, screen=False)):
            errors = "serial"
    return choose_sampling(data, errors, gradient_of(statistic, data)[0], np.array([0]), on_step)


def _fan_of(forward: float, reverse: float) -> Array:
    return frozen(np.sort([forward, 1 / reverse]))


def _ends(statistic: Statistic, data: Dataset, sampling: Sampling) -> Array:
    """The statistic's 95% limits, along a last axis."""
    values = statistic(data.covariance, data.mean)
    reach = sampling.critical * errors_of(statistic, data, sampling).reshape(values.shape)
    return np.stack([values - reach, values + reach], axis=-1)


def _intervals(result: InstrumentComparison, statistic: Statistic, sampling: Sampling) -> InstrumentIntervals:
    data = result.data
    slopes, intercepts, noise = _ends(statistic, data, sampling)
    fan = None
    if result.slope_limits is not None:
        forward, reverse = _ends(calibration.fan, data, sampling)
        fan = np.array([-np.inf, np.inf])
        if reverse.prod() > 0:
            fan = np.array([min(*forward, *1 / reverse), max(*forward, *1 / reverse)])
        if result.ratio is None:
            # Every ratio lies between these, each of which puts all but a trace of the noise on one instrument.
            typical = data.variances[1] / data.variances[0]
            extremes = np.concatenate([_ends(calibration.deming(typical * k), data, sampling) for k in (1e-9, 1e9)], 2)
            intercepts, noise = np.stack([extremes.min(axis=2), extremes.max(axis=2)], axis=-1)[1:]
            slopes[1] = fan
        if np.isinf(fan).all():
            slopes[1] = intercepts[1] = fan
    # A variance's estimate is skewed, and too small by what the fit has used. The upper limit is that of a
    # chi-square (Wilson and Hilferty, 1931), for as long as the estimate is clear of 0.
    middle = noise.mean(axis=1)
    reach = noise[:, 1] - middle
    scale = np.maximum(middle, reach).clip(np.finfo(float).tiny)
    noise[:, 1] = (middle + scale * ((1 - reach / scale / 3) ** -3 - 1)) / (1 - sampling.used_up)
    if result.slope_limits is not None and result.ratio is None:
        noise[:, 0] = 0
    agreement = None
    if result.agreement is not None:
        agreement = frozen(_ends(calibration.differences, data, sampling).swapaxes(0, 1))
    else:
        intercepts[:] = np.nan
    return InstrumentIntervals(frozen(slopes), frozen(intercepts), frozen(noise.clip(0)), fan, agreement)


def _misfit_notes(data: Dataset, model: OneFactor, sampling: Sampling) -> list[Note]:
    from scipy.special import stdtr

    residuals = model.residuals(data.covariance, data.mean)
    scores = np.abs(residuals) / errors_of(model.residuals, data, sampling).clip(1e-6)
    if 2 * stdtr(sampling.freedom, -scores.max()) * len(scores) > _FALSE_BLAME:
        return []
    pair = [data.names[positions[np.abs(residuals).argmax()]] for positions in np.triu_indices(data.n_variables, 1)]
    text = (
        f"These do not all measure one thing with noise of their own, as the figures assume. {listing(pair)} depart "
        "from that most."
    )
    others = [name for name in data.names if name != pair[1]]
    return [Note(text, Remedy(f"Leave out {pair[1]}", "set_options", {"instruments": others}), code="shared_noise")]


def _notes(result: InstrumentComparison, ratio: float | None) -> Iterator[Note]:
    if result.slope_limits is not None:
        return
    if not result.converged:
        yield Note("The fit did not converge, so these figures may be off.", code="not_converged")
    if silent := [name for name, noise in zip(result.names, result.noise, strict=True) if noise == 0]:
        text = f"The noise of {listing(silent)} is too small to be found from these data, and is given as 0."
        yield Note(text, code="heywood_case")
    if ratio is not None:
        text = "The noise ratio is not used, since three or more instruments settle their own noise."
        yield Note(text, Remedy("Clear it", "set_options", {"ratio": None}), code="ratio_unused")
