"""Maximum likelihood from the rows, against scikit-learn's FactorAnalysis with its defaults.

The note has how much higher the log likelihood of all the rows is at our fit, since the peer may stop short. It also
has our time with the test of fit and the notes, which the peer does not give.
"""

from functools import partial
from importlib.util import find_spec

import numpy as np
from harness import Row, show, timed

import frisch

SHAPES = ((2500, 25, 5), (1000, 200, 10), (200, 5000, 10), (4000, 2000, 10))


def log_likelihood(centred, loadings, noise):
    """Up to a constant. The covariance is scaled by its best factor, so that its divisor does not matter."""
    whitened = centred / np.sqrt(noise)
    axes, sizes, _ = np.linalg.svd(loadings / np.sqrt(noise)[:, None], full_matrices=False)
    distance = (whitened**2).sum() - ((whitened @ axes) ** 2 @ (sizes**2 / (1 + sizes**2))).sum()
    log_determinant = np.log(noise).sum() + np.log1p(sizes**2).sum()
    return -(len(centred) * log_determinant + centred.size * np.log(distance / centred.size)) / 2


def fit(table, rank):
    return frisch.fit_rank(frisch.Dataset.from_observations(table), rank, "ml", rotation=None)


def assessed(table, rank):
    return fit(table, rank).notes


def rows():
    if not find_spec("sklearn"):
        yield Row("Maximum likelihood", "scikit-learn", skipped="needs scikit-learn")
        return
    from sklearn.decomposition import FactorAnalysis

    for n_rows, n, rank in SHAPES:
        table = frisch.simulate(n, rank, n_rows).observations
        repeats = 3 if table.size > 2e6 else 10
        ours, found = timed(partial(fit, table, rank), repeats)
        whole = timed(partial(assessed, table, rank))[0]
        theirs, peer = timed(partial(FactorAnalysis(rank).fit, table), repeats)
        centred = table - table.mean(axis=0)
        best = log_likelihood(centred, found.fitted_loadings * found.data.deviations[:, None], found.noise)
        gain = best - log_likelihood(centred, peer.components_.T, peer.noise_variance_)
        job = f"Maximum likelihood, {n_rows:,} x {n:,}, {rank} factors"
        note = f"log likelihood {gain:+.2g}; {1000 * whole:,.0f} ms with the test and notes"
        yield Row(job, "scikit-learn", ours, theirs, must=2, aim=4, note=note)


if __name__ == "__main__":
    show(rows())
