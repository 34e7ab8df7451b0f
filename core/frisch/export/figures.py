"""Charts drawn for print, with matplotlib."""

import math
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from frisch.base.atomic import replacing
from frisch.base.errors import InputError
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.export.fonts import font_settings
from frisch.export.plain import printable
from frisch.results.charts import (
    FIGURE_FORMATS,
    MAX_MARKERS,
    Axis,
    Band,
    Bars,
    Cells,
    Chart,
    Intervals,
    Line,
    Points,
    Polygons,
    Rule,
)
from frisch.results.date_ticks import date_ticks
from frisch.results.geometry import Range, half_width, is_horizontal, ranges, spans, value_at, vectors
from frisch.results.label_places import has_movable_texts, label_centres
from frisch.results.palette import LIGHT, ink_on
from frisch.results.tables import cell_text

MAX_NAMES = 40
_MOVABLE = "movable text"
_MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^", "cross": "x"}
_STYLE: Any = {
    "font.size": 8.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    # A name with dollar signs is a name.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "frisch",
}


def save_figure(chart: Chart, path: str | os.PathLike[str]) -> None:
    """Write a .png, .svg or .pdf file."""
    suffix = Path(path).suffix.lower()
    if suffix not in FIGURE_FORMATS:
        raise InputError(f"Figures are saved as {', '.join(FIGURE_FORMATS)}, and {Path(path).name} is none of those.")
    with replacing(path) as stream:
        write_figure(chart, stream, suffix[1:])


def save_figures(charts: Sequence[Chart], path: str | os.PathLike[str], on_step: OnStep = ignore_step) -> None:
    """Write one PDF file, a page to a chart."""
    if Path(path).suffix.lower() != ".pdf":
        raise InputError("Several figures go into a .pdf file. To save one as PNG or SVG, use its own menu.")
    with replacing(path) as stream, _house_style(charts), PdfPages(stream) as pages:
        for i, chart in enumerate(charts):
            on_step(Step(stage=f"Drawing {chart.title}", fraction=i / len(charts)))
            _figure(chart).savefig(pages, format="pdf", dpi=300)


def write_figure(chart: Chart, stream: BinaryIO, kind: str, dpi: int = 300) -> None:
    with _house_style([chart]):
        _figure(chart).savefig(stream, format=kind, dpi=dpi)


@contextmanager
def _house_style(charts: Sequence[Chart]) -> Iterator[None]:
    fonts = font_settings("".join(text for chart in charts for text in _texts(chart)))
    with matplotlib.rc_context(_STYLE | fonts), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _texts(chart: Chart) -> Iterator[str]:
    yield chart.title
    for axis in (chart.x, chart.y):
        yield from (axis.label, *(axis.names or ()))
    for layer in chart.layers:
        yield from (layer.label, *(getattr(layer, "texts", None) or ()))


def _figure(chart: Chart) -> Figure:
    rows = min(len(chart.y.names or ()), MAX_NAMES)
    crowded = len(chart.x.names or ()) > 6
    width = 7.6 if chart.width > 0.6 else 5.0
    height = max(3.3, 1.2 + 0.125 * rows) + (0.5 if crowded else 0)
    figure = Figure((width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(_label(chart.title, 90), loc="left")
    view = ranges(chart)
    _set_axis(axes, "x", chart.x, view[0], width)
    _set_axis(axes, "y", chart.y, view[1], height)
    if chart.equal_aspect:
        axes.set_aspect("equal")
    legend = {}
    for layer in chart.layers:
        if isinstance(layer, Cells):
            _draw_cells(figure, axes, layer)
            continue
        handle = _draw(axes, layer)
        if layer.label:
            legend[_label(layer.label, 60)] = handle
    if legend:
        across = max(1, int(width * 14 / (max(map(len, legend)) + 6)))
        figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=across, frameon=False)
    _part_texts(figure, axes)
    return figure


def _part_texts(figure: Figure, axes: Axes) -> None:
    """Move the texts beside markers out of each other's way."""
    texts = [text for text in axes.texts if isinstance(text, Annotation) and text.get_gid() == _MOVABLE]
    texts = [text for text in texts if np.isfinite(text.xy).all()]
    if not texts:
        return
    figure.draw_without_rendering()
    markers = axes.transData.transform([text.xy for text in texts])
    sizes = np.array([text.get_window_extent().size for text in texts])
    offsets = (label_centres(markers, sizes, axes.bbox.get_points()) - markers) * 72 / figure.dpi
    for text, offset in zip(texts, offsets, strict=True):
        text.set(gid=None, position=tuple(offset), ha="center", va="center")


def _set_axis(axes: Axes, which: str, axis: Axis, view: Range, inches: float) -> None:
    line = getattr(axes, f"{which}axis")
    limits = [value_at(axis, end) for end in view]
    if axis.log:
        axes.set(**{f"{which}scale": "log"})
        line.set_major_locator(LogLocator(subs=(1, 2, 5)) if view[1] - view[0] < 2.2 else LogLocator())
        if view[1] - view[0] < 0.7:
            line.set_major_locator(MaxNLocator(5))
        line.set_minor_formatter(NullFormatter())
    line.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z.6g}".replace("-", "−")))
    if axis.names:
        shown = range(0, len(axis.names), math.ceil(len(axis.names) / min(MAX_NAMES, inches * 6.5)))
        names = [_label(axis.names[i], 26) for i in shown]
        slanted = which == "x" and (max(map(len, names)) + 1) * len(names) > inches * 11
        style = {"rotation": 55, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        line.set_ticks(shown, names, fontsize=7 if len(names) > 12 else 8.5, **style)
        line.set_tick_params(length=0)
    elif axis.dates:
        ticks = date_ticks(*view, max(2.5, inches / 1.2))
        line.set_ticks(list(ticks), list(ticks.values()))
    elif axis.integer and not axis.log:
        line.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.set(**{f"{which}lim": limits[::-1] if which == "y" and axis.names else limits})
    line.set_label_text(_label(axis.label, 90))
    if axis.hidden:
        line.set_visible(False)
        axes.spines["bottom" if which == "x" else "left"].set_visible(False)


def _draw(axes: Axes, layer: Any) -> Any:
    """Draw a layer, and return what stands for it in the legend."""
    color = LIGHT.colors[layer.color]
    if isinstance(layer, Line):
        x, y = vectors(layer.x, layer.y)
        marker = "o" if layer.markers and len(x) <= MAX_MARKERS else ""
        return axes.plot(x, y, "--" if layer.dashed else "-", color=color, lw=1.2, marker=marker, ms=3)[0]
    if isinstance(layer, Points):
        x, y = vectors(layer.x, layer.y)
        beside = {
            "xytext": (3, 3),
            "textcoords": "offset points",
            "gid": _MOVABLE if has_movable_texts(layer) else None,
        }
        placing: Any = beside if layer.size else {"ha": "center", "va": "center", "fontsize": 7}
        for text, *point in zip(layer.texts or (), x, y, strict=False):
            axes.annotate(_label(text, 60), (point[0], point[1]), color=color, **placing)
        size = layer.size * (0.65 if len(x) <= MAX_MARKERS else 0.3)
        return axes.plot(x, y, _MARKERS[layer.shape], color=color, ms=size, rasterized=len(x) > 5000)[0]
    if isinstance(layer, Rule):
        if layer.x is None:
            return axes.axhline(float(layer.y or 0), color=color, ls="--", lw=1)
        return axes.axvline(layer.x, color=color, ls="--", lw=1)
    if isinstance(layer, Polygons):
        return axes.add_collection(PolyCollection(list(layer.corners), color=color, alpha=0.28, lw=0.2), autolim=False)
    return _draw_spans(axes, layer, color)


def _draw_spans(axes: Axes, layer: Bars | Intervals | Band, color: str) -> Any:
    horizontal = is_horizontal(layer)
    positions, low, high = spans(layer)
    start, end = sorted(axes.get_xlim() if horizontal else axes.get_ylim())
    first = low.clip(start, end)
    last = high.clip(start, end)
    if isinstance(layer, Band):
        return axes.fill_between(positions, first, last, color=color, alpha=0.22, lw=0)
    if isinstance(layer, Bars):
        half = half_width(layer, len(positions))
        along = np.column_stack([positions - half, positions + half, positions + half, positions - half])
        across = np.column_stack([first, first, last, last])
        corners = np.dstack([across, along] if horizontal else [along, across])
        return axes.add_collection(PolyCollection(list(corners), color=color, lw=0), autolim=False)
    draw_lines = axes.hlines if horizontal else axes.vlines
    lines = draw_lines(positions, first, last, color=color, lw=1.6)
    cap, arrows = ("|", "<>") if horizontal else ("_", "v^")
    for ends, at, arrow in ((low, first, arrows[0]), (high, last, arrows[1])):
        for chosen, marker in ((np.isinf(ends), arrow), (np.isfinite(ends), cap)):
            points = (at[chosen], positions[chosen]) if horizontal else (positions[chosen], at[chosen])
            axes.plot(*points, marker, color=color, ms=5, clip_on=False)
    return lines


def _draw_cells(figure: Figure, axes: Axes, cells: Cells) -> None:
    colors = LinearSegmentedColormap.from_list("", LIGHT.stops(cells))
    limits = axes.get_xlim(), axes.get_ylim()
    image = axes.imshow(cells.values, colors, vmin=cells.levels[0], vmax=cells.levels[1], aspect="auto")
    image.set_interpolation("none" if max(cells.values.shape) <= 400 else "antialiased")
    axes.set(xlim=limits[0], ylim=limits[1])
    axes.spines[:].set_visible(False)
    figure.colorbar(image, ax=axes, shrink=0.8, aspect=28, label=_label(cells.label, 60)).ax.spines[:].set_lw(0)
    if cells.values.shape[0] <= MAX_NAMES and cells.values.shape[1] <= 10:
        for (i, j), value in np.ndenumerate(cells.values):
            ink = ink_on(*colors(image.norm(value))[:3])
            axes.text(j, i, cell_text(value, cells.style), ha="center", va="center", color=ink, fontsize=6.5)


def _label(text: str, max_length: int) -> str:
    """Printable text, with its middle cut out if it is too long."""
    text = printable(text)
    if len(text) <= max_length:
        return text
    half = max_length // 2
    return f"{text[:half]}…{text[1 - half :]}"
