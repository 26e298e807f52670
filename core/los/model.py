"""A trained network with its card."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.los.card import (
    STARTER_PATH,
    ModelCard,
    Weights,
    damaged,
    read_model,
    write_model,
)
from sightwalk.core.los.data.training_range import Doubt, WindowStats
from sightwalk.core.los.data.windows import layout_at
from sightwalk.core.los.evaluation.metrics import sigmoid
from sightwalk.core.los.network import Network
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.recipes import RECIPES
from sightwalk.core.measurements import Packets


@dataclass(frozen=True)
class Model:
    card: ModelCard
    network: Network

    def score(self, packets: Packets, *, was_mirrored: bool = False) -> Predictions:
        """Score every window of packets that an `Intake` picked, with no gap among them."""
        card = self.card
        logits, _ = self.network.infer(packets)
        margin = logits - np.float32(card.threshold)
        return Predictions(
            time_s=packets.time_s[card.rule.packets - 1 :],
            p_los=sigmoid(logits).astype(np.float32),
            los=margin >= 0,
            confidence=sigmoid(card.confidence_scale * np.abs(margin)).astype(np.float32),
            doubt=self.doubts(packets, was_mirrored=was_mirrored),
        )

    def doubts(self, packets: Packets, *, was_mirrored: bool) -> NDArray[np.uint8]:
        """Give the gravest `Doubt` about each window."""
        card = self.card
        known_tones = layout_at(packets, packets.shape[-1, 0]) in card.layouts
        traits = WindowStats.of(packets, card.rule.packets, summed_rssi=card.summed_rssi)
        doubts = card.familiar.doubts(traits, packets.time_s, card.rule, known_tones)
        if was_mirrored:
            doubts[doubts != Doubt.NOISY] = Doubt.MIRRORED
        return doubts

    def weights(self) -> Weights:
        state = self.network.state_dict()
        return {name: values.float().cpu().numpy() for name, values in state.items()}

    def save(self, path: Path | str, *, force: bool = False) -> None:
        write_model(Path(path), self.card, self.weights(), force=force)


def load_model(path: Path | str = STARTER_PATH) -> Model:
    card, weights = read_model(Path(path))
    try:
        network = RECIPES[card.architecture].build(card.rule.packets, card.layouts)
        network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
    except (RuntimeError, MismatchError):
        raise damaged(Path(path)) from None
    return Model(card, network.eval())
