"""The body of a table: rules above and below, no grid, and numbers aligned at their points."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, Qt, QTimer
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from frisch.results.tables import Column, Table, is_word, split_at_point
from frisch_gui.views.tables.measure import BLOCK_GAP, PADDING, ROW_PADDING, TableMeasure
from frisch_gui.widgets.basic import scaled_font, tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
Align = Qt.AlignmentFlag
_ROOT = QModelIndex()
_DISPLAY, _TIP = Role.DisplayRole.value, Role.ToolTipRole.value
_WRAP = Qt.TextFlag.TextWordWrap.value


class _Model(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table = Table("", [Column("", ())])

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.table.n_rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.table.columns[index.column()].text(index.row())
        if role == _TIP:
            return tooltip(self.table.columns[index.column()].text(index.row()))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role in (_DISPLAY, _TIP) and orientation == Qt.Orientation.Horizontal:
            label = self.table.columns[section].label
            return label if role == _DISPLAY else tooltip(label)
        return None


class _Header(QHeaderView):
    def __init__(self, grid: "Grid") -> None:
        super().__init__(Qt.Orientation.Horizontal, grid)
        self._grid = grid
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setMinimumSectionSize(1)
        self.setStretchLastSection(True)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        measure = self._grid.measure
        side = Align.AlignLeft if measure.columns[section].is_text else Align.AlignRight
        painter.fillRect(rect, self.palette().base())
        painter.setPen(self.palette().text().color())
        frame = QRect(rect.left() + PADDING, 0, measure.columns[section].width - 2 * PADDING, rect.height() - 5)
        painter.drawText(frame, (side | Align.AlignBottom).value | _WRAP, measure.table.columns[section].label)
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, self.palette().placeholderText())


class _Cells(QStyledItemDelegate):
    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self._grid = grid
        self._fonts = grid.font(), scaled_font(grid.font(), 1, bold=True)
        self._metrics = [QFontMetrics(font) for font in self._fonts]

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        measure = self._grid.measure
        row = index.row()
        column = measure.table.columns[index.column()]
        fit = measure.columns[index.column()]
        rect = option.rect
        palette = self._grid.palette()
        is_selected = option.state & QStyle.StateFlag.State_Selected
        if is_selected:
            painter.fillRect(rect, palette.highlight())
        elif option.state & QStyle.StateFlag.State_HasFocus:
            painter.fillRect(rect, palette.midlight())
        is_bold = column.is_bold(row)
        metrics = self._metrics[is_bold]
        painter.setFont(self._fonts[is_bold])
        painter.setPen((palette.highlightedText() if is_selected else palette.text()).color())
        text = column.printed(row)
        gap = BLOCK_GAP if measure.is_whole and row in measure.table.breaks else 0
        top = rect.top() + ROW_PADDING // 2 + gap
        if fit.is_text:
            if not measure.is_whole:
                self._grid.make_room(index.column(), metrics.horizontalAdvance(text) + 2, 0)
            frame = QRect(rect.left() + PADDING, top, fit.width - 2 * PADDING, rect.bottom() - top)
            painter.drawText(frame, _WRAP, text)
            return
        right = rect.left() + fit.width - PADDING
        if is_word(column.values[row]):
            painter.drawText(right - metrics.horizontalAdvance(text), top + metrics.ascent(), text)
            return
        before, after = map(metrics.horizontalAdvance, split_at_point(text))
        self._grid.make_room(index.column(), before, after)
        painter.drawText(right - fit.after - before, top + metrics.ascent(), text)


class _PinnedNames(QWidget):
    """The first column, drawn again over a table that has been scrolled sideways."""

    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self._grid = grid
        self.hide()

    def follow(self) -> None:
        grid = self._grid
        self.setGeometry(0, 0, grid.pinned_width, grid.viewport().geometry().bottom() + 1)
        self.setVisible(grid.horizontalScrollBar().value() > 0)
        self.raise_()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        grid = self._grid
        header = grid.horizontalHeader()
        painter = QPainter(self)
        painter.fillRect(self.rect(), grid.palette().base())
        header.paintSection(painter, QRect(0, 0, self.width(), header.height()), 0)
        option = QStyleOptionViewItem()
        for row in range(max(grid.rowAt(0), 0), grid.model().rowCount()):
            option.rect = QRect(0, header.height() + grid.rowViewportPosition(row), self.width(), grid.rowHeight(row))
            if option.rect.top() > self.height():
                break
            grid.itemDelegate().paint(painter, option, grid.model().index(row, 0))
        painter.fillRect(self.width() - 1, 0, 1, self.height(), grid.palette().mid())


class Grid(QTableView):
    """Only the cells in view are read. The wheel scrolls the page, until a click puts the focus in the table."""

    def __init__(self, measure: TableMeasure) -> None:
        super().__init__(showGrid=False)
        self.measure = measure
        self._model = _Model(self)
        self._widen = QTimer(self, singleShot=True)
        self._widen.timeout.connect(self._set_widths)
        self.setHorizontalHeader(_Header(self))
        self.setItemDelegate(_Cells(self))
        self.setTabKeyNavigation(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.setModel(self._model)
        self.pinned = _PinnedNames(self)
        for bar in (self.horizontalScrollBar(), self.verticalScrollBar()):
            bar.valueChanged.connect(self.pinned.follow)

    @property
    def pinned_width(self) -> int:
        """Names that would take half the room scroll away with the rest."""
        width = self.columnWidth(0)
        return width if width < self.width() / 2 else 0

    def scrollTo(self, index: Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible) -> None:
        super().scrollTo(index, hint)
        if index.column() > 0 and (covered := self.pinned_width - self.columnViewportPosition(index.column())) > 0:
            self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() - covered)

    def show_measured(self, measure: TableMeasure) -> None:
        bars = self.horizontalScrollBar(), self.verticalScrollBar()
        places = [bar.value() for bar in bars]
        self._model.beginResetModel()
        self.measure = measure
        self._model.table = measure.table
        self._model.endResetModel()
        self.setAccessibleName(measure.table.title)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOff if measure.is_whole else policy.ScrollBarAlwaysOn)
        self.horizontalHeader().setFixedHeight(measure.header_height)
        self.verticalHeader().setDefaultSectionSize(measure.row_height)
        for row, height in enumerate(measure.row_heights):
            self.setRowHeight(row, height)
        self._set_widths()
        self.updateGeometries()
        for bar, place in zip(bars, places, strict=True):
            bar.setValue(place)
        self.pinned.follow()

    def make_room(self, column: int, before: int, after: int) -> None:
        """Widen a column for a cell that was not among those measured."""
        fit = self.measure.columns[column]
        if before > fit.before or after > fit.after:
            fit.before = max(fit.before, before)
            fit.after = max(fit.after, after)
            self._widen.start()

    def selected_part(self) -> Table:
        selection = self.selectionModel().selection()
        if not selection.count():
            return self.measure.table
        block = selection.at(0)
        return self.measure.table.part(range(block.top(), block.bottom() + 1), range(block.left(), block.right() + 1))

    def wheelEvent(self, event: QWheelEvent) -> None:
        is_sideways = abs(event.angleDelta().x()) > abs(event.angleDelta().y())
        if is_sideways or (self.hasFocus() and not self.measure.is_whole):
            super().wheelEvent(event)
        else:
            event.ignore()

    def _set_widths(self) -> None:
        for section, fit in enumerate(self.measure.columns):
            self.setColumnWidth(section, fit.width)
        self.viewport().update()
        self.pinned.follow()
