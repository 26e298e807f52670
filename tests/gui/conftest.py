import asyncio
import gc
import os

import pytest
import qasync
from pyqtgraph.util.garbage_collector import GarbageCollector

from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.theme import DARK, apply_theme, current_theme
from tests.gui.technician import Technician


@pytest.fixture(autouse=True)
def _dark(qapp):
    if qapp.property("theme") is None or current_theme() is not DARK:
        apply_theme(DARK)


@pytest.fixture(autouse=True)
def _collected_in_this_thread(qapp):
    """As in the application: a Qt object that a worker thread destroys crashes the process."""
    collector = GarbageCollector()
    yield
    collector.timer.stop()
    gc.collect()
    gc.enable()


@pytest.fixture
def loop(qapp):
    """An asyncio loop that turns whenever the test lets Qt handle events."""
    loop = qasync.QEventLoop(qapp, already_running=True)
    asyncio.set_event_loop(loop)
    yield loop
    asyncio.events._set_running_loop(None)
    loop._QEventLoop__is_running = False  # stop() would end Qt's loop for every later test
    loop.close()
    asyncio.set_event_loop(None)


@pytest.fixture
def finish(loop, qtbot):
    """Run a coroutine to its end, and give its result."""

    def run(work, timeout_s=60):
        task = asyncio.ensure_future(work)
        qtbot.waitUntil(task.done, timeout=timeout_s * 1000)
        return task.result()

    return run


@pytest.fixture
def tasks(finish):
    tasks = Tasks()
    yield tasks
    finish(tasks.cancel_all())


@pytest.fixture
def speaker(tmp_path_factory, monkeypatch):
    """A sound player that lists what it was asked to play. Call this for the names so far."""
    folder = tmp_path_factory.mktemp("speaker")
    played, player = folder / "played", folder / "paplay"
    played.touch()
    player.write_text(f'#!/bin/sh\ntest -s "$1" && basename "$1" .wav >> "{played}"\n')
    player.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return lambda: played.read_text().split()


@pytest.fixture
def technician(qtbot, finish, speaker, tmp_path):
    technician = Technician(qtbot, finish, tmp_path / "campaign")
    yield technician
    technician.go_home()
