"""Events on their way to the screen, which must never hold up the recorder."""

from threading import Condition

from sightwalk.core.capture.events import Event, Skipped
from sightwalk.core.capture.health import Health
from sightwalk.core.measurements import Packets, Sweeps

MAX_BYTES = 16 * 2**20
_OVERHEAD_BYTES = 2048


class Mailbox:
    """When it is full, the waiting blocks are dropped and counted. What befalls a walk never is."""

    def __init__(self) -> None:
        self._events: list[Event] = []
        self._bytes = 0
        self._closed = False
        self.changed = Condition()

    def put(self, event: Event) -> None:
        with self.changed:
            if self._bytes > MAX_BYTES:
                self._drop_blocks()
            self._events.append(event)
            self._bytes += _size_bytes(event)
            self.changed.notify()

    def take(self) -> list[Event]:
        with self.changed:
            events, self._events, self._bytes = self._events, [], 0
            return events

    def wait_and_take(self) -> list[Event]:
        """Give nothing only once the mailbox is closed and empty."""
        with self.changed:
            self.changed.wait_for(lambda: self._events or self._closed)
            return self.take()

    def close(self) -> None:
        with self.changed:
            self._closed = True
            self.changed.notify()

    def _drop_blocks(self) -> None:
        """Each run of blocks is counted where it stood, and so in its own walk and its time."""
        kept: list[Event] = []
        for event in self.take():
            if isinstance(event, Packets | Sweeps):
                event = Skipped.of(event)
            if isinstance(event, Skipped) and kept and isinstance(kept[-1], Skipped):
                kept[-1] = kept[-1].followed_by(event)
            elif not isinstance(event, Health):
                kept.append(event)
        self._events = kept


def _size_bytes(event: Event) -> int:
    if isinstance(event, Packets):
        return _OVERHEAD_BYTES + event.iq.nbytes + event.header.nbytes
    return _OVERHEAD_BYTES + (event.power_dbm.nbytes if isinstance(event, Sweeps) else 0)
