"""Whatever an analyzer may give gets a sound answer, or a refusal that says why."""

import numpy as np
import pytest

import sightwalk as sw
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Sweeps, Walk
from tests.core.interference.helpers import FREQUENCY_HZ, usual_detector

pytestmark = pytest.mark.filterwarnings("error")

RANGES_MHZ = [(2400, 2484), (2449, 2451), (2436, 2500), (5150, 5900), (0.1, 6000), (433, 435)]


def odd_sweeps(rng, hz=None):
    """Noise of any spread, with boxes of any level, and samples missing in every way."""
    if hz is None:
        low_mhz, high_mhz = RANGES_MHZ[rng.integers(len(RANGES_MHZ))]
        hz = np.linspace(low_mhz, high_mhz, rng.choice([1, 2, 3, 8, 30, 112, 450])) * 1e6
        if rng.random() < 0.1:  # two ranges with a hole between them
            hz[len(hz) // 2 :] += 300e6
    shape = rng.choice([1, 2, 3, 5, 9, 30, 70]), len(hz)
    power_dbm = rng.normal(rng.choice([-100, -140, 0, 40]), rng.choice([0, 0.3, 2, 6]), shape)

    def box():
        own = np.zeros(shape, bool)
        rows, bins = (np.sort(rng.integers(0, n + 1, 2)) for n in shape)
        rows = slice(*rows) if rng.random() < 0.5 else slice(None)
        bins = [slice(*bins), slice(bins[0], bins[0] + 1), slice(None)][rng.choice([0, 0, 1, 1, 2])]
        own[rows, bins] = True
        return own & (rng.random(shape) < rng.choice([0.03, 0.3, 0.9, 1]))

    for _ in range(rng.integers(5)):
        power_dbm[box()] += rng.choice([-40, 5, 10, 25, 60, 90])
    for _ in range(rng.integers(3)):
        power_dbm[box()] = np.nan
    time_s = np.arange(shape[0]) * rng.choice([0.001, 0.2, 0.2, 3, 600])
    return Sweeps(time_s, hz, np.round(power_dbm * 2).astype(np.float32) / 2)


def check(found, sweeps):
    hz = sweeps.frequency_hz
    step_hz = np.diff(hz).max(initial=1)
    for unknown in found.unknowns:
        assert hz[0] - step_hz <= unknown.low_hz < unknown.high_hz <= hz[-1] + step_hz
        assert -np.inf < unknown.power_dbm <= np.nanmax(sweeps.power_dbm) + 3
        assert 0 < unknown.share_of_time <= 1
        assert unknown.sweeps.same_range(sweeps)
    for use in found.channels:
        assert 0 <= use.busy_share <= 1
        assert np.isfinite(use.interference_dbm)
    for device in found.devices:
        assert np.isfinite(device.power_dbm) == device.present
        assert not np.isnan(device.weakest_dbm)


def each_measured(seed, count, hz=None):
    rng = np.random.default_rng(seed)
    every = (odd_sweeps(rng, hz) for _ in range(count))
    return [sweeps for sweeps in every if np.isfinite(sweeps.power_dbm).any()]


@pytest.mark.parametrize("seed", range(3))
def test_with_no_library(seed):
    for sweeps in each_measured(seed, 30):
        found = sw.detect(Walk(float(sweeps.time_s[-1]), sweeps=sweeps))
        check(found.histories[0], sweeps)
        assert "nan" not in str(found)
        assert found.figures()


@pytest.mark.parametrize("seed", range(2))
def test_with_a_library_of_the_same_range(seed):
    for sweeps in each_measured(seed, 20, FREQUENCY_HZ):
        check(usual_detector().detect(sweeps), sweeps)
        assert not np.isnan(usual_detector().track("bluetooth", sweeps).power_dbm).any()


def test_with_a_library_of_another_range():
    library = Library(usual_detector().library.signatures[:2]).merged(
        Library(Library.generic().signatures[-2:], usual_detector().library.backgrounds[:1])
    )
    for sweeps in each_measured(7, 15):
        check(Detector(library, sweeps.frequency_hz).survey(sweeps), sweeps)
