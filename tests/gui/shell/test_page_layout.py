"""The scrolling page, and what holds of every page."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QGuiApplication, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QScrollBar,
    QTabBar,
    QTableView,
    QWidget,
)

import frisch
from frisch import Note
from frisch.analyses.registry import ANALYSES
from frisch.results.tables import Column, Table
from frisch_gui.views.results import Presentation
from frisch_gui.views.tables.measure import TableMeasure
from frisch_gui.widgets.fitting import fitted
from support.driving import pause, table_view

CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar)


def test_only_what_is_in_view_is_drawn_and_the_place_is_kept(driver):
    panel = driver.load("harman24", "factors")
    results = panel.results
    assert list(results.charts.views.made) == [results.presentation.charts[0].key]
    assert len(results.table.made) <= 1
    results.contents.setCurrentIndex(list(results.sheet.tops).index("Fit"))
    bar = results.sheet.verticalScrollBar()
    bar.setValue(bar.value() + 20)
    before = results.sheet.tops["Fit"]
    panel.set_options(rank=99)
    driver.settle()
    pause(10)
    assert results.error.visibleRegion().boundingRect().height() == results.error.height() > 15
    panel.set_options(rank=2)
    driver.settle()
    assert results.sheet.tops["Fit"] != before
    assert bar.value() == results.sheet.tops["Fit"] + 20


class Counted:
    """A million numbers, which count how many of them are read."""

    reads = 0

    def __len__(self):
        return 1_000_000

    def __getitem__(self, row):
        self.reads += 1
        return np.arange(1_000_000)[row] if isinstance(row, slice) else row * (1e6 if row == 500_001 else 1.0)


def test_a_long_table_reads_only_the_rows_in_view_and_lets_the_wheel_pass(driver):
    panel = driver.load("swiss")
    values = Counted()
    table = Table("Long", [Column("Row", range(1_000_000)), Column("Value", values, ".1f")])
    panel.results.show_presentation(Presentation(tables=[table]))
    grid = table_view(panel, "Long").grid
    narrow = grid.measure.columns[1].width
    grid.verticalScrollBar().setValue(500_000)
    pause(30)
    assert values.reads < 1000 and grid.height() < 500
    assert grid.measure.columns[1].width > narrow

    def turn_wheel():
        buttons = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        event = QWheelEvent(
            QPointF(), QPointF(), QPoint(), QPoint(0, -120), *buttons, Qt.ScrollPhase.NoScrollPhase, False
        )
        QApplication.sendEvent(grid.viewport(), event)
        return grid.verticalScrollBar().value()

    assert turn_wheel() == 500_000
    driver.window.activateWindow()
    grid.setFocus()
    pause(10)
    assert turn_wheel() > 500_000


def test_the_two_gravest_notes_stand_open_counting_the_headers(driver):
    panel = driver.load("swiss")
    notes = [Note(code, code=code) for code in ("units", "gaps", "not_converged", "pairwise")]
    panel.results.show_presentation(Presentation("Answer", notes))
    assert panel.results.notes.open_notes == [notes[2], notes[0]]
    driver.window.workspace.header.notes_button.setChecked(True)
    assert panel.results.notes.open_notes == [notes[2]]
    pause(10)
    driver.click("3 more")
    assert len(panel.results.notes.open_notes) == 4


def test_an_enlarged_figure_follows_the_result(driver):
    panel = driver.load("thurstone9", "factors")
    view = panel.results.charts.views["loadings"]
    view.enlarge()
    panel.results.show_table("Fit")
    panel.set_options(rank=2)
    driver.settle()
    assert len(view.enlarged.chart.x.names) == 2 and view.enlarged.width() > view.width()


def test_copy_gives_a_formatted_table_and_every_digit(driver):
    panel = driver.load("thurstone9", "factors")
    driver.click("Copy", table_view(panel, "Loadings"))
    driver.settle()
    copied = QGuiApplication.clipboard().mimeData()
    largest = repr(float(panel.result.pattern.max()))
    assert largest in copied.text() and f"<strong>{float(largest):.3f}</strong>" in copied.html()


@pytest.mark.parametrize("text", ["0.000797123", "-1.23457e-05", "0.123456-0.654321i", "1234.567"])
def test_a_number_too_wide_for_its_cell_is_rounded(application, text):
    metrics = QFontMetrics(QFont())
    shown = fitted(text, metrics, metrics.horizontalAdvance(text) - 1)
    assert len(shown) < len(text)
    assert complex(shown.replace("i", "j")) == pytest.approx(complex(text.replace("i", "j")), rel=1e-3)


def controls(widget):
    """Those in use, less the parts of another control."""
    for each in widget.findChildren(QWidget):
        is_part = isinstance(each.parentWidget(), CONTROLS) or isinstance(each, QHeaderView)
        is_edge = isinstance(each, QScrollBar) and each.parentWidget().objectName().startswith("qt_scrollarea")
        if isinstance(each, CONTROLS) and each.isVisible() and each.isEnabled() and not is_part and not is_edge:
            yield each


def tab_stops(window):
    window.activateWindow()
    window.workspace.sidebar.setFocus()
    pause(5)
    stops = []
    while window.focusWidget() not in stops:
        stops.append(window.focusWidget())
        QTest.keyClick(stops[-1], Qt.Key.Key_Tab)
    return stops


@pytest.mark.parametrize("analysis", ["", *ANALYSES])
def test_every_control_has_a_name_and_is_reached_by_tab(driver, analysis):
    driver.load("second_order" if analysis == "dynamics" else frisch.example("swiss").select(range(4)), "data")
    if analysis:
        driver.window.workspace.show_analysis(analysis)
    for button in driver.settle().findChildren(QAbstractButton):
        if button.text() == "Advanced":
            button.click()
    stops = tab_stops(driver.window)
    faults = []
    for control in controls(driver.window.workspace):
        name = control.accessibleName() or (control.text() if isinstance(control, QAbstractButton) else "")
        if not name or not (control in stops or control.focusProxy() in stops):
            faults.append((type(control).__name__, type(control.parentWidget()).__name__, name))
    assert not faults, "\n".join(map(str, faults))


def test_an_example_opens_on_its_own_tab(driver):
    driver.window.opener.open_example("delayed_sources")
    assert driver.settle().analysis == "dynamic_factors"


@pytest.mark.parametrize(
    ("saved", "analysis"), [("estimator", "split"), ("relations", "coefficient_bounds"), ("unknown", "choose_rank")]
)
def test_a_page_saved_under_its_earlier_name_opens(driver, saved, analysis):
    assert driver.load("swiss", saved).analysis == analysis


def test_a_wide_table_keeps_its_names_in_view(driver):
    grid = table_view(driver.load("wine", "estimator"), "Denoised rows").grid
    names = QRect(0, 0, grid.columnWidth(0) - 1, 200)
    before = grid.grab(names).toImage()
    grid.setCurrentIndex(grid.model().index(0, grid.model().columnCount() - 1))
    assert grid.horizontalScrollBar().value() > 0
    assert grid.grab(names).toImage() == before
    grid.setCurrentIndex(grid.model().index(0, 1))
    assert grid.columnViewportPosition(1) >= names.width()


def test_a_minus_sign_does_not_push_a_table_out_of_its_frame(driver):
    panel = driver.load("swiss", "factors")
    table = Table("Checks", [Column("Quantity measured", ["a long name for a row", "b"]), Column("V", [84.5, -4.5])])
    measure = TableMeasure(table, panel.fontMetrics(), panel.fontMetrics(), 800)
    assert measure.columns[1].before >= panel.fontMetrics().horizontalAdvance("−4")


def test_longer_names_do_not_cover_the_matrix_above_a_page(driver):
    driver.load(frisch.Dataset.from_covariance(np.eye(3)), "minimum_rank")
    driver.click("Edit Matrix")
    driver.load("swiss", "minimum_rank")
    pause(20)
    grids = [grid for grid in driver.window.findChildren(QTableView) if grid.verticalHeader().isVisible()]
    assert grids and all(grid.verticalHeader().geometry().right() < grid.viewport().x() for grid in grids)
