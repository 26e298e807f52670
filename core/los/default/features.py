"""Features of a channel that the card's gain, phase and timing offset do not change."""

from functools import lru_cache
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray
from torch import Tensor

from sightwalk.core.measurements.cleaning import ToneCleaner, ToneLayout

# The gains and offsets in this file bring each feature to about unit size, and the other numbers
# are judgements. Stored weights depend on all of them.
MEASURES = 4
_EARLY_TAPS = 9  # these end two thirds of the way down the peak's own rising edge


class Features(NamedTuple):
    """All of about unit size."""

    along_frequency: Tensor  # [..., point, (log amplitude, group delay, their product)]
    along_delay: Tensor  # [..., tap, (log, root)] of the power delay profile
    measures: Tensor  # [..., MEASURES]


class ToneTransforms(ToneCleaner):
    """Cleans one slice's tones in torch, and makes their features."""

    xp = torch

    def __init__(self, layout: ToneLayout, device: torch.device) -> None:
        self._device = device
        super().__init__(layout)

    def array(self, values: NDArray[Any]) -> Tensor:
        with torch.inference_mode(False):  # these outlive the call, and serve training too
            return torch.from_numpy(super().array(values)).to(self._device)

    def phasor(self, radians: Tensor) -> Tensor:
        return phasor(radians)

    def power(self, values: Tensor) -> Tensor:
        return power(values)

    def features(self, csi: Tensor) -> Features:
        smooth = self.smooth(csi)
        strength = power(smooth)
        amplitude = power(unit_power(csi)).sqrt()  # as measured: its noise tells something too
        level = _centred(1.5 * torch.log(strength + 0.01))
        delay = torch.asinh(8 * (smooth[:, 2:] * smooth[:, :-2].conj() + 0.02).angle())
        along_frequency = torch.stack([level[:, 1:-1], delay, level[:, 1:-1] * delay / 2], dim=2)

        profile = self.delay_profile(smooth, self.to_taps)
        along_delay = torch.stack([0.3 * torch.log(profile + 1e-4) + 1.5, 3 * profile.sqrt()], 2)

        # Where the first path is the strongest, the channel is near minimum phase: its group
        # delay follows its amplitude, and next to nothing arrives ahead of its peak.
        long_delay = _centred((smooth[:, 4:] * smooth[:, :-4].conj() + 1e-6).angle())
        measures = [
            3 * torch.cosine_similarity(_centred(level[:, 2:-2]), long_delay, eps=1e-3) + 1,
            0.7 * torch.log(profile[:, :_EARLY_TAPS].mean(dim=1) + 1e-5) + 4.5,
            6 * torch.log(amplitude.amax(dim=1) + 1e-3) - 2.5,
            torch.log(amplitude.diff(n=2).square().mean(dim=1) + 1e-6) + 4.5,
        ]
        return Features(along_frequency, along_delay, torch.stack(measures, dim=1))


transforms_for = lru_cache(maxsize=64)(ToneTransforms)


def power(values: Tensor) -> Tensor:
    return (values * values.conj()).real.contiguous()


def unit_power(csi: Tensor) -> Tensor:
    return csi * torch.rsqrt(power(csi).mean(dim=-1, keepdim=True) + 1e-12)


def phasor(radians: Tensor) -> Tensor:
    return torch.complex(radians.cos(), radians.sin())


def _centred(values: Tensor) -> Tensor:
    return values - values.mean(dim=1, keepdim=True)
