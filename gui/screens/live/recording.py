"""A walk from Record to its assessment, and carrying on when something fails in between."""

import asyncio
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from sightwalk.core.capture.commands import Move
from sightwalk.core.capture.setup import Setup
from sightwalk.core.errors import InstrumentError
from sightwalk.core.live.controller import WalkPhase
from sightwalk.core.live.session import LiveSession
from sightwalk.core.walks.assessment import Grade, assess
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.gui.connect.preflight import Preflight
from sightwalk.gui.screens.live.marks_from import MarksFromSetting
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.sounds import Sound, Sounds
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace, campaigns_folder
from sightwalk.gui.widgets.banners import Banners, Message
from sightwalk.gui.widgets.dialogs import ask_folder

_RESTART_S = 1.0
_MOST_FINDINGS = 4  # on the banner; Review lists them all


class RecordingController(QObject):
    review_wanted = Signal(Path)
    campaign_wanted = Signal(Path)
    stopping = Signal()  # the last moment at which anything can be added to the walk

    def __init__(
        self,
        session: LiveSession,
        workspace: Workspace,
        settings: Settings,
        banners: Banners,
        sounds: Sounds,
        tasks: Tasks,
    ) -> None:
        super().__init__(workspace)
        self._session, self._workspace = session, workspace
        self._capture = capture = session.capture
        self._banners, self._sounds, self._tasks = banners, sounds, tasks
        self.marks_from = MarksFromSetting(session, workspace, settings)
        self._preflight = Preflight(session, workspace, sounds, self.marks_from.new_choice)
        self.setup = Setup()  # as chosen, before the campaign's transmitter fills in
        self.disconnected = False  # for now: the set-up is kept
        capture.phase_changed.connect(self._follow_phase)
        capture.walk_sealed.connect(
            lambda walk, path: tasks.start(self._show_assessment(walk, path))
        )
        capture.walk_failed.connect(self._fail)
        capture.died.connect(lambda was_walking: tasks.start(self._restart(was_walking)))
        workspace.campaign_changed.connect(self._follow_campaign)

    def connect_to(self, setup: Setup) -> None:
        self.setup, self.disconnected, campaign = setup, False, self._workspace.campaign
        planned = campaign.plan.transmitter if campaign else None
        setup = replace(setup, transmitter=setup.transmitter or planned)
        if setup != self._capture.setup and (setup.has_source or self._capture.pid):
            self._capture.use(setup)

    def disconnect_or_reconnect(self) -> None:
        """Let go of the instruments, so that other programs can open them; or take them again."""
        if self.disconnected:
            self.connect_to(self.setup)
        elif self.setup.has_source and not self._capture.walking:
            self.disconnected = True
            self._capture.use(Setup())

    def record_or_stop(self) -> None:
        if self._capture.walking:
            self.stop()
        else:
            self.check_and_record(always_show=False)

    def check_and_record(self, *, always_show: bool = True) -> None:
        async def check_then_record() -> None:
            self._need_instrument()
            overridden = await self._preflight.clear_to_record(
                self._banners.window(), always_show=always_show
            )
            if overridden is not None:
                await self.record(tuple(overridden))

        self._tasks.start(check_then_record(), replaces="pre-flight")

    async def record(self, overridden_checks: tuple[str, ...] = ()) -> None:
        self._need_instrument()
        campaign = await self._workspace.some_campaign()
        path = await asyncio.to_thread(campaign.next_walk_path)
        info = replace(
            campaign.walk_info(),
            overridden_checks=overridden_checks,
            marks_from=self._session.marks_from,
        )
        self._capture.start(path, info)

    def stop(self) -> None:
        if self._capture.walking:
            self.stopping.emit()
            self._session.stop_walk()
            self._sounds.play(Sound.STOPPED)

    async def move_to_documents(self) -> None:
        (folder := campaigns_folder() / "Rescued").mkdir(parents=True, exist_ok=True)
        await self.move_to(folder)

    async def move_elsewhere(self) -> None:
        if folder := await ask_folder(
            self._banners.window(), "Carry on in this folder", Path.home(), urgent=True
        ):
            await self.move_to(folder)

    async def move_to(self, folder: Path) -> None:
        """Carry the whole walk to another folder, and go on recording there."""
        self._capture.send(Move(await asyncio.to_thread(lambda: Campaign(folder).next_walk_path())))

    def _follow_campaign(self) -> None:
        if campaign := self._workspace.campaign:
            self._session.annotations.plan(campaign.plan.points_m, campaign.plan.dwell_s)
        if not self.disconnected:
            self.connect_to(self.setup)

    def _need_instrument(self) -> None:
        if self.disconnected:
            raise InstrumentError("The instruments are disconnected. Press Reconnect.")
        if not self._capture.setup.has_source:
            raise InstrumentError("There is nothing to record. Press Connect, and choose a source.")

    def _follow_phase(self) -> None:
        if self._capture.phase is WalkPhase.RECORDING:
            self._banners.clear("notice", "failure")
            self._sounds.play(Sound.STARTED)
        if self._capture.phase in (WalkPhase.RECORDING, WalkPhase.IDLE):
            self._tasks.start(self._list_walks())

    async def _list_walks(self) -> None:
        if self._workspace.folder.is_dir():  # if it has gone, the disk alarm has said so
            await self._workspace.refresh()

    def _fail(self, message: str) -> None:
        self._banners.post("failure", Message(message, problem=True))
        self._sounds.play(Sound.ALARM)

    async def _show_assessment(self, walk: int, path: Path) -> None:
        await self._list_walks()
        entry = self._workspace.entry(path)
        if not (entry and entry.assessment):  # it was moved out of the campaign
            entry = await asyncio.to_thread(lambda: Campaign(path.parent).entry(path))
        if not (entry.summary and entry.info):
            return
        assessment = assess(entry.summary, entry.info, self._session.take_disagreements(walk))
        moved = path.parent != self._workspace.folder
        saved = f"{entry.name} is saved in {path.parent}." if moved else f"{entry.name} is saved."
        findings = [each.text for each in assessment.findings[:_MOST_FINDINGS]]
        if entry.summary.distance_m and not entry.info.marks_from:
            findings.append("Say in Review what its distances are from.")
        text = " ".join([saved, assessment.headline, *findings])
        offers = {"Review": lambda: self.review_wanted.emit(path)}
        if moved:
            offers["Record there from now on"] = lambda: self.campaign_wanted.emit(path.parent)
        message = Message(f"{text}\n{' '.join(assessment.facts)}", assessment.grade is Grade.REDO)
        self._banners.post(
            "notice", message if self._capture.walking else replace(message, offers=offers)
        )

    async def _restart(self, was_walking: bool) -> None:
        """Bring capture back. The technician is still walking, so record on in a new walk."""
        self._sounds.play(Sound.ALARM)
        kept = f" {self._capture.path.stem} is kept." if was_walking and self._capture.path else ""
        self._banners.post("capture", Message(f"Capture stopped, and is restarting.{kept}", True))
        await asyncio.sleep(_RESTART_S)
        self._capture.use(self._capture.setup)
        if was_walking:
            await self.record()
            kept += " A new walk has begun: set the label again."
        self._banners.post("capture", Message(f"Capture stopped, and was restarted.{kept}", True))
