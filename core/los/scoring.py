"""Running a model along a walk. Each window is scored once, and every result picks from those."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import SightwalkError
from sightwalk.core.los.data.labelled import why_no_window
from sightwalk.core.los.data.segments import BLOCK_WINDOWS, Segment, Warn, find_fragments
from sightwalk.core.los.looks import Looks
from sightwalk.core.los.model import Model, ModelSource, load_model
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.record.standing import record_around
from sightwalk.core.los.stretches import StretchVerdicts
from sightwalk.core.measurements import Walk, WalkInfo
from sightwalk.core.progress import advance
from sightwalk.core.stored.store import stored_blocks
from sightwalk.core.walks.opening import Selection, WalkSource, open_walks

_LOOK_HOP = 10  # packets

Block = TypeVar("Block")


class _ScoredPiece(NamedTuple):
    """Every window of a few seconds of one segment."""

    rows: NDArray[np.intp]  # [packet], in the walk
    time_s: NDArray[np.float64]  # [packet]
    mirrored: bool
    earlier: int  # windows of its segment
    found: Predictions


def predict(model: ModelSource, source: WalkSource, hop: int = 1) -> Predictions:
    """Score one window in every `hop` of one walk."""
    selection = _one_walk(source)
    ((_, found),) = predict_each(load_model(model), selection, hop)
    return replace(found, inputs=selection.inputs)


def stop_verdicts(
    model: ModelSource, source: WalkSource, stretches: Iterable[tuple[float, float]] | None = None
) -> StretchVerdicts:
    """Give one verdict for each (start_s, end_s) of a walk, from its independent looks.

    By default they are its stops; with none, its labelled stretches; with none, the whole walk.
    """
    model, selection = load_model(model), _one_walk(source)
    ((walk, looks),) = selection.each(lambda w: looks_at(model, w, partial(selection.warn, w)))
    record = record_around(walk.path).of_walk(model.card, walk)
    return replace(StretchVerdicts.of(walk, looks, record, stretches), inputs=selection.inputs)


def looks_at(model: Model, walk: Walk, warn: Warn | None = None) -> Looks:
    return Looks.join([looks for _, looks in look_blocks(model, walk, warn)])


def look_blocks(
    model: Model, walk: Walk, warn: Warn | None = None
) -> Iterator[tuple[Predictions, Looks]]:
    """Give enough windows for a timeline and for stop verdicts, a few seconds at a time."""
    return _telling(warn, _looks_and_warnings(model, _as_scored(walk)))


def predict_each(
    model: Model, selection: Selection, hop: int = 1
) -> Iterator[tuple[Walk, Predictions]]:
    """Do as `predict` for each walk, and skip those that cannot be scored."""

    def whole(walk: Walk) -> Predictions:
        return Predictions.join(
            list(predict_blocks(model, walk, hop, partial(selection.warn, walk)))
        )

    return selection.each(whole)


def predict_blocks(
    model: Model, walk: Walk, hop: int = 1, warn: Warn | None = None
) -> Iterator[Predictions]:
    """Do as `predict`, a few seconds of the walk at a time."""
    return (found for _, found in scored_pieces(model, walk, hop, warn))


def scored_pieces(
    model: Model, walk: Walk, hop: int = 1, warn: Warn | None = None
) -> Iterator[tuple[Segment, Predictions]]:
    """Give each of those blocks with where its packets are. Window n begins at packet `n * hop`."""
    for piece in _telling(warn, _pieces_and_warnings(model, _as_scored(walk))):
        due = slice(-piece.earlier % hop, None)
        if len(found := piece.found[due][::hop]):
            whole = Segment(walk, model.card.rule.packets, piece.rows, piece.time_s)
            yield replace(whole, mirrored=piece.mirrored)[due], found


def _one_walk(source: WalkSource) -> Selection:
    selection = open_walks(source)
    if len(selection) > 1:
        raise SightwalkError(f"{source} holds {len(selection):,} walks. Choose one of them.")
    return selection


def _as_scored(walk: Walk) -> Walk:
    """Leave out what no score depends on, so that scores outlast a new label, note or folder."""
    info, name = WalkInfo(radio=walk.info.radio), walk.path and Path(walk.path.name)
    return Walk(walk.duration_s, walk.packets, gaps=walk.gaps, info=info, path=name)


def _telling(warn: Warn | None, blocks: Iterable[Block | str]) -> Iterator[Block]:
    """Warnings come among the blocks, so that they are stored with them."""
    for block in blocks:
        if not isinstance(block, str):
            yield block
        elif warn:
            warn(block)


@stored_blocks
def _pieces_and_warnings(model: Model, walk: Walk) -> Iterator[_ScoredPiece | str]:
    card, fits, scored, warnings = model.card, model.network.takes, False, list[str]()
    if card.is_new(walk.info.radio):
        yield card.new_radio_warning(walk.info.radio)
    for piece, earlier in _pieces(find_fragments(walk, card.rule, fits, warnings.append)):
        advance(f"Scoring {walk.name}", piece.rows[0] / len(walk.packets))
        found = model.score(piece.read(), was_mirrored=piece.mirrored, radio=piece.radio)
        scored = True
        yield _ScoredPiece(piece.rows, piece.time_s, piece.mirrored, earlier, found)
    yield from warnings
    if not scored:
        raise why_no_window(walk, card.rule, fits, card.mismatch)


@stored_blocks
def _looks_and_warnings(model: Model, walk: Walk) -> Iterator[tuple[Predictions, Looks] | str]:
    warnings: list[str] = []
    for piece, found in scored_pieces(model, walk, _LOOK_HOP, warnings.append):
        yield found, Looks.of(piece.read(), found, model.card.rule, _LOOK_HOP)
    yield from warnings


def _pieces(fragments: Iterator[tuple[Segment, bool]]) -> Iterator[tuple[Segment, int]]:
    """Cut so that each window is in one piece, and count those of its segment that came before."""
    left: list[Segment] = []
    earlier = 0
    for fragment, continues in fragments:
        if not continues:
            left, earlier = [], 0
        held = Segment.join([*left, fragment])
        for piece in held.pieces(BLOCK_WINDOWS):
            yield piece, earlier
            earlier += piece.windows
        left = [held[held.windows :]]
