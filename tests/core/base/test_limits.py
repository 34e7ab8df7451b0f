import numpy as np
from threadpoolctl import ThreadpoolController

import frisch
from frisch.base import limits


def test_a_blas_whose_threads_cannot_be_limited_gives_the_same_answer(monkeypatch):
    """threadpoolctl finds no library to control where the BLAS is Apple's Accelerate."""
    expected = frisch.min_trace(frisch.example("wine")).noise
    nothing = ThreadpoolController().select(internal_api="none")
    monkeypatch.setattr(limits, "_controller", lambda _: nothing)
    with limits.one_thread:
        assert np.allclose(frisch.min_trace(frisch.example("wine")).noise, expected)
