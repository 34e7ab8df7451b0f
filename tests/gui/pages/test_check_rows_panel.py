import numpy as np
import pandas as pd
from PySide6.QtGui import QGuiApplication

import frisch

LINE = "2024-04-01 10:00,100,60,40,48,12,48,88,20,68,80,9999,3"


def test_a_click_explains_that_row(driver):
    panel = driver.load("flows", "check_rows", monitor={"good_rows": 400})
    panel.picked("control", panel.result.along.places[99], panel.result.statistic[99])
    assert driver.settle().shown_charts()[2].title.startswith("Row 100 ")
    panel.picked("blame", 0, 0)
    assert driver.settle().shown_charts()[2].title.startswith(("Row 1 ", "Row 2 "))


def test_a_pasted_line_is_checked_and_copied_into_the_script(driver):
    driver.load("flows", "check_rows", monitor={"good_rows": 400})
    QGuiApplication.clipboard().setText(LINE)
    driver.click("Check pasted rows")
    result = driver.settle().result
    assert list(result.flagged) == [True] and list(result.suspects) == ["drain"]
    driver.window.commands["Copy as Python"].trigger()
    driver.settle()
    exec(QGuiApplication.clipboard().text(), scope := {})
    assert scope["result"].statistic == result.statistic
    driver.click("Check the open table")
    assert len(driver.settle().result.statistic) == 600


def test_another_file_is_checked_until_other_data_are_opened(driver, tmp_path):
    data = frisch.example("flows")
    new = data.to_frame()[500:].drop(columns="feed")
    new.to_csv(path := tmp_path / "new.csv", index=False)
    driver.load(data, "check_rows")
    driver.click("Check another file")
    driver.answer_file_dialog(path)
    assert np.allclose(driver.settle().result.statistic, frisch.monitor(data, new).statistic)
    driver.click("Save denoised rows")
    driver.answer_file_dialog(saved := tmp_path / "denoised.csv")
    driver.settle()
    assert np.allclose(pd.read_csv(saved)[list(data.names)], frisch.monitor(data, new).estimate)
    assert len(driver.load("wine", "check_rows").result.statistic) == 178
