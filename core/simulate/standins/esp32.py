"""A stand-in for an ESP32 that runs csi_recv. It shares no code with the decoder."""

import random
from collections.abc import Iterator
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError, InstrumentError
from sightwalk.core.measurements import Packets, Walk, blocks, format_address
from sightwalk.core.measurements.channels import wifi_channel
from sightwalk.core.simulate.standins.playback import BOOT_S, PlaybackOptions, PtyStandIn
from sightwalk.core.system.terminals import Pty

ROM_BAUD = 115_200
BACKLOG_S = 0.03  # of text waiting for the line, beyond which a packet is dropped
LOG_EVERY = 20  # packets
DAMAGE_EVERY = 100

_HALF_A_LINE = b'3,-12,24,-14,25,-17,22,-18,23,-18,0,0]"\r\n'
_ROM_TEXT = b"ets Jun  8 2016 00:22:57\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\n" * 3
_LOG = b"\x1b[0;32mI (%d) csi_recv: compensate_gain 1.000000, agc_gain 22, fft_gain 4\x1b[0m\r\n"
_BOOT_LOG = b"\x1b[0;32mI (612) wifi:mode : sta (02:00:5e:10:20:30)\x1b[0m\r\n"


class _Line(NamedTuple):
    """A record's text, on either side of its clock."""

    before: bytes
    clock_us: int
    after: bytes

    def text(self, shift_us: int = 0) -> bytes:
        signed_us = (self.clock_us + shift_us + 2**31) % 2**32 - 2**31
        return b"%s,%d,%s\r\n" % (self.before, signed_us, self.after)


class Esp32Board(PtyStandIn[_Line]):
    """It is found in mid-line, is reset by opening, and logs between its records.

    With no baud rate it is on the chip's own USB port. With one, given as `baud` or as PATH@BAUD,
    it is behind a bridge: noise at any other rate, too slow for a quick sender, and damaging one
    line in a hundred by a log line, or by a run of bytes that is lost or repeated.
    """

    def __init__(
        self,
        walk: Walk,
        path: Path | None = None,
        *,
        baud: int | None = None,
        **playing: Unpack[PlaybackOptions],
    ) -> None:
        name, _, stated = str(path or "").partition("@")
        if stated and not (stated.isdecimal() and int(stated)):
            raise InstrumentError(f"{stated!r} is no baud rate. Give one as in {name}@921600.")
        super().__init__(walk, Path(name) if name else None, **playing)
        self.source = f"esp32:{self.path}"
        self.received = b""  # all that was written to it
        self._baud = int(stated) if stated else baud
        self._random = random.Random(0)
        self._muted = self._opened = False
        self._clock_shift_us: int | None = 0  # None from a reset until the next record
        self._line_free_at = -inf

    @staticmethod
    def with_quirks(packets: Packets, seed: int) -> Packets:
        """Give simulated packets as the chip measures: at one antenna, in few bits."""
        iq, shape = packets.iq[:, :, :1, :1], np.minimum(packets.shape, [2**16 - 1, 1, 1])
        iq = np.round(iq * (30 / max(np.abs(iq).max(initial=0), 1))).astype(np.int16)
        rssi_dbm = packets.rssi_dbm[:, :1]
        return replace(packets, iq=iq, shape=shape.astype(np.uint16), rssi_dbm=rssi_dbm)

    @property
    def ready(self) -> bool:
        return self._opened and self._booted_at == inf

    def mute(self, muted: bool = True) -> None:
        """Keep running, but hear nothing from the transmitter."""
        self._muted = muted

    def _lap(self, number: int) -> Iterator[tuple[float, _Line]]:
        if not number:
            self._count = 0
        for block in blocks(self._walk.packets, 64):
            block = block[block.has_csi]
            counts = self._count + np.cumsum(1 + block.header["lost"].astype(int))
            self._count = int(counts.max(initial=self._count))
            lap_us = round(number * self._walk.duration_s * 1e6)
            for row, count in enumerate(counts.tolist()):
                line = _line(block, row, count)
                yield float(block.time_s[row]), line._replace(clock_us=line.clock_us + lap_us)
        if not self._count:
            raise FormatError(f"{self._walk.name} holds no CSI. Choose another file.")

    def _open(self) -> None:
        super()._open()
        self._opened = False

    def _power_off(self) -> None:
        """Its port stays, as a bridge's does."""
        if self.sent:
            self._clock_shift_us = None
        if self._plugged:
            self._outgoing.clear()
            self._print(_HALF_A_LINE)
            self._outgoing += _ROM_TEXT if self._pty.is_at(ROM_BAUD) else self._noise(_ROM_TEXT)
            self._flush()

    def _power_on(self) -> None:
        if self._plugged:
            self._print(_BOOT_LOG)

    def _step(self) -> bool:
        self.received += self._pty.read()
        if not self._opened and not self._pty.is_at(Pty.FIRST_BAUD):
            self._closing.wait(0.02)  # whoever opens a port empties it first
            self._power_off()
            self._booted_at, self._opened = self._clock() + BOOT_S, True
            return True
        if self._muted:
            self._skip_due()
        while len(self._outgoing) < 2**16 and not self._muted and (line := self._take_due()):
            self._send(line)
        return not self._flush()

    def _send(self, line: _Line) -> None:
        if self._clock_shift_us is None:
            self._clock_shift_us = -line.clock_us
        text = line.text(self._clock_shift_us)
        if self.sent % LOG_EVERY == 1:
            text = _LOG % ((line.clock_us + self._clock_shift_us) // 1000) + text
        if self._baud:
            # By the packets' own clock, so that this thread's delays drop nothing.
            due_s = line.clock_us / 1e6
            if 0 < self._line_free_at - due_s - BACKLOG_S < 1:
                return
            start_s = self._line_free_at if 0 < self._line_free_at - due_s < 1 else due_s
            self._line_free_at = start_s + 10 * len(text) / self._baud
            if self.sent % DAMAGE_EVERY == DAMAGE_EVERY - 1:
                text = self._damaged(text)
        self.sent += 1
        self._print(text)

    def _damaged(self, text: bytes) -> bytes:
        start = self._random.randrange(120, len(text) - 100)
        end = start + self._random.randrange(16, 64)
        harms = (_LOG % 0 + text[start:end], b"", text[start:end] * 2)
        return text[:start] + harms[self.sent // DAMAGE_EVERY % len(harms)] + text[end:]

    def _print(self, text: bytes) -> None:
        self._outgoing += (
            self._noise(text) if self._baud and not self._pty.is_at(self._baud) else text
        )

    def _noise(self, text: bytes) -> bytes:
        return self._random.randbytes(len(text) // 2)


def _line(packets: Packets, row: int, count: int) -> _Line:
    """Print the first antenna and stream, in a frame of its own width."""
    header, tones = packets.header[row], int(packets.shape[row, 0])
    values = _values(packets.iq[row, :tones, 0, 0])
    channel = wifi_channel(int(header["channel_mhz"]))
    number, wide = channel.number if channel else 0, tones == 114
    secondary = (2 if 7 < number < 15 else 1) * wide
    rssi = round(float(np.nan_to_num(packets.rssi_dbm[row, 0], nan=-50)))
    before = (
        f"CSI_DATA,{count},{format_address(header['transmitter'])},{rssi},11,{tones > 52:d},0,"
        f"{wide:d},1,1,0,0,0,0,-96,0,{number},{secondary}"
    )
    after = f'0,47,0,{len(values)},0,"[{",".join(map(str, values))}]"'
    return _Line(before.encode(), int(header["clock_us"]), after.encode())


def _values(iq: NDArray[np.int16]) -> list[int]:
    """Give the LLTF, and any HT-LTF, with their nulls, in the chip's order."""
    if len(iq) not in (52, 56, 114):
        raise FormatError(f"An ESP32 does not measure {len(iq)} tones. Play it as another radio.")
    lower, upper = np.split(iq, 2)
    fields = [_with_nulls(upper[:26], lower[-26:], first=1, size=64)]
    if len(iq) == 56:
        fields.append(_with_nulls(upper, lower, first=1, size=64))
    elif len(iq) == 114:
        # The LLTF is of one half, in ascending order, and on a smaller scale.
        legacy = _with_nulls(lower[27:53], lower[:26], first=1, size=64)
        fields = [np.roll(legacy, 32, axis=0) // 2, _with_nulls(upper, lower, first=2, size=128)]
    return list(np.concatenate(fields)[:, ::-1].ravel().tolist())


def _with_nulls(
    upper: NDArray[np.int16], lower: NDArray[np.int16], first: int, size: int
) -> NDArray[np.int16]:
    """Lay tones out as an FFT has them: from 0 up, and then from the lowest."""
    field, end = np.zeros((size, 2), np.int16), size - first + 1
    field[first : first + len(upper)], field[end - len(lower) : end] = upper, lower
    return field
