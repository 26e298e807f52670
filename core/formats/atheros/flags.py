"""Repeats and losses, found the same way as packets arrive and in a log."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.formats.atheros.record import CLOCK_WRAP_US, SEQUENCE_NUMBERS
from sightwalk.core.measurements import Flag, Packets

_MEASUREMENT = ("clock_us", "transmitter", "raw_rssi")
_LATE_WINDOW = 64  # block acknowledgement resends frames this far back
_ORDINARY_STEP = 256
_JUST_RESTARTED = 16
_MAX_RUNS = 4096  # corrupt frames invent transmitters


@dataclass(slots=True)
class _Run:
    """One transmitter's numbering of one class of traffic, since it last restarted."""

    newest: int
    clock_us: int
    channel_mhz: int
    numbers: int = 0
    span_us: int = 0
    missing: int = 0  # bit k: number `newest - k` was counted as lost
    owed: int = 0  # counted as lost in an earlier block, and then arrived
    charged: list[int] = field(default_factory=list)  # the rows of this block that have losses

    def restarted(self, number: int, step: int, elapsed_us: int) -> bool:
        """Tell a sender that began again from a long loss, which takes its time."""
        if step > _LATE_WINDOW and number < _JUST_RESTARTED:
            return True
        expected = elapsed_us * self.numbers / max(self.span_us, 1)
        return elapsed_us > CLOCK_WRAP_US // 2 or step > _ORDINARY_STEP + 4 * expected

    def charge(self, skipped: int, row: int, lost: list[int]) -> None:
        self.missing |= (1 << min(skipped, _LATE_WINDOW) + 1) - 2
        forgiven = min(self.owed, skipped)
        self.owed -= forgiven
        if skipped > forgiven:
            lost[row] = skipped - forgiven
            self.charged.append(row)

    def arrived_late(self, age: int, lost: list[int]) -> None:
        if not self.missing >> age & 1:
            return
        self.missing ^= 1 << age
        if not self.charged:
            self.owed += 1
            return
        lost[self.charged[-1]] -= 1
        if not lost[self.charged[-1]]:
            self.charged.pop()


class Flagger:
    """Follows one stream of packets from block to block."""

    def __init__(self) -> None:
        self._last = Packets.empty()
        self._runs: dict[int, _Run] = {}

    def mark(self, packets: Packets) -> None:
        """Set REPEAT and `lost` in the block's header. Stale packets count for nothing."""
        if not len(packets):
            return
        header = packets.header
        header["flags"][self._repeats(packets)] |= Flag.REPEAT.value
        counted = (header["sequence"] >= 0) & (header["flags"] & Flag.STALE.value == 0)
        header["lost"][counted] = self._losses(header[counted])

    def _repeats(self, packets: Packets) -> NDArray[np.bool_]:
        """Recorders write some records twice, and aggregated frames share one measurement."""
        header = np.concatenate([self._last.header, packets.header])
        shape = np.concatenate([self._last.shape, packets.shape])
        same = np.zeros(len(header), bool)
        same[1:] = True
        for values in (shape, *(header[name] for name in _MEASUREMENT)):
            rows = np.flatnonzero(same)
            same[rows] = (values[rows] == values[rows - 1]).all(axis=tuple(range(1, values.ndim)))
        self._last = packets.without_csi()[np.array([-1])]
        return same[-len(packets) :]

    def _losses(self, header: NDArray[np.void]) -> list[int]:
        lost = [0] * len(header)
        keys = (header["transmitter"] << 4 | header["tid"]).tolist()
        columns = (header[name].tolist() for name in ("sequence", "clock_us", "channel_mhz"))
        runs, window = self._runs, (1 << _LATE_WINDOW + 1) - 1
        for row, (key, number, clock_us, channel_mhz) in enumerate(
            zip(keys, *columns, strict=True)
        ):
            run = runs.get(key)
            if run is None or run.channel_mhz != channel_mhz:
                runs[key] = _Run(number, clock_us, channel_mhz)
                continue
            step = (number - run.newest) % SEQUENCE_NUMBERS
            elapsed_us = (clock_us - run.clock_us) % CLOCK_WRAP_US
            if not 0 < step < SEQUENCE_NUMBERS - _LATE_WINDOW:
                run.arrived_late(-step % SEQUENCE_NUMBERS, lost)
            elif step > 1 and run.restarted(number, step, elapsed_us):
                runs[key] = _Run(number, clock_us, channel_mhz)
            else:
                run.newest, run.clock_us = number, clock_us
                run.numbers += step
                run.span_us += elapsed_us if elapsed_us < CLOCK_WRAP_US // 2 else 0
                run.missing = run.missing << step & window
                if step > 1:
                    run.charge(step - 1, row, lost)
        self._runs = dict(list(runs.items())[-_MAX_RUNS:])
        for run in self._runs.values():
            run.charged.clear()
        return lost
