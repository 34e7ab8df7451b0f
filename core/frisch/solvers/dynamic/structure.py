"""The orders and delays of a model, where its parameters lie in one vector, and the structures next to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from frisch.base.arrays import Array

MAX_ORDER = 6
MAX_NOISE_ORDER = 3
_BLIND_GUESSES = (1, 3, 6)


class Layout(NamedTuple):
    """The parts of a vector of parameters."""

    a: slice
    b: slice
    input_noise: slice  # λ
    input_colour: slice  # H_j, input by input
    load: slice  # μ: the variance of a white disturbance that enters with each input, and is not measured
    variance: slice  # σ²
    c: slice
    f: slice
    ends: slice  # I, which absorbs the transients at the two ends of the record
    slope: slice
    whitener: slice  # D, only while it is free


@dataclass(frozen=True)
class Structure:
    """A has `order` poles. B_j has `terms[j]` coefficients from the lag `delays[j]`. C and F have `noise_order`.

    Each input's noise is an autoregression of `colour_order`.
    """

    order: int
    delays: tuple[int, ...]
    terms: tuple[int, ...]
    noise_order: int = 0
    colour_order: int = 0

    @cached_property
    def taps(self) -> tuple[tuple[int, int], ...]:
        """The input and the lag of each coefficient in b."""
        runs = enumerate(zip(self.delays, self.terms, strict=True))
        return tuple((j, delay + i) for j, (delay, terms) in runs for i in range(terms))

    @cached_property
    def inputs(self) -> Array:
        return np.array([j for j, _ in self.taps])

    @cached_property
    def lags(self) -> Array:
        return np.array([lag for _, lag in self.taps])

    @property
    def last_lag(self) -> int:
        return max(map(sum, zip(self.delays, self.terms, strict=True))) - 1

    @property
    def size(self) -> int:
        """The coefficients that BIC charges for."""
        return self.order + sum(self.terms) + 2 * self.noise_order + len(self.delays) * self.colour_order

    @cached_property
    def layout(self) -> Layout:
        m = len(self.delays)
        k = self.noise_order
        cuts = accumulate([0, self.order, sum(self.terms), m, m * self.colour_order, m, 1, k, k, self.order + k, 1])
        return Layout(*(slice(*ends) for ends in pairwise([*cuts, None])))

    def zeros(self) -> Array:
        return np.zeros(self.layout.whitener.start)

    def stretched(self, earlier: int, later: int, only: int | None = None) -> "Structure":
        """With so many more lags at each end of every numerator, or of `only` one. A negative number takes away."""
        delays = list(self.delays)
        terms = list(self.terms)
        for j in range(len(delays)) if only is None else [only]:
            gained = min(earlier, delays[j])
            delays[j] -= gained
            terms[j] += gained + later
        return replace(self, delays=tuple(delays), terms=tuple(terms))


@dataclass(frozen=True)
class Space:
    """The structures that a search may visit. What is None is to be chosen."""

    delays: tuple[int | None, ...]
    order: int | None = None
    terms: int | None = None
    noise_order: int | None = None
    max_lag: int = 12
    max_size: int = 1000

    def conformed(self, structure: Structure) -> Structure:
        """The structure with all that is given put in."""
        delays = zip(structure.delays, self.delays, strict=True)
        return Structure(
            structure.order if self.order is None else self.order,
            tuple(chosen if given is None else given for chosen, given in delays),
            structure.terms if self.terms is None else (self.terms,) * len(self.delays),
            structure.noise_order if self.noise_order is None else self.noise_order,
            structure.colour_order,
        )

    def holds(self, structure: Structure) -> bool:
        return (
            0 <= structure.order <= max(MAX_ORDER, self.order or 0)
            and 0 <= structure.noise_order <= max(MAX_NOISE_ORDER, self.noise_order or 0)
            and min(structure.terms) >= 1
            and max(structure.last_lag, structure.order + structure.noise_order) <= self.max_lag
            and structure.size <= self.max_size
        )

    def smallest(self) -> Structure:
        m = len(self.delays)
        return self.conformed(Structure(0, (0,) * m, (1,) * m))

    def seeds(self, likely_delays: tuple[int | None, ...]) -> list[Structure]:
        """A coarse grid to start from: a few orders, with no delay and with about the delays that seem likely.

        Where none seems likely, a range is tried.
        """
        m = len(self.delays)
        grid = []
        for guess in _BLIND_GUESSES if None in likely_delays else (0,):
            delays = [guess if delay is None else delay for delay in likely_delays]
            for order, sooner in ((2, 0), (1, 0), (2, 1), (4, 2)):
                grid.append(Structure(order, tuple(max(delay - sooner, 0) for delay in delays), (order,) * m, 1))
        grid += [Structure(order, (0,) * m, (order,) * m, 1) for order in (2, 4)]
        return self._admitted(iter(grid)) or [self.smallest()]

    def neighbours(self, structure: Structure) -> list[Structure]:
        return self._admitted(_moves(structure))

    def _admitted(self, structures: Iterator[Structure]) -> list[Structure]:
        return list(filter(self.holds, dict.fromkeys(map(self.conformed, structures))))


def _moves(structure: Structure) -> Iterator[Structure]:
    m = len(structure.delays)
    for step in (-1, 1):
        yield replace(structure, noise_order=structure.noise_order + step)
        other_order = replace(structure, order=structure.order + step)
        yield other_order
        yield other_order.stretched(0, step)
        yield other_order.stretched(step, 0)
        for j in range(m):
            yield structure.stretched(step, 0, j)
            yield structure.stretched(0, step, j)
            yield structure.stretched(-step, step, j)
    # Longer jumps, past structures in between that are no better.
    for order in (2, 3, 4):
        jumped = replace(structure, order=order, terms=(order,) * m)
        yield jumped
        yield jumped.stretched(1, -1)
