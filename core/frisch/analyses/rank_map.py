"""The rank of the robust decomposition over a grid of its two settings: Table 1 of the paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.notes import Note
from frisch.base.options import Option, Scale
from frisch.base.steps import OnStep, ignore_step, repeating
from frisch.base.wording import count, listing
from frisch.data.dataset import Dataset
from frisch.data.validity import has_few_rows
from frisch.models.wasserstein.curve import EPS_LABEL, LAM, Plateau, RankCurve, curve_through, rank_curve
from frisch.models.wasserstein.problem import MAX_EPS, MAX_LAM, SWEEP_TOLERANCE, RobustProblem
from frisch.results.analysis import analysis
from frisch.results.charts import Axis, Cells, Chart, Layer, Line
from frisch.results.live import LiveStep
from frisch.results.result import SEE_OVERVIEW, Result
from frisch.results.tables import Column, Table
from frisch.solvers.wasserstein import RobustSolution, fourth_corner

LAMS = (1.0, 2.0, 5.0, 10.0, 20.0, 100.0)
MAX_CELLS = 2500
_COLUMNS = 9
_LAM_LABEL = "Push toward fewer factors λ"

Lams = Annotated[
    Sequence[float] | np.ndarray | None,
    Option(
        "Pushes to fewer factors (λ)",
        "The prices of signal variance to try. From about 5 up it matters little.",
        minimum=0,
        maximum=MAX_LAM,
        unset="; ".join(f"{lam:g}" for lam in LAMS),
        kind="numbers",
    ),
]
Epss = Annotated[
    Sequence[float] | np.ndarray | None,
    Option(
        "Allowed errors (ε)",
        "How far the covariance may move: squared Wasserstein distances, as shares of the total variance.",
        minimum=0,
        maximum=MAX_EPS,
        unset="chosen from the data",
        kind="numbers",
    ),
]


def _map_chart(lams: Array, epss: Array, ranks: Array, plateau: Plateau | None = None) -> Chart:
    most = float(np.nan_to_num(ranks).max(initial=1))
    layers: list[Layer] = [Cells(ranks, signed=False, limits=(0, most), style=".0f", label="factors")]
    if plateau:
        layers.append(Line(*_outline((ranks == plateau.rank) & (epss > 0)), label="plateau", color="accent"))
    axes = Axis(EPS_LABEL, [f"{eps:g}" for eps in epss]), Axis(_LAM_LABEL, [f"{lam:g}" for lam in lams])
    return Chart("rank_map", "Factors at each setting", *axes, layers)


def _outline(inside: Array) -> tuple[Array, Array]:
    """The edges between the cells inside and the rest, as a line broken by NaN."""
    padded = np.pad(inside, 1)
    edges = [[(j - 1.5, i - 0.5), (j - 0.5, i - 0.5)] for i, j in np.argwhere(padded[1:] != padded[:-1])]
    edges += [[(j - 0.5, i - 1.5), (j - 0.5, i - 0.5)] for i, j in np.argwhere(padded[:, 1:] != padded[:, :-1])]
    x, y = np.reshape([[*edge, (np.nan, np.nan)] for edge in edges], (-1, 2)).T
    return x, y


@dataclass(frozen=True, eq=False, kw_only=True)
class RankMap(Result):
    """The robust decomposition's rank over a grid of settings.

    `ranks`, `objectives` and `gaps` have a row for each of `lams` and a column for each of `epss`, as in `robust`.

    `curve` follows the rank at the lambda nearest to 10, on a finer grid if `epss` was left to be chosen.
    """

    title: ClassVar[str] = "Rank map"

    lams: Array
    epss: Array
    ranks: Array
    objectives: Array
    gaps: Array
    curve: RankCurve

    @property
    def plateau(self) -> Plateau | None:
        return self.curve.plateau

    @property
    def sampling_error(self) -> float | None:
        return self.curve.sampling_error

    def verdict(self) -> str:
        sampling = "" if self.sampling_error is None else f" (sampling error is about {self.sampling_error:.2g})"
        caveat = "" if self.converged else " The solver stopped early at some settings."
        if plateau := self.plateau:
            rivals = f", and it stays about as long at {listing(plateau.rivals)}" if plateau.rivals else ""
            return (
                f"The rank has a plateau at {count(plateau.rank, 'factor')}, for allowed errors from {plateau.low:g} "
                f"to {plateau.high:g}{sampling}{rivals}. That suggests the number of factors, but does not prove "
                f"it.{caveat}"
            )
        least = int(self.ranks.min())
        most = int(self.ranks.max())
        ranks = f"is {least}" if least == most else f"runs from {most} down to {least}"
        return f"On this grid the rank {ranks}, with no plateau{sampling}.{caveat}"

    def tables(self) -> Sequence[Table]:
        rows = Column("λ", self.lams, "g")
        labels = [f"ε = {eps:g}" for eps in self.epss]
        caption = "The signal's rank at each push toward fewer factors (λ) and allowed error (ε)."
        curve = [Column("Allowed error (ε)", self.curve.epss, "g"), Column("Factors", self.curve.ranks)]
        return [
            Table.of_matrix("Ranks", rows, labels, self.ranks, caption=caption),
            Table.of_matrix("Objectives", rows, labels, self.objectives, ".6g", "Divided by the trace."),
            Table("Rank curve", curve, f"At λ = {self.curve.lam:g}."),
        ]

    def charts(self) -> Sequence[Chart]:
        cells = _map_chart(self.lams, self.epss, self.ranks, self.plateau)
        return [cells, self.curve.chart()] if len(self.curve.epss) else [cells]

    def methods(self) -> str:
        return (
            f"For each of {count(self.ranks.size, 'pair')} of a trace penalty lambda and a radius epsilon, a "
            f"{self.options['scale']} matrix within a squared Wasserstein distance of epsilon times the trace from the "
            "data's was split into a positive semidefinite signal and diagonal noise, so as to maximise the least "
            "mean-square error of estimating the signal, less lambda times its trace. The largest relative duality "
            f"gap was {self.gaps.max():.1g}. The plateau is the longest range of log epsilon, above any sampling "
            f"error, with a constant rank at lambda = {self.curve.lam:g}."
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class RankMapStep(LiveStep):
    """The map so far. Cells that are not yet solved hold NaN."""

    lams: Array
    epss: Array
    ranks: Array
    curve: RankCurve | None

    def charts(self) -> Sequence[Chart]:
        cells = _map_chart(self.lams, self.epss, self.ranks)
        return [cells, self.curve.chart()] if self.curve else [cells]


@analysis(matrices=80, from_rows=True)
def rank_map(
    data: Dataset,
    *,
    lams: Lams = None,
    epss: Epss = None,
    scale: Scale = "correlation",
    on_step: OnStep = ignore_step,
) -> RankMap:
    """See how the number of factors falls as the covariance is allowed to move."""
    rows = np.array(LAMS if lams is None else lams, float)
    _require_grid(len(rows), _COLUMNS if epss is None else len(epss))
    problem = RobustProblem(data, scale)
    central = int(np.abs(np.log((rows + 0.1) / LAM)).argmin())
    curve = rank_curve(data, float(rows[central]), scale, on_step) if epss is None else None
    columns = np.array(epss, float) if curve is None else _columns(curve)
    ranks, objectives, gaps = np.full((3, len(rows), len(columns)), np.nan)
    unsettled: list[str] = []

    # Lambda moves the solution less than eps does, so it is the inner loop.
    previous: list[RobustSolution] = []
    for j in np.argsort(-columns):
        column: list[RobustSolution] = []
        for i in np.argsort(-rows):
            done = int(np.isfinite(ranks).sum())
            stage = f"Cell {done + 1} of {ranks.size}"
            fraction = done / ranks.size
            step = RankMapStep(stage=stage, fraction=fraction, lams=rows, epss=columns, ranks=ranks.copy(), curve=curve)
            lam = float(rows[i])
            eps = float(columns[j])
            start = _start(previous, column) if eps else None
            solution = problem.solve(lam, eps, start=start, tolerance=SWEEP_TOLERANCE, on_step=repeating(step, on_step))
            ranks[i, j] = solution.rank
            objectives[i, j] = 0.0 - solution.value
            gaps[i, j] = solution.gap
            column.append(solution)
            if not solution.converged:
                unsettled.append(f"({lam:g}, {eps:g})")
        previous = column
    found = ranks.astype(int)
    curve = curve or curve_through(
        problem, float(rows[central]), dict(zip(columns, found[central], strict=True)), not unsettled
    )
    return RankMap(
        data=data,
        converged=curve.converged and not unsettled,
        notes=(*problem.notes(), *_notes(data, unsettled, curve)),
        lams=rows,
        epss=columns,
        ranks=found,
        objectives=objectives,
        gaps=gaps,
        curve=curve,
    )


def _start(previous: Sequence[RobustSolution], column: Sequence[RobustSolution]) -> RobustSolution | None:
    """A warm start for the next cell of a column, from its solved neighbours."""
    if previous and column:
        return fourth_corner(previous[len(column) - 1], previous[len(column)], column[-1])
    return column[-1] if column else next(iter(previous), None)


def _require_grid(rows: int, columns: int) -> None:
    if not rows or not columns:
        raise InputError("The map needs at least one lambda (lams) and one allowed error (epss).")
    if rows * columns > MAX_CELLS:
        raise InputError(f"The map would have {rows * columns:,} cells, and it takes at most {MAX_CELLS:,}.")


def _columns(curve: RankCurve) -> Array:
    """0, the curve's end, the plateau's ends and middle, and then the curve's points that lie farthest from those."""
    plateau = curve.plateau
    logs = np.log(curve.epss)
    chosen = {float(curve.epss[-1]), *((plateau.low, plateau.eps, plateau.high) if plateau else ())}
    while len(chosen) < min(_COLUMNS, len(logs)):
        distances = np.abs(logs[:, None] - np.log(list(chosen))).min(axis=1)
        chosen.add(float(curve.epss[distances.argmax()]))
    return np.array([0.0, *sorted(chosen)])


def _notes(data: Dataset, unsettled: Sequence[str], curve: RankCurve) -> list[Note]:
    notes = []
    if unsettled:
        text = f"The solver did not converge at (λ, ε) = {listing(unsettled)}, so those ranks are unsure."
        notes.append(Note(text, code="not_converged"))
    elif not curve.converged:
        text = "The solver did not converge at some points of the curve, so the plateau is unsure."
        notes.append(Note(text, code="curve_not_converged"))
    if has_few_rows(data):
        text = "With no more rows than variables the plateau is a poor guide. The How many page is made for this."
        notes.append(Note(text, SEE_OVERVIEW, code="too_few_rows"))
    return notes
