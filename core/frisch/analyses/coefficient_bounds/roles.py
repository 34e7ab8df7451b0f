"""Which variables a regression uses, and as what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from frisch.base.errors import InputError
from frisch.base.notes import Remedy
from frisch.base.wording import count
from frisch.data.dataset import Dataset, Variable
from frisch.data.table import TableColumn
from frisch.models.error_choice import ERROR_KINDS

# The options that hold a number for each of some regressors, with what a message calls it.
BY_VARIABLE = {"caps": "cap", "reliabilities": "reliability", "noise_deviations": "noise's standard deviation"}


@dataclass(frozen=True)
class Roles:
    """The variables stand in the order response, regressors, controls, instruments."""

    n_regressors: int
    n_controls: int

    @classmethod
    def of(cls, data: Dataset, n_regressors: int, instruments: Mapping[str, list[str]]) -> "Roles":
        n_terms = data.n_variables - 1 - len(_instrument_names(instruments))
        return cls(n_regressors, n_terms - n_regressors)

    @property
    def n_terms(self) -> int:
        return self.n_regressors + self.n_controls


def variables_used(data: Dataset, arguments: dict[str, Any]) -> Dataset:
    """The variables in the order of `Roles`. The arguments are left naming only those."""
    response = _name(data, arguments["response"])
    instruments = _instruments(data, arguments["instruments"])
    controls = [name for name in dict.fromkeys(arguments["controls"]) if name != response]
    controls = [_name(data, name) for name in controls]
    chosen = data.names
    if arguments["regressors"] is not None:
        chosen = tuple(dict.fromkeys(_name(data, variable) for variable in arguments["regressors"]))
    settled = {"regressors": arguments["regressors"] and chosen, "instruments": instruments, "controls": controls}
    regressors = regressors_among([name for name in chosen if name != response], arguments | settled)
    instruments = {name: columns for name, columns in instruments.items() if name in regressors}
    if not regressors:
        everything = Remedy("Use every variable", "set_options", {"regressors": None, "controls": []})
        text = f"A regression needs at least 2 variables, and there is no regressor for {response}."
        raise InputError(text, everything if data.n_variables > 1 else None)
    _require_instruments(instruments, {response, *controls, *instruments})
    terms = {response, *regressors, *controls}
    for option, what in BY_VARIABLE.items():
        given = _by_name(data, arguments[option], regressors, what)
        arguments[option] = {name: value for name, value in given.items() if name in terms} or None
    exact = (_name(data, variable) for variable in arguments["exact"])
    arguments["exact"] = [name for name in exact if name in terms]
    arguments |= {"response": response, "regressors": regressors, "controls": controls}
    arguments["instruments"] = instruments or None
    return _selected(data, (response, *regressors), tuple(controls), _instrument_names(instruments))


def regressors_among(names: Sequence[str], options: Mapping[str, Any]) -> list[str]:
    """Those that the options choose, less the controls, any instruments and, by default, the column of clusters."""
    chosen = set(names if options["regressors"] is None else options["regressors"])
    if options["regressors"] is None and options["errors"] not in ERROR_KINDS:
        chosen.discard(options["errors"])
    chosen -= set(options["controls"])
    instruments = options["instruments"] if isinstance(options["instruments"], Mapping) else {}
    used = [_listed(columns) for name, columns in instruments.items() if name in chosen]
    chosen -= {column for columns in used for column in columns if column not in instruments}
    return [name for name in names if name in chosen]


def _listed(columns: Any) -> list[Any]:
    return columns if isinstance(columns, list) else [columns]


def _selected(data: Dataset, first: tuple[str, ...], controls: tuple[str, ...], last: tuple[str, ...]) -> Dataset:
    """The latest selection is kept, so that a change of assumptions does not make its estimate again."""
    if first == data.names and not controls and not last:
        return data
    latest: dict[object, Dataset] = data.cached("latest regression", dict)
    found = latest.get((first, controls, last))
    if found is None:
        found = data
        numeric: list[str] = []
        for name in controls:
            if data.table is not None and _needs_dummies(data.table[name]):
                known = set(found.table.names if found.table else ())
                found = found.with_step("dummies", column=name)
                numeric += [dummy for dummy in found.names if dummy not in known]
            else:
                numeric.append(name)
        found = found.prepared(variables=[*first, *numeric, *last])
        latest.clear()
        if found is not data:
            latest[first, controls, last] = found
    return found


def _needs_dummies(column: TableColumn) -> bool:
    return column.is_categorical or not column.can_be_variable


def _name(data: Dataset, variable: Variable) -> str:
    """Any column of the table will do, whether or not it is among the variables."""
    is_column = isinstance(variable, str) and data.given is None and data.table and variable in data.table
    return str(variable) if is_column else data.names[data.index(variable)]


def _instruments(data: Dataset, given: Any) -> dict[str, list[str]]:
    if not given:
        return {}
    if not isinstance(given, Mapping):
        raise InputError('Say which regressor each instrument measures again, as in {"IQ": "second test"}.')
    listed = {key: _listed(value) for key, value in given.items() if value is not None}
    return {_name(data, key): [_name(data, each) for each in columns] for key, columns in listed.items() if columns}


def _instrument_names(instruments: Mapping[str, list[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for names in instruments.values() for name in names))


def _require_instruments(instruments: Mapping[str, list[str]], taken: set[str]) -> None:
    names = _instrument_names(instruments)
    none = Remedy("Use no instrument", "set_options", {"instruments": None})
    for name in names:
        if name in taken:
            raise InputError(f"{name} is in the regression itself, so it cannot be an instrument too.", none)
    if len(names) < len(instruments):
        raise InputError(f"{count(len(instruments), 'regressor')} need as many different instruments.", none)


def _by_name(data: Dataset, given: Any, regressors: list[str], what: str) -> dict[str, Any]:
    """From a mapping by name or position, one number for all the regressors, or a list of those or of all variables."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        return {_name(data, variable): value for variable, value in given.items()}
    if not isinstance(given, list):
        return dict.fromkeys(regressors, given)
    for names in (regressors, data.names):
        if len(given) == len(names):
            return {name: value for name, value in zip(names, given, strict=True) if value is not None}
    raise InputError(
        f"Give a {what} for each of the {count(len(regressors), 'regressor')} in order, or name the variables, as in "
        f'{{"{regressors[0]}": 0.9}}. This list has {count(len(given), "entry", "entries")}.'
    )
