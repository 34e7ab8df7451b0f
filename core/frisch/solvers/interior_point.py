"""The one convex program behind minimum trace, reweighting, the trace bound and the min-max estimator.

    maximise    w'd - sum(q d^2) / 2
    subject to  S - diag(d) >= 0,  lower <= d <= upper

For every L >= 0 the optimum is at most trace(L S) plus the greatest (w - diag L)'d - sum(q d^2) / 2 within the limits.
The solver stops when that bound is within the tolerance of the objective at a feasible d.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

import numpy as np

from frisch.arrays import Array, frozen, hermitian_part, minus_diagonal, squared_norms
from frisch.errors import InputError
from frisch.groups import independent_groups
from frisch.machine import THREADED_FROM, threads_for
from frisch.results import OnStep, Step, ignore_step
from frisch.solvers import lapack
from frisch.solvers.finish import Answer, finish, resume
from frisch.solvers.path_following import Breakdown, PathFollower, Point
from frisch.solvers.polish import flatten, flattest
from frisch.solvers.slack import WhitenedSlack
from frisch.solvers.standard_form import Coordinates, Program, StandardForm, coordinates

TOLERANCE = 1e-8
MAX_STEPS = 100
_FINISH_FROM = 1e-5
# Where the finish fails, the path is followed this far, to part the null eigenvalues from the rest.
_DEEPEST = 1e-11
# Once the gap is this small, so many steps without progress mean that rounding error has stopped it.
_END_GAME = 1e-3
_PATIENCE = 5
# A variable that weighs less than this share of the heaviest can be far from its optimum although the gap is met.
_FAINT = 1e-6

Status = Literal["optimal", "nothing to solve", "stalled", "step limit"]
_BEST_FIRST: tuple[Status, ...] = ("nothing to solve", "optimal", "step limit", "stalled")


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution:
    """`bound` is the limit on the optimum that the multiplier L = `dual` proves, and `gaps` the relative gap by step.

    `accuracy` estimates the error in each noise variance, as a share of the most that it could be. `singular` says
    that the matrix has exact relations, which hold their variables at the lower limit.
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
    gaps: tuple[float, ...] = ()

    @property
    def converged(self) -> bool:
        return self.status in ("optimal", "nothing to solve")

    @cached_property
    def dual(self) -> Array:
        return frozen(self.dual_factor @ self.dual_factor.conj().T)


@dataclass(frozen=True, eq=False, kw_only=True)
class SolverStep(Step):
    noise: Array
    gaps: tuple[float, ...]


@dataclass
class _Memory:
    place: Coordinates | None = None
    answer: Answer | None = None


class WarmStart:
    """Pass one to a series of solves that differ only in weights and quadratic terms. Each starts from the last."""

    def __init__(self) -> None:
        self.blocks: defaultdict[int, _Memory] = defaultdict(_Memory)


Report = Callable[[Array, list[float]], None]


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
    then may S be indefinite. Without `verify_rank` the noise is the last point of the path, and `rank` is None.
    """
    program = Program.of(matrix, weights, quadratic, lower, upper)
    noise = np.where(np.isinf(program.lower), np.minimum(program.upper, 0), program.lower)
    # Solved apart, groups with no covariance between them each get a scale of their own.
    blocks = independent_groups(program.matrix)

    def report(block: Array, done: int, part: Array, gaps: list[float]) -> None:
        noise[block] = part
        progress = min(1, max(0, math.log(max(min(gaps, default=1), tolerance)) / math.log(min(tolerance, 0.5))))
        fraction = (done + progress * len(block)) / len(noise)
        on_step(SolverStep(stage="Solving", fraction=fraction, noise=noise.copy(), gaps=tuple(gaps)))

    parts, done = [], 0
    for block in blocks:
        piece = program if len(blocks) == 1 else program.part(block)
        with threads_for(len(block)):
            told = None if on_step is ignore_step else partial(report, block, done)
            memory = warm.blocks[done] if warm else _Memory()
            parts.append(_solve_block(piece, memory, tolerance, verify_rank, told))
        noise[block] = parts[-1].noise
        done += len(block)
    return parts[0] if len(blocks) == 1 else _joined(blocks, parts, noise)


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
        singular=any(part.singular for part in parts),
        gaps=max((part.gaps for part in parts), key=len),
    )


def _solve_block(
    program: Program, memory: _Memory, tolerance: float, verify_rank: bool, report: Report | None
) -> Solution:
    if len(program.matrix) == 1:
        return _solve_single(program)
    for whiten in (False, True):
        if whiten or memory.place is None:
            memory.place, memory.answer = coordinates(program, whiten=whiten), None
        place = memory.place
        if not len(place.free):
            value, factor = program.value(place.origin), place.dual_factor(program, np.zeros((0, 0)))
            return Solution(
                noise=place.origin,
                dual_factor=factor,
                objective=value,
                bound=value,
                gap=0.0,
                rank=place.rank,
                status="nothing to solve",
                accuracy=0.0,
                singular=place.rank < len(place.origin),
            )
        solution, memory.answer = _solve_at(program, place, memory.answer, tolerance, verify_rank, report)
        if solution.converged or isinstance(place.slack, WhitenedSlack):
            break
    return solution


def _solve_single(program: Program) -> Solution:
    variance = float(program.matrix[0, 0].real)
    weight, quadratic, lower, upper = (float(vector[0]) for vector in program.vectors)
    if lower > variance:
        raise InputError("The matrix is indefinite even with every noise variance at its lower limit.")
    noise = np.array([max(lower, min(variance, upper, weight / quadratic if quadratic else math.inf))])
    rank, value = int(noise[0] < variance), program.value(noise)
    factor = np.full((1, 1 - rank), max(weight - quadratic * variance, 0) ** 0.5)
    return Solution(
        noise=noise, dual_factor=factor, objective=value, bound=value, gap=0.0, rank=rank, status="optimal", accuracy=0
    )


def _solve_at(
    program: Program,
    place: Coordinates,
    last: Answer | None,
    tolerance: float,
    verify_rank: bool,
    report: Report | None,
) -> tuple[Solution, Answer]:
    form, gaps = StandardForm.of(program, place), list[float]()

    def show(shares: Array) -> None:
        if report:
            report(place.noise(shares), gaps)

    answer = (
        _unconstrained(form)
        or (last and resume(form, last, tolerance, partial(show, last.shares)))
        or _follow(form, tolerance, verify_rank, gaps, show)
    )
    if verify_rank and form.linear.min() < _FAINT:
        answer = _settle_faint(form, answer, tolerance) or _doubting_faint(form, answer)
    gap = answer.shortfall / form.size(answer.shares)
    noise = place.noise(answer.shares).clip(program.lower, program.upper)
    value = program.value(noise)
    solution = Solution(
        noise=noise,
        dual_factor=place.dual_factor(program, _covering(form, answer) * form.unit**0.5),
        objective=value,
        bound=value + form.unit * answer.shortfall,
        gap=gap,
        rank=None if answer.nullity is None else place.rank - answer.nullity,
        status="optimal" if gap <= tolerance else "step limit" if len(gaps) > MAX_STEPS else "stalled",
        accuracy=answer.accuracy,
        singular=place.rank < len(noise),
        gaps=(*gaps, gap) if not gaps or gap < gaps[-1] else tuple(gaps),
    )
    return solution, answer


def _covering(form: StandardForm, answer: Answer) -> Array:
    """The multiplier's factor, with a column for each variable whose bound had to rest on u <= 1."""
    if not isinstance(form.slack, WhitenedSlack):
        return answer.factor
    wanting = form.linear - form.quadratic * answer.shares - squared_norms(form.slack.rows(answer.factor))
    short = (wanting > 1e-9 * np.abs(form.linear)) & np.isinf(form.upper) & np.isfinite(form.lower)
    return np.hstack([answer.factor, form.slack.directions[short].conj().T * np.sqrt(wanting[short])])


def _unconstrained(form: StandardForm) -> Answer | None:
    """The optimum within the limits alone, if it leaves the signal positive definite."""
    shares = form.best_within_limits
    if (shares > form.ceiling).any() or not lapack.cholesky(form.slack.blurred(form.slack.at(shares), -1)):
        return None
    return Answer(shares, np.zeros((len(shares), 0)), 0.0, 0, form.slack.rounding / 16)


def _follow(
    form: StandardForm, tolerance: float, verify_rank: bool, gaps: list[float], show: Callable[[Array], None]
) -> Answer:
    """Step along the central path until the finish succeeds, the gap is met, or no progress is made."""
    large = len(form.linear) >= THREADED_FROM
    path: PathFollower = PathFollower(form, lambda: show(path.shares) if large else None)
    goal = min(tolerance, _DEEPEST) if verify_rank else tolerance
    best, least, idle, finish_at = path.point, math.inf, 0, _FINISH_FROM
    while True:
        gaps.append(path.gap)
        show(path.shares)
        idle = 0 if path.shortfall < 0.9 * least or path.gap > _END_GAME else idle + 1
        if path.shortfall < least:
            best, least = path.point, path.shortfall
        if path.gap <= finish_at and (verify_rank or idle):
            if answer := finish(path, tolerance, only_if_clear=path.gap > 10 * TOLERANCE):
                return answer
            finish_at = path.gap / 3
        if path.gap <= goal or idle > _PATIENCE or len(gaps) > MAX_STEPS:
            break
        try:
            path.step()
        except Breakdown:
            break
    return _interior_answer(form, best, least, tolerance, verify_rank, path.pulse)


def _interior_answer(
    form: StandardForm, point: Point, shortfall: float, tolerance: float, verify_rank: bool, pulse: Callable[[], None]
) -> Answer:
    lapack.cholesky(point.multiplier)
    accuracy = max(form.slack.rounding / 16, math.sqrt(shortfall / form.size(point.shares)))
    answer = Answer(point.shares, np.triu(point.multiplier).conj().T, shortfall, None, accuracy)
    if not verify_rank:
        return answer
    shares, nullity = flattest(form, point.shares, max(shortfall, tolerance * form.size(point.shares)), pulse)
    return _moved(form, answer, shares, tolerance)._replace(nullity=nullity)


def _moved(form: StandardForm, answer: Answer, shares: Array, tolerance: float) -> Answer:
    """The same bound at other feasible shares, unless that would give up the tolerance."""
    shortfall = abs(answer.shortfall + form.value(answer.shares) - form.value(shares))
    kept = shortfall <= max(answer.shortfall, tolerance * form.size(shares))
    return answer._replace(shares=shares, shortfall=shortfall) if kept else answer


def _doubting_faint(form: StandardForm, answer: Answer) -> Answer:
    """A faint variable is as far from its optimum as the multiplier is from balancing its weight."""
    slope = form.linear - form.quadratic * answer.shares - squared_norms(form.slack.rows(answer.factor))
    slope[(slope < 0) & (answer.shares < form.lower + _FAINT)] = 0
    slope[(slope > 0) & (answer.shares > form.upper - _FAINT)] = 0
    weighed = form.linear > 0
    doubt = float((np.abs(slope[weighed]) / np.maximum(form.linear, np.abs(slope))[weighed]).max(initial=0))
    return answer._replace(accuracy=max(answer.accuracy, doubt))


def _settle_faint(form: StandardForm, answer: Answer, tolerance: float) -> Answer | None:
    """Solve again, at their own scale, for faint variables that the null space leaves free to move."""
    slack, nullity = form.slack, answer.nullity or 0
    values, vectors = np.linalg.eigh(slack.at(answer.shares))
    loose = (form.linear < _FAINT) & (squared_norms(slack.rows(vectors[:, :nullity])) < _FAINT)
    if not loose.any() or loose.all() or nullity == len(values):
        return None
    rows = slack.rows(vectors[:, nullity:])[loose] / np.sqrt(values[nullity:].clip(slack.rounding))
    room = minus_diagonal(hermitian_part(np.linalg.pinv(rows @ rows.conj().T, hermitian=True)), -answer.shares[loose])
    linear, quadratic = form.linear[loose].clip(0), form.quadratic[loose]
    rest = maximize_noise(
        room, linear if linear.any() else 1.0, quadratic=quadratic, lower=form.lower[loose], upper=form.upper[loose]
    )
    shares = answer.shares.copy()
    shares[loose] = rest.noise
    nullity += len(room) - (rest.rank or 0)
    flat = flatten(slack, shares, nullity, form.lower, form.upper)
    if flat is None or (moved := _moved(form, answer, flat, tolerance)) is answer:
        return None
    return moved._replace(nullity=nullity)
