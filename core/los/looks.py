"""One verdict for a stop or a stretch, from its independent looks at the channel.

Fading makes each window's output scatter about what the place deserves. Windows of an unchanged
channel repeat one error, so together they count as one look, however many they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log, nan, sqrt

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.los.data import links
from sightwalk.core.los.data.training_range import Doubt
from sightwalk.core.los.data.windows import WindowRule
from sightwalk.core.los.predictions import SURE, Predictions
from sightwalk.core.los.record.standing import TrackRecord
from sightwalk.core.measurements import Label, Packets, Walk
from sightwalk.core.wording import count

# These are judgements, checked on simulated rooms.
_CHAINS, _BANDS = 4, 14  # of a channel's shape
_SHAPE_S = 0.05  # of packets are averaged against noise; a walker covers under half a wavelength
WHOLLY_CHANGED = 0.03  # the mean square change of shape. Nine in ten pairs of places differ more
_NEAR_COPY = 0.005  # about what noise alone makes, 8 dB under the signal
_MOST_WINDOWS = 256  # of a stretch that are compared with each other; of more, an even sample
_COMMON_ERROR = 0.5  # the share of a window's error that belongs to the place, and never averages


@dataclass(frozen=True)
class StretchVerdict:
    start_s: float
    end_s: float
    margin: float = nan  # the mean logit of its looks, less the model's zero on this radio
    looks: float = 0.0
    label: Label = Label.UNLABELLED  # which stands for Unsure
    is_guess: bool = True  # by the model's track record on this radio

    @property
    def los(self) -> bool:
        """The side that the looks favour, even where that is unsure."""
        return self.margin >= 0

    @property
    def word(self) -> str:
        if self.label is Label.UNLABELLED:
            return "Unsure" if self.looks else ""
        return verdict_word(self.label, is_guess=self.is_guess)

    def __str__(self) -> str:
        return f"{self.word} ({count(round(self.looks), 'look')})" if self.looks else ""


def verdict_word(label: Label, *, is_guess: bool) -> str:
    return f"{label.word}?" if is_guess else label.word


@dataclass(frozen=True, eq=False)
class Looks:
    """Scored windows in time order, each with the shape of the channel at its end."""

    start_s: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    end_s: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    margin: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    shape: NDArray[np.float16] = field(
        default_factory=lambda: np.empty((0, _CHAINS * _BANDS), np.float16)
    )

    @classmethod
    def of(cls, packets: Packets, found: Predictions, rule: WindowRule, hop: int = 1) -> "Looks":
        """Take one window in every `hop` of these packets. One that is mostly noise is no look."""
        kept = np.flatnonzero(found.doubt != Doubt.NOISY)
        if not len(kept):
            return cls()
        first, averaged = kept * hop, int(np.clip(_SHAPE_S * rule.rate_hz, 1, rule.packets))
        rows = first[:, None] + np.arange(rule.packets - averaged, rule.packets)
        shape = channel_shapes(packets[rows.ravel()]).reshape(*rows.shape, -1).mean(axis=1)
        end_s, margin = found.time_s[kept], found.margin[kept]
        return cls(packets.time_s[first], end_s, margin, shape.astype(np.float16))

    @classmethod
    def join(cls, parts: Sequence["Looks"]) -> "Looks":
        columns = ((each.start_s, each.end_s, each.margin, each.shape) for each in [cls(), *parts])
        start_s, end_s, margin, shape = map(np.concatenate, zip(*columns, strict=True))
        return cls(start_s, end_s, margin, shape)

    def verdict(self, start_s: float, end_s: float, record: TrackRecord) -> StretchVerdict:
        """Gather the windows that lie wholly in a stretch.

        It is sure where the looks agree, and together reach the confidence that one window needs.
        """
        first, last = self.start_s.searchsorted(start_s), self.end_s.searchsorted(end_s, "right")
        if last <= first:
            return StretchVerdict(start_s, end_s, is_guess=record.is_guess)
        rows = np.arange(first, last, 1 + (last - first - 1) // _MOST_WINDOWS)
        scale, offset = record.calibration
        # Averaging leaves the error in a model's zero, so that is taken out where it is known.
        weights, margins = self._weights(rows), self.margin[rows] + offset / scale
        looks, margin = float(weights.sum()), float(np.average(margins, weights=weights))
        error = sqrt(np.average((margins - margin) ** 2, weights=weights) / looks)
        gain = looks / (1 + (looks - 1) * _COMMON_ERROR)
        sure = gain * scale * abs(margin) >= log(SURE / (1 - SURE)) and abs(margin) > error
        label = Label(int(margin >= 0)) if sure else Label.UNLABELLED
        return StretchVerdict(start_s, end_s, margin, looks, label, record.is_guess)

    def _weights(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """Share one look among windows with the same packets, or no change of channel between.

        Clear channels resemble each other more than blocked ones do. So once the channel has
        changed, only a near copy is the same look again, or LOS would count for less.
        """
        shape, start_s, end_s = self.shape[rows].astype(float), self.start_s[rows], self.end_s[rows]
        size = (shape**2).sum(axis=1)
        change = size[:, None] + size - 2 * shape @ shape.T
        shared_s = np.minimum.outer(end_s, end_s) - np.maximum.outer(start_s, start_s)
        overlap = shared_s / np.maximum(end_s - start_s, 1e-9)
        farthest = np.maximum.accumulate(np.triu(change), axis=1)  # on the way to a later window
        unchanged = 1 - np.maximum(farthest, farthest.T) / WHOLLY_CHANGED
        alike = np.max([overlap, unchanged, 1 - change / _NEAR_COPY], axis=0).clip(0, 1)
        return np.asarray(1 / alike.sum(axis=1))


def stretches_of(walk: Walk) -> list[tuple[float, float]]:
    """Give a walk's stops; with none, its labelled stretches; with none of those, all of it."""
    stops = [(stop.start_s, stop.end_s) for stop in walk.route.stops()]
    return stops or [span[:2] for span in walk.labels] or [(0.0, walk.duration_s)]


def channel_shapes(packets: Packets) -> NDArray[np.float32]:
    """Give [packet, chain and band]: the amplitude across the band, whatever the gain and phase.

    They are scaled so that the squared distance between two is their mean square difference.
    """
    iq = links.with_blanks_filled(packets).iq[:, :, :_CHAINS, 0].astype(np.float32)
    amplitude, chains = np.hypot(iq[..., 0], iq[..., 1]), iq.shape[2]
    bands = np.zeros((len(packets), _CHAINS, _BANDS), np.float32)
    for layout, rows in packets.layouts.groups():
        tones = np.flatnonzero(layout.measured)
        edges = np.arange(_BANDS) * len(tones) // _BANDS
        sums = np.add.reduceat(amplitude[rows][:, tones], edges, axis=1)
        bands[rows, :chains] = sums.transpose(0, 2, 1) / np.diff(np.r_[edges, len(tones)]).clip(1)
    bands[:, :chains] *= links.hearing(packets)[:, :chains, None]
    size = np.linalg.norm(bands, axis=2, keepdims=True)
    bands /= np.maximum(size * np.sqrt((size > 0).sum(axis=1, keepdims=True)), 1e-9)
    return bands.reshape(len(packets), -1)
