"""The min-max estimator's path over lambda, warm-started, against the same solves from scratch."""

import numpy as np
from harness import Row, show, timed

import frisch
from frisch.estimator import PATH_LAMS, estimators


def rows(n=200):
    family = estimators(frisch.simulate(n, n // 5, 2 * n, seed=7))
    warm, path = timed(lambda: family.trace(PATH_LAMS))
    cold, solutions = timed(lambda: [family.solve(lam) for lam in PATH_LAMS])
    assert path.converged and path.ranks.tolist() == [solution.rank for solution in solutions]
    difference = np.abs(path.noise - [solution.noise for solution in solutions]).max()
    job, against = f"A {len(PATH_LAMS)}-point lambda sweep, n = {n}", f"{len(PATH_LAMS)} cold solves"
    yield Row(job, against, warm, cold, 2, 4, f"same ranks, noise within {difference:.0e}")


if __name__ == "__main__":
    show(rows())
