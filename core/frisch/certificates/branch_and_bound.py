"""Rule out a rank by splitting the possible noise variances into boxes, none of which can hold it.

In a box low <= d <= high the signal lies between R - diag(high) and R - diag(low). So the box is out if the first has
too many positive eigenvalues, or the second a negative one; and each says how far a single variance can move before that
happens. Noise of any sign has no first box, so this does not apply to Shapiro's problem.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from frisch.arrays import Array
from frisch.certificates.subject import Subject
from frisch.certificates.witnesses import BoxTree

# The part with less noise is the easier to rule out, so it gets more than half.
_CUT_AT = 0.7
_NARROWEST = 1e-7
_BATCH_NUMBERS = 2**17


@dataclass(frozen=True, eq=False)
class Refutation:
    """An attempt on `rank`: the tree so far, a batch at a time, and the boxes that wait. It can be taken up again.

    It is `stuck` once a box too narrow to split has survived, which is the mark of a solution within the tolerance.
    """

    rank: int
    low: Array
    high: Array
    variables: tuple[Array, ...] = ()
    cuts: tuple[Array, ...] = ()
    stuck: bool = False

    @classmethod
    def begin(cls, subject: Subject, rank: int) -> "Refutation":
        return cls(rank, np.zeros((1, subject.n)), subject.most_noise[None])

    @property
    def boxes(self) -> int:
        return sum(map(len, self.variables))

    def certificate(self) -> BoxTree | None:
        if len(self.low):
            return None
        variables, cuts = np.concatenate(self.variables), np.concatenate(self.cuts)
        return BoxTree(name="Branch and bound", bound=self.rank + 1, variables=variables, cuts=cuts)

    def advanced(self, subject: Subject, budget: int, pause: Callable[[], None]) -> "Refutation":
        """After examining up to `budget` more boxes."""
        state = self
        while budget > 0 and len(state.low) and not state.stuck:
            pause()
            size = min(budget, len(state.low), max(1, _BATCH_NUMBERS // subject.n**2))
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                state = state._after_batch(subject, size)
            budget -= size
        return state

    def _after_batch(self, subject: Subject, size: int) -> "Refutation":
        places, low, high, leverage = _survivors(subject, self.low[:size], self.high[:size], self.rank)
        widths, each = high - low, np.arange(len(low))
        chosen = np.nan_to_num(widths * leverage).argmax(axis=1)
        variables, cuts = np.full(size, -1, np.int16), np.zeros(size)
        variables[places], cuts[places] = chosen, (low + _CUT_AT * widths)[each, chosen]
        low, high = low.repeat(2, axis=0), high.repeat(2, axis=0)
        high[2 * each, chosen] = low[2 * each + 1, chosen] = cuts[places]
        narrowest = _NARROWEST * subject.most_noise[chosen] + subject.margin / 16
        return replace(
            self,
            low=np.concatenate([self.low[size:], low]),
            high=np.concatenate([self.high[size:], high]),
            variables=(*self.variables, variables),
            cuts=(*self.cuts, cuts),
            stuck=bool((widths[each, chosen] < narrowest).any()),
        )


def _survivors(subject: Subject, low: Array, high: Array, rank: int) -> tuple[Array, Array, Array, Array]:
    """The places of the boxes that are not ruled out, their narrowed limits, and the leverage of each variable.

    Leverage is a variable's part in the negative eigenvalues nearest to zero, one more of which would rule the box out.
    """
    values, squares = _spectra(subject.correlation, low - subject.margin)
    high = np.fmin(high, low + 1 / _weighted(squares, 1 / values))
    places = np.flatnonzero(values[:, 0] >= 0)
    low, high = low[places], high[places]

    values, squares = _spectra(subject.correlation, high + subject.margin)
    positive, inverse = (values > 0).sum(axis=1), _weighted(squares, 1 / values)
    low = np.where((positive == rank)[:, None] & (inverse < 0), np.maximum(low, high + 1 / inverse), low)
    kept = (positive <= rank) & (low <= high).all(axis=1)
    nullity = subject.n - rank
    leverage = _weighted(squares[kept, :, :nullity], values[kept, :nullity] ** -2)
    return places[kept], low[kept], high[kept], leverage


def _spectra(matrix: Array, diagonals: Array) -> tuple[Array, Array]:
    """The eigenvalues of the matrix less each diagonal, and the squared sizes of the eigenvectors' entries."""
    values, vectors = np.linalg.eigh(matrix - diagonals[:, None] * np.eye(len(matrix)))
    return values, np.abs(vectors) ** 2


def _weighted(squares: Array, weights: Array) -> Array:
    sums: Array = (squares @ weights[..., None])[..., 0]
    return sums
