"""The form for a new step of preparation, made from the step's options."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from frisch import InputError, Note
from frisch.base.steps import OnStep
from frisch.data.steps.registry import STEPS
from frisch.data.table import RawTable
from frisch.data.values import distinct_values
from frisch.editing import preparing
from frisch.project import Selection
from frisch_gui.document.document import Document
from frisch_gui.views.forms import OptionForm
from frisch_gui.views.live_view import LiveView
from frisch_gui.widgets.basic import NoteList, button, column, holding, plain_label, row, scrolling

_MAX_VALUES = 300
_MAX_MEASURED = 20
_Offers = dict[str, dict[Any, str]]


class StepForm(QWidget):
    """It starts from the `chosen` columns, and stays open with the reason if the step is refused."""

    closed = Signal()

    def __init__(self, document: Document, step: str, chosen: Sequence[str]) -> None:
        super().__init__()
        self._document = document
        self._step = step
        self.setAccessibleName(STEPS[step].title)
        self.form = OptionForm(STEPS[step].function)
        self.refusal = NoteList("accent", max_height=170, stacked=True)
        self.refusal.remedy_chosen.connect(document.remedy_chosen)
        self.apply_button = button("Apply", self.apply)
        purpose = plain_label((STEPS[step].function.__doc__ or "").partition("\n")[0], muted=True, size=0.9)
        fields = scrolling(holding(column(purpose, self.form, None, spacing=9)))
        buttons = row(self.apply_button, button("Cancel", self.closed.emit))
        self.setLayout(column(plain_label(STEPS[step].title, bold=True), fields, self.refusal, buttons))
        self.setFocusProxy(next(iter(self.form.fields.values()), self.apply_button))
        self._chosen = chosen
        self._offer_names(document.project.selection)
        self.form.set_values(self.form.values() | self._starting_values())
        self._follower = LiveView(self, document, self._prepare, self._offer_values, lambda error: None)
        self.form.changed.connect(self._changed)

    def apply(self) -> None:
        self.form.settle()
        for field in self.form.fields.values():
            if field.parameter.required and field.value in (None, []):
                self._refuse(InputError(f"Fill in “{field.parameter.option.label}”."))
                field.setFocus()
                return
        step = {"step": self._step, **self.form.values()}
        self.refusal.show_notes(())
        self.setEnabled(False)
        self._document.request(
            STEPS[self._step].title, lambda now: preparing.add_step(now, step), self._refuse, slow=True
        )
        self._document.when_settled(self._finish)

    def dispose(self) -> None:
        """Its thread is left to end by itself, so that a long look-up cannot hold up the window."""
        self.hide()
        self._follower.cancel()
        self.deleteLater()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.closed.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.apply_button.click()
        else:
            super().keyPressEvent(event)

    def _starting_values(self) -> dict[str, Any]:
        """The chosen columns go to the first option that can take them."""
        for name, field in self.form.fields.items():
            parameter = field.parameter
            if self._chosen and parameter.kind in ("variables", "columns"):
                return {name: list(self._chosen)}
            if self._chosen and parameter.kind == "column" and parameter.required:
                return {name: self._chosen[0]}
        return {}

    def _offer_names(self, selection: Selection) -> None:
        table = selection.data.table
        columns = table.names if table else ()
        offered = {*selection.names, *self._chosen}
        self.form.set_names([name for name in columns if name in offered])
        self.form.set_columns(columns)
        for field in self.form.fields.values():
            if field.parameter.kind == "variables" and field.value:
                field.set_value([name for name in field.value if name in offered])

    def _prepare(self, selection: Selection) -> Callable[[OnStep], _Offers] | None:
        table = selection.data.table
        if table is None:
            return None
        self._offer_names(selection)
        values = self.form.values()
        sources = {name: values[of] for name, field in self.form.fields.items() if (of := field.parameter.option.of)}
        return lambda on_step: {name: _values_in(table, columns or ()) for name, columns in sources.items()}

    def _offer_values(self, offers: _Offers) -> None:
        """A column of too many values to list is filtered by a range."""
        for name, choices in offers.items():
            field = self.form.fields[name]
            field.offer(choices)
            if field.parameter.kind == "values" and field.parameter.optional:
                self.form.show_option(name, bool(choices))

    def _changed(self, changes: dict[str, Any]) -> None:
        self.refusal.show_notes(())
        dependent = {name: None for name, field in self.form.fields.items() if field.parameter.option.of in changes}
        self.form.set_values(self.form.values() | dependent)
        if dependent:
            self._follower.refresh()

    def _refuse(self, error: InputError) -> None:
        self.refusal.show_notes([Note(str(error), error.remedy, code="step_refused")])

    def _finish(self) -> None:
        self.setEnabled(True)
        if self.refusal.notes:
            self.setFocus()
        else:
            self.closed.emit()


def _values_in(table: RawTable, columns: str | Sequence[str]) -> dict[Any, str]:
    """The values of these columns with their labels, or none if they are too many to list."""
    labels: dict[Any, str] = {}
    for name in [columns] if isinstance(columns, str) else columns:
        for found in distinct_values(table, name):
            labels.setdefault(found.value, found.label)
        is_measured = any(isinstance(value, float) for value in labels)
        if len(labels) > (_MAX_MEASURED if is_measured else _MAX_VALUES):
            return {}
    return labels
