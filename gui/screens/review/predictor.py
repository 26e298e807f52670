"""Runs the model over the walk in the background, and finds where it differs from the labels."""

import asyncio
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.evaluation.leakage import has_seen
from sightwalk.core.los.looks import Looks
from sightwalk.core.los.model import load_model
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.record.standing import CampaignRecord, TrackRecord
from sightwalk.core.los.scoring import look_blocks
from sightwalk.core.los.stretches import StretchVerdicts
from sightwalk.core.measurements import Label, Labels, Walk
from sightwalk.core.measurements.traces import TimeSpan
from sightwalk.core.wording import count

HOLD_S = 0.2  # of pause after the view moves
STALE_S = 1.0  # after which a verdict is no longer shown
BATCH_S = 0.5  # of work between updates of the screen


class _Batch(NamedTuple):
    """What the model has made of the walk so far."""

    card: ModelCard
    predictions: Predictions
    looks: Looks
    model_words: str  # how to speak of the model
    complete: bool


class _Comparison(NamedTuple):
    """That, in the light of the track record and the labels."""

    record: TrackRecord
    predictions: Predictions
    verdicts: Labels
    disagreements: list[TimeSpan]
    stretches: StretchVerdicts | None

    @classmethod
    def of(cls, batch: _Batch, walk: Walk, campaign: CampaignRecord) -> "_Comparison":
        record = campaign.of_walk(batch.card, walk)
        found = record.calibrated(batch.predictions)
        stretches = StretchVerdicts.of(walk, batch.looks, record) if batch.complete else None
        return cls(record, found, found.as_labels(), found.disagreements(walk.labels), stretches)


class BackgroundPredictor(QObject):
    changed = Signal()

    def __init__(self, wanted: asyncio.Event, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted = wanted
        self._held_until = 0.0
        self._against = Walk(0), CampaignRecord()
        self._batch: _Batch | None
        self.record: TrackRecord | None
        self.disagreements: list[TimeSpan]
        self.stretches: StretchVerdicts | None
        self._begin("No model is in use.", busy=False)

    async def predict(self, model_path: Path, walk: Walk) -> None:
        self._begin("", busy=True)
        self.hold()  # the first picture comes first
        batches = _batches(model_path, walk, self._wait_if_held)
        following = partial(next, batches, None)
        try:
            while await self._wanted.wait() and (batch := await asyncio.to_thread(following)):
                self._batch = batch
                await self.compare(*self._against)
        except (SightwalkError, OSError) as error:
            self.problem = explain(error)
        self.busy = False
        self.changed.emit()

    async def compare(self, walk: Walk, record: CampaignRecord) -> None:
        self._against = walk, record
        if not (batch := self._batch):
            return
        found = await asyncio.to_thread(_Comparison.of, batch, walk, record)
        if self._against == (walk, record) and batch is self._batch:
            self.record, self.predictions, self.verdicts, self.disagreements, self.stretches = found
            self.changed.emit()

    def hold(self) -> None:
        """Leave the processor to the drawing for a moment."""
        self._held_until = time.perf_counter() + HOLD_S

    @property
    def is_guess(self) -> bool:
        return bool(self.record and self.record.is_guess)

    @property
    def summary(self) -> str:
        found = count(len(self.disagreements), "disagreement") if self.disagreements else ""
        model = self._batch.model_words if self._batch else "the model"
        return f"{found or 'No disagreement'} with {model}"

    def words_at(self, time_s: float) -> str:
        """Give the verdict for that time, if there is one."""
        row = int(np.searchsorted(self.predictions.time_s, time_s, side="right")) - 1
        if not self.record or row < 0 or time_s - self.predictions.time_s[row] > STALE_S:
            return ""
        said = Label(int(self.verdicts.at(time_s)))
        if said is Label.UNLABELLED:
            return "model unsure"
        if self.record.supports_confidence:
            return f"model {said.word} {min(self.predictions.confidence[row], 0.99):.0%}"
        return f"model {'guesses ' * self.is_guess}{said.word}"

    def words_between(self, start_s: float, end_s: float) -> str:
        """Give the verdict for a stretch, once the model has read the whole walk."""
        if not (self._batch and self._batch.complete and self.record):
            return ""
        verdict = self._batch.looks.verdict(start_s, end_s, self.record)
        return f"model: {verdict}" if verdict.looks else ""

    def _wait_if_held(self) -> None:
        while (wait_s := self._held_until - time.perf_counter()) > 0:
            time.sleep(wait_s)

    def _begin(self, problem: str, *, busy: bool) -> None:
        self.problem, self.busy = problem, busy
        self._batch = self.record = self.stretches = None
        self.predictions, self.verdicts = Predictions(), Labels()
        self.disagreements = []
        self.changed.emit()


def _batches(model_path: Path, walk: Walk, wait_if_held: Callable[[], None]) -> Iterator[_Batch]:
    wait_if_held()
    model = load_model(model_path)
    parts: list[Predictions] = []
    looks: list[Looks] = []
    warnings: list[str] = []

    def so_far(*, complete: bool) -> _Batch:
        parts[:], looks[:] = [Predictions.join(parts)], [Looks.join(looks)]
        words = "a simulation-trained model" if model.card.simulated else "the model"
        # A model agrees with the labels that it learned, right or wrong.
        if complete and has_seen(model.card, walk):
            words += ", which was trained on this walk and so is no check of it"
        if warnings:
            words += f". {' '.join(warnings)}"
        return _Batch(model.card, parts[0], looks[0], words, complete)

    due = time.perf_counter() + BATCH_S
    for part, its_looks in look_blocks(model, walk, warnings.append):
        parts.append(part)
        looks.append(its_looks)
        wait_if_held()
        if time.perf_counter() > due:
            yield so_far(complete=False)
            due = time.perf_counter() + BATCH_S
    yield so_far(complete=True)
