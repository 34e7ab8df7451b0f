import errno
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from frisch.editing import edits
from frisch.io.project import load, save
from frisch.project import Project, Selection
from frisch_gui.files import projects, recovery
from frisch_gui.shell.window import Window
from support.driving import Driver, pause, wait_until
from support.editing import activate, click, enter, press, write


@pytest.fixture(autouse=True)
def quick_autosave(monkeypatch):
    monkeypatch.setattr(recovery, "DELAY_MS", 10)


@pytest.fixture
def path(driver, tmp_path):
    """A project that is open in the window, with 0.5 typed into it and not yet saved."""
    (tmp_path / "folder").mkdir()
    save(Project(Selection(edits.blank(3)), page="data"), path := tmp_path / "folder" / "work.frisch")
    driver.window.opener.open_file(path)
    enter(driver.settle().matrix, 0, 1, "0.5")
    return path


@pytest.fixture
def held_save(monkeypatch):
    """Saves wait until this is set."""
    go = threading.Event()
    monkeypatch.setattr(projects, "save", lambda *arguments: go.wait(20) and save(*arguments))
    yield go
    go.set()


def saved(path):
    return load(path).selected.covariance[0, 1]


def answer(driver, text):
    box = driver.dialog(QMessageBox)
    words = box.text()
    driver.click(text, box)
    driver.settle()
    return words


def copies(home):
    return list(home.glob("recovery/*/about.json"))


def boxes(driver):
    return [box for box in driver.window.findChildren(QMessageBox) if box.isVisible()]


def test_save_asks_for_a_name_and_the_project_opens_as_it_was(driver, tmp_path):
    first = driver.load("wine", min_trace={"problem": "shapiro"}).result
    activate(driver.window)
    driver.window.workspace.sidebar.setFocus()
    press("Ctrl+S")
    driver.answer_file_dialog(tmp_path / "wine")
    driver.settle()
    path = tmp_path / "wine.frisch"
    assert driver.window.projects.recent() == [path]
    assert load(path).options["min_trace"] == first.options
    driver.load("swiss", "data")
    driver.window.opener.open_file(path)
    assert driver.settle().result.noise.tolist() == first.noise.tolist()
    assert driver.document.title == "wine.frisch" and not driver.document.modified


def test_save_takes_in_a_cell_that_is_half_typed(driver, path):
    click(driver.panel.matrix, 1, 0)
    write("0.75")
    press("Ctrl+S")
    driver.settle()
    assert saved(path) == 0.75 and not driver.document.modified


def test_closing_asks_about_a_cell_that_is_half_typed(driver, path):
    press("Ctrl+Z")
    write("3")
    driver.window.close()
    answer(driver, "Cancel")
    assert driver.window.isVisible() and driver.document.modified


@pytest.mark.parametrize(
    ("choice", "value", "stays"), [("Save", 0.5, False), ("Discard", 0, False), ("Cancel", 0, True)]
)
def test_closing_asks_about_unsaved_work(driver, path, home, choice, value, stays):
    wait_until(lambda: copies(home), 10)
    press("Ctrl+Q")
    answer(driver, choice)
    assert (saved(path), driver.window.isVisible(), bool(copies(home))) == (value, stays, stays)


def test_escape_and_a_cancelled_file_dialog_give_nothing_up(driver):
    enter(driver.load(edits.blank(2), "data").matrix, 0, 1, ".5")
    driver.window.close()
    activate(driver.dialog(QMessageBox))
    press("Escape")
    driver.window.close()
    answer(driver, "Save")
    driver.dialog(QFileDialog).reject()
    driver.settle()
    assert driver.window.isVisible() and driver.document.modified


def test_a_project_never_takes_the_place_of_a_data_file(driver, path, tmp_path):
    press("Ctrl+Shift+S")
    driver.answer_file_dialog(tmp_path / "scores.csv")
    driver.settle()
    assert saved(tmp_path / "scores.csv.frisch") == 0.5 and not (tmp_path / "scores.csv").exists()


def test_opening_a_file_waits_for_a_save(driver, path, held_save):
    press("Ctrl+S")
    driver.window.opener.open_example("harman8")
    wait_until(lambda: not driver.window.opener.task.worker.busy)
    assert driver.document.path == path
    held_save.set()
    driver.settle()
    assert saved(path) == 0.5 and driver.document.path is None and not boxes(driver)


def test_what_is_typed_during_a_save_is_still_unsaved(driver, path, held_save):
    press("Ctrl+S")
    enter(driver.panel.matrix, 0, 1, "0.6")
    held_save.set()
    driver.settle()
    assert saved(path) == 0.5 and driver.document.modified
    press("Ctrl+Z", "Ctrl+Z")
    assert driver.document.modified


@pytest.mark.parametrize("trouble", ["full", "read-only", "vanished"])
def test_a_save_that_fails_loses_nothing(driver, path, tmp_path, monkeypatch, trouble):
    real_open = Path.open

    def refuse(file, mode="r", *more, **named):
        if file.parent != path.parent or "x" not in mode:
            return real_open(file, mode, *more, **named)
        code = errno.ENOSPC if trouble == "full" else errno.EACCES
        raise OSError(code, os.strerror(code))

    if trouble == "vanished":
        shutil.rmtree(path.parent)
    else:
        monkeypatch.setattr(Path, "open", refuse)
    press("Ctrl+Q")
    answer(driver, "Save")
    assert driver.window.isVisible() and driver.document.modified
    assert trouble == "vanished" or saved(path) == 0
    assert "Could not write" in answer(driver, "Save As")
    driver.answer_file_dialog(tmp_path / "elsewhere.frisch")
    driver.settle()
    assert saved(tmp_path / "elsewhere.frisch") == 0.5 and not driver.window.isVisible()


def test_a_deleted_file_is_written_again_and_a_changed_one_is_asked_about(driver, path):
    path.unlink()
    press("Ctrl+S")
    driver.settle()
    assert saved(path) == 0.5
    save(Project(Selection(edits.blank(7))), path)
    press("Ctrl+S")
    assert "changed by another" in answer(driver, "Cancel") and saved(path) == 0
    driver.window.projects.save()
    answer(driver, "Replace")
    assert saved(path) == 0.5


def test_a_damaged_file_leaves_the_open_work_alone(driver, path, tmp_path):
    (broken := tmp_path / "broken.frisch").write_bytes(path.read_bytes()[:200])
    driver.window.opener.open_file(broken)
    assert "damaged" in driver.dialog(QMessageBox).text()
    assert driver.document.selection.data.covariance[0, 1] == 0.5


def test_recent_files_are_few_and_the_latest_is_first(window, tmp_path):
    for number in [*range(12), 5]:
        window.projects.remember(tmp_path / f"{number}.csv")
    assert [path.stem for path in window.projects.recent()] == ["5", "11", "10", "9", "8", "7", "6", "4", "3", "2"]
    window.projects.clear_recent()
    assert window.projects.recent() == []


TYPE_AND_WAIT = """
import sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from support.driving import Driver, pause, wait_until
from support.editing import enter
from frisch_gui.app import set_up
from frisch_gui.files.recovery import recovery_folder
from frisch_gui.shell.window import Window
set_up(application := QApplication([]))
driver = Driver(Window())
driver.window.show()
driver.window.opener.open_file(Path(sys.argv[1]))
enter(driver.settle().matrix, 0, 1, "0.25")
wait_until(lambda: list(recovery_folder().glob("*/about.json")))
print("copied", flush=True)
pause(60_000)
"""


def test_work_is_offered_back_after_a_crash_but_not_while_its_window_lives(driver, home, tmp_path):
    save(Project(Selection(edits.blank(3)), page="data"), path := tmp_path / "work.frisch")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])}
    with subprocess.Popen(
        [sys.executable, "-c", TYPE_AND_WAIT, path], stdout=subprocess.PIPE, env=environment
    ) as other:
        try:
            assert other.stdout.readline().strip() == b"copied"
            driver.window.projects.offer_recovery()
            assert not boxes(driver)
        finally:
            other.kill()
    driver.window.projects.offer_recovery()
    assert "work.frisch" in answer(driver, "Later")
    driver.window.projects.offer_recovery()
    answer(driver, "Recover")
    assert driver.document.modified and saved(path) == 0 and len(copies(home)) == 1
    click(driver.panel.matrix, 0, 0)
    press("Ctrl+S")
    driver.settle()
    assert saved(path) == 0.25 and not list(home.glob("recovery/*"))


def abandon(title):
    copy = recovery.RecoveryCopy.new()
    copy.write(Project(Selection(edits.blank(2)), page="data"), title, None, lambda step: None)
    copy.release()
    return copy


def test_each_abandoned_copy_is_offered_to_one_window_and_a_damaged_one_is_kept(driver):
    older, newer = abandon("older"), abandon("newer")
    older.file.write_bytes(b"PK")
    os.utime(older.file, (1e9, 1e9))
    driver.window.projects.offer_recovery()
    second = Driver(Window())
    second.window.projects.offer_recovery()
    assert not boxes(second)
    second.close()
    assert "newer" in answer(driver, "Discard") and not newer.folder.exists()
    assert "older" in answer(driver, "Recover")
    assert "damaged" in driver.dialog(QMessageBox).text() and older.file.exists()


def test_a_copy_that_cannot_be_written_is_reported_once(driver, home):
    home.mkdir(exist_ok=True)
    (home / "recovery").write_text("in the way", "utf-8")
    grid = driver.load(edits.blank(2), "data").matrix
    enter(grid, 0, 1, ".1")
    assert "save it soon" in answer(driver, "OK")
    enter(grid, 0, 1, ".2")
    pause(60)
    driver.settle()
    assert not boxes(driver)


def test_reopening_the_open_project_and_saving_first_shows_what_was_saved(driver, path):
    driver.window.opener.open_file(path)
    answer(driver, "Save")
    assert saved(path) == driver.document.selection.data.covariance[0, 1] == 0.5


def test_a_project_opened_after_pasted_data_has_nothing_to_save(driver):
    document = driver.window.document
    document.open(Project(Selection(edits.blank(3))), "Pasted data", unsaved=True)
    assert document.modified
    document.open(Project(Selection(edits.blank(2))), "work.frisch")
    assert not document.modified
