"""Names the devices on the air and measures them. Live and offline analysis both use this."""

from collections.abc import Collection
from itertools import pairwise
from math import inf, log

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.channel_use import MeanUse
from sightwalk.core.interference.default.bank_builder import BankBuilder
from sightwalk.core.interference.default.decomposition import Decomposition
from sightwalk.core.interference.default.mixture import HitMixture
from sightwalk.core.interference.default.presence import PresenceTest
from sightwalk.core.interference.hits import STEP_DB, Hits, NoiseFloor
from sightwalk.core.interference.leftover import LeftoverFinder
from sightwalk.core.interference.library import MIN_BINS, Library
from sightwalk.core.interference.results import (
    FALSE_ALARM_RATE,
    Detection,
    DevicePower,
    History,
    MethodOutput,
    Track,
)
from sightwalk.core.interference.signature import WIFI, describe_range, mean_mw, step_hz
from sightwalk.core.interference.unknowns import Sightings, band_of
from sightwalk.core.interference.windows import newest, no_sweeps, windows
from sightwalk.core.measurements import Sweeps, SweepSeries, to_dbm, to_mw

TRACKED_NATS = 1.0  # a device that is known to be on needs only be likelier there than not
MIN_DEVICES = 8  # a small library is held to the threshold of one this size


class Detector:
    """A library made ready for one sweep range. It keeps no state, so threads may share it."""

    def __init__(
        self,
        library: Library,
        frequency_hz: NDArray[np.float64],
        false_alarm_rate: float = FALSE_ALARM_RATE,
    ) -> None:
        self.library, self.frequency_hz = library, frequency_hz
        self._leftovers = LeftoverFinder(library, frequency_hz)
        self._spur_db = library.spur_db(frequency_hz)
        self.names: list[str] = []
        too_few = f"Telling devices apart needs sweeps of {MIN_BINS} bins or more."
        self.left_out = dict.fromkeys(library.names, too_few)
        if library.signatures and len(frequency_hz) >= MIN_BINS:
            self._bins = _bins_of_interest(library, frequency_hz)
            builder = BankBuilder(library, frequency_hz[self._bins])
            self.left_out = builder.left_out
            self.names = [device.name for device in builder.devices]
            if self.names:
                self._bank = builder.bank()
        self._generic = {s.name for s in library.signatures if s.generic}
        # With no device there, a likelihood ratio passes 1/p at most a share p of the time.
        self.threshold = log(max(len(self.names), MIN_DEVICES) / false_alarm_rate)

    def detect(self, sweeps: Sweeps) -> Detection:
        """Classify the newest `WINDOW_S` seconds of some sweeps."""
        return self._detect(newest(sweeps))

    def classify(self, window: Sweeps) -> MethodOutput:
        """Classify all of a window, in the terms that every method shares."""
        power_dbm = np.array([device.power_dbm for device in self._detect(window).devices])
        return MethodOutput(np.isfinite(power_dbm), to_mw(power_dbm))

    def survey(self, series: SweepSeries) -> History:
        """Classify a whole recording, one window at a time."""
        return self._survey(series, set())

    def _survey(self, series: SweepSeries, barred: set[int]) -> History:
        rows, spans_s, sightings, use = [], [], Sightings(), MeanUse()
        for window in filter(self.measurable, windows(series)):
            found = self._detect(window, barred)
            spans_s.append((found.start_s, found.end_s))
            row = [(d.power_dbm, d.weakest_dbm, d.evidence) for d in found.devices]
            rows.append(np.reshape(row, (-1, 3)))
            sightings.add(found.unknowns, len(window))
            use.add(found.channels, len(window))
        if not rows:
            raise no_sweeps()
        power_dbm, weakest_dbm, evidence = np.transpose(rows, (2, 0, 1))
        # Many windows are many chances of a false alarm: ask for one strong sighting, or many.
        seen = np.isfinite(power_dbm)
        strong = (seen & (evidence >= self.threshold + 3 * log(len(rows)))).any(axis=0)
        present = strong | (seen.sum(axis=0) >= max(len(rows) / 4, 2))
        if outvoted := set(np.flatnonzero(seen.any(axis=0) & ~present).tolist()):
            return self._survey(series, barred | outvoted)  # so that their energy shows as unknown
        devices = [
            DevicePower(
                name,
                bool(present[n]),
                float(to_dbm(to_mw(power_dbm[:, n]).mean())),
                float(np.sort(weakest_dbm[:, n])[len(rows) // 2]),
                float(evidence[:, n].max()),
                name in self._generic,
                band_hz=found.devices[n].band_hz,
            )
            for n, name in enumerate(self.names)
        ]
        return History(
            np.array(spans_s), power_dbm, devices, self.left_out, *sightings.merged(), use.uses()
        )

    def track(self, name: str, sweeps: Sweeps) -> Track:
        """Measure a device that is known to be on, about once a second through one window."""
        device = self.index(name)
        parts = self._decompose(sweeps, given=device)
        count = max(len(sweeps) // parts.sweeps_to_measure(device), 1)
        edges = np.linspace(0, len(sweeps), count + 1).round().astype(np.intp)
        power_dbm = np.array([parts.power_dbm(device, slice(*rows)) for rows in pairwise(edges)])
        weakest_dbm = parts.weakest_dbm(device, self.threshold)
        if parts.presence.nats.get(device, 0) < TRACKED_NATS:
            weakest_dbm = max(weakest_dbm, parts.power_dbm(device) + STEP_DB)
            power_dbm[:] = -inf
        return Track(
            sweeps.time_s[edges[:-1]], sweeps.time_s[edges[1:] - 1], power_dbm, weakest_dbm
        )

    def index(self, name: str) -> int:
        """Find a device among `names`, or say why it is not there."""
        name = self.library[name].name
        if name in self.left_out:
            raise MismatchError(self.left_out[name])
        return self.names.index(name)

    def measurable(self, sweeps: Sweeps) -> bool:
        """Tell whether these sweeps hold any level."""
        return bool(np.isfinite(sweeps.power_dbm).any())

    def _check(self, sweeps: Sweeps) -> None:
        if len(sweeps) and not np.array_equal(sweeps.frequency_hz, self.frequency_hz):
            raise MismatchError(
                f"This detector is for {describe_range(self.frequency_hz)}, not for "
                f"{describe_range(sweeps.frequency_hz)}. Make one for each range."
            )
        if not self.measurable(sweeps):
            raise no_sweeps()

    def _decompose(self, sweeps: Sweeps, given: int | None = None) -> Decomposition:
        self._check(sweeps)
        sweeps = Sweeps(
            sweeps.time_s, self.frequency_hz[self._bins], sweeps.power_dbm[:, self._bins]
        )
        if not self.measurable(sweeps):
            raise no_sweeps()
        floor = NoiseFloor.under(sweeps, self._spur_db[self._bins])
        mixture = HitMixture(self._bank, Hits.of(sweeps, floor))
        test = PresenceTest(mixture, self.threshold)
        presence = test.presence() if given is None else test.presence_given(given)
        return Decomposition(sweeps, mixture, presence)

    def _detect(self, sweeps: Sweeps, barred: Collection[int] = ()) -> Detection:
        self._check(sweeps)
        devices, shares_mw = [], {}
        named = np.zeros(sweeps.power_dbm.shape, np.float32)
        if self.names:
            parts = self._decompose(sweeps)
        for device, name in enumerate(self.names):
            heard = device in parts.present and device not in barred
            power_dbm = parts.power_dbm(device) if heard else -inf
            shape = np.zeros(len(self.frequency_hz))
            shape[self._bins] = parts.template(device).shape
            recent_dbm = -inf
            if power_dbm > -inf:
                recent_dbm = parts.power_dbm(device, slice(-parts.sweeps_to_measure(device), None))
                shares_mw[name] = to_mw(power_dbm) * shape
                if not (name in self._generic and name in WIFI):
                    named[:, self._bins] += parts._share([device])
            devices.append(
                DevicePower(
                    name,
                    power_dbm > -inf,
                    power_dbm,
                    parts.weakest_dbm(device, self.threshold),
                    parts.presence.nats.get(device, 0.0),
                    name in self._generic,
                    recent_dbm,
                    band_of(self.frequency_hz, shape),
                )
            )
        left = self._leftovers.find(
            sweeps, NoiseFloor.under(sweeps, self._spur_db), shares_mw, named
        )
        measured_mw = mean_mw(sweeps)
        return Detection(
            float(sweeps.time_s[0]),
            float(sweeps.time_s[-1]),
            devices,
            left.unknowns,
            self.frequency_hz,
            measured_mw,
            left.background_mw,
            shares_mw,
            np.fmax(measured_mw - left.background_mw - sum(shares_mw.values()), 0),
            left.channels,
        )


def _bins_of_interest(library: Library, frequency_hz: NDArray[np.float64]) -> slice:
    """Keep to the library's own band where a sweep is far wider, so as not to lose resolution."""
    ends_hz = np.array([s.sweeps.frequency_hz[[0, -1]] for s in library.signatures])
    ends_hz = ends_hz[(ends_hz[:, 0] < frequency_hz[-1]) & (ends_hz[:, 1] > frequency_hz[0])]
    if not len(ends_hz):
        return slice(None)
    margin_hz = MIN_BINS * step_hz(frequency_hz)
    low, high = np.searchsorted(
        frequency_hz, [ends_hz.min() - margin_hz, ends_hz.max() + margin_hz]
    )
    return slice(low, high) if high - low < len(frequency_hz) / 2 else slice(None)
