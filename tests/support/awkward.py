"""Input that programs tend to get wrong."""

import numpy as np

import frisch
from frisch import Dataset

HOSTILE_NAMES = (
    "=1+1",
    "<b>x</b><script>alert(1)</script>",
    r"$\undefined{x}$ & 5%_#~^",
    "'); raise SystemExit('\"\n",
    "Größe 身長\t\x1b[31m",
    "@" + "long" * 60,
)

BAD_MATRICES = {
    "indefinite": [[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]],
    "not symmetric": [[1, 0.72, 0.6], [0.27, 1, 0.5], [0.6, 0.5, 1]],
    "not square": [[1, 0.5, 0.2], [0.5, 1, 0.1]],
    "empty": np.zeros((0, 0)),
    "not a finite number": [[1, np.inf], [np.inf, 1]],
}


def hostile():
    rows = frisch.simulate(6, 1, 60, seed=3).observations
    return Dataset.from_observations(rows, HOSTILE_NAMES, row_names=[f"=A{i}" for i in range(60)])


def awkward_datasets():
    base = frisch.simulate(8, 2, 120, seed=1)
    rows = base.observations
    return {
        "one variable": Dataset.from_observations(rows[:, :1]),
        "two variables": Dataset.from_observations(rows[:, :2]),
        "two rows": Dataset.from_observations(rows[:2]),
        "diagonal": Dataset.from_covariance(np.diag([1.0, 2, 3, 4]), 50),
        "no sample size": Dataset.from_covariance(base.covariance),
        "singular": Dataset.from_observations(np.c_[rows, rows[:, 0] + rows[:, 1]]),
        "duplicate column": Dataset.from_observations(np.c_[rows, rows[:, 0]]),
        "constant column": Dataset.from_observations(np.c_[rows, np.ones(120)]),
        "all zero": Dataset.from_covariance(np.zeros((3, 3)), 50),
        "rank one": Dataset.from_covariance(np.ones((4, 4)), 50),
        "wide": frisch.simulate(14, 2, 9),
        "wide, with a row twice": Dataset.from_observations(frisch.simulate(14, 2, 6).observations[[0, *range(6)]]),
        "wide matrix": Dataset.from_covariance(frisch.simulate(14, 2, 9).covariance, 9),
        "complex": frisch.simulate(6, 1, 50, complex_valued=True),
        "complex and wide": frisch.simulate(12, 2, 8, complex_valued=True),
        "huge": Dataset.from_observations(rows * 1e150),
        "tiny": Dataset.from_observations(rows * 1e-150),
        "huge and tiny": Dataset.from_observations(rows * np.logspace(-150, 150, 8)),
        "condition 1e12": Dataset.from_covariance(np.ones((4, 4)) + 2e-12 * np.diag([1.0, 2, 3, 4]), 100),
        "hostile names": hostile(),
        "notes": base.noted(frisch.Note("<i>as typed</i>")),
    }
