"""How far a positive definite matrix can move in a direction and stay so."""

from functools import cache

import numpy as np

from frisch.arrays import Array
from frisch.solvers import lapack

_EXACT_UP_TO = 48


def extreme_rates(factor: Array, change: Array, steps: int) -> tuple[float, float]:
    """Estimates of the least and greatest eigenvalue of `change` relative to the matrix with this Cholesky factor.

    A vector stands for a diagonal `change`. Large matrices get `steps` steps of Lanczos's method.
    """
    from scipy.linalg.lapack import dstev

    n = len(factor)
    if n <= _EXACT_UP_TO:
        whitened = change.copy() if change.ndim == 2 else np.diag(change.astype(factor.dtype))
        lapack.whiten(factor, whitened)
        values = np.linalg.eigvalsh(whitened, "U")
        return float(values[0]), float(values[-1])
    vector = _probe(n).astype(factor.dtype)
    previous, diagonal, beside = vector, [], [0.0]
    for _ in range(steps):
        image = vector.copy()
        lapack.divide(factor, image)
        image = lapack.apply(change, image) if change.ndim == 2 else change * image
        lapack.divide(factor, image, adjoint=True)
        image -= beside[-1] * previous
        diagonal.append(np.vdot(vector, image).real)
        image -= diagonal[-1] * vector
        beside.append(np.vdot(image, image).real ** 0.5)
        if not beside[-1] > 1e-8 * abs(diagonal[-1]):
            break
        previous, vector = vector, image / beside[-1]
    values, vectors, _ = dstev(diagonal, beside[1:-1] or [0.0])
    errors = np.abs(vectors[-1]) * beside[-1] / 2
    return float(values[0] - errors[0]), float(values[-1] + errors[-1])


@cache
def _probe(n: int) -> Array:
    vector = np.random.default_rng(0).standard_normal(n)
    return vector / np.linalg.norm(vector)
