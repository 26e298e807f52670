"""The application as its own process, ended in every way that it can be."""

import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.walks.journal.sealing import is_in_use
from sightwalk.core.walks.opening import open_walk
from tests.gui.technician import office_walk

KILLS = int(os.environ.get("SIGHTWALK_WINDOW_KILLS", "3"))


def launch(*words, **options):
    command = [sys.executable, "-m", "sightwalk.gui", *map(str, words)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def packets_so_far(path):
    return len(open_walk(path, recover=False).packets) if is_in_use(path) else 0


@pytest.fixture
def recording(tmp_path):
    """The window, with a walk under way."""
    path = tmp_path / "walk 001.h5"
    with (
        UdpCard(office_walk(), loop=True) as card,
        launch(tmp_path, "--csi", card.source, "--record") as window,
    ):
        try:
            until(lambda: packets_so_far(path) > 20)
            yield window, card, path
        finally:
            window.kill()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_request_to_end_leaves_a_whole_walk(recording, ending):
    window, _, path = recording
    window.send_signal(ending)

    assert "Traceback" not in window.communicate(timeout=60)[1]
    assert window.returncode == 0
    assert not list(path.parent.glob("*.journal"))
    assert len(open_walk(path).packets) > 20
    assert not open_walk(path).info.warnings


@pytest.mark.parametrize("turn", range(KILLS))
def test_a_kill_loses_at_most_the_last_second(recording, turn):
    window, card, path = recording
    children = psutil.Process(window.pid).children()
    (capture,) = (child for child in children if "spawn_main" in " ".join(child.cmdline()))
    time.sleep(random.Random(turn).uniform(0, 1.5))
    last_sent = int(office_walk().packets.header["sequence"][0]) + card.sent - 1
    for victim in [[window], [capture], [window, capture]][turn % 3]:
        victim.kill()
    window.terminate()
    window.communicate(timeout=60)

    until(lambda: not is_in_use(path))
    sequence = open_walk(path).packets[:].header["sequence"]
    assert (np.diff(sequence) % 4096 == 1).all()
    missing = (last_sent - int(sequence[-1]) + 2048) % 4096 - 2048
    assert missing <= 100


def test_the_demo_makes_its_campaign_once_and_ends_cleanly(tmp_path):
    folder = tmp_path / "demo"
    with launch("demo", folder) as demo:
        try:
            until((folder / "devices.library").exists)
            until(lambda: len(psutil.Process(demo.pid).children()) >= 2)
        finally:
            demo.terminate()
        assert "Traceback" not in demo.communicate(timeout=60)[1]

    assert demo.returncode == 0
    assert [open_walk(path).info.simulated for path in folder.glob("*.h5")] == [True] * 6


def test_with_no_display_it_says_so(sightwalk, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in sightwalk().refusal


def test_a_mistyped_command_opens_nothing(sightwalk):
    assert "trian is no command" in sightwalk("trian").refusal


def test_help_loads_neither_qt_nor_torch():
    script = (
        "import sys, contextlib; from sightwalk.gui.main import COMMANDS, main\n"
        "for words in [[], *([name] for name in COMMANDS)]:\n"
        "    with contextlib.suppress(SystemExit): main([*words, '--help'])\n"
        "sys.exit(str(sorted({'torch', 'PySide6'} & set(sys.modules))))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.strip() == "[]"
    assert "usage: sightwalk report" in done.stdout
