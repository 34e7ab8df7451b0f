"""Refinement of a nearly optimal point, by Newton's method on the optimality conditions.

With k null vectors V and the multiplier X = V W V*, for a k x k matrix W, the conditions are

    Z(u) V = 0,    linear - quadratic u = diag(G X G*) for each u that is not at a limit.

An interior point reaches the optimal value much sooner than the optimal u. This gives u to rounding level, with the
signal's rank exactly, for less than the cost of the last few steps along the path.
"""

from typing import NamedTuple

import numpy as np

from frisch.base.arrays import Array, hermitian_part, minus_diagonal, plus_diagonal, squared_norms
from frisch.base.limits import threads_for
from frisch.base.steps import OnStep
from frisch.solvers import lapack
from frisch.solvers.interior_point.path_following import SOLVING, Breakdown, PathFollower, factor_newton_matrix
from frisch.solvers.interior_point.slack import diagonal_of, entrywise, row_products
from frisch.solvers.interior_point.standard_form import StandardForm
from frisch.solvers.lapack import product

# An eigenvector is surely null if its multiplier is this many times its eigenvalue, and surely not in the reverse case.
# A jump by this factor from one eigenvalue to the next marks the end of the null space too.
_CLEAR = 50.0
# How much more the constraint V* Z V = 0 weighs in a step than the curvature along it does.
_PENALTY = 1e8
_MAX_STEPS = 24
# Steps in the shares: the longest that is worth following, the longest last one, and one that ends the iteration.
_MAX_MOVE = 0.5
_NEARLY_SETTLED = 1e-6
_SETTLED = 1e-12


class Answer(NamedTuple):
    """A solution in standard form. The multiplier is `factor @ factor*`. `accuracy` estimates the shares' error."""

    shares: Array
    factor: Array
    duality_gap: float
    nullity: int | None
    accuracy: float

    def moved(self, form: StandardForm, shares: Array, tolerance: float) -> "Answer | None":
        """The same bound at other feasible shares, unless that would give up the tolerance."""
        duality_gap = abs(self.duality_gap + form.value(self.shares) - form.value(shares))
        kept = duality_gap <= max(self.duality_gap, tolerance * form.size(shares))
        return self._replace(shares=shares, duality_gap=duality_gap) if kept else None


def refine(path: PathFollower, tolerance: float, *, only_if_clear: bool) -> Answer | None:
    """Refine an iterate, trying the nullities that it suggests, largest first. None if none of them succeeds."""
    slack = path.form.slack
    values, vectors = _lowest_eigenpairs(path, rough=only_if_clear)
    path.on_step(SOLVING)
    multiplier = product(vectors, product(path.multiplier, vectors), adjoint_left=True)
    dual_values = multiplier.diagonal().real
    by_odds = [
        int((values < np.maximum(dual_values * odds, slack.precision)).sum()) for odds in (_CLEAR, 1, 1 / _CLEAR)
    ]
    jumps = np.diff(np.log(values[: by_odds[0] + 1].clip(slack.precision)))
    by_jump = [int(jumps.argmax()) + 1] if jumps.max(initial=0) > np.log(_CLEAR) else []
    for k in by_jump if only_if_clear else sorted({*by_jump, *by_odds}, reverse=True):
        guess = path.shares, path.active_bounds(), vectors[:, :k], multiplier[:k, :k]
        if answer := attempt(path.form, *guess, tolerance, path.on_step):
            return answer
    return None


def resume(form: StandardForm, last: Answer, tolerance: float, on_step: OnStep) -> Answer | None:
    """Start from the optimum of a program nearby. This can succeed if the nullity is the same, or one more."""
    if not last.nullity or last.factor.shape[1] != last.nullity:
        return None
    with threads_for(last.nullity):
        null, sizes, _ = np.linalg.svd(last.factor, full_matrices=False)
    active = (last.shares >= form.upper) * 1.0 - (last.shares <= form.lower)
    if answer := attempt(form, last.shares, active, null, np.diag(sizes**2), tolerance, on_step):
        return answer
    # The next eigenvalue may have reached zero on the way.
    null = np.linalg.eigh(form.slack.at(last.shares))[1][:, : last.nullity + 1]
    root = product(null, last.factor, adjoint_left=True)
    return attempt(form, last.shares, active, null, product(root, root, adjoint_right=True), tolerance, on_step)


def attempt(
    form: StandardForm,
    shares: Array,
    active: Array,
    null: Array,
    multiplier: Array,
    tolerance: float,
    on_step: OnStep,
    max_move: float = _NEARLY_SETTLED,
) -> Answer | None:
    """Newton's method from a guess at u, its active bounds, V and W. None unless the rank and the gap are proved.

    The last step must be no longer than `max_move`.
    """
    try:
        answer = _newton(form, shares, active, null, multiplier, max_move, on_step)
    except Breakdown:
        return None
    return answer if answer and answer.duality_gap <= tolerance * form.size(answer.shares) else None


def _lowest_eigenpairs(path: PathFollower, *, rough: bool) -> tuple[Array, Array]:
    """Enough eigenpairs of Z to hold the null space, whose dimension is below sqrt(2 n) unless a model fits exactly."""
    slack = path.form.slack.at(path.shares)
    n = len(slack)
    width = int((2 * n) ** 0.5) + 6
    # The participation ratio of inv(Z) tends to a lower limit on the nullity.
    spread = path.inverse.trace().real ** 2 / row_products(path.inverse, path.inverse).sum()
    if 3 * width < n and spread < width:
        basis = np.random.default_rng(0).standard_normal((n, width))
        for _ in range(2):
            image = product(path.inverse, basis)
            with threads_for(width):
                basis = np.linalg.qr(image)[0]
        small = product(basis, product(slack, basis), adjoint_left=True)
        with threads_for(width):
            values, vectors = np.linalg.eigh(small)
        if rough or values[-1] ** 2 > _CLEAR * path.complementarity / n:
            return values, product(basis, vectors)
    return np.linalg.eigh(slack)


def _newton(
    form: StandardForm, shares: Array, active: Array, null: Array, multiplier: Array, max_move: float, on_step: OnStep
) -> Answer | None:
    """Active-set Newton. `active` guesses each variable's bound: -1 for the lower, 1 for the upper, 0 for neither.

    The constraint on V* Z V has k (k + 1) / 2 equations, which may be far more or fewer than the unknowns. A penalty
    with a multiplier update covers both cases with one n x n matrix, which is kept for as long as it converges fast.
    """
    slack = form.slack
    null = np.ascontiguousarray(null)
    sizes = [np.inf, np.inf]
    stale = True
    solve = None
    least = size = _MAX_MOVE / 4
    first_shares = shares
    for _ in range(_MAX_STEPS):
        if solve is None:
            held = active != 0
            shares = _at_bounds(form, shares, active < 0, active > 0)
        on_step(SOLVING)
        if stale:
            inverse = _inverse_outside(slack.at(shares), null)
        residual = slack.applied(shares, null)
        null = null - product(inverse, residual)
        on_step(SOLVING)
        compressed = hermitian_part(product(null, residual, adjoint_left=True))
        rows = slack.rows(null)
        if stale:
            # The penalty magnifies any mismatch with the matrix, so its terms keep to these rows.
            anchor = rows
            system, penalty, scale = _newton_matrix(form, anchor, multiplier, inverse)
        on_step(SOLVING)
        if stale or solve is None:
            solve = lapack.solver(_factor_without(system, held))
        slope = form.linear - form.quadratic * shares - row_products(product(rows, multiplier), rows)
        right_side = slope + penalty * row_products(product(anchor, compressed), anchor)
        move = solve(np.where(held, 0, right_side))
        shares = shares + move
        update = penalty * hermitian_part(product(anchor, anchor * move[:, None], adjoint_left=True) - compressed)
        multiplier = multiplier + update
        before = size
        size = float(np.abs(move).max())
        if size > max(4 * least, 1e-4):
            return None
        least = min(least, max(size, before))
        slope[held] -= row_products(product(anchor[held], update), anchor[held])
        crossed = (shares > form.upper + slack.precision) * 1.0 - (shares < form.lower - slack.precision)
        guess = np.where(active * slope < -max(1e-10, size), 0, active) + crossed
        if (guess != active).any():
            active = guess
            solve = None
            sizes = [np.inf, np.inf]
            stale = False
            continue
        # The null vectors lag the shares by a step, so progress is judged over two.
        slow = size > sizes[-2] / 100
        # A move leaves an error in the multiplier that grows with the curvature.
        settled = max(_SETTLED / max(scale / 100, 1), slack.precision / 16)
        if size < settled or (slow and size < 1e-10):
            break
        # A multiplier that settles with a negative eigenvalue means that the nullity is too high.
        if size < 1e-4 and sizes[-1] < np.inf and not lapack.cholesky(plus_diagonal(multiplier, 1e3 * size + 1e-6)):
            fewer = _without_surplus(null, multiplier)
            return fewer and _newton(form, first_shares, active, *fewer, max_move, on_step)
        # A variable whose weight is lost beside the ridge creeps on at a steady pace.
        if all(abs(earlier - size) < size / 20 for earlier in sizes[-2:]):
            break
        stale = slow and not stale
        sizes.append(size)
    if size > max(max_move, slack.precision):
        return None
    return _checked(form, shares, null, multiplier, inverse, size, on_step)


def _without_surplus(null: Array, multiplier: Array) -> tuple[Array, Array] | None:
    """V and W with one dimension less, if W has just one negative eigenvalue and others beside it."""
    with threads_for(len(multiplier)):
        values, vectors = np.linalg.eigh(multiplier)
    if len(values) < 2 or values[1] <= 0:
        return None
    return product(null, vectors[:, 1:]), np.diag(values[1:]).astype(multiplier.dtype)


def _inverse_outside(work: Array, null: Array) -> Array:
    """Overwrite Z with its inverse on the complement of its near null space."""
    lapack.add_products(work, null / 2, null)
    if not lapack.cholesky(work):
        raise Breakdown
    lapack.invert(work, whole=False)
    lapack.add_products(work, null / -2, null)
    lapack.mirror(work)
    return work


def _newton_matrix(form: StandardForm, rows: Array, multiplier: Array, inverse: Array) -> tuple[Array, float, float]:
    """The matrix, the weight of the penalty in it, and the mean curvature."""
    system = product(product(rows, 2 * multiplier), rows, adjoint_right=True)
    system = entrywise(system, form.slack.lifted(inverse), out=_if_real(system))
    curvature = diagonal_of(system)
    curvature += form.quadratic
    scale = float(np.abs(curvature).mean()) + 1e-3
    projector = product(rows, rows, adjoint_right=True)
    gram = entrywise(projector, projector, out=_if_real(projector))
    penalty = _PENALTY * scale / (float(gram.diagonal().max()) or 1.0)
    gram *= penalty
    system += gram
    curvature += 1e-14 * _PENALTY * scale
    return system, penalty, scale


def _if_real(spent: Array) -> Array | None:
    """An array to write a real result over. Mapping a new one would take longer than filling it."""
    return None if np.iscomplexobj(spent) else spent


def _factor_without(system: Array, held: Array) -> Array:
    def fill() -> Array:
        matrix = system.copy()
        matrix[held] = matrix[:, held] = 0
        matrix[held, held] = 1
        return matrix

    return factor_newton_matrix(fill)


def _checked(
    form: StandardForm,
    shares: Array,
    null: Array,
    multiplier: Array,
    inverse: Array,
    accuracy: float,
    on_step: OnStep,
) -> Answer | None:
    """The answer, if its rank is proved: `null` is near orthonormal, and Z is zero on it and definite beside it."""
    slack = form.slack
    shares = _snapped(form, shares)
    on_step(SOLVING)
    matrix = slack.at(shares)
    null = null - product(inverse, product(matrix, null))
    if np.abs(minus_diagonal(product(null, null, adjoint_left=True), 1.0)).sum(axis=0).max(initial=0) > 0.5:
        return None
    residual = product(matrix, null)
    if squared_norms(residual.T).max(initial=0) ** 0.5 > slack.precision:
        return None
    on_step(SOLVING)
    lapack.add_products(matrix, null / 2, null)
    # An eigenvalue this small may be a null one that Newton's method has not quite closed.
    diagonal_of(matrix)[:] -= 1e3 * max(accuracy, _SETTLED)
    if not lapack.cholesky(slack.blurred(matrix, -1)):
        return None
    on_step(SOLVING)
    root = _root(multiplier)
    on_step(SOLVING)
    factor = product(null, root)
    complementarity = abs(float(row_products(factor, product(residual, root)).sum()))
    duality_gap = form.duality_gap(shares, squared_norms(slack.rows(factor)), complementarity)
    return Answer(shares, factor, duality_gap, len(multiplier), max(accuracy, slack.rounding / 16))


def _root(multiplier: Array) -> Array:
    """A square factor of the nearest positive semidefinite matrix."""
    upper = multiplier.copy()
    if lapack.cholesky(upper):
        return np.triu(upper).conj().T
    with threads_for(len(multiplier)):
        values, vectors = np.linalg.eigh(multiplier)
    root: Array = vectors * np.sqrt(values.clip(0))
    return root


def _at_bounds(form: StandardForm, shares: Array, at_lower: Array, at_upper: Array) -> Array:
    capped = np.where(at_upper, form.upper, shares)
    return np.where(at_lower, form.lower, capped)


def _snapped(form: StandardForm, shares: Array) -> Array:
    """Shares within rounding error of a limit are put on it."""
    near = min(form.slack.precision / 2, _SETTLED)
    return _at_bounds(form, shares, shares < form.lower + near, shares > form.upper - near)
