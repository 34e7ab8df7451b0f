"""A covariance or correlation matrix among a file's cells: its names, and the statistics printed around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from frisch.arrays import Array, rescaled
from frisch.dataset import Dataset
from frisch.errors import InputError
from frisch.io.grid import BLANK, NUMBER, TEXT, Grid, word_numbers
from frisch.io.numbers import undress
from frisch.io.reading import Column, Reading, Sheet, reread
from frisch.io.separators import ENUMERATOR
from frisch.io.triangles import Square, complete, fault, resembles_matrix, symmetrized
from frisch.wording import listing

_STATISTICS = {
    "sd": r"sds?|s|std|stdev|std?dev(iations?)?|standarddeviations?|σ",
    "n": r"n|obs|samplesize",
    "other": r"m|means?|median|mdn|average|var|variance|min(imum)?|max(imum)?|range|skew(ness)?|kurt(osis)?|se|α|ω"
    r"|(cronbachs?)?(alpha|α)|omega|reliability|cr|ave|items|sig(\dtailed)?|p|pvalue",
}
_SAMPLE_SIZE = re.compile(r"\b(?:[Nn]|obs|[Ss]ample size)\s*[=:]\s*(\d{1,3}(?:[,. ]\d{3})+|\d+)(\s*(?:[-–]|to)\s*\d)?")
_TOP = 30


@dataclass(frozen=True, eq=False)
class Undressed:
    grid: Grid
    starred: Array
    bracketed: Array


def undressed(grid: Grid) -> Undressed:
    """With numbers in place of cells such as '.72**'. Those such as '(.85)' are found, and left as text."""
    text = grid.kinds == TEXT
    numbers, inverse = np.unique(word_numbers(grid.values[text]), return_inverse=True)
    found = [undress(grid.vocabulary.words[number], grid.vocabulary.decimal) for number in numbers]
    starred, bracketed = np.zeros_like(text), np.zeros_like(text)
    starred[text] = np.array([bool(cell and cell.starred and not cell.bracketed) for cell in found], bool)[inverse]
    bracketed[text] = np.array([bool(cell and cell.bracketed and not cell.unit) for cell in found], bool)[inverse]
    if starred.any():
        values = grid.values.copy()
        values[starred] = np.array([cell.value if cell else 0.0 for cell in found])[inverse][starred[text]]
        grid = replace(grid, values=values, kinds=np.where(starred, NUMBER, grid.kinds))
    return Undressed(grid, starred, bracketed)


@dataclass(frozen=True, eq=False)
class _Frame:
    """One way to tell the matrix from what is around it. `statistics` holds (sd, n or other; its label; its cells)."""

    square: Square
    headed: bool
    statistics: list[tuple[str, str, Array]]
    remarks: list[int]


def read_matrix(sheet: Sheet, grid: Grid, reading: Reading) -> Dataset | None:
    """The matrix, or None if the cells are observations."""
    insisted = reading.options["kind"] == "matrix"
    if not insisted and (grid.height > 4 * grid.width + 2 * _TOP or grid.width > grid.height + 2 * _TOP):
        return None
    cells = undressed(grid)
    header = sheet.header if reading.options["header"] is None else reading.options["header"]
    frames = []
    for frame in _frames(cells, header):
        reading.step("Looking for a matrix")
        frames.append(frame)
        if (whole := complete(frame.square)) and (insisted or whole.convincing):
            _show(frame, reading)
            reading.notes += whole.notes
            return _dataset(whole.matrix, whole.names, frame, sheet, cells.grid, reading)
    starred = np.count_nonzero(cells.starred) > 1
    likely = [frame for frame in frames if resembles_matrix(frame.square)] or (frames if insisted or starred else [])
    if not likely:
        if insisted:
            raise InputError("No matrix of numbers was found.", reread("Read as observations", kind="observations"))
        return None
    _show(likely[0], reading)
    raise fault(likely[0].square)


def _show(frame: _Frame, reading: Reading) -> None:
    reading.guesses |= {"kind": "matrix", "header": frame.headed, "n_samples": None}
    reading.table = frame.square.cells
    reading.headings = frame.square.heads or frame.square.labels or ()


def _frames(cells: Undressed, header: bool | None) -> Iterator[_Frame]:
    """The likelier ways first."""
    grid = cells.grid
    words = (grid.kinds == TEXT) & ~cells.bracketed
    numbers = grid.kinds == NUMBER
    with_numbers = np.flatnonzero(numbers.any(axis=1))
    pure = numbers[:, 1:].any(axis=1) | (numbers[:, 0] & ~words.any(axis=1))
    wordy = [j for j in range(min(grid.width - 1, 3)) if 2 * words[pure, j].sum() > max(numbers[pure, j].sum(), 0) * 2]
    wordy = [j for j in wordy if j == 0 or j - 1 in wordy or (j == 1 and _counts(grid.take(pure).column(0)[1:]))]
    label_counts = [max(wordy) + 1] if wordy else [0]
    if not wordy and grid.width > 2 and _counts(grid.column(0)[1:]):
        label_counts.append(1)
    for n_labels in label_counts:
        tops = range(min(_TOP, grid.height - 1))
        last_top = with_numbers[min(3, len(with_numbers) - 1)]
        heads = [i for i in tops if i <= last_top and _is_heading(grid, words, i, n_labels)][::-1]
        if header and not heads:
            heads = [0]
        for top in [*(heads if header is not False else ()), *(() if header else (None,))]:
            for with_statistics in (True, False):
                frame = _frame(cells, words, top, n_labels, with_statistics)
                if frame and (frame.statistics or not with_statistics):
                    yield frame


def _counts(texts: list[str]) -> bool:
    """The cells are 1, 2, 3 and so on, or count from 0 or 2."""
    digits = [text.strip("().") for text in texts if text]
    return bool(digits) and any(digits == [str(i + start) for i in range(len(digits))] for start in (0, 1, 2))


def _is_heading(grid: Grid, words: Array, row: int, n_labels: int) -> bool:
    if words[row, n_labels:].any():
        cells = [cell for cell, word in zip(grid.row(row), words[row], strict=True) if cell and not word]
        return 2 * words[row].sum() > len(cells) or _counts(cells)
    return np.count_nonzero(grid.kinds[row, n_labels:] != BLANK) > 1 - n_labels and _counts(
        grid.row(row)[n_labels:][:50]
    )


def _statistic(label: str) -> str | None:
    key = re.sub(r"[\W_]", "", label.casefold())
    return next((name for name, pattern in _STATISTICS.items() if re.fullmatch(pattern, key)), None)


def _frame(cells: Undressed, words: Array, top: int | None, n_labels: int, with_statistics: bool) -> _Frame | None:
    grid = cells.grid
    rows = _body(cells, words, top, n_labels)
    if not rows:
        return None
    tags = [grid.take(np.array(rows)).column(j) for j in range(n_labels)]
    columns = list(range(n_labels, grid.width))
    used = (grid.kinds[rows] != BLANK).any(axis=0)
    heads = [""] * grid.width if top is None else _aligned(grid.row(top), used, [side[0] for side in tags])
    heads += [""] * (grid.width - len(heads))
    statistics = []
    if with_statistics:
        shared = set(heads[n_labels:]) & {tag for side in tags for tag in side}
        beside = {j: name for j in columns if heads[j] not in shared and (name := _statistic(heads[j]))}
        below = {
            k: (name, tag)
            for side in tags
            for k, tag in enumerate(side)
            if tag not in shared and (name := _statistic(tag))
        }
        columns = [j for j in columns if j not in beside]
        statistics = [(name, tag, grid.values[rows[k], columns]) for k, (name, tag) in below.items()]
        tags = [[tag for k, tag in enumerate(side) if k not in below] for side in tags]
        remarks = set(range(grid.height)) - {*rows, top}
        rows = [row for k, row in enumerate(rows) if k not in below]
        statistics += [(name, heads[j], grid.values[rows, j]) for j, name in beside.items()]
        heads = [head for j, head in enumerate(heads) if j not in beside]
    else:
        remarks = set(range(grid.height)) - {*rows, top}
    used = (grid.kinds[rows] != BLANK).any(axis=0)
    columns = [j for j in columns if used[j] or not grid.packed and used[j:].any()]
    if not rows or not columns:
        return None
    labels = max(reversed(tags), key=lambda side: len(set(side))) if tags else None
    where = np.ix_(rows, columns)
    square = Square(
        grid.take(np.array(rows), np.array(columns)),
        cells.bracketed[where],
        labels,
        [head for head in heads[n_labels:] if head] or None,
    )
    return _Frame(square, top is not None, statistics, sorted(remarks))


def _body(cells: Undressed, words: Array, top: int | None, n_labels: int) -> list[int]:
    """The rows of the table below its heading. A triangle with no diagonal has one row that is only a label."""
    grid = cells.grid
    start = 0 if top is None else top + 1
    kinds = grid.kinds[:, n_labels:]
    n_words, n_numbers = words[:, n_labels:].sum(axis=1), (kinds == NUMBER).sum(axis=1)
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
    """A title or footnote that a separator has cut into cells, some of them numbers."""
    text = grid.sentence(row)
    if re.match(r"(?i)notes?\b|source\b|table\b|[*†#]", text) or _SAMPLE_SIZE.search(text):
        return True
    return bool(words[n_labels:].sum() > max(1, (grid.kinds[row] == NUMBER).sum()))


def _is_variable(grid: Grid, row: int, top: int | None, rows: list[int], n_labels: int) -> bool:
    """A row with a label alone names a variable, and is no title or footnote."""
    label = grid.text(row, n_labels - 1)
    neighbour = grid.text(rows[0] if row < rows[0] else row - 1, n_labels - 1)
    if ENUMERATOR.match(neighbour) or (top is not None and neighbour in grid.row(top) and row > rows[0]):
        return bool(ENUMERATOR.match(label)) or (top is not None and label in grid.row(top))
    return top is not None and len(label) < 40 and not re.match(r"(?i)notes?\b|source\b|\*|.*[=<]", label)


def _aligned(heads: list[str], used: Array, first_labels: list[str]) -> list[str]:
    """The headings over their columns. R and aligned text leave out the one over the labels."""
    corner = heads[0]
    if not first_labels or not corner:
        return heads
    last = int(np.flatnonzero(used)[-1])
    short = not heads[last] and sum(map(bool, heads)) == last
    numbered = corner.strip("().") == "1"
    return (
        ["", *heads]
        if short or numbered or corner == first_labels[0] or _statistic(corner) in ("sd",) or corner in ("M", "Mean")
        else heads
    )


def _dataset(matrix: Array, names: list[str], frame: _Frame, sheet: Sheet, grid: Grid, reading: Reading) -> Dataset:
    n = len(matrix)
    names = reading.distinct(names or next((list(given) for given in sheet.names if len(given) == n), [""] * n))
    reading.columns = [Column(name) for name in names]
    matrix = symmetrized(matrix, names, reading)
    reading.set_aside(grid, frame.remarks, "a title or remark")
    sizes = []
    unused = []
    for statistic, label, cells in frame.statistics:
        numbers = cells[~np.isnan(cells)].real
        if statistic == "sd":
            matrix = _with_deviations(matrix, numbers, label, reading)
        elif statistic == "n" and len(numbers) and (numbers >= 2).all() and (numbers % 1 == 0).all():
            sizes += numbers.tolist()
        else:
            unused.append(label)
    if unused:
        reading.note(f"Set aside as no part of the matrix: {listing(dict.fromkeys(unused))}.")
    remarks = " ".join(grid.sentence(row) for row in frame.remarks)
    data = Dataset.from_covariance(matrix, _sample_size(sizes, remarks, sheet, reading), names)
    if (chosen := reading.chosen(names)) is None:
        return data
    kept = set(chosen)
    reading.columns = [Column(name, "" if i in kept else "not chosen") for i, name in enumerate(names)]
    return data.select(chosen)


def _with_deviations(matrix: Array, deviations: Array, label: str, reading: Reading) -> Array:
    if len(deviations) != len(matrix) or not (deviations > 0).all():
        raise InputError(f"{label} must hold a positive standard deviation for each of the {len(matrix)} variables.")
    diagonal = matrix.diagonal().real
    if not (diagonal == 1).all():
        if np.allclose(np.sqrt(np.abs(diagonal)), deviations, rtol=0.02, atol=0.006):
            reading.note(f"The matrix holds covariances already, so {label} is not needed.", None)
            return matrix
        if np.abs(matrix).max() > 1:
            raise InputError(f"The diagonal holds neither 1s nor the squares of the standard deviations in {label}.")
        reading.note("The diagonal is taken to hold reliabilities, and is replaced by 1s.", None)
        matrix = np.where(np.eye(len(matrix), dtype=bool), 1, matrix)
    reading.note(f"The correlations are turned into covariances with the standard deviations in {label}.", None)
    return rescaled(matrix, deviations)


def _sample_size(sizes: list[float], remarks: str, sheet: Sheet, reading: Reading) -> int | None:
    sizes = sizes or [int(re.sub(r"\D", "", found[1])) for found in _SAMPLE_SIZE.finditer(remarks)]
    guess = int(min(sizes)) if sizes and min(sizes) >= 2 else sheet.n_samples
    if guess and reading.options["n_samples"] is None:
        several = len(set(sizes)) > 1 or any(found[2] for found in _SAMPLE_SIZE.finditer(remarks))
        which = "the smallest of those that the file gives" if several else "as the file says"
        reading.note(f"The sample size is taken to be {guess:,}, {which}.", reread("Change the sample size"))
    size: int | None = reading.settle("n_samples", guess)
    return size
