"""The whole of the paper's Table 1, against CVXPY with SCS at CVXPY's default tolerance, cell by cell.

SCS is raced on two statements of the program: the paper's, and the rescaled one behind `engine="cvxpy"`, which suits
it far better. Then single cells of wide data, from the closed form to the planted rank.
"""

import tracemalloc

import cvxpy as cp
import numpy as np
from harness import Row, show, timed

import frisch
from frisch.io.examples import EXAMPLES
from frisch.models.wasserstein.problem import RobustProblem
from frisch.solvers.reference.programs import solve, uniformly_optimal
from frisch.solvers.reference.robust_program import robust_program

OPTIONS = EXAMPLES["table1"].options
SCS_TOLERANCE = 1e-5


def as_printed(root, lam, eps):
    n, covariance = len(root), root @ root.T / np.vdot(root, root)
    signal, explained = cp.Variable((n, n), PSD=True), cp.Variable((n, n), symmetric=True)
    fitted, cross = signal + cp.diag(cp.Variable(n, nonneg=True)), cp.Variable((n, n))
    constraints = [
        cp.bmat([[explained, signal], [signal, fitted]]) >> 0,
        cp.bmat([[fitted, cross], [cross.T, covariance]]) >> 0,
        cp.trace(fitted + covariance - 2 * cross) <= eps,
    ]
    problem = cp.Problem(cp.Maximize(cp.trace((1 - lam) * signal - explained)), constraints)
    solve(problem, SCS_TOLERANCE)
    return problem.value


def rescaled(root, lam, eps):
    return -robust_program(root, lam, eps, None, SCS_TOLERANCE).value


def objectives_by_scs(data, program):
    n, root = data.n_variables, RobustProblem(data, "covariance").root
    covariance = data.covariance / data.variances.mean()

    def objective(lam, eps):
        if eps:
            return program(root, lam, eps)
        # At 0 the general program has no interior, and SCS takes minutes. The min-max program is the same problem.
        return uniformly_optimal(covariance, lam, np.ones(n), tolerance=SCS_TOLERANCE).value / n - lam

    return np.array([[objective(lam, eps) for eps in OPTIONS["epss"]] for lam in OPTIONS["lams"]])


def race(statement, program):
    ours, table = timed(lambda: frisch.rank_map(frisch.example("table1"), **OPTIONS), 5)
    peer, objectives = timed(lambda: objectives_by_scs(table.data, program), 1)
    note = f"objectives agree to {np.abs(objectives / table.objectives - 1).max():.0e}"
    return Row("The paper's Table 1", f"CVXPY with SCS, {statement}", ours, peer, must=100, aim=300, note=note)


def wide_cell(eps):
    rows = frisch.simulate(5000, 10, 200).observations
    tracemalloc.start()
    ours, result = timed(lambda: frisch.robust(frisch.Dataset.from_observations(rows), eps=eps), 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    note = f"rank {result.rank}, gap {result.gap:.0e}, {peak / 1e6:.0f} MB"
    return Row(f"Robust decomposition; 5,000 variables, 200 rows, eps = {eps}", ours=ours, must=15, aim=5, note=note)


def rows():
    yield race("the program as printed", as_printed)
    yield race("the program rescaled", rescaled)
    yield from map(wide_cell, (0.35, 0.88, 0.94))


if __name__ == "__main__":
    show(rows())
