"""Horn's parallel analysis: keep the eigenvalues that exceed those of uncorrelated normal data of the same size."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from frisch.base.arrays import Array, frozen, minus_diagonal, squared_norms
from frisch.base.steps import OnStep, Step
from frisch.data.dataset import Dataset
from frisch.data.validity import eigenvalues, health

MAX_DRAWS = 100
# The eigenvalues of a large random matrix barely vary, so draws are cut to fit about this many multiplications.
_BUDGET = 1e8
_MIN_DRAWS = 4
_MAX_COMMON_VARIABLES = 1000


@dataclass(frozen=True, eq=False)
class Horn:
    """The counts by parallel analysis.

    `chance` is the 95th percentile of each eigenvalue. `common_factors` puts squared multiple correlations on the
    diagonal, and is None where the matrix is singular or very large.
    """

    components: int
    common_factors: int | None
    chance: Array
    draws: int


def parallel_analysis(data: Dataset, n_samples: float, seed: int, on_step: OnStep) -> Horn:
    """Horn's counts, for data that are worth `n_samples` independent rows."""
    freedom = round(n_samples) - 1
    return data.cached(("Horn", freedom, seed), lambda: _analysis(data, freedom, seed, on_step))


class _Draws(NamedTuple):
    """What decides the eigenvalues of chance. No value in the data does, so they outlast an edit."""

    n: int
    freedom: int
    is_complex: bool
    has_common: bool
    seed: int

    @property
    def n_draws(self) -> int:
        return int(np.clip(_BUDGET / (self.n * min(self.n, self.freedom) ** 2), _MIN_DRAWS, MAX_DRAWS))


_latest: deque[tuple[_Draws, tuple[Array, Array | None]]] = deque(maxlen=8)


def _analysis(data: Dataset, freedom: int, seed: int, on_step: OnStep) -> Horn:
    n = data.n_variables
    has_common = n <= min(freedom, _MAX_COMMON_VARIABLES) and not health(data).n_relations
    draws = _Draws(n, freedom, data.is_complex, has_common, seed)
    if (percentiles := dict(_latest.copy()).get(draws)) is None:
        percentiles = _percentiles(draws, on_step)
        _latest.append((draws, percentiles))
    chance, reduced = percentiles
    common = None if reduced is None else _leading(_reduced_eigenvalues(data.correlation), reduced)
    return Horn(_leading(eigenvalues(data)[: len(chance)], chance), common, chance, draws.n_draws)


def _percentiles(draws: _Draws, on_step: OnStep) -> tuple[Array, Array | None]:
    """The 95th of each eigenvalue of pure noise, as it is and with squared multiple correlations on the diagonal."""
    random = np.random.default_rng(draws.seed)
    whole = []
    reduced = []
    for draw in range(draws.n_draws):
        on_step(Step(stage="Horn's parallel analysis", fraction=draw / draws.n_draws))
        root = _random_root(draws.n, draws.freedom, draws.is_complex, random)
        products = root @ root.conj().T if draws.n <= draws.freedom else root.conj().T @ root
        whole.append(np.linalg.eigvalsh(products)[::-1])
        if draws.has_common:
            reduced.append(_reduced_eigenvalues(products))
    return frozen(np.quantile(whole, 0.95, axis=0)), np.quantile(reduced, 0.95, axis=0) if reduced else None


def _random_root(n: int, freedom: int, is_complex: bool, random: np.random.Generator) -> Array:
    """A root of the correlation matrix of pure noise. By Bartlett's decomposition, its cost does not grow with T."""
    size = min(n, freedom)
    parts = 2 if is_complex else 1
    root = np.tril(random.standard_normal((n, parts * size)).view(complex if is_complex else float), -1)
    root[np.diag_indices(size)] = np.sqrt(random.chisquare(parts * (float(freedom) - np.arange(size))))
    return np.asarray(root / np.sqrt(squared_norms(root))[:, None])


def _reduced_eigenvalues(correlation: Array) -> Array:
    return np.linalg.eigvalsh(minus_diagonal(correlation, 1 / np.linalg.inv(correlation).diagonal().real))[::-1]


def _leading(values: Array, chance: Array) -> int:
    return int(np.cumprod(values > chance + 1e-9).sum())
