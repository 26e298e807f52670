"""Starts Qt and asyncio, and runs the window until it is closed or asked to end."""

import asyncio
import os
import sys
from collections.abc import Callable, Coroutine
from typing import Any

import qasync
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtWidgets import QApplication

from sightwalk.core.errors import SightwalkError
from sightwalk.core.system.signals import when_asked_to_end
from sightwalk.gui.services.error_log import ErrorReporter
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.window.main_window import Window

Opening = Callable[[Window], Coroutine[Any, Any, None]]


def run_window(settings: Settings, opening: Opening) -> None:
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):  # Qt would abort the process
        raise SightwalkError("There is no display. Use a desktop, or `sightwalk record`.")
    # Drawing gives up the interpreter many times a frame, and a busy worker keeps it this long.
    sys.setswitchinterval(0.0005)
    app = QApplication(["sightwalk"])
    app.setDesktopFileName("sightwalk")
    app.setQuitOnLastWindowClosed(False)  # the loop must outlive the window, to finish the walk
    # Python collects in whichever thread is running, and a Qt object destroyed in a worker crashes.
    collector = GarbageCollector()
    with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(app)) as runner:
        runner.run(_run(settings, opening))
    collector.timer.stop()


async def _run(settings: Settings, opening: Opening) -> None:
    window, faults = Window(settings), ErrorReporter()
    faults.happened.connect(window.complain)
    with faults.caught(), when_asked_to_end(window.closing.set):
        window.show()
        window.tasks.start(opening(window))
        await window.closing.wait()
        await window.shut_down()
