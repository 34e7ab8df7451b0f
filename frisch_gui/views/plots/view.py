"""One chart on screen, with values on hover, zoom and a menu."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QHelpEvent, QPalette, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QDialog, QFrame, QMenu, QSizePolicy, QToolTip, QWidget

from frisch.results.charts import Chart, Points, Rule
from frisch.results.geometry import nearest_text, placed, ranges, value_at
from frisch_gui.views.plots.axes import ChartAxis
from frisch_gui.views.plots.labels import Labels
from frisch_gui.views.plots.layers import items
from frisch_gui.views.plots.legend import Legend
from frisch_gui.widgets.basic import ElidedLabel, column, flat_button, plain_label, row, scaled_font, tooltip
from frisch_gui.widgets.theme import chart_palette

GRAB_PIXELS = 9
SMALL_TEXT = 0.88
ENLARGED_SHARE = 0.94


class _Box(pg.ViewBox):  # type: ignore[misc]
    """The plotting area. Dragging draws a box to zoom to, unless it turns a picture or moves a rule."""

    clicked = Signal(float, float)
    double_clicked = Signal()
    dragged = Signal(float, float)
    rule_moved = Signal(float)

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.turnable = False
        self.rule: float | None = None
        """The height of the rule that can be dragged."""
        self._holds_rule = False
        self.setMouseMode(self.RectMode)
        self.disableAutoRange()

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            point = self.mapToView(event.pos())
            if event.double():
                self.double_clicked.emit()
            else:
                self.clicked.emit(point.x(), point.y())

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.isStart():
            self._holds_rule = self._is_on_rule(event.buttonDownPos())
        if self._holds_rule:
            event.accept()
            low, high = self.viewRange()[1]
            self.rule_moved.emit(min(max(self.mapToView(event.pos()).y(), low), high))
        elif self.turnable:
            event.accept()
            move = event.pos() - event.lastPos()
            self.dragged.emit(move.x(), move.y())
        elif event.button() != Qt.MouseButton.RightButton:
            super().mouseDragEvent(event, axis)

    def hoverEvent(self, event: Any) -> None:
        if not event.isExit() and self._is_on_rule(event.pos()):
            self.setCursor(Qt.CursorShape.SizeVerCursor)
        else:
            self.unsetCursor()

    def _is_on_rule(self, position: Any) -> bool:
        if self.rule is None:
            return False
        return bool(abs(self.mapToView(position).y() - self.rule) <= GRAB_PIXELS * self.viewPixelSize()[1])


class _Canvas(pg.GraphicsView):  # type: ignore[misc]
    def wheelEvent(self, event: QWheelEvent) -> None:
        """The wheel scrolls the page, and zooms only with Ctrl."""
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
        else:
            event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        event.ignore()


class ChartView(QWidget):
    """One chart with its title, legend and caption.

    `picked` gives the chart's key and the values under a click; `dragged`, on hidden axes, a move in pixels;
    `rule_moved` the value to which a movable rule was dragged.
    """

    picked = Signal(str, float, float)
    dragged = Signal(str, float, float)
    rule_moved = Signal(str, float)
    save_requested = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.chart: Chart | None = None
        self._view = (0.0, 1.0), (0.0, 1.0)
        self._font = scaled_font(self.font(), SMALL_TEXT)
        self._title = ElidedLabel()
        self._title.setFont(scaled_font(self.font(), 1, bold=True))
        self._legend = Legend(self._font)
        self._caption = plain_label(muted=True, size=SMALL_TEXT)
        self.enlarged: ChartView | None = None
        self._enlarge = flat_button("⤢", self.enlarge, "Enlarge this figure.")
        self._more = flat_button("⋯", self._drop_menu, "Save or copy this figure.")
        self._items: list[Any] = []
        self.box = _Box()
        self._axes = ChartAxis("bottom", self._font), ChartAxis("left", self._font)
        plot = pg.GraphicsLayout()
        plot.setContentsMargins(0, 7, 12, 0)
        plot.setSpacing(0)
        for item, place in ((self.box, (0, 1)), (self._axes[0], (1, 1)), (self._axes[1], (0, 0))):
            plot.addItem(item, *place)
        for axis in self._axes:
            axis.linkToView(self.box)
        self.canvas = _Canvas()
        self.canvas.setFrameShape(QFrame.Shape.NoFrame)
        for part in (self.canvas, self.canvas.viewport()):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.canvas.setCentralItem(plot)
        heading = row(self._title, self._enlarge, self._more, spacing=0)
        heading.setStretch(0, 1)
        layout = column(heading, self._legend, self.canvas, self._caption, spacing=2)
        layout.setStretchFactor(self.canvas, 1)
        self.setLayout(layout)
        self.box.clicked.connect(self._pick)
        self.box.double_clicked.connect(self.reset_zoom)
        self.box.dragged.connect(self._drag)
        self.box.rule_moved.connect(self._move_rule)
        self._recolor()

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        self._view = ranges(chart)
        self._title.setText(chart.title)
        self._title.setToolTip(tooltip(chart.title))
        self._caption.setText(chart.caption)
        self._caption.setVisible(bool(chart.caption))
        self.setAccessibleName(chart.title)
        self._enlarge.setAccessibleName(f"Enlarge {chart.title}")
        self._more.setAccessibleName(f"Save or copy {chart.title}")
        if self.enlarged:
            self.enlarged.show_chart(chart)
        self._legend.show_layers(chart.layers)
        self.box.turnable = chart.x.hidden and chart.y.hidden
        heights = (layer.y for layer in chart.layers if isinstance(layer, Rule) and layer.movable)
        self.box.rule = next((float(placed(chart.y, y)[0]) for y in heights if y is not None), None)
        self.box.invertY(bool(chart.y.names))
        self.box.setAspectLocked(chart.equal_aspect)
        self._fit_axes()
        for item in self._items:
            self.box.removeItem(item)
        view = self._view
        palette = chart_palette(self)
        self.reset_zoom()
        self._items = [item for layer in chart.layers for item in items(layer, chart, view, palette, self._font)]
        if any(isinstance(layer, Points) and layer.texts for layer in chart.layers):
            self._items.append(Labels(chart, palette, self._font))
        for item in self._items:
            self.box.addItem(item, ignoreBounds=True)

    def enlarge(self) -> None:
        """Show the chart in a window of its own, where it follows the result and answers clicks as it does here."""
        if self.chart is None or self.enlarged:
            return
        dialog = QDialog(self.window(), Qt.WindowType.Window)
        dialog.setWindowTitle(self.chart.title)
        dialog.setBackgroundRole(QPalette.ColorRole.Base)
        dialog.setAutoFillBackground(True)
        large = self.enlarged = ChartView(dialog)
        large._enlarge.hide()
        large.picked.connect(self.picked)
        large.dragged.connect(self.dragged)
        large.rule_moved.connect(self.rule_moved)
        large.save_requested.connect(self.save_requested)
        dialog.setLayout(column(large, margin=16))
        dialog.resize(self.window().size() * ENLARGED_SHARE)
        dialog.finished.connect(self._forget_enlarged)
        dialog.finished.connect(dialog.deleteLater)
        large.show_chart(self.chart)
        dialog.show()

    def close_enlarged(self) -> None:
        if self.enlarged:
            self.enlarged.window().close()

    def _forget_enlarged(self) -> None:
        self.enlarged = None

    def reset_zoom(self) -> None:
        self.box.setRange(xRange=self._view[0], yRange=self._view[1], padding=0)

    def text_at(self, position: QPoint) -> str:
        """The values under a point of this widget."""
        point = self.canvas.mapToScene(self.canvas.mapFrom(self, position))
        if not self.chart or not self.box.sceneBoundingRect().contains(point):
            return ""
        place = self.box.mapSceneToView(point)
        return nearest_text(self.chart, place.x(), place.y(), *self.box.viewPixelSize())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), tooltip(self.text_at(event.pos())), self)
            return True
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "canvas"):
            self._recolor()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_axes()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._show_menu(event.globalPos())

    def _drop_menu(self) -> None:
        self._show_menu(self._more.mapToGlobal(self._more.rect().bottomLeft()))

    def _show_menu(self, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Save Figure As…", lambda: self.save_requested.emit(self.chart))
        menu.addAction("Copy Image", self._copy_image)
        menu.addAction("Reset Zoom", self.reset_zoom)
        menu.popup(place)

    def _copy_image(self) -> None:
        buttons = [each for each in (self._enlarge, self._more) if each.isVisible()]
        for each in buttons:
            each.hide()
        QGuiApplication.clipboard().setPixmap(self.grab())
        for each in buttons:
            each.show()

    def _fit_axes(self) -> None:
        if self.chart:
            width = self.width()
            height = self.height()
            self._axes[0].show_axis(self.chart.x, self._view[0], width, height)
            self._axes[1].show_axis(self.chart.y, self._view[1], height, width)

    def _recolor(self) -> None:
        self.canvas.setBackground(self.palette().base().color())
        for axis in self._axes:
            axis.set_colors(self.palette().placeholderText().color(), self.palette().text().color())
        if self.chart:
            self.show_chart(self.chart)

    def _pick(self, x: float, y: float) -> None:
        if self.chart:
            self.picked.emit(self.chart.key, value_at(self.chart.x, x), value_at(self.chart.y, y))

    def _move_rule(self, y: float) -> None:
        if self.chart:
            self.rule_moved.emit(self.chart.key, value_at(self.chart.y, y))

    def _drag(self, right: float, down: float) -> None:
        if self.chart:
            self.dragged.emit(self.chart.key, right, down)
