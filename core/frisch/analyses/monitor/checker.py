"""A model of good rows, with its limit, ready to check any others."""

from dataclasses import dataclass, replace

import numpy as np

from frisch.analyses.fit_rank.for_rows import fit_for_rows
from frisch.analyses.monitor.limits import Limit
from frisch.analyses.monitor.structured import held_out_distances
from frisch.analyses.split.fit import denoising_fit
from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.notes import Remedy, leaving_out
from frisch.base.steps import OnStep
from frisch.base.wording import count, listing
from frisch.data.dataset import Dataset
from frisch.data.model import FactorModel
from frisch.data.validity import require_valid
from frisch.models.factors.fitting import fit_ml
from frisch.models.factors.noise_structure import NO_STRUCTURE, Groups, Known, NoiseStructure
from frisch.models.held_out import MIN_ROWS, Folds, predictive_rank
from frisch.models.rank.estimate import detect_rank, eigen_threads
from frisch.models.surprise import Surprise


@dataclass(frozen=True, eq=False)
class Checker:
    """`model` judges the rows, and `reconciler` denoises them. `limit` is for rows that the model has not seen."""

    model: FactorModel
    reconciler: FactorModel
    limit: Limit
    n_rows: int
    in_blocks: bool
    converged: bool
    noise_structure: NoiseStructure = NO_STRUCTURE

    def for_own_rows(self, rows: Array) -> "Checker":
        """The rows that a model was fitted to lie nearer to it than others do, so their limit is lower."""
        distances, counts = Surprise(self.model).distances(rows)
        comparable = self.limit.comparable(distances, counts, len(self.model.names))
        return replace(self, limit=Limit.of_most(comparable, self.limit.rate))


def fit_checker(
    data: Dataset,
    rank: int | None,
    false_alarms: float,
    good_rows: int | None,
    on_step: OnStep,
    known_noise: Known = None,
    equal_noise: Groups = None,
    shared_noise: Groups = None,
) -> Checker:
    """Of the first `good_rows` rows in use, or of all."""
    if not 0 < false_alarms < 1:
        raise InputError("The share of false alarms must be more than 0, as in 0.01 for one good row in a hundred.")
    good = _good_rows(data, good_rows, on_step)
    # Held-out rows are predicted from ordinary covariances, whatever the estimate is.
    plain = good if good.estimate.filled_rows is not None else _plain(good.observations, good, on_step)
    folds = Folds(plain, on_step)
    if rank is not None and rank > folds.most_factors:
        raise InputError(
            f"With {count(good.n_variables, 'variable')} and {count(good.n_samples or 0, 'row')}, at most "
            f"{count(folds.most_factors, 'factor')} can be used.",
            Remedy("Let the data choose", "set_options", {"rank": None}),
        )
    limit_of = Limit.of_series if folds.in_blocks else Limit.of
    if structure := NoiseStructure.of(data, known_noise, equal_noise, shared_noise):
        found = fit_for_rows(good, rank, structure, on_step)
        limit = limit_of(held_out_distances(found, folds, on_step), false_alarms)
        return Checker(
            found.model, found.model, limit, good.n_samples or 0, folds.in_blocks, found.converged, structure
        )
    reconciler = denoising_fit(good, rank, None, on_step).model
    if rank is None:
        rank = predictive_rank(plain, detect_rank(plain, on_step).rank, on_step)
    with eigen_threads(good):
        fit = fit_ml(good, rank, on_step=on_step)
        held_out = np.concatenate([fold.distances() for fold in folds.fits(rank, on_step)])
    model = FactorModel(
        names=good.names,
        mean=good.mean,
        loadings=fit.loadings * good.deviations[:, None],
        noise=fit.noise * good.variances,
        scale=good.deviations,
    )
    return Checker(
        model, reconciler, limit_of(held_out, false_alarms), good.n_samples or 0, folds.in_blocks, fit.converged
    )


def _good_rows(data: Dataset, good_rows: int | None, on_step: OnStep) -> Dataset:
    rows = data.observations
    if rows is None:
        raise InputError(
            "Checking rows needs good rows of observations to learn from, and these data are only a matrix."
        )
    if good_rows is not None and good_rows > len(rows):
        raise InputError(
            f"There are only {count(len(rows), 'row')}, so the first {good_rows:,} cannot be the good ones.",
            Remedy("Learn from all rows", "set_options", {"good_rows": None}),
        )
    if len(rows[:good_rows]) < MIN_ROWS:
        raise InputError(f"Checking rows needs at least {MIN_ROWS} good ones to learn from, and there are {len(rows)}.")
    # Rows are judged by their own values, so a matrix that is not of those values will not do.
    is_of_values = data.given is None and not data.estimate.kind.latent and data.preparation.missing != "pairwise"
    good = data if is_of_values and good_rows is None else _plain(rows[:good_rows], data, on_step)
    if good_rows is not None and (steady := [good.names[i] for i in np.flatnonzero(good.variances == 0)]):
        raise InputError(
            f"In the first {good_rows:,} rows, which are the good ones, there is no variance in {listing(steady)}.",
            leaving_out(steady),
        )
    require_valid(good)
    return good


def _plain(rows: Array | None, data: Dataset, on_step: OnStep) -> Dataset:
    plain = Dataset.from_observations(rows, data.names, screen=False)
    plain.estimation(on_step)
    return plain
