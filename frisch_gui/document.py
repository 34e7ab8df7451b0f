"""The open project. Every change to it is one undoable command."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from frisch.project import Project, Selection


class Document(QObject):
    """`selection` is replaced, never changed, so a result is current just while it came from that very object."""

    opened = Signal()
    data_changed = Signal()
    options_changed = Signal(str)
    renamed = Signal()
    remedy_chosen = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self)
        self.selection: Selection | None = None
        self.title = ""
        self.path: Path | None = None
        self.page = "overview"
        self._options: dict[str, dict[str, Any]] = {}

    @property
    def project(self) -> Project:
        assert self.selection is not None
        return Project(self.selection, dict(self._options), self.page)

    @property
    def modified(self) -> bool:
        return not self.undo_stack.isClean()

    def open(self, project: Project, title: str, path: Path | None = None, *, unsaved: bool = False) -> None:
        """`path` is the project file, if there is one. Data that exist nowhere else are `unsaved` from the start."""
        self.selection, self.page = project.selection, project.page
        self._options = {analysis: dict(options) for analysis, options in project.options.items()}
        self.undo_stack.clear()
        if unsaved:
            self.undo_stack.resetClean()
        self.rename(title, path)
        self.opened.emit()
        self.data_changed.emit()

    def rename(self, title: str, path: Path | None) -> None:
        self.title, self.path = title, path
        self.renamed.emit()

    def edit(self, label: str, selection: Selection) -> None:
        self.undo_stack.push(_DataChange(self, label, selection))

    def options(self, analysis: str, defaults: Mapping[str, Any]) -> dict[str, Any]:
        """The analysis's options. Those never set take their defaults, and are saved with the project from then on."""
        saved = self._options.get(analysis, {})
        self._options[analysis] = {name: saved.get(name, default) for name, default in defaults.items()}
        return dict(self._options[analysis])

    def set_options(self, analysis: str, changes: Mapping[str, Any]) -> None:
        saved = self._options.get(analysis, {})
        if changes := {name: value for name, value in changes.items() if name not in saved or saved[name] != value}:
            self.undo_stack.push(_OptionChange(self, analysis, changes))

    def _put_selection(self, selection: Selection | None) -> None:
        self.selection = selection
        self.data_changed.emit()

    def _put_options(self, analysis: str, options: dict[str, Any]) -> None:
        self._options[analysis] = options
        self.options_changed.emit(analysis)


class _DataChange(QUndoCommand):
    def __init__(self, document: Document, label: str, selection: Selection) -> None:
        super().__init__(label)
        self._document, self._before, self._after = document, document.selection, selection

    def redo(self) -> None:
        self._document._put_selection(self._after)

    def undo(self) -> None:
        self._document._put_selection(self._before)


class _OptionChange(QUndoCommand):
    """Successive changes to the same options, as from a slider, are undone as one."""

    def __init__(self, document: Document, analysis: str, changes: Mapping[str, Any]) -> None:
        super().__init__("Change Option")
        self._document, self._analysis, self._changed = document, analysis, set(changes)
        self._before = document._options.get(analysis, {})
        self._after = self._before | dict(changes)

    def id(self) -> int:
        return 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _OptionChange) or (other._analysis, other._changed) != (self._analysis, self._changed):
            return False
        self._after = other._after
        self.setObsolete(self._after == self._before)
        return True

    def redo(self) -> None:
        self._document._put_options(self._analysis, self._after)

    def undo(self) -> None:
        self._document._put_options(self._analysis, self._before)
