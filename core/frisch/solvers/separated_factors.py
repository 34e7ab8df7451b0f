"""The maximum-likelihood fit where the factors stand well clear of the noise, from a few products with R alone.

In the terms of `likelihood`, each round is one step of subspace iteration on A and one Newton step on x, with only the
Hessian's diagonal. The error shrinks each time by about the larger of two ratios: the last eigenvalue of the block to
the last factor's, and the rank to n. Where that is slow the attempt is given up, at the cost of a few products.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from frisch.base.arrays import EPS, Array, column_signs, squared
from frisch.base.steps import OnStep, ignore_step
from frisch.solvers.likelihood import FITTING, LEAST_FLOOR, MAX_STEPS, LikelihoodFit

_SPARE_VECTORS = 5
# Products are quickest for a multiple of this many vectors.
_LANES = 4
# With fewer variables than this, or fewer to each factor, a whole spectrum costs less than the rounds.
_MIN_VARIABLES = 50
_MIN_VARIABLES_EACH = 5
# The error must fall by this much in every so many rounds.
_PATIENCE = 3
_FALL = 0.3
# A variable with more leverage than this nearly is a factor, and may be on its way to the floor.
_MAX_LEVERAGE = 0.6
# The noise stays at its start until the factors' error is less than this share of their lead over the next one.
# Otherwise chance would pick among rival factors, and so among local optima. A near tie is left to Newton's method.
_SETTLED = 0.1
_TIE = 0.95
# Spare vectors are of little use once the first has an eigenvalue below this share of the last factor's.
_CLEAR = 0.1
# Single precision serves while the error is this large, and the eigenvalues differ by less than this ratio.
_ROUGH_ERROR = 1e-4
_ROUGH_SPREAD = 1e3


class Products(Protocol):
    """R @ weights. The rank of R is `span` at most. If it `has_single`, that precision is quicker."""

    span: int
    has_single: bool

    def __call__(self, weights: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class _Axes:
    """Nystrom's approximation to the leading pairs of A. The `rows` are sqrt(theta d) v, which hardly change with d.

    `moves` is what the product added to them, so it is the residual of the pairs that they were made from.
    """

    theta: Array
    rows: Array
    moves: Array

    @property
    def bears_single(self) -> bool:
        return bool(self.theta[0] < _ROUGH_SPREAD * self.theta[-1])


def may_be_separated(n: int, rank: int) -> bool:
    return rank > 0 and n >= max(_MIN_VARIABLES, _MIN_VARIABLES_EACH * rank)


def fit_separated(
    times: Products, rank: int, start: Array, tolerance: float, on_step: OnStep = ignore_step
) -> LikelihoodFit | None:
    """The fit to a correlation matrix, with no floor, from a guess at the noise. None unless it converges.

    As in `fit_factors`, no fitted variance ends further from 1 than `tolerance` times its noise. Nor did the last
    product, which is in full precision, move a loading by more than `tolerance` times its noise's deviation.
    """
    try:
        return _rounds(times, rank, start.clip(LEAST_FLOOR, 1), tolerance, on_step)
    except np.linalg.LinAlgError:
        # The matrix has a lower rank than the block, or nearly so.
        return None


def _rounds(times: Products, rank: int, noise: Array, tolerance: float, on_step: OnStep) -> LikelihoodFit | None:
    rows = np.random.default_rng(0).random((_width(rank + _SPARE_VECTORS), len(noise)), np.float32) - 0.5
    axes = _power_step(times, rows, noise, times.has_single)
    rows = axes.rows
    errors = [np.inf] * _PATIENCE
    is_settled = False
    for steps in range(1, MAX_STEPS + 1):
        on_step(FITTING)
        rough = times.has_single and axes.bears_single and errors[-1] > max(_ROUGH_ERROR, 30 * tolerance)
        axes = _power_step(times, rows, noise, rough)
        top = axes.theta[:rank]
        if top[-1] <= 1:
            return None
        precision = 1 / noise
        squares = squared(axes.rows[:rank])
        leverage, explained = np.array([1 / top, 1 - 1 / top], squares.dtype) @ squares * precision
        gradient = 1 - precision + explained
        movement = float(np.sqrt((squared(axes.moves[:rank]).max(axis=0) * precision).max()))
        error = max(float(np.abs(gradient).max()), movement)
        is_at_rounding = errors[-1] / 2 < error <= 32 * EPS * precision.sum()
        if not rough and (error <= tolerance or is_at_rounding):
            return _finished(top, axes.rows[:rank].T, noise, steps)
        # The gradient cannot fall while the noise is held.
        errors.append(error if is_settled else movement)
        if errors[-1] > _FALL * errors[-1 - _PATIENCE] or leverage.max() > _MAX_LEVERAGE:
            return None
        rows = _shifted(axes, (precision.sum() - top.sum()) / (times.span - rank))
        if axes.theta[rank] < _CLEAR * top[-1]:
            rows = rows[: _width(rank + 1)]
        if not is_settled and movement * axes.theta[-1] < _SETTLED * (top[-1] - axes.theta[rank]):
            if axes.theta[rank] > _TIE * top[-1]:
                return None
            is_settled = True
            errors = [*[np.inf] * _PATIENCE, error]
        if is_settled:
            slack = 1 - leverage
            noise = (noise * (1 - gradient / slack).clip(LEAST_FLOOR) ** (1 / slack)).clip(LEAST_FLOOR, 1)
    return None


def _width(least: int) -> int:
    return least + -least % _LANES


def _power_step(times: Products, rows: Array, noise: Array, rough: bool) -> _Axes:
    real, whole = (np.float32, np.complex64) if rough else (np.float64, np.complex128)
    rows = rows.astype(whole if np.iscomplexobj(rows) else real, copy=False)
    precision = (1 / noise).astype(real)
    probes = rows * precision
    images = times(probes.T).T
    first = images @ probes.conj().T
    second = images * precision @ images.conj().T
    inverse_root = np.linalg.inv(np.linalg.cholesky(first.astype(np.result_type(first, float))))
    theta, turn = np.linalg.eigh(inverse_root @ second @ inverse_root.conj().T)
    theta = theta[::-1]
    mixing = (turn[:, ::-1].conj().T @ inverse_root).astype(images.dtype)
    improved = mixing @ images
    moves = (-theta[:, None] * mixing).astype(images.dtype) @ rows
    moves += improved
    return _Axes(theta, improved, moves)


def _shifted(axes: _Axes, typical: float) -> Array:
    """The rows as a product with A - shift would have left them, for a shift amid the eigenvalues to be damped."""
    shifts = np.minimum(max(typical, axes.theta[-1] / 2), axes.theta / 2)
    rows: Array = (shifts / (axes.theta - shifts)).astype(axes.moves.dtype)[:, None] * axes.moves
    rows += axes.rows
    return rows


def _finished(theta: Array, axes: Array, noise: Array, steps: int) -> LikelihoodFit:
    loadings = axes * np.sqrt(1 - 1 / theta)
    return LikelihoodFit(
        noise=noise,
        loadings=np.ascontiguousarray(loadings * column_signs(loadings)),
        objective=float((np.log(noise) + 1 / noise).sum() + (np.log(theta) - theta + 1).sum()),
        eigenvalues=theta,
        vectors=axes / np.sqrt(theta) / np.sqrt(noise)[:, None],
        at_floor=np.zeros(len(noise), bool),
        steps=steps,
        converged=True,
        has_whole_spectrum=False,
    )
