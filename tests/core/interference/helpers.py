"""Simulated references, offices and walks with a planted truth."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import ndtri

from sightwalk.core.formats.files import read_file
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Marks, Walk, to_dbm, to_mw
from sightwalk.core.simulate.emitters import EMITTERS, MHZ, Emitter, comb, wifi
from sightwalk.core.simulate.scene import Analyzer, Placed, office, simulate_sweeps
from sightwalk.core.walks.walk_file import write_walk

FREQUENCY_HZ = Analyzer().frequency_hz
DEVICES = {name: emitter for name, emitter in EMITTERS.items() if not name.startswith("wifi")}
THERE_AND_BACK = Marks.from_rows([(0, 1), (80, 40), (160, 1)])
# The sweeps of WIFI_activity.rfe in which each channel is used, model-labelled from its waterfall.
REAL_STRETCHES = {"middle": (0, 190), "low": (220, 470), "high": (500, 700)}


def reference(emitter, seed=0, level_dbm=-45, scene=(), analyzer=None):
    placed = Placed(emitter, level_dbm, echo_share=0.05)
    return simulate_sweeps([placed, *scene], 30, seed=seed, analyzer=analyzer)


def learned(emitters, seed=0):
    """Learn each emitter in a quiet room, and the background at three spots."""
    rng = np.random.default_rng([seed, 1])
    library = Library()
    for scene in [[], *(traffic(rng) for _ in range(3))]:
        library = library.with_background(simulate_sweeps(scene, 30, seed=draw(rng)))
    for name, emitter in emitters.items():
        library = library.with_device(name, reference(emitter, draw(rng)))
    return library


@cache
def usual_library():
    return learned(DEVICES)


@cache
def usual_detector():
    return Detector(usual_library(), FREQUENCY_HZ)


def invented(seed, count=8):
    rng = np.random.default_rng(seed)
    return {f"device{n}": random_emitter(rng) for n in range(count)}


def draw(rng):
    return int(rng.integers(2**31))


def traffic(rng):
    """Wi-Fi of any load, skirts and fading, now and then on an unusual channel too."""
    channels = [1, 6, 11] + [int(rng.integers(1, 14))] * (rng.random() < 0.3)
    return [
        Placed(
            replace(
                wifi(channel, rng.uniform(0.02, 0.2)),
                skirt_db_per_mhz=rng.uniform(2, 7),
                burst_s=rng.uniform(0.3e-3, 2e-3),
            ),
            rng.uniform(-85, -58),
            echo_share=rng.uniform(0.1, 0.8),
        )
        for channel in channels
    ]


def clip(*placed, seed=0, seconds=10, analyzer=None):
    return simulate_sweeps([*office(seed), *placed], seconds, seed=seed + 100, analyzer=analyzer)


def names(found):
    return {device.name for device in found.present}


def mean_power_dbm(emitter, level_dbm):
    """Work out the mean over time at the strongest bin, with no fading."""
    wander_hz = emitter.wander_hz * ndtri((np.arange(200) + 0.5) / 200)
    tunings_hz = np.add.outer(emitter.channels_hz, wander_hz).reshape(-1, 1)
    shape_mw = to_mw(emitter.shape_db(FREQUENCY_HZ - tunings_hz, Analyzer().rbw_hz)).mean(axis=0)
    return level_dbm + float(to_dbm(emitter.duty * shape_mw.max()))


def walk_past(emitter, exponent, *, level_dbm=-45, shadowing_db=3, seed=0, route=THERE_AND_BACK):
    seconds = route.time_s[-1]
    placed = Placed(emitter, level_dbm, route, exponent, shadowing_db)
    return Walk(seconds, sweeps=clip(placed, seed=seed, seconds=seconds), marks=route)


def saved(path, sweeps, **more):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_walk(path, Walk(float(sweeps.time_s[-1]), sweeps=sweeps, **more))
    return path


def real_wifi(data):
    """Learn each real channel from the first half of its stretch, and give the second halves."""
    sweeps = read_file(data / "spectrum" / "WIFI_activity.rfe").sweeps[:]
    library, halves = Library(), {}
    for name, (first, stop) in REAL_STRETCHES.items():
        library = library.with_device(name, sweeps[first : (first + stop) // 2])
        halves[name] = sweeps[(first + stop) // 2 : stop]
    return library, halves


def random_emitter(rng):
    """Invent a device: analog, digital, bursty, on a few channels, hopping, or an oven."""
    centre_hz = rng.uniform(2408, 2476) * MHZ
    narrow_hz, skirt = rng.uniform(0.6, 2.5) * MHZ, rng.uniform(10, 28)
    burst_s = rng.uniform(0.5e-3, 3e-3)
    few_hz = tuple(rng.uniform(2404, 2480, rng.integers(2, 6)) * MHZ)
    step_mhz = rng.uniform(1, 6)
    comb_hz = comb(rng.uniform(2402, 2410), step_mhz, int(rng.uniform(50, 72) / step_mhz))
    kinds = [
        Emitter((centre_hz,), narrow_hz, skirt, pedestal_hz=rng.uniform(4, 10) * MHZ),
        Emitter((centre_hz,), rng.uniform(3, 12) * MHZ, rng.uniform(3, 8), rng.uniform(0.6, 1)),
        Emitter((centre_hz,), narrow_hz, skirt, rng.uniform(0.1, 0.5), burst_s),
        Emitter(few_hz, narrow_hz, skirt, rng.uniform(0.5, 1), burst_s),
        Emitter(comb_hz, min(narrow_hz, step_mhz * MHZ), skirt, rng.uniform(0.3, 1), burst_s),
        Emitter(
            (rng.uniform(2440, 2468) * MHZ,),
            rng.uniform(2, 8) * MHZ,
            rng.uniform(3, 8),
            duty=0.5,
            wander_hz=rng.uniform(2, 7) * MHZ,
            mains_hz=float(rng.choice([50, 60])),
        ),
    ]
    return kinds[rng.integers(len(kinds))]
