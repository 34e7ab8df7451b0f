"""Steps that transform variables: logs, differences, returns, trends, standard scores and lags."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from frisch.base.arrays import Array, frozen
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.options import Option
from frisch.base.wording import count, listing
from frisch.data.conversion import require_few_enough
from frisch.data.dates import Order
from frisch.data.steps.outcome import Outcome
from frisch.data.table import NO_WORD, RawTable, TableColumn
from frisch.data.time import NO_ROW, column_dates, find_times, periods, places_by_unit, previous_rows
from frisch.data.values import value_codes

# The words for each transformation, and the methods of _Series that make it up.
_TRANSFORMS = {
    "log": ("logs", ("log",)),
    "difference": ("differences", ("difference",)),
    "log_difference": ("log differences", ("log", "difference")),
    "return": ("returns", ("relative_change",)),
    "detrend": ("deviations from a linear trend", ("detrend",)),
    "standardize": ("standard scores", ("standardize",)),
    "second_difference": ("second differences", ("difference", "difference")),
    "log_second_difference": ("second differences of logs", ("log", "difference", "difference")),
    "return_difference": ("changes in returns", ("relative_change", "difference")),
    "fred": ("the file's own transformations", ()),
}
# McCracken and Ng's codes, in FRED-MD and FRED-QD. Code 1 leaves a series as it is.
FRED_CODES = {
    2: "difference",
    3: "second_difference",
    4: "log",
    5: "log_difference",
    6: "log_second_difference",
    7: "return_difference",
}
Variables = Annotated[
    Sequence[str] | None, Option("Variables", "The variables to change.", unset="all in use", kind="variables")
]
Within = Annotated[
    str | None,
    Option("Within", "In a panel, the column of units. Each is taken on its own.", unset="one series", kind="column"),
]
Time = Annotated[
    str | None,
    Option(
        "Time",
        "The column that puts the rows in order. If none is found, the table's own order is used.",
        advanced=True,
        kind="column",
    ),
]


def transform(
    table: RawTable,
    *,
    how: Annotated[
        Literal[
            "log",
            "difference",
            "log_difference",
            "return",
            "detrend",
            "standardize",
            "second_difference",
            "log_second_difference",
            "return_difference",
            "fred",
        ],
        Option(
            "Take",
            "A difference or a return is from the period before. The file's own are FRED-MD's codes.",
            choices={how: words for how, (words, _) in _TRANSFORMS.items()},
        ),
    ] = "log",
    variables: Variables = None,
    within: Within = None,
    time: Time = None,
    without_logs: Annotated[
        Sequence[str],
        Option(
            "No logs of", "Rates and balances, which skip the log and have the rest.", advanced=True, kind="variables"
        ),
    ] = (),
) -> Outcome:
    """Transform variables. Their names stay."""
    series = _Series(table, time, within)
    in_time = how not in ("log", "standardize")
    columns, keys = series.columns(variables, in_time)
    if how == "fred":
        columns = [column for column in columns if column.transform_code in FRED_CODES]
    if not columns:
        raise InputError("These variables have no codes to apply. FRED-MD gives them in a row headed 'Transform:'.")
    changed = []
    for column in columns:
        numbers = np.where(table.mask, column.numbers, np.nan)
        for method in methods_for(column, how, without_logs):
            numbers = getattr(series, method)(numbers, column.name)
        changed.append(column.transformed(numbers))
    description = series.describe(_TRANSFORMS[how][0].capitalize(), columns)
    if plain := [
        column.name for column in columns if column.name in without_logs and "log" in methods_for(column, how)
    ]:
        description += f", with no logs of {listing(plain, 3)}"
    return Outcome(table.with_columns(*changed), series.notes, description, removed=keys)


def methods_for(column: TableColumn, how: str, without_logs: Sequence[str] = ()) -> list[str]:
    """What `transform` does to this column, in order."""
    own = FRED_CODES.get(column.transform_code, how) if how == "fred" else how
    return [method for method in _TRANSFORMS[own][1] if method != "log" or column.name not in without_logs]


def untransformed_notes(table: RawTable, names: Sequence[str]) -> list[Note]:
    """An offer to apply the file's own codes, while any variable still has one."""
    n_coded = sum(column.transform_code in FRED_CODES for column in table.named(names))
    if not n_coded:
        return []
    text = f"The file says how to make {count(n_coded, 'variable')} stationary. In levels, trends pass for factors."
    remedy = Remedy("Apply the file's own transformations", "add_step", {"step": "transform", "how": "fred"})
    return [Note(text, remedy, code="transform_codes")]


def lags(
    table: RawTable,
    *,
    variables: Variables = None,
    lags: Annotated[int, Option("Lags", "Add every lag from 1 up to this one.", minimum=1, maximum=1000)] = 1,
    within: Within = None,
    time: Time = None,
) -> Outcome:
    """Add earlier values as new variables, named as in gdp_lag1."""
    series = _Series(table, time, within)
    columns, keys = series.columns(variables, in_time=True)
    require_few_enough(len(columns) * (lags + 1))
    added = []
    for column in columns:
        numbers = column.numbers
        for lag in range(1, lags + 1):
            numbers = series.earlier(numbers)
            added.append(TableColumn(f"{column.name}_lag{lag}", frozen(numbers[:, None])))
        if np.isnan(numbers).all():
            raise InputError(f"No row has a value of {column.name} from {count(lags, 'period')} before.")
    description = series.describe("Lag 1" if lags == 1 else f"Lags 1 to {lags}", columns)
    names = tuple(column.name for column in added)
    return Outcome(table.with_new_columns(*added), series.notes, description, names, keys)


def dates(
    table: RawTable,
    *,
    column: Annotated[str, Option("Column", "The column of dates.", kind="column")],
    order: Annotated[
        Order,
        Option(
            "Order",
            "How a date such as 1/2/2020 is meant.",
            choices={"day_first": "day first", "month_first": "month first"},
        ),
    ] = "day_first",
) -> Outcome:
    """Say whether the day or the month comes first, where the dates do not show it."""
    source = table[column]
    found = column_dates(source, order)[0]
    words = order.replace("_", " ")
    for row in np.flatnonzero(np.isnat(found) & table.mask).tolist():
        if text := source.text(row):
            raise InputError(f"{column} is {text[:40]!r} in row {row + 1}, which is no date with the {words}.")
    texts = np.where(np.isnat(found), "", np.datetime_as_string(found, "auto")).tolist()
    rewritten = replace(TableColumn.of_texts(column, texts, "date"), label=source.label)
    return Outcome(table.with_columns(rewritten), (), f"Dates in {column} have the {words}", removed=(column,))


class _Series:
    """Operations on the numbers of a table's columns, which are NaN in the rows that are left out."""

    def __init__(self, table: RawTable, time: str | None, within: str | None) -> None:
        self._table = table
        self._time = time
        self._within = within
        self.notes: tuple[Note, ...] = ()

    def columns(self, variables: Sequence[str] | None, in_time: bool) -> tuple[list[TableColumn], tuple[str, ...]]:
        """Those to transform, and the names of those that give the unit and the time. These are left as they are."""
        keys = [self._table[self._within].name] if self._within else []
        if in_time:
            keys += find_times(self._table, self._time)[0]
        columns = [column for column in self._table.measured(variables) if column.name not in keys]
        if not columns:
            raise InputError(f"There is nothing to transform, since the rows are put in order by {listing(keys)}.")
        return columns, tuple(keys)

    def describe(self, words: str, columns: Sequence[TableColumn]) -> str:
        names = listing(column.name for column in columns) if len(columns) <= 3 else count(len(columns), "variable")
        return f"{words} of {names}" + (f", within each {self._within}" if self._within else "")

    def log(self, numbers: Array, name: str) -> Array:
        self._refuse((numbers.real <= 0) | (np.abs(numbers.imag) > 0), numbers, name, "only a number above 0 has a log")
        return np.asarray(np.log(numbers))

    def difference(self, numbers: Array, name: str) -> Array:
        self._refuse(np.isinf(numbers), numbers, name, "only a finite number has a difference")
        return np.asarray(numbers - self.earlier(numbers))

    def relative_change(self, numbers: Array, name: str) -> Array:
        is_base = np.zeros(len(numbers), bool)
        is_base[self._previous[(self._previous != NO_ROW) & ~np.isnan(numbers)]] = True
        self._refuse(is_base & (numbers == 0), numbers, name, "there is no return from 0")
        return np.asarray(self.difference(numbers, name) / self.earlier(numbers))

    def detrend(self, numbers: Array, name: str) -> Array:
        self._refuse(np.isinf(numbers), numbers, name, "only finite numbers have a trend")
        clock = self._centered(np.where(np.isnan(numbers), np.nan, self._clock))
        centered = self._centered(np.where(np.isnan(clock), np.nan, numbers))
        spread = self._means(clock**2)
        return np.asarray(centered - clock * self._means(clock * centered) / np.where(spread > 0, spread, np.nan))

    def standardize(self, numbers: Array, name: str) -> Array:
        self._refuse(np.isinf(numbers), numbers, name, "only a finite number has a standard score")
        centered = self._centered(numbers)
        variances = self._means(np.abs(centered) ** 2)
        is_flat = (variances <= 1e-28 * self._means(np.abs(numbers) ** 2)) & ~np.isnan(numbers)
        self._refuse(is_flat, numbers, name, "it does not vary" + (f" in that {self._within}" if self._within else ""))
        cases = self._weights if self._table.has_frequencies else self._weights > 0
        n_cases = self._sums(cases * ~np.isnan(numbers))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(centered / np.sqrt(variances * n_cases / (n_cases - 1)))

    def earlier(self, numbers: Array) -> Array:
        return np.where(self._previous == NO_ROW, np.nan, numbers[self._previous])

    @cached_property
    def _previous(self) -> Array:
        previous, after_gaps = previous_rows(self._table, self._time, self._within)
        if (previous == NO_ROW).all():
            raise InputError("No row comes just after another in time, so none has an earlier value.")
        if after_gaps:
            rows = listing([*map(self._table.row_label, after_gaps[:4]), *after_gaps[4:]], 4)
            self.notes = (Note(f"There is a gap in time before {rows}. No value is taken across it.", code="time_gap"),)
        return previous

    @cached_property
    def _clock(self) -> Array:
        times = find_times(self._table, self._time)[1]
        if times is not None:
            return periods(times)
        return places_by_unit(self._units).astype(float)

    @cached_property
    def _units(self) -> Array:
        return value_codes(self._table[self._within])[0] if self._within else np.zeros(self._table.n_rows, int)

    @cached_property
    def _weights(self) -> Array:
        return self._table.row_weights()

    def _sums(self, numbers: Array) -> Array:
        """In each row, the sum over its unit."""
        places = self._units - NO_WORD
        sums = np.zeros(places.max() + 1, np.result_type(numbers, float))
        np.add.at(sums, places, np.where(np.isnan(numbers), 0, numbers))
        sums[0] = np.nan
        return np.asarray(sums[places])

    def _means(self, numbers: Array) -> Array:
        with np.errstate(invalid="ignore"):
            return np.asarray(self._sums(self._weights * numbers) / self._sums(self._weights * ~np.isnan(numbers)))

    def _centered(self, numbers: Array) -> Array:
        return np.asarray(numbers - self._means(numbers))

    def _refuse(self, faults: Array, numbers: Array, name: str, reason: str) -> None:
        rows = np.flatnonzero(faults)
        if len(rows):
            more = f" The same goes for {count(len(rows) - 1, 'more row')}." if len(rows) > 1 else ""
            text = f"{name} is {numbers[rows[0]]:g} in {self._table.row_label(int(rows[0]))}, and {reason}.{more}"
            raise InputError(text, Remedy(f"Leave out {name}", "untick", {"variables": [name]}))
