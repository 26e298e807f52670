"""The main window: it puts the parts together, and takes them apart in the right order."""

import asyncio
from contextlib import ExitStack, suppress
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QResizeEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter

from sightwalk.core.capture.setup import Setup
from sightwalk.core.errors import SightwalkError
from sightwalk.core.live.session import LiveSession
from sightwalk.core.system.clock import now
from sightwalk.core.system.laptop import read_battery
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE
from sightwalk.gui.campaign.actions import CampaignActions
from sightwalk.gui.campaign.panel import CampaignPanel
from sightwalk.gui.screens.live.alarms import Alarms
from sightwalk.gui.screens.live.controls import ConnectBar
from sightwalk.gui.screens.live.recording import RecordingController
from sightwalk.gui.screens.live.screen import LiveScreen
from sightwalk.gui.screens.tabs import LIVE, Screens
from sightwalk.gui.services.keys import Keys, KeysDialog
from sightwalk.gui.services.learning import Learning
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.sounds import Sound, Sounds
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.theme import DARK, SUNLIGHT, apply_theme
from sightwalk.gui.services.workspace import Workspace, demo_folder
from sightwalk.gui.widgets.banners import Banners, Message
from sightwalk.gui.widgets.basics import column, holding
from sightwalk.gui.widgets.dialogs import NO_DIALOGS, accepted
from sightwalk.gui.window.menus import MenuBar
from sightwalk.gui.window.model_offer import ModelOffer
from sightwalk.gui.window.status_bar import StatusBar
from sightwalk.gui.window.welcome import Welcome
from sightwalk.resources import resource

_FRAME_MS, _MINIMISED_FRAME_MS = 30, 200
_ONE_BANNER_PX, _ABOVE_BANNERS_PX = 64, 450


class Window(QMainWindow):
    def __init__(self, settings: Settings) -> None:
        self.use_sunlight(settings.get("sunlight", False))
        super().__init__()
        self.settings, self.sounds, self.tasks = settings, Sounds(), Tasks(self)
        self.closing = asyncio.Event()
        self.workspace, self.banners = Workspace(self, Learning(settings, self.tasks)), Banners()
        self.session = session = LiveSession()
        self._frames = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self.keys = Keys(settings, self._wants_walk_keys, self)
        self.recording = RecordingController(
            session, self.workspace, settings, self.banners, self.sounds, self.tasks
        )
        other_folders = {
            "Carry on in Documents": self.tasks.starter(self.recording.move_to_documents),
            "Choose a folder…": self.tasks.starter(self.recording.move_elsewhere),
        }
        self.alarms = Alarms(session.capture, self.banners, self.sounds, other_folders)
        live = LiveScreen(session, self.workspace, self.keys, self.recording)
        self.screens = screens = Screens(
            live, session, self.workspace, settings, self.sounds, self.tasks
        )
        self.panel = CampaignPanel(self.workspace, self.tasks, screens.release)
        self.campaign_actions = CampaignActions(self.workspace, settings, self.banners, screens)
        self.connect_bar = ConnectBar(
            session.capture, self.recording, self.tasks.starter(self.choose_instruments)
        )
        self.status = StatusBar(session, self.workspace)
        self._offer = ModelOffer(self.workspace, session.capture, self.banners, self.tasks)
        self.welcome = Welcome(
            self.tasks.starter(self._first_walk), self.tasks.starter(self.begin_demo)
        )
        self._stand_ins = ExitStack()
        self._menus = MenuBar(self, self.tasks, settings)
        self._lay_out()
        self._connect()
        self._connect_session()

    async def begin(self, path: Path | None, setup: Setup | None, *, record: bool = False) -> None:
        """Take up what was asked for, or else yesterday's campaign and instruments."""
        self.recording.connect_to(setup or self._remembered_setup())
        planned = path and (path.parent / CAMPAIGN_FILE).exists() and path.parent
        folder = path if path and path.is_dir() else planned or self._last_campaign()
        if not (path or self.recording.setup.has_source or self.settings.recent_campaigns()):
            self.screens.show_instead_of_live(self.welcome)
            self.welcome.show()
            self.welcome.setFocus()
        actions = self.campaign_actions
        try:
            await (actions.open_campaign(folder) if folder else self.workspace.open(None))
        finally:
            self.session.start()
        if record:
            await self.recording.record()
        await (actions.open(path) if path and not path.is_dir() else self.workspace.refresh())

    async def begin_demo(self, folder: Path | None = None) -> None:
        from sightwalk.gui.window.demo import GREETING, play_demo

        folder = folder or demo_folder()
        self.welcome.setEnabled(False)
        self.banners.post("notice", Message("Setting up the demo…", dismissible=False))
        try:
            setup = await play_demo(self.session, folder, self._stand_ins)
        finally:
            self.banners.clear("notice")
            self.welcome.setEnabled(True)
        await self.begin(folder, setup)
        self.banners.post("notice", Message(GREETING))

    async def shut_down(self) -> None:
        """Finish any walk and any edits. The window stays until they are safely on disk."""
        self._remember_layout()
        self.setEnabled(False)
        self.banners.post("closing", Message("Saving…", dismissible=False))
        self.workspace.learning.stop()
        self.recording.stop()
        await self.session.shut_down()
        self._frames.stop()
        await self.tasks.cancel_all()
        await self.screens.release()
        await asyncio.to_thread(self._stand_ins.close)
        self.sounds.close()
        self.hide()

    def complain(self, text: str) -> None:
        self.banners.post("failure", Message(self.workspace.shortened(text), problem=True))

    @staticmethod
    def use_sunlight(sunlight: bool) -> None:
        apply_theme(SUNLIGHT if sunlight else DARK)

    async def choose_instruments(self) -> None:
        from sightwalk.gui.connect.connect_dialog import ConnectDialog

        dialog = ConnectDialog(self, self.recording.setup, self.session.capture.health)
        if await accepted(dialog):
            self.recording.connect_to(setup := dialog.setup())
            if not setup.simulated:
                self.settings.put("setup", setup.to_json())

    async def choose_keys(self) -> None:
        if await accepted(dialog := KeysDialog(self, self.keys.bindings)):
            self.keys.rebind(dialog.bindings())

    async def show_help(self) -> None:
        from sightwalk.gui.window.help import HelpDialog

        await accepted(HelpDialog(self, self.keys))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        self.closing.set()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self.session.set_paused(self.isMinimized())
            self._frames.setInterval(_MINIMISED_FRAME_MS if self.isMinimized() else _FRAME_MS)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.banners.limit_height(max(_ONE_BANNER_PX, self.height() - _ABOVE_BANNERS_PX))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(_files_in(event)) and not self.session.capture.walking)

    def dropEvent(self, event: QDropEvent) -> None:
        self.tasks.start(self.campaign_actions.drop(_files_in(event)))

    async def _first_walk(self) -> None:
        """Each step opens the next. Cancelling one keeps what the earlier ones did."""
        if not self.workspace.campaign:
            await self.campaign_actions.new_campaign()
        if self.workspace.campaign:
            await self.choose_instruments()
        if self.recording.setup.has_source:
            self.recording.check_and_record()

    def _leave_welcome(self) -> None:
        if self.session.capture.setup.has_source or self.workspace.entries:
            if self.welcome.isVisible():
                self.setFocus()
            self.screens.show_instead_of_live(None)

    def _lay_out(self) -> None:
        self.setWindowIcon(QIcon(str(resource("sightwalk.svg"))))
        self.setAcceptDrops(True)
        self._menus.add_campaign(self.campaign_actions)
        self._menus.add_walk(
            self.recording, self.screens, self.choose_instruments, self.choose_keys
        )
        self._menus.add_learning(self.workspace.learning)
        self._menus.add_view(
            self.screens, self.use_sunlight, self.sounds.mute, self.panel.setHidden
        )
        self._menus.add_help(self.show_help)
        self.setMenuBar(self._menus)
        self.setStatusBar(self.status)
        self.screens.setCornerWidget(self.connect_bar)
        self.screens.narrowed.connect(self.connect_bar.set_narrow)
        self._splitter = QSplitter(Qt.Orientation.Horizontal, handleWidth=8)
        self._splitter.addWidget(self.panel)
        self._splitter.addWidget(self.screens)
        self._splitter.setCollapsible(1, False)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([max(200, self.screen().availableSize().width() // 7), 1])
        # Banners go underneath, so that Stop and the label never move from under a finger.
        self.setCentralWidget(
            holding(column((self._splitter, 1), self.banners, margin=6, spacing=6))
        )
        if not self.restoreGeometry(QByteArray.fromHex(self.settings.get("geometry", "").encode())):
            self.resize(self.screen().availableSize())
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self._splitter.restoreState(QByteArray.fromHex(self.settings.get("splitter", "").encode()))
        self._show_title()
        self.setFocus()  # or the first tab would start with a ring round it

    def _connect(self) -> None:
        self.tasks.failed.connect(self.complain)
        self.tasks.progressed.connect(self.banners.post)
        self.workspace.troubled.connect(
            lambda text: self.banners.post("campaign", Message(text, True))
        )
        self.workspace.learning.scored.connect(self.tasks.starter(self.workspace.refresh))
        self.workspace.campaign_changed.connect(self._show_title)
        self.workspace.entries_changed.connect(self._show_mistake)
        self.screens.tabBarClicked.connect(lambda: self.banners.clear("notice", "failure"))
        self.recording.campaign_wanted.connect(
            lambda folder: self.tasks.start(self.campaign_actions.open(folder))
        )
        self.panel.opened.connect(self.screens.show_walk)
        self.recording.review_wanted.connect(self.screens.show_walk)
        battery = QTimer(self, interval=5000)
        battery.timeout.connect(self._read_battery)
        battery.start()

    def _connect_session(self) -> None:
        session, workspace, annotations = self.session, self.workspace, self.session.annotations
        self.keys.pressed.connect(lambda action, age_s: annotations.act(action, now() - age_s))
        annotations.feedback.connect(lambda feedback, _: self.sounds.play(Sound[feedback.name]))
        workspace.model_changed.connect(lambda: session.use_model(workspace.model_path))
        workspace.entries_changed.connect(lambda: session.use_record(workspace.record))
        workspace.library_changed.connect(lambda: session.use_library(workspace.library))
        session.capture.phase_changed.connect(self._follow_phase)
        session.capture.setup_changed.connect(self._leave_welcome)
        workspace.entries_changed.connect(self._leave_welcome)
        self._frames.timeout.connect(session.capture.poll)
        self._frames.start()

    def _remember_layout(self) -> None:
        self.settings.put("geometry", bytes(self.saveGeometry().data()).hex())
        self.settings.put("splitter", bytes(self._splitter.saveState().data()).hex())
        self.settings.save()

    def _last_campaign(self) -> Path | None:
        """Never an earlier one in its place: walks would take the wrong site and points."""
        last = next(iter(self.settings.recent_campaigns()), None)
        if last and not last.is_dir():
            self.complain(
                f"The last campaign, {last}, is not there. Plug in its disk, and open it."
            )
            return None
        return last

    def _remembered_setup(self) -> Setup:
        with suppress(SightwalkError, TypeError):
            return Setup.from_json(self.settings.get("setup", {}))
        return Setup()

    def _wants_walk_keys(self) -> bool:
        """They work anywhere in a walk, and for practice by the label and in pre-flight."""
        dialog = QApplication.activeModalWidget()
        practising = dialog.property("walk_keys") if dialog else self.screens.live.bar.isVisible()
        return self.session.capture.walking or bool(practising)

    def _follow_phase(self) -> None:
        capture = self.session.capture
        self.panel.show_recording(capture.path if capture.walking else None)
        self._menus.set_walking(capture.walking)
        self.setProperty(NO_DIALOGS, capture.walking)
        if capture.walking and not self.screens.at_walk_bar:
            self.screens.setCurrentIndex(LIVE)

    def _read_battery(self) -> None:
        self.alarms.battery = battery = read_battery()
        self.status.show_battery(battery)
        self.screens.live.on_battery = bool(battery and not battery.plugged_in)

    def _show_mistake(self) -> None:
        problem = self.workspace.problem
        offers = {"Read it again": self.tasks.starter(self.workspace.refresh)}
        self.banners.post("mistake", Message(problem, True, offers) if problem else None)

    def _show_title(self) -> None:
        campaign = self.workspace.campaign
        self.setWindowTitle(f"{campaign.name} – Sightwalk" if campaign else "Sightwalk")


def _files_in(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
