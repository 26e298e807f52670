"""The report's section on how well the model tells line of sight."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sightwalk.core.charts import Table
from sightwalk.core.errors import MismatchError, NotEnoughDataError, SightwalkError, explain
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.evaluation.results import Unscored, card_table
from sightwalk.core.los.looks import Looks, stretches_of
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.record.standing import CampaignRecord, TrackRecord, record_around
from sightwalk.core.los.stretches import StretchVerdicts
from sightwalk.core.measurements import Walk
from sightwalk.core.report.parts import Caution, Heading, Part, WalkOverview
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import WalkSources, open_walks

if TYPE_CHECKING:
    from sightwalk.core.los.model import Model


_MOST_STRETCHES = 40  # in the table under a walk's picture


def record_for(model: "Model", source: Path) -> CampaignRecord:
    """A whole campaign's new walks are scored for its report, which leaves the folder as it is."""
    from sightwalk.core.los.record.keeping import update_record

    if (source / CAMPAIGN_FILE).is_file():
        with suppress(SightwalkError):  # a damaged record, which shows in `problem`
            return update_record(source, model, keep=False)
    return record_around(source)


def line_of_sight(model: "Model", record: CampaignRecord, walks: WalkSources) -> Iterator[Part]:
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
    yield from _track_record(card, record)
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


def with_verdicts(model: "Model", campaign: CampaignRecord, walk: Walk) -> Iterator[Part]:
    """Picture a walk, and list its labelled stretches. Stops are listed with the maps."""
    from sightwalk.core.los.scoring import look_blocks

    try:
        blocks = list(look_blocks(model, walk))
    except SightwalkError:
        blocks = []
    record = campaign.of_walk(model.card, walk)
    found = record.calibrated(Predictions.join([found for found, _ in blocks]))
    yield WalkOverview(walk, found.as_labels(), record.is_guess)
    if blocks and not walk.route.stops():
        looks, stretches = Looks.join([looks for _, looks in blocks]), stretches_of(walk)
        yield StretchVerdicts.of(walk, looks, record, stretches[:_MOST_STRETCHES]).table()
        if len(stretches) > _MOST_STRETCHES:
            yield f"Those are the first {_MOST_STRETCHES} of {len(stretches):,} stretches."


def _track_record(card: ModelCard, record: CampaignRecord) -> Iterator[Part]:
    yield Heading("Its track record", level=3)
    if record.problem:
        yield Caution(record.problem)
    yield (
        "Each walk is scored by the model in use, before any training on it. The share that is "
        "right is the mean of the two labels' shares. A verdict that ends in ? is a guess."
    )
    for each in record.of_model(card) or [TrackRecord(card)]:
        yield Caution(each.summary) if each.is_guess else each.summary


def _not_scored(inputs: Inputs, whole_report: Inputs) -> Iterator[Part]:
    """Add to what the report says of all its sections' input."""
    skipped = [each for each in inputs.skipped if each not in whole_report.skipped]
    if skipped:
        yield Table(["Not scored", "Why"], [[file.name, reason] for file, reason in skipped])
    for each in inputs.warnings:
        if each not in whole_report.warnings:
            yield Caution(f"{each.file.name}: {each.warning}")
