"""Use the real window as a person would, for tests and benchmarks."""

import time

from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLineEdit

import frisch
from frisch.project import Project, Selection
from frisch_gui.document.jobs import Worker


def pause(milliseconds):
    """Run the event loop. QTest.qWait would hold the GIL, and starve the workers."""
    loop = QEventLoop()
    timer = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(milliseconds)
    loop.exec()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        pause(2)
    return value


def table_view(panel, title):
    """Scroll to a table of the page, and return its view."""
    panel.results.show_table(title)
    return next(view for view in panel.results.table.made.values() if view.table.title == title)


class Driver:
    def __init__(self, window):
        self.window, self.document = window, window.document

    @property
    def panel(self):
        return self.window.workspace.panel

    def settle(self):
        """Wait until nothing is running or being drawn, and return the panel in view."""
        pause(1)
        wait_until(
            lambda: getattr(self.panel, "idle", True) and not any(w.busy for w in self.window.findChildren(Worker))
        )
        return self.panel

    def load(self, data, page="decomposition", **options):
        """`data` is a Dataset or an example's name; `options` maps analyses to their options."""
        data = frisch.example(data) if isinstance(data, str) else data
        self.document.open(Project(Selection(data), options, page), "Test data")
        return self.settle()

    def go(self, page):
        self.window.workspace.show_page(page)
        return self.settle()

    def click(self, text, within=None):
        """Click the one visible button whose text starts so."""
        buttons = (within or self.window).findChildren(QAbstractButton)
        (found,) = [b for b in buttons if b.isVisible() and b.text().replace("&", "").startswith(text)]
        QTest.mouseClick(found, Qt.MouseButton.LeftButton)

    def dialog(self, kind=QDialog):
        """The dialog that is open, once there is one."""
        return wait_until(lambda: [d for d in self.window.findChildren(kind) if d.isVisible()], 30)[-1]

    def answer_file_dialog(self, path, dialog=None):
        line = (dialog or self.dialog(QFileDialog)).findChild(QLineEdit, "fileNameEdit")
        line.setText(str(path))
        QTest.keyClick(line, Qt.Key.Key_Return)

    def close(self):
        for dialog in self.window.findChildren(QDialog):
            if dialog.isVisible():
                dialog.reject()
        self.window.close_without_asking()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
