"""The charts of the common sources, and of each series' signal and noise."""

import numpy as np

from frisch.analyses.dynamic_factors.spectra import Spectra
from frisch.base.arrays import Array
from frisch.models.dynamic.drawing import stretch
from frisch.results.charts import Axis, Cells, Chart, Layer, Line, Points, Rule

# Logarithmic axes stop at this share of what matters on them.
_FLOOR = 0.01


def all_charts(result: Spectra) -> list[Chart]:
    shown = result.options.get("shown")
    j = result.names.index(shown) if shown in result.names else 0
    return [_evidence(result), _spectrum(result, j), _denoised(result, j), _shares(result)]


def _frequencies(result: Spectra) -> tuple[Array, str]:
    """The bands' centres in a unit that is easy to read, and their axis' label."""
    clock = result.clock.readable
    return result.frequencies * result.clock.interval / clock.interval, f"Frequency (cycles per {clock.unit})"


def _evidence(result: Spectra) -> Chart:
    numbers = np.arange(1, result.rank + 2)
    evidence = np.maximum(result.evidence, 10 * _FLOOR)
    layers: list[Layer] = [Rule(y=1, color="muted"), Points(numbers[-1:], evidence[-1:], size=10, color="noise")]
    if result.rank:
        layers.append(Points(numbers[:-1], evidence[:-1], size=10))
    x = Axis("Source", integer=True, limits=(0.5, result.rank + 1.5))
    caption = (
        "A source above the dashes is more than noise would give. The last point is the first that was not fitted."
    )
    return Chart("evidence", "Evidence for each source", x, Axis("Evidence", log=True), layers, caption=caption)


def _spectrum(result: Spectra, j: int) -> Chart:
    frequencies, label = _frequencies(result)
    unit = result.clock.readable.interval / result.clock.interval
    signal = result.signal_spectra[:, j] * unit
    noise = result.noise_spectra[:, j] * unit
    layers = [
        Line(frequencies, signal + noise, label="Measured", color="data"),
        Line(frequencies, noise, markers=True, label="Noise", color="noise"),
    ]
    if result.rank:
        layers.append(Line(frequencies, np.maximum(signal, _FLOOR * noise), markers=True, label="Signal"))
    title = f"The spectrum of {result.names[j]}"
    caption = "Signal is what it shares with the other series, at any delay. Noise is its own."
    return Chart("spectrum", title, Axis(label), Axis("Spectral density", log=True), layers, caption=caption)


def _denoised(result: Spectra, j: int) -> Chart:
    drawn, times, axis, caption = stretch(result.clock, result.measured.shape[1], most=300)
    layers = [
        Line(times, result.measured[j, drawn], label="Measured", color="data"),
        Line(times, result.clean[j, drawn], label="Denoised"),
    ]
    name = result.names[j]
    return Chart("denoised", f"{name}, denoised", axis, Axis(name), layers, 1, caption)


def _shares(result: Spectra) -> Chart:
    frequencies, label = _frequencies(result)
    shares = result.signal_spectra / (result.signal_spectra + result.noise_spectra)
    return Chart(
        "shares",
        "Where each series is signal",
        Axis(label, names=[f"{frequency:.2g}" for frequency in frequencies]),
        Axis(names=result.names),
        [Cells(shares.T, signed=False, limits=(0, 1), label="Share of signal")],
        1,
        "The share of signal in each series, at each frequency.",
    )
