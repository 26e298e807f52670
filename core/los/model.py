"""A trained network with its card."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from sightwalk.core.errors import MismatchError
from sightwalk.core.los.card import (
    STARTER_PATH,
    ModelCard,
    Weights,
    damaged,
    read_model,
    write_model,
)
from sightwalk.core.los.familiarity import Traits
from sightwalk.core.los.metrics import sigmoid
from sightwalk.core.los.network import Network
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.recipes import RECIPES
from sightwalk.core.los.windows import Layout, layout_at
from sightwalk.core.measurements import Packets


@dataclass(frozen=True)
class Model:
    card: ModelCard
    network: Network

    def score(self, packets: Packets) -> Predictions:
        """Score every window of packets that an `Intake` picked, with no gap among them."""
        card = self.card
        logits, _ = self.network.judge(packets)
        margin = logits - np.float32(card.threshold)
        known_tones = layout_at(packets, packets.shape[-1, 0]) in card.layouts
        traits = Traits.of(packets, card.rule.packets)
        return Predictions(
            time_s=packets.time_s[card.rule.packets - 1 :],
            p_los=sigmoid(logits).astype(np.float32),
            los=margin >= 0,
            confidence=sigmoid(card.confidence_scale * np.abs(margin)).astype(np.float32),
            doubt=card.familiar.doubts(traits, packets.time_s, card.rule, known_tones),
        )

    def mismatch(self, layout: Layout, subject: str) -> MismatchError:
        def describe(tones: Layout) -> str:
            return f"{len(tones)} tones ({tones[0]} to {tones[-1]})"

        return MismatchError(
            f"The model was trained on {' and '.join(map(describe, self.card.layouts))}, and "
            f"{subject} has {describe(layout)}. Choose or train a model that fits it."
        )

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
