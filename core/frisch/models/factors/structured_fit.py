"""The likelihood fit with what is known of the noise, and the refusal of settings that the data cannot bear."""

from dataclasses import replace

import numpy as np

from frisch.base.arrays import Array
from frisch.base.errors import InputError
from frisch.base.limits import require_memory
from frisch.base.notes import Remedy
from frisch.base.steps import OnStep, ignore_step
from frisch.base.wording import count, listing
from frisch.data.dataset import Dataset
from frisch.data.validity import correlation_or_root, health, noise_floor
from frisch.models.factors.noise_structure import NoiseStructure
from frisch.solvers.likelihood import fit_factors
from frisch.solvers.noise_pattern import Information
from frisch.solvers.structured_noise import HIGH_BARRIER, LOW_BARRIER, StructuredFit, fit_structured

_MATRICES = 30
# The chance that true known variances are refused.
_LEVEL = 1e-4


def structured_fit(data: Dataset, rank: int, structure: NoiseStructure, on_step: OnStep = ignore_step) -> StructuredFit:
    """The better of two local optima, on the correlation scale. It raises InputError for settings that cannot hold."""
    require_memory(data.n_variables + len(structure.pairs), _MATRICES, 32 if data.is_complex else 8)
    _require_room_for_known(data, structure)
    ordinary = fit_factors(
        correlation_or_root(data), rank, least_noise=noise_floor(data), tolerance=1e-3, on_step=on_step
    )
    # The ordinary fit may have spent a factor on shared noise. In the second start the noise has most of that.
    starts = [(np.diag(ordinary.noise), LOW_BARRIER), (0.7 * data.correlation, HIGH_BARRIER)]
    fits = [structured_refit(data, rank, structure, start, on_step=on_step, barrier=size) for start, size in starts]
    best = min(fits, key=lambda fit: (round(fit.objective, 6), not fit.converged))
    loose = Information(data.correlation, best.loadings, best.noise, structure.pattern(data)).unidentified()
    if len(loose):
        raise _unidentified(structure, rank, [data.names[i] for i in loose])
    return best


def structured_refit(
    data: Dataset,
    rank: int,
    structure: NoiseStructure,
    start: Array,
    tolerance: float = 1e-8,
    on_step: OnStep = ignore_step,
    barrier: float = LOW_BARRIER,
) -> StructuredFit:
    """The optimum near a noise covariance on the correlation scale, as for a resample."""
    pattern = structure.pattern(data)
    try:
        return fit_structured(
            data.correlation,
            rank,
            pattern,
            start,
            least_noise=noise_floor(data),
            barrier=barrier,
            tolerance=tolerance,
            on_step=on_step,
        )
    except np.linalg.LinAlgError:
        silent = [data.names[i] for i in np.flatnonzero(pattern.known < 1e-10)]
        if not silent:
            raise
        raise InputError(
            f"With {count(rank, 'factor')}, {listing(silent)} cannot be free of noise. Each such variable takes up a "
            "factor, and none may be a combination of the others.",
            structure.freeing(silent).remedy("Estimate that noise instead"),
        ) from None


def _require_room_for_known(data: Dataset, structure: NoiseStructure) -> None:
    """Noise that a variable shares with no other is at most what the others leave unexplained of it."""
    from scipy.special import chdtri

    if not structure.known:
        return
    n = data.n_variables
    sharing = {name for group in structure.shared for name in group}
    unexplained = None if health(data).n_relations else 1 / np.linalg.inv(data.correlation).diagonal().real
    rows = data.effective_n
    for name, known in structure.known.items():
        i = data.index(name)
        limits = [(data.variances[i], 1, "its whole variance is")]
        if unexplained is not None and name not in sharing:
            limits.append((data.variances[i] * unexplained[i], n, "the other variables predict it to a variance of"))
        for most, used, clause in limits:
            chance = (rows - 1) / chdtri(max(rows - used, 1), 1 - _LEVEL / len(structure.known)) if rows else 1 + 1e-6
            if known > most * chance:
                raise InputError(
                    f"{name} cannot have a noise variance of {known:g}: {clause} only {most:.3g}. "
                    "Check the units, and that you gave the square of a standard deviation.",
                    structure.freeing([name]).remedy("Estimate that noise instead"),
                )


def _unidentified(structure: NoiseStructure, rank: int, names: list[str]) -> InputError:
    blamed = [group for group in structure.shared if set(group) & set(names)]
    remedy: Remedy | None = None
    if rank > 1:
        remedy = Remedy(f"Try {count(rank - 1, 'factor')}", "set_options", {"rank": rank - 1})
    elif blamed:
        rest = tuple(group for group in structure.shared if group != blamed[-1])
        remedy = replace(structure, shared=rest).remedy(f"Share no noise between {listing(blamed[-1], 3)}")
    advice = "Use fewer factors, share less noise" if blamed else "Use fewer factors"
    return InputError(
        f"With {count(rank, 'factor')}, the noise of {listing(names, 10)} cannot be told from the signal: other "
        f"values fit exactly as well (the model is not identified). {advice}, or give more known variances.",
        remedy,
    )
