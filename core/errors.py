"""Failures that a user can act on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_IN_COMMAND = "SIGHTWALK_IN_COMMAND"  # in the environment, so that child processes see it too


class SightwalkError(Exception):
    """Its message is one line that names the cause and the cure, fit to show as it is."""


class FormatError(SightwalkError):
    """A file or stream is not what it should be, or is past a stated limit."""


class MismatchError(SightwalkError):
    """A model or library does not fit the measurements that it was given."""


class NotEnoughDataError(SightwalkError):
    """No honest answer can be given yet. The message says what to record."""


class InstrumentError(SightwalkError):
    """An instrument cannot be opened, identified or set."""


class InterruptedStreamError(InstrumentError):
    """An instrument that was working has gone, or has restarted."""


class StorageError(SightwalkError):
    """A file cannot be written without loss."""


def explain(error: SightwalkError | OSError) -> str:
    """Give the one line that a user is shown for an expected failure."""
    if isinstance(error, FileNotFoundError) and error.filename:
        return f"{error.filename} does not exist. Check the path."
    if isinstance(error, OSError) and error.strerror:
        subject = f"{error.filename}: " if error.filename else ""
        return f"{subject}{error.strerror}. Check the path, its permissions and the free space."
    return " ".join(str(error).splitlines())


def option(argument: str, flag: str) -> str:
    """Name an option in a message as its reader would type it, such as force=True or --force."""
    return flag if _IN_COMMAND in os.environ else argument


@contextmanager
def naming_flags() -> Iterator[None]:
    """While a command runs, make `option` give flags."""
    os.environ[_IN_COMMAND] = "1"
    try:
        yield
    finally:
        os.environ.pop(_IN_COMMAND, None)
