"""A table of observations as a RawTable, with the Preparation that the reader suggests."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from frisch.base.arrays import Array, frozen
from frisch.base.errors import InputError
from frisch.base.notes import Remedy, leaving_out
from frisch.base.wording import listing
from frisch.data.conversion import require_few_enough
from frisch.data.dataset import Dataset
from frisch.data.estimates.sample import require_two_rows
from frisch.data.panel import Panel, find_panel
from frisch.data.preparation import Preparation
from frisch.data.steps.registry import PreparationStep
from frisch.data.table import CATEGORIES, NO_WORD, RawTable, TableColumn
from frisch.io.cells.grid import MARK, NUMBER, TEXT, Grid, word_numbers
from frisch.io.cells.reading import OPEN_DIALOG, Column, Reading, Sheet
from frisch.io.tables.coded import coded_categories
from frisch.io.tables.layout import Layout
from frisch.io.tables.missing import find_missing_codes, given_codes
from frisch.io.tables.orientation import oriented_layout
from frisch.io.tables.roles import SAMPLE_ROWS, TIME_PART, column_roles, counts_rows, time_parts
from frisch.io.tables.scored import ValueLabels
from frisch.io.tables.sparse import MOSTLY_BLANK, mostly_blank
from frisch.io.tables.suggestions import ordering_steps, unordered_items, weighting_steps
from frisch.io.tables.surveys import without_trials
from frisch.io.tables.values import parsed_values

_SET_ASIDE = {
    "identifier": "Set aside as identifiers",
    "date": "Set aside as dates or times",
    TIME_PART: "Set aside as parts of the time",
    "survey record": "Set aside as the survey program's own records",
    "text": "Set aside as text",
    CATEGORIES: "Set aside as codes for categories",
    "empty": "Set aside as empty",
    "constant": "Set aside as constant",
    MOSTLY_BLANK: "Set aside as mostly blank",
}


def read_observations(sheet: Sheet, grid: Grid, value_labels: ValueLabels, reading: Reading) -> Dataset:
    """Every column and row is kept. The estimate is not made here."""
    reading.guesses["kind"] = "observations"
    layout = oriented_layout(sheet, grid, reading).labelled(value_labels)
    body = layout.body
    given = next((list(names) for names in sheet.names if len(names) == body.width), None)
    names = reading.distinct(layout.headings if layout.headed or given is None else given)
    reading.table = body
    reading.headings = names
    reading.step("Checking the columns")
    roles = column_roles(layout, names)
    numeric = [j for j, role in enumerate(roles) if role == "number"]
    _list_columns(body, names, roles, [], reading)
    chosen = reading.chosen(names)
    kept = numeric if chosen is None else chosen
    _list_columns(body, names, roles, kept, reading)
    if body.transposed or chosen is not None:
        require_few_enough(len(kept))
    reading.require_narrow(len(kept))
    candidates = sorted({*numeric, *kept})
    values = frozen(parsed_values(body, names, candidates, [j for j in kept if roles[j] != "text"], reading))
    table = _raw_table(layout, values, names, roles, {j for j in candidates if roles[j] != "text"}, reading)
    if reading.table_only:
        return Dataset(preparation=Preparation(variables=table.names), raw_table=table)
    reading.step("Looking for missing values")
    codes = find_missing_codes(table, [names[j] for j in candidates], {names[j] for j in kept}, reading)
    if table.n_rows > 1:
        roles = [
            codes.unvarying.get(name, role) if role == "number" else role
            for name, role in zip(names, roles, strict=True)
        ]
        table = RawTable(tuple(replace(column, role=role) for column, role in zip(table.columns, roles, strict=True)))
    ordering = ordering_steps(table, layout, reading)
    ordered = {name for step in ordering for name in step["variables"]}
    roles = ["number" if name in ordered else role for name, role in zip(names, roles, strict=True)]
    if chosen is None:
        table, roles = _without_non_variables(table, roles, ordered, reading)
        kept = [j for j, role in enumerate(roles) if role == "number"]
        _list_columns(body, names, roles, kept, reading)
        unordered = unordered_items(table, ordered, 3 if kept else 2, reading)
        waiting = {name for block in unordered for name in block.variables}
        _name_set_aside(names, ["" if name in waiting else roles[j] for j, name in enumerate(names)], layout, reading)
        if unordered and not kept:
            kept = [names.index(name) for name in unordered[0].variables]
        _require_variables(names, kept)
        _doubt_counters(values, names, kept, reading)
    require_two_rows(table.n_rows)
    missing = reading.options["missing"]
    preparation = Preparation(
        variables=tuple(names[j] for j in kept),
        steps=(
            *codes.steps,
            *map(PreparationStep.of, ordering + without_trials(table, reading) + weighting_steps(table, reading)),
        ),
        missing=missing,
        n_samples=reading.options["n_samples"] if missing == "pairwise" else None,
    )
    return Dataset(preparation=preparation, raw_table=table)


def _without_non_variables(
    table: RawTable, roles: list[str], ordered: set[str], reading: Reading
) -> tuple[RawTable, list[str]]:
    """New roles for the columns of numbers that only the whole table shows to be no variables."""
    role_of = dict(zip(table.names, roles, strict=True))

    def variables() -> list[str]:
        return [name for name, role in role_of.items() if role == "number"]

    def set_aside(names: Collection[str], role: str) -> RawTable:
        role_of.update(dict.fromkeys(names, role))
        return table.with_columns(*(replace(table[name], role=role) for name in names)) if names else table

    table = set_aside(mostly_blank(table, [name for name in variables() if name not in ordered]), MOSTLY_BLANK)
    table = set_aside(coded_categories(table, variables()) - ordered, CATEGORIES)
    table = set_aside(time_parts(table, variables()), TIME_PART)
    if (panel := find_panel(table)) and len(set(variables()) - {panel.unit, *panel.time}) > 1:
        table = set_aside([panel.unit] if role_of[panel.unit] == "number" else [], "identifier")
        table = set_aside([name for name in panel.time if role_of[name] == "number"], TIME_PART)
        _note_panel(panel, reading)
    return table, list(role_of.values())


def _note_panel(panel: Panel, reading: Reading) -> None:
    reading.note(
        f"The file is a panel: {panel.n_units:,} values of {panel.unit}, at {panel.n_times:,} times. Its rows are "
        "pooled, unless a step controls for the units, takes differences within them, or turns long to wide.",
        Remedy(f"Control for {panel.unit}", "add_step", {"step": "control", "columns": [panel.unit]}),
        code="panel",
    )


def _raw_table(
    layout: Layout, values: Array, names: list[str], roles: list[str], candidates: set[int], reading: Reading
) -> RawTable:
    """A mark such as NA is a plain gap among numbers, and a word like any other in a column of text."""
    body = layout.body
    has_word_codes = bool(given_codes(reading.options["missing_codes"])[1])
    may_hold_words = np.zeros(body.width, bool)
    if body.kinds.any():
        may_hold_words = np.ones(body.width, bool) if has_word_codes else (body.kinds == TEXT).any(axis=0)
    columns = []
    for j, name in enumerate(names):
        declared = layout.declaration(j)
        column = TableColumn(name, values, j, roles[j], label=declared.label, value_labels=declared.value_labels)
        columns.append(replace(column, transform_code=declared.transform_code))
    word_kinds = np.array(body.vocabulary.kinds, np.int8)
    for j in reading.watched(np.flatnonzero(may_hold_words).tolist(), every=1):
        rows = np.flatnonzero(np.isnan(values[:, j]))
        numbers = word_numbers(values[rows, j])
        is_word = word_kinds[numbers] == TEXT
        if j not in candidates:
            is_word |= (word_kinds[numbers] == MARK) & (numbers > 0)
        if is_word.any():
            by_row = np.full(body.height, NO_WORD, np.int32)
            by_row[rows[is_word]] = numbers[is_word]
            columns[j] = replace(columns[j], word_numbers=frozen(by_row), words=body.vocabulary.words)
    return RawTable(tuple(columns))


def _list_columns(body: Grid, names: list[str], roles: list[str], kept: list[int], reading: Reading) -> None:
    read = set(kept)
    has_numbers = (body.kinds[:SAMPLE_ROWS] == NUMBER).any(axis=0)
    columns = []
    for j, (name, role) in enumerate(zip(names, roles, strict=True)):
        reason = "not chosen" if role == "number" else role
        usable = role in ("number", MOSTLY_BLANK) or (role != "text" and bool(has_numbers[j]))
        columns.append(Column(name, "" if j in read else reason, usable))
    reading.columns = columns


def _name_set_aside(names: list[str], roles: list[str], layout: Layout, reading: Reading) -> None:
    # An unnamed first column is the row names, as R and pandas write them, and needs no note.
    has_row_names = roles[0] in ("identifier", "text") and layout.headed and not layout.headings[0]
    positions = defaultdict(list)
    for j in range(int(has_row_names), len(names)):
        positions[roles[j]].append(j)
    for role, opening in _SET_ASIDE.items():
        if found := positions[role]:
            shown = (names[j] if layout.headings[j] else f"column {layout.body.columns[j]}" for j in found)
            remedy = Remedy("See the columns", "show_data", {"variables": [names[j] for j in found]})
            reading.note(f"{opening}: {listing(shown, 20)}.", remedy, code="columns_set_aside")


def _require_variables(names: list[str], kept: list[int]) -> None:
    if not kept:
        raise InputError(f"No column holds numbers that vary. The columns are {listing(names)}.", OPEN_DIALOG)


def _doubt_counters(values: Array, names: list[str], kept: list[int], reading: Reading) -> None:
    if len(values) < 6:
        return
    starts_to_count = (values[1] == values[0] + 1) & (values[5] == values[0] + 5)
    if counters := [names[j] for j in kept if starts_to_count[j] and counts_rows(values[:, j])]:
        reading.note(
            f"{listing(counters)} only counts the rows. It is kept, in case it is a variable.",
            leaving_out(counters),
            code="row_counter",
        )
