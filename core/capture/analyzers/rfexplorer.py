"""Drives an RF Explorer.

The unit takes about one command a sweep, and does not echo a config that has not changed. So the
driver compares each config with what is wanted, sends one correction, and asks again.
"""

from collections import Counter
from dataclasses import replace
from math import inf

from sightwalk.core.capture.analyzers.driver import (
    SILENCE_S,
    Driver,
    InterruptedStreamError,
    WrongDriverError,
)
from sightwalk.core.capture.analyzers.rfexplorer_boards import adds_own_input_gain, board_of
from sightwalk.core.capture.setup import MAX_POINTS, SweepSettings
from sightwalk.core.errors import InstrumentError
from sightwalk.core.formats import rfexplorer_wire as wire

ECHO_S = 0.5  # the maker's library waits this long after a command
ANSWER_S = 2.0  # a 600 MHz sweep takes 1.6 s, and a command waits for its end
FIRST_SWEEP_S = 5.0
MAX_PATIENCE_S = 20.0
TRIES = 3
MIN_POINTS = 112
ANALYZER_MODE, WIFI_MODE = 0, 2


class RfExplorerDriver(Driver):
    MAKE = "RF Explorer"
    USB_ID = (0x10C4, 0xEA60)
    BAUD = wire.BAUD
    FAREWELL = wire.HOLD

    def __init__(self, settings: SweepSettings | None) -> None:
        super().__init__(settings)
        self._parser = wire.Parser()
        self._identity: wire.Identity | None = None
        self._config: wire.Config | None = None
        self._settled: wire.Config | None = None  # sweeps count only while this is the config
        self._calibration = wire.Calibration(main=False, expansion=False)
        self._input_gain_db = 0
        self._tries: Counter[bytes] = Counter()
        self._ask_at = -inf  # when to ask for a report, if no config has come by then
        self._unanswered = 0
        self._swept_at = inf
        self._patience_s = FIRST_SWEEP_S
        self._has_swept = self._dumps_stopped = False

    @property
    def rejects(self) -> int:
        return self._parser.rejects

    def step(self, received: bytes, at: float) -> bytes:
        if not self._identity and received.startswith(b"#C0"):
            raise WrongDriverError("The port echoes, as a shell does and an RF Explorer does not.")
        frames = self._parser.feed(received)
        for frame in frames:
            self._note(frame, at)
        self.silent = at - self._swept_at > self._patience_s
        if any(isinstance(frame, wire.Config | wire.Calculator) for frame in frames):
            return self._reconcile(at)
        if at >= self._ask_at or (self.silent and self._ask_at == inf):
            return self._ask(at)
        return b""

    def _note(self, frame: wire.Frame, at: float) -> None:
        match frame:
            case wire.Sweep():
                self._swept(frame, at)
            case wire.Identity(is_analyzer=False):
                raise InstrumentError("This is a signal generator. Choose an analyzer's port.")
            case wire.Identity():
                self._identity = frame
            case wire.Config():
                self._config = frame
            case wire.Calculator() if self._config and self._config.calculator is not None:
                self._config = replace(self._config, calculator=frame.mode)
            case wire.InputStage():
                self._input_gain_db = frame.gain_db
            case wire.Calibration():
                self._calibration = frame
            case wire.Rebooted() if self._settled:
                raise InterruptedStreamError("The RF Explorer restarted, and is being set again.")
        if isinstance(frame, wire.Config | wire.Calculator) and self._identity and self._config:
            self._settle_if_right(self._identity, self._config, at)

    def _swept(self, sweep: wire.Sweep, at: float) -> None:
        if self._settled and self._config == self._settled:
            self._keep(at, self._settled.frequency_hz, sweep.power_dbm(self._offset_db()))
            if self._has_swept:
                self._patience_s = min(max(SILENCE_S, 2 * (at - self._swept_at)), MAX_PATIENCE_S)
            self._swept_at, self._has_swept = at, True
            self._ask_at, self._unanswered = inf, 0

    def _offset_db(self) -> int:
        """Add what the maker's libraries add."""
        assert self._identity
        assert self._settled
        expansion = self._settled.expansion_active
        calibrated = self._calibration.expansion if expansion else self._calibration.main
        uncompensated = calibrated and not adds_own_input_gain(self._identity, expansion)
        return self._settled.offset_db + (self._input_gain_db if uncompensated else 0)

    def _ask(self, at: float) -> bytes:
        if self._unanswered == 2:
            if not self._identity:
                raise WrongDriverError("Nothing answers as an RF Explorer does.")
            raise InterruptedStreamError(
                "The RF Explorer has stopped answering. Is it switched on?"
            )
        self._unanswered += 1
        self._ask_at = at + max(ANSWER_S, self._patience_s if self._settled else 0)
        return wire.REPORT

    def _reconcile(self, at: float) -> bytes:
        if not (self._identity and self._config):
            return b""
        self._unanswered = 0
        if self._config == self._settled:
            self._tries.clear()
            self._ask_at = at + ANSWER_S if self.silent else inf
            stopped, self._dumps_stopped = self._dumps_stopped, True
            return b"" if stopped else wire.NO_SCREEN_DUMPS
        correction = self._correction(self._identity, self._config)
        self._tries[correction] += 1
        self._ask_at = at + ECHO_S
        return correction

    def _settle_if_right(self, identity: wire.Identity, config: wire.Config, at: float) -> None:
        if config == self._settled or self._correction(identity, config):
            return
        self._settled = config
        self._swept_at, self._patience_s, self._has_swept = at, FIRST_SWEEP_S, False
        self.settings = self.settings or _settings_that_give(config)
        self.instrument = f"{self.MAKE} {board_of(identity, config.expansion_active).name}"
        self.details = {
            "firmware": identity.firmware,
            "resolution_khz": config.resolution_khz,
            "offset_db": self._offset_db(),
            "calculator": "not reported" if config.calculator is None else "normal",
        }

    def _correction(self, identity: wire.Identity, config: wire.Config) -> bytes:
        """Give the next command that is needed, or nothing. Points reset the range, so go first."""
        if config.mode != ANALYZER_MODE:
            refusal = "is not in spectrum analyzer mode. Choose that mode on its keypad."
            return self._insist(wire.ANALYZER_MODE, refusal, TRIES * (config.mode == WIFI_MODE))
        if self.settings and (asked := self._sweep_correction(identity, config, self.settings)):
            return asked
        if config.calculator or (config.calculator is None and not self._asked_for_normal()):
            refusal = "will not leave max hold. Set its calculator to Normal on its keypad."
            return self._insist(wire.NORMAL_CALCULATOR, refusal, TRIES)
        if not config.step_hz or config.points > MAX_POINTS:
            raise InstrumentError("The RF Explorer's own sweep cannot be used. Choose a band.")
        return b""

    def _sweep_correction(
        self, identity: wire.Identity, config: wire.Config, settings: SweepSettings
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

    def _asked_for_normal(self) -> bool:
        return bool(self._tries[wire.NORMAL_CALCULATOR])

    def _insist(self, command: bytes, refusal: str, tries: int) -> bytes:
        if self._tries[command] >= tries:
            raise InstrumentError(f"The RF Explorer {refusal}")
        return command


def _settings_that_give(config: wire.Config) -> SweepSettings:
    """Work back to the stop that was set: of the two that it may be, the rounder."""
    stops_hz = (config.start_hz + config.step_hz * n for n in (config.points, config.points - 1))
    stop_hz = min(stops_hz, key=lambda hz: abs(hz - round(hz, -5)))
    return SweepSettings(config.start_hz, stop_hz, config.points)
