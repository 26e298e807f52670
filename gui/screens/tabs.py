"""The screens. All but Live are built when first wanted, so that the window is up at once.

To add one, list it in NAMES and in the indices below. Build it in a cached property with its name
in lower case, such as `path_loss`, which returns `self._placed(INDEX, screen)`.
"""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QEvent, QSize, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from sightwalk.core.live.session import LiveSession
from sightwalk.gui.screens.live.screen import LiveScreen
from sightwalk.gui.screens.map.floors import Floors
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.services.sounds import Sounds
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.workspace import Workspace
from sightwalk.gui.widgets.basics import column
from sightwalk.gui.widgets.choices import device_names
from sightwalk.gui.widgets.scroller import Filling, Scroller

if TYPE_CHECKING:
    from sightwalk.gui.screens.interference.screen import InterferenceScreen
    from sightwalk.gui.screens.map.screen import MapScreen
    from sightwalk.gui.screens.pathloss.screen import PathLossScreen
    from sightwalk.gui.screens.review.screen import ReviewScreen
    from sightwalk.gui.screens.train.screen import TrainScreen

NAMES = ("Live", "Review", "Train", "Interference", "Path loss", "Map")
LIVE, REVIEW, TRAIN, INTERFERENCE, PATH_LOSS, MAP = range(len(NAMES))
_NARROW_PX = 940
_LEAST_HEIGHT_PX = 380  # under which plots cannot be read, so a screen scrolls instead
Screen = TypeVar("Screen", bound=QWidget)


class Screens(QTabWidget):
    narrowed = Signal(bool)  # whether the tabs and all the buttons beside them no longer fit

    def __init__(
        self,
        live: LiveScreen,
        session: LiveSession,
        workspace: Workspace,
        settings: Settings,
        sounds: Sounds,
        tasks: Tasks,
    ) -> None:
        super().__init__()
        self._session, self._workspace = session, workspace
        self._settings, self._sounds, self._tasks = settings, sounds, tasks
        self.floors = Floors(session.annotations, workspace, settings, tasks)
        self._slots = [column() for _ in NAMES]
        self._needs: list[QSize] = []  # for room, when it was last laid out
        self._cover: QWidget | None = None
        self._reviewed: ReviewScreen | None = None
        self._pages = [Scroller(Filling(slot, _LEAST_HEIGHT_PX)) for slot in self._slots]
        for name, slot, page in zip(NAMES, self._slots, self._pages, strict=True):
            slot.setContentsMargins(0, 8, 0, 0)
            self.addTab(page, name)
        self.live = self._placed(LIVE, live)
        self.currentChanged.connect(self._enter)
        workspace.selection_changed.connect(self._review_chosen)

    @cached_property
    def review(self) -> "ReviewScreen":
        from sightwalk.gui.screens.review.screen import ReviewScreen

        self._reviewed = screen = ReviewScreen(self._tasks)
        screen.spectrum_wanted.connect(self._show_spectrum)
        screen.edited.connect(lambda: self._tasks.start(self._workspace.refresh()))
        self._workspace.model_changed.connect(lambda: screen.set_model(self._workspace.model_path))
        screen.set_model(self._workspace.model_path)
        self._workspace.entries_changed.connect(lambda: screen.set_record(self._workspace.record))
        screen.set_record(self._workspace.record)

        def list_devices() -> None:
            screen.set_devices(device_names(self._workspace.library))

        self._workspace.library_changed.connect(list_devices)
        list_devices()
        return self._placed(REVIEW, screen)

    @cached_property
    def train(self) -> "TrainScreen":
        from sightwalk.gui.screens.train.screen import TrainScreen

        screen = TrainScreen(self._workspace, self._tasks, self.release)
        screen.mistakes.review_wanted.connect(self._show_moment)
        return self._placed(TRAIN, screen)

    @cached_property
    def interference(self) -> "InterferenceScreen":
        from sightwalk.gui.screens.interference.screen import InterferenceScreen

        screen = InterferenceScreen(self._session, self._workspace, self._sounds, self._tasks)
        return self._placed(INTERFERENCE, screen)

    @cached_property
    def path_loss(self) -> "PathLossScreen":
        from sightwalk.gui.screens.pathloss.screen import PathLossScreen

        return self._placed(PATH_LOSS, PathLossScreen(self._session, self._workspace, self._tasks))

    @cached_property
    def map(self) -> "MapScreen":
        from sightwalk.gui.screens.map.screen import MapScreen

        screen = MapScreen(
            self._session, self._workspace, self.floors, self.live.bar, self._settings, self._tasks
        )
        screen.findings.review_wanted.connect(self._show_moment)
        return self._placed(MAP, screen)

    @property
    def at_walk_bar(self) -> bool:
        """Whether the screen that is showing has the label, notes and Record."""
        return self.currentIndex() in (LIVE, MAP)

    def show_instead_of_live(self, page: QWidget | None) -> None:
        """With None, bring the Live screen back."""
        if self._cover:
            self._cover.hide()
        self._cover = page and self._placed(LIVE, page)
        self.live.setVisible(page is None)

    def show_walk(self, path: Path) -> None:
        self._workspace.select([path])
        self.setCurrentIndex(REVIEW)

    def type_note(self) -> None:
        if not self.at_walk_bar:
            self.setCurrentIndex(LIVE)
        self.live.bar.note.setFocus()

    async def release(self) -> None:
        """Close the walk under review, which folds its edits into its file."""
        if self._reviewed:
            await self._reviewed.close_walk()

    def _show_spectrum(self, path: Path, start_s: float, end_s: float) -> None:
        self.interference.show_stretch(path, start_s, end_s)
        self.setCurrentIndex(INTERFERENCE)

    def _show_moment(self, path: Path, time_s: float) -> None:
        self.show_walk(path)
        self.review.show_moment(path, time_s)

    def minimumSizeHint(self) -> QSize:
        """The buttons beside the tabs do not count, since they give way."""
        width = max(page.minimumSizeHint().width() for page in self._pages)
        return QSize(width, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        """Qt would repaint the whole screen at each change to any label on it, such as a clock."""
        if event.type() == QEvent.Type.LayoutRequest:
            parts = filter(None, (self.tabBar(), self.cornerWidget()))
            needs = [self.minimumSizeHint(), *(part.sizeHint() for part in parts)]
            if needs == self._needs:
                return True
            self._needs = needs
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.narrowed.emit(event.size().width() < _NARROW_PX)
        super().resizeEvent(event)

    def _placed(self, index: int, screen: Screen) -> Screen:
        self._slots[index].addWidget(screen)
        return screen

    def _enter(self, index: int) -> None:
        getattr(self, NAMES[index].lower().replace(" ", "_"))  # which builds it
        self._review_chosen()

    def _review_chosen(self) -> None:
        if self.currentIndex() == REVIEW:
            review, chosen = self.review, self._workspace.selected
            if chosen and review.path not in chosen:
                self._tasks.start(review.open(chosen[0]), replaces="review")
