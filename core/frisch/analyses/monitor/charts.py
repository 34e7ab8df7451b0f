"""The control chart, the map of blame, and the account of one row."""

from itertools import pairwise

import numpy as np

from frisch.analyses.monitor.judgement import Judgement
from frisch.analyses.monitor.wording import explanation, row_name
from frisch.base.arrays import Array
from frisch.results.charts import Axis, Bars, Cells, Chart, Layer, Line, Points, Rule, as_main
from frisch.results.time_axis import RowAxis

CONTROL = "control"
BLAME = "blame"
_MOST_POINTS = 3000
_MOST_COLUMNS = 300
_MOST_VARIABLES = 16
_FAR = 6


def all_charts(result: Judgement, position: int) -> list[Chart]:
    if len(result.values) == 1:
        return [_one_row(result, position, 1)]
    return as_main([_control(result, position), _blame(result), _one_row(result, position, 1 / 3)])


def row_at(result: Judgement, key: str, x: float, y: float) -> int | None:
    """The position of the row that a click on a chart means."""
    if key == BLAME:
        shown = _worst_of_each(result, _MOST_COLUMNS)
        return int(shown[np.clip(round(x), 0, len(shown) - 1)])
    if key != CONTROL or y <= 0:
        return None
    shown = _worst_of_each(result, _MOST_POINTS)
    places = result.along.places[shown]
    heights = np.log(_heights(result)[shown])
    # The chart is some four times as wide as it is high.
    across = 4 * (places - x) / (np.ptp(places) or 1)
    up = (heights - np.log(y)) / (np.ptp(np.nan_to_num(heights, nan=np.log(y))) or 1)
    return int(shown[np.argmin(np.nan_to_num(np.hypot(across, up), nan=np.inf))])


def _worst_of_each(result: Judgement, most: int) -> Array:
    """The positions of all rows, or of the worst in each of so many stretches."""
    statistic = np.nan_to_num(result.statistic)
    edges = np.linspace(0, len(statistic), min(most, len(statistic)) + 1).round().astype(int)
    return np.array([start + statistic[start:end].argmax() for start, end in pairwise(edges)])


def _heights(result: Judgement) -> Array:
    """No one row, however near to the model or far from it, may flatten the chart."""
    return np.asarray(result.statistic.clip(result.limit / 100, result.limit * 1e4))


def _control(result: Judgement, position: int) -> Chart:
    shown = _worst_of_each(result, _MOST_POINTS)
    along = result.along
    heights = _heights(result)
    flagged = shown[result.flagged[shown]]
    layers: list[Layer] = [Points(along.places[shown], heights[shown], size=3, color="data")]
    if len(shown) == len(heights) and (along.axis.dates or result.checker.in_blocks):
        layers.insert(0, Line(along.broken(along.places), along.broken(heights), color="muted"))
    layers += [
        Points(along.places[flagged], heights[flagged], size=5, label="flagged", color="noise"),
        Rule(y=result.limit, label="limit", color="noise"),
        Rule(x=float(along.places[position]), label="row explained", color="accent"),
    ]
    caption = "Each point is the worst of several rows." if len(shown) < len(heights) else ""
    return Chart(CONTROL, "Control chart", along.axis, Axis("Statistic", log=True), layers, 1, caption)


def _blame(result: Judgement) -> Chart:
    shown = _worst_of_each(result, _MOST_COLUMNS)
    standardized = result.blame(shown)[1]
    weight = np.nan_to_num(np.abs(standardized)).clip(0, 2 * _FAR) ** 4
    kept = np.arange(len(result.names))
    if len(kept) > _MOST_VARIABLES:
        kept = np.argsort(-weight.sum(axis=0), kind="stable")[:_MOST_VARIABLES]
    across = RowAxis(result.along.axis, result.along.places[shown], result.along.follows[:0]).by_name()
    cells = Cells(standardized[:, kept].T, limits=(-_FAR, _FAR), label="standard errors too high", style=".1f")
    which = f": the {len(kept)} most to blame" if len(kept) < len(result.names) else ""
    return Chart(
        BLAME, f"Map of blame{which}", across, Axis(names=[result.names[i] for i in kept]), [cells], 2 / 3, main=True
    )


def _one_row(result: Judgement, position: int, width: float) -> Chart:
    standardized = np.nan_to_num(result.blame(np.array([position]))[1][0])
    sizes = np.abs(standardized) if np.iscomplexobj(standardized) else standardized
    order = result.by_blame(position, standardized)[:_MOST_VARIABLES]
    is_faulty = result.faulty[position, order]
    places = np.arange(len(order))
    layers = [
        Bars(places[~is_faulty], sizes[order[~is_faulty]], horizontal=True, color="data"),
        Bars(places[is_faulty], sizes[order[is_faulty]], horizontal=True, color="noise"),
    ]
    axes = Axis("Standard errors too high"), Axis(names=[result.names[i] for i in order])
    caption = explanation(result, position) if len(result.values) > 1 else ""
    return Chart("row", row_name(result, position), *axes, layers, width, caption, main=True)
