"""What the analyses that take the matrix as exact and solve one convex program have in common."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, TypedDict

import numpy as np

from frisch.base.arrays import Array, column_signs, frozen, minus_diagonal, rounding_level, squared_norms
from frisch.base.limits import require_memory
from frisch.base.notes import Note, Remedy
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.base.wording import count, listing
from frisch.data.dataset import Dataset
from frisch.data.validity import has_few_rows, health, is_wide, standardized_rows
from frisch.results import decomposition_charts as splits
from frisch.results.charts import Axis, Chart, Line, Rule
from frisch.results.decomposition import ExactDecomposition
from frisch.results.live import LiveStep
from frisch.results.result import SEE_OVERVIEW
from frisch.results.tables import Table
from frisch.solvers.interior_point import TOLERANCE, Solution, SolverStep, Status

SEE_RANK_MAP = Remedy("Open the Rank map", "open", {"analysis": "rank_map"})
# Above this many variables, the signal's eigenvalues would cost more than the step that they show.
_MAX_LIVE_EIGENVALUES = 300


def gap_chart(gaps: Sequence[float], tolerance: float = TOLERANCE) -> Chart:
    layers = [
        Line(np.arange(len(gaps)), np.maximum(gaps, 1e-16), markers=True, label="proved gap"),
        Rule(y=tolerance, label="tolerance", color="accent"),
    ]
    axes = Axis("Step", integer=True), Axis("Relative gap", log=True)
    caption = "The most by which any split could beat the solver's, at each step."
    return Chart("gap", "Distance from the optimum", *axes, layers, 1, caption)


@dataclass(frozen=True, eq=False, kw_only=True)
class SplitStep(LiveStep):
    """A split on its way to the optimum. The noise is standardised."""

    data: Dataset
    noise: Array
    gaps: tuple[float, ...]

    def charts(self) -> Sequence[Chart]:
        data = self.data
        signal = minus_diagonal(self.data.correlation, self.noise)
        values = np.linalg.eigvalsh(signal)[::-1] if data.n_variables <= _MAX_LIVE_EIGENVALUES else None
        return [
            splits.shares_chart(data, (1 - self.noise) * data.variances, self.noise * data.variances),
            splits.eigenvalue_chart(data, values),
            *splits.matrix_charts(data, signal, self.noise),
            gap_chart(self.gaps),
        ]


def solver_words(engine: str) -> str:
    return "CVXPY with SCS" if engine == "cvxpy" else "a primal-dual method"


def live_splits(data: Dataset, on_step: OnStep, noise_of: Callable[[Array], Array] = np.asarray) -> OnStep:
    """Pass the solver's steps on as steps that can be drawn."""

    def relay(step: Step) -> None:
        assert isinstance(step, SolverStep)
        noise = noise_of(step.noise)
        on_step(SplitStep(stage=step.stage, fraction=step.fraction, data=data, noise=noise, gaps=step.gaps))

    return ignore_step if on_step is ignore_step else relay


class SolverFields(TypedDict):
    """The fields of a ConvexSolution that follow from the solver's answer, whatever the objective."""

    data: Dataset
    converged: bool
    notes: tuple[Note, ...]
    rank: int
    gap: float
    status: Status
    accuracy: float
    gaps: tuple[float, ...]


def solver_fields(data: Dataset, solution: Solution) -> SolverFields:
    assert solution.rank is not None
    return SolverFields(
        data=data,
        converged=solution.converged,
        notes=tuple(_notes(data, solution)),
        rank=solution.rank,
        gap=solution.gap,
        status=solution.status,
        accuracy=solution.accuracy,
        gaps=solution.gaps,
    )


def require_memory_if_wide(data: Dataset, matrices: float) -> None:
    """The check that `@analysis(from_rows=True)` skips for wide data, which may need n x n arrays after all."""
    if is_wide(data):
        require_memory(data.n_variables, matrices, 16 if data.is_complex else 8)


def _zero_noise_loadings(data: Dataset) -> Array | None:
    """The data's own factors, if there are more variables than rows and every one is in an exact relation."""
    return data.cached("zero-noise loadings", lambda: _row_space_loadings(data))


def _row_space_loadings(data: Dataset) -> Array | None:
    if not is_wide(data):
        return None
    rows = standardized_rows(data)
    axes, sizes, _ = np.linalg.svd(rows.T / math.sqrt(len(rows) - 1), full_matrices=False)
    kept = sizes**2 > rounding_level(sizes**2) * data.n_variables / len(sizes)
    # A variable outside every relation lies in the span of the axes.
    if squared_norms(axes[:, kept]).max() > 1 - 1e-6:
        return None
    return frozen(axes[:, kept] * sizes[kept] * column_signs(axes[:, kept]))


def zero_noise_solution(data: Dataset) -> Solution | None:
    """The solution with no noise, where the rows alone show it to be the only one. Nothing n x n is formed."""
    loadings = _zero_noise_loadings(data)
    if loadings is None:
        return None
    return Solution.fixed(np.zeros(data.n_variables), np.zeros((data.n_variables, 0)), 0.0, loadings.shape[1])


@dataclass(frozen=True, eq=False, kw_only=True)
class ConvexSolution(ExactDecomposition):
    """A decomposition that solves one noise program.

    `status` says why the solver stopped, and `gaps` holds the gap at each step.

    `accuracy` estimates the error in each noise variance, as a share of the most that it could be.
    """

    unlisted: ClassVar[tuple[str, ...]] = (*ExactDecomposition.unlisted, "gaps")

    status: Status
    accuracy: float
    gaps: tuple[float, ...]

    @cached_property
    def standardized_loadings(self) -> Array:
        thin = _zero_noise_loadings(self.data) if self.status == "nothing to solve" else None
        return super().standardized_loadings if thin is None else thin

    def format_significant(self, value: float, most: int = 7) -> str:
        """A figure with at most `most` significant digits, and only those that the accuracy supports."""
        return format(float(format(value, self._style(most, "g"))), "z,.7g")

    def caveat(self) -> str:
        """The end of a verdict: what the answer takes for granted."""
        if not self.converged:
            return f" The solver stopped early, with a gap of {self.gap:.1g}, so this is only the best split found."
        if self.data.n_samples is None:
            return ""
        return " The matrix was taken as exact, which understates a sample's noise."

    def zero_noise_verdict(self) -> str | None:
        """The verdict where no noise at all fits."""
        if self.status != "nothing to solve":
            return None
        if has_few_rows(self.data):
            return (
                f"There is nothing to solve: {count(self.data.n_samples or 0, 'row')} for "
                f"{count(self.data.n_variables, 'variable')} leave no room for noise in a matrix taken as exact. "
                "The robust analysis allows for sampling error."
            )
        return "There is nothing to solve: every variable is in an exact relation, so none can hold any noise."

    def solver_facts(self) -> list[tuple[str, Any]]:
        return [
            ("Factors (rank of the signal)", self.rank),
            ("Relations", self.data.n_variables - self.rank),
            ("Variables with no noise", int((self.noise == 0).sum())),
            ("Relative gap to the optimum", f"{self.gap:.1g}"),
            ("Solver's status", self.status),
        ]

    def tables(self) -> Sequence[Table]:
        shares, *rest = super().tables()
        columns = [
            replace(column, style=self._style(4, column.style[-1])) if 2 <= i <= 5 else column
            for i, column in enumerate(shares.columns)
        ]
        return [replace(shares, columns=columns), *rest]

    def charts(self) -> Sequence[Chart]:
        if self.status == "nothing to solve":
            return [splits.eigenvalue_chart(self.data, rank=self.rank)]
        return [*super().charts(), gap_chart(self.gaps)] if len(self.gaps) > 1 else super().charts()

    def _style(self, most: int, kind: str) -> str:
        accurate_digits = int(-math.log10(max(self.accuracy, 1e-16)))
        return f".{min(most, max(1, accurate_digits))}{kind}"


def _notes(data: Dataset, solution: Solution) -> list[Note]:
    notes = []
    if not solution.converged:
        text = f"The solver did not converge ({solution.status}). Its relative gap is {solution.gap:.1g}."
        notes.append(Note(text, code="not_converged"))
    if solution.doubtful:
        notes.append(
            Note(
                f"The noise of {listing(data.names[i] for i in solution.doubtful)} counts for too little in the total "
                "to be found precisely, and the rank may be too high. Very uneven units or weights cause this, and so "
                "does an almost exact relation.",
                code="small_weights",
            )
        )
    if has_few_rows(data):
        text = "With no more rows than variables, the sample has exact relations that the population need not have."
        notes.append(Note(text, SEE_RANK_MAP, code="too_few_rows"))
    elif solution.singular and (state := health(data)).involved:
        notes.append(
            Note(
                f"The data have {count(state.n_relations, 'exact relation')} among {listing(state.involved)}. "
                "A variable in an exact relation can hold no noise. Leave one out of each to free the others.",
                code="exact_relations",
            )
        )
    if data.n_samples is not None:
        text = "These data are a sample. The How many page allows for sampling error when it counts the factors."
        notes.append(Note(text, SEE_OVERVIEW, code="sample_taken_as_exact"))
    return notes
