"""The bootstrap, polychoric correlations and rotated factors, against R's psych where it is installed."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import Row, show, timed

import frisch

sys.path.append(str(Path(__file__).parents[1]))
from support.factor_models import five_point

R_TIMING = """
suppressMessages({{library(psych); library(GPArotation)}})
x <- read.table("{path}")
work <- function() suppressWarnings(suppressMessages({call}))
cat(min(replicate({repeats}, system.time(work())[["elapsed"]])))
"""


def psych_time(rows, call, repeats):
    """Seconds, or None without R and psych."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "rows.txt"), rows, "%d")
        script = R_TIMING.format(path=path.as_posix(), call=call, repeats=repeats)
        run = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True)
    return None if run.returncode else float(run.stdout.split()[-1])


def tested_fit(data, **options):
    """psych gives the measures of fit too, and ours wait to be read."""
    return frisch.fit_rank(data, **options).test


def rows():
    answers = five_point(np.random.default_rng(0), 25, 5, 2500)

    def ours(function, repeats, **options):
        return timed(lambda: function(frisch.Dataset.from_observations(answers), **options), repeats)[0]

    seconds = ours(frisch.reliability, 2, bootstrap=1000)
    yield Row("1,000 bootstrap glbs, with alpha and omega; 25 items, 2,500 rows", ours=seconds, must=5)
    factors = {"rank": 5, "method": "ml", "rotation": "oblimin"}
    for job, seconds, call, repeats in (
        ("Polychoric correlations", ours(frisch.polychoric, 3), "polychoric(x)", 1),
        ("5 factors with oblimin", ours(tested_fit, 3, **factors), 'fa(x, 5, fm="ml")', 3),
        (
            "The same, 100 bootstrap draws",
            ours(tested_fit, 2, **factors, bootstrap=100),
            'fa(x, 5, fm="ml", n.iter=100)',
            1,
        ),
    ):
        peer = psych_time(answers, call, repeats)
        yield Row(
            f"{job}; 25 items, 2,500 rows",
            "R psych",
            seconds,
            peer,
            must=2,
            skipped="" if peer else "needs R and psych",
        )


if __name__ == "__main__":
    show(rows())
