"""What the user should know about an identified system."""

from collections.abc import Iterator

import numpy as np

from frisch.analyses.dynamics.result import Dynamics
from frisch.base.notes import Note, Remedy
from frisch.models.dynamic.identification import POOR_FIT_LEVEL

_LARGE_ERROR = 0.2
_ASSERT = Remedy("The input is noisy", "set_options", {"noisy_input": True})


def notes_on(result: Dynamics) -> Iterator[Note]:
    if not result.converged:
        yield Note("The fit did not converge. A lower order may.", code="not_converged")
    if not result.responds:
        text = "The model shown means little. Check that the rows are in order of time, and which series is the output."
        yield Note(text, code="no_response")
        return
    if result.noise_free:
        return
    if result.finding == "ambiguous":
        text = (
            "The plots show the model with a noisy input too. It is the right one if the input is measured with noise, "
            "and the wrong one if a disturbance enters with the input."
        )
        yield Note(text, _ASSERT, code="input_noise_ambiguous")
    elif result.finding == "probable":
        text = (
            "This model is right if the input is measured with noise, and wrong if the input is exact and a "
            "disturbance enters with it. The bands allow for both."
        )
        exact = Remedy("The input is exact", "set_options", {"noisy_input": False})
        yield Note(text, exact, code="input_noise_probable")
    elif result.finding == "feedback":
        text = "The input follows the output's disturbances, as under a controller. Any noise in it biases this model."
        yield Note(text, _ASSERT, code="feedback")
    if result.finding == "poor fit" or result.checks.p_inputs < POOR_FIT_LEVEL:
        text = (
            "The residuals still depend on the input, so the bands are too narrow. The system may be nonlinear, "
            "changing, or of another order. Judge the model by its fit on the held-out rows."
        )
        yield Note(text, code="poor_fit")
    if result.expected_error > _LARGE_ERROR:
        text = (
            f"The frequency response is uncertain, by about {result.expected_error:.0%} over all frequencies. Trust it "
            "only where its band is narrow. A longer record, or an input that varies faster, would help."
        )
        yield Note(text, code="barely_excited")
    slowest = np.abs(result.poles).max(initial=0)
    if (1 - slowest) * result.measured.shape[1] < 5:
        text = (
            "The system does not settle within the record, so its static gain is not known. If it integrates its "
            "input, take differences of the output."
        )
        yield Note(text, code="does_not_settle")
