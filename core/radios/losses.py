"""Counting lost packets by 802.11 sequence numbers, the same way as they arrive and in a log."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Flag
from sightwalk.core.radios.clock import CLOCK_WRAP_US

SEQUENCE_NUMBERS = 4096
QOS_DATA = 0x88  # the low byte of frame control

_LATE_WINDOW = 64  # block acknowledgement resends frames this far back
_WINDOW_BITS = (2 << _LATE_WINDOW) - 1

# These are judgements.
_ORDINARY_STEP = 256  # sequence numbers that may be skipped in no time
_JUST_RESTARTED = 16  # a jump to a number below this is a sender that began again
_MAX_RUNS = 4096  # corrupt frames invent transmitters


@dataclass(slots=True)
class _Numbering:
    """One transmitter's numbering of one class of traffic, since it last restarted."""

    newest: int
    clock_us: int
    channel_mhz: int
    numbers: int = 0
    span_us: int = 0
    missing: int = 0  # bit k: number `newest - k` was counted as lost
    owed: int = 0  # counted as lost in an earlier block, and then arrived
    charged: list[int] = field(default_factory=list)  # the rows of this block that have losses

    def take_resent(self, number: int, count: int, lost: memoryview) -> int:
        """Say how many of `count` numbers in a row, from this one on, are no newer than its own."""
        age = (self.newest - number) % SEQUENCE_NUMBERS
        if age > _LATE_WINDOW:
            return 0
        resent = min(age + 1, count)
        for each in range(age, age - resent, -1) if self.missing else ():
            self.arrived_late(each, lost)
        return resent

    def goes_on_to(self, number: int, clock_us: int, row: int, lost: memoryview) -> bool:
        """Take a newer number, unless it shows that the sender has begun again."""
        step = (number - self.newest) % SEQUENCE_NUMBERS
        if step > 1 and self.restarted(number, step, clock_us):
            return False
        self.advance(step, clock_us)
        if step > 1:
            self.charge(step - 1, row, lost)
        return True

    def restarted(self, number: int, step: int, clock_us: int) -> bool:
        """Tell a sender that began again from a long loss, which takes its time."""
        if step > _LATE_WINDOW and number < _JUST_RESTARTED:
            return True
        elapsed_us = (clock_us - self.clock_us) % CLOCK_WRAP_US
        expected = elapsed_us * self.numbers / max(self.span_us, 1)
        return elapsed_us > CLOCK_WRAP_US // 2 or step > _ORDINARY_STEP + 4 * expected

    def advance(self, step: int, clock_us: int) -> None:
        elapsed_us = (clock_us - self.clock_us) % CLOCK_WRAP_US
        if elapsed_us < CLOCK_WRAP_US // 2:
            self.numbers += step
            self.span_us += elapsed_us
        self.newest, self.clock_us = (self.newest + step) % SEQUENCE_NUMBERS, clock_us
        self.missing = self.missing << step & _WINDOW_BITS if step <= _LATE_WINDOW else 0

    def charge(self, skipped: int, row: int, lost: memoryview) -> None:
        self.missing |= (1 << min(skipped, _LATE_WINDOW) + 1) - 2
        forgiven = min(self.owed, skipped)
        self.owed -= forgiven
        if skipped > forgiven:
            lost[row] = skipped - forgiven
            self.charged.append(row)

    def arrived_late(self, age: int, lost: memoryview) -> None:
        if not self.missing >> age & 1:
            return
        self.missing ^= 1 << age
        if not self.charged:
            self.owed += 1
            return
        lost[self.charged[-1]] -= 1
        if not lost[self.charged[-1]]:
            self.charged.pop()


class LossCounter:
    """Follows one stream of packets from block to block."""

    def __init__(self) -> None:
        self._runs: dict[int, _Numbering] = {}

    def mark(self, header: NDArray[np.void]) -> None:
        """Set `lost` in the next headers. Stale packets count for nothing."""
        numbers, channel_mhz = header["sequence"].copy(), header["channel_mhz"].copy()
        counted = (numbers >= 0) & (header["flags"] & Flag.STALE.value == 0)
        if not counted.any():
            return
        # A sender numbers each class of QoS data apart, and all its other frames together.
        is_qos = header["frame_control"] & 0xFF == QOS_DATA
        keys = header["transmitter"] << 5 | header["tid"] << 1 | is_qos
        rows: slice | NDArray[np.intp] = slice(None)
        if not (counted.all() and (keys == keys[0]).all()):
            rows = np.flatnonzero(counted)
            rows = rows[np.argsort(keys[rows], kind="stable")]
        columns = keys, numbers, header["clock_us"], channel_mhz
        header["lost"][rows] = self._losses(*(column[rows] for column in columns))

    def _losses(
        self,
        keys: NDArray[np.uint64],
        numbers: NDArray[np.int16],
        clock_us: NDArray[np.uint64],
        channel_mhz: NDArray[np.uint16],
    ) -> NDArray[np.uint16]:
        """Take rows grouped by key. Only the start of each unbroken count needs a closer look."""
        lost = np.zeros(len(keys), np.uint16)
        steps = (numbers[1:] - numbers[:-1]) & SEQUENCE_NUMBERS - 1
        steps[(keys[1:] != keys[:-1]) | (channel_mhz[1:] != channel_mhz[:-1])] = -1
        breaks = np.flatnonzero(steps != 1)
        # A number that comes twice in a row changes nothing the second time.
        firsts, ends = np.r_[0, breaks + 1 + (steps[breaks] == 0)], np.r_[breaks + 1, len(keys)]
        key, number, channel = keys.data, numbers.data, channel_mhz.data
        clock, losses = clock_us.copy().data, lost.data
        taken = firsts < ends
        for first, end in zip(firsts[taken].tolist(), ends[taken].tolist(), strict=True):
            run, row = self._runs.get(key[first]), first
            if run and run.channel_mhz != channel[row]:
                run = None
            if run and (row := row + run.take_resent(number[row], end - row, losses)) == end:
                continue
            if not (run and run.goes_on_to(number[row], clock[row], row, losses)):
                run = self._runs[key[row]] = _Numbering(number[row], clock[row], channel[row])
            if row < end - 1:
                run.advance(end - 1 - row, clock[end - 1])
        self._runs = dict(list(self._runs.items())[-_MAX_RUNS:])
        for run in self._runs.values():
            run.charged.clear()
        return lost
