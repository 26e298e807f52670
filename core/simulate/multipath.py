"""Indoor multipath: echoes that decay exponentially behind a direct path, as in the TGn models."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import SUBCARRIER_SPACING_HZ
from sightwalk.core.measurements.cleaning import phasor

WAVELENGTH_M = 0.123  # at 2437 MHz
ECHOES = 40


class Paths:
    """The ways from transmitter to receiver. The first is the direct path."""

    def __init__(self, rng: np.random.Generator, decay_s: float) -> None:
        """Draw a room whose echoes fall by 1/e in power every `decay_s`."""
        delay_s = 3e-9 + 5 * decay_s * rng.random(ECHOES)
        gain = np.exp(-delay_s / (2 * decay_s)) * complex_normal(rng, ECHOES)
        self.delay_s = np.r_[0, delay_s]
        self.gain = np.r_[1, gain / np.linalg.norm(gain)]  # the echoes have unit power in all
        self.arrival_rad, self.departure_rad = rng.uniform(-np.pi, np.pi, (2, ECHOES + 1))
        self.arrival_rad[0] = 0  # the direction of the transmitter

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
    return phasor((2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32))


def complex_normal(rng: np.random.Generator, *shape: int) -> NDArray[np.complex64]:
    """Draw circular Gaussian values of unit power."""
    parts = rng.standard_normal((*shape, 2), np.float32) * np.float32(0.5**0.5)
    return parts.view(np.complex64)[..., 0]
