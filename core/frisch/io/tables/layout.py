"""Where a table of observations lies among a file's cells: below its titles and names, and above its totals."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from frisch.base.arrays import column_counts
from frisch.base.errors import InputError
from frisch.base.wording import count
from frisch.io.cells.grid import BLANK, NUMBER, TEXT, Grid
from frisch.io.cells.reading import OPEN_DIALOG, Declared, Reading, shortened
from frisch.io.tables.header import (
    TOP_ROWS,
    TopRows,
    count_undated_rows,
    find_names,
    has_row_names,
    merged_headings,
    note_doubtful_header,
    question_row,
)
from frisch.io.tables.remarks import without_remarks
from frisch.io.tables.transforms import declared_codes

_MAX_PREAMBLE_ROWS = 5000
# Unnamed cells past the usual width have slipped, unless about one row in this many has them.
_ROWS_PER_STRAY_CELL = 10


@dataclass(frozen=True, eq=False)
class Layout:
    """The rows of data, and the names above them. `headings` are empty strings where there are none."""

    body: Grid
    headings: list[str]
    headed: bool
    declared: Mapping[int, Declared] = field(default_factory=dict)

    def labelled(self, value_labels: Mapping[int, Mapping[float, str]]) -> "Layout":
        """With these labels too, which are given by the column's place in the file."""
        if self.body.transposed:
            return self
        added = {
            place: replace(self.declared.get(place, Declared()), role="", value_labels=labels)
            for place, labels in value_labels.items()
        }
        return replace(self, declared={**self.declared, **added})

    def declaration(self, column: int) -> Declared:
        """What the file says of a column of the body. `declared` has it by the column's place in the file."""
        return self.declared.get(int(self.body.columns[column]), Declared())


def find_layout(grid: Grid, header: bool | None, reading: Reading) -> Layout:
    first_number = int(np.argmax((grid.kinds[:_MAX_PREAMBLE_ROWS] == NUMBER).any(axis=1)))
    lead = first_number - TOP_ROWS // 2
    if lead > 0:
        reading.set_aside(grid, range(lead), "a title")
        grid = grid.take(slice(lead, None))
    top = TopRows.of(grid)
    names_row, start = find_names(top)
    reading.guesses["header"] = names_row is not None
    if header is False and names_row is not None:
        start = names_row
        names_row = None
    elif header and names_row is None:
        names_row = start if start < top.grid.height else 0
        start = names_row + 1
    if header is None:
        note_doubtful_header(top.grid, names_row, start, top.measured, reading)
    declared = {}
    if names_row is None:
        reading.set_aside(grid, range(start), "a title")
        written = headings = [""] * grid.width
    else:
        start += count_undated_rows(top, start)
        written = grid.row(names_row)
        if questions := question_row(top.grid, start):
            names_row = questions - 1
            written = grid.row(names_row)
            labels = zip(grid.columns.tolist(), written, grid.row(questions), strict=True)
            declared = {place: Declared(label=label) for place, name, label in labels if label != name}
            # Older exports call their own columns V1, V2 and so on.
            headings = [
                label if re.fullmatch(r"V\d+", name) else name
                for name, label in zip(written, grid.row(questions), strict=True)
            ]
            used = [names_row, start - 1]
        else:
            headings, used = merged_headings(top, names_row, start)
        reading.set_aside(grid, range(used[0]), "a title")
        codes_row, codes = declared_codes(grid, range(used[-1] + 1, start))
        declared |= codes
        further = [row for row in range(used[-1] + 1, start) if row != codes_row]
        reading.set_aside(grid, further, "units or further headings")
    body = without_remarks(grid.take(slice(start, None)), written, top.measured, reading)
    if not body.height:
        raise InputError("There are names, but no rows of numbers below them.", OPEN_DIALOG)
    names = None if names_row is None else grid.take(slice(names_row, names_row + 1))
    return replace(_lined_up(body, headings, names, reading), declared=declared)


def _lined_up(body: Grid, headings: list[str], names_row: Grid | None, reading: Reading) -> Layout:
    """Put each name over its column, and refuse rows whose cells may have slipped."""
    headed = names_row is not None
    filled = body.kinds != BLANK
    fill = column_counts(filled)
    last = int(np.flatnonzero(fill)[-1]) if fill.any() else 0
    n_names = max((j + 1 for j, heading in enumerate(headings) if heading), default=0)
    if names_row is not None and n_names == last and headings[0] and 2 * fill[last] > body.height:
        labels = body.take(slice(3)).column(0)
        ends_in_text = body.kinds[0, last] == TEXT
        # R writes no cell above its row names. A spreadsheet that saves the file again adds one at the end.
        left_blank = names_row.reaches(0, last)
        plain = labels in (["0", "1", "2"], ["1", "2", "3"]) or not labels[0].isdigit()
        if has_row_names(body) and (plain or not left_blank):
            headings = ["", *headings[:-1]]
            n_names = n_names + 1
            if left_blank or not plain:
                reading.note(
                    "There is one name fewer than columns, so the first column is read as row names.",
                    code="row_names_assumed",
                )
        elif ends_in_text or left_blank:
            n_names += 1
            if not ends_in_text:
                reading.note(
                    "The last column has no name. Check that the names stand above their own columns.",
                    code="last_column_unnamed",
                )
    mostly_filled = np.flatnonzero(2 * fill > body.height)
    usual = int(mostly_filled[-1]) + 1 if len(mostly_filled) else last + 1
    width = n_names if headed and not body.packed else usual
    stray = fill[last] < body.height / _ROWS_PER_STRAY_CELL + 1
    if body.unit != "cell" and last >= width and (headed or body.packed or stray):
        row = int(np.argmax(filled[:, width:].any(axis=1)))
        raise _uneven(body, row, f"{count(width, 'name')} above it" if headed else f"{width} in most rows")
    if body.packed and not filled[:, usual - 1].all():
        raise _uneven(body, int(np.argmin(filled[:, usual - 1])), f"{usual} in most rows")
    if body.packed and headed and n_names != usual:
        raise _uneven(body, 0, f"{count(n_names, 'name')} above it. A name with a space in it needs quotation marks")
    kept = (fill > 0) | np.array([bool(heading) for heading in headings])
    return Layout(body.take(columns=kept), [name for name, keep in zip(headings, kept, strict=True) if keep], headed)


def _uneven(body: Grid, row: int, expected: str) -> InputError:
    cells = int(np.flatnonzero(body.kinds[row] != BLANK)[-1]) + 1
    return InputError(
        f"{body.row_place(row).capitalize()} ('{shortened(body.sentence(row))}') has {count(cells, 'cell')}, "
        f"but there are {expected}.",
        OPEN_DIALOG,
    )
