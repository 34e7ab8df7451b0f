"""Pass on the steps of inner work: hidden, so that it can only be cancelled, or as what the caller makes of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from frisch.report.charts import Chart
from frisch.report.tables import Table
from frisch.results import OnStep, Step


class Relay:
    """An `on_step` that passes steps on. `repeat` is another, for inner work, that sends the last of them again."""

    def __init__(self, on_step: OnStep, first: Step) -> None:
        self._on_step, self._last = on_step, first

    def __call__(self, step: Step) -> None:
        self._last = step
        self._on_step(step)

    def repeat(self, _: Step) -> None:
        self._on_step(self._last)


def repeating(step: Step, on_step: OnStep) -> OnStep:
    return Relay(on_step, step).repeat


@dataclass(frozen=True, eq=False, kw_only=True)
class BestSoFar(Step):
    """What a search would return if it ended now. By the time that it leaves an analysis, `make` gives a Result."""

    make: Callable[[], Any] = field(repr=False)

    @cached_property
    def _best(self) -> Any:
        return self.make()

    def verdict(self) -> str:
        return f"The best fit so far, before the search has ended: {self._best.verdict()}"

    def tables(self) -> Sequence[Table]:
        return list(self._best.tables())

    def charts(self) -> Sequence[Chart]:
        return list(self._best.charts())


def finishing(finish: Callable[[Any], Any], on_step: OnStep) -> OnStep:
    """For an inner search: `finish` is what the caller does with its answer, and is done to the best so far too."""

    def pass_on(step: Step) -> None:
        on_step(replace(step, make=lambda: finish(step.make())) if isinstance(step, BestSoFar) else step)

    return pass_on
