"""Drives an RF Explorer.

A classic unit takes one command at the end of each sweep. A Plus takes it at once, and abandons
the sweep. Neither echoes a config that has not changed. So the driver compares each config with
what is wanted, sends one correction, and asks again; and it never interrupts a sweep that is
arriving and is wanted.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from sightwalk.core.capture.analyzers.driver import (
    MAX_SPOILT_SWEEPS,
    SILENCE_S,
    Driver,
    SweepEstimate,
    WrongDriverError,
)
from sightwalk.core.capture.analyzers.rfexplorer import wire
from sightwalk.core.capture.analyzers.rfexplorer.boards import Board, board_of, unknown_board
from sightwalk.core.capture.setup import MAX_POINTS, SweepSettings
from sightwalk.core.errors import InstrumentError, InterruptedStreamError

ECHO_S = 0.5  # the maker's library waits this long after a command
ANSWER_S = 2.0  # a 600 MHz sweep takes 1.6 s, and a command may wait for its end
MIN_POINTS = 112
ANALYZER_MODE, WIFI_MODE = 0, 2  # as a config numbers them
NOT_REPORTED = "not reported"

# These are judgements, tried against the stand-in only.
FIRST_SWEEP_S = 5.0
LONGEST_SWEEP_S = 20.0
MAX_TIMEOUT_S = 60.0
RESUMED_S = 0.5  # levels that keep coming for this long are no stray reply
TRIES = 3


@dataclass
class _Request:
    """A command that no config has yet followed."""

    sent_at: float
    echo_s: float  # how long its answer may take, once the unit has finished a sweep
    taken_at: float = inf


class RfExplorerDriver(Driver):
    MAKE = "RF Explorer"
    USB_ID = (0x10C4, 0xEA60)
    BAUD = wire.BAUD
    UNASKED = re.compile(rb"\r\n\$[SszD]|#C2-[MFf]:")
    CLOSING_COMMANDS = (wire.HOLD,)

    def __init__(self, settings: SweepSettings | None) -> None:
        super().__init__(settings)
        self._parser = wire.FrameParser()
        self._identity: wire.UnitInfo | None = None
        self._config: wire.Config | None = None
        self._settled: wire.Config | None = None  # sweeps count only while this is the config
        self._calibration = wire.Calibration(main=False, expansion=False)
        self._input_stage = wire.InputStage(NOT_REPORTED, 0)
        self._dsp = wire.Dsp(NOT_REPORTED)
        self._tries: Counter[bytes] = Counter()
        self._dumps_stopped = False
        self._request: _Request | None = None
        self._unanswered = 0
        self._reported = False  # a config has come, and has not yet been acted on
        self._busy_until = -inf
        self._began_at = inf
        self._heard_at = -inf  # the latest levels
        self._timeout_s = ANSWER_S  # for the next
        self._longest_pause_s = 0.0  # between levels, since the last whole sweep
        self._spoilt = 0
        self._wake_at, self._wake_every_s = -inf, 0.0  # when to ask a unit that does not sweep

    @classmethod
    def estimate_sweep(
        cls, settings: SweepSettings | None, details: Mapping[str, Any]
    ) -> SweepEstimate | None:
        points = details.get("points", MIN_POINTS)
        if settings:
            board = replace(unknown_board(""), any_points=details.get("any_points", True))
            if board.any_points and settings.points:
                points = max(settings.points, MIN_POINTS)
            seconds = board.sweep_s(points, settings.stop_hz - settings.start_hz)
        elif not (seconds := details.get("expected_sweep_s", 0.0)):
            return None
        cure = "fewer points" if points > MIN_POINTS else "a narrower band"
        return SweepEstimate(seconds, f"on an {cls.MAKE} at {points:,} points", cure)

    def step(self, received: bytes, at: float) -> bytes:
        if not self._identity and received.startswith(b"#C0"):
            raise WrongDriverError("The port echoes, as a shell does and an RF Explorer does not.")
        if self._began_at == inf:
            self._began_at = at
            return self._ask(at)
        frames = self._read(received, at)
        for frame in frames:
            if isinstance(frame, wire.Sweep):
                self._swept(frame, at)
            else:
                self._note(frame, at)
        self._reported |= any(isinstance(frame, wire.Config | wire.Calculator) for frame in frames)
        if self._reported and at >= self._busy_until:
            self._reported = False
            return self._reconcile(at)
        return self._wait(at)

    def _read(self, received: bytes, at: float) -> list[wire.Frame]:
        """Parse, and take any part of a sweep as a sign of life."""
        ended_before = self._parser.sweeps_ended
        frames = self._parser.feed(received)
        self.rejects = self._parser.rejects
        ended = self._parser.sweeps_ended - ended_before
        whole = any(isinstance(frame, wire.Sweep) for frame in frames)
        self._spoilt = 0 if whole else self._spoilt + ended
        if ended and self._request:
            self._request.taken_at = min(self._request.taken_at, at)
        if self._config:
            arriving = whole or (self._parser.in_sweep and self._spoilt <= MAX_SPOILT_SWEEPS)
        else:  # the port was opened inside a sweep, of any length
            arriving = at - self._began_at < LONGEST_SWEEP_S
        if received and arriving:
            self._hear(at)
        return frames

    def _hear(self, at: float) -> None:
        pause_s, self._heard_at = at - self._heard_at, at
        self._longest_pause_s = max(self._longest_pause_s, pause_s)
        if self.alarm and pause_s > self._timeout_s:
            self.sweeping_since = at
        elif at - self.sweeping_since > RESUMED_S and not self._request:
            self.alarm = ""

    def _note(self, frame: wire.Frame, at: float) -> None:
        match frame:
            case wire.UnitInfo(is_analyzer=False):
                raise InstrumentError("This is a signal generator. Choose an analyzer's port.")
            case wire.UnitInfo():
                self._identity = frame
            case wire.Config():
                self._configured(frame, at)
            case wire.Calculator() if self._config and self._config.calculator is not None:
                self._config = replace(self._config, calculator=frame.mode)
            case wire.InputStage():
                self._input_stage = frame
            case wire.Dsp():
                self._dsp = frame
            case wire.Calibration():
                self._calibration = frame
            case wire.Rebooted() if self._settled:
                raise InterruptedStreamError("The RF Explorer restarted, and is being set again.")
        if self._identity and self._config:
            if isinstance(frame, wire.Config | wire.Calculator):
                self._request, self._unanswered = None, 0
                self._settle_if_right(self._identity, self._config, at)
            if self._config == self._settled:
                self._describe_unit(self._identity, self._config)

    def _configured(self, config: wire.Config, at: float) -> None:
        if self._config and config.points != self._config.points:
            self._busy_until = at + ECHO_S  # a command that comes sooner may be lost
        if config != self._config:
            self._heard_at, self._longest_pause_s = at, 0.0
            self._timeout_s = self._first_sweep_s(config)
        self._config, self._spoilt = config, 0

    def _first_sweep_s(self, config: wire.Config) -> float:
        """Allow for a unit that sends nothing until it has measured every point."""
        expected_s = unknown_board("").sweep_s(config.points, config.points * config.step_hz)
        return min(max(FIRST_SWEEP_S, SILENCE_S + 2 * expected_s), MAX_TIMEOUT_S)

    def _swept(self, sweep: wire.Sweep, at: float) -> None:
        """After a silence its keypad may have changed anything, so wait for its answer."""
        self._timeout_s = min(max(SILENCE_S, 2 * self._longest_pause_s), MAX_TIMEOUT_S)
        self._longest_pause_s, self._wake_at, self._wake_every_s = 0.0, -inf, 0.0
        if self._settled and self._config == self._settled and not self._request:
            self._keep(at, self._settled.frequency_hz, sweep.power_dbm(self.details["offset_db"]))

    def _wait(self, at: float) -> bytes:
        silent = self._settled is not None and at - self._heard_at > self._timeout_s
        if silent:
            self._raise_alarm()
        if request := self._request:
            quiet_s = at - max(request.sent_at, self._heard_at)
            passed_over = at > request.taken_at + request.echo_s
            overdue = passed_over or quiet_s > max(ANSWER_S, self._timeout_s)
        else:
            overdue = silent and at >= self._wake_at
        return self._ask(at) if overdue else b""

    def _ask(self, at: float) -> bytes:
        if self._unanswered == 2:
            if not self._identity:
                raise WrongDriverError("Nothing answers as an RF Explorer does.")
            raise InterruptedStreamError(
                "The RF Explorer has stopped answering. Leave any menu on it, or switch it on."
            )
        self._unanswered += 1
        self._request = _Request(at, ANSWER_S)
        return wire.REPORT

    def _reconcile(self, at: float) -> bytes:
        if not (self._identity and self._config):
            return b""
        if self._config != self._settled:
            correction = self._correction(self._identity, self._config)
            self._tries[correction] += 1
            self._request = _Request(at, ECHO_S)
            return correction
        self._tries.clear()
        if self.alarm:  # each request may cost a sweep, so leave ever longer for one
            longer_s = max(2 * self._wake_every_s, self._first_sweep_s(self._config))
            self._wake_every_s = min(longer_s, MAX_TIMEOUT_S)
            self._wake_at = at + self._wake_every_s
        stopped, self._dumps_stopped = self._dumps_stopped, True
        return b"" if stopped else wire.NO_SCREEN_DUMPS

    def _settle_if_right(self, identity: wire.UnitInfo, config: wire.Config, at: float) -> None:
        if config == self._settled or self._correction(identity, config):
            return
        self._settled, self.sweeping_since = config, at
        self.settings = self.settings or _settings_that_give(config)
        board = board_of(identity, config.expansion_active)
        self.sweep_s = board.sweep_s(config.points, config.points * config.step_hz)

    def _describe_unit(self, identity: wire.UnitInfo, config: wire.Config) -> None:
        """The input stage and the DSP mode come after the config, and may change at any time."""
        board = board_of(identity, config.expansion_active)
        details = {
            "firmware": identity.firmware,
            "points": config.points,
            "any_points": board.any_points,
            "resolution_khz": config.resolution_khz,
            "input_stage": self._input_stage.name,
            "offset_db": config.offset_db + self._input_gain_db(board, config),
            "dsp": self._dsp.mode,
            "calculator": NOT_REPORTED if config.calculator is None else "normal",
        }
        self._describe(f"{self.MAKE} {board.name}", details)

    def _input_gain_db(self, board: Board, config: wire.Config) -> int:
        """Add what the maker's libraries add."""
        calibration = self._calibration
        calibrated = calibration.expansion if config.expansion_active else calibration.main
        if board.adds_input_gain or not calibrated:
            return 0
        if self._input_stage.gain_db is None:
            raise InstrumentError(
                "The gain of the RF Explorer's input stage is not known. Set its input to Direct."
            )
        return self._input_stage.gain_db

    def _correction(self, identity: wire.UnitInfo, config: wire.Config) -> bytes:
        """Give the next command that is needed, or nothing. Points reset the range, so go first."""
        if config.mode != ANALYZER_MODE:
            refusal = "is not in spectrum analyzer mode. Choose that mode on its keypad."
            return self._insist(wire.ANALYZER_MODE, refusal, TRIES * (config.mode == WIFI_MODE))
        if self.settings and (asked := self._sweep_correction(identity, config, self.settings)):
            return asked
        asked_for_normal = self._tries[wire.NORMAL_CALCULATOR]
        if config.calculator or (config.calculator is None and not asked_for_normal):
            refusal = "will not leave max hold. Set its calculator to Normal on its keypad."
            return self._insist(wire.NORMAL_CALCULATOR, refusal, TRIES)
        if not config.step_hz or config.points > MAX_POINTS:
            raise InstrumentError("The RF Explorer's own sweep cannot be used. Choose a band.")
        return b""

    def _sweep_correction(
        self, identity: wire.UnitInfo, config: wire.Config, settings: SweepSettings
    ) -> bytes:
        centre_hz = (settings.start_hz + settings.stop_hz) / 2
        if not config.min_hz <= centre_hz <= config.max_hz:
            other = not config.expansion_active
            refusal = f"does not reach {centre_hz / 1e6:,.0f} MHz. Choose another band or analyzer."
            tries = TRIES * board_of(identity, other).reaches(centre_hz)
            return self._insist(wire.choose_board(other), refusal, tries)
        if settings.points and board_of(identity, config.expansion_active).any_points:
            points = max(settings.points, MIN_POINTS)
            if points != config.points and self._tries[wire.set_points(points)] < 2:
                return wire.set_points(points)
        half_span_hz = min(settings.stop_hz - settings.start_hz, config.max_span_hz) / 2
        start_hz = max(centre_hz - half_span_hz, config.min_hz)
        stop_hz = min(centre_hz + half_span_hz, config.max_hz)
        # Firmware divides the span by the points, or by one fewer.
        fits = abs(config.start_hz - start_hz) < 1e3 and (
            abs(config.frequency_hz[-1] - stop_hz) <= config.step_hz + 1e3 + config.points
        )
        asked = wire.set_range(start_hz, stop_hz)
        return b"" if fits or self._tries[asked] >= 2 else asked

    def _insist(self, command: bytes, refusal: str, tries: int) -> bytes:
        if self._tries[command] >= tries:
            raise InstrumentError(f"The RF Explorer {refusal}")
        return command


def _settings_that_give(config: wire.Config) -> SweepSettings:
    """Work back to the stop that was set: of the two that it may be, the rounder."""
    stops_hz = (config.start_hz + config.step_hz * n for n in (config.points, config.points - 1))
    stop_hz = min(stops_hz, key=lambda hz: abs(hz - round(hz, -5)))
    return SweepSettings(config.start_hz, stop_hz, config.points)
