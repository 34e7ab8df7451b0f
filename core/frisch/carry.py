"""Keeping saved options attached to the right variables when those are renamed, reordered or removed."""

from collections.abc import Mapping
from typing import Any

import frisch
from frisch.analyses import ANALYSES
from frisch.options import Parameter, parameters
from frisch.project import Selection

Options = Mapping[str, Mapping[str, Any]]
# The options that hold a number for each ticked variable, with the number that a newcomer gets.
_PER_VARIABLE = {"weights": 1.0}


def carried_options(options: Options, before: Selection, after: Selection) -> dict[str, dict[str, Any]]:
    """The options, for each analysis where they differ, that mean for `after` what these did for `before`."""
    if (before.data.names, before.unticked) == (after.data.names, after.unticked):
        return {}
    move = _Move(before, after)
    changed = {}
    for analysis in (name for name in ANALYSES if name in options):
        declared, saved = parameters(getattr(frisch, analysis)), options[analysis]
        carried = {name: move.carry(declared[name], saved[name]) for name in saved.keys() & declared.keys()}
        if (carried := {**saved, **carried}) != saved:
            changed[analysis] = carried
    return changed


class _Move:
    def __init__(self, before: Selection, after: Selection) -> None:
        self._before, self._after = before.names, after.names
        old, new = set(before.data.names), set(after.data.names)
        self._now = {name: name for name in old & new}
        if len(old) == len(new):
            pairs = zip(before.data.names, after.data.names, strict=True)
            self._now |= {was: now for was, now in pairs if was not in new and now not in old}

    def carry(self, parameter: Parameter, value: Any) -> Any:
        if parameter.kind == "variable" and value is not None:
            return self._name(value) or parameter.default
        if parameter.kind == "variables" and isinstance(value, list):
            return [name for name in map(self._name, value) if name] or parameter.default
        if parameter.kind == "json" and isinstance(value, Mapping):
            return {name: entry for key, entry in value.items() if (name := self._name(key))} or parameter.default
        if parameter.name in _PER_VARIABLE and isinstance(value, list) and len(value) == len(self._before):
            numbers = dict(zip(map(self._name, self._before), value, strict=True))
            return [numbers.get(name, _PER_VARIABLE[parameter.name]) for name in self._after]
        return value

    def _name(self, variable: Any) -> str | None:
        """What a variable, given by name or by position among the ticked ones, is called now. None if it is gone."""
        if isinstance(variable, int) and -len(self._before) <= variable < len(self._before):
            variable = self._before[variable]
        return self._now.get(variable) if isinstance(variable, str) else None
