"""Minimum trace by DSDP, SDPA and CSDP (Debian: dsdp, sdpa, coinor-csdp, with libopenblas0).

Each gets the form that suits it best: the correlation matrix, n unknowns with one-entry constraint matrices, a strictly
feasible origin, and settings that were tuned on these problems. The time that it takes to read the file is left out.
"""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np

SDPA_SETTINGS = "100\n1e-8\n1\n2\n-1e5\n1e5\n0.1\n0.2\n0.9\n1e-8\nNOPRINT\nNOPRINT\nNOPRINT\n%+10.16e\n"
PROGRAMS = {"DSDP": "dsdp5", "SDPA": "sdpa", "CSDP": "csdp"}


def installed():
    return [name for name, program in PROGRAMS.items() if shutil.which(program)]


def write_problem(correlation, folder):
    """In SDPA's sparse format, with the noise measured from an interior point. Returns that point's total."""
    n = len(correlation)
    origin = float(np.linalg.eigvalsh(correlation)[0] / 2)
    rows, columns = np.triu_indices(n)
    entries = (origin * np.eye(n) - correlation)[rows, columns].tolist()
    with Path(folder, "problem.dat-s").open("w", encoding="utf-8") as file:
        file.write(f"{n}\n2\n{n} -{n}\n{' '.join(['-1'] * n)}\n")
        file.writelines(f"0 1 {i + 1} {j + 1} {x!r}\n" for i, j, x in zip(rows, columns, entries, strict=True))
        file.writelines(f"0 2 {k} {k} {-origin!r}\n{k} 1 {k} {k} -1\n{k} 2 {k} {k} 1\n" for k in range(1, n + 1))
    Path(folder, "settings.sdpa").write_text(SDPA_SETTINGS, "utf-8")
    return n * origin


def solve(name, folder, n, threads):
    """The seconds taken, and the total noise above the origin."""

    def run(*arguments):
        start = time.perf_counter()
        environment = os.environ | {"OPENBLAS_NUM_THREADS": str(threads)}
        command = [PROGRAMS[name], *arguments]
        output = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8").stdout
        return output, time.perf_counter() - start

    def figure(label):
        return float(re.search(rf"{label}\s*[:=]\s*(\S+)", output)[1])

    if name == "DSDP":
        output, _ = run("problem.dat-s", "-gaptol", "1e-8", "-r0", "0", "-zbar", str(n), "-rho", "5")
        return figure("DSDP Solve Time"), figure("DSDP Solution")
    if name == "SDPA":
        output, _ = run("-ds", "problem.dat-s", "-o", "answer", "-p", "settings.sdpa")
        return figure("main loop time"), -figure("objValPrimal")
    # CSDP does not time itself, so a run of no steps is taken off.
    Path(folder, "param.csdp").write_text("maxiter=0\n", "utf-8")
    _, reading = run("problem.dat-s")
    Path(folder, "param.csdp").unlink()
    output, seconds = run("problem.dat-s")
    return seconds - reading, -figure("Dual objective value")
