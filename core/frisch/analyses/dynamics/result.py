"""The identified system, and what can be said of it."""

from dataclasses import dataclass
from typing import ClassVar

from frisch.analyses.dynamics import charts, tables
from frisch.analyses.dynamics.fitted import FittedSystem
from frisch.base.wording import count, listing
from frisch.models.dynamic.smoothing import TRAINING_SHARE
from frisch.results.charts import Chart
from frisch.results.tables import Table

# The characters in a line of the page. The equation joins the verdict where both fit in two.
_LINE = 108
_FINDINGS = {
    "not detected": "No noise was detected in {input}, so this is the ordinary model.",
    "ambiguous": "Noise in {input} cannot be told from a disturbance or feedback, so this is the ordinary model.",
    "feedback": "The output seems to feed back into {input}, which can pass for noise, so this is the ordinary model.",
    "poor fit": "No linear model that was tried passes the residual check, so this is the ordinary model that "
    "simulates best, and noise in {input} was not identified.",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Dynamics(FittedSystem):
    """An identified system that describes itself. Its numbers are those of FittedSystem."""

    title: ClassVar[str] = "Dynamics"
    references: ClassVar[tuple[str, ...]] = (
        "Söderström (2018). Errors-in-Variables Methods in System Identification. Springer.",
        "Pintelon and Schoukens (2012). System Identification: A Frequency Domain Approach, 2nd edition. Wiley.",
        "Beghelli, Guidorzi and Soverini (1990). The Frisch scheme in dynamic system identification. Automatica 26.",
    )

    def verdict(self) -> str:
        if not self.responds:
            return f"No response of {self.output} to {listing(self.inputs, 8)} stands out from the noise."
        verdict = f"{self.system.summary()}. {self._on_noise()}"
        if len(verdict) + len(self.equation) > 2 * _LINE:
            return verdict
        has_own_line = max(len(verdict), len(self.equation)) <= _LINE
        return f"{verdict}\n{self.equation}" if has_own_line else f"{verdict} {self.equation}"

    def _on_noise(self) -> str:
        if self.noise_free:
            return "The fit is exact: these series have no noise."
        name = self.inputs[0] if len(self.inputs) == 1 else "the inputs"
        if self.finding in _FINDINGS:
            return _FINDINGS[self.finding].format(input=name)
        shares = listing((f"{share:.0%}" if share >= 0.01 else f"{share:.2%}" for share in self.noise_shares[:-1]), 8)
        size = f"{shares} of {'its variance' if len(self.inputs) == 1 else 'their variances'}"
        noise = "coloured noise" if self.system.structure.colour_order else "noise"
        if self.finding == "identified":
            return f"The {noise} in {name} was identified: it is {size}."
        if self.finding == "probable":
            return f"There is probably {noise} in {name}, {size}, but a disturbance fits nearly as well."
        if self._is_ordinary:
            return f"You said that there is no noise in {name}, so this is the ordinary model."
        return f"Going by what you said of it, the noise in {name} is {size}."

    @property
    def _is_ordinary(self) -> bool:
        """The inputs are taken as exact."""
        return not (self.input_noise.any() or self.input_noise_error.any())

    def methods(self) -> str:
        structure = self.system.structure
        noise = f"ARMA({structure.noise_order}, {structure.noise_order})" if structure.noise_order else "white"
        if self._is_ordinary:
            inputs = "The inputs were taken as exact."
        else:
            colour = f"AR({structure.colour_order})" if structure.colour_order else "white"
            inputs = f"Each input was taken to hold {colour} noise, and their spectrum was a vector autoregression's."
        if self.finding == "assumed":
            choice = "What is known of the inputs' noise was given beforehand."
        else:
            tried_colour = self.evidence is not None and self.evidence.for_colour is not None
            tested = "White and coloured noise in the inputs were" if tried_colour else "White noise in the inputs was"
            choice = (
                f"{tested} tested against an exact input, a load disturbance and "
                f"feedback, with the finding '{self.finding}'."
            )
        return (
            f"A linear model in which {self.system.summary()}, with {noise} output noise, was fitted to "
            f"{count(self.measured.shape[1], 'sample')} by maximum likelihood in the frequency domain, after each "
            f"series was detrended. {inputs} Orders and delays that were not given were chosen by BIC. "
            f"{choice} Standard errors come from the Fisher information, and bands also hold the intervals of a larger "
            f"model where one was chosen. Fitted again to the first {TRAINING_SHARE:.0%} of the samples, the model "
            f"simulated the rest with a fit of {self.held_out_fit:.1f}%."
        )

    def tables(self) -> list[Table]:
        return tables.all_tables(self)

    def charts(self) -> list[Chart]:
        return charts.all_charts(self)
