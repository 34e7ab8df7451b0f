"""Where a descent starts: from instrumental variables, or from the fit of another structure."""

import numpy as np

from frisch.base.arrays import Array, squared
from frisch.solvers.dynamic.likelihood import Likelihood, Point
from frisch.solvers.dynamic.polynomials import monic, stabilized
from frisch.solvers.dynamic.scoring import Fit


def instrumental_start(likelihood: Likelihood, input_noise: Array, rounds: int, guide: Point | None = None) -> Array:
    """Iterated instrumental variables on A Y = B (U - Λ P U) + I.

    Each round weights the equation by 1 / |A|², and takes the lags of the last round's simulated output as the
    instruments for those of Y. The first is least squares, unless another model is given as a `guide`.
    """
    record = likelihood.record
    structure = likelihood.structure
    at = structure.layout
    n = structure.order
    z = record.z
    cleaned = likelihood.U - likelihood.z * (input_noise[:, None] * record.spectrum.Q)[structure.inputs]
    regressors = np.vstack([-z[1 : n + 1] * record.Y, cleaned, z[:n]])
    instruments = regressors.copy()
    simulated = record.Y if guide is None else guide.response
    over_A = z[0] if guide is None else guide.over_A
    tried = []
    for _ in range(rounds if n else 1):
        instruments[:n] = -z[1 : n + 1] * simulated
        a = stabilized(regress(record.Y, regressors, instruments * squared(over_A))[:n])
        over_A = 1 / monic(a, z)
        filtered = regressors[n:] * over_A
        linear = regress(record.Y, filtered, filtered)
        simulated = linear @ filtered
        tried.append((squared(record.Y - simulated).mean(), a, linear))
    variance, a, linear = min(tried, key=lambda attempt: attempt[0])

    parameters = structure.zeros()
    parameters[at.a] = a
    parameters[at.b] = linear[: len(cleaned)]
    parameters[at.ends][:n] = linear[len(cleaned) :]
    parameters[at.input_noise] = input_noise
    parameters[at.variance] = variance
    # With C = F their derivatives would be equal, and scoring could not part them.
    parameters[at.f] = -0.1 / max(structure.noise_order, 1)
    return parameters


def carried_start(likelihood: Likelihood, fit: Fit) -> Array:
    """A fit's parameters in another structure. Coefficients that are new start at 0."""
    structure = likelihood.structure
    new = structure.layout
    old = fit.structure.layout
    parameters = structure.zeros()
    for name in ("a", "input_noise", "input_colour", "load", "variance", "c", "f", "ends", "slope"):
        values = fit.parameters[getattr(old, name)]
        if name in ("c", "f") and structure.noise_order > fit.structure.noise_order:
            # A new pole and zero that all but cancel.
            values = np.convolve(np.append(1, values), [1, -0.6 if name == "c" else -0.62])[1:]
        part = parameters[getattr(new, name)]
        part[: len(values)] = values[: len(part)]
    b = dict(zip(fit.structure.taps, fit.parameters[old.b], strict=True))
    parameters[new.b] = [b.get(tap, 0.0) for tap in structure.taps]
    parameters[new.a] = stabilized(parameters[new.a])
    parameters[new.f] = stabilized(parameters[new.f])
    return parameters


def best_point(likelihood: Likelihood, *starts: Array) -> Point:
    """The most likely of these starts. Should rounding leave them all unstable, a model of no response stands in."""
    points = [point for point in map(likelihood.at, starts) if point is not None]
    if points:
        return min(points, key=lambda point: point.value)
    nothing = likelihood.structure.zeros()
    nothing[likelihood.structure.layout.variance] = 1
    return Point(likelihood, nothing.clip(likelihood.low, likelihood.high), likelihood.record.whitener)


def regress(target: Array, regressors: Array, instruments: Array) -> Array:
    """The real coefficients that leave a residual orthogonal to the instruments."""
    left = instruments.view(float)
    products = left @ regressors.view(float).T
    products.flat[:: len(products) + 1] *= 1 + 1e-12
    products.flat[:: len(products) + 1] += 1e-20
    return np.linalg.solve(products, left @ target.view(float))
