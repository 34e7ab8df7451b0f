"""Values too far out to be data: a 55 among ratings, a slipped decimal point, a logger's fill value.

Distance alone does not tell these from a market crash. A slip also stands apart from the column's own tail.
The limits were chosen on the simulated columns of tests/studies/slips.py, and on the data sets that come with R.
"""

import numpy as np

from frisch.base.arrays import Array
from frisch.data.screening.levels import MAX_RATING, Levels, Suspect

# In robust deviations: how far out a value must be with a sign of a slipped point, without one, and if it is common.
NEAR = 12
_FAR = 25
_FAR_IF_COMMON = 100
_MAX_CHANCE = 1e-3
_DOUBTFUL_CHANCE = 5e-3
# Where the median is this many deviations from 0, few wild numbers fit by moving their point, so less else is asked.
_NARROW = 2.5
_MAX_CHANCE_IF_NARROW = 0.05
_TAIL_CELLS = 30
_MIN_TAIL_CELLS = 5
_MIN_TAIL_INDEX = 0.1
_MAX_LEVELS_APART = 10
_MIN_MEASURED_LEVELS = 10
_STORM_SHARE = 0.02
_STORM_REACH = 50
_MAD_TO_DEVIATION = 1.4826
# A rating scale ends abruptly, where counts thin out: its top answer has at least this share of the cells, and number.
_TOP_SHARE = 0.03
_TOP_TIMES = 5
_MIN_RATINGS = 10


def slips_among(levels: Levels, column: Array) -> list[Suspect]:
    """`levels` are those of the `column`, less any that are already accounted for."""
    return _beyond_the_scale(levels) or _beyond_the_tail(levels, column)


def _few(n_cells: int) -> float:
    return max(2, 0.02 * n_cells)


def _beyond_the_scale(levels: Levels) -> list[Suspect]:
    """Rare numbers of two digits or more, well above a rating scale."""
    breaks = np.flatnonzero(np.diff(levels.values) != 1)
    if not len(breaks):
        return []
    scale = levels.take(slice(breaks[0] + 1))
    if not scale.are_ratings or scale.n_cells < _MIN_RATINGS:
        return []
    low, high = scale.values[[0, -1]]
    above = levels.take(slice(breaks[0] + 1, None)).without([8, 9] if high <= 5 else [])
    if above.n_cells > _few(levels.n_cells) or (above.values <= max(MAX_RATING, 2 * high)).any():
        return []
    ends_abruptly = scale.times[-1] >= max(_TOP_TIMES, _TOP_SHARE * scale.n_cells)
    key_struck_twice = (above.values % 11 == 0) & (above.values >= max(3 * high, 22)) & (above.values <= 11 * high)
    if not (ends_abruptly or key_struck_twice.all()):
        return []
    return [Suspect(value, f"the other answers run from {low:g} to {high:g}") for value in above.values.tolist()]


def _beyond_the_tail(levels: Levels, column: Array) -> list[Suspect]:
    """The outermost values, if even a power-law tail through the next ones would hardly reach them."""
    distances = np.abs(levels.values - levels.median)
    order = np.argsort(distances, kind="stable")[1:]
    # No deviation is less than the least distance, so a few evenly spaced levels need no more thought.
    if not len(order) or distances[order[-1]] < NEAR * distances[order[0]]:
        return []
    inward = Levels(distances[order], levels.times[order]).take(slice(None, None, -1))
    doubtful: list[Suspect] = []
    for n_apart in range(min(_MAX_LEVELS_APART, int(_few(levels.n_cells)), len(order) - 1), 0, -1):
        # Most breaks are plainly too small, and these need no pass over the rest.
        if inward.values[n_apart - 1] < 1.5 * inward.values[n_apart]:
            continue
        rest = inward.take(slice(n_apart, None))
        chance = _chance(inward.values[n_apart - 1], rest)
        apart = levels.take(order[-n_apart:])
        if chance > _MAX_CHANCE_IF_NARROW or _is_an_episode(apart, column):
            continue
        body = levels.without(apart.values.tolist())
        deviation = _MAD_TO_DEVIATION * rest.median
        found = [
            _judged(value, times, body, deviation, chance, times == 1 and _is_in_a_storm(value, body, column))
            for value, times in zip(*apart, strict=True)
        ]
        suspects = [suspect for suspect in found if suspect]
        if all(suspect and suspect.sure for suspect in found):
            return suspects
        doubtful = doubtful or [suspect._replace(sure=False) for suspect in suspects]
    return doubtful


def _chance(distance: float, rest: Levels) -> float:
    """That of so large a step outwards, under the Pareto tail (Hill's) of the `rest`, which come farthest first."""
    size = min(max(rest.n_cells // 5, _MIN_TAIL_CELLS), _TAIL_CELLS)
    if rest.n_cells <= size:
        return 1.0
    tail = np.log(rest.values[rest.times[: size + 1].cumsum().searchsorted(np.arange(size + 1), "right")])
    index = max(tail[:-1].mean() - tail[-1], _MIN_TAIL_INDEX)
    return float((1 + (np.log(distance) - tail[0]) / (size * index)) ** -size)


def _is_an_episode(apart: Levels, column: Array) -> bool:
    """Far values that differ in neighbouring rows record something that happened."""
    once = apart.values[apart.times == 1]
    return len(once) > 1 and bool((np.diff(np.flatnonzero(np.isin(column, once))) == 1).any())


def _is_in_a_storm(value: float, body: Levels, column: Array) -> bool:
    """The row before or after is one of the most extreme too, as March 2020 is beside April in a monthly series."""
    row = int(np.argmax(column == value))
    around = column[max(row - 1, 0) : row + 2]
    beside = np.abs(around[np.isin(around, body.values)] - body.median).max(initial=0)
    as_far = body.times[np.abs(body.values - body.median) >= beside].sum()
    return bool(as_far <= _STORM_SHARE * body.n_cells and abs(value - body.median) < _STORM_REACH * beside)


def _judged(value: float, times: int, body: Levels, deviation: float, chance: float, storm: bool) -> Suspect | None:
    low, high = body.values[[0, -1]]
    out = abs(value - body.median) / deviation
    is_common = times > _few(body.n_cells)
    if out < NEAR or (times > 1 and len(body.values) < _MIN_MEASURED_LEVELS):
        return None
    others = f"the other values run from {low:.6g} to {high:.6g}"
    shifted = value * 10.0 ** np.array([-3, -2, -1, 1, 2, 3])
    is_narrow = abs(body.median) >= _NARROW * deviation
    # Among values of both signs, nearly any number fits once its point is moved.
    slipped = (is_narrow or low > 0) and times == 1 and ((low <= shifted) & (shifted <= high)).any()
    reason = f"{others}, so the decimal point may have slipped" if slipped else others
    # A reading of 0 may be a machine at rest.
    is_far = value != 0 and out >= (_FAR_IF_COMMON if is_common else _FAR)
    sure = (slipped and is_narrow) or (chance <= _MAX_CHANCE and not storm and (slipped or is_far))
    return Suspect(float(value), reason, bool(sure)) if sure or chance <= _DOUBTFUL_CHANCE else None
