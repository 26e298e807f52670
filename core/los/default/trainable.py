"""The default network's layers in torch, for their gradients."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, linear, relu

from sightwalk.core.los.default.features import MEASURES
from sightwalk.core.los.default.layers import FILTERS, KERNELS, UNITS, Layers
from sightwalk.core.los.network import training_device
from sightwalk.core.los.scorer import Floats
from sightwalk.core.measurements.cleaning import DELAY_TAPS

_SCALARS = MEASURES + 1  # with the RSSI
_DROPOUT = 0.3


class TrainableLayers(Layers):
    def __init__(self, weights: Mapping[str, Floats] | None = None) -> None:
        """Start from these weights, or else from random ones."""
        self.module = nn.ModuleDict(
            {
                "frequency": _convolutions(channels=3),
                "delay": _convolutions(channels=2),
                "delay_dense": nn.Linear(((DELAY_TAPS - KERNELS[0]) // 2 // 2) * FILTERS, FILTERS),
                "lstm": nn.LSTM(3 * FILTERS + _SCALARS + 1, UNITS, batch_first=True),
                "dense": nn.Linear(UNITS, 1),
            }
        )
        # The logistic regression's weights [bandwidth, bias or scalar], by their stored name.
        self.module.register_parameter("plain", nn.Parameter(torch.zeros(2, 1 + _SCALARS)))
        if weights:
            self.module.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
        super().__init__(dict(self.module.to(training_device()).named_parameters()))

    def deep_logit(self, sequences: Tensor) -> Tensor:
        """Give the LSTM's part of the logit of each of [sequence, step, feature]."""
        state = self.module["lstm"](sequences)[0].mean(dim=1)
        logit: Tensor = self.module["dense"](dropout(state, _DROPOUT, self.module.training))[:, 0]
        return logit

    def rectified(self, name: str, inputs: Tensor) -> Tensor:
        return relu(linear(inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]))

    def patches(self, values: Tensor, kernel: int) -> Tensor:
        """`unfold` gives the same values, with a gradient that takes much longer."""
        if not values.requires_grad:
            channels = values.shape[2]
            return values.flatten(1).unfold(1, kernel * channels, 2 * channels).contiguous()
        places = torch.arange(values.shape[1], device=values.device).unfold(0, kernel, 2)
        return values.index_select(1, places.flatten()).view(len(values), len(places), -1)

    def peak(self, values: Tensor) -> Tensor:
        return values.amax(dim=1)

    def join(self, parts: list[Tensor]) -> Tensor:
        return torch.cat(parts, dim=1)


def _convolutions(channels: int) -> nn.ModuleDict:
    first = nn.Linear(KERNELS[0] * channels, FILTERS)
    second = nn.Linear(KERNELS[1] * FILTERS, FILTERS)
    return nn.ModuleDict({"first": first, "second": second})
