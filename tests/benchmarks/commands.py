"""Every command that works on files, on a usual input and on one ten times as long.

Each runs as its own process, as a user starts it. The walks are simulated, with fresh seeds.
"""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sightwalk.core.charts import Table
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Placed, office, simulate_sweeps
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.benchmarks.long_walks import in_fresh_process, long_walk

USUAL_S = 200
COMMANDS = [
    "import log.dat -o out/walk.h5",
    "info walk.h5",
    "export walk.h5 -o out/walk.csv",
    "export walk.h5 -o out/walk.npz",
    "export walk.h5 -o out/walk.mat",
    "export walk.h5 -o out/walk.dat",
    "train walk.h5 -o own.model",
    "evaluate walk.h5",
    "predict walk.h5 -o out/walk.csv",
    "learn camera lesson.h5 --library own.library",
    "detect walk.h5 --library own.library",
    "pathloss walk.h5",
    "pathloss walk.h5 --library own.library --device camera",
    "report walk.h5 --library own.library -o out/report.html",
]


def make_inputs(folder, seconds):
    walk, camera = long_walk(seconds), EMITTERS["video sender"]
    heard = simulate_sweeps([*office(21), Placed(camera, -35, walk.marks)], seconds, seed=21)
    lesson = simulate_sweeps([Placed(camera, -45)], 30 * seconds / USUAL_S, seed=22)
    write_walk(folder / "walk.h5", replace(walk, sweeps=heard))
    write_walk(folder / "lesson.h5", type(walk)(lesson.time_s[-1], sweeps=lesson))
    export_walk(walk, folder / "log.dat")


def cost(command, folder):
    """Give the seconds and the peak megabytes of one command."""
    (folder / "out").mkdir()
    program = Path(sys.executable).with_name("sightwalk")
    began = time.perf_counter()
    with subprocess.Popen(
        [program, *command.split()], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        told = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    assert status == 0, told
    shutil.rmtree(folder / "out")
    return seconds, usage.ru_maxrss / 1024


def costs(seconds):
    with TemporaryDirectory() as name:
        in_fresh_process(make_inputs, Path(name), seconds)
        return [cost(command, Path(name)) for command in COMMANDS]


def main():
    rows = [
        [
            command.partition(" -o own")[0].replace("out/", ""),
            f"{usual_s:.1f} s, {usual_mb:.0f} MB; at ten times {long_s:.1f} s, {long_mb:.0f} MB "
            f"({long_s / usual_s:.1f}x)",
            "10x",
        ]
        for command, (usual_s, usual_mb), (long_s, long_mb) in zip(
            COMMANDS, costs(USUAL_S), costs(10 * USUAL_S), strict=True
        )
    ]
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
