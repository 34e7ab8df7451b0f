"""Series that wander, as prices and totals do. Their levels correlate by chance, however many rows there are."""

from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import Array
from frisch.base.notes import Note, Remedy
from frisch.base.steps import OnStep, ignore_step
from frisch.data.dataset import Dataset
from frisch.data.row_checks import row_checks

_MIN_ROWS = 30
_PROBE_ROWS = 5_000
# Von Neumann's ratio is 2 for independent rows. For a random walk of T rows it is below about 25 / T nineteen times in
# twenty (Sargan and Bhargava, 1983). The second limit tells a short walk from a short stationary series.
_WALK_LIMIT = 25
_SMOOTH_RATIO = 0.4
# Two steps of a walk vary twice as much as one. Noise about a slow curve, as in a sorted table, varies no more.
_LEAST_GROWTH = 1.5
_LEAST_SHARE = 0.25
# The variance left by an identity among standardised steps, with room for rounding or a stray row, and the least
# product of two coefficients that counts in it. Set on two tables of US quarterly series.
_IDENTITY = 0.01
_LEAST_TIE = 0.01
_SPARE_ROWS = 10


@dataclass(frozen=True)
class Wandering:
    """The `walks` behave like random walks. The `differenced` are those and any others that vary less in their steps.

    The `logged` are those that can have logs, if their steps are steadier as ratios than as amounts.
    """

    walks: tuple[str, ...]
    differenced: tuple[str, ...]
    logged: tuple[str, ...]

    @property
    def words(self) -> str:
        return "log differences" if self.logged else "differences"

    @property
    def remedy(self) -> Remedy:
        how = "log_difference" if self.logged else "difference"
        step = {"step": "transform", "how": how, "variables": list(self.differenced)}
        if self.logged and self.logged != self.differenced:
            logged = set(self.logged)
            step["without_logs"] = [name for name in self.differenced if name not in logged]
        return Remedy(f"Take {self.words}", "add_step", step)

    def note(self, data: Dataset, consequence: str) -> Note:
        text = f"{len(self.walks):,} of the {data.n_variables:,} series wander like random walks. {consequence}"
        return Note(text, self.remedy if data.raw_table else None, code="wandering")


def wandering(data: Dataset, on_step: OnStep = ignore_step) -> Wandering | None:
    """What wanders, found once for each Dataset. None unless enough series do to make false factors."""
    return data.cached("wandering", lambda: _wandering(data, on_step))


def differences(data: Dataset, found: Wandering) -> Dataset:
    """The same variables with the differences taken, and so with one row fewer."""

    def made() -> Dataset:
        assert data.observations is not None
        columns = [data.index(name) for name in found.differenced]
        logged = [data.index(name) for name in found.logged]
        rows = data.observations.copy()
        rows[:, logged] = np.log(rows[:, logged])
        rows[1:, columns] = np.diff(rows[:, columns], axis=0)
        return Dataset.from_observations(rows[1:], data.names)

    return data.cached("differences", made)


def _wandering(data: Dataset, on_step: OnStep) -> Wandering | None:
    if data.observations is None or len(data.observations) < _MIN_ROWS or data.estimate.kind.latent:
        return None
    if data.estimate.weights is not None:
        return None
    rows = (data.observations[:_PROBE_ROWS] - data.mean) / data.deviations
    steps = np.diff(rows, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = _mean(np.abs(steps) ** 2) / _variance(rows)
        # A counter, such as the year, has differences that do not vary.
        is_smooth = (ratios < 1) & (_variance(steps) > 1e-9 * _mean(np.abs(steps) ** 2))
        is_slow = ratios < np.minimum(_WALK_LIMIT / (~np.isnan(rows)).sum(axis=0), _SMOOTH_RATIO)
    is_walk = is_smooth & is_slow & (_variance(steps[1:] + steps[:-1]) > _LEAST_GROWTH * _variance(steps))
    if is_walk.sum() < max(2, _LEAST_SHARE * data.n_variables):
        return None
    # Sources that wander do no harm where each variable's own noise does not.
    checks = row_checks(data, on_step)
    if checks and not (checks.persistent and checks.autocorrelation > is_walk.mean() / 2):
        return None
    # A few rates or balances that pass through 0 do not keep the other series from their logs.
    is_signed = np.asarray((data.observations.real <= 0).any(axis=0))
    is_positive = is_smooth & ~is_signed & ~_tied_to(is_signed, steps)
    in_logs = 2 * is_positive.sum() > is_smooth.sum() and _prefers_logs(data.observations[:, is_positive])
    kinds = is_walk, is_smooth, is_positive & in_logs
    return Wandering(*(tuple(data.names[i] for i in np.flatnonzero(chosen)) for chosen in kinds))


def _tied_to(chosen: Array, steps: Array) -> Array:
    """The series in an identity with a chosen one, as two rates are with their spread. Logs would hide it."""
    complete = steps[np.isfinite(steps).all(axis=1)]
    if chosen.all() or not chosen.any() or len(complete) < len(chosen) + _SPARE_ROWS:
        return np.zeros(len(chosen), bool)
    scaled = (complete - complete.mean(axis=0)) / complete.std(axis=0).clip(1e-12)
    values, vectors = np.linalg.eigh(scaled.conj().T @ scaled / len(scaled))
    relations = vectors[:, values < _IDENTITY]
    return np.asarray(np.abs(relations @ relations[chosen].conj().T).max(axis=1) > _LEAST_TIE)


def _prefers_logs(levels: Array) -> bool:
    """Box and Cox's likelihood for the steps of the logs is clearly above that for the steps themselves."""
    if np.iscomplexobj(levels):
        return False
    levels = levels / np.nanmax(levels, axis=0)
    logs = np.log(levels)
    plain, relative = (_variance(np.diff(series, axis=0)) for series in (levels, logs))
    if relative.min() < 1e-20:
        return False
    return bool(np.median(np.log(plain / relative) - 2 * _mean(logs)) * len(levels) > 2)


def _mean(values: Array) -> Array:
    """Of each column, without its gaps."""
    return np.asarray(np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0).clip(1))


def _variance(values: Array) -> Array:
    return _mean(np.abs(values - _mean(values)) ** 2)
