"""What every trained network offers, and how one is run over packets. Nothing here needs torch."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from math import ceil, lcm

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.los.data import links
from sightwalk.core.los.data.windows import window_sums
from sightwalk.core.measurements import Layout, Packets
from sightwalk.core.measurements.cleaning import Slice, ToneLayout, whole

Floats = NDArray[np.float32]


class Scorer(ABC):
    """Classifies one link. Windows overlap, so the work on a packet is done once."""

    encoded_at_once = 1536  # rows: more would fall out of the processor's cache
    cut = staticmethod(whole)  # how a link's tones are encoded: here, all as received

    def __init__(self, window: int, layouts: Sequence[ToneLayout]) -> None:
        super().__init__()
        self.window = window
        self.layouts = tuple(layouts)

    @abstractmethod
    def fits(self, layout: ToneLayout) -> bool: ...

    @abstractmethod
    def encode_rows(self, iq: NDArray[np.int16], rssi_dbm: Floats, layout: ToneLayout) -> Floats:
        """Turn `iq` [row, tone, (re, im)] and RSSI [row], which may be NaN, into [feature, row]."""

    @abstractmethod
    def decide_runs(self, encoded: Floats) -> tuple[Floats, Floats]:
        """Give every window of [run, feature, packet] its logit and its LSTM state.

        They are [run, window] and [run, unit, window].
        """

    @abstractmethod
    def weights(self) -> Mapping[str, Floats]:
        """Give all that was learned, by the names that a model file stores."""

    @abstractmethod
    def load_weights(self, weights: Mapping[str, Floats]) -> None:
        """Take what `weights` gave. Other names or shapes are a ValueError."""

    @abstractmethod
    def parameter_count(self) -> int: ...

    def slices_of(self, layout: Layout) -> list[Slice]:
        return [each for each in self.cut(layout) if self.fits(each.tones)]

    def takes(self, layout: Layout) -> bool:
        return bool(self.slices_of(layout))

    def infer(self, packets: Packets) -> tuple[Floats, Floats]:
        """Give each window its logit and state: the mean over the links that it has throughout.

        Each slice of a wide channel counts as a link.
        """
        present = links.present(packets)
        throughout = window_sums(present.T, self.window) == self.window
        weights = (throughout * (window_sums(links.alive(packets).T, self.window) + 1e-6)).T
        encoded = self._encode_all(packets, present)
        logits, states = self.decide_runs(encoded.reshape(-1, *encoded.shape[2:]))
        weights = np.tile(weights, (len(encoded), 1))
        share = (weights / weights.sum(axis=0)).astype(np.float32, order="C")
        return (logits * share).sum(axis=0), np.einsum("ruw,rw->uw", states, share).T

    def _encode_all(self, packets: Packets, present: NDArray[np.bool_]) -> Floats:
        """Give [slice, link, feature, packet]. A packet with fewer slices repeats those it has."""
        encoded, by_layout = None, list(links.by_layout(packets, present, self.slices_of))
        slices = lcm(*(found.slices for found in by_layout))
        for found in by_layout:
            rows = self._encode(found)
            if encoded is None:
                encoded = np.zeros((slices, len(present), len(rows), len(packets)), np.float32)
            by_link = np.split(rows, found.where.sum(axis=1).cumsum()[:-1], axis=1)
            for link, (where, own) in enumerate(zip(found.where, by_link, strict=True)):
                target = encoded[found.number :: found.slices, link]
                target[..., slice(None) if where.all() else where] = own  # a mask is far slower
        assert encoded is not None
        return encoded

    def _encode(self, found: links.Links) -> Floats:
        count = ceil(len(found.iq) / self.encoded_at_once)
        parts = zip(
            np.array_split(found.iq, count), np.array_split(found.rssi_dbm, count), strict=True
        )
        return np.concatenate([self.encode_rows(*part, found.layout) for part in parts], axis=1)
