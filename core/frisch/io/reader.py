"""One reader for the window, the command line and scripts."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from frisch.dataset import Call, Dataset
from frisch.errors import InputError
from frisch.options import Option
from frisch.results import OnStep, ignore_step


def read(
    path: str | PathLike[str],
    *,
    kind: Annotated[Literal["observations", "matrix"] | None, Option("Contents", "What the numbers are.")] = None,
    variables_in: Annotated[Literal["columns", "rows"] | None, Option("Variables", "Where the variables are.")] = None,
    n_samples: Annotated[int | None, Option("Sample size", "The cases behind a matrix.", minimum=2)] = None,
    columns: Annotated[Sequence[str | int] | None, Option("Variables", "Which to read.", kind="variables")] = None,
    sheet: Annotated[str | int | None, Option("Sheet", "The sheet or array.", kind="variable")] = None,
    separator: Annotated[str | None, Option("Separator", "The character between cells.")] = None,
    decimal: Annotated[Literal[".", ","] | None, Option("Decimal mark", "Point or comma.")] = None,
    header: Annotated[bool | None, Option("Header", "Whether the first row holds names.")] = None,
    encoding: Annotated[str | None, Option("Encoding", "The text's encoding.")] = None,
    missing_codes: Annotated[Sequence[str | float] | None, Option("Missing codes", "Gaps.", kind="texts")] = None,
    missing: Annotated[Literal["complete", "pairwise"], Option("Missing values", "How to treat gaps.")] = "complete",
    on_step: OnStep = ignore_step,
) -> Dataset:
    """Read observations, or a covariance or correlation matrix, from a file."""
    try:
        head, *rows = csv.reader(Path(path).read_text("utf-8").splitlines())
        first = int(not head[0])
        values = np.array([[float(cell.replace("NA", "nan") or "nan") for cell in row[first:]] for row in rows])
    except (OSError, ValueError) as error:
        raise InputError(f"{Path(path).name} cannot be read: {error}") from None
    if np.array_equal(values, values.T):
        data = Dataset.from_covariance(values, n_samples, head[first:])
    else:
        kept = ~np.isnan(values).any(axis=1)
        cases = np.array([row[0] for row in rows])[kept] if first else None
        data = Dataset.from_observations(values[kept], head[first:], row_names=cases)
    given = {"n_samples": n_samples} if n_samples else {}
    return replace(data, recipe=(Call("read", {"path": str(Path(path).resolve()), **given}),))
