"""Saving, the prompts that guard unsaved work, and the list of recent files."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from frisch import InputError
from frisch.data.provenance import file_stamp
from frisch.io.project import SUFFIX, load, save
from frisch.project import Project
from frisch_gui.document.document import Document
from frisch_gui.document.jobs import Worker
from frisch_gui.files.recovery import Autosave, RecoveryCopy, abandoned
from frisch_gui.views.background_task import ask_where_to_save
from frisch_gui.widgets.basic import message_box

MAX_RECENT = 10
Role = QMessageBox.ButtonRole
Then = Callable[[], None]


def _nothing() -> None:
    """What follows a save that was asked for in its own right."""


class Projects(QObject):
    """Saves and recovers one window's project.

    No method blocks: each asks what it must, and goes on when it has the answer. `reported` is for a status bar.
    """

    recent_changed = Signal()
    reported = Signal(str)

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window = window
        self._document = document
        self._saver = Worker(self)
        self._restorer = Worker(self)
        self._autosave = Autosave(self, document)
        self._autosave.failed.connect(self._warn_of_autosave)
        self._waiting: list[Then] = []
        self._offered: list[RecoveryCopy] = []
        self._saving = False
        self._openings = 0
        self._stamp = file_stamp(document.path)
        document.opened.connect(self._opened)

    def at_risk(self) -> bool:
        """Whether closing now could lose anything, a cell that is half typed included."""
        self._document.settling.emit()
        return self._saving or self._document.busy or self._document.modified

    def save(self) -> None:
        self._when_idle(lambda: self._save(_nothing))

    def save_as(self) -> None:
        self._when_idle(lambda: self._save_as(_nothing))

    def may_discard(self, then: Then) -> None:
        """Call `then` once the open work is saved or given up, and never if the user thinks better of it."""
        self._when_idle(lambda: self._ask_to_save(then) if self._document.modified else then())

    def recent(self) -> list[Path]:
        """The recent files, the latest first. A file that has gone stays listed: its drive may come back."""
        stored = QSettings().value("recent_files", [], list)
        return [Path(entry) for entry in stored if isinstance(entry, str)] if isinstance(stored, list) else []

    def remember(self, path: Path) -> None:
        paths = dict.fromkeys([Path(path).absolute(), *self.recent()])
        QSettings().setValue("recent_files", [str(entry) for entry in paths][:MAX_RECENT])
        self.recent_changed.emit()

    def clear_recent(self) -> None:
        QSettings().remove("recent_files")
        self.recent_changed.emit()

    def offer_recovery(self) -> None:
        """Offer back, one at a time, the work of windows that never closed."""
        self._offered += abandoned()
        if not self._offered:
            return
        copy = self._offered[0]
        when = datetime.fromtimestamp(copy.file.stat().st_mtime)

        def discard() -> None:
            self._offered.pop(0).delete()
            self.offer_recovery()

        self._ask(
            "Recover unsaved work",
            f"Frisch ended with unsaved work on “{copy.about()[0]}”, last changed on {when:%d %B at %H:%M}.",
            {
                "Recover": (Role.AcceptRole, lambda: self.may_discard(lambda: self._restore(copy))),
                "Discard": (Role.DestructiveRole, discard),
                "Later": (Role.RejectRole, self._release_offered),
            },
        )

    def close(self) -> None:
        """Stop work, after any save under way. The recovery copy outlives that save, in case it fails."""
        self._waiting.clear()
        self._autosave.close(keep=self._saving)
        self._saver.shut_down()
        self._restorer.shut_down()
        self._release_offered()

    def _opened(self) -> None:
        self._openings += 1
        self._stamp = file_stamp(self._document.path)

    def _when_idle(self, then: Then) -> None:
        """Call `then` once what is being typed has reached the document, and no save is under way."""
        if self._saving:
            self._waiting.append(then)
        else:
            self._document.when_settled(lambda: self._waiting.append(then) if self._saving else then())

    def _ask(self, title: str, text: str, answers: Mapping[str, tuple[QMessageBox.ButtonRole, Then]]) -> None:
        """Ask a question. The first answer is the default, and Escape gives the last."""
        box = message_box(self._window, title, text)
        actions = {box.addButton(label, role): action for label, (role, action) in answers.items()}
        buttons = list(actions)
        box.setDefaultButton(buttons[0])
        box.setEscapeButton(buttons[-1])

        def act() -> None:
            clicked = next((each for each in buttons if each is box.clickedButton()), buttons[-1])
            actions[clicked]()

        box.finished.connect(act)
        box.open()

    def _ask_to_save(self, then: Then) -> None:
        title = f"“{self._document.title}”"
        self._ask(
            "Unsaved work",
            f"Save the changes to {title}?" if self._document.path else f"Save your work on {title} as a project?",
            {
                # Asked again after the save, in case more was typed while it ran.
                "Save": (Role.AcceptRole, lambda: self._save(lambda: self.may_discard(then))),
                "Discard": (Role.DestructiveRole, then),
                "Cancel": (Role.RejectRole, _nothing),
            },
        )

    def _save(self, then: Then) -> None:
        path = self._document.path
        if path is None:
            self._save_as(then)
        elif file_stamp(path) in (None, self._stamp):
            self._write(path, then)
        else:
            why = f"{path.name} may have been changed by another window or program since this work was opened."
            self._ask_to_replace(why, path, then)

    def _ask_to_replace(self, why: str, path: Path, then: Then) -> None:
        self._ask(
            "Replace the file?",
            why,
            {
                "Save As…": (Role.AcceptRole, lambda: self._save_as(then)),
                "Replace": (Role.DestructiveRole, lambda: self._write(path, then)),
                "Cancel": (Role.RejectRole, _nothing),
            },
        )

    def _save_as(self, then: Then) -> None:
        if self._document.selection is not None:
            name = Path(self._document.title).stem
            formats = {SUFFIX: "Frisch project"}
            ask_where_to_save(self._window, "Save Project", name, formats, lambda path: self._chosen(path, then))

    def _chosen(self, path: Path, then: Then) -> None:
        """Save under the chosen name with the project's suffix, so as never to replace a data file."""
        named = path if path.suffix.lower() == SUFFIX else path.with_name(path.name + SUFFIX)
        if named != path and file_stamp(named):
            self._ask_to_replace(f"There is already a file named {named.name}.", named, then)
        else:
            self._write(named, then)

    def _write(self, path: Path, then: Then) -> None:
        document = self._document
        project = document.project
        revision = document.revision
        opening = self._openings

        def saved(_: None) -> None:
            self._saving = False
            self.remember(path)
            self.reported.emit(f"Saved {path}")
            if opening == self._openings:
                self._stamp = file_stamp(path)
                document.mark_saved(path, revision, project.selection)
                then()
            waiting = self._waiting
            self._waiting = []
            for action in waiting:
                self._when_idle(action)

        def failed(error: InputError) -> None:
            self._saving = False
            self._waiting.clear()
            self.reported.emit("Not saved")
            self._ask(
                "The project was not saved",
                f"{error}\n\nYour work is still open, and any earlier file is as it was.",
                {"Save As…": (Role.AcceptRole, lambda: self._save_as(then)), "Cancel": (Role.RejectRole, _nothing)},
            )

        self._saving = True
        self.reported.emit(f"Saving {path}…")
        # Not given `on_step`, so that nothing can cancel it.
        self._saver.submit(lambda _: save(project, path), saved, failed)

    def _restore(self, copy: RecoveryCopy) -> None:
        revision = self._document.revision

        def restore(project: Project) -> None:
            self._offered.remove(copy)
            self._release_offered()
            self._document.open(project, *copy.about(), unsaved=True)
            self._autosave.adopt(copy)
            written = file_stamp(copy.file)
            if self._stamp and written and self._stamp[0] > written[0]:
                self._stamp = None

        def loaded(project: Project) -> None:
            if self._document.revision == revision:
                restore(project)
            else:
                self.may_discard(lambda: restore(project))

        def failed(error: InputError) -> None:
            self._release_offered()
            message_box(self._window, "The work could not be recovered", f"{error}\n\nIt is in {copy.folder}.").open()

        self._restorer.submit(lambda on_step: load(copy.file, on_step), loaded, failed)

    def _release_offered(self) -> None:
        while self._offered:
            self._offered.pop().release()

    def _warn_of_autosave(self, why: str) -> None:
        text = f"{why}\n\nUnsaved work could not be recovered after a crash, so save it soon."
        message_box(self._window, "No recovery copy", text).open()
