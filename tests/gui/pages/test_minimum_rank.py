"""The Minimum rank page."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import frisch
from frisch.editing import edits


def chart(panel, key):
    return next(found for found in panel.results.presentation.charts if found.key == key)


def test_choosing_a_bar_shows_its_witness(driver):
    panel = driver.load("thurstone9", "minimum_rank")
    assert "is 6, proved" in panel.results.verdict.text()
    assert not panel.harder.isEnabled()
    assert not panel.entries.isVisible()
    bars = chart(panel, "bounds").y.names
    for row, name in enumerate(bars):
        panel.results.charts.picked.emit("bounds", 1.0, row + 0.2)
        witness = chart(driver.settle(), "witness")
        assert witness.caption
        assert ("is enough" if name in panel.result.ranks_found else name) in witness.title
        assert panel.witness.currentText() == name
    QTest.keyClick(panel.witness, Qt.Key.Key_Up)
    assert bars[-2] in chart(driver.settle(), "witness").title


def test_search_harder_goes_on_and_a_script_reproduces_it(driver):
    panel = driver.load("wine", "minimum_rank")
    first = panel.result
    driver.click("Search harder")
    result = driver.settle().result
    assert panel.options["effort"] == 2
    assert result.iterates[0] is first.iterates[0]
    scripted = frisch.min_rank(frisch.example("wine"), **panel.options)
    np.testing.assert_array_equal(scripted.iterates[-1].noise, result.iterates[-1].noise)


def test_a_lecture(driver):
    """Drag one covariance until the rank changes, read why, and undo the whole drag at once."""
    panel = driver.load("one-factor", "minimum_rank")
    assert panel.result.upper == 1
    assert "tip at noise variances 1, 1, 1" in chart(panel, "feasible").caption
    slider = panel.entries.sliders[2]
    slider.setSliderDown(True)
    for position, rank, why in ((10, 1, "one factor is enough"), (5, 2, "beyond the wall"), (-10, 2, "no tip")):
        slider.setValue(position)
        assert driver.settle().result.upper == rank
        assert why in chart(panel, "feasible").caption
    slider.setSliderDown(False)
    assert panel.result.data.covariance[1, 2] == -0.5
    assert "positive product" in chart(panel, "witness").caption
    driver.document.undo_stack.undo()
    assert driver.settle().result.data.covariance[1, 2] == 1
    assert slider.value() == 20
    assert not driver.document.undo_stack.canUndo()

    panel.results.charts.picked.emit("entries", -5.0, 0.0)
    assert driver.settle().result.data.covariance[0, 1] == -0.95


def test_the_sliders_bring_an_impossible_matrix_back(driver):
    panel = driver.load(frisch.Dataset.from_covariance([[1, 0.5, 0.5], [0.5, 1, 7], [0.5, 7, 1]]), "minimum_rank")
    assert panel.result is None
    QTest.keyClick(panel.entries.sliders[2], Qt.Key.Key_Left)
    assert driver.settle().result.upper == 1


def test_the_sliders_never_drop_observations(driver):
    panel = driver.load(frisch.simulate(3, 1, 50), "minimum_rank")
    assert not panel.entries.isVisible()
    panel.results.charts.picked.emit("entries", 0.0, 0.0)
    assert driver.document.selection.data.observations is not None


def test_the_set_turns(driver):
    panel = driver.load("negative-noise", "minimum_rank")
    before, result = chart(panel, "feasible").layers[0].corners, panel.result
    panel.results.charts.dragged.emit("feasible", 40, 10)
    assert not np.allclose(chart(driver.settle(), "feasible").layers[0].corners, before)
    assert panel.result is result


def test_moving_through_the_solutions(driver):
    panel = driver.load("all-negative", "minimum_rank")
    assert panel.result.decomposition.noise == pytest.approx(1)
    for slider in panel.mix.sliders[1:]:
        slider.setValue(0)
    assert driver.settle().result.decomposition.noise == pytest.approx([7 / 3, 0, 0])
    panel.set_options(problem="shapiro")
    assert driver.settle().result.options["mix"] is None
    for slider in panel.mix.sliders[1:]:
        slider.setValue(1)
    assert driver.settle().result.decomposition.noise.min() < 0
    driver.document.edit("Add", edits.add_variables(driver.document.selection))
    assert driver.settle().result.upper == 2
    assert not panel.mix.isVisible()


def test_a_bound_chosen_just_as_the_job_ends_is_the_one_explained(driver):
    panel = driver.load("harman8", "minimum_rank")
    shown = [chart.title for chart in panel.shown_charts()]
    bound = next(bar for bar in panel.result.bars if [each.title for each in panel.result.charts(chosen=bar)] != shown)
    panel.run()
    # The job ends on its thread, and the window has not yet heard of it.
    driver.window.workspace.worker._executor.submit(int).result()
    panel.witness.setCurrentIndex(panel.witness.findData(bound))
    panel.witness.activated.emit(0)
    assert [chart.title for chart in driver.settle().shown_charts()] != shown
