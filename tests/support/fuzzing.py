"""Opening damaged files in a child process with limited memory and time, so that a crash or a hang is seen too."""

import faulthandler
import json
import os
import subprocess
import sys
import traceback
import warnings
from contextlib import nullcontext, suppress
from pathlib import Path
from random import Random
from typing import NamedTuple
from unittest.mock import patch

import frisch
from frisch.analyses.registry import ANALYSES
from frisch.io.cells import delimited
from frisch.io.project import load, save
from support.damage import damaged

MAX_BYTES = 2**31
MAX_SECONDS = 60
GOOD = ("read", "refused")
# A small text then goes the way of a long one, through pandas in blocks.
_AS_IF_LONG = patch.multiple(delimited, MAX_SHORT_TEXT=100, HEAD_SIZE=60, _block_size=lambda width: 100)


class Trial(NamedTuple):
    """`outcome` is one of GOOD, "traceback", "crash" or "hang". The file is kept unless it is good."""

    sample: str
    file: str
    outcome: str
    detail: str


def fuzz(samples, seeds, folder):
    """A Trial for each sample and seed, from one child at a time."""
    cases = [(str(sample), seed) for seed in seeds for sample in samples]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    while cases:
        command = [sys.executable, "-m", "support.fuzzing", folder]
        child = subprocess.run(command, input=json.dumps(cases).encode(), capture_output=True, env=environment)
        trials = [Trial(*json.loads(line)) for line in child.stdout.splitlines() if line.startswith(b'["')]
        if len(trials) < len(cases):
            sample, seed = cases[len(trials)]
            errors = child.stderr.decode(errors="replace")[-3000:]
            outcome = "hang" if "Timeout (" in errors else "crash"
            trials.append(Trial(sample, str(_written(Path(sample), seed, folder)), outcome, errors))
        yield from trials
        cases = cases[len(trials) :]


def _written(sample, seed, folder):
    suffix, content = damaged(sample, Random(f"{sample.name} {seed}"))
    path = Path(folder, f"{seed}-{sample.name}").with_suffix(suffix)
    path.write_bytes(content)
    return path


def use(path):
    """What the window does with a file before any analysis."""
    if path.suffix != ".frisch":
        return frisch.read(path).covariance
    project = load(path)
    for analysis in ANALYSES:
        project.options_for(analysis)
    save(project, path.with_name("saved again"))
    load(path.with_name("saved again"))
    data = project.selected
    return project.selection.candidates, data.describe_steps(), data.notes, data.row_names, data.covariance


def _outcome(path):
    try:
        use(path)
    except frisch.InputError as error:
        return "refused", str(error)
    except BaseException:
        return "traceback", traceback.format_exc()
    return "read", ""


def _try_each(cases, folder):
    # Windows has no such limit, and macOS refuses one.
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
    warnings.simplefilter("error", RuntimeWarning)
    faulthandler.enable()
    for sample, seed in cases:
        path = _written(Path(sample), seed, folder)
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
        with _AS_IF_LONG if seed % 3 == 2 else nullcontext():
            outcome, detail = _outcome(path)
        print(f"\n{json.dumps([sample, str(path), outcome, detail])}", flush=True)
        if outcome in GOOD:
            path.unlink()


if __name__ == "__main__":
    _try_each(json.load(sys.stdin), sys.argv[1])
