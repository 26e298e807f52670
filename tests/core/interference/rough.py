"""Rough sites, where the field differs from the reference recording.

They come from `core.simulate`, which shares no code with what the network was trained on.
"""

from dataclasses import replace

import numpy as np

from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Marks
from sightwalk.core.simulate.emitters import MHZ, Emitter, comb, wifi
from sightwalk.core.simulate.scene import Analyzer, Placed, simulate_sweeps
from tests.core.interference.helpers import draw

SURPRISES = ("activity", "drift", "on and off", "walking", "busy Wi-Fi", "raised floor")


def household(rng):
    """Invent one device of each kind, with two cameras that may be close together."""

    def narrow(channels_hz, duty=1.0, **more):
        width_hz, burst_s = rng.uniform(0.8, 2) * MHZ, rng.uniform(0.3e-3, 2e-3)
        return Emitter(tuple(channels_hz), width_hz, rng.uniform(10, 25), duty, burst_s, **more)

    def somewhere(count=1):
        return rng.uniform(2408, 2474, count) * MHZ

    camera_hz, step_mhz = somewhere(), rng.uniform(3, 7)
    monitor = narrow(
        comb(rng.uniform(2402, 2410), step_mhz, int(68 / step_mhz)), rng.uniform(0.5, 1)
    )
    apart_hz = rng.uniform(4, 20) * np.sign(2441 * MHZ - camera_hz) * MHZ
    return {
        "camera": narrow(camera_hz, pedestal_hz=rng.uniform(4, 10) * MHZ),
        "other camera": narrow(camera_hz + apart_hz, pedestal_hz=rng.uniform(4, 10) * MHZ),
        "video link": Emitter(
            tuple(somewhere()), rng.uniform(4, 12) * MHZ, rng.uniform(3, 8), 0.85
        ),
        "microphone": narrow(somewhere(3), rng.uniform(0.5, 1)),
        "monitor": monitor,
        "remote": narrow([rng.choice(monitor.channels_hz)], rng.uniform(0.15, 0.4)),
        "headset": Emitter(comb(2402, 1, 79), 0.8 * MHZ, 25, rng.uniform(0.5, 0.9), 625e-6),
        "oven": Emitter(
            (rng.uniform(2440, 2468) * MHZ,),
            rng.uniform(2, 8) * MHZ,
            rng.uniform(3, 8),
            duty=0.5,
            wander_hz=rng.uniform(2, 6) * MHZ,
            mains_hz=float(rng.choice([50, 60])),
        ),
    }


def wifi_traffic(rng, busy=False, loudest_dbm=-60):
    channels = [1, 6, 11, *rng.integers(1, 14, 3 * busy)]
    return [
        Placed(
            replace(
                wifi(channel, rng.uniform(*((0.15, 0.45) if busy else (0.02, 0.15)))),
                skirt_db_per_mhz=rng.uniform(2, 7),
                burst_s=rng.uniform(0.5e-3, 6e-3),
            ),
            rng.uniform(-85, loudest_dbm),
            echo_share=rng.uniform(0.1, 0.8),
        )
        for channel in channels
    ]


def learned_among_wifi(rng, emitters):
    library = Library()
    for _ in range(3):
        library = library.with_background(simulate_sweeps(wifi_traffic(rng), 30, seed=draw(rng)))
    for name, emitter in emitters.items():
        scene = [Placed(emitter, rng.uniform(-55, -42), echo_share=0.1), *wifi_traffic(rng)]
        library = library.with_device(name, simulate_sweeps(scene, 30, seed=draw(rng)))
    return library


def rough_clip(rng, emitters, surprises):
    scene = wifi_traffic(rng, "busy Wi-Fi" in surprises)
    scene += [_surprising(rng, emitter, surprises) for emitter in emitters]
    floor_dbm = -100 + rng.uniform(3, 8) * ("raised floor" in surprises)
    return simulate_sweeps(scene, 10, seed=draw(rng), analyzer=Analyzer(floor_dbm=floor_dbm))


def _surprising(rng, emitter, surprises):
    if "activity" in surprises and emitter.duty < 1:
        emitter = replace(emitter, duty=min(emitter.duty * rng.uniform(0.3, 1.6), 1))
    if "drift" in surprises:
        drift_hz = rng.uniform(-1, 1) * (4 if emitter.mains_hz else 0.8) * MHZ
        emitter = replace(emitter, channels_hz=tuple(np.add(emitter.channels_hz, drift_hz)))
    placed = Placed(emitter, rng.uniform(-75, -50), echo_share=rng.uniform(0.1, 0.8))
    if "walking" in surprises:
        route = Marks.from_rows(list(zip((0, 10), rng.permutation([2, 10]), strict=True)))
        placed = replace(placed, route=route, level_dbm=placed.level_dbm + 17)
    if "on and off" in surprises:
        start_s = rng.uniform(0, 5)
        placed = replace(placed, start_s=start_s, end_s=start_s + rng.uniform(3, 5))
    return placed
