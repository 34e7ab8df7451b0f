"""The main loop: approach the optimum, follow the central path, refine, and polish where that fails."""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np

from frisch.base.arrays import Array
from frisch.base.limits import THREADED_FROM
from frisch.base.steps import OnStep, Relay, Step, ignore_step
from frisch.solvers import lapack
from frisch.solvers.interior_point.approach import Report, approach
from frisch.solvers.interior_point.path_following import Breakdown, PathFollower, Start
from frisch.solvers.interior_point.polish import flattest
from frisch.solvers.interior_point.refinement import Answer, refine
from frisch.solvers.interior_point.standard_form import StandardForm

MAX_STEPS = 100
# Below this many variables a step along the path costs little more than one on a thin factor.
_MIN_APPROACH_SIZE = 40
# Refinement is tried from the first gap if the null space is plain to see, and from the second in any case.
_MAX_GAP_TO_TRY = 4e-3
_MAX_GAP_TO_INSIST = 1e-7
# Where refinement fails, the path is followed this far, to part the null eigenvalues from the rest.
_MIN_GAP = 1e-11
# Once the gap is this small, so many steps without progress mean that rounding error has stopped it.
_END_GAME = 1e-3
_PATIENCE = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class IterateStep(Step):
    """An iterate in standard form, and the relative gap at each step so far."""

    stage: str = "Solving"
    shares: Array
    gaps: tuple[float, ...] = ()


def unconstrained(form: StandardForm) -> Answer | None:
    """The optimum within the limits alone, if it leaves the signal positive definite."""
    shares = form.best_within_limits
    if (shares > form.ceiling).any() or not lapack.cholesky(form.slack.blurred(form.slack.at(shares), -1)):
        return None
    return Answer(shares, np.zeros((len(shares), 0)), 0.0, 0, form.slack.rounding / 16)


def solve(form: StandardForm, tolerance: float, verify_rank: bool, gaps: list[float], on_step: OnStep) -> Answer:
    """The best answer found. Each feasible iterate's relative gap is appended to `gaps`, and goes to `on_step`."""
    relay = Relay(on_step, IterateStep(shares=np.zeros(len(form.linear))))
    # Only a large matrix's step is long enough to be worth cancelling part way.
    within_step = relay.repeat if len(form.linear) >= THREADED_FROM else ignore_step

    def report(shares: Array, gap: float) -> None:
        gaps.append(gap)
        if on_step is not ignore_step:
            relay(IterateStep(shares=shares, gaps=tuple(gaps)))

    found = approach(form, tolerance, report, within_step) if len(form.linear) >= _MIN_APPROACH_SIZE else None
    if isinstance(found, Answer):
        return found
    # Weights below the tolerance tell only at the very end of the path, which a cold start follows further.
    if found and not (verify_rank and form.linear.min() < tolerance):
        with suppress(Breakdown):
            answer = _follow_path(form, found, tolerance, verify_rank, report, within_step)
            if answer.duality_gap <= tolerance * form.size(answer.shares):
                return answer
    return _follow_path(form, None, tolerance, verify_rank, report, within_step)


def _follow_path(
    form: StandardForm, start: Start | None, tolerance: float, verify_rank: bool, report: Report, on_step: OnStep
) -> Answer:
    """Step along the central path until refinement succeeds, the gap is met, or no progress is made."""
    path = PathFollower(form, on_step, start)
    goal = min(tolerance, _MIN_GAP) if verify_rank else tolerance
    best = path.shares
    multiplier = np.empty_like(form.slack.constant)
    least = math.inf
    stalled_steps = 0
    refine_at = _MAX_GAP_TO_TRY
    for steps in count():
        report(path.shares, path.gap)
        progressing = path.duality_gap < 0.9 * least or path.gap > _END_GAME
        stalled_steps = 0 if progressing else stalled_steps + 1
        if path.duality_gap < least:
            best = path.shares
            least = path.duality_gap
            multiplier[:] = path.multiplier
        if path.gap <= refine_at and (verify_rank or stalled_steps):
            if answer := refine(path, tolerance, only_if_clear=path.gap > _MAX_GAP_TO_INSIST):
                return answer
            refine_at = path.gap / 3
        if path.gap <= goal or stalled_steps > _PATIENCE or steps == MAX_STEPS:
            break
        try:
            path.step()
        except Breakdown:
            break
    answer = _as_answer(form, best, multiplier, least)
    if not verify_rank:
        return answer
    spare_gap = max(tolerance * form.size(best) - least, 0)
    shares, nullity = flattest(form, best, spare_gap, on_step)
    return (answer.moved(form, shares, tolerance) or answer)._replace(nullity=nullity)


def _as_answer(form: StandardForm, shares: Array, multiplier: Array, duality_gap: float) -> Answer:
    lapack.cholesky(multiplier)
    accuracy = max(form.slack.rounding / 16, math.sqrt(duality_gap / form.size(shares)))
    return Answer(shares, np.triu(multiplier).conj().T, duality_gap, None, accuracy)
