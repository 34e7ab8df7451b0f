"""A table's cells as they are printed, for the clipboard and for both kinds of report."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from frisch.export.plain import printable
from frisch.results.tables import SHORT_TEXT, Column, Table, is_word, split_at_point

# In characters of a table's type: the width of a page, and the space around a column.
PAGE_WIDTH = 98
PADDING = 2
MIN_PROSE_WIDTH = 24
_DIGIT_SPACE = "\u2007"
_POINT_SPACE = "\u2008"


@dataclass(frozen=True)
class SetColumn:
    """A column's texts. Numbers are padded on the right, so that set flush right their points are in line."""

    source: Column
    texts: list[str]
    is_text: bool

    @classmethod
    def of(cls, column: Column, *, names_rows: bool) -> "SetColumn":
        texts = [printable(column.printed(row)) for row in range(len(column.values))]
        words = list(map(is_word, column.values))
        is_prose = any(word and len(text) > SHORT_TEXT for text, word in zip(texts, words, strict=True))
        if names_rows or column.is_text or is_prose:
            return cls(column, texts, True)
        tails = [None if word else split_at_point(text)[1] for text, word in zip(texts, words, strict=True)]
        longest = max((len(tail or "") for tail in tails), default=0)
        return cls(column, [_padded(text, tail, longest) for text, tail in zip(texts, tails, strict=True)], False)

    @property
    def label(self) -> str:
        return printable(self.source.label)

    @property
    def full_width(self) -> int:
        """In characters, with the label wrapped and the cells not."""
        label = [self.label] if len(self.label) < 10 else self.label.split()
        return PADDING + max(map(len, [*self.texts, *label, ""]))

    @property
    def least_width(self) -> int:
        """With the label and any long text wrapped at every word."""
        width = PADDING + max(map(len, [*self.texts, *self.label.split(), ""]))
        return min(width, MIN_PROSE_WIDTH) if self.is_text else width


def _padded(text: str, tail: str | None, longest: int) -> str:
    if not text or tail is None or len(tail) == longest:
        return text
    return text + (_DIGIT_SPACE * (longest - len(tail)) if tail else _POINT_SPACE + _DIGIT_SPACE * (longest - 1))


@dataclass(frozen=True)
class SetTable:
    source: Table
    columns: list[SetColumn]

    @classmethod
    def of(cls, table: Table) -> "SetTable":
        return cls(table, [SetColumn.of(column, names_rows=not j) for j, column in enumerate(table.columns)])

    def page_wide_parts(self) -> Iterator["SetTable"]:
        """The table cut between columns into parts that fit a page, each with the rows' names."""
        first, *rest = self.columns
        room = max(PAGE_WIDTH - first.least_width, 1)
        total = sum(column.least_width for column in rest)
        # Parts of like width, so that the last is not left with one column.
        fair = total / max(math.ceil(total / room), 1)
        part: list[SetColumn] = []
        for column in rest:
            used = sum(each.least_width for each in part)
            if part and (used >= fair or used + column.least_width > room):
                yield replace(self, columns=[first, *part])
                part = []
            part.append(column)
        yield replace(self, columns=[first, *part])
