"""Watching long work, and cancelling it, with no callback passed down through every call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, float], object]  # is given a stage in words, and the share of it done

_watcher = ContextVar[Watcher | None]("watcher", default=None)


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    """Follow the work of this thread, and of `asyncio.to_thread`. The watcher may raise to end it.

    A `SightwalkError` or an `OSError` would only skip the walk in hand.
    """
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def advance(stage: str, fraction: float) -> None:
    if watcher := _watcher.get():
        watcher(stage, fraction)
