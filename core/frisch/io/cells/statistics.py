"""The files of SPSS, Stata and SAS, with their labels, dates and case weights."""

import codecs
import re
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.io.cells.grid import Stack, Vocabulary, without_words
from frisch.io.cells.reading import CHOOSE_ENCODING, Declared, Reading, Sheet, unknown_encoding
from frisch.io.cells.typed import date_cells, dates_since, text_cells, typed_sheet

READERS = {".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}
_CHUNK_CELLS = 200_000
_DAY = 86_400
# For each program: its epoch, and the seconds in a unit of each format of dates. With 0 the number is kept as it is.
_SPSS_DATES = "1582-10-14", {r"[AEJS]?DATE.*|YMDHMS.*|(QYR|MOYR|WKYR).*": 1, r"[DM]?TIME.*": 0}
_STATA_DATES = "1960-01-01", {r"%-?t[cC].*": 0.001, r"%-?t?d.*": _DAY, r"%-?t[wmqhy].*": 0}
_SAS_DATES = (
    "1960-01-01",
    {
        r"DATETIME.*|DATEAMPM.*|(E|B|IS)8601DT.*": 1,
        r"(DATE|WEEKDATE|WORDDATE|MONYY|DDMMYY|MMDDYY|YYMMDD|(E|B|IS)8601DA).*": _DAY,
        r"(TIME|HHMM|TOD).*": 0,
    },
)
_DATES: dict[str, tuple[str, Any]] = {
    "sav": _SPSS_DATES,
    "por": _SPSS_DATES,
    "dta": _STATA_DATES,
    "sas7bdat": _SAS_DATES,
    "xport": _SAS_DATES,
}
_SPSS_HEADER_SIZE = 176


def statistics_file(path: Path, reading: Reading, kind: str) -> Sheet:
    """Declared missing values are gaps. Text is in the file's own encoding, unless the user names another."""
    from pyreadstat import ReadstatError

    encoding = reading.settle("encoding", None)
    try:
        return _sheet(path, kind, encoding, reading)
    except (ReadstatError, UnicodeError) as error:
        if encoding or not re.search("encoding|codec", str(error)):
            raise
    text = "Some text is not in the encoding that the file declares. Its stray characters are shown as �."
    reading.note(text, CHOOSE_ENCODING, code="stray_bytes")
    return _sheet(path, kind, "utf_8", reading)


def _sheet(path: Path, kind: str, encoding: str | None, reading: Reading) -> Sheet:
    """In chunks, as the library holds the GIL."""
    import pyreadstat

    load = partial(getattr(pyreadstat, f"read_{kind}"), str(path), output_format="dict")
    decoded: Callable[[str], str] = str
    if encoding and kind != "por":
        try:
            codecs.lookup(encoding)
        except LookupError:
            raise unknown_encoding(encoding) from None
        # Latin-1 hands the bytes over as they are. The library would want iconv's names, and stop at a stray byte.
        load = partial(load, encoding="ISO-8859-1")
        decoded = partial(_recoded, encoding=encoding)
    about = load(metadataonly=True)[1]
    names = about.column_names
    if not names:
        raise InputError(f"{path.name} has no variables.")
    numeric = [name for name in names if about.readstat_variable_types[name] != "string"]
    reading.require_narrow(len(numeric))
    epoch, formats = _DATES[kind]
    units = {name: _date_unit(about.original_variable_types.get(name) or "", formats) for name in numeric}
    vocabulary = Vocabulary(reading.options["decimal"])

    def cells(name: str, column: Any) -> Array:
        if name not in units:
            return text_cells((text and decoded(text) for text in column), vocabulary)
        numbers = without_words(np.array(column, float))
        unit = units[name]
        return date_cells(dates_since(epoch, numbers * unit), vocabulary) if unit else numbers

    n_rows = about.number_rows
    stack = Stack(vocabulary, vocabulary.heading(map(decoded, names)))
    # A chunk costs as much again as skipping the rows before it, so their number is limited.
    size = max(_CHUNK_CELLS // len(names), (n_rows or 0) // 50, 1)
    done = 0
    while n_rows is None or done < n_rows:
        reading.step("Reading", done / n_rows if n_rows else None)
        columns = load(row_offset=done, row_limit=size, disable_datetime_conversion=True)[0]
        block = np.column_stack([cells(name, columns[name]) for name in names])
        stack.add(block)
        done += size
        if len(block) < size:
            break
    roles = dict.fromkeys(names, "text") | {name: "" if unit is None else "date" for name, unit in units.items()}
    if kind == "sav" and (weight := _weight_position(path)) is not None:
        roles[numeric[weight]] = "weight"
    declared = [
        Declared(roles[name], decoded(label or ""), _value_labels(about, name, decoded))
        for name, label in zip(names, about.column_labels, strict=True)
    ]
    return typed_sheet(stack.values, vocabulary, declared)


def _recoded(text: str, encoding: str) -> str:
    return text.encode("latin_1", "replace").decode(encoding, "replace")


def _date_unit(written: str, formats: dict[str, Any]) -> float | None:
    return next((unit for pattern, unit in formats.items() if re.fullmatch(pattern, written)), None)


def _value_labels(about: Any, name: str, decoded: Callable[[str], str]) -> dict[float, str]:
    labels = about.variable_value_labels.get(name, {})
    return {float(value): decoded(label) for value, label in labels.items() if not isinstance(value, str)}


def _weight_position(path: Path) -> int | None:
    """Which of the numeric variables of an SPSS file weights its cases. The library does not say.

    The header gives its number among the dictionary's records, of which a long string takes several.
    """
    with path.open("rb") as stream:
        header = stream.read(_SPSS_HEADER_SIZE)
        order = "<" if header[64] else ">"
        (record,) = struct.unpack_from(f"{order}i", header, 76)
        widths = []
        for _ in range(record):
            tag, width, has_label, n_missing = struct.unpack(f"{order}4i16x", stream.read(32))
            if tag != 2:
                return None
            widths.append(width)
            (label_size,) = struct.unpack(f"{order}i", stream.read(4)) if has_label else (0,)
            stream.seek(-(-label_size // 4) * 4 + 8 * abs(n_missing), 1)
    return widths.count(0) - 1 if widths and not widths[-1] else None
