"""The clean signal: denoised rows, and the estimator with the least worst-case loss."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QScrollBar

from frisch.analyses.split import Split
from frisch.project import Selection
from frisch.report import denoised
from frisch.results import Findings
from frisch_gui.document import Document
from frisch_gui.jobs import Worker
from frisch_gui.panels.base import Panel
from frisch_gui.panels.results import Presentation
from frisch_gui.widgets import button, column, holding, plain_label


class DenoisePanel(Panel):
    analysis = "split"
    title = "Denoise"

    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__(document, worker)
        self._names: Sequence[str] = ()
        self._in_view = 0, 0
        self.variable = QComboBox(minimumContentsLength=8, maxVisibleItems=25)
        self.variable.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.variable.setAccessibleName("Variable shown")
        self.first_row = QScrollBar(Qt.Orientation.Horizontal, pageStep=denoised.ROWS_SHOWN, singleStep=20)
        self.first_row.setAccessibleName("Rows shown")
        self.first_row.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._rows = holding(column(plain_label("Rows shown"), self.first_row, spacing=2))
        hint = plain_label("Or click one in the lower charts.", muted=True)
        self._view = holding(column(column(plain_label("Variable shown"), self.variable, hint, spacing=2), self._rows))
        self.controls.addWidget(self._view)
        self._save = button("Save denoised rows…", self._save_rows, "Save them as CSV or Excel, with the rows' names.")
        self._save.setEnabled(False)
        self.buttons.insertWidget(0, self._save)
        self.variable.currentIndexChanged.connect(self._view_changed)
        self.first_row.valueChanged.connect(self._view_changed)
        self.finished.connect(lambda: self._save.setEnabled(self.result is not None))

    @property
    def options(self) -> dict[str, Any]:
        """Another page's decomposition is used as that page has it set, less its intervals."""
        options = super().options
        if options["source"] != "ml" and (there := self.document.project.options.get(options["source"])):
            options["source_options"] = {name: value for name, value in there.items() if name != "bootstrap"}
        return options

    def is_long(self, selection: Selection) -> bool:
        rows = selection.data.observations
        if rows is None or not super().is_long(selection):
            return False
        return self.options["source"] != "ml" or len(rows) > self.runs_alone_up_to

    def refresh(self, selection: Selection, options: dict[str, Any]) -> None:
        n_rows = 0 if selection.data.observations is None else len(selection.data.observations)
        with QSignalBlocker(self.variable), QSignalBlocker(self.first_row):
            if selection.names != self._names:
                chosen, self._names = self.variable.currentText(), selection.names
                self.variable.clear()
                self.variable.addItems(list(self._names))
                self.variable.setCurrentIndex(self._names.index(chosen) if chosen in self._names else 0)
            self.first_row.setMaximum(max(0, n_rows - denoised.ROWS_SHOWN))
        self._in_view = self.variable.currentIndex(), self.first_row.value()
        self._view.setVisible(n_rows > 0)
        self._rows.setVisible(n_rows > denoised.ROWS_SHOWN)
        self._save.setEnabled(self.result is not None)
        self.form.show_option("rank", options["source"] == "ml")

    def present(self, findings: Findings) -> Presentation:
        if not isinstance(findings, Split):
            return super().present(findings)
        variable, first_row = self._in_view
        # Someone who came to denoise has not asked for an exact split. The help says where to get one.
        notes = [note for note in findings.notes if note is not denoised.NO_EXACT_SPLIT]
        charts = denoised.charts(findings, [variable], first_row)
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
            if table.title == denoised.ESTIMATE:
                self.results.table.save_requested.emit(table)


PANELS = (DenoisePanel,)
