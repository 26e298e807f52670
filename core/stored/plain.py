"""Values as JSON and arrays, and back. Only this program's own kinds of data can be rebuilt."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from enum import Enum
from importlib import import_module
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray

Plain = Any  # what JSON holds: a scalar as itself, and all else as a list that begins with its kind
Bytes = NDArray[np.uint8]

_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


class Encoder:
    """Turns a value into JSON, and sets the bytes of its arrays aside."""

    def __init__(self) -> None:
        self.buffers: list[Bytes] = []

    def encode(self, value: Any) -> Plain:
        kind = type(value)
        if kind in (NoneType, bool, int, float, str):
            return value
        if kind in (list, tuple):
            return [kind.__name__, *map(self.encode, value)]
        if kind in (set, frozenset):
            return [kind.__name__, *map(self.encode, sorted(value))]
        if isinstance(value, Mapping):
            return ["dict", *map(self.encode, value.items())]
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            plain = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
            shape = value.shape if isinstance(value, np.ndarray) else None
            return ["array", self.encode(dtype_to_descr(value.dtype)), shape, self.buffer(plain)]
        if kind is bytes:
            return ["bytes", self.buffer(np.frombuffer(value, np.uint8))]
        if isinstance(value, Path):
            return ["path", str(value)]
        if kind is datetime:
            return ["datetime", value.isoformat()]
        if kind is slice:
            return ["slice", *map(self.encode, (value.start, value.stop, value.step))]
        return self.instance(value)

    def buffer(self, plain: Bytes) -> Plain:
        self.buffers.append(plain)
        return len(self.buffers) - 1

    def instance(self, value: Any) -> Plain:
        if not _is_own_data(kind := type(value)):
            raise TypeError(f"A {kind.__name__} cannot be part of a stored result or of its key.")
        if isinstance(value, Enum):
            parts = [value.value]
        elif isinstance(value, tuple):
            parts = list(value)
        else:
            parts = [getattr(value, field.name) for field in fields(value)]
        return ["instance", kind.__module__, kind.__qualname__, *map(self.encode, parts)]


def decode(plain: Plain, buffers: Sequence[Bytes]) -> Any:
    """Undo `Encoder.encode`. What it cannot have written is a ValueError."""

    def each(parts: Sequence[Plain]) -> list[Any]:
        return [decode(part, buffers) for part in parts]

    match plain:
        case None | int() | float() | str():
            return plain
        case ["dict", *items]:
            return dict(each(items))
        case ["array", described, shape, number]:
            values = buffers[number].view(descr_to_dtype(decode(described, buffers)))
            return values[0] if shape is None else values.reshape(shape)
        case ["bytes", number]:
            return buffers[number].tobytes()
        case ["path", text]:
            return Path(text)
        case ["datetime", text]:
            return datetime.fromisoformat(text)
        case ["slice", *ends]:
            return slice(*each(ends))
        case ["instance", module, name, *parts] if module.startswith("sightwalk."):
            return _rebuilt(getattr(import_module(module), name, None), each(parts))
        case [kind, *items] if kind in _SEQUENCES:
            return _SEQUENCES[kind](each(items))
    raise ValueError("not an encoded value")


def _is_own_data(kind: Any) -> bool:
    return (
        isinstance(kind, type)
        and kind.__module__.startswith("sightwalk.")
        and (is_dataclass(kind) or issubclass(kind, Enum) or hasattr(kind, "_fields"))
    )


def _rebuilt(kind: Any, parts: Sequence[Any]) -> Any:
    if not _is_own_data(kind):
        raise ValueError("not a kind of data")
    if not is_dataclass(kind):
        return kind(*parts)
    value = object.__new__(kind)  # type: ignore[arg-type]  # its fields are final: no __init__ runs
    for field, part in zip(fields(kind), parts, strict=True):
        object.__setattr__(value, field.name, part)
    return value
