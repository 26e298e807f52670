import pytest
from PySide6.QtCore import QPoint, Qt

from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.plots.timeline import LABEL_LANE
from sightwalk.gui.screens.review.screen import ReviewScreen

LEFT = Qt.MouseButton.LeftButton


class Reviewer:
    """Works the real screen with mouse and keys, and waits for what they set going."""

    def __init__(self, qtbot, tasks, finish, folder):
        self._qtbot, self._tasks, self._finish, self._folder = qtbot, tasks, finish, folder
        self.failures, self.edits = [], []
        self.screen = ReviewScreen(tasks)
        tasks.failed.connect(self.failures.append)
        self.screen.edited.connect(self.edits.append)
        self.screen.resize(1130, 660)
        with qtbot.waitActive(self.screen):
            self.screen.show()
            self.screen.activateWindow()

    @property
    def page(self):
        return self.screen.page

    def open(self, walk, name="walk.h5"):
        write_walk(self._folder / name, walk)
        return self.open_file(self._folder / name)

    def open_file(self, path):
        self._finish(self.screen.open(path))
        self.settle()
        return path

    def close(self):
        self._finish(self.screen.close_walk())

    def settle(self):
        self._qtbot.waitUntil(lambda: self._tasks.idle, timeout=120_000)
        self._qtbot.wait(1)
        self.screen.grab()

    def point(self, time_s, where="labels"):
        timeline = self.page.timeline
        plots = {"marks": timeline.distance_plot, "rssi": timeline.rssi_plot}
        box = timeline.box_of(plots[where]) if where in plots else timeline.lane(LABEL_LANE)
        return QPoint(round(timeline.x_at(time_s)), round(box.center().y()))

    def click(self, time_s, where="labels"):
        self._qtbot.mouseClick(self.page.timeline.viewport(), LEFT, pos=self.point(time_s, where))

    def drag(self, from_s, to_s, where="labels"):
        viewport = self.page.timeline.viewport()
        start, end = self.point(from_s, where), self.point(to_s, where)
        self._qtbot.mousePress(viewport, LEFT, pos=start)
        for point in ((start + end) / 2, end):
            self._qtbot.mouseMove(viewport, point)
        self._qtbot.mouseRelease(viewport, LEFT, pos=end)
        self.settle()

    def press(self, keys):
        self._qtbot.keySequence(self.screen, keys)
        self.settle()

    def type_distance(self, text):
        self._qtbot.keyClicks(self.page.edit_bar.distance, text)
        self._qtbot.keyClick(self.page.edit_bar.distance, Qt.Key.Key_Return)
        self.settle()


@pytest.fixture
def reviewer(qtbot, tasks, finish, tmp_path):
    reviewer = Reviewer(qtbot, tasks, finish, tmp_path)
    yield reviewer
    reviewer.close()
    reviewer.screen.close()
    reviewer.screen.deleteLater()
