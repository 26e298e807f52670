"""The default CNN-LSTM."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from sightwalk.core.los.default.cleaning import DELAY_TAPS, band_of, half_width
from sightwalk.core.los.network import Network
from sightwalk.core.los.windows import Layout

STEPS = 5


class Default(Network):
    rssi_mean_dbm: Tensor

    def __init__(self, window: int, layouts: Sequence[Layout]) -> None:
        super().__init__(window, layouts)
        self.steps = min(STEPS, window)
        self.stride = window // self.steps
        self.first, self.second = nn.Linear(15, 24), nn.Linear(72, 24)
        self.delay, self.mix = nn.Linear(2 * DELAY_TAPS, 48), nn.Linear(98, 24)
        self.lstm = nn.LSTM(24, 16, batch_first=True)
        self.dense = nn.Linear(16, 1)
        self.register_buffer("rssi_mean_dbm", torch.tensor(-48.0))

    def fits(self, layout: Layout) -> bool:
        return half_width(layout) is not None

    def encode(self, iq: Tensor, rssi_dbm: Tensor, layout: Layout) -> Tensor:
        band = band_of(layout, iq.device)
        frequency, delay = band.views(band.complex(iq))
        x = relu(self.first(frequency.unfold(1, 5, 2).flatten(2)))
        x = relu(self.second(x.unfold(1, 3, 2).flatten(2)))
        rssi = ((rssi_dbm[:, None] - self.rssi_mean_dbm) / 10).nan_to_num()
        parts = [
            x.mean(1),
            x.amax(1),
            relu(self.delay(delay.flatten(1))),
            rssi,
            rssi * 0 + band.wide,
        ]
        return relu(self.mix(torch.cat(parts, dim=1)))

    def read(self, sequences: Tensor) -> tuple[Tensor, Tensor]:
        state = self.lstm(sequences)[0].mean(dim=1)
        return self.dense(state)[:, 0], state

    def decide(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        reach = (self.steps - 1) * self.stride + 1
        sequences = encoded.unfold(1, reach, 1)[..., :: self.stride].transpose(2, 3)
        count = self.window - reach + 1
        logit, state = (
            each.unflatten(0, sequences.shape[:2]).unfold(1, count, 1).mean(dim=-1)
            for each in self.read(sequences.flatten(0, 1))
        )
        return logit, state
