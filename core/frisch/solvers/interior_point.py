"""The one convex program behind minimum trace, reweighting, the trace bound and the min-max estimator.

    maximise    w'd - sum(q d^2) / 2
    subject to  S - diag(d) >= 0,  lower <= d <= upper

For every L >= 0 the optimum is at most trace(L S) plus the greatest (w - diag L)'d - sum(q d^2) / 2 within the limits.
The solver stops when that bound is within the tolerance of the objective at a feasible d.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from frisch.arrays import Array, frozen, rescaled, squared_norms
from frisch.errors import InputError
from frisch.machine import threads_for
from frisch.results import OnStep, Step, ignore_step
from frisch.solvers import lapack
from frisch.solvers.path_following import Breakdown, PathFollower, Point
from frisch.solvers.polish import flatten
from frisch.solvers.standard_form import Coordinates, Program, StandardForm, coordinates

TOLERANCE = 1e-8
MAX_STEPS = 100
Status = Literal["optimal", "nothing to solve", "stalled", "step limit"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution:
    """`dual` is L, and `bound` the limit on the optimum that it proves. `gaps` holds the relative gap by step."""

    noise: Array
    dual: Array
    objective: float
    bound: float
    gap: float
    rank: int | None
    status: Status
    gaps: tuple[float, ...] = ()

    @property
    def converged(self) -> bool:
        return self.status in ("optimal", "nothing to solve")


@dataclass(frozen=True, eq=False, kw_only=True)
class SolverStep(Step):
    noise: Array
    gaps: tuple[float, ...]


def maximize_noise(
    matrix: Array,
    weights: Array | float,
    *,
    quadratic: Array | float | None = None,
    lower: Array | float = 0.0,
    upper: Array | float = np.inf,
    tolerance: float = TOLERANCE,
    verify_rank: bool = True,
    on_step: OnStep = ignore_step,
) -> Solution:
    n = len(matrix)
    vectors = (np.full(n, vector, float) for vector in (weights, 0 if quadratic is None else quadratic, lower, upper))
    program = Program(np.ascontiguousarray(matrix, np.result_type(matrix, float)), *vectors)
    with threads_for(n):
        place = coordinates(program.matrix, program.lower, program.lower < program.upper)
        if not len(place.free):
            v = program.value(place.origin)
            return Solution(
                noise=place.origin,
                dual=np.zeros((n, n)),
                objective=v,
                bound=v,
                gap=0,
                rank=place.rank,
                status="nothing to solve",
            )
        form = StandardForm.of(program, place)
        path = PathFollower(form, lambda: None)
        gaps = [path.gap]
        status = "optimal"
        while path.gap > tolerance:
            on_step(SolverStep(stage="Solving", noise=place.noise(path.shares), gaps=tuple(gaps)))
            try:
                path.step()
            except Breakdown:
                status = "stalled"
                break
            gaps.append(path.gap)
            if len(gaps) > MAX_STEPS:
                status = "step limit"
                break
        shares, rank = path.shares, None
        if verify_rank:
            z = np.linalg.eigvalsh(form.slack.at(shares))
            for k in range(int((z < max(1e-4, form.slack.rounding)).sum()), -1, -1):
                flat = flatten(form.slack, shares, k, form.lower, form.upper, 12)
                if flat is not None and np.abs(flat - shares).max() < 1e-3:
                    shares, rank = flat, place.rank - k
                    break
        b = place.basis
        dual = form.unit * (rescaled(path.multiplier, b) if b.ndim == 1 else b @ path.multiplier @ b.conj().T)
        noise = place.noise(shares)
        v = program.value(noise)
        return Solution(
            noise=noise,
            dual=dual,
            objective=v,
            bound=v + form.unit * path.shortfall,
            gap=path.gap,
            rank=rank,
            status=status,
            gaps=tuple(gaps),
        )
