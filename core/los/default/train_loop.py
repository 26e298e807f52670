"""Gradient descent on pools of short sequences, recorded or simulated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.swa_utils import AveragedModel

from sightwalk.core.charts import Chart, Line
from sightwalk.core.los.default.features import Features, ToneTransforms, unit_power
from sightwalk.core.los.default.network import DefaultNetwork
from sightwalk.core.los.progress import ProgressScope

_LEARNING_RATE = 3e-3
_WEIGHT_DECAY = 0.05
_RSSI_JITTER_DB = 2.0
_CURVE_POINTS = 40


@dataclass(frozen=True)
class Sequences:
    """Sequences [sequence, step, ...] of one bandwidth."""

    views: Features
    rssi_dbm: Tensor
    los: Tensor  # [sequence], 1 or 0
    wide: bool

    @classmethod
    def of(cls, band: ToneTransforms, csi: Tensor, rssi_dbm: Tensor, los: Tensor) -> "Sequences":
        parts = [band.views(rows) for rows in csi.flatten(0, 1).split(1024)]
        views = (torch.cat(each).unflatten(0, rssi_dbm.shape) for each in zip(*parts, strict=True))
        return cls(Features(*views), rssi_dbm, los, band.wide)

    @classmethod
    def heard(
        cls, band: ToneTransforms, channel: Tensor, noise_db: Tensor, rssi_dbm: Tensor, los: Tensor
    ) -> "Sequences":
        """Add each simulated sequence's noise, which is relative to its own power."""
        noise = torch.randn_like(channel) * 10 ** (noise_db[:, None, None] / 20)
        return cls.of(band, unit_power(channel) + noise, rssi_dbm, los)

    def draw(self, count: int) -> list[Tensor]:
        chosen = torch.randint(len(self.los), (count,))
        return [values[chosen] for values in (*self.views, self.rssi_dbm, self.los)]


@dataclass(frozen=True)
class Mixture:
    """What one batch is made of."""

    simulated: Sequences
    simulated_count: int
    recorded: Sequences | None = None
    recorded_count: int = 0


def train_loop(
    network: DefaultNetwork,
    mixtures: Iterator[Mixture],
    steps: int,
    caution: float,
    meter: ProgressScope,
) -> None:
    """Train, and keep the mean of the weights over the second half, which is steadier.

    `caution` smooths the labels, and weighs a penalty on the LSTM's part of the logit.
    """
    layers = network.layers.train()
    optimiser = torch.optim.AdamW(
        layers.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True
    )
    averaged = AveragedModel(layers)
    history = []
    for step, mixture in enumerate(islice(mixtures, steps)):
        plain, deep, los = _forward(network, mixture)
        target = los * (1 - caution) + caution / 2
        losses = binary_cross_entropy_with_logits(plain + deep, target, reduction="none")
        optimiser.zero_grad()
        (losses.mean() + caution * deep.square().mean()).backward()
        optimiser.step()
        if step >= steps // 2 and (steps - step) % 4 == 1:
            averaged.update_parameters(layers)
        results = torch.stack([losses.detach(), 100.0 * ((plain + deep >= 0) == los)])
        parts = results.split([mixture.simulated_count, mixture.recorded_count], dim=1)
        history.append([part.mean(dim=1).tolist() for part in parts])
        if (step + 1) % (span := max(5, steps // _CURVE_POINTS)) == 0:
            meter.show(step / steps, _curves(history, span))
    layers.load_state_dict(averaged.module.state_dict())


def _forward(network: DefaultNetwork, mixture: Mixture) -> tuple[Tensor, Tensor, Tensor]:
    drawn = [mixture.simulated.draw(mixture.simulated_count)]
    drawn += [mixture.recorded.draw(mixture.recorded_count)] if mixture.recorded else []
    frequency, delay, measures, rssi_dbm, los = map(torch.cat, zip(*drawn, strict=True))
    if torch.rand(()) < 0.5:
        frequency = frequency.flip(2)  # the mirror image of a channel has the same echoes
    rssi = network.standard_rssi(rssi_dbm + _RSSI_JITTER_DB * torch.randn_like(los)[:, None])
    views = Features(*(values.flatten(0, 1) for values in (frequency, delay, measures)))
    embedded = network.layers.embed(views, rssi.flatten(), mixture.simulated.wide)
    plain, deep, _ = network.layers.read(embedded.unflatten(0, rssi.shape))
    return plain, deep, los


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
