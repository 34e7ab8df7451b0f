"""Delimited text, of any length, as a grid."""

import io
import math
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.io.cells.grid import Grid, Stack, Vocabulary
from frisch.io.cells.literals import literal_rows, starts_literal, unquoted
from frisch.io.cells.numbers import MISSING_MARKS, is_number
from frisch.io.cells.reading import CHOOSE_ENCODING, Reading, Sheet, unknown_encoding
from frisch.io.cells.scripts import script_rows
from frisch.io.cells.separators import SPACES, guess_separator, mend_head, named_separator, split

# Up to this many characters, loading pandas would take longer than it saves.
MAX_SHORT_TEXT = 2**20
HEAD_SIZE = 2**16
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLED_CELLS = 3000
_MARKED_LINES = 200


def text_file(path: Path, reading: Reading) -> Sheet:
    from charset_normalizer import from_bytes

    with path.open("rb") as raw:
        # Blocks of plain ASCII cannot change the answer, and would only cost memory and stall other threads.
        telling = b"".join(block for block in iter(lambda: raw.read(2**16), b"") if not block.isascii())
    # The library scores samples of the text as prose, which would make 'Î”t' of 'Δt'. These settings turn that off.
    match = from_bytes(telling, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=math.inf).best()
    encoding = reading.settle("encoding", match.encoding if match else None)
    del match, telling
    if encoding is None:
        raise _wrong_encoding(path, "UTF-8, UTF-16 or Windows-1252")
    try:
        with path.open(encoding=encoding) as stream:
            sheet = _delimited(stream, path.stat().st_size, reading)
    except LookupError:
        raise unknown_encoding(encoding) from None
    except UnicodeError:
        raise _wrong_encoding(path, f"the encoding {encoding}") from None
    if encoding == "cp1252" and reading.options["encoding"] is None:
        reading.note("The text is read as Western European (Windows-1252).", CHOOSE_ENCODING, code="encoding_guessed")
    return sheet


def _wrong_encoding(path: Path, tried: str) -> InputError:
    return InputError(f"{path.name} is not text in {tried}. Choose its encoding (encoding).", CHOOSE_ENCODING)


def pasted_text(text: str, reading: Reading) -> Sheet:
    stream = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf_8")
    return _delimited(stream, len(text), reading)


def _delimited(stream: TextIO, size: int, reading: Reading) -> Sheet:
    """The cells of a text of about `size` characters. Its head settles how the rest is read."""
    is_long = size > MAX_SHORT_TEXT
    text = _whole_rows(stream, HEAD_SIZE if is_long else MAX_SHORT_TEXT).removeprefix("\ufeff").rstrip("\x1a")
    if "\0" in text[:1000]:
        raise InputError(
            "This is not text, nor a kind of file that Frisch reads. Save it as CSV, or choose its encoding.",
            CHOOSE_ENCODING,
        )
    if reading.options["separator"] is None and (not is_long or starts_literal(text)):
        text = unquoted(text + stream.read())
        literal = script_rows(text, reading) or literal_rows(text)
        if literal is not None:
            vocabulary = Vocabulary(".")
            return Sheet(Grid.of(vocabulary.block(reading.watched(literal)), vocabulary, "row"))
    if is_long:
        text += "".join(_whole_rows(stream, 1) for _ in range(3))
    return Sheet(_table(text, stream, size, reading))


def _table(head: str, rest: TextIO, size: int, reading: Reading) -> Grid:
    """The head split line by line, and the rest in blocks."""
    lines = head.removesuffix("\n").split("\n")
    if declared := re.fullmatch(r'"?sep=(.)"?[\s,;]*', lines[0]):
        lines[0] = ""
    guess = declared[1] if declared else guess_separator(lines)
    separator = named_separator(reading.settle("separator", guess))
    rows, starts = split(lines, separator)
    mend_head(rows, separator)
    width = max(map(len, rows))
    expected_rows = 0
    if size > MAX_SHORT_TEXT:
        reading.require_narrow(width if width < 100 else sum(map(is_number, rows[-1][:100_000])))
        expected_rows = _expected_rows(lines, width, size)
    vocabulary = Vocabulary(reading.decimal(decimal_sample(rows), separator))
    stack = Stack(vocabulary, vocabulary.block(rows), expected_rows)
    line_numbers = [np.array(starts)]
    done = len(head)
    next_line = len(lines) + 1

    def decimal_in(text: str) -> str | None:
        """The decimal mark for a block. After a head of whole numbers, the first rows that show one settle it."""
        if vocabulary.decimal is None and (marked := _marked_lines(text, separator)):
            marked_rows, _ = split(marked, separator)
            vocabulary.decimal = reading.decimal(decimal_sample(rows + marked_rows), separator)
        return vocabulary.decimal

    for text, parsed in _parsed_ahead(rest, _block_size(width), separator, decimal_in):
        reading.step("Reading", min(done / size, 1.0))
        block, numbers, n_lines = _block(text, parsed, separator, vocabulary, next_line, reading)
        stack.add(block)
        line_numbers.append(numbers)
        done += len(text)
        next_line += n_lines
    return Grid.of(stack.values, vocabulary, "line", np.concatenate(line_numbers), packed=separator == SPACES)


def _expected_rows(head: list[str], width: int, size: int) -> int:
    """A generous estimate of the number of rows in `size` characters, from the later lines of the head."""
    lines = head[len(head) // 2 :]
    characters = sum(max(len(line), width, 1) for line in lines)
    return int(1.2 * size * len(lines) / characters)


def _marked_lines(text: str, separator: str) -> list[str]:
    """Some lines that have a point or a comma before a digit, and leave no quotation mark open."""
    marks = "".join(mark for mark in ".," if mark != separator and mark in text)
    if not marks:
        return []
    lines = []
    for found in islice(re.finditer(rf"[{marks}]\d", text), _MARKED_LINES):
        start = text.rfind("\n", 0, found.start()) + 1
        end = text.find("\n", found.start())
        lines.append(text[start:] if end < 0 else text[start:end])
    return [line for line in dict.fromkeys(lines) if not line.count('"') % 2]


def _block_size(width: int) -> int:
    """The characters in a block: enough to repay pandas's cost for each column, and few enough to stay in cache."""
    return min(max(2**16 * width + 2**19, 2**20), 2**23)


def decimal_sample(rows: list[list[Any]]) -> list[str]:
    """Some cells from all over, among those that could show a decimal mark."""
    cells = [cell.strip() for row in rows for cell in row if isinstance(cell, str)]
    marked = [cell for cell in cells if "." in cell or "," in cell]
    sample = marked[:: len(marked) // _SAMPLED_CELLS + 1]
    if len(marked) > _SAMPLED_CELLS:
        sample += [cell for cell in marked if "," in cell][:50]
    return sample + [cell for cell in cells[:_SAMPLED_CELLS] if cell.isdigit()]


def _whole_rows(stream: TextIO, size: int) -> str:
    """About `size` characters, ending where a line does and, if that is near, outside quotation marks."""
    parts = [stream.read(size), stream.readline()]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    while quotes % 2 and parts[-1] and len(parts) < 1000:
        parts.append(stream.readline())
        quotes += parts[-1].count('"')
    return "".join(parts)


@dataclass(frozen=True)
class _Parsed:
    """A block as pandas read it. `others` has, for each column with text, its distinct cells and each row's index."""

    values: Array
    others: dict[int, tuple[Array, Array]]


def _parsed_ahead(
    stream: TextIO, size: int, separator: str, decimal_in: Callable[[str], str | None]
) -> Iterator[tuple[str, _Parsed | None]]:
    """The rest of the text in blocks, which pandas parses on several threads."""
    workers = min(os.cpu_count() or 1, 4)
    waiting: deque[tuple[str, Future[_Parsed | None]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        while True:
            text = _whole_rows(stream, size)
            if not text and not waiting:
                return
            if text:
                waiting.append((text, pool.submit(_parse, text, separator, decimal_in(text))))
            if not text or len(waiting) > workers:
                text, future = waiting.popleft()
                yield text, future.result()


def _parse(text: str, separator: str, decimal: str | None) -> _Parsed | None:
    """The block read by pandas, or None unless it is a regular table with one row to a line."""
    import pandas as pd

    if "\0" in text or not separator.isascii() or separator == (decimal or "."):
        return None
    if any(sign[0] in text and (text.startswith(sign) or f"\n{sign}" in text) for sign in ("# ", "##", "% ", "// ")):
        return None
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if separator == SPACES else separator,
            decimal=decimal or ".",
            header=None,
            na_values=["", *MISSING_MARKS],
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=" " in text,
            low_memory=False,
        )
    except ValueError:
        return None
    if '"' in text and len(frame) != text.count("\n") + (not text.endswith("\n")):
        return None
    plain = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
    if plain.all():
        return _Parsed(frame.to_numpy(float, copy=True), {})
    if separator == SPACES and not plain[1:].all():
        return None
    values = np.empty(frame.shape, order="F")
    others = {}
    for j, column in frame.items():
        if plain[j]:
            values[:, j] = column.to_numpy()
        else:
            which, distinct = pd.factorize(column.to_numpy(object), use_na_sentinel=False)
            others[j] = distinct, which
    return _Parsed(values, others)


def _block(
    text: str, parsed: _Parsed | None, separator: str, vocabulary: Vocabulary, first: int, reading: Reading
) -> tuple[Array, Array, int]:
    """A block's cells, the line of each row, and the number of lines."""
    if parsed is None:
        lines = text.removesuffix("\n").split("\n")
        rows, starts = split(lines, separator, first)
        return vocabulary.block(reading.watched(rows)), np.array(starts), len(lines)
    values = parsed.values
    for j, (distinct, which) in reading.watched(parsed.others.items(), every=1):
        column = np.array([vocabulary.cell(cell) for cell in distinct])[which]
        values = values.astype(np.result_type(values, column), copy=False)
        values[:, j] = column
    _mend_row_ends(values, text, separator, vocabulary)
    return values, np.arange(first, first + len(values)), len(values)


def _mend_row_ends(values: Array, text: str, separator: str, vocabulary: Vocabulary) -> None:
    """Tell apart, in place, the blank lines, short rows and blank last cells that pandas shows alike as NaN."""
    open_ended = np.flatnonzero(np.isnan(values[:, -1]))
    if not len(open_ended):
        return
    lines = text.split("\n")
    if separator != SPACES:
        ends = np.array([len(lines[i]) - len(lines[i].rstrip(separator)) for i in open_ended.tolist()])
        cells = values[open_ended]
        gaps = np.isnan(cells)
        trailing = gaps & (np.arange(cells.shape[1], 0, -1) <= ends[:, None])
        values[open_ended] = np.where(trailing, vocabulary.blank, cells)
        open_ended = open_ended[gaps.all(axis=1)]
    if len(open_ended):
        rows, _ = split([lines[i] for i in open_ended], separator)
        again = vocabulary.block(rows)[:, : values.shape[1]]
        values[open_ended] = vocabulary.blank
        values[open_ended, : again.shape[1]] = again
