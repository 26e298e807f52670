"""Running a model along a walk, in bounded memory."""

from collections.abc import Iterator
from math import ceil

from sightwalk.core.errors import NotEnoughDataError, SightwalkError
from sightwalk.core.los.model import Model
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.stretches import BLOCK_WINDOWS, Stretch, find_fragments
from sightwalk.core.los.survey import Survey
from sightwalk.core.measurements import Walk


def predict(model: Model, walk: Walk, hop: int = 1) -> Predictions:
    """Score one window in every `hop`."""
    return Predictions.join(list(predict_blocks(model, walk, hop)))


def predict_blocks(model: Model, walk: Walk, hop: int = 1) -> Iterator[Predictions]:
    """Do as `predict`, a few seconds of the walk at a time."""
    scored = False
    for piece in _pieces(find_fragments(walk, model.card.rule, model.network.fits), hop):
        scored = True
        yield model.score(piece.read())[::hop]
    if not scored:
        raise why_no_window(model, walk)


def _pieces(fragments: Iterator[tuple[Stretch, bool]], hop: int) -> Iterator[Stretch]:
    """Cut into pieces that each begin and end with a window that is due."""
    step = max(1, BLOCK_WINDOWS // hop) * hop
    left: list[Stretch] = []
    next_start = 0  # of the next window that is due, in what is left
    for fragment, continues in fragments:
        if not continues:
            left, next_start = [], 0
        held = Stretch.join([*left, fragment])
        due = held[next_start:]
        yield from due.pieces(step - hop + 1, step)
        next_start += ceil(due.windows / hop) * hop
        left, next_start = [held[next_start:]], max(0, next_start - len(held.rows))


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
