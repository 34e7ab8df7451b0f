"""The open project. Every change to it is one undoable command."""

import weakref
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from frisch import InputError
from frisch.analyses.registry import find_analysis
from frisch.base.options import with_consequences
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.data.provenance import file_stamp
from frisch.editing.history import Memento, size_in_bytes
from frisch.project import Project, Selection
from frisch_gui.document.jobs import Worker, log

UNDO_STEPS = 1000
UNDO_BYTES = 2**30
# Work on more data than this goes to a Worker. An inverse of this size takes a few milliseconds.
INSTANT_BYTES = 2**19


@dataclass(frozen=True)
class _Task:
    """`work` may run on any thread. `finish` takes what it returns into the document."""

    work: Callable[[OnStep], Any]
    finish: Callable[[Any], None]
    refused: Callable[[InputError], None] = lambda error: log.error("%s", error)
    slow: bool = False
    label: str = "Working"


_Source = tuple["weakref.ref[object]", tuple[str, ...]]


def _source(selection: Selection) -> _Source:
    """Equal for two selections of the same table, or of the same matrix under the same names."""
    data = selection.data
    if data.raw_table is not None:
        return weakref.ref(data.raw_table), ()
    return weakref.ref(data.given), data.names


class Document(QObject):
    """`selection` is replaced, never changed, so a result is current just while it came from that very object.

    `revision` counts changes of any kind. On `settling`, an editor hands over what is being typed in it.
    """

    opened = Signal()
    data_changed = Signal()
    options_changed = Signal(str)
    renamed = Signal()
    remedy_chosen = Signal(object)
    settling = Signal()
    history_changed = Signal()
    busy_changed = Signal(bool)
    stepped = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self, undoLimit=UNDO_STEPS)
        self.undo_stack.indexChanged.connect(self.history_changed)
        self.undo_stack.cleanChanged.connect(self.history_changed)
        self.selection: Selection | None = None
        self.title = ""
        self.path: Path | None = None
        self.page = "overview"
        self.revision = 0
        self._saved: tuple[_Source, tuple[int, int] | None] | None = None
        self._options: dict[str, dict[str, Any]] = {}
        self._worker = Worker(self)
        self._requests: deque[Callable[[Selection], _Task]] = deque()
        self._on_settled: list[Callable[[], None]] = []

    @property
    def project(self) -> Project:
        assert self.selection is not None
        return Project(self.selection, dict(self._options), self.page)

    @property
    def modified(self) -> bool:
        return not self.undo_stack.isClean()

    @property
    def file_with_data(self) -> Path | None:
        """The project file, if it holds the very table or matrix that is open, however that is now prepared."""
        assert self.selection is not None
        if self._saved is None or self._saved[1] != file_stamp(self.path):
            return None
        return self.path if self._saved[0] == _source(self.selection) else None

    @property
    def busy(self) -> bool:
        """An edit has been asked for and not yet made."""
        return bool(self._requests)

    def open(self, project: Project, title: str, path: Path | None = None, *, unsaved: bool = False) -> None:
        """`path` is the project file, if there is one. Data that exist nowhere else are `unsaved` from the start."""
        self._worker.cancel()
        self._requests.clear()
        self._on_settled.clear()
        self.busy_changed.emit(False)
        self.selection = project.selection
        self.page = project.page
        self._saved = None if unsaved or path is None else (_source(project.selection), file_stamp(path))
        self.revision += 1
        self._options = {analysis: dict(options) for analysis, options in project.options.items()}
        self.undo_stack.clear()
        # Clearing a stack that is already empty leaves it as clean or unclean as it was.
        if unsaved:
            self.undo_stack.resetClean()
        else:
            self.undo_stack.setClean()
        self.rename(title, path)
        self.opened.emit()
        self.data_changed.emit()

    def rename(self, title: str, path: Path | None) -> None:
        self.title, self.path = title, path
        self.renamed.emit()

    def mark_saved(self, path: Path, revision: int, selection: Selection) -> None:
        """`path` now holds the project as it was at `revision`, with this selection."""
        self._saved = _source(selection), file_stamp(path)
        if revision == self.revision:
            self.undo_stack.setClean()
        else:
            self.undo_stack.resetClean()
        self.rename(path.name, path)

    def edit(self, label: str, selection: Selection) -> None:
        assert self.selection is not None
        self._commit(label, selection, Memento.of(self.selection, selection))

    def request(
        self,
        label: str,
        change: Callable[[Selection], Selection],
        refused: Callable[[InputError], None],
        *,
        slow: bool = False,
    ) -> None:
        """Edit by a pure function: at once if that is quick, and otherwise on a Worker, in the order of asking."""
        self.request_with_steps(label, lambda before, _: change(before), refused, slow=slow)

    def request_with_steps(
        self,
        label: str,
        change: Callable[[Selection, OnStep], Selection],
        refused: Callable[[InputError], None],
        *,
        slow: bool,
    ) -> None:
        """As `request`, for a change that reports its progress."""

        def plan(before: Selection) -> _Task:
            def work(on_step: OnStep) -> tuple[Selection, Memento]:
                after = change(before, on_step)
                after.data.apply_steps(on_step)
                return after, Memento.of(before, after)

            def finish(made: tuple[Selection, Memento]) -> None:
                if made[0] is not before:
                    self._commit(label, *made)

            return _Task(work, finish, refused, slow, label)

        self._enqueue(plan)

    def stop(self) -> None:
        """Give up the edit that is being made. Those asked for after it go on."""
        if self._worker.busy:
            self._worker.cancel()
            self._requests.popleft()
            self._serve()

    def undo(self) -> None:
        """As the stack's own, but in turn with the edits asked for, and with a large matrix copied on a Worker."""
        self._enqueue(lambda now: self._plan_step(now, self.undo_stack.index() - 1, self.undo_stack.undo))

    def redo(self) -> None:
        self._enqueue(lambda now: self._plan_step(now, self.undo_stack.index(), self.undo_stack.redo))

    def when_settled(self, then: Callable[[], None]) -> None:
        """Call `then` once everything that the user has typed is in the document."""
        self.settling.emit()
        self._on_settled.append(then)
        if not self._requests:
            self._serve()

    def record_options(self, analysis: str) -> None:
        """Save every option of an analysis that has been opened, so that a later default cannot change its result."""
        self._options[analysis] = self._options.get(analysis, {}) | self.project.saved_options(analysis)

    def set_options(self, analysis: str, changes: Mapping[str, Any]) -> None:
        saved = self.project.saved_options(analysis)
        changes = with_consequences(find_analysis(analysis), saved, changes)
        if changes := {name: value for name, value in changes.items() if saved[name] != value}:
            self.record_options(analysis)
            self.undo_stack.push(_OptionChange(self, analysis, changes))

    def _plan_step(self, now: Selection, place: int, take: Callable[[], None]) -> _Task:
        step = self.undo_stack.command(place)
        if not isinstance(step, _DataChange):
            return _Task(lambda _: None, lambda _: take())
        memento = step.memento

        def finish(exchanged: tuple[Selection, Memento]) -> None:
            step.exchanged = exchanged
            take()

        return _Task(lambda _: memento.exchange(now), finish)

    def _enqueue(self, plan: Callable[[Selection], _Task]) -> None:
        self._requests.append(plan)
        if len(self._requests) == 1:
            self._serve()

    def _serve(self) -> None:
        if not self._requests:
            self.busy_changed.emit(False)
            while self._on_settled:
                self._on_settled.pop(0)()
            return
        assert self.selection is not None
        task, revision = self._requests[0](self.selection), self.revision

        def done(outcome: object) -> None:
            # If another change came between, the request is planned again, on what that left.
            if self.revision == revision:
                try:
                    task.finish(outcome)
                finally:
                    self._requests.popleft()
            self._serve()

        def failed(error: InputError) -> None:
            self._requests.popleft()
            task.refused(error)
            self._serve()

        if task.slow or size_in_bytes(self.selection.data) > INSTANT_BYTES:
            self._worker.submit(task.work, done, failed, self.stepped.emit)
            self.stepped.emit(Step(stage=f"{task.label}…"))
            self.busy_changed.emit(True)
            return
        try:
            outcome = task.work(ignore_step)
        except InputError as error:
            failed(error)
        except BaseException:
            self._requests.popleft()
            raise
        else:
            done(outcome)

    def _commit(self, label: str, selection: Selection, memento: Memento) -> None:
        assert self.selection is not None
        followed = self.project.with_selection(selection).options
        carried = {name: dict(options) for name, options in followed.items() if options != self._options[name]}
        self._make_room(memento.nbytes)
        self.undo_stack.push(_DataChange(self, label, memento, carried, selection))

    def _make_room(self, needed: int) -> None:
        """Forget the oldest steps if the rest would not fit. A QUndoStack cannot, so it is refilled without them."""
        stack = self.undo_stack
        steps = [step for i in range(stack.index()) if isinstance(step := stack.command(i), _Change)]
        first, excess = 0, needed + sum(step.nbytes for step in steps) - UNDO_BYTES
        while excess > 0 and first < len(steps):
            excess -= steps[first].nbytes
            first += 1
        if not first:
            return
        kept, clean = [step.replica() for step in steps[first:]], stack.cleanIndex() - first
        with QSignalBlocker(stack):
            stack.clear()
            if clean:
                stack.resetClean()
            for step in kept:
                stack.push(step)
                if stack.index() == clean:
                    stack.setClean()

    def _put(self, selection: Selection | None, options: Mapping[str, dict[str, Any]]) -> None:
        """Both are in place before anyone hears of either."""
        self.revision += 1
        self._options.update(options)
        if selection is not None:
            self.selection = selection
            self.data_changed.emit()
        for analysis in options:
            self.options_changed.emit(analysis)


class _Change(QUndoCommand):
    nbytes = 0

    def replica(self) -> "_Change":
        """A command that undoes the same change, and does nothing when it is pushed."""
        raise NotImplementedError


class _DataChange(_Change):
    """Holds the state that the document is not in, and trades the two.

    `fresh` is the state to take when pushed. `exchanged` is the next trade, if it was worked out beforehand.
    """

    def __init__(
        self,
        document: Document,
        label: str,
        memento: Memento,
        options: dict[str, dict[str, Any]],
        fresh: Selection | None,
    ) -> None:
        super().__init__(label)
        self._document = document
        self.memento = memento
        self._options = options
        self._fresh = fresh
        self.exchanged: tuple[Selection, Memento] | None = None
        self._pushed = False
        self.nbytes = memento.nbytes

    def replica(self) -> "_DataChange":
        return _DataChange(self._document, self.text(), self.memento, self._options, None)

    def redo(self) -> None:
        if self._pushed:
            self.undo()
            return
        fresh, self._fresh, self._pushed = self._fresh, None, True
        if fresh is not None:
            self._trade(fresh)

    def undo(self) -> None:
        assert self._document.selection is not None
        selection, self.memento = self.exchanged or self.memento.exchange(self._document.selection)
        self.exchanged = None
        self._trade(selection)

    def _trade(self, selection: Selection) -> None:
        options, self._options = self._options, {name: self._document._options[name] for name in self._options}
        self._document._put(selection, options)


class _OptionChange(_Change):
    """Successive changes to the same options, as from a slider, are undone as one."""

    def __init__(self, document: Document, analysis: str, changes: Mapping[str, Any]) -> None:
        super().__init__("Change Option")
        self._document = document
        self._analysis = analysis
        self._changed = set(changes)
        self._before = document._options.get(analysis, {})
        self._after = self._before | dict(changes)
        self._in_effect = False

    def replica(self) -> "_OptionChange":
        replica = _OptionChange(self._document, self._analysis, {})
        replica._before, replica._after, replica._in_effect = self._before, self._after, True
        return replica

    def id(self) -> int:
        return 1 if self._changed else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _OptionChange) or (other._analysis, other._changed) != (self._analysis, self._changed):
            return False
        self._after = other._after
        self.setObsolete(self._after == self._before)
        return True

    def redo(self) -> None:
        if not self._in_effect:
            self._in_effect = True
            self._document._put(None, {self._analysis: self._after})

    def undo(self) -> None:
        self._in_effect = False
        self._document._put(None, {self._analysis: self._before})
