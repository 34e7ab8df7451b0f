"""What the user should know about their data or a result, and what they can do about it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from frisch.base.wording import listing

Action = Literal[
    "open",
    "show_data",
    "order_answers",
    "set_options",
    "untick",
    "prepare",
    "add_step",
    "drop_step",
    "use_rows",
    "repair",
    "set_n_samples",
    "import",
]
# A code that holds one of these words says that the numbers beside it may be wrong.
GRAVE_WORDS = frozenset(
    {"converged", "identified", "heywood", "indefinite", "unreliable", "poor", "few", "refused", "doubtful", "far"}
    | {"wandering"}
)


@dataclass(frozen=True)
class Remedy:
    """A way out, held as data. The window shows it as a button.

    open           show the page of the analysis `arguments["analysis"]`, with `arguments.get("options")`
    show_data      show the Data page, with any `arguments["variables"]` selected
    order_answers  ask for the order of the answers that `arguments["variables"]` share
    set_options    run the same analysis with `arguments` as changed options
    untick         leave out `arguments["variables"]`, a list of names
    prepare        change these settings of the Preparation
    add_step       add the step of preparation that `arguments` describe
    drop_step      take that step out
    use_rows       go back from a matrix edited by hand to the table that it came from
    repair         offer the nearest valid matrix
    set_n_samples  ask for the sample size
    import         read the file again in the import dialog, with `arguments` as changed options
    """

    label: str
    action: Action
    arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)


def leaving_out(names: Sequence[str]) -> Remedy:
    return Remedy(f"Leave out {listing(names, 3)}", "untick", {"variables": list(names)})


@dataclass(frozen=True)
class Note:
    """`code` names the kind of note, such as "heywood_case". It stays when the sentence is reworded."""

    text: str
    remedy: Remedy | None = None
    code: str = field(default="", kw_only=True)

    def __str__(self) -> str:
        return self.text


def gravest_first(notes: Iterable[Note]) -> list[Note]:
    """Those that cast doubt on the numbers, then those that the user can act on, then the rest, each in its order."""
    return sorted(notes, key=lambda note: (GRAVE_WORDS.isdisjoint(note.code.split("_")), note.remedy is None))
