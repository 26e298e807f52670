"""The default CNN-LSTM: small, and blind to where in the band a feature lies.

It is trained in torch and runs on NumPy, which starts in a fraction of the time.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sightwalk.core.los.card import STARTER_PATH, read_model
from sightwalk.core.los.default.features import Features
from sightwalk.core.los.default.layers import Layers, StepwiseLstm
from sightwalk.core.los.default.receiver import Receiver
from sightwalk.core.los.scorer import Floats, Scorer
from sightwalk.core.measurements.cleaning import ToneLayout, as_csi, cleaner_for, half_width, slices

STEPS = 5  # a judgement
_LAYERS = "layers."  # begins the names of their weights


class DefaultNetwork(Scorer):
    """A window is the mean of its interleaved sequences, each of a few packets spread over it."""

    cut = staticmethod(slices)

    def __init__(self, window: int, layouts: Sequence[ToneLayout]) -> None:
        """Its layers begin as the starter's."""
        super().__init__(window, layouts)
        self.steps = min(STEPS, window)
        self.stride = window // self.steps
        self.receivers = {layout: Receiver.flat(len(layout)) for layout in layouts}
        self.rssi_centre_dbm, self.rssi_spread_db = np.float32(0), np.float32(1)
        self.set_layers(layer_weights(_starter_weights()))

    def set_layers(self, weights: Mapping[str, Floats]) -> None:
        self.layers, self._lstm = Layers(weights), StepwiseLstm(weights)

    def fits(self, layout: ToneLayout) -> bool:
        return half_width(layout) is not None

    def receiver(self, layout: ToneLayout) -> Receiver:
        return self.receivers.get(layout) or Receiver.flat(len(layout))

    def standard_rssi(self, rssi_dbm: Floats) -> Floats:
        """A missing RSSI favours neither label."""
        return np.nan_to_num((rssi_dbm - self.rssi_centre_dbm) / self.rssi_spread_db).clip(-5, 5)

    def encode_rows(self, iq: NDArray[np.int16], rssi_dbm: Floats, layout: ToneLayout) -> Floats:
        """The last feature is the logistic regression's logit."""
        cleaner = cleaner_for(layout)
        csi, rssi_dbm = self.receiver(layout).correct(as_csi(iq), rssi_dbm)
        features, rssi = Features.of(csi, cleaner), self.standard_rssi(rssi_dbm)
        embedded, linear = self.layers.embed(features, rssi, cleaner.wide)
        return np.concatenate([self._lstm.project(embedded), linear[None]])

    def decide_runs(self, encoded: Floats) -> tuple[Floats, Floats]:
        runs, _, packets = encoded.shape
        groups = np.array_split(encoded, min(runs, 1 + runs * packets // self.encoded_at_once))
        logits, states = map(np.concatenate, zip(*map(self._by_sequence, groups), strict=True))

        def by_window(values: Floats) -> Floats:
            shifted = sliding_window_view(values, packets - self.window + 1, axis=-1)
            return np.asarray(shifted.mean(axis=-2))

        return by_window(logits), by_window(states)

    def _by_sequence(self, encoded: Floats) -> tuple[Floats, Floats]:
        """Step n of every sequence is one slice of the packets, so none is ever copied out."""
        sequences = encoded.shape[2] - (self.steps - 1) * self.stride
        steps = [encoded[..., n * self.stride :][..., :sequences] for n in range(self.steps)]
        deep, states = self._lstm.run([step[:, :-1] for step in steps])
        return np.mean([step[:, -1] for step in steps], axis=0) + deep, states

    def weights(self) -> dict[str, Floats]:
        return {
            "rssi_centre_dbm": np.array(self.rssi_centre_dbm),
            "rssi_spread_db": np.array(self.rssi_spread_db),
            **{_LAYERS + name: values for name, values in self.layers.weights.items()},
            **{
                f"receivers.{number}.{name}": values
                for number, layout in enumerate(self.layouts)
                for name, values in self.receivers[layout]._asdict().items()
            },
        }

    def load_weights(self, weights: Mapping[str, Floats]) -> None:
        if _shapes(weights) != _shapes(self.weights()):
            raise ValueError("the weights of another network")
        self.rssi_centre_dbm = np.float32(weights["rssi_centre_dbm"])
        self.rssi_spread_db = np.float32(weights["rssi_spread_db"])
        self.set_layers(layer_weights(weights))
        for number, layout in enumerate(self.layouts):
            stored = (weights[f"receivers.{number}.{name}"] for name in Receiver._fields)
            self.receivers[layout] = Receiver(*stored)

    def parameter_count(self) -> int:
        return sum(values.size for values in self.layers.weights.values())


def layer_weights(weights: Mapping[str, Floats]) -> dict[str, Floats]:
    """Take those of the layers, from all of a network's."""
    return {n.removeprefix(_LAYERS): w.copy() for n, w in weights.items() if n.startswith(_LAYERS)}


@cache
def _starter_weights() -> Mapping[str, Floats]:
    return read_model(STARTER_PATH)[1]


def _shapes(weights: Mapping[str, Floats]) -> dict[str, tuple[int, ...]]:
    return {name: values.shape for name, values in weights.items()}
