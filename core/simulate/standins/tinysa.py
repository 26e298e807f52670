"""A stand-in for a tinySA Ultra. It shares no code with the driver, so as to share no mistake."""

from pathlib import Path
from typing import Unpack

import numpy as np

from sightwalk.core.measurements import Sweeps, Walk
from sightwalk.core.simulate.standins.analyzer import FLOOR_DBM, AnalyzerStandIn, levels_dbm
from sightwalk.core.simulate.standins.playback import Playing

MAX_LINE = 47
ULTRA_FROM_HZ = 800e6
ZERO_DB = 170  # a user has changed it from 174
PROMPT = b"ch> "

_ANSWERS = {
    "version": b"tinySA4_v1.4-143-g864bb27\r\nHW Version:V0.4.5.1\r\n",
    "info": b"tinySA ULTRA\r\nVersion: tinySA4_v1.4-143-g864bb27\r\nKernel: 4.0.0\r\n",
    "zero": b"usage: zero {level}\r\n%ddBm\r\n" % ZERO_DB,
}
_SILENT = {"mode", "pause", "resume", "spur", "lna", "attenuate", "repeat", "sweep"}


class TinySa(AnalyzerStandIn):
    """It echoes, reads nothing during a scan, and is deaf above 800 MHz until `ultra on`."""

    def __init__(self, walk: Walk, path: Path | None = None, **playing: Unpack[Playing]) -> None:
        super().__init__(walk, path, **playing)
        self._touched = False
        self._reset()

    @property
    def ready(self) -> bool:
        return self._scanning

    def touch(self) -> None:
        """Touch the screen, which cuts a scan short and leaves no prompt."""
        self._touched = True

    def _reset(self) -> None:
        self._typed = bytearray()
        self._unread = bytearray()
        self._ultra = self._scanning = False
        self._resolution_khz = 600.0
        self._scan_hz: np.ndarray | None = None

    def _open(self) -> None:
        super()._open()
        self._reset()
        self._outgoing += b"\r\ntinySA Shell\r\n" + PROMPT

    def _step(self) -> bool:
        self._unread += self._pty.read()
        if b"abort\r" in self._unread and self._scan_hz is not None:
            self._cut_scan()
        while self._unread and self._scan_hz is None:
            self._type(self._unread.pop(0))
        if not self._scanning:
            self._skip_due()
        elif self._scan_hz is not None and self._flush() and (sweep := self._take_due()):
            self._send_scan(sweep, self._scan_hz)
        return not self._flush()

    def _type(self, key: int) -> None:
        if key == ord("\r"):
            self._outgoing += b"\r\n"
            words, self._typed = self._typed.decode().split(), bytearray()
            self._outgoing += self._answer(words) if words else b""
            self._outgoing += PROMPT if self._scan_hz is None else b"{"
        elif 32 <= key < 127 and len(self._typed) < MAX_LINE:
            self._typed.append(key)
            self._outgoing.append(key)

    def _answer(self, words: list[str]) -> bytes:
        match words:
            case ["scanraw", start, stop, points] if (start + stop + points).isdigit():
                return self._begin_scan(int(start), int(stop), int(points))
            case ["ultra", "on" | "off" as state]:
                self._ultra = state == "on"
            case ["rbw", "auto"]:
                self._resolution_khz = 600.0
            case ["rbw", khz] if khz.isdigit():
                self._resolution_khz = float(khz)
            case ["rbw", *_]:
                return b"usage: rbw 0.2..850|auto\r\n%.1fkHz\r\n" % self._resolution_khz
            case [name, *_] if name not in _SILENT:
                return _ANSWERS.get(name, name.encode() + b"?\r\n")
        return b""

    def _begin_scan(self, start_hz: int, stop_hz: int, points: int) -> bytes:
        if start_hz > stop_hz:
            return b"frequency range is invalid\r\n"
        if points < 1:
            return b"scan point count is invalid\r\n"
        self._scan_hz = start_hz + (stop_hz - start_hz) // points * np.arange(float(points))
        self._scanning = True
        return b""

    def _send_scan(self, sweep: Sweeps, scan_hz: np.ndarray) -> None:
        heard = self._ultra | (scan_hz < ULTRA_FROM_HZ)
        levels = np.where(heard, levels_dbm(sweep, scan_hz), FLOOR_DBM)
        values = np.rint((levels + ZERO_DB) * 32).astype(int).tolist()
        points = [b"x" + (value & 0xFFFF).to_bytes(2, "little") for value in values]
        if self._touched:
            self._outgoing += b"".join(points[: len(points) // 2])
            self._cut_scan()
        else:
            self._outgoing += b"".join(points) + b"}" + PROMPT
            self._scan_hz = None
            self.sent += 1

    def _cut_scan(self) -> None:
        self._outgoing += b"}"
        self._scan_hz, self._touched = None, False
