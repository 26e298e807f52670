"""What a walk needs of the laptop: its battery's state, its speaker, and that it stays awake."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LOW_PERCENT, LOW_S = 10, 900  # judgements: enough left to finish a walk


@dataclass(frozen=True)
class Battery:
    percent: float
    seconds_left: float | None  # unknown while plugged in, and for a while after
    plugged_in: bool

    @property
    def charge(self) -> str:
        return f"{self.percent:.0f}%"

    @property
    def low(self) -> bool:
        short = self.seconds_left is not None and self.seconds_left < LOW_S
        return not self.plugged_in and (short or self.percent < LOW_PERCENT)


def read_battery() -> Battery | None:
    """Give None on a computer that has none."""
    import psutil  # not needed until the window is up

    try:
        state = psutil.sensors_battery()
    except OSError:  # Linux with no power supplies listed at all
        return None
    if state is None:
        return None
    left_s = float(state.secsleft) if state.secsleft > 0 else None
    return Battery(state.percent, left_s, bool(state.power_plugged))


_PLAYERS = ("paplay", "pw-play", "aplay", "afplay")
_SYSTEMD = ["systemd-inhibit", "--who=Sightwalk", "--why=Recording a walk"]
_INHIBITORS = (
    [*_SYSTEMD, "--what=idle:sleep:handle-lid-switch"],
    [*_SYSTEMD, "--what=idle"],  # a site's policy may allow no more
    ["caffeinate", "-di"],
)


class Speaker:
    """Plays WAV files through the system's player, without waiting for them."""

    def __init__(self) -> None:
        self._player = next(filter(None, map(shutil.which, _PLAYERS)), None)
        self._playing: list[subprocess.Popen[bytes]] = []

    @property
    def available(self) -> bool:
        return sys.platform == "win32" or self._player is not None

    def play(self, path: Path) -> None:
        if sys.platform == "win32":
            import winsound

            winsound.PlaySound(str(path), winsound.SND_FILENAME | winsound.SND_ASYNC)
        elif self._player:
            self._playing = [player for player in self._playing if player.poll() is None]
            if len(self._playing) < 4:  # a stuck sound server must not collect processes
                self._playing.append(_start([self._player, str(path)], subprocess.DEVNULL))

    def close(self) -> None:
        for player in self._playing:
            player.kill()
            player.wait()
        self._playing.clear()


@contextmanager
def kept_awake() -> Iterator[None]:
    """Hold off sleep, where the system allows it. The hold ends with this process at the latest."""
    if sys.platform == "win32":
        import ctypes

        continuous, system_and_display = 0x80000000, 0x3
        ctypes.windll.kernel32.SetThreadExecutionState(continuous | system_and_display)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetThreadExecutionState(continuous)
    elif inhibitor := _sleep_inhibitor():
        # `cat` runs until its input closes, which happens however this process ends.
        with _start([*inhibitor, "cat"], subprocess.PIPE):
            yield
    else:
        yield


def can_keep_awake() -> bool:
    return sys.platform == "win32" or _sleep_inhibitor() is not None


@cache
def _sleep_inhibitor() -> list[str] | None:
    """Find a program that holds off sleep while it runs another, by trying each."""
    for inhibitor in _INHIBITORS:
        if shutil.which(inhibitor[0]):
            with _start([*inhibitor, "true"], subprocess.DEVNULL) as trial:
                with suppress(subprocess.TimeoutExpired):
                    if trial.wait(2) == 0:
                        return inhibitor
                trial.kill()
    return None


def _start(command: list[str], stdin: int) -> "subprocess.Popen[bytes]":
    environment = dict(os.environ)
    if getattr(sys, "frozen", False):  # PyInstaller points this at the bundled libraries
        environment["LD_LIBRARY_PATH"] = environment.get("LD_LIBRARY_PATH_ORIG", "")
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=stdin, stdout=quiet, stderr=quiet, env=environment)
