"""The numbers that checking gives for each row."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from frisch.analyses.monitor.checker import Checker
from frisch.analyses.monitor.faults import Faults, errors_without, find_faults
from frisch.base.arrays import Array, frozen, row_blocks
from frisch.data.model import FactorModel
from frisch.data.new_rows import NewRows
from frisch.models.surprise import Surprise
from frisch.results.result import Result
from frisch.results.time_axis import RowAxis, axis_of_rows

# The others must predict this share of a variable's variance, beyond chance, for a relation to check it.
_CHECKED_SHARE = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class Judgement(Result):
    """For each row checked, its `statistic`, and whether that is `flagged` as above the `limit`.

    `suspects` names the variable most to blame in each row, and `errors` says by how much it reads too high.
    `estimate` holds the reconciled rows: denoised, with gaps filled, and without the faulty readings of a flagged row.
    `unchecked` are the variables that the others do not predict, so that only a value out of range shows.
    """

    unlisted: ClassVar[tuple[str, ...]] = (
        "checker",
        "surprise",
        "rows",
        "values",
        "along",
        "suspect_positions",
        "faulty",
    )

    checker: Checker
    surprise: Surprise
    rows: NewRows
    values: Array
    are_new: bool
    statistic: Array

    @property
    def model(self) -> FactorModel:
        return self.checker.model

    @property
    def rank(self) -> int:
        return self.model.rank

    @property
    def limit(self) -> float:
        return self.checker.limit.value

    @cached_property
    def flagged(self) -> Array:
        return frozen(self.statistic > self.limit)

    @cached_property
    def row_numbers(self) -> Array:
        """Each row's number in its own file, from 1."""
        return frozen(self.rows.row_numbers)

    @cached_property
    def along(self) -> RowAxis:
        return axis_of_rows(self.rows.table, self.row_numbers)

    @property
    def suspect_positions(self) -> Array:
        return self._faults.suspects

    @cached_property
    def suspects(self) -> Array:
        """Empty for a row with no value."""
        names = np.array(self.names, object)[self.suspect_positions]
        return frozen(np.where(np.isnan(self.statistic), "", names))

    @property
    def errors(self) -> Array:
        return self._faults.errors

    @property
    def faulty(self) -> Array:
        """Rows by variables: whether a reading is left out of its flagged row."""
        return self._faults.cells

    @cached_property
    def estimate(self) -> Array:
        estimate = np.empty_like(self.values)
        for part in self._parts():
            estimate[part] = self.reconciled(np.arange(len(estimate))[part])
        return frozen(estimate)

    @cached_property
    def predicted_shares(self) -> Array:
        """The share of each variable's variance that the others predict."""
        return frozen((1 - (self.surprise.prediction_errors / self.model.scale) ** 2).clip(0))

    @cached_property
    def unchecked(self) -> tuple[str, ...]:
        chance = min(self.rank / self.checker.n_rows, _CHECKED_SHARE)
        weak = (self.names[i] for i in np.flatnonzero(self.predicted_shares < _CHECKED_SHARE + chance))
        return tuple(name for name in weak if name not in self.rows.absent)

    def reconciled(self, positions: Array) -> Array:
        """Those rows of `estimate`."""
        rows = self.values[positions]
        rows[np.isinf(rows)] = np.nan
        rows[self.faulty[positions]] = np.nan
        return self.checker.reconciler.denoise(rows)

    def blame(self, positions: Array) -> tuple[Array, Array]:
        """The errors in those rows, in their units and in standard errors."""
        return errors_without(self.values[positions], self.faulty[positions], self.surprise)

    def by_blame(self, position: int, standardized: Array) -> Array:
        """The variables in order of these errors of a row, but with its suspect first."""
        sizes = np.nan_to_num(np.abs(standardized), nan=-1)
        sizes[self.suspect_positions[position]] = np.inf
        return np.argsort(-sizes, kind="stable")

    def worst_row(self) -> int:
        """Its position."""
        return int(np.argmax(np.nan_to_num(self.statistic)))

    @cached_property
    def _faults(self) -> Faults:
        limit = self.checker.limit
        parts = [find_faults(self.values[part], self.statistic[part], self.surprise, limit) for part in self._parts()]
        return Faults(*(frozen(np.concatenate(each)) for each in zip(*parts, strict=True)))

    def _parts(self) -> Iterator[slice]:
        return iter(row_blocks(len(self.values), len(self.names), 2**16))
