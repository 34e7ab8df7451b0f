"""The rank against the allowed error at one lambda, and the plateau where it holds longest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar

import numpy as np

from frisch.base.arrays import Array, ReadOnly, frozen
from frisch.base.steps import OnStep, Step, ignore_step, repeating
from frisch.data.dataset import Dataset
from frisch.data.validity import has_few_rows
from frisch.models.wasserstein.problem import MIN_EPS, SWEEP_TOLERANCE, RobustProblem
from frisch.results.charts import Axis, Band, Chart, Layer, Line, Rule
from frisch.results.live import LiveStep
from frisch.solvers.wasserstein import RobustSolution

LAM = 10.0
EPS_LABEL = "Allowed error ε"
_FIRST_POINTS = 10
_MAX_POINTS = 28
# The ends of the plateau are found to within this factor.
_RESOLUTION = 1.06
# A rank that holds over less than this factor of eps is no plateau.
_MIN_PLATEAU = 1.2
# A run that is this share as long as the longest is as good a plateau.
_AS_LONG = 0.9


@dataclass(frozen=True)
class Plateau:
    """A range of allowed errors, `low` to `high`, over which the rank is constant. `eps` is a good choice in it.

    `rivals` are other ranks that hold about as long.
    """

    rank: int
    low: float
    high: float
    eps: float
    rivals: tuple[int, ...]


@dataclass(frozen=True)
class _Run:
    """Points `first` to `last` of a curve, of one rank.

    In log eps, and not below the sampling error, its true ends lie from `before` to `low` and from `high` to `after`.
    """

    first: int
    last: int
    before: float
    low: float
    high: float
    after: float

    @property
    def length(self) -> float:
        return (self.after + self.high - self.low - self.before) / 2


def _runs(curve: "RankCurve") -> Iterator[_Run]:
    """The runs of constant rank. What lies below the sampling error adds no length, since it fits accidents."""
    logs = np.log(np.maximum(curve.epss, curve.sampling_error or 0))
    for _, group in groupby(range(len(logs)), curve.ranks.__getitem__):
        points = list(group)
        first = points[0]
        last = points[-1]
        yield _Run(first, last, *logs[[max(first - 1, 0), first, last, min(last + 1, len(logs) - 1)]])


def _rounded(eps: float, digits: int = 3) -> float:
    return float(f"{eps:.{digits}g}")


@dataclass(frozen=True, eq=False)
class RankCurve(ReadOnly):
    """The rank at each of a series of allowed errors.

    `epss` are positive and increasing. `sampling_error` is the allowed error that sampling alone calls for.

    With no more rows than variables, `rows_rank` is the rank that their number alone imposes, which is no plateau.
    """

    unlisted: ClassVar[tuple[str, ...]] = ("rows_rank",)

    lam: float
    epss: Array
    ranks: Array
    sampling_error: float | None
    converged: bool
    true_rank: int | None = None
    rows_rank: int | None = None

    @property
    def plateau(self) -> Plateau | None:
        """The longest run of one rank above the sampling error, in log eps. Of two about as long, the earlier."""
        runs = [run for run in _runs(self) if run.last > run.first and run.length > np.log(_MIN_PLATEAU)]
        runs = [run for run in runs if self.rows_rank is None or self.ranks[run.first] < self.rows_rank]
        if not runs:
            return None
        longest = max(run.length for run in runs)
        run, *others = (run for run in runs if run.length >= _AS_LONG * longest)
        low = float(self.epss[run.first])
        high = float(self.epss[run.last])
        middle = _rounded(np.exp((run.low + run.high) / 2))
        rivals = tuple(int(self.ranks[other.first]) for other in others)
        return Plateau(int(self.ranks[run.first]), low, high, min(max(middle, low), high), rivals)

    def chart(self, *, finished: bool = True) -> Chart:
        layers: list[Layer] = []
        if finished and (plateau := self.plateau):
            top = max(int(self.ranks.max()), self.true_rank or 0, 1)
            layers.append(Band([plateau.low, plateau.high], 0, top, label=f"plateau at {plateau.rank}", color="accent"))
        layers.append(Line(self.epss, self.ranks, markers=True, label=f"λ = {self.lam:g}"))
        if self.sampling_error is not None:
            layers.append(Rule(x=self.sampling_error, label="sampling error", color="noise"))
        if self.true_rank is not None:
            layers.append(Rule(y=self.true_rank, label="true rank", color="truth"))
        axes = Axis(EPS_LABEL, log=True), Axis("Factors (rank)", integer=True)
        return Chart("rank_curve", "Rank against the allowed error", *axes, layers)


@dataclass(frozen=True, eq=False, kw_only=True)
class RankCurveStep(LiveStep):
    curve: RankCurve

    def charts(self) -> Sequence[Chart]:
        return [self.curve.chart(finished=False)] if len(self.curve.epss) else []


def curve_through(problem: RobustProblem, lam: float, ranks: Mapping[float, int], converged: bool) -> RankCurve:
    epss = sorted(eps for eps in ranks if eps > 0)
    truth = problem.data.truth
    found = frozen(np.array([ranks[eps] for eps in epss], int))
    rows_rank = (problem.data.n_samples or 0) - 1 if has_few_rows(problem.data) else None
    true_rank = truth.rank if truth else None
    return RankCurve(lam, frozen(np.array(epss)), found, problem.sampling_error, converged, true_rank, rows_rank)


def rank_curve(data: Dataset, lam: float = LAM, scale: str = "correlation", on_step: OnStep = ignore_step) -> RankCurve:
    """The curve from below the sampling error to where no factor is needed, with more points at a plateau's ends."""
    return data.cached(("rank curve", lam, scale), lambda: _trace_curve(RobustProblem(data, scale), lam, on_step))


def eps_for_rank(problem: RobustProblem, curve: RankCurve, rank: int, on_step: OnStep) -> float:
    """An allowed error that gives this rank, or one near it, by bisection between the curve's points."""
    ranks = dict(zip(curve.epss.tolist(), curve.ranks.tolist(), strict=True))
    solution = None
    choosing = repeating(Step(stage="Choosing the allowed error"), on_step)
    while rank not in ranks.values():
        low = max((eps for eps in ranks if ranks[eps] > rank), default=min(ranks))
        high = min((eps for eps in ranks if ranks[eps] < rank), default=max(ranks))
        eps = _rounded(np.sqrt(low * high))
        if eps in ranks:
            break
        solution = problem.solve(curve.lam, eps, start=solution, on_step=choosing)
        ranks[eps] = solution.rank
    return float(min(ranks, key=lambda eps: (abs(ranks[eps] - rank), eps)))


def _trace_curve(problem: RobustProblem, lam: float, on_step: OnStep) -> RankCurve:
    solutions: dict[float, RobustSolution] = {}
    curve = curve_through(problem, lam, {}, True)

    def showing_curve() -> OnStep:
        step = RankCurveStep(stage="Tracing the rank", fraction=len(solutions) / _MAX_POINTS, curve=curve)
        return repeating(step, on_step)

    to_diagonal = problem.ball.distance_to_diagonal(showing_curve())
    sampling_error = problem.sampling_error
    if has_few_rows(problem.data) and (problem.ball.is_thin or to_diagonal < 1.15 * (sampling_error or 0)):
        waiting = _last_points(to_diagonal)
    else:
        waiting = _first_points(to_diagonal, sampling_error)
    while waiting and len(solutions) < _MAX_POINTS:
        eps = waiting.pop()
        nearest = min(solutions, key=lambda other: (not solutions[other].rank, abs(np.log(other / eps))), default=None)
        start = None if nearest is None else solutions[nearest]
        solutions[eps] = problem.solve(lam, eps, start=start, tolerance=SWEEP_TOLERANCE, on_step=showing_curve())
        ranks = {eps: solution.rank for eps, solution in solutions.items()}
        curve = curve_through(problem, lam, ranks, curve.converged and solutions[eps].converged)
        waiting = waiting or _next_point(curve)
    return curve


def _first_points(to_diagonal: float, sampling_error: float | None) -> list[float]:
    high = max(1.06 * to_diagonal, 1e-6)
    # Rescaling the truth brings a distance s down to s - s^2 / 4, and the nearest diagonal matrix can do as much.
    if sampling_error is not None and to_diagonal < 1.15 * sampling_error * (1 - sampling_error / 4):
        # Sampling alone could explain every correlation, so rank 0 gets room to show as the plateau.
        high = 2 * sampling_error
    low = high / 1000 if sampling_error is None else max(sampling_error / 2, high / 1e6, MIN_EPS)
    return sorted({_rounded(eps, 2) for eps in np.geomspace(low, high, _FIRST_POINTS)})


def _last_points(to_diagonal: float) -> list[float]:
    """Few rows are far from any matrix with noise in it, so their rank falls only close to the nearest diagonal one."""
    shares = np.append(1 - np.geomspace(0.5, 0.01, _FIRST_POINTS - 1), 1.01)
    return sorted({_rounded(max(eps, MIN_EPS)) for eps in to_diagonal * shares})


def _next_point(curve: RankCurve) -> list[float]:
    """The middle of the widest gap beside a run that could yet be the longest."""
    runs = list(_runs(curve))
    longest = max(run.high - run.low for run in runs)
    gaps = [
        (after - before, before)
        for run in runs
        if run.after - run.before >= _AS_LONG * longest
        for before, after in ((run.before, run.low), (run.high, run.after))
    ]
    width, before = max(gaps)
    return [_rounded(np.exp(before + width / 2))] if width > np.log(_RESOLUTION) else []
