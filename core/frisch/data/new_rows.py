"""Rows for a model that was fitted elsewhere: prepared as its own were, but with every wild cell left in."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from frisch.base.arrays import Array, as_index
from frisch.base.errors import InputError
from frisch.base.options import defaults
from frisch.base.wording import count, listing
from frisch.data.conversion import checked_numbers, is_frame, table_from
from frisch.data.dataset import Dataset
from frisch.data.screening.codes import CODES
from frisch.data.steps.cells import set_aside_cells
from frisch.data.steps.controls import carried_control
from frisch.data.steps.registry import STEPS, PreparationStep, Prepared, Steps
from frisch.data.steps.series import lags, methods_for
from frisch.data.table import RawTable, TableColumn
from frisch.data.values import rows_alike

# These say which of the fitted rows count, or mend single ones.
_OF_THOSE_ROWS = ("where", "weights", "set_aside_cells", "correct_cell", "restore_cell", "add_scores")
# These refuse a column that holds none of the values that they name, which a few new rows need not.
_IF_FOUND = ("recode", "order_answers", "dates", "rename")
# What stands for a cell that has no difference or no log, so that it is flagged and not refused.
_HUGE = 1e100
_FEW_CELLS = 5
_FAR = 4
_PROBE_ROWS = 100


@dataclass(frozen=True, eq=False)
class NewRows:
    """The `values` of a model's variables in the rows of `table` that are `used`. Those `absent` from it are gaps."""

    table: RawTable
    used: Array | slice
    values: Array
    absent: tuple[str, ...] = ()

    @property
    def row_numbers(self) -> Array:
        return np.arange(1, self.table.n_rows + 1)[self.used]


def _customary_codes(training: Dataset) -> set[float]:
    """The guessed codes that the fitted table uses so widely that they are its way of writing a gap."""
    codes = set()
    for step in training.preparation.steps:
        if step.name == "missing_code" and training.raw_table is not None:
            names = [name for name in step.options["variables"] or () if name in training.raw_table]
            code = float(step.options["code"])
            n_cells = sum(np.count_nonzero(training.raw_table[name].numbers == code) for name in names)
            if len(names) > 1 and n_cells > _FEW_CELLS and code in CODES:
                codes.add(code)
    return codes


def _cleans(step: PreparationStep, table: RawTable, codes: set[float]) -> bool:
    """Whether it sets cells aside for being wild. The user's codes, labelled ones and these `codes` are true gaps."""
    options = step.options
    if step.name == "missing_code" and options["guessed"] and float(options["code"]) not in codes:
        columns = (table[name] for name in options["variables"] or () if name in table)
        return not any(float(options["code"]) in column.value_labels for column in columns)
    if step.name == "set_aside_cells":
        return bool(options["reason"] != defaults(set_aside_cells)["reason"])
    return step.name in ("scale_range", "restore_cell")


def unscreened(data: Dataset, training: Dataset) -> Dataset:
    """The data with their wild cells back. Infinite ones stay gaps."""
    if data.raw_table is None or _own_steps(data, training) == data.preparation.steps:
        return data
    endless = [{"step": "missing_code", "code": code} for code in ("inf", "-inf")]
    return data.prepared(steps=[*endless, *_own_steps(data, training)])


def prepared_as(training: Dataset, data: Dataset) -> Dataset:
    """The data after the fitted rows' steps that they lack, as in `new_rows`. A value with no log is refused."""
    if training.raw_table is None or data.raw_table is None or not _lacking(training, data):
        return data
    require_unprepared(training, data)
    rows = new_rows(training, data, flags=False)
    if lost := [name for name in rows.absent if name in training.raw_table and name not in data.raw_table]:
        raise InputError(f"The rows have no {listing(lost)}. A column of NaN may stand for what was not measured.")
    return Dataset(preparation=replace(data.preparation, variables=training.names, steps=()), raw_table=rows.table)


def require_unprepared(training: Dataset, new: Any) -> None:
    """Refuse a table that would have a step twice: most of its columns are like the fitted ones, and not as read."""
    raw = training.raw_table
    kinds = {step.name for step in training.preparation.steps} & {"transform", "control"}
    if raw is None or training.observations is None or not kinds - _done(new):
        return
    table = new.raw_table if isinstance(new, Dataset) else _table_of(new)
    if table is None:
        return
    votes = []
    for name, fitted in zip(training.names, training.observations.T, strict=True):
        if name in raw and name in table and _distance(fitted, raw[name].numbers) > _FAR:
            values = table[name].numbers
            varies = len(np.unique(values[:_PROBE_ROWS])) > 1
            votes.append(varies and _distance(values, fitted) < _FAR < _distance(values, raw[name].numbers))
    if 2 * sum(votes) > len(votes):
        raise InputError(
            f"These rows seem to have had the model's steps ({listing(sorted(kinds))}) already. Give them as they "
            "were measured, or give the prepared values without their names."
        )


def _distance(new: Array, known: Array) -> float:
    """The new values' median distance from the mean of the known ones, in standard deviations."""
    new = new[np.isfinite(new)]
    known = known[np.isfinite(known)]
    if not (len(new) and len(known) and known.std()):
        return 0.0
    return float(np.median(np.abs(new - known.mean())) / known.std())


def own_rows(data: Dataset) -> NewRows:
    """The rows that the data's filters keep, and that have any value."""
    if data.raw_table is None:
        assert data.observations is not None
        return new_rows(data, data.observations)
    table = _with_own_steps(data, data, flags=True)
    has_value = ~np.isnan(table.numbers(data.names)).all(axis=1)
    used = as_index((table.row_weights() > 0) & has_value)
    return NewRows(table, used, table.numbers(data.names, used))


def new_rows(training: Dataset, new: Any, *, flags: bool = True) -> NewRows:
    """`new` is a Dataset, a table or a mapping, matched by name; or the prepared variables' numbers, in order.

    With `flags`, a cell that a step would refuse becomes a wild value.
    """
    if isinstance(new, Dataset) and new.raw_table is not None:
        table = _with_own_steps(new, training, flags)
    elif isinstance(new, Dataset):
        raise InputError("Only rows of observations can be checked, and these data are a matrix.")
    elif (given := _table_of(new)) is not None:
        table = given
    else:
        return _in_order(training.names, new)
    unnamed = tuple(f"x{i + 1}" for i in range(training.n_variables))
    known = {*training.names, *(training.raw_table.names if training.raw_table else ())}
    if known.isdisjoint(table.names) and table.names == unnamed:
        return _in_order(training.names, table.numbers(unnamed))
    if known.isdisjoint(table.names):
        raise InputError(f"The rows to check have none of the variables {listing(training.names)}.")
    if training.raw_table is not None:
        table = _carried(training, table, _done(new), flags)
    table = _with_blanks(table, training.names)
    used = slice(None) if table.included is None else as_index(table.included)
    absent = tuple(name for name in training.names if np.isnan(table[name].numbers).all())
    return NewRows(table, used, table.numbers(training.names, used), absent)


def rows_looked_back(steps: Steps) -> int | None:
    """How many rows before it a row's preparation needs at most, or None if that has no limit."""
    in_time = [
        step for step in steps if step.name == "lags" or step.options.get("how") not in (None, "log", "standardize")
    ]
    if any(step.name == "long_to_wide" for step in steps) or any(step.options["within"] for step in in_time):
        return None
    return sum(step.options.get("lags", 2) for step in in_time)


def _table_of(new: Any) -> RawTable | None:
    if isinstance(new, RawTable):
        return new
    if is_frame(new) or hasattr(new, "keys"):
        return table_from(new if is_frame(new) else dict(new))
    return None


def _done(new: Any) -> set[str]:
    """The kinds of step that new rows do not get again."""
    steps = new.preparation.steps if isinstance(new, Dataset) else ()
    return {step.name for step in steps} - {"missing_code", "order_answers"}


def _lacking(training: Dataset, data: Dataset) -> Steps:
    passed = (*_OF_THOSE_ROWS, *_done(data))
    steps = _own_steps(training, training)
    return tuple(step for step in steps if step.name not in passed and step not in data.preparation.steps)


def _in_order(names: Sequence[str], numbers: Any) -> NewRows:
    if not (type(numbers) is np.ndarray and numbers.ndim == 2 and numbers.dtype in (float, complex) and numbers.size):
        is_single = np.ndim(next(iter(np.atleast_1d(np.asarray(numbers, object))), 0)) == 0
        numbers = checked_numbers([numbers] if is_single else numbers, "table of rows")
    if numbers.shape[1] != len(names):
        raise InputError(f"The model has {count(len(names), 'variable')}, and the rows have {numbers.shape[1]:,}.")
    table = RawTable.of_numbers(names, numbers.view())
    blank = (names[j] for j in np.flatnonzero(np.isnan(numbers[0])).tolist() if np.isnan(numbers[:, j]).all())
    return NewRows(table, slice(None), table.numbers(names), tuple(blank))


def _own_steps(data: Dataset, training: Dataset) -> Steps:
    assert data.raw_table is not None
    codes = _customary_codes(training)
    return tuple(step for step in data.preparation.steps if not _cleans(step, data.raw_table, codes))


def _with_own_steps(data: Dataset, training: Dataset, flags: bool) -> RawTable:
    steps = _own_steps(data, training)
    table = data.table if steps == data.preparation.steps else None
    if table is not None:
        return table
    assert data.raw_table is not None
    table = data.raw_table
    for step in steps:
        table = _applied(step, _defused(step, table) if flags else table)
    return table


def _carried(training: Dataset, table: RawTable, done: set[str], flags: bool) -> RawTable:
    """The table after the steps that the fitted rows had, but for the kinds of step that are `done`."""
    raw = training.raw_table
    assert raw is not None
    table = _with_blanks(table, raw.names)
    alike = (replace(table[c.name], role=c.role, transform_code=c.transform_code) for c in raw.columns)
    if not done:
        table = table.with_columns(*alike)
    codes = _customary_codes(training)
    steps = training.preparation.steps
    stages = training.cached("stages", lambda: list(accumulate(steps, Prepared.then, initial=Prepared(raw))))
    for step, (before, after) in zip(steps, pairwise(stages), strict=True):
        if step.name == "missing_code" and step.options["guessed"] and float(step.options["code"]) in codes:
            step = PreparationStep(step.name, {**step.options, "variables": None})
        if step.name not in (*_OF_THOSE_ROWS, *done) and not _cleans(step, raw, codes):
            table = _carrier(step)(step, _defused(step, table) if flags else table, before.table, after.table)
    return table


def _carrier(step: PreparationStep) -> Callable[[PreparationStep, RawTable, RawTable, RawTable], RawTable]:
    how = step.options.get("how")
    if how == "detrend" or (how == "standardize" and step.options["within"]):
        raise InputError(
            "A trend, or standard scores within units, belong to the fitted rows and cannot be carried to others. "
            "Take that step out, or put all the rows in one table and say how many are good (good_rows)."
        )
    if how == "standardize":
        return _standardized
    if step.name == "control":
        return lambda step, table, before, after: carried_control(table, before, after, **step.options)
    return _dummies if step.name == "dummies" else _repeated


def _repeated(step: PreparationStep, table: RawTable, before: RawTable, after: RawTable) -> RawTable:
    if step.name == "rename" and step.options["new"] in table:
        # The new rows already use the new name.
        return RawTable(tuple(c for c in table.columns if c.name != step.options["old"]), table.included)
    if step.name not in _IF_FOUND:
        return _applied(step, table)
    each = [[name] for name in step.options["variables"]] if step.name == "order_answers" else [None]
    for variables in each:
        with suppress(InputError):
            options = {**step.options, "variables": variables} if variables else step.options
            table = STEPS[step.name].function(table, **options).table
    return table


def _defused(step: PreparationStep, table: RawTable) -> RawTable:
    """With wild values for the cells that the step would refuse."""
    if step.name == "transform":
        for column in table.measured(step.options["variables"]):
            takes_log = "log" in methods_for(column, step.options["how"], step.options["without_logs"])
            if not np.iscomplexobj(column.block):
                numbers = column.numbers.clip(1 / _HUGE if takes_log else -_HUGE, _HUGE)
                table = table.with_columns(column.with_numbers(numbers))
    return table


def _applied(step: PreparationStep, table: RawTable) -> RawTable:
    if step.name == "lags":
        # One column at a time, since the step refuses a lag that no row has. That is then a gap.
        for column in table.measured(step.options["variables"]):
            with suppress(InputError):
                table = lags(table, **{**step.options, "variables": [column.name]}).table
        return table
    return STEPS[step.name].function(table, **step.options).table


def _standardized(step: PreparationStep, table: RawTable, before: RawTable, after: RawTable) -> RawTable:
    """By the fitted rows' mean and deviation, which the line from their values to their scores gives."""
    for column in before.measured(step.options["variables"]):
        scores = after[column.name].numbers
        known = np.flatnonzero(~np.isnan(scores))
        low, high = known[[np.argmin(scores[known]), np.argmax(scores[known])]]
        slope = (scores[high] - scores[low]) / (column.numbers[high] - column.numbers[low])
        numbers = scores[low] + slope * (table[column.name].numbers - column.numbers[low])
        table = table.with_columns(table[column.name].transformed(numbers))
    return table


def _dummies(step: PreparationStep, table: RawTable, before: RawTable, after: RawTable) -> RawTable:
    """Those of the fitted rows. A value that they did not have is a gap."""
    name = step.options["column"]
    rows = rows_alike(table[name], before[name], before.mask)
    added = [column for column in after.columns if column.name not in before]
    return table.with_columns(*(c.with_numbers(np.where(rows < 0, np.nan, c.numbers[rows])) for c in added))


def _with_blanks(table: RawTable, names: Sequence[str]) -> RawTable:
    blank = np.broadcast_to(np.nan, (table.n_rows, 1))
    return table.with_columns(*(TableColumn(name, blank) for name in names if name not in table))
