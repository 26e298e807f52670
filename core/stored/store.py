"""Calling a slow function once for the same arguments, in this process or any later one.

The store is a folder in the user's cache, with a file for each result. Nothing depends on it: a
file that is missing or damaged is worked out again, and one that cannot be written is let go.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from platformdirs import user_cache_path

from sightwalk.core.errors import SightwalkError
from sightwalk.core.formats.bundle import MAX_BUNDLE_BYTES, BundleFormat
from sightwalk.core.stored.keys import digest, program_digest
from sightwalk.core.stored.plain import Encoder, decode
from sightwalk.core.system.files import make_private_folder

LIMIT_VARIABLE = "SIGHTWALK_STORE_MB"
# These are judgements. The model's outputs on an hour's walk take about 16 MB.
DEFAULT_LIMIT_MB = 500
UNUSED_DAYS = 30  # after which a result goes, as its walk may have

_FORMAT = BundleFormat("stored result", 1)

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def stored(work: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Keep the results of a function that depends on the content of its arguments alone.

    A path counts as a name, so pass what was read from it. A failure is not kept.
    """

    @wraps(work)
    def recall(*arguments: Arguments.args, **named: Arguments.kwargs) -> Value:
        def whole() -> Iterator[Value]:
            yield work(*arguments, **named)

        (result,) = _recalled(whole, partial(_file_for, work, arguments, named))
        return result

    return recall


def stored_blocks(
    work: Callable[Arguments, Iterator[Value]],
) -> Callable[Arguments, Iterator[Value]]:
    """Do as `stored` for a generator. Its blocks come as they are made, and are kept at its end."""

    @wraps(work)
    def recall(*arguments: Arguments.args, **named: Arguments.kwargs) -> Iterator[Value]:
        file_for = partial(_file_for, work, arguments, named)
        return _recalled(partial(work, *arguments, **named), file_for)

    return recall


def store_folder() -> Path:
    return user_cache_path("sightwalk", appauthor=False) / "results"


def _recalled(
    work: Callable[[], Iterator[Value]], file_for: Callable[[], Path | None]
) -> Iterator[Value]:
    if not (file := file_for()):
        yield from work()
    elif (found := _read(file)) is not None:
        yield from found
    else:
        made = []
        for block in work():
            made.append(block)
            yield block
        if file_for() == file:  # or else a walk grew or was rewritten meanwhile
            _write(file, made)


def _file_for(work: Callable[..., object], *arguments: object) -> Path | None:
    try:
        if not (_limit_bytes() and (program := program_digest())):
            return None
        make_private_folder(folder := store_folder())
    except (OSError, RuntimeError):  # the second, with no home folder
        return None
    return folder / digest(program, work.__module__, work.__qualname__, *arguments)


def _limit_bytes() -> int:
    given = os.environ.get(LIMIT_VARIABLE, "")
    return (int(given) if given.isdecimal() else DEFAULT_LIMIT_MB) * 10**6


def _read(file: Path) -> list[Any] | None:
    with suppress(SightwalkError, OSError, LookupError, TypeError, ValueError):
        arrays, details = _FORMAT.read(file)
        buffers = [arrays[str(number)] for number in range(len(arrays))]
        if details["checksum"] == digest(file.name, details["blocks"], buffers):
            with suppress(OSError):
                os.utime(file)  # so that it is among the last to go
            return list(decode(json.loads(details["blocks"]), buffers))
    return None


def _write(file: Path, blocks: list[Any]) -> None:
    encoder = Encoder()
    text, buffers = json.dumps(encoder.encode(blocks)), encoder.buffers
    if len(text) + sum(map(len, buffers)) > min(_limit_bytes(), MAX_BUNDLE_BYTES) / 2:
        return
    arrays = {str(number): buffer for number, buffer in enumerate(buffers)}
    with suppress(SightwalkError, OSError):
        details = {"blocks": text, "checksum": digest(file.name, text, buffers)}
        _FORMAT.write(file, arrays, details, force=True)
        _trim(file.parent)


def _trim(folder: Path) -> None:
    """Delete what has long been unused, and then the least recently used, down to the limit."""
    files = []
    for file in folder.iterdir():
        with suppress(FileNotFoundError):  # another process may be trimming too
            status = file.stat()
            files.append((status.st_mtime, status.st_size, file))
    room, oldest_s = _limit_bytes(), time.time() - UNUSED_DAYS * 86_400
    for used_s, size, file in sorted(files, reverse=True):
        room -= size
        if room < 0 or used_s < oldest_s:
            file.unlink(missing_ok=True)
