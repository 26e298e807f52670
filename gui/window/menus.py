"""The menu bar."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from sightwalk.gui.screens.tabs import NAMES

if TYPE_CHECKING:
    from sightwalk.gui.window.main_window import Window


class Menus(QObject):
    """Whatever opens a dialog, or leaves the campaign, waits until the walk is over."""

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self._between_walks: list[QAction] = []
        bar, campaign_actions = window.menuBar(), window.campaign_actions

        campaign = bar.addMenu("&Campaign")
        self._add(campaign, "&New…", "Ctrl+N", campaign_actions.new_campaign)
        self._add(campaign, "&Open…", "Ctrl+O", campaign_actions.choose_campaign)
        self._recent = campaign.addMenu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        self._between_walks.append(self._recent.menuAction())
        self._add(campaign, "Open a &walk or log…", "Ctrl+Shift+O", campaign_actions.choose_walk)
        self._add(campaign, "&Import files…", "Ctrl+I", campaign_actions.import_log)
        self._add(campaign, "Import a &folder…", "", campaign_actions.import_folder)
        self._add(campaign, "&Details…", "Ctrl+D", campaign_actions.edit_plan)
        campaign.addSeparator()
        self._add(campaign, "Re&port…", "Ctrl+P", campaign_actions.report)
        self._add(campaign, "&Export the chosen walk…", "Ctrl+E", campaign_actions.export)
        self._add(campaign, "&Hand over…", "Ctrl+Shift+H", campaign_actions.hand_over)
        campaign.addSeparator()
        campaign.addAction("&Quit", "Ctrl+Q", window.close)

        walk = bar.addMenu("&Walk")
        self._add(walk, "&Connect…", "Ctrl+K", window.choose_instruments)
        release = window.recording.disconnect_or_reconnect
        self._between_walks.append(
            walk.addAction("&Disconnect or reconnect", "Ctrl+Shift+K", release)
        )
        preflight = walk.addAction("&Pre-flight…", "Ctrl+F", window.recording.check_and_record)
        self._between_walks.append(preflight)
        walk.addAction("&Record or stop", "Ctrl+R", window.recording.record_or_stop).setAutoRepeat(
            False
        )
        self._add(walk, "&Keys…", "", window.choose_keys)

        view = bar.addMenu("&View")
        for index, name in enumerate(NAMES):
            view.addAction(
                name, f"Ctrl+{index + 1}", partial(window.screens.setCurrentIndex, index)
            )
        view.addSeparator()
        hidden = window.screens.live.verdict
        self._remembered(view, "Sun&light theme", "Ctrl+L", "sunlight", window.use_sunlight)
        hide = self._remembered(
            view, "&Hide the model's verdict", "Ctrl+H", "hidden", hidden.setChecked
        )
        hidden.toggled.connect(hide.setChecked)
        self._remembered(view, "&Mute all but alarms", "", "muted", window.sounds.mute)

        self._add(bar.addMenu("&Help"), "Keys, versions and &licences", "F1", window.show_help)
        window.session.capture.phase_changed.connect(self._enable)

    def _add(self, menu: QMenu, text: str, keys: str, work: Callable[[], Awaitable[None]]) -> None:
        self._between_walks.append(menu.addAction(text, keys, self._window.tasks.starter(work)))

    def _remembered(
        self, menu: QMenu, text: str, keys: str, name: str, follow: Callable[[bool], None]
    ) -> QAction:
        settings = self._window.settings
        action = QAction(text, self, checkable=True)
        action.setShortcut(keys)
        action.toggled.connect(follow)
        action.setChecked(settings.get(name, False))
        action.toggled.connect(partial(settings.put, name))
        menu.addAction(action)
        return action

    def _list_recent(self) -> None:
        self._recent.clear()
        for folder in self._window.settings.recent_campaigns():
            work = self._window.tasks.starter(partial(self._window.campaign_actions.open, folder))
            self._recent.addAction(str(folder).replace("&", "&&"), work)

    def _enable(self) -> None:
        for action in self._between_walks:
            action.setEnabled(not self._window.session.capture.walking)
