from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QFileOpenEvent

from frisch_gui.files.finder import FinderRequests
from support.driving import wait_until


def test_a_file_that_the_system_hands_over_is_opened(application, window):
    requests = FinderRequests(window.opener)
    application.installEventFilter(requests)
    project = Path(__file__).parents[2] / "projects/version-1.frisch"
    application.sendEvent(application, QFileOpenEvent(QUrl.fromLocalFile(project)))
    application.removeEventFilter(requests)
    wait_until(lambda: "version-1" in window.windowTitle(), seconds=20)
