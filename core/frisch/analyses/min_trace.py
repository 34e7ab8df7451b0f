"""The split with the least signal: section 5 of the paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from frisch.base.arrays import Array, hermitian_part
from frisch.base.errors import InputError
from frisch.base.notes import Remedy
from frisch.base.options import Engine, Problem, Scale, Weights
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.base.wording import count, listing
from frisch.certificates.optimality import OptimalityCertificate, check_minimum_trace
from frisch.data.dataset import Dataset
from frisch.data.validity import relative_weights
from frisch.models.convex import (
    ConvexSolution,
    live_splits,
    require_memory_if_wide,
    solver_fields,
    solver_words,
    zero_noise_solution,
)
from frisch.models.problems import TO_FRISCH, negative_noise_notes, require_inverse
from frisch.results.analysis import analysis
from frisch.results.tables import Table
from frisch.solvers.interior_point import TOLERANCE, Solution, maximize_noise
from frisch.solvers.interior_point.standard_form import Program

# Noise of any sign grows as the root of the ratio of the weights, and past this it swamps the data's digits.
_MAX_WEIGHT_RATIO = 1e16
_MATRICES = 26


@dataclass(frozen=True, eq=False, kw_only=True)
class MinimumTrace(ConvexSolution):
    """The split whose signal has the least weighted trace.

    `objective` is the weighted trace of the signal on the scale solved. In the dual problem it is that of E - P.
    """

    title: ClassVar[str] = "Minimum-trace decomposition"

    certificate: OptimalityCertificate

    def verdict(self) -> str:
        if without_noise := self.zero_noise_verdict():
            return without_noise
        relations = self.data.n_variables - self.rank
        noise_percent = self.format_significant(100 * self.standardized_noise.mean(), 3)
        aim = "the least trace in the dual problem" if self.options["problem"] == "dual" else "the least signal"
        proved = ", proved optimal," if self.converged and self.certificate.holds else ""
        return (
            f"The split with {aim}{proved} has {count(self.rank, 'factor')} and {count(relations, 'relation')}, with "
            f"noise at {noise_percent}% of a variable's variance on average." + self.caveat()
        )

    def tables(self) -> Sequence[Table]:
        check = self.certificate
        matrix = "dual matrix E - P" if self.options["problem"] == "dual" else "signal"
        trace = "Trace" if self.options["weights"] is None else "Weighted trace"
        is_rescaled = self.options["scale"] == "correlation" and not np.allclose(self.data.variances, 1)
        facts = [
            (
                f"{trace} of the {matrix}{', standardised' if is_rescaled else ''}",
                self.format_significant(self.objective),
            ),
            *self.solver_facts(),
            ("Optimality certificate", "checked" if check.holds else "not confirmed"),
        ]
        caption = "The least trace need not give the fewest factors. Minimum rank searches for those."
        return [Table.of_facts("Summary", facts, caption=caption), *super().tables()]

    def methods(self) -> str:
        split = {
            "frisch": "a positive semidefinite signal and diagonal noise with no negative variance (Frisch's problem)",
            "shapiro": "a positive semidefinite signal and a diagonal of any sign (Shapiro's problem)",
            "dual": "signal and strictly positive diagonal noise, by way of its inverse P (the dual problem)",
        }[self.options["problem"]]
        target = "E - P, for E the inverse of the noise," if self.options["problem"] == "dual" else "the signal"
        solver = solver_words(self.options["engine"])
        return (
            f"The {self.options['scale']} matrix was taken as exact and split into {split}. The "
            f"{'' if self.options['weights'] is None else 'weighted '}trace of {target} was minimised by {solver}, to "
            f"a relative duality gap of {self.gap:.1g}. The conditions for optimality were checked separately, and "
            f"{'held' if self.certificate.holds else 'could not be confirmed'}."
        )


@analysis(matrices=_MATRICES, from_rows=True)
def min_trace(
    data: Dataset,
    *,
    problem: Problem = "frisch",
    weights: Weights = None,
    scale: Scale = "correlation",
    engine: Engine = "native",
    on_step: OnStep = ignore_step,
) -> MinimumTrace:
    """Split the covariance into noise and the least possible signal."""
    dual = problem == "dual"
    signed = problem != "frisch"
    given = _given_weights(data, weights)
    trace_weights, root = relative_weights(data, scale, given, inverse=dual)
    if signed:
        _require_balance(data, trace_weights, given)
    elif no_noise := zero_noise_solution(data):
        proof = OptimalityCertificate(holds=True, feasible=True, excess=0.0, rounding=0.0, factor=no_noise.dual_factor)
        fields = solver_fields(data, no_noise)
        trace = float(trace_weights.sum()) * root * root
        return MinimumTrace(noise=no_noise.noise, objective=trace, certificate=proof, **fields)
    require_memory_if_wide(data, _MATRICES)
    matrix = -_precision(data) if dual else data.correlation

    def noise_of(diagonal: Array) -> Array:
        return -1 / diagonal if dual else diagonal

    lower = -np.inf if signed else 0.0
    if engine == "native":
        solution = maximize_noise(matrix, trace_weights, lower=lower, on_step=live_splits(data, on_step, noise_of))
    else:
        on_step(Step(stage="Solving with CVXPY and SCS"))
        solution = _by_cvxpy(Program.of(matrix, trace_weights, None, lower, np.inf), signed)
    certificate = check_minimum_trace(
        matrix, trace_weights, solution.noise, solution.dual_factor, signed=signed, tolerance=TOLERANCE
    )
    fields = solver_fields(data, solution)
    noise = noise_of(solution.noise)
    fields["notes"] += negative_noise_notes(data, noise < -solution.accuracy)
    objective = float(trace_weights @ (matrix.diagonal().real - solution.noise)) * root * root
    return MinimumTrace(noise=noise * data.variances, objective=objective, certificate=certificate, **fields)


def _by_cvxpy(program: Program, signed: bool) -> Solution:
    from frisch.solvers.reference.from_cvxpy import as_solution
    from frisch.solvers.reference.programs import minimum_trace

    return as_solution(program, minimum_trace(program.matrix, program.weights, signed=signed))


def _precision(data: Dataset) -> Array:
    require_inverse(data)
    return hermitian_part(np.linalg.inv(data.correlation))


def _given_weights(data: Dataset, weights: Sequence[float] | Array | None) -> Array:
    given = np.ones(data.n_variables) if weights is None else np.asarray(weights, float)
    if len(given) != data.n_variables:
        raise InputError(
            f"Give one weight for each of the {count(data.n_variables, 'variable')}, not {count(len(given), 'weight')}."
        )
    if not given.any():
        raise InputError("At least one weight must be above 0.")
    return given


def _require_balance(data: Dataset, trace_weights: Array, given: Array) -> None:
    """Refuse weights that are 0 or very uneven. With no floor under the noise, they leave no optimum."""
    if unweighted := [data.names[i] for i in np.flatnonzero(given == 0)]:
        raise InputError(f"This problem needs every weight above 0, and that of {listing(unweighted)} is 0.", TO_FRISCH)
    if trace_weights.min() * _MAX_WEIGHT_RATIO < 1:
        light = data.names[int(trace_weights.argmin())]
        heavy = data.names[int(trace_weights.argmax())]
        raise InputError(
            f"On this scale {heavy} counts over {_MAX_WEIGHT_RATIO:.0e} times as much as {light}, which is too "
            "uneven for this problem to be solved in double precision.",
            Remedy("Standardise, with  equal weights", "set_options", {"scale": "correlation", "weights": None}),
        )
