"""What the technician says the distances are measured from, kept from walk to walk."""

from PySide6.QtCore import QObject, Signal

from sightwalk.core.capture.commands import SetMarksFrom
from sightwalk.core.live.marks_from import for_next_walk, is_measured
from sightwalk.core.live.session import LiveSession
from sightwalk.core.measurements import MarksFrom
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.choices import MarksFromChoice, device_names

_SETTING = "marks_from"  # the last choice in each campaign, by its folder


class MarksFromSetting(QObject):
    """A choice made during a walk holds for all of that walk."""

    changed = Signal()

    def __init__(self, session: LiveSession, workspace: Workspace, settings: Settings) -> None:
        super().__init__(workspace)
        self._session, self._workspace, self._settings = session, workspace, settings
        self._capture = capture = session.capture
        capture.setup_changed.connect(self._settle)
        capture.phase_changed.connect(self._settle)
        workspace.library_changed.connect(self._settle)
        self._settle()

    def choose(self, marks_from: MarksFrom) -> None:
        saved = self._settings.get(_SETTING, {})
        self._settings.put(_SETTING, {**saved, str(self._workspace.folder): marks_from.device})
        self._capture.send(SetMarksFrom(marks_from))  # ignored between walks
        self._session.marks_from = marks_from
        self.changed.emit()

    def new_choice(self) -> MarksFromChoice:
        """Make a widget that shows and changes it."""
        return _Choice(self)

    def show_in(self, choice: MarksFromChoice) -> None:
        setup = self._capture.setup
        choice.show_choice(
            self._session.marks_from,
            device_names(self._workspace.library),
            lambda each: is_measured(each, setup) or not setup.has_source,
            can_type=not self._capture.walking,  # a dialog would cover Stop
        )

    def _settle(self) -> None:
        if not self._capture.walking:
            device = self._settings.get(_SETTING, {}).get(str(self._workspace.folder))
            chosen = MarksFrom(device) if isinstance(device, str) else None
            learned = [each.name for each in self._workspace.library.signatures if not each.generic]
            self._session.marks_from = for_next_walk(chosen, self._capture.setup, learned)
        self.changed.emit()


class _Choice(MarksFromChoice):
    def __init__(self, setting: MarksFromSetting) -> None:
        super().__init__()
        self._setting = setting
        self.setPlaceholderText("⚠ Choose the device")
        self.chosen.connect(setting.choose)
        setting.changed.connect(self._follow)  # a method, so that the connection ends with it
        self._follow()

    def _follow(self) -> None:
        self._setting.show_in(self)
