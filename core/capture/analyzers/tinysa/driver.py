"""Drives a tinySA Ultra: one command at a time, with nothing sent until it has ended.

The exchange is a generator. Each `yield` gives what to send, and returns at the next step.
"""

import re
from collections import deque
from collections.abc import Generator, Mapping
from math import inf
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.capture.analyzers.driver import (
    MAX_SPOILT_SWEEPS,
    SILENCE_S,
    Driver,
    SweepEstimate,
    WrongDriverError,
)
from sightwalk.core.capture.analyzers.tinysa import wire
from sightwalk.core.capture.analyzers.tinysa.scan_plan import ScanPlan, ScanRequest
from sightwalk.core.capture.setup import BANDS, SweepSettings
from sightwalk.core.errors import InstrumentError, InterruptedStreamError

WAKE = b"\rabort\r"  # ends a half-typed line, and any scan that can be ended

# These are judgements, tried against the stand-in only.
PROMPT_RETRY_S = 0.8
TRIES = 3
BUSY_S = 8.0  # another program's scan may send nothing for this long
PROMPT_S = 0.3  # from the end of a scan
STOPPING_S = 0.02

MAX_ECHO_BYTES = 64
POINTS_PER_BURST = 20  # as the firmware sends them

# Each of these changes levels, and most cannot be read back.
RESETS = (
    "mode low input",
    "ultra on",
    "pause",
    "spur off",  # it keeps the lesser of two readings, which hides bursts and hops
    "lna off",
    "attenuate 0",  # left automatic, it moves the floor during a walk
    "repeat 1",
    "sweep normal",
)
RESETS_OF_NEWER_FIRMWARE = ("ext_gain 0", "agc auto", "lna2 auto", "correction on")
CORRECTION_TABLES = ("low", "ultra", "harm")  # the unit's calibration, by signal path

Result = TypeVar("Result")
Exchange = Generator[bytes, None, Result]


class TinySaDriver(Driver):
    MAKE = "tinySA"
    USB_ID = (0x0483, 0x5740)
    BAUD = 115_200  # USB pays it no heed
    UNASKED = re.compile(rb"ch> |(?:x..){8}", re.DOTALL)
    CLOSING_COMMANDS = tuple(map(wire.command, ["abort", "rbw auto", "resume"]))

    def __init__(self, settings: SweepSettings | None) -> None:
        super().__init__(settings := settings or BANDS["2.4 GHz"])
        self._plan = ScanPlan(settings)
        self._parser = wire.ShellParser()
        self._frames: deque[wire.Reply | wire.Scan] = deque(maxlen=64)
        self._received, self._at = b"", 0.0  # in this step
        self._unit: dict[str, Any] = {}  # what it has said of itself
        self._steps = self._run()

    @classmethod
    def estimate_sweep(
        cls, settings: SweepSettings | None, details: Mapping[str, Any]
    ) -> SweepEstimate:
        plan = ScanPlan(settings or BANDS["2.4 GHz"])
        conditions = f"on a {cls.MAKE} at {plan.resolution_khz:g} kHz resolution"
        return SweepEstimate(plan.sweep_s, conditions, plan.cure)

    def step(self, received: bytes, at: float) -> bytes:
        self._received, self._at = received, at
        frames = self._parser.feed(received)
        if self._unit and any("tinySA Shell" in getattr(frame, "lines", ()) for frame in frames):
            raise InterruptedStreamError("The tinySA restarted, and is being set again.")
        self._frames.extend(frames)
        return next(self._steps)

    def _run(self) -> Exchange[NoReturn]:
        yield from self._get_prompt()
        yield from self._identify()
        can_abort = not (yield from self._ask("abort on"))
        scans = self._plan.scans(can_abort=can_abort)
        spoilt = 0
        while True:
            yield from self._set()
            if spoilt <= MAX_SPOILT_SWEEPS:
                self.alarm, self.sweeping_since = "", self._at
            while (power_dbm := (yield from self._sweep(scans))) is not None:
                self._keep(self._at, self._plan.frequency_hz, power_dbm)
                spoilt = 0
            # A touch spoils a scan, and may be the user changing any setting in the menu.
            if (spoilt := spoilt + 1) > MAX_SPOILT_SWEEPS:
                self._raise_alarm()
            yield from self._get_prompt()
            stopped_at = self._at + STOPPING_S + 2 * scans[0].point_s  # it ends the point in hand
            while self._at < stopped_at:
                yield b""

    def _get_prompt(self) -> Exchange[None]:
        """Get a prompt, and wait out any scan that the shell is blocked by."""
        self._frames.clear()
        wakes, woken_at, give_up_at = 0, -inf, self._at + BUSY_S
        noise = busy = False
        recent = b""
        while not any(isinstance(frame, wire.Reply) for frame in self._frames):
            due = self._at - woken_at >= PROMPT_RETRY_S
            if due and wakes < TRIES:
                wakes, woken_at = wakes + 1, self._at
                yield WAKE
            elif self._at > give_up_at or (due and noise and not busy):
                self._give_up()
            else:
                yield b""
            noise |= bool(self._received)
            recent = recent[-MAX_ECHO_BYTES:] + self._received
            if self._received and wire.holds_points(recent):
                busy, give_up_at = True, self._at + 2 * BUSY_S
            if wakes == TRIES and busy:
                self.alarm = "The tinySA is busy with an earlier scan. Wait, or touch its screen."
            elif wakes == TRIES and self.instrument:
                self._raise_alarm()

    def _give_up(self) -> NoReturn:
        if not self._unit:
            raise WrongDriverError("Nothing answers as a tinySA does.")
        raise InterruptedStreamError(
            "The tinySA has stopped answering. Leave any menu on it, or switch it on."
        )

    def _ask(self, command: str) -> Exchange[tuple[str, ...]]:
        """Give the lines of the answer. A command that cuts a scan short is itself lost."""
        for _ in range(TRIES):
            overdue_at = self._at + SILENCE_S
            yield wire.command(command)
            while self._frames or self._at <= overdue_at:
                if not self._frames:
                    yield b""
                    continue
                frame = self._frames.popleft()
                answer = frame.answer_to(command) if isinstance(frame, wire.Reply) else None
                if answer is not None:
                    return answer
            if self.instrument:
                self._raise_alarm()
            yield from self._get_prompt()
        self._give_up()

    def _identify(self) -> Exchange[None]:
        firmware, *_ = *(yield from self._ask("version")), ""
        if not firmware.startswith("tinySA"):
            raise WrongDriverError("The shell on this port is not a tinySA's.")
        if not firmware.startswith("tinySA4"):
            raise InstrumentError("A tinySA Basic stops at 960 MHz. Use a tinySA Ultra.")
        self._unit["firmware"] = firmware
        model, *_ = *(yield from self._ask("info")), ""
        self._unit["model"] = model if model.startswith("tinySA") else "tinySA ULTRA"
        lines = yield from self._ask("leveloffset")
        offsets = _rows(r"leveloffset (\w+) (-?\d+\.\d+)", lines)
        self._unit["level_offsets_db"] = {name: float(db) for name, db in offsets if float(db)}
        corrections = self._unit["corrections_mhz_db"] = {}
        for table in CORRECTION_TABLES:
            lines = yield from self._ask(f"correction {table}")
            if rows := _rows(r"correction \w+ \d+ (\d+) (-?\d+\.\d+)", lines):
                corrections[table] = [[int(hz) / 1e6, float(db)] for hz, db in rows]

    def _set(self) -> Exchange[None]:
        """The resolution is always named, since the unit reports its screen's automatic one."""
        for command in (*RESETS, f"rbw {self._plan.resolution_khz:g}"):
            if (yield from self._ask(command)):
                raise InstrumentError(f"The tinySA refuses {command!r}. Update its firmware.")
        refused = []
        for command in RESETS_OF_NEWER_FIRMWARE:
            if (yield from self._ask(command)) not in ((), (command,)):
                refused.append(command)
        zero = _rows(r"(-?\d{1,4})dBm", (yield from self._ask("zero")))
        if not zero:
            raise InstrumentError("The tinySA does not give its zero level. Update its firmware.")
        self.sweep_s = self._plan.sweep_s
        details = {
            **self._unit,
            "resolution_khz": self._plan.resolution_khz,
            "zero_db": int(zero[0][0]),
            "spur_removal": False,
            "calculator": "normal",  # the screen's max hold never reaches a scan
            "resets": [each for each in RESETS + RESETS_OF_NEWER_FIRMWARE if each not in refused],
        }
        self._describe(self._unit["model"], details)

    def _sweep(self, scans: list[ScanRequest]) -> Exchange[NDArray[np.float32] | None]:
        parts = []
        for scan in scans:
            if (part := (yield from self._scan(scan))) is None:
                return None
            parts.append(part.power_dbm(self.details["zero_db"]))
        return self._plan.joined(parts)

    def _scan(self, scan: ScanRequest) -> Exchange[wire.Scan | None]:
        """Give the scan if it comes whole. Each of its bytes is a sign of life."""
        command = wire.scan_command(scan.start_hz, scan.stop_hz, scan.points)
        timeout_s = SILENCE_S + 2 * min(scan.points, POINTS_PER_BURST) * scan.point_s
        bytes_left = 3 * scan.points + MAX_ECHO_BYTES
        broken, heard_at, ended = self._parser.rejects, self._at, None
        self._frames.clear()
        yield wire.command(command)
        while True:
            if self._received and bytes_left > 0:
                heard_at, bytes_left = self._at, bytes_left - len(self._received)
            while self._frames:
                frame = self._frames.popleft()
                if isinstance(frame, wire.Scan):
                    ended = frame
                elif ended is not None and len(ended) == scan.points:
                    return ended
                elif refusal := frame.answer_to(command):
                    raise InstrumentError(f"The tinySA will not scan: {refusal[0][:80]!r}.")
                else:
                    self.rejects += 1
                    return None
            over = ended is not None or self._parser.rejects > broken
            if over and self._at - heard_at > PROMPT_S:  # a cut scan has no prompt
                self.rejects += 1
                return None
            if self._at - heard_at > timeout_s:
                self._raise_alarm()
                return None
            yield b""


def _rows(pattern: str, lines: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [found.groups() for line in lines if (found := re.fullmatch(pattern, line.strip()))]
