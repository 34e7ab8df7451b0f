"""Options, declared once in a function's signature, for the form, the flags, the saved project and the script."""

import inspect
import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from numbers import Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from frisch.base.errors import InputError

# "column" and "columns" name any of a table's columns, and "value" and "values" are numbers or texts in one.
# The kinds from "variable" on name variables, or hold something for each. base/references.py makes them follow an edit.
Kind = Literal[
    "flag",
    "integer",
    "number",
    "text",
    "choice",
    "numbers",
    "texts",
    "column",
    "columns",
    "value",
    "values",
    "variable",
    "variables",
    "per_variable",
    "by_name",
    "groups",
    "scales",
    "balances",
    "options",
    "json",
]
F = TypeVar("F", bound=Callable[..., Any])
_KINDS: dict[object, Kind] = {bool: "flag", int: "integer", float: "number", str: "text"}


@dataclass(frozen=True)
class Option:
    """Marks a parameter as an option: `Annotated[float, Option("Label", "What it does.", minimum=0)]`.

    The kind follows from a type of bool, int, float, str or Literal, with or without None; any other type must name it.
    `choices` gives words for a Literal's values and `unset` words for None. `slider` is the range of a slider.
    An option that is not `in_form` is set by a control of its panel's own. One that is a `view` changes only how the
    result is shown, so the analysis need not run again.

    The rest tie it to other options, when they are saved in a project:

    excludes    setting this one clears that one, or takes its variables out of it
    reset_by    this one goes back to its default when that one changes
    applies_if  (option, values): otherwise this one is hidden and has its default
    follows     left at None, it has the value that this other analysis has for it
    of          for the kind "options", the option that names their analysis; for values, their column
    """

    label: str
    help: str
    minimum: float | None = None
    maximum: float | None = None
    choices: Mapping[Any, str] = field(default_factory=dict, hash=False)
    unset: str = "automatic"
    slider: tuple[float, float] | None = None
    advanced: bool = False
    in_form: bool = True
    kind: Kind | None = None
    view: bool = False
    excludes: str = ""
    reset_by: str = ""
    applies_if: tuple[str, tuple[Any, ...]] | None = None
    follows: str = ""
    of: str = ""


@dataclass(frozen=True)
class Parameter:
    """An option as found in a signature."""

    name: str
    option: Option
    kind: Kind
    default: Any
    required: bool
    optional: bool
    values: tuple[Any, ...]

    def checked(self, value: Any) -> Any:
        """The value as plain JSON types, or an InputError that names the option."""
        if value is None and self.optional:
            return None
        match self.kind:
            case "flag" if isinstance(value, bool | np.bool_):
                return bool(value)
            case "number" if isinstance(value, str) and value in self.values:
                return value
            case "integer" | "number":
                return self._number(value)
            case "text" | "column" if isinstance(value, str):
                return value
            case "choice" if isinstance(value, str | int) and value in self.values:
                return value
            case "numbers" | "per_variable" if _is_list(value):
                return [self._number(entry) for entry in value]
            case "variable" if isinstance(value, str | int | np.integer):
                return _plain(value)
            case "texts" | "variables" | "columns" | "balances" if isinstance(value, str):
                return [value]
            case "columns" if _is_list(value):
                return [str(entry) for entry in value]
            case "balances" if _is_list(value) and all(isinstance(entry, str) for entry in _plain(value)):
                return _plain(value)
            case "value":
                return self._value(value)
            case "values":
                return [self._value(entry) for entry in (value if _is_list(value) else [value])]
            case "texts" | "variables" if _is_list(value):
                return self._flat(_plain(value))
            case "groups" if _is_list(value):
                return self._groups(_plain(value))
            case "by_name" if isinstance(value, Mapping):
                entries = _plain(value).items()
                return {name: self._flat(entry) if isinstance(entry, list) else entry for name, entry in entries}
            case "scales" if _is_list(value):
                return [self._scale(scale) for scale in _plain(value)]
            case "by_name" | "scales" | "options" | "json":
                return _plain(value)
        raise self._refusal(value)

    def _flat(self, value: list[Any]) -> list[Any]:
        if any(isinstance(entry, list | dict) for entry in value):
            raise self._refusal(value)
        return value

    def _scale(self, scale: Any) -> Any:
        """Only what the window's editor relies on. The analysis checks the rest."""
        lists = [scale.get(key, []) for key in ("items", "reverse")] if isinstance(scale, dict) else []
        if not all(isinstance(entry, list) for entry in lists):
            raise self._refusal(scale)
        return scale

    def _groups(self, value: list[Any]) -> list[list[Any]]:
        """A bare list of variables is one group."""
        groups = value if all(isinstance(group, list) for group in value) else [value]
        if not all(isinstance(variable, str | int) for group in groups for variable in group):
            raise self._refusal(value)
        return groups

    def _value(self, value: Any) -> str | float:
        if isinstance(value, date | np.datetime64):
            return str(value).removesuffix(" 00:00:00")
        if isinstance(value, str):
            return str(value)
        if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
            raise self._refusal(value)
        return int(float(value)) if float(value).is_integer() else float(value)

    def _number(self, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
            raise self._refusal(value)
        number = float(value)
        low = self.option.minimum
        high = self.option.maximum
        too_far = (low is not None and number < low) or (high is not None and number > high)
        if too_far or (self.kind == "integer" and not number.is_integer()):
            raise self._refusal(value)
        return int(_plain(value)) if self.kind == "integer" else number

    @property
    def has_field(self) -> bool:
        """Whether a form shows it. The kinds that nest need a control of their own."""
        return self.option.in_form and self.kind not in ("by_name", "groups", "scales", "options", "json")

    def applies(self, options: Mapping[str, Any]) -> bool:
        """Whether this option has any effect, given the others."""
        if self.option.applies_if is None:
            return True
        other, values = self.option.applies_if
        return options[other] in values

    @property
    def expectation(self) -> str:
        """What a value must be, in words."""
        wanted = {
            "flag": "True or False",
            "integer": "a whole number",
            "number": "a finite number",
            "numbers": "a list of finite numbers",
            "per_variable": "a list of finite numbers",
            "choice": "one of " + ", ".join(map(repr, self.values)),
            "variable": "a variable's name or position",
            "text": "text",
            "column": "a column's name",
            "value": "a number, a date or text",
            "values": "a list of numbers, dates or texts",
            "balances": "a list of equations, as text",
            "by_name": "a mapping with variables as its keys",
            "groups": "a list of lists of variables",
            "scales": "a list of scales, each with a list of items",
            "options": "a mapping from options to values",
        }.get(self.kind, "a list")
        ends = {"at least": self.option.minimum, "at most": self.option.maximum}
        limits = " and ".join(f"{word} {at:g}" for word, at in ends.items() if at is not None)
        words = [f"or {word!r}" for word in self.values if self.kind == "number"]
        return ", ".join(filter(None, [wanted, limits, *words]))

    def _refusal(self, value: Any) -> InputError:
        return InputError(f"{self.option.label} ({self.name}) must be {self.expectation}, not {_plain(value)!r}.")


@cache
def parameters(function: Callable[..., Any]) -> dict[str, Parameter]:
    """The options in a function's signature, in order."""
    hints = get_type_hints(function, include_extras=True)
    found = {}
    for name, declared in inspect.signature(function).parameters.items():
        hint = hints.get(name)
        if get_origin(hint) is not Annotated or not isinstance(option := get_args(hint)[-1], Option):
            continue
        base = get_args(hint)[0]
        members = get_args(base) if get_origin(base) in (Union, UnionType) else (base,)
        values = tuple(value for member in members if get_origin(member) is Literal for value in get_args(member))
        kind = option.kind or ("choice" if values else _KINDS[members[0]])
        required = declared.default is inspect.Parameter.empty
        default = None if required else _plain(declared.default)
        found[name] = Parameter(name, option, kind, default, required, NoneType in members, values)
    return found


def defaults(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in parameters(function).items()}


def checked_options(function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option of the function as plain JSON types, with the defaults for those not given."""
    declared = parameters(function)
    if unknown := given.keys() - declared.keys():
        raise InputError(f"There is no option {min(unknown)!r} here. The options are {', '.join(declared)}.")
    return {name: parameter.checked(given.get(name, parameter.default)) for name, parameter in declared.items()}


def with_consequences(
    function: Callable[..., Any], current: Mapping[str, Any], changes: Mapping[str, Any]
) -> dict[str, Any]:
    """The changes to some options, and what `excludes` and `reset_by` then make of the others."""
    declared = parameters(function)
    current = defaults(function) | dict(current)
    consequences = {}
    for name, parameter in declared.items():
        cause = parameter.option.reset_by
        if cause in changes and changes[cause] != current[cause]:
            consequences[name] = parameter.default
        rival = parameter.option.excludes
        if not rival or changes.get(name) is None:
            continue
        if parameter.kind == "variables":
            consequences[rival] = [variable for variable in current[rival] if variable not in changes[name]]
        else:
            consequences[rival] = declared[rival].default
    return consequences | dict(changes)


def documented(function: F) -> F:
    """Make `help` list the function's options in words, in place of their annotations."""
    lines = ["", "", "Parameters", "----------"]
    for name, parameter in parameters(function).items():
        unset = f"None ({parameter.option.unset})" if parameter.default is None else repr(parameter.default)
        lines.append(f"{name} : {parameter.expectation}" + ("" if parameter.required else f"; default {unset}"))
        lines.append(textwrap.fill(parameter.option.help, 88, initial_indent="    ", subsequent_indent="    "))
    function.__doc__ = inspect.cleandoc(function.__doc__ or "") + "\n".join(lines)
    signature = inspect.signature(function)
    bare = [declared.replace(annotation=inspect.Parameter.empty) for declared in signature.parameters.values()]
    function.__signature__ = signature.replace(parameters=bare)  # type: ignore[attr-defined]
    return function


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping) and getattr(value, "ndim", 1) > 0


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(entry) for key, entry in value.items()}
    return [_plain(entry) for entry in value] if _is_list(value) else value


Problem = Annotated[
    Literal["frisch", "shapiro", "dual"],
    Option(
        "Noise variances",
        "Frisch's problem keeps every noise variance at 0 or above. Shapiro's lets them go negative. "
        "The dual problem keeps them strictly above 0, by splitting the inverse of the covariance.",
        choices={"frisch": "0 or more (Frisch)", "shapiro": "any sign (Shapiro)", "dual": "above 0 (dual)"},
    ),
]
Scale = Annotated[
    Literal["correlation", "covariance"],
    Option(
        "Scale",
        "On standardised variables a change of units changes no conclusion. "
        "In the data's own units, variables with a large variance count for more.",
        choices={"correlation": "standardised", "covariance": "the data's own units"},
    ),
]
Engine = Annotated[
    Literal["native", "cvxpy"],
    Option(
        "Solver",
        "Frisch's own solver, or the same program stated in CVXPY and solved by SCS, which is far slower.",
        in_form=False,
    ),
]
Weights = Annotated[
    Sequence[float] | np.ndarray | None,
    Option(
        "Weights",
        "One number for each variable, in order: how much its signal variance counts in the total.",
        minimum=0,
        unset="equal",
        advanced=True,
        kind="per_variable",
    ),
]
Seed = Annotated[int, Option("Random seed", "The same seed gives the same answer.", minimum=0, advanced=True)]
