"""The search for a basis of relations with the fewest terms.

Any `rank` variables with independent signals explain each of the others, which gives a relation for each. Most of its
terms are needless if a short one is among them. Many random choices fill a pool, pairs of the best are subtracted to
cancel their shared terms, and the shortest independent ones are kept, the tighter of two alike. It is a heuristic.
"""

from collections.abc import Iterable
from functools import cache, partial

import numpy as np

from frisch.base.arrays import Array, project_out_row, squared_norms
from frisch.base.steps import OnStep, Step, ignore_step

Support = tuple[int, ...]

_MAX_ROUNDS = 12
_BASES_PER_ROUND = 8
_PATIENCE = 3
# No round starts after this much work, counted in entries of the matrices whose eigenvalues were found.
_MAX_WORK = 4e6
# A relation is new if this much of it lies outside those chosen, and if that part is mostly not signal.
_MIN_NEW = 0.02
_MIN_NULL_SHARE = 0.75


def shortest_basis(
    signal: Array, limits: Array, known: Array, seed: int = 0, on_step: OnStep = ignore_step
) -> list[Support]:
    """The variables of each relation. With the orthonormal columns of `known`, these span all the relations.

    A set of k variables holds a relation if its least leak is at most `limits[k]`.
    """
    pool = _Pool(signal, limits)
    random = np.random.default_rng(seed)
    pool.add_basis(np.ones(len(signal)))
    best = pool.choose(known)
    misses = 0
    for turn in range(_MAX_ROUNDS):
        if misses == _PATIENCE or pool.work > _MAX_WORK:
            break
        pool.add_differences(best)
        for _ in range(_BASES_PER_ROUND):
            on_step(Step(stage="Searching for short relations", fraction=turn / _MAX_ROUNDS))
            if pool.work <= _MAX_WORK:
                pool.add_basis(10 ** random.uniform(-1, 0, len(signal)))
        found = pool.choose(known)
        misses = 0 if _cost(found) < _cost(best) else misses + 1
        best = min(found, best, key=_cost)
    return best


def least_leaking(signal: Array, support: Support) -> Array:
    """The unit combination of these variables that has the least signal."""
    part = signal[list(support)]
    relation = np.zeros(len(signal))
    relation[list(support)] = np.linalg.svd(part, full_matrices=len(part) > part.shape[1])[0][:, -1]
    return relation


def _cost(supports: list[Support]) -> tuple[int, int]:
    return -len(supports), sum(map(len, supports))


class _Pool:
    """Sets of variables that hold a relation, each with its looseness: the variance of the residual over its terms'."""

    def __init__(self, signal: Array, limits: Array) -> None:
        self.signal = signal
        self.limits = limits
        self.rank = signal.shape[1]
        self.gram = signal @ signal.T
        self.sizes = np.sqrt(squared_norms(signal))
        self.span = np.linalg.qr(signal)[0]
        self.looseness: dict[Support, float] = {}
        self.work = 0
        self._minimal: dict[Support, tuple[Support, Array]] = {}
        self._relation = cache(partial(least_leaking, signal))
        self._subtracted: set[tuple[Support, Support]] = set()

    def add_basis(self, preference: Array) -> None:
        """Explain the other variables by `rank` of them, chosen by pivoting with these weights."""
        rest = self.signal / np.sqrt(1 + self.sizes**2)[:, None]
        basis: list[int] = []
        for _ in range(self.rank):
            new = np.sqrt(squared_norms(rest)) * preference
            new[basis] = -1
            basis.append(int(new.argmax()))
            rest = project_out_row(rest, basis[-1])
        others = np.delete(np.arange(len(rest)), basis)
        inverse = np.linalg.pinv(self.signal[basis])
        slopes = self.signal[others] @ inverse
        # The leak that would come of dropping each term alone.
        needs = slopes**2 / squared_norms(inverse.T) / (1 + squared_norms(slopes))[:, None]
        orders = np.column_stack([others, np.array(basis, int)[np.argsort(-needs, axis=1)]])
        self._add_prefixes(orders, 1 + (needs > self.limits.max()).sum(axis=1), np.full(len(others), self.rank + 1))

    def add_differences(self, supports: list[Support]) -> None:
        """Cancel a shared variable between two relations, where that could leave fewer terms than the longer has."""
        orders: list[Array] = []
        least = []
        most = []
        for i, longer in enumerate(supports):
            for shorter in supports[:i]:
                shared = list(set(longer) & set(shorter))
                if 2 * len(shared) <= len(shorter) or (shorter, longer) in self._subtracted:
                    continue
                self._subtracted.add((shorter, longer))
                first = self._pruned(longer)[1]
                second = self._pruned(shorter)[1]
                pivot = shared[np.abs(first * second)[shared].argmax()]
                terms = np.abs(first * second[pivot] - second * first[pivot]) * self.sizes
                size = max(len(longer) + len(shorter) - 2 * len(shared), int((terms > terms.max() / 5).sum()), 1)
                if size < len(longer) and len(orders) < 2 * len(supports):
                    orders.append(np.argsort(-terms))
                    least.append(size)
                    most.append(len(longer) - 1)
        self._add_prefixes(np.array(orders), np.array(least), np.array(most))

    def choose(self, known: Array) -> list[Support]:
        """The shortest independent relations, shortest first."""
        wanted = len(self.signal) - self.rank - known.shape[1]
        chosen: list[Support] = []
        taken = known
        candidates = sorted(self.looseness, key=lambda support: (len(support), self.looseness[support]))
        # The second pass completes a basis where the relations are too loose to be told apart clearly.
        for null_share in (_MIN_NULL_SHARE, 0.0):
            for candidate in candidates:
                if len(chosen) == wanted:
                    break
                if self._new_part(self._relation(candidate), taken, null_share) is None:
                    continue
                support, relation = self._pruned(candidate)
                if (new := self._new_part(relation, taken, null_share)) is not None:
                    chosen.append(support)
                    taken = np.column_stack([taken, new])
        return sorted(chosen, key=len)

    def _new_part(self, relation: Array, taken: Array, null_share: float) -> Array | None:
        """What is left of a new relation is a relation. Of a dependent one only an error is, which points anywhere."""
        new = relation - taken @ (taken.T @ relation)
        whole = float(new @ new)
        null = whole - float(np.square(self.span.T @ new).sum())
        if null < max(_MIN_NEW**2, null_share * whole):
            return None
        return np.asarray(new / np.sqrt(whole))

    def _add_prefixes(self, orders: Array, least: Array, most: Array) -> None:
        """From each row of variables, the fewest leading ones that hold a relation, between `least` and `most`."""
        is_open = np.ones(len(orders), bool)
        for size in range(1, self.rank + 2):
            due = np.flatnonzero(is_open & (least <= size) & (size <= most))
            if not len(due):
                continue
            supports = np.sort(orders[due, :size])
            leaks = self._least_leaks(supports)
            holds = leaks <= self.limits[size] if size <= self.rank else np.ones(len(due), bool)
            self._add(supports[holds])
            is_open[due[holds]] = False

    def _add(self, supports: Array) -> None:
        supports = supports[[support not in self.looseness for support in map(tuple, supports.tolist())]]
        if not len(supports):
            return
        leaks, vectors = np.linalg.eigh(self.gram[supports[:, :, None], supports[:, None, :]])
        of_terms = (vectors[:, :, 0] ** 2 * (1 + self.sizes[supports] ** 2)).sum(axis=1)
        self.looseness.update(zip(map(tuple, supports.tolist()), (1 + leaks[:, 0]) / of_terms, strict=True))

    def _pruned(self, candidate: Support) -> tuple[Support, Array]:
        """Drop variables until each that is left is needed."""
        if candidate not in self._minimal:
            support = candidate
            while len(support) > 1:
                weakest = self._weakest(support)
                subsets = np.array([np.delete(support, k) for k in weakest])
                leaks = self._least_leaks(subsets)
                if leaks.min() > self.limits[len(support) - 1]:
                    break
                support = tuple(subsets[leaks.argmin()].tolist())
                self._add(np.array([support]))
            self._minimal[candidate] = self._minimal[support] = support, self._relation(support)
        return self._minimal[candidate]

    def _weakest(self, support: Support) -> Iterable[int]:
        """The three terms whose loss would add the least leak, to first order."""
        values, vectors = np.linalg.eigh(self.gram[np.ix_(support, support)])
        spreads = vectors[:, 1:] ** 2 @ (1 / (values[1:] - values[0]).clip(1e-12))
        return list(np.argsort(vectors[:, 0] ** 2 / spreads.clip(1e-300))[:3])

    def _least_leaks(self, supports: Array) -> Array:
        self.work += supports.size * supports.shape[1]
        return np.linalg.eigvalsh(self.gram[supports[:, :, None], supports[:, None, :]])[:, 0]
