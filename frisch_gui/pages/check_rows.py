"""Checking rows against good ones: the same rows, another file, or pasted lines."""

from pathlib import Path
from typing import Any

from PySide6.QtGui import QGuiApplication

from frisch.analyses.monitor.charts import row_at
from frisch.analyses.monitor.result import CheckedRows
from frisch.analyses.monitor.tables import EVERY_ROW, RECONCILED
from frisch.base.steps import OnStep
from frisch.data.dataset import Dataset
from frisch.io.cells.formats import file_filters
from frisch.io.rows_to_check import read_rows
from frisch.results.result import Findings, Result
from frisch_gui.document.document import Document
from frisch_gui.document.jobs import Worker
from frisch_gui.pages.base import Panel
from frisch_gui.views.background_task import ask_for_file
from frisch_gui.views.results import Presentation
from frisch_gui.widgets.basic import button, column, holding, message_box, plain_label


class CheckRowsPanel(Panel):
    analysis = "monitor"
    title = "Check rows"
    runs_alone_up_to = 1000

    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__(document, worker)
        self._explained: tuple[Findings | None, int] = None, 0
        self.source = plain_label()
        self._own = button(
            "Check the open table", lambda: self.check(None), "Check the rows that the model learns from."
        )
        choose = button("Check another file…", self._choose_file, "Its columns are matched by name.")
        paste = button(
            "Check pasted rows", self._paste, "Check the lines on the clipboard, with or without their names."
        )
        self.controls.insertWidget(0, holding(column(self.source, choose, paste, self._own, spacing=4)))
        self.controls.addWidget(plain_label("Click a row in the control chart or the map to explain it.", muted=True))
        self._save = button(
            "Save checked rows…", lambda: self._save_table(EVERY_ROW), "Save each row's statistic, flag and suspect."
        )
        self._save_denoised = button(
            "Save denoised rows…", lambda: self._save_table(RECONCILED), "Save the rows without their noise and faults."
        )
        self.buttons.insertWidget(0, self._save)
        self.buttons.insertWidget(1, self._save_denoised)
        self.finished.connect(self._enable_saving)
        self._enable_saving()
        document.opened.connect(lambda: self._set_source(None))
        self._set_source(None)

    def check(self, source: Path | str | None) -> None:
        """Check a file or pasted text, or with None the open table."""
        self._set_source(source)
        self.result = None
        self.results.dim()
        self.run()

    def work(self, data: Dataset, options: dict[str, Any], on_step: OnStep) -> Result:
        source = self.other_rows
        new = None if source is None else read_rows(source, data, on_step)
        return self.function(data, new, **options, on_step=on_step)

    def present(self, findings: Findings) -> Presentation:
        if not isinstance(findings, CheckedRows):
            return super().present(findings)
        clicked, position = self._explained
        if clicked is not findings:
            position = findings.worst_row()
        return Presentation(findings.verdict(), findings.notes, findings.charts(position), findings.tables(position))

    def picked(self, key: str, x: float, y: float) -> None:
        if self.result is not None and (position := row_at(self.result, key, x, y)) is not None:
            self._explained = self.result, position
            self.redraw()

    def _set_source(self, source: Path | str | None) -> None:
        self.other_rows = source
        self._explained = None, 0
        name = source.name if isinstance(source, Path) else "the pasted rows"
        self.source.setText(f"Checking {'the open table' if source is None else name}.")
        self._own.setVisible(source is not None)

    def _choose_file(self) -> None:
        ask_for_file(self, "Check Another File", file_filters(), self.check)

    def _paste(self) -> None:
        if (text := QGuiApplication.clipboard().text()).strip():
            self.check(text)
        else:
            message_box(self, "Check Pasted Rows", "The clipboard holds no text. Copy one or more rows first.").open()

    def _enable_saving(self) -> None:
        for each in (self._save, self._save_denoised):
            each.setEnabled(self.result is not None)

    def _save_table(self, title: str) -> None:
        for table in self.results.presentation.tables:
            if table.title == title and self.result is not None:
                self.results.table.save_requested.emit(table)


PANELS = (CheckRowsPanel,)
