from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import frisch
from frisch.editing import edits
from frisch_gui.widgets.theme import apply_theme
from support.driving import wait_until
from support.networks import flow_network


def network():
    names = ["<b>in</b>", *(f"F {k}" for k in range(2, 9))]
    return frisch.Dataset.from_observations(flow_network(0, 5, 8, 300)[0], names)


def test_the_page_opens_on_short_relations_and_one_can_be_chosen_and_imposed(driver):
    panel = driver.load(network(), "equations")
    assert panel.analysis == "short_relations" and "<b>in</b>" in panel.list.toPlainText()
    QTest.keyClick(panel.list, Qt.Key.Key_Down)
    second = driver.settle().result.texts[1]
    assert "Residual of R2" in [chart.title for chart in panel.shown_charts()]
    driver.click("Add to your balances")
    panel.form.fields["impose"].control.click()
    result = driver.settle().result
    assert (result.texts[0], result.kinds[0], result.tests[0].outcome) == (second, "imposed", "holds")


def test_a_balance_that_is_passed_over_survives_the_typing_of_another(driver):
    panel = driver.load(network(), "equations", short_relations={"balances": ["F 2 = F 3"]})
    driver.document.edit("Untick", edits.tick(driver.document.selection, ["F 2"], False))
    driver.settle()
    box = panel.form.fields["balances"].control
    QTest.keyClick(box, Qt.Key.Key_End)
    QTest.keyClick(box, Qt.Key.Key_Return)
    QTest.keyClicks(box, "F 4 = F 5")
    QTest.keyClick(box, Qt.Key.Key_Return)
    assert [test.text for test in driver.settle().result.tests] == ["F 4 = F 5"]
    assert driver.document.project.saved_options("short_relations")["balances"] == ["F 2 = F 3", "F 4 = F 5"]
    assert panel.passed_over.isVisible()


def test_a_mistyped_balance_is_named_in_view(driver):
    panel = driver.load(network(), "equations")
    panel.set_options(balances=["F 2 = F3"])
    error = driver.settle().results.error
    assert "'F3'" in error.notes[0].text
    wait_until(lambda: error.visibleRegion().boundingRect().height() == error.height() > 0, 5)


def test_the_equations_are_solved_for_the_variable_ticked(driver):
    driver.load("wine", "equations")
    driver.window.workspace.show_analysis("equations")
    panel = driver.settle()
    name = panel.result.explaining[0]
    panel.set_options(in_terms_of=[name])
    panel.set_options(solve_for=[name])
    assert driver.settle().result.solved[0] == name and f"{name} = " in panel.results.verdict.text()


def test_the_relations_follow_the_theme(driver):
    listed = driver.load(network(), "equations").list
    try:
        for theme in ("dark", "light"):
            apply_theme(theme)
            driver.settle()
            assert f"color:{listed.palette().text().color().name()}" in listed.toHtml()
    finally:
        apply_theme("light")


def test_the_relations_of_one_file_are_gone_once_another_is_open(driver):
    panel = driver.load(network(), "equations")
    assert not panel.list.isHidden()
    driver.load("swiss", "data")
    assert panel.list.isHidden()
