"""Running a model along a walk, in bounded memory."""

from collections.abc import Iterator

from sightwalk.core.errors import NotEnoughDataError, SightwalkError
from sightwalk.core.los.model import Model
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.stretches import BLOCK_WINDOWS, Survey, find_stretches
from sightwalk.core.measurements import Walk


def predict(model: Model, walk: Walk, hop: int = 1) -> Predictions:
    """Score one window in every `hop`."""
    return Predictions.join(list(predict_blocks(model, walk, hop)))


def predict_blocks(model: Model, walk: Walk, hop: int = 1) -> Iterator[Predictions]:
    """Do as `predict`, a few seconds of the walk at a time."""
    stretches = find_stretches(walk, model.card.rule, model.network.fits)
    if not stretches:
        raise why_no_window(model, walk)
    step = max(1, BLOCK_WINDOWS // hop) * hop
    for stretch in stretches:
        for piece in stretch.pieces(step - hop + 1, step):
            yield model.score(piece.read())[::hop]


def why_no_window(model: Model, walk: Walk) -> SightwalkError:
    survey, rule = Survey.of(walk), model.card.rule
    if not survey.layouts:
        return NotEnoughDataError(
            f"{walk.name} has no packets with CSI. Check that the transmitter has the CSI driver."
        )
    if not any(map(model.network.fits, survey.layouts)):
        return model.mismatch(max(survey.layouts, key=survey.layouts.__getitem__), walk.name)
    return NotEnoughDataError(
        f"{walk.name} never has {rule.packets} packets with CSI in a row, which one window takes. "
        f"Record for longer, at about {rule.rate_hz:.0f} packets a second."
    )
