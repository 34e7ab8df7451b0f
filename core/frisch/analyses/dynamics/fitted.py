"""The numbers of an identified system, and its uses."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from frisch.analyses.dynamics.system import System
from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.wording import listing
from frisch.data import conversion
from frisch.data.dataset import Dataset
from frisch.models.dynamic.bands import Curves, gain_band
from frisch.models.dynamic.checks import ResidualChecks
from frisch.models.dynamic.identification import Evidence, Finding
from frisch.models.dynamic.locus import Locus
from frisch.models.dynamic.series import even_series
from frisch.results.result import Result

_EVERY_FREQUENCY = np.pi * (np.arange(256) + 0.5) / 256
# A gain of so many standard errors is no accident, even at the best of many frequencies and structures.
_CLEAR = 4.5
# An output that varies by less than this share of its usual spread stands still.
_STILL = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedSystem(Result):
    """A(z) y = Σ B_j(z) u_j between the clean series, each less its mean, where z delays by one sample.

    `finding` is what the data say of noise in the inputs: "identified", "probable", "not detected", "ambiguous",
    "feedback" or "poor fit"; or "assumed" if the user said. Noises are variances in the data's units. The output's is
    white noise filtered by `noise_numerator` over `noise_denominator`, and each input's by 1 over its row of
    `input_noise_denominators`. `estimate` is `data.observations` less the noise.
    """

    unlisted: ClassVar[tuple[str, ...]] = ("system", "rival", "frisch_locus", "measured", "clean", "simulated")

    finding: Finding
    evidence: Evidence | None
    noise_free: bool
    input_noise: Array
    input_noise_error: Array
    input_noise_denominators: Array
    output_noise: float
    noise_numerator: Array
    noise_denominator: Array
    checks: ResidualChecks
    estimate: Array
    system: System
    rival: System | None
    frisch_locus: Locus
    # The inputs and then the output, by time; and the simulated output over the held-out rows.
    measured: Array
    clean: Array
    simulated: Array

    @property
    def output(self) -> str:
        return self.system.names[-1]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.system.names[:-1]

    @property
    def a(self) -> Array:
        """The denominator, from its leading 1."""
        return self.system.transfer.a

    @property
    def b(self) -> Array:
        """The numerators: inputs by lags, from lag 0."""
        return self.system.b

    @property
    def order(self) -> int:
        return self.system.structure.order

    @property
    def delays(self) -> tuple[int, ...]:
        return self.system.structure.delays

    @property
    def poles(self) -> Array:
        return self.system.transfer.poles

    @property
    def static_gain(self) -> Array:
        return np.asarray(self.system.transfer.static_gain * self.system.gain_units)

    @property
    def sampling_time(self) -> float:
        return self.system.clock.interval

    @property
    def time_unit(self) -> str:
        return self.system.clock.unit

    @property
    def equation(self) -> str:
        return self.system.equation()

    @property
    def noise_shares(self) -> Array:
        """The share of noise in the variance of each input, and last of the output."""
        return np.asarray(np.append(self.input_noise, self.output_noise) / self.system.scales**2)

    @property
    def held_out_fit(self) -> float:
        """100 (1 - sd(error) / sd(output)) on the last rows, as simulated by a fit to the others."""
        scale = self.system.scales[-1]
        measured = self.measured[-1, -len(self.simulated) :] / scale
        return float(100 * (1 - np.std(measured - self.simulated / scale) / max(measured.std(), _STILL)))

    @property
    def expected_error(self) -> float:
        """The standard error of the frequency response over its size, by the least certain model behind the bands.

        Cycles longer than the record are left out, since no record speaks for those.
        """
        frequencies = _EVERY_FREQUENCY[2 * np.pi / self.measured.shape[1] <= _EVERY_FREQUENCY]
        errors = [np.linalg.norm(model.response_errors(frequencies)) for model in self.system.models]
        return float(max(errors) / (np.linalg.norm(self.system.transfer.response(frequencies)) + 1e-100))

    @property
    def responds(self) -> bool:
        """Whether any response stands out from the noise."""
        transfer = self.system.transfer
        errors = np.hypot(*transfer.response_errors(_EVERY_FREQUENCY))
        return bool((np.abs(transfer.response(_EVERY_FREQUENCY)) > _CLEAR * errors).any())

    def gain(self, frequencies: Any) -> Curves:
        """The gain with its 95% band, each inputs by frequencies. Frequencies are in radians a sample."""
        band = gain_band(self.system.models, np.atleast_1d(frequencies))
        return Curves(*(curve * self.system.gain_units[:, None] for curve in band))

    def locus_share(self, input_noise: float) -> float:
        """The value of the option `locus` at which the input shown has this noise variance."""
        j = self.system.place(self.options.get("shown"))
        return float(np.clip(input_noise / self.system.scales[j] ** 2 / self.frisch_locus.most_noise(j), 0, 1))

    def simulate(self, inputs: Any) -> Array:
        """The clean output for these inputs, from rest at the means of the record that was fitted.

        `inputs` has a row for each sample: an array with a column for each input, or a table, matched by name.
        """
        if conversion.is_frame(inputs) or isinstance(inputs, dict):
            inputs = Dataset.from_observations(inputs)
        if isinstance(inputs, Dataset):
            series = even_series(inputs.select(self.inputs), least_rows=2)
            return series.by_row(self.simulate(series.values.T)[None])[:, 0]
        try:
            rows = np.asarray(inputs, float)
        except (TypeError, ValueError):
            raise InputError("The inputs to simulate must be real numbers.") from None
        rows = rows[:, None] if rows.ndim == 1 else rows
        if rows.shape[1:] != (len(self.inputs),) or not rows.size or not np.isfinite(rows).all():
            raise InputError(
                f"The inputs to simulate need a row for each sample, with a number for {listing(self.inputs)}."
            )
        means = self.measured.mean(axis=1)
        return np.asarray(means[-1] + self.system.simulate((rows - means[:-1]).T))

    def to_scipy(self, input: str | None = None) -> Any:
        """A discrete scipy.signal system, with the sampling time.

        It is a TransferFunction if there is one input, or one is named; and otherwise a StateSpace with all of them.
        """
        from scipy import signal

        if input is not None and input not in self.inputs:
            raise InputError(f"There is no input {input!r}. The inputs are {listing(self.inputs, 8)}.")
        # SciPy's polynomials are in the forward shift, so both are brought to one length.
        length = max(len(self.a), self.b.shape[1])
        a = np.pad(self.a, (0, length - len(self.a)))
        b = np.pad(self.b, ((0, 0), (0, length - self.b.shape[1])))
        if input is not None or len(b) == 1:
            j = self.system.place(input)
            return signal.TransferFunction(b[j, self.delays[j] :], a, dt=self.sampling_time)
        # The observer canonical form.
        first_state = np.eye(1, length - 1)
        transition = np.eye(length - 1, k=1) - a[1:, None] * first_state
        entry = (b[:, 1:] - b[:, :1] * a[1:]).T
        return signal.StateSpace(transition, entry, first_state, b[:, :1].T, dt=self.sampling_time)
