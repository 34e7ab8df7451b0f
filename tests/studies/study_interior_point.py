"""How often minimum trace converges, passes its certificate and has the rank that it states, on hard matrices."""

import sys
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

import frisch

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.hard_matrices import kinds

SIZES, SEEDS = (2, 5, 8, 13, 24, 45, 90), range(100, 105)


def tally(problem):
    counts, failures = Counter(), Counter()
    for n, seed in product(SIZES, SEEDS):
        for kind, covariance in kinds(n, seed).items():
            try:
                result = frisch.min_trace(covariance, problem=problem)
            except frisch.InputError:
                counts["refused"] += 1
                continue
            values = np.linalg.eigvalsh(result.standardized_signal)
            checks = {
                "converged": result.converged,
                "certificate holds": result.certificate.holds,
                "eigenvalues past the rank below 1e-9": (np.abs(values[: len(values) - result.rank]) < 1e-9).all(),
            }
            counts.update(["solved", *(name for name, passed in checks.items() if passed)])
            failures.update(f"{kind}: not {name}" for name, passed in checks.items() if not passed)
    return counts, failures


if __name__ == "__main__":
    for problem in "frisch", "shapiro", "dual":
        print(problem, *map(dict, tally(problem)))
