import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

import frisch
from frisch.io import reader
from frisch_gui.files.importing.dialog import ImportDialog
from support.driving import wait_until

FILES = Path(__file__).parents[2] / "files"
Key = Qt.Key


@pytest.fixture
def importing(driver):
    def open_dialog(source, **options):
        driver.window.opener.import_with_options(source, options)
        return settled(driver.dialog(ImportDialog))

    return open_dialog


def settled(dialog):
    wait_until(lambda: not dialog.worker.busy)
    return dialog


def control(dialog, name):
    return dialog.form.fields[name].control


def choose(dialog, name, text):
    QTest.keyClicks(control(dialog, name), text)
    assert control(settled(dialog), name).currentText().startswith(text)


def imported(driver, dialog):
    QTest.mouseClick(dialog.import_button, Qt.MouseButton.LeftButton)
    return driver.document.selection.data


def test_each_guess_is_shown(importing):
    dialog = importing(FILES / "windows-1252.csv")
    shown = {
        name: control(dialog, name).currentText() for name in ("encoding", "separator", "decimal", "header", "kind")
    }
    guesses = ["Western European", "semicolon", "comma", "yes", "observations"]
    assert list(shown.values()) == [f"automatic: {guess}" for guess in guesses]
    assert not control(dialog, "sheet").isVisible()
    assert dialog.summary.text() == "9 observations of 3 variables"
    model = dialog.preview.model()
    assert (model.headerData(0, Qt.Orientation.Horizontal), model.index(0, 0).data()) == ("Größe", "-0.381")


def test_ticks_choose_the_variables(driver, importing):
    dialog = importing(FILES / "id-date-group.csv")
    listed = dialog.variables
    assert listed.model().index(0).data() == "ID (identifier)"
    for row in (0, 2, 4):
        box = listed.visualRect(listed.model().index(row))
        QTest.mouseClick(listed.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(box.left() + 9, box.center().y()))
    data = imported(driver, settled(dialog))
    assert data.names == ("ID", "speed", "heat")
    assert frisch.read(**data.origin.arguments).names == data.names


def test_none_then_one(driver, importing):
    dialog = importing(FILES / "clean.csv")
    driver.click("None", dialog)
    assert not settled(dialog).import_button.isEnabled()
    dialog.variables.setCurrentIndex(dialog.variables.model().index(1))
    QTest.keyClick(dialog.variables, Key.Key_Space)
    assert imported(driver, settled(dialog)).names == ("load",)


def test_a_failed_file_opens_the_dialog_and_its_button_mends_it(driver, tmp_path):
    path = tmp_path / "typos.csv"
    path.write_text((FILES / "typo-in-number.csv").read_text("utf-8") + "1,1.2.3,2\n2,1.2.3,1\n", "utf-8")
    driver.window.opener.open_file(path)
    dialog = settled(driver.dialog(ImportDialog))
    assert "'1.2.3' in load (line 6, column 2)" in dialog.problem.notes[0].text
    assert dialog.preview.model().index(4, 1).data() == "1.2.3"
    QTest.keyClick(dialog, Key.Key_Return)
    assert dialog.isVisible()
    driver.click("Treat '1.2.3' as missing", dialog)
    assert not settled(dialog).problem.isVisible()
    assert np.isnan(imported(driver, dialog).observations).sum() == 3


def test_typed_codes_are_read_before_anything_is_imported(driver, importing):
    dialog = importing(FILES / "clean.csv")
    QTest.keyClicks(control(dialog, "missing_codes"), "2.64; 0.443")
    QTest.keyClick(control(dialog, "missing_codes"), Key.Key_Return)
    assert dialog.isVisible()
    assert settled(dialog).summary.text() == "9 observations of 3 variables"
    assert dialog.options["missing_codes"]
    driver.click("Reset", dialog)
    assert settled(dialog).options == {}
    assert imported(driver, dialog).n_samples == 9


def test_a_pasted_matrix_gets_a_sample_size(driver, importing):
    dialog = importing("1\n.5 1\n.2 .3 1")
    assert dialog.summary.text() == "A correlation matrix of 3 variables, no sample size"
    assert dialog.preview.model().index(0, 2).data() == "0.2"
    box = control(dialog, "n_samples")
    box.selectAll()
    QTest.keyClicks(box, "120")
    QTest.keyClick(box, Key.Key_Return)
    assert imported(driver, settled(dialog)).n_samples == 120


def test_an_ambiguous_paste_asks_for_the_decimal_mark(driver):
    QGuiApplication.clipboard().setText("<b>a</b>\tb\n1,234\t987\n2,345\t654\n3,456\t700\n")
    driver.window.opener.paste()
    dialog = settled(driver.dialog(ImportDialog))
    choose(dialog, "decimal", "point")
    assert imported(driver, dialog).observations[0].tolist() == [1234, 987]
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in dialog.notes.findChildren(QLabel))


def test_arrays_and_orientation(driver, importing, tmp_path):
    rows = np.random.default_rng(0).normal(size=(5, 4))
    np.savez(tmp_path / "a.npz", first=np.ones((9, 9)), second=rows)
    dialog = importing(tmp_path / "a.npz", columns=["x1"])
    choose(dialog, "sheet", "second")
    choose(dialog, "variables_in", "rows")
    assert dialog.options == {"sheet": "second", "variables_in": "rows"}
    assert np.array_equal(imported(driver, dialog).observations, rows.T)


def test_stop_and_read_again(driver, monkeypatch):
    opened, held, real = [], threading.Event(), reader.open_sheet

    def slow(path, reading):
        opened.append(path)
        while not held.wait(0.005):
            reading.step("Reading", 0.25)
        return real(path, reading)

    monkeypatch.setattr(reader, "open_sheet", slow)
    driver.window.opener.import_with_options(FILES / "missing-marks.csv", {})
    dialog = driver.dialog(ImportDialog)
    wait_until(lambda: dialog.progress.bar.value() == 250)
    driver.click("Stop", dialog)
    assert (dialog.summary.text(), dialog.import_button.isEnabled()) == ("Stopped", False)
    held.set()
    driver.click("Read", dialog)
    assert settled(dialog).import_button.isEnabled()
    choose(dialog, "missing", "pairwise")
    assert len(opened) == 2
    QTest.keyClick(dialog, Key.Key_Escape)
    assert driver.document.selection is None
