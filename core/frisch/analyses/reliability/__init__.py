"""How much of a scale's total is true score: alpha, the omegas and the greatest lower bound."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal

from frisch.analyses.fit_rank.arrangement import check_arrangement
from frisch.analyses.reliability.assessment import assess, completed, with_factors
from frisch.analyses.reliability.keys import PROPOSED, Scale, given_scales, items_of, proposed_scales, scale_of
from frisch.analyses.reliability.membership import without_demographics, without_derived
from frisch.analyses.reliability.notes import hierarchy_notes, scale_notes
from frisch.analyses.reliability.omega import structure_notes
from frisch.analyses.reliability.result import Reliability, ReliabilityStep
from frisch.analyses.reliability.sampling import Sampling, draws_for, sampling_error
from frisch.base.errors import InputError
from frisch.base.limits import require_memory, threads_for
from frisch.base.notes import Note, Remedy
from frisch.base.options import Option, Seed
from frisch.base.steps import OnStep, Step, ignore_step, repeating
from frisch.base.wording import listing
from frisch.bootstrap import MAX_DRAWS
from frisch.data.dataset import Dataset, Variable
from frisch.data.validity import is_wide, require_valid
from frisch.models.factors.noise_structure import (
    NOISE_OPTIONS,
    FollowingEqualNoise,
    FollowingKnownNoise,
    FollowingSharedNoise,
    NoiseStructure,
)
from frisch.results.analysis import analysis

Items = Annotated[
    Sequence[Variable] | None,
    Option("Items", "The variables that are added up into one scale.", unset="all", kind="variables", in_form=False),
]
Reverse = Annotated[
    Sequence[Variable],
    Option("Reversed items", "Items on which a high answer means less.", kind="variables", in_form=False),
]
Scales = Annotated[
    Any | None,
    Option(
        "Scales",
        'Several scales at once: "proposed" takes them from the factors, or give a list such as '
        '[{"name": "Mood", "items": ["q1", "q2", "q3"], "reverse": ["q2"]}].',
        kind="scales",
    ),
]
Score = Annotated[
    Literal["mean", "total"],
    Option(
        "Scale scores",
        "How a row's answers are combined.",
        choices={"mean": "mean of items", "total": "total"},
        view=True,
    ),
]
BootstrapDraws = Annotated[
    int | None,
    Option(
        "Bootstrap draws",
        "For the corrected bound and the intervals: 0 for none, 1,000 or more to publish. Automatic is 200.",
        minimum=0,
        maximum=MAX_DRAWS,
    ),
]
ProposedRank = Annotated[
    int | None,
    Option(
        "Factors behind the proposal",
        "How many factors to propose scales from.",
        minimum=1,
        advanced=True,
        applies_if=("scales", (PROPOSED,)),
        follows="fit_rank",
    ),
]
ProposedNames = Annotated[
    Mapping[Variable, str] | None,
    Option(
        "Factor names",
        'Names for the proposed scales, each under one of its items, as in {"N1": "Neuroticism"}.',
        unset="as on the Loadings page",
        kind="by_name",
        applies_if=("scales", (PROPOSED,)),
        follows="fit_rank",
    ),
]
GroupFactors = Annotated[
    int | None,
    Option(
        "Group factors",
        "How many factors lie within each scale, for omega hierarchical and total. Automatic counts its major ones.",
        minimum=1,
        advanced=True,
    ),
]


def _items_used(data: Dataset, arguments: dict[str, Any]) -> Dataset:
    """The variables that are in some scale, in the data's order."""
    scales = arguments["scales"]
    check_arrangement(data, arguments["factor_names"], None, None)
    if named := arguments["factor_names"]:
        arguments["factor_names"] = {data.names[data.index(item)]: name for item, name in named.items()}
    if isinstance(scales, list):
        given = given_scales(data, scales)
        arguments["scales"] = [scale.as_option() for scale in given]
        used = {item for scale in given for item in scale.items}
    elif arguments["items"] is not None:
        scale = scale_of(data, "Chosen items", arguments["items"], arguments["reverse"])
        arguments["items"] = list(scale.items)
        arguments["reverse"] = list(scale.reverse)
        used = set(scale.items)
    else:
        return data
    arguments |= NoiseStructure.of(data, *(arguments[name] for name in NOISE_OPTIONS)).among(used).options()
    return items_of(data, Scale("", tuple(name for name in data.names if name in used))) if used else data


@analysis(matrices=2, from_rows=True, uses=_items_used, fits=lambda arguments: False)
def reliability(
    data: Dataset,
    items: Items = None,
    reverse: Reverse = (),
    *,
    scales: Scales = None,
    score: Score = "mean",
    bootstrap: BootstrapDraws = None,
    rank: ProposedRank = None,
    factor_names: ProposedNames = None,
    group_factors: GroupFactors = None,
    known_noise: FollowingKnownNoise = None,
    equal_noise: FollowingEqualNoise = None,
    shared_noise: FollowingSharedNoise = None,
    seed: Seed = 0,
    on_step: OnStep = ignore_step,
) -> Reliability:
    """Find the reliability of the sum of some items, or of several such scales."""
    if data.is_complex:
        raise InputError("Reliability is for real data, and these are complex.")
    structure = NoiseStructure.of(data, known_noise, equal_noise, shared_noise)
    chosen, remarks = _chosen_scales(data, items, reverse, scales, rank, factor_names, on_step)
    if short := [scale.name for scale in chosen if len(scale.items) < 2]:
        lack = f"A scale needs at least 2 items, and there are fewer in {listing(short)}."
        chosen = [scale for scale in chosen if len(scale.items) >= 2]
        if not chosen:
            raise InputError(lack)
        remarks.append(Note(lack, code="too_few_items"))
    tables = []
    found = []
    for k, scale in enumerate(chosen):
        step = Step(stage=f"{scale.name}: finding the coefficients", fraction=k / len(chosen))
        chosen[k], left_out = without_derived(data, scale, repeating(step, on_step))
        remarks += left_out
        table = items_of(data, chosen[k])
        table.estimation(repeating(step, on_step))
        tables.append(table)
        require_memory(table.n_variables, 0 if is_wide(table) else 24)
        require_valid(table)
        with threads_for(table.n_variables):
            assessed = assess(chosen[k], table, structure, repeating(step, on_step))
            found.append(with_factors(assessed, table, structure, group_factors, repeating(step, on_step)))
            remarks += structure_notes(scale.name, table, structure, found[k].omega, repeating(step, on_step))

    def notes_so_far() -> list[Note]:
        return [*scale_notes(tables, found, listed=scales is not None, automatic=bootstrap is None), *remarks]

    # The bootstrap is long, and is wasted on a scale whose keys the user has yet to put right.
    notes = notes_so_far()

    def report(position: int, step: Step, so_far: Callable[[], Sampling | None]) -> None:
        on_step(
            ReliabilityStep(
                stage=f"{chosen[position].name}: {step.stage}",
                fraction=(position + (step.fraction or 0)) / len(chosen),
                data=data,
                notes=tuple(dict.fromkeys(notes)),
                scales=tuple(found),
                proposed=scales == PROPOSED,
                position=position,
                so_far=so_far,
            )
        )

    report(0, Step(stage="dropping each item in turn"), lambda: None)
    for k, table in enumerate(tables):
        step = Step(stage=f"{chosen[k].name}: dropping each item in turn", fraction=k / len(chosen))
        with threads_for(table.n_variables):
            found[k] = completed(found[k], table, structure, repeating(step, on_step))
    remarks += hierarchy_notes(found, group_factors)
    notes = notes_so_far()
    for k, (scale, table) in enumerate(zip(chosen, tables, strict=True)):
        if draws := draws_for(table, bootstrap):
            # Kept, so that editing one scale does not bootstrap the others again.
            key = "reliability sampling", scale.reverse, repr(structure.among(table.names)), draws, seed
            with threads_for(table.n_variables):
                sampling = table.cached(
                    key, partial(sampling_error, table, scale.keys, structure, draws, seed, partial(report, k))
                )
            found[k] = found[k].with_sampling(sampling)
            notes += sampling.notes
    return Reliability(
        data=data,
        converged=all(scale.converged for scale in found),
        notes=tuple(dict.fromkeys(notes)),
        options={"scales": [scale.as_option() for scale in chosen], "items": None} if scales is not None else {},
        scales=tuple(found),
        proposed=scales == PROPOSED,
        noise_structure=structure,
    )


def _chosen_scales(
    data: Dataset,
    items: Sequence[Variable] | None,
    reverse: Sequence[Variable],
    scales: Any,
    rank: int | None,
    factor_names: Mapping[Variable, str] | None,
    on_step: OnStep,
) -> tuple[list[Scale], list[Note]]:
    if scales is not None and (reverse or (items is not None and scales != PROPOSED)):
        raise InputError(
            "Give either one scale, by `items` and `reverse`, or several, by `scales`, but not both.",
            Remedy("Keep the several scales", "set_options", {"items": None, "reverse": []}),
        )
    if scales not in (None, PROPOSED):
        return given_scales(data, scales), []
    if items is None:
        whole, notes = without_demographics(data, scale_of(data, "All items", data.names, reverse))
    else:
        whole = scale_of(data, "Chosen items" if scales is None else "All items", items, reverse)
        notes = []
    if scales is None:
        return [whole], notes
    whole, left_out = without_derived(data, whole, on_step)
    notes += left_out
    candidates = items_of(data, whole)
    require_valid(candidates)
    proposed = proposed_scales(candidates, rank, on_step, factor_names) if len(whole.items) >= 2 else []
    if not proposed:
        text = "No factor gathers enough items of its own, so all the items are taken as one scale."
        return [whole], [*notes, Note(text, code="no_scale_proposed")]
    placed = {item for scale in proposed for item in scale.items}
    if left := [item for item in whole.items if item not in placed]:
        text = f"In no scale, for want of a clear loading on one: {listing(left)}."
        notes.append(Note(text, code="items_in_no_scale"))
    return proposed, notes
