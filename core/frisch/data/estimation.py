"""What a Preparation makes of a RawTable: the rows in use, and the estimate of their covariance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import Array, as_index, column_counts, has_gaps, row_blocks
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy, leaving_out
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.base.wording import count, listing
from frisch.data.estimates.adjusted import Adjusted
from frisch.data.estimates.base import Estimate
from frisch.data.estimates.definiteness import REPAIR, find_indefiniteness, require_in_range
from frisch.data.estimates.gaps import Factored, GapEstimate, estimate_with_gaps
from frisch.data.estimates.given import BareRows, Given, Replaced
from frisch.data.estimates.pairwise import Pairwise
from frisch.data.estimates.polychoric import Polychoric
from frisch.data.estimates.repair import repaired
from frisch.data.estimates.robust import Robust
from frisch.data.estimates.sample import Sample
from frisch.data.estimates.weighted import Weighted
from frisch.data.preparation import Preparation
from frisch.data.steps.registry import apply_steps
from frisch.data.steps.series import untransformed_notes
from frisch.data.table import NO_WORD, RawTable

USE_EVERY_ROW = Remedy("Use every row", "prepare", {"missing": "ml"})
USE_COMPLETE_ROWS = Remedy("Use complete rows", "prepare", {"missing": "complete"})
# Up to so many rows are named in a note.
_MAX_NAMED = 4


@dataclass(frozen=True, eq=False)
class Estimation:
    """`used` picks the estimate's rows out of the table's."""

    estimate: Estimate
    used: Array | slice
    notes: tuple[Note, ...] = ()


def estimate_covariance(raw: RawTable, preparation: Preparation, supplied: Given | None, on_step: OnStep) -> Estimation:
    """Only the variables count: a gap in any other column costs no row. A `supplied` matrix replaces the estimate."""
    prepared = apply_steps(raw, preparation.steps, on_step)
    table = prepared.table
    names = preparation.variables
    notes = [*untransformed_notes(table, names), *prepared.notes, *text_notes(table, _unordered(preparation))]
    used, gap_notes = _rows_in_use(table, preparation, on_step)
    notes += gap_notes
    rows = table.numbers(names, used)
    if np.iscomplexobj(rows) and not rows.imag.any():
        rows = rows.real
    rows = np.ascontiguousarray(rows)
    estimate: Estimate = Sample(rows)
    if table.weights is not None:
        if preparation.missing == "pairwise" and has_gaps(rows):
            raise InputError("Weighted rows cannot be taken pairwise. Use every row (missing='ml').", USE_EVERY_ROW)
        estimate = Weighted(rows, table.row_weights()[used], table.has_frequencies, on_step)
        notes += _weight_notes(estimate, table, names)
    elif preparation.missing == "pairwise" and has_gaps(rows):
        estimate = Pairwise(rows, names, preparation.n_samples, on_step)
        notes.append(_pairwise_note(estimate))
    elif preparation.missing == "ml" and has_gaps(rows):
        estimate = estimate_with_gaps(rows, on_step)
        notes += _gap_notes(estimate, names)
    if preparation.correlation == "polychoric":
        require_in_range(estimate, names)
        estimate = Polychoric(estimate, names, on_step)
        notes += estimate.notes(names)
    elif preparation.correlation == "robust":
        estimate = Robust(estimate, on_step)
        notes.append(estimate.note())
    if table.leverage is not None and (n_used := round(table.leverage[used].sum())):
        estimate = Adjusted(estimate, n_used)
    if supplied is not None:
        estimate = Replaced(estimate, supplied.covariance, supplied.kind)
    elif not estimate.is_of_filled_rows and (fault := find_indefiniteness(estimate, names)):
        if preparation.repair or estimate.kind.latent:
            estimate, note = repaired(estimate, names, on_step)
            notes.append(note)
        else:
            text = f"Each pair is estimated on its own, and together they make an indefinite matrix: {fault.detail}"
            notes.append(Note(text, REPAIR, code="indefinite"))
    return Estimation(estimate, used, tuple(notes))


def rows_without_estimate(table: RawTable, preparation: Preparation) -> Estimation:
    """The rows in use, for a model that was fitted elsewhere. One is enough, and a column may be wholly blank."""
    used, notes = _rows_in_use(table, preparation, ignore_step, blank_columns=True)
    rows = table.numbers(preparation.variables, used)
    if not len(rows):
        raise InputError(f"No row has a value of {listing(preparation.variables)}.")
    return Estimation(BareRows(rows), used, (*text_notes(table, preparation.variables), *notes))


def _rows_in_use(
    table: RawTable, preparation: Preparation, on_step: OnStep, *, blank_columns: bool = False
) -> tuple[Array | slice, list[Note]]:
    names = preparation.variables
    included = table.mask if table.weights is None else table.row_weights() > 0
    if not included.any():
        raise InputError("The filters leave no row.")
    by_row, by_column = _count_gaps(table, names, included, on_step)
    empty = [names[j] for j in np.flatnonzero(by_column == included.sum())]
    if empty and not blank_columns:
        if all(table[name].role == "text" for name in names):
            order = Remedy("Order the answers", "order_answers", {"variables": empty})
            raise InputError(f"There are only words in {listing(empty)}. Put them in order (answers).", order)
        raise InputError(f"There is no number in {listing(empty)}.", leaving_out(empty))
    if preparation.missing != "complete":
        return as_index(included & (by_row < len(names))), []
    lost = np.flatnonzero(by_row)
    if not len(lost):
        return as_index(included), []
    n_rows = int(included.sum())
    worst = _most_gaps(names, by_column)
    if n_rows - len(lost) < 2:
        raise InputError(
            f"Fewer than 2 of the {n_rows:,} rows are complete. Most gaps are in {worst}. "
            "Leave out such variables, or use every row (missing='ml').",
            USE_EVERY_ROW,
        )
    which = f": {listing(map(table.row_label, lost.tolist()))}" if len(lost) <= _MAX_NAMED else ""
    text = (
        f"Set aside as incomplete: {count(len(lost), 'row')} of {n_rows:,}{which}, which leaves "
        f"{n_rows - len(lost):,}. Most gaps are in {worst}."
    )
    return as_index(included & (by_row == 0)), [Note(text, USE_EVERY_ROW, code="incomplete_rows")]


def _count_gaps(table: RawTable, names: Sequence[str], included: Array, on_step: OnStep) -> tuple[Array, Array]:
    """The gaps in each row and in each variable, among the rows included. An infinite value there is refused."""
    by_row = np.zeros(table.n_rows, np.int32)
    by_column = np.zeros(len(names), int)
    for part in row_blocks(table.n_rows, len(names), 2**21):
        on_step(Step(stage="Preparing the table", fraction=part.start / table.n_rows))
        numbers = table.numbers(names, part)
        with np.errstate(all="ignore"):
            flawed = np.flatnonzero(~np.isfinite(np.einsum("ij->i", numbers)) & included[part])
        numbers = numbers[flawed]
        rows = part.start + flawed
        infinite = np.isinf(numbers)
        if infinite.any():
            row, column = np.argwhere(infinite)[0].tolist()
            step = {"step": "missing_code", "code": str(numbers[row, column].real)}
            raise InputError(
                f"{names[column]} is infinite in {table.row_label(int(rows[row]))}, and not a finite number.",
                Remedy("Treat it as missing", "add_step", step),
            )
        gaps = np.isnan(numbers)
        by_row[rows] = np.count_nonzero(gaps, axis=1)
        by_column += column_counts(gaps)
    return by_row, by_column


def _unordered(preparation: Preparation) -> list[str]:
    """The variables but for those whose answers a step has ordered, and whose other words that step names."""
    steps = [step for step in preparation.steps if step.name == "order_answers"]
    ordered = {name for step in steps for name in step.options["variables"]}
    return [name for name in preparation.variables if name not in ordered]


def text_notes(table: RawTable, names: Sequence[str]) -> list[Note]:
    """Text in a variable counts as a gap, and never silently."""
    places = []
    for column in table.named(names):
        if column.word_numbers is None:
            continue
        rows = np.flatnonzero((column.word_numbers != NO_WORD) & np.isnan(column.numbers))
        if len(rows):
            more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
            first = int(rows[0])
            places.append(f"{column.name} ('{column.text(first)[:40]}' in {table.row_label(first)}{more})")
    if not places:
        return []
    return [Note(f"Text among the numbers counts as missing in {listing(places)}.", code="text_as_missing")]


def _gap_notes(estimate: GapEstimate, names: Sequence[str]) -> list[Note]:
    by_column = np.count_nonzero(np.isnan(estimate.rows), axis=0)
    text = (
        f"Gaps: {count(int(by_column.sum()), 'cell')} of {estimate.rows.size:,}, most of all in "
        f"{_most_gaps(names, by_column)}. All {len(estimate.rows):,} rows are used"
    )
    if estimate.effective_n < len(estimate.rows):
        text += f", and are worth about {estimate.effective_n:,} complete ones"
    notes = [Note(f"{text}.", code="gaps")]
    if isinstance(estimate, Factored):
        text = (
            "Too few rows have the variables together to estimate every covariance freely, so the gaps are taken to "
            f"follow a model of {count(estimate.rank, 'factor')}, fitted to the values that there are."
        )
        notes.append(Note(text, code="gaps_by_factors"))
    if not estimate.converged:
        text = "The estimate across the gaps did not converge. Leave out the variables with most gaps, and compare."
        notes.append(Note(text, code="gaps_not_converged"))
    return notes


def _most_gaps(names: Sequence[str], by_column: Array) -> str:
    worst = np.argsort(-by_column, kind="stable")[:3]
    return listing(f"{names[j]} ({by_column[j]:,})" for j in worst if by_column[j])


def _weight_notes(estimate: Weighted, table: RawTable, names: Sequence[str]) -> list[Note]:
    notes = _gap_notes(estimate.gap_fit, names) if estimate.gap_fit else []
    if not table.has_frequencies:
        text = f"With their weights, the {len(estimate.rows):,} rows are worth about {estimate.effective_n:,} in tests."
        notes.append(Note(text, code="sampling_weights"))
    return notes


def _pairwise_note(estimate: Pairwise) -> Note:
    text = (
        f"Each covariance comes from the rows that have both values: {estimate.pairs.min():,.0f} to "
        f"{estimate.pairs.max():,.0f} of {len(estimate.rows):,}. The sample size is taken to be {estimate.n_samples:,}."
    )
    return Note(text, USE_COMPLETE_ROWS, code="pairwise")
