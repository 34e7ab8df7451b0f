"""The rows among and below the observations that are none: comments, repeated names, footnotes and totals."""

import re

import numpy as np

from frisch.base.arrays import Array, column_counts
from frisch.io.cells.grid import BLANK, NUMBER, TEXT, Grid, word_numbers
from frisch.io.cells.numbers import is_number
from frisch.io.cells.reading import Reading
from frisch.io.tables.header import TOP_ROWS, answer_cells, numeric_cells

_SUMMARY = re.compile(
    r"(?i)(grand |sub)?(totals?|sums?|summe|gesamt|means?|averages?|avg|median|std\.?( ?dev\w*\.?)?|st\.? ?dev\.?"
    r"|standard deviation|variance|minimum|maximum|count)\s*:?"
)
# These may also name a state or a person, so they count only next to a surer one.
_SHORT_SUMMARY = re.compile(r"(?i)m|sd|n|se|min|max")
_MAX_FOOTNOTE_ROWS = 200
_MAX_SUMMARY_ROWS = 8
# An unlabelled last row is a total if it sums the rows above. With two columns that needs more rows to be no chance.
_MIN_ROWS_WITH_TOTAL = 5
_MIN_ROWS_WITH_TWO_TOTALS = 9
_MAX_SUMMED_COLUMNS = 8
_MAX_UNLABELLED_SUMMARIES = 6
# A rounded mean is within so many standard deviations of the true one.
_MEAN_TOLERANCE = 0.01
_SUM_TOLERANCE = 1e-6


def without_remarks(body: Grid, headings: list[str], measured: Array, reading: Reading) -> Grid:
    """The rows without footnotes, comments, repeated names and totals."""
    wordy = np.array([], int)
    if body.kinds.any():
        is_text = body.kinds == TEXT
        wordy = np.flatnonzero(is_text[:, measured & (column_counts(is_text) > 0)].any(axis=1))
    numberless = wordy[~(body.kinds[wordy] == NUMBER).any(axis=1)]
    filled = (body.kinds[numberless] != BLANK).sum(axis=1)
    remarks: set[int] = set()
    answered = _answered(body, numberless[filled == 1])
    if measured.sum() > 1:
        remarks = {int(i) for i in numberless[filled == 1] if not is_number(body.sentence(i))} - answered
    if any(headings):
        remarks |= _repeated_names(body, numberless[filled == sum(map(bool, headings))], headings)
    end = body.height
    while end and body.height - end < _MAX_FOOTNOTE_ROWS:
        if end - 1 in answered or not _is_footnote(body, end - 1, measured):
            break
        end -= 1
    remarks |= set(range(end, body.height))
    totals = _totals(body, end, measured)
    reading.set_aside(body, sorted(remarks), "a remark or repeated names")
    reading.set_aside(body, totals, "a summary of the other rows")
    kept = np.ones(body.height, bool)
    kept[[*remarks, *totals]] = False
    return body.take(kept)


def _answered(body: Grid, rows: Array) -> set[int]:
    """Those of the rows that hold an answer in words, in a column that is mostly such answers."""
    if not len(rows):
        return set()
    top = body.take(slice(TOP_ROWS))
    answers = answer_cells(top)
    answers &= answers.sum(axis=0) > (top.kinds != BLANK).sum(axis=0) / 2
    known = np.isin(word_numbers(body.values[rows]), word_numbers(top.values[answers])) & (body.kinds[rows] == TEXT)
    return set(rows[known.any(axis=1)].tolist())


def _repeated_names(body: Grid, candidates: Array, headings: list[str]) -> set[int]:
    first = next(j for j, heading in enumerate(headings) if heading)
    alike = candidates[body.has_word(candidates, first, headings[first])]
    return {int(i) for i in alike if body.row(i) == headings}


def _is_footnote(body: Grid, row: int, measured: Array) -> bool:
    cells = body.take(slice(row, row + 1))
    numeric = numeric_cells(cells)[0]
    words = (cells.kinds[0] == TEXT) & ~numeric
    if re.match(r"(?i)(notes?|sources?)\s*[:.]|n\s*=", body.sentence(row)):
        return True
    if numeric.any() or not words.any() or _repeats_answers(body, row, words):
        return False
    return bool((words & measured).any() or not (cells.kinds[0, measured] != BLANK).any())


def _repeats_answers(body: Grid, row: int, words: Array) -> bool:
    """Whether the row has a word that earlier rows have in that column, and is more than a label."""
    earlier = np.arange(max(row - _MAX_FOOTNOTE_ROWS, 0), row)
    columns = np.flatnonzero(words).tolist()
    return bool(columns[-1]) and any(body.has_word(earlier, j, body.text(row, j)).any() for j in columns)


def _totals(body: Grid, end: int, measured: Array) -> list[int]:
    """The last rows, if they are labelled as summaries, or if they start with the sums or means of all before them."""
    rows = []
    sure = False
    for row in range(end - 1, max(end - _MAX_SUMMARY_ROWS - 2, 1), -1):
        labels = body.texts(body.values[row, body.kinds[row] == TEXT][:1])
        if not labels or not (_SUMMARY.fullmatch(labels[0]) or _SHORT_SUMMARY.fullmatch(labels[0])):
            break
        rows.append(row)
        sure = sure or bool(_SUMMARY.fullmatch(labels[0]))
    if sure and len(rows) <= _MAX_SUMMARY_ROWS:
        return rows[::-1]
    if end < _MIN_ROWS_WITH_TOTAL:
        return []
    for row in range(max(end - _MAX_UNLABELLED_SUMMARIES, _MIN_ROWS_WITH_TOTAL), end):
        apart = not body.adjoins_next(row - 1)
        if (apart or row == end - 1) and _holds_means(body, row, measured, 2 if apart else 3):
            return list(range(row, end))
    columns = np.flatnonzero(measured & (body.kinds[end - 1] == NUMBER))[-_MAX_SUMMED_COLUMNS:]
    for j in columns:
        cells = body.values[: end - 1, j]
        with np.errstate(all="ignore"):
            total = np.nansum(cells)
            last = body.values[end - 1, j]
            if not last or not abs(total - last) <= _SUM_TOLERANCE * abs(last):
                return []
    return [end - 1] if len(columns) > 2 or (len(columns) == 2 and end >= _MIN_ROWS_WITH_TWO_TOTALS) else []


def _holds_means(body: Grid, row: int, measured: Array, min_columns: int) -> bool:
    """Whether the row holds the means of the rows above. Without a blank line, chance must be ruled out more surely."""
    columns = np.flatnonzero(measured & (body.kinds[row] == NUMBER))[-_MAX_SUMMED_COLUMNS:]
    for j in columns:
        cells = body.values[:row, j].real
        cells = cells[np.isfinite(cells)]
        if len(cells) < 2 or not abs(cells.mean() - body.values[row, j]) <= _MEAN_TOLERANCE * cells.std():
            return False
    # A whole number may be an answer in the middle of its scale.
    return len(columns) >= min_columns and bool((body.values[row, columns].real % 1).any())
