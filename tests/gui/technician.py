"""Someone at the real window, with a keyboard and a mouse."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QPushButton

from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.setup import Setup
from sightwalk.core.live.controller import WalkPhase
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.scene import office, simulate_sweeps
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.system.clock import now
from sightwalk.core.walks.opening import open_walk
from sightwalk.gui.screens.tabs import NAMES
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.window.main_window import Window


@cache
def office_walk(seconds=20, seed=1):
    walk = simulate_walk(seconds, seed=seed)
    return replace(walk, sweeps=simulate_sweeps(office(), seconds, seed=seed))


class Technician:
    def __init__(self, qtbot, finish, folder):
        self._qtbot, self.finish, self.folder = qtbot, finish, folder
        self.kit = ExitStack()
        self.window = None
        self.learns = False  # True lets labelled walks start the job that scores and trains

    @property
    def capture(self):
        return self.window.session.capture

    @property
    def live(self):
        return self.window.screens.live

    def start(self, path=None, setup=None):
        self.window = Window(Settings())
        if not self.learns:
            self.window.workspace.learning.stop()
        self.window.setWindowState(Qt.WindowState.WindowNoState)
        self.window.resize(1366, 740)
        self.window.show()
        self.focus(self.window)
        self.finish(self.window.begin(path, setup))
        return self.window

    def start_campaign(self, setup=None):
        self.folder.mkdir(exist_ok=True)
        return self.start(self.folder, setup)

    def start_with_card(self, *, analyzer=False):
        """Be ready to record from a simulated card, and perhaps an analyzer."""
        self.card = self.kit.enter_context(UdpCard(office_walk(), loop=True))
        port = ""
        if analyzer:
            self.analyzer = self.kit.enter_context(RfExplorer(office_walk(), loop=True))
            port = self.analyzer.source
        self.start_campaign(Setup(self.card.source, port))
        self.wait_for_data()

    def wait_for_data(self):
        capture = self.capture
        self.until(
            lambda: capture.health.csi.state is StreamState.LIVE and capture.health.csi.rate_hz > 80
        )
        self.until(lambda: not capture.setup.analyzer or len(capture.sweeps) > 4)

    def close(self):
        window, self.window = self.window, None
        window.close()
        assert window.closing.is_set()
        self.finish(window.shut_down())
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def go_home(self):
        with self.kit:
            if self.window:
                self.close()

    def until(self, condition, timeout_s=60):
        deadline = now() + timeout_s
        while not (result := condition()):
            assert now() < deadline, f"gave up; the window says {self.banner('failure')!r}"
            self._qtbot.wait(5)
        return result

    def wait(self, seconds):
        self._qtbot.wait(round(1000 * seconds))

    def settle(self):
        self.wait(0.01)
        self.until(lambda: self.window.tasks.idle)

    def focus(self, window):
        window.activateWindow()
        self.until(lambda: QApplication.activeWindow() is window)

    def press(self, keys):
        """Press keys as the window system delivers them, and say when."""
        if not QApplication.activeModalWidget():
            self.focus(self.window)
        combination, at = QKeySequence(keys)[0], now()
        QTest.keyClick(
            QApplication.focusWindow(), combination.key(), combination.keyboardModifiers()
        )
        return at

    def click(self, widget, position=None):
        assert widget.isVisible()
        assert widget.isEnabled()
        at, position = now(), position or widget.rect().center()
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=position)
        return at

    def buttons(self, text, within=None):
        buttons = (within or self.window).findChildren(QPushButton)
        return [each for each in buttons if each.text() == text and each.isVisible()]

    def click_button(self, text, within=None):
        (found,) = self.buttons(text, within)
        self.click(found)

    def type(self, field, text):
        field.setFocus()
        QTest.keySequence(field, QKeySequence.StandardKey.SelectAll)
        QTest.keyClicks(field, str(text))

    def pick(self, choice, text):
        """Open a drop-down list, and take an entry with the keyboard."""
        choice.showPopup()
        choice.view().setCurrentIndex(choice.model().index(choice.findText(text), 0))
        QTest.keyClick(choice.view(), Qt.Key.Key_Return)
        choice.hidePopup()

    def dialog(self):
        dialog = self.until(QApplication.activeModalWidget)
        self.focus(dialog)
        return dialog

    def accept(self, dialog):
        self.click(dialog.accept_button)
        assert not dialog.isVisible(), dialog.problem.text()

    def answer(self, text):
        dialog = self.dialog()
        self.type(dialog.findChild(QLineEdit), text)
        self.accept(dialog)
        self.settle()

    def choose_file(self, path):
        dialog = self.dialog()
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def go_to(self, name):
        tabs = self.window.screens.tabBar()
        self.click(tabs, tabs.tabRect(NAMES.index(name)).center())
        self.settle()
        return getattr(self.window.screens, name.lower().replace(" ", "_"))

    def choose_walk(self, name):
        walks = self.window.panel.walks
        (item,) = walks.findItems(name, Qt.MatchFlag.MatchExactly)
        self.click(walks.viewport(), walks.visualItemRect(item).center())
        self.settle()

    def banner(self, topic):
        return self.window.banners.text(topic)

    def record(self):
        """Press Record, and go past pre-flight if it objects."""
        self.click(self.live.controls.record)
        self.until(lambda: self.capture.walking or QApplication.activeModalWidget())
        if not self.capture.walking:
            self.accept(self.dialog())
        self.until(lambda: self.capture.phase is WalkPhase.RECORDING)

    def stop(self):
        """Press Stop, wait for the verdict, and give the walk as it reopens."""
        path = self.capture.path
        self.click(self.live.controls.record)
        self.until(lambda: f"{path.stem} is saved" in self.banner("notice"))
        return open_walk(path)
