"""Choosing the card and the analyzer. Nothing is opened until the user presses Connect."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QWidget

from sightwalk.core.capture.analyzers.driver import TOO_SLOW_TO_WALK_S
from sightwalk.core.capture.analyzers.registry import estimate_sweeps
from sightwalk.core.capture.diagnostics.discovery import FoundInstrument, discover
from sightwalk.core.capture.health import Health
from sightwalk.core.capture.setup import BANDS, MAX_POINTS, RESOLUTIONS_KHZ, Setup, SweepSettings
from sightwalk.core.capture.sources.factory import is_stored
from sightwalk.core.errors import InstrumentError
from sightwalk.core.measurements import Stream, format_address
from sightwalk.core.wording import metres
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.widgets.basics import STRETCH, button, card, column, form, label, row, say
from sightwalk.gui.widgets.dialogs import Dialog, ask_open
from sightwalk.gui.widgets.fields import NumberField

_OWN_RANGE, _CUSTOM = "As the analyzer is set", "Custom"
_WALKING_M_PER_S = 1.2  # a judgement
_HINTS = {
    Stream.CSI: "You can type udp://ADDRESS:PORT or tcp://ADDRESS:6767 with this computer's "
    "address, to listen for a card in another machine.",
    Stream.SPECTRUM: "You can type a serial port. "
    "Sightwalk writes to a port only once you have chosen it.",
}


class SourceField(QWidget):
    """A source, chosen from what was found or typed, with what is known about it."""

    def __init__(self, stream: Stream, source: str) -> None:
        super().__init__()
        self._stream = stream
        self._found: dict[str, FoundInstrument] = {}
        self.choice = QComboBox(editable=True)
        self.choice.setEditText(source)
        if typed := self.choice.lineEdit():
            typed.setPlaceholderText("None")
        self.about = label("", "muted", wrap=True)
        self.about.setMinimumHeight(52)
        self.choice.editTextChanged.connect(self._describe)
        replay = button("Replay a file…", lambda: Tasks.of(self).start(self._browse()))
        self.setLayout(column(row((self.choice, 1), replay), self.about, spacing=4))

    @property
    def source(self) -> str:
        return self.choice.currentText().strip()

    def show_found(self, found: Sequence[FoundInstrument]) -> None:
        source = self.source
        self._found = {each.source: each for each in found if each.stream == self._stream}
        self.choice.clear()
        self.choice.addItems([*dict.fromkeys([source, *self._found, ""])])
        self._describe()

    async def _browse(self) -> None:
        if path := await ask_open(self.window(), "Replay a file", Path.home()):
            self.choice.setEditText(str(path))

    def _describe(self) -> None:
        chosen = self._found.get(self.source)
        names = "; ".join(each.name for each in self._found.values())
        listing = f"Found: {names}." if names else "None was found on this computer."
        about = f"{listing} {_HINTS[self._stream]}"
        if chosen:
            about = f"{chosen.name}. {chosen.problem}" if chosen.problem else chosen.name
        say(self.about, about, "alarm" if chosen and chosen.problem else "muted")


class ConnectDialog(Dialog):
    def __init__(self, parent: QWidget, setup: Setup, health: Health) -> None:
        self._before = setup
        self._connected = health.spectrum.details
        self.csi = SourceField(Stream.CSI, setup.csi)
        self.analyzer = SourceField(Stream.SPECTRUM, setup.analyzer)
        self.transmitter = _transmitters(setup.transmitter, health)
        analyzer_form = self._analyzer_form(setup.sweep)
        super().__init__(
            parent,
            "Connect instruments",
            "Connect",
            card("Wi-Fi card", form({"Source": self.csi, "Transmitter": self.transmitter})),
            card("Spectrum analyzer", analyzer_form),
            row(button("Look again", self._look), STRETCH),
        )
        self.setMinimumWidth(620)
        self._look()
        for changed in (
            self.analyzer.choice.editTextChanged,
            self.band.currentTextChanged,
            self.resolution.currentTextChanged,
            *(field.valueChanged for field in (self.start, self.stop, self.points)),
        ):
            changed.connect(self._show_sweep_time)
        self._show_sweep_time()

    def setup(self) -> Setup:
        sources = self.csi.source, self.analyzer.source
        # A walk is marked as simulated for as long as either stand-in is in it.
        simulated = self._before.simulated and any(
            source and source in (self._before.csi, self._before.analyzer) for source in sources
        )
        return Setup(*sources, self._sweep(), self.transmitter.currentData(), simulated)

    def check(self) -> None:
        self.setup()

    def _sweep(self) -> SweepSettings | None:
        if self.band.currentText() == _OWN_RANGE:
            return None
        start_hz, stop_hz = self.start.value() * 1e6, self.stop.value() * 1e6
        points = int(self.points.value()) or None
        return SweepSettings(start_hz, stop_hz, points, self.resolution.currentData())

    def _show_sweep_time(self) -> None:
        try:
            say(self.sweep_time, *self._sweep_time())
        except InstrumentError as error:
            say(self.sweep_time, str(error), "alarm")

    def _sweep_time(self) -> tuple[str, str]:
        source = self.analyzer.source
        if is_stored(source):
            return "A replay keeps the file's own range and pace.", "muted"
        details = self._connected if source == self._before.analyzer else {}
        if not (estimates := estimate_sweeps(source, self._sweep(), details)):
            return "That follows its own settings, and shows once it is connected.", "muted"
        text = f"A sweep will take {', or '.join(map(str, estimates))}."
        slowest = max(estimates, key=lambda each: each.seconds)
        if slowest.seconds <= TOO_SLOW_TO_WALK_S:
            return text, "muted"
        apart = metres(slowest.seconds * _WALKING_M_PER_S)
        advice = f"Slow: up to {apart} between sweeps at walking pace. Choose {slowest.cure}."
        return f"{text} {advice}", "warning"

    def _analyzer_form(self, sweep: SweepSettings | None) -> QFormLayout:
        self.band = QComboBox()
        self.band.addItems([*BANDS, _CUSTOM, _OWN_RANGE])
        self.start, self.stop = (NumberField(None, 9999, unit="MHz", decimals=3) for _ in range(2))
        self.points = NumberField(None, MAX_POINTS, unset="Automatic")
        self.resolution = QComboBox()
        self.resolution.addItem("Automatic", None)
        for khz in RESOLUTIONS_KHZ:
            self.resolution.addItem(f"{khz:g} kHz (tinySA)", khz)
        self.sweep_time = label("", "muted", wrap=True)
        self.sweep_time.setMinimumHeight(52)
        self.sweep_time.setAlignment(Qt.AlignmentFlag.AlignTop)
        shown = sweep or next(iter(BANDS.values()))
        self._show_range(shown)
        self.points.setValue(shown.points or 0)
        self.resolution.setCurrentIndex(max(0, self.resolution.findData(shown.resolution_khz)))
        plain = replace(shown, points=None, resolution_khz=None)
        named = next((name for name, band in BANDS.items() if band == plain), _CUSTOM)
        self.band.currentTextChanged.connect(self._follow_band)
        self.band.setCurrentText(_OWN_RANGE if self._before.analyzer and not sweep else named)
        self._follow_band(self.band.currentText())
        fields: dict[str, QWidget | QLayout] = {
            "Port": self.analyzer,
            "Band": self.band,
            "Range": row((self.start, 1), label("to"), (self.stop, 1)),
            "Points": row((self.points, 1), label("Resolution"), (self.resolution, 1)),
            "Sweep time": self.sweep_time,
        }
        return form(fields)

    def _follow_band(self, name: str) -> None:
        if name in BANDS:
            self._show_range(BANDS[name])
        for field in (self.start, self.stop):
            field.setEnabled(name == _CUSTOM)
        for setting in (self.points, self.resolution):
            setting.setEnabled(name != _OWN_RANGE)

    def _show_range(self, sweep: SweepSettings) -> None:
        self.start.setValue(sweep.start_hz / 1e6)
        self.stop.setValue(sweep.stop_hz / 1e6)

    def _look(self) -> None:
        found = discover()
        self.csi.show_found(found)
        self.analyzer.show_found(found)


def _transmitters(chosen: int | None, health: Health) -> QComboBox:
    choice = QComboBox()
    choice.addItem("The campaign's, or else the one heard most", None)
    heard = {**({chosen: 0} if chosen else {}), **health.csi.transmitters}
    for address, packets in heard.items():
        choice.addItem(f"{format_address(address)}  ({packets:,} packets)", address)
    choice.setCurrentIndex(int(bool(chosen)))
    return choice
