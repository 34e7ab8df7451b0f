"""Answers in words as numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated
from unicodedata import normalize

import numpy as np

from frisch.base.arrays import Array, frozen
from frisch.base.errors import InputError
from frisch.base.notes import Note, Remedy
from frisch.base.options import Option
from frisch.base.wording import count, listing
from frisch.data.steps.outcome import Outcome
from frisch.data.table import NO_WORD, RawTable, TableColumn


def order_answers(
    table: RawTable,
    *,
    variables: Annotated[Sequence[str], Option("Items", "The columns that share these answers.", kind="variables")],
    answers: Annotated[
        Sequence[str], Option("Answers", "From the lowest to the highest. Any other becomes a gap.", kind="texts")
    ],
    first: Annotated[int, Option("First number", "The number of the lowest answer.", advanced=True)] = 1,
    guessed: Annotated[bool, Option("Guessed", "The reader suggested this step.", in_form=False)] = False,
) -> Outcome:
    """Number answers in words, in their order. Case and spacing do not matter."""
    answers = list(map(str, answers))
    scores = {answer_key(answer): float(score) for score, answer in enumerate(answers, first)}
    if len(scores) < max(len(answers), 2):
        raise InputError("Give two or more answers, each once, from the lowest to the highest.")
    labels = {float(score): answer for score, answer in enumerate(answers, first)}
    others = Counter[str]()
    columns = []
    for name in variables:
        column = table[name]
        texts, which = distinct_answers(column)
        numbers = np.array([*(scores.get(answer_key(text), np.nan) for text in texts), np.nan])[which]
        if texts and np.isnan(numbers).all():
            raise InputError(f"{name} holds none of these answers, but {listing(map(repr, texts))}.")
        unscored = np.where(np.isnan(numbers), which, NO_WORD).astype(np.int32)
        positions, times = np.unique(unscored[unscored != NO_WORD], return_counts=True)
        for position, n in zip(positions.tolist(), times.tolist(), strict=True):
            others[texts[position]] += n
        kept = frozen(unscored) if len(positions) else None
        column = column.with_numbers(numbers)
        columns.append(replace(column, role="number", word_numbers=kept, words=texts, value_labels=labels))
    notes = []
    if guessed:
        key = ", ".join(f"{score:g} = {answer}" for score, answer in labels.items())
        remedy = Remedy("See the columns", "show_data", {"variables": list(variables)})
        text = f"The answers to {listing(variables)} are read as numbers: {key}."
        notes.append(Note(text, remedy, code="answers_ordered"))
    if others:
        named = listing(f"'{text}' ({count(n, 'cell')})" for text, n in others.most_common())
        text = f"Read as gaps in {listing(variables)}, having no place on the scale: {named}."
        notes.append(Note(text, code="answers_off_scale"))
    description = f"{listing(variables, 3)}: from {first} = {answers[0]} to {max(labels):g} = {answers[-1]}"
    return Outcome(table.with_columns(*columns), tuple(notes), description, tuple(variables))


def answer_key(answer: str) -> str:
    """What is compared of two answers."""
    key = " ".join(normalize("NFKC", answer).replace("’", "'").casefold().split())
    return key.rstrip(".") or key


def distinct_answers(column: TableColumn, rows: slice = slice(None)) -> tuple[list[str], Array]:
    """The texts of the column's distinct words and numbers, and each row's place among them: NO_WORD for a gap."""
    numbers = column.numbers[rows].real
    which = np.full(len(numbers), NO_WORD)
    texts: list[str] = []
    if column.word_numbers is not None:
        worded = column.word_numbers[rows] != NO_WORD
        words, which[worded] = np.unique(column.word_numbers[rows][worded], return_inverse=True)
        texts = [column.words[word] for word in words.tolist()]
    numbered = ~np.isnan(numbers)
    values, places = np.unique(numbers[numbered], return_inverse=True)
    which[numbered] = places + len(texts)
    return texts + [f"{value:.15g}" for value in values.tolist()], which
