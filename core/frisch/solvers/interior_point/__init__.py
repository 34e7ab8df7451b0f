"""The one convex program behind minimum trace, reweighting, the trace bound and the min-max estimator.

    maximise    w'd - sum(q d^2) / 2
    subject to  S - diag(d) >= 0,  lower <= d <= upper

For every L >= 0 the optimum is at most trace(L S) plus the greatest (w - diag L)'d - sum(q d^2) / 2 within the limits.
The solver stops when that bound is within the tolerance of the objective at a feasible d.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

import numpy as np

from frisch.base.arrays import EPS, Array, frozen
from frisch.base.blocks import connected_blocks
from frisch.base.errors import InputError
from frisch.base.limits import threads_for
from frisch.base.steps import OnStep, Step, ignore_step, repeating
from frisch.solvers.interior_point.main_loop import MAX_STEPS, IterateStep, solve, unconstrained
from frisch.solvers.interior_point.refinement import Answer, resume
from frisch.solvers.interior_point.slack import WhitenedSlack
from frisch.solvers.interior_point.small_weights import SMALL_WEIGHT, resolve_small_weights
from frisch.solvers.interior_point.standard_form import Coordinates, Program, StandardForm, coordinates

TOLERANCE = 1e-8

Status = Literal["optimal", "nothing to solve", "stalled", "step limit"]
_BEST_FIRST: tuple[Status, ...] = ("nothing to solve", "optimal", "step limit", "stalled")


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution:
    """The optimal noise, with its duality gap and the rank of the signal that it leaves.

    `bound` is the limit on the optimum that the multiplier L = `dual` proves, and `gaps` the relative gap by step.

    `accuracy` estimates the error in each noise variance, as a share of the most that it could be, except for the
    `doubtful` variables, which weigh too little to be resolved. `singular` says that the matrix has exact relations,
    which hold their variables at the lower limit.
    """

    noise: Array
    dual_factor: Array = field(repr=False)
    objective: float
    bound: float
    gap: float
    rank: int | None
    status: Status
    accuracy: float
    singular: bool = False
    doubtful: tuple[int, ...] = ()
    gaps: tuple[float, ...] = ()

    @classmethod
    def fixed(cls, noise: Array, dual_factor: Array, value: float, rank: int) -> "Solution":
        """The solution where only one noise is feasible."""
        return cls(
            noise=noise,
            dual_factor=dual_factor,
            objective=value,
            bound=value,
            gap=0.0,
            rank=rank,
            status="nothing to solve",
            accuracy=0.0,
            singular=rank < len(noise),
        )

    @property
    def converged(self) -> bool:
        return self.status in ("optimal", "nothing to solve")

    @cached_property
    def dual(self) -> Array:
        return frozen(self.dual_factor @ self.dual_factor.conj().T)


@dataclass(frozen=True, eq=False, kw_only=True)
class SolverStep(Step):
    """An iterate of the solver, and the relative gap at each step so far."""

    noise: Array
    gaps: tuple[float, ...]


@dataclass
class _Memory:
    """What one block keeps from the last solve."""

    coords: Coordinates | None = None
    answer: Answer | None = None


class WarmStart:
    """The state shared by a series of solves that differ only in weights and quadratic terms."""

    def __init__(self) -> None:
        self.blocks: defaultdict[int, _Memory] = defaultdict(_Memory)


def maximize_noise(
    matrix: Array,
    weights: Array | float,
    *,
    quadratic: Array | float | None = None,
    lower: Array | float = 0.0,
    upper: Array | float = np.inf,
    tolerance: float = TOLERANCE,
    verify_rank: bool = True,
    warm: WarmStart | None = None,
    on_step: OnStep = ignore_step,
) -> Solution:
    """Solve the program for a real symmetric or complex Hermitian S, in any units, singular or not.

    Weights and quadratic terms are 0 or more. The lower limits are all finite, or all -inf with positive weights; only
    then may S be indefinite. Without `verify_rank` the path ends as soon as the gap is met, and `rank` may be None.
    """
    program = Program.of(matrix, weights, quadratic, lower, upper)
    noise = np.where(np.isinf(program.lower), np.minimum(program.upper, program.matrix.diagonal().real), program.lower)
    # Solved apart, blocks with no covariance between them each get a scale of their own.
    blocks = connected_blocks(program.matrix)

    def pass_on(block: Array, done: int, step: Step) -> None:
        """A block's iterate as an iterate of the whole, after `done` variables have been solved."""
        assert isinstance(step, SolverStep)
        noise[block] = step.noise
        fraction = (done + _digits_gained(step.gaps, tolerance) * len(block)) / len(noise)
        on_step(SolverStep(stage=step.stage, fraction=fraction, noise=noise.copy(), gaps=step.gaps))

    parts = []
    done = 0
    for block in blocks:
        piece = program if len(blocks) == 1 else program.part(block)
        with threads_for(len(block)):
            on_block_step = ignore_step if on_step is ignore_step else partial(pass_on, block, done)
            memory = warm.blocks[done] if warm else _Memory()
            parts.append(_solve_block(piece, memory, tolerance, verify_rank, on_block_step))
        noise[block] = parts[-1].noise
        done += len(block)
    return parts[0] if len(blocks) == 1 else _joined(blocks, parts, noise)


def _digits_gained(gaps: tuple[float, ...], tolerance: float) -> float:
    """How far the gap has come from 1 to the tolerance, on a log scale from 0 to 1."""
    least = max(min(gaps, default=1), tolerance)
    return min(1, max(0, math.log(least) / math.log(min(tolerance, 0.5))))


def _joined(blocks: list[Array], parts: list[Solution], noise: Array) -> Solution:
    from scipy.linalg import block_diag

    ranks = [part.rank for part in parts if part.rank is not None]
    return Solution(
        noise=noise,
        dual_factor=block_diag(*(part.dual_factor for part in parts))[np.argsort(np.concatenate(blocks))],
        objective=sum(part.objective for part in parts),
        bound=sum(part.bound for part in parts),
        gap=max(part.gap for part in parts),
        rank=sum(ranks) if len(ranks) == len(parts) else None,
        status=max((part.status for part in parts), key=_BEST_FIRST.index),
        accuracy=max(part.accuracy for part in parts),
        doubtful=tuple(int(block[i]) for block, part in zip(blocks, parts, strict=True) for i in part.doubtful),
        singular=any(part.singular for part in parts),
        gaps=max((part.gaps for part in parts), key=len),
    )


def _solve_block(program: Program, memory: _Memory, tolerance: float, verify_rank: bool, on_step: OnStep) -> Solution:
    if len(program.matrix) == 1:
        return _solve_single(program)
    for whiten in (False, True):
        if whiten or memory.coords is None:
            memory.coords = coordinates(program, whiten=whiten)
            memory.answer = None
        coords = memory.coords
        if not len(coords.free):
            factor = coords.dual_factor(program, np.zeros((0, 0)))
            return Solution.fixed(coords.origin, factor, program.value(coords.origin), coords.rank)
        solution, memory.answer = _solve_at(program, coords, memory.answer, tolerance, verify_rank, on_step)
        if solution.converged or isinstance(coords.slack, WhitenedSlack):
            break
    return solution


def _solve_single(program: Program) -> Solution:
    variance = float(program.matrix[0, 0].real)
    weight, quadratic, lower, upper = (float(vector[0]) for vector in program.vectors)
    if lower > variance:
        raise InputError("The matrix is indefinite even with every noise variance at its lower limit.")
    unconstrained_optimum = weight / quadratic if quadratic else math.inf
    noise = np.array([max(lower, min(variance, upper, unconstrained_optimum))])
    rank = int(variance - noise[0] > 32 * EPS * abs(variance))
    value = program.value(noise)
    factor = np.full((1, 1 - rank), max(weight - quadratic * variance, 0) ** 0.5)
    return Solution(
        noise=noise, dual_factor=factor, objective=value, bound=value, gap=0.0, rank=rank, status="optimal", accuracy=0
    )


def _solve_at(
    program: Program,
    coords: Coordinates,
    last: Answer | None,
    tolerance: float,
    verify_rank: bool,
    on_step: OnStep,
) -> tuple[Solution, Answer]:
    form = StandardForm.of(program, coords)
    gaps = list[float]()

    def as_noise(step: Step) -> None:
        assert isinstance(step, IterateStep)
        on_step(SolverStep(stage=step.stage, noise=coords.noise(step.shares), gaps=step.gaps))

    answer = unconstrained(form)
    if answer is None and last is not None:
        waiting = SolverStep(stage="Solving", noise=coords.noise(last.shares), gaps=())
        answer = resume(form, last, tolerance, repeating(waiting, on_step))
    if answer is None:
        answer = solve(form, tolerance, verify_rank, gaps, ignore_step if on_step is ignore_step else as_noise)
    doubtful = np.zeros(len(coords.free), bool)
    if verify_rank and form.linear.min() < SMALL_WEIGHT:
        answer, doubtful = resolve_small_weights(form, answer, tolerance, maximize_noise)
    variances = np.abs(program.matrix.diagonal()[coords.free])
    gap = answer.duality_gap / form.size(answer.shares)
    noise = coords.noise(answer.shares).clip(program.lower, program.upper)
    value = program.value(noise)
    relative_limits = coords.max_noise / np.where(variances > 0, variances, coords.max_noise)
    solution = Solution(
        noise=noise,
        dual_factor=coords.dual_factor(program, _covering(form, answer) * form.unit**0.5),
        objective=value,
        bound=value + form.unit * answer.duality_gap,
        gap=gap,
        rank=None if answer.nullity is None else coords.rank - answer.nullity,
        status=_status(gap, tolerance, len(gaps)),
        accuracy=answer.accuracy * float(relative_limits.max(initial=1)),
        doubtful=tuple(coords.free[doubtful].tolist()),
        singular=coords.rank < len(noise),
        gaps=(*gaps, gap) if not gaps or gap < gaps[-1] else tuple(gaps),
    )
    return solution, answer


def _status(gap: float, tolerance: float, steps: int) -> Status:
    if gap <= tolerance:
        return "optimal"
    return "step limit" if steps > MAX_STEPS else "stalled"


def _covering(form: StandardForm, answer: Answer) -> Array:
    """The multiplier's factor, with a column for each variable whose bound had to rest on u <= 1."""
    if not isinstance(form.slack, WhitenedSlack):
        return answer.factor
    deficit = form.slope(answer.shares, answer.factor)
    short = (deficit > 1e-9 * np.abs(form.linear)) & np.isinf(form.upper) & np.isfinite(form.lower)
    return np.hstack([answer.factor, form.slack.directions[short].conj().T * np.sqrt(deficit[short])])
