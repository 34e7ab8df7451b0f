"""A regression whose regressors are noisy too: least squares, its correction, and limits on the coefficients."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from frisch.analyses.coefficient_bounds import options, regressions
from frisch.analyses.coefficient_bounds.assumptions import Assumptions
from frisch.analyses.coefficient_bounds.inference import Inference, resampled
from frisch.analyses.coefficient_bounds.limits import Inverses, coefficient_limits
from frisch.analyses.coefficient_bounds.regressions import Solution
from frisch.analyses.coefficient_bounds.result import CoefficientBounds
from frisch.analyses.coefficient_bounds.roles import Roles, variables_used
from frisch.analyses.coefficient_bounds.thresholds import thresholds
from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.options import Seed
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.base.wording import listing
from frisch.bootstrap import Bootstrap
from frisch.data.dataset import Dataset
from frisch.data.validity import has_few_rows, health
from frisch.models.error_choice import Errors, choose_sampling
from frisch.results.analysis import analysis

_SEE_EQUATIONS = Remedy("Show the equations", "open", {"analysis": "equations"})
# With a smaller first-stage F, two-stage least squares is biased and its intervals fail (Staiger and Stock, 1997).
_LEAST_F = 10
# A variance inflation factor above this leaves a regressor little of its own but rounding.
_MOST_INFLATION = 10_000
_TOO_NOISY = Note(
    "There is no corrected regression: the data cannot hold all of this noise at once.", code="too_much_noise"
)


@analysis(matrices=14, uses=variables_used)
def coefficient_bounds(
    data: Dataset,
    response: options.Response = 0,
    caps: options.Caps = None,
    *,
    regressors: options.Regressors = None,
    controls: options.Controls = (),
    instruments: options.Instruments = None,
    errors: Errors = None,
    reliability: options.Reliability = None,
    reliabilities: options.Reliabilities = None,
    noise_deviations: options.NoiseDeviations = None,
    exact: options.Exact = (),
    suggest: options.Suggest = False,
    bootstrap: Bootstrap = 0,
    seed: Seed = 0,
    on_step: OnStep = ignore_step,
) -> CoefficientBounds:
    """Fit a regression, correct it for the noise that you know of, and limit it over every noise that it could hold."""
    _require_regression(data)
    roles = Roles.of(data, len(regressors or ()), instruments or {})
    given = {"caps": caps, "reliabilities": reliabilities, "noise_deviations": noise_deviations, "exact": exact}
    assumptions = Assumptions.of(data, roles, given | {"instruments": instruments})
    correlation = assumptions.correlation(data)
    inverses = Inverses(correlation)
    path = thresholds(data, assumptions, inverses, on_step)
    stated = reliability or 0.0
    common = stated
    if reliability is None and suggest and path.finite > 0:
        common = path.useful if path.useful <= 1 else path.finite
    allowed = assumptions.caps(data, common)
    limits = coefficient_limits(correlation, allowed, inverses)

    on_step(Step(stage="Fitting the regressions"))
    inference = Inference(data, assumptions)
    noise = assumptions.noise(data, stated)
    plain = regressions.least_squares(inverses.whole, data.n_variables)
    first_stage_f = _first_stage_f(data, assumptions)
    solution, notes = _correction(data, assumptions, noise, first_stage_f)
    foremost = inference.gradient(solution, noise) if solution else inference.gradient(plain, 0 * noise)
    sampling = choose_sampling(data, errors, foremost, np.arange(1, roles.n_terms + 1), on_step)
    if isinstance(sampling, Note):
        notes.insert(0, sampling)
        sampling = None
    inference = replace(inference, sampling=sampling)
    least_squares = inference.regression(plain, 0 * noise)
    corrected = inference.regression(solution, noise) if solution else None

    on_step(Step(stage="Fitting total least squares"))
    noisy = assumptions.caps(data, stated) > 0
    units = inference.units
    result = CoefficientBounds(
        data=data,
        converged=True,
        response=data.names[0],
        regressors=data.names[1 : roles.n_terms + 1],
        n_controls=roles.n_controls,
        dummies=assumptions.dummies,
        bounded=limits.bounded,
        sharp=limits.sharp,
        lower=limits.lower * units,
        upper=limits.upper * units,
        signs=limits.signs,
        reliability=common,
        is_suggested=common != stated,
        reliabilities=(1 - allowed[1:]).clip(0),
        least_squares=least_squares,
        total_least_squares=inference.bare(regressions.total_least_squares(inverses.whole, noisy)),
        corrected=corrected,
        first_stage_f=first_stage_f,
        elementary=regressions.elementary(inverses.whole, noisy) * units,
        errors=sampling.kind if sampling else None,
        lags=sampling.lags if sampling else None,
        freedom=sampling.freedom if sampling else None,
        error_words=sampling.words if sampling else "",
        intervals=inference.intervals(limits, allowed, least_squares, corrected),
        path=path,
        units=units,
        is_common=assumptions.is_common[1:],
    )
    result = replace(result, notes=(*notes, *_collinear_notes(result, inverses.whole), *_notes(result, assumptions)))
    if not bootstrap or (sampling is None and data.effective_n is not None):
        return result
    intervals, remarks = resampled(
        inference,
        result.intervals,
        (common, stated),
        bootstrap,
        seed,
        lambda so_far: replace(result, intervals=so_far).charts(),
        on_step,
    )
    return replace(result, intervals=intervals, notes=result.notes + remarks)


def _require_regression(data: Dataset) -> None:
    if data.is_complex:
        raise InputError("Limits on coefficients are for real data, and these are complex.", _SEE_EQUATIONS)
    state = health(data)
    if state.n_relations:
        few_rows = has_few_rows(data)
        last = state.involved[-1]
        raise InputError(
            f"Limits on coefficients need data with no exact relation, and these are singular: {state.detail}",
            _SEE_EQUATIONS if few_rows else Remedy(f"Leave out {last}", "untick", {"variables": [last]}),
        )
    if np.log10(data.deviations.max()) - np.log10(data.deviations.min()) > 303:
        raise InputError("The variables' units differ so much that a coefficient would overflow. Change them.")


def _correction(
    data: Dataset, assumptions: Assumptions, noise: Array, first_stage_f: float | None
) -> tuple[Solution | None, list[Note]]:
    """The corrected regression if one was asked for, or why it cannot be had."""
    if first_stage_f is not None and first_stage_f < _LEAST_F:
        return None, [_weak_note(first_stage_f)]
    if not (noise.any() or assumptions.instrumented.any()):
        return None, []
    solution = regressions.corrected(data.correlation, noise, assumptions.instrumented)
    return solution, [] if solution else [_TOO_NOISY]


def _first_stage_f(data: Dataset, assumptions: Assumptions) -> float | None:
    if not assumptions.instrumented.any() or data.effective_n is None:
        return None
    n_instruments = data.n_variables - len(assumptions.shares)
    freedom = data.effective_n - data.n_variables + int(assumptions.instrumented.sum())
    return regressions.instrument_strength(data.correlation, assumptions.instrumented) * freedom / n_instruments


def _weak_note(first_stage_f: float) -> Note:
    text = (
        "There is no corrected regression: the instruments say too little about the regressors that they stand for. "
        f"The first stage has F = {first_stage_f:.2g}, and it takes {_LEAST_F}."
    )
    return Note(text, Remedy("Use no instrument", "set_options", {"instruments": None}), code="weak_instruments")


def _collinear_notes(result: CoefficientBounds, inverse: Array) -> Iterator[Note]:
    """`inverse` is that of the correlations of the response and the terms."""
    inflation = (np.diag(inverse) - inverse[0] ** 2 / inverse[0, 0])[1:]
    n_regressors = len(result.regressors) - result.n_controls
    tied = [result.regressors[k] for k in np.flatnonzero(inflation[:n_regressors] > _MOST_INFLATION)]
    if len(tied) > 1:
        kept = [name for name in result.regressors[:n_regressors] if name != tied[-1]]
        yield Note(
            f"{listing(tied)} can each be computed from the other regressors, very nearly, so their coefficients "
            "cannot be told apart.",
            Remedy(f"Leave out {tied[-1]}", "set_options", {"regressors": kept}),
            code="collinear_regressors",
        )


def _notes(result: CoefficientBounds, assumptions: Assumptions) -> Iterator[Note]:
    if assumptions.has_idle_reliability:
        yield Note(
            f"The reliability of {result.response} is not used, since its noise includes the equation's own error.",
            code="response_reliability_unused",
        )
    if result.bounded and not result.sharp:
        yield Note(
            "With this many noisy regressors the limits hold, but may be wider than they need be.",
            code="limits_not_sharp",
        )
