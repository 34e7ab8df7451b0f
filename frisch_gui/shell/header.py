"""The line above every page that says which data are open, with their notes."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QToolButton, QWidget

from frisch import Note
from frisch.base.steps import OnStep
from frisch.base.wording import count
from frisch.data.ordinal import ordinal_note
from frisch.data.validity import Health, health
from frisch.editing.groups import group_of
from frisch.project import Selection
from frisch_gui.document.document import Document
from frisch_gui.document.jobs import Worker
from frisch_gui.shell.group_chooser import GroupChooser
from frisch_gui.widgets.basic import ElidedLabel, NoteList, column, row, scaled_font, tooltip

# Past this size the eigenvalues behind the matrix's health would slow the analysis that is running beside them.
MAX_HEALTH_VARIABLES = 600
_SHORT_WORDS = {"ml": "gaps by maximum likelihood"}


class _Facts(NamedTuple):
    summary: tuple[str, ...]
    notes: tuple[Note, ...]
    health: Health | None = None


class Header(QWidget):
    notes_changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._worker = document, Worker(self)
        self._title = ElidedLabel()
        self._title.setFont(scaled_font(self.font(), 1.1, bold=True))
        self._title.setMaximumWidth(200)
        self.facts = ElidedLabel()
        self.facts.setAccessibleDescription("What is being analysed")
        self.groups = GroupChooser(document)
        self.notes_button = QToolButton(autoRaise=True)
        self.notes_button.setCheckable(True)
        self.notes_button.setToolTip(tooltip("Show or hide the notes on these data."))
        self.notes_button.toggled.connect(self._show_notes)
        self.notes = NoteList("signal", max_height=150)
        self.notes_button.clicked.connect(lambda: self.notes.fold_after(None))
        self.notes.remedy_chosen.connect(document.remedy_chosen)
        self._data_notes: tuple[Note, ...] = ()
        self.tools = row(self.groups, self.notes_button, spacing=2)
        line = row(self._title, self.facts, self.tools, spacing=14)
        line.setStretchFactor(self.facts, 1)
        layout = column(line, self.notes, spacing=4)
        layout.setContentsMargins(10, 5, 8, 5)
        self.setLayout(layout)
        document.renamed.connect(lambda: self._title.setText(document.title))
        document.opened.connect(self._open)
        document.data_changed.connect(self._update)

    def _open(self) -> None:
        """What was guessed or set aside in a user's own file is shown unasked: the gravest, with the rest folded."""
        assert self._document.selection is not None
        origin = self._document.selection.data.origin
        was_read = origin.function == "read" if origin else self._document.modified
        self._data_notes = ()
        self.notes.fold_after(1)
        self.notes_button.setChecked(was_read and self._document.path is None)

    def _update(self) -> None:
        if (selection := self._document.selection) is None:
            return
        steps = self._steps_text(selection)
        self._say([_variables_text(selection), *steps])
        # The notes that follow from the preparation stand until the new ones come, or the page would jump.
        self._data_notes = self._data_notes or selection.data.remarks
        self._show_notes()
        self._worker.submit(
            lambda on_step: _examine(selection, steps, on_step),
            self._show_facts,
            lambda _: self._show_facts(_Facts((_variables_text(selection), *steps), selection.data.remarks)),
            after_paint=True,
        )

    def _steps_text(self, selection: Selection) -> list[str]:
        """The group is named by its chooser."""
        place = group_of(selection, self.groups.column) if self.groups.column else None
        group = None if place is None else selection.data.step_descriptions[place]
        return [line for line in selection.data.describe_steps() if line != group]

    def _show_facts(self, facts: _Facts) -> None:
        is_sound = facts.health is None or facts.health.state == "positive definite"
        fault = [facts.health.state] if facts.health and not is_sound else []
        self._say([*facts.summary[:2], *fault, *facts.summary[2:]], str(facts.health or ""))
        self._data_notes = facts.notes
        self._show_notes()

    def _say(self, parts: Sequence[str], more: str = "") -> None:
        """What does not fit on the line is there on hover."""
        self.facts.setText(" · ".join(parts))
        self.facts.setToolTip(tooltip("\n".join([*parts, more]).strip()))

    def _show_notes(self) -> None:
        notes = self._data_notes
        self.notes_button.setText(count(len(notes), "note"))
        self.notes_button.setVisible(bool(notes))
        self.notes.show_notes(notes if self.notes_button.isChecked() else ())
        self.notes_changed.emit()


def _variables_text(selection: Selection) -> str:
    offered = len(selection.candidates)
    variables = count(offered, "complex variable" if selection.is_complex else "variable")
    return variables if len(selection.names) == offered else f"{len(selection.names):,} of {variables}"


def _rows_text(selection: Selection) -> str:
    data = selection.selected
    if data.observations is None:
        return "no sample size" if data.n_samples is None else f"sample size {data.n_samples:,}"
    rows = count(selection.n_rows, "row")
    return rows if len(data.observations) == selection.n_rows else f"{len(data.observations):,} of {rows}"


def _examine(selection: Selection, steps: Sequence[str], on_step: OnStep) -> _Facts:
    data = selection.selected
    kind = data.estimation(on_step).estimate.kind
    # The ordinary estimate comes last, where it is the first to be cut off.
    unusual = _SHORT_WORDS.get(kind.name, kind.qualifier)
    ordinary = "sample covariance" if selection.has_rows and not unusual else ""
    parts = (_variables_text(selection), _rows_text(selection), unusual, *steps, ordinary)
    summary = tuple(filter(None, parts))
    advice = ordinal_note(data)
    notes = (*data.notes, advice) if advice else data.notes
    return _Facts(summary, notes, health(data) if data.n_variables <= MAX_HEALTH_VARIABLES else None)
