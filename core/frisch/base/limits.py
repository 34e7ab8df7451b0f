"""The computer's memory and threads."""

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from frisch.base.errors import InputError

# Below this many variables, waking a second BLAS thread costs more than it saves.
THREADED_FROM = 300
_SURELY_FITS = 2**27


def available_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def require_memory(n: int, matrices: float, itemsize: int = 8, columns: int | None = None) -> None:
    """Refuse a job that holds `matrices` arrays of n x n numbers at once, or of n x `columns`, if they cannot fit."""
    needed = matrices * itemsize * n * (columns or n)
    if needed > _SURELY_FITS and needed > (free := available_memory()):
        numbers = free / (matrices * itemsize)
        fits = int(numbers / columns if columns else numbers**0.5)
        raise InputError(
            f"This needs about {needed / 1e9:.1f} GB of memory for {n:,} variables, and {free / 1e9:.1f} GB is free. "
            f"About {fits:,} variables would fit."
        )


@cache
def _controller(scipy_is_loaded: bool) -> Any:
    """SciPy brings a BLAS of its own, so the libraries are looked up again once it is there."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _in_control() -> Iterator[Any]:
    """threadpoolctl ignores all threads but the first to set a limit, until one of its `with` blocks ends there."""
    controller = _controller("scipy.linalg" in sys.modules)
    yield controller
    with controller.limit():
        pass


class _OneThread:
    """BLAS limits are process-wide, so the first caller in sets the limit and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                with _in_control() as controller:
                    self._limit = controller.limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                with _in_control():
                    self._limit.restore_original_limits()


one_thread = _OneThread()


@contextmanager
def threads_for(n: int) -> Iterator[None]:
    """Use as many BLAS threads as matrices of size n repay."""
    if n >= THREADED_FROM:
        yield
    else:
        with one_thread:
            yield


def eigen_threads_for(n: int) -> AbstractContextManager[None]:
    """As `threads_for`, for NumPy's factorisations, which repay a second thread only at four times the size."""
    return threads_for(n // 4)
