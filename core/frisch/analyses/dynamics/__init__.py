"""A linear system's transfer functions, from records in which the inputs are noisy as well as the output."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from frisch.analyses.dynamics import arguments
from frisch.analyses.dynamics.charts import Searching
from frisch.analyses.dynamics.notes import notes_on
from frisch.analyses.dynamics.result import Dynamics
from frisch.analyses.dynamics.system import System
from frisch.base.options import Option
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.data.dataset import Dataset, Variable
from frisch.models.dynamic.checks import residual_checks
from frisch.models.dynamic.experiment import Experiment, transfer_of
from frisch.models.dynamic.identification import Progress, fit_assuming, identify, is_noise_free, wider_fits
from frisch.models.dynamic.locus import Locus
from frisch.models.dynamic.series import SamplingTime, even_series
from frisch.models.dynamic.smoothing import expected_noise, trained_on_earlier_rows
from frisch.results.analysis import analysis
from frisch.solvers.dynamic.scoring import Fit

ForEachInput = Mapping[Any, float | None] | Sequence[float | None] | np.ndarray | float | None
Output = Annotated[
    Variable | None,
    Option(
        "Output", "The series that responds to the others.", unset="the last variable", kind="variable", in_form=False
    ),
]
Inputs = Annotated[
    Sequence[Variable] | None,
    Option("Inputs", "The series that drive the output.", unset="all the others", kind="variables", in_form=False),
]
Order = Annotated[
    int | None,
    Option(
        "Order", "The number of poles, and so of each numerator's coefficients.", minimum=0, maximum=20, in_form=False
    ),
]
Delay = Annotated[
    ForEachInput,
    Option(
        "Delay",
        'The samples that pass before the output responds: one number, a list in order of the inputs, or {"name": 3}.',
        kind="by_name",
    ),
]
NoisyInput = Annotated[
    bool | None,
    Option(
        "The input is noisy",
        "Say yes if you know that the inputs are measured with white noise, and no if they are exact, as a commanded "
        "signal is. Otherwise the data decide.",
        unset="let the data decide",
        excludes="input_noise",
        in_form=False,
    ),
]
InputNoise = Annotated[
    ForEachInput,
    Option(
        "Input noise variance",
        'If it is known, in the input\'s own units: one number, a list in order of the inputs, or {"name": 0.04}.',
        unset="estimated",
        kind="by_name",
        excludes="noisy_input",
    ),
]
Terms = Annotated[
    int | None,
    Option(
        "Numerator terms",
        "The coefficients in each numerator, if they are not as many as the order.",
        minimum=1,
        maximum=40,
        advanced=True,
    ),
]
NoiseOrder = Annotated[
    int | None,
    Option(
        "Order of the output noise",
        "Of its ARMA model. 0 is white noise, which with an exact input is the output-error model.",
        minimum=0,
        maximum=6,
        advanced=True,
    ),
]
Shown = Annotated[
    Variable | None,
    Option("Plot the input", "Whose response is drawn.", unset="the first", kind="variable", view=True, in_form=False),
]
LocusPoint = Annotated[
    float | None,
    Option(
        "Point on the locus",
        "Adds to the Bode plot the model at this point of the Frisch locus: from 0, where the input is exact, to 1, "
        "where the output is.",
        minimum=0,
        maximum=1,
        unset="none",
        slider=(0, 1),
        view=True,
    ),
]


@analysis(matrices=1, uses=arguments.variables_used)
def dynamics(
    data: Dataset,
    output: Output = None,
    inputs: Inputs = None,
    order: Order = None,
    delay: Delay = None,
    *,
    noisy_input: NoisyInput = None,
    input_noise: InputNoise = None,
    terms: Terms = None,
    noise_order: NoiseOrder = None,
    sampling_time: SamplingTime = None,
    shown: Shown = None,
    locus: LocusPoint = None,
    on_step: OnStep = ignore_step,
) -> Dynamics:
    """Identify a linear system from series in time, allowing for noise in its inputs as well as in its output."""
    on_step(Step(stage="Reading the series"))
    names = arguments.roles(data, output, inputs)
    given = arguments.given_structure(names[:-1], order, delay, terms, noise_order)
    series = even_series(data, arguments.least_rows(given), sampling_time)
    columns = [data.index(name) for name in names]
    measured = series.values[columns]
    arguments.require_room(*measured.shape)
    experiment = Experiment.of(measured)
    arguments.require_excitation(experiment, names)
    on_step(Step(stage="Modelling the inputs", fraction=0.05))
    record, space, seeds = experiment.plan(given)
    assumption = arguments.given_noise(experiment, record, names[:-1], noisy_input, input_noise)

    def system(fit: Fit, wider: Sequence[Fit] = (), with_covariance: bool = True) -> System:
        models = tuple(transfer_of(each, with_covariance) for each in (fit, *wider))
        return System(names, experiment.scales, series.clock, fit.structure, models)

    def live(step: Step, fit: Fit) -> Step:
        return Searching(stage=step.stage, fraction=step.fraction, system=system(fit, (), False), shown=shown)

    progress = Progress(on_step, live)
    if assumption is None:
        found = identify(record, space, seeds, progress)
    else:
        found = fit_assuming(record, space, seeds, assumption, progress)
    fit = found.fit
    progress.stage("Working out the bands", 0.85)
    chosen = system(fit, wider_fits(found, space, progress))
    progress.stage("Trying the model on held-out rows", 0.9)
    trained, cut = trained_on_earlier_rows(fit, progress)
    simulated = chosen.with_model(trained).simulate(measured[:-1] - measured[:-1].mean(axis=1, keepdims=True))[cut:]
    progress.stage("Denoising", 0.95)
    clean = measured - expected_noise(fit) * experiment.scales[:, None]
    at = fit.structure.layout
    variances = experiment.scales**2
    noise_units = fit.input_shapes.mean(axis=1) * variances[:-1]
    result = Dynamics(
        data=data,
        converged=fit.converged,
        finding=found.finding,
        evidence=found.evidence,
        noise_free=is_noise_free(fit),
        input_noise=fit.input_noise * noise_units,
        input_noise_error=np.sqrt(np.abs(fit.covariance.diagonal()[at.input_noise])) * noise_units,
        input_noise_denominators=np.insert(fit.parameters[at.input_colour].reshape(len(noise_units), -1), 0, 1, axis=1),
        output_noise=float(fit.point.Phi.mean() * variances[-1]),
        noise_numerator=np.append(1, fit.parameters[at.c]),
        noise_denominator=np.append(1, fit.parameters[at.f]),
        checks=residual_checks(fit),
        estimate=series.by_row(clean[np.argsort(columns)]),
        system=chosen,
        rival=system(found.rival, (), False) if found.rival and found.finding == "ambiguous" else None,
        frisch_locus=Locus.of(fit),
        measured=measured,
        clean=clean,
        simulated=simulated - simulated.mean() + measured[-1, cut:].mean(),
    )
    return replace(result, notes=(*notes_on(result), *series.notes))
