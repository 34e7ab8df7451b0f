"""The `frisch-gui` command."""

import argparse
import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from frisch_gui.shell.display_check import missing_display

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

NO_DISPLAY = 3
COLLECT_EVERY_MS = 1000
FULL_COLLECTION_EVERY = 20


def main() -> int:
    parser = argparse.ArgumentParser(prog="frisch-gui", description="Open Frisch's window.")
    parser.add_argument("file", nargs="?", help="a data file, a project, or example:NAME")
    file = parser.parse_args().file
    if reason := missing_display():
        print(f"{reason}; use the command line instead, as in: frisch min-trace example:wine", file=sys.stderr)
        return NO_DISPLAY

    gc.disable()
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from frisch.io.examples import EXAMPLES
    from frisch_gui.document.jobs import Worker
    from frisch_gui.files.finder import FinderRequests
    from frisch_gui.shell.window import Window
    from frisch_gui.shell.workspace import load_analyses

    application = QApplication(sys.argv[:1])
    set_up(application)
    window = Window()
    sys.excepthook = window.faults.report
    if sys.platform == "darwin":
        application.installEventFilter(FinderRequests(window.opener))
    window.show()
    if file in [f"example:{name}" for name in EXAMPLES]:
        window.opener.open_example(file.removeprefix("example:"))
    elif file:
        window.opener.open_file(Path(file))
    QTimer.singleShot(0, window.projects.offer_recovery)
    # While the user looks for a file, the page that will show it is loaded.
    QTimer.singleShot(100, lambda: Worker(window).submit(lambda _: load_analyses("overview"), id, id))  # type: ignore[arg-type]
    return application.exec()


def set_up(application: "QApplication") -> None:
    from PySide6.QtCore import QSettings, QTimer

    from frisch_gui.widgets.theme import apply_theme, saved_theme

    application.setOrganizationName("Frisch")
    application.setApplicationName("Frisch")
    application.setDesktopFileName("frisch")
    if home := os.environ.get("FRISCH_HOME"):
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
    application.setStyle("Fusion")
    apply_theme(saved_theme())
    application.styleHints().colorSchemeChanged.connect(lambda: apply_theme(saved_theme()))
    # A worker running Python would otherwise hold up each step of a repaint for 5 ms.
    sys.setswitchinterval(0.0002)
    # A collection that happened to start on a worker would destroy Qt objects there.
    gc.disable()
    collector = QTimer(application, interval=COLLECT_EVERY_MS)
    collector.timeout.connect(_collection())
    collector.start()


def _collection() -> Callable[[], None]:
    modules = 0

    def collect() -> None:
        nonlocal modules
        # Libraries' objects live for ever, and looking through them all would stall the window.
        if modules != len(sys.modules):
            modules = len(sys.modules)
            gc.freeze()
        gc.collect(2 if gc.get_count()[2] >= FULL_COLLECTION_EVERY else 1)

    return collect
