"""Tell a printed matrix from what surrounds it: names, stars, statistics, titles and footnotes."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

import numpy as np

from frisch.base.arrays import Array
from frisch.io.cells.grid import BLANK, NUMBER, TEXT, Grid
from frisch.io.cells.numbers import is_number, strip_units, to_number
from frisch.io.cells.separators import ENUMERATOR
from frisch.io.matrices.triangles import Square

_STATISTICS = {
    "sd": r"sds?|s|std|stdev|std?dev(iations?)?|standarddeviations?|σ|m(ean)?sd",
    "n": r"n|obs|samplesize",
    "other": r"m|means?|median|mdn|average|var|variance|min(imum)?|max(imum)?|range|skew(ness)?|kurt(osis)?|se|α|ω"
    r"|(cronbachs?)?(alpha|α)|omega|reliability|cr|ave|items|sig(\dtailed)?|p|pvalue|total|sum",
}
SAMPLE_SIZE = re.compile(r"\b(?:[Nn]|obs|[Ss]ample size)\s*[=:]\s*(\d{1,3}(?:[,. ]\d{3})+|\d+)(\s*(?:[-–]|to)\s*\d)?")
_MEAN_AND_SD = re.compile(r"(?i)m(ean)?\s*[(±]\s*s\.?d\.?\)?")
_PAIR = re.compile(r"[-−]?[\d.,]+\s*[(±]\s*([\d.,]+)\)?")
# The most rows or columns of titles and statistics that are looked for around a matrix.
MARGIN = 30


@dataclass(frozen=True, eq=False)
class StrippedGrid:
    """A grid whose annotated numbers are plain, with masks of the cells that had stars or stand in brackets."""

    grid: Grid
    starred: Array
    bracketed: Array


def strip_annotations(grid: Grid) -> StrippedGrid:
    """The grid with numbers in place of cells such as '.72**', '.72-' or '72%'. Those such as '(.85)' stay text."""
    text = grid.kinds == TEXT
    words, inverse = grid.distinct_words(text)
    found = [strip_units(word, grid.vocabulary.decimal) for word in words]
    starred, bracketed, plain = np.zeros((3, *text.shape), bool)
    plain[text] = np.array([bool(cell and cell.unit in "%" and not cell.bracketed) for cell in found], bool)[inverse]
    starred[text] = np.array([bool(cell and cell.starred and not cell.bracketed) for cell in found], bool)[inverse]
    bracketed[text] = np.array([bool(cell and cell.bracketed and not cell.unit) for cell in found], bool)[inverse]
    if plain.any():
        values = grid.values.copy()
        numbers = np.array([cell.value if cell else 0.0 for cell in found])
        numbers[[bool(cell and cell.unit) for cell in found]] /= 100
        values[plain] = numbers[inverse][plain[text]]
        grid = replace(grid, values=values, kinds=np.where(plain, NUMBER, grid.kinds))
    return StrippedGrid(grid, starred, bracketed)


@dataclass(frozen=True, eq=False)
class Frame:
    """One way to tell the matrix from what is around it. `statistics` holds the label and cells of each."""

    square: Square
    headed: bool
    statistics: list[tuple[str, Array]]
    remarks: list[int]


def prepared(grid: Grid) -> StrippedGrid:
    """The cells as `frames` needs them: numbers plain, and labels on the left."""
    return _labels_first(strip_annotations(_deviations_alone(grid)))


def _labels_first(cells: StrippedGrid) -> StrippedGrid:
    """The cells with a last column of text moved to the front: it is the names, or else no part of the matrix."""
    grid = cells.grid
    rows = np.flatnonzero((grid.kinds == NUMBER).any(axis=1))[1:]
    if len(rows) < 2 or not ((grid.kinds[rows, -1] == TEXT) & ~cells.bracketed[rows, -1]).all():
        return cells
    if is_number(grid.text(int(rows[0]), grid.width - 1)):
        return cells
    order = np.roll(np.arange(grid.width), 1)
    return StrippedGrid(grid.take(columns=order), cells.starred[:, order], cells.bracketed[:, order])


def _deviations_alone(grid: Grid) -> Grid:
    """The grid with the standard deviation in place of each cell such as '3.1 (0.5)', if a heading announces them."""
    text = grid.kinds == TEXT
    words = grid.texts(grid.values[text])
    if not any(_MEAN_AND_SD.fullmatch(word) for word in words):
        return grid
    pairs = [_PAIR.fullmatch(word) for word in words]
    deviations = [pair and to_number(pair[1], grid.vocabulary.decimal) for pair in pairs]
    text[text] = [deviation is not None for deviation in deviations]
    values = grid.values.copy()
    values[text] = [deviation for deviation in deviations if deviation is not None]
    return replace(grid, values=values, kinds=np.where(text, NUMBER, grid.kinds))


def frames(cells: StrippedGrid, header: bool | None) -> Iterator[Frame]:
    """Each way in which the cells could hold a matrix, the likelier first."""
    grid = cells.grid
    words = (grid.kinds == TEXT) & ~cells.bracketed
    with_numbers = np.flatnonzero((grid.kinds == NUMBER).any(axis=1))
    if not len(with_numbers):
        return
    last_top = int(with_numbers[min(3, len(with_numbers) - 1)])
    for n_labels in _label_counts(grid, words):
        for top in _heading_rows(grid, words, n_labels, last_top, header):
            for with_statistics in (True, False):
                frame = _frame(cells, words, top, n_labels, with_statistics)
                if frame and (frame.statistics or not with_statistics):
                    yield frame


def _label_counts(grid: Grid, words: Array) -> list[int]:
    """How many of the first columns may hold labels, the likelier count first."""
    numbers = grid.kinds == NUMBER
    body = numbers[:, 1:].any(axis=1) | (numbers[:, 0] & ~words.any(axis=1))
    others = (grid.kinds != BLANK) & ~words
    wordy = [j for j in range(min(grid.width - 1, 3)) if words[body, j].sum() > others[body, j].sum()]
    for j in reversed(wordy):
        if j == 0 or j - 1 in wordy or (j == 1 and _is_numbering(grid.take(body).column(0)[1:])):
            return [j + 1]
    return [0, 1] if grid.width > 2 and _is_numbering(grid.column(0)[1:]) else [0]


def _heading_rows(grid: Grid, words: Array, n_labels: int, last: int, header: bool | None) -> list[int | None]:
    """The rows up to `last` that may head the matrix, the lowest first. None stands for no heading."""
    if header is False:
        return [None]
    candidates = range(min(MARGIN, grid.height - 1, last + 1))
    rows: list[int | None] = [i for i in reversed(candidates) if _is_heading(grid, words, i, n_labels)]
    if header:
        return rows or [0]
    return [*rows, None]


def _is_numbering(texts: list[str]) -> bool:
    """Whether the cells are 1, 2, 3 and so on, or count from 0 or 2."""
    digits = [text.strip("().") for text in texts if text]
    return bool(digits) and any(digits == [str(i + start) for i in range(len(digits))] for start in (0, 1, 2))


def _is_heading(grid: Grid, words: Array, row: int, n_labels: int) -> bool:
    if words[row, n_labels:].any():
        cells = [cell for cell, word in zip(grid.row(row), words[row], strict=True) if cell and not word]
        return 2 * int(words[row].sum()) > len(cells) or _is_numbering(cells)
    return int((grid.kinds[row, n_labels:] != BLANK).sum()) > 1 - n_labels and _is_numbering(
        grid.row(row)[n_labels:][:50]
    )


def statistic_of(label: str, variables: Container[str] = ()) -> str | None:
    """The statistic that a label names: 'sd', 'n', 'other' or None."""
    key = "" if label in variables else re.sub(r"[\W_]", "", label.casefold())
    return next((name for name, pattern in _STATISTICS.items() if key and re.fullmatch(pattern, key)), None)


def _frame(cells: StrippedGrid, words: Array, top: int | None, n_labels: int, with_statistics: bool) -> Frame | None:
    """The matrix under the heading row `top` and beside `n_labels` columns of labels, if one can lie there."""
    grid = cells.grid
    rows = _body(cells, words, top, n_labels)
    if not rows:
        return None
    remarks = sorted(set(range(grid.height)) - {*rows, top})
    if _skips_observations(grid, words, rows, remarks, n_labels):
        return None
    sides = _label_columns(grid, rows, n_labels)
    heads = [""] * grid.width
    if top is not None:
        heads = _aligned(grid.row(top), _filled_columns(grid, rows), [side[0] for side in sides])
    below, beside = _statistics(grid, rows, sides, heads) if with_statistics else ({}, {})
    rows = [row for row in rows if row not in below]
    columns = [j for j in range(n_labels, grid.width) if j not in beside]
    statistics = [(label, grid.values[row, columns]) for row, label in below.items()]
    if any(np.count_nonzero(~np.isnan(numbers)) > len(rows) for _, numbers in statistics):
        return None
    statistics += [(head, grid.values[rows, j]) for j, head in beside.items()]
    filled = _filled_columns(grid, rows)
    columns = [j for j in columns if filled[j]]
    if not columns:
        return None
    labels, spare_columns = _choose_labels(_label_columns(grid, rows, n_labels))
    statistics += [(heads[j] or f"column {grid.columns[j]}", np.empty(0)) for j in spare_columns]
    names = [head for j, head in enumerate(heads) if head and j >= n_labels and j not in beside]
    block = grid.take(np.array(rows), np.array(columns))
    square = Square(block, cells.bracketed[rows][:, columns], labels, names or None)
    return Frame(square, top is not None, statistics, remarks)


def _skips_observations(grid: Grid, words: Array, rows: list[int], remarks: list[int], n_labels: int) -> bool:
    """Whether so many rows of numbers are passed over that the rest is square only by chance."""
    passed_over = [i for i in remarks if (grid.kinds[i] == NUMBER).any() and not _is_caption(grid.sentence(i))]
    titles = [i for i in passed_over if grid.packed and i < rows[0] and words[i, n_labels:].sum() > 1]
    return 2 * (len(passed_over) - len(titles)) >= len(rows)


def _label_columns(grid: Grid, rows: list[int], n_labels: int) -> list[list[str]]:
    return [grid.texts(grid.values[rows, j]) for j in range(n_labels)]


def _filled_columns(grid: Grid, rows: list[int]) -> Array:
    return np.asarray((grid.kinds[rows] != BLANK).any(axis=0))


def _statistics(
    grid: Grid, rows: list[int], sides: list[list[str]], heads: list[str]
) -> tuple[dict[int, str], dict[int, str]]:
    """The rows and the columns that hold statistics such as SD, each with its label."""
    n_labels = len(sides)
    # A name that heads both a row and a column is a variable's, even if it is N or SD.
    variables = set(heads[n_labels:]) & {label for side in sides for label in side}
    below: dict[int, str] = {}
    for side in sides:
        below |= {row: label for row, label in zip(rows, side, strict=True) if statistic_of(label, variables)}
    beside = {j: heads[j] for j in range(n_labels, grid.width) if statistic_of(heads[j], variables)}
    return below, beside


def _choose_labels(sides: list[list[str]]) -> tuple[list[str] | None, list[int]]:
    """The column of labels that best tells the rows apart, and the positions of the others that are no numbering."""
    labels = max(reversed(sides), key=lambda side: len(set(side)), default=None)
    return labels, [j for j, side in enumerate(sides) if side is not labels and not _is_numbering(side)]


def _body(cells: StrippedGrid, words: Array, top: int | None, n_labels: int) -> list[int]:
    """The rows of the table below its heading. A triangle with no diagonal has one row that is only a label."""
    grid = cells.grid
    start = 0 if top is None else top + 1
    kinds = grid.kinds[:, n_labels:]
    n_words = words[:, n_labels:].sum(axis=1)
    n_numbers = (kinds == NUMBER).sum(axis=1)
    rows = [
        i
        for i in range(start, grid.height)
        if n_numbers[i] > 0 and not (n_words[i] and _is_remark(grid, i, words[i], n_labels))
    ]
    if not rows or not n_labels:
        marked = [i for i in range(start, grid.height) if not words[i].any() and (kinds[i] != BLANK).any()]
        return sorted({*rows, *marked}) if rows else []
    for i in {rows[0] - 1, *(row + 1 for row in rows)} - {*rows}:
        if not start <= i < grid.height or n_words[i] or not words[i, :n_labels].any():
            continue
        on_diagonal = (kinds[i] != BLANK).any()
        # Only a triangle's tip can have a row with no number beyond it.
        tip = i == rows[0] - 1 or n_numbers[i - 1] < n_numbers[rows[0]]
        if on_diagonal or (tip and _is_variable(grid, i, top, rows, n_labels)):
            rows = sorted([*rows, i])
    return rows


def _is_remark(grid: Grid, row: int, words: Array, n_labels: int) -> bool:
    """Whether the row is a title or footnote that a separator has cut into cells, some of them numbers."""
    n_words = sum(not is_number(word) for word in grid.texts(grid.values[row, n_labels:][words[n_labels:]]))
    wordy = n_words > max(1, (grid.kinds[row] == NUMBER).sum())
    return bool(wordy) or _is_caption(grid.sentence(row))


def _is_caption(text: str) -> bool:
    return bool(re.match(r"(?i)notes?\b|source\b|table\b|[*†#]", text) or SAMPLE_SIZE.search(text))


def _is_variable(grid: Grid, row: int, top: int | None, rows: list[int], n_labels: int) -> bool:
    """Whether a row with a label alone names a variable, and is no title or footnote."""
    label = grid.text(row, n_labels - 1)
    neighbour = grid.text(rows[0] if row < rows[0] else row - 1, n_labels - 1)
    if ENUMERATOR.match(neighbour) or (top is not None and neighbour in grid.row(top) and row > rows[0]):
        return bool(ENUMERATOR.match(label)) or (top is not None and label in grid.row(top))
    return top is not None and len(label) < 40 and not _is_caption(label)


def _aligned(heads: list[str], used: Array, first_labels: list[str]) -> list[str]:
    """The headings over their columns. R and aligned text leave out the one over the labels."""
    corner = heads[0]
    if not first_labels or not corner:
        return heads
    last = int(np.flatnonzero(used)[-1])
    short = not heads[last] and sum(map(bool, heads)) == last
    no_corner = corner.strip("().") in ("1", "M", "Mean", "SD") or corner == first_labels[0]
    return ["", *heads] if short or no_corner else heads
