"""The same factor model fitted in each group of rows, and how alike the groups' factors are."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Annotated

import numpy as np

from frisch.analyses.fit_rank.arrangement import Arrangement
from frisch.analyses.fit_rank.view import LoadingsView
from frisch.base.arrays import Array, ReadOnly, frozen, squared_norms
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.options import Option
from frisch.base.steps import OnStep, Step, repeating
from frisch.base.wording import listing
from frisch.data.dataset import Dataset
from frisch.data.validity import has_few_rows, require_valid
from frisch.data.values import distinct_values
from frisch.models.factors.fit_indices import rmsr
from frisch.models.factors.fitting import Fit, fit
from frisch.results.tables import Column, Table
from frisch.solvers.rotation import Rotated, Rotation, rotate_like

CompareGroups = Annotated[
    str | None,
    Option(
        "Compare groups",
        "A column of groups. The factors are fitted again in each, and set side by side with Tucker's congruence.",
        unset="none",
        kind="column",
    ),
]
MAX_GROUPS = 12
# Below this, factors are not even fairly similar (Lorenzo-Seva and ten Berge, 2006).
_SIMILAR = 0.85
_NO_COMPARISON = Remedy("Compare no groups", "set_options", {"compare_groups": None})


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupFit(ReadOnly):
    """One group's solution, standardised within the group, with its factors in the order and signs of the whole's."""

    name: str
    n_samples: int | None
    pattern: Array = field(repr=False)
    factor_correlations: Array = field(repr=False)
    explained: float
    rmsr: float
    converged: bool

    def arranged(self, arrangement: Arrangement) -> "GroupFit":
        correlations = arrangement.of_columns(arrangement.of_columns(self.factor_correlations).T)
        return replace(self, pattern=arrangement.of_columns(self.pattern), factor_correlations=correlations)


def require_groups(data: Dataset, column: str | None) -> None:
    if column is None:
        return
    if data.table is None or data.is_complex:
        raise InputError("Groups are compared on rows of real observations.", _NO_COMPARISON)
    if column not in data.table:
        raise InputError(f"There is no column {column!r} of groups.", _NO_COMPARISON)
    n_groups = len(distinct_values(data.table, column))
    if not 2 <= n_groups <= MAX_GROUPS:
        text = f"From 2 to {MAX_GROUPS} groups can be compared, and {column} has {n_groups:,} in the rows in use."
        raise InputError(text, _NO_COMPARISON)
    if column in data.names:
        raise InputError(
            f"{column} cannot both make the groups and be a variable, since it is constant within each.",
            Remedy(f"Leave {column} out of the variables", "untick", {"variables": [column]}),
        )


def fit_groups(
    data: Dataset, column: str, whole: Fit, rotation: Rotation | None, rotated: Rotated, on_step: OnStep
) -> tuple[tuple[GroupFit, ...], tuple[Note, ...]]:
    """A group that cannot be fitted is left out, with a note."""
    fits = []
    notes = []
    assert data.table is not None
    groups = distinct_values(data.table, column)
    for k, (value, label, _) in enumerate(groups):
        name = f"{column} = {label}"
        working = repeating(Step(stage=f"Fitting {name}", fraction=k / len(groups)), on_step)
        try:
            fits.append(_fit_group(name, data.where(column, [value]), whole, rotation, rotated, working))
        except InputError as error:
            notes.append(Note(f"The group {name} is left out of the comparison. {error}", code="group_not_fitted"))
    if stalled := [each.name for each in fits if not each.converged]:
        notes.append(Note(f"The fit did not converge for {listing(stalled)}.", code="group_not_converged"))
    if len(fits) > 1 and (alike := np.nan_to_num(congruences(fits), nan=1)).min() < _SIMILAR:
        first, second, _ = np.unravel_index(alike.argmin(), alike.shape)
        pair = " and ".join(f"{fits[k].name} ({fits[k].n_samples:,} rows)" for k in (first, second))
        text = (
            f"Some loadings differ between the groups, most of all between {pair}, where Tucker's congruence falls "
            f"to {alike.min():.2f}. In small groups, chance alone can do that."
        )
        notes.append(Note(text, code="groups_differ"))
    return tuple(fits), tuple(notes)


def _fit_group(
    name: str, group: Dataset, whole: Fit, rotation: Rotation | None, rotated: Rotated, on_step: OnStep
) -> GroupFit:
    group.estimation(on_step)
    require_valid(group)
    if has_few_rows(group):
        raise InputError("It has no more rows than variables.")
    found = fit(group, whole.rank, whole.method, on_step, whole.structure)
    matched = rotate_like(found.loadings, rotation, whole.loadings, rotated, on_step)
    matrix = group.estimate.unrepaired if found.method == "uls" else group.correlation
    return GroupFit(
        name=name,
        n_samples=group.n_samples,
        pattern=matched.pattern,
        factor_correlations=matched.correlations,
        explained=float(squared_norms(found.loadings).mean()),
        rmsr=rmsr(matrix if found.shared is None else matrix - found.shared, found.loadings),
        converged=found.converged and matched.converged,
    )


def congruences(fits: Sequence[GroupFit]) -> Array:
    """groups x groups x factors: Tucker's coefficient, the cosine between two groups' loadings on a factor."""
    patterns = np.array([each.pattern for each in fits])
    lengths = np.linalg.norm(patterns, axis=1, keepdims=True)
    units = patterns / np.where(lengths > 1e-6, lengths, np.nan)
    return frozen(np.einsum("aik,bik->abk", units, units))


def group_tables(view: LoadingsView, fits: Sequence[GroupFit]) -> list[Table]:
    if not fits:
        return []
    found = [_congruence_table(view, fits)] if len(fits) > 1 else []
    labels = [f"{label}, {each.name}" for label in view.labels for each in fits]
    loadings = np.stack([each.pattern for each in fits], axis=2).reshape(len(view.order), -1)
    caption = f"Loadings standardised within each group, {view.wording}, matched to the factors of all rows together."
    variables = Column("Variable", view.ordered_names)
    found.append(Table.of_loadings("Loadings by group", variables, labels, loadings[view.order], caption))
    columns = [
        Column("Group", [each.name for each in fits]),
        Column("Rows", [each.n_samples for each in fits]),
        Column("Share explained", [each.explained for each in fits], ".3f"),
        Column("RMSR", [each.rmsr for each in fits], ".3f"),
    ]
    return [*found, Table("Fit by group", columns, "RMSR: the root mean square of the correlations left over.")]


def _congruence_table(view: LoadingsView, fits: Sequence[GroupFit]) -> Table:
    pairs = Column("Groups", [f"{first.name} and {second.name}" for first, second in combinations(fits, 2)])
    caption = (
        f"Tucker's congruence of the groups' loadings. From 0.95, factors are usually taken as the same, and from "
        f"{_SIMILAR} as fairly similar. Small groups differ by chance. It is no test of invariance."
    )
    values = congruences(fits)[np.triu_indices(len(fits), 1)]
    return Table.of_matrix("Congruence", pairs, view.labels, values, ".3f", caption)
