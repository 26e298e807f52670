"""What every stand-in is: a thread that plays a walk, and that can be pulled out and restarted."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import count
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, RLock, Thread
from typing import Generic, Self, TypedDict, TypeVar, Unpack

from sightwalk.core.measurements import Walk
from sightwalk.core.system.clock import now
from sightwalk.core.system.terminals import Pty

# These are judgements.
BOOT_S = 0.7
MISSED_S = 2.0  # what no reader has taken by then is lost
MAX_WAIT_S = 0.02

Item = TypeVar("Item")


class PlaybackOptions(TypedDict, total=False):
    loop: bool  # start again at the end
    speed: float  # above 1, the reader is waited for, so that nothing is missed
    hold: bool  # play nothing until `play` is called
    clock: Callable[[], float]  # in place of the shared clock


class StandIn(ABC, Generic[Item]):
    """The walk goes on while it is unplugged, so what falls in that time is never sent."""

    source: str  # what to connect to

    def __init__(self, walk: Walk, **playing: Unpack[PlaybackOptions]) -> None:
        self.began: float | None = None  # on the shared clock
        self.sent = 0
        self._walk = walk
        self._speed = playing.get("speed", 1.0)
        self._clock = playing.get("clock", now)
        self._hold = playing.get("hold", False)
        self._items = self._laps(playing.get("loop", False))
        self._next = next(self._items, None)
        self._plugged = False
        self._booted_at = inf
        self._lock = RLock()
        self._closing, self._played = Event(), Event()
        self._thread = Thread(target=self._run, name=type(self).__name__, daemon=True)

    def __enter__(self) -> Self:
        self.plug_in()
        if not self._hold:
            self.play()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        self.unplug()

    @property
    def ready(self) -> bool:
        """Whether, as far as it can tell, someone is there to record what it plays."""
        return True

    def play(self) -> None:
        self.began = self._clock()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Wait until all has been played, and say whether it has."""
        return self._played.wait(timeout_s)

    def unplug(self) -> None:
        with self._lock:
            if self._plugged:
                self._plugged = False
                self._close()

    def plug_in(self) -> None:
        with self._lock:
            if not self._plugged:
                self._open()
                self._plugged = True

    def reboot(self) -> None:
        """Fall silent for a moment, and come back as from a power cut."""
        with self._lock:
            self._power_off()
            self._booted_at = self._clock() + BOOT_S

    @abstractmethod
    def _lap(self, number: int) -> Iterator[tuple[float, Item]]:
        """Give the walk's items with their times, for this time round."""

    @abstractmethod
    def _open(self) -> None: ...

    @abstractmethod
    def _close(self) -> None: ...

    @abstractmethod
    def _step(self) -> bool:
        """Do what can be done without waiting, and say whether more is waiting to be sent."""

    def _power_off(self) -> None:
        self.unplug()

    def _power_on(self) -> None:
        self.plug_in()

    def _take_due(self) -> Item | None:
        """Give the next item if its time has come. In real time, those long past are missed."""
        while self._next and (late_s := -self._seconds_to_next()) >= 0:
            (_, item), self._next = self._next, next(self._items, None)
            if late_s < MISSED_S or self._speed > 1:
                return item
        return None

    def _skip_due(self) -> None:
        for _ in range(1000):
            if self._take_due() is None:
                return

    def _seconds_to_next(self) -> float:
        if self._next is None or self.began is None:
            return inf
        return self.began + self._next[0] / self._speed - self._clock()

    def _laps(self, loop: bool) -> Iterator[tuple[float, Item]]:
        for number in count() if loop and self._walk.duration_s else [0]:
            for time_s, item in self._lap(number):
                yield number * self._walk.duration_s + time_s, item

    def _run(self) -> None:
        wait_s = 0.0
        while not self._closing.wait(wait_s):
            with self._lock:
                if self._clock() >= self._booted_at:
                    self._booted_at = inf
                    self._power_on()
                running = self._plugged and self._booted_at == inf
                busy = running and self._step()
                if not running:
                    self._skip_due()
                if self._next is None and self.began and not busy:
                    self._played.set()
                wait_s = min(max(0.001 if busy else self._seconds_to_next(), 0.001), MAX_WAIT_S)


class PtyStandIn(StandIn[Item]):
    """It keeps its name when it is plugged in again: `path`, or else one of its own."""

    def __init__(
        self, walk: Walk, path: Path | None = None, **playing: Unpack[PlaybackOptions]
    ) -> None:
        super().__init__(walk, **playing)
        self._folder = None if path else TemporaryDirectory(prefix="sightwalk-")
        self.path = (
            Path(self._folder.name, type(self).__name__) if self._folder else Path(path or "")
        )
        self.source = str(self.path)
        self._outgoing = bytearray()
        self._flowed_at = now()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        if self._folder:
            self._folder.cleanup()

    def inject(self, data: bytes) -> None:
        """Put bytes on the wire that do not belong there."""
        with self._lock:
            self._outgoing += data

    def _open(self) -> None:
        self._pty = Pty(self.path)
        self._outgoing.clear()

    def _close(self) -> None:
        self._pty.close()

    def _flush(self) -> bool:
        """Send what the port will take, and say whether that was all. With no reader it is lost."""
        written = self._pty.write(self._outgoing) if self._outgoing else 0
        del self._outgoing[:written]
        if written or not self._outgoing:
            self._flowed_at = now()
        elif now() - self._flowed_at > MISSED_S and self._speed <= 1:
            self._outgoing.clear()
        return not self._outgoing
