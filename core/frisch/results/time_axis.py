"""Rows along an axis: by their dates where there are any, and broken where some are missing."""

from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import Array
from frisch.base.wording import listing
from frisch.data.dataset import Dataset
from frisch.data.table import RawTable
from frisch.data.time import follows, time_column, time_names
from frisch.results.charts import Axis
from frisch.results.date_ticks import date_text, in_days


@dataclass(frozen=True, eq=False)
class RowAxis:
    """The `places` of some rows along an axis, and whether each from the second on `follows` the one before it."""

    axis: Axis
    places: Array
    follows: Array

    @property
    def is_time(self) -> bool:
        """Whether the places are times, and not the rows' numbers."""
        return not self.axis.integer

    def runs(self) -> list[Array]:
        """The positions of each unbroken run of rows."""
        return np.split(np.arange(len(self.places)), np.flatnonzero(~self.follows) + 1)

    def broken(self, values: Array) -> Array:
        """The values with NaN at each break, for a Line."""
        return np.insert(values.astype(float), np.flatnonzero(~self.follows) + 1, np.nan)

    def by_name(self) -> Axis:
        """The axis of a heat map that has a column for each row. A date with a time goes without its year."""
        text = date_text if self.axis.dates else "{:.12g}".format
        names = [text(place) for place in self.places.tolist()]
        if self.axis.dates and any(" " in name for name in names):
            names = [name[5:] for name in names]
        return Axis(self.axis.label, names=names)

    def part(self, rows: Array) -> "RowAxis":
        """Of some consecutive rows."""
        return RowAxis(self.axis, self.places[rows], self.follows[rows[:-1]])


def row_axis(data: Dataset) -> RowAxis:
    """Of the rows of `observations`."""
    numbers = data.row_numbers
    assert numbers is not None
    return data.cached("row axis", lambda: axis_of_rows(data.table, numbers))


def axis_of_rows(table: RawTable | None, row_numbers: Array) -> RowAxis:
    """Times serve only if they run one way, which those of a panel or a sorted table do not."""
    adjacent = np.diff(row_numbers) == 1
    times = None if table is None else time_column(table)
    if table is not None and times is not None:
        times = times[row_numbers - 1]
        is_dated = times.dtype.kind == "M"
        places = in_days(times) if is_dated else times
        steps = np.diff(places)
        if len(steps) and ((steps > 0).all() or (steps < 0).all()):
            forward = slice(None, None, 1 if steps[0] > 0 else -1)
            unbroken = follows(times[forward], np.zeros(len(times), int))[forward]
            names = time_names(table)
            label = ", ".join(names) if is_dated or len(names) == 1 else f"Days, from {listing(names)}"
            return RowAxis(Axis(label, dates=is_dated), places, adjacent & unbroken)
    return RowAxis(Axis("Row", integer=True), row_numbers, adjacent)
