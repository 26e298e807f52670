"""The model's verdicts, and the report's section on how well it tells line of sight."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sightwalk.core.charts import Table
from sightwalk.core.errors import MismatchError, NotEnoughDataError, SightwalkError, explain
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.evaluation.results import Evaluation, Unscored, card_table
from sightwalk.core.los.looks import Looks
from sightwalk.core.los.model import Model
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.record.standing import CampaignRecord, TrackRecord
from sightwalk.core.los.scoring import look_blocks
from sightwalk.core.measurements import Labels, Walk
from sightwalk.core.report.parts import Anchor, Caution, Heading, Part
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import Selection
from sightwalk.core.wording import listed

LINE_OF_SIGHT, ON_THESE_WALKS, TRACK_RECORD = "Line of sight", "On these walks", "Its track record"


class Scored(NamedTuple):
    """What the model makes of one walk. One that it cannot score has no verdicts and no looks."""

    verdicts: Labels  # the sure ones
    looks: Looks
    record: TrackRecord  # on the walk's radio


@dataclass(frozen=True)
class CheckedModel:
    """The model, with all that is known of how often it is right."""

    model: Model
    record: CampaignRecord
    evaluation: Evaluation | Unscored | str  # on these walks, or why there is none
    records: Sequence[TrackRecord]  # on each radio that these walks are from
    _scored: dict[Path | None, Scored] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model, record: CampaignRecord, selection: Selection) -> "CheckedModel":
        records = (record.of_walk(model.card, walk) for walk in selection if len(walk.packets))
        return cls(model, record, _evaluated(model, selection), list(dict.fromkeys(records)))

    def scored(self, walk: Walk) -> Scored:
        if walk.path not in self._scored:
            record, blocks = self.record.of_walk(self.model.card, walk), []
            with suppress(SightwalkError):
                blocks = list(look_blocks(self.model, walk))
            found = record.calibrated(Predictions.join([found for found, _ in blocks]))
            looks = Looks.join([looks for _, looks in blocks])
            self._scored[walk.path] = Scored(found.as_labels(), looks, record)
        return self._scored[walk.path]


def _evaluated(model: Model, selection: Selection) -> Evaluation | Unscored | str:
    try:
        return evaluate(model, selection)
    except (NotEnoughDataError, MismatchError) as lack:
        return explain(lack)


def line_of_sight(indicator: CheckedModel, inputs: Inputs) -> Iterator[Part]:
    card, evaluation = indicator.model.card, indicator.evaluation
    yield Heading(LINE_OF_SIGHT)
    yield f"The model: {card.summary}."
    if card.simulated:
        yield Caution("This model was trained on simulation only.")
    yield from (Anchor(ON_THESE_WALKS), Heading(ON_THESE_WALKS, level=3))
    if isinstance(evaluation, str):
        yield f"No score. {evaluation}"
    else:
        yield from _scores(evaluation)
        yield from _not_scored(evaluation.inputs, inputs)
        yield from evaluation.figures()
    yield from _track_record(card, indicator.record)
    if card.scores:
        yield Heading("When it was trained", level=3)
        yield card_table(card, "This model")
        yield f"{card.scores.windows:,} windows: {card.split}."


def _scores(evaluation: Evaluation | Unscored) -> Iterator[Part]:
    if isinstance(evaluation, Unscored):
        yield evaluation.scope
        return
    yield evaluation.table()
    yield f"{evaluation.scope} Balanced accuracy counts clear and blocked stretches equally."
    yield from map(Caution, evaluation.notes)


def _track_record(card: ModelCard, record: CampaignRecord) -> Iterator[Part]:
    yield from (Anchor(TRACK_RECORD), Heading(TRACK_RECORD, level=3))
    if record.problem:
        yield Caution(record.problem)
    yield (
        "Each walk is scored by the model in use, before any training on it. The share that is "
        "right is the mean of the two labels' shares. A verdict that ends in ? is a guess."
    )
    for each in record.of_model(card) or [TrackRecord(card)]:
        yield Caution(each.summary) if each.is_guess else each.summary


def _not_scored(inputs: Inputs, whole_report: Inputs) -> Iterator[Part]:
    """Add to what the report says of all its sections' input, with each remark once."""
    reasons: dict[str, list[str]] = {}
    for file, reason in (each for each in inputs.skipped if each not in whole_report.skipped):
        reasons.setdefault(reason, []).append(file.name)
    if reasons:
        yield Table(["Not scored", "Why"], [[", ".join(f), why] for why, f in reasons.items()])
    warnings: dict[str, list[str]] = {}
    for file, warning in (each for each in inputs.warnings if each not in whole_report.warnings):
        warnings.setdefault(warning, []).append(file.name)
    yield from (Caution(f"{listed(files)}: {warning}") for warning, files in warnings.items())
