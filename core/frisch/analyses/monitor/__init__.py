"""Checking rows against a model of good ones, and naming the variable to blame."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from frisch.analyses.monitor.checker import Checker, fit_checker
from frisch.analyses.monitor.result import CheckedRows
from frisch.analyses.monitor.stuck import stuck_notes
from frisch.base.errors import InputError
from frisch.base.notes import Note
from frisch.base.options import Option
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.base.wording import listing
from frisch.data.dataset import Dataset
from frisch.data.estimation import text_notes
from frisch.data.new_rows import NewRows, new_rows, own_rows, require_unprepared
from frisch.models.factors.noise_structure import FollowingEqualNoise, FollowingKnownNoise, FollowingSharedNoise
from frisch.models.surprise import Surprise
from frisch.results.analysis import analysis


@analysis(matrices=14, from_rows=True)
def monitor(
    data: Dataset,
    new: Any = None,
    rank: Annotated[
        int | None,
        Option(
            "Factors",
            "How many factors the model of good rows has. By default, the number that best predicts held-out rows.",
            minimum=0,
        ),
    ] = None,
    false_alarms: Annotated[
        float,
        Option("False alarms", "The share of good rows that may be flagged: 0.01 is 1 in 100.", minimum=0, maximum=0.5),
    ] = 0.01,
    *,
    good_rows: Annotated[
        int | None,
        Option("Good rows: the first", "Learn from only so many rows, from the top.", minimum=10, unset="all"),
    ] = None,
    known_noise: FollowingKnownNoise = None,
    equal_noise: FollowingEqualNoise = None,
    shared_noise: FollowingSharedNoise = None,
    on_step: OnStep = ignore_step,
) -> CheckedRows:
    """Flag the rows that break the relations of good ones, and name the variable to blame.

    The model is fitted to `data`. The rows checked are those of `new`, or else the same ones. `new` is a Dataset, a
    pandas table or a mapping, which is matched by name and prepared as `data` was; or an array of the variables.
    """
    require_unprepared(data, new)
    checker = fit_checker(data, rank, false_alarms, good_rows, on_step, known_noise, equal_noise, shared_noise)
    on_step(Step(stage="Checking the rows"))
    rows = own_rows(data) if new is None else new_rows(data, new)
    if new is None and good_rows is None and data.observations is not None:
        checker = checker.for_own_rows(data.observations)
    result = check(data, checker, rows, are_new=new is not None)
    assert data.observations is not None
    return replace(result, notes=(*result.notes, *stuck_notes(result, data.observations[:good_rows])))


def check(data: Dataset, checker: Checker, rows: NewRows, *, are_new: bool = True) -> CheckedRows:
    """Apply a checker that was fitted to `data`."""
    values = rows.values
    if np.iscomplexobj(values) and not data.is_complex:
        if np.nan_to_num(values).imag.any():
            raise InputError("The good rows are real, but the rows to check are complex.")
        values = values.real
    values = values.astype(complex if data.is_complex else float, copy=False)
    surprise = Surprise(checker.model, np.isin(data.names, rows.absent))
    return CheckedRows(
        data=data,
        converged=checker.converged,
        notes=tuple(_notes(data, checker, rows, are_new)),
        checker=checker,
        surprise=surprise,
        rows=rows,
        values=values,
        are_new=are_new,
        statistic=checker.limit.comparable(*surprise.distances(values), data.n_variables),
    )


def _notes(data: Dataset, checker: Checker, rows: NewRows, are_new: bool) -> Iterator[Note]:
    if rows.absent and len(rows.absent) < data.n_variables:
        text = f"The rows have no value of {listing(rows.absent, 20)}. They are checked on the other variables."
        yield Note(text, code="absent_variables")
    if are_new:
        yield from text_notes(rows.table, data.names)
    if not checker.converged:
        yield Note("The model of the good rows did not converge, so it may miss some faults.", code="not_converged")
