"""Views of a channel that the card's gain, phase and timing offset do not change."""

from dataclasses import dataclass
from functools import lru_cache
from math import pi

import numpy as np
import torch
from torch import Tensor

from sightwalk.core.los.windows import Layout
from sightwalk.core.simulate.multipath import SUBCARRIER_SPACING_HZ

DELAY_TAPS = 40
_TAP_S = 12.5e-9
_TAPS_BEFORE_PEAK = 12


def half_width(layout: Layout) -> int | None:
    """Give the subcarriers on each side of the centre: 28 at 20 MHz, 58 at 40, else None."""
    span = layout[-1] - layout[0]
    fitting = [half for half in (28, 58) if 0.9 * half <= span / 2 <= 1.13 * half]
    return fitting[0] if fitting and len(layout) >= span / 4 else None


@dataclass(frozen=True)
class Band:
    """The fixed transforms of one layout of subcarriers."""

    wide: bool  # 40 MHz
    unrotation: Tensor  # [tone]
    offset: Tensor  # [tone], in subcarriers from the centre
    neighbours: Tensor  # [tone - 1], 1 where the next tone is `step` away
    step: int
    to_grid: Tensor  # [tone, point]
    grid: Tensor  # [point], in subcarriers from the centre
    to_delay: Tensor  # [point, tap]
    delay_s: Tensor  # [tap]

    def complex(self, iq: Tensor) -> Tensor:
        return torch.view_as_complex(iq) * self.unrotation

    def level(self, csi: Tensor) -> Tensor:
        """Take out the phase slope, which is the timing offset, and the gain."""
        slope = ((csi[:, 1:] * csi[:, :-1].conj()) @ self.neighbours).angle() / self.step
        return _unit_power(csi * _phasor(-slope[:, None] * self.offset))

    def views(self, csi: Tensor) -> tuple[Tensor, Tensor]:
        """Give the channel along frequency [row, point, 3] and along delay [row, tap, 2]."""
        smooth = _unit_power(self.level(csi) @ self.to_grid)
        amplitude = 1.5 * torch.log(power(smooth) + 0.01)
        amplitude = amplitude[:, 1:-1] - amplitude.mean(dim=1, keepdim=True)
        delay = torch.asinh(8 * (smooth[:, 2:] * smooth[:, :-2].conj() + 0.02).angle())
        along_frequency = torch.stack([amplitude, delay, amplitude * delay / 2], dim=2)

        # A soft peak moves smoothly with the channel, where the strongest tap would jump.
        weight = power(smooth @ self.to_delay).square().square() + 1e-20
        peak_s = weight @ self.delay_s / weight.sum(dim=1)
        centred = smooth * _phasor(2 * pi * SUBCARRIER_SPACING_HZ * peak_s[:, None] * self.grid)
        profile = power(centred @ self.to_delay)
        along_delay = torch.stack(
            [0.4 * torch.log(profile + 3e-4) + 2, 4 * profile.sqrt() - 0.7], 2
        )
        return along_frequency, along_delay


@lru_cache(maxsize=16)
def band_of(layout: Layout, device: torch.device) -> Band:
    half = half_width(layout)
    assert half
    numbers = np.array(layout)
    offset = numbers - (layout[0] + layout[-1]) / 2
    step = int(np.bincount(np.diff(numbers)).argmax())
    grid = np.arange(-half, half + 1, 2)

    # The least-squares estimate of an indoor channel on the grid. It also fills the DC gap.
    echo_s = np.arange(-300e-9, 700e-9, 10e-9)
    likely = np.exp(np.where(echo_s < 0, echo_s / 80e-9, -echo_s / 150e-9))
    likely /= likely.sum()
    at_tones, at_grid = (_waves(-where, echo_s) for where in (offset, grid))
    among_tones = at_tones * likely @ at_tones.conj().T + 3e-3 * np.eye(len(layout))
    to_grid = np.linalg.solve(among_tones.T, (at_grid * likely @ at_tones.conj().T).T)

    delay_s = (np.arange(DELAY_TAPS) - _TAPS_BEFORE_PEAK) * _TAP_S
    taper = np.kaiser(len(grid), 2)

    def tensor(values: np.ndarray) -> Tensor:
        kind = np.complex64 if np.iscomplexobj(values) else np.float32
        with torch.inference_mode(False):  # these outlive the call, and serve training too
            return torch.from_numpy(np.ascontiguousarray(values, kind)).to(device)

    return Band(
        wide=half == 58,
        unrotation=tensor(np.where((offset > 0) & (half == 58), -1j, 1)),
        offset=tensor(offset),
        neighbours=tensor((np.diff(numbers) == step) + 0j),
        step=step,
        to_grid=tensor(to_grid),
        grid=tensor(grid),
        to_delay=tensor(_waves(grid, delay_s) * (taper / taper.sum())[:, None]),
        delay_s=tensor(delay_s),
    )


def power(values: Tensor) -> Tensor:
    return values.real.square() + values.imag.square()


def _unit_power(csi: Tensor) -> Tensor:
    return csi * torch.rsqrt(power(csi).mean(dim=1, keepdim=True) + 1e-12)


def _phasor(radians: Tensor) -> Tensor:
    return torch.complex(radians.cos(), radians.sin())


def _waves(subcarriers: np.ndarray, delay_s: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(2j * pi * SUBCARRIER_SPACING_HZ * np.outer(subcarriers, delay_s)))
