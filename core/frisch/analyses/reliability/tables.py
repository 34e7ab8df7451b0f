"""The tables of scales, items and scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from frisch.analyses.reliability.assessment import (
    MAX_DROPPED_ITEMS,
    ScaleReliability,
    by_item,
    by_scale,
    interval_limits,
)
from frisch.analyses.reliability.hierarchy import SchmidLeiman
from frisch.analyses.reliability.keys import Scale, items_of
from frisch.base.arrays import Array
from frisch.data.dataset import Dataset
from frisch.data.validity import correlation_times
from frisch.results.rows import row_columns
from frisch.results.tables import Column, Table

_OMEGAS = (
    "Omega assumes one factor. Omega total is the share of the total's variance that is due to all its factors, and "
    "omega hierarchical the share due to the general one."
)


def scale_tables(
    data: Dataset, scales: Sequence[ScaleReliability], scores: Array | None = None, score: str = "mean"
) -> list[Table]:
    found = [_scales(data, scales), _items(data, scales)]
    for scale in scales:
        if scale.schmid_leiman:
            title = "Schmid-Leiman solution" + (f" of {scale.name}" if len(scales) > 1 else "")
            found.append(_schmid_leiman(title, scale, scale.schmid_leiman))
    if len(scales) > 1:
        found.append(_correlations(data, scales))
    if scores is not None:
        caption = (
            f"Each row's {score} of a scale's items. A reversed item counts as the least answer plus the greatest, "
            "less its own, where those are the scale's range if one is set, and otherwise taken over all its items."
        )
        if np.isnan(scores).any():
            caption += " A row that is not in use, or has under half of a scale's answers, is blank there."
        columns = (Column(scale.name, scores[:, k], ".3f") for k, scale in enumerate(scales))
        found.append(Table("Scores", [*row_columns(data), *columns], caption, lists_rows=True))
    return found


def _scales(data: Dataset, scales: Sequence[ScaleReliability]) -> Table:
    sampled = any(scale.draws for scale in scales)
    columns = [Column("Scale", [s.name for s in scales]), Column("Items", [len(s.items) for s in scales])]
    caption = "glb: the greatest lower bound on the reliability of the scale's total."
    for name, label in (("alpha", "Alpha"), ("omega", "Omega"), ("glb", "glb")):
        columns.append(Column(label, by_scale(scales, name), ".3f"))
        if sampled and name == "glb":
            columns.append(Column("Corrected", by_scale(scales, "corrected_glb"), ".3f"))
            caption += " In a sample it is too high: report the corrected value. Low and high bound 95% intervals."
        if sampled:
            low, high = interval_limits(scales, name)
            columns += [Column(f"{label} low", low, ".3f"), Column(f"{label} high", high, ".3f")]
        if name == "omega" and any(scale.schmid_leiman for scale in scales):
            columns.append(Column("Omega total", by_scale(scales, "omega_total"), ".3f"))
            columns.append(Column("Omega hierarchical", by_scale(scales, "omega_hierarchical"), ".3f"))
            caption = f"{_OMEGAS} {caption}"
    if data.estimate.kind.latent:
        caption += " From polychoric correlations, these describe the variables behind the answers, not their total."
    return Table("Scales", columns, caption)


def _items(data: Dataset, scales: Sequence[ScaleReliability]) -> Table:
    names = [item for scale in scales for item in scale.items]
    columns = [
        Column("Item", names),
        Column("Scale", [scale.name for scale in scales for _ in scale.items]),
        Column("Key", ["reversed" if key < 0 else "direct" for key in by_item(scales, "keys")]),
    ]
    if data.observations is not None:
        own = [items_of(data, scale) for scale in scales]
        columns.append(Column("Mean", np.concatenate([items.mean for items in own]), "#.4g"))
        columns.append(Column("SD", np.concatenate([items.deviations for items in own]), "#.4g"))
    for label, name in (
        ("Loading", "loadings"),
        ("With the rest", "item_rest_correlations"),
        ("Alpha if dropped", "alpha_if_dropped"),
        ("Omega if dropped", "omega_if_dropped"),
        ("glb if dropped", "glb_if_dropped"),
    ):
        columns.append(Column(label, by_item(scales, name), ".3f"))
    caption = (
        "Each item as keyed: its loading on the scale's one factor, its correlation with the total of the other items, "
        "and the scale's uncorrected coefficients without it. Means are of the answers as given."
    )
    if any(len(scale.items) > MAX_DROPPED_ITEMS for scale in scales):
        caption += f" Past {MAX_DROPPED_ITEMS} items, only alpha is worked out again."
    return Table("Items", columns, caption)


def _schmid_leiman(title: str, scale: Scale, solution: SchmidLeiman) -> Table:
    rank = solution.groups.shape[1]
    labels = ["General", *(f"Group {k + 1}" for k in range(rank))]
    items = Column("Item", [f"{item} R" if item in scale.reverse else item for item in scale.items])
    caption = "Standardised loadings on a general factor and on group factors, all uncorrelated. R: reversed."
    if rank == 2:
        caption += " Two factors cannot settle a general one, so they are taken to depend on it equally."
    table = Table.of_loadings(title, items, labels, np.column_stack([solution.general, solution.groups]), caption)
    return replace(table, columns=[*table.columns, Column("Noise (uniqueness)", solution.uniquenesses, ".3f")])


def _correlations(data: Dataset, scales: Sequence[ScaleReliability]) -> Table:
    used = items_of(data, Scale("", tuple(dict.fromkeys(item for scale in scales for item in scale.items))))
    weights = np.zeros((used.n_variables, len(scales)))
    for k, scale in enumerate(scales):
        positions = [used.index(item) for item in scale.items]
        weights[positions, k] = scale.weights
    covariance = weights.T @ correlation_times(used, weights)
    names = [scale.name for scale in scales]
    sizes = np.sqrt(covariance.diagonal())
    caption = "The correlations of the scales' totals, not corrected for unreliability."
    return Table.of_matrix(
        "Scale correlations", Column("Scale", names), names, covariance / np.outer(sizes, sizes), ".3f", caption
    )
