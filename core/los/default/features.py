"""Features of a channel that the card's gain, phase and timing offset do not change."""

from functools import lru_cache
from math import pi
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sightwalk.core.los.data.windows import ToneLayout
from sightwalk.core.measurements import SUBCARRIER_SPACING_HZ
from sightwalk.core.radios.registry import DEFAULT_RADIO

# The gains and offsets in this file bring each feature to about unit size, and the other numbers
# are judgements. Stored weights depend on all of them.
DELAY_TAPS = 32
MEASURES = 4
_NARROW, _WIDE = 28, 58  # subcarriers on each side of the centre, at 20 and 40 MHz
_TAP_S = 12e-9  # at 40 MHz; a narrower band has wider taps
_PEAK_TAP = 12
_EARLY_TAPS = 9  # these end two thirds of the way down the peak's own rising edge


class Features(NamedTuple):
    """All of about unit size."""

    along_frequency: Tensor  # [..., point, (log amplitude, group delay, their product)]
    along_delay: Tensor  # [..., tap, (log, root)] of the power delay profile
    measures: Tensor  # [..., MEASURES]


def half_width(layout: ToneLayout) -> int | None:
    """Say whether these tones cover 20 or 40 MHz, closely enough to be filled in."""
    span = layout[-1] - layout[0]
    fitting = [half for half in (_NARROW, _WIDE) if 0.9 * half <= span / 2 <= 1.13 * half]
    rising = all(0 < step <= 4 for step in np.diff(layout))
    return fitting[0] if fitting and rising else None


def is_wide(layout: ToneLayout) -> bool:
    return half_width(layout) == _WIDE


class ToneTransforms:
    """The fixed transforms of one layout of subcarriers.

    They resample its tones on a grid of points: every other subcarrier, with no gap at DC.
    """

    def __init__(self, layout: ToneLayout, device: torch.device) -> None:
        def tensor(values: NDArray[Any]) -> Tensor:
            kind = np.complex64 if np.iscomplexobj(values) else np.float32
            with torch.inference_mode(False):  # these outlive the call, and serve training too
                return torch.from_numpy(np.ascontiguousarray(values, kind)).to(device)

        self.wide = is_wide(layout)
        half = _WIDE if self.wide else _NARROW
        offset = np.array(layout) - (layout[0] + layout[-1]) / 2
        self.offset = tensor(offset)  # [tone], in subcarriers from the centre
        turned = (offset > 0) & self.wide
        self.unrotation = tensor(np.where(turned, 1 / DEFAULT_RADIO.upper_half_turn, 1))
        self.step = int(np.bincount(np.diff(layout)).argmax())  # the commonest, from tone to tone
        self.neighbours = tensor((np.diff(layout) == self.step) + 0j)

        grid, tap_s = np.arange(-half, half + 1, 2), _TAP_S * _WIDE / half
        self.to_grid = tensor(_estimator(offset, grid))
        self.grid_turn = tensor(2 * pi * SUBCARRIER_SPACING_HZ * tap_s * grid)  # radians a tap
        by_tap = _waves(grid, (np.arange(DELAY_TAPS) - _PEAK_TAP) * tap_s)
        sharp, deep = (np.kaiser(len(grid), beta)[:, None] for beta in (2, 5))
        self.to_sharp_delay = tensor(by_tap * sharp / sharp.sum())  # with a narrow peak
        self.to_deep_delay = tensor(by_tap * deep / deep.sum())  # with low sidelobes

    def csi(self, iq: Tensor) -> Tensor:
        """Undo the quarter turn that 802.11n gives the upper half of 40 MHz."""
        return torch.view_as_complex(iq) * self.unrotation

    def smooth(self, csi: Tensor) -> Tensor:
        """Take out the timing offset and the gain, and most of the noise, giving [row, point]."""
        slope = ((csi[:, 1:] * csi[:, :-1].conj()) @ self.neighbours).angle() / self.step
        return unit_power((csi * phasor(-slope[:, None] * self.offset)) @ self.to_grid)

    def features(self, csi: Tensor) -> Features:
        smooth = self.smooth(csi)
        strength = power(smooth)
        amplitude = power(unit_power(csi)).sqrt()  # as measured: its noise tells something too
        level = _centred(1.5 * torch.log(strength + 0.01))
        delay = torch.asinh(8 * (smooth[:, 2:] * smooth[:, :-2].conj() + 0.02).angle())
        along_frequency = torch.stack([level[:, 1:-1], delay, level[:, 1:-1] * delay / 2], dim=2)

        profile = self._delay_profile(smooth)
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

    def _delay_profile(self, smooth: Tensor) -> Tensor:
        """Give the power at each tap, as a share of the peak's, with the peak at `_PEAK_TAP`."""
        # A soft peak moves smoothly with the channel, where the strongest tap would jump.
        weight = (power(smooth @ self.to_sharp_delay) + 1e-6).square().square()
        taps = torch.arange(DELAY_TAPS, device=weight.device) - float(_PEAK_TAP)
        peak = weight @ taps / weight.sum(dim=1)
        profile = power((smooth * phasor(peak[:, None] * self.grid_turn)) @ self.to_deep_delay)
        return profile / (profile.amax(dim=1, keepdim=True) + 1e-9)


transforms_for = lru_cache(maxsize=16)(ToneTransforms)


def _estimator(tones: NDArray[Any], points: NDArray[Any]) -> NDArray[Any]:
    """Give the Wiener filter [tone, point] for indoor echoes, at 25 dB above the noise."""
    echo_s = np.arange(-300e-9, 700e-9, 10e-9)
    likely = np.exp(np.where(echo_s < 0, echo_s / 80e-9, -echo_s / 150e-9))
    weighted = _waves(tones, echo_s) * likely / likely.sum()
    among_tones = weighted @ _waves(-tones, echo_s).T + 3e-3 * np.eye(len(tones))
    return np.linalg.solve(among_tones, weighted @ _waves(-points, echo_s).T)


def _waves(subcarriers: NDArray[Any], delay_s: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.exp(2j * pi * SUBCARRIER_SPACING_HZ * np.outer(subcarriers, delay_s)))


def power(values: Tensor) -> Tensor:
    return (values * values.conj()).real.contiguous()


def unit_power(csi: Tensor) -> Tensor:
    return csi * torch.rsqrt(power(csi).mean(dim=-1, keepdim=True) + 1e-12)


def phasor(radians: Tensor) -> Tensor:
    return torch.complex(radians.cos(), radians.sin())


def _centred(values: Tensor) -> Tensor:
    return values - values.mean(dim=1, keepdim=True)
