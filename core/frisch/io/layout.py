"""Where a table of observations lies among a file's cells: below its titles and names, and above its totals."""

import re
from dataclasses import dataclass

import numpy as np

from frisch.arrays import Array
from frisch.errors import InputError
from frisch.io.grid import BLANK, NUMBER, TEXT, Grid
from frisch.io.numbers import is_number
from frisch.io.reading import OPEN_DIALOG, Reading, reread, shortened
from frisch.wording import count

_TOP = 200
_SUMMARY = re.compile(
    r"(?i)(grand |sub)?(totals?|sums?|summe|gesamt|means?|averages?|avg|median|std\.?( ?dev\w*\.?)?|st\.? ?dev\.?"
    r"|standard deviation|variance|minimum|maximum|count)\s*:?"
)
# These may also name a state or a person, so they count only next to a surer one.
_SHORT_SUMMARY = re.compile(r"(?i)m|sd|n|se|min|max")


@dataclass(frozen=True, eq=False)
class Layout:
    """`headings` are empty strings where there are none."""

    body: Grid
    headings: list[str]
    headed: bool


def _numeric_cells(grid: Grid) -> Array:
    """Cells that hold a number, counting those with a unit or the other decimal mark."""
    numeric: Array = grid.kinds == NUMBER
    text = grid.kinds == TEXT
    numeric[text] = [is_number(word) for word in grid.texts(grid.values[text])]
    return numeric


def find_layout(grid: Grid, header: bool | None, reading: Reading) -> Layout:
    top = grid.take(slice(_TOP))
    numeric = _numeric_cells(top)
    words = (top.kinds == TEXT) & ~numeric
    sample = (
        numeric.sum(axis=1) >= max(np.median(numeric.sum(axis=1)[numeric.any(axis=1)]) / 2, 1) if numeric.any() else []
    )
    measured = numeric[sample].sum(axis=0) > words[sample].sum(axis=0) if numeric.any() else words.any(axis=0)
    names_row, start = _find_names(top, numeric, words, measured)
    reading.guesses["header"] = names_row is not None
    if header is False and names_row is not None:
        names_row, start = None, names_row
    elif header and names_row is None:
        names_row, start = start, start + 1
    if header is None:
        _doubt_first_row(top, names_row, start, measured, reading)
    reading.set_aside(grid, range(start if names_row is None else names_row), "a title")
    if names_row is not None:
        reading.set_aside(grid, range(names_row + 1, start), "units or further headings")
    headings = [""] * grid.width if names_row is None else grid.row(names_row)
    body = _without_remarks(grid.take(slice(start, None)), headings, measured, reading)
    if not body.height:
        raise InputError("There are names, but no rows of numbers below them.", OPEN_DIALOG)
    return _lined_up(body, headings, names_row is not None)


def _find_names(top: Grid, numeric: Array, words: Array, measured: Array) -> tuple[int | None, int]:
    """The row of names, if there is one, and the first row of data."""
    n = int(measured.sum())
    n_numbers, n_words = numeric[:, measured].sum(axis=1), words[:, measured].sum(axis=1)
    filled = (top.kinds != BLANK).sum(axis=1)
    covered = (top.kinds[:, measured] != BLANK).sum(axis=1)
    whole = np.flatnonzero((n_numbers >= max(n_numbers.max() * 0.75, 1)) & (n_numbers > n_words))
    first = int(whole[0]) if len(whole) else top.height
    # A line such as 'Rate,50' above the names is as full as a row of data if there are few variables.
    wide = [i for i in range(min(first + 8, top.height - 1)) if n_words[i] >= max(n - 1, 1) and not n_numbers[i]]
    if (
        wide
        and wide[-1] > first
        and words[first : wide[-1], 0].all()
        and top.row(wide[-1]) != top.row(wide[0]) * (wide[0] < first)
    ):
        first = next((int(i) for i in whole if i > wide[-1]), first)
    if first < top.height - 1 and _numbers_as_names(top, first, words, measured):
        if not any(covered[i] == n and n_words[i] for i in range(first)):
            return first, first + 1
    candidates = [i for i in range(first) if (n_words[i] or _marks_as_names(top, i)) and 2 * filled[i] > n]
    if not candidates:
        titles = [i for i in range(first) if (words[i].any() and filled[i] < max(n, 2)) or n_words[i]]
        return None, max(titles, default=-1) + 1
    # Spaces cut a title into as many cells as it has words, so there the nearest row of the right length counts.
    usual = int(np.median(filled[first:])) if first < top.height else 0
    fitting = [i for i in candidates if filled[i] in (usual, usual - 1) and not n_numbers[i]] if top.packed else []
    most = max(covered[i] for i in candidates)
    full = fitting or [i for i in candidates if covered[i] == most][-1 if top.packed else 0 :]
    run = [i for k, i in enumerate(full) if top.lines[full[-1]] - top.lines[i] == len(full) - 1 - k]
    distinct = [i for i in run if len(set(cells := [cell for cell in top.row(i) if cell])) == len(cells)]
    chosen = run[-1] if top.packed and not re.search(r"[(\[/%]", top.sentence(run[-1])) else (distinct or run)[0]
    start = chosen + 1
    while start < first and n_words[start] and not n_numbers[start]:
        start += 1
    return chosen, start


def _marks_as_names(top: Grid, row: int) -> bool:
    """R leaves out the name above the labels, so a single name may stand over no numbers."""
    return bool(row == 0 and top.width == 2 and top.kinds[0].tolist() == [TEXT, BLANK] and top.kinds[1:, 0].all())


def _numbers_as_names(top: Grid, row: int, words: Array, measured: Array) -> bool:
    """The row is one such as 'id, 2019, 2020' or ', 0, 1, 2'."""
    values = top.values[row, top.kinds[row] == NUMBER].real
    named = [cell for cell in top.texts(top.values[row, words[row] & measured]) if cell[0].isalpha()]
    if not np.isfinite(values).all():
        return False
    if named and ((values % 1 == 0).all() or (np.diff(values) > 0).all()):
        return True
    if not _in_steps(values):
        return False
    below = top.values[row + 1 :, top.kinds[row] == NUMBER].real
    if top.kinds[row, 0] == BLANK and (top.kinds[row + 1 :, 0] != BLANK).all():
        return True
    fractions = np.isfinite(below) & (below != np.round(below))
    outside = values[0] > 1000 and not (np.abs(below - values) < 100).any()
    return bool(len(values) > 2 and (fractions.mean() > 0.5 or outside))


def _in_steps(values: Array) -> bool:
    steps = np.diff(values)
    return bool(len(steps) and steps[0] > 0 and (steps == steps[0]).all() and (values % 1 == 0).all())


def _doubt_first_row(top: Grid, names_row: int | None, start: int, measured: Array, reading: Reading) -> None:
    if names_row is not None and (top.kinds[names_row] == NUMBER).any():
        reading.note(
            f"The names are taken from {top.row_place(names_row)} ('{shortened(top.sentence(names_row))}'), "
            "although it holds numbers.",
            reread("Read it as data", header=False),
        )
    elif names_row is None and start < top.height:
        values = top.values[start, measured & (top.kinds[start] == NUMBER)].real
        whole = np.isfinite(values).all() and (values % 1 == 0).all()
        if len(values) > 2 and whole and (np.diff(values) > 0).all():
            reading.note(
                f"No names were found, so {top.row_place(start)} ('{shortened(top.sentence(start))}') is read as data.",
                reread("Read it as names", header=True),
            )


def _without_remarks(body: Grid, headings: list[str], measured: Array, reading: Reading) -> Grid:
    """Without footnotes, comments, repeated names and totals."""
    text = body.kinds == TEXT
    wordy = np.flatnonzero(text[:, measured].any(axis=1)) if text.any() else np.array([], int)
    numberless = wordy[~(body.kinds[wordy] == NUMBER).any(axis=1)]
    filled = (body.kinds[numberless] != BLANK).sum(axis=1)
    lone = numberless[filled == 1] if measured.sum() > 1 else numberless[:0]
    remarks = {int(i) for i in lone if not is_number(body.sentence(i))}
    if any(headings):
        alike = numberless[filled == sum(map(bool, headings))]
        first = next(j for j, heading in enumerate(headings) if heading)
        same = body.values[alike, first].real.view(np.int64) == np.float64(body.vocabulary.word(headings[first])).view(
            np.int64
        )
        remarks |= {int(i) for i in alike[same] if body.row(i) == headings}
    end = body.height
    while end and body.height - end < _TOP and _is_footnote(body, end - 1, measured):
        end -= 1
    remarks |= set(range(end, body.height))
    totals = _totals(body, end, measured)
    reading.set_aside(body, sorted(remarks), "a remark or repeated names")
    reading.set_aside(body, totals, "a summary of the other rows")
    kept = np.ones(body.height, bool)
    kept[[*remarks, *totals]] = False
    return body.take(kept)


def _is_footnote(body: Grid, row: int, measured: Array) -> bool:
    cells = body.take(slice(row, row + 1))
    numeric = _numeric_cells(cells)[0]
    words = (cells.kinds[0] == TEXT) & ~numeric
    if re.match(r"(?i)(notes?|sources?)\s*[:.]|n\s*=", body.sentence(row)):
        return True
    if numeric.any() or not words.any():
        return False
    return bool((words & measured).any() or not (cells.kinds[0, measured] != BLANK).any())


def _totals(body: Grid, end: int, measured: Array) -> list[int]:
    """The last rows, if they are labelled as summaries, or if the last is the sum of all before it."""
    rows, sure = [], False
    for row in range(end - 1, max(end - 10, 1), -1):
        labels = body.texts(body.values[row, body.kinds[row] == TEXT][:1])
        if not labels or not (_SUMMARY.fullmatch(labels[0]) or _SHORT_SUMMARY.fullmatch(labels[0])):
            break
        rows.append(row)
        sure = sure or bool(_SUMMARY.fullmatch(labels[0]))
    if sure and len(rows) < 9:
        return rows[::-1]
    columns = np.flatnonzero(measured & (body.kinds[end - 1] == NUMBER))[-8:] if end > 4 else []
    for j in columns:
        cells = body.values[: end - 1, j]
        with np.errstate(all="ignore"):
            total, last = np.nansum(cells), body.values[end - 1, j]
            if not last or not abs(total - last) <= 1e-6 * abs(last):
                return []
    return [end - 1] if len(columns) > 2 or (len(columns) == 2 and end > 8) else []


def _lined_up(body: Grid, headings: list[str], headed: bool) -> Layout:
    """Put each name over its column, and refuse rows whose cells may have slipped."""
    filled = body.kinds != BLANK
    fill = np.count_nonzero(filled, axis=0) if not filled.all() else np.full(body.width, body.height)
    last = int(np.flatnonzero(fill)[-1]) if fill.any() else 0
    n_names = max((j + 1 for j, heading in enumerate(headings) if heading), default=0)
    if headed and n_names == last and headings[0] and 2 * fill[last] > body.height and _are_labels(body):
        headings, n_names = ["", *headings[:-1]], n_names + 1
    usual = int(np.flatnonzero(2 * fill > body.height)[-1]) + 1 if (2 * fill > body.height).any() else last + 1
    width = n_names if headed and not body.packed else usual
    if body.unit != "cell" and last >= width and (headed or body.packed or fill[last] < body.height / 10 + 1):
        row = int(np.argmax(filled[:, width:].any(axis=1)))
        raise _uneven(body, row, f"{count(width, 'name')} above it" if headed else f"{width} in most rows")
    if body.packed and len(short := np.flatnonzero(~filled[:, usual - 1])):
        raise _uneven(body, int(short[0]), f"{usual} in most rows")
    if body.packed and headed and n_names != usual:
        raise _uneven(body, 0, f"{count(n_names, 'name')} above it. A name with a space in it needs quotation marks")
    kept = (fill > 0) | np.array([bool(heading) for heading in headings])
    return Layout(body.take(columns=kept), [name for name, keep in zip(headings, kept, strict=True) if keep], headed)


def _are_labels(body: Grid) -> bool:
    """The first column could be R's row names: text, or whole numbers, each once."""
    labels = body.take(slice(_TOP)).column(0)
    return len(set(labels)) == len(labels) and all(label.isdigit() or not is_number(label) for label in labels)


def _uneven(body: Grid, row: int, expected: str) -> InputError:
    cells = int(np.flatnonzero(body.kinds[row] != BLANK)[-1]) + 1
    return InputError(
        f"{body.row_place(row).capitalize()} ('{shortened(body.sentence(row))}') has {count(cells, 'cell')}, "
        f"but there are {expected}.",
        OPEN_DIALOG,
    )
