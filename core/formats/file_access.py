"""What every reader needs of its file: unpacking within limits, and its name in any refusal."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements.limits import MAX_UNPACKED_BYTES, check_limit

_SIGNATURE = b"\x1f\x8b\x08"
# Measurements pack to a tenth at best, and zeros to a thousandth.
_MAX_PACKING_RATIO = 200
_SMALL_BYTES = 2**26
_DAMAGED = "it is gzipped, and damaged or cut short. Copy or compress it again."


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


@contextmanager
def open_plain(path: Path) -> Iterator[IO[bytes]]:
    """Read a file, through gzip if it needs that."""
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
            yield cast("IO[bytes]", file)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise FormatError(_DAMAGED) from None


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Yield a temporary plain copy of a gzipped file, for readers that seek, and any warning."""
    with TemporaryDirectory(prefix="sightwalk-") as folder:
        plain = Path(folder, "unpacked")
        warnings: tuple[str, ...] = ()
        with open_plain(path) as source, plain.open("wb") as copy:
            try:
                while chunk := cast("gzip.GzipFile", source).read1(2**20):
                    copy.write(chunk)
                    check_unpacked(copy.tell(), path)
            except EOFError:  # as when a logger that was piped through gzip is killed
                if not copy.tell():
                    raise
                warnings = ("The gzip file is cut short. What it holds was read.",)
        yield plain, warnings


def check_unpacked(size_bytes: int, path: Path) -> None:
    check_limit(size_bytes, MAX_UNPACKED_BYTES, "bytes, once unpacked")
    if size_bytes > _SMALL_BYTES and size_bytes > _MAX_PACKING_RATIO * path.stat().st_size:
        raise FormatError(
            f"it unpacks to over {_MAX_PACKING_RATIO} times its size, which no measurements do. "
            "Check that it is the right file."
        )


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
