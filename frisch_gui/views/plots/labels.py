"""The texts of a chart's points, as one item: an item for each costs a millisecond to make."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from frisch.results.charts import Chart, Points
from frisch.results.geometry import placed, vectors
from frisch.results.label_places import has_movable_texts, label_centres
from frisch.results.palette import Palette
from frisch_gui.views.plots.layers import ScreenItem

_GAP = 4


class _Label(NamedTuple):
    text: str
    place: QPointF
    layer: Points


class Labels(ScreenItem):
    def __init__(self, chart: Chart, palette: Palette, font: QFont) -> None:
        super().__init__()
        self._palette = palette
        self._font = font
        self._labels: list[_Label] = []
        self._laid_out_for: object = None
        self.boxes: list[QRectF] = []
        """Where each text was last written, in pixels."""
        for layer in chart.layers:
            if isinstance(layer, Points) and layer.texts:
                x, y = vectors(placed(chart.x, layer.x), placed(chart.y, layer.y))
                labels = (_Label(text, QPointF(*at), layer) for text, *at in zip(layer.texts, x, y, strict=False))
                self._labels += compress(labels, np.isfinite(x) & np.isfinite(y))

    def paint(self, painter: QPainter, *_: Any) -> None:
        transform = painter.transform()
        frame = transform.mapRect(self.boundingRect())
        if self._laid_out_for != (transform, frame):
            self._laid_out_for = transform, frame
            self._lay_out([transform.map(label.place) for label in self._labels], frame)
        painter.resetTransform()
        painter.setFont(self._font)
        for label, box in zip(self._labels, self.boxes, strict=True):
            painter.setPen(QColor(self._palette.colors[label.layer.color]))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, label.text)

    def _lay_out(self, places: list[QPointF], frame: QRectF) -> None:
        metrics = QFontMetricsF(self._font)
        sizes = np.array([metrics.size(0, label.text).toTuple() for label in self._labels]).reshape(-1, 2)
        markers = np.array([(place.x(), -place.y()) for place in places]).reshape(-1, 2)
        is_beside = np.array([label.layer.size > 0 for label in self._labels], bool)
        centres = markers + is_beside[:, None] * (sizes / 2 + _GAP)
        corners = np.array([(frame.left(), -frame.bottom()), (frame.right(), -frame.top())])
        is_movable = np.array([has_movable_texts(label.layer) for label in self._labels], bool)
        moved = is_movable & np.array([frame.contains(place) for place in places], bool)
        centres[moved] = label_centres(markers[moved], sizes[moved], corners)
        self.boxes = [
            QRectF(x - width / 2, -y - height / 2, width, height)
            for x, y, width, height in np.hstack([centres, sizes]).tolist()
        ]
