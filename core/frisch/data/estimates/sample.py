"""The ordinary covariance of complete rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from frisch.base.arrays import Array, frozen, hermitian_part, matrix_power, row_blocks
from frisch.base.errors import InputError
from frisch.base.limits import require_memory
from frisch.data.estimates.base import MAX_RESAMPLED_ROWS, Estimate, Sampler
from frisch.data.estimates.blocks import Blocks
from frisch.data.estimates.kinds import SAMPLE

_BLOCK_NUMBERS = 2**16


class Sample(Estimate):
    """Centred, with divisor T - 1. Nothing n x n is formed until it is asked for."""

    kind = SAMPLE
    rows: Array
    is_sample = True
    is_of_filled_rows = True
    resamples_rows = True

    def __init__(self, rows: Array) -> None:
        self.rows = frozen(rows)
        self.n_samples = len(rows)

    @cached_property
    def mean(self) -> Array:
        # Measured from the first row, so that a constant column has no variance at all.
        first = self.rows[0]
        return frozen(first + sum(block.sum(axis=0) for block in self._blocks(first)) / len(self.rows))

    @cached_property
    def covariance(self) -> Array:
        n = self.rows.shape[1]
        require_memory(n, 3, self.rows.itemsize)
        with np.errstate(over="ignore", invalid="ignore"):
            products = sum(block.T @ block.conj() for block in self._blocks(self.mean, n * n))
            return frozen(hermitian_part(np.asarray(products) / self._divisor))

    @cached_property
    def variances(self) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            squares = sum(np.einsum("ij,ij->j", block, block.conj()).real for block in self._blocks(self.mean))
        return frozen(np.asarray(squares) / self._divisor)

    def select(self, kept: Sequence[int]) -> "Sample":
        return Sample(self.rows.take(kept, axis=1))

    def sampler(self, population: Array, random: np.random.Generator, blocks: Blocks) -> Sampler:
        """The rows are transformed to have the population's matrix, which keeps their tails (Bollen and Stine)."""
        n_rows, n = self.rows.shape
        most = max(MAX_RESAMPLED_ROWS, 10 * n)
        size = min(blocks.size(n_rows), most)
        share = np.sqrt(size / blocks.size(n_rows))
        weights = np.full(size, 1 / size)
        transform = None
        if population is not self.correlation:
            transform = matrix_power(population, 0.5) @ matrix_power(self.correlation, -0.5)
        # A table that is longer than any resample is not copied: each draw's covariance is transformed instead.
        is_long = n_rows > most
        rows = self.rows if is_long else self._standardize(self.rows.copy())
        if transform is not None and not is_long:
            rows = rows @ transform.T

        def draw() -> Array:
            sample = rows.take(blocks.draw(n_rows, size, random), axis=0)
            if is_long:
                self._standardize(sample)
            mean = weights @ sample
            # The divisor makes the draws' expectation the population itself.
            covariance = (sample.T @ sample.conj() - size * np.outer(mean, mean.conj())) / (size - 1)
            if transform is not None and is_long:
                covariance = transform @ covariance @ transform.conj().T
            covariance *= n_rows / (n_rows - 1)
            return hermitian_part(share * covariance + (1 - share) * population)

        return draw

    def _standardize(self, rows: Array) -> Array:
        """In place."""
        rows -= self.mean
        rows /= self.deviations
        return rows

    @property
    def _divisor(self) -> int:
        require_two_rows(len(self.rows))
        return len(self.rows) - 1

    def _blocks(self, origin: Array, numbers: int = 0) -> Iterator[Array]:
        n_rows, n = self.rows.shape
        return (self.rows[part] - origin for part in row_blocks(n_rows, n, max(_BLOCK_NUMBERS, numbers)))


def require_two_rows(n_rows: int) -> None:
    if n_rows < 2:
        raise InputError("A covariance needs at least 2 rows of observations, and there is only 1.")
