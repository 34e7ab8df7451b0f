"""What must hold of the window whatever is done to it: nothing shown is stale, and no work is lost."""

import json
import weakref
import zlib
from dataclasses import replace

import numpy as np
from shiboken6 import isValid

from frisch import InputError
from frisch.analyses.registry import ANALYSES, find_analysis
from frisch.base.options import parameters
from frisch.editing import edits
from frisch.export.plain import as_json
from frisch.io.project import load, save
from frisch.io.rows_to_check import read_rows
from frisch_gui.pages.base import Panel
from frisch_gui.pages.data.page import DataPage


def _checksum(array):
    return zlib.crc32((np.nan_to_num(array, nan=-12345.0) + 0.0).astype(complex).tobytes())


def _cells(table):
    return [
        (column.name, column.role, zlib.crc32(repr(list(map(column.cell, range(table.n_rows)))).encode()))
        for column in table.columns
    ]


def _contents(selection):
    data = selection.data
    return {
        "preparation": data.preparation.plain(),
        "unticked": sorted(selection.unticked),
        "table": data.raw_table and _cells(data.raw_table),
        "matrix": data.given and (_checksum(data.given.covariance), data.given.n_samples),
        "set aside": selection.set_aside and _contents(selection.set_aside),
    }


def _usable_options(project, analysis):
    """What was typed for an option and is refused does not count as work: a file gives the default in its place."""
    options = project.saved_options(analysis)
    for name, parameter in parameters(find_analysis(analysis)).items():
        if options[name] != parameter.default:
            try:
                options[name] = parameter.checked(options[name])
            except InputError:
                options[name] = parameter.default
    return options


def work_in(project):
    """All that the user has put into a project, in a form that can be compared."""
    options = {analysis: _usable_options(project, analysis) for analysis in ANALYSES}
    return {key: json.dumps(value, sort_keys=True) for key, value in (_contents(project.selection) | options).items()}


def require_same(found, expected, what):
    differences = {key: (found.get(key), value) for key, value in expected.items() if found.get(key) != value}
    assert not differences, f"{what}: {str(differences)[:1500]}"


class WorkCheck:
    """Follows a document. Undo, redo and saving must give back the very work, and only Discard may drop any."""

    def __init__(self, document):
        self._document = document
        self._history = {}
        self._index = None
        self.may_discard = False
        self._open = document.open
        document.open = self._check_and_open
        # Not `history_changed`, which comes twice when a step also changes whether there is anything to save.
        document.undo_stack.indexChanged.connect(self._moved)

    def check(self):
        """The window closes without asking when it holds nothing modified, so that must be true."""
        document = self._document
        if document.selection is not None and not document.modified:
            kept = self._history[0][1] if document.path is None else work_in(load(document.path))
            require_same(work_in(document.project), kept, "Work is marked as saved, and is not")

    def _check_and_open(self, project, *arguments, **options):
        if not self.may_discard:
            assert not self._document.modified, "Work was dropped without asking"
            self.check()
        self.may_discard = False
        self._index = None
        self._history = {0: (None, work_in(project))}
        self._open(project, *arguments, **options)
        self._index = 0

    def _moved(self, index):
        stack = self._document.undo_stack
        if self._index is None or not isValid(stack):
            return
        step = stack.command(index - 1) if index else None
        work = work_in(self._document.project)
        known_step, known_work = self._history.get(index, (False, None))
        # The index stays where a change is merged into the one before.
        if index != self._index and known_step is step:
            require_same(work, known_work, "Undo or redo did not bring the work back")
        self._history[index] = step, work
        self._index = index


class ScreenCheck:
    """Compares what the window shows with what the library makes of the project, saved and read back."""

    def __init__(self, window, folder):
        self._window = window
        self._copy = folder / "fresh.copy"
        self._checked = {}
        self.results = 0

    def check(self):
        """Returns the panels whose result was new, and so was computed afresh."""
        compared = []
        for panel in self._window.workspace.panels():
            if panel.result is not None and self._is_new(panel):
                self._check_result(panel)
                compared.append(panel)
        return compared

    def check_at_rest(self):
        """Once nothing is running or being drawn, all that is in view must be up to date."""
        panel = self._window.workspace.panel
        if isinstance(panel, DataPage):
            self._check_data_page(panel)
        elif isinstance(panel, Panel):
            self._check_forms(panel)
            self._check_page(panel)

    def _is_new(self, panel):
        now = weakref.ref(panel.result), weakref.ref(panel.document.selection), panel.options, panel.other_rows
        is_new = now != self._checked.get(panel.analysis)
        self._checked[panel.analysis] = now
        return is_new

    def _fresh_project(self):
        project = self._window.document.project
        save(project, self._copy)
        fresh = load(self._copy)
        require_same(work_in(fresh), work_in(project), "The project does not come back whole from a file")
        # The file gave a default and a note for each option that is refused. The window still has what was typed.
        remarks = fresh.selection.data.remarks[: len(project.selection.data.remarks)]
        return replace(project, selection=replace(fresh.selection, data=replace(fresh.selection.data, remarks=remarks)))

    def _fresh_result(self, panel):
        project = self._fresh_project()
        if panel.other_rows is None:
            return project.run(panel.analysis)
        rows = read_rows(panel.other_rows, project.selected)
        return find_analysis(panel.analysis)(project.selected, rows, **project.options_for(panel.analysis))

    def _check_result(self, panel):
        fresh = self._fresh_result(panel)
        found, expected = (json.loads(as_json(each)) | {"verdict": each.verdict()} for each in (panel.result, fresh))
        require_same(found, expected, f"{panel.analysis} is stale")
        self.results += 1

    def _check_page(self, panel):
        view = panel.results
        if view.error.notes and not view.is_dimmed:
            try:
                self._fresh_result(panel)
            except InputError as error:
                assert view.error.notes[0].text == str(error), f"{panel.analysis} shows a stale error"
                return
            raise AssertionError(f"{panel.analysis} shows an error that has gone: {view.error.notes[0]}")
        if panel.result is None:
            assert view.is_dimmed or not (view.presentation.charts or view.presentation.tables), "Old results stand"
            return
        expected = panel.present(panel.result)
        assert not view.is_dimmed
        assert (view.verdict.text(), view.notes.notes) == (expected.verdict, tuple(expected.notes))
        assert list(map(_printed, view.presentation.tables)) == list(map(_printed, expected.tables))
        assert list(map(_plotted, view.presentation.charts)) == list(map(_plotted, expected.charts))
        for drawn in view.charts.views.made.values():
            assert drawn.visibleRegion().isEmpty() or drawn.chart in view.presentation.charts
        for drawn in view.table.made.values():
            assert drawn.visibleRegion().isEmpty() or drawn.table in view.presentation.tables

    def _check_forms(self, panel):
        """A field shows its option as it was set, or as it is in effect."""
        saved = panel.document.project.saved_options(panel.analysis)
        options = panel.options
        for name, field in panel.form.fields.items():
            assert field.value in (saved[name], options[name]), f"The field for {name} is stale"

    def _check_data_page(self, page):
        selection = self._fresh_project().selection
        assert page.variables.view.names[: len(selection.candidates)] == selection.candidates
        if page.observations.isVisible():
            assert _cells(page.observations.table) == _cells(selection.data.table), "The table is stale"
            assert page.preparation.steps.count() == len(selection.data.preparation.steps)
            assert page.settings.form.values() == selection.data.preparation.settings
        if page.matrix.isVisible() and page.matrix.sheet.has_cells:
            np.testing.assert_allclose(page.matrix.sheet.values, edits.viewed(selection.matrix, page.matrix.view))


def _printed(table):
    rows = range(min(table.n_rows, 30))
    return table.title, [(column.label, *map(column.text, rows)) for column in table.columns]


def _plotted(chart):
    with np.printoptions(threshold=200):
        return repr(chart)
