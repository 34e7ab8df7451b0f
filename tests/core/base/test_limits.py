import os
import subprocess
import sys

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


TAKING_TURNS = """
from concurrent.futures import ThreadPoolExecutor
import numpy, scipy.linalg, threadpoolctl
from frisch.base.limits import one_thread

def threads():
    return {each["num_threads"] for each in threadpoolctl.threadpool_info()}

before = threads()
with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
    for setter, lifter in ((first, second), (second, first)):
        setter.submit(one_thread.__enter__).result()
        assert threads() <= {1}, "not set"
        lifter.submit(one_thread.__exit__).result()
        assert threads() == before, "not lifted"
"""


def test_any_thread_can_set_the_limit_and_any_other_can_lift_it():
    """In a process of its own, since the tests run on one BLAS thread."""
    subprocess.run([sys.executable, "-c", TAKING_TURNS], env=os.environ | {"OPENBLAS_NUM_THREADS": "2"}, check=True)
