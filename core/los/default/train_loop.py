"""Gradient descent on batches of short sequences, simulated and recorded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils import parameters_to_vector
from torch.optim.adamw import adamw

from sightwalk.core.charts import Chart, Line
from sightwalk.core.los.default.features import Features, ToneTransforms, unit_power
from sightwalk.core.los.default.network import DefaultNetwork
from sightwalk.core.los.progress import ProgressScope

# These are judgements.
_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.05
_RSSI_JITTER_DB = 2.0
_CURVE_POINTS = 40


@dataclass(frozen=True)
class Sequences:
    """The features [sequence, step, ...] of labelled sequences of packets, of one bandwidth."""

    features: Features
    rssi_dbm: Tensor
    los: Tensor  # [sequence], 1 or 0
    wide: bool

    @classmethod
    def of(
        cls, transforms: ToneTransforms, csi: Tensor, rssi_dbm: Tensor, los: Tensor
    ) -> "Sequences":
        parts = [transforms.features(rows) for rows in csi.flatten(0, 1).split(1024)]
        features = (
            torch.cat(each).unflatten(0, rssi_dbm.shape) for each in zip(*parts, strict=True)
        )
        return cls(Features(*features), rssi_dbm, los, transforms.wide)

    @classmethod
    def with_noise(
        cls,
        transforms: ToneTransforms,
        channel: Tensor,
        noise_db: Tensor,
        rssi_dbm: Tensor,
        los: Tensor,
    ) -> "Sequences":
        """Add each simulated sequence's noise, which is relative to its own power."""
        noise = torch.randn_like(channel) * 10 ** (noise_db[:, None, None] / 20)
        return cls.of(transforms, unit_power(channel) + noise, rssi_dbm, los)

    def draw(self, count: int) -> "Sequences":
        chosen = torch.randint(len(self.los), (count,))
        features = Features(*(values.index_select(0, chosen) for values in self.features))
        return Sequences(features, self.rssi_dbm[chosen], self.los[chosen], self.wide)


Batch = list[Sequences]  # simulated ones, and then any that are recorded


def train_loop(
    network: DefaultNetwork,
    batches: Iterator[Batch],
    steps: int,
    regularisation: float,
    progress: ProgressScope,
) -> None:
    """Train, and keep the mean of the weights over the second half, which is steadier.

    `regularisation` is both the label smoothing and the weight of a penalty on the LSTM's part
    of the logit.
    """
    layers = network.layers.train()
    weights = list(layers.parameters())
    optimiser, later_weights = _AdamW(weights), []
    history = []
    for step, batch in enumerate(islice(batches, steps)):
        linear, deep, los = _forward(network, batch)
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


def _forward(network: DefaultNetwork, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    parts = ((*part.features, part.rssi_dbm, part.los) for part in batch)
    frequency, delay, measures, rssi_dbm, los = map(torch.cat, zip(*parts, strict=True))
    if torch.rand(()) < 0.5:
        frequency = frequency.flip(2)  # the mirror image of a channel has the same echoes
    rssi = network.standard_rssi(rssi_dbm + _RSSI_JITTER_DB * torch.randn_like(los)[:, None])
    features = Features(*(values.flatten(0, 1) for values in (frequency, delay, measures)))
    embedded = network.layers.embed(features, rssi.flatten(), batch[0].wide)
    linear, deep, _ = network.layers.classify(embedded.unflatten(0, rssi.shape))
    return linear, deep, los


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
