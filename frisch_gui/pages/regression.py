"""One regression's coefficients under what is known of the noise."""

from typing import Any

from PySide6.QtWidgets import QCheckBox

from frisch.analyses.coefficient_bounds.roles import regressors_among
from frisch.project import Selection
from frisch_gui.document.document import Document
from frisch_gui.document.jobs import Worker
from frisch_gui.pages.base import Panel
from frisch_gui.pages.error_form import ErrorForm
from frisch_gui.pages.noise_limits import KINDS, CommonReliability, RegressorTable
from frisch_gui.views.forms import OptionForm
from frisch_gui.widgets.basic import column, narrow_combo, plain_label, row


class LimitsPanel(Panel):
    analysis = "coefficient_bounds"
    runs_alone_up_to = 1200

    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__(document, worker)
        self.common = CommonReliability()
        self.common.edited.connect(lambda given: self.set_options(reliability=given, suggest=given is None))
        self.regressors = RegressorTable()
        self.regressors.edited.connect(self._edit_regressors)
        self.kind = narrow_combo("What is typed in the last column")
        self.kind.addItems(list(KINDS.values()))
        self.kind.currentIndexChanged.connect(self._choose_kind)
        self.response = OptionForm(self.function, only=["response"])
        self.errors = ErrorForm(self.function)
        self.held = OptionForm(self.function, only=["controls"])
        for form in (self.response, self.errors, self.held):
            form.changed.connect(lambda changes: self.set_options(**changes))
        self.every = QCheckBox("All")
        self.every.setAccessibleName("All regressors")
        self.every.clicked.connect(lambda ticked: self.set_options(regressors=None if ticked else []))
        own = column(self.regressors, self.every, row(plain_label("Noise as"), self.kind), spacing=3)
        self.controls.insertLayout(0, column(self.response, own, self.common, self.errors, self.held, spacing=9))

    def is_long(self, selection: Selection) -> bool:
        return len(self.options["regressors"] or selection.names) > self.runs_alone_up_to

    def refresh(self, selection: Selection, options: dict[str, Any]) -> None:
        response = options["response"]
        response = response if isinstance(response, str) else selection.names[response % len(selection.names)]
        table = selection.data.table
        offered = [*(table.explanatory_names if table else ()), *selection.names, *options["controls"]]
        columns = [name for name in dict.fromkeys(offered) if name != response]
        self.response.set_names(selection.names)
        self.held.set_columns(columns)
        self.errors.show_choices(selection, options)
        for form in (self.response, self.held):
            form.set_values(options)
        names = [name for name in selection.names if name != response]
        self.regressors.settings.columns = [name for name in selection.candidates if name != response]
        saved = self.document.project.saved_options(self.analysis)
        self.regressors.show_settings(names, set(regressors_among(names, options)), saved)
        self.every.setChecked(options["regressors"] is None)
        if self.result is None:
            given = options["reliability"]
            self.common.show_reliability(0.0 if given is None and not options["suggest"] else given)
            self.regressors.show_common(given if isinstance(given, int | float) else 0.0)

    def shown(self, result: Any) -> None:
        self.common.setEnabled(bool(result.is_common.any()))
        self.common.show_range(result.least_shown_reliability)
        self.common.show_reliability(result.reliability)
        self.regressors.show_common(result.reliability, result.dummies)

    def picked(self, key: str, x: float, y: float) -> None:
        if key != "limits":
            self.common.choose(x)

    def _choose_kind(self, index: int) -> None:
        self.regressors.settings.set_kind(list(KINDS)[index])

    def _edit_regressors(self, changes: dict[str, Any]) -> None:
        """A control that is ticked as a regressor stops being a control."""
        if "regressors" in changes:
            changes["controls"] = [name for name in self.options["controls"] if name not in changes["regressors"]]
        self.set_options(**changes)


PANELS = (LimitsPanel,)
