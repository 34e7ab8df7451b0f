"""What every analysis returns."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from frisch.base.arrays import ReadOnly
from frisch.base.notes import Note, Remedy
from frisch.data.dataset import Dataset
from frisch.results.charts import Chart
from frisch.results.tables import Table

PAPER = "Ning, Georgiou, Tannenbaum and Boyd. Linear models based on noisy data and the Frisch scheme."
SEE_OVERVIEW = Remedy("See how many factors", "open", {"analysis": "choose_rank"})


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings(ReadOnly):
    """Something to show. The window, the command line and every export use these notes and methods, and no more."""

    notes: tuple[Note, ...] = ()

    def verdict(self) -> str:
        """The answer in a sentence or two of plain words."""
        return ""

    def tables(self) -> Sequence[Table]:
        return ()

    def charts(self) -> Sequence[Chart]:
        return ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(Findings):
    """What an analysis returns. `options` are those in effect, with any that the analysis settled itself.

    Public fields and properties are the keys of the JSON, except `data`, `model` and those named in `unlisted`.
    """

    title: ClassVar[str]
    references: ClassVar[tuple[str, ...]] = (PAPER,)
    unlisted: ClassVar[tuple[str, ...]] = ()

    data: Dataset
    converged: bool
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return self.data.names

    def viewed(self, **changes: Any) -> Self:
        """The same result with other values for options that change only how it is shown."""
        shown = copy(self)
        object.__setattr__(shown, "options", {**self.options, **changes})
        return shown

    def methods(self) -> str:
        """A paragraph on how this was computed, fit for a paper's methods section."""
        raise NotImplementedError
