"""What each column of a table is: a variable, an identifier, a date, text and so on."""

import re

import numpy as np

from frisch.base.arrays import Array, column_counts
from frisch.base.errors import InputError
from frisch.data.table import RawTable
from frisch.data.time import find_times
from frisch.data.time_parts import has_parts
from frisch.io.cells.grid import NUMBER, TEXT, Grid
from frisch.io.cells.numbers import Decimal, are_choices, is_number, strip_units
from frisch.io.tables.header import DATE, in_steps
from frisch.io.tables.layout import Layout
from frisch.io.tables.surveys import survey_records

_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|identifier)|id[\W_].*|(subj(ect)?|case|resp(ondent)?|participant|person|patient|user|record"
    r"|student)[\W_]?(id|no\.?|nr\.?|num(ber)?)|[ps]id|rownames?|unnamed: 0(\.\d)?|\.\.\.1)|.*[a-z](ID|Id)"
)
# These name an identifier only if the numbers below them differ or never fall: SNR may be a rating.
_SHORT_IDENTIFIER = re.compile(r"(?i)[ps][\W_]?(no\.?|nr\.?|num(ber)?)")
# And these only if they never fall.
_COUNTER = re.compile(
    r"(?i)subj(ect)?|case|resp(ondent)?|participant|person|patient|student|record|sample|index|idx|row|obs(ervation)?"
    r"|no\.?|nr\.?|number|#|serial|seqn?"
)
_DATE_NAME = re.compile(r"(?i)(.*[\W_])?(date|datum|datetime|timestamp)([\W_].*)?|(?-i:.*[a-z]Date)")
PERIOD = re.compile(r"(?:19|20)\d\d(?: \[YR\d+\]|[- ]?[QM]\d\d?)")
_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}")
# LimeSurvey writes this among the codes of a list of choices.
_OTHER_CHOICE = "-oth-"
SAMPLE_ROWS = 1000
TIME_PART = "part of the time"
_MIN_TIMED_ROWS = 6


def column_roles(layout: Layout, names: list[str]) -> list[str]:
    """Each column's role: "number" if it may be a variable, and otherwise why it is not."""
    body = layout.body
    n_words = column_counts(body.kinds == TEXT)
    n_gaps = column_counts(body.kinds != NUMBER)
    top = body.take(slice(SAMPLE_ROWS))
    records = survey_records(names)
    roles = []
    for j, name in enumerate(names):
        # In a table that was turned, the first column may be the years or numbers that headed it.
        headed_it = j == 0 and body.transposed and body.height > 3 and in_steps(top.values[:, 0].real)
        unnamed = j == 0 and body.width > 1 and layout.headed and (headed_it or not layout.headings[0])
        if n_gaps[j] == body.height and not n_words[j]:
            roles.append("empty")
        elif layout.declaration(j).role in ("date", "weight", "identifier"):
            roles.append(layout.declaration(j).role)
        elif _is_identifier(top.values[:, j].real, name, unnamed):
            roles.append("identifier")
        elif name in records:
            roles.append("survey record")
        elif _DATE_NAME.fullmatch(name) and not (top.values[:, j].real < 10_000).any():
            roles.append("date")
        elif n_words[j] > body.height - n_gaps[j]:
            words = body.texts(body.values[body.kinds[:, j] == TEXT, j][:50])
            role = _kind_of_words(words, body.vocabulary.decimal)
            roles.append("text" if role == "number" and layout.declaration(j).role else role)
        else:
            roles.append("text" if n_words[j] and _holds_choices(top, j) else "number")
    return roles


def time_parts(table: RawTable, variables: list[str]) -> list[str]:
    """Those of the variables that only date the rows, as year and quarter do where the rows are in their order."""
    if not has_parts(variables):
        return []
    try:
        names, times = find_times(table)
    except InputError:
        return []
    if times is None or len(names) < 2 or set(names) >= set(variables):
        return []
    known = times[~np.isnan(times)]
    in_order = (known[1:] > known[:-1]).all() or (known[1:] < known[:-1]).all()
    return [name for name in names if name in variables] if in_order and len(known) >= _MIN_TIMED_ROWS else []


def _holds_choices(top: Grid, column: int) -> bool:
    """Whether the numbers are only the codes of choices, as cells such as '1,3' or '-oth-' among them show."""
    words = top.texts(top.values[top.kinds[:, column] == TEXT, column])
    whole = not (top.values[top.kinds[:, column] == NUMBER, column].real % 1).any()
    return whole and (_OTHER_CHOICE in words or are_choices(words))


def _is_identifier(cells: Array, name: str, unnamed: bool) -> bool:
    sure = _IDENTIFIER.fullmatch(name)
    unnamed = unnamed or bool(_SHORT_IDENTIFIER.fullmatch(name))
    if not (sure or unnamed or _COUNTER.fullmatch(name) or name == "X"):
        return False
    numbers = cells[np.isfinite(cells)]
    if (numbers % 1).any():
        return False
    if name == "X":
        return len(cells) > 7 and counts_rows(cells)
    distinct = len(np.unique(numbers)) == len(numbers)
    return bool(sure or (unnamed and distinct) or (len(numbers) and (np.diff(numbers) >= 0).all()))


def counts_rows(cells: Array) -> bool:
    return bool(cells[0] in (0, 1) and (np.diff(cells) == 1).all())


def _kind_of_words(words: list[str], decimal: Decimal) -> str:
    """A wordy column's role: "number" if most are numbers after all, with a unit or the other decimal mark."""
    if all(DATE.fullmatch(word) or PERIOD.fullmatch(word) for word in words):
        return "date"
    if are_choices(words) or all(map(_ADDRESS.fullmatch, words)):
        return "text"
    numbers = [word for word in words if is_number(word)]
    units = {dressed.unit for word in numbers if (dressed := strip_units(word, decimal))} - {""}
    codes = len(units) > 1 and not any(set(word) & set("., ") for word in numbers)
    # A few answers such as '6 months' and '2 years', again and again, are categories.
    codes = codes or (len(units) > 1 and 3 * len(set(words)) <= len(words))
    return "number" if 2 * len(numbers) > len(words) and not codes else "text"
