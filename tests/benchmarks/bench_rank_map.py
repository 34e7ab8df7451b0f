"""The whole of the paper's Table 1, against the same programs in CVXPY, solved by SCS at CVXPY's default tolerance."""

import numpy as np
from harness import Row, show, timed

import frisch
from frisch.examples import EXAMPLES
from frisch.robustness.surroundings import Surroundings
from frisch.solvers.programs import uniformly_optimal
from frisch.solvers.robust_program import robust_program

OPTIONS = EXAMPLES["table1"].options
SCS_TOLERANCE = 1e-5


def objectives_by_scs(data):
    n, root = data.n_variables, Surroundings(data, "covariance").root
    covariance = data.covariance / data.variances.mean()

    def objective(lam, eps):
        if eps:
            return -robust_program(root, lam, eps, None, SCS_TOLERANCE).value
        # At 0 the general program has no interior, and SCS would take minutes. The min-max program is the same problem.
        return uniformly_optimal(covariance, lam, np.ones(n), tolerance=SCS_TOLERANCE).value / n - lam

    return np.array([[objective(lam, eps) for eps in OPTIONS["epss"]] for lam in OPTIONS["lams"]])


def rows():
    ours, table = timed(lambda: frisch.rank_map(frisch.example("table1"), **OPTIONS), 5)
    peer, objectives = timed(lambda: objectives_by_scs(table.data), 1)
    difference = np.abs(objectives / table.objectives - 1).max()
    note = f"our largest gap {table.gaps.max():.0e}; objectives agree to {difference:.0e}"
    yield Row("The paper's Table 1", "CVXPY with SCS", ours, peer, must=100, aim=300, note=note)


if __name__ == "__main__":
    show(rows())
