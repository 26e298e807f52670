"""A sound for everything that matters while the technician's eyes are on the corridor."""

import wave
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtWidgets import QApplication

from sightwalk.core.system.laptop import Speaker

_RATE_HZ = 22_050

Tune = tuple[tuple[int, int], ...]  # notes of (Hz, ms); 0 Hz is a rest


class Sound(Enum):
    LOS = ((660, 70), (990, 110))  # rising
    NLOS = ((660, 70), (392, 130))  # falling
    UNLABELLED = ((523, 50), (0, 50), (523, 50))
    SLEPT = UNLABELLED
    POINT = ((1319, 60),)
    POINT_UNDONE = ((1319, 50), (0, 40), (659, 50))
    NOTE = ((1568, 40), (0, 30), (1976, 70))
    DWELL_DONE = ((1047, 60), (1319, 60), (1568, 140))
    STARTED = ((392, 90), (523, 90), (659, 90), (784, 180))
    STOPPED = ((784, 90), (659, 90), (523, 90), (392, 180))
    REFUSED = ((180, 220),)
    ALARM = ((1760, 130), (1245, 130), (1760, 130), (1245, 130))
    NOT_HEARD = ((294, 160), (0, 80), (294, 160))
    WARNING = ((880, 90), (0, 60), (880, 90), (0, 60), (880, 90))


class Sounds:
    def __init__(self) -> None:
        self.muted = False
        self._speaker = Speaker()
        self._folder = TemporaryDirectory(prefix="sightwalk-sounds-")

    @property
    def available(self) -> bool:
        return self._speaker.available

    def mute(self, muted: bool) -> None:
        self.muted = muted

    def play(self, sound: Sound) -> None:
        if not self.muted or sound is Sound.ALARM:
            self._play(sound.name, sound.value)

    def play_meter(self, warmth: float) -> None:
        """Beep higher as `warmth` goes from 0 to 1, over three octaves in semitones."""
        pitch_hz = round(262 * 2 ** (round(36 * warmth) / 12))
        self._play(str(pitch_hz), ((pitch_hz, 90),))

    def close(self) -> None:
        self._speaker.close()
        self._folder.cleanup()

    def _play(self, name: str, tune: Tune) -> None:
        path = Path(self._folder.name, f"{name}.wav")
        try:
            if not path.exists():
                _write(path, tune)
            self._speaker.play(path)
        except OSError:  # a full disk is just when the alarm is needed
            path.unlink(missing_ok=True)
        if not (self.available and path.exists()):
            QApplication.beep()


def _write(path: Path, tune: Tune) -> None:
    notes = []
    for pitch_hz, length_ms in tune:
        time_s = np.arange(_RATE_HZ * length_ms // 1000) / _RATE_HZ
        fade = np.minimum(1, np.minimum(time_s, time_s[::-1]) / 0.008)  # or it clicks
        notes.append(24_000 * fade * np.sin(2 * np.pi * pitch_hz * time_s))
    with path.open("wb") as file, wave.open(file, "wb") as sound:
        sound.setparams((1, 2, _RATE_HZ, 0, "NONE", ""))
        sound.writeframes(np.concatenate(notes).astype("<i2").tobytes())
