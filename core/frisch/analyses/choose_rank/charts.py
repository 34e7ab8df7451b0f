"""The charts of the count of factors."""

from collections.abc import Sequence

import numpy as np

from frisch.base.arrays import Array
from frisch.data.dataset import Dataset
from frisch.data.validity import eigenvalues, is_wide
from frisch.models.rank.horn import Horn
from frisch.results.charts import Axis, Bars, Cells, Chart, Color, Layer, Line, Points, Rule
from frisch.results.decomposition_charts import MAX_WIDE_CELLS

_MAX_CELLS = 1000
_OPINION_COLORS: dict[str, Color] = {
    "Major": "signal",
    "Broad": "signal",
    "Narrow": "signal",
    "Detectable": "other",
    "Truth": "truth",
}


def scree_chart(data: Dataset, rank: int = 0, detectable: int = 0, horn: Horn | None = None) -> Chart:
    most = min(data.n_variables, (data.n_samples or data.n_variables + 1) - 1)
    shown = min(most, max(30, 2 * max(detectable, horn.components if horn else 0)))
    numbers = np.arange(1, shown + 1)
    values = eigenvalues(data)[:shown].clip(0)
    layers: list[Layer] = [Line(numbers, values, markers=True, label="data", color="data")]
    if rank:
        layers.append(Points(numbers[:rank], values[:rank], size=9, label="major"))
    if horn:
        # Rows that are worth fewer than their number give chance fewer eigenvalues.
        chance = horn.chance[:shown]
        layers.append(Line(numbers[: len(chance)], chance, dashed=True, label="random data (Horn)", color="noise"))
    x = Axis("Eigenvalue number" + (f" (first {shown} of {most:,})" if shown < most else ""), integer=True)
    # One huge eigenvalue would flatten the place where the two lines cross.
    y = Axis("Eigenvalue", log=bool(values[0] > 30 * values[min(rank, shown - 1)] and values[-1] > 1e-9))
    caption = "Horn's analysis keeps the eigenvalues above the dashed line." if data.n_samples else ""
    return Chart("scree", "Scree plot", x, y, layers, caption=caption)


def correlation_chart(data: Dataset) -> Chart:
    every = -(-data.n_variables // (MAX_WIDE_CELLS if is_wide(data) else _MAX_CELLS))
    names = data.names[::every]
    matrix = (
        data.subset(range(0, data.n_variables, every)).correlation
        if is_wide(data)
        else data.correlation[::every, ::every]
    )
    title = "Correlations" if every == 1 else f"Correlations (one variable in {every})"
    cells = Cells(matrix, limits=(-1, 1), label="correlation")
    return Chart("correlations", title, Axis(names=names), Axis(names=names), [cells])


def evidence_chart(data: Dataset, ratios: Array, rank: int, detectable: int) -> Chart:
    floor = 0.1
    numbers = np.arange(1, len(ratios) + 1)
    evidence = ratios.clip(floor * 1.2)
    groups: tuple[tuple[slice, str, Color], ...] = (
        (slice(rank), "major", "signal"),
        (slice(rank, detectable), "minor", "other"),
        (slice(detectable, None), "like noise", "muted"),
    )
    layers: list[Layer] = [
        Bars(numbers[part], evidence[part], base=floor, label=label, color=color)
        for part, label, color in groups
        if len(numbers[part])
    ]
    layers.append(Rule(y=1, label="threshold", color="noise"))
    axes = Axis("Factor", integer=True), Axis("Strength / threshold", log=True)
    caption = "Noise alone would rarely reach the threshold." if data.n_samples else ""
    return Chart("evidence", "Evidence for each factor", *axes, layers, caption=caption)


def opinion_chart(opinions: Sequence[tuple[str, int, str]]) -> Chart:
    methods, numbers, _ = zip(*opinions, strict=True)
    layers: list[Layer] = [
        Bars([i], [number], horizontal=True, width=0.6, color=_OPINION_COLORS.get(method, "muted"))
        for i, (method, number) in enumerate(zip(methods, numbers, strict=True))
    ]
    names = [f"{method}: {number}" for method, number in zip(methods, numbers, strict=True)]
    x = Axis("Factors", integer=True, limits=(0, 1.05 * max(*numbers, 1)))
    return Chart("opinions", "Second opinions", x, Axis(names=names), layers)
