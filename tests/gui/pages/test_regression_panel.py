from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLineEdit

import frisch
from frisch.export.typeset import SetTable
from frisch.project import Project, Selection
from frisch_gui.pages.noise_limits import EXACT, NAME, NOISE
from support.driving import pause


def click_cell(table, name, place):
    index = table.settings.index(table.settings.names.index(name), place)
    cell = table.visualRect(index)
    position = cell.center()
    position.setX(cell.left() + 9)
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=position)


def type_into(line, text):
    line.selectAll()
    QTest.keyClicks(line, text)
    QTest.keyClick(line, Qt.Key.Key_Return)
    pause(1)


def test_swiss_assumes_nothing_until_asked_and_the_slider_closes_its_limits(driver):
    panel = driver.load("swiss", "relations")
    assert (panel.result.reliability, panel.result.corrected) == (0, None)
    driver.click("Suggest")
    first = driver.settle().result
    assert first.bounded and "Fertility = 66.92" in panel.results.verdict.text()
    assert float(panel.common.line.text()) == first.reliability
    for _ in range(3):
        QTest.keyClick(panel.common.slider, Qt.Key.Key_PageUp)
    later = driver.settle().result
    assert later.reliability > first.reliability and (later.upper - later.lower < first.upper - first.lower).all()
    assert_allclose(frisch.coefficient_bounds(frisch.example("swiss"), **panel.options).upper, later.upper)
    driver.click("Assume nothing")
    assert not driver.settle().result.bounded
    driver.click("Suggest")
    assert driver.settle().result.reliability == first.reliability


def test_arrow_keys_always_move_the_reliability(driver):
    panel = driver.load("swiss", "relations")
    start = panel.result.reliability
    for _ in range(4):
        QTest.keyClick(panel.common.slider, Qt.Key.Key_Right)
        driver.settle()
    assert panel.result.reliability >= start + 0.003


def test_single_regressors_can_be_exact_or_have_their_own_reliability(driver):
    panel = driver.load("swiss", "relations")
    type_into(panel.common.line, "0,9")
    click_cell(panel.regressors, "Catholic", EXACT)
    click_cell(panel.regressors, "Education", NOISE)
    type_into(panel.regressors.findChild(QLineEdit), "0.95")
    assert_allclose(driver.settle().result.reliabilities, [0.9, 0.9, 0.95, 1, 0.9])
    driver.document.undo_stack.undo()
    assert_allclose(driver.settle().result.reliabilities[2], 0.9)


def test_a_mistyped_reliability_is_named_in_the_panel(driver):
    panel = driver.load("swiss", "relations")
    click_cell(panel.regressors, "Education", NOISE)
    type_into(panel.regressors.findChild(QLineEdit), "high")
    assert "reliability of Education" in str(driver.settle().results.error.notes[0])


def test_settings_of_unticked_variables_wait_for_their_return(driver):
    options = {"response": "Education", "exact": ["Catholic"], "reliability": 0.9}
    driver.load("swiss", "relations", coefficient_bounds=options)
    document = driver.document
    document.edit("Untick", replace(document.selection, unticked=frozenset({"Catholic", "Education"})))
    assert driver.settle().result.response == "Fertility"
    document.undo_stack.undo()
    result = driver.settle().result
    assert result.response == "Education" and result.reliabilities[result.regressors.index("Catholic")] == 1


def test_a_whole_regression_is_set_up_on_the_page(driver):
    data = frisch.example("schools").select(["x4", "x5", "x6", "x1", "x2", "sex", "ageyr"])
    panel = driver.load(data, "relations")
    table = panel.regressors
    assert panel.result.dummies == ("sex",)
    click_cell(table, "x2", NAME)
    driver.settle()
    panel.kind.setCurrentText("a second measurement")
    click_cell(table, "x5", NOISE)
    box = table.findChild(QComboBox)
    box.setCurrentText("x6")
    box.activated.emit(box.currentIndex())
    driver.settle()
    panel.kind.setCurrentText("a standard deviation")
    click_cell(table, "x1", NOISE)
    type_into(table.findChild(QLineEdit), "0.5")
    driver.settle()
    panel.held.changed.emit({"controls": ["school"]})
    panel.errors.fields["errors"].control.setCurrentText("clustered by agemo")
    result = driver.settle().result
    options = {"instruments": {"x5": "x6"}, "noise_deviations": {"x1": 0.5}, "controls": ["school"], "errors": "agemo"}
    expected = frisch.coefficient_bounds(data, "x4", regressors=["x5", "x1", "sex", "ageyr"], **options)
    assert result.regressors == expected.regressors
    assert np.array_equal(result.corrected.standard_errors, expected.corrected.standard_errors)
    click_cell(table, "sex", EXACT)
    assert driver.settle().result.dummies == ()


def test_the_last_datas_reliability_goes_before_the_new_result_comes(driver):
    panel = driver.load("swiss", "relations", coefficient_bounds={"suggest": True})
    assert panel.common.line.text()
    options = {"coefficient_bounds": {"suggest": True}}
    driver.document.open(Project(Selection(frisch.example("wine")), options, "relations"), "Other data")
    assert panel.result is None and not panel.common.line.text()
    assert float(driver.settle().common.line.text()) == panel.result.reliability


def test_a_column_that_only_names_the_rows_is_no_control_and_no_cluster(driver):
    rows = frisch.simulate(3, 1, 2400).observations
    columns = {"name": [f"n{i}" for i in range(2400)], "person": [f"p{i % 1200}" for i in range(2400)]}
    data = frisch.Dataset.from_observations(columns | dict(zip("abc", rows.T, strict=True)))
    panel = driver.load(data, "relations")
    controls = panel.held.fields["controls"].control
    assert [controls.item(i).text() for i in range(controls.count())] == ["person", "b", "c"]
    errors = panel.errors.fields["errors"].control
    assert errors.findText("clustered by name") < 0 < errors.findText("clustered by person")


def test_the_summary_has_its_points_in_line(driver):
    summary = SetTable.of(driver.load("swiss", "relations").shown_tables()[0]).columns[1]
    assert len({len(text) - text.index(".") for text in summary.texts if "." in text}) == 1
    assert summary.texts[0].startswith("−0.172*")


def test_the_last_column_is_headed_by_what_is_typed_in_it(driver):
    panel = driver.load("swiss", "relations")
    headings = []
    for index in (0, 1):
        panel.kind.setCurrentIndex(index)
        headings.append(panel.regressors.settings.headerData(NOISE, Qt.Orientation.Horizontal))
    assert headings == ["Reliability", "Noise SD"]
