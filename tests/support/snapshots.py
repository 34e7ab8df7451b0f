"""The JSON of every analysis on small inputs of each kind, as it stood when last reviewed.

After a change that is meant to move these numbers, run this file and read the difference:

    python tests/support/snapshots.py
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from frisch.cli import main

FOLDER = Path(__file__).parents[1] / "snapshots"
RUNS = {
    "choose-rank": [],
    "fit-rank": ["--method", "ml", "--rotation", "automatic"],
    "coefficient-bounds": ["--reliability", "0.95"],
    "compare-instruments": ["--instruments", "a,b,c"],
    "short-relations": ["--balances", "a = b"],
    "equations": ["--method", "ml"],
    "dynamics": ["--inputs", "e", "--order", "1", "--delay", "0"],
    "dynamic-factors": [],
    "reliability": ["--bootstrap", "40"],
    "min-trace": [],
    "min-rank": [],
    "min-max": [],
    "split": [],
    "robust": ["--eps", "0.02"],
    "rank-map": ["--lams", "1,10", "--epss", "0.01,0.05"],
}
INPUTS = ("rows", "matrix", "complex", "polychoric", "pairwise")
# These follow the solver's path, or one of many equally good answers, so only their presence is recorded.
UNSTEADY = {"gap", "gaps", "accuracy", "certificate", "certificates", "decomposition", "iterates", "ranks_found"}
UNSTEADY |= {"relations", "signal_rows", "noise_rows", "proved"}
# A long array is recorded by its first entries.
ENTRIES = 6


def write_input(kind, folder):
    """The arguments that name the input."""
    random = np.random.default_rng(1)
    loadings = np.array([[0.9, 0.8, 0.7, 0.3, 0.1, 0.2], [0.1, 0.2, 0.3, 0.8, 0.9, 0.7]])
    rows = random.normal(size=(200, 2)) @ loadings + 0.5 * random.normal(size=(200, 6))
    if kind == "complex":
        turned = random.normal(size=(200, 2)) @ loadings + 0.5 * random.normal(size=(200, 6))
        np.save(path := folder / "complex.npy", (rows + 1j * turned) * np.exp(1j * np.arange(6)))
        return [str(path), "--variables-in", "columns"]
    flags = {"matrix": ["--n-samples", "200"], "polychoric": ["--polychoric"], "pairwise": ["--missing", "pairwise"]}
    if kind == "matrix":
        rows = np.cov(rows.T)
    elif kind == "polychoric":
        rows = np.digitize(rows, [-0.8, 0, 0.8]) + 1
    elif kind == "pairwise":
        rows[random.random(rows.shape) < 0.05] = np.nan
    np.savetxt(path := folder / f"{kind}.csv", rows, "%.6g", ",", header="a,b,c,d,e,f", comments="")
    return [str(path), *flags.get(kind, [])]


def shortened(value):
    if isinstance(value, dict):
        return {key: "..." if key in UNSTEADY else shortened(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [shortened(entry) for entry in value[:ENTRIES]]
    return float(f"{value:.6g}") if isinstance(value, float) else value


def snapshot(command, kind):
    with tempfile.TemporaryDirectory() as folder:
        ran = CliRunner().invoke(main, [command, *write_input(kind, Path(folder)), *RUNS[command], "--json"])
    assert ran.exit_code in (0, 2), ran.exception
    if ran.exit_code:
        return {"refused": True}
    result = json.loads(ran.stdout)
    # Sentences are reworded freely.
    result["notes"] = "..."
    return shortened(result)


if __name__ == "__main__":
    for command in RUNS:
        lines = [
            f"{json.dumps(f'{kind}: {key}')}: {json.dumps(value)}"
            for kind in INPUTS
            for key, value in sorted(snapshot(command, kind).items())
        ]
        (FOLDER / f"{command}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
