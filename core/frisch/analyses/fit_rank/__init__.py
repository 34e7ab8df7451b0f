"""A factor analysis at a chosen rank, with rotation, fit measures and scores."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np

from frisch.analyses.fit_rank.arrangement import Arrangement, FactorNames, FactorOrder, FactorSigns, check_arrangement
from frisch.analyses.fit_rank.assessment import Assessor
from frisch.analyses.fit_rank.covariance import CovarianceOption
from frisch.analyses.fit_rank.groups import CompareGroups, GroupFit, fit_groups, require_groups
from frisch.analyses.fit_rank.intervals import factor_intervals
from frisch.analyses.fit_rank.notes import AS_LATENT, EXACT, SUBSTITUTED
from frisch.analyses.fit_rank.result import FactorFit
from frisch.analyses.fit_rank.rotations import RotationOption, Target, TargetLoadings, target_matrix
from frisch.analyses.fit_rank.score_charts import ColorBy, require_column
from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.options import Option, Seed
from frisch.base.steps import OnStep, ignore_step
from frisch.bootstrap import Bootstrap
from frisch.data.dataset import Dataset
from frisch.data.estimates.repair import repaired
from frisch.data.model import ScoreMethod
from frisch.data.ordinal import ordinal_categories, polychoric
from frisch.data.repair import nearest_valid
from frisch.data.validity import has_few_rows, indefiniteness, require_valid
from frisch.models.covariance_scores import can_score, held_out_scores
from frisch.models.factors.fit_indices import degrees_of_freedom
from frisch.models.factors.fitting import Fit, Method, fit, require_room
from frisch.models.factors.noise_structure import EqualNoise, KnownNoise, NoiseStructure, SharedNoise
from frisch.models.rank.estimate import chosen_rank, estimate_rank
from frisch.results.analysis import analysis
from frisch.results.live import finishing
from frisch.solvers.rotation import ROTATIONS, Rotated, rotate

Rank = Annotated[
    int | None,
    Option("Factors", "How many factors to fit. Automatic takes the number on the How many page.", minimum=0),
]
MethodOption = Annotated[
    Literal["automatic", "min_rank", "ml", "uls"],
    Option(
        "Method",
        "Maximum likelihood suits any sample size. Least squares suits polychoric correlations. Minimum rank leaves "
        "the least common variance unexplained, and proves a limit on it; it needs many rows. Automatic is maximum "
        "likelihood for a sample, least squares on polychorics for yes-or-no items, and minimum rank for an exact "
        "matrix.",
        choices={"min_rank": "minimum rank", "ml": "maximum likelihood", "uls": "least squares"},
    ),
]
ScoreOption = Annotated[
    ScoreMethod,
    Option(
        "Scores",
        "Regression scores have the least error, and shrink towards 0. Bartlett's are unbiased, and vary more.",
        choices={"regression": "regression (Thurstone)", "bartlett": "unbiased (Bartlett)"},
        advanced=True,
    ),
]
SortLoadings = Annotated[
    bool, Option("Sort by loading", "List the variables factor by factor, strongest first.", view=True)
]
HideBelow = Annotated[
    float,
    Option(
        "Hide loadings below", "Leave smaller loadings blank in the table and the map.", 0, 1, slider=(0, 1), view=True
    ),
]


def _needs_valid_matrix(arguments: Mapping[str, Any]) -> bool:
    """Least squares takes an indefinite matrix as it is."""
    is_latent = arguments["data"].estimate.kind.latent
    return not (arguments["method"] == "uls" or (arguments["method"] == "automatic" and is_latent))


@analysis(matrices=9, from_rows=True, fits=_needs_valid_matrix)
def fit_rank(
    data: Dataset,
    rank: Rank = None,
    method: MethodOption = "automatic",
    rotation: RotationOption = "automatic",
    *,
    target: Target = None,
    target_loadings: TargetLoadings = None,
    known_noise: KnownNoise = None,
    equal_noise: EqualNoise = None,
    shared_noise: SharedNoise = None,
    factor_names: FactorNames = None,
    factor_signs: FactorSigns = None,
    factor_order: FactorOrder = None,
    sort: SortLoadings = True,
    hide_below: HideBelow = 0.0,
    color_by: ColorBy = "automatic",
    score_method: ScoreOption = "regression",
    compare_groups: CompareGroups = None,
    covariance: CovarianceOption = None,
    bootstrap: Bootstrap = 0,
    seed: Seed = 0,
    on_step: OnStep = ignore_step,
) -> FactorFit:
    """Fit a number of common factors, and rotate them."""
    require_column(data, color_by)
    check_arrangement(data, factor_names, factor_signs, factor_order)
    require_groups(data, compare_groups)
    data = _with_valid_matrix(data, on_step)
    if rotation == "automatic":
        rotation = None if data.is_complex else "oblimin"
    if rotation and data.is_complex:
        raise InputError(
            "Rotations are for real data, and these are complex.",
            Remedy("Leave the factors unrotated", "set_options", {"rotation": None}),
        )
    structure = NoiseStructure.of(data, known_noise, equal_noise, shared_noise)
    if structure and method == "automatic":
        method = "ml"
    aim = target_matrix(data, rotation, rank, target, target_loadings)
    if aim is not None:
        rank = aim.shape[1]
    automatic = rank is None
    rank = chosen_rank(data, on_step) if rank is None else rank
    require_room(data, rank)
    options: dict[str, Any] = {"rank": rank, "method": method, "rotation": rotation}
    options |= {"sort": sort, "hide_below": hide_below}
    options["covariance"] = covariance
    options["score_method"] = score_method
    options["color_by"] = color_by
    options |= {"factor_names": factor_names, "factor_signs": factor_signs, "factor_order": factor_order}
    if covariance and can_score(data) and not structure:
        # It may be long, so it is done here, where it can be stopped. A cheap one waits until it is read.
        held_out_scores(data, rank, on_step)
    if method == "automatic" and _is_yes_or_no(data):
        # The method stays "automatic" in the options, since "uls" alone would fit the ordinary correlations.
        latent = data.cached("polychoric", lambda: polychoric(data, on_step))
        found = fit(latent, rank, "uls", on_step)
        return _rotated_fit(
            latent,
            options,
            found,
            bootstrap,
            seed,
            on_step,
            compare_groups,
            aim=aim,
            automatic=automatic,
            remarks=(AS_LATENT,),
        )
    method = automatic_method(data, on_step) if method == "automatic" else method
    remarks: tuple[Note, ...] = ()
    if method == "min_rank" and has_few_rows(data):
        method = "ml"
        remarks = (SUBSTITUTED,)
    finish = partial(_rotated_fit, data, options | {"method": method}, aim=aim, automatic=automatic, remarks=remarks)
    return finish(
        fit(data, rank, method, finishing(finish, on_step), structure), bootstrap, seed, on_step, compare_groups
    )


def automatic_method(data: Dataset, on_step: OnStep) -> Method:
    """The method that suits the data's own estimate."""
    if data.estimate.kind.latent or data.estimate.is_repaired:
        return "uls"
    return "min_rank" if data.n_samples is None and not estimate_rank(data, on_step).supposed else "ml"


def _with_valid_matrix(data: Dataset, on_step: OnStep) -> Dataset:
    """The count and the scores need a valid matrix. The estimate keeps its own beside that, for least squares."""
    if indefiniteness(data) and data.given is None:
        data = nearest_valid(data, on_step)
    elif indefiniteness(data):
        data = Dataset.of_estimate(data.names, repaired(data.estimate, data.names, on_step)[0])
    require_valid(data)
    return data


def _is_yes_or_no(data: Dataset) -> bool:
    """The ordinary correlations of such items follow no factor model, unless all are equally difficult."""
    if data.given is not None or data.preparation.correlation != "pearson" or has_few_rows(data):
        return False
    categories = ordinal_categories(data)
    return categories is not None and categories.max() == 2


def _rotated_fit(
    data: Dataset,
    options: dict[str, Any],
    found: Fit,
    bootstrap: int = 0,
    seed: int = 0,
    on_step: OnStep = ignore_step,
    compare_groups: str | None = None,
    *,
    aim: Array | None,
    automatic: bool,
    remarks: tuple[Note, ...],
) -> FactorFit:
    rank = options["rank"]
    rotation = options["rotation"]
    rotated = rotate(found.loadings, rotation, on_step, aim)
    arrangement = Arrangement(data, rotated.pattern, options)
    unexplained = lower_bound = weyl_bound = None
    gap = np.nan
    if found.bounds:
        unexplained = found.objective
        weyl_bound = found.bounds.weyl
        lower_bound = min(max(weyl_bound, found.bounds.trace), unexplained)
        gap = 1 - lower_bound / unexplained if unexplained > EXACT else 0.0
    notes: tuple[Note, ...] = ()
    intervals = None
    if bootstrap:
        intervals, more = factor_intervals(data, found, rotation, rotated, bootstrap, seed, on_step)
        intervals = intervals.arranged(arrangement)
        notes += more
    groups: tuple[GroupFit, ...] = ()
    if compare_groups is not None and rank:
        groups, more = fit_groups(data, compare_groups, found, rotation, rotated, on_step)
        groups = tuple(group.arranged(arrangement) for group in groups)
        notes += more
    assessor = Assessor(
        data=data,
        fit=found,
        rotated=rotated,
        rotation=rotation,
        arrangement=arrangement,
        automatic=automatic,
        first_notes=remarks,
        last_notes=notes,
    )
    if on_step is not ignore_step:
        # A caller that follows the progress, as the window does, must not be held up later by what it cannot stop.
        assessor.assess(on_step)
    rotated = arrangement.of_rotated(rotated)
    loadings = found.loadings
    if not rotation or not ROTATIONS[rotation].oblique:
        loadings = rotated.pattern
        rotated = Rotated(rotated.pattern, np.eye(rank), rotated.converged)
    return FactorFit(
        data=data,
        converged=found.converged and rotated.converged,
        assessor=assessor,
        options=options,
        noise=found.noise * data.variances,
        rank=rank,
        fitted_loadings=loadings,
        method=found.method,
        rotated=rotated,
        factor_names=arrangement.names,
        degrees_of_freedom=degrees_of_freedom(data, rank, found.added_parameters),
        shared=found.shared,
        noise_structure=found.structure,
        zero_noise=tuple(data.names[i] for i in np.flatnonzero(found.at_zero)),
        unexplained=unexplained,
        lower_bound=lower_bound,
        weyl_bound=weyl_bound,
        gap=gap,
        intervals=intervals,
        groups=groups,
    )
