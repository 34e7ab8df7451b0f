"""Files that macOS asks the program to open. Other systems name them on the command line."""

from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QFileOpenEvent

from frisch_gui.files.opening import Opener


class FinderRequests(QObject):
    """An event filter for the application, which opens what is double-clicked or dropped on the Dock."""

    def __init__(self, opener: Opener) -> None:
        super().__init__(opener)
        self._opener = opener

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return False
        self._opener.open_file(Path(event.file()))
        return True
