"""A table as data. The window, the terminal and each export lay it out in their own way."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from frisch.base.arrays import Array

P_VALUE = "p"
"""The style of a column of p-values."""
SALIENT_LOADING = 0.3
# Text of up to so many characters is set among numbers as they are. A longer one makes its column a column of text.
SHORT_TEXT = 14
_PLAIN_FLOATS = (float, np.float64)
_POINT = re.compile(r"[.e%*)]")


class PValue(float):
    """A p-value among other numbers, which is printed as one whatever its column's style."""


class Numeral(str):
    """A number that is written out already, with marks such as stars or parentheses. It is set as numbers are."""


def is_word(value: Any) -> bool:
    return isinstance(value, str) and not isinstance(value, Numeral)


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers or text; None and NaN are blank. `style` is the format for display, and exports keep every digit.

    Numbers whose size is at least `bold_from` are printed in bold.
    """

    label: str
    values: Sequence[Any] | Array
    style: str = ".4g"
    bold_from: float | None = None

    @property
    def is_text(self) -> bool:
        first = [value for value in self.values[:20] if value is not None]
        return all(map(is_word, first)) and (bool(first) or not len(self.values))

    def text(self, row: int) -> str:
        return cell_text(self.values[row], self.style)

    def printed(self, row: int) -> str:
        """The text with a number's hyphens set as minus signs."""
        value = self.values[row]
        return str(value) if is_word(value) else cell_text(value, self.style).replace("-", "−")

    def is_bold(self, row: int) -> bool:
        if self.bold_from is None:
            return False
        value = self.values[row]
        return value is not None and not isinstance(value, str) and bool(abs(value) >= self.bold_from)


@dataclass(frozen=True, eq=False)
class Table:
    """The first column names the rows, and `caption` is the note beneath.

    A block starts at each row in `breaks`. A table that `lists_rows` has a line for each row of the data.
    """

    title: str
    columns: Sequence[Column]
    caption: str = ""
    breaks: tuple[int, ...] = ()
    lists_rows: bool = False

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].values)

    def head(self, most_rows: int, most_columns: int) -> tuple["Table", str]:
        """The top left corner, and a sentence that says so if anything was cut."""
        sizes = ((most_rows, self.n_rows, "rows"), (most_columns, len(self.columns), "columns"))
        cuts = " and ".join(f"{most} of {size:,} {what}" for most, size, what in sizes if size > most)
        return self.part(range(most_rows), range(most_columns)), cuts and f"The first {cuts} are shown."

    def part(self, rows: range, columns: range) -> "Table":
        chosen = self.columns[columns.start : columns.stop]
        return replace(
            self,
            columns=[replace(column, values=column.values[rows.start : rows.stop]) for column in chosen],
            breaks=tuple(row - rows.start for row in self.breaks if row in rows[1:]),
        )

    @classmethod
    def of_matrix(
        cls, title: str, rows: Column, labels: Sequence[str], matrix: Array, style: str = ".4g", caption: str = ""
    ) -> "Table":
        return cls(title, [rows, *(Column(label, matrix[:, j], style) for j, label in enumerate(labels))], caption)

    @classmethod
    def of_loadings(cls, title: str, rows: Column, labels: Sequence[str], loadings: Array, caption: str) -> "Table":
        """Standardised loadings, with the salient ones in bold."""
        columns = (Column(label, loadings[:, j], ".3f", SALIENT_LOADING) for j, label in enumerate(labels))
        return cls(title, [rows, *columns], caption)

    @property
    def note(self) -> str:
        """The caption, with what bold means where it can be shown."""
        least = next((column.bold_from for column in self.columns if column.bold_from is not None), None)
        return self.caption if least is None else f"{self.caption} Bold marks a size of {least:g} or more.".strip()

    @classmethod
    def of_facts(cls, title: str, facts: Sequence[tuple[str, Any]], style: str = ".7g", caption: str = "") -> "Table":
        """A row for each (quantity, value)."""
        quantities, values = zip(*facts, strict=True)
        return cls(title, [Column("Quantity", quantities), Column("Value", values, style)], caption)


def cell_text(value: Any, style: str = ".4g") -> str:
    if type(value) in _PLAIN_FLOATS and style != P_VALUE and math.isfinite(value):
        return format(float(value), "z" + style)
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if style == P_VALUE or isinstance(value, PValue):
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    if isinstance(value, int | np.integer):
        return str(value)
    if isinstance(value, complex | np.complexfloating):
        return f"{value.real:z{style}}{value.imag:+z{style}}i"
    if np.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:z{style}}"


def split_at_point(number: str) -> tuple[str, str]:
    """The two sides of the place at which a column of numbers is aligned."""
    mark = _POINT.search(number)
    place = mark.start() if mark else len(number)
    return number[:place], number[place:]
