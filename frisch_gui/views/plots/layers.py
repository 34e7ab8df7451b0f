"""Each kind of layer as pyqtgraph items."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform
from PySide6.QtWidgets import QGraphicsLineItem, QGraphicsPathItem

from frisch.base.arrays import Array
from frisch.results.charts import MAX_MARKERS, Band, Bars, Cells, Chart, Intervals, Layer, Line, Points, Polygons, Rule
from frisch.results.geometry import Range, half_width, is_horizontal, placed, spans, vectors
from frisch.results.palette import Palette, ink_on
from frisch.results.tables import cell_text

SYMBOLS = {"circle": "o", "square": "s", "diamond": "d", "triangle": "t1", "cross": "x"}
MAX_CELLS_ACROSS = 400


def items(layer: Layer, chart: Chart, view: tuple[Range, Range], palette: Palette, font: QFont) -> Iterator[Any]:
    color = QColor(palette.colors[layer.color])
    if isinstance(layer, Cells):
        yield _HeatMap(layer, palette, font)
    elif isinstance(layer, Line):
        yield from _line_items(layer, chart, color)
    elif isinstance(layer, Points):
        yield from _point_items(layer, chart, color)
    elif isinstance(layer, Bars | Intervals | Band):
        yield from _span_items(layer, chart, view, color)
    elif isinstance(layer, Rule):
        yield from _rule_items(layer, chart, view, color)
    elif isinstance(layer, Polygons):
        yield _Polygons(layer.corners, color)


def _places(layer: Line | Points, chart: Chart) -> tuple[Array, Array, Array]:
    """The distances of the points along x and y, and which of them can be drawn."""
    x, y = vectors(placed(chart.x, layer.x), placed(chart.y, layer.y))
    return x, y, np.isfinite(x) & np.isfinite(y)


def _line_items(line: Line, chart: Chart, color: QColor) -> Iterator[Any]:
    x, y, shown = _places(line, chart)
    # Qt strokes a wide, jagged path hundreds of times more slowly than a thin one, or than its segments one by one.
    is_wide = len(x) <= 250
    pen = _pen(color, 1.8 if is_wide else 1, line.dashed)
    path = pg.arrayToQPath(x, y, connect="finite")
    if is_wide and not line.dashed:
        yield _Segments(path, pen, np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])[shown[:-1] & shown[1:]])
    else:
        yield _path_item(path, pen)
    if line.markers and len(x) <= MAX_MARKERS:
        yield _markers(x[shown], y[shown], "o", 5.5 if len(x) < 50 else 4, color)


def _point_items(points: Points, chart: Chart, color: QColor) -> Iterator[Any]:
    x, y, shown = _places(points, chart)
    size = points.size if len(x) <= MAX_MARKERS else min(points.size, 3.5)
    if size:
        yield _markers(x[shown], y[shown], SYMBOLS[points.shape], size, color)


def _rule_items(rule: Rule, chart: Chart, view: tuple[Range, Range], color: QColor) -> Iterator[Any]:
    for vertical, axis, at, (start, end) in ((True, chart.x, rule.x, view[1]), (False, chart.y, rule.y, view[0])):
        if at is None:
            continue
        distance = float(placed(axis, at)[0])
        if not math.isfinite(distance):
            continue
        # Long enough to zoom out a little. pyqtgraph's endless line is slow to make.
        low = 3 * start - 2 * end
        high = 3 * end - 2 * start
        line = QLineF(distance, low, distance, high) if vertical else QLineF(low, distance, high, distance)
        item = QGraphicsLineItem(line)
        item.setPen(_pen(color, 1.4, dashed=True))
        yield item


def _span_items(
    layer: Bars | Intervals | Band, chart: Chart, view: tuple[Range, Range], color: QColor
) -> Iterator[Any]:
    horizontal = is_horizontal(layer)
    along, across = (chart.y, chart.x) if horizontal else (chart.x, chart.y)
    start, end = view[0] if horizontal else view[1]
    positions, low, high = spans(layer)
    known = ~(np.isnan(low) | np.isnan(high))
    positions = placed(along, positions[known])
    low = placed(across, low[known])
    high = placed(across, high[known])
    if not len(positions):
        return
    inset = (end - start) / 60
    first, last = (np.nan_to_num(ends, neginf=start + inset, posinf=end - inset) for ends in (low, high))

    def oriented(position: Array, value: Array) -> tuple[Array, Array]:
        return (value, position) if horizontal else (position, value)

    if isinstance(layer, Bars):
        half = half_width(layer, len(positions))
        x0, y0 = oriented(positions - half, first)
        x1, y1 = oriented(positions + half, last)
        # A bar that is thinner than a pixel, and stands alone, would vanish without an outline.
        outlined = len(positions) > MAX_MARKERS and half < 0.5
        yield pg.BarGraphItem(x0=x0, x1=x1, y0=y0, y1=y1, brush=color, pen=pg.mkPen(color if outlined else None))
    elif isinstance(layer, Band):
        color.setAlpha(60)
        outline = pg.arrayToQPath(np.r_[positions, positions[::-1]], np.r_[first, last[::-1]])
        # Smoothing a jagged edge takes longer than all else in the chart, and hardly shows in so pale a colour.
        band = _AntialiasedPath(outline) if len(positions) <= MAX_MARKERS else QGraphicsPathItem(outline)
        band.setPen(pg.mkPen(None))
        band.setBrush(color)
        yield band
    else:
        x, y = oriented(np.repeat(positions, 2), np.column_stack([first, last]).ravel())
        yield _path_item(pg.arrayToQPath(x, y, connect="pairs"), _pen(color, 2.4 if len(positions) <= 60 else 1))
        if len(positions) <= MAX_MARKERS:
            cap, arrows = ("|", ("t3", "t2")) if horizontal else ("_", ("t", "t1"))
            for ends, at, arrow in ((low, first, arrows[0]), (high, last, arrows[1])):
                yield _markers(*oriented(positions, at), [arrow if np.isinf(end) else cap for end in ends], 9, color)


def _pen(color: QColor, width: float, dashed: bool = False) -> QPen:
    pen = QPen(color, width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap)
    pen.setCosmetic(True)
    return pen


class _AntialiasedPath(QGraphicsPathItem):
    def paint(self, painter: QPainter, *arguments: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, self.path().elementCount() <= 2000)
        super().paint(painter, *arguments)


class _Segments(QGraphicsPathItem):
    """A path that is drawn as the segments between these `ends`."""

    def __init__(self, path: QPainterPath, pen: QPen, ends: Array) -> None:
        super().__init__(path)
        self._lines = [QLineF(*each) for each in ends.tolist()]
        pen.setCapStyle(Qt.PenCapStyle.SquareCap)
        self.setPen(pen)

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(self.pen())
        painter.drawLines(self._lines)


def _path_item(path: QPainterPath, pen: QPen) -> QGraphicsPathItem:
    item = _AntialiasedPath(path)
    item.setPen(pen)
    return item


class ScreenItem(pg.GraphicsObject):  # type: ignore[misc]
    """An item that is sized in pixels, and so may reach anywhere in the plot."""

    def boundingRect(self) -> QRectF:
        return (self.viewRect() or QRectF()).normalized()

    def viewRangeChanged(self, *_: Any) -> None:
        self.prepareGeometryChange()


class _Markers(ScreenItem):
    """A few markers. pyqtgraph's scatter plot is quicker for many, and takes two milliseconds even for one."""

    def __init__(self, places: list[QPointF], symbols: list[str], size: float, color: QColor) -> None:
        super().__init__()
        self._marks = list(zip(places, (_symbol_path(symbol, size) for symbol in symbols), strict=True))
        self._color = QColor(color)

    def paint(self, painter: QPainter, *_: Any) -> None:
        transform = painter.transform()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(_pen(self._color, 1))
        painter.setBrush(self._color)
        for place, path in self._marks:
            painter.drawPath(path.translated(transform.map(place)))


@cache
def _symbol_path(symbol: str, size: float) -> QPainterPath:
    path: QPainterPath = QTransform.fromScale(size, size).map(pg.graphicsItems.ScatterPlotItem.Symbols[symbol])
    return path


def _markers(x: Array, y: Array, symbol: str | list[str], size: float, color: QColor) -> Any:
    if len(x) > MAX_MARKERS:
        return pg.ScatterPlotItem(x, y, symbol=symbol, size=size, brush=color, pen=_pen(color, 1), antialias=True)
    symbols = [symbol] * len(x) if isinstance(symbol, str) else symbol
    return _Markers(list(map(QPointF, x.tolist(), y.tolist())), symbols, size, color)


@cache
def _color_table(stops: tuple[str, ...]) -> list[int]:
    """255 colours, and a clear one for what is missing."""
    table = pg.ColorMap(None, list(stops)).getLookupTable(nPts=255, alpha=False)
    return [*(QColor(*map(int, color)).rgba() for color in table), 0]


class _Polygons(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, corners: Array, color: QColor) -> None:
        super().__init__()
        self._shapes = [QPolygonF([QPointF(x, y) for x, y in shape]) for shape in corners.tolist()]
        self._color = color
        self._bounds = QRectF()
        for shape in self._shapes:
            self._bounds |= shape.boundingRect()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: Any) -> None:
        self._color.setAlpha(70)
        painter.setBrush(self._color)
        painter.setPen(_pen(self._color, 0.5))
        for shape in self._shapes:
            painter.drawPolygon(shape)


class _HeatMap(pg.GraphicsObject):  # type: ignore[misc]
    """A heat map. It colours only the cells in view, and a sample of them if many, so any size costs the same."""

    def __init__(self, cells: Cells, palette: Palette, font: QFont) -> None:
        super().__init__()
        self._cells = cells
        self._font = font
        self._table = _color_table(palette.stops(cells))
        self._drawn: object = None
        self._levels: Array = np.empty(0)

    def boundingRect(self) -> QRectF:
        rows, columns = self._cells.values.shape
        return QRectF(-0.5, -0.5, columns, rows)

    def paint(self, painter: QPainter, *_: Any) -> None:
        view = self.viewRect().normalized() & self.boundingRect()
        top = math.floor(view.top() + 0.5)
        left = math.floor(view.left() + 0.5)
        block = self._cells.values[top : math.ceil(view.bottom() + 0.5), left : math.ceil(view.right() + 0.5)]
        if not block.size:
            return
        if self._drawn != (top, left, block.shape):
            self._drawn = (top, left, block.shape)
            self._levels = self._color_levels(block, top, left)
        levels = self._levels
        image = QImage(levels.data, levels.shape[1], levels.shape[0], levels.shape[1], QImage.Format.Format_Indexed8)
        image.setColorTable(self._table)
        painter.drawImage(QRectF(left - 0.5, top - 0.5, block.shape[1], block.shape[0]), image)
        if block.size <= 400:
            self._write_values(painter, block, levels, top, left)

    def _color_levels(self, block: Array, top: int, left: int) -> Array:
        down, across = (math.ceil(size / MAX_CELLS_ACROSS) for size in block.shape)
        sample = block[::down, ::across]
        # One stride for rows and columns keeps the diagonal of a square matrix in the picture.
        both = max(down, across)
        if self._cells.values.shape[0] == self._cells.values.shape[1] and min(block.shape) > both:
            sample = block[-top % both :: both, -left % both :: both]
        low, high = self._cells.levels
        levels: Array = ((sample - low) / (high - low) * 254 + 0.5).clip(0, 254)
        return np.where(np.isnan(levels), 255, levels).astype(np.uint8, "C")

    def _write_values(self, painter: QPainter, block: Array, levels: Array, top: int, left: int) -> None:
        transform = painter.transform()
        metrics = QFontMetricsF(self._font)
        cell = transform.mapRect(QRectF(0, 0, 1, 1))
        texts = {at: cell_text(value, self._cells.style) for at, value in np.ndenumerate(block)}
        widest = metrics.horizontalAdvance(max(texts.values(), key=len))
        if cell.height() < metrics.height() * 0.85 or cell.width() < widest + 2:
            return
        painter.resetTransform()
        painter.setFont(self._font)
        for (i, j), text in texts.items():
            behind = QColor(self._table[levels[i, j]])
            painter.setPen(QColor(ink_on(behind.redF(), behind.greenF(), behind.blueF())))
            place = transform.mapRect(QRectF(left + j - 0.5, top + i - 0.5, 1, 1))
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
