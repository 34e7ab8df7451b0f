"""The steps that set aside what cannot be data, and notes on what only may not be."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from frisch.base.arrays import Array, row_blocks
from frisch.base.notes import Note, Remedy
from frisch.base.options import Option
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.base.wording import listing
from frisch.data.screening.codes import CODES, FAR_CODE, NINES, inner_part, labelled_non_answers, outlying_codes
from frisch.data.screening.levels import MAX_RATING, Levels, Suspect
from frisch.data.screening.slips import NEAR, slips_among
from frisch.data.steps.cells import cells_named
from frisch.data.steps.registry import PreparationStep, Steps
from frisch.data.table import RawTable, TableColumn

Screen = Annotated[
    bool,
    Option(
        "Set aside slips",
        "Treat as missing the cells that cannot be data, such as a 55 among ratings, a code such as -99, "
        'or an answer labelled "Don\'t know".',
    ),
]
_SAMPLE_ROWS = 4000
_SORTED_ROWS = 1000
# A value in more cells than this is set aside as a code, and not cell by cell.
_MAX_LISTED = 5
# Whole numbers from 0 to this hold no customary code, and none is far enough from the others to be a slip.
_MAX_PLAIN_RATING = 7
_MIN_ITEMS = 4
_RARE_ANSWER = 0.05


class Screening(NamedTuple):
    """`low` and `high` are the ends of each column once the `steps` are applied, or NaN if it is then empty."""

    steps: Steps
    notes: tuple[Note, ...]
    codes: tuple[float, ...]
    low: Array
    high: Array


def screen(
    table: RawTable,
    names: Sequence[str],
    noted: Sequence[str] | None = None,
    *,
    trust_codes: bool = True,
    on_step: OnStep = ignore_step,
) -> Screening:
    """Look through these columns. Doubts are raised only for the `noted` ones, by default all.

    Unless `trust_codes`, a customary code is only doubted, as suits a user who has named the codes.
    """
    values = table.numbers(names)
    if np.iscomplexobj(values) and values.imag.any():
        return unscreened(table, names)
    values = values.real
    low, high = _ranges(values)
    sample = values[:: -(-len(values) // _SAMPLE_ROWS)]
    columns = table.named(names)
    labelled = np.array([bool(column.value_labels) for column in columns])
    found: dict[int, list[Suspect]] = defaultdict(list)
    codes = set()
    looks = _need_a_look(sample, low, high)
    looks[_plain_ratings(values, np.flatnonzero(looks & (low >= 0) & (high <= _MAX_PLAIN_RATING)))] = False
    for j in np.flatnonzero(labelled | looks).tolist():
        on_step(Step(stage="Looking for slips", fraction=j / len(names)))
        suspects, levels = suspects_in(columns[j])
        codes |= {suspect.value for suspect in suspects if suspect.sure and suspect.reason == FAR_CODE}
        if not trust_codes:
            suspects = [suspect._replace(sure=suspect.sure and suspect.reason != FAR_CODE) for suspect in suspects]
        found[j] = suspects
        left = levels.without([suspect.value for suspect in suspects if suspect.sure]).values
        low[j], high[j] = left[[0, -1]] if len(left) else (np.nan, np.nan)
    for j, code in (*_codes_within(sample, low, high, codes), *_unanswered_zeros(sample, low, high)):
        if code not in columns[j].value_labels and all(code != other.value for other in found[j]):
            found[j].append(Suspect(code, FAR_CODE, sure=False))
    by_name = {names[j]: found[j] for j in sorted(found)}
    steps = _steps(table, by_name, sure=True)
    if noted is not None:
        by_name = {name: by_name[name] for name in noted if name in by_name}
    doubts = _steps(table, by_name, sure=False)
    notes = tuple(_doubt(table, step) for step in doubts)
    return Screening(tuple(map(PreparationStep.of, steps)), notes, tuple(sorted(codes)), low, high)


def unscreened(table: RawTable, names: Sequence[str]) -> Screening:
    return Screening((), (), (), *_ranges(table.numbers(names)))


def suspects_in(column: TableColumn) -> tuple[list[Suspect], Levels]:
    """What is or may be wrong in one column, with all its levels. A value with an ordinary label is never suspect."""
    numbers = np.ascontiguousarray(column.numbers.real)
    every = Levels(*np.unique(numbers[~np.isnan(numbers)], return_counts=True))
    reasons = {value: f'it is labelled "{label}"' for value, label in labelled_non_answers(column.value_labels).items()}
    reasons |= dict.fromkeys([-np.inf, np.inf], "it is not a finite number")
    certain = [Suspect(float(value), reason) for value, reason in reasons.items() if value in every.values]
    levels = every.without([suspect.value for suspect in certain])
    if len(levels.values) < 2:
        return certain, every
    with np.errstate(all="ignore"):
        slips = slips_among(levels.take(inner_part(levels)), numbers)
        codes = list(outlying_codes(levels.without([slip.value for slip in slips if slip.sure])))
    return certain + [suspect for suspect in codes + slips if suspect.value not in column.value_labels], every


def _ranges(values: Array) -> tuple[Array, Array]:
    """The least and greatest value of each column. NumPy reduces long rows faster, so rows are laid side by side."""
    n, side_by_side = values.shape[1], 64
    even = len(values) // side_by_side * side_by_side if values.flags.c_contiguous and 0 < n < 1000 else 0
    if even:
        joined = values[:even].reshape(-1, side_by_side * n)
        values = np.vstack([*(end.reduce(joined).reshape(-1, n) for end in (np.fmin, np.fmax)), values[even:]])
    return np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)


def _need_a_look(sample: Array, low: Array, high: Array) -> Array:
    """Whether each column's ends leave room for a suspect. This spares sorting the others."""
    # Up to half of the cells may hold one fill value, so the quartiles are measured on each side apart.
    lower, middle, upper, top = _quantiles(sample[:: -(-len(sample) // _SORTED_ROWS)], [0.25, 0.5, 0.75, 0.9])
    with np.errstate(all="ignore"):
        near = np.maximum(high - middle, middle - low) < NEAR * np.minimum(upper - middle, middle - lower) / 1.5
        above_ratings = (top <= MAX_RATING) & (high > MAX_RATING) & (top % 1 == 0)
    looks: Array = (~near & (low < high)) | np.isinf(low) | above_ratings | np.isin(low, CODES) | np.isin(high, CODES)
    return looks


def _plain_ratings(values: Array, columns: Array) -> Array:
    """Those of these columns that hold only whole numbers and gaps."""
    for part in row_blocks(len(values), len(columns)):
        block = values[part].take(columns, axis=1)
        if (fractional := block > np.floor(block)).any():
            columns = columns[~fractional.any(axis=0)]
    return columns


def _quantiles(rows: Array, shares: list[float]) -> Array:
    """[share, column], of the cells that have values. The columns are sorted a few at a time, within the cache."""
    found = np.empty((rows.shape[1], len(shares)))
    for part in row_blocks(rows.shape[1], len(rows)):
        ordered = rows[:, part].T.copy()
        ordered.sort()
        last = np.full(len(ordered), len(rows) - 1)
        gapped = np.isnan(ordered[:, -1])
        last[gapped] -= np.count_nonzero(np.isnan(ordered[gapped]), axis=1)
        found[part] = np.take_along_axis(ordered, np.outer(last.clip(0), shares).astype(int), axis=1)
    return found.T


def _codes_within(sample: Array, low: Array, high: Array, codes: set[float]) -> Iterator[tuple[int, float]]:
    """Inside a column's range, a code shows by being one elsewhere, or by being far commoner than its neighbours."""
    for code in sorted(code for code in {*codes, *NINES} if abs(code) > 9):
        inside = np.flatnonzero((low <= code) & (code <= high) & (low < high))
        times = np.count_nonzero(sample[:, inside] == code, axis=0)
        for j, n_cells in zip(inside[times > 0], times[times > 0], strict=True):
            column = sample[:, j]
            neighbours = column[(np.abs(column - code) <= (high[j] - low[j]) / 5) & (column != code)]
            if code in codes or n_cells >= max(3 * np.unique(neighbours, return_counts=True)[1].max(initial=0), 2):
                yield j, code


def _unanswered_zeros(sample: Array, low: Array, high: Array) -> Iterator[tuple[int, float]]:
    """Ratings in which 0 is rare, yet fills more rows wholly than it does in part."""
    items = np.flatnonzero((low == 0) & np.isin(high, range(3, MAX_RATING + 1)))
    zeros = np.count_nonzero(sample[:, items] == 0, axis=1)
    if len(items) >= _MIN_ITEMS and zeros.mean() < _RARE_ANSWER * len(items):
        wholly = int(np.count_nonzero(zeros == len(items)))
        if wholly > max(int(np.count_nonzero(zeros > 1)) - wholly, 1):
            yield from ((j, 0.0) for j in items.tolist())


def _steps(table: RawTable, found: dict[str, list[Suspect]], sure: bool) -> list[dict[str, Any]]:
    """A step for each code, over all its columns, and then one for each column's slips."""
    by_code = defaultdict(list)
    by_column: dict[tuple[str, str], list[int]] = defaultdict(list)
    for name, suspects in found.items():
        for value, reason, _ in (suspect for suspect in suspects if suspect.sure == sure):
            column = table[name]
            is_code = reason == FAR_CODE or value in column.value_labels
            if is_code or len(rows := np.flatnonzero(column.numbers == value)) > _MAX_LISTED:
                by_code[value, reason].append(name)
            else:
                by_column[name, reason] += (rows + 1).tolist()
    steps: list[dict[str, Any]] = [
        {"step": "missing_code", "code": repr(float(code)).removesuffix(".0"), "variables": names}
        | ({"guessed": True, "reason": reason} if sure else {})
        for (code, reason), names in by_code.items()
    ]
    for (name, reason), numbers in by_column.items():
        steps.append({"step": "set_aside_cells", "column": name, "rows": sorted(numbers), "reason": reason})
    return steps


def _doubt(table: RawTable, step: dict[str, Any]) -> Note:
    if step["step"] == "missing_code":
        code = step["code"]
        text = f"{code} is read as a number in {listing(step['variables'])}, but it may be a code for a missing value."
        return Note(text, Remedy(f"Treat {code} as missing", "add_step", step), code="doubtful_code")
    cells = cells_named(table, table[step["column"]], np.array(step["rows"]) - 1)
    text = f"Far out in the column {step['column']}, but kept: {cells}; {step['reason']}."
    return Note(text, Remedy("Set aside", "add_step", step), code="far_value")
