"""The number of factors that best predicts rows which the fit has not seen.

It is often more than the number worth naming. Denoising and the checking of rows both use it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import Array, plus_diagonal, squared_norms
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.data.dataset import Dataset
from frisch.data.dependence import dependence
from frisch.data.validity import noise_floor
from frisch.models.rank.estimate import eigen_threads
from frisch.solvers.likelihood import fit_factors, thin_root

N_FOLDS = 5
_MAX_ROWS = 20_000
MIN_ROWS = 10
_TOLERANCE = 1e-3
_MAX_STEPS = 40
# On nearly singular data, whose floor for the noise is so low, the best rank is clear long before the fits converge.
_SINGULAR_FLOOR = 1e-9
_MAX_SINGULAR_STEPS = 15
# The search in one direction ends after this many ranks in a row that predict no better.
_PATIENCE = 2
# Ranks that all reproduce the covariance differ by less than this in their loss, and the least of them is taken.
_TIE = 0.5
# Rows are scored by Student's likelihood on so many degrees of freedom, so that no one wild row chooses the rank.
_TAILS = 10


@dataclass(frozen=True, eq=False)
class HeldOutFit:
    """A model of the other rows, and the `rows` that it has not seen: standardised, and less its mean."""

    loadings: Array
    noise: Array
    rows: Array

    def distances(self) -> Array:
        """The squared Mahalanobis distance of each row."""
        basis, sizes = self._whitened()
        white = self.rows / np.sqrt(self.noise)
        along = white @ basis.conj()
        return np.asarray(squared_norms(white - along @ basis.T) + squared_norms(along / np.sqrt(1 + sizes**2)))

    def losses(self) -> Array:
        """Minus twice the log-likelihood of each row, but for a constant."""
        log_determinant = np.log(self.noise).sum() + np.log1p(self._whitened()[1] ** 2).sum()
        misfit = (_TAILS + len(self.noise)) * np.log1p(self.distances() / _TAILS)
        return np.asarray(log_determinant + misfit)

    def _whitened(self) -> tuple[Array, Array]:
        basis, sizes, _ = np.linalg.svd(self.loadings / np.sqrt(self.noise)[:, None], full_matrices=False)
        return basis, sizes


class _Fold:
    def __init__(self, rows: Array, held: Array, near: Array, floor: float) -> None:
        training = rows[~near]
        mean = training.mean(axis=0)
        self.rows = rows[held] - mean
        self.is_training = ~near
        self.n_training = len(training)
        self.floor = floor
        self.varying = (training != training[0]).any(axis=0)
        centred = (training - mean)[:, self.varying]
        is_wide = len(centred) <= centred.shape[1]
        self.matrix = thin_root(centred) if is_wide else centred.T @ centred.conj() / (len(centred) - 1)
        self.start = None
        if floor < _SINGULAR_FLOOR and not is_wide:
            # From the variances, where the solver starts on a singular matrix, the floor is dozens of steps away.
            self.start = 1 / np.linalg.inv(plus_diagonal(self.matrix, 10 * floor)).diagonal().real

    def fit(self, rank: int, on_step: OnStep) -> tuple[Array, Array]:
        """The loadings and the noise."""
        n = len(self.varying)
        loadings = np.zeros((n, rank), self.rows.dtype)
        noise = np.ones(n)
        if self.varying.any():
            used = min(rank, min(self.matrix.shape) - 1)
            fit = fit_factors(
                self.matrix,
                used,
                start=self.start,
                least_noise=self.floor,
                tolerance=_TOLERANCE,
                max_steps=_MAX_STEPS if self.start is None else _MAX_SINGULAR_STEPS,
                on_step=on_step,
            )
            loadings[self.varying, :used] = fit.loadings
            noise[self.varying] = fit.noise
        return loadings, noise


class Folds:
    """The rows in five parts, each to be predicted from the rest. Rows in time are held out in unbroken blocks."""

    def __init__(self, data: Dataset, on_step: OnStep = ignore_step) -> None:
        rows = data.estimate.filled_rows
        assert rows is not None
        rows = (rows[:: -(-len(rows) // _MAX_ROWS)] - data.mean) / data.deviations
        serial = dependence(data, on_step)
        self.in_blocks = serial.is_serial
        places = np.arange(len(rows))
        # Not every fifth row, since a table may go round five conditions or weekdays in turn.
        order = places if self.in_blocks else np.random.default_rng(0).permutation(places)
        parts = order * N_FOLDS // len(rows)
        floor = noise_floor(data)
        # Rows beside a block resemble it, and would let a factor that only follows slow noise predict it.
        margin = min(round(serial.mean_inflation) - 1, len(rows) // (2 * N_FOLDS))
        self._rows = rows
        # The rank that a search chose is fitted again by whoever asked for it.
        self._fitted: dict[int, list[tuple[Array, Array]]] = data.cached("held-out fits", dict)
        self._folds = []
        for held in (parts == part for part in range(N_FOLDS)):
            near = (order >= order[held].min() - margin) & (order <= order[held].max() + margin)
            self._folds.append(_Fold(rows, held, near, floor))
        self.most_factors = min(data.n_variables - 1, *(fold.n_training - 3 for fold in self._folds))

    def training_rows(self) -> Iterator[Array]:
        """For each part, the rows that predict it: standardised, and less their mean."""
        for fold in self._folds:
            training = self._rows[fold.is_training]
            yield training - training.mean(axis=0)

    def held_rows(self) -> Iterator[Array]:
        """Each part: standardised, and less the mean of the rows that predict it."""
        return (fold.rows for fold in self._folds)

    def fits(self, rank: int, on_step: OnStep = ignore_step) -> list[HeldOutFit]:
        def report(step: Step) -> None:
            on_step(Step(stage="Predicting rows that are held out"))

        if rank not in self._fitted:
            self._fitted[rank] = [fold.fit(rank, report) for fold in self._folds]
        return [HeldOutFit(*fit, fold.rows) for fit, fold in zip(self._fitted[rank], self._folds, strict=True)]


def can_hold_out(data: Dataset) -> bool:
    rows = data.estimate.filled_rows
    return rows is not None and len(rows) >= MIN_ROWS


def predictive_rank(data: Dataset, guess: int, on_step: OnStep = ignore_step) -> int:
    """The rank with the best held-out likelihood, searched for from `guess`, the number of detectable factors.

    That stands if no row can be held out, or if more factors gain less than a standard error.
    """
    if not can_hold_out(data):
        return guess
    with eigen_threads(data):
        return data.cached(("predictive rank", guess), lambda: _search(data, guess, on_step))


def _search(data: Dataset, guess: int, on_step: OnStep) -> int:
    folds = Folds(data, on_step)
    most = folds.most_factors
    losses: dict[int, Array] = {}

    def loss(rank: int) -> float:
        if rank not in losses:
            losses[rank] = np.concatenate([fit.losses() for fit in folds.fits(rank, on_step)])
        return float(losses[rank].sum())

    start = min(guess, most)
    best = start
    # A factor that is detected in independent rows is real, even if four fifths of them are too few to use it.
    for direction in (1, -1) if folds.in_blocks else (1,):
        rank = best
        misses = 0
        while misses < _PATIENCE and 0 <= rank + direction <= most:
            rank = int(np.clip(rank + direction * max(1, rank // 10), 0, most))
            misses += 1
            if loss(rank) < loss(best) - direction * _TIE:
                best = rank
                misses = 0
    if best <= start:
        return best
    gains = losses[start] - losses[best]
    return best if gains.mean() > gains.std() / np.sqrt(len(gains)) else start
