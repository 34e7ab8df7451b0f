"""How fast the window starts and follows an edit, and how long it ever stalls. Offscreen where there is no display."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Row, show, timed

from frisch_gui.shell.display_check import missing_display

sys.path.insert(0, str(Path(__file__).parents[1]))
os.environ["FRISCH_HOME"] = tempfile.mkdtemp()
if missing_display():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

import frisch
from frisch.editing import cells, edits
from frisch.project import Project, Selection
from frisch_gui.app import set_up
from frisch_gui.pages.catalogue import PAGES
from frisch_gui.shell.window import Window
from support.driving import Driver, pause, wait_until

FIRST_PAINT = """
import os
from frisch_gui import app
from frisch_gui.shell import start
start.Card.paintEvent = lambda *_: os._exit(0)
app.main()
"""
IMPORTS = "import os, PySide6.QtWidgets, pyqtgraph; os._exit(0)"
ANALYSES = [analysis for page in PAGES.values() for analysis in page.analyses]


class Stalls:
    """The longest gap between the ticks of a 2 ms timer."""

    def __enter__(self):
        self.longest, self._last = 0.0, time.perf_counter()
        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        return self

    def __exit__(self, *_):
        self._timer.stop()

    def _tick(self):
        now = time.perf_counter()
        self.longest, self._last = max(self.longest, now - self._last), now


def start_up():
    ours, theirs = (
        timed(lambda program=program: subprocess.run([sys.executable, "-c", program], check=True), 7)[0]
        for program in (FIRST_PAINT, IMPORTS)
    )
    return Row("Start to first window", "importing PySide6 and pyqtgraph", ours, theirs, 1 / 1.6, 1 / 1.3)


def _matrix_and_edit():
    data = frisch.Dataset.from_covariance(frisch.example("harman24").covariance, 145)
    return data, lambda now, k: edits.set_cells(now, ["x1"], ["x2"], np.array([[0.3 + k / 200]]))


def _rows_and_edit():
    rows = np.random.default_rng(0).multivariate_normal(np.zeros(24), frisch.example("harman24").covariance, 145)
    return frisch.Dataset.from_observations(rows), lambda now, k: cells.correct_cell(now, "x1", 3, str(k / 10))


def edit_to_plots(driver, analysis):
    """To the first plots of the edited matrix, or of a table for a page that needs rows. Slow evidence comes later."""
    for make in (_matrix_and_edit, _rows_and_edit):
        data, edit = make()
        driver.load(data, "data", dynamics={"inputs": ["x1", "x2"], "output": "x3"})
        driver.window.workspace.show_analysis(analysis)
        if (panel := driver.settle()).result is not None:
            break
    job = f"An edit to repainted plots, n = 24: {analysis}" + (", 145 rows" if data.raw_table else "")
    if panel.result is None:
        return Row(job, skipped="it does not take these data")
    charts = panel.results.charts
    first = []
    last = []
    for k in range(5):
        pause(30)
        before = charts.charts
        start = time.perf_counter()
        driver.document.edit("Edit", edit(driver.document.selection, k))
        wait_until(lambda before=before: charts.charts is not before and charts.charts and not charts.drawing, 20)
        QApplication.processEvents()
        first.append(time.perf_counter() - start)
        if panel.result is None:
            driver.settle()
        last.append(time.perf_counter() - start)
    note = f"complete in {statistics.median(last):.2f} s" if sum(last) > 1.05 * sum(first) else ""
    return Row(job, ours=statistics.median(first), must=0.06, aim=0.03, note=note)


def longest_stall(driver, analysis, data, seconds):
    """Run to the end, or for so many seconds and then Stop."""
    driver.load("swiss", "data")
    driver.window.workspace.show_analysis(analysis)
    panel = driver.settle()
    with Stalls() as stalls:
        driver.document.open(Project(Selection(data), page=driver.document.page), "Large")
        pause(20)
        panel.running or panel.run()
        deadline = time.monotonic() + seconds
        wait_until(lambda: panel.idle or time.monotonic() > deadline)
        panel.stop()
        pause(300)
    return stalls.longest


def stop_delay(driver):
    panel = driver.load("swiss")
    driver.document.open(Project(Selection(frisch.simulate(1000, 200, 2000)), page="decomposition"), "Large")
    pause(500)
    start = time.perf_counter()
    driver.click("Stop")
    QApplication.processEvents()
    assert not panel.running
    return Row("Stop to a free panel, n = 1000", ours=time.perf_counter() - start, must=0.2)


def rows():
    yield start_up()
    set_up(QApplication([]))
    window = Window()
    window.resize(1280, 720)
    window.show()
    driver = Driver(window)
    for analysis in ANALYSES:
        yield edit_to_plots(driver, analysis)
    yield stop_delay(driver)
    stall = longest_stall(driver, "min_trace", frisch.simulate(1000, 200, 2000), 60)
    yield Row("Longest stall, minimum trace, n = 1000", ours=stall, must=0.05)
    for n in (200, 2000):
        data = frisch.simulate(n, n // 20, 2 * n)
        stalls = {analysis: longest_stall(driver, analysis, data, 20 if n > 200 else 3) for analysis in ANALYSES}
        worst = max(stalls, key=stalls.get)
        yield Row(f"Longest stall in any analysis, n = {n}", ours=stalls[worst], must=0.1, aim=0.05, note=f"in {worst}")
    driver.close()


if __name__ == "__main__":
    show(rows())
