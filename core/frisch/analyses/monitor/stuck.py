"""Sensors that have stopped moving. Row by row they may pass, as a seized wind vane does."""

import numpy as np

from frisch.analyses.monitor.judgement import Judgement
from frisch.analyses.monitor.wording import row_label
from frisch.base.arrays import Array
from frisch.base.notes import Note
from frisch.base.wording import listing

_LEAST_ROWS = 30
# A stuck sensor stands still for this many times as long as it ever did in the good rows.
_TIMES_LONGER = 10
_MOST_NOTES = 3


def stuck_notes(result: Judgement, good: Array) -> list[Note]:
    """One for each row at which some variables stopped, the longest stop first."""
    stopped: dict[tuple[int, int], list[int]] = {}
    for j in _that_repeat(result.values):
        start, length = _longest_run(result.values[:, j])
        if length >= _LEAST_ROWS and length >= _TIMES_LONGER * _longest_run(good[:, j])[1]:
            stopped.setdefault((length, start), []).append(j)
    notes = []
    for (length, start), variables in sorted(stopped.items(), reverse=True)[:_MOST_NOTES]:
        readings = listing([f"{result.names[j]} at {result.values[start, j]:.6g}" for j in variables], 4)
        text = f"Stuck, it seems, for {length:,} rows from {row_label(result, start)}: {readings}."
        notes.append(Note(text, code="stuck_sensor"))
    return notes


def _that_repeat(rows: Array) -> list[int]:
    """Any run that is long enough holds two neighbours among these few rows."""
    sample = rows[:: _LEAST_ROWS // 2]
    return list(np.flatnonzero((sample[1:] == sample[:-1]).any(axis=0)))


def _longest_run(values: Array) -> tuple[int, int]:
    """The start and length of the longest run of one value. Gaps make no run."""
    edges = np.flatnonzero(np.r_[True, values[1:] != values[:-1], True])
    longest = np.diff(edges).argmax()
    return int(edges[longest]), int(edges[longest + 1] - edges[longest])
