"""Features of a channel that the card's gain, phase and timing offset do not change.

Arrays are indexed row first, and lie in memory row last, as in `cleaning`.
"""

from typing import NamedTuple

import numpy as np

from sightwalk.core.los.scorer import Floats
from sightwalk.core.measurements.cleaning import Csi, ToneCleaner, angle, power

# The gains and offsets in this file bring each feature to about unit size, and the other numbers
# are judgements. Stored weights depend on all of them.
MEASURES = 4
_EARLY_TAPS = 9  # these end two thirds of the way down the peak's own rising edge


class Features(NamedTuple):
    """All of about unit size."""

    along_frequency: Floats  # [row, point, (log amplitude, group delay, their product)]
    along_delay: Floats  # [row, tap, (log, root)] of the power delay profile
    measures: Floats  # [row, MEASURES]

    @classmethod
    def of(cls, csi: Csi, cleaner: ToneCleaner) -> "Features":
        """Take the channels [row, tone] of one slice."""
        smooth = cleaner.smooth(csi)
        amplitude = unit_amplitude(csi)  # as measured: its noise tells something too
        level = _centred(1.5 * np.log(power(smooth) + 0.01))
        delay = np.asinh(8 * angle(smooth[:, 2:] * smooth[:, :-2].conj() + 0.02))
        along_frequency = _stacked(level[:, 1:-1], delay, level[:, 1:-1] * delay * 0.5)

        profile = cleaner.delay_profile(smooth, cleaner.to_taps)
        along_delay = _stacked(0.3 * np.log(profile + 1e-4) + 1.5, 3 * np.sqrt(profile))

        # Where the first path is the strongest, the channel is near minimum phase: its group
        # delay follows its amplitude, and next to nothing arrives ahead of its peak.
        long_delay = _centred(angle(smooth[:, 4:] * smooth[:, :-4].conj() + 1e-6))
        measures = _stacked(
            3 * _cosine(_centred(level[:, 2:-2]), long_delay) + 1,
            0.7 * np.log(profile[:, :_EARLY_TAPS].mean(axis=1) + 1e-5) + 4.5,
            6 * np.log(amplitude.max(axis=1) + 1e-3) - 2.5,
            np.log(np.square(np.diff(amplitude, 2)).mean(axis=1) + 1e-6) + 4.5,
        )
        return cls(along_frequency, along_delay, measures)


def unit_amplitude(csi: Csi) -> Floats:
    """Give the amplitudes [..., tone], scaled to a mean power of 1."""
    amplitude = np.abs(csi)
    return np.asarray(amplitude * (np.square(amplitude).mean(-1, keepdims=True) + 1e-12) ** -0.5)


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=1, keepdims=True))


def _cosine(one: Floats, other: Floats) -> Floats:
    sizes = (np.sqrt(np.square(each).sum(axis=1)).clip(1e-3) for each in (one, other))
    return np.asarray((one * other).sum(axis=1) / np.multiply(*sizes))


def _stacked(*parts: Floats) -> Floats:
    """Stack along a new last axis."""
    return rows_first(np.stack([part.T for part in parts], axis=-2))


def rows_last(values: Floats) -> Floats:
    return values.transpose(*range(1, values.ndim), 0)


def rows_first(values: Floats) -> Floats:
    return values.transpose(-1, *range(values.ndim - 1))
