"""Loadings, rotation, fit and scores at a chosen number of factors."""

from typing import Any

from frisch.analyses.fit_rank.arrangement import factor_choices
from frisch.analyses.fit_rank.result import FactorFit
from frisch.analyses.fit_rank.rotations import TARGETED
from frisch.project import Selection
from frisch_gui.document.document import Document
from frisch_gui.document.jobs import Worker
from frisch_gui.pages.base import Panel
from frisch_gui.pages.factor_editor import FactorDialog
from frisch_gui.pages.noise_editor import NoiseEditor
from frisch_gui.pages.scores_button import ScoresButton
from frisch_gui.pages.target_editor import TargetButton
from frisch_gui.widgets.basic import button, holding, row


class FactorsPanel(Panel):
    analysis = "fit_rank"

    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__(document, worker)
        self._rank: int | None = None
        self.fewer = button("Fewer", lambda: self._step_rank(-1), "Fit one factor fewer than now.")
        self.more = button("More", lambda: self._step_rank(1), "Fit one factor more than now.")
        if layout := self.form.fields["rank"].layout():
            layout.addWidget(holding(row(self.fewer, self.more)))
        self.target = TargetButton(self)
        if layout := self.form.fields["rotation"].layout():
            layout.addWidget(self.target)
        self.arrange = button("Name the factors…", self._arrange, "Name, flip and reorder the factors.")
        self.arrange.setEnabled(False)
        self.finished.connect(self._follow_result)
        self.controls.addWidget(self.arrange)
        self.noise = NoiseEditor()
        self.noise.edited.connect(lambda changes: self.set_options(**changes))
        self.controls.addWidget(self.noise)
        tip = "Make a scale of each factor's variables, and see how reliable it is."
        self.to_scales = button("Reliability of these factors", self._open_scales, tip)
        self.controls.addWidget(self.to_scales)
        self.buttons.insertWidget(0, ScoresButton(self, "factor score"))

    def refresh(self, selection: Selection, options: dict[str, Any]) -> None:
        real = not selection.is_complex
        self.form.show_option("rotation", real or options["rotation"] not in ("automatic", None))
        self.form.show_option("sort", real)
        self.target.setVisible(options["rotation"] in TARGETED)
        self.form.show_option("color_by", real and selection.has_rows)
        self.form.show_option("compare_groups", (real and selection.has_rows) or bool(options["compare_groups"]))
        self._follow_result()
        self.to_scales.setVisible(real)
        self.noise.show_settings(selection.names, self.document.project.saved_options(self.analysis))
        self._set_rank(self.result.rank if self.result else options["rank"])

    def _follow_result(self) -> None:
        self.arrange.setEnabled(isinstance(self.result, FactorFit) and self.result.rank > 0)
        for name in ("rank", "method"):
            field = self.form.fields[name]
            is_known = isinstance(self.result, FactorFit) and field.value == field.parameter.default
            field.show_automatic(getattr(self.result, name) if is_known else None)

    def _arrange(self) -> None:
        if isinstance(fit := self.result, FactorFit):
            dialog = FactorDialog(self, factor_choices(fit.names, fit.pattern, fit.factor_names))
            dialog.edited.connect(lambda changes: self.set_options(**changes))
            dialog.open()

    def shown(self, result: Any) -> None:
        self._set_rank(result.rank)

    def picked(self, key: str, x: float, y: float) -> None:
        if key == "eigenvalues" and self.document.selection:
            self.set_options(rank=min(max(int(x + 0.25), 0), len(self.document.selection.names)))

    def _set_rank(self, rank: object) -> None:
        self._rank = rank if isinstance(rank, int) else None
        n = len(self.document.selection.names) if self.document.selection else 0
        self.fewer.setEnabled(bool(self._rank))
        self.more.setEnabled(self._rank is not None and self._rank < n)
        self.to_scales.setEnabled(bool(self._rank) and n > 1)

    def _step_rank(self, by: int) -> None:
        if self._rank is not None:
            self.set_options(rank=self._rank + by)

    def _open_scales(self) -> None:
        self.open_analysis("reliability", scales="proposed", items=None, reverse=[], rank=self._rank)


PANELS = (FactorsPanel,)
