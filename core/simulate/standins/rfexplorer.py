"""A stand-in for an RF Explorer. It shares no code with the driver, so as to share no mistake."""

import re
from dataclasses import dataclass, replace
from math import ceil, inf
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from sightwalk.core.measurements import Walk
from sightwalk.core.simulate.standins.analyzer import AnalyzerStandIn
from sightwalk.core.simulate.standins.playback import PlaybackOptions

RECEIVE_BUFFER_BYTES = 64
IDLE_SWEEP_S = 0.05  # commands are still taken when there is nothing to play
RESIZING_S = 0.4  # after a change of points, commands are lost
CLASSIC_POINTS = 112
WIDEST_STEP_KHZ = 670  # above 112 points
MAX_HOLD = 4
SCREEN_EVERY = 10
EARLY_END = b"\xff\xfe\xff\xfe\x00"
STAGE_GAINS_DB = (0, -30, 25, -60)


class _Board(NamedTuple):
    code: int
    min_khz: int
    max_khz: int
    max_span_khz: int


@dataclass(frozen=True)
class _Model:
    boards: tuple[_Board, ...]
    plus: bool = False  # sends each level as it is measured, and drops a sweep for a command
    any_points: bool = False
    adds_stage_gain: bool = False


_WSUB3G = _Board(5, 15_000, 2_700_000, 600_000)
_WSUB1G_PLUS = _Board(10, 50, 960_000, 959_950)
MODELS = {
    "2.4G": _Model((_Board(4, 2_350_000, 2_550_000, 85_000),)),
    "WSUB3G": _Model((_Board(3, 240_000, 960_000, 300_000), _WSUB3G)),
    "6G": _Model((_Board(6, 4_850_000, 6_100_000, 600_000), _WSUB3G)),
    "IoT": _Model((_WSUB3G,), any_points=True, adds_stage_gain=True),
    "ProAudio": _Model((_Board(11, 15_000, 2_700_000, 960_000),), True, True, True),
    "2.4G+": _Model((_Board(12, 2_350_000, 2_550_000, 200_000),), True, False, True),
    "4G+": _Model((_WSUB1G_PLUS, _Board(13, 240_000, 4_000_000, 960_000)), True, True),
    "6G+": _Model((_WSUB1G_PLUS, _Board(14, 240_000, 6_100_000, 960_000)), True, True),
}


@dataclass(frozen=True)
class _RfExplorerSettings:
    board: int
    start_khz: int
    step_hz: int
    points: int
    calculator: int = MAX_HOLD  # as the maker's own libraries leave it
    offset_db: int = 0
    input_stage: int = 0


class RfExplorer(AnalyzerStandIn):
    """One of MODELS: by default a WSUB3G, or a 6G+ where the walk needs one.

    It streams unasked from the middle of a frame, in max hold and with screen dumps. It has a
    64-byte buffer, and does not echo a config that has not changed. A classic model takes one
    command after each sweep.
    """

    _settings: _RfExplorerSettings
    _held_dbm: np.ndarray | None
    _sent_points: int | None  # of the sweep under way, if there is one

    def __init__(
        self,
        walk: Walk,
        path: Path | None = None,
        model: str | None = None,
        **playing: Unpack[PlaybackOptions],
    ) -> None:
        super().__init__(walk, path, **playing)
        own_hz = walk.sweeps.frequency_hz
        classic = len(own_hz) == CLASSIC_POINTS and own_hz[-1] <= 2700e6
        self._model = MODELS[model or ("WSUB3G" if classic else "6G+")]
        points = min(len(own_hz), 4096) if self._model.any_points else CLASSIC_POINTS
        boards = self._model.boards
        board = int(len(boards) > 1 and boards[1].min_khz <= own_hz.mean() / 1e3)
        step_hz = round((own_hz[-1] - own_hz[0]) / max(points - 1, 1))
        self._own = _RfExplorerSettings(board, round(own_hz[0] / 1e3), step_hz, points)
        self._keeps_pace = model is None
        self._obeyed_at = self._deaf_until = -inf
        self._reset()

    @property
    def ready(self) -> bool:
        return self._streaming and not self._settings.calculator and not self._dumps_screen

    def open_menu(self) -> None:
        """Stop dead, even inside a sweep, and hear nothing."""
        self._in_menu = True

    def close_menu(self, **changes: int) -> None:
        """Sweep again, perhaps with another `calculator`, `offset_db`, `input_stage` or range."""
        with self._lock:
            self._settings = replace(self._settings, **changes)
            self._in_menu, self._sent_points, self._held_dbm = False, None, None
            self._outgoing += self._config_lines()

    def _reset(self) -> None:
        self._settings = self._own
        self._received = bytearray()
        self._held_dbm = self._sent_points = None
        self._streaming = self._dumps_screen = True

    def _open(self) -> None:
        super()._open()
        self._sent_points = None
        self._outgoing += b"\xc8\x24\x53\xc9\r\n"

    def _power_off(self) -> None:
        """The USB bridge has its own power, so the port stays."""
        self._reset()

    def _power_on(self) -> None:
        if self._plugged:
            self._pty.read()
        self._outgoing += b"(C) Ariel Rocholl 2010-2017\r\n"

    def _work(self, received: bytes) -> None:
        at = self._clock()
        if self._in_menu or at < self._deaf_until:
            self._skip_due()
            return
        self._received += received
        del self._received[RECEIVE_BUFFER_BYTES:]
        ended = self._streaming and self._sweep()
        if not self._streaming:
            self._skip_due()
        idle = not self._streaming or self._seconds_to_next() > self._sweep_s + 0.5
        listens = self._model.plus or ended or (idle and at - self._obeyed_at > IDLE_SWEEP_S)
        if listens and (command := self._next_command()):
            self._obeyed_at = at
            self._outgoing += EARLY_END if self._sent_points else b""
            self._sent_points = None
            self._obey(command)

    def _sweep(self) -> bool:
        """Go on measuring, and say whether a sweep has ended."""
        settings = self._settings
        if self._sent_points is None:
            self._begin_next()
        levels = self._measured_dbm()
        ended = len(levels) == settings.points
        if not (ended or self._model.any_points or self._model.plus):
            return False
        if settings.calculator == MAX_HOLD and self._held_dbm is not None:
            levels = np.maximum(levels, self._held_dbm[: len(levels)])
        gain_db = 0 if self._model.adds_stage_gain else STAGE_GAINS_DB[settings.input_stage]
        if len(new := levels[self._sent_points :]):
            self._outgoing += b"" if self._sent_points else self._sweep_header()
            self._outgoing += np.clip(np.rint(-2 * (new + gain_db)), 0, 255).astype("u1").tobytes()
            self._sent_points = len(levels)
        if ended:
            self._outgoing += b"\r\n"
            self._held_dbm, self._sent_points = levels, None
            self.sent += 1
            if self._dumps_screen and self.sent % SCREEN_EVERY == 1:
                self._outgoing += b"$D" + b"#$\r\n" * 256 + b"\r\n"
        return ended

    def _begin_next(self) -> None:
        settings, own = self._settings, self._own
        steps = np.arange(settings.points, dtype=np.float64)
        frequency_hz = settings.start_khz * 1e3 + settings.step_hz * steps
        point_s = 3.3e-3 if self._model.any_points else 188e-3 / CLASSIC_POINTS
        seconds = max(settings.points * point_s, 1.6 * settings.points * settings.step_hz / 600e6)
        recorded = settings.points == own.points and settings.step_hz <= 1.01 * own.step_hz
        self._begin_sweep(frequency_hz, seconds, as_recorded=recorded and self._keeps_pace)
        self._sent_points = 0

    def _sweep_header(self) -> bytes:
        points = self._settings.points
        if points < 256:
            return b"$S" + bytes([points])
        if self._model.plus or points % 16:
            return b"$z" + points.to_bytes(2, "big")
        return b"$s" + bytes([points // 16 % 256])

    def _next_command(self) -> bytes:
        received = self._received
        del received[: received.find(b"#") if b"#" in received else len(received)]
        if len(received) < 2 or len(received) < received[1] <= RECEIVE_BUFFER_BYTES:
            return b""
        command = bytes(received[2 : received[1]])
        del received[: max(received[1], 1)]
        return command

    def _obey(self, command: bytes) -> None:
        settings, boards = self._settings, self._model.boards
        if command == b"C0":
            self._streaming = True
            self._outgoing += self._identity_lines() + self._config_lines()
        elif command == b"CH":
            self._streaming = False
        elif command in (b"D0", b"D1"):
            self._dumps_screen = command == b"D1"
        elif len(command) == 3 and command.startswith(b"C+"):
            self._settings = replace(settings, calculator=command[2])
            self._outgoing += b"#C+%c\r\n" % command[2]
        elif command in (b"CM\0", b"CM\1") and command[2] < len(boards):
            if command[2] != settings.board:
                lowest_khz = boards[command[2]].min_khz
                self._tune(replace(settings, board=command[2]), lowest_khz, 10_000)
        elif found := re.fullmatch(rb"C2-F:(\d{7}),(\d{7}),[-\d]{4},[-\d]{4}", command):
            self._tune(settings, int(found[1]), int(found[2]) - int(found[1]))
        elif self._model.any_points and re.fullmatch(rb"CJ.|Cj..", command, re.DOTALL):
            count = int.from_bytes(command[2:], "big")
            points = max(CLASSIC_POINTS, 16 * (count + 1) if len(command) == 3 else count)
            self._tune(replace(settings, points=points), self._own.start_khz, 10_000)
            self._deaf_until = self._clock() + RESIZING_S * self._model.plus / self._speed

    def _tune(self, settings: _RfExplorerSettings, start_khz: int, span_khz: int) -> None:
        steps = settings.points - self._model.plus
        step_hz = min(span_khz, self._max_span_khz(settings)) * 1000 // steps
        settings = replace(settings, start_khz=start_khz, step_hz=step_hz)
        if settings != self._settings:
            self._settings, self._held_dbm, self._streaming = settings, None, True
            self._outgoing += self._config_lines()

    def _max_span_khz(self, settings: _RfExplorerSettings) -> int:
        """Whatever the walk was recorded with is possible."""
        own = self._own
        most_khz = self._model.boards[settings.board].max_span_khz
        if self._model.plus and settings.points > CLASSIC_POINTS:
            most_khz = min(most_khz, WIDEST_STEP_KHZ * (settings.points - 1))
        recorded = self._keeps_pace and settings.points == own.points
        return max(most_khz, ceil(own.step_hz * own.points / 1000) * recorded)

    def _identity_lines(self) -> bytes:
        main, expansion, *_ = *(board.code for board in self._model.boards), 255
        firmware = b"03.39" if self._model.plus else b"01.33"
        lines = [b"RF Explorer %b 21-Jun-22" % firmware, b"#Sn0123456789ABCDEF", b"#CAL:11"]
        lines += [b"#C2-M:%03d,%03d,%b" % (main, expansion, firmware), b"#QA:0", b""]
        return b"\r\n".join(lines)

    def _config_lines(self) -> bytes:
        settings = self._settings
        board = self._model.boards[settings.board]
        config = b"#C2-F:%07d,%07d,-010,-120,%04d,%d,000,%07d,%07d,%07d,%05d,%04d,%03d\r\n" % (
            settings.start_khz,
            settings.step_hz,
            settings.points,
            settings.board,
            board.min_khz,
            board.max_khz,
            self._max_span_khz(settings),
            min(max(settings.step_hz // 800, 3), 600),
            settings.offset_db,
            settings.calculator,
        )
        return config + b"#a%d\r\nDSP:0\r\n" % settings.input_stage
