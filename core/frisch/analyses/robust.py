"""The split of a covariance near the data's, which allows for sampling error: section 9 of the paper."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np

from frisch.base.arrays import Array, plus_diagonal, squared_norms
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.options import Engine, Option, Scale
from frisch.base.steps import OnStep, Step, ignore_step, repeating
from frisch.base.wording import count
from frisch.certificates.bounds import candidates
from frisch.certificates.checker import Checker
from frisch.certificates.normalized import NormalizedMatrix
from frisch.certificates.off_diagonal import off_diagonal_rank
from frisch.certificates.trace import trace_bound
from frisch.certificates.witnesses import Certificate
from frisch.data.dataset import Dataset
from frisch.data.validity import is_wide
from frisch.models.convex import gap_chart
from frisch.models.rank.estimate import chosen_rank
from frisch.models.wasserstein.curve import LAM, Plateau, eps_for_rank, rank_curve
from frisch.models.wasserstein.problem import MAX_EPS, MAX_LAM, RobustProblem
from frisch.results import decomposition_charts as splits
from frisch.results.analysis import analysis
from frisch.results.charts import Chart
from frisch.results.decomposition import FittedDecomposition, principal_loadings
from frisch.results.live import LiveStep
from frisch.results.result import SEE_OVERVIEW
from frisch.results.tables import Column, Table
from frisch.solvers.wasserstein import ROBUST_TOLERANCE, RobustSolverStep

_SHRUNK = 0.9
# Of wide data, the lower bound takes this many variables, or four for each factor if that is more.
_BOUNDED_VARIABLES = 300
Lam = Annotated[
    float,
    Option(
        "Push toward fewer factors (λ)",
        "The price of signal variance, against the error of estimating the signal. From about 5 up it matters little.",
        minimum=0,
        maximum=MAX_LAM,
    ),
]
Eps = Annotated[
    float | None,
    Option(
        "Allowed error (ε)",
        "How far the covariance may move: its squared Wasserstein distance, as a share of the total variance. "
        "0 takes the matrix as exact.",
        minimum=0,
        maximum=MAX_EPS,
        unset="middle of the plateau",
        excludes="penalty",
    ),
]
Penalty = Annotated[
    float | None,
    Option(
        "Penalty on the error",
        "In place of an allowed error, charge this much for each unit of squared distance.",
        minimum=0,
        unset="none",
        excludes="eps",
        advanced=True,
    ),
]


@dataclass(frozen=True, eq=False, kw_only=True)
class RobustDecomposition(FittedDecomposition):
    """A split of a covariance within a Wasserstein distance of the data's.

    `distance` and `sampling_error` are squared Wasserstein distances. They and `objective` are divided by the trace.

    `certificates` bound the minimum rank of the fitted matrix, signal + noise, from below. They say nothing of the
    data's own matrix, nor of any other within the distance. `plateau` is where eps came from, if it was not given.
    """

    title: ClassVar[str] = "Robust decomposition"
    unlisted: ClassVar[tuple[str, ...]] = (*FittedDecomposition.unlisted, "gaps")

    distance: float
    sampling_error: float | None
    plateau: Plateau | None
    certificates: tuple[Certificate, ...]
    gaps: tuple[float, ...]

    @property
    def fitted_lower_bound(self) -> int:
        return max(certificate.bound for certificate in self.certificates)

    def verdict(self) -> str:
        moved = f"Allowing an error of {self.distance:.3g} in the covariance"
        if self.sampling_error is not None:
            moved += f" (sampling error is about {self.sampling_error:.2g})"
        moved = moved if self.distance > 1e-20 else "Taking the covariance as exact"
        relations = count(self.data.n_variables - self.rank, "relation")
        found = f"{moved} leaves {count(self.rank, 'factor')} and {relations}."
        if not self.converged:
            return f"{found} The solver stopped early, so this is only the best split found."
        if not self.rank or not self.distance:
            return found
        if self.fitted_lower_bound >= self.rank:
            proof = "provably has no split with fewer"
        else:
            proof = f"provably needs at least {self.fitted_lower_bound}"
        return f"{found} The fitted matrix {proof}; another as near the data might need fewer."

    def tables(self) -> Sequence[Table]:
        facts = [
            ("Factors (rank of the signal)", self.rank),
            ("Relations", self.data.n_variables - self.rank),
            ("Allowed error (ε)", self.options["eps"]),
            ("Squared distance moved, over the trace", self.distance),
            ("Typical sampling error, likewise", self.sampling_error and float(f"{self.sampling_error:.2g}")),
            ("Objective, over the trace", self.objective),
            ("Relative gap to the optimum", f"{self.gap:.1g}"),
        ]
        columns = [
            Column("Test", [certificate.name for certificate in self.certificates]),
            Column("Factors at least", [certificate.bound for certificate in self.certificates]),
            Column("Proves the rank least", [certificate.bound >= self.rank for certificate in self.certificates]),
        ]
        caption = (
            "Checked lower bounds on the minimum rank of the fitted matrix, signal + noise. They do not hold for the "
            "data's own matrix, or for others within the allowed error."
        )
        summary = Table.of_facts("Summary", [fact for fact in facts if fact[1] is not None], ".6g")
        return [summary, Table("Lower bounds", columns, caption), *super().tables()]

    def charts(self) -> Sequence[Chart]:
        return [*super().charts(), gap_chart(self.gaps, ROBUST_TOLERANCE)] if self.gaps else super().charts()

    def methods(self) -> str:
        options = self.options
        if options["penalty"] is not None:
            near = f"with a penalty of {options['penalty']:g} on its squared Wasserstein distance from the data's"
        else:
            near = f"within a squared Wasserstein distance of {options['eps']:g} times the trace from the data's"
        chosen = (
            " That distance is the middle, on a log scale, of the longest range over which the rank is constant at "
            f"lambda = {LAM:g}."
        )
        solver = "CVXPY with SCS" if options["engine"] == "cvxpy" else "Newton's method"
        return (
            f"A {options['scale']} matrix {near} was split into a positive semidefinite signal and diagonal noise, so "
            "as to maximise the least mean-square error of estimating the signal, less "
            f"{options['lam']:g} times the signal's trace.{chosen if self.plateau else ''} The convex program was "
            f"solved by {solver}, to a relative duality gap of {self.gap:.1g}."
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class RobustStep(LiveStep):
    """The solver's latest iterate, to be drawn."""

    data: Dataset
    units: Array
    iterate: RobustSolverStep

    def charts(self) -> Sequence[Chart]:
        signal = self.iterate.signal_variances / self.units**2 * self.data.variances
        noise = self.iterate.noise / self.units**2 * self.data.variances
        shares = splits.shares_chart(self.data, signal, noise)
        return [shares, gap_chart(self.iterate.gaps, ROBUST_TOLERANCE)] if self.iterate.gaps else [shares]


@analysis(matrices=60, from_rows=True)
def robust(
    data: Dataset,
    *,
    lam: Lam = LAM,
    eps: Eps = None,
    penalty: Penalty = None,
    scale: Scale = "correlation",
    engine: Engine = "native",
    on_step: OnStep = ignore_step,
) -> RobustDecomposition:
    """Split a covariance near the data's into few factors and noise, to allow for sampling error."""
    if eps is not None and penalty is not None:
        raise InputError(
            "Give either an allowed error (eps) or a penalty on the error, not both.",
            Remedy("Use the penalty", "set_options", {"eps": None}),
        )
    problem = RobustProblem(data, scale)
    plateau = None
    units = problem.units
    notes = problem.notes()
    if eps is None and penalty is None:
        curve = rank_curve(data, LAM, scale, on_step)
        if plateau := curve.plateau:
            eps = plateau.eps
        else:
            eps = eps_for_rank(problem, curve, chosen_rank(data, on_step), on_step)
            text = "The rank has no plateau, so the allowed error was chosen to give the estimated number of factors."
            notes += (Note(text, SEE_OVERVIEW, code="no_plateau"),)

    def draw(step: Step) -> None:
        assert isinstance(step, RobustSolverStep)
        on_step(RobustStep(stage=step.stage, data=data, units=units, iterate=step))

    solution = problem.solve(lam, eps, penalty, engine=engine, on_step=draw)
    if not solution.converged:
        notes += (Note(f"The solver did not converge. Its relative gap is {solution.gap:.1g}.", code="not_converged"),)
    loadings = principal_loadings(solution.loadings / units[:, None])
    noise = solution.noise / units**2
    kept = (squared_norms(loadings) + noise).mean()
    if solution.rank and kept < _SHRUNK:
        text = f"Allowing this error shrinks the signal, so the fit keeps only {kept:.0%} of a variable's variance."
        refit = {"analysis": "fit_rank", "options": {"rank": solution.rank}}
        remedy = Remedy(f"Fit {count(solution.rank, 'factor')} unshrunk", "open", refit)
        notes += (Note(text, remedy, code="shrunk_signal"),)
    return RobustDecomposition(
        data=data,
        converged=solution.converged,
        notes=notes,
        options={"eps": eps},
        noise=noise * data.variances,
        rank=solution.rank,
        fitted_loadings=loadings,
        # The paper's penalised objective leaves out the distance's constant term, the trace.
        objective=(penalty or 0.0) - solution.value,
        gap=solution.gap,
        gaps=solution.gaps,
        distance=solution.distance,
        sampling_error=problem.sampling_error,
        plateau=plateau,
        certificates=_certificates(loadings, noise, is_wide(data), on_step),
    )


def _certificates(loadings: Array, noise: Array, wide: bool, on_step: OnStep) -> tuple[Certificate, ...]:
    """A block that avoids the diagonal of some variables' matrix avoids that of the whole, so wide data use a part."""
    bounding = repeating(Step(stage="Bounding the rank of the fitted matrix"), on_step)
    n, rank = loadings.shape
    size = min(n, max(_BOUNDED_VARIABLES, 4 * rank)) if wide else n
    chosen = np.sort(np.argsort(-squared_norms(loadings), kind="stable")[:size])
    fitted = plus_diagonal(loadings[chosen] @ loadings[chosen].conj().T, noise[chosen])
    normalized = NormalizedMatrix(fitted, "frisch")
    accepts = Checker(fitted, "frisch", bounding).accepts
    if size < n:
        return tuple(
            replace(block, rows=_among(chosen, block.rows), columns=_among(chosen, block.columns))
            for block in off_diagonal_rank(normalized)
            if accepts(block)
        )
    found = (*candidates(normalized), *trace_bound(normalized, bounding))
    return tuple(sorted(filter(accepts, found), key=lambda certificate: -certificate.bound))


def _among(chosen: Array, positions: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(chosen[list(positions)].tolist())
