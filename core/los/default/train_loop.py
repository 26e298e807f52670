"""Gradient descent on batches of short sequences, simulated and recorded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils import parameters_to_vector
from torch.optim.adamw import adamw

from sightwalk.core.charts import Chart, Line
from sightwalk.core.los.default.features import Features
from sightwalk.core.los.default.network import DefaultNetwork
from sightwalk.core.los.default.receiver import unit_power
from sightwalk.core.los.default.trainable import TrainableLayers
from sightwalk.core.los.network import training_device, weights_of
from sightwalk.core.los.progress import ProgressScope
from sightwalk.core.los.scorer import Floats
from sightwalk.core.measurements.cleaning import Csi, ToneCleaner

# These are judgements.
_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.05
_RSSI_JITTER_DB = 2.0
_CURVE_POINTS = 40


@dataclass(frozen=True)
class Sequences:
    """The features [sequence, step, ...] of labelled sequences of packets, of one bandwidth."""

    features: Features
    rssi_dbm: Floats
    los: NDArray[np.bool_]  # [sequence]
    wide: bool

    @classmethod
    def of(
        cls, cleaner: ToneCleaner, csi: Csi, rssi_dbm: NDArray[Any], los: NDArray[np.bool_]
    ) -> "Sequences":
        rows = csi.reshape(rssi_dbm.size, -1)
        blocks = np.array_split(rows, 1 + len(rows) // DefaultNetwork.encoded_at_once)
        parts = [Features.of(np.asfortranarray(block), cleaner) for block in blocks]
        joined = (np.ascontiguousarray(np.concatenate(each)) for each in zip(*parts, strict=True))
        features = Features(*(each.reshape(*rssi_dbm.shape, *each.shape[1:]) for each in joined))
        return cls(features, rssi_dbm.astype(np.float32), los, cleaner.wide)

    @classmethod
    def with_noise(
        cls,
        cleaner: ToneCleaner,
        channel: Csi,
        noise_db: NDArray[Any],
        rssi_dbm: NDArray[Any],
        los: NDArray[np.bool_],
    ) -> "Sequences":
        """Add each simulated sequence's noise, which is relative to its own power."""
        size = 10 ** (noise_db[:, None, None].astype(np.float32) / 20)
        noise = torch.randn(channel.shape, dtype=torch.complex64).numpy() * size
        return cls.of(cleaner, unit_power(channel) + noise, rssi_dbm, los)

    def draw(self, count: int) -> "Sequences":
        chosen = torch.randint(len(self.los), (count,)).numpy()
        features = Features(*(values[chosen] for values in self.features))
        return Sequences(features, self.rssi_dbm[chosen], self.los[chosen], self.wide)


Batch = list[Sequences]  # simulated ones, and then any that are recorded


def train_loop(
    network: DefaultNetwork,
    layers: TrainableLayers,
    batches: Iterator[Batch],
    steps: int,
    regularisation: float,
    progress: ProgressScope,
) -> None:
    """Train the layers, and give the network their mean over the second half, which is steadier.

    `regularisation` is both the label smoothing and the weight of a penalty on the LSTM's part
    of the logit.
    """
    weights = list(layers.weights.values())
    optimiser, later_weights = _AdamW(weights), []
    history = []
    for step, batch in enumerate(islice(batches, steps)):
        linear, deep, los = _forward(network, layers, batch)
        target = los * (1 - regularisation) + regularisation / 2
        losses = binary_cross_entropy_with_logits(linear + deep, target, reduction="none")
        optimiser.descend(losses.mean() + regularisation * deep.square().mean())
        if step >= steps // 2 and (steps - step) % 4 == 1:
            later_weights.append(parameters_to_vector(weights).detach())
        results = torch.stack([losses.detach(), 100.0 * ((linear + deep >= 0) == los)])
        parts = results.tensor_split([len(batch[0].los)], dim=1)
        history.append([part.mean(dim=1).tolist() for part in parts])
        if (step + 1) % (span := max(5, steps // _CURVE_POINTS)) == 0:
            progress.update(step / steps, _curves(history, span))
    means = torch.stack(later_weights).mean(dim=0).split([each.numel() for each in weights])
    for each, mean in zip(weights, means, strict=True):
        each.detach().copy_(mean.view_as(each))
    network.set_layers(weights_of(layers.module))


class _AdamW:
    """Torch's own update. Its class would import the compiler, which takes as long as a fit."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        self._weights = list(weights)
        self._means = [torch.zeros_like(each) for each in weights]
        self._squares = [torch.zeros_like(each) for each in weights]
        self._steps = [each.new_zeros(()) for each in weights]

    def descend(self, loss: Tensor) -> None:
        gradients = [each.contiguous() for each in torch.autograd.grad(loss, self._weights)]
        with torch.no_grad():
            adamw(
                *(self._weights, gradients, self._means, self._squares, [], self._steps),
                lr=_LEARNING_RATE,
                weight_decay=_WEIGHT_DECAY,
                fused=True,
                beta1=0.9,  # these five are the class's defaults
                beta2=0.999,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )


def _forward(
    network: DefaultNetwork, layers: TrainableLayers, batch: Batch
) -> tuple[Tensor, Tensor, Tensor]:
    """Give each sequence the linear and the LSTM's parts of its logit, and its label."""
    parts = ((*part.features, part.rssi_dbm, part.los) for part in batch)
    frequency, delay, measures, rssi_dbm, los = map(np.concatenate, zip(*parts, strict=True))
    if torch.rand(()) < 0.5:
        frequency = frequency[:, :, ::-1].copy()  # a channel's mirror image has the same echoes
    rssi = network.standard_rssi(rssi_dbm + _RSSI_JITTER_DB * torch.randn(len(los), 1).numpy())
    features = [_tensor(each).flatten(0, 1) for each in (frequency, delay, measures)]
    embedded, linear = layers.embed(features, _tensor(rssi).flatten(), batch[0].wide)
    deep = layers.deep_logit(embedded.unflatten(0, rssi_dbm.shape))
    return linear.view(rssi_dbm.shape).mean(dim=1), deep, _tensor(los)


def _tensor(values: NDArray[Any]) -> Tensor:
    return torch.from_numpy(values).to(training_device(), torch.float32)


def _curves(history: Sequence[list[list[float]]], span: int) -> list[Chart]:
    """Draw the means of each `span` of steps [step, source, (loss, accuracy)]."""
    means = np.ma.masked_invalid(history).reshape(-1, span, 2, 2).mean(axis=1).filled(np.nan)
    steps = span * np.arange(1, len(means) + 1)

    def lines(measure: int) -> list[Line]:
        simulated, recorded = means[..., measure].T
        return [Line(steps, recorded, "Your walks", 0), Line(steps, simulated, "Simulated", 1)]

    return [
        Chart("Loss", "Step", "Cross-entropy", lines(0)),
        Chart("Accuracy", "Step", "Training accuracy (%)", lines(1)),
    ]
