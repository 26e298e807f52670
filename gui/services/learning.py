"""Keeps the track record and the newest model in step with the campaign's labelled walks."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.background import (
    Basis,
    LearnedModel,
    LearningJob,
    WalksScored,
    learned_path,
    read_learned,
    what_is_lacking,
)
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.progress import Progress
from sightwalk.core.walks.catalogue.listing import ListedFile
from sightwalk.core.wording import count
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.tasks import Tasks

_SETTING, _TASK = "learning", "learning in the background"
_AFTER_EDIT_S = 2.0  # a judgement: corrections come in runs, and each would start the job again


class CampaignState(NamedTuple):
    folder: Path
    entries: Sequence[ListedFile]
    model_path: Path
    card: ModelCard
    has_unscored: bool  # walks, which the track record is yet to take in


class Learning(QObject):
    """Runs one job at a time, for the campaign as it is now. It never adopts a model."""

    changed = Signal()
    scored = Signal()  # the track record has new walks

    def __init__(self, settings: Settings, tasks: Tasks) -> None:
        super().__init__(tasks)
        self._settings, self._tasks = settings, tasks
        self.enabled: bool = settings.get(_SETTING, True)
        self.progress: Progress | None = None
        self._state: CampaignState | None = None
        self._basis = Basis()
        self._saved: LearnedModel | None = None
        self._due = False  # a model is yet to be trained on these walks
        self._failure = ""
        self._stopped = False

    @property
    def learned(self) -> LearnedModel | None:
        """More walks leave it standing. An edit, an exclusion or another model in use does not."""
        saved = self._saved
        return saved if saved and self._basis.only_adds_to(saved.basis) else None

    @property
    def offered(self) -> bool:
        return bool(self.learned and self.learned.comparison.is_better)

    @property
    def status(self) -> str:
        if not self.enabled:
            return "Learning in the background is off."
        if self.progress:
            return f"Learning from {count(len(self._basis.walks), 'walk')}…"
        return self._failure or self._obstacle

    def follow(self, state: CampaignState | None) -> None:
        """Take the campaign as it is now listed, or none. Only a real change starts a job."""
        earlier, earlier_basis = self._state, self._basis
        self._state = state
        self._basis = Basis.of(state.entries, state.card) if state else Basis()
        if not (state and earlier and state.folder == earlier.folder):
            self._saved, self._due = read_learned(state.folder) if state else None, False
            self._restart()
        elif self._basis != earlier_basis:
            self._due |= self._basis.walks != earlier_basis.walks
            self._restart(0 if self._basis.walks >= earlier_basis.walks else _AFTER_EDIT_S)

    def set_enabled(self, enabled: bool) -> None:
        """The track record is kept either way."""
        if enabled != self.enabled:
            self.enabled = enabled
            self._settings.put(_SETTING, enabled)
            self._due = True
            self._restart()

    def withdraw(self) -> None:
        """Offer the learned model no longer: its file has gone, or is about to be replaced."""
        self._saved = None
        self.changed.emit()

    def stop(self) -> None:
        """End any job, and start no other."""
        self._stopped = True
        self._restart()

    @property
    def _obstacle(self) -> str:
        state = self._state
        if state and state.model_path == learned_path(state.folder):
            return "Nothing is learned, since it would replace the model in use. Rename that file."
        return what_is_lacking(state.entries) if state else ""

    def _restart(self, delay_s: float = 0) -> None:
        self._tasks.cancel(_TASK)
        self.progress, self._failure = None, ""
        if (state := self._state) and not self._stopped:
            saved = self._saved
            has_new = state.has_unscored or len(self._basis.walks) > len(state.card.walks)
            self._due = saved.basis != self._basis if saved else self._due or has_new
            trains = self._due and self.enabled and not self._obstacle
            if trains or state.has_unscored:
                self.progress = Progress("Starting", 0.0) if trains else None
                self._tasks.start(self._run(state, trains, delay_s), replaces=_TASK)
        self.changed.emit()

    async def _run(self, state: CampaignState, trains: bool, delay_s: float) -> None:
        """A failure is no reason to interrupt anyone, so it shows only in `status`."""
        await asyncio.sleep(delay_s)
        try:
            job = LearningJob(state.folder, state.model_path, trains=trains)
            if new := await job.wait(self._hear):
                self.withdraw()
                self._saved = await asyncio.to_thread(new.save, state.folder, self._basis)
                self._due = False
        except (SightwalkError, OSError) as error:
            self._failure = explain(error)
        self.progress = None
        self.changed.emit()

    def _hear(self, message: WalksScored | Progress) -> None:
        if isinstance(message, WalksScored):
            self._failure = message.problem
            self.scored.emit()
        else:
            self.progress = message
            self.changed.emit()
