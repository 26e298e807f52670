"""What every source is: a thread that opens an instrument, reads it, and opens it again."""

import gc
import logging
import sys
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf
from threading import Event, Thread
from typing import Any, Generic, TypeVar

from sightwalk.core.capture.health import StreamState
from sightwalk.core.errors import InterruptedStreamError, SightwalkError, explain
from sightwalk.core.measurements import Packets, Sweeps, Unit
from sightwalk.core.system.clock import now

WAIT_S = 0.1  # the longest that a read holds up a stop
RETRY_S = 0.25  # between attempts to open
SWITCH_S = 0.0005  # the driver's queue lasts 3 ms at 5,000 packets/s; Python's default is 5 ms

Block = TypeVar("Block", Packets, Sweeps)
Item = TypeVar("Item")

# Is given raw bytes for `doctor --save`, with their direction, such as "to analyzer".
Tap = Callable[[str, bytes], None]


@dataclass(frozen=True)
class Trouble:
    state: StreamState
    message: str
    at: float = field(default_factory=now, compare=False)
    backdated: bool = False  # it explains all of the silence so far


class Source(ABC, Generic[Block]):
    """Its thread sets the attributes, and the recorder reads them. Times are the shared clock's."""

    replayed = False
    radio = ""
    unit = Unit.DBM  # of its levels

    def __init__(self, name: str, tap: Tap | None) -> None:
        self.name = name
        self.instrument = ""
        self.details: Mapping[str, Any] = {}
        self.simulated = False
        self.opened = False  # at least once
        self.tried = Event()
        self.up_since = inf
        self.trouble: Trouble | None = None
        self.new_troubles: deque[Trouble] = deque(maxlen=16)  # some pass before anyone looks
        self.rejects = 0
        self.other_hosts: Counter[str] = Counter()
        self.note = ""  # something to put right, though the stream is live
        self._tap = tap
        self.stopping = Event()
        self._thread = Thread(target=self._run, name=f"source {name}", daemon=True)
        self._predecessor: Source[Block] | None = None

    def start(self, after: "Source[Block] | None") -> None:
        """Begin once `after` has let go of whatever it had open."""
        self._predecessor = after
        self._thread.start()

    def stop(self) -> None:
        self.stopping.set()

    def join(self, timeout_s: float | None = None) -> None:
        self._thread.join(timeout_s)

    @abstractmethod
    def take(self) -> Block:
        """Hand over what has come since the last call."""

    @abstractmethod
    def _serve(self) -> None:
        """Open the instrument and read until stopped. Raise if it fails."""

    def _explain(self, error: OSError) -> str:
        return explain(error)

    def _run(self) -> None:
        if self._predecessor:
            self._predecessor.join()
            self._predecessor = None
        while not self.stopping.is_set():
            try:
                self._serve()
            except InterruptedStreamError as error:
                self.report(Trouble(StreamState.GONE, str(error)))
            except SightwalkError as error:
                self.report(Trouble(StreamState.FAILED, explain(error)))
            except OSError as error:
                state = StreamState.GONE if self.up_since < inf else StreamState.FAILED
                self.report(Trouble(state, self._explain(error)))
            except Exception as error:
                logging.exception("Reading %s failed", self.name)
                self.report(Trouble(StreamState.FAILED, f"Reading {self.name} failed: {error!r}"))
            self.stopping.wait(RETRY_S)

    def report(self, trouble: Trouble) -> None:
        if trouble != self.trouble:
            self.new_troubles.append(trouble)
            self.trouble = trouble
            self.tried.set()

    def set_opened(self) -> None:
        self.opened = True
        self.tried.set()

    def set_working(self, at: float) -> None:
        if self.trouble or self.up_since == inf:
            self.up_since = at
            self.trouble = None

    def tap(self, direction: str, data: bytes) -> None:
        if self._tap and data:
            self._tap(direction, data)


@contextmanager
def prioritise_readers() -> Iterator[None]:
    """Keep the interpreter from pausing a reading thread for long."""
    usual_s = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_S)
    gc.freeze()  # or else each full collection would walk every module
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(usual_s)


def drain(queue: deque[Item]) -> list[Item]:
    """Empty a queue that another thread may be filling."""
    return [queue.popleft() for _ in range(len(queue))]
