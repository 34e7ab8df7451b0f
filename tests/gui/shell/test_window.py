import multiprocessing
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog, QLabel, QMessageBox

import frisch
import frisch_resources
from frisch.base.steps import Step
from frisch.io.examples import EXAMPLES
from frisch.project import Project, Selection
from frisch_gui.pages.catalogue import PAGES
from frisch_gui.pages.cross_check import CrossCheck
from frisch_gui.pages.decomposition import DecompositionPanel
from frisch_gui.widgets.theme import apply_theme
from support.awkward import BAD_MATRICES, HOSTILE_NAMES, hostile
from support.driving import pause, table_view, wait_until
from support.results import numbers_of

WINE = frisch_resources.FOLDER / "examples" / "wine.csv"
ANALYSES = [analysis for page in PAGES.values() for analysis in page.analyses]


@pytest.fixture
def gate(monkeypatch):
    """Holds the Minimum trace panel's job, which still takes steps, until it is set."""
    gate, work = threading.Event(), DecompositionPanel.work

    def held(self, data, options, on_step):
        while not gate.wait(0.002):
            on_step(Step(stage="Held"))
        return work(self, data, options, on_step)

    monkeypatch.setattr(DecompositionPanel, "work", held)
    gate.set()
    return gate


def test_from_the_open_dialog_to_plots(driver):
    driver.click("Open")
    driver.answer_file_dialog(WINE)
    assert driver.settle().result.names[0] == "alcohol"
    sidebar = driver.window.workspace.sidebar
    (item,) = sidebar.findItems("Minimum trace", Qt.MatchFlag.MatchContains)
    QTest.mouseClick(sidebar.viewport(), Qt.MouseButton.LeftButton, pos=sidebar.visualItemRect(item).center())
    results = driver.settle().results
    assert {"shares", "eigenvalues", "data", "signal", "noise", "gap"} <= set(results.charts.views)
    assert "taken as exact" in results.verdict.text()


def test_a_dropped_file_opens(driver):
    (dropped := QMimeData()).setUrls([QUrl.fromLocalFile(WINE)])
    modifiers = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    driver.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, dropped, *modifiers))
    assert driver.settle().result.data.n_samples == 178


def test_pasted_data_count_as_unsaved(driver):
    QGuiApplication.clipboard().setText("[2 1 1; 1 2 1; 1 1 1]")
    driver.click("Paste Data")
    driver.settle()
    assert driver.document.selection.data.covariance[2, 2] == 1
    assert not driver.window.close()
    assert driver.dialog(QMessageBox)


def test_a_file_that_cannot_be_read_leaves_the_work_open(driver, tmp_path):
    result = driver.load("swiss").result
    driver.window.opener.open_file(tmp_path / "gone.csv")
    assert "gone.csv" in driver.dialog(QMessageBox).text()
    assert driver.panel.result is result


def test_every_featured_example_opens_with_an_answer_or_a_way_out(driver):
    for name, card in driver.window.start.examples.items():
        card.click()
        panel = driver.settle()
        assert panel.analysis == EXAMPLES[name].analysis
        assert panel.result is not None or panel.results.error.notes[0].remedy
        assert not driver.document.modified


def test_an_option_reruns_the_analysis_and_can_be_undone(driver):
    panel = driver.load("negative-noise")
    QTest.keyClick(panel.form.fields["problem"].control, Qt.Key.Key_Down)
    assert panel.result is None
    assert driver.settle().result.noise.min() < 0
    driver.window.commands["Undo"].trigger()
    assert driver.settle().result.noise.min() >= 0
    assert panel.form.fields["problem"].control.currentIndex() == 0


@pytest.mark.parametrize(
    ("typed", "weights"), [("1, 2, 3", [1, 2, 3]), ("1,2,3", [1, 2, 3]), ("0,5; 1 2", [0.5, 1, 2])]
)
def test_a_list_is_read_as_typed(driver, typed, weights):
    line = driver.load("one-factor").form.fields["weights"].control
    QTest.keyClicks(line, typed)
    QTest.keyClick(line, Qt.Key.Key_Return)
    assert driver.settle().result.options["weights"] == weights


def test_a_stale_result_is_dimmed_and_the_newest_job_wins(driver, gate):
    panel = driver.load("swiss")
    gate.clear()
    panel.set_options(problem="shapiro")
    wait_until(panel.results.veil.isVisible)
    assert panel.result is None
    panel.set_options(problem="dual")
    gate.set()
    assert driver.settle().result.options["problem"] == "dual"
    assert not panel.results.veil.isVisible()


def test_stop_frees_the_panel_and_run_starts_again(driver, gate):
    panel = driver.load("swiss")
    gate.clear()
    panel.set_options(scale="covariance")
    wait_until(lambda: panel.progress.stage.text() == "Held")
    driver.click("Stop")
    assert not panel.running
    gate.set()
    assert driver.settle().result is None
    driver.click("Run")
    assert driver.settle().result.options["scale"] == "covariance"


def test_a_job_displaced_by_another_page_runs_again_on_return(driver, gate):
    panel = driver.load("swiss")
    gate.clear()
    panel.set_options(scale="covariance")
    wait_until(lambda: panel.running)
    driver.go("overview")
    gate.set()
    assert driver.go("decomposition").result.options["scale"] == "covariance"


def test_the_solver_is_drawn_while_it_runs(driver, monkeypatch):
    seen = threading.Event()

    def slowly(self, data, options, on_step):
        return frisch.min_trace(data, on_step=lambda step: (on_step(step), seen.wait(0.1)))

    monkeypatch.setattr(DecompositionPanel, "work", slowly)
    driver.document.open(Project(Selection(frisch.example("harman24")), page="decomposition"), "Live")
    wait_until(lambda: driver.panel and "gap" in driver.panel.results.charts.views)
    assert driver.panel.running
    seen.set()
    assert driver.settle().result.rank == 21


def test_an_indefinite_matrix_gets_the_librarys_message_in_the_panel(driver):
    with pytest.raises(frisch.InputError) as raised:
        frisch.min_trace(BAD_MATRICES["indefinite"])
    panel = driver.load(frisch.Dataset.from_covariance(BAD_MATRICES["indefinite"]))
    assert str(panel.results.error.notes[0]) == str(raised.value)


def test_a_matrix_without_a_sample_size_can_be_given_one(driver):
    driver.load(frisch.Dataset.from_covariance(frisch.example("harman24").covariance), "overview")
    driver.document.remedy_chosen.emit(frisch.Remedy("", "set_n_samples"))
    dialog = driver.dialog(QInputDialog)
    dialog.setIntValue(145)
    dialog.accept()
    assert driver.settle().result.rank == 4


def test_hovering_gives_values(driver):
    view = driver.load("one-factor").results.charts.views["data"]
    place = view.canvas.mapTo(view, view.canvas.mapFromScene(view.box.mapViewToScene(QPointF(2, 0))))
    assert view.text_at(place).splitlines() == ["x1", "x3", "standardised: 0.5"]
    assert view.text_at(QPoint(0, 0)) == ""


def test_cross_check_agrees_and_can_be_abandoned(driver):
    driver.load("swiss")
    driver.click("Cross-check")
    dialog = driver.dialog(CrossCheck)
    wait_until(lambda: not dialog.worker.busy)
    assert "solvers agree" in dialog.results.verdict.text()
    dialog.reject()
    driver.click("Cross-check")
    wait_until(multiprocessing.active_children)
    driver.dialog(CrossCheck).reject()
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_copied_script_gives_the_panels_numbers(driver, analysis):
    driver.load(hostile(), "data")
    driver.window.workspace.show_analysis(analysis)
    panel = driver.settle()
    assert panel.analysis == analysis
    driver.window.commands["Copy as Python"].trigger()
    driver.settle()
    exec(QGuiApplication.clipboard().text(), scope := {})
    assert numbers_of(scope["result"]) == numbers_of(panel.result)
    for label in driver.window.findChildren(QLabel):
        assert label.textFormat() == Qt.TextFormat.PlainText or HOSTILE_NAMES[1] not in label.text()
    assert driver.window.minimumSizeHint().width() <= 1280


def test_tables_figures_and_the_report_are_saved(driver, tmp_path):
    panel = driver.load("one-factor")
    view = table_view(panel, "Signal and noise")
    driver.click("Copy", view)
    driver.settle()
    noise = [float(line.split("\t")[3]) for line in QGuiApplication.clipboard().text().splitlines()[1:]]
    np.testing.assert_allclose(noise, 1)
    driver.click("Save…", view)
    driver.answer_file_dialog(tmp_path / "table")
    driver.settle()
    driver.window.commands["Figures of This Page"].trigger()
    driver.answer_file_dialog(tmp_path / "figures")
    driver.settle()
    driver.window.commands["Report"].trigger()
    driver.dialog().accept()
    driver.answer_file_dialog(tmp_path / "report")
    driver.settle()
    assert {file.name for file in tmp_path.glob("*.*")} == {"table.csv", "figures.pdf", "report.html"}
    assert "proved optimal" in (tmp_path / "report.html").read_text("utf-8")


def test_charts_follow_the_theme(driver):
    view = driver.load("swiss").results.charts.views["shares"]
    for theme in ("dark", "light"):
        apply_theme(theme)
        pause(10)
        assert (view.canvas.grab().toImage().pixelColor(1, 1).lightnessF() < 0.5) == (theme == "dark")


def test_every_page_has_help():
    assert {file.stem for file in (frisch_resources.FOLDER / "help").glob("*.md")} == {"start", *PAGES}


def test_closing_in_the_middle_of_a_job_exits_cleanly():
    program = """
import sys, frisch
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from frisch.project import Project, Selection
from frisch_gui import app
from frisch_gui.shell import window

def close_once_running(self):
    self.document.open(Project(Selection(frisch.simulate(600, 60, 1200)), page="decomposition"), "Large")
    timer = QTimer(self, interval=5)
    timer.timeout.connect(lambda: self.workspace.panel and self.workspace.panel.running and self.close())
    timer.start()
    self.setVisible(True)

window.Window.show = close_once_running
sys.exit(app.main())
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8", timeout=120)
    assert ended.returncode == 0
    assert "Traceback" not in ended.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_with_no_display_it_points_to_the_command_line():
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    ended = subprocess.run([sys.executable, "-m", "frisch_gui"], capture_output=True, encoding="utf-8", env=bare)
    assert ended.returncode == 3
    assert ended.stderr.startswith("There is no display")
    assert "frisch min-trace" in ended.stderr


def test_a_new_matrix_can_be_typed_into_at_once(driver):
    driver.window.activateWindow()
    driver.click("New Matrix")
    driver.click("Create", driver.dialog())
    driver.settle()
    QTest.keyClick(driver.window.focusWidget(), Qt.Key.Key_7)
    QTest.keyClick(driver.window.focusWidget(), Qt.Key.Key_Return)
    wait_until(lambda: driver.document.selection.data.covariance[0, 0] == 7, 5)
