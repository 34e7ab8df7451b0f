"""The classical dynamic Frisch scheme (Beghelli, Guidorzi and Soverini, 1990), and least squares.

Both work from the covariance Σ of [y(t) ... y(t - n), -u(t - d) ...]. With white noise of variance σ² on the output and
λ on the input, Σ - diag(σ² I, λ I) is positive semidefinite and singular, and its null vector is [a, b]. The pairs
(λ, σ²) for which it is so form a curve, the locus, and each point of that is a model. Where
the fit finds coloured output noise, its matrix of autocorrelations takes the place of the first I, and so too
for coloured noise in an input.
"""

from dataclasses import dataclass

import numpy as np

from frisch.base.arrays import Array, ReadOnly
from frisch.models.dynamic.transfer import Transfer
from frisch.solvers.dynamic.autoregression import lagged, moments_of
from frisch.solvers.dynamic.scoring import Fit
from frisch.solvers.dynamic.structure import Structure

# At the very end of the locus the output has no noise, and the model may have no leading coefficient.
_NEARLY_ALL = 1 - 1e-4


@dataclass(frozen=True, eq=False)
class Locus(ReadOnly):
    """Along it the noise in one input varies. The others keep their `input_noise`, as far as Σ leaves room for it."""

    moments: Array
    structure: Structure
    input_noise: Array
    # What noise of variance 1 adds to Σ, in each input and in the output.
    input_patterns: Array
    output_pattern: Array

    @classmethod
    def of(cls, fit: Fit) -> "Locus":
        record = fit.record
        structure = fit.structure
        n = structure.order
        skip = max(n, structure.last_lag)
        outputs = lagged(record.output[None], n, skip)[:, 0]
        taps = [-record.inputs[j, skip - lag : len(record.output) - lag] for j, lag in structure.taps]
        of_output = np.pad(_autocorrelations(record.z[: n + 1], fit.point.Phi), (0, len(taps)))
        of_inputs = np.zeros((record.n_inputs, *of_output.shape))
        for j, shape in enumerate(fit.input_shapes):
            own = np.flatnonzero(structure.inputs == j)
            block = _autocorrelations(record.z[: len(own)], shape) if structure.colour_order else np.eye(len(own))
            of_inputs[j][np.ix_(n + 1 + own, n + 1 + own)] = block
        variances = fit.input_noise * fit.input_shapes.mean(axis=1)
        return cls(moments_of(np.vstack([outputs, *taps])), structure, variances, of_inputs, of_output)

    def least_squares(self) -> Transfer:
        """The regression of y(t) on the rest, known as ARX."""
        return self._model(np.linalg.inv(self.moments)[0])

    def most_noise(self, j: int) -> float:
        """Where the locus of input j ends."""
        return _room(self._less_others(j), self.input_patterns[j])[0]

    def at(self, j: int, share: float) -> tuple[float, float, Transfer]:
        """λ, σ² and the model, where input j has this share of its most noise."""
        input_noise = share * _NEARLY_ALL * self.most_noise(j)
        left = self._less_others(j) - input_noise * self.input_patterns[j]
        output_noise, null_vector = _room(left, self.output_pattern)
        return input_noise, output_noise, self._model(null_vector)

    def _less_others(self, j: int) -> Array:
        others = np.tensordot(np.delete(self.input_noise, j), np.delete(self.input_patterns, j, axis=0), 1)
        if not others.any():
            return self.moments
        return np.asarray(self.moments - min(1, 0.99 * _room(self.moments, others)[0]) * others)

    def _model(self, relation: Array) -> Transfer:
        structure = self.structure
        relation = relation / (relation[0] or np.finfo(float).eps)
        b = np.zeros((len(structure.delays), structure.last_lag + 1))
        b[structure.inputs, structure.lags] = relation[structure.order + 1 :]
        return Transfer(relation[: structure.order + 1], b)


def _autocorrelations(z: Array, spectrum: Array) -> Array:
    return np.asarray((z * spectrum @ z.conj().T).real / spectrum.sum())


def _room(matrix: Array, pattern: Array) -> tuple[float, Array]:
    """The largest t that leaves matrix - t pattern positive semidefinite, and the null vector there."""
    values, vectors = np.linalg.eigh(matrix)
    whitening = vectors / np.sqrt(np.maximum(values, 1e-15))
    values, vectors = np.linalg.eigh(whitening.T @ pattern @ whitening)
    return float(1 / values[-1]), whitening @ vectors[:, -1]
