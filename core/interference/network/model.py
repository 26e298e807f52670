"""The network's layers. They are written once, and run on NumPy here and on torch in training."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from sightwalk.core.formats.bundle import BundleFormat
from sightwalk.core.interference.network.features import FEATURES, SITE_FEATURES, UNIT_DB

Array = Any  # of NumPy or of torch; [batch, cell, channel] unless it says otherwise

MATCHER_FORMAT = BundleFormat("matcher", 1)
SHIPPED = Path(str(files("sightwalk.resources") / "matcher.model"))

CHANNELS = 64
KEY_CHANNELS = 16
# The dilations of each stack's residual convolutions, before and after its look at all cells.
STACKS = {
    "window": ((1, 2, 4, 8), (1, 3)),
    "reference": ((1, 3, 9), (1, 4)),
    "pair": ((1, 3), (1,)),
}
# Each layer's outputs and inputs. A convolution takes three cells' inputs, lowest frequency first.
LAYERS = {
    "site": (2 * CHANNELS, 3 * SITE_FEATURES),
    "window.in": (CHANNELS, 3 * FEATURES),
    "window.out": (2 * CHANNELS + KEY_CHANNELS, CHANNELS),
    "reference.in": (CHANNELS, 3 * FEATURES),
    "reference.foreign": (CHANNELS, 1),
    "reference.out": (3 * CHANNELS + KEY_CHANNELS, CHANNELS),
    "screen": (1, CHANNELS),
    "stranger": (3 * CHANNELS + KEY_CHANNELS, 1),
    "pair.in": (CHANNELS, CHANNELS),
    "pair.hidden": (2 * CHANNELS, 3 * CHANNELS),
    "pair.deeper": (2 * CHANNELS, 2 * CHANNELS),
    "pair.presence": (1, 2 * CHANNELS),
    "pair.ownership": (3, CHANNELS),
    **{f"{stack}.whole": (CHANNELS, 2 * CHANNELS) for stack in STACKS},
    **{
        f"{stack}.{half}.{dilation}": (CHANNELS, 3 * CHANNELS)
        for stack, halves in STACKS.items()
        for half, dilations in enumerate(halves)
        for dilation in dilations
    },
}
# A code's channels: those that are added to the other code's, multiplied by them, and screened by
# them. A reference's last ones tell every other comparison that its device is already named.
ADDED, MULTIPLIED = slice(CHANNELS), slice(CHANNELS, 2 * CHANNELS)
KEY, NAMED = slice(2 * CHANNELS, 2 * CHANNELS + KEY_CHANNELS), slice(-CHANNELS, None)


class MatchingNetwork:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights

    def encode_windows(self, features: Array, site: Array) -> Array:
        state = self.convolve("window.in", features) + self.convolve("site", site)[..., :CHANNELS]
        return self.dense("window.out", self._stack("window", state))

    def encode_references(
        self, features: Array, site: Array, foreign: Array
    ) -> tuple[Array, Array]:
        """Give codes, and the offsets [device] of `screen`.

        `foreign` [device] is 1 for a reference from a standard or from another analyzer.
        """
        state = (
            self.convolve("reference.in", features) + self.convolve("site", site)[..., CHANNELS:]
        )
        state = self._stack(
            "reference", state + self.dense("reference.foreign", foreign[:, None, None])
        )
        return self.dense("reference.out", state), self.dense("screen", state.sum(1) / 16)[:, 0]

    def stranger(self) -> Array:
        """Give the code [channel] that stands for any device that is not named, Wi-Fi apart."""
        return self.weights["stranger.weight"][:, 0] + self.weights["stranger.bias"]

    def screen(self, windows: Array, keys: Array, offsets: Array) -> Array:
        """Give rough log-odds [window, device] by one product, to choose whom to compare."""
        return (
            windows[..., KEY].reshape(len(windows), -1) @ keys.reshape(len(keys), -1).T / 16
            + offsets
        )

    def compare(self, windows: Array, references: Array, named: Array) -> tuple[Array, Array]:
        """Give the log-odds [pair] that each device is on, given the others that are `named`.

        The second array is for `ownership`.
        """
        product = self.dense("pair.in", windows[..., MULTIPLIED] * references[..., MULTIPLIED])
        state = product + windows[..., ADDED] + references[..., ADDED] + named
        state = self._stack("pair", state.reshape(-1, *state.shape[-2:]))
        pooled = self.join([self._pool(state), state.sum(1) / state.shape[1]])
        hidden = self.relu(self.dense("pair.hidden", pooled))
        hidden = hidden + self.relu(self.dense("pair.deeper", hidden))
        return self.dense("pair.presence", hidden)[:, 0], self.dense("pair.ownership", state)

    def ownership(self, bells: Array, level_db: Array) -> Array:
        """Give the log-odds that each sample [pair, sweep, cell] is the device's, if it is on.

        In each cell they follow a bell over level, of a height, a centre and a sharpness.
        """
        height, centre, sharpness = (bells[:, None, :, n] for n in range(3))
        apart = (level_db / UNIT_DB - 1 - centre) * (1 + sharpness)
        return 4 * (height - self.log1p(apart * apart))

    def _stack(self, name: str, state: Array) -> Array:
        for half, dilations in enumerate(STACKS[name]):
            if half:
                state = state + self.dense(f"{name}.whole", self._pool(self.relu(state)))[:, None]
            for dilation in dilations:
                state = state + self.convolve(
                    f"{name}.{half}.{dilation}", self.relu(state), dilation
                )
        return self.relu(state)

    def _pool(self, state: Array) -> Array:
        return self.join([state.sum(1) / 64, self.peak(state)])

    # Training replaces the rest.

    def dense(self, name: str, inputs: Array) -> Array:
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ self.weights[f"{name}.weight"].T
        outputs += self.weights[f"{name}.bias"]
        return outputs.reshape(*inputs.shape[:-1], -1)

    def convolve(self, name: str, inputs: Array, dilation: int = 1) -> Array:
        taps = np.zeros((*inputs.shape[:2], 3, inputs.shape[2]), np.float32)
        taps[:, dilation:, 0] = inputs[:, :-dilation]
        taps[:, :, 1] = inputs
        taps[:, :-dilation, 2] = inputs[:, dilation:]
        return self.dense(name, taps.reshape(*inputs.shape[:2], -1))

    def relu(self, values: Array) -> Array:
        return np.maximum(values, 0)

    def log1p(self, values: Array) -> Array:
        return np.log1p(values)

    def peak(self, state: Array) -> Array:
        return state.max(axis=1)

    def join(self, parts: list[Array]) -> Array:
        return np.concatenate(parts, axis=-1)


@cache
def shipped_network() -> MatchingNetwork:
    weights, _ = MATCHER_FORMAT.read(SHIPPED)
    # Stored column by column, each weight's transpose is ready for a product.
    return MatchingNetwork({name: each.astype(np.float32, "F") for name, each in weights.items()})
