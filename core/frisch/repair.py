"""From an indefinite matrix to the nearest one that data could have produced."""

from dataclasses import dataclass, replace

import numpy as np

from frisch.arrays import Array, frozen, hermitian_part, rescaled
from frisch.dataset import Call, Data, Dataset, as_dataset
from frisch.editing.edits import with_matrix, without_remedies
from frisch.errors import InputError
from frisch.health import REPAIR, require_valid
from frisch.machine import require_memory, threads_for
from frisch.notes import Note
from frisch.project import Selection
from frisch.report.tables import cell_text
from frisch.results import OnStep, ignore_step
from frisch.solvers.nearest_correlation import nearest_correlation
from frisch.wording import listing

# The least eigenvalue of a repaired correlation matrix. The nearest of all is singular, which some analyses refuse.
FLOOR = 1e-4
LARGEST_CORRELATION = 1e4


@dataclass(frozen=True, eq=False)
class Repair:
    """A repair on offer. `before` and `after` are the correlations of the ticked variables, `names`."""

    selection: Selection
    names: tuple[str, ...]
    before: Array
    after: Array
    most_changed: tuple[int, int]
    largest_change: float
    summary: str


def nearest_valid(data: Data, on_step: OnStep = ignore_step) -> Dataset:
    """Change the correlations as little as will do, in their sum of squares, and keep every variance.

    The result is positive definite, apart from variables with no variance. A valid matrix comes back as it is.
    """
    data = as_dataset(data)
    return propose_repair(Selection(data), on_step).selection.data if _is_indefinite(data) else data


def propose_repair(selection: Selection, on_step: OnStep = ignore_step) -> Repair:
    """Repair the block of the ticked variables, which is what the analyses see."""
    data, whole = selection.selected, selection.data
    _require_repairable(data)
    require_memory(data.n_variables, 14, data.covariance.itemsize)
    varying = np.ix_(data.variances > 0, data.variances > 0)
    after, converged = np.zeros_like(data.correlation), True
    if data.variances.any():
        with threads_for(data.n_variables):
            after[varying], converged = nearest_correlation(data.correlation[varying], FLOOR, on_step)
    block = hermitian_part(rescaled(after, data.deviations))
    np.fill_diagonal(block, data.variances)
    matrix, ticked = whole.covariance.copy(), [whole.index(name) for name in data.names]
    matrix[np.ix_(ticked, ticked)] = block

    changes = np.abs(after - data.correlation)
    i, j = sorted(np.unravel_index(np.argmax(changes), changes.shape))
    summary = (
        f"No correlation moves by more than {changes[i, j]:.2g}; that of {data.names[i]} with {data.names[j]} moves "
        f"most, from {cell_text(data.correlation[i, j])} to {cell_text(after[i, j])}. The variances stay as they were."
    )
    summary += "" if converged else " The search did not converge: this matrix is valid, but a nearer one may exist."
    note = Note(f"The matrix was indefinite, and was replaced by the nearest valid one. {summary}")
    # Rows that already stand beside a matrix of another kind, such as polychoric correlations, stay beside it.
    repaired = with_matrix(whole, matrix) if whole.observations is None else replace(whole, matrix=frozen(matrix))
    recipe = whole.recipe_then(Call("nearest_valid")) if data is whole else ()
    repaired = replace(repaired, notes=(*without_remedies(repaired.notes, "repair"), note), recipe=recipe)
    return Repair(
        replace(selection, data=repaired),
        data.names,
        data.correlation,
        after,
        (int(i), int(j)),
        float(changes[i, j]),
        summary,
    )


def _require_repairable(data: Dataset) -> None:
    if not _is_indefinite(data):
        raise InputError("The matrix is already a valid covariance, so there is nothing to repair.")
    if negative := [data.names[i] for i in np.flatnonzero(data.variances < 0)]:
        raise InputError(
            f"The variance of {listing(negative)} is negative. A repair keeps the variances: correct it first."
        )
    sizes = np.abs(data.correlation)
    i, j = sorted(np.unravel_index(np.argmax(sizes), sizes.shape))
    if not sizes[i, j] <= LARGEST_CORRELATION:
        raise InputError(
            f"The correlation of {data.names[i]} with {data.names[j]} would be {sizes[i, j]:.3g} in size, which no "
            "repair could make sense of. Correct that entry, or their variances, first."
        )


def _is_indefinite(data: Dataset) -> bool:
    try:
        require_valid(data, constants_allowed=True)
    except InputError as error:
        if error.remedy is REPAIR:
            return True
        raise
    return False
