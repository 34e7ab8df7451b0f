"""The command that checks a file or a stream against a project, a part at a time."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import click

from frisch.analyses.monitor import check, monitor
from frisch.analyses.monitor.checker import fit_checker
from frisch.analyses.monitor.tables import every_row, reconciled_columns
from frisch.base.errors import InputError
from frisch.base.steps import OnStep
from frisch.cli.flags import flags, given
from frisch.cli.progress import progress_bar
from frisch.data.dataset import Dataset
from frisch.data.new_rows import new_rows, rows_looked_back
from frisch.data.table import RawTable
from frisch.export.plain import printable
from frisch.export.sheets import write_delimited
from frisch.io.rows_to_check import read_rows, stream_rows
from frisch.project import Project
from frisch.results.rows import naming_columns
from frisch.results.tables import Column, Table

_TEXT_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".dat", ".log")
_MOST_NOTES = 20


def check_command(load: Callable[[str, OnStep], Project]) -> click.Command:
    def run(good: str, rows: str, reconciled: bool, only_flagged: bool, encoding: str, **values: Any) -> None:
        if good == rows == "-":
            raise click.UsageError("The good rows and the rows to check cannot both come from the pipe.")
        with progress_bar() as on_step:
            project = load(good, on_step)
            data = project.selected
            checker = fit_checker(data, **project.options_for("monitor", given(monitor, values)), on_step=on_step)
        n_rows = 0
        n_flagged = 0
        labels: list[str] = []
        said: set[str] = set()
        for table, n_earlier in _parts(rows, data, encoding):
            result = check(data, checker, new_rows(data, table))
            for note in result.notes:
                # That note counts rows from the start of this part.
                words = "Text among the numbers counts as missing." if note.code == "text_as_missing" else note.text
                if words not in said and len(said) < _MOST_NOTES:
                    click.echo(f"Note: {printable(words)}", err=True)
                    said.add(words)
            found = every_row(result).columns
            # A part's own rows cannot say which column names them, so the good rows' serves throughout.
            columns = [Column("Row", result.row_numbers + n_rows - n_earlier), *_names(data, table), *found[-4:]]
            columns += reconciled_columns(result) if reconciled else []
            wanted = [i for i in range(n_earlier, len(result.flagged)) if result.flagged[i] or not only_flagged]
            text = io.StringIO()
            columns = [replace(column, values=[column.values[i] for i in wanted]) for column in columns]
            write_delimited(Table("", columns), text, heading=not labels)
            click.echo(text.getvalue().replace("\r\n", "\n"), nl=False)
            labels = [column.label for column in columns]
            n_rows += len(result.flagged) - n_earlier
            n_flagged += int(result.flagged[n_earlier:].sum())
        click.echo(
            f"{n_flagged:,} of {n_rows:,} rows are flagged, above a limit of {checker.limit.value:.5g}.", err=True
        )

    options = [
        click.Argument(["good"]),
        click.Argument(["rows"], default="-"),
        *flags(monitor),
        click.Option(["--reconciled"], is_flag=True, help="Add the reconciled value of each variable."),
        click.Option(["--only-flagged"], is_flag=True, help="Print only the rows that are flagged."),
        click.Option(["--encoding"], default="utf-8", show_default=True, help="The encoding of the rows to check."),
    ]
    summary = "Check ROWS, a file or a pipe, against the project or file GOOD, and print a line of CSV for each."
    return click.Command("check", callback=run, params=options, help=summary)


def _names(data: Dataset, table: RawTable) -> list[Column]:
    if data.raw_table is None or rows_looked_back(data.preparation.steps) is None:
        return []
    names = [column.name for column in naming_columns(data.raw_table, data.names) if column.name in table]
    return [Column(name, [table[name].cell(row) for row in range(table.n_rows)]) for name in names]


def _parts(rows: str, data: Dataset, encoding: str) -> Iterator[tuple[RawTable, int]]:
    """Text comes in parts. Other formats, and rows whose preparation needs them all, come whole."""
    overlap = rows_looked_back(data.preparation.steps)
    if overlap is None or Path(rows).suffix.lower() not in _TEXT_SUFFIXES:
        yield read_rows(Path(rows), data), 0
        return
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if rows == "-" else stack.enter_context(Path(rows).open("rb"))
        except OSError as error:
            raise InputError(f"{rows} cannot be opened: {error.strerror or error}.") from None
        yield from stream_rows(cast("io.BufferedIOBase", stream), data, encoding, overlap)
