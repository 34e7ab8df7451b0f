"""Places for the nodes of a graph, so that distances on the page follow those along its edges."""

from functools import lru_cache

import numpy as np

from frisch.base.arrays import Array, column_signs, frozen

_STEPS = 150


def graph_layout(n_nodes: int, edges: Array) -> Array:
    """n_nodes x 2, by stress majorisation from classical scaling. `edges` has a pair of nodes in each row."""
    return _layout(n_nodes, tuple(map(tuple, edges.tolist())))


# Most edits and every click leave the graph as it was.
@lru_cache(maxsize=8)
def _layout(n_nodes: int, edges: tuple[tuple[int, ...], ...]) -> Array:
    from scipy.sparse.csgraph import shortest_path

    adjacent = np.zeros((n_nodes, n_nodes))
    adjacent[tuple(np.transpose(edges))] = 1
    distances = shortest_path(adjacent, directed=False)
    # Separate parts stand a little further apart than most nodes of one part.
    distances[np.isinf(distances)] = max(np.quantile(distances[np.isfinite(distances)], 0.9), 2) + 1.5
    centring = np.eye(n_nodes) - 1 / n_nodes
    values, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    places = vectors[:, :-3:-1] * column_signs(vectors[:, :-3:-1]) * np.sqrt(values[:-3:-1].clip(0))
    # Twins start on one spot, and would stay there.
    places += np.random.default_rng(0).normal(0, 0.1, places.shape)
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    solve = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    for _ in range(_STEPS):
        apart = np.hypot(places[:, :1] - places[:, 0], places[:, 1:] - places[:, 1])
        pulls = weights * distances / apart.clip(1e-9)
        places = solve @ (pulls.sum(axis=1)[:, None] * places - pulls @ places)
    return frozen(places)
