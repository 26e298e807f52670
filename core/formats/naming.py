"""Readers say what is wrong; this says where."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sightwalk.core.errors import FormatError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name before the message of any FormatError."""
    try:
        yield
    except FormatError as error:
        raise FormatError(f"Cannot read {path}: {error}") from None
