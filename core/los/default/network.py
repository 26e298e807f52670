"""The default CNN-LSTM: small, and blind to where in the band a feature lies."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, relu

from sightwalk.core.los.default.features import (
    MEASURES,
    Features,
    ToneTransforms,
    phasor,
    power,
    transforms_for,
    unit_power,
)
from sightwalk.core.los.network import Network
from sightwalk.core.measurements.cleaning import DELAY_TAPS, ToneLayout, half_width, slices

# The sizes are judgements: a few dozen places are too few to fit a larger network to.
STEPS = 5
_FILTERS = 16
_UNITS = 16
_SCALARS = MEASURES + 1  # with the RSSI
_DROPOUT = 0.3
# A channel's own ripple is some twice a receiver's, so this many looks (independent channels)
# count as half the evidence.
_EVEN_LOOKS = 5
_CLEARLY_STEADIER = 0.95  # a ratio of variances; a judgement


class DefaultNetwork(Network):
    """A window is the mean of its interleaved sequences, each of a few packets spread over it."""

    cut = staticmethod(slices)
    rssi_centre_dbm: Tensor
    rssi_spread_db: Tensor

    def __init__(self, window: int, layouts: Sequence[ToneLayout]) -> None:
        super().__init__(window, layouts)
        self.steps = min(STEPS, window)
        self.stride = window // self.steps
        self.receivers = nn.ModuleList(Receiver(len(layout)) for layout in layouts)
        self.layers = Layers()
        self.register_buffer("rssi_centre_dbm", torch.tensor(0.0))
        self.register_buffer("rssi_spread_db", torch.tensor(1.0))

    def fits(self, layout: ToneLayout) -> bool:
        return half_width(layout) is not None

    def receiver(self, layout: ToneLayout) -> "Receiver":
        if layout not in self.layouts:
            return Receiver(len(layout)).to(self.device)
        receiver = self.receivers[self.layouts.index(layout)]
        assert isinstance(receiver, Receiver)
        return receiver

    def standard_rssi(self, rssi_dbm: Tensor) -> Tensor:
        """A missing RSSI favours neither label."""
        return ((rssi_dbm - self.rssi_centre_dbm) / self.rssi_spread_db).nan_to_num().clamp(-5, 5)

    def encode(self, iq: Tensor, rssi_dbm: Tensor, layout: ToneLayout) -> Tensor:
        transforms = transforms_for(layout, iq.device)
        csi, rssi_dbm = self.receiver(layout).correct(torch.view_as_complex(iq), rssi_dbm)
        return self.layers.embed(
            transforms.features(csi), self.standard_rssi(rssi_dbm), transforms.wide
        )

    def decide(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        reach = (self.steps - 1) * self.stride + 1
        sequences = encoded.unfold(1, reach, 1)[..., :: self.stride].transpose(2, 3)
        linear, deep, state = self.layers.classify(sequences.flatten(0, 1))

        def by_window(values: Tensor) -> Tensor:
            by_run = values.unflatten(0, sequences.shape[:2])
            return torch.mean(by_run.unfold(1, self.window - reach + 1, 1), dim=-1)

        return by_window(linear + deep), by_window(state)


class Layers(nn.Module):
    """All that gradient descent learns. It serves both bandwidths, and any window."""

    def __init__(self) -> None:
        super().__init__()
        self.frequency = StridedConvolutions(channels=3)
        self.delay = StridedConvolutions(channels=2)
        self.delay_dense = nn.Linear(((DELAY_TAPS - 5) // 2 // 2) * _FILTERS, _FILTERS)
        self.lstm = nn.LSTM(3 * _FILTERS + _SCALARS + 1, _UNITS, batch_first=True)
        self.dense = nn.Linear(_UNITS, 1)
        # The logistic regression's weights, under the name that model files store.
        self.plain = nn.Parameter(torch.zeros(2, _SCALARS + 1))  # [bandwidth, scalar or bias]

    def embed(self, features: Features, rssi: Tensor, wide: bool) -> Tensor:
        """Give [row, feature]. The last feature is the logit of a logistic regression."""
        frequency = self.frequency(features.along_frequency)
        delay = relu(self.delay_dense(self.delay(features.along_delay).flatten(1)))
        scalars = torch.cat([features.measures, rssi[:, None]], dim=1)
        linear = scalars @ self.plain[int(wide), 1:, None] + self.plain[int(wide), 0]
        pooled = [frequency.mean(dim=1), frequency.amax(dim=1)]
        return torch.cat([*pooled, delay, scalars, torch.full_like(linear, wide), linear], dim=1)

    def classify(self, sequences: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Give each sequence the linear and the LSTM's parts of its logit, and the LSTM's state."""
        state = self.lstm(sequences[..., :-1])[0].mean(dim=1)
        deep = self.dense(dropout(state, _DROPOUT, self.training))[:, 0]
        return sequences[..., -1].mean(dim=1), deep, state


class StridedConvolutions(nn.Module):
    """Kernels of 5 and 3, each with stride 2, on [row, position, channel]."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Linear(5 * channels, _FILTERS)
        self.second = nn.Linear(3 * _FILTERS, _FILTERS)

    def forward(self, x: Tensor) -> Tensor:
        return relu(self.second(_patches(relu(self.first(_patches(x, 5))), 3)))


def _patches(x: Tensor, kernel: int) -> Tensor:
    if x.requires_grad:  # the same values, with a gradient that takes much less time
        places = torch.arange(x.shape[1], device=x.device).unfold(0, kernel, 2)
        return x.index_select(1, places.flatten()).view(len(x), len(places), -1)
    channels = x.shape[2]
    return x.flatten(1).unfold(1, kernel * channels, 2 * channels).contiguous()


class Receiver(nn.Module):
    """Takes out what a radio does to every channel of one layout, once it has learned that."""

    ripple: Tensor  # [tone, (log amplitude, phase)]
    rssi_tones: Tensor  # [tone], the weights of those that the RSSI covers

    def __init__(self, tones: int) -> None:
        super().__init__()
        self.register_buffer("ripple", torch.zeros(tones, 2))
        self.register_buffer("rssi_tones", torch.full((tones,), 1 / tones))

    def correct(self, csi: Tensor, rssi_dbm: Tensor) -> tuple[Tensor, Tensor]:
        """Give the channel [..., tone] without the ripple, and the RSSI of the whole band."""
        flat = csi * torch.exp(-torch.view_as_complex(self.ripple))
        return flat, rssi_dbm - _share_db(csi, self.rssi_tones)

    def learn(
        self, transforms: ToneTransforms, csi: Tensor, rssi_dbm: Tensor, looks: float
    ) -> None:
        """Take sequences [sequence, step, ...] that hold so many independent looks at a room."""
        self.ripple = _mean_ripple(transforms, csi[:, 0]) * (looks / (looks + _EVEN_LOOKS))
        self.rssi_tones = _rssi_tones(transforms, csi, rssi_dbm)


def _mean_ripple(transforms: ToneTransforms, csi: Tensor) -> Tensor:
    """Rooms average out over many places, and leave the radio's filters."""
    csi = unit_power(csi)
    level = torch.log(power(csi) + 1e-3).mean(dim=0) / 2
    steps = csi[:, 1:] * csi[:, :-1].conj()
    slope = (steps @ transforms.neighbours).angle() / transforms.step
    turn = (steps * phasor(-slope[:, None] * transforms.offset.diff())).mean(dim=0).angle()
    return torch.stack([level - level.mean(), nn.functional.pad(turn.cumsum(dim=0), (1, 0))], dim=1)


def _rssi_tones(transforms: ToneTransforms, csi: Tensor, rssi_dbm: Tensor) -> Tensor:
    """At 40 MHz, some radios report the RSSI of one half, which then fades with that half."""
    choices = [
        torch.ones_like(transforms.offset),
        (transforms.offset < 0).float(),
        (transforms.offset > 0).float(),
    ]
    whole, *halves = (chosen / chosen.sum() for chosen in choices)

    def wander(tones: Tensor) -> float:
        corrected = rssi_dbm - _share_db(csi, tones)
        return float((corrected[:, -1] - corrected[:, 0]).square().nanmean())

    half = min(halves, key=wander)
    return half if transforms.wide and wander(half) < _CLEARLY_STEADIER * wander(whole) else whole


def _share_db(csi: Tensor, tones: Tensor) -> Tensor:
    strength = power(csi) + 1e-9
    return 10 * torch.log10(strength @ tones / strength.mean(dim=-1))
