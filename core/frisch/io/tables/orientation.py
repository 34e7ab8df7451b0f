"""Which way a table of observations runs: with its variables in columns, or in rows."""

from dataclasses import replace

import numpy as np

from frisch.base.errors import InputError
from frisch.base.wording import count
from frisch.data.conversion import MAX_VARIABLES, require_few_enough
from frisch.io.cells.grid import BLANK, NUMBER, TEXT, Grid
from frisch.io.cells.numbers import value_of
from frisch.io.cells.reading import OPEN_DIALOG, Reading, Sheet, reread
from frisch.io.tables.header import DATE
from frisch.io.tables.layout import Layout, find_layout
from frisch.io.tables.roles import PERIOD, SAMPLE_ROWS

_YEARS = range(1700, 2101)


def oriented_layout(sheet: Sheet, grid: Grid, reading: Reading) -> Layout:
    header = sheet.header if reading.options["header"] is None else reading.options["header"]
    wanted = reading.options["variables_in"]
    n_notes = len(reading.notes)
    reading.guesses["variables_in"] = "columns"
    if wanted == "rows":
        return _turned(sheet, grid, reading)
    if sheet.declared and header and grid.height > 1:
        reading.guesses["header"] = True
        return Layout(grid.take(slice(1, None)), grid.row(0), True, dict(enumerate(sheet.declared, 1)))
    layout = find_layout(grid, header, reading)
    if wanted == "columns":
        return layout
    body = layout.body
    numeric = np.flatnonzero((body.kinds[:SAMPLE_ROWS] == NUMBER).any(axis=0))
    height, width = body.height, len(numeric)
    named = layout.headed and not _are_times([layout.headings[j] for j in numeric if j])
    labelled = bool((body.kinds[:, 0] == TEXT).all()) and not DATE.fullmatch(body.text(0, 0))
    in_rows = not named and width > height and (labelled or np.iscomplexobj(body.values))
    in_rows = sheet.variables_in == "rows" if sheet.variables_in else in_rows
    if in_rows:
        reading.guesses["variables_in"] = "rows"
        del reading.notes[n_notes:]
        layout = _turned(sheet, grid, reading)
        height, width = width, height
    if height > 1 and (
        in_rows or width >= height or (not named and np.iscomplexobj(body.values) and height <= MAX_VARIABLES)
    ):
        here, other = ("row", "columns") if in_rows else ("column", "rows")
        square = "The table is square but not symmetric, so it is no covariance matrix. " if width == height else ""
        reading.note(
            f"{square}Each {here} is read as a variable: {count(width, 'variable')}, {count(height, 'observation')}.",
            reread(f"The variables are in {other}", variables_in=other),
            code="orientation",
        )
    return layout


def _are_times(headings: list[str]) -> bool:
    """Whether they are years or periods, or count from 0 or 1. Other numbers, such as wavelengths, name variables."""
    if all(PERIOD.fullmatch(heading) for heading in headings):
        return True
    values = [value_of(heading, ".") for heading in headings]
    numbers = [value.real for value in values if value is not None]
    if len(numbers) < len(headings):
        return False
    are_years = all(number in _YEARS for number in numbers)
    return are_years or numbers[0] <= 1


def _turned(sheet: Sheet, grid: Grid, reading: Reading) -> Layout:
    """Titles and footnotes run across the page whichever way the table does."""
    filled = np.count_nonzero(grid.kinds != BLANK, axis=1)
    remarks = (filled <= 2) & (filled < filled.max() / 2) & (grid.kinds == TEXT).any(axis=1)
    reading.set_aside(grid, np.flatnonzero(remarks), "a title or remark")
    grid = grid.take(~remarks).trimmed()
    if grid.packed and len(short := np.flatnonzero(grid.kinds[:, -1] == BLANK)):
        raise InputError(f"{grid.row_place(int(short[0])).capitalize()} has fewer cells than the longest.", OPEN_DIALOG)
    require_few_enough(grid.height - 1 if reading.options["columns"] is None else 0)
    header = False if sheet.header is False and not reading.options["header"] else reading.options["header"]
    return find_layout(replace(grid, packed=False).turned(), header, reading)
