"""A driver wired to a stand-in, on a clock that the test moves."""

from functools import cache
from pathlib import Path

import numpy as np

from sightwalk.core.capture.analyzers.rfexplorer.driver import RfExplorerDriver
from sightwalk.core.capture.analyzers.tinysa.driver import TinySaDriver
from sightwalk.core.measurements import Sweeps, Walk
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer

AIR_HZ = np.arange(2300e6, 6000e6, 1e6)


def air_dbm(frequency_hz):
    """A saw of 1 dB for each MHz, so that a level says where it was measured."""
    return -80.0 + np.rint(frequency_hz / 1e6) % 40


@cache
def air(sweep_s=0.1):
    power_dbm = np.tile(air_dbm(AIR_HZ).astype(np.float32), (64, 1))
    return Walk(64 * sweep_s, sweeps=Sweeps(sweep_s * np.arange(64), AIR_HZ, power_dbm))


def assert_true_levels(sweep, offset_db=0):
    """A frequency halfway between two of the air's may have the level of either."""
    levels = sweep.power_dbm[0] - offset_db
    either = [levels == air_dbm(sweep.frequency_hz + hz) for hz in (-1, 1)]
    assert np.logical_or(*either).all()


class Rig:
    def __init__(self, make, settings, walk=None, tick_s=0.05, **options):
        self.at, self.tick_s = 0.0, tick_s
        self.unit = make(walk or air(), Path("unused"), loop=True, clock=lambda: self.at, **options)
        self.unit.play()
        self.wire = lambda data: data  # from the unit
        self.connect(settings)

    def connect(self, settings):
        """Begin afresh, as another program would."""
        kind = RfExplorerDriver if isinstance(self.unit, RfExplorer) else TinySaDriver
        self.driver, self.sweeps, self.alarms, self.sent = kind(settings), [], [], []
        self._sending = self.driver.step(b"", self.at)

    def disconnect(self):
        for command in self.driver.CLOSING_COMMANDS:
            self.unit.exchange(command)
            self.idle(0.05)

    def idle(self, seconds):
        """Let time pass with the port closed."""
        end = self.at + seconds
        while self.at < end:
            self.at += 0.05
            self.unit.exchange(b"")

    def tick(self):
        self.at += 0.002 if self._sending else self.tick_s
        received = self.wire(self.unit.exchange(self._sending))
        if sending := self.driver.step(received, self.at):
            self.sent.append((self.at, sending))
        self._sending = sending
        self.sweeps += self.driver.take()
        if self.driver.alarm:
            self.alarms.append(self.at)

    def run(self, seconds):
        end = self.at + seconds
        while self.at < end:
            self.tick()

    def next_sweeps(self, count, within_s):
        first, end = len(self.sweeps), self.at + within_s
        while len(self.sweeps) < first + count:
            assert self.at < end, f"only {len(self.sweeps) - first} sweeps came"
            self.tick()
        return self.sweeps[first:]
