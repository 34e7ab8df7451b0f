"""The names, signs and order that the user gives the factors.

A factor is known by a variable that loads on it, and not by its number, which changes with the rank, the rotation and
the rows in use.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Annotated, Any

import numpy as np

from frisch.base.arrays import Array, frozen
from frisch.base.errors import InputError
from frisch.base.notes import Note
from frisch.base.options import Option
from frisch.base.wording import listing
from frisch.data.dataset import Dataset, Variable
from frisch.models.factors.structure import main_factors, marker_variables
from frisch.solvers.rotation import Rotated

FactorNames = Annotated[
    Mapping[Variable, str] | None,
    Option(
        "Factor names",
        'Names for factors, each under a variable that loads mainly on it, as in {"N1": "Neuroticism"}.',
        unset="numbered",
        kind="by_name",
    ),
]
FactorSigns = Annotated[
    Mapping[Variable, int] | None,
    Option(
        "Factor signs",
        "1 or -1 for some variables. Each one's main factor is flipped, if need be, to give its loading that sign.",
        unset="a positive sum of loadings",
        kind="by_name",
    ),
]
FactorOrder = Annotated[
    Sequence[Variable] | None,
    Option(
        "Factor order",
        "Variables whose main factors come first, in this order.",
        unset="as fitted",
        kind="variables",
        in_form=False,
    ),
]


def check_arrangement(data: Dataset, names: Any, signs: Any, order: Any) -> None:
    """Before the fit, which may be long."""
    if names and not (isinstance(names, Mapping) and all(isinstance(name, str) for name in names.values())):
        raise InputError('factor_names must give text for some variables, as in {"N1": "Neuroticism"}.')
    if signs and not (isinstance(signs, Mapping) and all(sign in (1, -1) for sign in signs.values())):
        raise InputError('factor_signs must give 1 or -1 for some variables, as in {"E2": -1}.')
    for variable in (*(names or ()), *(signs or ()), *(order or ())):
        data.index(variable)


@dataclass(frozen=True, eq=False)
class Arrangement:
    """What `options` make of the factors of this `pattern`."""

    data: Dataset
    pattern: Array
    options: Mapping[str, Any]

    @cached_property
    def order(self) -> list[int]:
        """For each place, the factor that goes there."""
        first = self._claims(self.options["factor_order"] or ())
        return list(dict.fromkeys([*first, *range(self.pattern.shape[1])]))

    @cached_property
    def signs(self) -> Array:
        """For each place."""
        wanted = self.options["factor_signs"] or {}
        signs = np.ones(len(self.order))
        for factor, variable in self._claims(wanted).items():
            if self.pattern[self.data.index(variable), factor].real * wanted[variable] < 0:
                signs[factor] = -1
        return frozen(signs[self.order])

    @cached_property
    def names(self) -> tuple[str, ...]:
        """For each place, the user's name or else a number. No two are alike."""
        wanted = self._wanted_names
        claims = self._claims(wanted)
        names: list[str] = []
        for place, factor in enumerate(self.order):
            name = wanted[claims[factor]] if factor in claims else numbered(place)
            repeats = (f"{name} ({k})" for k in count(2))
            names.append(next(each for each in repeats if each not in names) if name in names else name)
        return tuple(names)

    def notes(self) -> tuple[Note, ...]:
        wanted = self._wanted_names
        used = {wanted[variable] for variable in self._claims(wanted).values()}
        unused = [f"{name} ({variable})" for variable, name in wanted.items() if name not in used]
        if not unused or not self.order:
            return ()
        text = f"In this fit there is no factor of its own for {listing(unused)}. The name is kept for other fits."
        return (Note(text, code="factor_name_unused"),)

    def of_rotated(self, rotated: Rotated) -> Rotated:
        return Rotated(self.of_columns(rotated.pattern), self.of_columns(rotated.directions), rotated.converged)

    def of_columns(self, matrix: Array) -> Array:
        """A matrix with a column for each factor."""
        return frozen(matrix[..., self.order] * self.signs)

    def of_limits(self, limits: Array, *, both_ways: bool = False) -> Array:
        """Low and high limits for such a matrix, or with `both_ways` for one with a row for each factor too."""
        arranged = self.of_columns(limits)
        if both_ways:
            arranged = self.of_columns(arranged.swapaxes(1, 2)).swapaxes(1, 2)
        return frozen(np.sort(arranged, axis=0))

    @property
    def _wanted_names(self) -> dict[Variable, str]:
        given = self.options["factor_names"] or {}
        return {variable: name.strip() for variable, name in given.items() if name.strip()}

    @cached_property
    def _homes(self) -> Array:
        """Each variable's factor, or -1. Every factor has at least its marker, however weak."""
        homes = main_factors(self.pattern)
        homes[marker_variables(self.pattern)] = np.arange(self.pattern.shape[1])
        return homes

    def _claims(self, variables: Iterable[Variable]) -> dict[int, Variable]:
        """For each factor that these variables stand for, the one that loads on it most."""
        rivals: dict[int, dict[Variable, float]] = {}
        for variable in variables:
            row = self.data.index(variable)
            factor = int(self._homes[row])
            if factor >= 0:
                rivals.setdefault(factor, {})[variable] = abs(self.pattern[row, factor])
        return {factor: max(sizes, key=sizes.__getitem__) for factor, sizes in rivals.items()}


def numbered(place: int) -> str:
    return f"Factor {place + 1}"


@dataclass
class FactorChoice:
    """A factor as an editor holds it. `sign` is that of the `marker`'s loading now, and `name` may be blank."""

    marker: str
    sign: int
    name: str
    leading: str
    flipped: bool = False


def factor_choices(names: Sequence[str], pattern: Array, labels: Sequence[str]) -> list[FactorChoice]:
    """`names` are the variables', and `labels` the factors'."""
    choices = []
    for k, row in enumerate(marker_variables(pattern)):
        loadings = pattern[:, k]
        sizes = np.abs(loadings) if np.iscomplexobj(loadings) else loadings
        leading = ", ".join(f"{names[i]} {sizes[i]:.2f}" for i in np.argsort(-np.abs(loadings))[:3])
        name = "" if labels[k] == numbered(k) else labels[k]
        choices.append(FactorChoice(names[row], -1 if loadings[row].real < 0 else 1, name, leading))
    return choices


def arrangement_options(before: Sequence[FactorChoice], after: Sequence[FactorChoice]) -> dict[str, Any]:
    """The changes of options that turn one list into the other. What was not touched stays as it was set."""
    changes: dict[str, Any] = {}
    names = {each.marker: each.name.strip() for each in after if each.name.strip()}
    if names != {each.marker: each.name for each in before if each.name}:
        changes["factor_names"] = names or None
    if any(each.flipped for each in after):
        changes["factor_signs"] = {each.marker: -each.sign if each.flipped else each.sign for each in after}
    order = [each.marker for each in after]
    if order != [each.marker for each in before]:
        changes["factor_order"] = order
    return changes
