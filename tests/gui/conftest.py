import asyncio

import pytest
import qasync

from sightwalk.gui.tasks import Tasks
from sightwalk.gui.theme import DARK, apply_theme, current_theme


@pytest.fixture(autouse=True)
def _dark(qapp):
    if qapp.property("theme") is None or current_theme() is not DARK:
        apply_theme(DARK)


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
