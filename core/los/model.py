"""A trained network with its card."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Figure, Table
from sightwalk.core.errors import MismatchError
from sightwalk.core.los.card import (
    STARTER_PATH,
    ModelCard,
    Weights,
    damaged,
    model_path,
    read_model,
    write_model,
)
from sightwalk.core.los.data.training_range import Doubt, WindowStats
from sightwalk.core.los.default.network import DefaultNetwork
from sightwalk.core.los.evaluation.metrics import Values
from sightwalk.core.los.evaluation.results import card_table
from sightwalk.core.los.options import DEFAULT
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.scorer import Scorer
from sightwalk.core.los.stored_figures import figures_json, read_figures
from sightwalk.core.measurements import Layout, Packets


@dataclass(frozen=True, repr=False)
class Model:
    card: ModelCard
    network: Scorer
    figures: Sequence[Figure] = field(default=(), compare=False)  # from when it was trained

    def __repr__(self) -> str:
        return f"<Model: {self.card.summary}>"

    def key_parts(self) -> object:
        return self.card, sorted(self.weights().items())

    def table(self) -> Table:
        """Give the held-out scores that it was saved with."""
        return card_table(self.card, "This model")

    def score(
        self, packets: Packets, *, was_mirrored: bool = False, radio: str = ""
    ) -> Predictions:
        """Score every window of packets that a `PacketPicker` picked, with no gap among them."""
        card = self.card
        logits, _ = self.network.infer(packets)
        margin = logits - np.float32(card.threshold)
        return Predictions(
            time_s=packets.time_s[card.rule.packets - 1 :],
            p_los=_expit(logits),
            los=margin >= 0,
            confidence=confidence_of(margin, card.confidence_scale),
            doubt=self.doubts(packets, was_mirrored=was_mirrored, radio=radio),
            margin=margin,
        )

    def doubts(self, packets: Packets, *, was_mirrored: bool, radio: str) -> NDArray[np.uint8]:
        """Give the gravest `Doubt` about each window."""
        card = self.card
        stats = WindowStats.of(packets, card.rule.packets, summed_rssi=card.summed_rssi)
        known = packets.layouts.where(self._was_trained_on), not card.is_new(radio)
        doubts = card.familiar.doubts(stats, packets.time_s, card.rule, *known)
        if was_mirrored:
            doubts[doubts != Doubt.NOISY] = Doubt.MIRRORED
        return doubts

    def _was_trained_on(self, layout: Layout) -> bool:
        return all(each.tones in self.card.layouts for each in self.network.cut(layout))

    def weights(self) -> Weights:
        return self.network.weights()

    def save(self, path: Path | str, *, force: bool = False) -> None:
        figures = figures_json(self.figures)
        write_model(Path(path), self.card, self.weights(), force=force, figures=figures)


ModelSource = Model | Path | str


def load_model(source: ModelSource = STARTER_PATH) -> Model:
    """Read a model file: by default, or by the name "starter", the one that is shipped."""
    if isinstance(source, Model):
        return source
    card, weights = read_model(path := model_path(source))
    try:
        (network := _built(card)).load_weights(weights)
    except (RuntimeError, ValueError, MismatchError):
        raise damaged(path) from None
    return Model(card, network, read_figures(path))


def _built(card: ModelCard) -> Scorer:
    if card.architecture == DEFAULT:
        return DefaultNetwork(card.rule.packets, card.layouts)
    from sightwalk.core.los.recipes import RECIPES  # brings torch with it

    return RECIPES[card.architecture].build(card.rule.packets, card.layouts)


def confidence_of(margin: Values, scale: float) -> NDArray[np.float32]:
    """Give the chance that a verdict is right, from its logit's margin over the threshold."""
    return _expit(scale * np.abs(margin))


def _expit(logits: Values) -> NDArray[np.float32]:
    """SciPy's would cost the live indicator an import."""
    return np.asarray(np.exp(-np.logaddexp(0, -logits.astype(np.float64))), np.float32)
