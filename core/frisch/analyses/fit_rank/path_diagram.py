"""A path diagram: arrows from the factors to the variables that load on them."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from frisch.analyses.fit_rank.view import LoadingsView
from frisch.base.arrays import Array
from frisch.models.factors.structure import SALIENT
from frisch.results.charts import Axis, Chart, Color, Layer, Line, Points, Polygons

_MAX_VARIABLES = 40
_MAX_FACTORS = 8
_LEAST_CORRELATION = 0.2
# Places across the figure. Down it, the unit is one variable.
_NUMBERS = 0.04
_TIPS = 0.085
_HEADS = 0.11
_BENDS = 0.14
_FACTORS = 0.58
_ARCS = 0.74
_ARC_DEPTH = 0.2


def path_diagram(view: LoadingsView) -> Chart | None:
    """None if it would be empty, or too crowded to read."""
    if view.data.is_complex or view.data.n_variables > _MAX_VARIABLES or not 0 < view.rank <= _MAX_FACTORS:
        return None
    pattern = view.rotated.pattern[view.order]
    least = view.hide_below or SALIENT
    is_drawn = np.abs(pattern) >= least
    if not is_drawn.any():
        return None
    heights = _factor_heights(pattern, is_drawn)
    layers = [*_arrows(pattern, is_drawn, heights), *_numbers(pattern, is_drawn, heights)]
    caption = f"Loadings of {least:g} or more in size, {view.wording}. A wider arrow is a larger loading."
    if view.is_oblique:
        layers += _arcs(view.rotated.correlations, heights)
        caption += f" Arcs join factors that correlate by {_LEAST_CORRELATION:g} or more."
    layers.append(Points(_FACTORS, heights, size=16, color="data"))
    layers.append(Points(_FACTORS + 0.012, heights, size=1, texts=view.labels, color="truth"))
    across = Axis(limits=(0, 1 if view.is_oblique else 0.8), hidden=True)
    return Chart("paths", "Path diagram", across, Axis(names=view.ordered_names), layers, width=1, caption=caption)


def _factor_heights(pattern: Array, is_drawn: Array) -> Array:
    """Evenly spaced, in the order of the variables that they point to."""
    n, rank = pattern.shape
    weights = (pattern * is_drawn) ** 4 + 1e-12
    centres = np.arange(n) @ weights / weights.sum(axis=0)
    places = centres.argsort(kind="stable").argsort()
    return np.asarray((places + 0.5) * n / rank - 0.5)


def _arrows(pattern: Array, is_drawn: Array, heights: Array) -> Iterator[Layer]:
    scale = min(len(pattern) / 25, 1)
    kinds: tuple[tuple[str, Color, Array], ...] = (
        ("positive", "signal", pattern > 0),
        ("negative", "accent", pattern < 0),
    )
    for label, color, has_sign in kinds:
        shapes = [
            _arrow(row, heights[k], scale * min(abs(pattern[row, k]), 1), scale)
            for row, k in np.argwhere(is_drawn & has_sign).tolist()
        ]
        if shapes:
            yield Polygons(np.array(shapes), label=label, color=color)


def _arrow(row: int, height: float, size: float, scale: float) -> Array:
    """An outline that runs from the tip to the factor along one side, and back along the other."""
    x = np.array([_TIPS, _HEADS, _HEADS, _BENDS, _FACTORS])
    y = np.array([row, row, row, row, height])
    shaft = 0.2 * size
    half = np.array([0, shaft + 0.18 * scale, shaft, shaft, shaft])
    return np.column_stack([np.r_[x, x[::-1]], np.r_[y - half, (y + half)[::-1]]])


def _numbers(pattern: Array, is_drawn: Array, heights: Array) -> Iterator[Layer]:
    """A variable's largest loading stands beside its name, and any others on their arrows."""
    rows, factors = np.nonzero(is_drawn)
    is_main = factors == np.abs(pattern).argmax(axis=1)[rows]
    along = 0.3 + 0.1 * (np.cumsum(~is_main) % 5)
    x = np.where(is_main, _NUMBERS, _BENDS + along * (_FACTORS - _BENDS))
    y = np.where(is_main, rows, rows + along * (heights[factors] - rows))
    yield Points(x, y, size=0, texts=[_text(value) for value in pattern[rows, factors]], color="truth")


def _arcs(correlations: Array, heights: Array) -> Iterator[Layer]:
    turn = np.linspace(0, np.pi, 25)
    for pair in combinations(range(len(heights)), 2):
        if abs(correlations[pair]) < _LEAST_CORRELATION:
            continue
        first, second = heights[list(pair)]
        depth = _ARC_DEPTH * abs(second - first) / np.ptp(heights)
        middle = (first + second) / 2
        x = np.r_[_FACTORS, _ARCS + depth * np.sin(turn), _FACTORS]
        y = np.r_[first, middle + (first - middle) * np.cos(turn), second]
        yield Line(x, y, color="muted")
        yield Points(_ARCS + depth + 0.025, middle, size=0, texts=[_text(correlations[pair])], color="data")


def _text(value: float) -> str:
    return f"{value:.2f}".replace("-", "−")
