"""The tables of an identified system."""

import numpy as np

from frisch.analyses.dynamics.fitted import FittedSystem
from frisch.models.sampling_errors import Z_95
from frisch.results.rows import table_of_rows
from frisch.results.tables import Column, Table


def all_tables(result: FittedSystem) -> list[Table]:
    caption = "Each series less its estimated noise."
    denoised = table_of_rows("Denoised", result.data, result.names, result.estimate, ".6g", caption)
    return [_equation(result), _series(result), _poles_and_zeros(result), _checks(result), denoised]


def _equation(result: FittedSystem) -> Table:
    system = result.system
    labels, values = system.terms()
    errors = system.term_errors()
    least_squares = system.with_model(result.frisch_locus.least_squares())
    columns = [
        Column("Term", labels),
        Column("Coefficient", values),
        Column("Standard error", errors, ".3g"),
        Column("95% from", values - Z_95 * errors),
        Column("95% to", values + Z_95 * errors),
        Column("Least squares", least_squares.terms()[1]),
    ]
    caption = (
        f"{result.equation}, between the clean series less their means. The intervals take the structure as known."
    )
    return Table("Equation", columns, caption)


def _series(result: FittedSystem) -> Table:
    errors = np.where(result.input_noise_error > 0, result.input_noise_error, np.nan)
    columns = [
        Column("Series", result.system.names),
        Column("Role", ["input"] * len(result.inputs) + ["output"]),
        Column("Noise variance", np.append(result.input_noise, result.output_noise)),
        Column("Standard error", np.append(errors, np.nan), ".3g"),
        Column("Share of noise", result.noise_shares, ".1%"),
        Column("Delay (samples)", [*result.delays, None]),
        Column("Static gain", np.append(result.static_gain, np.nan)),
    ]
    caption = (
        "The output's noise includes every disturbance. The static gain is where a unit step in the input settles."
    )
    return Table("Noise and gain", columns, caption)


def _poles_and_zeros(result: FittedSystem) -> Table:
    system = result.system
    kinds = ["Pole"] * len(result.poles)
    roots = [result.poles]
    for j, name in enumerate(result.inputs):
        roots.append(system.transfer.zeros(j))
        kinds += [f"Zero of {name}"] * len(roots[-1])
    values = np.concatenate(roots)
    clock = system.clock.readable
    # The matching pole in continuous time, per sample.
    s = np.log(np.where(np.isin(values, (0, 1)), 1e-300, values))
    is_pole = np.arange(len(values)) < len(result.poles)
    columns = [
        Column("Root", kinds),
        Column("Real part", values.real),
        Column("Imaginary part", values.imag),
        Column("Size", np.abs(values)),
        Column(f"Natural frequency (rad/{clock.unit})", np.abs(s) / clock.interval),
        Column("Damping", np.where(is_pole, -s.real / np.abs(s), np.nan), ".3f"),
        Column(f"Time constant ({clock.unit})", np.where(is_pole, clock.interval / np.maximum(-s.real, 1e-15), np.nan)),
    ]
    return Table("Poles and zeros", columns, "In the z-plane. Those at the origin, which are delays, are left out.")


def _checks(result: FittedSystem) -> Table:
    facts = [
        ("Fit on held-out rows (%)", result.held_out_fit),
        ("Expected error of the frequency response (%)", 100 * result.expected_error),
        ("p that the residuals are white", result.checks.p_white),
        ("p that the residuals are unrelated to the inputs", result.checks.p_inputs),
        ("Order of the output noise", result.system.structure.noise_order),
    ]
    caption = ""
    if evidence := result.evidence:
        facts += [("Evidence for input noise", evidence.gain), ("Evidence for feedback", evidence.feedback_gain)]
        if evidence.over_disturbance is not None:
            facts.append(("Evidence for input noise rather than a disturbance", evidence.over_disturbance))
        if evidence.for_colour is not None:
            facts.append(("Evidence that any input noise is coloured", evidence.for_colour))
        caption = f"Evidence is a gain in BIC. That for input noise counts from {evidence.needed:.3g}."
    return Table.of_facts("Checks", facts, ".4g", caption)
