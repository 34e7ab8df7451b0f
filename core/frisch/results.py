"""What every analysis returns, reports while it runs, and checks before it starts."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ClassVar, Concatenate, ParamSpec, TypeVar, cast

from frisch.arrays import ReadOnly
from frisch.dataset import Data, Dataset, as_dataset
from frisch.health import is_wide, require_valid
from frisch.machine import require_memory, threads_for
from frisch.notes import Note, Remedy
from frisch.options import parameters
from frisch.report.charts import Chart
from frisch.report.tables import Table

PAPER = "Ning, Georgiou, Tannenbaum and Boyd. Linear models based on noisy data and the Frisch scheme."
SEE_OVERVIEW = Remedy("Open the Overview", "open", {"analysis": "choose_rank"})


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings(ReadOnly):
    """Something to show. The window, the command line and every export use these three methods and no others."""

    def verdict(self) -> str:
        """The answer in a sentence or two of plain words."""
        return ""

    def tables(self) -> Sequence[Table]:
        return ()

    def charts(self) -> Sequence[Chart]:
        return ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Step(Findings):
    """A report on work under way. `fraction` runs from 0 to 1, and is None where the end cannot be foreseen.

    A subclass with `charts` or a `verdict` is drawn live. They are called later, on another thread, and only for the
    steps that are shown, so a step should be cheap to make and must share no array that the solver goes on to change.
    """

    stage: str
    fraction: float | None = None


OnStep = Callable[[Step], None]


def ignore_step(step: Step) -> None:
    """The default `on_step`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(Findings):
    """Public fields and properties are the keys of the JSON, except `data` and those named in `unlisted`."""

    title: ClassVar[str]
    references: ClassVar[tuple[str, ...]] = (PAPER,)
    unlisted: ClassVar[tuple[str, ...]] = ()

    data: Dataset
    converged: bool
    notes: tuple[Note, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return self.data.names

    def methods(self) -> str:
        """A paragraph on how this was computed, fit for a paper's methods section."""
        raise NotImplementedError


P = ParamSpec("P")
R = TypeVar("R", bound=Result)


def analysis(
    *, matrices: float, from_rows: bool = False, constants_allowed: bool = False
) -> Callable[[Callable[Concatenate[Dataset, P], R]], Callable[Concatenate[Data, P], R]]:
    """Give a function of a valid Dataset what all analyses share: checked data and options, recorded in the result.

    `matrices` is how many n x n arrays it holds at its peak. One that works `from_rows` needs none when there are more
    variables than rows. A function may record an option that it settled itself in its result's `options`.
    """

    def decorate(function: Callable[Concatenate[Dataset, P], R]) -> Callable[Concatenate[Data, P], R]:
        signature = inspect.signature(function)

        @wraps(function)
        def run(data: Data, *args: P.args, **kwargs: P.kwargs) -> R:
            dataset = as_dataset(data)
            call = signature.bind(dataset, *args, **kwargs)
            call.apply_defaults()
            options = {name: option.checked(call.arguments[name]) for name, option in parameters(function).items()}
            call.arguments.update(options)
            if call.arguments.get("on_step", ignore_step) is None:
                call.arguments["on_step"] = ignore_step
            if not (from_rows and is_wide(dataset)):
                require_memory(dataset.n_variables, matrices, 16 if dataset.is_complex else 8)
            with threads_for(dataset.n_variables):
                require_valid(dataset, constants_allowed=constants_allowed)
                result = function(*call.args, **call.kwargs)
            # Set in place: the result is not yet shared, and a copy would lose what it has cached.
            object.__setattr__(result, "options", options | dict(result.options))
            return result

        return cast("Callable[Concatenate[Data, P], R]", run)

    return decorate
