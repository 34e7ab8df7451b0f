"""The right side of a panel: verdict, notes, charts and tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QWidget

from frisch import InputError, Note
from frisch.results.charts import Chart
from frisch.results.result import Findings
from frisch.results.sections import sections
from frisch.results.tables import Table
from frisch_gui.views.sheet import ANSWER, Sheet
from frisch_gui.widgets.basic import MAX_OPEN_NOTES, NoteList, column, holding, plain_label, row, rule
from frisch_gui.widgets.contents import Contents

# A result that is replaced within this time is not dimmed first, or the page would flicker under a slider.
DIM_AFTER_MS = 100


@dataclass(frozen=True)
class Presentation:
    """Findings made ready off the window's thread."""

    verdict: str = ""
    notes: Sequence[Note] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()

    @classmethod
    def of(cls, findings: Findings) -> "Presentation":
        return cls(findings.verdict(), findings.notes, findings.charts(), findings.tables())


class _Veil(QWidget):
    text = ""

    def paintEvent(self, event: QPaintEvent) -> None:
        color = self.palette().base().color()
        color.setAlpha(175)
        painter = QPainter(self)
        painter.fillRect(self.rect(), color)
        painter.setPen(self.palette().placeholderText().color())
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.text)


class ResultsView(QWidget):
    remedy_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.presentation = Presentation()
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.verdict = plain_label(size=1.15)
        self.verdict.setAccessibleName("Verdict")
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.notes = NoteList(max_height=2000)
        self.notes.fold_after(MAX_OPEN_NOTES)
        self.error = NoteList("accent", max_height=400)
        for notes in (self.notes, self.error):
            notes.remedy_chosen.connect(self.remedy_chosen)
        self.above = column(self.verdict, self.error, self.notes)
        self.sheet = Sheet(holding(self.above))
        self.charts = self.sheet.figures
        self.table = self.sheet.tables
        self.contents = Contents()
        self.contents.chosen.connect(self.sheet.go_to)
        self.sheet.moved.connect(self._show_contents)
        links = row(self.contents)
        links.setContentsMargins(8, 0, 0, 0)
        self.setLayout(column(links, rule(), self.sheet, spacing=0))
        self.veil = _Veil(self)
        self.veil.hide()
        self._dim = QTimer(self, singleShot=True, interval=DIM_AFTER_MS)
        self._dim.timeout.connect(self.veil.show)

    def show_presentation(self, presentation: Presentation) -> None:
        self.presentation = presentation
        self._dim.stop()
        self.veil.hide()
        self.verdict.setText(presentation.verdict)
        self.verdict.setVisible(bool(presentation.verdict))
        self.error.show_notes(())
        self.notes.show_notes(presentation.notes)
        self.sheet.show_sections(sections(presentation.charts, presentation.tables))

    def clear(self) -> None:
        """Show nothing, and start the next result from its top."""
        self.sheet.go_to(ANSWER)
        self.show_presentation(Presentation())

    def show_error(self, error: InputError) -> None:
        self.show_presentation(Presentation())
        self.error.show_notes([Note(str(error), error.remedy, code="input_error")])

    def show_table(self, title: str) -> None:
        """Scroll to the table with this title, now or when it arrives."""
        self.sheet.go_to(title)

    def show_working(self, working: bool) -> None:
        """Write 'Working…' over the view while it has nothing yet to show."""
        self.veil.text = "Working…" if working and self.presentation == Presentation() else ""
        self.veil.update()
        if self.veil.text:
            self.dim()

    @property
    def is_dimmed(self) -> bool:
        """What is shown is out of date, and is veiled or about to be."""
        return self._dim.isActive() or not self.veil.isHidden()

    def dim(self) -> None:
        if not self._dim.isActive():
            self._dim.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.veil.setGeometry(self.rect())

    def _show_contents(self) -> None:
        self.contents.show_titles(list(self.sheet.tops), self.sheet.place.section)
