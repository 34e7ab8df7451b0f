"""The steps of preparation that a file's own structure calls for: its answers in words, and its case weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from frisch.base.errors import InputError
from frisch.base.notes import Remedy
from frisch.base.wording import listing
from frisch.data.answers.blocks import AnswerBlock, suggested_steps, unordered_blocks
from frisch.data.steps.answers import answer_key
from frisch.data.table import RawTable
from frisch.io.cells.reading import OPEN_DIALOG, Reading, shortened
from frisch.io.tables.layout import Layout


def ordering_steps(table: RawTable, layout: Layout, reading: Reading) -> list[dict[str, Any]]:
    """The steps that number answers: in the user's order, or the file's, or that of their wording."""
    declared = {name: layout.declaration(j).order for j, name in enumerate(table.names)}
    orders: dict[str, Sequence[str]] = {name: order for name, order in declared.items() if order}
    if answers := list(map(str, reading.options["answers"] or ())):
        keys = set(map(answer_key, answers))
        blocks = [block for block in unordered_blocks(table) if _mostly_among(block, keys)]
        if not blocks or len(keys) < max(len(answers), 2):
            raise InputError(f"No columns are answered with {listing(map(repr, answers), 12)}, each named once.")
        orders |= {name: answers for block in blocks for name in block.variables}
    return suggested_steps(table, orders)


def _mostly_among(block: AnswerBlock, keys: set[str]) -> bool:
    return 2 * sum(answer_key(answer) in keys for answer in block.answers) > len(block.answers)


def unordered_items(table: RawTable, ordered: set[str], min_items: int, reading: Reading) -> list[AnswerBlock]:
    """The blocks whose order only the user knows, the largest first. Each gets a note."""
    blocks = [block for block in unordered_blocks(table) if len(set(block.variables) - ordered) >= min_items]
    for block in blocks:
        answers = listing((f"'{shortened(answer)}'" for answer in block.answers), 12)
        reading.note(
            f"{listing(block.variables)} share the answers {answers}. To analyse them, put those in order (answers).",
            Remedy("Order the answers", "order_answers", {"variables": list(block.variables)}),
            code="answers_unordered",
        )
    return blocks


def weighting_steps(table: RawTable, reading: Reading) -> list[dict[str, Any]]:
    """The step for a weight that the file declares. Like SPSS, it counts a row as that many cases."""
    weight = next((column for column in table.columns if column.role == "weight"), None)
    if weight is None:
        return []
    if (weight.numbers < 0).any() or not (weight.numbers > 0).any() or np.isinf(weight.numbers).any():
        text = f"The file weights its cases by {weight.name}, which cannot be weights. The rows are not weighted."
        reading.note(text, OPEN_DIALOG, code="weights_unusable")
        return []
    step = {"step": "weights", "column": weight.name, "kind": "frequency"}
    text = f"The file weights its cases by {weight.name}, so each row counts as that many cases."
    reading.note(text, Remedy("Do not weight", "drop_step", step), code="declared_weights")
    return [step]
