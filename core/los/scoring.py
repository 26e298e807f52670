"""Running a model along a walk, in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from math import ceil

from sightwalk.core.errors import SightwalkError
from sightwalk.core.los.data.labelled import why_no_window
from sightwalk.core.los.data.segments import BLOCK_WINDOWS, Segment, Warn, find_fragments
from sightwalk.core.los.looks import Looks
from sightwalk.core.los.model import Model, ModelSource, load_model
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.record.standing import record_around
from sightwalk.core.los.stretches import StretchVerdicts
from sightwalk.core.measurements import Packets, Walk
from sightwalk.core.walks.opening import Selection, WalkSource, open_walks

_LOOK_HOP = 10  # packets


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
    """Score enough windows for a timeline and for stop verdicts, a few seconds at a time."""
    for packets, found in scored_pieces(model, walk, _LOOK_HOP, warn):
        yield found, Looks.of(packets, found, model.card.rule, _LOOK_HOP)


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
    model: Model, walk: Walk, hop: int, warn: Warn | None = None
) -> Iterator[tuple[Packets, Predictions]]:
    """Give each of those blocks with its packets. Its window n begins at packet `n * hop`."""
    rule, fits, scored = model.card.rule, model.network.takes, False
    if warn and model.card.is_new(walk.info.radio):
        warn(model.card.new_radio_warning(walk.info.radio))
    for piece in _pieces(find_fragments(walk, rule, fits, warn), hop):
        scored, packets = True, piece.read()
        yield packets, model.score(packets, was_mirrored=piece.mirrored, radio=piece.radio)[::hop]
    if not scored:
        raise why_no_window(walk, rule, fits, model.card.mismatch)


def _one_walk(source: WalkSource) -> Selection:
    selection = open_walks(source)
    if len(selection) > 1:
        raise SightwalkError(f"{source} holds {len(selection):,} walks. Choose one of them.")
    return selection


def _pieces(fragments: Iterator[tuple[Segment, bool]], hop: int) -> Iterator[Segment]:
    """Cut into pieces that each begin and end with a window that is due."""
    step = max(1, BLOCK_WINDOWS // hop) * hop
    left: list[Segment] = []
    next_start = 0  # of the next window that is due, in what is left
    for fragment, continues in fragments:
        if not continues:
            left, next_start = [], 0
        held = Segment.join([*left, fragment])
        due = held[next_start:]
        yield from due.pieces(step - hop + 1, step)
        next_start += ceil(due.windows / hop) * hop
        left, next_start = [held[next_start:]], max(0, next_start - len(held.rows))
