"""CSI that looks like a channel and is not one: frozen, or with its delay profile mirrored."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.los.data import links
from sightwalk.core.los.data.windows import window_sums
from sightwalk.core.measurements import SUBCARRIER_SPACING_HZ, Packets, PacketSeries
from sightwalk.core.measurements.cleaning import ToneLayout, is_wide, slices
from sightwalk.core.radios.registry import DEFAULT_RADIO

# The thresholds here are judgements, checked on the real recordings in docs/measurements.md.
_FROZEN_RUN = 16  # packets; frames that were sent together may share a measurement
_LONGEST_CYCLE = 4  # a stuck driver may take turns among a few buffers

_TAP_S = 25e-9
_TAPS = 32  # as far as every fourth subcarrier tells delays apart
_ECHO_TAPS = np.arange(7, 15)  # 175 to 350 ns, which is clear of the peak's own width
_MIRRORED_DB = -3.0
_UNCLEAR_DB = 1.0
_SAMPLED_PLACES, _SAMPLED_PACKETS = 16, 16


class FreezeDetector:
    """Finds frozen packets, in blocks in time order, the same however the stream is cut up.

    Noise changes every measurement of a real link, however still. Only a fault repeats one exactly.
    """

    def __init__(self, window: int) -> None:
        self._run = max(1, min(_FROZEN_RUN, window - 1))
        self._earlier = Packets.empty()

    def frozen(self, new: Packets) -> NDArray[np.bool_]:
        """Mark each packet that ends a run of repeats, on any link that hears the signal."""
        if not len(new):
            return np.zeros(0, np.bool_)
        packets = Packets.join([self._earlier, new])
        self._earlier = packets[-self._run - _LONGEST_CYCLE :]
        digests = links.link_digests(packets)
        repeats = np.zeros(digests.shape, np.bool_)
        for lag in range(1, _LONGEST_CYCLE + 1):
            repeats[lag:] |= digests[lag:] == digests[:-lag]
        blank = digests == 0  # as an unused link is, among others that work
        repeats &= (links.alive(packets).T & ~blank) | blank.all(axis=1, keepdims=True)
        runs = window_sums(np.pad(repeats, [(self._run - 1, 0), (0, 0)]), self._run)
        return np.asarray((runs == self._run).any(axis=1)[-len(new) :])


@dataclass(frozen=True)
class DelayAsymmetry:
    """Which side of its peak a stream's delay profile trails off on, summed over link-packets.

    Echoes come after the strongest path. Swapping re and im, or conjugating, puts them before it.
    """

    count: int = 0
    late_db: float = 0.0  # the power after the peak, over that before it
    turn: complex = 0j  # the unit phasor from the lower half of 40 MHz to the upper, turned back

    @classmethod
    def of(cls, packets: Packets) -> "DelayAsymmetry":
        total = cls()
        if len(packets):
            for found in links.by_layout(packets, links.alive(packets), slices):
                csi = found.iq.astype(np.float32).view(np.complex64)[..., 0]
                total += cls._of_links(csi, found.layout)
        return total

    @classmethod
    def along(cls, series: PacketSeries) -> "DelayAsymmetry":
        step = max(_SAMPLED_PACKETS, len(series) // _SAMPLED_PLACES)
        rows = range(0, len(series), step)
        sample = Packets.join([series[row : row + _SAMPLED_PACKETS] for row in rows])
        return cls.of(sample[sample.usable & sample.has_csi])

    @classmethod
    def _of_links(cls, csi: NDArray[np.complex64], layout: ToneLayout) -> Self:
        offset, steps = np.array(layout) - (layout[0] + layout[-1]) / 2, np.diff(layout)
        step = np.bincount(steps).argmax()
        slope = np.angle((csi[:, 1:] * csi[:, :-1].conj()) @ (steps == step)) / step
        csi = csi * np.exp(-1j * np.outer(slope, offset))  # takes out the card's timing offset
        wide = is_wide(layout)
        # Each 20 MHz is taken apart, so that the turn between them does not smear the profile.
        halves = [offset < 0, offset > 0] if wide else [np.isfinite(offset)]
        profile = np.sum([_delay_profile(csi[:, half], offset[half]) for half in halves], axis=0)
        peak = profile.argmax(axis=1, keepdims=True)
        # A mean in dB follows the trail of many echoes, and not one path ahead of a stronger one.
        level_db = 10 * np.log10(profile + 1e-9)
        late, early = (
            np.take_along_axis(level_db, (peak + side * _ECHO_TAPS) % _TAPS, axis=1)
            for side in (1, -1)
        )
        late_db = (late - early).mean(axis=1)
        across = csi[:, offset > 0][:, 0] * csi[:, offset < 0][:, -1].conj()
        turn = np.exp(1j * np.angle(across)) * wide
        return cls(len(csi), float(late_db.sum()), complex(turn.sum()))

    def __add__(self, other: "DelayAsymmetry") -> "DelayAsymmetry":
        return DelayAsymmetry(
            self.count + other.count, self.late_db + other.late_db, self.turn + other.turn
        )

    def is_mirrored(self, radio: str = "") -> bool:
        """Where noise hides the echoes, 802.11n's quarter turn at 40 MHz still shows the way.

        Only that counts for the radios that overhear access points, whose other antennas send a
        copy of the signal 200 ns early. In real recordings that tilts a profile by up to 15 dB.
        """
        if self.turn.real < -0.7 * self.count:  # undoing a backward turn leaves half a turn
            return self.late_db < self.count * _UNCLEAR_DB
        return radio in ("", DEFAULT_RADIO.name) and self.late_db < self.count * _MIRRORED_DB


def _delay_profile(csi: NDArray[np.complex64], offset: NDArray[np.float64]) -> NDArray[np.float64]:
    taper = np.kaiser(len(offset) + 2, 4)[1:-1] * np.gradient(offset)
    delay_s = (np.arange(_TAPS) - _TAPS // 2) * _TAP_S
    waves = np.exp(2j * np.pi * SUBCARRIER_SPACING_HZ * np.outer(offset, delay_s))
    return np.asarray(np.abs((csi * taper) @ waves) ** 2)


def unmirrored(packets: Packets) -> Packets:
    """Swapping re and im back also undoes a conjugate, but for a phase, which no card fixes."""
    return replace(packets, iq=np.ascontiguousarray(packets.iq[..., ::-1]))
