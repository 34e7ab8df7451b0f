"""A table as data. The window, the terminal and each export lay it out in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from frisch.arrays import Array


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers or text; None and NaN are blank. `style` is the format for display, and exports keep every digit."""

    label: str
    values: Sequence[Any] | Array
    style: str = ".4g"

    def text(self, row: int) -> str:
        return cell_text(self.values[row], self.style)


@dataclass(frozen=True, eq=False)
class Table:
    """The first column names the rows."""

    title: str
    columns: Sequence[Column]
    caption: str = ""

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].values)

    @classmethod
    def of_matrix(
        cls, title: str, rows: Column, labels: Sequence[str], matrix: Array, style: str = ".4g", caption: str = ""
    ) -> "Table":
        return cls(title, [rows, *(Column(label, matrix[:, j], style) for j, label in enumerate(labels))], caption)

    @classmethod
    def of_facts(cls, title: str, facts: Sequence[tuple[str, Any]], style: str = ".7g", caption: str = "") -> "Table":
        """A row for each (quantity, value)."""
        quantities, values = zip(*facts, strict=True)
        return cls(title, [Column("Quantity", quantities), Column("Value", values, style)], caption)


def cell_text(value: Any, style: str = ".4g") -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return str(value)
    if isinstance(value, complex | np.complexfloating):
        return f"{value.real:z{style}}{value.imag:+z{style}}i"
    if np.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:z{style}}"
