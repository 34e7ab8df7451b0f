"""The table and charts that show a split into signal and noise, finished or under way."""

import numpy as np

from frisch.base.arrays import Array, rounding_level
from frisch.data.dataset import Dataset
from frisch.data.validity import eigenvalues
from frisch.results.charts import MAX_MARKERS, Axis, Bars, Cells, Chart, Layer, Line, Points, Rule
from frisch.results.tables import Column, Table

# A heat map of wide data shows at most this many variables, so that nothing n x n is formed.
MAX_WIDE_CELLS = 250


def _shares(data: Dataset, variances: Array) -> Array:
    shares: Array = variances / data.deviations / data.deviations
    return shares


def variance_table(data: Dataset, signal: Array, noise: Array) -> Table:
    columns = [
        Column("Variable", data.names),
        Column("Variance", data.variances),
        Column("Signal variance", signal),
        Column("Noise variance", noise),
        Column("Signal share (communality)", _shares(data, signal), ".4f"),
        Column("Noise share (uniqueness)", _shares(data, noise), ".4f"),
    ]
    if data.truth:
        columns.append(Column("True noise variance", data.truth.noise))
    return Table("Signal and noise", columns)


def shares_chart(data: Dataset, signal: Array, noise: Array) -> Chart:
    positions = np.arange(data.n_variables)
    common = _shares(data, signal)
    layers: list[Layer] = [
        Bars(positions, common, label="signal (communality)"),
        Bars(positions, common + _shares(data, noise), base=common, label="noise (uniqueness)", color="muted"),
    ]
    if data.truth and data.n_variables <= MAX_MARKERS:
        true = 1 - _shares(data, data.truth.noise)
        layers.append(Points(positions, true, shape="diamond", size=5, label="true boundary", color="truth"))
    axes = Axis(names=data.names), Axis("Share of variance")
    return Chart("shares", "Signal and noise in each variable", *axes, layers)


def eigenvalue_chart(data: Dataset, signal: Array | None = None, rank: int | None = None) -> Chart:
    """`signal` holds eigenvalues of the standardised signal, largest first."""
    level = rounding_level(eigenvalues(data))

    def line(values: Array) -> tuple[Array, Array]:
        return np.arange(1, len(values) + 1), np.where(values > level, values, np.nan)

    layers: list[Layer] = [Line(*line(eigenvalues(data)), markers=True, label="data", color="data")]
    if signal is not None:
        layers.append(Line(*line(signal), markers=True, label="signal"))
    if rank is not None:
        layers.append(Rule(x=rank + 0.5, label=f"rank {rank}", color="accent"))
    axes = Axis("Eigenvalue number", integer=True), Axis("Eigenvalue (standardised)", log=True)
    return Chart("eigenvalues", "Eigenvalues", *axes, layers)


def matrix_chart(key: str, title: str, data: Dataset, matrix: Array, width: float = 1 / 2) -> Chart:
    """A heat map of a matrix on the correlation scale."""
    size = max(1.0, float(np.abs(matrix.diagonal()).max()))
    variables = Axis(names=data.names)
    return Chart(key, title, variables, variables, [Cells(matrix, limits=(-size, size), label="standardised")], width)


def matrix_charts(data: Dataset, signal: Array, noise: Array, exact: bool = True) -> list[Chart]:
    """Heat maps of data = signal + noise, from the standardised parts."""
    parts = (
        ("data", "Data", data.correlation),
        ("signal", "= Signal" if exact else "≈ Signal", signal),
        ("noise", "+ Noise", np.diag(noise)),
    )
    return [matrix_chart(key, title, data, matrix, 1 / 3) for key, title, matrix in parts]
