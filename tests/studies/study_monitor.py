"""False alarms on simulated rows, and faults in the Tennessee Eastman process. Usage: [FOLDER OF THAT PROCESS]"""

import sys
from pathlib import Path

import numpy as np

import frisch
from support.sensors import readings

KINDS = ("independent", "slow signal", "autocorrelated", "heavy-tailed", "ordinal")
FAULT_STARTS = 160


def simulated(draws=30):
    random = np.random.default_rng(1_000_000)
    print("| Variables | Factors | Good rows | " + " | ".join(KINDS) + " |")
    for n, rank, n_good in ((5, 2, 200), (20, 3, 100), (20, 3, 1000), (50, 10, 500), (200, 5, 100)):
        rates = np.zeros(len(KINDS))
        for i, kind in enumerate(KINDS):
            for _ in range(draws):
                rows = readings(random, n, rank, n_good + 3000, kind=kind)[0]
                good = frisch.Dataset.from_observations(rows[:n_good])
                rates[i] += frisch.monitor(good, rows[n_good:]).flagged.mean() / draws
        print(f"| {n} | {rank} | {n_good} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |", flush=True)


def plant(folder):
    good, normal = (frisch.read(folder / f"{name}.csv") for name in ("train", "normal"))
    print(f"False alarms: {frisch.monitor(good, normal).flagged.mean():.1%}")
    for name in ("fault5", "fault10"):
        flagged = frisch.monitor(good, frisch.read(folder / f"{name}.csv")).flagged
        print(f"{name}: {flagged[FAULT_STARTS:].mean():.1%}")
    biased = np.vstack([normal.observations + bias for bias in np.diag(4 * good.deviations)])
    traced = frisch.monitor(good, biased).suspects == np.repeat(good.names, normal.n_samples)
    print(f"A bias of 4 deviations is traced: {traced.mean():.1%}")


if __name__ == "__main__":
    if sys.argv[1:]:
        plant(Path(sys.argv[1]))
    simulated()
