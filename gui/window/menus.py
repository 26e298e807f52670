"""The menu bar."""

from collections.abc import Awaitable, Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from sightwalk.gui.campaign.actions import CampaignActions
from sightwalk.gui.screens.live.recording import RecordingController
from sightwalk.gui.screens.live.walk_bar import NOTE_KEYS
from sightwalk.gui.screens.tabs import NAMES, Screens
from sightwalk.gui.services.learning import Learning
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.tasks import Tasks

Work = Callable[[], Awaitable[None]]
Switch = Callable[[bool], None]


class MenuBar(QMenuBar):
    """Whatever opens a dialog, or leaves the campaign, waits until the walk is over."""

    def __init__(self, window: QWidget, tasks: Tasks, settings: Settings) -> None:
        super().__init__(window)
        self._tasks, self._settings = tasks, settings
        self._between_walks: list[QAction] = []

    def add_campaign(self, actions: CampaignActions) -> None:
        menu = self.addMenu("&Campaign")
        self._add(menu, "&New…", "Ctrl+N", actions.new_campaign)
        self._add(menu, "&Open…", "Ctrl+O", actions.choose_campaign)
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(lambda: self._list_recent(recent, actions))
        self._between_walks.append(recent.menuAction())
        self._add(menu, "Open a &walk or log…", "Ctrl+Shift+O", actions.choose_walk)
        self._add(menu, "&Import files…", "Ctrl+I", actions.import_log)
        self._add(menu, "Import a &folder…", "", actions.import_folder)
        self._add(menu, "&Details…", "Ctrl+D", actions.edit_plan)
        menu.addSeparator()
        self._add(menu, "Re&port…", "Ctrl+P", actions.report)
        self._add(menu, "&Export the chosen walk…", "Ctrl+E", actions.export)
        self._add(menu, "&Hand over…", "Ctrl+Shift+H", actions.hand_over)
        menu.addSeparator()
        menu.addAction("&Quit", "Ctrl+Q", self.window().close)

    def add_walk(
        self, recording: RecordingController, screens: Screens, connect: Work, choose_keys: Work
    ) -> None:
        self._walk = menu = self.addMenu("&Walk")
        self._add(menu, "&Connect…", "Ctrl+K", connect)
        release = recording.disconnect_or_reconnect
        self._between_walks += [
            menu.addAction("&Disconnect or reconnect", "Ctrl+Shift+K", release),
            menu.addAction("&Pre-flight…", "Ctrl+F", recording.check_and_record),
        ]
        menu.addAction("&Record or stop", "Ctrl+R", recording.record_or_stop).setAutoRepeat(False)
        self._note = menu.addAction("&Type a note", NOTE_KEYS, screens.type_note)
        self._note.setEnabled(False)
        self._add(menu, "&Keys…", "", choose_keys)

    def add_learning(self, learning: Learning) -> None:
        self._walk.addSeparator()
        action = self._walk.addAction("&Learn in the background")
        action.setCheckable(True)
        action.setChecked(learning.enabled)
        action.toggled.connect(learning.set_enabled)
        learning.changed.connect(lambda: action.setChecked(learning.enabled))

    def add_view(
        self, screens: Screens, use_sunlight: Switch, mute: Switch, hide_walks: Switch
    ) -> None:
        menu, tile = self.addMenu("&View"), screens.live.verdict
        for index, name in enumerate(NAMES):
            menu.addAction(name, f"Ctrl+{index + 1}", partial(screens.setCurrentIndex, index))
        menu.addSeparator()
        self._add_switch(menu, "Sun&light theme", "Ctrl+L", "sunlight", use_sunlight)
        hide = self._add_switch(
            menu, "&Hide the model's verdict", "Ctrl+H", "hidden", tile.setChecked
        )
        tile.toggled.connect(hide.setChecked)
        self._add_switch(menu, "Hide the list of &walks", "Ctrl+B", "walks hidden", hide_walks)
        self._add_switch(menu, "&Mute all but alarms", "", "muted", mute)

    def add_help(self, show_help: Work) -> None:
        self._add(self.addMenu("&Help"), "Keys, versions and &licences", "F1", show_help)

    def set_walking(self, walking: bool) -> None:
        self._note.setEnabled(walking)
        for action in self._between_walks:
            action.setEnabled(not walking)

    def _add(self, menu: QMenu, text: str, keys: str, work: Work) -> None:
        self._between_walks.append(menu.addAction(text, keys, self._tasks.starter(work)))

    def _add_switch(self, menu: QMenu, text: str, keys: str, name: str, switch: Switch) -> QAction:
        """Add an entry that is ticked or not, and is remembered in the settings under `name`."""
        action = QAction(text, self, checkable=True)
        action.setShortcut(keys)
        action.toggled.connect(switch)
        action.setChecked(self._settings.get(name, False))
        action.toggled.connect(partial(self._settings.put, name))
        menu.addAction(action)
        return action

    def _list_recent(self, menu: QMenu, actions: CampaignActions) -> None:
        menu.clear()
        for folder in self._settings.recent_campaigns():
            work = self._tasks.starter(partial(actions.open, folder))
            menu.addAction(str(folder).replace("&", "&&"), work)
