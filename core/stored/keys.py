"""The key of a result: a digest of the content of its arguments, and of the program."""

import json
import os
import sys
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from sightwalk import core, resources
from sightwalk.core.measurements.series import blocks
from sightwalk.core.stored.plain import Bytes, Encoder, Plain

_LIBRARIES = "numpy", "scipy", "scikit-learn", "torch", "pyqtgraph", "PySide6-Essentials"
_BLOCK_ROWS = 1024


class _KeyEncoder(Encoder):
    """An object whose fields are not its content says what is, with a method `key_parts`.

    A series that has none, or gives None, is read from end to end.
    """

    def buffer(self, plain: Bytes) -> Plain:
        return xxh3_128_hexdigest(plain.data)

    def instance(self, value: Any) -> Plain:
        if hasattr(type(value), "key_parts") and (parts := value.key_parts()) is not None:
            return ["parts", self.encode(parts)]
        if hasattr(value, "times"):
            read = chain([value[:0]], blocks(value, _BLOCK_ROWS))  # an empty one still has axes
            return ["series", *map(super().instance, read)]
        return super().instance(value)


def digest(*values: object) -> str:
    return xxh3_128_hexdigest(json.dumps(_KeyEncoder().encode(values)).encode())


@cache
def program_digest() -> str | None:
    """Give None if the program's files changed after it started: they are not what runs.

    A later change needs no look, since it leaves this digest to the processes that are running.
    """
    stamps = sorted(_program_files())
    if any(changed_ns > core.IMPORTED_NS for _, _, changed_ns in stamps):
        return None
    return digest(core.__version__, json.dumps(stamps), _surroundings())


def _program_files() -> Iterator[tuple[str, int, int]]:
    """Give the name, the size and the time of the last change of the code and the resources."""
    top = Path(core.__file__).parent.parent
    folders = top / "core", top / "gui", Path(resources.__file__).parent
    files = [sys.executable]  # the frozen program holds its code
    for folder in folders:
        for parent, inner, names in os.walk(folder):
            inner[:] = set(inner) - {"__pycache__"}
            files += (f"{parent}{os.sep}{name}" for name in names)
    for name in files:
        status = Path(name).stat()
        yield name, status.st_size, max(status.st_mtime_ns, status.st_ctime_ns)


def _surroundings() -> list[str]:
    from importlib.metadata import distributions

    found = (each.version for name in _LIBRARIES for each in distributions(name=name))
    return [sys.version, *found]
