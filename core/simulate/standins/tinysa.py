"""A stand-in for a tinySA Ultra. It shares no code with the driver, so as to share no mistake."""

import re
from dataclasses import dataclass, replace
from math import ceil, inf
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Walk
from sightwalk.core.simulate.standins.analyzer import FLOOR_DBM, AnalyzerStandIn
from sightwalk.core.simulate.standins.playback import PlaybackOptions

MAX_LINE = 47
ULTRA_FROM_HZ = 800e6
SCREEN_STEP_HZ = 800e6 / 449
BURST_POINTS = 20
PROMPT = b"ch> "

# The time of one reading, by filter in kHz.
_READING_US = {0.2: 18_900, 1: 4200, 3: 1800, 10: 1100, 30: 600, 100: 500}
_READING_US |= dict.fromkeys((300, 600, 850), 360)
# The shell's own thread runs these. The rest wait for the thread that sweeps and shows menus.
_AT_ONCE = {"version", "info", "abort", "repeat", "leveloffset", "correction", "ext_gain"}
_AT_ONCE |= {"agc", "lna2"}
_SILENT = {"mode", "pause", "resume", "lna", "attenuate", "repeat", "sweep", "agc", "lna2"}


@dataclass(frozen=True)
class _TinySaSettings:
    """As a user has left them."""

    zero_db: int = 170  # it is 174 from the factory
    external_gain_db: float = 10.0
    resolution_khz: float = 0.0  # automatic
    spur_removal: bool = True
    ultra: bool = False
    abortable: bool = False


@dataclass
class _Scan:
    frequency_hz: NDArray[np.float64]
    point_s: float
    sent_points: int = 0
    cut_at: float = inf


class TinySa(AnalyzerStandIn):
    """It echoes, sends points in bursts, and is deaf above 800 MHz until `ultra on`.

    Its shell is blocked by a scan until `abort on`, which `old_firmware` lacks. After that, a
    scan ends with the point in hand; a command that cut it is lost, and no prompt follows.
    """

    _settings: _TinySaSettings

    def __init__(
        self,
        walk: Walk,
        path: Path | None = None,
        old_firmware: bool = False,
        **playing: Unpack[PlaybackOptions],
    ) -> None:
        super().__init__(walk, path, **playing)
        self._old_firmware = old_firmware
        self.resolution_khz = 0.0  # of the latest scan
        self._reset()

    @property
    def ready(self) -> bool:
        return self._has_scanned

    def touch(self) -> None:
        """Touch the screen, which cuts a scan short."""
        with self._lock:
            self._cut_soon()

    def open_menu(self) -> None:
        """Bring up its keypad, behind which most commands wait."""
        with self._lock:
            self._in_menu = True
            self._cut_soon()

    def close_menu(self, **changes: Any) -> None:
        """Go on, perhaps with another `external_gain_db`, `resolution_khz` or `zero_db`."""
        with self._lock:
            self._settings, self._in_menu = replace(self._settings, **changes), False

    def _reset(self) -> None:
        self._settings = _TinySaSettings()
        self._typed = bytearray()
        self._unread = bytearray()
        self._waiting: list[str] | None = None  # a command for the thread that sweeps
        self._scan: _Scan | None = None
        self._has_scanned = False

    def _open(self) -> None:
        super()._open()
        self._reset()
        self._outgoing += b"\r\ntinySA Shell\r\n" + PROMPT

    def _work(self, received: bytes) -> None:
        self._unread += received
        if self._scan:
            self._go_on(self._scan)
        elif self._speed <= 1 or not self._has_scanned:
            self._skip_due()
        self._run_waiting()
        while self._unread and (self._settings.abortable or not (self._scan or self._waiting)):
            self._type(self._unread.pop(0))
            self._run_waiting()

    def _type(self, key: int) -> None:
        if key == ord("\r"):
            self._outgoing += b"\r\n"
            words, self._typed = self._typed.decode().split(), bytearray()
            self._enter(words)
        elif 32 <= key < 127 and len(self._typed) < MAX_LINE:
            self._typed.append(key)
            self._outgoing.append(key)

    def _enter(self, words: list[str]) -> None:
        if words and words[0] not in _AT_ONCE:
            self._waiting = words
            self._cut_soon()
            return
        if words and self._scan:
            self._scan.cut_at = inf  # an abort that has not yet taken effect is forgotten
        self._outgoing += (self._answer(words) if words else b"") + PROMPT

    def _run_waiting(self) -> None:
        if self._waiting and not (self._scan or self._in_menu):
            words, self._waiting = self._waiting, None
            self._outgoing += self._answer(words)
            self._outgoing += b"" if self._scan else PROMPT

    def _answer(self, words: list[str]) -> bytes:
        match words:
            case ["scanraw", start, stop, points] if (start + stop + points).isdigit():
                return self._begin_scan(int(start), int(stop), int(points))
            case ["abort", *_] if self._old_firmware:
                return b"abort?\r\n"
            case ["abort"]:
                self._cut_soon()
            case ["abort", "on" | "off" as state]:
                self._change(abortable=state == "on")
            case ["ultra", "on" | "off" as state]:
                self._change(ultra=state == "on")
            case ["spur", "on" | "off" | "auto" as state]:
                self._change(spur_removal=state != "off")
            case ["ext_gain", db] if re.fullmatch(r"-?\d+(\.\d+)?", db):
                self._change(external_gain_db=float(db))
            case ["rbw", khz] if re.fullmatch(r"auto|\d+(\.\d+)?", khz):
                self._change(resolution_khz=0.0 if khz == "auto" else float(khz))
            case [name, *_] if name not in _SILENT:
                return b"".join(line.encode() + b"\r\n" for line in self._report(words))
        return b""

    def _report(self, words: list[str]) -> list[str]:
        version = "tinySA4_v1.4-143-g864bb27" if self._old_firmware else "tinySA4_v1.4-199-gde12ba2"
        match words:
            case ["version"]:
                return [version, "HW Version:V0.4.5.1"]
            case ["info"]:
                return ["tinySA ULTRA", f"Version: {version}", "Kernel: 4.0.0"]
            case ["zero"]:
                return ["usage: zero {level}", f"{self._settings.zero_db}dBm"]
            case ["rbw", *_]:
                return ["usage: rbw 0.2..850|auto", f"{self._filter_khz(SCREEN_STEP_HZ):.1f}kHz"]
            case ["leveloffset"]:
                return ["leveloffset low -0.5", "leveloffset lna 0.0", "leveloffset ultra 1.5"]
            case ["correction", "on"]:
                return ["correction on"]
            case ["correction", table]:
                rows = (f"correction {table} {n} {(n + 1) * 10**9} {n / 2:.1f}" for n in range(3))
                return ["index frequency value", *rows]
        return [f"{words[0]}?"]

    def _change(self, **changes: Any) -> None:
        self._settings = replace(self._settings, **changes)

    def _filter_khz(self, step_hz: float) -> float:
        wanted_khz = self._settings.resolution_khz or 2 * step_hz / 1e3
        return next((khz for khz in _READING_US if khz >= wanted_khz), 850)

    def _begin_scan(self, start_hz: int, stop_hz: int, points: int) -> bytes:
        if start_hz > stop_hz:
            return b"frequency range is invalid\r\n"
        if points < 1:
            return b"scan point count is invalid\r\n"
        step_hz = (stop_hz - start_hz) // points
        self.resolution_khz = khz = self._filter_khz(step_hz)
        readings = max(ceil(2 * step_hz / (khz * 1e3)), 1) * (1 + self._settings.spur_removal)
        frequency_hz = start_hz + step_hz * np.arange(points, dtype=np.float64)
        self._scan = _Scan(frequency_hz, readings * _READING_US[khz] / 1e6)
        self._begin_sweep(frequency_hz, points * self._scan.point_s)
        self._has_scanned = True
        return b""

    def _cut_soon(self) -> None:
        if scan := self._scan:
            scan.cut_at = min(scan.cut_at, self._clock() + scan.point_s / self._speed)

    def _go_on(self, scan: _Scan) -> None:
        levels = self._measured_dbm()
        whole = len(levels) == len(scan.frequency_hz)
        over = whole or self._clock() >= scan.cut_at
        count = len(levels) if over else len(levels) // BURST_POINTS * BURST_POINTS
        if over or count > scan.sent_points:
            new = slice(scan.sent_points, count)
            self._outgoing += b"" if scan.sent_points else b"{"
            self._outgoing += self._points(levels[new], scan.frequency_hz[new])
            scan.sent_points = count
        if over:
            self._outgoing += b"}" + (PROMPT if scan.cut_at == inf else b"")
            self._scan = self._waiting = None
            self.sent += whole

    def _points(self, levels_dbm: NDArray[np.float32], frequency_hz: NDArray[np.float64]) -> bytes:
        settings = self._settings
        heard_dbm = np.where(settings.ultra | (frequency_hz < ULTRA_FROM_HZ), levels_dbm, FLOOR_DBM)
        values = np.rint((heard_dbm - settings.external_gain_db + settings.zero_db) * 32)
        return b"".join(b"x" + (int(value) & 0xFFFF).to_bytes(2, "little") for value in values)
