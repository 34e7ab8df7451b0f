"""Each analysis of a file, timed through the library, the command and the window: study_interfaces.py FILE [NAME ...].

Each time includes reading the file, and the command's includes starting Python. The window's runs until all is drawn.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

import frisch
from frisch.analyses.registry import ANALYSES, find_analysis
from frisch_gui.app import set_up
from frisch_gui.shell.window import Window

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.driving import Driver, wait_until

MOST_SECONDS = 30
TOO_LONG = f"over {MOST_SECONDS} s"


def in_library(path, analysis):
    deadline = time.monotonic() + MOST_SECONDS

    def on_step(step):
        if time.monotonic() > deadline:
            raise frisch.Cancelled

    find_analysis(analysis)(frisch.read(path), on_step=on_step).verdict()


def by_command(path, analysis):
    subprocess.run([sys.executable, "-m", "frisch", analysis.replace("_", "-"), path], capture_output=True, check=True)


def in_window(path, analysis, driver):
    driver.load(frisch.read(path), "data")
    driver.window.workspace.show_analysis(analysis)
    if driver.settle().result is None:
        driver.panel.run()
    wait_until(lambda: driver.settle().result is not None)


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return f"{time.perf_counter() - start:.2f} s"


def times(path, analysis, driver):
    try:
        first = seconds(in_library, path, analysis)
    except frisch.Cancelled:
        return [TOO_LONG, "", ""]
    except frisch.InputError:
        return ["refused", "", ""]
    return [first, seconds(by_command, path, analysis), seconds(in_window, path, analysis, driver)]


if __name__ == "__main__":
    path, *chosen = sys.argv[1:]
    with tempfile.TemporaryDirectory() as home:
        os.environ["FRISCH_HOME"] = home
        set_up(QApplication([]))
        driver = Driver(Window())
        driver.window.show()
        print(f"| {Path(path).name} | Library | Command | Window |\n|---|---|---|---|")
        for analysis in chosen or ANALYSES:
            print(f"| `{analysis}` | {' | '.join(times(path, analysis, driver))} |", flush=True)
        driver.close()
