"""When each row of a table was observed, and which row comes just before which."""

import re
from weakref import WeakKeyDictionary

import numpy as np

from frisch.base.arrays import Array, frozen
from frisch.base.errors import InputError
from frisch.base.notes import Remedy
from frisch.base.wording import listing
from frisch.data.dates import AmbiguousDates, Order, parse_dates
from frisch.data.table import NO_WORD, RawTable, TableColumn
from frisch.data.time_parts import calendar_times, is_year, with_time_of_day
from frisch.data.values import value_codes

NO_ROW = -1
_CLOCK = re.compile(r"(?i)(t|time|date|period|wave|day|week|month|quarter)(\s*[(\[].*[)\]]|_(s|ms|sec|min|h))?")
_DAYS = re.compile(r"(?i)day|date")
_GLANCE = 20
# An interval of more than this many usual ones has a period missing from it.
_GAP = 1.5
# Markets shut for up to two weekdays in a row, and a return runs from one trading day to the next.
_MAX_WEEKDAYS = 3
_dates: WeakKeyDictionary[TableColumn, tuple[Array, Order | None]] = WeakKeyDictionary()


def time_column(table: RawTable) -> Array | None:
    """The time of every row, as datetime64 or numbers, with NaT or NaN for gaps. None if no column clearly has it."""
    try:
        return find_times(table)[1]
    except InputError:
        return None


def time_names(table: RawTable) -> list[str]:
    """The columns that the time would be taken from, whether or not it can be read."""
    try:
        return find_times(table)[0]
    except InputError:
        return [column.name for column in table.columns if holds_dates(column)][:1]


def find_times(table: RawTable, name: str | None = None) -> tuple[list[str], Array | None]:
    """The columns that hold the time, and the time itself. Dates that cannot be read raise InputError."""
    if name is not None:
        return [name], column_times(table[name])
    dated = next((column for column in table.columns if holds_dates(column)), None)
    calendar = calendar_times(table) if dated is None or is_year(dated) else None
    if calendar and len(calendar[0]) > 1:
        return with_time_of_day(table, *calendar)
    if dated:
        return with_time_of_day(table, [dated.name], column_times(dated))
    if calendar:
        return calendar
    for column in table.columns:
        numbers = column.numbers.real
        is_serial = column.role == "date" and column.word_numbers is None
        if is_serial or (_CLOCK.fullmatch(column.name) and _counts_time(numbers)):
            is_days = _DAYS.fullmatch(column.name)
            return with_time_of_day(table, [column.name], numbers) if is_days else ([column.name], numbers)
    return [], None


def holds_dates(column: TableColumn) -> bool:
    """Whether its first cells are dates, as text or as numbers such as 20200331."""
    if column.role != "date" and (column.word_numbers is None or column.role not in ("text", "identifier")):
        return False
    texts = [text for text in map(column.text, range(min(len(column.block), _GLANCE))) if text]
    if not texts or not all(re.search(r"\d", text) for text in texts):
        return False
    if column.role != "date" and not all(re.search(r"\d{4}\D|\D\d{4}|\d\D\d+\D\d|^(1[89]|20)\d\d$", t) for t in texts):
        return False
    readings = (parse_dates(texts, "day_first")[0], parse_dates(texts, "month_first")[0])
    return any(2 * np.count_nonzero(np.isnat(dates)) < len(texts) for dates in readings)


def column_times(column: TableColumn) -> Array:
    """Its dates, or else its numbers."""
    if holds_dates(column):
        return column_dates(column)[0]
    if np.isnan(column.numbers).all():
        raise InputError(f"{column.name} holds neither dates nor numbers.")
    return column.numbers.real


def column_dates(column: TableColumn, order: Order | None = None) -> tuple[Array, Order | None]:
    """The date in each row, and the order of day and month in which they are written."""
    if order is None and column in _dates:
        return _dates[column]
    codes, values = value_codes(column)
    try:
        dates, found = parse_dates(list(map(str, values)), order)
    except AmbiguousDates as error:
        remedy = Remedy("The day is first", "add_step", {"step": "dates", "column": column.name, "order": "day_first"})
        raise InputError(f"In {column.name}, {error} Say which, with the step that reads dates.", remedy) from None
    except InputError as error:
        raise InputError(f"In {column.name}, {error}") from None
    result = frozen(np.where(codes == NO_WORD, np.datetime64("NaT", "us"), dates[codes])), found
    if order is None:
        _dates[column] = result
    return result


def previous_rows(table: RawTable, time: str | None = None, within: str | None = None) -> tuple[Array, list[int]]:
    """For each row, the one a period before it, or NO_ROW; and the rows that follow a gap in time.

    Only the rows included count, and those of one unit `within`. With no time, the order is that of the table.
    """
    names, times = find_times(table, time)
    units = value_codes(table[within])[0] if within else np.zeros(table.n_rows, int)
    rows = np.flatnonzero(table.mask & (units != NO_WORD))
    if times is None:
        rows = rows[np.argsort(units[rows], kind="stable")]
        is_next = np.diff(places_by_unit(units)[rows]) == 1
    else:
        _require_times(table, names, times, rows)
        rows = rows[~np.isnan(times[rows])]
        rows = rows[np.lexsort((times[rows], units[rows]))]
        _require_distinct(table, names, times, units, rows, within)
        is_next = follows(times[rows], units[rows])
    same_unit = np.diff(units[rows]) == 0
    previous = np.full(table.n_rows, NO_ROW)
    previous[rows[1:][is_next & same_unit]] = rows[:-1][is_next & same_unit]
    return previous, rows[1:][~is_next & same_unit].tolist()


def periods(times: Array) -> Array:
    """Times as numbers, on which months and years are each of one length."""
    if times.dtype.kind != "M":
        return times
    known = np.unique(times[~np.isnat(times)])
    by_month = len(known) > 1 and len(np.unique(known.astype("datetime64[M]"))) == len(known)
    counted = times.astype("datetime64[M]") if by_month else times
    return np.where(np.isnat(times), np.nan, counted.astype(np.int64))


def places_by_unit(units: Array) -> Array:
    """Each row's place once the table is sorted by unit."""
    return np.asarray(np.argsort(np.argsort(units, kind="stable")))


def follows(times: Array, units: Array) -> Array:
    """Whether each time, from the second on, is one period after that before it."""
    intervals = np.diff(periods(times))
    same_unit = np.diff(units) == 0
    if not same_unit.any():
        return np.zeros(len(intervals), bool)
    if times.dtype.kind == "M":
        days = times.astype("datetime64[D]")
        weekdays = np.busday_count(days[:-1], days[1:])
        is_daily = _usual(weekdays[same_unit]) == 1 and np.diff(days)[same_unit].astype(int).min() > 0
        if is_daily and np.is_busday(days).all():
            return np.asarray(weekdays <= _MAX_WEEKDAYS)
    return np.asarray(intervals <= _GAP * _usual(intervals[same_unit]))


def _usual(intervals: Array) -> float:
    return float(np.quantile(intervals, 0.5, method="lower"))


def _require_times(table: RawTable, names: list[str], times: Array, rows: Array) -> None:
    for row in rows[np.isnan(times[rows])].tolist():
        if text := _written(table, names, row):
            raise InputError(f"{'/'.join(names)} is {text[:40]!r} in row {row + 1}, which cannot be read as a time.")


def _written(table: RawTable, names: list[str], row: int) -> str:
    return " ".join(table[name].text(row) for name in names).strip()


def _require_distinct(
    table: RawTable, names: list[str], times: Array, units: Array, rows: Array, within: str | None
) -> None:
    repeats = np.flatnonzero((times[rows[1:]] == times[rows[:-1]]) & (np.diff(units[rows]) == 0))
    if not len(repeats):
        return
    first, second = rows[repeats[0] : repeats[0] + 2].tolist()
    advice = "Leave one out" if within else "In a panel, name the column of units (within). Otherwise leave one out"
    raise InputError(
        f"Rows {first + 1} and {second + 1} have the same {listing(names)}, {_written(table, names, first)}, so "
        f"neither comes first. {advice}, or name another column as the time."
    )


def _counts_time(numbers: Array) -> bool:
    """Whether they only rise or only fall, or go in even steps, as a clock does and a time taken does not."""
    known = numbers[np.isfinite(numbers)]
    intervals = np.diff(np.unique(known))
    if not len(intervals):
        return False
    changes = np.diff(known)
    return bool((changes > 0).all() or (changes < 0).all() or np.allclose(intervals, intervals[0]))
