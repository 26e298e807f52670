"""A stand-in for an RF Explorer. It shares no code with the driver, so as to share no mistake."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from sightwalk.core.measurements import Sweeps, Walk
from sightwalk.core.simulate.standins.analyzer import AnalyzerStandIn, levels_dbm
from sightwalk.core.simulate.standins.playback import Playing
from sightwalk.core.system.clock import now

RECEIVE_BUFFER_BYTES = 64
IDLE_SWEEP_S = 0.05  # commands are still taken when there is nothing to play
SLOWEST_SWEEP_S = 0.5
MAX_HOLD = 4
SCREEN_EVERY = 10


@dataclass(frozen=True)
class _Settings:
    start_khz: int
    step_hz: int
    points: int
    calculator: int = MAX_HOLD  # as the maker's own libraries leave it


class RfExplorer(AnalyzerStandIn):
    """A WSUB3G, or a 6G+ where the walk needs one.

    It streams unasked from the middle of a frame, in max hold and with screen dumps. It has a
    64-byte buffer, takes one command a sweep, and does not echo a config that has not changed.
    """

    def __init__(self, walk: Walk, path: Path | None = None, **playing: Unpack[Playing]) -> None:
        super().__init__(walk, path, **playing)
        own_hz = walk.sweeps.frequency_hz
        step_hz = round((own_hz[-1] - own_hz[0]) / max(len(own_hz) - 1, 1))
        self._own = _Settings(round(own_hz[0] / 1e3), step_hz, min(len(own_hz), 4096))
        self._is_plus = len(own_hz) != 112 or own_hz[-1] > 2700e6
        self._commanded_at = 0.0
        self._reset()

    @property
    def ready(self) -> bool:
        return self._streaming and not self._settings.calculator and not self._dumps_screen

    def _reset(self) -> None:
        self._settings = self._own
        self._received = bytearray()
        self._held_dbm: np.ndarray | None = None
        self._streaming = self._dumps_screen = True

    def _open(self) -> None:
        super()._open()
        self._outgoing += b"\xc8\x24\x53\xc9\r\n"

    def _power_off(self) -> None:
        """The USB bridge has its own power, so the port stays."""
        self._reset()

    def _power_on(self) -> None:
        if self._plugged:
            self._pty.read()
        self._outgoing += b"(C) Ariel Rocholl 2010-2017\r\n"

    def _step(self) -> bool:
        self._received += self._pty.read()
        del self._received[RECEIVE_BUFFER_BYTES:]
        if not self._streaming:
            self._skip_due()
        sweep = self._take_due() if self._flush() and self._streaming else None
        if sweep:
            self._send_sweep(sweep)
        idle = not self._streaming or self._seconds_to_next() > SLOWEST_SWEEP_S
        if sweep or now() - self._commanded_at > (IDLE_SWEEP_S if idle else SLOWEST_SWEEP_S):
            self._commanded_at = now()
            self._obey(self._next_command())
        return not self._flush()

    def _send_sweep(self, sweep: Sweeps) -> None:
        settings = self._settings
        levels = levels_dbm(
            sweep, settings.start_khz * 1e3 + settings.step_hz * np.arange(float(settings.points))
        )
        if settings.calculator == MAX_HOLD:
            held = levels if self._held_dbm is None else self._held_dbm
            levels = self._held_dbm = np.maximum(levels, held)
        self._outgoing += self._sweep_header()
        self._outgoing += np.clip(np.rint(-2 * levels), 0, 255).astype(np.uint8).tobytes() + b"\r\n"
        self.sent += 1
        if self._dumps_screen and self.sent % SCREEN_EVERY == 1:
            self._outgoing += b"$D" + b"#$\r\n" * 256 + b"\r\n"

    def _sweep_header(self) -> bytes:
        points = self._settings.points
        if points < 256:
            return b"$S" + bytes([points])
        return (
            b"$z" + points.to_bytes(2, "big")
            if points % 16
            else b"$s" + bytes([points // 16 % 256])
        )

    def _next_command(self) -> bytes:
        received = self._received
        del received[: received.find(b"#") if b"#" in received else len(received)]
        if len(received) < 2 or len(received) < received[1] <= RECEIVE_BUFFER_BYTES:
            return b""
        command = bytes(received[2 : received[1]])
        del received[: max(received[1], 1)]
        return command

    def _obey(self, command: bytes) -> None:
        settings = self._settings
        if command == b"C0":
            self._streaming = True
            models = b"010,014" if self._is_plus else b"003,005"
            self._outgoing += b"#Sn0123456789ABCDEF\r\n#C2-M:%b,01.33\r\n" % models
            self._outgoing += self._config_line() + b"#CAL:11\r\n#a0\r\nDSP:0\r\n"
        elif command == b"CH":
            self._streaming = False
        elif command in (b"D0", b"D1"):
            self._dumps_screen = command == b"D1"
        elif len(command) == 3 and command.startswith(b"C+"):
            self._settings = replace(settings, calculator=command[2])
            self._outgoing += b"#C+%c\r\n" % command[2]
        elif found := re.fullmatch(rb"C2-F:(\d{7}),(\d{7}),[-\d]{4},[-\d]{4}", command):
            start_khz, stop_khz = int(found[1]), int(found[2])
            step_hz = min(stop_khz - start_khz, self._max_span_khz()) * 1000 // settings.points
            self._change(replace(settings, start_khz=start_khz, step_hz=step_hz))
        elif self._is_plus and re.fullmatch(rb"CJ.|Cj..", command, re.DOTALL):
            count = int.from_bytes(command[2:], "big")
            points = max(112, 16 * (count + 1) if len(command) == 3 else count)
            step_hz = self._own.step_hz * self._own.points // points  # and the range is forgotten
            self._change(_Settings(self._own.start_khz, step_hz, points, settings.calculator))

    def _change(self, settings: _Settings) -> None:
        if settings != self._settings:
            self._outgoing += self._sweep_header() + b"\xc8\xc9\xff\xfe\xff\xfe\x00"
            self._settings, self._held_dbm = settings, None
            self._outgoing += self._config_line()

    def _max_span_khz(self) -> int:
        own_span_khz = -(-self._own.step_hz * self._own.points // 1000)
        return max(960_000 if self._is_plus else 600_000, own_span_khz)

    def _config_line(self) -> bytes:
        settings = self._settings
        reach = (50, 6_100_000) if self._is_plus else (15_000, 2_700_000)
        return b"#C2-F:%07d,%07d,-010,-120,%04d,1,000,%07d,%07d,%07d,00600,0000,%03d\r\n" % (
            settings.start_khz,
            settings.step_hz,
            settings.points,
            *reach,
            self._max_span_khz(),
            settings.calculator,
        )
