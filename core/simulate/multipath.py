"""Indoor multipath: echoes that decay exponentially behind a direct path, as in the TGn models."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import SUBCARRIER_SPACING_HZ

WAVELENGTH_M = 0.123  # at 2437 MHz
ECHOES = 40


@dataclass(frozen=True)
class Paths:
    """The ways from transmitter to receiver. The first is the direct path."""

    delay_s: NDArray[np.float64]  # [path], behind the direct path
    gain: NDArray[np.complex128]  # [path]; 1 for the direct path, and unit power for the rest
    arrival_rad: NDArray[np.float64]  # [path], from the direction of the transmitter
    departure_rad: NDArray[np.float64]  # [path]

    @classmethod
    def draw(cls, rng: np.random.Generator, decay_s: float) -> Self:
        """Draw a room whose echoes fall by 1/e in power every `decay_s`."""
        delay_s = 3e-9 + 5 * decay_s * rng.random(ECHOES)
        gain = np.exp(-delay_s / (2 * decay_s)) * complex_normal(rng, ECHOES)
        arrival, departure = rng.uniform(-np.pi, np.pi, (2, ECHOES + 1))
        arrival[0] = 0
        return cls(np.r_[0, delay_s], np.r_[1, gain / np.linalg.norm(gain)], arrival, departure)

    def response(
        self,
        strength: NDArray[np.float64],
        position_m: NDArray[np.float64],
        subcarriers: NDArray[np.int16],
        rx: int,
        streams: int,
    ) -> NDArray[np.complex64]:
        """Give the channel [packet, tone, rx, stream] between half-wavelength arrays.

        `strength` [packet, path] scales each path's amplitude. `position_m` [packet, 2] is how far
        the receiver has moved away from the transmitter, and sideways.
        """
        towards = np.array([np.cos(self.arrival_rad), np.sin(self.arrival_rad)])
        moving = strength.astype(np.float32) * turn(-position_m @ towards / WAVELENGTH_M)
        by_tone = turn(-np.outer(self.delay_s, subcarriers * SUBCARRIER_SPACING_HZ))
        by_rx = turn(np.outer(np.sin(self.arrival_rad), np.arange(rx)) / 2)
        by_stream = turn(np.outer(np.sin(self.departure_rad), np.arange(streams)) / 2)
        fixed = np.einsum("p,pt,pr,ps->ptrs", self.gain, by_tone, by_rx, by_stream)
        flat = moving @ fixed.reshape(len(fixed), -1).astype(np.complex64)
        return np.reshape(flat, (len(flat), *fixed.shape[1:]))


def turn(cycles: NDArray[np.float64]) -> NDArray[np.complex64]:
    """Give exp(2 pi j cycles), several times faster than numpy's complex exponential."""
    radians = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    phasor = np.empty(radians.shape, np.complex64)
    phasor.real, phasor.imag = np.cos(radians), np.sin(radians)
    return phasor


def complex_normal(rng: np.random.Generator, *shape: int) -> NDArray[np.complex64]:
    """Draw circular Gaussian values of unit power."""
    parts = rng.standard_normal((*shape, 2), np.float32) * np.float32(0.5**0.5)
    return parts.view(np.complex64)[..., 0]
