"""Spreadsheets."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from warnings import catch_warnings
from zipfile import ZipFile, is_zipfile

import numpy as np

from frisch.base.errors import InputError
from frisch.io.cells.delimited import decimal_sample
from frisch.io.cells.grid import Grid, Stack, Vocabulary
from frisch.io.cells.numbers import is_number
from frisch.io.cells.reading import Reading, Sheet

T = TypeVar("T")
_CHUNK_CELLS = 10_000
_TOP_ROWS = 200
# A sheet is scattered if the rectangle around its cells may have so many places for each, and so many in all.
_MAX_PLACES_PER_CELL = 50
_MAX_EMPTY_PLACES = 10**6
_LAST_ROW = re.compile(rb'.*<(?:\w+:)?row [^>]*?r="(\d+)"', re.DOTALL)
_WIDTHS = {re.compile(rb' r="[A-Z]{3}'): 16_384, re.compile(rb' r="[A-Z]{2}'): 702}


def workbook(path: Path, reading: Reading) -> Sheet:
    """The sheet that the user chose, or else the first that holds a table."""
    return _scattered_workbook(path, reading) if _is_scattered(path, reading) else _dense_workbook(path, reading)


def _is_scattered(path: Path, reading: Reading) -> bool:
    """Whether an xlsx file has a cell far from the rest. calamine sets aside memory for all that lies between."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            n_cells = height = 0
            width = 26
            with archive.open(name) as stream:
                while block := stream.read(2**20):
                    reading.step("Opening")
                    n_cells += block.count(b"</c>") + block.count(b":c>")
                    height = int(last[1]) if (last := _LAST_ROW.match(block)) else height
                    width = next((most for wide, most in _WIDTHS.items() if most > width and wide.search(block)), width)
            if height * width > _MAX_EMPTY_PLACES + _MAX_PLACES_PER_CELL * n_cells:
                return True
    return False


def _chosen(
    visible: dict[str, bool], load: Callable[[str], T], top: Callable[[T], Sequence[Sequence[Any]]], reading: Reading
) -> tuple[str, T]:
    """The sheet's name, and what `load` makes of it. `top` gives its first rows."""
    if not visible:
        raise InputError("The workbook has no sheet of cells.")
    if (name := reading.choose_sheet(list(visible), "sheet")) is not None:
        return name, load(name)
    names = sorted(visible, key=lambda name: not visible[name])
    for name in names:
        reading.step(f"Opening {name}")
        sheet = load(name)
        if len(names) == 1 or _holds_table(top(sheet)):
            break
    else:
        name = names[0]
        sheet = load(name)
    reading.guessed_sheet(name, [other for other in names if other != name], "sheet")
    return name, sheet


def _holds_table(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether the rows have more than a cover sheet's few numbers."""
    counts = [sum(is_number(str(cell).strip()) for cell in row[:50]) for row in rows]
    return sum(number > 1 for number in counts) > 1


def _dense_workbook(path: Path, reading: Reading) -> Sheet:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def top(sheet: Any) -> list[list[Any]]:
        return list(islice(sheet.iter_rows(), sheet.start[0] + _TOP_ROWS)) if sheet.start else []

    with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        visible = {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}
        name, sheet = _chosen(visible, lambda name: book.get_sheet_by_name(name, load_merged_cells=False), top, reading)
        if sheet.start is None:
            raise InputError(f"The sheet {name} is empty.")
        rows = sheet.iter_rows()
        size = 3 + _CHUNK_CELLS // sheet.width
        head = list(islice(rows, sheet.start[0] + size))
        vocabulary = Vocabulary(reading.decimal(decimal_sample(head)))
        reading.require_narrow(sum(isinstance(cell, int | float) for cell in head[-1]))
        stack = Stack(vocabulary, vocabulary.block(head), sheet.start[0] + sheet.height)
        while block := list(islice(rows, size)):
            reading.step("Reading", len(stack.values) / (sheet.start[0] + sheet.height))
            stack.add(vocabulary.block(block))
    grid = Grid.of(stack.values, vocabulary, "cell")
    return Sheet(replace(grid, columns=grid.columns + sheet.start[1] + sheet.width - grid.width))


def _scattered_workbook(path: Path, reading: Reading) -> Sheet:
    """Only the rows and the columns that hold something. openpyxl is slower, but goes row by row."""
    from openpyxl import load_workbook

    def load(name: str) -> dict[int, dict[int, Any]]:
        book[name].reset_dimensions()
        rows = {}
        for line, row in enumerate(reading.watched(book[name].values), 1):
            if row and (cells := {j: cell for j, cell in enumerate(row, 1) if cell is not None and str(cell).strip()}):
                rows[line] = cells
        return rows

    def top(rows: dict[int, dict[int, Any]]) -> list[list[Any]]:
        return [list(cells.values()) for cells in islice(rows.values(), _TOP_ROWS)]

    with path.open("rb") as stream, catch_warnings(action="ignore"):
        book = load_workbook(stream, read_only=True, data_only=True)
        visible = {sheet.title: sheet.sheet_state == "visible" for sheet in book.worksheets}
        name, rows = _chosen(visible, load, top, reading)
    if not rows:
        raise InputError(f"The sheet {name} is empty.")
    columns = sorted(set().union(*rows.values()))
    vocabulary = Vocabulary(reading.decimal(decimal_sample(top(rows))))
    values = vocabulary.block([cells.get(j, "") for j in columns] for cells in reading.watched(rows.values()))
    return Sheet(replace(Grid.of(values, vocabulary, "cell", np.array(list(rows))), columns=np.array(columns)))
