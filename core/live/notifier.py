"""Signals without Qt."""

import sys
from collections.abc import Callable
from typing import Generic, TypeVarTuple

Values = TypeVarTuple("Values")


class Notifier(Generic[*Values]):
    """Calls its listeners in the thread that emits. A connection lasts as long as the notifier."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[*Values], object]] = []

    def connect(self, listener: Callable[[*Values], object]) -> None:
        self._listeners.append(listener)

    def emit(self, *values: *Values) -> None:
        for listener in self._listeners:
            try:
                listener(*values)
            except Exception:  # a fault in one screen must not keep a press from the walk
                sys.excepthook(*sys.exc_info())
