"""Small widgets that every page uses. Qt guesses whether text is HTML; these never let it."""

import html
from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTabBar,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from frisch import Note
from frisch.base.notes import gravest_first
from frisch.base.steps import Step
from frisch.results.charts import Color
from frisch_gui.widgets.theme import chart_palette

MAX_OPEN_NOTES = 2


def plain_label(
    text: str = "", *, wrap: bool = True, muted: bool = False, size: float = 1, bold: bool = False
) -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(wrap)
    label.setFont(scaled_font(label.font(), size, bold))
    if wrap:
        # A long unbroken name must not widen the window.
        label.setMinimumWidth(1)
    if muted:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def scaled_font(font: QFont, size: float, bold: bool = False) -> QFont:
    scaled = QFont(font)
    scaled.setPointSizeF(font.pointSizeF() * size)
    scaled.setBold(bold)
    return scaled


def tooltip(text: str) -> str:
    """Text for `setToolTip`: shown as typed, and wrapped."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def literal(text: str) -> str:
    """Text for a button, tab or menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def button(text: str, pressed: Callable[[], object], tip: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setAutoDefault(False)
    made.setToolTip(tooltip(tip))
    made.clicked.connect(lambda: pressed())
    return made


def flat_button(text: str, pressed: Callable[[], object], tip: str = "") -> QToolButton:
    """A quiet button, for beside a title."""
    made = QToolButton(autoRaise=True)
    made.setText(text)
    made.setToolTip(tooltip(tip))
    made.setForegroundRole(QPalette.ColorRole.Link)
    made.clicked.connect(lambda: pressed())
    return made


def narrow_combo(name: str) -> QComboBox:
    """A list to choose from, whose width does not follow its longest entry."""
    made = QComboBox(minimumContentsLength=8, maxVisibleItems=25)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setAccessibleName(name)
    return made


class TabBar(QTabBar):
    """Tabs with a line on the one in view, since Fusion's shading hardly shows it in the dark."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        tab = self.tabRect(self.currentIndex())
        QPainter(self).fillRect(tab.left() + 1, tab.top(), tab.width() - 2, 2, self.palette().link())


def tab_widget() -> QTabWidget:
    made = QTabWidget()
    made.setTabBar(TabBar(expanding=False))
    return made


def message_box(parent: QWidget, title: str, text: str) -> QMessageBox:
    """A message that does not block. Add buttons if it needs them, then `open` it."""
    box = QMessageBox(QMessageBox.Icon.Warning, title, "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.finished.connect(box.deleteLater)
    return box


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    """The parts from top to bottom. None is stretch."""
    layout = QVBoxLayout()
    _fill(layout, parts, margin, spacing)
    return layout


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    """The parts from left to right. None is stretch."""
    layout = QHBoxLayout()
    _fill(layout, parts, margin, spacing)
    return layout


def _fill(
    layout: QVBoxLayout | QHBoxLayout, parts: Sequence[QWidget | QLayout | None], margin: int, spacing: int
) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)


def rule(*, upright: bool = False) -> QFrame:
    shape = QFrame.Shape.VLine if upright else QFrame.Shape.HLine
    line = QFrame(frameShape=shape, frameShadow=QFrame.Shadow.Plain)
    line.setForegroundRole(QPalette.ColorRole.Mid)
    (line.setFixedWidth if upright else line.setFixedHeight)(1)
    return line


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    """An area that scrolls up and down only, and takes the colour of what is behind it."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


class ElidedLabel(QLabel):
    """One line, cut short with an ellipsis where there is no room."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        QPainter(self).drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, text)


def show_fraction(bar: QProgressBar, fraction: float | None) -> None:
    """Fill this share of the bar. With None it shows only that work goes on."""
    # Left to itself, the bar repaints at once, and with it all in the window that is waiting to be painted.
    bar.setUpdatesEnabled(False)
    bar.setRange(0, 0 if fraction is None else 1000)
    bar.setValue(round(1000 * (fraction or 0)))
    bar.setUpdatesEnabled(True)


class StageProgress(QWidget):
    """A bar with the name of the stage beneath it."""

    def __init__(self) -> None:
        super().__init__()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(6)
        self.bar.setAccessibleName("Progress")
        self.stage = ElidedLabel()
        self.stage.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.setLayout(column(self.bar, self.stage, spacing=3))
        self.rest("")

    def show_step(self, step: Step) -> None:
        show_fraction(self.bar, step.fraction)
        self.stage.setText(step.stage)

    def rest(self, text: str) -> None:
        show_fraction(self.bar, 0)
        self.stage.setText(text)


class _NoteRow(QWidget):
    def __init__(self, note: Note, color: Color, chosen: Callable[[object], None], stacked: bool) -> None:
        super().__init__()
        self._color = color
        text = plain_label(note.text)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = column(text, spacing=4) if stacked else row(text, spacing=10)
        layout.setStretch(0, 1)
        layout.setContentsMargins(11, 2, 4, 2)
        if remedy := note.remedy:
            label = self.fontMetrics().elidedText(remedy.label, Qt.TextElideMode.ElideRight, 170 if stacked else 280)
            layout.addWidget(button(literal(label), lambda: chosen(remedy)))
        self.setLayout(layout)

    def paintEvent(self, event: QPaintEvent) -> None:
        color = QColor(chart_palette(self).colors[self._color])
        painter = QPainter(self)
        painter.fillRect(0, 0, 3, self.height(), color)
        color.setAlpha(22)
        painter.fillRect(self.rect(), color)


class NoteList(QScrollArea):
    """Notes, each with the button that acts on it. Past `max_height` they scroll.

    After `fold_after`, only the gravest stand open, and a button shows the rest.
    """

    remedy_chosen = Signal(object)

    def __init__(self, color: Color = "noise", max_height: int = 124, *, stacked: bool = False) -> None:
        """In a narrow place each button is `stacked` beneath its note."""
        super().__init__(widgetResizable=True)
        self.notes: tuple[Note, ...] = ()
        self._color = color
        self._max_height = max_height
        self._stacked = stacked
        self._most_open: int | None = None
        self._unfolded = False
        self._fold: QToolButton | None = None
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setAutoFillBackground(False)
        self.hide()

    def show_notes(self, notes: Sequence[Note]) -> None:
        if tuple(notes) != self.notes:
            self.notes = tuple(notes)
            self._make_rows()
        self.setVisible(bool(notes))

    def fold_after(self, most_open: int | None) -> None:
        if most_open != self._most_open:
            self._most_open = most_open
            self._make_rows()

    @property
    def open_notes(self) -> Sequence[Note]:
        if self._most_open is None:
            return self.notes
        return gravest_first(self.notes)[: None if self._unfolded else self._most_open]

    def _make_rows(self) -> None:
        rows = [_NoteRow(note, self._color, self._choose, self._stacked) for note in self.open_notes]
        layout = column(*rows, spacing=3)
        self._fold = None
        if self._most_open is not None and (folded := len(self.notes) - self._most_open) > 0:
            self._fold = flat_button("Fewer" if self._unfolded else f"{folded} more", self._toggle)
            self._fold.setAccessibleName("Fold the notes" if self._unfolded else "Show all notes")
            # Beside the last note it takes no line of its own.
            beside = rows[-1].layout() if rows else None
            (beside or layout).addWidget(self._fold)
        content = holding(layout)
        # The button that was just pressed may be among the old rows, so they go later.
        if old := self.takeWidget():
            old.setParent(self)
            old.deleteLater()
        self.setWidget(content)
        content.setAutoFillBackground(False)
        self._fit()

    def _toggle(self) -> None:
        self._unfolded = not self._unfolded
        self._make_rows()
        if self._fold:
            self._fold.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and watched is self.widget():
            self._fit()
        return super().eventFilter(watched, event)

    def _choose(self, remedy: object) -> None:
        self.remedy_chosen.emit(remedy)

    def _fit(self) -> None:
        if content := self.widget():
            self.setFixedHeight(max(0, min(content.heightForWidth(self.width()), self._max_height)))
