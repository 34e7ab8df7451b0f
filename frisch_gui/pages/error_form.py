"""The choice of standard errors."""

from collections.abc import Callable, Mapping
from typing import Any

from frisch.project import Selection
from frisch_gui.views.forms import OptionForm


class ErrorForm(OptionForm):
    """The kinds of standard error, and then each column that could mark clusters."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, only=["errors"])

    def show_choices(self, selection: Selection, options: Mapping[str, Any]) -> None:
        table = selection.data.table
        names = list(table.explanatory_names) if table else []
        if table and options["errors"] in table.names:
            names.append(options["errors"])
        self.fields["errors"].offer({name: f"clustered by {name}" for name in names})
        self.set_values(options)
