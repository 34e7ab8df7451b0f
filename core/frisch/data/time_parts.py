"""A time that is held in several columns: year and quarter, month and day, date and time of day."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from frisch.base.arrays import Array
from frisch.data.dates import UNIT, month_named
from frisch.data.table import RawTable, TableColumn
from frisch.data.values import Value, value_codes

# The names of the columns, and the time in each row.
Times = tuple[list[str], Array]
_DAY_SECONDS = 86_400
_CLOCK_NAME = re.compile(r"(?i)(.*[\W_])?(time|hour|clock|(uhr)?zeit|heure|hora)([\W_].*)?")
_CLOCK = re.compile(r"(?i)(\d\d?)([:.])([0-5]\d)(?:\2([0-5]\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?")
# A fall from November or December to January or February starts a new year.
_NEW_YEAR_FALL = 9
_LEAP_YEAR = 2000


class _Part(NamedTuple):
    """The names that such a column has, its range, and the letter that may stand before its numbers, as in Q1."""

    names: str
    low: int
    high: int
    letter: str = ""


_YEAR = _Part("year|yr|yyyy|jahr|année|año", 0, 9999)
_QUARTER = _Part("quarter|qtr|quartal|trimestre", 1, 4, "Q")
_MONTH = _Part("month|mon|mo|mnth|monat|mois|mes", 1, 12, "M")
_WEEK = _Part("week|wk|woche|semaine|semana", 1, 53, "W")
_DAY = _Part("day|dd|dy|tag|jour|día", 1, 31)
_DAY_OF_YEAR = _Part("doy|yday|jday|day.?of.?year|julian.?day", 1, 366)
_HOURS = {
    _Part("hour|hr|hh|stunde|heure|hora", 0, 24): 3600,
    _Part("minute|min", 0, 59): 60,
    _Part("second|sec", 0, 59): 1,
}


class _Found(NamedTuple):
    name: str
    numbers: Array


def has_parts(names: Iterable[str]) -> bool:
    """Whether any of them is named like a part of a time."""
    parts = (_YEAR, _QUARTER, _MONTH, _WEEK, _DAY, _DAY_OF_YEAR, *_HOURS)
    return any(map(re.compile("|".join(part.names for part in parts), re.IGNORECASE).fullmatch, names))


def is_year(column: TableColumn) -> bool:
    return _numbers(column, _YEAR) is not None


def calendar_times(table: RawTable) -> Times | None:
    """Dates, or years alone. With a month and a day but no year, the days are counted from 1 January."""
    year, month, day = (_find(table, part) for part in (_YEAR, _MONTH, _DAY))
    if year is None:
        return ([month.name, day.name], _days_counted(month.numbers, day.numbers)) if month and day else None
    if month and day:
        return [year.name, month.name, day.name], _dates(year.numbers, month.numbers, day.numbers)
    if day := _find(table, _DAY_OF_YEAR):
        return [year.name, day.name], _later(_dates(year.numbers), _DAY_SECONDS * (day.numbers - 1))
    if month:
        return [year.name, month.name], _dates(year.numbers, month.numbers)
    if quarter := _find(table, _QUARTER):
        return [year.name, quarter.name], _dates(year.numbers, 3 * quarter.numbers - 2)
    if week := _find(table, _WEEK):
        # The first week is the one with 4 January in it.
        fourths = _dates(year.numbers, 1, 4).astype("datetime64[D]")
        mondays = np.busday_offset(fourths, 0, roll="backward", weekmask="Mon")
        return [year.name, week.name], _later(mondays, 7 * _DAY_SECONDS * (week.numbers - 1))
    return [year.name], year.numbers


def with_time_of_day(table: RawTable, names: list[str], days: Array) -> Times:
    """Whole days, as dates or counted, with as much of the time of day as it takes to tell the rows apart."""
    is_dated = days.dtype.kind == "M"
    times = days
    total = np.zeros(())
    for name, seconds in _parts_of_day(table, names):
        whole = days.astype("datetime64[D]") if is_dated else np.floor(days)
        known = times[~np.isnan(times)]
        if not np.array_equal(days, whole, equal_nan=True) or len(np.unique(known)) == len(known):
            break
        names = [*names, name]
        total = total + seconds
        times = _later(days, total) if is_dated else days + total / _DAY_SECONDS
    return names, times


def _parts_of_day(table: RawTable, taken: list[str]) -> Iterator[_Found]:
    """In seconds: text such as 14:30 or 2:30 PM, or else the hour, the minute and the second."""
    for column in table.columns:
        if column.word_numbers is not None and column.name not in taken and _CLOCK_NAME.fullmatch(column.name):
            seconds = _by_value(column, _clock_seconds)
            if 2 * np.count_nonzero(np.isnan(seconds)) < len(seconds):
                yield _Found(column.name, seconds)
                return
    for part, length in _HOURS.items():
        if (found := _find(table, part)) is None:
            return
        yield _Found(found.name, length * found.numbers)


def _clock_seconds(value: Value) -> float:
    match = _CLOCK.fullmatch(value) if isinstance(value, str) else None
    if not match or int(match[1]) > (12 if match[5] else 24):
        return np.nan
    hours = int(match[1])
    if match[5]:
        hours = hours % 12 + (12 if match[5] in "pP" else 0)
    return 3600 * hours + 60 * int(match[3]) + float(match[4] or 0)


def _find(table: RawTable, part: _Part) -> _Found | None:
    for column in table.columns:
        if (numbers := _numbers(column, part)) is not None:
            return _Found(column.name, numbers)
    return None


def _numbers(column: TableColumn, part: _Part) -> Array | None:
    """None unless the column has the part's name, and whole numbers in its range."""
    if not re.fullmatch(part.names, column.name, re.IGNORECASE):
        return None

    def number(value: Value) -> float:
        if not isinstance(value, str):
            return value
        if match := re.fullmatch(r" ?(\d{1,4})", value.upper().removeprefix(part.letter)):
            return int(match[1])
        return (part is _MONTH and month_named(value)) or np.nan

    numbers = column.numbers.real if column.word_numbers is None else _by_value(column, number)
    known = numbers[~np.isnan(numbers)]
    fits = len(known) and known.min() >= part.low and known.max() <= part.high and not (known % 1).any()
    return numbers if fits else None


def _by_value(column: TableColumn, number: Callable[[Value], float]) -> Array:
    codes, values = value_codes(column)
    return np.asarray(np.array([*map(number, values), np.nan], float)[codes])


def _dates(years: Array, months: Array | int = 1, days: Array | int = 1) -> Array:
    """A day that its month does not have is a gap."""
    starts = (12 * (years - 1970) + months - 1).astype("datetime64[M]")
    dates = _later(starts, _DAY_SECONDS * (np.asarray(days) - 1))
    return np.where(dates.astype("datetime64[M]") == starts, dates, np.datetime64("NaT", "us"))


def _later(dates: Array, seconds: Array) -> Array:
    return np.asarray(dates.astype(UNIT) + np.round(1e6 * seconds).astype("timedelta64[us]"))


def _days_counted(months: Array, days: Array) -> Array:
    """Rows that run on past December go into a second year. A year is a leap year if it has 29 February."""
    known = np.flatnonzero(~np.isnan(months))
    changes = np.diff(months[known], prepend=months[known[0]])
    years = np.zeros(len(months))
    if not ((changes < 0) & (changes > -_NEW_YEAR_FALL)).any():
        years[known] = np.cumsum(changes < 0)
    leap_years = years[(months == 2) & (days == 29)]
    first = np.array(_LEAP_YEAR - leap_years[0] if len(leap_years) else _LEAP_YEAR + 1.0)
    return np.asarray((_dates(first + years, months, days) - _dates(first)) / np.timedelta64(1, "D") + 1)
