"""Pseudo-terminals for the stand-ins, and single keys from a real terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sightwalk.core.errors import InstrumentError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl
    import select
    import termios
    import tty


class Pty:
    """The instrument's end of a serial port that is found at `link` until it is closed."""

    FIRST_BAUD = 38_400 if sys.platform == "linux" else 9600

    def __init__(self, link: Path) -> None:
        if sys.platform == "win32":
            raise InstrumentError("Windows has no pseudo-terminals. Replay the file instead.")
        if os.path.lexists(link):
            raise InstrumentError(f"{link} already exists. Delete it, or choose another path.")
        self._link = link
        self._own, self._port = os.openpty()
        tty.setraw(self._port)
        os.set_blocking(self._own, False)
        try:
            link.symlink_to(os.ttyname(self._port))
        except OSError:
            self._close_ends()
            raise

    def give_up_reads_after(self, seconds: float) -> None:
        """Make a read at the far end return nothing, once it has waited this long."""
        modes = termios.tcgetattr(self._port)
        modes[-1][termios.VMIN], modes[-1][termios.VTIME] = 0, round(10 * seconds)
        termios.tcsetattr(self._port, termios.TCSANOW, modes)

    def read(self) -> bytes:
        with suppress(BlockingIOError):
            return os.read(self._own, 4096)
        return b""

    def write(self, data: bytes | bytearray) -> int:
        with suppress(BlockingIOError):
            return os.write(self._own, data)
        return 0

    def is_at(self, baud: int) -> bool:
        """Whether the far end has set this rate. Until it sets one, it is at FIRST_BAUD."""
        return bool(termios.tcgetattr(self._port)[5] == getattr(termios, f"B{baud}", baud))

    def has_unread(self) -> bool:
        return any(fcntl.ioctl(self._port, termios.FIONREAD, bytes(4)))

    def close(self) -> None:
        self._link.unlink(missing_ok=True)
        self._close_ends()

    def _close_ends(self) -> None:
        os.close(self._own)
        os.close(self._port)


@contextmanager
def single_keys() -> Iterator[Callable[[], bytes] | None]:
    """Yield a call that gives the keys pressed since the last, or None with no keyboard."""
    if sys.platform == "win32":
        yield (lambda: msvcrt.getch() if msvcrt.kbhit() else b"") if os.isatty(0) else None
    elif not _owns_terminal():
        yield None
    else:
        before = termios.tcgetattr(0)
        tty.setcbreak(0)
        try:
            yield _waiting_keys
        finally:
            with suppress(termios.error):  # the terminal may have been closed
                termios.tcsetattr(0, termios.TCSAFLUSH, before)


def _owns_terminal() -> bool:
    """A job in the background is stopped if it touches the terminal."""
    with suppress(OSError):
        return os.tcgetpgrp(0) == os.getpgrp()
    return os.isatty(0)


def _waiting_keys() -> bytes:
    with suppress(OSError):
        if _owns_terminal() and select.select([0], [], [], 0)[0]:
            return os.read(0, 256)
    return b""
