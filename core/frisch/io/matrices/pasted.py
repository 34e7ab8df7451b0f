"""A block of numbers from the clipboard, to go into the matrix editor as it stands."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.steps import OnStep, ignore_step
from frisch.io.cells.delimited import pasted_text
from frisch.io.cells.grid import BLANK, NUMBER, TEXT, Grid
from frisch.io.cells.numbers import parse_number
from frisch.io.cells.reading import Reading, shortened
from frisch.io.matrices.matrix_region import strip_annotations


@dataclass(frozen=True, eq=False)
class Block:
    """Pasted numbers with their names. `values` is NaN where a cell was blank, a dash or a mark such as NA."""

    values: Array
    column_names: tuple[str, ...] | None = None
    row_names: tuple[str, ...] | None = None


def parse_block(text: str, on_step: OnStep = ignore_step) -> Block:
    """Numbers copied from a spreadsheet, MATLAB, R or NumPy, with the names above and beside them."""
    if len(text) < 200:
        try:
            return Block(np.array([[parse_number(text)]]))
        except InputError:
            if len(text.split()) == 1 and not set(text) & set("[(;") and text.count(",") < 2:
                raise
    column = _is_column(text[:2000].strip().splitlines()[:50])
    reading = Reading(defaultdict(lambda: None, separator="\t" if column else None), on_step)
    grid = strip_annotations(pasted_text(text, reading).grid).grid
    filled = np.flatnonzero((grid.kinds != BLANK).any(axis=1))
    if not (grid.kinds == NUMBER).any():
        raise InputError("There are no numbers to paste.")
    grid = grid.take(slice(filled[0], filled[-1] + 1))
    return _named(grid)


def _is_column(cells: list[str]) -> bool:
    """Whether the lines are one column with decimal commas, and not a symmetric 2 x 2 matrix."""
    parts = [cell.split(",") for cell in cells]
    symmetric = len(parts) == 2 and parts[0][1:] == parts[1][:1]
    return not symmetric and all(re.fullmatch(r"[-−]?\d+(,\d+)?", cell) for cell in cells)


def _named(grid: Grid) -> Block:
    numbers = grid.kinds == NUMBER
    words = grid.kinds == TEXT
    labelled = bool(grid.width > 1 and not numbers[1:, 0].any() and words[-1, 0])
    top = grid.values[0, 1:]
    counted = labelled and len(top) > 1 and not words[0, 1:].any() and (top == np.arange(1, grid.width)).all()
    named = words[0, int(labelled) :].any() and not numbers[0].any()
    headed = bool(grid.height > 1 and (counted or named))
    body = grid.take(slice(int(headed), None), slice(int(labelled), None))
    if len(faults := np.argwhere((body.kinds == TEXT) | np.isinf(body.values))):
        row, column = faults[0].tolist()
        raise InputError(f"'{shortened(body.text(row, column))}' in {body.place(row, column)} is not a finite number.")
    names = [name for name in grid.row(0) if name][-body.width :] if headed else []
    return Block(
        np.where(body.kinds == NUMBER, body.values, np.nan),
        tuple(names) if len(names) == body.width else None,
        tuple(grid.column(0)[headed:]) if labelled else None,
    )
