"""Taking out of the variables what other columns predict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from frisch.base.arrays import Array, frozen
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.options import Option
from frisch.base.wording import count, listing
from frisch.data.steps.outcome import Outcome
from frisch.data.steps.series import Variables
from frisch.data.table import NO_WORD, RawTable, TableColumn
from frisch.data.values import rows_alike, value_codes

_MAX_DESIGN_NUMBERS = 50_000_000
# What is left of a column, as a share of its size, when that is only rounding.
_ROUNDING = 1e-10
_COLLINEAR = 1e-12


def control(
    table: RawTable,
    *,
    columns: Annotated[
        Sequence[str], Option("Control for", "A column of text counts as a dummy for each value.", kind="columns")
    ],
    variables: Variables = None,
) -> Outcome:
    """Replace each variable by its residuals from a regression on the controls. Each is adjusted on its own."""
    controls = [table[name] for name in dict.fromkeys(columns)]
    adjusted = [column for column in table.measured(variables) if column not in controls]
    if not controls or not adjusted:
        raise InputError("Choose at least one column to control for, and one other variable.")
    weights = table.row_weights()
    usable = table.mask & (weights > 0)
    design = _Design(table, controls, usable)
    if not design.known.any():
        raise InputError(f"No row has a value for each of {listing(columns)}.")
    shared = _Regression(design, design.known, weights)
    changed = []
    for column in adjusted:
        rows = design.known & ~np.isnan(column.numbers)
        _require_finite(table, column, rows)
        residuals = np.full(table.n_rows, np.nan, np.result_type(column.numbers, design.numbers))
        if rows.any():
            regression = shared if np.array_equal(rows, design.known) else _Regression(design, rows, weights)
            residuals[rows] = regression.residuals(column.numbers[rows], column.name)
        changed.append(column.transformed(residuals))
    leverage = np.zeros(table.n_rows) if table.leverage is None else table.leverage.copy()
    leverage[design.known] += shared.leverage()
    n_lost = int(np.count_nonzero(usable & ~design.known))
    notes = (Note(f"Left out for a gap in the controls: {count(n_lost, 'row')}.", code="rows_without_controls"),)
    after = replace(table.with_columns(*changed), included=frozen(design.known), leverage=frozen(leverage))
    return Outcome(after, notes if n_lost else (), f"Controlling for {listing(columns, 4)}", removed=tuple(columns))


def carried_control(
    table: RawTable, before: RawTable, after: RawTable, *, columns: Sequence[str], variables: Sequence[str] | None
) -> RawTable:
    """Take from `table` what the same regressions predict that made `after` of `before`. An unseen group is a gap."""
    controls = [before[name] for name in dict.fromkeys(columns)]
    fitted = [np.ones(before.n_rows)]
    new = [np.ones(table.n_rows)]
    for column in controls:
        if not column.is_categorical:
            fitted.append(column.numbers - np.nanmean(column.numbers))
            new.append(table[column.name].numbers - np.nanmean(column.numbers))
            continue
        own = rows_alike(column, column, after.mask)
        theirs = rows_alike(table[column.name], column, after.mask)
        levels = np.unique(own[own >= 0])
        if (before.n_rows + table.n_rows) * len(levels) > _MAX_DESIGN_NUMBERS:
            raise InputError(f"{column.name} has too many values for its control to be carried to other rows.")
        fitted.append(own[:, None] == levels)
        new.append(np.where(theirs[:, None] < 0, np.nan, theirs[:, None] == levels))
    design = np.column_stack(fitted)
    new_design = np.column_stack(new)
    for column in (column for column in before.measured(variables) if column not in controls):
        predicted = column.numbers - after[column.name].numbers
        rows = ~np.isnan(predicted)
        coefficients = np.linalg.lstsq(design[rows], predicted[rows], rcond=None)[0]
        residuals = table[column.name].numbers - new_design @ coefficients
        table = table.with_columns(table[column.name].transformed(residuals))
    return table


class _Design:
    """The controls as numbers. The text column with most values is kept as `groups`, however many it has."""

    def __init__(self, table: RawTable, controls: Sequence[TableColumn], usable: Array) -> None:
        texts = [value_codes(column)[0] for column in controls if column.is_categorical]
        texts.sort(key=np.max)
        numeric = [column for column in controls if not column.is_categorical]
        gaps = [*(codes == NO_WORD for codes in texts), *(np.isnan(column.numbers) for column in numeric)]
        self.known: Array = usable & ~np.any(gaps, axis=0)
        for column in numeric:
            _require_finite(table, column, self.known)
        self.groups = texts.pop() if texts else np.zeros(table.n_rows, int)
        levels = [np.unique(codes[self.known])[1:] for codes in texts]
        if table.n_rows * sum(map(len, levels)) > _MAX_DESIGN_NUMBERS:
            raise InputError("Only one of the controls can be a column of text with so many values.")
        dummies = (codes[:, None] == values for codes, values in zip(texts, levels, strict=True))
        self.numbers = np.column_stack([np.empty((table.n_rows, 0)), *(c.numbers for c in numeric), *dummies])


class _Regression:
    """Weighted least squares on these rows, with a mean for each group."""

    def __init__(self, design: _Design, rows: Array, weights: Array) -> None:
        self._groups = np.unique(design.groups[rows], return_inverse=True)[1]
        self._weights = weights[rows]
        self._roots = np.sqrt(self._weights)
        self._totals = np.bincount(self._groups, self._weights)
        numbers = design.numbers[rows]
        centered = self._centered(numbers) * self._roots[:, None]
        sizes = np.linalg.norm(centered, axis=0)
        varies = sizes > _ROUNDING * np.linalg.norm(numbers * self._roots[:, None], axis=0)
        # The second pass mends the digits that the first loses by squaring.
        self._basis = _orthonormal(_orthonormal(centered[:, varies] / sizes[varies]))

    def residuals(self, numbers: Array, name: str) -> Array:
        scaled = self._centered(numbers[:, None])[:, 0] * self._roots
        left = scaled - self._basis @ (self._basis.conj().T @ scaled)
        spread = np.linalg.norm((numbers - numbers[0]) * self._roots)
        if spread and np.linalg.norm(left) <= _ROUNDING * spread:
            leave_out = Remedy(f"Leave out {name}", "untick", {"variables": [name]})
            raise InputError(f"The controls predict {name} exactly, so nothing is left of it.", leave_out)
        return np.asarray(left / self._roots if spread else np.zeros_like(left))

    def leverage(self) -> Array:
        """Each row's part of the degrees of freedom used, apart from that of the overall mean."""
        of_means = self._weights * (1 / self._totals[self._groups] - 1 / self._totals.sum())
        return np.asarray(of_means + (np.abs(self._basis) ** 2).sum(axis=1))

    def _centered(self, numbers: Array) -> Array:
        from scipy.sparse import csc_array

        sums = csc_array((self._weights, self._groups, np.arange(len(numbers) + 1))) @ numbers
        return np.asarray(numbers - (sums / self._totals[:, None])[self._groups])


def _orthonormal(columns: Array) -> Array:
    """A basis of columns of length 1, less any direction that is only rounding."""
    values, vectors = np.linalg.eigh(columns.conj().T @ columns)
    kept = values > _COLLINEAR
    return np.asarray(columns @ (vectors[:, kept] / np.sqrt(values[kept])))


def _require_finite(table: RawTable, column: TableColumn, rows: Array) -> None:
    infinite = np.flatnonzero(np.isinf(column.numbers) & rows)
    if len(infinite):
        raise InputError(f"{column.name} is infinite in {table.row_label(int(infinite[0]))}.")
