"""The clean signal: the rows without their noise."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QScrollBar

from frisch.analyses.split.result import ESTIMATE, ROWS_SHOWN, DenoisedRows
from frisch.project import Selection
from frisch.results.result import Findings
from frisch_gui.document.document import Document
from frisch_gui.document.jobs import Worker
from frisch_gui.pages.base import Panel
from frisch_gui.views.results import Presentation
from frisch_gui.widgets.basic import button, column, holding, plain_label


class DenoisePanel(Panel):
    analysis = "split"

    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__(document, worker)
        self._names: Sequence[str] = ()
        self._in_view = 0, 0
        self.variable = QComboBox(minimumContentsLength=8, maxVisibleItems=25)
        self.variable.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.variable.setAccessibleName("Variable shown")
        self.first_row = QScrollBar(Qt.Orientation.Horizontal)
        self.first_row.setPageStep(ROWS_SHOWN)
        self.first_row.setSingleStep(ROWS_SHOWN // 10)
        self.first_row.setAccessibleName("Rows shown")
        self.first_row.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._rows = holding(column(plain_label("Rows shown"), self.first_row, spacing=2))
        hint = plain_label("Or click one in the lower charts.", muted=True)
        self._view = holding(column(column(plain_label("Variable shown"), self.variable, hint, spacing=2), self._rows))
        self.controls.addWidget(self._view)
        self.controls.addWidget(plain_label("To denoise the rows of another file, go to Check rows.", muted=True))
        self._save = button("Save denoised rows…", self._save_rows, "Save them as CSV or Excel, with the rows' names.")
        self._save.setEnabled(False)
        self.buttons.insertWidget(0, self._save)
        self.variable.currentIndexChanged.connect(self._view_changed)
        self.first_row.valueChanged.connect(self._view_changed)
        self.finished.connect(lambda: self._save.setEnabled(self.result is not None))

    def is_long(self, selection: Selection) -> bool:
        if not selection.has_rows or not super().is_long(selection):
            return False
        return self.options["source"] != "ml" or selection.n_rows > self.runs_alone_up_to

    def refresh(self, selection: Selection, options: dict[str, Any]) -> None:
        n_rows = len(self.result.scores) if self.result else selection.n_rows
        with QSignalBlocker(self.variable), QSignalBlocker(self.first_row):
            if selection.names != self._names:
                chosen, self._names = self.variable.currentText(), selection.names
                self.variable.clear()
                self.variable.addItems(list(self._names))
                self.variable.setCurrentIndex(self._names.index(chosen) if chosen in self._names else 0)
            self.first_row.setMaximum(max(0, n_rows - ROWS_SHOWN))
        self._in_view = self.variable.currentIndex(), self.first_row.value()
        self._view.setVisible(n_rows > 0)
        self._rows.setVisible(n_rows > ROWS_SHOWN)
        self._save.setEnabled(self.result is not None)

    def shown(self, result: DenoisedRows) -> None:
        with QSignalBlocker(self.first_row):
            self.first_row.setMaximum(max(0, len(result.scores) - ROWS_SHOWN))

    def present(self, findings: Findings) -> Presentation:
        if not isinstance(findings, DenoisedRows):
            return super().present(findings)
        variable, first_row = self._in_view
        # Someone who came to denoise has not asked for an exact split. The help says where to get one.
        notes = [note for note in findings.notes if note.code != "no_exact_split"]
        charts = findings.charts([variable], first_row)
        return Presentation(findings.verdict(), notes, charts, findings.tables())

    def picked(self, key: str, x: float, y: float) -> None:
        position = {"before": y, "after": y, "shares": x}.get(key)
        if position is not None and 0 <= round(position) < self.variable.count():
            self.variable.setCurrentIndex(round(position))

    def _view_changed(self) -> None:
        self._in_view = self.variable.currentIndex(), self.first_row.value()
        self.redraw()

    def _save_rows(self) -> None:
        for table in self.results.presentation.tables:
            if table.title == ESTIMATE:
                self.results.table.save_requested.emit(table)


PANELS = (DenoisePanel,)
