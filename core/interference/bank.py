"""A library made ready for one sweep range, and the choice of which of its devices to name."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.floor import NoiseFloor
from sightwalk.core.interference.library import MIN_BINS, Library
from sightwalk.core.interference.network.matcher import Match, Matcher
from sightwalk.core.interference.power import Unmixing
from sightwalk.core.interference.profile import Profile, Share
from sightwalk.core.interference.references import generic_on, learned_on, resampled
from sightwalk.core.interference.signature import MHZ, WIFI, Signature, mean_mw, once_per_range
from sightwalk.core.interference.unknowns import band_of
from sightwalk.core.measurements import Sweeps, to_dbm, to_mw
from sightwalk.core.measurements.channels import WIFI_CHANNELS, Channel

# Added to the network's log-odds, so that an absent device's evidence passes ln(1/p) in under a
# share p of empty windows, as a log-likelihood ratio would. It was set on simulated sites,
# half of them with busy Wi-Fi.
EVIDENCE_NATS = 4.3
# These are judgements.
WIFI_NATS = 2.0  # more for a generic Wi-Fi channel, which is likelier on than the network was told
SHORTLIST = 32  # of a large library's devices, that are compared in full
MAX_NAMED = 12
HOPELESS_NATS = 5.0  # under the threshold, from which a device is compared no further
WIFI_HALF_MHZ = (5.0, 13.0)  # that the middle half of a 20 MHz channel's bursts may span
WIFI_SHARE = 0.3  # from which a sample counts as a named Wi-Fi channel's
TRAFFIC_LOG_ODDS = -2.0  # from which a recording may hold traffic that passes for a device
MAX_REFERENCES = 4  # that are searched for the traffic on a Wi-Fi device's channel
LOUDER_DB = 6.0  # than the background's traffic on its channel, that a Wi-Fi device must be


@dataclass(frozen=True, eq=False)
class Device:
    signature: Signature
    profile: Profile
    band_hz: tuple[float, float]
    wifi_channel: Channel | None  # if it was learned, and proved to be Wi-Fi
    least_dbm: float = -inf  # under this it is the background's traffic

    @property
    def is_generic_wifi(self) -> bool:
        return self.signature.standard in WIFI

    def claim(self, sweeps: Sweeps, floor: NoiseFloor, share: Share) -> Share:
        """Give the samples to measure it by. A Wi-Fi channel has no one level or duty to follow."""
        if self.wifi_channel or self.is_generic_wifi:
            return (share > WIFI_SHARE).astype(np.float32)
        return self.profile.claim(sweeps, floor, share)


@dataclass(frozen=True, eq=False)
class Naming:
    evidence: NDArray[np.float64]  # [device], given the others that are named
    shares: dict[int, Share]  # of each device that is named


class Bank:
    def __init__(self, library: Library, frequency_hz: NDArray[np.float64]) -> None:
        self._frequency_hz, self._spurs = frequency_hz, once_per_range(library.spur_db)
        self.spur_db = self._spurs(frequency_hz)
        low_hz, high_hz = frequency_hz[[0, -1]]
        self._backgrounds = [
            resampled(each, NoiseFloor.under(each, self._spurs(each.frequency_hz)), frequency_hz)
            for each in (background.sweeps for background in library.backgrounds)
            if each.frequency_hz[0] < high_hz and each.frequency_hz[-1] > low_hz
        ]
        self._references = [
            each.sweeps
            for each in library.signatures
            if not each.generic and np.array_equal(each.sweeps.frequency_hz, frequency_hz)
        ][:MAX_REFERENCES]
        self.matcher = Matcher(frequency_hz, [b.power_dbm for b in self._backgrounds], self.spur_db)
        self.devices: list[Device] = []
        self.left_out: dict[str, str] = {}  # by name, each with the reason in plain words
        for signature in library.signatures:
            try:
                self.devices.append(self._added(signature))
            except MismatchError as refusal:
                self.left_out[signature.name] = f"{signature.name} {refusal}"

    def name(self, match: Match, threshold: float, barred: Collection[int] = ()) -> Naming:
        """Name the likeliest device, then the likeliest given that one, and so on."""
        if not self.devices:
            return Naming(np.empty(0), {})
        offset = np.array([EVIDENCE_NATS + WIFI_NATS * d.is_generic_wifi for d in self.devices])
        evidence = np.minimum(match.screened + offset, threshold)
        compared = [device for device in match.ranked() if device not in barred][:SHORTLIST]
        named: list[int] = []
        hopeless = threshold - HOPELESS_NATS
        while compared := [d for d in compared if d in named or evidence[d] > hopeless]:
            found = match.compare(compared, named)
            evidence[compared] = found.log_odds + offset[compared]
            passing = [d for d in compared if d not in named and evidence[d] > threshold]
            weakest = min(named, key=evidence.__getitem__, default=None)
            if weakest is not None and evidence[weakest] <= threshold:  # a later one explains it
                named.remove(weakest)
                compared.remove(weakest)
            elif passing and len(named) < MAX_NAMED:
                # The user's own devices come before the generic signatures that they resemble.
                learned = [d for d in passing if not self.devices[d].signature.generic]
                named.append(max(learned or passing, key=evidence.__getitem__))
            else:
                return Naming(evidence, {d: found.share(compared.index(d)) for d in named})
        return Naming(evidence, {})

    def taken_for(self, device: int, threshold: float) -> list[int]:
        """Give the other devices that would be named in a device's own reference recording."""
        match = Match(self.matcher, self._reference(self.devices[device].signature)[0].power_dbm)
        others = [other for other in match.ranked()[: SHORTLIST // 4] if other != device]
        evidence = match.compare(others, []).log_odds + EVIDENCE_NATS if others else []
        return [other for other, nats in zip(others, evidence, strict=True) if nats > threshold]

    def _reference(self, signature: Signature) -> tuple[Sweeps, NoiseFloor]:
        if len(self._frequency_hz) < MIN_BINS:
            raise MismatchError(f"cannot be told from others in sweeps of under {MIN_BINS} bins.")
        if signature.generic:
            return generic_on(signature, self._frequency_hz)
        return learned_on(signature, self._spurs(signature.sweeps.frequency_hz), self._frequency_hz)

    def _added(self, signature: Signature) -> Device:
        sweeps, floor = self._reference(signature)
        below_mw = np.fmax(mean_mw(sweeps) - floor.mean_mw, 0).cumsum()
        centre = int(np.searchsorted(below_mw, below_mw[-1] / 2))
        foreign = signature.generic or not sweeps.same_range(signature.sweeps)
        match = Match(self.matcher, sweeps.power_dbm)
        number = self.matcher.add(match, centre, foreign)
        # A generic signature's sweeps hold nothing else; a recording may hold Wi-Fi too.
        share = sweeps.power_dbm > floor.hit_dbm if signature.generic else match.share(number)
        profile = Profile.learn(sweeps, floor, np.asarray(share, np.float32))
        channel = None if signature.generic else self._wifi_channel(profile, sweeps, match)
        device = Device(signature, profile, band_of(self._frequency_hz, profile.shape), channel)
        if channel:
            return replace(device, least_dbm=self._traffic_dbm(number, device) + LOUDER_DB)
        return device

    def _wifi_channel(self, profile: Profile, sweeps: Sweeps, match: Match) -> Channel | None:
        """Give the channel that a device fills, unless the network finds that it is not Wi-Fi."""
        mhz = self._frequency_hz / MHZ
        low, middle, high = np.interp(
            [1, 2, 3], 4 * profile.duty.cumsum() / profile.duty.sum(), mhz
        )
        channel = min(
            (channel for channel in WIFI_CHANNELS if channel.width_mhz == 20),
            key=lambda channel: abs(channel.centre_mhz - middle),
        )
        on_channel = abs(channel.centre_mhz - middle) < channel.width_mhz / 4
        if profile.steady or not (on_channel and WIFI_HALF_MHZ[0] < high - low < WIFI_HALF_MHZ[1]):
            return None
        power_mw = np.nan_to_num(to_mw(sweeps.power_dbm))
        return channel if np.average(match.strangers([]), weights=power_mw) < 0.5 else None

    def _traffic_dbm(self, number: int, device: Device) -> float:
        """Measure what passes for a device in any background, or in every other reference."""

        def power_dbm(sweeps: Sweeps) -> float:
            found = Match(self.matcher, sweeps.power_dbm).compare([number], [])
            floor = NoiseFloor.under(sweeps, self.spur_db)
            share = device.claim(sweeps, floor, found.share(0))
            power_mw = Unmixing(sweeps, floor, [device.profile], share).power_mw()[0]
            return float(to_dbm(power_mw)) if found.log_odds[0] > TRAFFIC_LOG_ODDS else -inf

        others = (each for each in self._references if each is not device.signature.sweeps)
        return max([min(map(power_dbm, others), default=-inf), *map(power_dbm, self._backgrounds)])
