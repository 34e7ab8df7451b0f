"""The charts of an identified system, and of the search for it."""

from dataclasses import dataclass

import numpy as np

from frisch.analyses.dynamics.fitted import FittedSystem
from frisch.analyses.dynamics.responses import Comparison, response_charts
from frisch.analyses.dynamics.system import System
from frisch.base.arrays import Array
from frisch.data.dataset import Variable
from frisch.models.dynamic.bands import Z_99
from frisch.models.dynamic.drawing import stretch
from frisch.results.charts import Axis, Bars, Chart, Layer, Line, Points, Rule
from frisch.results.live import LiveStep

_QUIET = 0.2


@dataclass(frozen=True, eq=False, kw_only=True)
class Searching(LiveStep):
    """The best model so far."""

    system: System
    shown: Variable | None

    def verdict(self) -> str:
        return f"The best so far, before the search has ended: {self.system.summary()}."

    def charts(self) -> list[Chart]:
        j = self.system.place(self.shown)
        gain, phase, step = response_charts(self.system, j, [])
        return [gain, step, phase, _roots(self.system, j)]


def all_charts(result: FittedSystem) -> list[Chart]:
    system = result.system
    j = system.place(result.options.get("shown"))
    share = result.options.get("locus")
    others = [Comparison("Least squares", "noise", result.frisch_locus.least_squares())]
    if result.rival:
        others.append(Comparison("If the input is noisy", "other", result.rival.transfer))
    if share is not None:
        others.append(Comparison("On the locus", "accent", result.frisch_locus.at(j, share)[2]))
    gain, phase, step = response_charts(system, j, others)
    return [
        gain,
        _locus(result, j, share),
        phase,
        step,
        _held_out(result),
        _roots(system, j),
        *_residuals(result, j),
        _denoised(result, j, "clean_input"),
        _denoised(result, -1, "clean_output"),
    ]


def _locus(result: FittedSystem, j: int, share: float | None) -> Chart:
    locus = result.frisch_locus
    units = result.system.scales[[j, -1]] ** 2
    # Closer together near the end, where the curve drops.
    curve = np.array([locus.at(j, part)[:2] for part in np.sin(np.linspace(0, np.pi / 2, 60))]) * units
    layers: list[Layer] = [
        Line(curve[:, 0], curve[:, 1], label="Admissible", color="data"),
        Points([result.input_noise[j]], [result.output_noise], "diamond", 11, label="Estimate"),
    ]
    if share is not None:
        x, y = locus.at(j, share)[:2] * units
        layers.append(Points([x], [y], size=10, label="Chosen", color="accent"))
    caption = "Each point on the curve is another model."
    if result.system.structure.noise_order:
        caption += " The output's noise keeps the colour that was estimated."
    x_axis = Axis(f"Noise variance of {result.inputs[j]}")
    return Chart("locus", "The Frisch locus", x_axis, Axis(f"Noise of {result.output}"), layers, caption=caption)


def _roots(system: System, j: int) -> Chart:
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 121))
    poles = system.transfer.poles
    zeros = system.transfer.zeros(j)
    near = zeros[np.abs(zeros) <= 3]
    layers: list[Layer] = [Line(circle.real, circle.imag, color="muted")]
    if len(poles):
        layers.append(Points(poles.real, poles.imag, "cross", 11, label="Poles"))
    if len(near):
        layers.append(Points(near.real, near.imag, "circle", 9, label="Zeros", color="other"))
    caption = "Zeros far outside the circle are in the table." if len(near) < len(zeros) else ""
    axes = Axis("Real part"), Axis("Imaginary part")
    return Chart("roots", "Poles and zeros", *axes, layers, 1 / 3, caption, equal_aspect=True)


def _held_out(result: FittedSystem) -> Chart:
    length = result.measured.shape[1]
    drawn, times, axis, cut = stretch(result.system.clock, length, length - len(result.simulated))
    layers = [
        Line(times, result.measured[-1, drawn], label="Measured", color="data"),
        Line(times, result.simulated[: len(times)], label="Simulated"),
    ]
    caption = "Simulated from the measured input alone, by a fit to the earlier rows, and set to the same mean."
    scale = result.system.scales[-1]
    if np.std(result.simulated / scale) < _QUIET:
        caption += " The input hardly moves the output in these rows, so the fit says little."
    elif result.input_noise.any():
        caption += " The input's noise passes through, so even the true model would miss."
    title = f"Held-out rows: a fit of {result.held_out_fit:.1f}%"
    return Chart("held_out", title, axis, Axis(result.output), layers, 1, f"{caption} {cut}".strip())


def _residuals(result: FittedSystem, j: int) -> list[Chart]:
    checks = result.checks
    limit = Z_99 * checks.standard_error
    lags = np.arange(len(checks.with_itself))

    def chart(key: str, title: str, lags: Array, values: Array, p: float) -> Chart:
        layers = [Bars(lags, values, width=0.5), Rule(y=limit, color="muted"), Rule(y=-limit, color="muted")]
        caption = f"Dashes are 99% limits; {'p < 0.001' if p < 0.001 else f'p = {p:.2g}'}."
        return Chart(key, title, Axis("Lag", integer=True), Axis("Correlation"), layers, 1 / 3, caption)

    return [
        chart("whiteness", "Residuals with their past", lags[1:], checks.with_itself[1:], checks.p_white),
        chart("independence", "Residuals with the input", lags, checks.with_inputs[j], checks.p_inputs),
    ]


def _denoised(result: FittedSystem, j: int, key: str) -> Chart:
    drawn, times, axis, caption = stretch(result.system.clock, result.measured.shape[1])
    name = result.system.names[j]
    layers = [Line(times, result.measured[j, drawn], label="Measured", color="data")]
    if np.array_equal(result.measured[j], result.clean[j]):
        return Chart(key, f"{name}, taken as exact", axis, Axis(name), layers, 1, caption)
    layers.append(Line(times, result.clean[j, drawn], label="Denoised"))
    return Chart(key, f"{name}, denoised", axis, Axis(name), layers, 1, caption)
