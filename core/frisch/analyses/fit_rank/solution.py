"""The numbers of a factor analysis."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from frisch.analyses.fit_rank.assessment import Assessor, assessed
from frisch.analyses.fit_rank.covariance import is_wanted
from frisch.analyses.fit_rank.groups import GroupFit, congruences
from frisch.analyses.fit_rank.intervals import FactorIntervals
from frisch.base.arrays import Array, frozen, hermitian_part, minus_diagonal, squared_norms
from frisch.base.notes import Note
from frisch.data.model import FactorModel
from frisch.models.covariance_scores import HeldOutScore, can_score, held_out_scores
from frisch.models.factors.fit_indices import FitTest
from frisch.models.factors.fitting import Method
from frisch.models.factors.noise_structure import NO_STRUCTURE, NoiseStructure
from frisch.models.factors.score_tests import SuggestedPair
from frisch.results.decomposition import FittedDecomposition
from frisch.solvers.rotation import Rotated


@dataclass(frozen=True, eq=False, kw_only=True)
class FactorSolution(FittedDecomposition):
    """A fitted and rotated factor model, with its measures of fit and scores.

    `loadings` are always on uncorrelated factors: the varimax ones after varimax, and otherwise unrotated.

    The rotated solution is `pattern`, standardised, with `factor_correlations`. `unexplained` and `lower_bound` are for
    the minimum-rank method, on the correlation scale, and `test` is for the others, where one holds. `objective` is
    what the method minimised. `gap` is the share of it that is not proved necessary, and NaN but for minimum rank.

    The measures of fit and the notes are worked out when one is first read, unless the call had an `on_step`.
    """

    unlisted: ClassVar[tuple[str, ...]] = (*FittedDecomposition.unlisted, "rotated", "noise_structure", "assessor")

    assessor: Assessor = field(repr=False)
    notes: tuple[Note, ...] = field(init=False, default=assessed("notes"))
    objective: float = field(init=False, default=assessed("objective"))
    method: Method
    rotated: Rotated = field(repr=False)
    factor_names: tuple[str, ...]
    unexplained: float | None = None
    lower_bound: float | None = None
    weyl_bound: float | None = None
    degrees_of_freedom: int
    test: FitTest | None = field(init=False, default=assessed("test"))
    rmsr: float = field(init=False, default=assessed("rmsr"))
    zero_noise: tuple[str, ...]
    intervals: FactorIntervals | None = None
    noise_structure: NoiseStructure = NO_STRUCTURE
    suggested_pairs: tuple[SuggestedPair, ...] = field(init=False, default=assessed("suggested_pairs"))
    groups: tuple[GroupFit, ...] = ()

    @property
    def shared_pairs(self) -> tuple[tuple[str, str, float | complex], ...]:
        """Each pair whose noises may covary, with that covariance in the data's units."""
        if self.shared is None:
            return ()
        values = self.noise_covariance[self.noise_structure.places(self.data)].tolist()
        return tuple((*pair, value) for pair, value in zip(self.noise_structure.pairs, values, strict=True))

    @property
    def pattern(self) -> Array:
        """The weight of each factor in each standardised variable."""
        return self.rotated.pattern

    @property
    def factor_correlations(self) -> Array:
        return self.rotated.correlations

    @property
    def structure(self) -> Array:
        """The correlation of each variable with each factor."""
        return frozen(self.pattern @ self.factor_correlations)

    @property
    def factor_variances(self) -> Array:
        """Each factor's part of the standardised variance that the factors explain."""
        return self.rotated.variances

    @property
    def communalities(self) -> Array:
        """The share of each variance that the factors explain."""
        return frozen(squared_norms(self.fitted_loadings))

    @property
    def common_variances(self) -> Array:
        """The share of each variance that is not noise. Under minimum rank the factors leave some of it unexplained."""
        return frozen(1 - self.standardized_noise)

    @cached_property
    def residuals(self) -> Array:
        """The correlations less the fitted ones."""
        observed = self.data.estimate.unrepaired if self.method == "uls" else self.data.correlation
        if self.shared is not None:
            observed = observed - self.shared
        return frozen(minus_diagonal(observed - self.standardized_signal, self.standardized_noise))

    def _model(self) -> FactorModel:
        # The common variance that minimum rank leaves unexplained is error too, so the data's own matrix is the one to
        # invert. The fitted one would trust the variables without noise completely, and magnify what it leaves in them.
        correlation = self.data.correlation if self.method == "min_rank" else None
        return replace(super()._model(), rotation=self.rotated.directions, correlation=correlation)

    @cached_property
    def uncertainty(self) -> Array:
        if self.method != "min_rank":
            return super().uncertainty
        return frozen(hermitian_part(self.signal - self.gain @ self.signal))

    @cached_property
    def score_coefficients(self) -> Array:
        """n x rank: Thurstone's regression of the rotated factors on the standardised variables."""
        return frozen((self.rotated.directions.T @ (self.score_weights * self.data.deviations)).T)

    @property
    def determinacies(self) -> Array | None:
        """The correlation of each factor with its scores, if the model holds. None for latent correlations."""
        if self.data.estimate.kind.latent:
            return None
        return frozen(np.sqrt(np.einsum("ij,ij->j", self.score_coefficients, self.structure).real.clip(0, 1)))

    @cached_property
    def scores(self) -> Array | None:
        """A row of factor scores for each row of the data."""
        if self.data.observations is None:
            return None
        return frozen(self.model.scores(self.data.observations, self.options["score_method"]))

    @property
    def congruence(self) -> Array | None:
        """groups x groups x factors: Tucker's congruence of the loadings in each pair of `groups`."""
        return congruences(self.groups) if self.groups else None

    @property
    def chi_square(self) -> float | None:
        return self.test.chi_square if self.test else None

    @property
    def p_value(self) -> float | None:
        return self.test.p_value if self.test else None

    @property
    def held_out_scores(self) -> dict[str, HeldOutScore] | None:
        """How well "factors", the "sample" and "ledoit_wolf" predict new rows, where that is cheap or was asked for."""
        # The folds are fitted with free noise, so their score would be another model's.
        if is_wanted(self.data, self.options["covariance"]) and can_score(self.data) and not self.noise_structure:
            return held_out_scores(self.data, self.rank)
        return None
