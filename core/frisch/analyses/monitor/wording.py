"""What is said of checked rows."""

import numpy as np

from frisch.analyses.monitor.faults import BLAMED
from frisch.analyses.monitor.judgement import Judgement
from frisch.base.wording import count, listing
from frisch.data.time import time_names
from frisch.results.tables import cell_text

# Errors in two variables that are so alike cannot be told apart.
ALIKE = 0.9
# Flags that run this many standard deviations above their expected number are more than chance.
_BEYOND_CHANCE = 3
# A fault has a beginning if it shows in this share of the rows from there on, and in under this share of those before.
_AFTER_ONSET = 0.5
_BEFORE_ONSET = 0.05


def verdict(result: Judgement) -> str:
    text = explanation(result, 0, "The row") if len(result.values) == 1 else _summary(result)
    if not result.rank:
        return f"{text} No relation ties these variables, so only values out of range can show."
    if result.unchecked:
        text += f" No relation checks {listing(result.unchecked, 2)}."
    return text


def explanation(result: Judgement, position: int, subject: str = "") -> str:
    """Of one row."""
    subject = subject or row_name(result, position)
    if np.isnan(result.statistic[position]):
        return f"{subject} has no value to check."
    against = f"{_number(result.statistic[position])} against a limit of {_number(result.limit)}"
    if not result.flagged[position]:
        return f"{subject} passes, at {against}."
    suspect = int(result.suspect_positions[position])
    standardized = np.abs(result.blame(np.array([position]))[1][0, suspect])
    reading = f"{result.names[suspect]} reads {_amount(result.errors[position])}"
    if standardized < BLAMED:
        return f"{subject} is flagged, at {against}. No one value explains that, though {reading}."
    text = f"{subject} is flagged, at {against}: {reading}{_rivals(result, suspect)}."
    if others := [result.names[i] for i in np.flatnonzero(result.faulty[position]) if i != suspect]:
        return f"{text} {listing(others, 5)} {'is' if len(others) == 1 else 'are'} off too."
    rest = result.statistic[position] - standardized**2
    return f"{text} Other values are off too." if rest > max(result.limit, 1e-9 * standardized**2) else text


def row_name(result: Judgement, position: int) -> str:
    label = row_label(result, position)
    return label[0].upper() + label[1:]


def row_label(result: Judgement, position: int) -> str:
    """By its time where there is one, since that is how the control chart places it."""
    table = result.rows.table
    row = int(result.row_numbers[position]) - 1
    if not result.along.axis.dates:
        return table.row_label(row)
    return f"row {row + 1} ({' '.join(table[name].text(row) for name in time_names(table))})"


def methods(result: Judgement) -> str:
    checker = result.checker
    folds = "five unbroken blocks" if checker.in_blocks else "five random parts"
    is_held_out = result.are_new or result.options.get("good_rows") is not None
    source = f"the good rows, each of {folds} predicted from the rest" if is_held_out else "these same rows"
    chosen = ", the number that best predicted held-out rows," if result.options.get("rank") is None else ""
    noise = checker.noise_structure.methods()
    if noise and chosen:
        chosen = ", the number with the best BIC,"
    return (
        f"A model with {count(result.rank, 'factor')}{chosen} was fitted to {count(checker.n_rows, 'good row')} by "
        "maximum likelihood. Each row's statistic is its squared Mahalanobis distance under that model. The limit for "
        f"{100 * checker.limit.rate:g}% of false alarms was set from the distances of {source}. The suspect is the "
        "variable that lies most standard errors from what the others predict, leaving out any that are faulty too."
    ) + "".join(f" {text}" for text in (noise, _other_rows(result)) if text)


def _other_rows(result: Judgement) -> str:
    """A report describes the good rows alone, so this says which were checked."""
    if not result.are_new:
        return ""
    span = f", from {row_label(result, 0)} to {row_label(result, -1)}" if result.along.axis.dates else ""
    return f"The model was applied to {count(len(result.values), 'row')} of another table{span}."


def _summary(result: Judgement) -> str:
    n_rows = int(np.count_nonzero(~np.isnan(result.statistic)))
    n_flagged = int(result.flagged.sum())
    expected = n_rows * result.checker.limit.rate
    if not n_flagged:
        return f"None of the {n_rows:,} rows is flagged."
    chance = f"about {expected:,.0f}" if expected >= 1 else "less than 1"
    verb = "is" if n_flagged == 1 else "are"
    text = f"{n_flagged:,} of {count(n_rows, 'row')} {verb} flagged, where chance would give {chance}."
    blamed = np.bincount(result.suspect_positions[result.flagged])
    suspect = int(blamed.argmax())
    if n_flagged < expected + _BEYOND_CHANCE * np.sqrt(expected) or blamed[suspect] < max(n_flagged / 4, 3):
        return f"{text} {explanation(result, result.worst_row())}"
    errors = result.errors[result.flagged & (result.suspect_positions == suspect)]
    typical = errors[np.argsort(np.abs(errors))[len(errors) // 2]]
    is_steady = max(np.mean(errors.real > 0), np.mean(errors.real < 0)) > 0.8
    amount = _amount(typical) if is_steady else f"{_number(abs(typical))} off, either way"
    return (
        f"{text} {result.names[suspect]} is to blame in {blamed[suspect]:,} of them, and typically reads {amount}"
        f"{_rivals(result, suspect)}.{_onset(result, suspect)}"
    )


def _onset(result: Judgement, suspect: int) -> str:
    blamed = result.flagged & (result.suspect_positions == suspect)
    start = int(np.argmin(np.cumsum(blamed - blamed.mean()))) + 1
    if start == len(blamed) or blamed[:start].mean() >= _BEFORE_ONSET or blamed[start:].mean() < _AFTER_ONSET:
        return ""
    return f" That shows from {row_label(result, start)} on."


def _number(value: float) -> str:
    return cell_text(value, ",.0f" if 100 <= value < 1e9 else ".3g")


def _amount(error: complex) -> str:
    if np.iscomplexobj(error):
        return f"{_number(abs(error))} off"
    return f"{_number(abs(error))} too {'high' if error.real > 0 else 'low'}"


def _rivals(result: Judgement, suspect: int) -> str:
    alike = [result.names[i] for i in np.flatnonzero(result.surprise.likeness(suspect) > ALIKE)]
    return f", unless the fault is in {listing(alike, 3, 'or')}, which would look the same" if alike else ""
