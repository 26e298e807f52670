"""The default network's layers. They run on NumPy here, and on torch in training."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sightwalk.core.los.default.features import rows_first, rows_last
from sightwalk.core.los.scorer import Floats

Array = Any  # of NumPy or of torch

# The sizes are judgements: a few dozen places are too few to fit a larger network to.
FILTERS = 16
UNITS = 16
KERNELS = 5, 3  # of the two convolutions, each with stride 2


class Layers:
    """All that gradient descent learns. It serves both bandwidths, and any window."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights

    def embed(self, features: Sequence[Array], rssi: Array, wide: bool) -> tuple[Array, Array]:
        """Give the LSTM's input [row, feature], and a logistic regression's logit [row]."""
        along_frequency, along_delay, measures = features
        frequency = self._convolve("frequency", along_frequency)
        delay = self._convolve("delay", along_delay).reshape(len(rssi), -1)
        scalars, plain = self.join([measures, rssi[:, None]]), self.weights["plain"][int(wide)]
        parts = [frequency.mean(1), self.peak(frequency), self.rectified("delay_dense", delay)]
        bandwidth = 0 * rssi[:, None] + wide
        return self.join([*parts, scalars, bandwidth]), scalars @ plain[1:] + plain[0]

    def _convolve(self, name: str, values: Array) -> Array:
        """Take and give [row, position, channel]."""
        for layer, kernel in zip(("first", "second"), KERNELS, strict=True):
            values = self.rectified(f"{name}.{layer}", self.patches(values, kernel))
        return values

    # Training replaces the rest.

    def rectified(self, name: str, inputs: Array) -> Array:
        """Apply a dense layer to the last axis, and then ReLU."""
        outputs = self.weights[f"{name}.weight"] @ rows_last(inputs)
        outputs += self.weights[f"{name}.bias"][:, None]
        return rows_first(np.maximum(outputs, np.zeros(len(inputs), np.float32), out=outputs))

    def patches(self, values: Array, kernel: int) -> Array:
        """With rows last in memory, each patch is one slab of it, and nothing is copied."""
        slabs = np.ascontiguousarray(rows_last(values))
        positions, channels, rows = slabs.shape
        shape = (positions - kernel) // 2 + 1, kernel * channels, rows
        steps = np.array([2 * channels * rows, rows, 1]) * slabs.itemsize
        return rows_first(as_strided(slabs, shape, steps, writeable=False))

    def peak(self, values: Array) -> Array:
        return values.max(axis=1)

    def join(self, parts: list[Array]) -> Array:
        return np.concatenate([part.T for part in parts]).T


class StepwiseLstm:
    """Torch's LSTM and the layer after it, arranged so that overlapping sequences share inputs."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        # A sigmoid is (1 + tanh(x / 2)) / 2, so with halved inputs one tanh serves all four gates.
        def arranged(values: Floats) -> Floats:
            enter, forget, new, leave = np.split(values, 4)
            return np.concatenate([new, enter / 2, forget / 2, leave / 2])

        self._input = arranged(weights["lstm.weight_ih_l0"])
        self._recurrent = arranged(weights["lstm.weight_hh_l0"]) / 2  # the state is held doubled
        self._bias = arranged(weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"])[:, None]
        self._output, self._output_bias = weights["dense.weight"][0], weights["dense.bias"]

    def project(self, embedded: Floats) -> Floats:
        """Turn [row, feature] into what each packet adds to the gates: [gate and unit, row]."""
        return self._input @ embedded.T + self._bias

    def run(self, steps: list[Floats]) -> tuple[Floats, Floats]:
        """Take each step's [run, gate and unit, sequence]. Give the logits and the mean states."""
        state: Array = np.zeros_like(steps[0][:, :UNITS])
        cell = total = state
        for number, projected in enumerate(steps):
            gates = projected + self._recurrent @ state if number else projected.copy()
            np.tanh(gates, out=gates)
            gates[:, UNITS:] += 1  # these three are now twice their sigmoids
            new, enter, forget, leave = (gates[:, n * UNITS :][:, :UNITS] for n in range(4))
            cell = (forget * cell + enter * new) * 0.5
            state = leave * np.tanh(cell)
            total = total + state
        mean = total / np.float32(2 * len(steps))
        return self._output @ mean + self._output_bias, mean
