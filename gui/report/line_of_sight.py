"""The report's section on how well the model tells line of sight."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sightwalk.core.charts import Table
from sightwalk.core.errors import MismatchError, NotEnoughDataError, explain
from sightwalk.core.measurements import Walk
from sightwalk.gui.report.parts import Caution, Heading, Part

if TYPE_CHECKING:
    from sightwalk.core.los.model import Model

_CANNOT = (NotEnoughDataError, MismatchError)


def line_of_sight(model: "Model", walks: Sequence[Walk]) -> Iterator[Part]:
    from sightwalk.core.los.evaluation import evaluate
    from sightwalk.core.los.results import SCORE_COLUMNS, score_cells

    card = model.card
    yield Heading("Line of sight")
    yield f"The model: {card.summary}."
    if card.simulated:
        yield Caution("This model was trained on simulation only.")
    if card.scores and card.baseline:
        yield Heading("When it was trained", level=3)
        scores = {"This model": card.scores, "RSSI threshold": card.baseline}
        yield Table(["Method", *SCORE_COLUMNS], [[n, *score_cells(s)] for n, s in scores.items()])
        yield f"{card.scores.windows:,} windows: {card.split}."
    yield Heading("On these walks", level=3)
    try:
        evaluation = evaluate(model, [walk for walk in walks if len(walk.packets)])
    except _CANNOT as lack:
        yield f"No score. {explain(lack)}"
        return
    yield evaluation.table()
    yield f"{evaluation.scores.windows:,} windows: {evaluation.split}."
    yield from map(Caution, evaluation.notes)
    yield from evaluation.figures()
