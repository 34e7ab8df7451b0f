"""Conjugate gradients on a thin factor Y of the multiplier, X = Y Y*.

At the optimum X seldom has a rank above the root of n, so a step needs only the product of an n x n matrix with a few
columns. The steps lower an augmented Lagrangian, whose gradient is Z(u) Y at the shares

    u = argmax (linear - diag(G X G*)) @ u - quadratic @ u**2 / 2 - stiffness @ (u - anchor)**2 / 2  within the limits,

while the anchor drifts after u. The preconditioner is inv(M), for the slack M at a feasible centre. Z(u) differs from M
by a diagonal, so carrying M Y along with Y leaves one product to a step. Nothing here is proved, and it runs in single
precision.
"""

import math

import numpy as np

from frisch.base.arrays import EPS, Array, inner
from frisch.base.limits import threads_for
from frisch.base.steps import OnStep
from frisch.solvers import lapack
from frisch.solvers.interior_point.path_following import SOLVING, Breakdown
from frisch.solvers.interior_point.standard_form import StandardForm

# These were tuned on simulated samples and exact models of 60 to 600 variables, and on real correlation matrices.
_STEPS = 8
_POWER_STEPS = 4
# The penalty's curvature as a multiple of M's, and the share of the way to u that the anchor moves in a step.
_PENALTY = 0.65
_DRIFT = 0.3
# Z(u) is indefinite on the way. Its curvature is taken to be at least this share of M's.
_MIN_CURVATURE = 0.2
_SINGLE_EPS = float(np.finfo(np.float32).eps)


class FactorSearch:
    """One iterate. It holds (G Y)* and its image under M, and measures the shares from the centre.

    It raises Breakdown when single precision overflows or runs out.
    """

    @np.errstate(all="ignore")
    def __init__(self, form: StandardForm, on_step: OnStep) -> None:
        self.form = form
        self.on_step = on_step
        constant = form.slack.constant
        n = len(constant)
        self._kind = np.dtype(np.complex64 if np.iscomplexobj(constant) else np.float32)
        bears_single = form.slack.rounding * _SINGLE_EPS / EPS < 1
        self._factor_kind = self._kind if bears_single else constant.dtype
        if not self._centre_on(np.zeros(n)):
            raise Breakdown
        self.width = int(n**0.5) + 4
        self._point: Array = np.empty((2, self.width, n), self._kind)
        self._direction = np.zeros_like(self._point)
        factor, image = self._point
        self._last_gradient = np.zeros_like(factor)
        self._last_size = np.inf
        factor[:] = np.random.default_rng(0).standard_normal(factor.shape, np.float32)
        linear, _, lower, upper = self._vectors
        weights = linear.clip(1e-6)
        for _ in range(_POWER_STEPS):
            np.multiply(factor, np.sqrt(weights / _column_products(factor, factor)), out=image)
            factor[:] = lapack.product(image, self._preconditioner)
        self._point *= (weights.sum() / inner(factor, factor)) ** 0.5
        self._shares = self._anchor = np.full(n, self.margin, np.float32).clip(lower, upper)

    @property
    def shares(self) -> Array:
        """The estimate of the optimum, which need not be feasible."""
        shares: Array = (self.centre + self._shares).clip(self.form.lower, self.form.upper)
        return shares

    @property
    def complementarity(self) -> float:
        """trace(X M)."""
        return inner(*self._point)

    @property
    def margin(self) -> float:
        """The mean eigenvalue of M where X lies: how far the centre is from the boundary."""
        return self.complementarity / max(inner(self._point[0], self._point[0]), EPS**2)

    @property
    def crowding(self) -> float:
        """About how many eigenvalues of M are no larger than the margin. The preconditioner cannot tell them apart."""
        return self.margin * float(self._preconditioner.trace().real)

    @property
    def gap(self) -> float:
        """The relative duality gap between the centre and X."""
        dual_diagonal = _column_products(self._point[0], self._point[0])
        return self.form.duality_gap(self.centre, dual_diagonal, self.complementarity) / self.form.size(self.centre)

    def active_bounds(self) -> Array:
        """For each variable, -1 if it is at its lower limit, 1 at its upper limit, and 0 for neither."""
        _, _, lower, upper = self._vectors
        active: Array = (self._shares >= upper) * 1.0 - (self._shares <= lower)
        return active

    def axes(self) -> tuple[Array, Array]:
        """The eigenvalues of X, largest first, and Y turned so that its columns are the eigenvectors' multiples."""
        factor = self.form.slack.divided(self._inverse, *self._point).astype(self.form.slack.constant.dtype)
        gram = lapack.product(factor, factor, adjoint_right=True)
        with threads_for(self.width):
            values, turn = np.linalg.eigh(gram)
        return values[::-1], lapack.product(factor, turn[:, ::-1], adjoint_left=True)

    @np.errstate(all="ignore")
    def advance(self) -> float:
        """Take a round of steps. Returns the residual: the size of the last gradient, relative to that of M Y."""
        linear, quadratic, lower, upper = self._vectors
        factor, image = self._point
        along, image_along = self._direction
        conditioned, gradient = pull = np.empty_like(self._point)
        lengths = np.maximum(_column_products(factor, factor), linear - quadratic * self._anchor)
        stiffness = lengths.clip(1e-20) * self._preconditioner.diagonal().real / _PENALTY
        reach = 1 / (stiffness + quadratic)
        for _ in range(_STEPS):
            self.on_step(SOLVING)
            wanted = (stiffness * self._anchor + linear - _column_products(factor, factor)) * reach
            self._shares = shares = np.minimum(np.maximum(wanted, lower), upper)
            np.subtract(image, factor * shares, out=gradient)
            conditioned[:] = lapack.product(gradient, self._preconditioner)
            size = inner(conditioned, gradient)
            if not size > 0:
                raise Breakdown
            self._turn(pull, size)
            crossed = _column_products(factor, along)
            plain = inner(along, image_along)
            curvature = max(plain - inner(along * shares, along), _MIN_CURVATURE * plain)
            curvature += 2 * float((crossed * reach * (shares == wanted)) @ crossed)
            if not 0 < curvature < np.inf:
                raise Breakdown
            self._point -= self._direction * (inner(gradient, along) / curvature)
            self._anchor = self._anchor + _DRIFT * (shares - self._anchor)
        if not 0 < self.complementarity < np.inf:
            raise Breakdown
        return math.sqrt(size / self.complementarity)

    @np.errstate(all="ignore")
    def recentre(self, kept: float) -> bool:
        """Move the centre toward the anchor, leaving the share `kept` of the way. False if that is not feasible."""
        old = self.centre
        if not self._centre_on(old + (1 - kept) * self._anchor):
            return False
        moved = (self.centre - old).astype(np.float32)
        self._anchor = self._anchor - moved
        self._shares = self._shares - moved
        factor, image = self._point
        image -= factor * moved
        # The subtraction cancels digits, and the two must go on matching.
        factor[:] = lapack.product(image, self._preconditioner)
        return True

    def _turn(self, pull: Array, size: float) -> None:
        """Polak and Ribiere's direction, from the gradient and its preconditioned form."""
        conditioned, gradient = pull
        self._direction *= max(0, size - inner(conditioned, self._last_gradient)) / self._last_size
        self._direction += pull
        self._last_gradient[:] = gradient
        self._last_size = size

    def _centre_on(self, shares: Array) -> bool:
        form = self.form
        centre = shares.clip(form.lower, form.upper)
        inverse = form.slack.at(centre, np.empty_like(form.slack.constant, self._factor_kind))
        if not lapack.cholesky(inverse):
            return False
        self.on_step(SOLVING)
        lapack.invert(inverse)
        self.centre = centre
        self._inverse = inverse
        self._preconditioner = form.slack.lifted(inverse).astype(self._kind, copy=False)
        vectors = form.linear - form.quadratic * centre, form.quadratic, form.lower - centre, form.upper - centre
        self._vectors = np.array(vectors, np.float32)
        # The next direction starts afresh.
        self._last_size = np.inf
        return True


def _column_products(left: Array, right: Array) -> Array:
    """The real part of diag(left* @ right)."""
    sums: Array = np.einsum("ki,ki->i", left.conj(), right).real
    return sums
