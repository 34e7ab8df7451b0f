"""Numbers that stand for a missing value: by their label, or by being a customary code far from the rest."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from frisch.data.screening.levels import Levels, Suspect

NINES = (99, 999, 9999, -99, -999, -9999)
_LARGE = {10.0**digits - k for digits in range(2, 10) for k in ((1, 2, 3) if digits < 5 else (1,))}
_LARGE |= {66, 77, 88, 666, 777, 888, 7777, 8888, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 999.25}
_LARGE |= {2.0**bits - k for bits in (15, 16, 31) for k in (0, 1)} - {2.0**16}
CODES = np.array([*_LARGE, *(-code for code in _LARGE), -9, -8, -7, -1, 8, 9])
_CODE_SET = frozenset(CODES.tolist())
FAR_CODE = "it is a customary code, far from the other values"
_NO_ANSWER = re.compile(
    r"(do ?n.?t|do not|does ?n.?t) (know|apply|remember|(want|wish) to (say|answer))|dk|na|ns|nc|iap|nap|unknown"
    r"|(refus(ed|al)|declined?|(prefer|rather) not)( to)?( answer| say)?|no (answer|response|opinion|data)|inapplicable"
    r"|not (applicable|answered|asked|ascertained|available|stated|sure)|does not apply|can.?(no)?t (say|choose)"
    r"|(system )?missing( data| value)?|skip(ped)?|wei(ß|ss) nicht|keine angabe|verweigert|no sabe|no contesta"
    r"|ne sai[st] pas|sans réponse|weet niet|não sabe|non so"
)
# An 8 or a 9 that is commoner than this may well be an answer.
_MAX_SHARE = 0.2
_MIN_CELLS = 20


def labelled_non_answers(labels: Mapping[float, str]) -> dict[float, str]:
    """The values labelled "Don't know", "Refused" and so on. One between two answers is a scale's midpoint."""
    found = {value: label for value, label in labels.items() if _is_non_answer(label)}
    answers = labels.keys() - found.keys()
    return {
        value: label
        for value, label in found.items()
        if not (answers and min(answers) < value < max(answers) and value not in CODES)
    }


def _is_non_answer(label: str) -> bool:
    bare = re.sub(r"\(.*?\)|\[.*?\]", "", label.lower().replace("n/a", "na"))
    parts = [part.strip("0123456789-.:=! ") for part in re.split(r"[/,;]| or ", bare)]
    return all(map(_NO_ANSWER.fullmatch, parts))


def inner_part(levels: Levels) -> slice:
    """The levels that remain when the customary codes are taken off both ends."""
    if _CODE_SET.isdisjoint((*levels.values[:1], *levels.values[-1:])):
        return slice(0, len(levels.values))
    # No more levels than there are codes can come off an end, so a long column's middle is passed over.
    positions = np.arange(len(levels.values))
    ends = np.union1d(positions[: len(CODES) + 1], positions[-len(CODES) - 1 :])
    plain = ends[~np.isin(levels.values[ends], CODES)]
    if not len(plain):
        plain = np.flatnonzero(np.abs(levels.values) < 10)
    return slice(plain[0], plain[-1] + 1) if len(plain) else slice(0, len(levels.values))


def outlying_codes(levels: Levels) -> Iterator[Suspect]:
    """The codes at either end, from the inside out. One that is like its neighbour is a value, and widens the rest."""
    inner = inner_part(levels)
    start, stop = inner.start, inner.stop
    for k in (*range(start - 1, -1, -1), *range(stop, len(levels.values))):
        rest = levels.take(slice(start, stop))
        if suspect := _judged(float(levels.values[k]), int(levels.times[k]), rest):
            yield suspect
        else:
            start, stop = min(start, k), max(stop, k + 1)


def _judged(code: float, times: int, rest: Levels) -> Suspect | None:
    low, high = rest.values[[0, -1]]
    whole = not (rest.values % 1).any()
    span = max(high - low, whole)
    gap = max(low - code, code - high)
    wrong_sign = code < 0 <= low
    enough = rest.n_cells + times >= _MIN_CELLS
    if code == -1:
        sure = False
        possible = wrong_sign and len(rest.values) > 1 and (low >= 1 or high > 4)
    elif code in (8, 9):
        possible = enough and gap >= 2 and (rest.are_ratings or (not whole and gap > span))
        sure = possible and rest.are_ratings and gap >= 3 and 3 <= times <= _MAX_SHARE * (rest.n_cells + times)
    elif wrong_sign:
        possible = True
        sure = (gap > span / 4 and code < -9) or (enough and (gap > span or times >= 3))
    else:
        possible = gap > span / (4 if abs(code) > 9 else 1) or (not whole and code in NINES)
        sure = abs(code) > 9 and gap > 2 * span and (enough or len(rest.values) > 2 or code in NINES)
    return Suspect(code, FAR_CODE, bool(sure)) if sure or possible else None
