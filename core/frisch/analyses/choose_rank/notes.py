"""What the user should know about a count of factors."""

from frisch.analyses.choose_rank.result import Overview
from frisch.base.notes import Note, Remedy, leaving_out
from frisch.base.steps import OnStep
from frisch.base.wording import count, listing
from frisch.bootstrap import SET_SAMPLE_SIZE
from frisch.data.doubts import why_unreliable
from frisch.data.estimates.robust import USE_ROBUST
from frisch.data.estimates.tails import NOTABLE_WEIGHT


def overview_notes(result: Overview) -> tuple[Note, ...]:
    data = result.data
    chosen = result.estimate
    found = []
    if series := chosen.wandering:
        uses = f"This page uses their {series.words}, and the other pages still use the levels."
        found.append(series.note(data, f"Their levels correlate by chance. {uses}"))
    if data.n_samples is None:
        text = "There is no sample size, so the matrix was taken as exact. If it comes from a sample, give its size."
        if chosen.supposed:
            text = (
                "No exact fit with few factors was found, as is usual for a sample. Until its size is given, the "
                f"charts and the other pages use the count for {chosen.effective_rows:,.0f} rows."
            )
        found.append(Note(text, SET_SAMPLE_SIZE, code="no_sample_size"))
        if chosen.supposed or result.detectable > result.rank:
            text = "If the matrix is exact, Minimum rank proves how few factors can fit it."
            found.append(
                Note(text, Remedy("Open Minimum rank", "open", {"analysis": "min_rank"}), code="exact_rank_available")
            )
    if not result.converged:
        found.append(Note("A maximum-likelihood fit stopped before it converged.", code="not_converged"))
    if names := result.left_out:
        text = (
            f"{listing(names)} can be computed from the other variables, or very nearly, as a total or a copy can. "
            f"That would pass for extra factors, so the count was made without {'it' if len(names) == 1 else 'them'}."
        )
        found.append(
            Note(
                text,
                leaving_out(names),
                code="derived_columns",
            )
        )
    if other := _other_count(result):
        found.append(other)
    if not chosen.count.testable and data.n_variables > 1 and data.n_samples is not None:
        few = "rows" if result.detectable >= data.n_samples - 2 else "variables"
        found.append(
            Note(
                f"There are too few {few} to test for more factors, so more could be there unseen.",
                code="cannot_test_more",
            )
        )
    if chosen.checks and chosen.checks.persistent:
        text = (
            f"Neighbouring rows resemble each other, as in a time series, so the {data.n_samples:,} "
            f"rows were counted as {chosen.effective_rows:,.0f} independent ones."
        )
        found.append(Note(text, code="serial_correlation"))
    if data.n_samples is not None and data.estimate.kind.caveat and not chosen.polychorics:
        found.append(Note(f"The count may be too high, since {why_unreliable(data)}.", code="count_unreliable"))
    if chosen.ar1_coefficient:
        text = (
            f"The noise carries over from row to row (autocorrelation {chosen.ar1_coefficient:.2f}). "
            "The count allows for it."
        )
        found.append(Note(text, code="prewhitened"))
    if chosen.row_weights is not None and chosen.row_weights.min() < NOTABLE_WEIGHT:
        far_out = int((chosen.row_weights < NOTABLE_WEIGHT).sum())
        lie = "lies far out, and was" if far_out == 1 else "lie far out, and were"
        furthest = int(chosen.row_weights.argmin())
        label = data.row_label(furthest + bool(chosen.wandering))
        found.append(
            Note(
                f"{count(far_out, 'row')} {lie} given less weight in the count. The furthest is {label}.",
                USE_ROBUST if data.raw_table is not None and data.preparation.correlation == "pearson" else None,
                code="outlying_rows",
            )
        )
    return tuple(found)


def delay_notes(result: Overview, on_step: OnStep) -> tuple[Note, ...]:
    """A pointer to Dynamics, if the rows are in time order and delays make one source count as several factors."""
    from frisch.models.dynamic.delays import fewer_sources

    sources = fewer_sources(result.data, result.rank, on_step)
    if sources is None:
        return ()
    text = (
        "Some series lead others in time, and a source counts here once for each of its delays. "
        f"Allowing for delays, {count(sources, 'common source')} can account for these {result.rank} factors."
    )
    return (Note(text, Remedy("Open Common sources", "open", {"analysis": "dynamic_factors"}), code="delayed_sources"),)


def _other_count(result: Overview) -> Note | None:
    """An offer to fit the other level, or else the nearest count of the best-known rules."""

    def fit(rank: int) -> Remedy:
        return Remedy(f"See the fit with {rank}", "open", {"analysis": "fit_rank", "options": {"rank": rank}})

    if result.broad != result.narrow:
        text = f"These data can be read as {count(result.broad, 'broad factor')} or as {result.narrow} narrow ones."
        return Note(text, fit(result.broad + result.narrow - result.rank), code="two_levels")
    others = {"Horn's parallel analysis": result.horn, "Velicer's MAP": result.map}
    differing = {method: number for method, number in others.items() if number and number != result.rank}
    if not differing or result.estimate.noise_free or result.data.n_samples is None:
        return None
    text = f"{listing(f'{method} gives {number}' for method, number in differing.items())}."
    return Note(text, fit(min(differing.values(), key=lambda rival: abs(rival - result.rank))), code="methods_disagree")
