"""What every network offers, and how one is run over packets."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import lcm

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sightwalk.core.los.data import links
from sightwalk.core.los.data.segments import Segment
from sightwalk.core.los.data.windows import window_sums
from sightwalk.core.los.options import TrainingOptions
from sightwalk.core.los.progress import ProgressScope
from sightwalk.core.measurements import Layout, Packets
from sightwalk.core.measurements.cleaning import Slice, ToneLayout, whole

# Dividing by this makes RSSI count for nothing, in a network whose training walks had none.
UNKNOWN_SPREAD_DB = 1e6


class Network(nn.Module, ABC):
    """Classifies one link. Windows overlap, so the work on a packet is done once, in `encode`."""

    encoded_at_once = 1024  # rows: more would fall out of the processor's cache
    cut = staticmethod(whole)  # how a link's tones come to `encode`: here, all as received

    def __init__(self, window: int, layouts: Sequence[ToneLayout]) -> None:
        super().__init__()
        self.window = window
        self.layouts = tuple(layouts)

    @abstractmethod
    def fits(self, layout: ToneLayout) -> bool: ...

    def slices_of(self, layout: Layout) -> list[Slice]:
        return [each for each in self.cut(layout) if self.fits(each.tones)]

    def takes(self, layout: Layout) -> bool:
        return bool(self.slices_of(layout))

    @abstractmethod
    def encode(self, iq: Tensor, rssi_dbm: Tensor, layout: ToneLayout) -> Tensor:
        """Turn `iq` [row, tone, (re, im)] and RSSI [row], which may be NaN, into [row, feature]."""

    @abstractmethod
    def decide(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        """Give every window of [run, packet, feature] its logit and its LSTM state.

        They are [run, window] and [run, window, unit].
        """

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def parameter_count(self) -> int:
        """Count as the published paper does: with any running means and variances."""
        running = (values for name, values in self.named_buffers() if ".running_" in name)
        return sum(values.numel() for values in [*self.parameters(), *running])

    def tensor(self, array: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(array).to(self.device, torch.float32)

    def infer(self, packets: Packets) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Give each window its logit and state: the mean over the links that it has throughout.

        Each slice of a wide channel counts as a link.
        """
        present = links.present(packets)
        throughout = window_sums(present.T, self.window) == self.window
        weights = (throughout * (window_sums(links.alive(packets).T, self.window) + 1e-6)).T
        with torch.inference_mode(), one_thread():
            encoded = self._encode_all(packets, present)
            logits, states = self.decide(encoded.flatten(0, 1))
            weights = np.tile(weights, (len(encoded), 1))
            share = self.tensor(weights / weights.sum(axis=0))
            mean_state = (states * share[..., None]).sum(dim=0)
            return (logits * share).sum(dim=0).cpu().numpy(), mean_state.cpu().numpy()

    def _encode_all(self, packets: Packets, present: NDArray[np.bool_]) -> Tensor:
        """Give [slice, link, packet, feature]. A packet with fewer slices repeats those it has."""
        encoded, by_layout = None, list(links.by_layout(packets, present, self.slices_of))
        slices = lcm(*(found.slices for found in by_layout))
        for found in by_layout:
            inputs = (
                self.tensor(a).split(self.encoded_at_once) for a in (found.iq, found.rssi_dbm)
            )
            rows = torch.cat(
                [self.encode(iq, rssi, found.layout) for iq, rssi in zip(*inputs, strict=True)]
            )
            if encoded is None:
                encoded = rows.new_zeros(slices, *present.shape, rows.shape[1])
            for each in encoded[found.number :: found.slices]:
                each[torch.from_numpy(found.where).to(self.device)] = rows
        assert encoded is not None
        return encoded


@dataclass(frozen=True)
class FitInputs:
    """What a recipe's `fit` is given."""

    segments: Sequence[Segment]  # with both labels
    layouts: Sequence[ToneLayout]  # the commonest first
    options: TrainingOptions
    start: Network | None  # to go on from, and not to change
    progress: ProgressScope


def training_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to gain from a second core, which capture and drawing need."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
