"""How long the Data page keeps the user waiting on large data, and the speed of repair and of project files."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from bench_window import Stalls
from harness import Row, show, timed
from PySide6.QtWidgets import QApplication

import frisch
from frisch.io.project import load, save
from frisch.project import Project, Selection
from frisch_gui.app import set_up
from frisch_gui.shell.window import Window
from support.driving import Driver, pause, wait_until
from support.editing import click, enter, press

STALL = {"must": 0.1, "aim": 0.05}


def editor_rows(driver):
    def stall(job, *actions):
        with Stalls() as stalls:
            for action in actions:
                action()
                pause(5)
                wait_until(lambda: not driver.document.busy)
            driver.settle()
        return Row(f"{job}: longest stall", ours=stalls.longest, **STALL)

    def keys(*names):
        return [lambda name=name: press(name) for name in names]

    def typed(row):
        click(page.matrix, row, 0)
        start = time.perf_counter()
        enter(page.matrix, row, 0, "0.125")
        wait_until(lambda: page.matrix.sheet.value(0, row) == 0.125)
        page.matrix.viewport().repaint()
        return time.perf_counter() - start

    scrolling = keys(*["PgDown"] * 10, "Ctrl+End", *["PgUp"] * 10, "Ctrl+A", "Ctrl+Home")
    page = driver.load("harman24", "data")
    yield Row("Editor, n = 24: typing a cell to its repaint", ours=np.median([typed(i) for i in range(1, 8)]), **STALL)

    driver.load(frisch.Dataset.from_covariance(frisch.simulate(2000, 20, 2500).covariance), "data")
    click(page.matrix, 0, 0)
    yield stall("Editor, n = 2000, scrolling and selecting", *scrolling)
    yield Row(
        "Editor, n = 2000: typing a cell to its repaint", ours=np.median([typed(i) for i in range(1, 8)]), **STALL
    )
    yield stall("Editor, n = 2000, edits", *[lambda i=i: enter(page.matrix, i, 1, "0.5") for i in range(2, 9)])
    yield stall("Editor, n = 2000, undo and redo", *keys(*["Ctrl+Z"] * 4, *["Ctrl+Shift+Z"] * 4))
    yield stall(
        "Editor, n = 2000, copying it all", lambda: page.matrix.copy("labelled", everything=True), driver.settle
    )
    variables = [
        lambda: click(page.variables.view, 5),
        *keys("Space", "Alt+Down", "Delete", "Ctrl+Z", "Ctrl+A", "Space"),
    ]
    yield stall("Editor, n = 2000, tick, move and remove", *variables)
    yield stall("Editor, n = 2000, other views", *[lambda i=i: page.matrix.chooser.setCurrentIndex(i) for i in (1, 2)])

    def take_step():
        page.preparation.start_step("transform")
        page.preparation.form.form.set_values({"how": "standardize", "variables": ["x7"]})
        page.preparation.form.apply()

    for n_rows, n in ((1_000_000, 50), (200, 5000)):
        data = replace(frisch.simulate(n, 5, n_rows), truth=None)
        name = f"Data page, {n_rows:,} x {n:,}"
        yield stall(f"{name}, opening", lambda data=data: driver.load(data, "data"))
        yield stall(f"{name}, scrolling and selecting", lambda: click(page.observations, 0), *scrolling)
        yield stall(f"{name}, tick, move and remove", *variables, *keys("Ctrl+Z"))
        yield stall(f"{name}, correcting a cell", lambda: enter(page.observations, 3, 1, "0.5"))
        yield stall(f"{name}, a step", take_step)
        scatter = [page.scatter_box.click, driver.settle, lambda: click(page.observations, 4), page.scatter_box.click]
        yield stall(f"{name}, scatter plot", *scatter)


def core_rows():
    for n in (200, 1000):
        rounded = frisch.simulate(n, 10, n // 2).correlation.round(2)
        yield Row(f"nearest_valid, n = {n}", ours=timed(lambda matrix=rounded: frisch.nearest_valid(matrix), 2)[0])
    project = Project(Selection(replace(frisch.simulate(50, 5, 1_000_000), truth=None)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.frisch")
        yield Row("Save a project of 1,000,000 x 50", ours=timed(lambda: save(project, path), 1)[0])
        yield Row("Open a project of 1,000,000 x 50", ours=timed(lambda: load(path), 1)[0])


def rows():
    set_up(QApplication([]))
    window = Window()
    window.resize(1280, 720)
    window.show()
    yield from editor_rows(driver := Driver(window))
    driver.close()
    yield from core_rows()


if __name__ == "__main__":
    show(rows())
