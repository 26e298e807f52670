"""Choosing the radio and the analyzer. Nothing is opened until the user asks."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QWidget
from shiboken6 import isValid

from sightwalk.core.capture.analyzers.driver import TOO_SLOW_TO_WALK_S
from sightwalk.core.capture.analyzers.registry import estimate_sweeps
from sightwalk.core.capture.diagnostics.discovery import FoundInstrument, discover
from sightwalk.core.capture.health import Health
from sightwalk.core.capture.setup import BANDS, MAX_POINTS, RESOLUTIONS_KHZ, Setup, SweepSettings
from sightwalk.core.capture.sources.factory import is_stored
from sightwalk.core.errors import InstrumentError
from sightwalk.core.measurements import Stream, format_address
from sightwalk.core.radios.registry import RADIOS
from sightwalk.core.wording import metres
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.widgets.basics import button, card, column, form, label, named, row, say
from sightwalk.gui.widgets.dialogs import Dialog, ask_open
from sightwalk.gui.widgets.fields import NumberField

_OWN_RANGE, _CUSTOM = "As the analyzer is set", "Custom"
_WALKING_M_PER_S = 1.2  # a judgement
_HINTS = {
    Stream.CSI: "The list has examples to fill in.",
    Stream.SPECTRUM: "You can type a serial port. "
    "Sightwalk writes to a port only once you have chosen it.",
}


def _examples(stream: Stream) -> dict[str, str]:
    """Give sources to fill in, each with what it is for."""
    examples: dict[str, str] = {}
    for radio in RADIOS if stream is Stream.CSI else ():
        if radio.bauds:
            examples[f"{radio.name}:PORT"] = (
                f"An {radio.title} on a serial port, such as /dev/ttyUSB0 or COM3. "
                "Its baud rate is found by listening, unless you add one, as in @921600."
            )
        for address, sender in radio.network_examples.items():
            own = "" if "0.0.0.0" in address else " Put in this computer's own address."
            examples[address] = f"{radio.instrument} in another machine, by {sender}.{own}"
    return examples


class SourceField(QWidget):
    """A source, chosen from what was found or typed, with what is known about it."""

    def __init__(self, stream: Stream, source: str) -> None:
        super().__init__()
        self._stream = stream
        self._found: dict[str, FoundInstrument] = {}
        self._examples = _examples(stream)
        self.choice = QComboBox(editable=True)
        self.choice.setEditText(source)
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.setFocusProxy(self.choice)
        if typed := self.choice.lineEdit():
            typed.setPlaceholderText("None")
        self.about = label("", "muted", wrap=True)
        self.about.setMinimumHeight(32)
        self.about.setAlignment(Qt.AlignmentFlag.AlignTop)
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
        self.choice.addItems([*dict.fromkeys([source, *self._found, "", *self._examples])])
        self._describe()

    async def _browse(self) -> None:
        if path := await ask_open(self.window(), "Replay a file", Path.home()):
            self.choice.setEditText(str(path))

    def _describe(self) -> None:
        chosen = self._found.get(self.source)
        names = "; ".join(each.name for each in self._found.values())
        listing = f"Found: {names}." if names else "None was found on this computer."
        about = self._examples.get(self.source) or f"{listing} {_HINTS[self._stream]}"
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
        self.listen = button("Identify by listening", lambda: Tasks.of(self).start(self._listen()))
        self.listen.setToolTip("Opens each free USB serial port, listens, and writes nothing.")
        super().__init__(
            parent,
            "Connect instruments",
            "Connect",
            card("Wi-Fi radio", form({"Source": self.csi, "Transmitter": self.transmitter})),
            card("Spectrum analyzer", analyzer_form),
        )
        self.buttons.insertWidget(0, button("Look again", self._look))
        self.buttons.insertWidget(1, self.listen)
        self.setMinimumWidth(760)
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
        self.points = named(NumberField(None, MAX_POINTS, unset="Automatic"), "Points")
        self.resolution = named(QComboBox(), "Resolution")
        self.resolution.addItem("Automatic", None)
        for khz in RESOLUTIONS_KHZ:
            self.resolution.addItem(f"{khz:g} kHz (tinySA)", khz)
        self.sweep_time = label("", "muted", wrap=True)
        self.sweep_time.setMinimumHeight(32)
        self.sweep_time.setAlignment(Qt.AlignmentFlag.AlignTop)
        shown = sweep or next(iter(BANDS.values()))
        self._show_range(shown)
        self.points.setValue(shown.points or 0)
        self.resolution.setCurrentIndex(max(0, self.resolution.findData(shown.resolution_khz)))
        plain = replace(shown, points=None, resolution_khz=None)
        band_name = next((name for name, band in BANDS.items() if band == plain), _CUSTOM)
        self.band.currentTextChanged.connect(self._follow_band)
        self.band.setCurrentText(_OWN_RANGE if self._before.analyzer and not sweep else band_name)
        self._follow_band(self.band.currentText())
        fields: dict[str, QWidget | QLayout] = {
            "Port": self.analyzer,
            "Band": self.band,
            "Range": row(
                (named(self.start, "Start"), 1), label("to"), (named(self.stop, "Stop"), 1)
            ),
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
        self._show_found(discover())

    async def _listen(self) -> None:
        """Fill in each empty field with what is heard."""
        self.listen.setEnabled(False)
        in_use = self._before.csi, self._before.analyzer
        found = await asyncio.to_thread(discover, listening=True, in_use=in_use)
        if not isValid(self):  # it was closed meanwhile
            return
        self.listen.setEnabled(True)
        for each in found:
            field = self.csi if each.stream is Stream.CSI else self.analyzer
            if each.heard and not field.source:
                field.choice.setEditText(each.source)
        self._show_found(found)

    def _show_found(self, found: Sequence[FoundInstrument]) -> None:
        self.csi.show_found(found)
        self.analyzer.show_found(found)


def _transmitters(chosen: int | None, health: Health) -> QComboBox:
    choice = QComboBox()
    choice.addItem("The campaign's, or else the one heard most", None)
    heard = {**({chosen: 0} if chosen else {}), **health.csi.transmitters}
    heard.pop(0, None)  # some radios give no address
    for address, packets in heard.items():
        choice.addItem(f"{format_address(address)}  ({packets:,} packets)", address)
    choice.setCurrentIndex(int(bool(chosen)))
    return choice
