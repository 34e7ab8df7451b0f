"""Places for the texts beside markers, at which they cover each other as little as they can."""

import numpy as np

from frisch.base.arrays import Array
from frisch.results.charts import Points

# How far each side puts a text from its marker, in halves of its width and height. The first is tried first.
_SIDES = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)])
_MARKER_SIZE = 8
_MAX_MOVED = 150
_SWEEPS = 3


def has_movable_texts(points: Points) -> bool:
    """Texts beside markers that are too small to see were put exactly where they should be."""
    return bool(points.texts) and points.size > 1


def label_centres(markers: Array, sizes: Array, frame: Array) -> Array:
    """The centre of each text, given its marker's place and its own width and height, all in pixels with y upward.

    `frame` holds the lower left and upper right corners of the plot.
    """
    clearance = np.where(np.abs(_SIDES).sum(axis=1, keepdims=True) == 1, _MARKER_SIZE / 2 + 1, 2)
    offered = markers[:, None] + _SIDES * (sizes[:, None] / 2 + clearance)
    centres = offered[:, 0].copy()
    if len(markers) > _MAX_MOVED:
        return np.asarray(centres)
    own = sizes[:, None, None]
    on_markers = _overlaps(offered[:, :, None], own, markers, np.full(2, _MARKER_SIZE))
    on_markers[range(len(markers)), :, range(len(markers))] = 0
    inside = _overlaps(offered, sizes[:, None], frame.mean(axis=0), frame[1] - frame[0])
    fixed = on_markers.sum(axis=2) + 2 * (sizes.prod(axis=1, keepdims=True) - inside)
    for _ in range(_SWEEPS):
        before = centres.copy()
        for k, places in enumerate(offered):
            on_texts = _overlaps(places[:, None], sizes[k] + (4, 0), centres, sizes)
            on_texts[:, k] = 0
            centres[k] = places[(fixed[k] + on_texts.sum(axis=1)).round().argmin()]
        if (centres == before).all():
            break
    return np.asarray(centres)


def _overlaps(centres: Array, sizes: Array, other_centres: Array, other_sizes: Array) -> Array:
    """The areas that boxes have in common."""
    high = np.minimum(centres + sizes / 2, other_centres + other_sizes / 2)
    low = np.maximum(centres - sizes / 2, other_centres - other_sizes / 2)
    sides = np.maximum(high - low, 0)
    return np.asarray(sides[..., 0] * sides[..., 1])
