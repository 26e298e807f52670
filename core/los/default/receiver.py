"""What a radio does to every channel of one layout, learned from recordings and taken out."""

from typing import NamedTuple

import numpy as np

from sightwalk.core.los.scorer import Floats
from sightwalk.core.measurements.cleaning import Csi, ToneCleaner, phasor, power

# A channel's own ripple is some twice a receiver's, so this many looks (independent channels)
# count as half the evidence.
_EVEN_LOOKS = 5
_CLEARLY_STEADIER = 0.95  # a ratio of variances; a judgement


class Receiver(NamedTuple):
    """Model files store its fields by their names."""

    ripple: Floats  # [tone, (log amplitude, phase)]
    rssi_tones: Floats  # [tone], the weights of those that the RSSI covers

    @classmethod
    def flat(cls, tones: int) -> "Receiver":
        return cls(np.zeros((tones, 2), np.float32), np.full(tones, 1 / tones, np.float32))

    @classmethod
    def learn(cls, cleaner: ToneCleaner, csi: Csi, rssi_dbm: Floats, looks: float) -> "Receiver":
        """Take sequences [sequence, step, ...] that hold so many independent looks at a room."""
        ripple = _mean_ripple(cleaner, csi[:, 0]) * np.float32(looks / (looks + _EVEN_LOOKS))
        return cls(ripple, _rssi_tones(cleaner, csi, rssi_dbm))

    def correct(self, csi: Csi, rssi_dbm: Floats) -> tuple[Csi, Floats]:
        """Give the channel [..., tone] without the ripple, and the RSSI of the whole band."""
        level, phase = self.ripple.T
        return csi * (np.exp(-level) * phasor(-phase)), rssi_dbm - _share_db(csi, self.rssi_tones)


def unit_power(csi: Csi) -> Csi:
    return np.asarray(csi / np.sqrt(power(csi).mean(axis=-1, keepdims=True) + 1e-12))


def _mean_ripple(cleaner: ToneCleaner, csi: Csi) -> Floats:
    """Rooms average out over many places, and leave the radio's filters."""
    csi = unit_power(csi)
    level = np.log(power(csi) + 1e-3).mean(axis=0) / 2
    steps = csi[:, 1:] * csi[:, :-1].conj()
    untimed = steps * phasor(-cleaner.slope(csi)[:, None] * np.diff(cleaner.offset))
    phase = np.pad(np.angle(untimed.mean(axis=0)).cumsum(), (1, 0))
    return np.stack([level - level.mean(), phase], axis=1)


def _rssi_tones(cleaner: ToneCleaner, csi: Csi, rssi_dbm: Floats) -> Floats:
    """At 40 MHz, some radios report the RSSI of one half, which then fades with that half."""
    choices = np.isfinite(cleaner.offset), cleaner.offset < 0, cleaner.offset > 0
    whole, *halves = (np.asarray(chosen / chosen.sum(), np.float32) for chosen in choices)

    def wander(tones: Floats) -> float:
        corrected = rssi_dbm - _share_db(csi, tones)
        return float(np.nansum(np.square(corrected[:, -1] - corrected[:, 0])))

    half = min(halves, key=wander)
    return half if cleaner.wide and wander(half) < _CLEARLY_STEADIER * wander(whole) else whole


def _share_db(csi: Csi, tones: Floats) -> Floats:
    strength = power(csi) + 1e-9
    return np.asarray(10 * np.log10(strength @ tones / strength.mean(axis=-1)))
