"""The approach to the optimum on a thin factor, and the hand-over to Newton's method or to the central path.

Each choice here is a guess about speed. Whatever it hands over is proved afterwards, or given up.
"""

import math
from collections.abc import Callable

import numpy as np

from frisch.base.arrays import Array
from frisch.base.steps import OnStep
from frisch.solvers.interior_point.path_following import Breakdown, Start
from frisch.solvers.interior_point.refinement import Answer, attempt
from frisch.solvers.interior_point.standard_form import StandardForm
from frisch.solvers.interior_point.thin_factor import FactorSearch

# These were tuned on simulated samples and exact models of 60 to 600 variables, and on real correlation matrices.
# Until it is small enough for Newton's method, the residual must halve in so many rounds.
_PATIENCE = 3
# The centre moves until the crowding is below this multiple of the root of n.
_MAX_CROWDING = 6.0
# Crowding that outlasts a squared gradient this small, relative to the objective, suggests a wide null space.
_NEAR = 3e-5
# Newton's method is tried from this residual, and from half of it if the nullity is in doubt.
_MAX_RESIDUAL_TO_TRY = 6e-3
_MAX_ATTEMPTS = 3
# Shares that Newton's method leaves still moving are better found by the path.
_MAX_LAST_MOVE = 1e-10
_MAX_RESIDUAL_IF_FULL = 2e-2
# An eigenvalue of X is there to stay if a round leaves this share of it: perhaps, probably, and surely.
_LASTING = 0.7, 0.8, 0.87
_NEGLIGIBLE = 1e-4
# The shares' error is seldom above this many times the residual, as a multiple of the margin.
_ERROR_PER_RESIDUAL = 10.0

Report = Callable[[Array, float], None]


def approach(form: StandardForm, tolerance: float, report: Report, on_step: OnStep) -> Answer | Start | None:
    """The answer, or else a start for the path, or None. `report` gets each feasible centre and its relative gap."""
    try:
        return _approach(FactorSearch(form, on_step), tolerance, report)
    except Breakdown:
        return None


def _approach(search: FactorSearch, tolerance: float, report: Report) -> Answer | Start:
    form = search.form
    sizes = np.zeros(search.width)
    residuals = [math.inf] * _PATIENCE
    try_at = _MAX_RESIDUAL_TO_TRY
    attempts = 0
    # The wider the factor, the more rounds cost as much as a step along the path.
    for _ in range(search.width):
        residual = search.advance()
        error = _ERROR_PER_RESIDUAL * residual
        before = sizes
        sizes, factor = search.axes()
        if residual > max(residuals[-_PATIENCE] / 2, _MAX_RESIDUAL_TO_TRY):
            break
        residuals.append(residual)
        if not search.centre.any() or search.crowding > _MAX_CROWDING * len(factor) ** 0.5:
            if residual**2 * search.complementarity < _NEAR * form.size(search.shares):
                break
            kept = min(max(error, 0.03), 0.2)
            if search.recentre(kept) or search.recentre(kept**0.5):
                report(search.centre, search.gap)
                residuals = [math.inf] * _PATIENCE
            continue
        most, nullity, fewest = (_lasting(sizes, before, share) for share in _LASTING)
        # With no column to spare, the null space may be larger than the factor shows.
        if fewest == search.width and residual < _MAX_RESIDUAL_IF_FULL:
            break
        if residual > (try_at if most == fewest else try_at / 2):
            continue
        null = factor[:, :nullity] / np.sqrt(sizes[:nullity])
        guess = search.shares, search.active_bounds(), null, np.diag(sizes[:nullity]).astype(factor.dtype)
        if answer := attempt(form, *guess, tolerance, search.on_step, _MAX_LAST_MOVE):
            return answer
        try_at = residual / 2
        attempts += 1
        if attempts == _MAX_ATTEMPTS:
            break
    return Start(search.shares, factor, search.centre, search.margin, min(max(error, 1e-4), 0.5))


def _lasting(sizes: Array, before: Array, share: float) -> int:
    """How many eigenvalues of X there are, up to the last that has kept this share of its size."""
    lasting = (sizes > share * before) & (sizes > _NEGLIGIBLE * sizes[0])
    return int(np.flatnonzero(lasting).max(initial=-1)) + 1
