import numpy as np
import pytest

from frisch.base.arrays import column_counts


@pytest.mark.parametrize("shape", [(0, 3), (300, 0), (254, 2), (255, 2), (70_001, 3)])
def test_column_counts(shape):
    for share in (0.3, 1):
        mask = np.random.default_rng(0).random(shape) < share
        for layout in (mask, np.asfortranarray(mask), mask[:, ::2]):
            assert np.array_equal(column_counts(layout), layout.sum(axis=0))
