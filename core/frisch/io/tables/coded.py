"""Columns whose numbers are only codes for names, as 1 to 4 are for North, South, East and West."""

import re
from collections import Counter

import numpy as np

from frisch.data.answers.wording import known_scale
from frisch.data.blocks import MIN_ITEMS, named_alike
from frisch.data.screening.codes import labelled_non_answers
from frisch.data.steps.answers import answer_key
from frisch.data.table import RawTable, TableColumn

_GLANCE = 2000
# Any coding of two values gives the same correlations, but for their sign.
_FEWEST_NAMES = 3


def coded_categories(table: RawTable, names: list[str]) -> set[str]:
    """Those with a label for every value, where nothing shows the labels to have an order.

    Items show it by sharing their labels, by being named alike, or by being many.
    """
    answers = {column.name: _answers(column) for column in table.named(names) if column.value_labels}
    times = Counter(answers.values())
    lone = [name for name, own in answers.items() if times[own] < MIN_ITEMS and _are_names(own)]
    numbered = {name for block in named_alike(lone) for name in block.columns}
    coded = {name for name in lone if name not in numbered and _is_all_labelled(table[name])}
    return coded if 2 * len(coded) < len(names) else set()


def _answers(column: TableColumn) -> frozenset[str]:
    unanswered = labelled_non_answers(column.value_labels)
    return frozenset(answer_key(label) for value, label in column.value_labels.items() if value not in unanswered)


def _are_names(answers: frozenset[str]) -> bool:
    """Labels that mostly hold digits are bands, of age or income."""
    n_bands = sum(bool(re.search(r"\d", answer)) for answer in answers)
    return len(answers) >= _FEWEST_NAMES and 2 * n_bands <= len(answers) and not known_scale(answers)


def _is_all_labelled(column: TableColumn) -> bool:
    sample = column.numbers[:: len(column.block) // _GLANCE + 1].real
    return bool(np.isin(sample[~np.isnan(sample)], list(column.value_labels)).all())
