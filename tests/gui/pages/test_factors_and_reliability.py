import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import frisch
from frisch_gui.pages.target_editor import TargetDialog
from support.driving import wait_until
from support.factor_models import five_point

NAMES = [f"{trait}{k}" for k in range(1, 5) for trait in "AB"]
QUICK = {"reliability": {"scales": "proposed", "bootstrap": 0}}


@pytest.fixture
def survey():
    rows = five_point(np.random.default_rng(0), 8, 2, 400)
    rows[:, 2] = 6 - rows[:, 2]
    return frisch.Dataset.from_observations(rows, NAMES)


def tick(editor, name, column=0):
    editor.grid.setCurrentIndex(editor.items.index(NAMES.index(name), column))
    QTest.keyClick(editor.grid, Qt.Key.Key_Space)


def test_factors_start_rotated_at_the_chosen_rank(driver, survey):
    panel = driver.load(survey, "factors")
    assert np.array_equal(panel.result.pattern, frisch.fit_rank(survey, 2, "ml", "oblimin").pattern)
    driver.click("More")
    assert driver.settle().result.rank == 3
    driver.click("Try ")
    assert driver.settle().result.rank == 2
    driver.click("Reliability of these factors")
    assert [scale.name for scale in driver.settle().result.scales] == ["A", "B"]


def test_complex_data_show_without_a_rotation(driver):
    panel = driver.load(frisch.simulate(30, 2, 20, complex_valued=True), "factors")
    assert panel.result.options["rotation"] is None
    assert not panel.form.fields["rotation"].isVisible()


def test_polychoric_correlations_reach_the_factors(driver, survey):
    plain = driver.load(survey, "factors").result
    driver.click("1 note")
    driver.click("Use polychoric")
    latent = driver.settle().result
    assert latent.communalities.sum() > 1.05 * plain.communalities.sum()
    assert latent.scores.shape == (400, 2)


def test_scales_are_edited_and_edits_undone(driver, survey):
    panel = driver.load(survey, "reliability", **QUICK)
    editor, proposed = panel.editor, panel.result.alpha
    assert editor.scales[0] == {"name": "A", "items": NAMES[::2], "reverse": ["A2"]}
    tick(editor, "A2", 1)
    assert driver.settle().result.alpha[0] < proposed[0] - 0.2
    driver.click("Reverse A2")
    assert np.array_equal(driver.settle().result.alpha, proposed)
    editor.chooser.setCurrentIndex(1)
    tick(editor, "B4")
    editor.name.selectAll()
    QTest.keyClicks(editor.name, "<b>Mood</b>")
    QTest.keyClick(editor.name, Qt.Key.Key_Return)
    scale = driver.settle().result.scales[1]
    assert (scale.name, scale.items) == ("<b>Mood</b>", ("B1", "B2", "B3"))
    while driver.document.undo_stack.canUndo():
        driver.document.undo_stack.undo()
    assert np.array_equal(driver.settle().result.alpha, proposed)
    assert editor.name.text() == "B"


def test_a_new_scale_leaves_the_others_in_view(driver, survey):
    editor = driver.load(survey, "reliability", **QUICK).editor
    driver.click("New scale")
    assert len(driver.settle().result.scales) == 2
    tick(editor, "A1")
    tick(editor, "B1")
    assert driver.settle().result.scales[2].items == ("A1", "B1")
    driver.click("Remove")
    driver.click("Remove")
    assert [scale.name for scale in driver.settle().result.scales] == ["A"]
    driver.click("Propose from")
    assert len(driver.settle().result.scales) == len(editor.scales) == 2


def test_proposed_scales_can_be_edited_while_the_bootstrap_runs(driver, survey):
    panel = driver.load(survey, "reliability", **QUICK)
    panel.set_options(bootstrap=100_000)
    wait_until(lambda: panel.running and panel.editor.scales)
    panel.stop()
    assert [scale["name"] for scale in driver.settle().editor.scales] == ["A", "B"]


def test_yes_or_no_items_are_fitted_on_tetrachorics_as_in_the_library(driver):
    data = frisch.example("lsat6")
    result = driver.load(data, "factors").result
    assert (result.method, result.chi_square) == ("uls", frisch.fit_rank(data).chi_square)


def test_a_target_is_ticked_in_a_dialog(driver, survey):
    panel = driver.load(survey, "factors")
    panel.set_options(rotation="target")
    driver.settle()
    driver.click("Set the target")
    dialog = panel.target.findChild(TargetDialog)
    assert not dialog.rotate.isEnabled()
    for i, name in enumerate(NAMES):
        dialog.grid.item(i, int(name[0] == "A")).setCheckState(Qt.CheckState.Checked)
    dialog.rotate.click()
    assert np.abs(driver.settle().result.pattern).argmax(axis=1).tolist() == [1, 0] * 4
    panel.set_options(rotation="geomin")
    assert driver.settle().result.options["target"] is None


def test_proposed_scales_take_the_names_of_the_factors(driver):
    names = {"Sentences": "Verbal", "Pedigrees": "Reasoning"}
    driver.load("thurstone9", "factors", fit_rank={"rank": 3, "factor_names": names}, reliability={"bootstrap": 0})
    driver.click("Reliability of these factors")
    scales = driver.settle().result.options["scales"]
    assert {item: scale["name"] for scale in scales for item in scale["items"] if item in names} == names
    assert len({scale["name"] for scale in scales}) == 3


def test_the_page_says_what_automatic_came_to(driver, survey):
    fields = driver.load(survey, "factors").form.fields
    assert fields["rank"].control.text() == "automatic (2)"
    assert fields["method"].control.currentText() == "auto: maximum likelihood"
    assert not driver.window.document.modified
    driver.load(frisch.Dataset.from_covariance(survey.covariance), "factors")
    assert not fields["compare_groups"].isVisible()
