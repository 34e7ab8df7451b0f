"""How far rows are from what a factor model expects, and how much each variable is to blame.

With P the model's precision and z a row less the mean, the distance is z* P z. Variable i differs from what the others
predict by (Pz)_i / P_ii, with the variance 1 / P_ii. A gap is left out of both. Nothing n x n is formed.
"""

from functools import cached_property

import numpy as np

from frisch.base.arrays import Array, row_blocks, squared_norms
from frisch.data.model import FactorModel

# A cell further out than this many deviations of its noise, or infinite, counts as this far, to keep squares finite.
_FARTHEST = 1e100
_BLOCK_NUMBERS = 2**15


class Surprise:
    """Of the model's variables but for those `absent`. Rows are arrays with a column for every variable."""

    def __init__(self, model: FactorModel, absent: Array | None = None) -> None:
        model = model.with_independent_noise()
        self._mean = model.mean
        self._units = np.sqrt(model.noise / model.scale / model.scale) * model.scale
        self._absent = np.zeros(len(model.names), bool) if absent is None else absent
        self._loadings = np.where(self._absent[:, None], 0, model.loadings / self._units[:, None])
        self._basis, sizes, _ = np.linalg.svd(self._loadings, full_matrices=False)
        self._explained = sizes**2 / (1 + sizes**2)

    @cached_property
    def _unexplained(self) -> Array:
        return np.asarray((1 - np.abs(self._basis) ** 2 @ self._explained).clip(1e-15))

    @property
    def prediction_errors(self) -> Array:
        """The standard deviation of each variable about what all the others predict for it."""
        return np.asarray(self._units / np.sqrt(self._unexplained))

    def likeness(self, variable: int) -> Array:
        """How nearly an error in each variable looks like one in this, from 0 to 1."""
        shared = (self._basis * self._explained) @ self._basis[variable].conj()
        shared[variable] = 0
        return np.asarray(np.abs(shared) / np.sqrt(self._unexplained * self._unexplained[variable]))

    def distances(self, rows: Array) -> tuple[Array, Array]:
        """The squared Mahalanobis distance of each row, and how many values it has."""
        distances = np.empty(len(rows))
        counts = np.full(len(rows), np.count_nonzero(~self._absent))
        weights = self._basis.conj() * np.sqrt(self._explained)
        with np.errstate(all="ignore"):
            for part in row_blocks(len(rows), rows.shape[1], _BLOCK_NUMBERS):
                white = self._whitened(rows[part])
                distances[part] = squared_norms(white) - squared_norms(white @ weights)
        awkward = np.flatnonzero(~(np.abs(distances) < _FARTHEST))
        for part in row_blocks(len(awkward), rows.shape[1], 8 * _BLOCK_NUMBERS):
            white, present = self._bounded(rows[awkward[part]])
            residuals = self._residuals(white, present)[0]
            distances[awkward[part]] = np.einsum("ti,ti->t", white.conj(), residuals).real
            counts[awkward[part]] = present.sum(axis=1)
        return np.where(counts > 0, distances.clip(0), np.nan), counts

    def errors(self, rows: Array) -> tuple[Array, Array]:
        """Each cell less what the rest of its row predicts: in its own units, and in standard errors."""
        white, present = self._bounded(rows)
        residuals, unexplained = self._residuals(white, present)
        residuals[~present] = np.nan
        with np.errstate(over="ignore"):
            return residuals / unexplained * self._units, residuals / np.sqrt(unexplained)

    def _whitened(self, rows: Array) -> Array:
        white = rows - self._mean
        white *= 1 / self._units
        if self._absent.any():
            white[:, self._absent] = 0
        return np.asarray(white)

    def _bounded(self, rows: Array) -> tuple[Array, Array]:
        present = ~np.isnan(rows) & ~self._absent
        with np.errstate(all="ignore"):
            white = np.where(present, self._whitened(rows), 0)
        far = ~(np.abs(white) < _FARTHEST)
        white[far] = np.where(white[far].real < 0, -_FARTHEST, _FARTHEST)
        return white, present

    def _residuals(self, white: Array, present: Array) -> tuple[Array, Array]:
        """Pz and the diagonal of P, for whitened rows, each with the P of the values that it has."""
        residuals = white - (white @ self._basis.conj() * self._explained) @ self._basis.T
        unexplained = np.tile(self._unexplained, (len(white), 1))
        incomplete = np.flatnonzero((~present & ~self._absent).any(axis=1))
        rank = self._loadings.shape[1]
        for part in row_blocks(len(incomplete), self._loadings.size + 1, 2**20):
            rows = incomplete[part]
            # A dead sensor leaves the same gaps in row after row.
            packed = np.ascontiguousarray(np.packbits(present[rows], axis=1))
            _, firsts, pattern = np.unique(
                packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True, return_inverse=True
            )
            loadings = present[rows[firsts], :, None] * self._loadings
            stacked = np.concatenate([loadings, np.broadcast_to(np.eye(rank), (len(firsts), rank, rank))], axis=1)
            bases = np.linalg.qr(stacked)[0][:, : white.shape[1]]
            basis = bases[pattern]
            along = np.einsum("ti,tik->tk", white[rows], basis.conj())
            residuals[rows] = white[rows] - np.einsum("tik,tk->ti", basis, along)
            unexplained[rows] = (1 - (np.abs(bases) ** 2).sum(axis=2)).clip(1e-15)[pattern]
        return residuals, unexplained
