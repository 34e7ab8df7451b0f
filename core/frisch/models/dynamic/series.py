"""A table's variables as evenly sampled series with no gaps, or a message that says why they are not."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from frisch.base.arrays import Array, ReadOnly
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.options import Option
from frisch.base.wording import count, listing
from frisch.data.dataset import Dataset
from frisch.data.time import find_times, periods
from frisch.solvers.dynamic.bridging import bridged

LONGEST_GAP = 10
MOST_MISSING = 0.2
# An interval may miss a whole number of the usual ones by this share of one, as rounded time stamps do.
_JITTER = 0.2
_LONGER_UNITS = {"day": 86400, "h": 3600, "min": 60}

SamplingTime = Annotated[
    float | None,
    Option(
        "Sampling time",
        "The time between rows. If it is given, the rows are taken as they come, and any time column is passed over.",
        minimum=1e-15,
        unset="from the table",
        advanced=True,
    ),
]


@dataclass(frozen=True)
class Clock:
    """The time from one sample to the next. `unit` is "s", "month", "weekday", "sample", or "" if it is not known."""

    interval: float = 1.0
    unit: str = "sample"

    @property
    def readable(self) -> "Clock":
        """In minutes, hours or days, where seconds would be many."""
        if self.unit == "s":
            for unit, seconds in _LONGER_UNITS.items():
                if self.interval >= seconds:
                    return Clock(self.interval / seconds, unit)
        return self if self.unit else Clock(self.interval, "time unit")


@dataclass(frozen=True, eq=False)
class Series(ReadOnly):
    """`values` is variables by time. `places` has the time index of each row of the observations, or -1."""

    values: Array
    places: Array
    clock: Clock
    notes: tuple[Note, ...] = ()

    def by_row(self, values: Array) -> Array:
        """From variables by time to the shape of the observations, with NaN in the rows that have no place."""
        return np.where(self.places[:, None] >= 0, values.T[self.places], np.nan)


def time_names(data: Dataset) -> list[str]:
    """The columns that hold the time, and so are not series."""
    try:
        return find_times(data.table)[0] if data.table else []
    except InputError:
        return []


def even_series(data: Dataset, least_rows: int, sampling_time: float | None = None) -> Series:
    """The variables in order of time, with short gaps bridged.

    Time comes from the table's time column, or else from the order of the rows, as it does if `sampling_time` is given.
    The analysis must have an option of that name, which the messages offer as a way out.
    """
    rows = data.observations
    if rows is None:
        raise InputError("This needs rows in order of time, and these data are only a matrix.")
    if data.is_complex:
        raise InputError("This needs real series, and these data are complex.")
    if data.estimate.weights is not None:
        raise InputError("In a series every sample counts once, and these rows are weighted. Take the weights out.")
    ticks, clock = _ticks(data, sampling_time)
    # The series run from the first row that has them all to the last.
    complete = ticks[(ticks >= 0) & ~np.isnan(rows).any(axis=1)]
    if len(complete) < least_rows:
        raise InputError(
            f"Too few rows: this needs at least {least_rows:,} that are complete, and there are {len(complete):,}."
        )
    inside = (ticks >= complete.min()) & (ticks <= complete.max())
    places = np.where(inside, ticks - complete.min(), -1)
    _require_short_gaps(data, places)
    values = np.full((data.n_variables, places.max() + 1), np.nan)
    values[:, places[inside]] = rows[inside].T

    notes = []
    missing = np.isnan(values).sum(axis=1)
    if missing.any():
        where = listing(f"{name} ({n:,})" for name, n in zip(data.names, missing, strict=True) if n)
        text = f"Short gaps were bridged from the values around them: {count(int(missing.sum()), 'value')}, in {where}."
        notes.append(Note(text, code="gaps_bridged"))
    if left_out := int(np.count_nonzero(~inside)):
        text = f"Left out, for lack of a time or of a value at the start or the end: {count(left_out, 'row')}."
        notes.append(Note(text, code="rows_trimmed"))
    return Series(bridged(values), places, clock, tuple(notes))


def _ticks(data: Dataset, sampling_time: float | None) -> tuple[Array, Clock]:
    """Each row's number of sampling intervals since the first, or -1 if it has no time."""
    assert data.row_numbers is not None
    if sampling_time is not None:
        return data.row_numbers, Clock(sampling_time, "")
    names, times = find_times(data.table) if data.table else ([], None)
    if times is None:
        return data.row_numbers, Clock()
    times, clock = _as_numbers(times[data.row_numbers - 1])
    order = np.argsort(times, kind="stable")[: np.count_nonzero(np.isfinite(times))]
    ticks = np.full(len(times), -1)
    if len(order) < 2:
        return ticks, clock
    intervals = np.diff(times[order])
    usual = np.quantile(intervals, 0.5, method="lower")
    in_file_order = Remedy("Take the rows as evenly spaced", "set_options", {"sampling_time": 1})

    def pair(i: int) -> str:
        return f"{data.row_label(order[i])} and {data.row_label(order[i + 1])}"

    if not intervals.all():
        same = pair(int(intervals.argmin()))
        raise InputError(
            f"{names[0]} is the same in {same}. A series has one row for each time. If {names[0]} is only part of the "
            "time, give the sampling time to take the rows as they come.",
            in_file_order,
        )
    multiples = intervals / usual
    steps = np.maximum(multiples.round(), 1)
    # After a long gap the clock may have slipped, and the gap is the thing to report.
    uneven = np.flatnonzero((np.abs(multiples - steps) > _JITTER) & (steps <= LONGEST_GAP))
    if len(uneven):
        first = int(uneven[0])
        raise InputError(
            f"The sampling is uneven: by {names[0]}, {pair(first)} are {multiples[first]:.3g} usual intervals "
            f"apart, and {len(uneven):,} of the {len(steps):,} intervals are irregular. Resample the series at even "
            "times, or give the sampling time to take the rows as they come.",
            in_file_order,
        )
    ticks[order] = np.append(0, np.minimum(steps, 2**31).cumsum())
    return ticks, replace(clock, interval=float(f"{clock.interval * intervals.sum() / steps.sum():.9g}"))


def _as_numbers(times: Array) -> tuple[Array, Clock]:
    """Times on a scale on which even sampling is even, and the length of 1 on that scale."""
    if times.dtype.kind != "M":
        return times, Clock(1, "")
    known = ~np.isnat(times)
    if not known.any():
        return np.full(len(times), np.nan), Clock()
    counted = periods(times)
    days = times[known].astype("datetime64[D]")
    distinct = np.unique(days)
    if len(distinct) > 1 and np.array_equal(counted[known], days.astype("datetime64[M]").astype(int)):
        # Every fourth or sixth week falls in a month of its own too.
        if len(np.unique(np.diff(distinct))) > 1:
            return counted, Clock(1, "month")
    elif len(distinct) == len(days) and np.is_busday(days).all() and (np.diff(distinct).astype(int) == 1).any():
        counted[known] = np.busday_count(distinct[0], days)
        return counted, Clock(1, "weekday")
    return (times - times[known].min()) / np.timedelta64(1, "s"), Clock(1, "s")


def _require_short_gaps(data: Dataset, places: Array) -> None:
    assert data.observations is not None
    length = places.max() + 1
    in_time = np.argsort(places)[np.count_nonzero(places < 0) :]
    for name, column in zip(data.names, data.observations.T, strict=True):
        present = in_time[~np.isnan(column[in_time])]
        gaps = np.diff(places[present]) - 1
        i = int(gaps.argmax())
        if gaps[i] > LONGEST_GAP:
            raise InputError(
                f"{name} has a gap of {gaps[i]:,} samples, between {data.row_label(present[i])} and "
                f"{data.row_label(present[i + 1])}. Gaps of up to {LONGEST_GAP} can be bridged. "
                "Use the rows on one side of it."
            )
        if gaps.sum() > MOST_MISSING * length:
            raise InputError(
                f"{name} has gaps at {gaps.sum():,} of its {length:,} sampling times. "
                f"Up to {MOST_MISSING:.0%} can be bridged. Use a stretch with fewer, or a slower sampling rate."
            )
