"""The report's section on how well the model tells line of sight."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sightwalk.core.charts import Table
from sightwalk.core.errors import MismatchError, NotEnoughDataError, explain
from sightwalk.core.los.evaluation.results import Unscored, card_table
from sightwalk.core.report.parts import Caution, Heading, Part
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import WalkSources, open_walks

if TYPE_CHECKING:
    from sightwalk.core.los.model import Model


def line_of_sight(model: "Model", walks: WalkSources) -> Iterator[Part]:
    from sightwalk.core.los.evaluation.evaluate import evaluate

    card, selection = model.card, open_walks(walks)
    yield Heading("Line of sight")
    yield f"The model: {card.summary}."
    if card.simulated:
        yield Caution("This model was trained on simulation only.")
    if card.scores:
        yield Heading("When it was trained", level=3)
        yield card_table(card, "This model")
        yield f"{card.scores.windows:,} windows: {card.split}."
    yield Heading("On these walks", level=3)
    try:
        evaluation = evaluate(model, selection)
    except (NotEnoughDataError, MismatchError) as lack:
        yield f"No score. {explain(lack)}"
        return
    if isinstance(evaluation, Unscored):
        yield evaluation.scope
    else:
        yield evaluation.table()
        yield evaluation.scope
        yield from map(Caution, evaluation.notes)
    yield from _not_scored(evaluation.inputs, selection.inputs)
    yield from evaluation.figures()


def _not_scored(inputs: Inputs, whole_report: Inputs) -> Iterator[Part]:
    """Add to what the report says of all its sections' input."""
    skipped = [each for each in inputs.skipped if each not in whole_report.skipped]
    if skipped:
        yield Table(["Not scored", "Why"], [[file.name, reason] for file, reason in skipped])
    for each in inputs.warnings:
        if each not in whole_report.warnings:
            yield Caution(f"{each.file.name}: {each.warning}")
