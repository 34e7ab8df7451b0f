"""Verify a witness from the covariance alone. Nothing here trusts, or imports, the code that finds witnesses.

R is the correlation matrix and t the tolerance. LAPACK's eigenvalues and singular values are exact for a matrix within
`rounding` of the one given, so adding that to t puts their errors on the safe side.
"""

import math
from copy import copy
from fractions import Fraction
from functools import cache, partial

import numpy as np

from frisch.base.arrays import EPS, Array
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.certificates import witnesses as w

MAX_EXACT_VARIABLES = 20
_BATCH_NUMBERS = 2**17


class Checker:
    """The verifier of certificates and splits for one matrix. `on_step` is called between batches of a long check."""

    def __init__(
        self, covariance: Array, problem: w.Problem, on_step: OnStep = ignore_step, tolerance: float = w.TOLERANCE
    ) -> None:
        variances = covariance.diagonal().real
        units = np.sqrt(np.where(variances > 0, variances, 1))
        self.covariance = covariance
        self.problem = problem
        self.on_step = on_step
        self.n = len(covariance)
        self.matrix: Array = covariance / units[:, None] / units
        self.tolerance = tolerance
        self._rounding = w.rounding(self.matrix)
        self._spectrum_of_matrix = cache(partial(np.linalg.eigh, self.matrix))

    @property
    def t(self) -> float:
        return self.tolerance + self._rounding * (1 + self.tolerance)

    def within(self, tolerance: float) -> "Checker":
        """The checker at another tolerance. The two share the matrix's eigenvalues."""
        other = copy(self)
        other.tolerance = tolerance
        return other

    def accepts(self, certificate: w.Certificate) -> bool:
        if certificate.as_given and self.tolerance > w.TOLERANCE:
            return False
        with np.errstate(all="ignore"):
            return certificate.bound <= self._proved(certificate)

    def accepts_split(self, loadings: Array, noise: Array) -> bool:
        """Whether standardised loadings and noise are allowed by the problem, and add up to R within the tolerance."""
        if loadings.shape[0] != self.n or noise.shape != (self.n,) or np.iscomplexobj(noise):
            return False
        residual = self.matrix - loadings @ loadings.conj().T - np.diag(noise)
        lost = (loadings.shape[1] + 8) * EPS * float(np.linalg.norm(loadings) ** 2 + np.linalg.norm(noise))
        error = float(np.linalg.norm(residual))
        if error + lost > self.tolerance and error <= self.n**0.5 * self.tolerance:
            error = float(np.abs(np.linalg.eigvalsh(residual)).max())
            lost = (self.n**0.5 + 8) * EPS * float(np.linalg.norm(np.abs(loadings) @ np.abs(loadings).T))
            lost += 4 * (self.n + 4) * EPS * error
        # Noise no larger than the error could be 0, which the dual problem forbids.
        least = {"shapiro": -math.inf, "frisch": 0.0, "dual": 4 * min(error, w.TOLERANCE) + EPS}[self.problem]
        return error + lost <= self.tolerance and bool((noise >= least).all())

    def _proved(self, c: w.Certificate) -> int:
        nonnegative = self.problem != "shapiro"
        match c:
            case w.EigenvalueCount(removed="variance"):
                return int((self._spectrum[0] > 1 + 2 * self.t).sum())
            case w.EigenvalueCount(removed="residual") if nonnegative:
                return int((np.linalg.eigvalsh(self.matrix - np.diag(self._max_noise)) > self.t).sum())
            case w.OffDiagonalRank() if c.rows and c.columns and self._distinct(c.rows + c.columns):
                return int((np.linalg.svd(self.matrix[np.ix_(c.rows, c.columns)], compute_uv=False) > self.t).sum())
            case w.SignPattern() if self._distinct(c.variables) and (c.inverted is None or nonnegative):
                return self._sign_pattern(c)
            case w.NotRankOne() if self._distinct(c.variables):
                return 2 if self._breaks_rule(c) else 0
            case w.TraceBound() if nonnegative:
                return self._trace_bound(c.factor)
            case w.BoxTree() if nonnegative:
                return c.bound if self._tree_refutes(c) else 0
            case w.Blocks(as_given=True) if self._distinct(sum(c.groups, ())) and len(c.groups) == len(c.parts):
                return self._blocks(c)
        return 0

    def _distinct(self, variables: w.Variables) -> bool:
        return len(set(variables)) == len(variables) > 0 and min(variables) >= 0 and max(variables) < self.n

    @property
    def _spectrum(self) -> tuple[Array, Array]:
        return self._spectrum_of_matrix()

    @property
    def _max_noise(self) -> Array:
        values, vectors = self._spectrum
        least = _inverse_diagonal(values + self.t, vectors)[0]
        most: Array = np.where((values[0] + self.t > 0) & (least > 0), 1 / least + 4 * EPS, 1 + self.t)
        return most

    def _sign_pattern(self, c: w.SignPattern) -> int:
        """Entries within an angle a of the axis rule out a rank r with (r + 1) a < pi / 2, up to all but one."""
        size = len(c.variables)
        if c.inverted is None:
            block = np.ix_(c.variables, c.variables)
            entries = -self.matrix[block]
            error_bound = np.full((size, size), self.t)
            zeros = (self.covariance[block] == 0) & c.as_given
        elif self._distinct(c.inverted) and set(c.variables) <= set(c.inverted):
            entries, error_bound = self._inverse(c.variables, c.inverted)
            zeros = np.zeros((size, size), bool)
            if c.as_given and self.problem == "dual":
                zeros = self._zeros_of_inverse(c.variables, c.inverted)
        else:
            return 0
        edges = ~zeros & ~np.eye(size, dtype=bool)
        if c.phases.shape != (size,) or not np.allclose(np.abs(c.phases), 1) or not _connected(edges):
            return 0
        turned = (c.phases[:, None] * entries * c.phases.conj())[edges]
        error_bound = error_bound[edges]
        if not (np.abs(entries[edges]) > error_bound).all():
            return 0
        angles = np.abs(np.angle(turned))
        if np.iscomplexobj(self.matrix):
            angles += np.arcsin(error_bound / np.abs(entries[edges]))
        return min(size - 1, math.ceil(math.pi / 2 / (angles.max(initial=0) + 1e-12)) - 1)

    def _inverse(self, variables: w.Variables, inverted: w.Variables) -> tuple[Array, Array]:
        """Entries of a submatrix's inverse, and how far each can move. If R x_j = e_j + g_j, it moves by p_i* g_j."""
        whole = inverted == tuple(range(self.n))
        matrix = self.matrix if whole else self.matrix[np.ix_(inverted, inverted)]
        values, vectors = self._spectrum if whole else np.linalg.eigh(matrix)
        places = [inverted.index(i) for i in variables]
        columns = vectors @ (vectors[places] / values).conj().T
        residuals = matrix @ columns
        residuals[places, range(len(places))] -= 1
        lengths = np.linalg.norm(columns, axis=0)
        misses = self.t * lengths + np.linalg.norm(residuals, axis=0)
        reach = 1 / (values[0] - self.t) if values[0] > self.t else math.inf
        return columns[places], np.outer(lengths + misses * reach, misses)

    def _zeros_of_inverse(self, variables: w.Variables, inverted: w.Variables) -> Array:
        """A mask of the inverse's exact zeros, by Gauss-Jordan elimination in exact arithmetic."""
        size = len(inverted)
        places = [inverted.index(i) for i in variables]
        if size > MAX_EXACT_VARIABLES or np.iscomplexobj(self.matrix):
            return np.zeros((len(places), len(places)), bool)
        table = np.hstack([self._exact(inverted), np.eye(size, dtype=int).astype(object)[:, places]])
        for k in range(size):
            if table[k, k] <= 0:
                return np.zeros((len(places), len(places)), bool)
            pivot_row = table[k] / table[k, k]
            table -= np.outer(table[:, k], pivot_row)
            table[k] = pivot_row
        return np.asarray(table[places, size:] == 0)

    def _exact(self, variables: w.Variables) -> Array:
        """The real covariances as the decimals that they print as."""
        return np.array([[Fraction(str(self.covariance[i, j])) for j in variables] for i in variables])

    def _breaks_rule(self, c: w.NotRankOne) -> bool:
        r = self.matrix[np.ix_(c.variables, c.variables)]
        t = self.t
        if c.rule == "tetrad":
            limit = t * np.abs(r[:2, 2:]).sum() + 2 * t * t
            return len(r) == 4 and bool(abs(r[0, 2] * r[1, 3] - r[0, 3] * r[1, 2]) > limit)
        if len(r) != 3:
            return False
        cycle = np.array([r[0, 1], r[2, 0], r[1, 2]])
        ij, ik, jk = sizes = np.abs(cycle)
        if c.rule == "product":
            return bool(sizes.min() > t and abs(np.angle(cycle.prod())) > np.arcsin(t / sizes).sum() + 1e-12)
        if self.problem == "shapiro" or min(ij, ik) <= t:
            return False
        if c.as_given and self.problem == "dual" and np.isrealobj(r):
            s = self._exact(c.variables)
            return bool(abs(s[0, 1] * s[0, 2]) >= s[0, 0] * abs(s[1, 2]))
        return bool((ij - t) * (ik - t) > (1 + t) * (jk + t))

    def _trace_bound(self, factor: Array) -> int:
        """With P = inv(R + t I), L = factor factor*: nullity <= sum P_ii (d_i + 2 t); sum L_ii d_i <= tr(L R)."""
        values, vectors = self._spectrum
        if len(factor) != self.n or values[0] + self.t <= 0:
            return 0
        precisions = _inverse_diagonal(values + self.t, vectors)[1]
        diagonal = (np.abs(factor) ** 2).sum(axis=1)
        cut = (factor.conj() * (self.matrix @ factor)).sum().real + self.t * diagonal.sum()
        nullity = (precisions / diagonal).max() * max(cut, 0) + 2 * self.t * precisions.sum()
        return math.ceil(self.n - nullity * (1 + 1e-9)) if math.isfinite(nullity) else 0

    def _tree_refutes(self, c: w.BoxTree) -> bool:
        """Walk the tree a level at a time. A box ruled out here sooner than in the search leaves its children empty."""
        low = np.zeros((1, self.n))
        high = self._max_noise[None].copy()
        done = 0
        duals = iter(c.duals)
        batch = max(1, _BATCH_NUMBERS // self.n**2)
        while len(low):
            variables = c.variables[done : done + len(low)]
            cuts = c.cuts[done : done + len(low)]
            if not len(variables) == len(cuts) == len(low) or variables.max() >= self.n or np.isnan(cuts).any():
                return False
            for start in range(0, len(low), batch):
                self.on_step(Step(stage="Checking the boxes"))
                for _ in range(c.passes):
                    self._shrink(low[start : start + batch], high[start : start + batch], c.bound - 1)
            out = np.asarray((low > high).any(axis=1))
            for box, dual in zip(np.flatnonzero(variables == w.BY_DUAL), duals, strict=False):
                self.on_step(Step(stage="Checking the boxes"))
                out[box] = out[box] or self._dual_refutes(dual, low[box], high[box], c.bound - 1)
            split = variables >= 0
            if not out[~split].all():
                return False
            done += len(low)
            low = low[split].repeat(2, axis=0)
            high = high[split].repeat(2, axis=0)
            first = np.arange(0, len(low), 2)
            variables = variables[split]
            cuts = cuts[split]
            high[first, variables] = np.minimum(high[first, variables], cuts)
            low[first + 1, variables] = np.maximum(low[first + 1, variables], cuts)
        return True

    def _shrink(self, low: Array, high: Array, rank: int) -> None:
        """Cut from each box, in place, what leaves the signal indefinite or of a rank above `rank`."""
        identity = np.eye(self.n)
        live = np.flatnonzero((low <= high).all(axis=1))
        values, vectors = np.linalg.eigh(self.matrix - (low[live, None] - self.t) * identity)
        least = _inverse_diagonal(values, vectors)[0]
        high[live] = np.minimum(high[live], np.where(least > 0, low[live] + 1 / least + 4 * EPS, math.inf))
        low[live[values[:, 0] < 0]] = math.inf

        live = np.flatnonzero((low <= high).all(axis=1))
        values, vectors = np.linalg.eigh(self.matrix - (high[live, None] + self.t) * identity)
        positive = (values > 0).sum(axis=1)
        most = _inverse_diagonal(values, vectors)[1]
        usable = (positive == rank)[:, None] & (most < 0)
        low[live] = np.maximum(low[live], np.where(usable, high[live] + 1 / most - 4 * EPS, 0))
        low[live[positive > rank]] = math.inf

    def _dual_refutes(self, dual: w.BoxDual, low: Array, high: Array, rank: int) -> bool:
        """Whether no d in the box has sum X_ii d_i <= tr X (R + t I) and -sum Y_ii / (c_i - d_i) <= tr Y inv(M).

        X and Y are the dual matrices, c the reference, and M = R - t I - diag(c) has `rank` positive eigenvalues or
        more. The left sides add up to a concave function of each d_i, which is least at an end of the box.
        """
        c = dual.reference
        shapes = c.shape, dual.ceiling.shape[:-1], dual.floor.shape[:-1]
        if set(shapes) != {(self.n,)} or np.iscomplexobj(c) or not (np.isfinite(c) & (c > high)).all():
            return False
        slack = 4 * (self.n + 4 + dual.ceiling.shape[1] + dual.floor.shape[1]) * EPS
        values, vectors = np.linalg.eigh(self.matrix - np.diag(c + self.t + slack * np.linalg.norm(c)))
        if (values > 0).sum() < rank:
            return False
        x = (np.abs(dual.ceiling) ** 2).sum(axis=1)
        y = (np.abs(dual.floor) ** 2).sum(axis=1)
        least = np.minimum(x * low - y / (c - low), x * high - y / (c - high)).sum()
        most = np.vdot(dual.ceiling, self.matrix @ dual.ceiling).real + self.t * x.sum()
        most += (np.abs(vectors.conj().T @ dual.floor) ** 2).sum(axis=1) @ (1 / values)
        sizes = x.sum() * (self.n + self.t + high.max()) + y.sum() * (1 / np.abs(values).min() + 1 / (c - high).min())
        return bool(least > most + 4 * slack * sizes)

    def _blocks(self, c: w.Blocks) -> int:
        labels = np.full(self.n, -1)
        for label, block in enumerate(c.groups):
            labels[list(block)] = label
        if self.covariance[labels[:, None] != labels].any():
            return 0
        checkers = (Checker(self.covariance[np.ix_(block, block)], self.problem, self.on_step) for block in c.groups)
        return sum(part.bound for checker, part in zip(checkers, c.parts, strict=True) if checker.accepts(part))


def _inverse_diagonal(values: Array, vectors: Array) -> tuple[Array, Array]:
    """Limits below and above on the diagonal of the inverse. They are NaN, and so decide nothing, if it is singular."""
    weights = np.abs(vectors) ** 2
    inverses = 1 / np.where(values == 0, math.nan, values)[..., None]
    diagonal = (weights @ inverses)[..., 0]
    error = (values.shape[-1] + 8) * EPS * (weights @ np.abs(inverses))[..., 0]
    return diagonal - error, diagonal + error


def _connected(edges: Array) -> bool:
    reached = front = np.arange(len(edges)) == 0
    while front.any():
        front = edges[front].any(axis=0) & ~reached
        reached = reached | front
    return bool(reached.all())
