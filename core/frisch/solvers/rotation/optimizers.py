"""Local minimisation of a rotation criterion over orthogonal matrices T, or over those with columns of length 1."""

from collections import deque
from collections.abc import Callable
from math import sqrt
from typing import NamedTuple

import numpy as np

from frisch.base.arrays import Array
from frisch.base.steps import OnStep, Step
from frisch.solvers.rotation.criteria import Criterion

MAX_STEPS = 5000
# R's rule: it stops short of the optimum by up to about 0.003 in a loading, and published tables were made with it.
_ORTHOGONAL_GAIN = 1e-5
_FINAL_GRADIENT = 2e-7
# Enough to compare the end of another start with the first.
_ROUGH_GRADIENT = 1e-4
_STEP = Step(stage="Rotating the factors")


class LocalMinimum(NamedTuple):
    """Where a search ended. A `rough` one was stopped early on purpose, and can be taken further."""

    value: float
    directions: Array
    converged: bool
    rough: bool = False


Optimizer = Callable[[Criterion, Array, Array, OnStep, bool], LocalMinimum]


def nearest_orthogonal(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix)
    nearest: Array = left @ right
    return nearest


def minimize_concave(
    criterion: Criterion, loadings: Array, start: Array, on_step: OnStep, rough: bool = False
) -> LocalMinimum:
    """Jennrich's (2001) iteration: T becomes the orthogonal matrix nearest to minus the gradient.

    It suits a concave criterion such as varimax. R's stopping rule is loose already, so `rough` changes nothing.
    """
    directions = start
    value, gradient = criterion(loadings @ directions)
    size = 0.0
    for _ in range(MAX_STEPS):
        on_step(_STEP)
        left, sizes, right = np.linalg.svd(-loadings.T @ gradient)
        moved = left @ right
        previous_value = value
        value, gradient = criterion(loadings @ moved)
        # A full step can land on the mirror image of where it began, no better off. Half of it then cannot.
        if value >= previous_value:
            moved = nearest_orthogonal(moved + directions)
            value, gradient = criterion(loadings @ moved)
        directions = moved
        previous_size = size
        size = float(sizes.sum())
        if abs(size - previous_size) <= _ORTHOGONAL_GAIN * previous_size:
            return LocalMinimum(value, directions, True)
    return LocalMinimum(value, directions, False)


def minimize_oblique(
    criterion: Criterion, loadings: Array, start: Array, on_step: OnStep, rough: bool = False
) -> LocalMinimum:
    """Any criterion, over columns of length 1, by Jennrich's (2002) projected gradient."""

    def evaluate(directions: Array) -> tuple[float, Array]:
        inverse = np.linalg.inv(directions)
        pattern = loadings.dot(inverse.T)
        value, slope = criterion(pattern)
        gradient = -inverse.T.dot(slope.T.dot(pattern))
        return value, gradient - directions * _column_products(directions, gradient)

    return _descend(evaluate, lambda moved: moved / np.sqrt(_column_products(moved, moved)), start, on_step, rough)


def minimize_orthogonal(
    criterion: Criterion, loadings: Array, start: Array, on_step: OnStep, rough: bool = False
) -> LocalMinimum:
    """Any criterion, over orthogonal matrices, by Jennrich's (2001) projected gradient."""

    def evaluate(directions: Array) -> tuple[float, Array]:
        value, slope = criterion(loadings @ directions)
        turning = directions.T @ (loadings.T @ slope)
        return value, directions @ (turning - turning.T) / 2

    return _descend(evaluate, nearest_orthogonal, start, on_step, rough)


def _column_products(left: Array, right: Array) -> Array:
    """On matrices this small the time is all overhead, of which this form has least."""
    products: Array = left.T.dot(right).diagonal()
    return products


def _descend(
    evaluate: Callable[[Array], tuple[float, Array]],
    project: Callable[[Array], Array],
    start: Array,
    on_step: OnStep,
    rough: bool,
) -> LocalMinimum:
    """L-BFGS with a backtracking line search. `project` takes each step back among the matrices allowed."""
    tolerance = _ROUGH_GRADIENT if rough else _FINAL_GRADIENT
    directions = start
    value, gradient = evaluate(directions)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=8)
    for _ in range(MAX_STEPS):
        if np.abs(gradient).max() <= tolerance:
            return LocalMinimum(value, directions, True, rough)
        on_step(_STEP)
        step = _quasi_newton_step(gradient, history)
        step *= min(1, 0.3 / sqrt(max(_column_products(step, step).tolist())))
        for _ in range(30):
            moved = project(directions + step)
            new_value, new_gradient = evaluate(moved)
            if new_value <= value + 1e-4 * np.vdot(gradient, step):
                break
            step /= 2
        step = (moved - directions).ravel()
        change = (new_gradient - gradient).ravel()
        curvature = float(step.dot(change))
        if curvature > 0:
            history.append((step, change, curvature))
        else:
            history.clear()
        directions = moved
        value = new_value
        gradient = new_gradient
    return LocalMinimum(value, directions, False, rough)


def _quasi_newton_step(gradient: Array, history: deque[tuple[Array, Array, float]]) -> Array:
    """L-BFGS, from past steps with the change of gradient and the curvature along each."""
    step = -gradient.ravel()
    amounts = []
    for past, change, curvature in reversed(history):
        amounts.append(past.dot(step) / curvature)
        step -= amounts[-1] * change
    if history:
        step *= history[-1][2] / history[-1][1].dot(history[-1][1])
    for past, change, curvature in history:
        step += (amounts.pop() - change.dot(step) / curvature) * past
    return step.reshape(gradient.shape)
