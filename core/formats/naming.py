"""Readers say what is wrong; this says where."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sightwalk.core.errors import FormatError


class _NamedError(FormatError):
    """Already says which file: a sidecar, perhaps, of the one being read."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name before the message of any FormatError."""
    try:
        yield
    except FormatError as error:
        if isinstance(error, _NamedError):
            raise
        raise _NamedError(f"Cannot read {path}: {error}") from None
