"""A network that is written in torch, and what every network is trained from."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sightwalk.core.los.data.segments import Segment
from sightwalk.core.los.options import TrainingOptions
from sightwalk.core.los.progress import ProgressScope
from sightwalk.core.los.scorer import Floats, Scorer
from sightwalk.core.measurements import Packets
from sightwalk.core.measurements.cleaning import ToneLayout

# Dividing by this makes RSSI count for nothing, in a network whose training walks had none.
UNKNOWN_SPREAD_DB = 1e6


class Network(Scorer, nn.Module):
    """A subclass gives `fits`, `encode` and `decide`, which serve its training too."""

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
        return next(self.parameters(), torch.empty(0)).device

    def tensor(self, array: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(array).to(self.device, torch.float32)

    def infer(self, packets: Packets) -> tuple[Floats, Floats]:
        with torch.inference_mode(), one_thread():
            return super().infer(packets)

    def encode_rows(self, iq: NDArray[np.int16], rssi_dbm: Floats, layout: ToneLayout) -> Floats:
        return self.encode(self.tensor(iq), self.tensor(rssi_dbm), layout).cpu().numpy().T

    def decide_runs(self, encoded: Floats) -> tuple[Floats, Floats]:
        logits, states = self.decide(self.tensor(encoded).transpose(1, 2))
        return logits.cpu().numpy(), states.transpose(1, 2).cpu().numpy()

    def weights(self) -> dict[str, Floats]:
        return weights_of(self)

    def load_weights(self, weights: Mapping[str, Floats]) -> None:
        try:
            self.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        except RuntimeError as error:
            raise ValueError(error) from None
        self.eval()

    def parameter_count(self) -> int:
        """Count as the published paper does: with any running means and variances."""
        running = (values for name, values in self.named_buffers() if ".running_" in name)
        return sum(values.numel() for values in [*self.parameters(), *running])


@dataclass(frozen=True)
class FitInputs:
    """What a recipe's `fit` is given."""

    segments: Sequence[Segment]  # with both labels
    layouts: Sequence[ToneLayout]  # the commonest first
    options: TrainingOptions
    start: Scorer | None  # to go on from, and not to change
    progress: ProgressScope


def weights_of(module: nn.Module) -> dict[str, Floats]:
    return {name: values.float().cpu().numpy() for name, values in module.state_dict().items()}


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
