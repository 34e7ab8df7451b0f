"""Mehrotra's predictor-corrector method with the HKM direction, on the standard form.

    shares        u, always strictly feasible          multiplier   X > 0, for the constraint Z(u) >= 0
    bound_slacks  s > 0, from u to its finite bounds   bound_duals  y > 0, for those bounds

The central path is X Z = t I and y s = c t, with linear - quadratic u - diag(G X G*) + y' ds/du = 0. Its Newton matrix
is the entrywise product of G X G* and G inv(Z) G*, so a step takes a few products and factorisations of order n.
The complementarity is trace(X Z), and the dual diagonal is diag(G X G*).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from frisch.base.arrays import EPS, Array, squared_norms
from frisch.base.steps import OnStep, Step
from frisch.solvers import lapack
from frisch.solvers.interior_point.slack import diagonal_of, entrywise, row_products
from frisch.solvers.interior_point.standard_form import StandardForm
from frisch.solvers.interior_point.step_length import extreme_rates

SOLVING = Step(stage="Solving")
_RETREATS = 0.8 ** np.arange(20)
# c. Steps are seldom cut short by a limit, so a path that runs nearer to the limits takes fewer of them.
_LIMIT_WEIGHT = 0.2
# From a start near the optimum, X gains a multiple of inv(Z). Its share of the trace is held to the first of these if
# the start is accurate, and to the second if it is rough.
_SPREADS = 0.1, 0.3


class Breakdown(Exception):
    """Rounding error allows no further step."""


class Start(NamedTuple):
    """A point near the optimum: shares, a factor of the multiplier, and a feasible `centre` at the distance `margin`.

    The shares may be infeasible, by about `error` times the margin.
    """

    shares: Array
    factor: Array
    centre: Array
    margin: float
    error: float


def factor_newton_matrix(fill: Callable[[], Array]) -> Array:
    """Factor the matrix that `fill` makes. At a degenerate optimum it is singular, and its diagonal is raised."""
    for ridge in (0, 1e-14, 1e-12, 1e-9, 1e-6):
        matrix = fill()
        if ridge:
            diagonal_of(matrix)[:] *= 1 + ridge
        if lapack.cholesky(matrix):
            return matrix
    raise Breakdown


class PathFollower:
    """One primal-dual iterate and its work space. `on_step` is called between the long operations of a step."""

    def __init__(self, form: StandardForm, on_step: OnStep, start: Start | None = None) -> None:
        self.form = form
        self.on_step = on_step
        below = np.flatnonzero(np.isfinite(form.lower))
        above = np.flatnonzero(np.isfinite(form.upper))
        self._limited = np.concatenate([below, above])
        self._signs = np.repeat([1.0, -1.0], [len(below), len(above)])
        self._limits = np.concatenate([form.lower[below], form.upper[above]])
        constant = form.slack.constant
        # As one block the work space is mapped in large pages, which is quicker.
        space = np.empty((6, *constant.shape), constant.dtype)
        self._slack_factor, self._multiplier_factor, self.inverse, self.multiplier, self._change, self._work = space
        self._newton = np.empty(constant.shape)
        self.shares = np.zeros(len(constant))
        self.bound_duals: Array
        self.multiplier[:] = 0
        if start and (shares := self._shares_near(start)) is not None:
            self._start_warm(shares, start.factor, float(np.clip(3 * start.error, *_SPREADS)))
        else:
            self._start_cold()

    def active_bounds(self) -> Array:
        """For each variable, -1 if it is heading for its lower limit, 1 for its upper limit, and 0 for neither."""
        return np.sign(self._scatter(-1.0 * (self.bound_slacks < self.bound_duals)))

    def step(self) -> None:
        form = self.form
        slack = form.slack
        gradient = form.linear - form.quadratic * self.shares
        barrier_diagonal = form.quadratic + self._scatter(self._signs * self.bound_duals / self.bound_slacks)
        lifted = slack.lifted(self.multiplier), slack.lifted(self.inverse)

        def newton_matrix() -> Array:
            diagonal_of(entrywise(*lifted, out=self._newton))[:] += barrier_diagonal
            return self._newton

        solve = lapack.solver(factor_newton_matrix(newton_matrix))
        self.on_step(SOLVING)
        target, bound_terms, shortest = self._predict(solve(gradient))
        curvature = 2 * row_products(slack.rows(self._work), slack.rows(self.inverse))
        du = solve(gradient - target * lifted[1].diagonal().real - curvature + self._scatter(bound_terms))
        self._correct(du, target, bound_terms, step_fraction=0.85 + 0.14 * shortest)

    def _predict(self, du: Array) -> tuple[float, Array, float]:
        """The predictor step, toward t = 0. Returns the corrector's t, its bound terms, and this step's length.

        The second-order error in X Z is left in the work space, for the corrector to make up.
        """
        slack = self.form.slack
        x = self.multiplier
        s = self.bound_slacks
        y = self.bound_duals
        ds = self._signs * du[self._limited]
        dy = -y - y / s * ds
        half = slack.removed(du / 2)
        dx = self._change
        slack.times(x, half, self._work)
        np.negative(x, out=dx)
        lapack.add_products(dx, self._work, self.inverse)
        lapack.mirror(dx)
        slack.times(dx, half, self._work)
        self.on_step(SOLVING)
        least, most = extreme_rates(self._slack_factor, half, 6, self.inverse)
        # Near the path the relative changes in X and Z add up to -I, so one spectrum gives both lengths.
        primal = 1 / max(1, 1 - 2 * least, -(dy / y).min(initial=0))
        dual = 1 / max(1, 2 * most, -(ds / s).min(initial=0))
        total = self.complementarity + y @ s
        shortest = min(primal, dual)
        reached = (
            (1 - primal) * self.complementarity
            + (primal - dual) * (self.dual_diagonal @ du)
            - primal * dual * (slack.diagonal(dx) @ du)
            + (y + primal * dy) @ (s + dual * ds)
        )
        centring = min(1, max(reached / total, 0) ** max(1.5, 3 * shortest**2))
        target = centring * total / (len(x) + len(s))
        return float(target), (_LIMIT_WEIGHT * target - dy * ds) / s, shortest

    def _correct(self, du: Array, target: float, bound_terms: Array, step_fraction: float) -> None:
        """The corrector step: all of it, or `step_fraction` of the way to the boundary."""
        slack = self.form.slack
        x = self.multiplier
        s = self.bound_slacks
        y = self.bound_duals
        dx = self._change
        ds = self._signs * du[self._limited]
        dy = bound_terms - y - y / s * ds
        half = slack.removed(du / 2)
        slack.times(x, half, dx)
        self._work += dx
        np.multiply(self.inverse, target, out=dx)
        dx -= x
        lapack.add_products(dx, self._work, self.inverse)
        lapack.mirror(dx)
        self.on_step(SOLVING)
        shrinking = -extreme_rates(self._multiplier_factor, dx, 11)[0]
        closing = 2 * extreme_rates(self._slack_factor, half, 11, self.inverse)[1]
        primal = step_fraction / max(step_fraction, shrinking, -(dy / y).min(initial=0))
        dual = step_fraction / max(step_fraction, closing, -(ds / s).min(initial=0))
        if self.form.quadratic.any():
            primal = dual = min(primal, dual)
        self._move_shares(du, dual)
        self.on_step(SOLVING)
        self.bound_duals = y + self._move_multiplier(primal) * dy

    def _start_cold(self) -> None:
        form = self.form
        if not lapack.cholesky(form.slack.at(self.shares, self._work)):
            raise Breakdown
        rate = extreme_rates(self._work, form.slack.removed(self.shares + 1), 8)[1]
        self._move_shares(np.minimum(0.9 / rate, form.upper / 2), 1)
        # X starts on the path, and as near to feasible as that allows.
        dual_diagonal = form.slack.diagonal(self.inverse)
        level = float((np.abs(form.linear) / dual_diagonal).mean()) or 1.0
        self.bound_duals = np.maximum(self._signs * (level * dual_diagonal - form.linear)[self._limited], 0.3 * level)
        self._change[:] = self.inverse
        self._move_multiplier(level)

    def _shares_near(self, start: Start) -> Array | None:
        """Shares between the start's and its centre that are well clear of the boundary and of the limits."""
        form = self.form

        def backed_off(share: float) -> Array:
            room = np.minimum(share * start.margin, form.upper - form.lower) / 4
            shares: Array = start.shares + share * (start.centre - start.shares)
            return shares.clip(form.lower + room, form.upper - room)

        share = start.error
        while share < 1:
            if lapack.cholesky(form.slack.at(backed_off(share / 2), self._work)):
                return backed_off(share)
            self.on_step(SOLVING)
            share *= 3
        return None

    def _start_warm(self, shares: Array, factor: Array, spread: float) -> None:
        """X is the start's, plus enough of inv(Z) that no product of eigenvalues is far below the mean."""
        form = self.form
        self._move_shares(shares, 1)
        total = float(squared_norms(factor).sum())
        inverse_total = float(self.inverse.trace().real)
        complementarity = float(row_products(factor, form.slack.applied(shares, factor)).sum())
        level = min(1.5 * complementarity / len(shares), spread * total / inverse_total)
        excess = -self._signs * form.slope(shares, factor)[self._limited]
        self.bound_duals = np.maximum(excess * (self.bound_slacks < excess), _LIMIT_WEIGHT * level / self.bound_slacks)
        lapack.add_products(self.multiplier, factor * ((1 - level * inverse_total / total) / 2), factor)
        lapack.mirror(self.multiplier)
        self._change[:] = self.inverse
        self._move_multiplier(level)

    def _move_shares(self, direction: Array, length: float) -> None:
        for retreat in _RETREATS:
            shares = self.shares + length * retreat * direction
            if lapack.cholesky(self.form.slack.at(shares, self._slack_factor)):
                break
        else:
            raise Breakdown
        self.shares = shares
        self.bound_slacks = np.maximum(self._signs * (shares[self._limited] - self._limits), EPS**2)
        np.copyto(self.inverse, self._slack_factor)
        lapack.invert(self.inverse)

    def _move_multiplier(self, length: float) -> float:
        """Move X by up to `length` and measure the new iterate. Returns the length taken."""
        for retreat in _RETREATS:
            moved = np.multiply(self._change, float(length * retreat), out=self._work)
            moved += self.multiplier
            np.copyto(self._multiplier_factor, moved)
            if lapack.cholesky(self._multiplier_factor):
                break
        else:
            raise Breakdown
        self._work = self.multiplier
        self.multiplier = moved
        slack = self.form.slack
        self.dual_diagonal = slack.diagonal(moved)
        # This is a difference of two large numbers, so it is never known to be less than their rounding error.
        taken = float(self.dual_diagonal @ self.shares)
        self.complementarity = abs(float(row_products(moved, slack.constant).sum()) - taken) + EPS * abs(taken)
        self.duality_gap = self.form.duality_gap(self.shares, self.dual_diagonal, self.complementarity)
        self.gap = self.duality_gap / self.form.size(self.shares)
        return float(length * retreat)

    def _scatter(self, values: Array) -> Array:
        """For each variable, the signed sum over its limits."""
        return np.bincount(self._limited, self._signs * values, len(self.shares))
