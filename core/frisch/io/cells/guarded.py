"""Running another library's reader, which on a damaged file may raise anything, crash or never end."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from frisch.base import second_process
from frisch.base.errors import Cancelled, InputError
from frisch.base.steps import OnStep, ignore_step
from frisch.io.cells.reading import Reading, Sheet

Opener = Callable[[Path, Reading], Sheet]
# What a library may take for any file, and for each byte of it. Deflate packs at most about 1,000 bytes into one.
_SECONDS = 20
_SECONDS_PER_BYTE = 2e-5
_MEMORY = 3e9
_MEMORY_PER_BYTE = 4000
# Their messages speak of the code, and say nothing of the file.
_UNTELLING = (ArithmeticError, AttributeError, LookupError, TypeError)


@contextmanager
def reporting_damage(path: Path, what: str) -> Iterator[None]:
    """Turn any failure into an InputError: each library has its own exceptions for a damaged file."""
    try:
        yield
    except (InputError, Cancelled, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError:
        raise InputError(
            f"There is not enough memory for what {path.name} says that it holds. It is damaged, or too large."
        ) from None
    # A panic in a library that is written in Rust is no Exception.
    except BaseException as error:
        raise _damaged(path, what, "" if isinstance(error, _UNTELLING) else str(error)) from error


def opened_apart(opener: Opener, path: Path, what: str, reading: Reading) -> Sheet:
    """What the opener makes of the file in a second process. `reading` learns what it did there, also if it fails."""
    size = path.stat().st_size
    work = partial(_open, opener, path.absolute(), what, replace(reading, on_step=ignore_step))
    try:
        learnt, cause = second_process.call(
            work, reading.on_step, _SECONDS + _SECONDS_PER_BYTE * size, _MEMORY + _MEMORY_PER_BYTE * size
        )
    except second_process.Stopped as stopped:
        raise _damaged(path, what, f"the library that reads it {stopped}.") from None
    vars(reading).update(vars(replace(learnt, on_step=reading.on_step, sheet=None, error=None)))
    if learnt.error is not None:
        raise learnt.error from (RuntimeError(cause) if cause else None)
    assert learnt.sheet is not None
    return learnt.sheet


def _open(opener: Opener, path: Path, what: str, reading: Reading, on_step: OnStep) -> tuple[Reading, str]:
    """The reading with its sheet or its error, and the traceback of any exception behind that."""
    reading.on_step = on_step
    reading.step("Opening")
    cause = ""
    try:
        with reporting_damage(path, what):
            reading.sheet = opener(path, reading)
    except InputError as error:
        reading.error = InputError(str(error), error.remedy)
        cause = "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
    return replace(reading, on_step=ignore_step), cause


def _damaged(path: Path, what: str, detail: str) -> InputError:
    ending = f": {detail}" if detail else "."
    return InputError(f"{path.name} cannot be read as {what}, and may be damaged or locked{ending}")
