"""What a radio does to every channel alike, learned from the training walks and taken out."""

import torch
from torch import Tensor, nn

from sightwalk.core.los.default.features import ToneTransforms, phasor, power, unit_power

# A channel's own ripple is some twice a receiver's, so this many looks (independent channels)
# count as half the evidence.
_EVEN_LOOKS = 5
_CLEARLY_STEADIER = 0.95  # a ratio of variances; a judgement


class Receiver(nn.Module):
    """One layout's corrections. Until it has learned, it changes nothing."""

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
