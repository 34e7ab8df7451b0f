"""The denoised observations: section 7 of the paper."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np

from frisch.analyses.fit_rank.for_rows import fit_for_rows
from frisch.analyses.fit_rank.result import FactorFit
from frisch.analyses.registry import find_analysis
from frisch.analyses.split import exact
from frisch.analyses.split.bands import error_model, rows_worth, worst_error_model
from frisch.analyses.split.fit import DenoisingFit, denoising_fit
from frisch.analyses.split.result import DenoisedRows
from frisch.base.arrays import has_gaps, squared_norms
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy, leaving_out
from frisch.base.options import Option, Seed, parameters
from frisch.base.steps import OnStep, Step, ignore_step, progress_only
from frisch.base.wording import count, listing
from frisch.data.dataset import Dataset
from frisch.data.model import FactorModel
from frisch.data.new_rows import prepared_as, unscreened
from frisch.models.factors.noise_structure import (
    DenoisingEqualNoise,
    DenoisingKnownNoise,
    DenoisingSharedNoise,
    NoiseStructure,
)
from frisch.results.analysis import analysis
from frisch.results.decomposition import Decomposition, ExactDecomposition

_TO_DEFAULT = Remedy("Use the best fit", "set_options", {"source": "ml"})

# Options that cost time and leave the decomposition as it is, with the values that switch them off.
_EXTRAS = {"bootstrap": 0, "compare": False, "path": False}
_TELLING_ROWS = 20
_ALONE = 0.97
_NO_EXACT_SPLIT = Note(
    "A fit gives no exact split of the rows, which the estimate does not need. Minimum trace and min-max give one.",
    code="no_exact_split",
)


def _variables_used(data: Dataset, arguments: dict[str, Any]) -> Dataset:
    """The data prepared as a given decomposition's were, and cut to its variables. Unnamed ones match by position."""
    if arguments["decomposition"] is None:
        return data
    decomposition = _decomposition_in(arguments["decomposition"])
    matched = _matched(prepared_as(decomposition.data, data), decomposition.names)
    if decomposition.data.observations is not None and decomposition.data.raw_table is not data.raw_table:
        matched = unscreened(matched, decomposition.data)
    # A decomposition of a bare matrix takes its means from these rows.
    return matched if decomposition.data.observations is None else matched.for_model()


def _matched(data: Dataset, names: tuple[str, ...]) -> Dataset:
    columns = set(data.names) | set(data.table.names if data.table else ())
    if columns.issuperset(names):
        return data.select(names)
    if names == tuple(f"x{i + 1}" for i in range(data.n_variables)):
        return data
    raise InputError(f"The decomposition is of {listing(names)}, but the data hold {listing(data.names)}.")


@analysis(matrices=9, from_rows=True, uses=_variables_used, fits=lambda arguments: arguments["decomposition"] is None)
def split(
    data: Dataset,
    decomposition: Decomposition | None = None,
    *,
    source: Annotated[
        Literal["ml", "fit_rank", "min_trace", "min_rank", "min_max", "robust"],
        Option(
            "Denoise with",
            "The split into signal and noise to use. For a sample the best fit, by maximum likelihood, removes the "
            "most error. The others are the analyses of those names.",
            choices={
                "ml": "the best fit",
                "fit_rank": "the Loadings page's fit",
                "min_trace": "minimum trace",
                "min_rank": "minimum rank",
                "min_max": "min-max",
                "robust": "the robust decomposition",
            },
        ),
    ] = "ml",
    rank: Annotated[
        int | None,
        Option(
            "Factors",
            "How many sources the signal has. Unless set here or on the Loadings page, it is the number that best "
            "predicts held-out rows.",
            minimum=0,
            unset="automatic",
            applies_if=("source", ("ml",)),
            follows="fit_rank",
        ),
    ] = None,
    noise_sd: Annotated[
        float | None,
        Option(
            "Known noise",
            "The standard deviation of the noise, if it is known and is the same for every variable, in their units.",
            minimum=0,
            unset="estimated",
            applies_if=("source", ("ml",)),
        ),
    ] = None,
    source_options: Annotated[
        Mapping[str, Any] | None,
        Option(
            "Options of the source", 'The options of that analysis, such as {"lam": 0.5}.', kind="options", of="source"
        ),
    ] = None,
    known_noise: DenoisingKnownNoise = None,
    equal_noise: DenoisingEqualNoise = None,
    shared_noise: DenoisingSharedNoise = None,
    seed: Seed = 0,
    on_step: OnStep = ignore_step,
) -> DenoisedRows:
    """Estimate the signal in each row of observations."""
    if data.observations is None:
        raise InputError(
            "Denoising needs the rows of observations, and these data are only a matrix. The min-max estimator gives "
            "the weights that would denoise any row.",
            Remedy("Open the min-max estimator", "open", {"analysis": "min_max"}),
        )
    if rank is not None and (decomposition is not None or source not in ("ml", "fit_rank")):
        raise InputError(
            "This decomposition settles its own number of factors, so a rank cannot be given with it.",
            Remedy("Use its own number", "set_options", {"rank": None}),
        )
    if noise_sd is not None and (decomposition is not None or source != "ml"):
        raise InputError("This decomposition settles its own noise, so a known noise cannot be given with it.")
    structure = NoiseStructure.of(data, known_noise, equal_noise, shared_noise)
    if decomposition is not None or source != "ml":
        structure.refuse_with_given_fit()
    if structure and noise_sd is not None:
        raise InputError(
            "The noise is set twice: as one known value for every variable, and by variable as on the Loadings page.",
            Remedy("Use the settings by variable", "set_options", {"noise_sd": None}),
        )
    if structure:
        decomposition = fit_for_rows(data, rank, structure, on_step)
    elif decomposition is None and source == "ml":
        decomposition = denoising_fit(data, rank, noise_sd, on_step)
    elif decomposition is None:
        decomposition = _from_analysis(data, source, rank, source_options or {}, on_step)
    decomposition = _decomposition_in(decomposition)
    model = _usable_model(data, decomposition)
    on_step(Step(stage="Denoising the rows"))
    settled = not isinstance(decomposition, DenoisingFit) or decomposition.settled
    adds_up = settled and exact.adds_up(data, decomposition)
    why_not = _too_few_rows(data, decomposition) if adds_up else [_NO_EXACT_SPLIT]
    if has_gaps(data.observations):
        why_not = [Note("There is no exact split of rows with gaps.", code="no_exact_split")]
    # A bare matrix that is these rows' own covariance has their sampling error.
    training = data if adds_up and not decomposition.data.effective_n else decomposition.data
    noise = decomposition.standardized_noise
    by_minimum_rank = isinstance(decomposition, FactorFit) and decomposition.method == "min_rank"
    if by_minimum_rank:
        # Common variance beyond the factors is removed along with the noise.
        noise = (1 - squared_norms(decomposition.standardized_loadings)).clip(0)
    optimistic = bool(training.effective_n) and (by_minimum_rank or isinstance(decomposition, ExactDecomposition))
    basis = decomposition.basis if isinstance(decomposition, DenoisingFit) else None
    worth = rows_worth(training, model, on_step)
    if not settled:
        errors = worst_error_model(decomposition, worth)
    else:
        is_estimated = not optimistic and basis != "known_noise"
        errors = error_model(decomposition, noise, worth, is_complex=data.is_complex, noise_is_estimated=is_estimated)
    return DenoisedRows(
        data=data,
        converged=decomposition.converged,
        notes=(*_notes(decomposition, optimistic), *why_not),
        optimistic=optimistic,
        decomposition=decomposition,
        model=model,
        scores=model.factors(data.observations),
        errors=errors,
        settled=settled,
        has_exact_split=not why_not,
    )


def _notes(decomposition: Decomposition, optimistic: bool) -> Iterator[Note]:
    alone = [decomposition.names[i] for i in np.flatnonzero(decomposition.standardized_noise > _ALONE)]
    if alone and len(alone) < len(decomposition.names) and isinstance(decomposition, DenoisingFit):
        text = f"Next to nothing of {listing(alone)} is shared with another variable, so little but the mean is kept."
        yield Note(text, leaving_out(alone), code="nothing_shared")
    if not decomposition.converged:
        yield Note("The decomposition did not converge, so the estimate may not be the best.", code="not_converged")
    if optimistic:
        text = "This decomposition takes sampling error for signal, so it finds too little noise."
        yield Note(f"{text} The band is too narrow.", _TO_DEFAULT, code="band_too_narrow")


def _from_analysis(data: Dataset, source: str, rank: int | None, options: Mapping[str, Any], on_step: OnStep) -> Any:
    function = find_analysis(source)
    known = parameters(function)
    if not isinstance(options, Mapping) or not options.keys() <= known.keys():
        raise InputError(f"source_options must map names to values, and {source} has the options {listing(known, 20)}.")
    if source == "fit_rank" and rank is not None:
        options = {"rank": rank, **options}
    options = {**options, **{name: off for name, off in _EXTRAS.items() if name in known}}
    try:
        return function(data, **options, on_step=progress_only(on_step))
    except InputError as error:
        if error.remedy and error.remedy.action == "set_options":
            there = {"analysis": source, "options": dict(error.remedy.arguments)}
            raise InputError(str(error), Remedy(error.remedy.label, "open", there)) from None
        raise


def _decomposition_in(given: object) -> Decomposition:
    decomposition = getattr(given, "decomposition", given)
    if not isinstance(decomposition, Decomposition):
        raise InputError(
            "The decomposition must be a result of min_trace, min_rank, min_max, robust or fit_rank, "
            f"not {type(decomposition).__name__}."
        )
    return decomposition


def _usable_model(data: Dataset, decomposition: Decomposition) -> FactorModel:
    """The decomposition's model, with its training mean. A matrix has no mean, so the rows' own is taken then."""
    if decomposition.data.is_complex and not data.is_complex:
        raise InputError("The decomposition is of complex data, but these rows are real.")
    if negative := [data.names[i] for i in np.flatnonzero(decomposition.standardized_noise < -1e-9)]:
        raise InputError(f"The noise variance of {listing(negative)} is negative, so no rows can have it.", _TO_DEFAULT)
    model = replace(decomposition.model, names=data.names) if decomposition.names != data.names else decomposition.model
    if decomposition.data.observations is not None:
        return model
    if data.n_samples == 1:
        raise InputError("This decomposition is of a matrix, which has no means, and one row cannot supply them.")
    # A few new rows can have any spread, but a correlation matrix's gain is plainly not for rows in other units.
    unlike = np.abs(np.log2(data.deviations)) > 1
    if np.allclose(decomposition.data.variances, 1) and unlike.any() and (data.n_samples or 0) >= _TELLING_ROWS:
        raise InputError(
            "The decomposition is of a correlation matrix, but these rows are not standardised. "
            "Decompose the data themselves, or divide each variable by its standard deviation."
        )
    return replace(model, mean=data.mean)


def _too_few_rows(data: Dataset, decomposition: Decomposition) -> list[Note]:
    needed = exact.rows_needed(decomposition)
    if needed <= (data.n_samples or 0):
        return []
    text = (
        f"No exact split of the rows exists: uncorrelated signal and noise of these ranks need {count(needed, 'row')}, "
        f"and there are {data.n_samples:,}. The estimate is not affected."
    )
    return [Note(text, code="too_few_rows_for_exact_split")]
