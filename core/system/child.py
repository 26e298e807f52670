"""Work in a process of its own, which keeps out of the way and can be watched and cancelled."""

import logging
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any, Generic, NamedTuple, TypeVar

from sightwalk.core.errors import SightwalkError

Value = TypeVar("Value")

_NICENESS = 10  # a tenth of a contested core; at 19, any busy program would starve it
_POLL_S = 0.05  # a judgement: often enough for a progress bar

_to_parent: Connection  # set only in a child


class _Outcome(NamedTuple):
    value: Any = None
    error: Exception | None = None
    trace: str = ""  # of an error that was not foreseen


class Child(Generic[Value]):
    """Runs `work(*arguments)` at low priority. It ignores Ctrl+C, and ends if its parent does.

    `job` begins the messages, as in "Training was cancelled". `work` is a module's own function,
    and should import inside itself the slow libraries that the parent has no use for.
    """

    def __init__(self, job: str, work: Callable[..., Value], *arguments: object) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy Qt and held locks
        self._job, self._outcome = job, _Outcome(error=SightwalkError(f"{job} was cancelled."))
        self._pipe, far_end = context.Pipe(duplex=False)
        self._process = context.Process(
            target=_run, args=(job, far_end, work, arguments), name=job.lower(), daemon=True
        )
        with far_end:
            self._process.start()
        _lower_priority(self._process.pid)  # from here, so that even its first imports give way

    @property
    def running(self) -> bool:
        """True until its end has been seen, or it is cancelled."""
        return not self._pipe.closed

    def poll(self, timeout_s: float | None = 0) -> list[Any]:
        """Give what the work has passed to `send` since the last call."""
        messages = []
        while self.running and self._pipe.poll(timeout_s):
            if isinstance(message := self._receive(), _Outcome):
                self._outcome = message
                self._kill()
                if message.trace:
                    logging.getLogger(__name__).error("%s failed\n%s", self._job, message.trace)
            else:
                messages.append(message)
        return messages

    def result(self) -> Value:
        """Wait for the work's value, or raise its failure as an error fit to show."""
        self.poll(None)
        self._process.join()
        if self._outcome.error:
            raise self._outcome.error
        value: Value = self._outcome.value
        return value

    async def wait(self, on_message: Callable[[Any], object] = lambda message: None) -> Value:
        """Do as `result`, in asyncio. Cancelling the task cancels the child."""
        import asyncio  # the capture process has no other use for it

        try:
            while self.running:
                await asyncio.sleep(_POLL_S)
                for message in self.poll():
                    on_message(message)
        finally:
            self._kill()
            while self._process.is_alive():  # freeing its memory takes several frames' time
                await asyncio.sleep(_POLL_S / 5)
        return self.result()

    def cancel(self) -> None:
        """Kill it. It cleans nothing up, so the caller removes any drafts."""
        self._kill()
        self._process.join()

    def _kill(self) -> None:
        if self.running:
            self._process.kill()
            self._pipe.close()

    def _receive(self) -> object:
        try:
            return self._pipe.recv()
        except (EOFError, OSError):
            why = f"{self._job} was stopped from outside. Free some memory, and try again."
            return _Outcome(error=SightwalkError(why))


def send(message: object) -> None:
    """In a child, pass something such as progress to the parent's `poll`."""
    with suppress(OSError):  # the parent has gone, and this process is about to follow
        _to_parent.send(message)


def _lower_priority(pid: int | None) -> None:
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if sys.platform == "win32":
            process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            process.nice(max(process.nice(), _NICENESS))


def _run(job: str, pipe: Connection, work: Callable[..., object], arguments: tuple[Any]) -> None:
    global _to_parent
    _to_parent = pipe
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, name="parent watch", daemon=True).start()
    try:
        send(_Outcome(work(*arguments)))
    except (SightwalkError, OSError) as error:
        send(_Outcome(error=error))
    except Exception as error:
        why = f"{job} failed unexpectedly ({type(error).__name__}). The log has the details."
        send(_Outcome(error=SightwalkError(why), trace=traceback.format_exc()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
