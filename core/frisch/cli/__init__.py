"""The `frisch` command."""

from frisch.cli.commands import main

__all__ = ["main"]
