"""Any version's window, started as a user would start it, and worked with keys from xdotool."""

import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import psutil
import tomlkit

from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE

POINT_S = 3  # between two presses of Next point
# It notes each painting of the Live screen's waterfalls, and stands in for the battery.
_WATCHED = """
import os, sys, types
from sightwalk.gui.main import limit_blas_threads, main
limit_blas_threads()
import psutil
from sightwalk.gui.plots.timeline import Timeline

paint, plugged_in = Timeline.paintEvent, sys.argv[1] == "mains"
Timeline.paintEvent = lambda *arguments: (paint(*arguments), os.write(1, b"."), None)[-1]
battery = types.SimpleNamespace(percent=80, secsleft=9000, power_plugged=plugged_in)
psutil.sensors_battery = lambda: battery
main(sys.argv[2:])
"""


class Cost(NamedTuple):
    cores: float
    frames_hz: float


class Program:
    def __init__(self, process, frames):
        self.process, self._frames = process, frames

    def press(self, *keys):
        focus = ["search", "--onlyvisible", "--name", "Sightwalk", "windowfocus", "--sync"]
        subprocess.run(["xdotool", *focus], check=True)  # there is no window manager to give it
        subprocess.run(["xdotool", "key", *keys], check=True)

    def walk(self, seconds):
        """Mark a point and change the label every few seconds, and give what it all cost."""
        before = self._totals()
        for _ in range(seconds // POINT_S):
            self.press("b", "space")
            time.sleep(POINT_S)
        wall_s, cpu_s, frames = (new - old for new, old in zip(self._totals(), before, strict=True))
        return Cost(cpu_s / wall_s, frames / wall_s)

    def _totals(self):
        """A child that has ended is counted in its parent's times."""
        cpu_s = 0
        for each in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                cpu_s += sum(each.cpu_times()[:4])
        return time.perf_counter(), cpu_s, self._frames.stat().st_size


def make_campaign(python, folder):
    """Have that version's demo make its own, with the devices that it learns."""
    with _running([python, "-m", "sightwalk.gui", "demo", folder]) as demo:
        while not (folder / "devices.library").exists():
            assert demo.poll() is None
            time.sleep(0.2)
    plan = tomlkit.parse((path := folder / CAMPAIGN_FILE).read_text())
    plan.update(points_m=[2.0 + 3 * (n % 5) for n in range(200)], dwell_s=POINT_S - 1.0)
    path.write_text(tomlkit.dumps(plan))
    for walk in folder.glob("*.h5"):  # or they would be learned from, in the background
        walk.unlink()


@contextmanager
def recording(python, campaign, csi, analyzer, *, on_battery=False):
    """Yield the program once its waterfalls are drawn. It needs a display."""
    words = [campaign, "--csi", csi, "--analyzer", analyzer, "--record"]
    command = [python, "-c", _WATCHED, "battery" if on_battery else "mains", *words]
    with NamedTemporaryFile() as file, _running(command, stdout=file) as process:
        while not (frames := Path(file.name)).stat().st_size:
            assert process.poll() is None
            time.sleep(0.2)
        yield Program(process, frames)


@contextmanager
def _running(command, **options):
    with psutil.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
