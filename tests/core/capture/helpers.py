"""Capture with a memory of all that it said, and walks for the stand-ins to play."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise

from sightwalk.core.capture.client import Capture
from sightwalk.core.capture.events import Mailbox, WalkFailed, WalkSealed, WalkStarted
from sightwalk.core.capture.health import Health, StreamState
from sightwalk.core.capture.recorder.recorder import Recorder
from sightwalk.core.measurements import Packets, Sweeps, WalkInfo
from sightwalk.core.radios.atheros.encoding import encode
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.scene import office, simulate_sweeps
from sightwalk.core.system.clock import now
from sightwalk.core.walks.journal.sealing import seal
from sightwalk.core.walks.opening import open_walk

PATIENCE_S = 60
SIGHTWALK = [sys.executable, "-m", "sightwalk.gui"]


@cache
def played_walk(seconds=10, rate_hz=100):
    walk = simulate_walk(seconds, seed=1, rate_hz=rate_hz)
    return replace(walk, sweeps=simulate_sweeps(office(), seconds, seed=1))


def wait_until(condition, what=""):
    deadline = now() + PATIENCE_S
    while not (result := condition()):
        assert now() < deadline, f"gave up waiting {what}"
        time.sleep(0.01)
    return result


class Watching:
    """Stands where the window would."""

    events: list
    latest = Health()

    def look(self):
        for event in self.poll():
            self.events.append(event)
            if isinstance(event, Health):
                self.latest = event

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def until(self, condition):
        try:
            return wait_until(lambda: self.look() or condition())
        except AssertionError:
            raise AssertionError(f"gave up waiting, with {self.latest}") from None

    def next(self, kind):
        """Wait for an event of this kind that has not been looked at yet."""
        count = len(self.seen(kind))
        return self.until(lambda: self.seen(kind)[count:])[0]

    def until_state(self, stream, state=StreamState.LIVE):
        self.until(lambda: getattr(self.latest, stream).state is state)

    def until_more(self, stream, count):
        """Wait until this many more packets or sweeps have come."""
        kind = {"csi": Packets, "spectrum": Sweeps}[stream]
        self.look()
        first = len(self.events)
        self.until(lambda: sum(len(e) for e in self.events[first:] if isinstance(e, kind)) >= count)

    def begin(self, path, info=None):
        self.start(path, info or WalkInfo())
        return self.next(WalkStarted).origin

    def end(self):
        """Stop, and give the sealed walk."""
        self.stop()
        outcome = self.next(WalkSealed | WalkFailed)
        assert isinstance(outcome, WalkSealed), outcome
        return open_walk(outcome.path)

    def shown(self, kind):
        """Join the blocks that came during the last walk, timed as its file times them."""
        started = self.seen(WalkStarted)[-1]
        first = next(n for n, event in enumerate(self.events) if event is started)
        block = kind.join([event for event in self.events[first:] if isinstance(event, kind)])
        if kind is Packets:
            block = replace(block, header=block.header.copy())
            block.header["arrival_s"] -= started.origin
        return replace(block, time_s=block.time_s - started.origin)


class Watched(Watching, Capture):
    """The real capture process."""

    def __init__(self):
        super().__init__()
        self.events = []


class Local(Watching, Recorder):
    """The recorder in this process, which is quicker to start."""

    def __init__(self, clock=now):
        self.events, self._mailbox = [], Mailbox()
        super().__init__(self._mailbox.put, seal, clock=clock)

    def poll(self):
        self.tick()
        return self._mailbox.take()


def records(count=20, order="little", **header):
    """Give simulated records, with these header fields."""
    packets = played_walk().packets[:count]
    packets = replace(packets, header=packets.header.copy())
    for name, value in header.items():
        packets.header[name] = value
    return encode(packets, order)


def pieces(data, cuts):
    edges = sorted({0, len(data), *(cut % (len(data) + 1) for cut in cuts)})
    return [data[start:end] for start, end in pairwise(edges)]


@contextmanager
def running(*words, **options):
    """Run a program in a process group of its own, and leave none of that group behind."""
    options = {"stdout": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen(list(map(str, words)), start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
