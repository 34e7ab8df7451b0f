"""What the user should know about a count of sources."""

from frisch.analyses.dynamic_factors.spectra import Spectra
from frisch.base.notes import Note, Remedy
from frisch.base.wording import count, listing
from frisch.data.wandering import wandering
from frisch.results.result import SEE_OVERVIEW

_NO_NOISE = 0.005


def notes_on(result: Spectra, is_given: bool, most: int) -> list[Note]:
    data = result.data
    notes = []
    if not result.has_time_order:
        text = (
            "Rows do not resemble their neighbours, and no series leads another. If the rows are separate cases, such "
            "as people, count ordinary factors. If they are times, check that they are in order."
        )
        notes.append(Note(text, SEE_OVERVIEW, code="no_time_order"))
    if series := wandering(data):
        text = "Their slowest swings hold most of the variance, and are too few to part into signal and noise."
        notes.append(series.note(data, text))
    if result.evidence[-1] > 1 and result.rank < most:
        automatic = Remedy("Choose the number automatically", "set_options", {"rank": None})
        text = f"The series share more than {count(result.rank, 'source')}. The rest is counted as noise here."
        notes.append(Note(text, automatic, code="more_sources"))
    elif result.rank == most and (result.evidence[-1] > 1 or not is_given):
        text = f"These series and rows can carry no more than {count(most, 'source')}, so more could be there."
        notes.append(Note(text, code="cannot_test_more"))
    if exact := [name for name, share in zip(data.names, result.noise_shares, strict=True) if share < _NO_NOISE]:
        text = (
            f"Almost no noise was found in {listing(exact)}. If a series is a copy of another, or is computed from "
            "others, the noise that they share counts as a source."
        )
        notes.append(Note(text, Remedy("Show them", "show_data", {"variables": exact}), code="heywood_case"))
    if not result.converged:
        notes.append(Note("A maximum-likelihood fit stopped before it converged.", code="not_converged"))
    return notes
