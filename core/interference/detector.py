"""Names the devices on the air and measures them. Live and offline analysis both use this."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from math import inf, log

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.bank import Bank
from sightwalk.core.interference.channel_use import MeanUse
from sightwalk.core.interference.floor import NoiseFloor
from sightwalk.core.interference.leftover import LeftoverFinder
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.network.matcher import Match
from sightwalk.core.interference.power import Sensitivity, Unmixing
from sightwalk.core.interference.profile import Share
from sightwalk.core.interference.results import (
    FALSE_ALARM_RATE,
    Detection,
    DevicePower,
    History,
    MethodOutput,
    Track,
)
from sightwalk.core.interference.signature import describe_range, mean_mw
from sightwalk.core.interference.unknowns import Sightings
from sightwalk.core.interference.windows import SURVEYING, newest, no_sweeps, windows
from sightwalk.core.measurements import Sweeps, SweepSeries, Unit, to_dbm, to_mw

# These are judgements.
UNHEARD_DB = 3.0  # over what NNLS makes of a device that is not heard, which it may still be under
MIN_DEVICES = 8  # a small library is held to the threshold of one this size
_KEPT_LEVELS = 4_000_000  # of the windows whose verdicts a survey holds, which bounds its memory


def threshold_for(devices: int, false_alarm_rate: float = FALSE_ALARM_RATE) -> float:
    """With no device there, each one's evidence passes ln(1/p) at most a share p of the time."""
    return log(max(devices, MIN_DEVICES) / false_alarm_rate)


class Detector:
    """A library made ready for one sweep range. It keeps no state, so threads may share it."""

    def __init__(
        self,
        library: Library,
        frequency_hz: NDArray[np.float64],
        false_alarm_rate: float = FALSE_ALARM_RATE,
        unit: Unit = Unit.DB,
    ) -> None:
        """In true dBm, a jammer that fills the sweep is known by its level alone."""
        self.library, self.frequency_hz, self._unit = library, frequency_hz, unit
        self._leftovers = LeftoverFinder(library, frequency_hz, unit)
        self._bank = Bank(library, frequency_hz)
        self._devices, self.left_out = self._bank.devices, self._bank.left_out
        self.names = [device.signature.name for device in self._devices]
        self.threshold = threshold_for(len(self.names), false_alarm_rate)
        self._sensitivity = Sensitivity([d.profile for d in self._devices], self.threshold)

    def key_parts(self) -> object:
        return self.library, self.frequency_hz, self.threshold, self._unit

    def detect(self, sweeps: Sweeps) -> Detection:
        """Classify the newest `WINDOW_S` seconds of some sweeps."""
        return self._detect(newest(sweeps))

    def classify(self, window: Sweeps) -> MethodOutput:
        """Classify all of a window, in the terms that every method shares."""
        power_dbm = np.array([device.power_dbm for device in self._detect(window).devices])
        return MethodOutput(np.isfinite(power_dbm), to_mw(power_dbm))

    def survey(self, series: SweepSeries) -> History:
        """Classify a whole recording, one window at a time."""
        return self._survey(series, set(), {})

    def _survey(
        self, series: SweepSeries, barred: set[int], earlier: dict[int, Detection]
    ) -> History:
        """A window that named no barred device keeps its `earlier` verdict."""
        rows, spans_s, sightings, use = [], [], Sightings(), MeanUse()
        for number, window in enumerate(filter(self.measurable, windows(series, stage=SURVEYING))):
            found = earlier.pop(number, None) or self._detect(window, barred)
            if any(found.devices[device].present for device in barred):
                found = self._detect(window, barred)
            if len(earlier) * window.power_dbm.size < _KEPT_LEVELS:
                earlier[number] = found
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
        strong = (seen & (evidence >= self.threshold + log(len(rows)))).any(axis=0)
        present = strong | (seen.sum(axis=0) >= max(len(rows) / 4, 2))
        if outvoted := set(np.flatnonzero(seen.any(axis=0) & ~present).tolist()):
            # Once more without them, so that their energy shows as unknown.
            return self._survey(series, barred | outvoted, earlier)
        devices = [
            DevicePower(
                name,
                bool(present[n]),
                float(to_dbm(to_mw(power_dbm[:, n]).mean())),
                float(np.sort(weakest_dbm[:, n])[len(rows) // 2]),
                float(evidence[:, n].max()),
                found.devices[n].generic,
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
        floor = self._floor(sweeps)
        found = Match(self._bank.matcher, sweeps.power_dbm).compare([device], [])
        profile = self._devices[device].profile
        share, edges = (
            self._devices[device].claim(sweeps, floor, found.share(0)),
            profile.readings(sweeps),
        )
        unmixing = Unmixing(sweeps, floor, [profile], share)
        power_dbm = to_dbm([unmixing.power_mw(slice(*rows))[0] for rows in pairwise(edges)])
        heard = found.log_odds[0] > 0
        weakest_dbm = self._weakest_dbm(device, sweeps, floor, share if heard else None)
        if not heard:
            weakest_dbm = max(weakest_dbm, float(to_dbm(unmixing.power_mw()[0])) + UNHEARD_DB)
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

    def _floor(self, sweeps: Sweeps) -> NoiseFloor:
        if len(sweeps) and not np.array_equal(sweeps.frequency_hz, self.frequency_hz):
            raise MismatchError(
                f"This detector is for {describe_range(self.frequency_hz)}, not for "
                f"{describe_range(sweeps.frequency_hz)}. Make one for each range."
            )
        if not self.measurable(sweeps):
            raise no_sweeps()
        return NoiseFloor.under(sweeps, self._bank.spur_db)

    def _weakest_dbm(
        self, device: int, sweeps: Sweeps, floor: NoiseFloor, own: Share | None
    ) -> float:
        weakest_dbm = self._sensitivity.weakest_dbm(sweeps, floor, slice(device, device + 1), own)
        return max(float(weakest_dbm[0]), self._devices[device].least_dbm)

    def _measure(
        self, sweeps: Sweeps, floor: NoiseFloor, claims: Mapping[int, Share]
    ) -> dict[int, tuple[float, float]]:
        """Give named devices' powers over the window, and over its newest second or so."""
        # Steady devices add in every sample, so they are solved together.
        steady = [device for device in claims if self._devices[device].profile.steady]
        groups = [steady, *([device] for device in claims if device not in steady)]
        powers = {}
        for group in filter(None, groups):
            profiles = [self._devices[device].profile for device in group]
            unmixing = Unmixing(sweeps, floor, profiles, np.sum([claims[d] for d in group], axis=0))
            for n, (device, dbm) in enumerate(zip(group, to_dbm(unmixing.power_mw()), strict=True)):
                if dbm > self._devices[device].least_dbm:
                    recent = slice(profiles[n].readings(sweeps)[-2], None)
                    powers[device] = float(dbm), float(to_dbm(unmixing.power_mw(recent)[n]))
        return powers

    def _detect(self, sweeps: Sweeps, barred: Collection[int] = ()) -> Detection:
        floor, match = self._floor(sweeps), Match(self._bank.matcher, sweeps.power_dbm)
        naming = self._bank.name(match, self.threshold, barred)
        claims = {n: self._devices[n].claim(sweeps, floor, s) for n, s in naming.shares.items()}
        powers = self._measure(sweeps, floor, claims)
        weakest_dbm = self._sensitivity.weakest_dbm(sweeps, floor).tolist() if self.names else []
        shares_mw, named = {}, np.zeros(sweeps.power_dbm.shape, np.float32)
        for n in sorted(powers):
            weakest_dbm[n] = self._weakest_dbm(n, sweeps, floor, naming.shares[n])
            shares_mw[self.names[n]] = to_mw(powers[n][0]) * self._devices[n].profile.shape
            if self._devices[n].profile.steady:
                named += naming.shares[n]
            elif not self._devices[n].is_generic_wifi:
                # A hopper's share is not to cover a busier stranger on one of its channels.
                named += np.minimum(naming.shares[n], 3 * claims[n])
        devices = []
        for n, device in enumerate(self._devices):
            power_dbm, recent_dbm = powers.get(n, (-inf, -inf))
            devices.append(
                DevicePower(
                    self.names[n],
                    n in powers,
                    power_dbm,
                    max(weakest_dbm[n], device.least_dbm),
                    float(naming.evidence[n]),
                    device.signature.generic,
                    recent_dbm,
                    device.band_hz,
                )
            )
        unlearned = match.strangers(list(powers))
        left = self._leftovers.find(sweeps, floor, shares_mw, named, unlearned)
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
