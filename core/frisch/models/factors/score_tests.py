"""Score tests on the noise of a likelihood fit: pairs that seem to share it, and settings that the data dispute."""

from dataclasses import dataclass

import numpy as np

from frisch.data.dataset import Dataset
from frisch.models.factors.fit_indices import FitTest, degrees_of_freedom
from frisch.models.factors.fitting import Fit
from frisch.models.rank.classical import bartlett_multiplier

# Where the model holds: the chance of a note, and of any pair in the table, which does not ask for attention.
LEVEL = 0.01
_LISTED_LEVEL = 0.05
# In a large sample many pairs are significant. Those with a smaller correlation hardly change a loading.
MIN_CORRELATION = 0.2
# The tests cost a few products of n x n matrices, which the fit itself avoids when n is large.
MAX_VARIABLES = 250
_CANDIDATES = 66
_MOST_SUGGESTED = 5


@dataclass(frozen=True)
class SuggestedPair:
    """Sharing the noise of `names` is expected to take `chi_square` off the test, and to find this `correlation`.

    `p_value` allows for the number of pairs that were looked at.
    """

    names: tuple[str, str]
    chi_square: float
    p_value: float
    correlation: float | complex


def suggested_pairs(data: Dataset, fit: Fit, test: FitTest | None) -> tuple[SuggestedPair, ...]:
    """The pairs whose shared noise would improve the fit by more than chance, best first."""
    from scipy.special import chdtrc, chdtri

    n = data.n_variables
    parts = 2 if data.is_complex else 1
    if test is None or fit.method != "ml" or not fit.converged or not 0 < fit.rank < n <= MAX_VARIABLES:
        return ()
    looks = n * (n - 1) / 2
    least = chdtri(parts, _LISTED_LEVEL / looks)
    if test.chi_square < least or degrees_of_freedom(data, fit.rank, fit.added_parameters) <= parts:
        return ()
    information = fit.information(data)
    pairs = [(i, j) for i, j in information.promising_pairs(_CANDIDATES) if fit.noise[i] and fit.noise[j]]
    falls, moves = information.score_tests(pairs, fit.at_zero)
    statistics = _multiplier(data, fit, test) * falls
    found: list[SuggestedPair] = []
    for k in np.argsort(-statistics.round(6), kind="stable"):
        if statistics[k] < least or len(found) == _MOST_SUGGESTED:
            break
        i, j = pairs[k]
        correlation = (moves[k] / np.sqrt(fit.noise[i] * fit.noise[j])).item()
        if abs(correlation) >= MIN_CORRELATION:
            p_value = float(looks * chdtrc(parts, statistics[k]))
            names = data.names[i], data.names[j]
            found.append(SuggestedPair(names, float(statistics[k]), p_value, correlation / max(abs(correlation), 1)))
    return tuple(found)


def disputed_variance(data: Dataset, fit: Fit, test: FitTest | None) -> tuple[str, bool] | None:
    """The variable whose known or equal variance fits worst, if beyond chance, and whether the data ask for more."""
    from scipy.special import chdtri

    names = [*fit.structure.known, *(name for group in fit.structure.equal for name in group)]
    if test is None or not names or not fit.converged:
        return None
    falls, moves = fit.information(data).score_tests([(i, i) for i in map(data.index, names)], fit.at_zero)
    worst = int(falls.round(9).argmax())
    if _multiplier(data, fit, test) * falls[worst] < chdtri(1, LEVEL / len(names)):
        return None
    return names[worst], bool(moves[worst] > 0)


def _multiplier(data: Dataset, fit: Fit, test: FitTest) -> float:
    """From discrepancy to chi-square. Where the test of fit had to be scaled down, these are too."""
    return min(bartlett_multiplier(data, fit.rank), test.chi_square / max(fit.discrepancy(data), 1e-300))
