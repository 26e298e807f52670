"""Runs the model over the walk in the background, and finds where it differs from the labels."""

import asyncio
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.measurements import Label, Labels, Walk
from sightwalk.core.measurements.traces import TimeSpan
from sightwalk.core.wording import count

HOP_PACKETS = 10  # between the windows that are scored
HOLD_S = 0.2  # of pause after the view moves
STALE_S = 1.0  # after which a verdict is no longer shown
BATCH_S = 0.5  # of work between updates of the screen

# All the predictions so far, their sure spans, and how to speak of the model.
_Batch = tuple[Predictions, Labels, str]


class BackgroundPredictor(QObject):
    changed = Signal()

    def __init__(self, wanted: asyncio.Event, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted = wanted
        self._held_until = 0.0
        self._labels = Labels()
        self.disagreements: list[TimeSpan] = []
        self._begin("No model is in use.", busy=False)

    async def predict(self, model_path: Path, walk: Walk) -> None:
        self._begin("", busy=True)
        self.hold()  # the first picture comes first
        batches = _batches(model_path, walk, self._wait_if_held)
        following = partial(next, batches, None)
        try:
            while await self._wanted.wait() and (batch := await asyncio.to_thread(following)):
                self.predictions, self.verdicts, self._model_words = batch
                await self.compare(self._labels)
        except (SightwalkError, OSError) as error:
            self.problem = explain(error)
        self.busy = False
        self.changed.emit()

    async def compare(self, labels: Labels) -> None:
        self._labels, predictions = labels, self.predictions
        disagreements = await asyncio.to_thread(predictions.disagreements, labels)
        if labels is self._labels and predictions is self.predictions:
            self.disagreements = disagreements
            self.changed.emit()

    def hold(self) -> None:
        """Leave the processor to the drawing for a moment."""
        self._held_until = time.perf_counter() + HOLD_S

    @property
    def summary(self) -> str:
        found = count(len(self.disagreements), "disagreement") if self.disagreements else ""
        return f"{found or 'No disagreement'} with {self._model_words}"

    def words_at(self, time_s: float) -> str:
        """Give the verdict for that time, if there is one."""
        row = int(np.searchsorted(self.predictions.time_s, time_s, side="right")) - 1
        if row < 0 or time_s - self.predictions.time_s[row] > STALE_S:
            return ""
        said = Label(int(self.verdicts.at(time_s)))
        if said is Label.UNLABELLED:
            return "model unsure"
        return f"model {said.word} {self.predictions.confidence[row]:.0%}"

    def _wait_if_held(self) -> None:
        while (wait_s := self._held_until - time.perf_counter()) > 0:
            time.sleep(wait_s)

    def _begin(self, problem: str, *, busy: bool) -> None:
        self.problem, self.busy, self._model_words = problem, busy, "the model"
        self.predictions, self.verdicts = Predictions(), Labels()
        self.disagreements = []
        self.changed.emit()


def _batches(model_path: Path, walk: Walk, wait_if_held: Callable[[], None]) -> Iterator[_Batch]:
    wait_if_held()
    # These bring in torch, which takes seconds, so they are imported off the window's thread.
    from sightwalk.core.los.evaluation.leakage import has_seen
    from sightwalk.core.los.model import load_model
    from sightwalk.core.los.scoring import predict_blocks

    model = load_model(model_path)
    parts: list[Predictions] = []
    warnings: list[str] = []

    def so_far(*, seen: bool = False) -> _Batch:
        parts[:] = [Predictions.join(parts)]
        words = "a simulation-trained model" if model.card.simulated else "the model"
        if seen:  # a model agrees with the labels that it learned, right or wrong
            words += ", which was trained on this walk and so is no check of it"
        if warnings:
            words += f". {' '.join(warnings)}"
        return parts[0], parts[0].as_labels(), words

    due = time.perf_counter() + BATCH_S
    for part in predict_blocks(model, walk, HOP_PACKETS, warnings.append):
        parts.append(part)
        wait_if_held()
        if time.perf_counter() > due:
            yield so_far()
            due = time.perf_counter() + BATCH_S
    yield so_far(seen=has_seen(model.card, walk))
