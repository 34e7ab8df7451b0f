"""The widths and heights of a table's parts, in pixels, worked out without making a widget."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetrics

from frisch.results.tables import SHORT_TEXT, Column, Table, is_word, split_at_point

PADDING = 9
ROW_PADDING = 6
BLOCK_GAP = 7
# A longer table scrolls within a frame of `ROWS_IN_FRAME` rows.
MAX_WHOLE_ROWS = 60
ROWS_IN_FRAME = 16
# Further columns, like further rows, are widened when they come into view.
COLUMNS_MEASURED = 30
MIN_WRAPPED_WIDTH = 190
MAX_LABEL_WIDTH = 260
SCROLL_BAR = 16


@dataclass
class ColumnMeasure:
    """`before` and `after` are the room on each side of a number's point. Text uses `before` alone."""

    is_text: bool
    before: int
    after: int = 0
    label: int = 0

    @property
    def width(self) -> int:
        return max(self.before + self.after, self.label) + 2 * PADDING


class TableMeasure:
    """A table fitted to the `room` across the page. Labels wrap first, then long texts; what is left over scrolls."""

    def __init__(self, table: Table, metrics: QFontMetrics, bold: QFontMetrics, room: int) -> None:
        self.table = table
        self.room = room
        self._metrics = metrics
        self._bold = bold
        self.is_whole = table.n_rows <= (ROWS_IN_FRAME if table.lists_rows else MAX_WHOLE_ROWS)
        self.row_height = metrics.height() + ROW_PADDING
        self._rows = range(table.n_rows) if self.is_whole else [*range(ROWS_IN_FRAME), table.n_rows - 1]
        self.columns = self._measure_columns()
        self.columns[0].is_text = True
        self.columns[0].before += self.columns[0].after
        self.columns[0].after = 0
        self._wrap_labels()
        self._wrapped = self._wrap_texts() if self.is_whole else []
        labelled = zip(table.columns[:COLUMNS_MEASURED], self.columns, strict=False)
        self.header_height = max(self._height(column.label, each) for column, each in labelled) + ROW_PADDING + 4
        self.row_heights = [self._row_height(row) for row in self._rows] if self.is_whole else []

    @property
    def width(self) -> int:
        return sum(each.width for each in self.columns) + (0 if self.is_whole else SCROLL_BAR)

    @property
    def height(self) -> int:
        body = sum(self.row_heights) if self.is_whole else ROWS_IN_FRAME * self.row_height
        return self.header_height + body + (SCROLL_BAR if self.width > self.room else 0)

    def _measure_columns(self) -> list[ColumnMeasure]:
        """Numbers beyond the page's edge start as wide as those before them."""
        measures: list[ColumnMeasure] = []
        used = 0
        for place, column in enumerate(self.table.columns):
            is_numbers = isinstance(column.values, np.ndarray) and column.values.dtype.kind == "f"
            if place >= COLUMNS_MEASURED or (used > self.room and is_numbers and not measures[-1].is_text):
                measures.append(replace(measures[-1], label=self._label_width(column.label)))
            else:
                measures.append(self._measure(column))
            if not measures[-1].is_text:
                used += measures[-1].before + measures[-1].after + 2 * PADDING
        return measures

    def _measure(self, column: Column) -> ColumnMeasure:
        metrics = self._metrics if column.bold_from is None else self._bold
        texts = [column.printed(row) for row in self._rows] or [""]
        label = self._label_width(column.label)
        words = [text for row, text in zip(self._rows, texts, strict=False) if is_word(column.values[row])]
        if column.is_text or any(len(text) > SHORT_TEXT for text in words):
            return ColumnMeasure(True, max(map(metrics.horizontalAdvance, texts)) + 2, 0, label)
        sides = zip(*map(split_at_point, texts), strict=True)
        before, after = (max(map(metrics.horizontalAdvance, set(side))) + 1 for side in sides)
        return ColumnMeasure(False, before, after, max([label, *map(metrics.horizontalAdvance, words)]))

    def _label_width(self, label: str) -> int:
        return min(self._metrics.horizontalAdvance(label) + 2, MAX_LABEL_WIDTH)

    def _wrap_labels(self) -> None:
        excess = self.width - self.room
        for lines in (2, 3):
            for column, each in zip(self.table.columns[:COLUMNS_MEASURED], self.columns, strict=False):
                if each.label > each.before + each.after and (len(column.label) > SHORT_TEXT or excess > 0):
                    excess -= each.width
                    word = max(map(self._label_width, column.label.split()), default=0)
                    each.label = min(each.label, max(word, int(1.25 * self._label_width(column.label) / lines)))
                    excess += each.width
            if excess <= 0:
                return

    def _wrap_texts(self) -> list[int]:
        """Narrow the widest columns of text until the table fits, and say which."""
        wide = [j for j, each in enumerate(self.columns) if each.is_text and each.before > MIN_WRAPPED_WIDTH]
        excess = self.width - self.room
        if excess <= 0 or not wide:
            return []
        left = sum(self.columns[j].before for j in wide) - excess
        for done, j in enumerate(sorted(wide, key=lambda j: self.columns[j].before)):
            each = self.columns[j]
            each.before = min(each.before, max(left // (len(wide) - done), MIN_WRAPPED_WIDTH))
            left -= each.before
        return wide

    def _row_height(self, row: int) -> int:
        texts = (self._height(self.table.columns[j].printed(row), self.columns[j]) for j in self._wrapped)
        gap = BLOCK_GAP if row in self.table.breaks else 0
        return max(texts, default=self._metrics.height()) + ROW_PADDING + gap

    def _height(self, text: str, column: ColumnMeasure) -> int:
        frame = QRect(0, 0, column.width - 2 * PADDING, 0)
        return max(self._metrics.boundingRect(frame, Qt.TextFlag.TextWordWrap, text).height(), self._metrics.height())
