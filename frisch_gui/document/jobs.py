"""Work off the window's thread. Job functions know no widgets, and a cancelled job's result never arrives."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from frisch import Cancelled, InputError
from frisch.base.steps import OnStep, Step, ignore_step

T = TypeVar("T")
POLL_MS = 10
# Qt paints before it looks at a timer that is not yet due.
AFTER_PAINT_MS = 3
MAX_HOLD_SECONDS = 0.1
log = logging.getLogger("frisch")


@dataclass(eq=False)
class _Job:
    work: Callable[[OnStep], Any]
    done: Callable[[Any], None]
    failed: Callable[[InputError], None]
    stepped: OnStep
    stopped: Callable[[], None]
    cancelled: threading.Event = field(default_factory=threading.Event)
    # The latest step of each type, so that a bare progress report does not hide one that has something to draw.
    steps: dict[type[Step], Step] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    held: threading.Event | None = None

    def on_step(self, step: Step) -> None:
        if held := self.held:
            held.wait(MAX_HOLD_SECONDS)
            self.held = None
        if self.cancelled.is_set():
            raise Cancelled
        with self.lock:
            self.steps.pop(type(step), None)
            self.steps[type(step)] = step

    def take_steps(self) -> list[Step]:
        with self.lock:
            steps = self.steps
            self.steps = {}
        return list(steps.values())


class Worker(QObject):
    """One thread on which the newest request wins. Every callback runs on the window's thread.

    The window shuts down each Worker among its descendants when it closes.
    """

    _ended = Signal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # Not a QThread: on macOS its stack is too small for OpenBLAS.
        self._executor = ThreadPoolExecutor(max_workers=1, thread_name_prefix="frisch")
        self._job: _Job | None = None
        self._closed = False
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._report)
        self._later = QTimer(self, singleShot=True, interval=AFTER_PAINT_MS, timerType=Qt.TimerType.PreciseTimer)
        self._later.timeout.connect(self._start)
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def submit(
        self,
        work: Callable[[OnStep], T],
        done: Callable[[T], None],
        failed: Callable[[InputError], None],
        stepped: OnStep = ignore_step,
        stopped: Callable[[], None] = lambda: None,
        *,
        after_paint: bool = False,
    ) -> None:
        """Cancel the job before, and run `work(on_step)`. Exactly one of `done`, `failed` and `stopped` follows.

        Work that can wait starts `after_paint`: each thread that runs Python slows the painting by as much again.
        """
        self.cancel()
        if self._closed:
            return
        self._job = _Job(work, done, failed, stepped, stopped)
        if after_paint:
            self._later.start()
        else:
            self._start()
        self._poll.start()

    def cancel(self) -> None:
        """Free the caller at once. The thread leaves the work at its next step."""
        if job := self._release():
            job.cancelled.set()
            job.stopped()

    def hold(self) -> None:
        """Keep the job at its next step until `resume`, for a moment at most. Sharing the GIL slows drawing twofold."""
        if self._job:
            self._job.held = threading.Event()

    def resume(self) -> None:
        if self._job and (held := self._job.held):
            held.set()

    def shut_down(self) -> None:
        self._closed = True
        self.cancel()
        self._executor.shutdown(cancel_futures=True)

    def _release(self) -> _Job | None:
        self.resume()
        job = self._job
        self._job = None
        self._poll.stop()
        self._later.stop()
        return job

    def _start(self) -> None:
        if self._job:
            self._executor.submit(self._run, self._job)

    def _run(self, job: _Job) -> None:
        if job.cancelled.is_set():
            return
        result = None
        failure = None
        try:
            result = job.work(job.on_step)
        except Cancelled:
            return
        except InputError as error:
            failure = InputError(str(error), error.remedy)
        except MemoryError:
            failure = InputError("There is not enough memory for this. Close other programs, or use fewer variables.")
        except Exception as error:
            log.exception("A job failed")
            failure = InputError(f"This is a fault in Frisch, not in your data: {error!r}")
        if not job.cancelled.is_set():
            self._ended.emit(job, result, failure)

    def _report(self) -> None:
        if job := self._job:
            for step in job.take_steps():
                job.stepped(step)

    def _deliver(self, job: _Job, result: Any, failure: InputError | None) -> None:
        if job is self._job:
            self._release()
            if failure is None:
                job.done(result)
            else:
                job.failed(failure)
