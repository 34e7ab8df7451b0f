"""The noise program, shifted and scaled so that every quantity in it is of size 1 or less."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from frisch.arrays import EPS, Array, minus_diagonal, rescaled, squared_norms
from frisch.errors import InputError
from frisch.health import NEGATIVE_TOLERANCE, rounding_level
from frisch.solvers import lapack
from frisch.solvers.slack import Slack, WhitenedSlack

# Past this variance inflation, R - D loses too many digits to be formed as it stands.
_WHITEN_FROM = 1e4
# An objective can be 0 when noise may be negative. It is then measured against this share of the variances.
_LEAST_SIZE = 1e-4


@dataclass(frozen=True, eq=False)
class Program:
    """Maximise weights @ d - quadratic @ d**2 / 2, with matrix - diag(d) >= 0 and lower <= d <= upper."""

    matrix: Array
    weights: Array
    quadratic: Array
    lower: Array
    upper: Array

    def value(self, noise: Array) -> float:
        return float((self.weights - self.quadratic * noise / 2) @ noise)

    def part(self, kept: Array) -> "Program":
        vectors = (self.weights, self.quadratic, self.lower, self.upper)
        return Program(self.matrix[np.ix_(kept, kept)], *(vector[kept] for vector in vectors))


@dataclass(frozen=True, eq=False)
class Coordinates:
    """The `free` variables have noise origin + room * u, for shares u. The others stay at the origin.

    Z(u) is basis* @ signal @ basis, where a vector stands for a diagonal basis. The signal at the origin has rank
    `rank` and the null space `relations`.
    """

    slack: Slack
    origin: Array
    free: Array
    room: Array
    basis: Array
    rank: int
    relations: Array | None = None

    def noise(self, shares: Array) -> Array:
        noise = self.origin.copy()
        noise[self.free] += self.room * shares
        return noise

    def shares(self, noise: Array) -> Array:
        shares: Array = (noise - self.origin)[self.free] / self.room
        return shares


def coordinates(matrix: Array, lower: Array, movable: Array, *, whiten: bool = False) -> Coordinates:
    """Variables in an exact relation have no room for noise, so they are fixed along with those not `movable`."""
    unlimited = np.isinf(lower)
    origin = np.where(unlimited, _dominant_origin(matrix), lower) if unlimited.any() else lower
    variances = matrix.diagonal().real - origin
    units = 1 / np.sqrt(np.where(variances > 0, variances, 1.0))
    correlation = rescaled(minus_diagonal(matrix, origin) if origin.any() else matrix, units)
    n = len(matrix)
    if not whiten and movable.all() and lapack.cholesky(precision := correlation.copy()):
        lapack.invert(precision)
        inflation = precision.diagonal().real
        if inflation.max() < _WHITEN_FROM:
            stretch = np.sqrt(inflation)
            constant = rescaled(correlation, stretch)
            slack = Slack(constant, 32 * EPS * float(np.abs(constant).sum(axis=1).max() + 1))
            return Coordinates(slack, origin, np.arange(n), variances / inflation, units * stretch, n)

    values, vectors = np.linalg.eigh(correlation)
    level = max(rounding_level(values), EPS)
    if values[0] < -max(level, NEGATIVE_TOLERANCE):
        raise InputError("The matrix is indefinite even with every noise variance at its lower limit.")
    kept = values > level
    basis, relations = vectors[:, kept] / np.sqrt(values[kept]), vectors[:, ~kept]
    inflation = squared_norms(basis)
    # A variable is outside the relations if, with their eigenvalues put at rounding level, they would not inflate it.
    free = np.flatnonzero(movable & (squared_norms(relations) < level * inflation))
    directions = basis[free] / np.sqrt(inflation[free])[:, None]
    if len(free) < kept.sum():
        span = np.linalg.qr(directions.conj().T)[0]
        basis, directions = basis @ span, directions @ span
    rounding = 16 * EPS * float(values[-1] / values[kept][0] + n) if kept.any() else EPS
    slack = WhitenedSlack(np.eye(len(free), dtype=matrix.dtype), rounding, np.ascontiguousarray(directions))
    room = variances[free] / inflation[free]
    return Coordinates(slack, origin, free, room, basis * units[:, None], int(kept.sum()), relations * units[:, None])


def _dominant_origin(matrix: Array) -> Array:
    """Noise so far below zero that the signal is diagonally dominant."""
    diagonal = matrix.diagonal().real
    deviations = np.sqrt(np.where(diagonal == 0, 1.0, np.abs(diagonal)))
    origin: Array = diagonal - 2 * deviations * (np.abs(matrix) / deviations).sum(axis=1).clip(deviations)
    return origin


@dataclass(frozen=True, eq=False)
class StandardForm:
    """Maximise linear @ u - quadratic @ u**2 / 2, with Z(u) >= 0 and lower <= u <= upper.

    The program's objective is `unit` times the sum of that and `offset`. Z(u) >= 0 implies u <= `ceiling`.
    """

    slack: Slack
    linear: Array
    quadratic: Array
    lower: Array
    upper: Array
    ceiling: Array
    unit: float
    offset: float
    least_size: float

    @classmethod
    def of(cls, program: Program, place: Coordinates) -> "StandardForm":
        free, room = place.free, place.room
        linear = (program.weights - program.quadratic * place.origin)[free] * room
        unit = float(np.abs(linear).max()) or 1.0
        lower, upper = place.shares(program.lower), place.shares(program.upper)
        diagonal = program.matrix.diagonal().real
        ceiling = place.shares(diagonal) if np.isinf(lower).any() else np.ones(len(free))
        least = _LEAST_SIZE * float(program.weights @ np.where(program.lower < 0, np.abs(diagonal), 0))
        return cls(
            place.slack,
            linear / unit,
            program.quadratic[free] * room / unit * room,
            lower,
            np.where(upper > ceiling, np.inf, upper),
            ceiling,
            unit,
            program.value(place.origin) / unit,
            max(least / unit, EPS),
        )

    def value(self, shares: Array) -> float:
        return float((self.linear - self.quadratic * shares / 2) @ shares)

    def size(self, shares: Array) -> float:
        """What a gap is relative to."""
        return max(abs(self.value(shares) + self.offset), self.least_size)

    def shortfall(self, shares: Array, loads: Array, overlap: float) -> float:
        """How far the optimum can lie above the value at `shares`, by weak duality.

        It holds for any X >= 0 with `loads` = diag(G X G*) and `overlap` = trace(X Z), whether or not X is feasible:
        the Lagrangian is separable, and is maximised over the limits.
        """
        if len(self._unlimited):
            shrink = 1 / max(1.0, float((loads[self._unlimited] / self.linear[self._unlimited]).max()))
            loads, overlap = loads * shrink, overlap * shrink
        slope = self.linear - self.quadratic * shares - loads
        move = np.minimum(np.maximum(slope * self._reach, self.lower - shares), self._top - shares)
        if len(self._unlimited):
            move[self._unlimited] = move[self._unlimited].clip(0)
        return overlap + float((slope - self.quadratic * move / 2) @ move)

    @cached_property
    def _unlimited(self) -> Array:
        return np.flatnonzero(np.isinf(self.lower) & (self.quadratic == 0))

    @cached_property
    def _reach(self) -> Array:
        """1 / quadratic, with a finite stand-in for infinity."""
        reach: Array = 1 / np.maximum(self.quadratic, 1e-150)
        return reach

    @cached_property
    def _top(self) -> Array:
        top: Array = np.minimum(self.upper, self.ceiling)
        return top
