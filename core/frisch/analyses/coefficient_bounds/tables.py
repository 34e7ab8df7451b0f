"""The regressions side by side: as journals print them, and as numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from frisch.analyses.coefficient_bounds.estimates import Estimates
from frisch.analyses.coefficient_bounds.regressions import Regression
from frisch.base.arrays import Array
from frisch.results.tables import P_VALUE, Column, Numeral, Table, cell_text

SIGN_WORDS = {1: "positive", -1: "negative", 0: "not settled"}
_STARS = {0.001: "***", 0.01: "**", 0.05: "*"}


def journal_table(
    estimates: Estimates, facts: Sequence[tuple[str, str]], first_stage_f: float | None, caption: str
) -> Table:
    """Each coefficient has its standard error beneath it, and each pair of limits its 95% interval."""
    fits = {"Least squares": estimates.least_squares, "Corrected": estimates.corrected}
    shown = {label: fit for label, fit in fits.items() if fit}
    intervals = estimates.intervals
    lines = []
    for k, name in enumerate(estimates.regressors[: estimates.n_shown]):
        cells = [
            _cells(fit.coefficients[k], _at(fit.standard_errors, k), _at(fit.p_values, k)) for fit in shown.values()
        ]
        limits = _range(estimates.lower[k], estimates.upper[k]) or "none"
        lines.append([name, *(cell[0] for cell in cells), limits, SIGN_WORDS[estimates.signs[k]]])
        if intervals:
            interval = _range(intervals.lower[k], intervals.upper[k])
            lines.append(["", *(cell[1] for cell in cells), interval and f"[{interval}]", ""])
    if estimates.least_squares.intercept is not None:
        cells = [_cells(fit.intercept, fit.intercept_error, fit.intercept_p_value) for fit in shown.values()]
        lines.append(["Intercept", *(cell[0] for cell in cells), "", ""])
        if intervals:
            lines.append(["", *(cell[1] for cell in cells), "", ""])
    lines.append(["R squared", *(cell_text(fit.r_squared, ".3f") for fit in shown.values()), "", ""])
    lines += [[label, *[text] * len(shown), "", ""] for label, text in facts]
    if first_stage_f is not None and estimates.corrected:
        lines.append(["First-stage F", "", f"{first_stage_f:,.1f}", "", ""])
    if intervals:
        caption += " They are in parentheses, and 95% intervals in brackets. * p < 0.05, ** p < 0.01, *** p < 0.001."
    terms, *fitted, ranges, signs = zip(*lines, strict=True)
    numbers = (Column(label, list(map(Numeral, cells))) for label, cells in zip(shown, fitted, strict=True))
    return Table("Summary", [Column("Term", terms), *numbers, Column("Limits", ranges), Column("Sign", signs)], caption)


def _at(values: Array | None, k: int) -> float | None:
    return None if values is None else float(values[k])


def _number(value: float | None) -> str:
    """Three digits, and whole numbers in full."""
    return cell_text(value, ",.0f" if value and 99.95 <= abs(value) < 1e9 else "#.3g")


def _cells(value: float | None, error: float | None, p_value: float | None) -> tuple[str, str]:
    stars = next((mark for level, mark in _STARS.items() if p_value is not None and p_value < level), "")
    return _number(value) + stars, f"({_number(error)})"


def _range(low: float, high: float) -> str:
    return f"{_number(low)} to {_number(high)}".replace("-", "−") if np.isfinite([low, high]).any() else ""


def regression_table(estimates: Estimates) -> Table:
    with_intercept = estimates.least_squares.intercept is not None

    def column(label: str, values: Any, intercept: float | None = None, r_squared: float | None = None) -> Column:
        first = [intercept] if with_intercept else []
        return Column(label, [*first, *values.tolist(), r_squared])

    def columns_of(label: str, fit: Regression, lower: Array | None, upper: Array | None) -> list[Column]:
        made = [column(label, fit.coefficients, fit.intercept, fit.r_squared)]
        if fit.standard_errors is None:
            return made
        with np.errstate(all="ignore"):
            ratios = fit.coefficients / fit.standard_errors
        ratio = fit.intercept / fit.intercept_error if fit.intercept and fit.intercept_error else None
        return [
            *made,
            column(f"{label}: standard error", fit.standard_errors, fit.intercept_error),
            column(f"{label}: t", ratios, ratio),
            replace(column(f"{label}: p", fit.p_values, fit.intercept_p_value), style=P_VALUE),
            column(f"{label}: 95% from", lower),
            column(f"{label}: 95% to", upper),
        ]

    terms = [*estimates.regressors, "(R squared)"]
    plain = estimates.least_squares
    columns = [Column("Term", ["(intercept)", *terms] if with_intercept else terms)]
    columns += columns_of("Least squares", plain, plain.lower, plain.upper)
    if estimates.corrected:
        found = estimates.intervals
        ends = (found.corrected_lower, found.corrected_upper) if found else (None, None)
        columns += columns_of("Corrected", estimates.corrected, *ends)
    columns += columns_of("Total least squares", estimates.total_least_squares, None, None)
    caption = "Total least squares gives the same share of noise to every variable that is not exact."
    return Table("Regressions", columns, caption)
