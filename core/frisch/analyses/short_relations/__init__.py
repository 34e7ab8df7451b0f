"""The linear relations as an engineer would write them: the fewest variables each, and round numbers where they fit."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np

from frisch.analyses.short_relations.identities import derived_columns, formulas, identities
from frisch.analyses.short_relations.rank import relation_rank
from frisch.analyses.short_relations.relation import found_relation, imposed_relation
from frisch.analyses.short_relations.result import ShortRelations
from frisch.analyses.short_relations.typed import BalanceTest, balanced_mean, independent, read_balances, tested
from frisch.analyses.short_relations.whitened import Whitened
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.options import Option, Seed
from frisch.base.steps import OnStep, Step, ignore_step
from frisch.base.wording import count, listing
from frisch.data.dataset import Dataset
from frisch.models.factors.fitting import require_room
from frisch.models.rank.estimate import drop_columns
from frisch.results.analysis import analysis
from frisch.solvers.balances.search import shortest_basis

# The search works on the whole covariance, and holds a list of variables for each relation that it has tried.
MAX_VARIABLES = 2000

Rank = Annotated[
    int | None,
    Option(
        "Factors",
        "How many quantities vary freely. Each variable beyond that gives one relation. Automatic takes the number "
        "that leaves only noise, which may be more than the How many page finds worth naming.",
        minimum=0,
    ),
]
Balances = Annotated[
    Sequence[str],
    Option(
        "Your balances",
        "Equations to test, such as Feed = Product + 0.5*Vent. Use +, -, *, /, brackets and the variables' names.",
        kind="balances",
    ),
]
Impose = Annotated[
    bool,
    Option(
        "Impose them", "Take your balances as exact: fit the model to obey them, and find only the other relations."
    ),
]
RoundCoefficients = Annotated[
    bool,
    Option("Round where the data allow", "Write whole numbers where they fit, and are too close to fit by chance."),
]
Tolerance = Annotated[
    float | None,
    Option(
        "Signal allowed in a residual",
        "A term is dropped if the residual's variance then grows by less than this share of its noise. More gives "
        "shorter, rougher relations. Automatic is 0.1, or next to nothing for an exact matrix.",
        minimum=0,
        advanced=True,
    ),
]
Shown = Annotated[
    int, Option("Relation shown", "The number of the relation that is drawn in full.", 1, in_form=False, view=True)
]


@analysis(matrices=10)
def short_relations(
    data: Dataset,
    rank: Rank = None,
    *,
    round_coefficients: RoundCoefficients = True,
    balances: Balances = (),
    impose: Impose = False,
    tolerance: Tolerance = None,
    shown: Shown = 1,
    seed: Seed = 0,
    on_step: OnStep = ignore_step,
) -> ShortRelations:
    """Find the balances with the fewest variables each, and test or impose your own."""
    _require_suitable(data)
    stated = read_balances(data, balances)
    on_step(Step(stage="Counting the relations"))
    if rank is not None:
        require_room(data, rank)
    derived = derived_columns(data, rank, on_step)
    exact = identities(data, len(derived), round_coefficients, on_step)
    computing = formulas(exact, derived, data)
    meters = drop_columns(data, derived)
    kept = np.delete(np.arange(data.n_variables), derived)
    rank = relation_rank(meters, on_step) if rank is None else rank
    of_meters = Whitened.fitted(meters, rank, on_step)
    fit = of_meters.among(data, derived, computing)
    if tolerance is None:
        tolerance = fit.usual_tolerance
    tests = tuple(tested(fit, balance, fit.limits(tolerance), tolerance) for balance in stated)
    imposed = independent(fit, stated) if impose else []
    known = np.array([fit.substituted(balance.coefficients) for balance in imposed]).reshape(-1, data.n_variables).T
    if imposed:
        fit = of_meters.imposing(known[kept], on_step).among(data, derived, computing)
    white = np.linalg.qr((known * fit.units[:, None])[kept])[0]
    found = []
    for support in shortest_basis(fit.signal[kept], fit.limits(tolerance), white, seed, on_step):
        on_step(Step(stage="Estimating the coefficients"))
        found.append(found_relation(fit, tuple(kept[list(support)].tolist()), round_coefficients))
    found.sort(
        key=lambda relation: (
            len(relation.support) == 1,
            round(relation.residual.looseness, 6),
            tuple(relation.support),
        )
    )
    return ShortRelations(
        data=data,
        converged=fit.converged,
        notes=tuple(_notes(fit, tests if impose else ())),
        options={"rank": rank, "tolerance": tolerance},
        rank=fit.rank,
        each=(*(imposed_relation(fit, balance.coefficients, balance.constant) for balance in imposed), *found, *exact),
        tests=tests,
        model=fit.model(balanced_mean(fit, imposed)),
        stated=tuple(stated),
        is_exact=fit.is_exact,
        derived=tuple(data.names[i] for i in derived),
    )


def _require_suitable(data: Dataset) -> None:
    others = Remedy("Show all the equations", "open", {"analysis": "equations"})
    if data.is_complex:
        raise InputError("Short relations are for real data, and these are complex.", others)
    if data.n_variables > MAX_VARIABLES:
        raise InputError(
            f"Short relations are sought among at most {MAX_VARIABLES:,} variables, not {data.n_variables:,}.",
            others,
        )


def _notes(fit: Whitened, imposed: Sequence[BalanceTest]) -> Iterator[Note]:
    if not fit.converged:
        yield Note("The fit behind these relations did not converge.", code="not_converged")
    if failing := [test.text for test in imposed if test.outcome == "fails"]:
        yield Note(
            f"The data contradict {count(len(failing), 'imposed balance')}, which bends the other relations: "
            f"{listing(failing, 3)}.",
            Remedy("Only test them", "set_options", {"impose": False}),
            code="imposed_balance_fails",
        )
    if fit.data.n_samples is None and not fit.is_exact:
        yield Note(
            f"The matrix looks like a sample's but has no sample size, so {fit.n_rows:,.0f} rows are supposed.",
            Remedy("Give the sample size", "set_n_samples"),
            code="sample_size_supposed",
        )
