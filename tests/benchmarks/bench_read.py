"""Reading a long CSV file, against pandas."""

import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, show, timed

import frisch


def write(path, n_rows, n_columns, labelled=False):
    """A block of random rows, repeated: formatting them all would take longer than the benchmark."""
    rows = np.random.default_rng(0).normal(size=(min(n_rows, 10**6 // n_columns), n_columns))
    lines = [",".join(f"{value:.6f}" for value in row) for row in rows]
    if labelled:
        lines = [f"{'ABC'[i % 3]},{line if i % 50 else 'NA' + line[line.index(',') :]}" for i, line in enumerate(lines)]
    block = "\n".join(lines) + "\n"
    with path.open("w", encoding="utf-8") as stream:
        stream.write(",".join(["group"] * labelled + [f"v{j}" for j in range(n_columns)]) + "\n")
        for _ in range(n_rows // len(rows)):
            stream.write(block)


def longest_stall(work):
    """The longest that another thread waits to run while `work` does."""
    worker = threading.Thread(target=work)
    longest, last = 0.0, time.perf_counter()
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    return longest


def race(ours, theirs):
    """The least time of each, taking turns: both vary twofold with what fresh memory happens to cost."""
    runs = [(timed(ours, 1), timed(theirs, 1)) for _ in range(7)]
    assert np.allclose(runs[0][0][1], runs[0][1][1])
    return [min(seconds for seconds, _ in side) for side in zip(*runs, strict=True)]


def refusal(path):
    try:
        frisch.read(path)
    except frisch.InputError as error:
        return str(error)
    raise AssertionError("the file was accepted")


def rows():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        write(path, 1_000_000, 50)
        ours, peer = race(lambda: frisch.read(path).covariance, lambda: pd.read_csv(path).cov())
        yield Row("Read a CSV of 1,000,000 x 50", "pandas read_csv and cov", ours, peer, must=0.8, aim=1)
        yield Row("Longest stall of another thread meanwhile", ours=longest_stall(lambda: frisch.read(path)), must=0.05)

        write(path, 200_000, 50, labelled=True)
        ours, peer = race(
            lambda: frisch.read(path, missing="complete").covariance,
            lambda: pd.read_csv(path).dropna().cov(numeric_only=True),
        )
        yield Row(
            "Read a CSV of 200,000 x 50 with text and gaps", "pandas read_csv, dropna and cov", ours, peer, must=0.8
        )

        write(path, 500, 20_000)
        yield Row("Refuse a CSV of 20,000 variables", ours=timed(lambda: refusal(path), 1)[0], must=1)


if __name__ == "__main__":
    show(rows())
