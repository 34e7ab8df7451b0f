"""Products with the correlation matrix, made from the rows where that costs less than forming it."""

from functools import cached_property

import numpy as np

from frisch.base.arrays import Array, row_blocks
from frisch.data.dataset import Dataset

# From here on, the few products that a fit needs cost less from the rows than the matrix does to form.
_MANY_VARIABLES = 1000
# A mean of more deviations than this would cost digits if it were taken off after a product.
_MAX_OFFSET = 100
_MAX_COPIED_NUMBERS = 2**25


class CorrelationProducts:
    """Called with weights, it gives correlation @ weights. `span` is the greatest rank that the matrix can have.

    If it `has_single`, weights in single precision take half the time, and a copy of the rows in that precision.
    """

    def __init__(self, data: Dataset) -> None:
        self._data = data
        n = data.n_variables
        n_rows = data.n_samples if data.estimate.is_of_filled_rows else None
        self.span = n if n_rows is None else min(n, n_rows - 1)
        self._from_rows = n_rows is not None and (n_rows <= n or n >= _MANY_VARIABLES)
        self.has_single = self._from_rows and n * (n_rows or 0) <= _MAX_COPIED_NUMBERS

    def __call__(self, weights: Array) -> Array:
        if not self._from_rows:
            return np.asarray(self._data.correlation @ weights)
        if self.has_single and weights.dtype in (np.float32, np.complex64):
            single = self._single_rows
            return np.asarray(((single @ weights.conj()).T.conj() / (len(single) - 1) @ single).T)
        scales = 1 / self._data.deviations
        sums = self._rows @ (weights.T.conj() * scales).T
        # What rounding leaves of their mean would be multiplied by the rows' mean, so it is taken off again.
        for _ in range(2):
            sums -= sums.mean(axis=0)
        products = sums.T.conj() / (len(sums) - 1) @ self._rows
        products *= scales
        return np.asarray(products.T)

    @cached_property
    def _rows(self) -> Array:
        data = self._data
        rows = data.estimate.filled_rows
        assert rows is not None
        return rows if (np.abs(data.mean) < _MAX_OFFSET * data.deviations).all() else rows - data.mean

    @cached_property
    def _single_rows(self) -> Array:
        data = self._data
        rows = data.estimate.filled_rows
        assert rows is not None
        single = np.empty(rows.shape, np.complex64 if data.is_complex else np.float32)
        scales = 1 / data.deviations
        for part in row_blocks(*rows.shape):
            np.multiply(rows[part] - data.mean, scales, out=single[part])
        return single
