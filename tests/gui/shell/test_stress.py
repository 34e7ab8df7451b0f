from dataclasses import replace

import pytest

from frisch.editing import edits
from frisch_gui.widgets.theme import apply_theme
from support.monkey import Monkey


@pytest.fixture
def monkey(qtbot, tmp_path):
    monkey = Monkey(0, tmp_path)
    yield monkey
    monkey.driver.close()
    apply_theme("light")


def test_random_use_of_every_page_step_and_remedy_brings_no_fault_stale_result_lost_work_or_leak(monkey):
    monkey.reach_the_rest()
    assert monkey.missing == []
    monkey.run(200)
    assert monkey.rest() == 0


def untick_one(document):
    document.edit("Untick", edits.tick(document.selection, document.selection.names[:1], False))


def test_a_stale_result_is_noticed(monkey):
    panel = monkey.driver.panel
    old = panel.result
    untick_one(monkey.document)
    panel.result = old
    with pytest.raises(AssertionError, match="is stale"):
        monkey.check()


def test_lost_work_is_noticed(monkey):
    untick_one(monkey.document)
    with pytest.raises(AssertionError, match="without asking"):
        monkey.driver.load("wine")
    monkey.document.undo_stack.setClean()
    with pytest.raises(AssertionError, match="marked as saved"):
        monkey.wait()


def test_data_that_are_kept_are_noticed(monkey):
    monkey.window.kept = replace(monkey.document.selection)
    assert monkey.rest() == 1
