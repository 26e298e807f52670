"""Drives a tinySA Ultra: one scan at a time, with nothing sent until it has ended."""

import re
from collections import deque
from math import ceil, inf

from sightwalk.core.capture.analyzers.driver import (
    SILENCE_S,
    Driver,
    InterruptedStreamError,
    WrongDriverError,
)
from sightwalk.core.capture.setup import BANDS, SweepSettings
from sightwalk.core.errors import InstrumentError
from sightwalk.core.formats import tinysa_wire as wire

GREETING = b"\rabort\r"  # ends a half-typed line, and any scan that another program left repeating
GREETINGS = 3
GREETING_S = 0.8
PROMPT_S = 0.3
GIVE_UP_S = 3.0
DEFAULT_POINTS = 290
POINTS_PER_BURST = 20
BAD_SCANS = 3

# The firmware's least time for one reading, by resolution in kHz.
_READING_S = {3.0: 1.8e-3, 10.0: 1.1e-3, 30.0: 0.6e-3, 100.0: 0.5e-3}
_FAST_READING_S = 0.3e-3


class TinySaDriver(Driver):
    MAKE = "tinySA"
    USB_ID = (0x0483, 0x5740)
    BAUD = 115_200  # USB pays it no heed
    FAREWELL = wire.command("resume")

    def __init__(self, settings: SweepSettings | None) -> None:
        super().__init__(settings := settings or BANDS["2.4 GHz"])
        scan = round(settings.start_hz), round(settings.stop_hz), settings.points or DEFAULT_POINTS
        self._scan_command = wire.scan_command(*scan)
        self._frequency_hz = wire.scan_frequency_hz(*scan)
        step_hz = self._frequency_hz[1] - self._frequency_hz[0]
        if not step_hz:
            raise InstrumentError("The sweep is too narrow for its points. Widen it.")
        self._patience_s = SILENCE_S + 2 * _burst_s(step_hz, settings.resolution_khz)
        self._script = deque(_set_up_commands(settings.resolution_khz))
        self._parser = wire.Parser()
        self._asked: str | None = None
        self._greetings = 0
        self._heard_at = -inf
        self._prompt_due = inf
        self._zero_db = 0
        self._short_scans = 0
        self._scans_owed = 0

    @property
    def rejects(self) -> int:
        return self._parser.rejects + self._short_scans

    def step(self, received: bytes, at: float) -> bytes:
        broken = self._parser.rejects
        frames = self._parser.feed(received)
        if self._asked is None and not any(isinstance(frame, wire.Reply) for frame in frames):
            return self._greet(at)
        if self._asked == self._scan_command and received and (frames or self._parser.in_scan):
            self._heard_at = at
        if self._parser.rejects > broken:
            self._heard_at = self._prompt_due = at
        for frame in frames:  # what follows the end of one command is no answer to the next
            if command := self._note(frame, at):
                self._asked, self._heard_at, self._prompt_due = command, at, inf
                self._scans_owed += command == self._scan_command
                return wire.command(command)
        return self._wait(at)

    def _greet(self, at: float) -> bytes:
        if at - self._heard_at < GREETING_S:
            return b""
        if self._greetings == GREETINGS:
            raise WrongDriverError("Nothing answers as a tinySA does.")
        self._greetings += 1
        self._heard_at = at
        return GREETING

    def _wait(self, at: float) -> bytes:
        quiet_s = at - self._heard_at
        self.silent = quiet_s > self._patience_s or self._scans_owed > BAD_SCANS
        if quiet_s > self._patience_s + GIVE_UP_S:
            raise InterruptedStreamError("The tinySA has stopped answering. Is it switched on?")
        if at >= self._prompt_due and quiet_s > PROMPT_S:
            self._prompt_due = inf
            return wire.command("")
        return b""

    def _note(self, frame: wire.Reply | wire.Scan, at: float) -> str | None:
        """Give the next command, if this frame has ended the last."""
        scanning = self._asked == self._scan_command
        if isinstance(frame, wire.Scan):
            if scanning:
                self._scanned(frame, at)
            return None
        if scanning:
            self._check_scan_reply(frame.lines)
        elif self._asked is not None:
            if frame.lines[:1] != (self._asked,):
                return None
            self._read_answer(self._asked, frame.lines[1:])
        if self._script:
            return self._script.popleft()
        self.instrument = self.details["model"]
        return self._scan_command

    def _scanned(self, scan: wire.Scan, at: float) -> None:
        self._prompt_due = at
        if len(scan) == len(self._frequency_hz):
            self._keep(at, self._frequency_hz, scan.power_dbm(self._zero_db))
            self._scans_owed = 0
        else:
            self._short_scans += 1
        if self._scans_owed == 0 and self.details["resolution_khz"] is None and not self._script:
            self._script.append("rbw")  # an automatic resolution is chosen during a scan

    def _check_scan_reply(self, lines: tuple[str, ...]) -> None:
        if "tinySA Shell" in lines:  # with ultra mode off again, its scans would be nonsense
            raise InterruptedStreamError("The tinySA restarted, and is being set again.")
        if lines[:1] == (self._scan_command,):
            raise InstrumentError(f"The tinySA will not scan: {' '.join(lines[1:])!r}.")

    def _read_answer(self, command: str, lines: tuple[str, ...]) -> None:
        answer = "\n".join(lines)
        if command == "version":
            if not answer.startswith("tinySA"):
                raise WrongDriverError("The shell on this port is not a tinySA's.")
            if not answer.startswith("tinySA4"):
                raise InstrumentError("A tinySA Basic stops at 960 MHz. Use a tinySA Ultra.")
            self.details = {"firmware": lines[0], "resolution_khz": None, "spur_removal": False}
        elif command == "info":
            self.details["model"] = lines[0] if answer.startswith("tinySA") else "tinySA ULTRA"
        elif command == "zero":
            if not (found := re.search(r"(-?\d{1,4})dBm", answer)):
                raise InstrumentError(
                    "The tinySA does not give its zero level. Update its firmware."
                )
            self._zero_db = self.details["zero_db"] = int(found[1])
        elif command == "rbw":
            found = re.search(r"^(\d+(?:\.\d+)?) ?(k?)Hz", answer, re.MULTILINE)
            khz = float(found[1]) / (1 if found[2] else 1e3) if found else "not reported"
            self.details = {**self.details, "resolution_khz": khz}
        elif answer:
            raise InstrumentError(f"The tinySA refuses {command!r}. Update its firmware.")


def _set_up_commands(resolution_khz: float | None) -> list[str]:
    return [
        "version",
        "info",
        "mode low input",
        "ultra on",
        "pause",
        "spur off",  # it keeps the lesser of two readings, which hides bursts and hops
        "lna off",
        "attenuate 0",  # left automatic, it moves the floor during a walk
        "repeat 1",
        "sweep normal",
        f"rbw {resolution_khz:g}" if resolution_khz else "rbw auto",
        "zero",
    ]


def _burst_s(step_hz: float, resolution_khz: float | None) -> float:
    """Estimate the wait between bursts of points. Each point is the peak of several readings."""
    resolution_khz = resolution_khz or min(max(2 * step_hz / 1e3, 3.0), 850.0)
    readings = ceil(2 * step_hz / (resolution_khz * 1e3))
    reading_s = next((s for khz, s in _READING_S.items() if resolution_khz <= khz), _FAST_READING_S)
    return POINTS_PER_BURST * readings * reading_s
