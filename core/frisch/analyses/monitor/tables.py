"""The tables of checked rows."""

import numpy as np

from frisch.analyses.monitor.judgement import Judgement
from frisch.analyses.monitor.wording import ALIKE, explanation
from frisch.base.arrays import Array
from frisch.base.wording import listing
from frisch.data.table import ColumnCells
from frisch.results.rows import naming_columns
from frisch.results.tables import Column, Table

EVERY_ROW = "All rows"
RECONCILED = "Reconciled rows"


def all_tables(result: Judgement, position: int) -> list[Table]:
    flagged = np.flatnonzero(result.flagged)
    flagged = flagged[np.argsort(-result.statistic[flagged], kind="stable")]
    caption = "The worst first. The error is the suspect's reading less what the other variables predict."
    reconciled = "The rows denoised, with gaps filled. In a flagged row the faulty readings are not used."
    return [
        Table("Flagged rows", [*_row_columns(result, flagged), *_findings(result, flagged)], caption),
        _one_row(result, position),
        _variables(result),
        every_row(result),
        Table(RECONCILED, [*_row_columns(result), *reconciled_columns(result)], reconciled, lists_rows=True),
    ]


def every_row(result: Judgement) -> Table:
    statistic, *blame = _findings(result, slice(None))
    columns = [*_row_columns(result), statistic, Column("Flagged", result.flagged), *blame]
    return Table(EVERY_ROW, columns, f"A row is flagged if its statistic is above {result.limit:.4g}.", lists_rows=True)


def reconciled_columns(result: Judgement) -> list[Column]:
    return [Column(name, result.estimate[:, j], ".5g") for j, name in enumerate(result.names)]


def _row_columns(result: Judgement, positions: Array | None = None) -> list[Column]:
    numbers = result.row_numbers if positions is None else result.row_numbers[positions]
    table = result.rows.table
    is_whole = positions is None and len(numbers) == table.n_rows
    columns = [Column("Row", numbers)]
    for column in naming_columns(table, result.names):
        cells = ColumnCells(column)
        columns.append(Column(column.name, cells if is_whole else [cells[row - 1] for row in numbers.tolist()], ".15g"))
    return columns


def _findings(result: Judgement, rows: Array | slice) -> list[Column]:
    return [
        Column("Statistic", result.statistic[rows]),
        Column("Suspect", result.suspects[rows]),
        Column("Error", result.errors[rows], ".3g"),
    ]


def _one_row(result: Judgement, position: int) -> Table:
    row = result.values[[position]]
    errors, standardized = (part[0] for part in result.blame(np.array([position])))
    order = result.by_blame(position, standardized)
    columns = [
        Column("Variable", [result.names[i] for i in order]),
        Column("Reading", row[0, order], ".5g"),
        Column("Less what the others predict", errors[order], ".3g"),
        Column("In standard errors", standardized[order], ".3g"),
        Column("Reconciled", result.reconciled(np.array([position]))[0, order], ".5g"),
    ]
    return Table("One row", columns, explanation(result, position))


def _variables(result: Judgement) -> Table:
    n = len(result.names)
    limit = result.checker.limit
    found = np.where(np.isin(result.names, result.rows.absent), np.nan, 1)
    least = result.surprise.prediction_errors * np.sqrt(max(limit.value - limit.typical, 0))
    alike = [
        listing((result.names[j] for j in np.flatnonzero(result.surprise.likeness(i) > ALIKE)), 3) for i in range(n)
    ]
    columns = [
        Column("Variable", result.names),
        Column("Times blamed", np.bincount(result.suspect_positions[result.flagged], minlength=n)),
        Column("Predicted by the others", result.predicted_shares * found, ".1%"),
        Column("Least error that shows", least * found, ".3g"),
        Column("Cannot be told from", alike),
    ]
    caption = "An error of that size, in the variable's own units, is flagged in about half of the rows."
    return Table("Variables", columns, caption)
