"""The Overview: against R's psych::fa.parallel, and how soon it speaks on large data."""

import shutil
import subprocess
import time
from dataclasses import replace

from harness import Row, data_file, show, timed

import frisch

PARALLEL = """
suppressMessages(library(psych))
answers <- na.omit(read.csv(commandArgs(TRUE)[1]))
seconds <- replicate(2, system.time(capture.output(fa.parallel(answers, n.iter = 100, plot = FALSE)))[["elapsed"]])
cat(min(seconds))
"""


def questionnaire():
    job, against = "Overview of bfi.csv", "R's psych::fa.parallel, 100 draws"
    if not (path := data_file("bfi.csv")):
        return Row(job, against, skipped="bfi.csv is not in FRISCH_BENCHMARK_DATA")
    run = shutil.which("Rscript") and subprocess.run(["Rscript", "-e", PARALLEL, path], capture_output=True, text=True)
    if not run or run.returncode:
        return Row(job, against, skipped="R with the psych package is not installed")
    data = frisch.read(path)
    # A copy of the Dataset has nothing cached.
    ours, result = timed(lambda: frisch.choose_rank(replace(data)))
    note = f"{result.rank} factors; includes {result.parallel.draws} draws and the rank curve"
    return Row(job, against, ours, float(run.stdout), 2, 5, note)


def large(n, rank, n_rows):
    data, first = frisch.simulate(n, rank, n_rows), {}
    start = time.perf_counter()
    result = frisch.choose_rank(data, on_step=lambda step: first.setdefault(type(step).__name__, time.perf_counter()))
    note = f"{result.rank} of {rank} factors; all the evidence after {time.perf_counter() - start:.2f} s"
    size = f"n = {n:,}, T = {n_rows:,}"
    yield Row(f"Overview's first charts, {size}", ours=first["FirstLook"] - start, must=1)
    yield Row(f"Overview's verdict, {size}", ours=first["OverviewStep"] - start, must=5, note=note)


def rows():
    yield questionnaire()
    for size in (500, 20, 1000), (5000, 10, 200), (25, 5, 1_000_000):
        yield from large(*size)


if __name__ == "__main__":
    show(rows())
