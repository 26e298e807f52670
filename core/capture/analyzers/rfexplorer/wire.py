"""The RF Explorer's serial protocol: commands as bytes, and bytes as frames."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BAUD = 500_000
EARLY_END = b"\xff\xfe\xff\xfe\x00"  # replaces the rest of an abandoned sweep
MAX_OTHER_FRAME_BYTES = 4200

_BANNER = b"(C) Ariel Rocholl "
_FRAME_START = re.compile(rb"[#$(D]")
_NOT_TEXT = re.compile(rb"[^ -~\r\n]")
_LINE = re.compile(rb"#C\+.|[#(D][^#$(\x00-\x1f\x7f-\xff]{0,128}", re.DOTALL)
# A sweep that stalls, as for a menu, may be followed by a report with no early end between.
_INTERRUPTION = re.compile(re.escape(EARLY_END) + rb"|#C2-[MFf]:|\(C\) Ariel")
_INPUT_STAGES = (("direct", 0), ("30 dB attenuator", 30), ("LNA", -25), ("60 dB attenuator", 60))
_DSP_MODES = ("auto", "filter", "fast", "no image")
_IDENTITY = re.compile(rb"#C([23])-M:(\d{3}),(\d{3}),([\w.]+).*")
_CONFIG = re.compile(rb"#C2-[Ff]:((?:-?\d{1,8},){9,}-?\d{1,8})")


def command(body: bytes) -> bytes:
    return b"#" + bytes([len(body) + 2]) + body


REPORT = command(b"C0")  # also restarts the sweeps after a hold
HOLD = command(b"CH")
ANALYZER_MODE = command(b"CW0")
NORMAL_CALCULATOR = command(b"C+\x00")
NO_SCREEN_DUMPS = command(b"D0")


def choose_board(expansion: bool) -> bytes:
    return command(b"CM" + bytes([expansion]))


def set_points(points: int) -> bytes:
    if points % 16:
        return command(b"Cj" + points.to_bytes(2, "big"))
    return command(b"CJ" + bytes([points // 16 - 1]))


def set_range(start_hz: float, stop_hz: float) -> bytes:
    """The last two fields are the top and bottom of the unit's own display."""
    return command(b"C2-F:%07d,%07d,-010,-120" % (round(start_hz / 1e3), round(stop_hz / 1e3)))


@dataclass(frozen=True)
class UnitInfo:
    is_analyzer: bool  # or else a signal generator
    main_model: int
    expansion_model: int  # 255 for none
    firmware: str


@dataclass(frozen=True)
class Config:
    start_hz: int
    step_hz: int
    points: int
    expansion_active: bool
    mode: int
    min_hz: int
    max_hz: int
    max_span_hz: int
    resolution_khz: int | None  # from firmware 1.09
    offset_db: int
    calculator: int | None  # from firmware 1.12

    @property
    def frequency_hz(self) -> NDArray[np.float64]:
        return self.start_hz + self.step_hz * np.arange(self.points, dtype=np.float64)


@dataclass(frozen=True)
class Sweep:
    levels: bytes  # one for each point of the latest config

    def power_dbm(self, offset_db: float) -> NDArray[np.float32]:
        return (offset_db - np.frombuffer(self.levels, np.uint8) / 2).astype(np.float32)


@dataclass(frozen=True)
class Calculator:
    mode: int


@dataclass(frozen=True)
class InputStage:
    name: str
    gain_db: int | None  # to add, on the boards that do not add it themselves; None if unknown


@dataclass(frozen=True)
class Dsp:
    mode: str


@dataclass(frozen=True)
class Calibration:
    main: bool
    expansion: bool


@dataclass(frozen=True)
class Rebooted:
    pass


Frame = UnitInfo | Config | Sweep | Calculator | InputStage | Dsp | Calibration | Rebooted


class _IncompleteError(Exception):
    pass


class _JunkError(Exception):
    pass


class FrameParser:
    """Finds the frames in a stream that may start anywhere, and may have junk in it."""

    def __init__(self) -> None:
        self.rejects = 0
        self.sweeps_ended = 0  # whole, abandoned or spoilt
        self.in_sweep = False  # the latest bytes left one unfinished
        self._buffer = bytearray()
        self._points: int | None = None
        self._in_junk = False

    def feed(self, data: bytes) -> list[Frame]:
        self._buffer += data
        self.in_sweep = False
        frames = []
        while self._skip_to_frame():
            try:
                size, frame = self._binary() if self._buffer.startswith(b"$") else self._line()
            except _IncompleteError:
                break
            except _JunkError:
                self._reject()
                del self._buffer[:1]
                continue
            del self._buffer[:size]
            if frame:
                frames.append(frame)
                self._in_junk = False
            if isinstance(frame, Config):
                self._points = frame.points
        return frames

    def _skip_to_frame(self) -> bool:
        found = _FRAME_START.search(self._buffer)
        start = found.start() if found else len(self._buffer)
        if _NOT_TEXT.search(self._buffer, 0, start):
            self._reject()
        del self._buffer[:start]
        return bool(self._buffer)

    def _reject(self) -> None:
        # Opening the port lands inside a frame, so nothing counts before the first config.
        self.rejects += not self._in_junk and self._points is not None
        self._in_junk = True

    def _line(self) -> tuple[int, Frame | None]:
        found = _LINE.match(self._buffer)
        assert found
        self._expect_line_end(found.end())
        return found.end() + 2, _parse_line(bytes(found[0]))

    def _binary(self) -> tuple[int, Frame | None]:
        if len(self._buffer) < 4:
            raise _IncompleteError
        kind, first, second = self._buffer[1:4]
        sweep_layouts = {
            ord("S"): (3, first),
            ord("s"): (3, 16 * first or 4096),
            ord("z"): (4, 256 * first + second),
        }
        if kind not in sweep_layouts:
            size = _other_frame_bytes(kind, first, second)
            self._expect_line_end(size - 2)
            return size, None
        start, points = sweep_layouts[kind]
        if points != self._points:
            self.sweeps_ended += self._points is None  # with no config, a start is the only sign
            raise _JunkError
        return self._sweep(start, start + points)

    def _sweep(self, start: int, end: int) -> tuple[int, Frame | None]:
        cut = _INTERRUPTION.search(self._buffer, start, end + len(EARLY_END))
        whole = self._buffer[end : end + 2] == b"\r\n" and not cut
        if not (whole or cut) and len(self._buffer) < end + len(EARLY_END):
            self.in_sweep = True
            raise _IncompleteError
        self.sweeps_ended += 1
        if whole:
            return end + 2, Sweep(bytes(self._buffer[start:end]))
        if cut and cut[0] == EARLY_END:
            return cut.end(), None
        raise _JunkError

    def _expect_line_end(self, at: int) -> None:
        ending = self._buffer[at : at + 2]
        if ending != b"\r\n":
            raise _IncompleteError if b"\r\n".startswith(ending) else _JunkError


def _other_frame_bytes(kind: int, first: int, second: int) -> int:
    """Size the screen dumps, calibration tables, presets and the like, which are skipped."""
    size = {
        "D": 1028,
        "Z": 105,
        "q": first + 5,
        "P": first + 5,
        "Q": first + 256 * second + 6,
        "R": first + 256 * second + 6,
        "C": 16 * (second + 1) + 12 if first == ord("b") else second + 6,
    }.get(chr(kind))
    if size is None or size > MAX_OTHER_FRAME_BYTES:
        raise _JunkError
    return size


def _parse_line(line: bytes) -> Frame | None:
    if line.startswith(_BANNER):
        return Rebooted()
    if found := _IDENTITY.fullmatch(line):
        return UnitInfo(found[1] == b"2", int(found[2]), int(found[3]), found[4].decode())
    if found := _CONFIG.fullmatch(line):
        return _parse_config([int(field) for field in found[1].split(b",")])
    if found := re.fullmatch(rb"#C\+([0-5\x00-\x05])", line):  # as a digit, or as a raw byte
        return Calculator(found[1][0] & 0x0F)
    if found := re.fullmatch(rb"#a(\d)", line):
        stage = int(found[1])
        known = stage < len(_INPUT_STAGES)
        return InputStage(*_INPUT_STAGES[stage]) if known else InputStage(f"stage {stage}", None)
    if found := re.fullmatch(rb"DSP:([0-3])", line):
        return Dsp(_DSP_MODES[int(found[1])])
    if found := re.fullmatch(rb"#CAL:(\d)(\d)", line):
        return Calibration(found[1] == b"1", found[2] == b"1")
    return None


def _parse_config(fields: list[int]) -> Config:
    start_khz, step_hz, _, _, points, expansion, mode, min_khz, max_khz, span_khz, *later = fields
    if not (start_khz >= 0 and step_hz >= 0 and 0 < points < 1 << 16):
        raise _JunkError
    resolution_khz, offset_db, calculator, *_ = *later, None, None, None
    return Config(
        start_khz * 1000,
        step_hz,
        points,
        bool(expansion),
        mode,
        min_khz * 1000,
        max_khz * 1000,
        span_khz * 1000,
        resolution_khz,
        offset_db or 0,
        calculator,
    )
