"""The tinySA's serial shell: commands as bytes, and bytes as replies and scans."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

PROMPT = b"ch> "
MAX_REPLY_BYTES = 2048
MAX_SCAN_POINTS = 1 << 16

_END_OF_TEXT = re.compile(rb"ch> |\r\n\{")
_POINTS = re.compile(rb"(?:x..)*+", re.DOTALL)
_SOME_POINTS = re.compile(rb"(?:x.[\x00-\x1f]){4}", re.DOTALL)
_POINT = np.dtype([("x", "u1"), ("level", "<i2")])  # signed: a level under -zero wraps


def command(text: str) -> bytes:
    return text.encode("ascii") + b"\r"


def scan_command(start_hz: int, stop_hz: int, points: int) -> str:
    return f"scanraw {start_hz} {stop_hz} {points}"


def holds_points(data: bytes) -> bool:
    """Whether these bytes seem to be from the middle of a scan."""
    return bool(_SOME_POINTS.search(data))


def scan_frequency_hz(start_hz: int, stop_hz: int, points: int) -> NDArray[np.float64]:
    """Give the frequencies that a scan measures. The stop is never one of them."""
    return start_hz + (stop_hz - start_hz) // points * np.arange(points, dtype=np.float64)


@dataclass(frozen=True)
class Reply:
    """The text before a prompt. It starts with the echo of the command, unless it ends a scan."""

    lines: tuple[str, ...]

    def answer_to(self, command: str) -> tuple[str, ...] | None:
        """Give the lines after this command's echo. A scan that has lost its brace is none."""
        echo, *answer = self.lines or ("",)
        is_text = all(line.isascii() and line.isprintable() for line in answer)
        return tuple(answer) if echo.endswith(command) and is_text else None


@dataclass(frozen=True)
class Scan:
    """A touch on the screen cuts a scan short, and then no prompt follows."""

    points: bytes

    def __len__(self) -> int:
        return len(self.points) // _POINT.itemsize

    def power_dbm(self, zero_db: int) -> NDArray[np.float32]:
        return np.asarray(np.frombuffer(self.points, _POINT)["level"] / 32 - zero_db, np.float32)


class ShellParser:
    """Finds replies and scans. Binary levels hold any byte, so a scan is read in threes."""

    def __init__(self) -> None:
        self.rejects = 0
        self._buffer = bytearray()
        self._scanned: int | None = None  # bytes of whole points, while inside a scan

    def feed(self, data: bytes) -> list[Reply | Scan]:
        self._buffer += data
        frames: list[Reply | Scan] = []
        while self._read_text(frames) if self._scanned is None else self._read_scan(frames):
            pass
        return frames

    def _read_text(self, frames: list[Reply | Scan]) -> bool:
        found = _END_OF_TEXT.search(self._buffer)
        if not found:
            del self._buffer[: -MAX_REPLY_BYTES - len(PROMPT)]
            return False
        if found[0] == PROMPT:
            text = self._buffer[: found.start()][-MAX_REPLY_BYTES:].decode("ascii", "replace")
            frames.append(Reply(tuple(line for line in re.split("\r?\n", text) if line)))
        else:
            self._scanned = 0
        del self._buffer[: found.end()]
        return True

    def _read_scan(self, frames: list[Reply | Scan]) -> bool:
        most = MAX_SCAN_POINTS * _POINT.itemsize
        found = _POINTS.match(self._buffer, self._scanned or 0, most)
        assert found
        self._scanned = end = found.end()
        following = self._buffer[end : end + 1]
        if not following or (following == b"x" and end < most):
            return False
        if following == b"}":
            frames.append(Scan(bytes(self._buffer[:end])))
            end += 1
        else:
            self.rejects += 1
        del self._buffer[:end]
        self._scanned = None
        return True
