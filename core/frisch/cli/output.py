"""Printing to streams that may be full or closed."""

import errno
import os
import sys
from pathlib import Path
from typing import TextIO

import click

from frisch.base.errors import InputError


def say(text: str) -> None:
    """Print a result. Click ends quietly when the reader of a pipe has gone."""
    try:
        click.echo(text)
    except BrokenPipeError:
        raise
    except OSError as error:
        _abandon(sys.stdout)
        # Windows calls a write to a closed pipe an invalid argument.
        if os.name == "nt" and error.errno == errno.EINVAL:
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
        raise InputError(f"Could not write the output: {error.strerror or error}.") from error


def warn(text: str) -> None:
    """Print on standard error, if that can be done."""
    try:
        if text and sys.stderr:
            click.echo(text, err=True)
    except OSError:
        _abandon(sys.stderr)


def _abandon(stream: TextIO) -> None:
    """Python would try the stream again on exit, and fail with a status of its own."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
