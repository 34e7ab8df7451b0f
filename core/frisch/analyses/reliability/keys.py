"""Which items make up a scale, and which of them count in reverse."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from frisch.base.arrays import Array, frozen
from frisch.base.errors import InputError
from frisch.base.notes import Remedy
from frisch.base.steps import OnStep, ignore_step
from frisch.base.wording import listing
from frisch.data.dataset import Dataset, Variable
from frisch.data.validity import correlation_times
from frisch.models.factors.fitting import fit_ml
from frisch.models.factors.structure import MIN_MARKERS, main_factors, marker_counts
from frisch.models.rank.estimate import chosen_rank
from frisch.solvers.rotation import rotate

PROPOSED = "proposed"
_NEAR_TIE = 0.8


@dataclass(frozen=True)
class Scale:
    name: str
    items: tuple[str, ...]
    reverse: tuple[str, ...] = ()

    @property
    def keys(self) -> Array:
        reverse = set(self.reverse)
        return frozen(np.array([-1.0 if item in reverse else 1.0 for item in self.items]))

    def flipped(self, items: Iterable[str]) -> "Scale":
        reverse = set(self.reverse) ^ set(items)
        return Scale(self.name, self.items, tuple(item for item in self.items if item in reverse))

    def without(self, items: Sequence[str]) -> "Scale":
        kept, reverse = (tuple(item for item in part if item not in items) for part in (self.items, self.reverse))
        return Scale(self.name, kept, reverse)

    def as_option(self) -> dict[str, Any]:
        return {"name": self.name, "items": list(self.items), "reverse": list(self.reverse)}


def items_of(data: Dataset, scale: Scale) -> Dataset:
    """The data of a scale's items alone, so that a gap in another scale costs it no row."""
    if scale.items == data.names:
        return data
    kept: dict[tuple[str, ...], Dataset] = data.cached("items of scales", dict)
    if scale.items not in kept:
        # Each may hold a copy of its rows, and editing a scale makes a new one at every click.
        if sum(map(len, kept)) > 2 * data.n_variables:
            kept.clear()
        kept[scale.items] = data.select(scale.items)
    return kept.get(scale.items) or data.select(scale.items)


def scale_of(data: Dataset, name: str, items: Iterable[Variable], reverse: Iterable[Variable]) -> Scale:
    """A checked scale, from names or positions."""
    chosen, turned = ([data.names[data.index(item)] for item in given] for given in (items, reverse))
    if repeated := [item for item, times in Counter(chosen).items() if times > 1]:
        raise InputError(f"The scale {name} lists {listing(repeated)} more than once.")
    if strangers := sorted(set(turned) - set(chosen)):
        raise InputError(f"The scale {name} cannot reverse {listing(strangers)}, which it does not hold.")
    return Scale(name, tuple(chosen)).flipped(turned)


def given_scales(data: Dataset, option: Any) -> list[Scale]:
    """The scales in a list of {"name": ..., "items": [...], "reverse": [...]}, where only the items are required."""
    if not isinstance(option, list) or not option or not all(map(_is_scale, option)):
        raise InputError(
            'The scales must be "proposed", or a list such as '
            '[{"name": "Mood", "items": ["q1", "q2", "q3"], "reverse": ["q2"]}].'
        )
    _require_present(data, option)
    scales = [
        scale_of(data, entry.get("name", "").strip() or f"Scale {k + 1}", entry["items"], entry.get("reverse", ()))
        for k, entry in enumerate(option)
    ]
    if repeated := [name for name, times in Counter(scale.name for scale in scales).items() if times > 1]:
        raise InputError(f"More than one scale is named {listing(repeated)}. Each needs a name of its own.")
    return scales


def _require_present(data: Dataset, option: list[dict[str, Any]]) -> None:
    """Scales outlive the variables that they were made from, when some are left out or renamed."""
    names = set(data.names)
    absent = [item for entry in option for item in entry["items"] if isinstance(item, str) and item not in names]
    if absent:
        kept = [
            entry
            | {part: [item for item in entry.get(part, ()) if item not in absent] for part in ("items", "reverse")}
            for entry in option
        ]
        raise InputError(
            f"The scales hold {listing(dict.fromkeys(absent))}, which the data in use do not.",
            Remedy(
                "Drop from the scales", "set_options", {"scales": [e for e in kept if len(e["items"]) > 1] or PROPOSED}
            ),
        )


def _is_scale(entry: Any) -> bool:
    return (
        isinstance(entry, Mapping)
        and set(entry) <= {"name", "items", "reverse"}
        and isinstance(entry.get("name", ""), str)
        and isinstance(entry.get("items"), list)
        and isinstance(entry.get("reverse", []), list)
    )


def proposed_scales(
    data: Dataset,
    rank: int | None = None,
    on_step: OnStep = ignore_step,
    factor_names: Mapping[Variable, str] | None = None,
) -> list[Scale]:
    """A scale for each oblimin factor, of the items that load on it most, in the order of their first items.

    Without a `rank`, factors are dropped from the number on the How many page until each has enough items of its own.
    `factor_names` gives the user's names for factors, each under an item.
    """
    most = max(min(data.n_variables // 2, (data.n_samples or data.n_variables) - 1), 1)
    tried = min(rank, most) if rank else min(chosen_rank(data, on_step), data.n_variables // MIN_MARKERS, most) or 1
    while True:
        pattern = rotate(fit_ml(data, tried, on_step=on_step).loadings, "oblimin", on_step).pattern
        thin = int((marker_counts(pattern) < MIN_MARKERS).sum())
        if rank or not thin or tried == 1:
            break
        tried -= max(thin // 2, 1)
    if thin and not rank:
        return []
    main = _homes(data, pattern)
    by_factor = (np.flatnonzero(main == k) for k in range(tried))
    groups = sorted((group for group in by_factor if len(group) > 1), key=lambda group: group[0])
    members = [tuple(data.names[i] for i in group) for group in groups]
    names = _names(members)
    for k, group in enumerate(groups):
        strongest_first = group[np.argsort(-np.abs(pattern[group, main[group[0]]]))]
        given = ((factor_names or {}).get(data.names[i], "").strip() for i in strongest_first)
        names[k] = next((name for name in given if name and name not in names[:k] + names[k + 1 :]), names[k])
    return [
        Scale(name, items).flipped(items[i] for i in np.flatnonzero(oriented(pattern[group, main[group[0]]]) < 0))
        for name, items, group in zip(names, members, groups, strict=True)
    ]


def _homes(data: Dataset, pattern: Array) -> Array:
    """Each item's factor, or -1. Between loadings of like size, its correlation with the other items decides."""
    main = main_factors(pattern)
    sizes = np.abs(pattern)
    keys = np.sign(pattern) * (main[:, None] == np.arange(pattern.shape[1]))
    with_sums = correlation_times(data, keys)
    rest_variances = (keys * with_sums).sum(axis=0) - 2 * keys * with_sums + keys**2
    agreement = np.abs(with_sums - keys) / np.sqrt(rest_variances.clip(1e-12))
    rivals = sizes >= _NEAR_TIE * sizes.max(axis=1, keepdims=True)
    factors: Array = np.where(main < 0, -1, np.where(rivals, agreement, -1).argmax(axis=1))
    return factors


def oriented(loadings: Array) -> Array:
    """A factor's loadings, turned so that most are positive. In a tie the first item's is."""
    signs = np.sign(loadings)
    return -loadings if (signs.sum() or signs[0]) < 0 else loadings


def _names(members: Sequence[Sequence[str]]) -> list[str]:
    """The first word of a scale's items, as 'anx' of anx1 and anx_sleep, if all have it and no other scale does."""
    words = [{re.split(r"[\W\d_]", item)[0] for item in items} for items in members]
    times = Counter(word for firsts in words for word in firsts)
    shared = [min(firsts) if len(firsts) == 1 and times[min(firsts)] == 1 else "" for firsts in words]
    if len(members) == 1:
        return ["Scale 1"]
    # A number would be taken for that of a factor, and the scales are in another order.
    return [word or f"Scale with {items[0]}" for word, items in zip(shared, members, strict=True)]
