"""Move the noise a little, so that the signal has exactly a given rank."""

import numpy as np

from frisch.arrays import Array
from frisch.solvers import lapack
from frisch.solvers.slack import Slack, diagonal_of, entrywise
from frisch.solvers.standard_form import coordinates


def polish(
    matrix: Array,
    noise: Array,
    rank: int,
    *,
    lower: Array | float = 0.0,
    upper: Array | float = np.inf,
    max_steps: int = 30,
) -> Array | None:
    """Noise near `noise` and within the limits, whose signal is positive semidefinite with rank `rank` or less.

    Both hold to rounding level. None means that no such noise was found, not that none exists.
    """
    lower, upper = np.full(len(noise), lower, float), np.full(len(noise), upper, float)
    place = coordinates(np.asarray(matrix, np.result_type(matrix, float)), lower, lower < upper)
    nullity = max(place.rank - rank, 0)
    if nullity > len(place.free):
        return None
    if not len(place.free):
        return place.origin
    limits = place.shares(lower), place.shares(upper)
    shares = flatten(place.slack, place.shares(noise), nullity, *limits, max_steps)
    return None if shares is None else place.noise(shares).clip(lower, upper)


def flatten(slack: Slack, shares: Array, nullity: int, lower: Array, upper: Array, max_steps: int) -> Array | None:
    """Gauss-Newton steps of least length that bring the `nullity` lowest eigenvalues of Z(u) to zero."""
    shares = shares.clip(lower, upper)
    best, least, setbacks = shares, np.inf, 0
    for _ in range(max_steps):
        values, vectors = np.linalg.eigh(slack.at(shares))
        count = max(nullity, int((values < 0).sum()))
        residual = float(np.abs(values[:count]).max(initial=0))
        setbacks += residual > 0.9 * least
        if residual < least:
            best, least = shares, residual
        if least <= slack.rounding / 16 or setbacks > (0 if least <= slack.rounding else 2):
            break
        rows = slack.rows(vectors[:, :count])
        projector = rows @ rows.conj().T
        shares = _limited_step(
            entrywise(projector, projector), np.abs(rows) ** 2 @ values[:count], shares, lower, upper
        )
    return best if least <= slack.rounding else None


def _limited_step(gram: Array, pull: Array, shares: Array, lower: Array, upper: Array) -> Array:
    """Solve gram @ step = pull, and again without the variables that this takes past a limit."""
    ridge = 1e-14 * len(gram) * gram.diagonal().max()
    moved, moving = shares.copy(), np.arange(len(shares))
    while len(moving):
        system = gram[np.ix_(moving, moving)]
        diagonal_of(system)[:] += ridge
        if not lapack.cholesky(system):
            break
        wanted = shares[moving] + lapack.solve(system, (pull - gram @ (moved - shares))[moving])
        allowed = wanted.clip(lower[moving], upper[moving])
        stopped = allowed != wanted
        if not stopped.any():
            moved[moving] = wanted
            break
        moved[moving[stopped]] = allowed[stopped]
        moving = moving[~stopped]
    return moved
