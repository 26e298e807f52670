"""What a technician does on the Map screen."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from sightwalk.core.walks.floor_plans import floor_plans
from tests.gui import plans


class Surveyor:
    def __init__(self, technician):
        self._technician = technician

    @property
    def screen(self):
        return self._technician.window.screens.map

    def stored(self, name):
        return floor_plans(self._technician.folder)[name]

    def open(self):
        self._technician.go_to("Map")
        return self.drawn()

    def drawn(self):
        """Wait until the map answers what the screen has asked for."""
        self._technician.settle()
        self._technician.until(lambda: self.screen.up_to_date)
        self.screen.grab()  # axes learn their size from a painting
        self._technician.wait(0.02)
        return self.screen

    def click(self, x, y, view=None):
        view = view or self.screen.view
        return self._technician.click(view.viewport(), view.pixel_of(x, y))

    def drag(self, start, end, view=None):
        view, left = view or self.screen.view, Qt.MouseButton.LeftButton
        QTest.mousePress(view.viewport(), left, pos=view.pixel_of(*start))
        QTest.mouseMove(view.viewport(), view.pixel_of(*end))
        QTest.mouseRelease(view.viewport(), left, pos=view.pixel_of(*end))

    def markers(self, kind):
        return [marker for marker in self.screen.view.markers if marker.kind == kind]

    def choose(self, menu, text):
        menu.aboutToShow.emit()
        (action,) = (each for each in menu.actions() if each.text().startswith(text))
        assert action.isEnabled()
        menu.hide()
        action.trigger()

    def plan_dialog(self):
        """Wait until the dialog has read its file, or has said why it cannot."""
        dialog = self._technician.dialog()
        self._technician.until(lambda: not dialog.pane.advice.startswith("Reading"), timeout_s=150)
        dialog.grab()
        self._technician.wait(0.02)
        return dialog

    def measure_wall(self, dialog, length):
        """Click both ends of the test plan's bottom wall, and type its length."""
        _, width, _, height = dialog.view.figure.area
        for x, y in plans.WALL_PX:
            self.click(x / plans.WIDTH * width, (1 - y / plans.HEIGHT) * height, dialog.view)
        self._technician.type(dialog.length, length)
