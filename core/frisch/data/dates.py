"""Dates as people write them: ISO, 1/31/2020, 31.1.2020, 2020Q1, 2020M03, Jan 2020."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from frisch.base.arrays import Array
from frisch.base.errors import InputError

Order = Literal["day_first", "month_first"]
UNIT = "datetime64[us]"
_MONTH = np.timedelta64(1, "M")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?:[ T,]+(\d.*))?")
# Each has a year, and perhaps a part of it that is so many months long.
_PERIODS = {
    re.compile(r"(?P<year>\d{4})(?: \[YR\d+\])?"): 12,
    re.compile(r"(?P<year>\d{4})[-: ]?[HS](?P<part>[12])", re.I): 6,
    re.compile(r"(?P<year>\d{4})[-: ]?Q0?(?P<part>[1-4])", re.I): 3,
    re.compile(r"(?P<part>[1-4])Q[-/ ]?(?P<year>\d{4})", re.I): 3,
    re.compile(r"Q(?P<part>[1-4])[-/ ]?(?P<year>\d{4})", re.I): 3,
    re.compile(r"(?P<year>\d{4})(?:[-: ]?M|[-/.:])(?P<part>0?[1-9]|1[0-2])", re.I): 1,
    re.compile(r"(?P<year>(?:1[89]|20)\d\d)(?P<part>0[1-9]|1[0-2])"): 1,
    re.compile(r"(?P<part>0?[1-9]|1[0-2])[-/.](?P<year>\d{4})"): 1,
}
_NAMED_MONTH = re.compile(r"(?P<month>[A-Za-z]{3,9})\.?[- ]?(?P<year>\d{4}|\d\d)")
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_HAS_YEAR = re.compile(r"\d{4}|\d\d?[- ]?[A-Za-z]{3,9}[- ]?\d\d")
_WEEK = re.compile(r"(\d{4})-?W(0?[1-9]|[1-4]\d|5[0-3])")
_ZONED = re.compile(r"(.*?(\d\d?:[\d:.]+)) ?(Z|UTC|[-+]\d\d:?\d\d)")
# As in POSIX, a year of two digits from this one on is in the 1900s.
_PIVOT = 69


class AmbiguousDates(InputError):
    """The day and the month could be either way round."""


def parse_dates(texts: Sequence[str], order: Order | None = None) -> tuple[Array, Order | None]:
    """The start of each date, or NaT where the text is none, and the order of day and month if that came into it.

    Without `order`, a day above 12 settles it; or else dots, which go with the day first; or else even spacing.
    """
    texts = _local([text.strip() for text in texts])
    matches = [match for match in map(_YEAR_LAST.fullmatch, texts) if match]
    if not matches or order:
        return _parsed(texts, order or "day_first"), order
    day_first = next((match[0] for match in matches if int(match[1]) > 12), None)
    month_first = next((match[0] for match in matches if int(match[3]) > 12), None)
    if day_first and month_first:
        raise InputError(f"{day_first} has the day first, and {month_first} the month. Write all dates one way.")
    if month_first:
        return parse_dates(texts, "month_first")
    if day_first or matches[0][2] == ".":
        return parse_dates(texts, "day_first")
    by_day, by_month = _parsed(texts, "day_first"), _parsed(texts, "month_first")
    doubtful = next((match[0] for match in matches if int(match[1]) != int(match[3])), None)
    if doubtful is None:
        return by_day, None
    if _is_even(by_day) == _is_even(by_month):
        raise AmbiguousDates(f"{doubtful} could have the day or the month first.")
    return (by_day, "day_first") if _is_even(by_day) else (by_month, "month_first")


def date_span(text: str, order: Order | None = None) -> tuple[np.datetime64, np.datetime64]:
    """The first moment of a year, quarter, month, week or day, and the first moment after it."""
    text = text.strip()
    if period := _period(text):
        start, n_months = period
        return start.astype(UNIT), (start + n_months * _MONTH).astype(UNIT)
    try:
        start = parse_dates([text], order)[0][0]
    except AmbiguousDates as error:
        raise InputError(f"{error} Write the year first, as in 2020-03-31.") from None
    if np.isnat(start):
        raise InputError(f"{text!r} is not a date. Write one such as 2020, 2020Q1, 2020-03 or 2020-03-31.")
    if ":" in text:
        return start, start + np.timedelta64(1, "us")
    return start, start + np.timedelta64(7 if _WEEK.fullmatch(text) else 1, "D")


def _local(texts: list[str]) -> list[str]:
    """Without their time zones, so that each keeps its date. Times of day in several zones are left to go by UTC."""
    matches = [match for match in map(_ZONED.fullmatch, texts) if match]
    if len({match[3] for match in matches}) > 1 and any(match[2].strip("0:.") for match in matches):
        return texts
    local = {match[0]: match[1] for match in matches}
    return [local.get(text, text) for text in texts]


def _parsed(texts: Sequence[str], order: Order) -> Array:
    import pandas as pd

    written = pd.Series([_year_first(text, order) for text in texts], dtype=object)
    dates: Array = pd.to_datetime(written, format="ISO8601", errors="coerce", utc=True).to_numpy(UNIT, copy=True)
    others = [i for i in np.flatnonzero(np.isnat(dates)).tolist() if _HAS_YEAR.search(written[i])]
    # pandas would turn 2020-13-01 round, to make a date of it.
    others = [i for i in others if re.search("[A-Za-z:]", written[i])]
    if others:
        dates[others] = pd.to_datetime(written[others], format="mixed", errors="coerce", utc=True).to_numpy(UNIT)
    return dates


def _year_first(text: str, order: Order) -> str:
    if match := _YEAR_LAST.fullmatch(text):
        day, month = (match[1], match[3]) if order == "day_first" else (match[3], match[1])
        return f"{_year(match[4])}-{int(month):02}-{int(day):02} {match[5] or ''}".strip()
    if match := _WEEK.fullmatch(text):
        # The first week is the one with 4 January in it.
        monday = np.busday_offset(f"{match[1]}-01-04", 0, roll="backward", weekmask="Mon")
        return str(monday + np.timedelta64(int(match[2]) - 1, "W"))
    if len(text) < 16 and (period := _period(text)):
        return f"{period[0]}-01"
    return text


def _period(text: str) -> tuple[np.datetime64, int] | None:
    """Its first month, and how many months it has."""
    for pattern, n_months in _PERIODS.items():
        if match := pattern.fullmatch(text):
            part = int(match.groupdict().get("part", 1))
            return np.datetime64(match["year"], "M") + (part - 1) * n_months * _MONTH, n_months
    match = _NAMED_MONTH.fullmatch(text)
    if match and (month := month_named(match["month"])):
        return np.datetime64(_year(match["year"]), "M") + (month - 1) * _MONTH, 1
    return None


def month_named(text: str) -> int | None:
    """The number, from 1, of a month in English, of which three letters will do."""
    start = text.lower().removesuffix(".")
    return next((month for month, name in enumerate(_MONTHS, 1) if len(start) > 2 and name.startswith(start)), None)


def _year(digits: str) -> str:
    if len(digits) == 4:
        return digits
    return f"19{digits}" if int(digits) >= _PIVOT else f"20{digits}"


def _is_even(dates: Array) -> bool:
    """Whether no interval is far longer than the usual one. Months read as days leave most of each year out."""
    intervals = np.diff(np.unique(dates[~np.isnat(dates)])).astype(float)
    return len(intervals) > 1 and bool(intervals.max() < 8 * np.median(intervals))
