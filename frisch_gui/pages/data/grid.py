"""A tinted grid of numbers that is as quick with a million rows as with three, and copies blocks."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelectionModel,
    QItemSelectionRange,
    QModelIndex,
    QPoint,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QPalette, QPen
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QAbstractItemView,
    QMainWindow,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from frisch.base.steps import ignore_step
from frisch.data.changes import CellMark
from frisch.export.blocks import Style
from frisch_gui.pages.data.sheets import Sheet
from frisch_gui.views.background_task import BackgroundTask
from frisch_gui.views.clipboard import encoded, put_on_clipboard
from frisch_gui.views.tables.grid import Index
from frisch_gui.widgets.basic import tooltip
from frisch_gui.widgets.fitting import fitted
from frisch_gui.widgets.theme import chart_palette

COPY_STYLES: dict[Style, str] = {
    "spreadsheet": "Copy",
    "labelled": "Copy with Names",
    "matlab": "Copy for MATLAB",
    "r": "Copy for R",
    "numpy": "Copy for NumPy",
}
INSTANT_CELLS = 10_000
# A marked cell begins with an arrow of this width, which restores it.
RESTORE_WIDTH = 18
_ROOT = QModelIndex()
Role = Qt.ItemDataRole
_DISPLAY, _EDIT, _TIP, _INK = (
    r.value for r in (Role.DisplayRole, Role.EditRole, Role.ToolTipRole, Role.ForegroundRole)
)
_SPOKEN = Role.AccessibleTextRole.value
_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable
_RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value


class SheetModel(QAbstractTableModel):
    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self._grid = grid
        self.sheet = Sheet()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.sheet.n_rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.sheet.names)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _EDITABLE if self.sheet.editable(index.row(), index.column()) else _READ_ONLY

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        sheet, row, column = self.sheet, index.row(), index.column()
        if not sheet.has_cells:
            return None
        if role == _DISPLAY:
            return sheet.text(row, column)
        if role == _EDIT:
            return sheet.exact(row, column)
        if role == _TIP:
            return tooltip(sheet.description(row, column))
        if role == _SPOKEN:
            return sheet.description(row, column)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TIP, _INK):
            return None
        sheet, across = self.sheet, orientation == Qt.Orientation.Horizontal
        if not 0 <= section < (len(sheet.names) if across else sheet.n_rows):
            return None
        name = sheet.names[section] if across else sheet.row_name(section)
        if role == _INK:
            left_out = name in sheet.unticked if across else not sheet.in_use(section)
            return self._grid.palette().placeholderText() if left_out else None
        return name if role == _DISPLAY else tooltip(sheet.heading(section) if across else name)


class CellPainter(QStyledItemDelegate):
    """Paints a cell in one call, where Qt's own delegate would call back for each of its seven roles."""

    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        sheet, row, column = self._grid.sheet, index.row(), index.column()
        if not sheet.has_cells:
            return
        rect, state, palette, colors = option.rect, option.state, option.palette, chart_palette(self._grid)
        tint, dimmed = sheet.tint(row, column), sheet.dimmed(row, column)
        impossible = abs(tint) > 1 + 1e-9
        painter.save()
        painter.fillRect(
            rect, palette.base() if sheet.in_use(row) else self._grid.horizontalHeader().palette().window()
        )
        if abs(tint) > 0 and not dimmed:
            color = QColor(colors.diverging[1 if tint < 0 else -2])
            color.setAlphaF(0.8 * min(abs(tint), 1))
            painter.fillRect(rect, color)
        if state & QStyle.StateFlag.State_Selected:
            color = QColor(palette.color(QPalette.ColorRole.Text))
            color.setAlpha(40)
            painter.fillRect(rect, color)
        inside = rect.adjusted(2, 0, -5, 0)
        painter.setPen(palette.color(QPalette.ColorRole.PlaceholderText if dimmed else QPalette.ColorRole.Text))
        if mark := sheet.mark(row, column):
            _paint_mark(painter, rect, mark, QColor(colors.colors["other" if mark.corrected else "accent"]))
            inside.setLeft(rect.left() + (RESTORE_WIDTH if mark.restorable else 2))
        painter.drawText(inside, _RIGHT, fitted(sheet.text(row, column), option.fontMetrics, inside.width()))
        if (focused := state & QStyle.StateFlag.State_HasFocus) or impossible:
            painter.setPen(
                QPen(palette.color(QPalette.ColorRole.Text) if focused else QColor(colors.colors["accent"]), 2)
            )
            painter.drawRect(rect.adjusted(1, 1, -1, -1))
        painter.restore()


def _paint_mark(painter: QPainter, rect: QRect, mark: CellMark, color: QColor) -> None:
    """Outline the cell, and leave the painter set to strike out a value that does not count."""
    ink = painter.pen()
    painter.setPen(color)
    painter.drawRect(rect.adjusted(0, 0, -1, -1))
    if mark.restorable:
        painter.drawText(
            QRect(rect.left(), rect.top(), RESTORE_WIDTH, rect.height()), Qt.AlignmentFlag.AlignCenter, "↺"
        )
    color.setAlpha(30)
    painter.fillRect(rect, color)
    font = painter.font()
    font.setStrikeOut(not mark.corrected)
    painter.setFont(font)
    painter.setPen(ink)


class Grid(QTableView):
    """`refused` carries the InputError of anything that the user tried here and could not be done."""

    refused = Signal(object)
    sheet_shown = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self._model = SheetModel(self)
        self._copier: BackgroundTask | None = None
        self.setModel(self._model)
        self.setItemDelegate(CellPainter(self))
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # A header that sees the selection asks about every cell of each column that it paints.
            header.setSelectionModel(QItemSelectionModel(self._model, header))
            header.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)

    @property
    def sheet(self) -> Sheet:
        return self._model.sheet

    def show_sheet(self, sheet: Sheet) -> None:
        """The current cell, and what is being typed in it, stay while the rows and columns do."""
        old, current = self.sheet, self.currentIndex()
        if (old.names, old.n_rows) == (sheet.names, sheet.n_rows):
            self._model.sheet = sheet
        else:
            row, column = max(current.row(), 0), max(current.column(), 0)
            self._model.beginResetModel()
            self._model.sheet = sheet
            self._model.endResetModel()
            self.setCurrentIndex(self._model.index(min(row, sheet.n_rows - 1), min(column, len(sheet.names) - 1)))
        self._fit(sheet)
        for part in (self, self.horizontalHeader(), self.verticalHeader()):
            part.viewport().update()
        self.sheet_shown.emit()

    def selected_block(self) -> tuple[slice, slice]:
        """The rows and columns that are selected, or all of them."""
        if not (blocks := selected_ranges(self)):
            return slice(0, self.sheet.n_rows), slice(0, len(self.sheet.names))
        return (
            slice(min(block.top() for block in blocks), max(block.bottom() for block in blocks) + 1),
            slice(min(block.left() for block in blocks), max(block.right() for block in blocks) + 1),
        )

    def copy(self, style: Style = "spreadsheet", *, everything: bool = False) -> None:
        sheet = self.sheet
        if not sheet.has_cells:
            return
        whole = slice(0, sheet.n_rows), slice(0, len(sheet.names))
        rows, columns = whole if everything else self.selected_block()
        n_cells = (rows.stop - rows.start) * (columns.stop - columns.start)
        text = partial(sheet.copied, rows, columns, style, self.locale().decimalPoint())
        if self._copier:
            self._copier.worker.cancel()
        if n_cells > INSTANT_CELLS and isinstance(window := self.window(), QMainWindow):
            self._copier = self._copier or BackgroundTask(window)
            self._copier.run("Copying", lambda on_step: encoded(text(on_step)), put_on_clipboard, self.refused.emit)
        else:
            put_on_clipboard(encoded(text(ignore_step)))

    def fill_menu(self, menu: QMenu) -> None:
        for style, label in COPY_STYLES.items():
            keys = keys_text(QKeySequence.StandardKey.Copy) if style == "spreadsheet" else ""
            menu.addAction(label + keys, partial(self.copy, style))

    def key_action(self, event: QKeyEvent) -> Callable[[], None] | None:
        """What a key does here, ahead of any shortcut of the window's."""
        return self.copy if event.matches(QKeySequence.StandardKey.Copy) else None

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and self.key_action(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if action := self.key_action(event):
            action()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.sheet.has_cells:
            super().paintEvent(event)
            return
        painter = QPainter(self.viewport())
        painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.viewport().rect(), flags, self.sheet.absence or "Working it out…")

    def _show_menu(self, at: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill_menu(menu)
        menu.popup(self.viewport().mapToGlobal(at))

    def _fit(self, sheet: Sheet) -> None:
        advance = self.fontMetrics().horizontalAdvance
        labels = [str(sheet.n_rows), *(sheet.row_names or ())[:1000]]
        self.verticalHeader().setFixedWidth(min(advance(max(labels, key=len)[:80]) + 22, 190))
        width = max(
            advance(sheet.widest_text()) + 10, min(advance(max(sheet.names, key=len, default="")[:80]) + 14, 110)
        )
        if sheet.has_cells and width != self.horizontalHeader().defaultSectionSize():
            self.horizontalHeader().setDefaultSectionSize(width)
        self.updateGeometries()


def selected_ranges(view: QAbstractItemView) -> list[QItemSelectionRange]:
    """Never the cells one by one, of which there may be millions."""
    selection = view.selectionModel().selection()
    return [selection.at(i) for i in range(selection.count())]


def finish_typing(view: QAbstractItemView) -> None:
    """Take what has been typed in the open editor, if there is one."""
    if editor := view.indexWidget(view.currentIndex()):
        view.commitData(editor)
        view.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)


def keys_text(keys: QKeySequence.StandardKey) -> str:
    """The end of a menu entry that names its keys without claiming them."""
    return "\t" + QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
