"""What every analysis's page shares: options on the left, results on the right, and the job between them."""

import time
from collections.abc import Callable
from typing import Any, ClassVar

from PySide6.QtCore import QTimer, Signal

from frisch import InputError, Remedy
from frisch.analyses.registry import find_analysis
from frisch.base.options import defaults, parameters
from frisch.base.steps import OnStep, Step
from frisch.data.dataset import Dataset
from frisch.project import Selection
from frisch.results.charts import Chart
from frisch.results.live import LiveStep
from frisch.results.result import Findings, Result
from frisch.results.tables import Table
from frisch_gui.document.document import Document
from frisch_gui.document.jobs import Worker
from frisch_gui.pages.cross_check import CrossCheck
from frisch_gui.pages.view import PageView
from frisch_gui.views.forms import OptionForm
from frisch_gui.views.results import Presentation, ResultsView
from frisch_gui.widgets.basic import StageProgress, button, column, holding, row, scrolling

SIDE_WIDTH = 232
# Drawing a step may take no more than about one part in this many of a job's time.
LIVE_SHARE = 6
# A job that ends sooner than this, in seconds, is drawn only once.
FIRST_STEP_AFTER = 0.018


class Panel(PageView):
    """A subclass names its `analysis`, adds widgets to `controls`, and overrides the hooks that it needs.

    `work` and `present` run on a worker thread and must touch no widget. The rest run on the window's thread.
    """

    runs_alone_up_to: ClassVar[int] = 2500
    """With more variables than this the job is long, and waits for Run."""

    finished = Signal()
    _appeared = Signal()

    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__(document, worker)
        self._worker = worker
        self.function: Callable[..., Result] = find_analysis(self.analysis)
        self.running = False
        self._asked: tuple[Selection, dict[str, Any]] | None = None
        self._started = self._draw_after = 0.0
        self._step: LiveStep | None = None
        self._awaits_plots = False
        self._awaits_redraw = False
        self._presenter = Worker(self)
        self._soon, self._live = QTimer(self, singleShot=True), QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._run_if_due)
        self._live.timeout.connect(self._draw_step)

        self.form = OptionForm(self.function)
        self.controls = column(self.form, spacing=9)
        self.results, self.progress = ResultsView(), StageProgress()
        self.run_button, self.stop_button = button("Run", self.run), button("Stop", self.stop)
        self.stop_button.setEnabled(False)
        self.buttons = column(row(self.run_button, self.stop_button))
        """Beneath the controls, and always in view."""
        if "engine" in defaults(self.function):
            tip = "Solve the same problem with CVXPY and SCS, and show the two answers side by side."
            self.buttons.insertWidget(0, button("Cross-check…", self.cross_check, tip))
        options = scrolling(holding(column(self.controls, None, margin=10)))
        side = holding(column(options, column(self.buttons, self.progress, margin=10), spacing=0))
        side.setFixedWidth(SIDE_WIDTH)
        self.setLayout(row(side, self.results, spacing=0))

        self.form.changed.connect(lambda changes: self.set_options(**changes))
        self.results.remedy_chosen.connect(document.remedy_chosen)
        self.results.charts.picked.connect(self.picked)
        self.results.charts.dragged.connect(self.dragged)
        self.results.charts.painted.connect(worker.resume)
        self.results.charts.save_requested.connect(self.figure_save_requested)
        self.results.table.copy_requested.connect(self.table_copy_requested)
        self.results.table.save_requested.connect(self.table_save_requested)
        self._appeared.connect(self._outdate)
        document.opened.connect(self._clear)
        document.data_changed.connect(self._outdate)
        document.options_changed.connect(self._outdate)

    def work(self, data: Dataset, options: dict[str, Any], on_step: OnStep) -> Result:
        return self.function(data, **options, on_step=on_step)

    def present(self, findings: Findings) -> Presentation:
        """What to show of a result or a step."""
        return Presentation.of(findings)

    def refresh(self, selection: Selection, options: dict[str, Any]) -> None:
        """Bring the panel's own controls up to date with the document, which has at least one variable ticked."""

    def stepped(self, step: Step) -> None:
        """The running job has taken a step."""

    def shown(self, result: Any) -> None:
        """A new result is on screen."""

    def picked(self, key: str, x: float, y: float) -> None:
        """The chart with this key was clicked at these values."""

    def dragged(self, key: str, right: float, down: float) -> None:
        """A chart with hidden axes was dragged by so many pixels."""

    def is_long(self, selection: Selection) -> bool:
        return len(selection.names) > self.runs_alone_up_to

    @property
    def options(self) -> dict[str, Any]:
        """Those in effect, which are the same in every interface."""
        return self.document.project.options_for(self.analysis)

    @property
    def idle(self) -> bool:
        return not (self.running or self._soon.isActive() or self._presenter.busy or self.results.charts.drawing)

    def shown_tables(self) -> list[Table]:
        return list(self.results.presentation.tables)

    def shown_charts(self) -> list[Chart]:
        return list(self.results.presentation.charts)

    def set_options(self, **changes: Any) -> None:
        """An option that follows another analysis, and has no field here, is set there."""
        followed: dict[str, dict[str, Any]] = {}
        for name, parameter in parameters(self.function).items():
            if name in changes and parameter.option.follows and not parameter.has_field:
                followed.setdefault(parameter.option.follows, {})[name] = changes.pop(name)
        for analysis, theirs in followed.items():
            self.document.set_options(analysis, theirs)
        super().set_options(**changes)

    def allow_notes(self, most_open: int) -> None:
        self.results.notes.fold_after(most_open)

    def open_analysis(self, analysis: str, **options: Any) -> None:
        """Turn to another analysis, with these changes to its options."""
        self.document.remedy_chosen.emit(Remedy("Open", "open", {"analysis": analysis, "options": options}))

    def run(self) -> None:
        if (selection := self.document.selection) is None:
            return
        self._soon.stop()
        options = self.options

        def job(on_step: OnStep) -> tuple[Result, Presentation]:
            result = self.work(selection.selected, dict(options), on_step)
            on_step(Step(stage="Drawing", fraction=1))
            return result, self.present(result)

        self._worker.submit(job, self._done, self._failed, self._stepped, self._stopped)
        self._asked, self._started = (selection, options), time.perf_counter()
        self._draw_after, self._awaits_plots = self._started + FIRST_STEP_AFTER, True
        self._set_running(True, "Working…")

    def stop(self) -> None:
        if self.running:
            asked = self._asked
            self._worker.cancel()
            self._asked = asked

    def redraw(self) -> None:
        """Present the result again, after a change in how it is viewed."""
        # A job may have made its presentation already, and one that starts now would cancel this.
        self._awaits_redraw = True
        if (result := self.result) is not None:
            self._presenter.submit(lambda _: self.present(result), self._show_redrawn, self._failed)

    def cross_check(self) -> None:
        if self.document.selection is not None:
            CrossCheck(self, self.analysis, self.document.selection, self.options).show()

    def showEvent(self, event: object) -> None:
        # Through a signal: an exception in an event handler can crash PySide, where one in a slot is only reported.
        self._appeared.emit()

    def _clear(self) -> None:
        self.stop()
        self._asked = self.result = None
        self.results.clear()

    def _outdate(self) -> None:
        if (selection := self.document.selection) is None:
            return
        options = self.options
        if self._asked != (selection, options) and not self._view_anew(selection, options):
            self.stop()
            self._presenter.cancel()
            self._asked = self.result = None
            self.results.dim()
        if self.isVisible():
            self.document.record_options(self.analysis)
            saved = self.document.project.saved_options(self.analysis)
            # A balance that is passed over for now stays in its box, or the next edit there would lose it.
            as_saved = {
                name: saved[name]
                for name, each in parameters(self.function).items()
                if each.option.follows or each.kind == "balances"
            }
            self.form.set_names(selection.names)
            self.form.set_columns(selection.data.table.names if selection.data.table else ())
            self.form.set_values(options | as_saved)
            if selection.names:
                self.refresh(selection, options)
            self._soon.start()

    def _view_anew(self, selection: Selection, options: dict[str, Any]) -> bool:
        """If only the way of showing the result has changed, show it that way, and say so."""
        if self.result is None or self.running or self._asked is None or self._asked[0] is not selection:
            return False
        declared = parameters(self.function)
        changes = {name: value for name, value in options.items() if value != self._asked[1][name]}
        if not all(declared[name].option.view for name in changes):
            return False
        try:
            checked = {name: declared[name].checked(value) for name, value in changes.items()}
        except InputError:
            return False
        self.result = self.result.viewed(**checked)
        self._asked = selection, options
        self.redraw()
        return True

    def _run_if_due(self) -> None:
        if self._asked is not None or not self.isVisible() or (selection := self.document.selection) is None:
            return
        if not self.is_long(selection):
            self.run()
        else:
            wait = f"With {len(selection.names):,} variables this may take some minutes. Press Run to start."
            self.results.show_presentation(Presentation(wait))

    def _set_running(self, running: bool, text: str) -> None:
        self.running, self._step = running, None
        self._presenter.cancel()
        self.stop_button.setEnabled(running)
        self.results.show_working(running)
        self.progress.rest(text)

    def _stepped(self, step: Step) -> None:
        self.progress.show_step(step)
        self.stepped(step)
        if isinstance(step, LiveStep):
            self._step = step
            self._draw_step()

    def _draw_step(self) -> None:
        if (step := self._step) is None or self._presenter.busy:
            return
        if (start := time.perf_counter()) < self._draw_after:
            self._live.start(round(1000 * (self._draw_after - start)) + 1)
            return

        def show(presentation: Presentation) -> None:
            self.results.show_presentation(presentation)
            self.result = None
            self._draw_after = start + min(max(0.15, LIVE_SHARE * (time.perf_counter() - start)), 1)
            self._draw_step()

        if self._awaits_plots:
            self._worker.hold()
        self._step, self._awaits_plots = None, False
        self._presenter.submit(lambda _: self.present(step), show, lambda _: None)

    def _show_redrawn(self, presentation: Presentation) -> None:
        self._awaits_redraw = False
        self.results.show_presentation(presentation)

    def _done(self, outcome: tuple[Result, Presentation]) -> None:
        self._set_running(False, f"Done in {max(time.perf_counter() - self._started, 0.01):.2f} s")
        self.result = outcome[0]
        self.results.show_presentation(outcome[1])
        self.shown(self.result)
        if self._awaits_redraw:
            self.redraw()
        self.finished.emit()

    def _failed(self, error: InputError) -> None:
        self._set_running(False, "")
        self.result = None
        self.results.show_error(error)
        self.finished.emit()

    def _stopped(self) -> None:
        self._set_running(False, "Stopped before the end")
        self._asked = None
        if self.result is None:
            self.results.dim()
        elif self._awaits_redraw:
            self.redraw()
