"""The scatter plot beneath the table, linked to its rows both ways."""

from collections.abc import Callable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QStackedLayout, QWidget

from frisch import InputError
from frisch.base.steps import OnStep
from frisch.project import Selection
from frisch.results.scatter import Scatter, scatter
from frisch_gui.document.document import Document
from frisch_gui.views.live_view import LiveView
from frisch_gui.views.plots.view import ChartView
from frisch_gui.widgets.basic import column, narrow_combo, plain_label, row
from frisch_gui.widgets.theme import chart_palette

# A click or the pointer finds a point within so many pixels.
_REACH = 12


class _Plot(ChartView):
    scatter: Scatter | None = None

    def row_at(self, in_scene: QPointF) -> int | None:
        place = self.box.mapSceneToView(in_scene)
        width, height = self.box.viewPixelSize()
        return self.scatter.nearest(place.x(), place.y(), _REACH * width, _REACH * height) if self.scatter else None

    def text_at(self, position: QPoint) -> str:
        found = self.row_at(self.canvas.mapToScene(self.canvas.mapFrom(self, position)))
        return self.scatter.describe(found) if self.scatter and found is not None else ""


class ScatterPane(QWidget):
    """`row_picked` carries the table's row, from 0, whose point was clicked, and the name of the column across."""

    row_picked = Signal(int, str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._names: tuple[str, ...] = ()
        self._rows = slice(0, 0)
        self.across = narrow_combo("Variable across")
        self.up = narrow_combo("Variable up")
        self.plot = _Plot(self)
        # The scene hears of every click. The plotting area misses those that land on a point.
        self.plot.canvas.scene().sigMouseClicked.connect(self._pick)
        self.rings = pg.ScatterPlotItem(size=11, brush=None, antialias=True)
        self.rings.setZValue(1)
        self.plot.box.addItem(self.rings, ignoreBounds=True)
        self._absence = plain_label(muted=True)
        self._absence.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._faces = QStackedLayout()
        self._faces.addWidget(self.plot)
        self._faces.addWidget(self._absence)
        choices = row(plain_label("Plot", wrap=False), self.up, plain_label("against", wrap=False), self.across)
        choices.setStretchFactor(self.up, 1)
        choices.setStretchFactor(self.across, 1)
        layout = column(choices, self._faces)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setMinimumHeight(170)
        self._follower = LiveView(self, document, self._prepare, self._show, self._show_absence)
        self.across.currentIndexChanged.connect(self._follower.refresh)
        self.up.currentIndexChanged.connect(self._follower.refresh)
        document.opened.connect(self._let_go)

    def choose(self, across: str, up: str) -> None:
        if across in self._names and up in self._names:
            self.across.setCurrentIndex(self._names.index(across))
            self.up.setCurrentIndex(self._names.index(up))

    def mark_rows(self, rows: slice) -> None:
        self._rows = rows
        if self.plot.scatter:
            pen = pg.mkPen(chart_palette(self).colors["accent"], width=2)
            self.rings.setData(*self.plot.scatter.places(rows), pen=pen)

    def _prepare(self, selection: Selection) -> Callable[[OnStep], Scatter] | None:
        table = selection.data.table
        if table is None:
            return None
        if self._names != selection.candidates:
            self._names = selection.candidates
            first = [*selection.names[:2], *self._names, *self._names]
            self._offer(self.across, first[0])
            self._offer(self.up, first[1])
        across = self.across.currentText()
        up = self.up.currentText()
        return lambda on_step: scatter(table, across, up)

    def _offer(self, box: QComboBox, default: str) -> None:
        chosen = box.currentText() if box.currentText() in self._names else default
        with QSignalBlocker(box):
            box.clear()
            box.addItems(self._names)
            box.setCurrentIndex(self._names.index(chosen))

    def _show(self, found: Scatter) -> None:
        self.plot.scatter = found
        self.plot.show_chart(found.chart)
        self._faces.setCurrentWidget(self.plot)
        self.mark_rows(self._rows)

    def _show_absence(self, error: InputError) -> None:
        self._let_go()
        self._absence.setText(str(error))

    def _let_go(self) -> None:
        """Out of sight, it would keep the table of the project before alive."""
        self.plot.scatter = None
        self._absence.clear()
        self._faces.setCurrentWidget(self._absence)

    def _pick(self, click: Any) -> None:
        if (found := self.plot.row_at(click.scenePos())) is not None:
            self.row_picked.emit(found, self.across.currentText())
