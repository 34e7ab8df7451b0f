"""How far a denoised value may be from the true signal."""

from dataclasses import dataclass

import numpy as np

from frisch.arrays import Array, ReadOnly
from frisch.decomposition import Decomposition


@dataclass(frozen=True, eq=False)
class ErrorModel(ReadOnly):
    """The error in row t of variable i has the variance `fixed[i] + growing[i] * |scores[t]|^2`, when standardised.

    `multiple` turns its root into the half-width of a 95% band, or for complex data the radius of a 95% disc.
    `noise` is the standardised noise, corrected for the degrees of freedom that the fit used up.
    """

    fixed: Array
    growing: Array
    noise: Array
    multiple: float

    def variances(self, squared_scores: Array) -> Array:
        return np.asarray(self.fixed + np.outer(squared_scores, self.growing))


def error_model(decomposition: Decomposition, noise: Array, n_samples: int | None, is_complex: bool) -> ErrorModel:
    """Three errors add up: in a row's factors, in a variable's mean and loadings, and in its noise variance.

    `noise` is the share of each variance that denoising is to remove. The decomposition came from `n_samples` rows.
    """
    from scipy.special import fdtri, gammaincinv

    loadings = decomposition.standardized_loadings
    weights, parts = decomposition.score_weights * decomposition.data.deviations, 2 if is_complex else 1
    unknown = np.eye(decomposition.rank) - weights @ loadings
    conditional = np.einsum("ik,ik->i", loadings @ unknown, loadings.conj()).real.clip(0)
    if n_samples is None:
        multiple = float(np.sqrt(2 * gammaincinv(parts / 2, 0.95) / parts))
        return ErrorModel(conditional, 0 * noise, noise, multiple)
    freedom = max(n_samples - 1 - decomposition.rank, 1)
    correction = (n_samples - 1) / freedom
    own_gain = np.einsum("ik,ki->i", loadings, weights).real
    # What the other variables leave unexplained sets the error of a noise variance, even of one that is fitted as 0.
    unexplained = (noise / (1 - own_gain).clip(1e-12)).clip(0, 1)
    per_row = noise * correction / n_samples
    fixed = conditional * correction + per_row + 4 / parts * own_gain.clip(0) * unexplained / freedom
    multiple = float(np.sqrt(fdtri(parts, parts * freedom, 0.95)))
    return ErrorModel(fixed, per_row, noise * correction, multiple)
