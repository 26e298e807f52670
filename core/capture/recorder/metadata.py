"""Keeps one walk consistent with itself while its instruments come, go and change."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.capture.health import Health, StreamState
from sightwalk.core.capture.recorder.journal_worker import Entry
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Stream, Sweeps, WalkInfo, format_address
from sightwalk.core.measurements.sweeps import sweeps_at

_LEVEL_SETTINGS = {
    "offset_db": "offset in dB",
    "input_stage": "input stage",
    "resolution_khz": "resolution in kHz",
}


class WalkMetadata:
    def __init__(self, info: WalkInfo, origin: float, enter: Callable[[Entry], None]) -> None:
        self._info = info
        self._enter = enter
        self._newest_s = dict.fromkeys(Stream, origin)
        self._frequency_hz: NDArray[np.float64] | None = None
        self._transmitter: int | None = None

    @property
    def has_sweeps(self) -> bool:
        return self._frequency_hz is not None

    def in_order(self, stream: Stream, time_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """Keep a block from starting before the walk, or before the end of the last block."""
        time_s = np.maximum(time_s, self._newest_s[stream])
        self._newest_s[stream] = float(time_s[-1])
        return time_s

    def note_transmitter(self, transmitter: int | None) -> None:
        """A walk is of one link, so a change of transmitter holds for all of it."""
        if transmitter is None:
            return
        if self._transmitter not in (None, transmitter):
            self.update(transmitter=transmitter)
            self._warn(f"The transmitter changed to {format_address(transmitter)} during the walk.")
        self._transmitter = transmitter

    def on_walk_range(self, sweeps: Sweeps) -> Sweeps:
        """Should an analyzer come back with another range, give each bin its nearest reading."""
        if self._frequency_hz is None:
            self._frequency_hz = sweeps.frequency_hz
        wanted_hz, given_hz = self._frequency_hz, sweeps.frequency_hz
        if np.array_equal(wanted_hz, given_hz):
            return sweeps
        self._warn("The analyzer's range changed. Later sweeps were moved to the nearest bins.")
        return sweeps_at(sweeps, wanted_hz)

    def describe(self, setup: Setup, health: Health) -> None:
        """Note what the instruments are, as that becomes known."""
        instruments = dict(self._info.instruments)
        simulated, replayed = self._info.simulated, self._info.replayed
        for stream, source, status in (
            (Stream.CSI.value, setup.csi, health.csi),
            (Stream.SPECTRUM.value, setup.analyzer, health.spectrum),
        ):
            if status.state is not StreamState.OFF:
                found = {"instrument": status.instrument, "source": source, **status.details}
                self._warn_of_changes(instruments.get(stream, {}), found)
                instruments[stream] = {**instruments.get(stream, {}), **found}
                simulated, replayed = simulated or status.simulated, replayed or status.replayed
        self.update(instruments=instruments, simulated=simulated, replayed=replayed)
        if health.csi.received:
            self.update(radio=health.csi.radio, rssi_unit=health.csi.unit)
        if health.spectrum.received:
            self.update(spectrum_unit=health.spectrum.unit)

    def update(self, **changes: Any) -> None:
        if (info := replace(self._info, **changes)) != self._info:
            self._info = info
            self._enter(lambda journal: journal.update_info(**changes))

    def _warn_of_changes(self, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
        """Only the last settings are stored, so name any earlier one that bore on the levels."""
        for key, name in _LEVEL_SETTINGS.items():
            old, new = before.get(key), after.get(key)
            if self.has_sweeps and None not in (old, new) and old != new:
                self._warn(f"The analyzer's {name} changed from {old} to {new} during the walk.")

    def _warn(self, warning: str) -> None:
        self._enter(lambda journal: journal.warn(warning))
