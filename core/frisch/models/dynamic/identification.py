"""Choosing between the model of a noisy input and the ordinary one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import chdtri

from frisch.base.steps import OnStep, Step
from frisch.models.dynamic.checks import feedback_gain, fit_coloured, fit_disturbance, inputs_are_white, residual_checks
from frisch.solvers.dynamic.likelihood import LEAST_VARIANCE, Assumption
from frisch.solvers.dynamic.record import Record
from frisch.solvers.dynamic.scoring import Fit
from frisch.solvers.dynamic.search import Search, refit, with_free_whitener
from frisch.solvers.dynamic.structure import Space, Structure

Finding = Literal["identified", "probable", "not detected", "ambiguous", "feedback", "poor fit", "assumed"]
POOR_FIT_LEVEL = 0.001
_LEVEL = 0.05
# Noise in an input looks a little like feedback. Feedback that gains this share as much is taken seriously.
_FEEDBACK_SHARE = 0.7


@dataclass(frozen=True)
class Evidence:
    """What speaks for noise in the inputs. Each gain is a difference in BIC.

    `gain` is that of a noisy input over an exact one, with no charge for the noise variances. It must reach `needed`,
    the 95% point of χ²(inputs). `over_disturbance` must reach it too, or be above 0 for the noise to be probable. It is
    None where the finding did not turn on it. `for_colour` is that of coloured noise over white, if that was tried.
    """

    gain: float
    feedback_gain: float
    over_disturbance: float | None
    white_inputs: bool
    needed: float
    for_colour: float | None = None


@dataclass(frozen=True, eq=False)
class Identification:
    """`rival` is the fit with a noisy input, where that was tried and not chosen.

    `coloured` is the one with coloured noise in the inputs, and `disturbed` the one with a load disturbance, where the
    data leave them open.
    """

    finding: Finding
    fit: Fit
    rival: Fit | None = None
    evidence: Evidence | None = None
    coloured: Fit | None = None
    disturbed: Fit | None = None


class Progress:
    """Reports the stage and the best fit so far. Calling it lets the user stop the work."""

    def __init__(self, on_step: OnStep, show: Callable[[Step, Fit], Step] = lambda step, fit: step) -> None:
        self._on_step = on_step
        self._show = show
        self._step = Step(stage="Fitting")

    def __call__(self) -> None:
        self._on_step(self._step)

    def stage(self, stage: str, fraction: float) -> None:
        self._step = Step(stage=stage, fraction=fraction)
        self()

    def improved(self, fit: Fit) -> None:
        self._on_step(self._show(self._step, fit))


def fit_assuming(
    record: Record, space: Space, seeds: list[Structure], assumption: Assumption, progress: Progress
) -> Identification:
    """The fit under what the user knows of the inputs' noise."""
    progress.stage("Searching for the order and delay", 0.1)
    fit = Search(space, assumption, progress, progress.improved).run(record, seeds)
    return Identification("assumed", with_free_whitener(fit, progress))


def identify(record: Record, space: Space, seeds: list[Structure], progress: Progress) -> Identification:
    """The fit with noisy inputs, if it beats the other explanations; and otherwise the ordinary one."""
    noisy_search = Search(space, Assumption.noisy(record), progress, progress.improved)
    exact_search = Search(space, Assumption.exact(record), progress)
    progress.stage("Searching with a noisy input", 0.1)
    noisy = noisy_search.run(record, seeds)
    progress.stage("Searching with an exact input", 0.45)
    exact = exact_search.run(record, seeds, noisy)
    # The noisy model holds the exact one, so it must do no worse in that one's structure.
    crossed = refit(exact, record, exact.structure, noisy.assumption, progress)
    if crossed.bic < noisy.bic - 0.1:
        noisy = noisy_search.run(record, [], crossed)

    progress.stage("Searching with coloured noise in the input", 0.55)
    coloured = None if is_noise_free(exact) else fit_coloured(noisy, space, seeds, progress)
    for_colour = None if coloured is None else noisy.bic - coloured.bic
    if coloured and noisy.bic - coloured.bic > _needed(record):
        noisy = coloured
    elif coloured and not _leaves_open(noisy, coloured):
        coloured = None

    progress.stage("Testing for a disturbance and for feedback", 0.7)
    finding, evidence, disturbed = _weigh(noisy, exact, space, progress)
    evidence = replace(evidence, for_colour=for_colour)
    is_noisy = finding in ("identified", "probable")
    chosen = with_free_whitener(noisy, progress) if is_noisy else exact
    if finding != "feedback" and not is_noise_free(chosen) and residual_checks(chosen).p_inputs < POOR_FIT_LEVEL:
        # Output error is the fit that simulates best when no model is right, but feedback biases it.
        progress.stage("Searching with white output noise", 0.8)
        white = replace(space, noise_order=space.noise_order or 0)
        white_seeds = list(dict.fromkeys(map(white.conformed, seeds)))
        output_error = replace(exact_search, space=white).run(record, white_seeds, exact)
        return Identification("poor fit", output_error, noisy, evidence, coloured)
    return Identification(finding, chosen, None if is_noisy else noisy, evidence, coloured, disturbed)


def is_noise_free(fit: Fit) -> bool:
    return bool(fit.point.s.mean() < 100 * LEAST_VARIANCE)


def _needed(record: Record) -> float:
    return float(chdtri(record.n_inputs, _LEVEL))


def _leaves_open(white: Fit, coloured: Fit) -> bool:
    """Whether the colour gains more than chance does on average, which is 1 for each of its coefficients."""
    n_coefficients = white.record.n_inputs * coloured.structure.colour_order
    return bool(white.bic - coloured.bic > n_coefficients * (1 - np.log(white.record.n_rows)))


def _weigh(noisy: Fit, exact: Fit, space: Space, progress: Progress) -> tuple[Finding, Evidence, Fit | None]:
    """The finding, the evidence, and the fit with a disturbance if that comes a close second."""
    record = noisy.record
    needed = _needed(record)
    gain = exact.bic - noisy.bic
    evidence = Evidence(gain, feedback_gain(exact), None, inputs_are_white(record), needed)
    rivalling = min(gain - record.n_inputs * np.log(record.n_rows), _FEEDBACK_SHARE * gain)
    feedback_rivals = evidence.feedback_gain > max(rivalling, 0)
    if is_noise_free(exact):
        return "not detected", evidence, None
    if feedback_rivals and evidence.feedback_gain > needed:
        return "feedback", evidence, None
    if gain < needed:
        return "not detected", evidence, None
    if feedback_rivals or evidence.white_inputs:
        return "ambiguous", evidence, None
    disturbed = fit_disturbance(noisy, exact, space, progress)
    advantage = disturbed.bic - noisy.bic
    evidence = replace(evidence, over_disturbance=advantage)
    if 0 < advantage < needed:
        return "probable", evidence, disturbed
    return "identified" if advantage > 0 else "ambiguous", evidence, None


def wider_fits(found: Identification, space: Space, progress: Progress) -> list[Fit]:
    """Fits that leave open what was chosen from the data, and so show the uncertainty which that choice hides.

    One has one more lag at each end of the numerators, one more pole, and noise in the inputs, as far as these were
    not given. So has one with coloured noise. The others are the explanations that were passed over.
    """
    fit = found.fit
    assumption = fit.assumption if found.finding == "assumed" else Assumption.noisy(fit.record)
    wider = [] if fit.structure.colour_order else [_enlarged(fit, assumption, space, progress)]
    if found.coloured:
        wider.append(_enlarged(found.coloured, found.coloured.assumption, space, progress) or found.coloured)
    return [each for each in (*wider, found.rival, found.disturbed) if each]


def _enlarged(fit: Fit, assumption: Assumption, space: Space, progress: Progress) -> Fit | None:
    longer = fit.structure.stretched(1, 1)
    candidates = [replace(longer, order=longer.order + 1), longer, fit.structure]
    structure = next(filter(space.holds, map(space.conformed, candidates)), fit.structure)
    return None if structure == fit.structure else refit(fit, fit.record, structure, assumption, progress)
