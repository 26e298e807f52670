"""Random sites with a planted truth, for the search for unknowns and for its benchmark."""

from dataclasses import replace

import numpy as np

from sightwalk.core.interference.floor import NoiseFloor
from sightwalk.core.interference.leftover import LeftoverFinder
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.unknowns import Kind
from sightwalk.core.measurements import Marks
from sightwalk.core.measurements.channels import wifi_channels
from sightwalk.core.simulate.emitters import MHZ, Emitter, comb, wifi_on
from sightwalk.core.simulate.scene import Analyzer, Placed

ANALYZERS = {
    "2.4 GHz": Analyzer(),
    "2.4 GHz, fine": Analyzer(2390 * MHZ, 0.25 * MHZ, 450, 0.44, 300e3, -112, 3),
    "5 GHz": Analyzer(5150 * MHZ, 1.6 * MHZ, 450, 0.5, 850e3, -98, 2),
    "6 GHz": Analyzer(5925 * MHZ, 1.1 * MHZ, 450, 0.4, 850e3, -95, 2),
}
SORTS = {
    "analog": Kind.STEADY,
    "digital link": Kind.STEADY,
    "narrow bursts": Kind.BURSTY,
    "few channels": Kind.HOPPER,
    "comb": Kind.HOPPER,
    "dense hopper": Kind.HOPPER,
    "oven": Kind.OVEN,
}


def left_over(sweeps, library=None, **named):
    library = library or Library()
    floor = NoiseFloor.under(sweeps, library.spur_db(sweeps.frequency_hz))
    return LeftoverFinder(library, sweeps.frequency_hz).find(sweeps, floor, **named)


def networks(rng, analyzer, busy=False):
    """Wi-Fi of any width, shape, stations, burst length and fading."""
    low_hz, high_hz = analyzer.frequency_hz[[0, -1]]
    if low_hz < 3e9:
        every = wifi_channels(2.4e9, 2.475e9) + wifi_channels(2.4e9, 2.5e9, 40)[::4]
        channels = [every[n] for n in (0, 5, 10)] + [*rng.choice(every, rng.integers(2 + 2 * busy))]
    else:
        widths = rng.choice([20, 40, 80, 160], 3 + 3 * busy)
        channels = [rng.choice(wifi_channels(low_hz, high_hz, width)) for width in widths]
    scene = []
    for channel in channels:
        duty = rng.uniform(0.1, 0.45) if busy else rng.uniform(0.01, 0.15)
        top_dbm = analyzer.floor_dbm + rng.uniform(10, 50 if busy else 40)
        old = channel.centre_mhz < 3000 and channel.width_mhz == 20 and rng.random() < 0.3
        burst_s, skirt = rng.uniform(0.2e-3, 4e-3), rng.uniform(2, 8)
        for n, share in enumerate(rng.dirichlet(np.ones(rng.choice([1, 1, 2, 6])))):
            station = replace(
                wifi_on(channel, duty * share, dsss=old), burst_s=burst_s, skirt_db_per_mhz=skirt
            )
            level_dbm = top_dbm - rng.uniform(0, 30) * (n > 0)
            scene.append(Placed(station, level_dbm, echo_share=rng.uniform(0.1, 0.9)))
    return scene


def stranger(rng, sort, low_mhz=2400):
    """Invent a device of one sort, in the 84 MHz over `low_mhz`."""
    centre_hz = ((low_mhz + rng.uniform(8, 76)) * MHZ,)
    narrow_hz, skirt = rng.uniform(0.6, 2.5) * MHZ, rng.uniform(10, 28)
    duty, burst_s = rng.uniform(0.5, 1), rng.uniform(0.5e-3, 3e-3)
    step_mhz = rng.uniform(3, 7)
    return {
        "analog": Emitter(centre_hz, narrow_hz, skirt, pedestal_hz=rng.uniform(4, 10) * MHZ),
        "digital link": Emitter(
            centre_hz, rng.uniform(3, 14) * MHZ, rng.uniform(3, 8), rng.uniform(0.85, 1)
        ),
        "narrow bursts": Emitter(centre_hz, narrow_hz, skirt, rng.uniform(0.15, 0.5), burst_s),
        "few channels": Emitter(
            comb(low_mhz + rng.uniform(4, 20), 2.5 * step_mhz, 4), narrow_hz, skirt, duty, burst_s
        ),
        "comb": Emitter(
            comb(low_mhz + 4, step_mhz, int(74 / step_mhz)), narrow_hz, skirt, duty, burst_s
        ),
        "dense hopper": Emitter(comb(low_mhz + 2, 1, 79), 0.8 * MHZ, 28, duty, 625e-6),
        "oven": Emitter(
            (rng.uniform(2440, 2468) * MHZ,),
            rng.uniform(2, 8) * MHZ,
            rng.uniform(3, 8),
            duty=rng.uniform(0.35, 0.55),
            wander_hz=rng.uniform(2, 7) * MHZ,
            mains_hz=float(rng.choice([0, 0, 50, 60])),  # an inverter oven keeps no rhythm
        ),
    }[sort]


def roughly_placed(rng, emitter, level_dbm):
    """Place a device so that it may come and go, or be walked past."""
    placed = Placed(emitter, level_dbm, echo_share=rng.uniform(0.05, 0.6))
    walk = Marks.from_rows([(0, 0.5), (10, 3)])
    return [
        replace(placed, start_s=rng.uniform(2, 5)),
        replace(placed, end_s=rng.uniform(5, 8)),
        replace(placed, route=walk),
    ][rng.integers(3)]
