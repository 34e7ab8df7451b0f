"""How well a factor solution fits. With many variables this costs several times as much as finding the solution."""

from dataclasses import dataclass
from typing import Any

from frisch.analyses.fit_rank.arrangement import Arrangement
from frisch.analyses.fit_rank.noise_notes import noise_notes
from frisch.analyses.fit_rank.notes import fit_notes
from frisch.base.limits import threads_for
from frisch.base.notes import Note
from frisch.base.steps import OnStep, ignore_step
from frisch.data.dataset import Dataset
from frisch.data.validity import correlation_or_root
from frisch.models.factors.fit_indices import FitTest, exact_fit_test, rmsr
from frisch.models.factors.fitting import Fit
from frisch.models.factors.score_tests import SuggestedPair, suggested_pairs
from frisch.solvers.rotation import Rotated, Rotation


@dataclass(frozen=True, eq=False)
class Assessment:
    objective: float
    test: FitTest | None
    rmsr: float
    suggested_pairs: tuple[SuggestedPair, ...]
    notes: tuple[Note, ...]


@dataclass(eq=False, kw_only=True)
class Assessor:
    """Makes the Assessment of a fit, once. Its notes go between the `first_notes` and the `last_notes`."""

    data: Dataset
    fit: Fit
    rotated: Rotated
    rotation: Rotation | None
    arrangement: Arrangement
    automatic: bool
    first_notes: tuple[Note, ...]
    last_notes: tuple[Note, ...]
    _made: Assessment | None = None

    def assess(self, on_step: OnStep = ignore_step) -> Assessment:
        if self._made is None:
            with threads_for(self.data.n_variables):
                self._made = self._assessment(on_step)
        return self._made

    def _assessment(self, on_step: OnStep) -> Assessment:
        data = self.data
        fit = self.fit
        misfit = fit.discrepancy(data)
        notes = fit_notes(data, fit, self.rotated, self.rotation, self.arrangement, automatic=self.automatic)
        test = None
        if not fit.bounds:
            structured = fit.information(data) if fit.structure else None
            test = exact_fit_test(data, fit.loadings, fit.noise, misfit, fit.method == "uls", on_step, structured)
        pairs = suggested_pairs(data, fit, test)
        pattern = self.rotated.pattern if self.rotation else None
        notes += tuple(noise_notes(data, fit, test, pairs, pattern, self.automatic, on_step))
        matrix = data.estimate.unrepaired if fit.method == "uls" else correlation_or_root(data)
        residual = rmsr(matrix if fit.shared is None else data.correlation - fit.shared, fit.loadings)
        return Assessment(misfit, test, residual, pairs, (*self.first_notes, *notes, *self.last_notes))


def assessed(name: str) -> Any:
    """A result's field that is read from the Assessment that its `assessor` makes."""
    return property(lambda result: getattr(result.assessor.assess(), name))
