"""Keeping a view in step with the data without holding up the window."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from frisch import InputError
from frisch.base.steps import OnStep
from frisch.project import Selection
from frisch_gui.document.document import Document
from frisch_gui.document.jobs import Worker

T = TypeVar("T")


class LiveView(QObject, Generic[T]):
    """Works out what a widget shows whenever the data change, but only while it can be seen.

    `prepare` runs on the window's thread, shows what it can at once, and returns the work that is left, if any.
    """

    def __init__(
        self,
        widget: QWidget,
        document: Document,
        prepare: Callable[[Selection], Callable[[OnStep], T] | None],
        show: Callable[[T], None],
        failed: Callable[[InputError], None],
    ) -> None:
        super().__init__(widget)
        self._widget = widget
        self._document = document
        self._prepare = prepare
        self._show = show
        self._failed = failed
        self._worker = Worker(self)
        self._stale = True
        widget.installEventFilter(self)
        document.data_changed.connect(self.refresh)

    def refresh(self) -> None:
        self._worker.cancel()
        selection = self._document.selection
        self._stale = selection is None or not self._widget.isVisible()
        if selection is not None and not self._stale and (work := self._prepare(selection)):
            self._worker.submit(work, self._show, self._failed, after_paint=True)

    def cancel(self) -> None:
        self._worker.cancel()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and self._stale:
            self.refresh()
        return False
