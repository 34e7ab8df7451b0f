"""Fisher scoring with Marquardt's damping, within the limits on the variances."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from frisch.base.arrays import Array
from frisch.solvers.dynamic.likelihood import Assumption, Likelihood, Point
from frisch.solvers.dynamic.record import Record
from frisch.solvers.dynamic.structure import Structure

# A gain in log likelihood below this moves no parameter by more than about a twentieth of its standard error.
TOLERANCE = 1e-3
# A candidate is dropped once this many more steps like its last would not reach the value to beat.
_PATIENCE = 5
_MOST_DAMPING = 1e6

Check = Callable[[], None]


@dataclass(frozen=True, eq=False)
class Fit:
    """Where a descent ended. It keeps nothing as long as the record, so a search can hold hundreds."""

    record: Record
    structure: Structure
    assumption: Assumption
    parameters: Array
    value: float
    converged: bool

    @property
    def bic(self) -> float:
        return 2 * self.value + penalty(self.record, self.structure)

    @property
    def input_noise(self) -> Array:
        return self.parameters[self.structure.layout.input_noise]

    @property
    def input_shapes(self) -> Array:
        """The spectrum of each input's noise, over its λ."""
        shape = self.point.shape if self.structure.colour_order else 1.0
        return np.broadcast_to(shape, (self.record.n_inputs, self.record.n_bins))

    @cached_property
    def point(self) -> Point:
        free_whitener = len(self.parameters) > self.structure.layout.whitener.start
        point = Likelihood(self.record, self.structure, self.assumption, free_whitener).at(self.parameters)
        assert point is not None
        return point

    @cached_property
    def covariance(self) -> Array:
        """The inverse of the Fisher information, with zeros for the parameters that are fixed."""
        likelihood = self.point.likelihood
        free = np.ix_(*[likelihood.low < likelihood.high] * 2)
        information = self.point.score()[1][free]
        size = np.sqrt(information.diagonal()) + 1e-12
        scale = np.outer(size, size)
        covariance = np.zeros((len(self.parameters),) * 2)
        covariance[free] = np.linalg.inv(information / scale + 1e-12 * np.eye(len(size))) / scale
        return covariance


def penalty(record: Record, structure: Structure) -> float:
    return float(np.log(record.n_rows)) * structure.size


def descend(
    point: Point, check: Check, *, to_beat: float = np.inf, tolerance: float = TOLERANCE, steps: int = 100
) -> Fit:
    """Go downhill from the point, unless it becomes plain that the value will not fall to `to_beat`."""
    damping = 1e-4
    converged = False
    for _ in range(steps):
        check()
        better, damping = _step(point, damping, tolerance)
        gain = point.value - better.value
        point = better
        converged = gain < tolerance
        if converged or point.value - _PATIENCE * gain > to_beat:
            break
    likelihood = point.likelihood
    return Fit(likelihood.record, likelihood.structure, likelihood.assumption, point.parameters, point.value, converged)


def _step(point: Point, damping: float, tolerance: float) -> tuple[Point, float]:
    """A better point, or the same one if there is none; and the damping for the next step."""
    likelihood = point.likelihood
    parameters = point.parameters
    gradient, information = point.score()
    held = np.where(gradient >= 0, parameters <= likelihood.low, parameters >= likelihood.high)
    free = np.flatnonzero(~held)
    gradient = gradient[free]
    information = information.take(free, axis=0).take(free, axis=1)
    diagonal = np.diag(information.diagonal() + 1e-9)
    while damping < _MOST_DAMPING:
        step = np.linalg.solve(information + damping * diagonal, gradient)
        moved = parameters.copy()
        moved[free] -= step
        trial = likelihood.at(moved)
        if trial is not None and trial.value < point.value:
            return trial, max(damping / 10, 1e-10)
        if step @ gradient < tolerance:
            break
        damping = max(10 * damping, 1e-5)
    return point, damping
