"""Hot and cold: one device's power, with a tone, for walking towards it."""

from collections import deque
from collections.abc import Sequence
from math import isfinite
from statistics import median

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QProgressBar, QWidget

from sightwalk.core.interference.results import Detection
from sightwalk.core.measurements import Unit
from sightwalk.gui.services.sounds import Sounds
from sightwalk.gui.widgets.basics import column, label, row
from sightwalk.gui.widgets.choices import NarrowChoice
from sightwalk.gui.widgets.power_bars import strength

CHANGE_DB = 2.5  # less than this is fading, not walking


def trend(readings_dbm: Sequence[float]) -> str:
    """Compare the newer half of the readings with the older."""
    half = len(readings_dbm) // 2
    change_db = median(readings_dbm[-half:]) - median(readings_dbm[:half]) if half > 1 else 0
    return (
        "▲ Hotter" if change_db > CHANGE_DB else "▼ Colder" if change_db < -CHANGE_DB else "Steady"
    )


class HotColdMeter(QWidget):
    def __init__(self, sounds: Sounds) -> None:
        super().__init__()
        self._sounds = sounds
        self._readings_dbm: deque[float] = deque(maxlen=10)
        self.device = NarrowChoice(placeholder="Choose a device")
        self.device.currentTextChanged.connect(self._readings_dbm.clear)
        self.device.textActivated.connect(lambda name: setattr(self, "_chosen", name))
        self._chosen = ""  # by the user
        self.tone = QCheckBox("Tone")
        self.power, self.trend = label("", "figure"), label("", "title")
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self._beeper = QTimer(self, interval=600)
        self._beeper.timeout.connect(self._beep)
        self.tone.toggled.connect(lambda on: self._beeper.start() if on else self._beeper.stop())
        top = row((self.device, 1), self.tone)
        self.setLayout(column(top, row((self.power, 1), self.trend), self._bar))
        self.show_detection(None)

    def show_detection(self, detection: Detection | None, unit: Unit = Unit.DBM) -> None:
        if detection:
            self._offer(detection)
        name = self.device.currentText()
        device = detection[name] if detection and name else None
        if device and isfinite(device.recent_dbm):
            self._readings_dbm.append(device.recent_dbm)
            self.power.setText(f"{device.recent_dbm:.0f} {unit}")
            self.trend.setText(trend(list(self._readings_dbm)))
            self._bar.setValue(round(1000 * strength(device.recent_dbm)))
        else:
            self._readings_dbm.clear()
            self.power.setText("Not heard" if device else "–")
            self.trend.clear()
            self._bar.setValue(0)

    def _offer(self, detection: Detection) -> None:
        """List the devices. Follow the strongest until the user chooses one or starts a hunt."""
        names = [device.name for device in sorted(detection.devices, key=lambda d: d.generic)]
        if names != [self.device.itemText(index) for index in range(self.device.count())]:
            chosen = self.device.currentText()
            self.device.clear()
            self.device.addItems(names)
            self.device.setCurrentIndex(names.index(chosen) if chosen in names else -1)
        if self._chosen in names:
            self.device.setCurrentText(self._chosen)
        elif detection.present and not self.tone.isChecked():
            self.device.setCurrentText(min(detection.present, key=lambda d: d.generic).name)

    def _beep(self) -> None:
        if self._readings_dbm:
            warmth = strength(self._readings_dbm[-1])
            self._sounds.play_meter(warmth)
            self._beeper.setInterval(round(800 - 600 * warmth))
