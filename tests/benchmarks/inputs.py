"""The files that commands and calls are timed on, in formats that every version imports."""

from dataclasses import replace

import numpy as np

from sightwalk.core.measurements import Walk
from sightwalk.core.simulate import demo_floor
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.floors import continuous, simulate_floor_walk
from sightwalk.core.simulate.scene import Analyzer, Placed, office, simulate_sweeps
from sightwalk.core.walks.export import export_walk
from tests.benchmarks import long_logs
from tests.benchmarks.long_walks import long_walk
from tests.shared_data import DATA

USUAL_S = 200
CAMERA = EMITTERS["video sender"]
WIDE = Analyzer(start_hz=2300e6, step_hz=300e3, bins=1000, sweep_s=1.0)
# The real log that each is made from, and how.
LOGS = {
    "esp32.csv": ("esp32/tool_lltf_only.csv", long_logs.esp32),
    "nexmon.pcap": ("nexmon/pi_rssi_80.pcap", long_logs.nexmon),
    "intel5300.dat": ("intel5300/ht40.dat", long_logs.intel5300),
    "feitcsi.dat": ("feitcsi/ht40.dat", long_logs.feitcsi),
}


def _walk(seconds):
    walk = long_walk(seconds)
    heard = simulate_sweeps([*office(21), Placed(CAMERA, -35, walk.marks)], seconds, seed=21)
    return replace(walk, sweeps=heard)


def _camera_alone(seconds):
    seconds *= 30 / USUAL_S
    return Walk(seconds, sweeps=simulate_sweeps([Placed(CAMERA, -45)], seconds, seed=22))


def _fast_40_mhz(seconds):
    """It is a quarter as long, and is thinned to the model's rate."""
    return simulate_walk(seconds / 4, seed=23, rate_hz=400, tones=114, rx=2, streams=1)


def _wide_sweeps(seconds):
    scene = [*office(24), Placed(CAMERA, -60), Placed(EMITTERS["bluetooth"], -55)]
    return Walk(seconds, sweeps=simulate_sweeps(scene, seconds, seed=24, analyzer=WIDE))


def _floor(seconds):
    """Go round the demo's floor, each lap a little to one side of the last."""
    laps = np.random.default_rng(25).normal(0, 0.3, (seconds // USUAL_S, 1, 2)) + demo_floor.ROUND
    route = continuous(laps.reshape(-1, 2))
    route = replace(route, time_s=route.time_s * seconds / route.time_s[-1])
    scene = [*office(25), demo_floor.HIDDEN]
    return simulate_floor_walk(demo_floor.FLOOR, route, scene, seed=25, rate_hz=20)


SIMULATED = {
    "walk.npz": _walk,
    "atheros.dat": long_walk,
    "camera.npz": _camera_alone,
    "fast.npz": _fast_40_mhz,
    "wide.npz": _wide_sweeps,
    "floor.npz": _floor,
}


def make_input(path, seconds):
    """Write the input of this name, and say whether that could be done."""
    if path.name in SIMULATED:
        export_walk(SIMULATED[path.name](seconds), path)
    elif (real := DATA / "radios" / LOGS[path.name][0]).is_file():
        with path.open("wb") as file:
            file.writelines(LOGS[path.name][1](real.read_bytes(), 100 * seconds))
    return path.exists()
