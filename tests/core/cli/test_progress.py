import os
import pty
import select
import signal
import sys
from dataclasses import replace

import pytest

from sightwalk.core.cli import progress_line
from sightwalk.core.cli.progress_line import ProgressLine
from sightwalk.core.simulate.scene import office, simulate_sweeps
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.main import main
from tests.core.los.helpers import small_walk

LONG_WORK = {
    "predict hall.h5 -o out/a.csv": "Scoring hall",
    "evaluate hall.h5": "Scoring hall",
    "detect hall.h5": "Looking for sources",
    "import log.dat -o out/a.h5": "Writing",
    "info log.dat": "Reading log",
    "export hall.h5 -o out/a.csv": "Writing",
    "export hall.h5 -o out/a.npz": "Writing",
    "export hall.h5 -o out/a.mat": "Writing",
    "export hall.h5 -o out/a.dat": "Writing",
    "export hall.h5 -o out/hand-over": "Scoring hall",
    "report hall.h5 -o out/a.html": "Scoring hall",
}


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    walk = replace(small_walk(0), sweeps=simulate_sweeps(office(1), 20, seed=1))
    write_walk(tmp_path / "hall.h5", walk)
    export_walk(walk, tmp_path / "log.dat")
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(progress_line, "QUIET_S", 0)
    monkeypatch.setattr(progress_line, "_REDRAW_S", 0)


@pytest.fixture
def on_terminal(monkeypatch):
    """Run a command, and give its status, all that it wrote to the terminal, and what is left."""

    def run(*words):
        screen, device = pty.openpty()
        with open(device, "w") as terminal, monkeypatch.context() as patch:  # noqa: PTH123
            patch.setattr(sys, "stderr", terminal)
            status, written = main(words), b""
            while select.select([screen], [], [], 0.1)[0]:
                written += os.read(screen, 2**16)
        os.close(screen)
        left = [overwritten(line) for line in written.decode().split("\n")]
        return status, written.decode(), list(filter(None, left))

    return run


def overwritten(line):
    shown = ""
    for part in line.split("\r"):
        shown = part + shown[len(part) :]
    return shown.rstrip()


@pytest.mark.slow
@pytest.mark.parametrize(("command", "stage"), LONG_WORK.items())
def test_ctrl_c_during_progress_leaves_one_line_and_no_file(
    on_terminal, monkeypatch, tmp_path, command, stage
):
    def show_then_interrupt(line, reached, fraction, show=ProgressLine._show):
        show(line, reached, fraction)
        if reached == stage:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(ProgressLine, "_show", show_then_interrupt)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        status, written, left = on_terminal(*command.split())
    finally:
        signal.signal(signal.SIGINT, before)
    assert f"% {stage}" in written
    assert (status, left[-1]) == (130, "sightwalk: interrupted.")
    assert not any(stage in line for line in left)
    assert not list((tmp_path / "out").iterdir())


def test_progress_gives_way_to_messages_and_a_name_cannot_steer_the_terminal(on_terminal, tmp_path):
    walk = (tmp_path / "hall.h5").rename(f"\x1b[2J{'a' * 100}.h5")
    status, written, left = on_terminal("predict", str(walk), "-o", "out/a.csv")
    assert f"  0% Scoring ?[2J{'a' * 62}\r" in written
    assert "\x1b" not in written
    assert (status, len(left)) == (0, 1)
    assert left[0].endswith("before relying on it.")


def test_a_pipe_gets_no_progress(sightwalk):
    assert sightwalk("detect", "hall.h5").err == ""


def test_short_work_shows_none(on_terminal, monkeypatch):
    monkeypatch.setattr(progress_line, "QUIET_S", 600)
    assert on_terminal("detect", "hall.h5") == (0, "", [])
