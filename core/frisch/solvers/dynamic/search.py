"""Fitting one structure from several starts, and choosing the structure by BIC."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from frisch.solvers.dynamic.likelihood import Assumption, Likelihood, Point
from frisch.solvers.dynamic.record import Record
from frisch.solvers.dynamic.scoring import Check, Fit, descend, penalty
from frisch.solvers.dynamic.starts import best_point, carried_start, instrumental_start
from frisch.solvers.dynamic.structure import Space, Structure

# A long record is first searched on about this many of its bins, then on so many times more, and so on.
_FEW_BINS = 700
_GROWTH = 8
# Candidates are compared by BIC, to which the last hundredths of the log likelihood do not matter.
_ROUGH = 0.03
# Where the input's noise starts, as shares of its limit.
_NOISE_STARTS = (0.5, 0.0, 0.9)
# Freeing the whitener takes an array of its entries by the bins. Beyond this size it stays fixed.
_MOST_DERIVATIVES = 4_000_000


def fit_structure(record: Record, structure: Structure, assumption: Assumption, check: Check, *known: Fit) -> Fit:
    """The best fit from those that are `known` and from fresh starts."""
    likelihood = Likelihood(record, structure, assumption)
    starts = [carried_start(likelihood, fit) for fit in known]
    shares = _NOISE_STARTS if (assumption.least < assumption.most).any() else _NOISE_STARTS[:1]
    starts += [instrumental_start(likelihood, assumption.between(share), rounds=5) for share in shares]
    return race((best_point(likelihood, start) for start in starts), check)


def refit(fit: Fit, record: Record, structure: Structure, assumption: Assumption, check: Check) -> Fit:
    """One descent from a fit, on other data, in another structure or under another assumption."""
    likelihood = Likelihood(record, structure, assumption)
    return descend(best_point(likelihood, carried_start(likelihood, fit)), check)


def race(points: Iterable[Point], check: Check) -> Fit:
    """The best of the descents from these points of one likelihood."""
    best = None
    for point in points:
        fit = descend(point, check, to_beat=np.inf if best is None else best.value - _ROUGH)
        if best is None or fit.value < best.value:
            best = fit
    assert best is not None
    return best


def with_free_whitener(fit: Fit, check: Check) -> Fit:
    """The joint fit of the system and of the inputs' spectrum, whose standard errors allow for both."""
    record = fit.record
    if not fit.assumption.most.any() or record.whitener.size * record.n_bins > _MOST_DERIVATIVES:
        return fit
    likelihood = Likelihood(record, fit.structure, fit.assumption, free_whitener=True)
    start = np.append(fit.parameters, record.whitener[likelihood.whitener_entries])
    return descend(Point(likelihood, start, record.whitener), check)


@dataclass(frozen=True, eq=False)
class Search:
    """A coarse grid of structures, then greedy moves. `improved` hears of each fit that is the best so far."""

    space: Space
    assumption: Assumption
    check: Check
    improved: Callable[[Fit], None] = lambda fit: None

    def run(self, record: Record, seeds: list[Structure], known: Fit | None = None) -> Fit:
        if record.n_bins >= 3 * _FEW_BINS:
            coarse = self.run(record.thinned(min(record.n_bins // _FEW_BINS, _GROWTH)), seeds, known)
            # A structure that more bins would call for can be far from the choice on few, so `known` competes again.
            starts = [coarse] if known is None else [coarse, known]
            return self._climb(min((self._refit(fit, record) for fit in starts), key=_bic), restart=False)
        best = None if known is None else self._refit(known, record)
        for structure in seeds:
            likelihood = Likelihood(record, structure, self.assumption)
            start = instrumental_start(likelihood, self.assumption.between(0.5), rounds=4)
            best = self._challenge(best, best_point(likelihood, start))
        assert best is not None
        return self._climb(best, restart=True)

    def _refit(self, fit: Fit, record: Record) -> Fit:
        return refit(fit, record, self.space.conformed(fit.structure), self.assumption, self.check)

    def _climb(self, best: Fit, restart: bool) -> Fit:
        """Move to the best neighbour until none is better. With `restart`, the last is tried from fresh starts too."""
        record = best.record
        seen = {best.structure}
        while True:
            centre = best
            for structure in self.space.neighbours(centre.structure):
                if structure not in seen:
                    seen.add(structure)
                    best = self._challenge(best, self._start_near(centre, structure))
            if best is not centre:
                continue
            if not restart:
                return self._refit(best, record)
            best = fit_structure(record, best.structure, self.assumption, self.check, best)
            if best.bic > centre.bic - 1:
                return best
            seen = {best.structure}

    def _start_near(self, centre: Fit, structure: Structure) -> Point:
        likelihood = Likelihood(centre.record, structure, self.assumption)
        carried = carried_start(likelihood, centre)
        if (structure.order, structure.taps) == (centre.structure.order, centre.structure.taps):
            return best_point(likelihood, carried)
        fresh = instrumental_start(likelihood, centre.input_noise, rounds=2, guide=centre.point)
        noise_model = slice(structure.layout.variance.start, structure.layout.f.stop)
        fresh[noise_model] = carried[noise_model]
        return best_point(likelihood, carried, fresh)

    def _challenge(self, best: Fit | None, start: Point) -> Fit:
        """The better of the best so far and the descent from this start."""
        price = penalty(start.likelihood.record, start.likelihood.structure)
        to_beat = np.inf if best is None else (best.bic - price) / 2
        fit = descend(start, self.check, to_beat=to_beat, tolerance=_ROUGH, steps=20)
        if best is not None and best.bic <= fit.bic:
            return best
        self.improved(fit)
        return fit


def _bic(fit: Fit) -> float:
    return fit.bic
