"""From starting a program to its first frame on an X display, and the quickest commands."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sightwalk.core.charts import Table
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.benchmarks.display import virtual_display

TURNS = 9
PROGRAMS = {
    "from source": Path(sys.executable).with_name("sightwalk"),
    "frozen": Path(__file__).parents[2] / "dist" / "sightwalk" / "sightwalk",
}
BARE_WINDOW = """
from PySide6.QtWidgets import QApplication
import pyqtgraph
app = QApplication([])
plot = pyqtgraph.PlotWidget(background="#102030")
plot.plot([1, 3, 2])
plot.resize(1366, 768)
plot.show()
app.exec()
"""


def medians(timer, commands):
    """Take turns, so that every command meets the same machine."""
    turns = [[timer(command) for command in commands] for _ in range(TURNS)]
    return [median(seconds) for seconds in zip(*turns, strict=True)]


def until_exit(command):
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def until_drawn(command, drawn):
    while drawn():
        time.sleep(0.01)
    began = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as program:
        while not drawn():
            assert program.poll() is None, command
            time.sleep(0.002)
        seconds = time.perf_counter() - began
        program.kill()
    return seconds


def compared(works, seconds, rival):
    *ours, theirs = seconds
    return [
        [work, f"{own:.3f} s, {own / theirs:.2f}x of {rival} ({theirs:.3f} s)", "1.5x"]
        for work, own in zip(works, ours, strict=True)
    ]


def main():
    programs = {name: path for name, path in PROGRAMS.items() if path.exists()}
    with virtual_display() as drawn, TemporaryDirectory() as folder:
        write_walk(walk := Path(folder, "walk.h5"), simulate_walk(10, seed=7))
        windows = [[path, folder] for path in programs.values()]
        bare = [sys.executable, "-c", BARE_WINDOW]
        seconds = medians(lambda command: until_drawn(command, drawn), [*windows, bare])
        rows = compared([f"First frame, {name}" for name in programs], seconds, "a bare window")
        commands = {
            f"`{words[0]}`, {name}": [path, *words]
            for words in (["--help"], ["info", walk])
            for name, path in programs.items()
        }
        imports = [sys.executable, "-c", "import numpy, h5py"]
        seconds = medians(until_exit, [*commands.values(), imports])
        rows += compared(commands, seconds, "importing numpy and h5py")
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
