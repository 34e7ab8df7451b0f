"""Minimum trace against semidefinite solvers. Sizes may follow the command; `cvxpy` among them adds that row.

Our time runs from a bare covariance to the result: the input's checks, the verified rank and the certificate included.
"""

import os
import sys
import tempfile
import tracemalloc

import numpy as np
import peer_solvers
from harness import Row, show, timed

import frisch

SIZES = (100, 200, 500, 1000, 2000)
# Past this size only the peer that won the last race runs, since the others would take minutes.
ALL_PEERS_UP_TO = 1000
SAME_TOTAL = 1e-6


def sample(n):
    return frisch.simulate(n, n // 5, 2 * n, seed=7)


def ours(data):
    frisch.min_trace(np.eye(3) + 1)
    seconds, result = timed(lambda: frisch.min_trace(data.covariance), max(2, 1500 // data.n_variables))
    assert result.converged and result.certificate.holds
    return seconds, result.standardized_noise.sum()


def race(n, peers):
    """The row, and the peers from fastest to slowest."""
    data = sample(n)
    seconds, total = ours(data)
    cores = os.cpu_count()
    runs = [1, cores] * 3 if n < 500 else [cores] * (2 if n < 1000 else 1)
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        origin = peer_solvers.write_problem(data.correlation, folder)
        for name in peers:
            results = [peer_solvers.solve(name, folder, n, threads) for threads in runs]
            assert all(abs(origin + found - total) < SAME_TOTAL * total for _, found in results), name
            times[name] = min(taken for taken, _ in results)
    order = sorted(times, key=times.get)
    notes = [f"{name} {times[name]:.2g} s" for name in order[1:]]
    if n >= 2000:
        notes.append(f"{peak_megabytes(data):.0f} MB")
    must, aim = (6, 10) if n >= 1000 else (2, 3)
    return Row(f"Minimum trace, n = {n}", order[0], seconds, times[order[0]], must, aim, ", ".join(notes)), order


def peak_megabytes(data):
    tracemalloc.start()
    frisch.min_trace(data.covariance)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def against_cvxpy(n=200):
    """SCS runs at its default tolerance, which is far looser than ours and so flatters it."""
    from frisch.solvers.reference.programs import minimum_trace

    data = sample(n)
    seconds, total = ours(data)
    peer, reference = timed(lambda: minimum_trace(data.correlation, np.ones(n), tolerance=1e-5), 1)
    note = f"its total noise is off by {abs(reference.noise.sum() / total - 1):.0e}"
    return Row(f"Minimum trace, n = {n}", "CVXPY with SCS", seconds, peer, 200, 500, note)


def rows(sizes=SIZES, cvxpy=True):
    peers = peer_solvers.installed()
    for n in sizes:
        if not peers:
            yield Row(f"Minimum trace, n = {n}", "DSDP, SDPA, CSDP", skipped="none is installed")
            continue
        row, peers = race(n, peers if n <= ALL_PEERS_UP_TO else peers[:1])
        yield row
    if cvxpy:
        yield against_cvxpy()


if __name__ == "__main__":
    words = sys.argv[1:]
    show(rows([int(word) for word in words if word != "cvxpy"], "cvxpy" in words) if words else rows())
