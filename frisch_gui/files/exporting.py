"""Tables, figures, scripts and the report, out of the window."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QLocale, QObject
from PySide6.QtWidgets import QMainWindow

import frisch
from frisch.base.steps import OnStep
from frisch.export.html_table import clipboard_html
from frisch.export.script import script
from frisch.export.sheets import TABLE_FORMATS, tab_separated
from frisch.results.charts import FIGURE_FORMATS, Chart
from frisch.results.tables import Table
from frisch_gui.document.document import Document
from frisch_gui.files.report_dialog import ReportDialog, analysis_label
from frisch_gui.pages.view import PageView
from frisch_gui.views.background_task import BackgroundTask, ask_where_to_save
from frisch_gui.views.clipboard import encoded, put_on_clipboard
from frisch_gui.widgets.basic import message_box

REPORT_FORMATS = {".html": "Web page", ".docx": "Word document"}


class Exporter(QObject):
    def __init__(self, window: QMainWindow, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self.task = BackgroundTask(window)

    def serve(self, panel: PageView) -> None:
        """Answer the requests of a page's charts and tables."""
        panel.figure_save_requested.connect(self.save_figure)
        panel.table_copy_requested.connect(self.copy_table)
        panel.table_save_requested.connect(lambda table: self.save_tables([table], table.title))

    def copy_table(self, table: Table) -> None:
        decimal = "," if QLocale.system().decimalPoint() == "," else "."
        self._copy(table.title, lambda on_step: (tab_separated(table, decimal, on_step), clipboard_html(table)))

    def copy_script(self, analysis: str, other_rows: Path | str | None = None) -> None:
        project = self._document.project
        saved = self._document.file_with_data
        self._copy("the script", lambda _: (script(project, analysis, saved, other_rows), None))

    def save_tables(self, tables: Sequence[Table], name: str) -> None:
        formats = {suffix: label for suffix, label in TABLE_FORMATS.items() if len(tables) == 1 or suffix != ".csv"}
        self._save("Save Table", name, formats, lambda path, on_step: frisch.save_tables(tables, path, on_step))

    def save_figure(self, chart: Chart) -> None:
        self._save("Save Figure", chart.title, FIGURE_FORMATS, lambda path, _: frisch.save_figure(chart, path))

    def save_figures(self, charts: Sequence[Chart], name: str) -> None:
        def write(path: Path, on_step: OnStep) -> None:
            from frisch.export.figures import save_figures

            save_figures(charts, path, on_step)

        self._save("Save Figures", name, {".pdf": "PDF, a page to a figure"}, write)

    def save_report(self, panels: Sequence[PageView]) -> None:
        """Offer the analyses that have been opened, each with the options on its page."""
        results = {panel.analysis: panel.result for panel in panels if panel.result is not None}
        project = self._document.project
        title = self._document.title

        def list_parts(_: OnStep) -> dict[str, dict[str, bool]]:
            from frisch.export.outline import parts

            return {analysis: parts(result) for analysis, result in results.items()}

        def write(chosen: dict[str, dict[str, bool]], path: Path, on_step: OnStep) -> dict[str, str]:
            from frisch.export.compose import run_and_report

            picks = {results[analysis].title: parts for analysis, parts in chosen.items() if parts}
            return run_and_report(project, list(chosen), path, title, results, on_step, picks)

        def ask_where(chosen: dict[str, dict[str, bool]]) -> None:
            self._save("Save Report", f"{Path(title).stem} report", REPORT_FORMATS, partial(write, chosen))

        def ask_what(parts: dict[str, dict[str, bool]]) -> None:
            dialog = ReportDialog(self._window, project.options, parts)
            dialog.accepted.connect(lambda: ask_where(dialog.chosen()))
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

        self._start("Report", list_parts, ask_what)

    def _start(self, what: str, work: Callable[[OnStep], Any], done: Callable[[Any], None]) -> None:
        if self.task.worker.busy:
            message_box(self._window, what, "Another export is still being written. Wait for it, or stop it.").open()
        else:
            self.task.run(what, work, done)

    def _copy(self, what: str, work: Callable[[OnStep], tuple[str, str | None]]) -> None:
        """`work` gives the plain text, and any HTML."""

        def prepare(on_step: OnStep) -> tuple[QByteArray, str | None]:
            text, html = work(on_step)
            return encoded(text), html

        def done(copied: tuple[QByteArray, str | None]) -> None:
            put_on_clipboard(*copied)
            self._window.statusBar().showMessage(f"Copied {what}.", 5000)

        self._start("Copying", prepare, done)

    def _save(
        self, title: str, name: str, formats: dict[str, str], write: Callable[[Path, OnStep], dict[str, str] | None]
    ) -> None:
        def done(path: Path, left_out: dict[str, str] | None) -> None:
            self._window.statusBar().showMessage(f"Saved {path}.", 8000)
            if left_out:
                reasons = "\n\n".join(f"{analysis_label(analysis)}: {reason}" for analysis, reason in left_out.items())
                message_box(self._window, title, f"The report is saved, without:\n\n{reasons}").open()

        def start(path: Path) -> None:
            self._start(f"Saving {path.name}", lambda on_step: write(path, on_step), lambda left: done(path, left))

        ask_where_to_save(self._window, title, name, formats, start)
