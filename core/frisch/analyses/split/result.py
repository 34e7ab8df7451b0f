"""The result of `split`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from frisch.analyses.split import exact
from frisch.analyses.split.bands import ErrorModel
from frisch.analyses.split.charts import before_and_after_charts, trace_charts
from frisch.base.arrays import Array, frozen, has_gaps, squared_norms
from frisch.base.wording import count
from frisch.data.model import FactorModel
from frisch.models.factors.fit_indices import degrees_of_freedom
from frisch.results.charts import Chart
from frisch.results.decomposition import Decomposition, ExactDecomposition
from frisch.results.decomposition_charts import shares_chart
from frisch.results.result import Result
from frisch.results.rows import table_of_rows
from frisch.results.tables import Column, Table

ESTIMATE = "Denoised rows"
ROWS_SHOWN = 200
_VARIABLES_IN_REPORT = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class DenoisedRows(Result):
    """The estimated signal in each row, with 95% bands.

    `estimate` holds the denoised rows, and the true signal lies within `margin` of about 95% of its values.
    `filled` holds the rows as observed, with the estimate in each gap. The missing value, noise and all, lies within
    `filled_margin` of about 95% of those.
    `signal_rows` and `noise_rows` are one exact split among many, and no estimate. They are None where none exists.
    """

    title: ClassVar[str] = "Denoised observations"
    unlisted: ClassVar[tuple[str, ...]] = ("decomposition", "errors", "has_exact_split")

    decomposition: Decomposition
    model: FactorModel
    scores: Array
    optimistic: bool
    """The decomposition takes sampling error for signal, so `margin` and `remaining_error` are too small."""
    settled: bool
    """If not, the variables cannot tell how much is noise. Little is removed, and `margin` allows for the worst."""
    errors: ErrorModel
    has_exact_split: bool

    @property
    def rank(self) -> int:
        return self.decomposition.rank

    @property
    def noise(self) -> Array:
        return self.decomposition.noise

    @property
    def row_names(self) -> tuple[str, ...] | None:
        return self.data.row_names

    @cached_property
    def estimate(self) -> Array:
        estimate = self.scores @ self.decomposition.loadings.T
        estimate += self.model.mean
        return frozen(estimate)

    @cached_property
    def margin(self) -> Array:
        margin = self.errors.variances(squared_norms(self.scores))
        if self.data.observations is not None and has_gaps(self.data.observations):
            margin += self.model.gap_variances(self.data.observations)
        np.sqrt(margin, out=margin)
        margin *= self.errors.multiple * self.decomposition.data.deviations
        return frozen(margin)

    @cached_property
    def filled(self) -> Array:
        rows = self.data.observations
        assert rows is not None
        return frozen(np.where(np.isnan(rows), self.estimate, rows))

    @cached_property
    def filled_margin(self) -> Array:
        rows = self.data.observations
        assert rows is not None
        of_noise = self.errors.multiple * np.sqrt(self.errors.noise.clip(0)) * self.decomposition.data.deviations
        return frozen(np.where(np.isnan(rows), np.hypot(self.margin, of_noise), 0.0))

    @cached_property
    def signal_rows(self) -> Array | None:
        if not self.has_exact_split:
            return None
        return frozen(exact.signal_rows(self.data, self.decomposition, self.options["seed"]))

    @cached_property
    def noise_rows(self) -> Array | None:
        return None if self.signal_rows is None else frozen(self.data.observations - self.signal_rows)

    @cached_property
    def remaining_error(self) -> Array:
        """For each variable, the expected squared error of the estimate as a share of its variance."""
        mean_square = np.array([squared_norms(self.scores).mean()])
        return frozen(self.errors.variances(mean_square)[0])

    @cached_property
    def true_error_removed(self) -> float | None:
        """For simulated data, the share of the squared error that is gone."""
        if not self.data.truth or (true := self.data.truth.signal_rows) is None:
            return None
        before = np.nanmean(np.abs(self.data.observations - true) ** 2)
        return 1 - float(np.mean(np.abs(self.estimate - true) ** 2) / before)

    def verdict(self) -> str:
        return _verdict(self)

    def tables(self) -> Sequence[Table]:
        return _tables(self)

    def charts(self, variables: Sequence[int] | None = None, first_row: int = 0) -> Sequence[Chart]:
        """`variables` are the positions of those to trace, by default the first few."""
        if variables is None:
            variables = range(min(self.data.n_variables, _VARIABLES_IN_REPORT))
        first_row = max(min(first_row, len(self.scores) - ROWS_SHOWN), 0)
        rows = np.arange(len(self.scores))[first_row : first_row + ROWS_SHOWN]
        fit = self.decomposition
        shares = shares_chart(fit.data, fit.signal_variances, fit.noise)
        return [
            *trace_charts(self.data, self.estimate, self.margin, variables, rows),
            *before_and_after_charts(self.data, self.estimate, self.model, rows),
            replace(shares, title="Signal and noise" if self.settled else "Kept and removed", width=1 / 3),
        ]

    def methods(self) -> str:
        allowance = (
            "the unknown factors of each row and, to first order, for sampling error in the means, loadings and noise "
            "variances, for serial dependence, and for one more factor too weak to detect"
        )
        if not self.settled:
            allowance = "any noise variance from 0 to all that the other variables leave unexplained"
        return (
            f"{self.decomposition.methods()} The signal in each row was estimated by its linear conditional mean under "
            f"that decomposition. The 95% bands allow for {allowance}."
        )


def _knows_noise(result: DenoisedRows) -> bool:
    """A fit with a structure of noise is identified, or it would have been refused."""
    return result.options.get("noise_sd") is not None or bool(getattr(result.decomposition, "noise_structure", None))


def _verdict(result: DenoisedRows) -> str:
    noise = result.errors.noise
    factors = count(result.rank, "factor")
    if noise.max() < 1e-8:
        return "This decomposition finds no noise, so the rows are left as they are."
    if not result.settled:
        text = (
            f"These {count(result.data.n_variables, 'variable')} cannot settle how much is noise, so the rows were "
            "changed only as far as is safe. To remove more, give the number of factors or a known noise."
        )
    elif not result.rank:
        text = "With no common factor, all variation counts as noise, and each variable is estimated by its mean."
    elif isinstance(result.decomposition, ExactDecomposition):
        share = _percent(result.decomposition.standardized_noise.mean())
        text = f"Taking the matrix as exact, noise is {share} of the variance. The rows were denoised with {factors}."
    elif result.optimistic:
        text = f"The rows were denoised with {factors}, which leave about {_percent(noise.mean())} of the variance."
    elif not _knows_noise(result) and degrees_of_freedom(result.data, result.rank) < 0:
        text = (
            f"The rows were denoised with {factors}. {count(result.data.n_variables, 'variable')} cannot pin down so "
            "many, so other splits fit as well. A known noise would settle it."
        )
    else:
        removed = 1 - result.remaining_error.sum() / noise.sum()
        text = f"Noise is about {_percent(min(noise.mean(), 1))} of the variance. If the signal has {factors}, "
        amount = f"about {removed:.0%}" if removed > 0.05 else "little"
        text += f"denoising removes {amount} of that noise."
    change = result.true_error_removed
    if change is not None:
        direction = "fell" if change >= 0 else "rose"
        text += f" Against the simulation's true signal, the squared error {direction} by {abs(change):.0%}."
    return text if result.converged else f"{text} The decomposition did not converge."


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"


def _tables(result: DenoisedRows) -> list[Table]:
    data = result.data

    def of_rows(title: str, rows: Array, caption: str) -> Table:
        return table_of_rows(title, data, data.names, rows, ".5g", caption)

    deviations = result.decomposition.data.deviations
    variables = [
        Column("Variable", data.names),
        Column("Standard deviation", deviations),
        Column("Noise share (uniqueness)", result.decomposition.standardized_noise, ".4f"),
        Column("Typical error before", np.sqrt(result.errors.noise.clip(0)) * deviations),
        Column("Typical error after", np.sqrt(result.remaining_error) * deviations),
    ]
    basis = "as the decomposition predicts them" if result.settled else "at the most that they can be"
    of_errors = f"Errors are root mean squares, {basis}."
    if (result.remaining_error > result.errors.noise).any():
        of_errors += " Where a variable has little noise, the fit's own sampling error can outweigh what is removed."
    found = [
        of_rows(ESTIMATE, result.estimate, "The estimate of the signal, in the data's own units."),
        of_rows("95% margins", result.margin, "The true signal is within this distance of about 95% of the estimates."),
        Table("Variables", variables, of_errors),
    ]
    if data.observations is not None and has_gaps(data.observations):
        caption = "The missing value, with its noise, is within this distance of about 95% of the filled ones."
        found.append(of_rows("Gaps filled", result.filled, "The data as observed, with the estimate in each gap."))
        found.append(of_rows("Gaps filled: 95% margins", result.filled_margin, caption))
    if result.signal_rows is not None and result.noise_rows is not None:
        caption = (
            "One of many ways to split the rows with just these covariances. It is partly random, and no estimate."
        )
        found.append(of_rows("Exact split: signal", result.signal_rows, caption))
        found.append(of_rows("Exact split: noise", result.noise_rows, caption))
    return found
