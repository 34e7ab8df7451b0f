"""A second Python for work that may crash or never end, as compiled readers do on a damaged file.

multiprocessing would run the user's script again to start one. This one is kept for a while, for the next call.
"""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, cast

from frisch.base.steps import OnStep

T = TypeVar("T")
_FLAG = "--second-process"
_IDLE_SECONDS = 60
_POLL_SECONDS = 0.02
_START_SECONDS = 20
# In a bundle, sys.executable is the program itself, which must know the flag.
_can_start = bool(sys.executable) and not getattr(sys, "frozen", False)


class Stopped(Exception):
    """The work gave no answer. The message says what it did instead, as in "crashed"."""


def serve_if_asked() -> None:
    """A bundle calls this before anything else, so that it can be its own second process."""
    global _can_start
    _can_start = True
    if sys.argv[1:] == [_FLAG]:
        _serve()


def call(work: Callable[[OnStep], T], on_step: OnStep, max_seconds: float, max_bytes: float) -> T:
    """What `work` returns in a second process, or in this one where none can be started.

    It is stopped if `on_step` raises, after `max_seconds` without a step, or once it holds `max_bytes` of memory.
    `on_step` gets the latest step again and again meanwhile. The work must return its errors, and not raise them.
    """
    while helper := _kept_helper():
        # What an earlier call has left behind is not held against this one.
        with suppress(_Crashed):
            return cast("T", helper.call(work, on_step, max_seconds, max_bytes))
    if _can_start:
        with suppress(_NotStarted):
            return cast("T", _Helper().call(work, on_step, max_seconds, max_bytes))
    return work(on_step)


class _Crashed(Stopped):
    pass


class _NotStarted(Exception):
    pass


class _Helper:
    def __init__(self) -> None:
        program = [] if getattr(sys, "frozen", False) else ["-P", "-m", __name__]
        paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
        try:
            self._process = subprocess.Popen(
                [sys.executable, *program, _FLAG],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # On Windows nobody can delete a folder that a process works in.
                cwd=Path(sys.executable).parent,
                env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise _NotStarted from error
        self.owner = os.getpid()
        # In a virtual environment on Windows, the process that was started is only a launcher.
        self._pid: int | None = None
        self._messages: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def call(self, work: Callable[[OnStep], Any], on_step: OnStep, max_seconds: float, max_bytes: float) -> Any:
        try:
            with suppress(OSError):
                _send(self._process.stdin, (work, max_seconds))
            answer = self._answer(on_step, max_seconds, max_bytes)
        except BaseException:
            self.end()
            raise
        _kept.append(self)
        return answer

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        # The pipe closes with the process itself, and so do its files.
        self._listener.join(1)
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()

    def _answer(self, on_step: OnStep, max_seconds: float, max_bytes: float) -> Any:
        step = None
        heard = time.monotonic()
        while True:
            try:
                kind, content = self._messages.get(timeout=_POLL_SECONDS)
            except Empty:
                kind, content = "silent", None
            match kind:
                case "answer":
                    return content
                case "failure":
                    raise content
                case "started":
                    self._pid = content
                case "step":
                    step = content
                    heard = time.monotonic()
                # Where Python is embedded, sys.executable can be a host program that never answers.
                case "silent" if self._pid is None and time.monotonic() - heard > _START_SECONDS:
                    raise _NotStarted
                case "ended" if self._pid is None:
                    raise _NotStarted
                case "ended" if time.monotonic() - heard > 0.9 * max_seconds:
                    raise Stopped(f"made no progress in {max_seconds:.0f} seconds")
                case "ended":
                    raise _Crashed("crashed")
            if self._memory() > max_bytes:
                raise Stopped(f"took over {max_bytes / 1e9:.1f} GB of memory")
            if step:
                on_step(step)

    def _memory(self) -> int:
        import psutil

        try:
            return int(psutil.Process(self._pid).memory_info().rss) if self._pid else 0
        except psutil.Error:
            return 0

    def _listen(self) -> None:
        assert self._process.stdout is not None
        try:
            with self._process.stdout as stream:
                while True:
                    self._messages.put(pickle.load(stream))
        except MemoryError as error:
            self._messages.put(("failure", error))
        except (EOFError, OSError, pickle.UnpicklingError):
            pass
        finally:
            self._messages.put(("ended", None))
        self._process.wait()


_kept: list[_Helper] = []


def _kept_helper() -> _Helper | None:
    """After a fork, those of the parent are left to it."""
    with suppress(IndexError):
        while (helper := _kept.pop()).owner != os.getpid():
            pass
        return helper
    return None


@atexit.register
def _end_all() -> None:
    while helper := _kept_helper():
        helper.end()


def _send(stream: Any, message: object) -> None:
    pickle.dump(message, stream, protocol=5)
    stream.flush()


def _serve() -> None:
    """Only Frisch's own objects pass through the pipes. The timer needs no GIL, and outlives a parent that crashes."""
    requests = os.fdopen(0, "rb")
    answers = os.fdopen(os.dup(1), "wb")
    # What a library prints must not get among the answers.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)

    def end_after(seconds: float) -> None:
        faulthandler.dump_traceback_later(seconds, file=nowhere, exit=True)

    def answer(work: Callable[[OnStep], Any], max_seconds: float) -> None:
        def report(step: object) -> None:
            end_after(max_seconds)
            _send(answers, ("step", step))

        end_after(max_seconds)
        _send(answers, ("answer", work(report)))
        end_after(_IDLE_SECONDS)

    try:
        _send(answers, ("started", os.getpid()))
        while True:
            answer(*pickle.load(requests))
    finally:
        # A bundle without a console would show an exception in a dialog.
        os._exit(0)


if __name__ == "__main__":
    _serve()
