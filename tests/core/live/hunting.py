"""Drives a hunt with recorded sweeps, as the worker thread does with live ones."""

from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.sources import Sources
from sightwalk.core.live.analyses.hunt import Hunt, Target
from sightwalk.core.measurements import Unit


def unknown_target(sweeps, frequency_hz):
    """Take the strongest unknown at a frequency from the list, as the Hunt button does."""
    sources = Sources()
    sources.follow(Detector(Library(), sweeps.frequency_hz).detect(sweeps))
    there = [s for s in sources.listed(Unit.DBM) if s.band_hz[0] < frequency_hz < s.band_hz[1]]
    chosen = max(there, key=lambda each: each.unknown.power_dbm, default=None)
    return chosen and Target(*chosen.among(Library()))


def hunted(target, sweeps, from_s, hunt=None):
    """Give the state of the hunt after each of its readings."""
    hunt, states = hunt or Hunt(), []
    for row, time_s in enumerate(sweeps.time_s):
        hunt.target = target if time_s >= from_s else None
        hunt.add(sweeps[row : row + 1])
        hunt.update(time_s)
        if hunt.so_far.readings and (not states or hunt.so_far is not states[-1]):
            states.append(hunt.so_far)
    return states
