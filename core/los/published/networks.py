"""The published layers, arranged so that neighbouring windows share their work.

Source: Sensors 18(11):4057, 2018. Its text puts batch normalisation after all three
convolutions; its four parameter counts put it after the first two, over positions. These follow
the counts.
"""

from collections.abc import Sequence
from math import e, log2

import torch
from torch import Tensor, nn
from torch.nn import functional

from sightwalk.core.errors import MismatchError
from sightwalk.core.los.network import Network
from sightwalk.core.measurements.cleaning import ToneLayout

UNITS = 10
DROPOUT = 0.5
_FEWEST_VALUES = 12  # that the three convolutions leave anything of


class Convolutions(nn.Module):
    """Along frequency, as matrix products on [row, position, filter]: twice Conv1d's speed."""

    def __init__(self, values: int) -> None:
        super().__init__()
        positions = (values - 8) // 2 + 1
        self.first, self.first_norm = nn.Linear(8, 32), nn.BatchNorm1d(positions)
        self.second, self.second_norm = nn.Linear(2 * 32, 16), nn.BatchNorm1d(positions - 1)
        self.third = nn.Linear(2 * 16, 8)
        self.outputs = (positions - 2) * 8

    def forward(self, values: Tensor) -> Tensor:
        x = self.first_norm(_softplus(self.first(values.unfold(1, 8, 2).contiguous())))
        x = self.second_norm(_softplus(_over_pairs(self.second, x)))
        x = functional.relu(_over_pairs(self.third, x))
        return functional.dropout(x.flatten(1), DROPOUT, self.training)


def _softplus(x: Tensor) -> Tensor:
    """With no gradient to keep, working in place is twice as fast. Nothing nears the limit."""
    if x.requires_grad:
        return functional.softplus(x)
    return x.clamp_(max=80).mul_(log2(e)).exp2_().add_(1).log_()


def _over_pairs(layer: nn.Linear, x: Tensor) -> Tensor:
    """Convolve with a kernel of two. Its halves are applied apart, so no pair is copied out."""
    left, right = functional.linear(x, torch.cat(layer.weight.chunk(2, dim=1))).chunk(2, dim=2)
    return (left[:, :-1] + right[:, 1:]).add_(layer.bias)


class PublishedNetwork(Network):
    """Any of the four, by its name in `ARCHITECTURES`."""

    encoded_at_once = 160
    iq_rms: Tensor
    rssi_mean_dbm: Tensor
    rssi_spread_db: Tensor

    def __init__(self, architecture: str, window: int, layouts: Sequence[ToneLayout]) -> None:
        super().__init__(window, layouts[:1])
        self.on_amplitudes = architecture == "cnn-lstm-amplitude"
        values = len(layouts[0]) * (1 if self.on_amplitudes else 2)
        if values < _FEWEST_VALUES:
            raise MismatchError(f"{len(layouts[0])} tones are too few for {architecture}.")
        self.convolutions = None if architecture == "lstm" else Convolutions(values)
        features = (self.convolutions.outputs if self.convolutions else values) + 1
        self.head = Dense(features, window) if architecture == "cnn" else Lstm(features, window)
        for name, start in [("iq_rms", 1.0), ("rssi_mean_dbm", 0.0), ("rssi_spread_db", 1.0)]:
            self.register_buffer(name, torch.tensor(start))

    def fits(self, layout: ToneLayout) -> bool:
        return layout == self.layouts[0]

    def inputs(self, iq: Tensor, rssi_dbm: Tensor) -> tuple[Tensor, Tensor]:
        """Scale to about unit size, giving [row, value] and [row, 1]."""
        values = torch.hypot(iq[..., 0], iq[..., 1]) if self.on_amplitudes else iq.flatten(1)
        rssi = (rssi_dbm - self.rssi_mean_dbm) / self.rssi_spread_db
        return values / self.iq_rms, rssi.nan_to_num()[:, None]

    def encode(self, iq: Tensor, rssi_dbm: Tensor, layout: ToneLayout) -> Tensor:
        values, rssi = self.inputs(iq, rssi_dbm)
        features = self.convolutions(values) if self.convolutions else values
        projected: Tensor = self.head.projection(torch.cat([features, rssi], dim=1))
        return projected

    def decide(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        return self.head.decide(encoded)


class Lstm(nn.Module):
    """An LSTM whose input weights, in `projection`, are applied to each packet beforehand."""

    def __init__(self, features: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.projection = nn.Linear(features, 4 * UNITS)
        self.recurrence = nn.Linear(UNITS, 4 * UNITS)
        self.dense = nn.Linear(UNITS, 1)
        with torch.no_grad():
            self.recurrence.bias[UNITS : 2 * UNITS] = 1  # start by remembering, as Keras does

    def decide(self, projected: Tensor) -> tuple[Tensor, Tensor]:
        # Step n of every window is one slice of the packets, so no window is ever copied out.
        # tanh(x) is 2 sigmoid(2x) - 1, which is several times faster, and shares the gates' call.
        doubled = projected.new_tensor([1, 1, 2, 1]).repeat_interleave(UNITS)[:, None]
        packets = (projected + self.recurrence.bias).transpose(1, 2).contiguous() * doubled
        runs, _, length = packets.shape
        state = cell = packets.new_zeros(runs, UNITS, length - self.window + 1)
        weight = (self.recurrence.weight * doubled).expand(runs, -1, -1)
        for step in packets.unfold(2, state.shape[2], 1).unbind(dim=2):
            enter, forget, new, leave = torch.baddbmm(step, weight, state).sigmoid_().chunk(4, 1)
            cell = torch.addcmul(forget * cell - enter, enter, new, value=2)
            state = torch.addcmul(-leave, leave, (cell + cell).sigmoid_(), value=2)
        state = state.transpose(1, 2)
        return self.dense(functional.dropout(state, DROPOUT, self.training))[..., 0], state


class Dense(nn.Module):
    """One dense layer over a whole window. `projection` has its weights for each place in it."""

    def __init__(self, features: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.projection = nn.Linear(features, window, bias=False)
        self.bias = nn.Parameter(torch.zeros(1))
        with torch.no_grad():
            self.projection.weight /= window**0.5

    def decide(self, projected: Tensor) -> tuple[Tensor, Tensor]:
        own_place = projected.unfold(1, self.window, 1).diagonal(dim1=2, dim2=3)
        return own_place.sum(dim=2) + self.bias, own_place[..., :0]
